//! Orders copies that must seem to happen at once, as on an edge or before a return.
//!
//! A cycle is broken through a free register, or else a temporary slot. Where a copy needs a register on its way and
//! none is free, one is saved and restored around it.

use super::hooks::Hooks;
use super::slots::Slots;
use crate::error::CompileError;
use crate::machine::{Bank, Line, Location, Overflow, RegisterFile, VReg, VRegInfo};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;

#[derive(Clone, Copy)]
pub struct Move {
    pub value: VReg,
    pub from: Location,
    pub to: Location,
}

type Moves = SmallVec<[Move; 16]>;

pub struct Resolver<'a, 'b, H: Hooks> {
    pub hooks: &'a H,
    pub file: &'a RegisterFile,
    pub infos: &'a [VRegInfo],
    pub slots: &'b mut Slots<'a>,
    pub lines: &'b mut Vec<Line<H::Inst>>,
}

/// What the registers and slots are needed for.
struct Needs<'m> {
    /// How many copies are still to read each, and the value that they read.
    readers: FxHashMap<Location, (u32, VReg)>,
    /// Those that hold what they must in the end: since a copy, or from the start, which is seldom asked.
    settled: FxHashMap<Location, VReg>,
    unmoved: OnceCell<FxHashMap<Location, VReg>>,
    all: &'m [Move],
}

impl<H: Hooks> Resolver<'_, '_, H> {
    /// Each register, or the slot, that `value` takes at `place`.
    fn units(&self, value: VReg, place: Location) -> impl Iterator<Item = Location> + use<H> {
        let (registers, slot) = match place {
            Location::Register(first) => {
                (first..first + self.file.bank_at(self.infos[value.index()].kind, first).width, None)
            }
            Location::Stack(_) => (0..0, Some(place)),
            Location::Constant => (0..0, None),
        };
        registers.map(Location::Register).chain(slot)
    }

    fn occupant(&self, needs: &Needs<'_>, place: Location) -> Option<VReg> {
        let unmoved = needs.unmoved.get_or_init(|| {
            let moves = needs.all.iter().filter(|copy| copy.from == copy.to);
            moves.flat_map(|copy| self.units(copy.value, copy.to).map(|unit| (unit, copy.value))).collect()
        });
        let settled = || needs.settled.get(&place).or(unmoved.get(&place));
        needs.readers.get(&place).map(|(_, value)| value).or_else(settled).copied()
    }

    fn start_reading(&self, needs: &mut Needs<'_>, copy: &Move) {
        for unit in self.units(copy.value, copy.from) {
            needs.readers.entry(unit).or_insert((0, copy.value)).0 += 1;
        }
    }

    fn stop_reading(&self, needs: &mut Needs<'_>, copy: &Move) {
        for unit in self.units(copy.value, copy.from) {
            match needs.readers.get_mut(&unit) {
                Some((count @ 2.., _)) => *count -= 1,
                _ => _ = needs.readers.remove(&unit),
            }
        }
    }

    /// Whether a copy needs no register on its way.
    fn is_direct(&self, Move { value, from, to }: Move) -> bool {
        match (from, to) {
            (Location::Register(register), Location::Stack(_)) | (Location::Stack(_), Location::Register(register)) => {
                self.file.reaches_stack(self.infos[value.index()].kind, register)
            }
            (_, to) => matches!(to, Location::Register(_)),
        }
    }

    /// Whether there are a few of one register or slot each, which can be made one after another as they stand.
    fn are_in_order(&self, moves: &Moves) -> bool {
        let is_ready = |(index, copy): (usize, &Move)| {
            self.is_direct(*copy)
                && self.file.bank(self.infos[copy.value.index()].kind).width == 1
                && moves[index..].iter().all(|later| later.from != copy.to)
        };
        !moves.spilled() && moves.iter().enumerate().all(is_ready)
    }

