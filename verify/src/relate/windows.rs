//! Finds the generic pointers that surely point into one state space, where each space is a window in one memory.

use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::function::Function;
use truelow_core::variable::StateSpace;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Window {
    /// Only pointers that nothing can be accessed through have reached it so far.
    None,
    In(StateSpace),
    Any,
}

impl Window {
    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, known) | (known, Self::None) => known,
            _ if self == other => self,
            _ => Self::Any,
        }
    }
}

fn window(function: &Function, node: &Node, known: &[Window]) -> Window {
    let of = |node: &NodeId| known[node.index()];
    let (name, args) = match &node.kind {
        NodeKind::Op { op, args, .. } => (&op.name[..], args),
        NodeKind::Phi(incoming) => return incoming.iter().fold(Window::None, |all, (_, value)| all.with(of(value))),
        NodeKind::Poison => return Window::None,
        _ => return Window::Any,
    };
    match name.strip_prefix("nvptx.from_") {
        Some("nc" | "ldu") => Window::In(StateSpace::Global),
        Some(space) => StateSpace::ALL.into_iter().find(|it| it.name() == space).map_or(Window::Any, Window::In),
        None if matches!(name, "advance" | "in_range" | "aligned" | "nvptx.invariant") => of(&args[0]),
        None if name == "add" && function.dag[args[1]].as_const().is_some() => of(&args[0]),
        None if name == "select" => of(&args[1]).with(of(&args[2])),
        None => Window::Any,
    }
}

/// For each node.
pub fn of(function: &Function) -> Vec<Option<StateSpace>> {
    let (mut known, mut has_changed) = (vec![Window::None; function.dag.count()], true);
    while std::mem::take(&mut has_changed) {
        for (id, node) in function.dag.iter() {
            let found = window(function, node, &known).with(known[id.index()]);
            has_changed |= found != known[id.index()];
            known[id.index()] = found;
        }
    }
    known.into_iter().map(|it| if let Window::In(space) = it { Some(space) } else { None }).collect()
}
