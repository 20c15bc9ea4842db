//! Selected code, before scheduling and allocation: instructions over units.
//!
//! A unit is one 32-bit register, one mask, one condition code or one state of memory, and is defined once.

use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use truelow_core::operation::{Operation, Parameter};
use truelow_core::rule::Rule;
use truelow_core::types::{Space, Type};
use truelow_semantics::instruction::{ResultModifiers, SourceModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// For a mask, all zeros or all ones.
    Constant(u32),
    Unit(usize),
}

/// The words of one value, the lowest first.
pub type Words = SmallVec<[Word; 2]>;

/// One operand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    pub words: Words,
    pub modifiers: SourceModifiers,
}

#[derive(Clone)]
pub struct MachineOp {
    pub op: Arc<Operation>,
    pub args: SmallVec<[Source; 3]>,
    pub modifiers: ResultModifiers,
    /// The results' units follow each other from here.
    pub first_unit: usize,
    /// The instructions of one firing of a rule share a number, and are neighbours in the list.
    pub group: usize,
    pub rule: Arc<Rule>,
}

#[derive(Clone)]
pub struct MachineCode {
    /// How many units, at the front, are the words of the arguments. The address spaces on entry follow them.
    pub arguments: usize,
    pub units: usize,
    /// Definitions come before uses.
    pub ops: Vec<MachineOp>,
    /// The words of the roots other than memory.
    pub results: Vec<Word>,
    /// Each address space on return, in the order of [`Space::ALL`].
    pub memories: [usize; Space::ALL.len()],
}

pub fn unit_count(ty: Type) -> usize {
    ty.width().div_ceil(32).max(1) as usize
}

#[inline]
pub fn unit_words(units: Range<usize>) -> Words {
    match units.len() {
        count @ ..=2 => Words::from_buf_and_len([units.start, units.start + 1].map(Word::Unit), count),
        _ => units.map(Word::Unit).collect(),
    }
}

impl Word {
    pub fn unit(self) -> Option<usize> {
        if let Self::Unit(unit) = self { Some(unit) } else { None }
    }
}

impl Source {
    pub fn plain(words: Words) -> Self {
        Self { words, modifiers: SourceModifiers::NONE }
    }

    /// Its value as an operand of type `ty`, if it is a constant of up to 64 bits.
    pub fn constant(&self, ty: Type) -> Option<u64> {
        match self.words[..] {
            [Word::Constant(word)] if ty == Type::Mask => Some(u64::from(word) << 32 | u64::from(word)),
            [Word::Constant(word)] => Some(word.into()),
            [Word::Constant(low), Word::Constant(high)] => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        }
    }
}

impl MachineCode {
    pub fn entry_memory(&self, space: Space) -> usize {
        self.arguments + space as usize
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

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = (Type, &Source)> {
        self.op.parameters.iter().map(|parameter| parameter.ty).zip(&self.args)
    }

    /// The operands other than memory.
    pub fn sources(&self) -> impl Iterator<Item = (&Parameter, &Source)> {
        self.op.parameters.iter().zip(&self.args).filter(|(parameter, _)| !parameter.ty.is_memory())
    }

    pub fn used_units(&self) -> impl Iterator<Item = usize> {
        self.args.iter().flat_map(|arg| &arg.words).filter_map(|word| word.unit())
    }

    /// The state of memory that it reads or overwrites, and whether it overwrites it.
    pub fn memory(&self) -> Option<(usize, bool)> {
        let used = self.op.memory.as_ref()?;
        Some((self.args[used.parameter].words[0].unit()?, used.writes))
    }
}
