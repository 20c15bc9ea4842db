//! Says which of the blocks that have lanes a wave runs first.
//!
//! That is the earliest, unless a barrier could then run while lanes that are on their way to it wait further on, as
//! where two loops share a header. In such a function the blocks with barriers come after all others but the end.

use super::chip::Machine;
use super::frontier::{Frontiers, Successors};
use crate::error::CompileError;
use crate::flow::predecessors;
use crate::machine::MachineBlock;

pub struct Priorities {
    /// The blocks, from the most urgent.
    pub order: Vec<usize>,
    /// Each block's place in that order, by which `frontiers` knows it.
    ranks: Vec<usize>,
    frontiers: Frontiers,
}

impl Priorities {
    /// `may_diverge` says after which blocks the lanes may part.
    pub fn new(machine: &Machine<'_>, may_diverge: &[bool]) -> Result<Self, CompileError> {
        let has_barrier = |block: &MachineBlock| {
            block.ids().any(|id| machine[id].opcode.operation().is_some_and(|op| op.role().may_be_barrier()))
        };
        let barriers: Vec<bool> = machine.blocks.iter().map(has_barrier).collect();
        let mut order: Vec<usize> = (0..machine.blocks.len()).collect();
        let plain = Self::in_order(machine, may_diverge, order.clone())?;
        if !barriers.contains(&true) || !plain.hurries_a_barrier(machine, &barriers) {
            return Ok(plain);
        }
        order[1..].sort_by_key(|block| (machine.blocks[*block].exit.edges().is_empty(), barriers[*block]));
        Self::in_order(machine, may_diverge, order)
    }

    fn in_order(machine: &Machine<'_>, may_diverge: &[bool], order: Vec<usize>) -> Result<Self, CompileError> {
        let mut ranks = vec![0; order.len()];
        for (rank, block) in order.iter().enumerate() {
            ranks[*block] = rank;
        }
        let successors = |block: &usize| Successors {
            blocks: machine.blocks[*block].exit.edges().iter().map(|edge| ranks[edge.to]).collect(),
            may_diverge: may_diverge[*block],
        };
        let frontiers = Frontiers::new(&order.iter().map(successors).collect::<Vec<_>>())?;
        Ok(Self { order, ranks, frontiers })
    }

    /// Whether a barrier may run while lanes wait for which it is the next.
    fn hurries_a_barrier(&self, machine: &Machine<'_>, barriers: &[bool]) -> bool {
        let predecessors = predecessors(machine.blocks.iter().map(|block| &block.exit));
        let is_hurried = |barrier: usize| {
            let (mut leads_there, mut pending) = (vec![false; barriers.len()], vec![barrier]);
            while let Some(block) = pending.pop() {
                for &(from, _) in &predecessors[block] {
                    if !barriers[from] && !leads_there[from] {
                        leads_there[from] = true;
                        pending.push(from);
                    }
                }
            }
            self.waiting(barrier).any(|block| leads_there[block])
        };
        (0..barriers.len()).filter(|block| barriers[*block] && self.waiting(*block).next().is_some()).any(is_hurried)
    }

    /// The blocks at which lanes may be waiting while `block` runs.
    pub fn waiting(&self, block: usize) -> impl Iterator<Item = usize> {
        self.frontiers.waiting[self.ranks[block]].iter().map(|rank| self.order[*rank])
    }

    /// Whether lanes may have waited at `block`.
    pub fn gathers(&self, block: usize) -> bool {
        self.frontiers.gathers[self.ranks[block]]
    }

    /// How many masks of waiting lanes there are at once.
    pub fn mask_count(&self) -> usize {
        self.frontiers.mask_numbers().into_iter().flatten().max().map_or(0, |last| last + 1)
    }
}
