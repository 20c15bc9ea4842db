//! Starts later loads before the first use of an earlier one, so that their waits overlap.
//!
//! A load moves with the instructions that compute its address. Nothing that writes memory moves, nor a lane mask.

use super::chip::Machine;
use crate::machine::{InstId, Kind, Schedule, VReg};
use rustc_hash::FxHashMap;
use truelow_core::spelling::{Bank, Role};

/// How many registers may be waiting for loads. Each one more may cost occupancy.
const MOST_WORDS: usize = 16;

/// How many groups ahead a load is looked for, and how many may move with it.
const REACH: usize = 48;
const MOST_MOVED: usize = 6;

/// The instructions of one block, in the groups that stay together.
struct Hoister<'a> {
    machine: &'a Machine<'a>,
    groups: Vec<&'a [InstId]>,
    numbers: FxHashMap<InstId, usize>,
    is_placed: Vec<bool>,
    in_flight: Vec<VReg>,
    order: Vec<InstId>,
}

fn is_load(machine: &Machine<'_>, id: InstId) -> bool {
    machine[id].opcode.operation().is_some_and(|op| {
        op.memory.is_some() && op.role() == Role::Plain && !op.result().is_memory() && op.result_bank() == Bank::Vector
    })
}

impl Hoister<'_> {
    fn loaded(&self, group: usize) -> impl Iterator<Item = VReg> {
        self.groups[group].iter().filter(|id| is_load(self.machine, **id)).flat_map(|id| self.machine.defs(*id))
    }

    fn waits(&self, group: usize) -> bool {
        self.groups[group].iter().flat_map(|id| self.machine.uses(*id)).any(|value| self.in_flight.contains(&value))
    }

    fn place(&mut self, group: usize) {
        let loaded: Vec<VReg> = self.loaded(group).collect();
        self.in_flight.extend(loaded);
        self.order.extend(self.groups[group]);
        self.is_placed[group] = true;
    }

    fn may_move(&self, group: usize) -> bool {
        let kind_of = |value: VReg| self.machine[value].kind;
        let last = self.groups[group][self.groups[group].len() - 1];
        !self.waits(group)
            && self.groups[group].iter().flat_map(|id| self.machine.defs(*id)).all(|it| !self.machine.is_memory(it))
            && self.machine.defs(last).next().is_some_and(|it| matches!(kind_of(it), Kind::Vector | Kind::Scalar))
    }

    /// The groups that must be placed for `load`, itself included, if all can be placed now.
    fn needed_by(&self, load: usize) -> Option<Vec<usize>> {
        let (mut needed, mut next) = (vec![load], 0);
        while let Some(&group) = needed.get(next) {
            if needed.len() > MOST_MOVED || !self.may_move(group) || next > 0 && self.loaded(group).next().is_some() {
                return None;
            }
            let makers = self.groups[group].iter().flat_map(|id| self.machine.uses(*id));
            for maker in makers.filter_map(|value| self.numbers.get(&self.machine[value].maker?)) {
                if !self.is_placed[*maker] && !needed.contains(maker) {
                    needed.push(*maker);
                }
            }
            next += 1;
        }
        needed.sort_unstable();
        Some(needed)
    }

    fn hoist_after(&mut self, waiting: usize) {
        for load in waiting + 1..self.groups.len().min(waiting + REACH) {
            let words = self.loaded(load).count();
            if self.is_placed[load] || words == 0 {
                continue;
            }
            if self.in_flight.len() + words > MOST_WORDS {
                return;
            }
            for group in self.needed_by(load).unwrap_or_default() {
                self.place(group);
            }
        }
    }
}

pub fn hoist_loads(machine: &Machine<'_>, schedule: &mut Schedule) {
    for block in 0..machine.blocks.len() {
        let old = schedule.of(block);
        if old.iter().filter(|id| is_load(machine, **id)).nth(1).is_none() {
            continue;
        }
        let groups: Vec<&[InstId]> = old.chunk_by(|a, b| machine[*a].group == machine[*b].group).collect();
        let numbers = groups.iter().enumerate().flat_map(|(number, ids)| ids.iter().map(move |id| (*id, number)));
        let (numbers, is_placed) = (numbers.collect(), vec![false; groups.len()]);
        let mut hoister = Hoister { machine, groups, numbers, is_placed, in_flight: Vec::new(), order: Vec::new() };
        for group in 0..hoister.groups.len() {
            if hoister.is_placed[group] {
                continue;
            }
            if hoister.waits(group) {
                hoister.hoist_after(group);
                hoister.in_flight.clear();
            }
            hoister.place(group);
        }
        let (new, end) = (hoister.order, schedule.ends[block]);
        schedule.order[end - new.len()..end].copy_from_slice(&new);
    }
}
