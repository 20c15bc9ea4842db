//! What each register holds while code is allocated.
//!
//! A live value has a *home* register, or is in its slot, or both. A free register may still hold a copy of a value or
//! a constant, which is used again if nothing has overwritten it. A constant has no home: it is made afresh.

use crate::machine::{RegClass, RegisterFile, VReg, VRegInfo};

/// The next use of a value that has none.
pub const NEVER: u32 = u32::MAX;

/// How far past the first free register to look for one that holds nothing of use.
const SPARING_DISTANCE: usize = 10;

/// Why a register must stay as it is for now: the current instruction reads it, or writes it.
pub const READ: u8 = 1;
pub const WRITTEN: u8 = 2;
pub const PINNED: u8 = READ | WRITTEN;

/// Where a value would save a copy.
#[derive(Clone, Copy)]
pub enum Hint {
    None,
    Register(u16),
    Below(VReg),
    Above(VReg),
    /// At the start of this many free registers.
    FirstOf(u16),
    /// Where this parameter of a block is.
    Like(VReg),
}

#[derive(Clone, Copy)]
pub struct Value {
    pub home: Option<u16>,
    /// How many registers of its own bank it takes.
    width: u16,
    /// A value keeps one slot for its whole life, but need not be in it on every path.
    pub slot: Option<i32>,
    pub is_in_slot: bool,
    pub hint: Hint,
    /// A call that is not cold comes in its life, so it had best be in a register that callees keep.
    pub outlives_call: bool,
    /// Positions in the schedule: of its next use after the current instruction, of the latest that has been reached,
    /// and of the last place where it is live.
    pub next_use: u32,
    pub last_read: u32,
    pub end: u32,
}

#[derive(Clone, Copy)]
struct Register {
    holds: Option<VReg>,
    is_home: bool,
    is_allocatable: bool,
    /// Callees keep it, and whether the function already has to save it.
    is_kept: bool,
    is_saved: bool,
    pins: u8,
    /// The position from which some result would like it, or 0.
    wanted_from: u32,
}

impl Register {
    const ABSENT: Self = Self {
        holds: None,
        is_home: false,
        is_allocatable: false,
        is_kept: false,
        is_saved: false,
        pins: 0,
        wanted_from: 0,
    };

    fn is_free(&self, pins: u8) -> bool {
        self.is_allocatable && self.pins & pins == 0 && !self.is_home
    }
}

pub struct Registers<'a> {
    pub(super) file: &'a RegisterFile,
    infos: &'a [VRegInfo],
    registers: Vec<Register>,
    pub(super) values: Vec<Value>,
    pub(super) position: u32,
    /// The registers that may hold a copy.
    copies: Vec<u16>,
    pinned: Vec<u16>,
}

impl<'a> Registers<'a> {
    pub(super) fn new(file: &'a RegisterFile, infos: &'a [VRegInfo]) -> Self {
        let register = |is_allocatable: &bool| Register { is_allocatable: *is_allocatable, ..Register::ABSENT };
        let unplaced = |info: &VRegInfo| Value {
            home: None,
            width: file.bank(info.kind).width,
            slot: None,
            is_in_slot: false,
            hint: Hint::None,
            outlives_call: false,
            next_use: NEVER,
            last_read: 0,
            end: 0,
        };
        let mut registers: Vec<Register> = file.is_allocatable.iter().map(register).collect();
        for kept in file.kept {
            registers[usize::from(*kept)].is_kept = true;
        }
        Self {
            file,
            infos,
            registers,
            values: infos.iter().map(unplaced).collect(),
            position: 0,
            copies: Vec::new(),
            pinned: Vec::with_capacity(64),
        }
    }

    #[inline]
    fn at(&self, register: u16) -> &Register {
        self.registers.get(usize::from(register)).unwrap_or(&Register::ABSENT)
    }

    /// The live value whose home this is.
    #[inline]
    pub fn owner(&self, register: u16) -> Option<VReg> {
        self.at(register).holds.filter(|_| self.at(register).is_home)
    }

    /// Whether nothing after the current instruction reads `value`.
    #[inline]
    pub fn dies(&self, value: VReg) -> bool {
        self.values[value.index()].next_use == NEVER
    }

    #[inline]
    pub fn is_in_slot(&self, value: VReg) -> bool {
        self.values[value.index()].is_in_slot
    }

    /// The register in which `value` would save a copy, if that is known.
    #[inline]
    pub fn hinted(&self, value: VReg) -> Option<u16> {
        match self.values[value.index()].hint {
            Hint::Register(register) => Some(register),
            Hint::Like(param) if let Hint::Register(register) = self.values[param.index()].hint => Some(register),
            _ => None,
        }
    }

