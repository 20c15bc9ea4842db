//! What the rule language knows of how instructions are written: banks, formats and modifiers.
//!
//! The formats and the names of banks belong to targets. They reach the front end as a [`Language`].

use crate::operation::{Operation, Parameter};
use crate::types::Type;

/// Where an instruction finds an operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bank {
    /// Any value: each lane has its own.
    #[default]
    Vector,
    /// A scalar register, which only a uniform value reaches.
    Scalar,
    /// One more scalar register, which is in no class with the others.
    M0,
    /// A field of the instruction, which only a constant reaches.
    Immediate,
    // The rest serve lane instructions. Their operands are moved to where they are wanted, so any value reaches these.
    General,
    /// The general register of this number.
    Fixed(u8),
    /// The first vector register.
    Xmm0,
    /// A mask register, taken as one integer.
    Opmask,
    /// A vector register of 64 bits, in a file of its own.
    Mmx,
    /// A vector register that several lanes read: a count that serves them all, or a table for those that lie in it.
    Shared,
    /// The condition flags, as the bits of one integer.
    Flags,
}

/// What an `inst` is in the code. All but the first two are parts of another instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Plain,
    /// Waits for the other threads.
    Barrier,
    /// What the barrier that follows it does to one more address space.
    Ordering,
    /// Also changes the memory that it reads, which its definition does not say. No rule may use it.
    Atomic,
    /// Depends on the other lanes, which its definition does not say. No rule may use it.
    CrossLane,
    /// Stands for a call, whose operands are the convention's. No rule may use it.
    Call,
    /// The same register at another type.
    View,
    Negate,
    Magnitude,
    Clamp,
    /// Multiplies a result by this power of two.
    Scale(i8),
}

/// Features that a target must have, or lack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FeatureTest(pub Vec<(String, bool)>);

/// How an instruction is written on the targets that pass `on`.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub format: Format,
    /// As it is written after `as`.
    pub format_name: String,
    pub mnemonic: String,
    pub on: FeatureTest,
    /// Its format has the [`Language::lane_feature`].
    pub is_for_lanes: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Format {
    /// Its row in the table of its family.
    pub row: usize,
    /// The feature that every target with this format has.
    pub feature: &'static str,
    pub role: Role,
    /// What may stand on its float operands and result.
    pub modifiers: &'static [Role],
}

/// What the targets add to the rule language.
pub struct Language {
    /// What may follow `on`.
    pub features: &'static [&'static str],
    /// The operand types that name a bank, which only instructions have.
    pub banks: &'static [(&'static str, Bank, Type)],
    /// Finds the format of this name that can hold an instruction's operands, or says why there is none.
    pub formats: fn(&str, &Operation) -> Result<Format, String>,
    /// The mnemonic in assembly, from the one that is written for an instruction in a format.
    pub mnemonic: fn(format: &str, instruction: &str, written: &str) -> Result<String, String>,
    /// Whether the registers of these formats can hold an instruction's operands and results.
    pub are_registers: fn(formats: &[&str], &[Parameter], &[Type]) -> bool,
    /// The feature of the targets whose instructions are defined on one lane of any size. Their rules name it.
    pub lane_feature: &'static str,
    /// The start of the names of the operations that are such a lane, and that a definition can therefore call.
    pub lane_prefix: &'static str,
}

impl Language {
    pub fn bank(&self, name: &str) -> Option<(Bank, Type)> {
        self.banks.iter().find(|(known, ..)| *known == name).map(|(_, bank, ty)| (*bank, *ty))
    }
}

impl Role {
    /// Whether its definition is only a part of its meaning, so that only an effect is written with it.
    pub fn is_for_effects(self) -> bool {
        matches!(self, Self::Atomic | Self::CrossLane | Self::Call)
    }

    /// Whether it may wait for the other threads.
    pub fn may_be_barrier(self) -> bool {
        matches!(self, Self::Barrier | Self::Call)
    }

    pub fn modifies_source(self) -> bool {
        matches!(self, Self::Negate | Self::Magnitude)
    }

    pub fn modifies_result(self) -> bool {
        matches!(self, Self::Clamp | Self::Scale(_))
    }
}

impl FeatureTest {
    pub fn passes(&self, has: impl Fn(&str) -> bool) -> bool {
        self.0.iter().all(|(feature, wanted)| has(feature) == *wanted)
    }
}
