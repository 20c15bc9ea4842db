//! Which values are live where blocks start and end, and how far off their next uses are.
//!
//! Leaving a loop counts as a long way, so a value that a loop does not use is the first to be spilled.

use super::hooks::Hooks;
use crate::machine::{InstId, Kind, MachineFunction, RegisterFile, Schedule, VReg};
use std::ops::{Index, Range};

/// The distance of an edge that leaves a loop.
pub const LOOP_EXIT: u32 = 1 << 20;

/// A value with the distance to its next use.
type Distance = (VReg, u32);

/// A number of registers for each bank.
pub type Pressure = [u32; Kind::ALLOCATED.len()];

/// For each block, values in ascending order. A list that grows moves to the end.
pub struct Lists {
    all: Vec<Distance>,
    ranges: Vec<Range<u32>>,
}

pub struct Liveness {
    /// Without the block's parameters, and empty for the entry.
    pub live_in: Lists,
    /// With what the exit passes or returns.
    pub live_out: Lists,
    /// For the header of a loop, its last block.
    pub loop_ends: Vec<Option<usize>>,
}

impl Index<usize> for Lists {
    type Output = [Distance];

    #[inline]
    fn index(&self, block: usize) -> &[Distance] {
        let Range { start, end } = self.ranges[block];
        &self.all[start as usize..end as usize]
    }
}

impl Lists {
    fn new(blocks: usize, each: usize) -> Self {
        Self { all: Vec::with_capacity(each * blocks), ranges: vec![0..0; blocks] }
    }

    fn set(&mut self, block: usize, list: &[Distance]) {
        let range = &mut self.ranges[block];
        if range.len() == list.len() {
            return self.all[range.start as usize..range.end as usize].copy_from_slice(list);
        }
        *range = self.all.len() as u32..(self.all.len() + list.len()) as u32;
        self.all.extend_from_slice(list);
    }

    /// The same for values in any order, of which the nearest use counts. It leaves `list` empty.
    fn set_sorted(&mut self, block: usize, list: &mut Vec<Distance>) {
        if list.len() > 1 {
            list.sort_unstable();
            list.dedup_by_key(|(value, _)| *value);
        }
        self.set(block, list);
        list.clear();
    }
}