    /// How many registers `value` takes from `first` on.
    #[inline]
    pub(super) fn width_at(&self, value: VReg, first: u16) -> u16 {
        // A value that overflows takes one register.
        match self.values[value.index()].width {
            1 => 1,
            _ => self.file.bank_at(self.infos[value.index()].kind, first).width,
        }
    }

    /// How many registers an operand takes.
    #[inline]
    pub fn width_of(&self, values: &[VReg]) -> u16 {
        values.len() as u16 * self.values[values[0].index()].width
    }

    #[inline]
    pub(super) fn has(&self, first: u16, value: VReg) -> bool {
        self.at(first).holds == Some(value) && self.at(first + self.width_at(value, first) - 1).holds == Some(value)
    }

    /// Whether `register` may be overwritten once its owner has left.
    pub(super) fn is_open(&self, register: u16, pins: u8) -> bool {
        self.at(register).is_allocatable && self.at(register).pins & pins == 0
    }

    pub(super) fn is_pinned(&self, register: u16, pins: u8) -> bool {
        self.at(register).pins & pins != 0
    }

    pub(super) fn are_free(&self, first: u16, count: u16, pins: u8) -> bool {
        (first..first + count).all(|register| self.at(register).is_free(pins))
    }

    fn is_of_use(&self, register: u16) -> bool {
        self.at(register).holds.is_some_and(|value| !self.dies(value))
    }

    #[inline(always)]
    fn fill(&mut self, first: u16, value: VReg, is_home: bool) {
        let fill = |entry: &mut Register| {
            entry.holds = Some(value);
            entry.is_home = is_home;
            entry.is_saved = true;
        };
        match self.width_at(value, first) {
            1 => fill(&mut self.registers[usize::from(first)]),
            width => self.registers[first.into()..][..width.into()].iter_mut().for_each(fill),
        }
    }

    /// Makes these registers, which hold `value`, its home in place of any other.
    #[inline]
    pub(super) fn set_home(&mut self, first: u16, value: VReg) {
        self.release(value);
        self.fill(first, value, true);
        self.values[value.index()].home = Some(first);
    }

    /// Records that free registers now hold a copy of `value`.
    pub(super) fn set_copy(&mut self, first: u16, value: VReg) {
        self.fill(first, value, false);
        let mut copies = std::mem::take(&mut self.copies);
        copies.retain(|copy| {
            *copy != first && !self.at(*copy).is_home && (self.at(*copy).pins != 0 || self.is_of_use(*copy))
        });
        copies.push(first);
        self.copies = copies;
    }

    /// Takes `value` out of its home. The registers keep their contents.
    #[inline]
    pub(super) fn release(&mut self, value: VReg) {
        if let Some(home) = self.values[value.index()].home.take() {
            self.fill(home, value, false);
        }
    }

    #[inline]
    pub(super) fn forget(&mut self, register: u16) {
        self.registers[usize::from(register)].holds = None;
    }

    /// Empties every register. No value may have a home.
    pub(super) fn forget_all(&mut self) {
        self.copies.clear();
        for register in &mut self.registers {
            register.holds = None;
            register.is_home = false;
        }
    }

    #[inline]
    pub(super) fn pin(&mut self, first: u16, count: u16, pins: u8) {
        for register in first..first + count {
            self.registers[usize::from(register)].pins |= pins;
            self.pinned.push(register);
        }
    }

    pub(super) fn pin_each(&mut self, registers: &[u16], pins: u8) {
        registers.iter().for_each(|register| self.registers[usize::from(*register)].pins |= pins);
        self.pinned.extend_from_slice(registers);
    }

    pub(super) fn unpin(&mut self, first: u16, count: u16, pins: u8) {
        for register in first..first + count {
            self.registers[usize::from(register)].pins &= !pins;
        }
    }

    pub(super) fn unpin_all(&mut self) {
        for register in &self.pinned {
            self.registers[usize::from(*register)].pins = 0;
        }
        self.pinned.clear();
    }

    pub(super) fn want(&mut self, register: u16, position: u32) {
        self.registers[usize::from(register)].wanted_from = position;
    }

    /// The start in `class` at which the fewest of `values` are missing, and how many are, if any are there at all.
    #[inline]
    pub fn find(&self, values: &[VReg], class: RegClass) -> Option<(u16, usize)> {
        let &[value] = values else { return self.find_several(values, class) };
        let Value { home, width, .. } = self.values[value.index()];
        let copy = || self.copies.iter().copied().find(|copy| self.has(*copy, value) && class.admits(*copy, width));
        home.filter(|home| class.admits(*home, width)).or_else(copy).map(|first| (first, 0))
    }

