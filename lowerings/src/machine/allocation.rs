//! A target's registers as data, and code in which every value has its place.

use super::function::{InstId, Kind, VReg};

/// The registers at which an operand may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegClass {
    pub first: u16,
    pub end: u16,
    pub step: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(u16),
    /// This many bytes above the stack pointer on entry.
    Stack(i32),
    /// The value is a constant, and is made afresh or read from its table.
    Constant,
}

/// Where a value goes when its bank is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Stack,
    /// Into one register of this other bank, which overflows to the stack.
    Into(Kind),
    Nowhere,
}

/// The registers of one kind of value.
#[derive(Clone, Copy, Debug)]
pub struct Bank {
    pub name: &'static str,
    pub class: RegClass,
    /// How many registers a value takes.
    pub width: u16,
    /// The alignment of two values side by side.
    pub pair_step: u16,
    pub overflow: Overflow,
}

/// The registers and the stack, as one function sees them.
pub struct RegisterFile {
    /// In the order of [`Kind::ALLOCATED`].
    pub banks: [Bank; 4],
    /// For each register, whether the allocator may change it.
    pub is_allocatable: Vec<bool>,
    /// The registers that a callee keeps. The function must save one if it uses it.
    pub kept: &'static [u16],
    /// The one register of flags.
    pub flags: u16,
    /// Where each of the function's arguments arrives, and where each word of its result goes.
    pub arguments: Vec<Location>,
    pub results: Vec<u16>,
    /// The stack offset at which the spill slots start, and the least size of one.
    pub spills_start: i32,
    pub least_slot: u32,
    pub grows_down: bool,
    /// A slot may serve another value once the life of its own has ended.
    pub shares_slots: bool,
}

#[derive(Clone)]
pub enum Line<I> {
    /// The labels below the number of blocks are theirs. The others start the copies of an edge.
    Label(usize),
    Selected(I, InstId),
    /// What the allocator has added.
    Copy(I),
    /// Goes to the label if the selected branch is taken, or if it is not.
    Branch {
        inst: InstId,
        if_taken: bool,
        to: usize,
    },
    Jump(usize),
    /// The selected instruction before it goes on at one of these labels, each for one edge.
    Fork(Vec<usize>),
    Return,
    Unreachable,
}

#[derive(Clone)]
pub struct Allocation<I> {
    pub lines: Vec<Line<I>>,
    /// For each block, where the values are said to be when it starts. The checker believes none of it.
    pub entries: Vec<Vec<(VReg, Location)>>,
    pub spill_bytes: u32,
}

impl RegClass {
    pub const fn exactly(first: u16, count: u16) -> Self {
        Self { first, end: first + count, step: 1 }
    }

    #[inline]
    pub fn admits(self, first: u16, count: u16) -> bool {
        first >= self.first
            && first + count <= self.end
            && (self.step == 1 || (first - self.first).is_multiple_of(self.step))
    }

    pub fn starts(self, count: u16) -> impl Iterator<Item = u16> + Clone {
        (self.first..(self.end + 1).saturating_sub(count)).step_by(self.step.into())
    }
}

impl Bank {
    /// For a kind of value that a target does not have.
    pub const NONE: Self =
        Self { name: "", class: RegClass::exactly(0, 0), width: 1, pair_step: 1, overflow: Overflow::Nowhere };
}

impl RegisterFile {
    /// For a kind that is allocated.
    #[inline]
    pub fn bank(&self, kind: Kind) -> &Bank {
        &self.banks[kind.bank().unwrap_or(0)]
    }

    /// The bank through which a value of this kind reaches the stack.
    pub fn spill_bank(&self, kind: Kind) -> &Bank {
        match self.bank(kind).overflow {
            Overflow::Into(other) => self.bank(other),
            Overflow::Stack | Overflow::Nowhere => self.bank(kind),
        }
    }

    /// The bank that a value of this kind is in when it starts at `register`.
    pub fn bank_at(&self, kind: Kind, register: u16) -> &Bank {
        match self.bank(kind).overflow {
            Overflow::Into(other) if self.bank(other).class.admits(register, 1) => self.bank(other),
            _ => self.bank(kind),
        }
    }

    /// Whether a value of this kind goes between `register` and the stack in one step.
    pub fn reaches_stack(&self, kind: Kind, register: u16) -> bool {
        self.bank_at(kind, register).overflow == Overflow::Stack
    }
}

impl<I> Line<I> {
    pub fn instruction(&self) -> Option<&I> {
        match self {
            Self::Selected(instruction, _) | Self::Copy(instruction) => Some(instruction),
            _ => None,
        }
    }
}

impl<I> Allocation<I> {
    /// For each label, whether a branch or a jump goes to it.
    pub fn targets(&self) -> Vec<bool> {
        let mut is_target = vec![false; self.label_count()];
        for line in &self.lines {
            match line {
                Line::Branch { to, .. } | Line::Jump(to) => is_target[*to] = true,
                Line::Fork(labels) => labels.iter().for_each(|to| is_target[*to] = true),
                _ => {}
            }
        }
        is_target
    }

    /// Labels are numbered from 0 without a gap.
    pub fn label_count(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line, Line::Label(_))).count()
    }

    pub fn instructions(&self) -> impl Iterator<Item = &I> {
        self.lines.iter().filter_map(Line::instruction)
    }
}