    /// No two of `moves` write the same place. One whose value is already there keeps that place as it is.
    pub fn resolve(&mut self, all: &[Move]) -> Result<(), CompileError> {
        let mut moves = Moves::new();
        all.iter().filter(|copy| copy.from != copy.to).for_each(|copy| moves.push(*copy));
        if self.are_in_order(&moves) {
            return moves.iter().try_for_each(|copy| self.copy(copy.value, copy.from, copy.to));
        }
        let readers = FxHashMap::with_capacity_and_hasher(moves.len(), Default::default());
        let settled = FxHashMap::with_capacity_and_hasher(moves.len(), Default::default());
        let mut needs = Needs { readers, settled, unmoved: OnceCell::new(), all };
        for copy in &moves {
            self.start_reading(&mut needs, copy);
        }
        let mut borrowed = Vec::new();
        while !moves.is_empty() {
            let mut blocked = Moves::new();
            for copy in &moves {
                if self.units(copy.value, copy.to).any(|unit| needs.readers.contains_key(&unit)) {
                    blocked.push(*copy);
                    continue;
                }
                self.perform(*copy, &needs)?;
                self.stop_reading(&mut needs, copy);
                needs.settled.extend(self.units(copy.value, copy.to).map(|unit| (unit, copy.value)));
            }
            if blocked.len() == moves.len() {
                borrowed.extend(self.break_cycle(&mut blocked, &mut needs)?);
            }
            // A chain of copies is listed in either order, and one pass should finish it.
            blocked.reverse();
            moves = blocked;
        }
        for (bytes, offset) in borrowed {
            self.slots.give_back(bytes, offset);
        }
        Ok(())
    }

    /// Moves aside a value that is in the way. Gives the size and offset of the slot, if that takes one.
    fn break_cycle(&mut self, moves: &mut [Move], needs: &mut Needs<'_>) -> Result<Option<(u32, i32)>, CompileError> {
        let wanted: Vec<Location> = moves.iter().flat_map(|copy| self.units(copy.value, copy.to)).collect();
        let first = moves[0];
        let is_in_the_way = |copy: &&Move| {
            self.units(copy.value, copy.from).any(|unit| self.units(first.value, first.to).any(|it| it == unit))
        };
        let Move { value, from, .. } = *moves.iter().find(is_in_the_way).expect("a blocked copy waits for a reader");
        let VRegInfo { kind, bytes, .. } = self.infos[value.index()];
        let bank = match from {
            Location::Register(register) => self.file.bank_at(kind, register),
            _ => self.file.spill_bank(kind),
        };
        let aside = match self.spare(bank, needs, &wanted) {
            Some(register) => Location::Register(register),
            None if bank.overflow == Overflow::Nowhere => {
                return Err(CompileError::OutOfRegisters { class: bank.name });
            }
            None => Location::Stack(self.slots.borrow(bytes)),
        };
        self.perform(Move { value, from, to: aside }, needs)?;
        for copy in moves.iter_mut().filter(|copy| copy.from == from) {
            self.stop_reading(needs, copy);
            copy.from = aside;
            self.start_reading(needs, copy);
        }
        Ok(if let Location::Stack(offset) = aside { Some((bytes, offset)) } else { None })
    }

    /// Registers for a value of `bank` that nothing needs, and that are none of `excluded`.
    fn spare(&self, bank: &Bank, needs: &Needs<'_>, excluded: &[Location]) -> Option<u16> {
        let is_spare = |register: u16| {
            let place = Location::Register(register);
            self.file.is_allocatable[usize::from(register)]
                && self.occupant(needs, place).is_none()
                && !excluded.contains(&place)
        };
        bank.class.starts(bank.width).find(|first| (*first..first + bank.width).all(is_spare))
    }

    fn copy(&mut self, value: VReg, from: Location, to: Location) -> Result<(), CompileError> {
        self.hooks.copy(value, from, to, &mut |instruction| self.lines.push(Line::Copy(instruction)))
    }

    fn perform(&mut self, Move { value, from, to }: Move, needs: &Needs<'_>) -> Result<(), CompileError> {
        if self.is_direct(Move { value, from, to }) {
            return self.copy(value, from, to);
        }
        let bank = self.file.spill_bank(self.infos[value.index()].kind);
        let any = || bank.class.starts(1).find(|register| self.file.is_allocatable[usize::from(*register)]);
        let scratch = self.spare(bank, needs, &[]).or_else(any);
        let scratch = Location::Register(scratch.ok_or(CompileError::OutOfRegisters { class: bank.name })?);
        let saved = self.occupant(needs, scratch).map(|it| (it, self.slots.borrow(self.infos[it.index()].bytes)));
        if let Some((occupant, offset)) = saved {
            self.copy(occupant, scratch, Location::Stack(offset))?;
        }
        self.copy(value, from, scratch)?;
        self.copy(value, scratch, to)?;
        if let Some((occupant, offset)) = saved {
            self.copy(occupant, Location::Stack(offset), scratch)?;
            self.slots.give_back(self.infos[occupant.index()].bytes, offset);
        }
        Ok(())
    }
}
