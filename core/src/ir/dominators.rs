//! Which blocks dominate which, by Lengauer and Tarjan's simple algorithm. The graph may be irreducible.

use std::ops::Range;

const NONE: usize = usize::MAX;

#[derive(Default)]
pub struct Dominators {
    /// For each block, the places of its subtree in a preorder of the dominator tree. Empty for a single block.
    subtrees: Vec<Range<usize>>,
}

/// The part of the search tree that has been processed. Vertices are numbers in the preorder.
struct Forest {
    ancestors: Vec<usize>,
    semidominators: Vec<usize>,
    /// The vertex with the least semidominator on the way to each one's ancestor.
    least: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    fn least_above(&mut self, vertex: usize) -> usize {
        let mut top = vertex;
        while self.ancestors[top] != NONE && self.ancestors[self.ancestors[top]] != NONE {
            self.path.push(top);
            top = self.ancestors[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestors[below];
            if self.semidominators[self.least[above]] < self.semidominators[self.least[below]] {
                self.least[below] = self.least[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.least[vertex]
    }
}

impl Dominators {
    /// `search` lists every block in the preorder of a depth-first search, each with its parent.
    pub fn new(search: &[(usize, usize)], predecessors: &[impl AsRef<[usize]>]) -> Self {
        let count = search.len();
        if count == 1 {
            return Self::default();
        }
        let mut vertices = vec![0; count];
        for (vertex, (block, _)) in search.iter().enumerate() {
            vertices[*block] = vertex;
        }
        let immediate = immediate_dominators(search, &vertices, predecessors);
        let mut sizes = vec![1; count];
        for vertex in (1..count).rev() {
            sizes[immediate[vertex]] += sizes[vertex];
        }
        let mut subtrees = vec![0..count; count];
        let mut next_free = vec![1; count];
        for vertex in 1..count {
            let start = next_free[immediate[vertex]];
            next_free[immediate[vertex]] += sizes[vertex];
            next_free[vertex] = start + 1;
            subtrees[search[vertex].0] = start..start + sizes[vertex];
        }
        Self { subtrees }
    }

    /// Whether every path from the entry to `block` passes `dominator`.
    pub fn dominates(&self, dominator: usize, block: usize) -> bool {
        dominator == 0 || self.subtrees[dominator].contains(&self.subtrees[block].start)
    }
}

/// The immediate dominator of each vertex. `vertices` has the vertex of each block.
fn immediate_dominators(
    search: &[(usize, usize)],
    vertices: &[usize],
    predecessors: &[impl AsRef<[usize]>],
) -> Vec<usize> {
    let count = search.len();
    let mut forest = Forest {
        ancestors: vec![NONE; count],
        semidominators: (0..count).collect(),
        least: (0..count).collect(),
        path: Vec::new(),
    };
    let mut immediate = vec![0; count];
    // The vertices that each one semidominates, as linked lists.
    let (mut first, mut next) = (vec![NONE; count], vec![NONE; count]);
    for vertex in (1..count).rev() {
        let (block, parent) = (search[vertex].0, vertices[search[vertex].1]);
        for from in predecessors[block].as_ref() {
            let least = forest.least_above(vertices[*from]);
            forest.semidominators[vertex] = forest.semidominators[vertex].min(forest.semidominators[least]);
        }
        next[vertex] = first[forest.semidominators[vertex]];
        first[forest.semidominators[vertex]] = vertex;
        forest.ancestors[vertex] = parent;
        while first[parent] != NONE {
            let waiting = first[parent];
            first[parent] = next[waiting];
            let least = forest.least_above(waiting);
            let is_lower = forest.semidominators[least] < forest.semidominators[waiting];
            immediate[waiting] = if is_lower { least } else { parent };
        }
    }
    for vertex in 1..count {
        if immediate[vertex] != forest.semidominators[vertex] {
            immediate[vertex] = immediate[immediate[vertex]];
        }
    }
    immediate
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Extends a depth-first search that never enters `avoided`.
    fn visit(successors: &[Vec<usize>], edge: (usize, usize), avoided: usize, search: &mut Vec<(usize, usize)>) {
        let block = edge.0;
        if block == avoided || search.iter().any(|(seen, _)| *seen == block) {
            return;
        }
        search.push(edge);
        for next in &successors[block] {
            visit(successors, (*next, block), avoided, search);
        }
    }

    #[test]
    fn a_dominator_is_a_block_that_no_path_avoids() {
        let mut state = 1_u64;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % limit
        };
        for _ in 0..5000 {
            let count = 2 + below(12);
            let mut edges: Vec<(usize, usize)> = (1..count).map(|block| (below(block), block)).collect();
            edges.extend((0..below(count)).map(|_| (below(count), 1 + below(count - 1))));
            let (mut successors, mut predecessors) = (vec![Vec::new(); count], vec![Vec::new(); count]);
            for &(from, to) in edges.iter().rev() {
                successors[from].push(to);
                predecessors[to].push(from);
            }
            let mut search = Vec::new();
            visit(&successors, (0, 0), NONE, &mut search);
            let dominators = Dominators::new(&search, &predecessors);
            for avoided in 0..count {
                let mut reached = Vec::new();
                visit(&successors, (0, 0), avoided, &mut reached);
                for block in 0..count {
                    let is_cut_off = reached.iter().all(|(seen, _)| *seen != block);
                    assert_eq!(dominators.dominates(avoided, block), is_cut_off, "{avoided}, {block} in {edges:?}");
                }
            }
        }
    }
}
