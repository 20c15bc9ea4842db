//! Selected code, before scheduling and allocation: instructions over units.
//!
//! A unit is one 32-bit register, one mask, or one state of memory, and is defined once.

use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::rule::Rule;
use truelow_core::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// For a mask, 0 or 1.
    Constant(u32),
    Unit(usize),
}

/// One operand: two words, the low one first, for a 64-bit value, else one.
pub type Words = SmallVec<[Word; 2]>;

#[derive(Clone)]
pub struct MachineOp {
    pub op: Arc<Operation>,
    pub args: SmallVec<[Words; 3]>,
    /// The results' units follow each other from here.
    pub first_unit: usize,
    /// The instructions of one firing of a rule share a number, and are neighbours in the list.
    pub group: usize,
    pub rule: Arc<Rule>,
}

#[derive(Clone)]
pub struct MachineCode {
    /// Unit i below this is the argument register vi. This unit itself is memory on entry.
    pub argument_units: usize,
    pub units: usize,
    /// Definitions come before uses.
    pub ops: Vec<MachineOp>,
    /// What goes into v0, v1 and so on.
    pub results: Vec<Word>,
    /// Memory on return.
    pub memory: usize,
}

pub fn unit_count(ty: Type) -> usize {
    if ty.width() > 32 { 2 } else { 1 }
}

impl Word {
    pub fn unit(self) -> Option<usize> {
        if let Self::Unit(unit) = self { Some(unit) } else { None }
    }
}

impl MachineOp {
    /// Each result's type and units.
    pub fn results(&self) -> impl Iterator<Item = (Type, Range<usize>)> {
        self.op.results.iter().scan(self.first_unit, |next, ty| {
            *next += unit_count(*ty);
            Some((*ty, *next - unit_count(*ty)..*next))
        })
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = (Type, &Words)> {
        self.op.parameters.iter().map(|parameter| parameter.ty).zip(&self.args)
    }

    pub fn used_units(&self) -> impl Iterator<Item = usize> {
        self.args.iter().flatten().filter_map(|word| word.unit())
    }

    /// The state of memory that it reads or overwrites, and whether it overwrites it.
    pub fn memory(&self) -> Option<(usize, bool)> {
        let used = self.op.memory.as_ref()?;
        Some((self.args[used.parameter][0].unit()?, used.writes))
    }
}
