//! How a block ends, in every form that a function takes. `V` is that form's list of values.

#[derive(Clone, Debug)]
pub struct Edge<V> {
    pub to: usize,
    /// A value for each parameter of the block.
    pub args: V,
}

#[derive(Clone, Debug)]
pub enum Exit<V> {
    Return(V),
    Jump(Edge<V>),
    /// Takes the first edge if the block's condition holds.
    Branch([Edge<V>; 2]),
    Unreachable,
}

impl<V> Exit<V> {
    pub fn edges(&self) -> &[Edge<V>] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(edges) => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge<V>] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(edges) => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    pub fn returned(&self) -> Option<&V> {
        if let Self::Return(values) = self { Some(values) } else { None }
    }

    /// The lists of values that it returns or passes on.
    pub fn lists(&self) -> impl Iterator<Item = &V> {
        self.returned().into_iter().chain(self.edges().iter().map(|edge| &edge.args))
    }

    /// The same exit with other lists. `convert` is told where each goes: to a block, or to the caller.
    pub fn try_map<W, E>(&self, mut convert: impl FnMut(Option<usize>, &V) -> Result<W, E>) -> Result<Exit<W>, E> {
        let mut edge = |edge: &Edge<V>| Ok(Edge { to: edge.to, args: convert(Some(edge.to), &edge.args)? });
        Ok(match self {
            Self::Jump(next) => Exit::Jump(edge(next)?),
            Self::Branch([taken, other]) => Exit::Branch([edge(taken)?, edge(other)?]),
            Self::Return(values) => Exit::Return(convert(None, values)?),
            Self::Unreachable => Exit::Unreachable,
        })
    }

    pub fn map<W>(&self, mut convert: impl FnMut(Option<usize>, &V) -> W) -> Exit<W> {
        let Ok(exit) = self.try_map(|to, values| Ok::<W, std::convert::Infallible>(convert(to, values)));
        exit
    }

    /// Its text, given that of each list.
    pub fn show(&self, list: impl Fn(&V) -> String) -> String {
        let edge = |edge: &Edge<V>| format!("b{}({})", edge.to, list(&edge.args));
        match self {
            Self::Return(values) => format!("return {}", list(values)).trim_end().to_string(),
            Self::Jump(next) => format!("jump {}", edge(next)),
            Self::Branch([taken, other]) => format!("branch {}, {}", edge(taken), edge(other)),
            Self::Unreachable => "unreachable".to_string(),
        }
    }
}

/// For each block, the edges that enter it: the block that each leaves, and its position among that one's edges.
pub fn predecessors<'a, V: 'a>(exits: impl ExactSizeIterator<Item = &'a Exit<V>>) -> Vec<Vec<(usize, usize)>> {
    let mut predecessors = vec![Vec::new(); exits.len()];
    for (from, exit) in exits.enumerate() {
        for (position, edge) in exit.edges().iter().enumerate() {
            predecessors[edge.to].push((from, position));
        }
    }
    predecessors
}
