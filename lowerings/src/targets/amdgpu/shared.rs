//! Keeps what waiting lanes need out of the way of the lanes that run.
//!
//! All lanes share the scalar registers. So a value in one stays live for the whole wait, or else the lanes take it with
//! them in a vector register.

use super::chip::Machine;
use super::divergence::Divergence;
use crate::check::Conflict;
use crate::machine::{Allocation, Dominators, Kind, Location, VReg};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Shared {
    /// For each block, what must outlive it for the sake of other lanes.
    pub kept: Vec<Vec<VReg>>,
    /// No lane waits at one of these blocks with one of these values in a scalar register.
    blocks: FxHashSet<usize>,
    values: FxHashSet<VReg>,
}

fn is_shared(machine: &Machine<'_>, value: VReg) -> bool {
    matches!(machine[value].kind, Kind::Scalar | Kind::Mask)
}

impl Shared {
    pub fn new(machine: &Machine<'_>, divergence: &Divergence) -> Self {
        let mut shared = Self { kept: vec![Vec::new(); machine.blocks.len()], ..Self::default() };
        let Some((priorities, dominators)) = divergence.priorities.as_ref().zip(Dominators::new(machine)) else {
            return shared;
        };
        for (number, block) in machine.blocks.iter().enumerate().filter(|(number, _)| divergence.gathers(*number)) {
            shared.blocks.insert(number);
            let changing = divergence.live_in[number].iter().filter(|value| divergence.may_change(**value, number));
            shared.values.extend(changing.chain(&block.params).filter(|value| is_shared(machine, **value)));
        }
        for (number, kept) in shared.kept.iter_mut().enumerate() {
            let needed = priorities.waiting(number).flat_map(|block| &divergence.live_in[block]).copied();
            kept.extend(needed.filter(|value| {
                is_shared(machine, *value)
                    && !shared.values.contains(value)
                    && dominators.dominates(divergence.homes[value.index()], number)
            }));
        }
        shared
    }

    pub fn is_per_lane(&self, block: usize, value: VReg) -> bool {
        self.blocks.contains(&block) && self.values.contains(&value)
    }

    /// Has the lanes take along the values that were lost.
    pub fn avoid<I>(&mut self, conflicts: &BTreeSet<Conflict>, allocation: &Allocation<I>) {
        for &(block, register) in conflicts {
            self.blocks.insert(block);
            let lost = allocation.entries[block].iter().filter(|(_, place)| *place == Location::Register(register));
            self.values.extend(lost.map(|(value, _)| value));
        }
        for kept in &mut self.kept {
            kept.retain(|value| !self.values.contains(value));
        }
    }

    /// Leaves nothing in a scalar register between blocks.
    pub fn avoid_all(&mut self, machine: &Machine<'_>) {
        self.blocks.extend(0..machine.blocks.len());
        self.values.extend((0..machine.vregs.len() as u32).map(VReg).filter(|value| is_shared(machine, *value)));
        self.kept.fill(Vec::new());
    }
}
