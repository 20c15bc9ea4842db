//! Finds where lanes may be waiting while each block runs: its thread frontier.
//!
//! A wave always runs the earliest block that has lanes, and the others wait at later ones. That needs no structure of
//! the graph. Blocks are numbered in the order that `priority` gives.

use crate::error::CompileError;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// More than any chip has registers for.
const WIDEST: usize = 64;

pub type Blocks = BTreeSet<usize>;

/// Where the lanes go after one block.
pub struct Successors {
    pub blocks: SmallVec<[usize; 2]>,
    /// Some may go to each of two blocks.
    pub may_diverge: bool,
}

pub struct Frontiers {
    /// For each block, the later ones at which lanes may be waiting while it runs.
    pub waiting: Vec<Blocks>,
    /// Whether lanes may have waited at it. It may then turn out to have none.
    pub gathers: Vec<bool>,
}

pub fn too_many_masks() -> CompileError {
    CompileError::unsupported("more waiting sets of lanes than scalar registers can hold")
}

impl Frontiers {
    pub fn new(successors: &[Successors]) -> Result<Self, CompileError> {
        let count = successors.len();
        let mut frontiers = Self { waiting: vec![Blocks::new(); count], gathers: vec![false; count] };
        let mut stale: Blocks = (0..count).collect();
        while let Some(block) = stale.pop_first() {
            let mut waiting = frontiers.waiting[block].clone();
            if waiting.len() > WIDEST {
                return Err(too_many_masks());
            }
            if frontiers.gathers[block] {
                stale.extend(frontiers.enter(&waiting, None));
            }
            match successors[block].blocks[..] {
                [one, other] if successors[block].may_diverge => {
                    let first = one.min(other);
                    waiting.insert(one.max(other));
                    stale.extend(frontiers.enter(&waiting, Some(first)));
                    if waiting.first() > Some(&first) {
                        stale.extend(frontiers.enter(&waiting, None));
                    }
                }
                ref targets => {
                    for target in targets {
                        stale.extend(frontiers.enter(&waiting, Some(*target)));
                    }
                }
            }
        }
        Ok(frontiers)
    }

    /// Goes on with the earliest of `waiting` and of the active lanes' `target`. Gives that block if this is news to it.
    fn enter(&mut self, waiting: &Blocks, target: Option<usize>) -> Option<usize> {
        let all = || waiting.iter().copied().chain(target);
        let next = all().min()?;
        let before = (self.waiting[next].len(), self.gathers[next]);
        self.waiting[next].extend(all().filter(|block| *block != next));
        self.gathers[next] |= waiting.contains(&next);
        (before != (self.waiting[next].len(), self.gathers[next])).then_some(next)
    }

    /// Numbers the masks of waiting lanes. One lives from the first block that expects it to its own.
    pub fn mask_numbers(&self) -> Vec<Option<usize>> {
        let (mut numbers, mut free, mut fresh) = (vec![None; self.gathers.len()], Vec::new(), 0..);
        for block in 0..numbers.len() {
            for expected in self.expected_at(block) {
                numbers[expected] = numbers[expected].or_else(|| free.pop()).or_else(|| fresh.next());
            }
            free.extend(numbers[block]);
        }
        numbers
    }

    /// The blocks whose waiting lanes must be known when `block` is entered.
    pub fn expected_at(&self, block: usize) -> impl Iterator<Item = usize> {
        self.gathers[block].then_some(block).into_iter().chain(self.waiting[block].iter().copied())
    }
}
