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
    /// The block's last instruction chooses: by a table of jumps, or by returning along the first edge and unwinding
    /// along the second.
    Fork(Vec<Edge<V>>),
    Unreachable,
}

impl<V> Exit<V> {
    #[inline]
    pub fn edges(&self) -> &[Edge<V>] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(edges) => edges,
            Self::Fork(edges) => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge<V>] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(edges) => edges,
            Self::Fork(edges) => edges,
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
            Self::Fork(edges) => Exit::Fork(edges.iter().map(edge).collect::<Result<_, _>>()?),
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
            Self::Fork(edges) => format!("fork {}", edges.iter().map(edge).collect::<Vec<_>>().join(", ")),
            Self::Unreachable => "unreachable".to_string(),
        }
    }
}

/// For each block, the edges that enter it: the block that each leaves, and its position among that one's edges.
pub struct Predecessors {
    edges: Vec<(usize, usize)>,
    /// Where those of each block end.
    ends: Vec<usize>,
}

pub fn predecessors<'a, V: 'a>(exits: impl ExactSizeIterator<Item = &'a Exit<V>> + Clone) -> Predecessors {
    let mut ends = vec![0; exits.len()];
    for exit in exits.clone() {
        exit.edges().iter().for_each(|edge| ends[edge.to] += 1);
    }
    let mut total = 0;
    for end in &mut ends {
        total += std::mem::replace(end, total);
    }
    let mut edges = vec![(0, 0); total];
    for (from, exit) in exits.enumerate() {
        for (position, edge) in exit.edges().iter().enumerate() {
            edges[ends[edge.to]] = (from, position);
            ends[edge.to] += 1;
        }
    }
    Predecessors { edges, ends }
}

impl Predecessors {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[(usize, usize)]> {
        (0..self.ends.len()).map(|block| &self[block])
    }
}

impl std::ops::Index<usize> for Predecessors {
    type Output = [(usize, usize)];

    #[inline]
    fn index(&self, block: usize) -> &Self::Output {
        &self.edges[block.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[block]]
    }
}
