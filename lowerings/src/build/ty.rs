//! The types of a module's values, which display as LLVM spells them.

use std::fmt;
use truelow_core::types::MAX_INT_WIDTH;

/// The most lanes that the reader takes.
const MAX_LANES: u32 = 4096;

/// An integer, a float, a pointer, or a vector of one of those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty {
    kind: Kind,
    width: u32,
    lanes: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Int,
    Float,
    BFloat,
    Pointer,
}

impl Ty {
    /// A truth value.
    pub const I1: Self = Self::int(1);
    /// An 8-bit integer.
    pub const I8: Self = Self::int(8);
    /// A 16-bit integer.
    pub const I16: Self = Self::int(16);
    /// A 32-bit integer.
    pub const I32: Self = Self::int(32);
    /// A 64-bit integer.
    pub const I64: Self = Self::int(64);
    /// A 128-bit integer.
    pub const I128: Self = Self::int(128);
    /// IEEE binary16.
    pub const F16: Self = Self::scalar(Kind::Float, 16);
    /// The upper half of a binary32.
    pub const BF16: Self = Self::scalar(Kind::BFloat, 16);
    /// IEEE binary32.
    pub const F32: Self = Self::scalar(Kind::Float, 32);
    /// IEEE binary64.
    pub const F64: Self = Self::scalar(Kind::Float, 64);
    /// The `long double` of x86.
    pub const F80: Self = Self::scalar(Kind::Float, 80);
    /// IEEE binary128.
    pub const F128: Self = Self::scalar(Kind::Float, 128);
    /// An address of 64 bits.
    pub const PTR: Self = Self::scalar(Kind::Pointer, 64);

    const fn scalar(kind: Kind, width: u32) -> Self {
        Self { kind, width, lanes: None }
    }

    /// An integer of 1 to 2,048 bits. Signedness belongs to operations.
    pub const fn int(width: u32) -> Self {
        Self::scalar(Kind::Int, width)
    }

    /// A vector of 1 to 4,096 lanes, each of this type's [`lane`](Self::lane).
    pub const fn vector(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    /// The type of a vector's lanes, or a scalar type itself.
    pub const fn lane(self) -> Self {
        Self { lanes: None, ..self }
    }

    /// How many lanes it has, if it is a vector.
    pub const fn lanes(self) -> Option<u32> {
        self.lanes
    }

    /// The number of bits in all its lanes.
    pub fn bits(self) -> u64 {
        u64::from(self.width) * u64::from(self.lanes.unwrap_or(1))
    }

    /// Whether it is an integer or a vector of them.
    pub fn is_int(self) -> bool {
        self.kind == Kind::Int
    }

    /// Whether it is a float or a vector of them.
    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BFloat)
    }

    /// Whether it is a pointer or a vector of them.
    pub fn is_pointer(self) -> bool {
        self.kind == Kind::Pointer
    }

    pub(super) fn is_scalar_int(self) -> bool {
        self.is_int() && self.lanes.is_none()
    }

    pub(super) fn is_valid(self) -> bool {
        (1..=MAX_INT_WIDTH).contains(&self.width) && self.lanes.is_none_or(|lanes| (1..=MAX_LANES).contains(&lanes))
    }

    /// As many lanes as this has, each a `lane`.
    pub(super) fn with_lane(self, lane: Self) -> Self {
        Self { lanes: self.lanes, ..lane }
    }

    /// The alignment that C gives one lane.
    pub(super) fn lane_alignment(self) -> u64 {
        u64::from(self.width.div_ceil(8)).next_power_of_two().min(16)
    }

    /// What stands for it in the name of an intrinsic.
    pub(super) fn suffix(self) -> String {
        let lanes = self.lanes.map(|lanes| format!("v{lanes}")).unwrap_or_default();
        match self.kind {
            Kind::Int => format!("{lanes}i{}", self.width),
            Kind::Float => format!("{lanes}f{}", self.width),
            Kind::BFloat => format!("{lanes}bf16"),
            Kind::Pointer => format!("{lanes}p0"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(lanes) = self.lanes {
            return write!(out, "<{lanes} x {}>", self.lane());
        }
        out.write_str(match (self.kind, self.width) {
            (Kind::Int, width) => return write!(out, "i{width}"),
            (Kind::Float, 16) => "half",
            (Kind::Float, 32) => "float",
            (Kind::Float, 64) => "double",
            (Kind::Float, 80) => "x86_fp80",
            (Kind::Float, _) => "fp128",
            (Kind::BFloat, _) => "bfloat",
            (Kind::Pointer, _) => "ptr",
        })
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