/// Makes `union` that of `left` and of what `right` keeps, with the nearer of two distances. Those of `right` grow by
/// `further`.
#[inline]
fn merge(
    mut left: &[Distance],
    right: &[Distance],
    keeps: impl Fn(VReg) -> bool,
    further: u32,
    union: &mut Vec<Distance>,
) {
    // No distance is over half the range, so the sum cannot wrap.
    let grown = |&(value, distance): &Distance| (value, distance.wrapping_add(further).min(u32::MAX / 2));
    union.clear();
    union.reserve(left.len() + right.len());
    for (value, mut distance) in right.iter().filter(|(value, _)| keeps(*value)).map(grown) {
        while let [(other, own), rest @ ..] = left
            && *other <= value
        {
            if *other < value {
                union.push((*other, *own));
            } else {
                distance = distance.min(*own);
            }
            left = rest;
        }
        union.push((value, distance));
    }
    left.iter().for_each(|rest| union.push(*rest));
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
        let (mut passed, mut list) = (Lists::new(blocks.len(), 2), Vec::with_capacity(64));
        for (number, block) in blocks.iter().enumerate() {
            for edge in block.exit.edges().iter().filter(|edge| edge.to <= number) {
                loop_ends[edge.to] = Some(number);
            }
            for values in block.exit.lists().map(Vec::as_slice).chain([hooks.kept(number)]) {
                values.iter().filter(|value| is_allocated(value)).for_each(|value| list.push((*value, 0)));
            }
            passed.set_sorted(number, &mut list);
        }
        if blocks.len() == 1 {
            return Self { live_in: Lists::new(1, 0), live_out: passed, loop_ends };
        }

        let (mut homes, mut exposed) = (vec![0; function.vregs.len()], Lists::new(blocks.len(), 4));
        for (number, block) in (0_u32..).zip(blocks) {
            let order = schedule.of(number as usize);
            block.params.iter().for_each(|value| homes[value.index()] = number);
            order.iter().for_each(|id| function.defs(*id).for_each(|value| homes[value.index()] = number));
            for (at, id) in (0..).zip(order) {
                for value in function.uses(*id).filter(|value| homes[value.index()] != number && is_allocated(value)) {
                    list.push((value, at));
                }
            }
            exposed.set_sorted(number as usize, &mut list);
        }

        let (depths, mut other) = (depths(&loop_ends), Vec::with_capacity(64));
        let (mut live_in, mut live_out) = (Lists::new(blocks.len(), 16), Lists::new(blocks.len(), 16));
        // When each block was last visited, and when that last changed what is live into it.
        let (mut visited, mut changed, mut now) = (vec![0_usize; blocks.len()], vec![0; blocks.len()], 0);
        // Distances are only advice, so the search ends once the sets are whole.
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for (number, block) in blocks.iter().enumerate().rev() {
                let edges = block.exit.edges();
                if visited[number] > 0 && edges.iter().all(|edge| changed[edge.to] < visited[number]) {
                    continue;
                }
                now += 1;
                visited[number] = now;
                list.clear();
                passed[number].iter().for_each(|it| list.push(*it));
                for edge in edges {
                    let is_far = depths[edge.to] < depths[number] || blocks[edge.to].is_cold && !block.is_cold;
                    // Most blocks pass nothing, and have one way out.
                    if list.is_empty() && !is_far {
                        list.extend_from_slice(&live_in[edge.to]);
                        continue;
                    }
                    merge(&list, &live_in[edge.to], |_| true, if is_far { LOOP_EXIT } else { 0 }, &mut other);
                    std::mem::swap(&mut list, &mut other);
                }
                live_out.set(number, &list);
                let is_through = |value: VReg| homes[value.index()] as usize != number;
                merge(&exposed[number], &list, is_through, schedule.of(number).len() as u32 + 1, &mut other);
                has_grown |= loop_ends[number].is_some() && other.len() > live_in[number].len();
                if other != live_in[number] {
                    changed[number] = now;
                    live_in.set(number, &other);
                }
            }
        }
        Self { live_in, live_out, loop_ends }
    }

    /// For each bank, the most registers that the values and calls of a block need at once, or none if it is cold.
    /// `clobbered` are those that its call changes, if it has one. `live_at` has room for the last block in which each value was found live.
    pub fn pressure<O>(
        &self,
        function: &MachineFunction<'_, O>,
        (block, order): (usize, &[InstId]),
        file: &RegisterFile,
        clobbered: Option<Pressure>,
        live_at: &mut [u32],
    ) -> Pressure {
        let share = |value: VReg| {
            let info = &function[value];
            let bank = info.kind.bank().filter(|_| info.constant.is_none())?;
            Some((bank, u32::from(file.banks[bank].width)))
        };
        let (mut now, mut most, mark) = (Pressure::default(), Pressure::default(), block as u32);
        let (live_out, last) = (&self.live_out[block], function.blocks[block].last);
        if function.blocks[block].is_cold {
            return most;
        }
        let mut across = clobbered.unwrap_or_default();
        for (value, _) in live_out {
            let Some((bank, width)) = share(*value) else { continue };
            live_at[value.index()] = mark;
            now[bank] += width;
            across[bank] += if clobbered.is_some() && function[*value].maker != last { width } else { 0 };
        }
        most = std::array::from_fn(|bank| now[bank].max(across[bank]));
        for id in order.iter().rev() {
            for value in function.defs(*id).filter(|value| live_at[value.index()] == mark) {
                share(value).into_iter().for_each(|(bank, width)| now[bank] -= width);
            }
            for value in function.uses(*id) {
                if live_at[value.index()] != mark
                    && let Some((bank, width)) = share(value)
                {
                    live_at[value.index()] = mark;
                    now[bank] += width;
                    most[bank] = most[bank].max(now[bank]);
                }
            }
        }
        most
    }
}
