//! What each register holds while code is allocated.
//!
//! A live unit has one *home*: a register, or else a stack slot. A free register may still hold a copy of a unit or
//! a constant, which is used again if nothing has overwritten it.

use crate::machine::Word;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How far past the first free register to look for one that holds nothing of use.
const SPARING_DISTANCE: usize = 10;

/// The registers at which an operand may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    pub first: u16,
    pub end: u16,
    pub step: u16,
}

#[derive(Clone, Copy, Default)]
struct Register {
    is_usable: bool,
    is_pinned: bool,
    holds: Option<Word>,
    is_home: bool,
}

pub struct Registers {
    registers: Vec<Register>,
    pub homes: Vec<Option<u16>>,
    /// The steps that are still to read each unit, the next one last.
    pub uses: Vec<SmallVec<[u32; 2]>>,
    /// The last step that reads each constant.
    pub constant_uses: FxHashMap<u32, u32>,
    pub step: u32,
    /// The registers that may hold a copy.
    copies: Vec<u16>,
    pinned: SmallVec<[u16; 12]>,
}

impl Class {
    pub const fn exactly(first: u16, count: u16) -> Self {
        Self { first, end: first + count, step: 1 }
    }

    pub fn admits(self, first: u16, count: u16) -> bool {
        first >= self.first && first + count <= self.end && (first - self.first).is_multiple_of(self.step)
    }

    fn starts(self, count: u16) -> impl Iterator<Item = u16> + Clone {
        (self.first..=self.end - count).step_by(self.step.into())
    }
}

impl Registers {
    pub fn new(count: u16, is_usable: impl Fn(u16) -> bool, units: usize) -> Self {
        let registers =
            (0..count).map(|register| Register { is_usable: is_usable(register), ..Register::default() }).collect();
        let (homes, uses) = (vec![None; units], vec![SmallVec::new(); units]);
        Self {
            registers,
            homes,
            uses,
            constant_uses: FxHashMap::default(),
            step: 0,
            copies: Vec::new(),
            pinned: SmallVec::new(),
        }
    }

    fn at(&self, register: u16) -> Register {
        self.registers.get(usize::from(register)).copied().unwrap_or_default()
    }

    pub fn holds(&self, register: u16) -> Option<Word> {
        self.at(register).holds
    }

    /// The live unit whose home this is.
    pub fn owner(&self, register: u16) -> Option<usize> {
        self.at(register).holds.filter(|_| self.at(register).is_home)?.unit()
    }

    pub fn is_usable(&self, register: u16) -> bool {
        self.at(register).is_usable
    }

    pub fn is_free(&self, register: u16) -> bool {
        matches!(self.at(register), Register { is_usable: true, is_pinned: false, is_home: false, .. })
    }

    /// Whether nothing after this step reads `unit`.
    pub fn dies(&self, unit: usize) -> bool {
        self.uses[unit].first().is_none_or(|last| *last <= self.step)
    }

    fn is_of_use(&self, register: u16) -> bool {
        match self.holds(register) {
            Some(Word::Unit(unit)) => !self.dies(unit),
            Some(Word::Constant(value)) => self.constant_uses.get(&value).is_some_and(|last| *last > self.step),
            None => false,
        }
    }

    /// Records what a register has been set to. It is the unit's home unless the unit has one.
    pub fn set(&mut self, first: u16, count: u16, word: Word) {
        let homeless = word.unit().filter(|unit| self.homes[*unit].is_none());
        for register in first..first + count {
            let entry = &mut self.registers[usize::from(register)];
            (entry.holds, entry.is_home) = (Some(word), homeless.is_some());
        }
        match homeless {
            Some(unit) => self.homes[unit] = Some(first),
            None => {
                let mut copies = std::mem::take(&mut self.copies);
                copies.retain(|copy| {
                    *copy != first && !self.at(*copy).is_home && (self.at(*copy).is_pinned || self.is_of_use(*copy))
                });
                copies.push(first);
                self.copies = copies;
            }
        }
    }

    /// Takes `unit` out of its home. The registers keep their contents.
    pub fn release(&mut self, unit: usize) {
        let Some(home) = self.homes[unit].take() else { return };
        for register in home..home + 2 {
            if self.owner(register) == Some(unit) {
                self.registers[usize::from(register)].is_home = false;
            }
        }
    }

    /// Keeps these registers as they are until [`Self::unpin`].
    pub fn pin(&mut self, first: u16, count: u16) {
        self.pinned.extend(first..first + count);
        self.registers[first.into()..(first + count).into()].iter_mut().for_each(|entry| entry.is_pinned = true);
    }

    pub fn unpin(&mut self) {
        self.pinned.drain(..).for_each(|register| self.registers[usize::from(register)].is_pinned = false);
    }

    /// The start in `class` at which the fewest of `words` are missing, and how many are, if any are there at all.
    pub fn find(&self, words: &[Word], class: Class) -> Option<(u16, usize)> {
        let missing = |first: u16| {
            let absent = (first..).zip(words).filter(|(register, word)| self.holds(*register) != Some(**word));
            absent.map(|(register, _)| self.is_free(register).then_some(1)).sum::<Option<usize>>()
        };
        let home = |word: &Word| self.homes[word.unit()?];
        if let Some(first) =
            home(&words[0]).filter(|first| class.admits(*first, words.len() as u16) && missing(*first) == Some(0))
        {
            return Some((first, 0));
        }
        let starts = (0..).zip(words).flat_map(|(index, word)| {
            let copies = self.copies.iter().copied().filter(|copy| self.holds(*copy) == Some(*word));
            home(word).into_iter().chain(copies).filter_map(move |register| register.checked_sub(index))
        });
        let admitted = starts.filter(|first| class.admits(*first, words.len() as u16));
        admitted.filter_map(|first| Some((first, missing(first)?))).min_by_key(|(_, missing)| *missing)
    }

    pub fn are_free(&self, first: u16, count: u16) -> bool {
        (first..first + count).all(|register| self.is_free(register))
    }

    /// A low run of free registers.
    pub fn free(&self, class: Class, count: u16) -> Option<u16> {
        let mut free = class.starts(count).filter(|first| self.are_free(*first, count)).peekable();
        let lowest = *free.peek()?;
        let is_empty = |first: &u16| (*first..first + count).all(|register| !self.is_of_use(register));
        Some(free.take(SPARING_DISTANCE).find(is_empty).unwrap_or(lowest))
    }

    /// The run whose units are needed latest, among those that can be emptied.
    pub fn victim(&self, class: Class, count: u16) -> Option<u16> {
        let can_empty = |first: &u16| (*first..first + count).all(|it| self.at(it).is_usable && !self.at(it).is_pinned);
        let next_use = |register| self.uses[self.owner(register)?].last().copied();
        class.starts(count).filter(can_empty).max_by_key(|first| (*first..first + count).filter_map(next_use).min())
    }
}
