//! The types of single values. Vectors and aggregates are lists of these: see `ir::Shape`.

use crate::bits::Bits;
use std::fmt;

/// The widest integer type that a function or a rule may use.
pub const MAX_INT_WIDTH: u32 = 2048;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// An integer of this many bits. Signedness belongs to operations.
    Int(u32),
    /// A floating-point number.
    Float(FloatFormat),
    /// The contents of an address space.
    Memory(Space),
    /// A truth value in a register: in a wave, one lane's bit of a lane mask. Only instructions use it.
    #[doc(hidden)]
    Mask,
    /// A wave's scalar condition code. Only instructions use it.
    #[doc(hidden)]
    Scc,
}

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatFormat {
    /// IEEE binary16.
    Half,
    /// The upper half of a binary32.
    BFloat,
    /// IEEE binary32.
    Single,
    /// IEEE binary64.
    Double,
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// LLVM's address space 0.
    Flat,
    /// Memory that all threads share.
    Global,
    /// Memory that a work-group shares.
    Local,
    /// Memory that only one thread can see.
    Private,
    /// Global memory that does not change while a kernel runs.
    Constant,
    /// Global memory with 32-bit addresses.
    Global32,
}

const NAMED_TYPES: [(&str, Type); 12] = [
    ("f16", Type::Float(FloatFormat::Half)),
    ("bf16", Type::Float(FloatFormat::BFloat)),
    ("f32", Type::F32),
    ("f64", Type::F64),
    ("flat", Type::Memory(Space::Flat)),
    ("global", Type::Memory(Space::Global)),
    ("local", Type::Memory(Space::Local)),
    ("private", Type::Memory(Space::Private)),
    ("constant", Type::Memory(Space::Constant)),
    ("global32", Type::Memory(Space::Global32)),
    ("mask", Type::Mask),
    ("scc", Type::Scc),
];

impl Type {
    /// A truth value.
    pub const I1: Self = Self::Int(1);
    /// An 8-bit integer.
    pub const I8: Self = Self::Int(8);
    /// A 16-bit integer.
    pub const I16: Self = Self::Int(16);
    /// A 32-bit integer.
    pub const I32: Self = Self::Int(32);
    /// A 64-bit integer.
    pub const I64: Self = Self::Int(64);
    /// IEEE binary32.
    pub const F32: Self = Self::Float(FloatFormat::Single);
    /// IEEE binary64.
    pub const F64: Self = Self::Float(FloatFormat::Double);

    /// The number of bits in a value; 0 for memory.
    #[inline]
    pub fn width(self) -> u32 {
        // A `match` becomes a jump that is hard to predict.
        let int = if let Self::Int(width) = self { width } else { 0 };
        let float = if let Self::Float(format) = self { format.width() } else { 0 };
        int | float | u32::from(matches!(self, Self::Mask | Self::Scc))
    }

    /// Each type has its own, which is not 0.
    #[inline]
    pub(crate) fn number(self) -> u32 {
        match self {
            Self::Int(width) => width << 3 | 4,
            Self::Float(format) => (format as u32) << 3 | 1,
            Self::Memory(space) => (space as u32) << 3 | 2,
            Self::Mask => 3,
            Self::Scc => 5,
        }
    }

    /// The type that the rule language spells so. `b32` is `i32`.
    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Self> {
        let width = name.strip_prefix(['i', 'b']).and_then(|digits| digits.parse().ok());
        match width {
            Some(width) => (1..=MAX_INT_WIDTH).contains(&width).then_some(Self::Int(width)),
            None => NAMED_TYPES.iter().find(|(known, _)| *known == name).map(|(_, ty)| *ty),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Memory(_))
    }

    /// The type of the register that holds a value of this type. Spare upper bits are arbitrary.
    #[doc(hidden)]
    pub fn register(self) -> Option<Self> {
        match (self, self.width()) {
            (Self::Memory(_) | Self::Scc, _) => Some(self),
            (_, 1) => Some(Self::Mask),
            (_, ..=32) => Some(Self::I32),
            (_, ..=64) => Some(Self::I64),
            (_, 128) => Some(self),
            _ => None,
        }
    }

    /// The same in a lane of a vector register, which is whole bytes.
    #[doc(hidden)]
    pub fn lane(self) -> Self {
        match (self, self.width()) {
            (Self::Memory(_), _) => self,
            (_, 1) => Self::Mask,
            (_, width) => Self::Int(width.next_multiple_of(8)),
        }
    }

    /// `bits` as a number of this type: unsigned, with the signed reading where that differs.
    #[doc(hidden)]
    pub fn show(self, bits: &Bits) -> String {
        match self {
            Self::Float(format) => crate::float::show(format, bits),
            _ if bits.width() == 1 => bits.is_true().to_string(),
            _ if bits.is_negative() => format!("{} or {}", bits.unsigned(), bits.signed()),
            _ => bits.unsigned().to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMED_TYPES.iter().find(|(_, ty)| ty == self) {
            Some((name, _)) => out.write_str(name),
            None => write!(out, "i{}", self.width()),
        }
    }
}

#[doc(hidden)]
impl FloatFormat {
    pub fn exponent_bits(self) -> u32 {
        match self {
            Self::Half => 5,
            Self::BFloat | Self::Single => 8,
            Self::Double => 11,
        }
    }

    /// The stored bits of the significand.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    /// The exponent of the largest finite numbers, which is also the bias.
    pub fn max_exponent(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    /// The exponent of the smallest normal number.
    pub fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    pub fn sign_bit(self) -> Bits {
        Bits::new(self.width(), 1 << (self.width() - 1))
    }

    pub fn infinity(self) -> Bits {
        Bits::new(self.width(), crate::bits::low_mask(self.exponent_bits()) << self.fraction_bits())
    }

    /// The positive quiet NaN with no payload.
    pub fn default_nan(self) -> Bits {
        self.infinity().or(&Bits::new(self.width(), 1 << (self.fraction_bits() - 1)))
    }
}

#[doc(hidden)]
impl Space {
    pub const ALL: [Self; 6] = [Self::Flat, Self::Global, Self::Local, Self::Private, Self::Constant, Self::Global32];

    pub fn address_bits(self) -> u32 {
        match self {
            Self::Flat | Self::Global | Self::Constant => 64,
            Self::Local | Self::Private | Self::Global32 => 32,
        }
    }
}
