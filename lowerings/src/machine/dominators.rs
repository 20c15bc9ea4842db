//! Which blocks of a machine function dominate which.

use super::function::MachineFunction;
use crate::flow::predecessors;

/// The dominator tree, as the span of each block in a walk of it.
pub struct Dominators(Vec<(usize, usize)>);

impl Dominators {
    /// `None` if some block has no predecessor before it.
    pub fn new<O>(function: &MachineFunction<'_, O>) -> Option<Self> {
        let predecessors = predecessors(function.blocks.iter().map(|block| &block.exit));
        let mut parents = vec![0; function.blocks.len()];
        // The first round knows only the earlier predecessors of each block.
        for round in 0.. {
            let mut has_changed = false;
            for (block, edges) in predecessors.iter().enumerate().skip(1) {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        if a > b { a = parents[a] } else { b = parents[b] }
                    }
                    a
                };
                let is_known = |from: &usize| *from < block || round > 0 && *from > block;
                let parent = edges.iter().rev().map(|(from, _)| *from).filter(is_known).reduce(meet)?;
                if parent >= block {
                    return None;
                }
                has_changed |= parents[block] != parent;
                parents[block] = parent;
            }
            if round > 0 && !has_changed {
                break;
            }
        }
        let mut sizes = vec![1; parents.len()];
        for block in (1..parents.len()).rev() {
            sizes[parents[block]] += sizes[block];
        }
        let mut spans = vec![(0, sizes[0]); parents.len()];
        let mut next = vec![1; parents.len()];
        for block in 1..parents.len() {
            let start = next[parents[block]];
            next[parents[block]] += sizes[block];
            spans[block] = (start, start + sizes[block]);
            next[block] = start + 1;
        }
        predecessors[0].is_empty().then_some(Self(spans))
    }

    pub fn dominates(&self, earlier: usize, block: usize) -> bool {
        (self.0[earlier].0..self.0[earlier].1).contains(&self.0[block].0)
    }
}
