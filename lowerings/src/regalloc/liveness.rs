//! Which values are live where blocks start and end, and how far off their next uses are.
//!
//! Leaving a loop counts as a long way, so a value that a loop does not use is the first to be spilled.

use super::hooks::Hooks;
use crate::machine::{InstId, Kind, MachineFunction, RegisterFile, Schedule, VReg};
use std::cmp::Ordering;

/// The distance of an edge that leaves a loop.
pub const LOOP_EXIT: u32 = 1 << 20;

/// Values in ascending order, each with the distance to its next use.
pub type Distances = Vec<(VReg, u32)>;

pub struct Liveness {
    /// Without the block's parameters, and empty for the entry.
    pub live_in: Vec<Distances>,
    /// With what the exit passes or returns.
    pub live_out: Vec<Distances>,
    /// For the header of a loop, its last block.
    pub loop_ends: Vec<Option<usize>>,
}

/// Makes `union` that of both, with the nearer of two distances. Those of `right` grow by `further`.
fn merge(left: &[(VReg, u32)], right: impl Iterator<Item = (VReg, u32)>, further: u32, union: &mut Distances) {
    union.clear();
    union.reserve(left.len() + right.size_hint().1.unwrap_or(0));
    let mut left = left.iter().copied().peekable();
    for (value, distance) in right {
        let mut distance = distance.saturating_add(further).min(u32::MAX / 2);
        while let Some(&(other, own)) = left.peek() {
            match other.cmp(&value) {
                Ordering::Less => union.push((other, own)),
                Ordering::Equal => distance = distance.min(own),
                Ordering::Greater => break,
            }
            left.next();
        }
        union.push((value, distance));
    }
    union.extend(left);
}

fn sorted(mut distances: Distances) -> Distances {
    distances.sort_unstable();
    distances.dedup_by_key(|(value, _)| *value);
    distances
}

/// How many loops hold each block.
fn depths(loop_ends: &[Option<usize>]) -> Vec<usize> {
    let mut open: Vec<usize> = Vec::new();
    let depth = |(block, end): (usize, &Option<usize>)| {
        while open.pop_if(|last| *last < block).is_some() {}
        open.extend(end);
        open.len()
    };
    loop_ends.iter().enumerate().map(depth).collect()
}

impl Liveness {
    pub fn new<O>(function: &MachineFunction<'_, O>, schedule: &Schedule, hooks: &impl Hooks) -> Self {
        let blocks = &function.blocks;
        let is_allocated = |value: &VReg| function[*value].is_allocated();
        let mut loop_ends = vec![None; blocks.len()];
        let mut passed = Vec::with_capacity(blocks.len());
        for (number, block) in blocks.iter().enumerate() {
            for edge in block.exit.edges().iter().filter(|edge| edge.to <= number) {
                loop_ends[edge.to] = Some(number);
            }
            let values = block.exit.lists().flatten().chain(hooks.kept(number)).copied().filter(is_allocated);
            passed.push(sorted(values.map(|value| (value, 0)).collect()));
        }
        let mut live_in = vec![Distances::new(); blocks.len()];
        if blocks.len() == 1 {
            return Self { live_in, live_out: passed, loop_ends };
        }

        let mut homes = vec![0; function.vregs.len()];
        let mut exposed = Vec::with_capacity(blocks.len());
        for (number, block) in blocks.iter().enumerate() {
            let defined = schedule.of(number).iter().flat_map(|id| function.defs(*id));
            for value in defined.chain(block.params.iter().copied()) {
                homes[value.index()] = number;
            }
            let uses = (0..).zip(schedule.of(number)).flat_map(|(at, id)| function.uses(*id).map(move |it| (it, at)));
            let earlier = uses.filter(|(value, _)| is_allocated(value) && homes[value.index()] != number);
            exposed.push(sorted(earlier.collect()));
        }

        let depths = depths(&loop_ends);
        let mut live_out = vec![Distances::new(); blocks.len()];
        let mut earlier = Distances::new();
        // Distances are only advice, so the search ends once the sets are whole.
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for (number, block) in blocks.iter().enumerate().rev() {
                let out = &mut live_out[number];
                out.clone_from(&passed[number]);
                for edge in block.exit.edges() {
                    let is_far = depths[edge.to] < depths[number] || blocks[edge.to].is_cold && !block.is_cold;
                    let further = if is_far { LOOP_EXIT } else { 0 };
                    earlier.clone_from(out);
                    merge(&earlier, live_in[edge.to].iter().copied(), further, out);
                }
                let through = out.iter().copied().filter(|(value, _)| homes[value.index()] != number);
                let (count, entering) = (live_in[number].len(), &mut live_in[number]);
                merge(&exposed[number], through, schedule.of(number).len() as u32 + 1, entering);
                has_grown |= loop_ends[number].is_some() && entering.len() > count;
            }
        }
        Self { live_in, live_out, loop_ends }
    }

    /// For each block that is not cold and each bank, the most registers that its values and calls need at once.
    pub fn pressures<O>(
        &self,
        function: &MachineFunction<'_, O>,
        schedule: &Schedule,
        file: &RegisterFile,
        is_call: impl Fn(InstId) -> bool,
    ) -> Vec<[u32; Kind::ALLOCATED.len()]> {
        // The last block in which each value was found live.
        let mut live_at = vec![usize::MAX; function.vregs.len()];
        let share = |value: VReg| {
            let info = &function[value];
            let bank = info.kind.bank().filter(|_| info.is_allocated())?;
            Some((bank, u32::from(file.banks[bank].width)))
        };
        let is_clobbered =
            |register: &u16| file.is_allocatable[usize::from(*register)] && !file.kept.contains(register);
        let clobbered = file.banks.map(|bank| (bank.class.first..bank.class.end).filter(is_clobbered).count() as u32);
        let pressure = |(block, live_out): (usize, &Distances)| {
            let mut now = [0; Kind::ALLOCATED.len()];
            let mut most = now;
            if function.blocks[block].is_cold {
                return most;
            }
            let mut mark = |value: VReg, is_live: bool| {
                let Some((bank, width)) = share(value) else { return };
                if is_live && live_at[value.index()] != block {
                    live_at[value.index()] = block;
                    now[bank] += width;
                    most[bank] = most[bank].max(now[bank]);
                } else if !is_live && live_at[value.index()] == block {
                    now[bank] -= width;
                }
            };
            for (value, _) in live_out {
                mark(*value, true);
            }
            for id in schedule.of(block).iter().rev() {
                function.defs(*id).for_each(|value| mark(value, false));
                function.uses(*id).for_each(|value| mark(value, true));
            }
            if let Some(call) = function.blocks[block].last.filter(|id| is_call(*id)) {
                let mut across = clobbered;
                for (bank, width) in live_out
                    .iter()
                    .filter(|(value, _)| function[*value].maker != Some(call))
                    .filter_map(|(value, _)| share(*value))
                {
                    across[bank] += width;
                }
                most = std::array::from_fn(|bank| most[bank].max(across[bank]));
            }
            most
        };
        self.live_out.iter().enumerate().map(pressure).collect()
    }
}
