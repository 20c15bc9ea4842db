//! What the allocator asks of a target.

use super::registers::Registers;
use crate::error::CompileError;
use crate::machine::{InstId, Location, RegClass, VReg};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// The instruction holds it, or it has no register to allocate.
    None,
    /// In neighbouring registers of the class. A class with no room to spare fixes them.
    In(RegClass),
    /// In its slot, or for a constant in its table.
    Memory,
}

#[derive(Clone, Copy, Debug)]
pub struct ResultConstraint {
    pub class: RegClass,
    /// Taken if it is free.
    pub best: Option<u16>,
}

/// How one instruction is to be encoded.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    /// The target's own notes: which form it chose, and whether the first two sources change places.
    pub form: usize,
    pub swaps: bool,
    /// For each source and each result, in the order of the machine instruction.
    pub sources: SmallVec<[Constraint; 8]>,
    pub results: SmallVec<[Option<ResultConstraint>; 2]>,
    /// The source whose registers the first result takes.
    pub tied: Option<usize>,
    /// A result that is not fixed may not take the registers of another source.
    pub is_early_clobber: bool,
    /// Registers in which it leaves nothing of use, once it has read its sources.
    pub clobbers: &'static [u16],
}

/// Where a source had best be from the start, if this is its last use.
#[derive(Clone, Copy)]
pub enum Preference {
    Register(u16),
    LikeResult,
}

pub trait Hooks {
    type Inst;

    fn preference(&self, _: InstId, _source: usize) -> Option<Preference> {
        None
    }

    /// Whether the instruction changes every register that is not kept.
    fn is_call(&self, _: InstId) -> bool {
        false
    }

    /// Values that must outlive this block, even where no path from it reads them.
    fn kept(&self, _block: usize) -> &[VReg] {
        &[]
    }

    /// Whether `value` must enter this block outside the registers of its own bank.
    fn enters_displaced(&self, _block: usize, _value: VReg) -> bool {
        false
    }

    /// The form that needs the fewest copies, given where the values are now. `None` for a branch, which reads flags.
    fn constraints(&self, id: InstId, registers: &Registers<'_>) -> Option<Constraints>;

    /// The instruction with the first register of each result, and the place of each source, that has a constraint.
    fn instruction(
        &self,
        id: InstId,
        constraints: &Constraints,
        results: &[Option<u16>],
        sources: &[Option<Location>],
    ) -> Self::Inst;

    /// Copies `value` into a register, or between the stack and a register that reaches it. The flags must not change.
    fn copy(
        &self,
        value: VReg,
        from: Location,
        to: Location,
        emit: &mut dyn FnMut(Self::Inst),
    ) -> Result<(), CompileError>;
}

impl ResultConstraint {
    pub fn within(class: RegClass) -> Option<Self> {
        Some(Self { class, best: None })
    }
}
