//! Finds where reading `undef` as a frozen poison would change a verdict.
//!
//! The two agree on a value that is used once. They differ where a value made from `undef` is used twice, since each
//! use may then see other bits, and where it must be defined, as in a branch.

use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::function::{Function, Terminator};
use truelow_core::term::Node;

/// For each node, whether its value is made from `undef` and not yet frozen.
fn tainted(function: &Function) -> Vec<bool> {
    let mut tainted = vec![false; function.dag.count()];
    function.undefs.iter().for_each(|undef| tainted[undef.index()] = true);
    for (id, node) in function.dag.iter() {
        tainted[id.index()] |= match &node.kind {
            NodeKind::Op { op, args, .. } => op.name != "freeze" && args.iter().any(|arg| tainted[arg.index()]),
            NodeKind::Phi(incoming) => incoming.iter().any(|(_, value)| tainted[value.index()]),
            _ => false,
        };
    }
    tainted
}

/// The line of a use that tells `undef` from a frozen poison.
pub fn escape(function: &Function) -> Option<u32> {
    let tainted = tainted(function);
    let mut is_used = vec![false; tainted.len()];
    let mut tells = |used: &NodeId, must_be_defined: bool| {
        tainted[used.index()] && (must_be_defined || std::mem::replace(&mut is_used[used.index()], true))
    };
    for (id, node) in function.dag.iter() {
        let escapes = match &node.kind {
            NodeKind::Op { op, args, .. } => {
                let undefined = op.formula.program.outputs(op.formula.program.nodes()).last();
                args.iter().any(|arg| tells(arg, !matches!(undefined, Some(Node::Const(_)))))
            }
            NodeKind::Phi(incoming) => incoming.iter().any(|(_, value)| tells(value, false)),
            _ => false,
        };
        if escapes {
            return Some(function.origins[id.index()].line);
        }
    }
    let escapes = |terminator: &Terminator| match terminator {
        Terminator::Return(results) => results.iter().any(|result| tells(result, false)),
        Terminator::Switch { value, .. } => tells(value, true),
        _ => false,
    };
    function
        .blocks
        .iter()
        .map(|block| &block.terminator)
        .position(escapes)
        .map(|block| function.blocks[block].origin.line)
}

/// The line on which `target` is less defined than its graph says. Returning `undef` is, unless the source's open
/// values are all `undef` too.
pub fn too_weak_as_target(target: &Function, source: &Function) -> Option<u32> {
    let chooses = |(id, node): (NodeId, &truelow_core::dag::Node)| {
        node.operation().is_some_and(|op| !op.choices.is_empty()) && !source.undefs.contains(&id)
    };
    let tainted = tainted(target);
    let returns_undef = |terminator: &Terminator| match terminator {
        Terminator::Return(results) => results.iter().any(|result| tainted[result.index()]),
        _ => false,
    };
    let block = target.blocks.iter().find(|block| returns_undef(&block.terminator) && source.dag.iter().any(chooses));
    escape(target).or(block.map(|block| block.origin.line))
}
