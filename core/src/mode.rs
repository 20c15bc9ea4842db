//! The float mode: the one record that source operations, instructions and proofs all read.
//!
//! Rounding is to nearest, ties to even, in every mode; a function that asks for another is unsupported.

use crate::types::FloatFormat;
use std::fmt;

/// What happens to a denormal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Denormal {
    #[default]
    Ieee,
    PreserveSign,
    PositiveZero,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Denormals {
    pub output: Denormal,
    pub input: Denormal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatMode {
    /// For f32.
    pub single: Denormals,
    /// For every other format.
    pub other: Denormals,
    /// The IEEE bit: min and max quiet a signalling NaN.
    pub ieee: bool,
    /// The DX10_CLAMP bit: clamping sends NaN to zero.
    pub clamp: bool,
    /// Arithmetic may give any quiet NaN. LLVM lets a target add payloads, and some leave them unspecified.
    pub any_nan_payload: bool,
}

/// One question that a definition can ask about the mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModeBit {
    FlushesInput(FloatFormat),
    FlushesOutput(FloatFormat),
    InputLosesSign(FloatFormat),
    OutputLosesSign(FloatFormat),
    Ieee,
    Clamp,
    AnyNanPayload,
}

impl Denormals {
    pub const KEPT: Self = Self { output: Denormal::Ieee, input: Denormal::Ieee };
    pub const FLUSHED: Self = Self { output: Denormal::PreserveSign, input: Denormal::PreserveSign };
    pub const OUTPUTS_FLUSHED: Self = Self { output: Denormal::PreserveSign, input: Denormal::Ieee };
    pub const INPUTS_FLUSHED: Self = Self { output: Denormal::Ieee, input: Denormal::PreserveSign };

    /// Reads the value of LLVM's `denormal-fp-math` attribute. `dynamic` has no fixed meaning and gives `None`.
    pub fn from_attribute(text: &str) -> Option<Self> {
        let one = |word: &str| {
            [Denormal::Ieee, Denormal::PreserveSign, Denormal::PositiveZero]
                .into_iter()
                .find(|denormal| denormal.name() == word.trim())
        };
        let (output, input) = text.split_once(',').unwrap_or((text, text));
        Some(Self { output: one(output)?, input: one(input)? })
    }
}

impl Denormal {
    fn name(self) -> &'static str {
        match self {
            Self::Ieee => "ieee",
            Self::PreserveSign => "preserve-sign",
            Self::PositiveZero => "positive-zero",
        }
    }
}

impl FloatMode {
    /// LLVM's default.
    pub const IEEE: Self =
        Self { single: Denormals::KEPT, other: Denormals::KEPT, ieee: true, clamp: true, any_nan_payload: false };

    /// Whether some format's inputs and outputs are treated differently.
    pub fn is_mixed(&self) -> bool {
        self.single.input != self.single.output || self.other.input != self.other.output
    }

    pub fn bit(&self, bit: ModeBit) -> bool {
        let of = |format| if format == FloatFormat::Single { self.single } else { self.other };
        match bit {
            ModeBit::FlushesInput(format) => of(format).input != Denormal::Ieee,
            ModeBit::FlushesOutput(format) => of(format).output != Denormal::Ieee,
            ModeBit::InputLosesSign(format) => of(format).input == Denormal::PositiveZero,
            ModeBit::OutputLosesSign(format) => of(format).output == Denormal::PositiveZero,
            ModeBit::Ieee => self.ieee,
            ModeBit::Clamp => self.clamp,
            ModeBit::AnyNanPayload => self.any_nan_payload,
        }
    }
}

impl fmt::Display for Denormals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.output.name())?;
        if self.input != self.output { write!(out, ",{}", self.input.name()) } else { Ok(()) }
    }
}

impl fmt::Display for FloatMode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "f32 denormals {}, other denormals {}", self.single, self.other)?;
        out.write_str(if self.ieee { "" } else { ", IEEE bit off" })?;
        out.write_str(if self.clamp { "" } else { ", clamp bit off" })
    }
}
