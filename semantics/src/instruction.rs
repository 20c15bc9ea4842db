//! An instruction with its registers, on any target. Registers hold 32 bits, and each family numbers its own.

use crate::target::Target;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Spelling};
use truelow_core::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Neighbouring registers, the lowest word first.
    Registers { first: u16, count: u16 },
    /// Bits of the operand's width. A mask is all zeros or all ones.
    Constant(u64),
}

/// What is done to a float on its way in: first `magnitude`, then `negate`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceModifiers {
    pub magnitude: bool,
    pub negate: bool,
}

/// What is done to a float on its way out: first it is multiplied by 2^`scale`, then clamped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResultModifiers {
    pub scale: i8,
    pub clamp: bool,
    pub coherence: Coherence,
}

/// The caches that an access must go past.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Coherence {
    #[default]
    None,
    /// Before gfx942 and GFX12: the compute unit's.
    Global,
    /// On GFX10 and GFX11: a cache further out, alone or with that.
    Array,
    GlobalAndArray,
    /// On gfx942: those that some of these threads do not share.
    Group,
    Device,
    System,
    /// The same on GFX12, from 1 for a shader engine to 3 for the system.
    Scope(u8),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Arc<Operation>,
    /// Which of the operation's spellings the target uses.
    pub spelling: usize,
    /// Which of the format's forms it is in.
    pub form: usize,
    /// Every result and source but memory, whether the assembly shows it or not.
    pub results: SmallVec<[Operand; 2]>,
    pub sources: SmallVec<[(Operand, SourceModifiers); 4]>,
    pub modifiers: ResultModifiers,
}

/// The spelling of `op` on `target`, with its position.
pub fn spelling<'a>(op: &'a Operation, target: &Target) -> Option<(usize, &'a Spelling)> {
    op.spellings.iter().enumerate().find(|(_, spelling)| spelling.on.passes(|feature| target.has(feature)))
}

/// The type and bank of each result, then of each source.
pub fn slots(op: &Operation) -> impl Iterator<Item = (Type, Bank)> {
    let results = op.results.iter().map(|ty| (*ty, op.result_bank()));
    results
        .chain(op.parameters.iter().map(|parameter| (parameter.ty, parameter.bank)))
        .filter(|(ty, _)| !ty.is_memory())
}

pub fn result_count(op: &Operation) -> usize {
    op.results.iter().filter(|ty| !ty.is_memory()).count()
}

impl Operand {
    pub const fn register(first: u16) -> Self {
        Self::Registers { first, count: 1 }
    }

    /// Empty for a constant.
    pub fn registers(self) -> Range<u16> {
        match self {
            Self::Registers { first, count } => first..first + count,
            Self::Constant(_) => 0..0,
        }
    }
}

impl SourceModifiers {
    pub const NONE: Self = Self { magnitude: false, negate: false };

    /// The modifiers written around `text`, as in `-|v0|`, and the rest. The sign of a number is no modifier.
    pub fn strip(text: &str) -> (Self, &str) {
        let negated = text.strip_prefix('-').filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        let text = negated.unwrap_or(text);
        let inner = text.strip_prefix('|').and_then(|text| text.strip_suffix('|'));
        (Self { magnitude: inner.is_some(), negate: negated.is_some() }, inner.unwrap_or(text))
    }

    /// What stands before the operand, and after it.
    pub fn brackets(self) -> (&'static str, &'static str) {
        match (self.negate, self.magnitude) {
            (false, false) => ("", ""),
            (true, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (true, true) => ("-|", "|"),
        }
    }
}

impl Instruction {
    /// An instruction in its first form and without modifiers. `operands` are the results, then the sources.
    pub fn plain(op: &Arc<Operation>, spelling: usize, operands: &[Operand]) -> Self {
        let (results, sources) = operands.split_at(result_count(op));
        let sources = sources.iter().map(|operand| (*operand, SourceModifiers::NONE)).collect();
        Self { op: op.clone(), spelling, form: 0, results: results.into(), sources, modifiers: Default::default() }
    }

    pub fn spelled(&self) -> &Spelling {
        &self.op.spellings[self.spelling]
    }

    /// The results, then the sources.
    pub fn operands(&self) -> impl Iterator<Item = (Operand, SourceModifiers)> {
        self.results.iter().map(|result| (*result, SourceModifiers::NONE)).chain(self.sources.iter().copied())
    }

    pub fn reads(&self) -> impl Iterator<Item = u16> {
        self.sources.iter().flat_map(|(operand, _)| operand.registers())
    }

    pub fn writes(&self) -> impl Iterator<Item = u16> {
        self.results.iter().flat_map(|operand| operand.registers())
    }

    /// Whether the two are one encoding. Several definitions can share a mnemonic, so their operations may differ, and
    /// one may have a last operand, an offset of 0, that the other leaves out.
    pub fn is_same_code(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|it| {
            let sources =
                it.sources.strip_suffix(&[(Operand::Constant(0), SourceModifiers::NONE)]).unwrap_or(&it.sources);
            (&it.spelled().mnemonic, it.form, &it.results, sources, it.modifiers)
        });
        a == b
    }
}