    fn find_several(&self, values: &[VReg], class: RegClass) -> Option<(u16, usize)> {
        let count = self.width_of(values);
        let width = count / values.len() as u16;
        let missing = |first: u16| {
            let places = (first..).step_by(width.into()).zip(values);
            let absent = places.filter(|(register, value)| !self.has(*register, **value));
            absent.map(|(register, _)| self.are_free(register, width, PINNED).then_some(1)).sum::<Option<usize>>()
        };
        let home = |value: &VReg| self.values[value.index()].home;
        if let Some(first) = home(&values[0])
            && class.admits(first, count)
            && missing(first) == Some(0)
        {
            return Some((first, 0));
        }
        let starts = (0..).step_by(width.into()).zip(values).flat_map(|(offset, value)| {
            let copies = self.copies.iter().copied().filter(|copy| self.has(*copy, *value));
            home(value).into_iter().chain(copies).filter_map(move |register| register.checked_sub(offset))
        });
        let admitted = starts.filter(|first| class.admits(*first, count));
        admitted.filter_map(|first| Some((first, missing(first)?))).min_by_key(|(_, missing)| *missing)
    }

    /// A low run of free registers for something that lives until `end`: if possible, one that holds nothing of use and
    /// that no result will miss.
    pub(super) fn free(&self, class: RegClass, count: u16, pins: u8, end: u32) -> Option<u16> {
        let mut best: Option<(u8, u16)> = None;
        let mut distance = SPARING_DISTANCE + self.file.kept.len();
        let all = self.registers.get(class.first.into()..self.registers.len().min(class.end.into()))?;
        for (offset, lowest) in all.iter().enumerate() {
            if !lowest.is_free(pins) || class.step > 1 && !offset.is_multiple_of(class.step.into()) {
                continue;
            }
            let run = all.get(offset..offset + usize::from(count));
            let Some(run) = run.filter(|run| run.iter().skip(1).all(|register| register.is_free(pins))) else {
                continue;
            };
            let mut cost = 4 * u8::from(lowest.is_kept) + 4 * u8::from(lowest.is_kept && !lowest.is_saved);
            for register in run {
                let is_of_use = register.holds.is_some_and(|value| !self.dies(value));
                let is_missed = self.position < register.wanted_from && register.wanted_from < end;
                cost |= u8::from(is_of_use) << 1 | u8::from(is_missed);
            }
            if best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, class.first + offset as u16));
            }
            distance -= 1;
            if cost == 0 || distance == 0 {
                break;
            }
        }
        best.map(|(_, first)| first)
    }

    /// A free run of `class` that callees keep, if `value` had best be in one.
    pub(super) fn shelter(&self, value: VReg, class: RegClass, count: u16, pins: u8) -> Option<u16> {
        if !self.values[value.index()].outlives_call {
            return None;
        }
        let is_free = |register: &u16| {
            class.admits(*register, count)
                && (*register..register + count).all(|it| self.is_kept(it))
                && self.are_free(*register, count, pins)
        };
        self.hinted(value).into_iter().chain(self.file.kept.iter().copied()).find(is_free)
    }

    pub(super) fn is_kept(&self, register: u16) -> bool {
        self.at(register).is_kept
    }

    /// The free run in which `value`, the first of `count` registers, would save a copy.
    pub(super) fn preferred(&self, value: VReg, class: RegClass, count: u16, pins: u8) -> Option<u16> {
        if let Some(register) = self.shelter(value, class, count, pins) {
            return Some(register);
        }
        let room = |length: u16| {
            let step = self.file.bank(self.infos[value.index()].kind).pair_step;
            self.free(RegClass { step, ..class }, length, pins, 0)
        };
        let beside = |other: VReg, offset: i16| match self.values[other.index()].home {
            Some(register) => register.checked_add_signed(offset),
            // The other word is not placed yet, so leave room for it.
            None => room(2).map(|first| first + u16::from(offset > 0)),
        };
        let hinted = match self.values[value.index()].hint {
            Hint::Below(high) => beside(high, -1),
            Hint::Above(low) => beside(low, 1),
            Hint::FirstOf(length) => room(length),
            _ => self.hinted(value),
        };
        hinted.filter(|first| class.admits(*first, count) && self.are_free(*first, count, pins))
    }

    /// The run whose values are needed latest, among those that can be emptied.
    pub(super) fn victim(&self, class: RegClass, count: u16, pins: u8) -> Option<u16> {
        let needed_at = |register: u16| {
            let value = self.values[self.owner(register)?.index()];
            // A source of the current instruction that has no place yet is needed at once.
            let is_waiting = value.last_read == self.position && !self.is_pinned(register, READ);
            Some(if is_waiting { self.position } else { value.next_use })
        };
        let runs = class.starts(count).filter(|first| (*first..first + count).all(|it| self.is_open(it, pins)));
        runs.max_by_key(|first| (*first..first + count).filter_map(needed_at).min())
    }
}
