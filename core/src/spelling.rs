//! What the rule language knows of how instructions are written: banks, formats and modifiers.
//!
//! The formats themselves belong to a target. They reach the language through a [`FormatLookup`].

use crate::operation::Operation;
use crate::types::Type;

/// Where an instruction finds an operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bank {
    /// Any value: each lane has its own.
    #[default]
    Vector,
    /// A scalar register, which only a uniform value reaches.
    Scalar,
    /// GCN's M0, which is one more scalar register.
    M0,
    /// A field of the instruction, which only a constant reaches.
    Immediate,
    // The rest are x86's. Its operands are moved to where an instruction wants them, so any value reaches these.
    General,
    /// The general register of this number.
    Fixed(u8),
    Xmm0,
    /// A mask register, taken as one integer.
    Opmask,
    Mmx,
    /// A vector register that several lanes read: a count that serves them all, or a table for those that lie in it.
    Shared,
    /// CF, PF, ZF, SF and OF, from bit 0 up.
    Flags,
}

/// The words with which the name of an x86 format starts.
pub const X86_ENCODINGS: [&str; 6] = ["sse", "ps", "ss", "evex", "gpr", "kmask"];

pub fn is_x86_format(name: &str) -> bool {
    name.split('_').next().is_some_and(|first| X86_ENCODINGS.contains(&first))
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
    /// The same register at another type.
    View,
    Negate,
    Magnitude,
    Clamp,
    /// Multiplies a result by this power of two.
    Scale(i8),
}

/// Features that a target must have, or lack.
#[derive(Clone, Debug, Default)]
pub struct FeatureTest(pub Vec<(String, bool)>);

/// How an instruction is written on the targets that pass `on`.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub format: Format,
    pub mnemonic: String,
    pub on: FeatureTest,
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

/// Finds the format of this name that can hold an instruction's operands, or says why there is none.
pub type FormatLookup = fn(&str, &Operation) -> Result<Format, String>;

impl Bank {
    /// The operand types that name a bank, which only instructions have.
    pub fn named(name: &str) -> Option<(Self, Type)> {
        Some(match name {
            "s32" => (Self::Scalar, Type::I32),
            "s64" => (Self::Scalar, Type::I64),
            "s128" => (Self::Scalar, Type::Int(128)),
            "m0" => (Self::M0, Type::I32),
            "imm" => (Self::Immediate, Type::I32),
            "imm2" | "imm8" => (Self::Immediate, Type::Int(name[3..].parse().ok()?)),
            "r8" | "r16" | "r32" | "r64" => (Self::General, Type::Int(name[1..].parse().ok()?)),
            "k8" | "k16" | "k32" | "k64" => (Self::Opmask, Type::Int(name[1..].parse().ok()?)),
            "table128" | "table256" | "table512" => (Self::Shared, Type::Int(name[5..].parse().ok()?)),
            "count" => (Self::Shared, Type::I64),
            "eax" => (Self::Fixed(0), Type::I32),
            "rax" => (Self::Fixed(0), Type::I64),
            "cl" => (Self::Fixed(1), Type::I8),
            "ecx" => (Self::Fixed(1), Type::I32),
            "edx" => (Self::Fixed(2), Type::I32),
            "rdx" => (Self::Fixed(2), Type::I64),
            "xmm0" => (Self::Xmm0, Type::Int(128)),
            "mm" => (Self::Mmx, Type::I64),
            "flags" => (Self::Flags, Type::I8),
            _ => return None,
        })
    }
}

impl Role {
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

/// An instruction's `results=operands`, with a letter for each: Vector, Scalar, Immediate, Mask, condition Code,
/// Z for M0, Private, Local or Global memory, and X for what only x86 has.
pub fn signature(op: &Operation) -> String {
    use crate::types::Space;
    let letter = |ty: Type, bank: Bank| match (ty, bank) {
        (Type::Mask, _) => 'M',
        (Type::Scc, _) => 'C',
        (Type::Memory(Space::Private), _) => 'P',
        (Type::Memory(Space::Local), _) => 'L',
        (Type::Memory(_), _) => 'G',
        (_, Bank::Vector) => 'V',
        (_, Bank::Scalar) => 'S',
        (_, Bank::M0) => 'Z',
        (_, Bank::Immediate) if ty == Type::I32 => 'I',
        _ => 'X',
    };
    let operands = op.parameters.iter().map(|parameter| letter(parameter.ty, parameter.bank));
    op.results.iter().map(|ty| letter(*ty, op.result_bank())).chain(['=']).chain(operands).collect()
}
