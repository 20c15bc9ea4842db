//! Bit-vectors of any positive width, with SMT-LIB's meaning for every operation.
//!
//! Both operands of a binary operation have the same width; the callers' type checks see to that.

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};
use std::fmt;

/// A bit-vector. Bits above the width are zero.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bits {
    width: u32,
    digits: Digits,
}

/// `Small` exactly when the width is at most 128.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Digits {
    Small(Packed),
    Large(Box<BigUint>),
}

/// A `u128` is aligned to 16 bytes, which would make every node of a graph larger.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(8))]
struct Packed(u128);

/// The lowest `count` bits set.
#[inline]
pub fn low_mask(count: u32) -> u128 {
    if count >= 128 { u128::MAX } else { (1 << count) - 1 }
}

fn power_of_two(exponent: u32) -> BigUint {
    BigUint::one() << exponent
}

impl Bits {
    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(width: u32, value: u128) -> Self {
        if width > 128 {
            return Self::large(width, value);
        }
        Self { width, digits: Digits::Small(Packed(value & low_mask(width))) }
    }

    #[cold]
    fn large(width: u32, value: u128) -> Self {
        Self { width, digits: Digits::Large(Box::new(value.into())) }
    }

    pub fn from_unsigned(width: u32, value: BigUint) -> Self {
        let value = if value.bits() > width.into() { value & (power_of_two(width) - 1u8) } else { value };
        match value.to_u128() {
            Some(small) => Self::new(width, small),
            None => Self { width, digits: Digits::Large(Box::new(value)) },
        }
    }

    /// `value` modulo 2^width.
    pub fn from_signed(width: u32, value: &BigInt) -> Self {
        if let (..=128, Some(small)) = (width, value.to_i128()) {
            return Self::new(width, small as u128);
        }
        let magnitude = Self::from_unsigned(width, value.magnitude().clone());
        if *value < BigInt::zero() { magnitude.neg() } else { magnitude }
    }

    /// `value`, if it fits the width as a signed or as an unsigned number.
    pub fn fitting(width: u32, value: &BigInt) -> Option<Self> {
        let bits = Self::from_signed(width, value);
        (bits.signed() == *value || BigInt::from(bits.unsigned()) == *value).then_some(bits)
    }

    /// The lowest byte first.
    pub fn from_bytes(width: u32, bytes: &[u8]) -> Self {
        match bytes.len() {
            ..=16 => Self::new(width, bytes.iter().rfold(0, |value, byte| value << 8 | u128::from(*byte))),
            _ => Self::from_unsigned(width, BigUint::from_bytes_le(bytes)),
        }
    }

    /// The lowest first.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = match &self.digits {
            &Digits::Small(Packed(value)) => value.to_le_bytes().to_vec(),
            Digits::Large(value) => value.to_bytes_le(),
        };
        bytes.resize(self.width.div_ceil(8) as usize, 0);
        bytes
    }

    #[inline]
    pub fn from_bool(value: bool) -> Self {
        Self::new(1, value.into())
    }

    #[inline]
    pub fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    pub fn ones(width: u32) -> Self {
        Self::zero(width).not()
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The low 128 bits.
    #[inline]
    pub fn low(&self) -> u128 {
        match &self.digits {
            &Digits::Small(Packed(value)) => value,
            Digits::Large(value) => {
                value.iter_u64_digits().take(2).rfold(0, |low, digit| low << 64 | u128::from(digit))
            }
        }
    }

    pub fn unsigned(&self) -> BigUint {
        match &self.digits {
            &Digits::Small(Packed(value)) => value.into(),
            Digits::Large(value) => (**value).clone(),
        }
    }

    pub fn signed(&self) -> BigInt {
        let value = BigInt::from(self.unsigned());
        if self.is_negative() { value - BigInt::from(power_of_two(self.width)) } else { value }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        match &self.digits {
            &Digits::Small(Packed(value)) => value == 0,
            Digits::Large(value) => value.is_zero(),
        }
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        !self.is_zero()
    }

    pub fn is_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        match &self.digits {
            &Digits::Small(Packed(value)) => value >> (self.width - 1) != 0,
            Digits::Large(value) => value.bit(u64::from(self.width - 1)),
        }
    }

    #[inline]
    fn combine(&self, other: &Self, small: fn(u128, u128) -> u128, large: fn(BigUint, BigUint) -> BigUint) -> Self {
        debug_assert_eq!(self.width, other.width);
        match (&self.digits, &other.digits) {
            (&Digits::Small(Packed(a)), &Digits::Small(Packed(b))) => Self::new(self.width, small(a, b)),
            _ => Self::from_unsigned(self.width, large(self.unsigned(), other.unsigned())),
        }
    }

    pub fn not(&self) -> Self {
        match &self.digits {
            &Digits::Small(Packed(value)) => Self::new(self.width, !value),
            Digits::Large(value) => Self::from_unsigned(self.width, power_of_two(self.width) - 1u8 - &**value),
        }
    }

    pub fn neg(&self) -> Self {
        self.not().add(&Self::new(self.width, 1))
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b, |a, b| a & b)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b, |a, b| a | b)
    }

    pub fn xor(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    pub fn add(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_add, |a, b| a + b)
    }

    pub fn sub(&self, other: &Self) -> Self {
        match (&self.digits, &other.digits) {
            (&Digits::Small(Packed(a)), &Digits::Small(Packed(b))) => Self::new(self.width, a.wrapping_sub(b)),
            _ => self.add(&other.neg()),
        }
    }

    pub fn mul(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_mul, |a, b| a * b)
    }

    /// All ones for a zero divisor.
    pub fn udiv(&self, other: &Self) -> Self {
        if other.is_zero() { Self::ones(self.width) } else { self.combine(other, |a, b| a / b, |a, b| a / b) }
    }

    /// The dividend for a zero divisor.
    pub fn urem(&self, other: &Self) -> Self {
        if other.is_zero() { self.clone() } else { self.combine(other, |a, b| a % b, |a, b| a % b) }
    }

    /// This value as a shift amount: at most the width.
    pub fn shift_amount(&self) -> u32 {
        if self.width - self.leading_zeros() > 32 { self.width } else { (self.low() as u32).min(self.width) }
    }

    pub fn shl(&self, amount: u32) -> Self {
        match &self.digits {
            &Digits::Small(Packed(value)) => Self::new(self.width, value.unbounded_shl(amount)),
            Digits::Large(value) => Self::from_unsigned(self.width, &**value << amount),
        }
    }

    pub fn lshr(&self, amount: u32) -> Self {
        self.extract(amount, self.width)
    }

    pub fn ashr(&self, amount: u32) -> Self {
        if self.is_negative() { self.not().lshr(amount).not() } else { self.lshr(amount) }
    }

    pub fn ult(&self, other: &Self) -> bool {
        match (&self.digits, &other.digits) {
            (&Digits::Small(Packed(a)), &Digits::Small(Packed(b))) => a < b,
            _ => self.unsigned() < other.unsigned(),
        }
    }

    pub fn slt(&self, other: &Self) -> bool {
        if self.is_negative() == other.is_negative() { self.ult(other) } else { self.is_negative() }
    }

    /// `width` bits from bit `low` up; bits past the top read as zero.
    pub fn extract(&self, low: u32, width: u32) -> Self {
        match &self.digits {
            &Digits::Small(Packed(value)) => Self::new(width, value.unbounded_shr(low)),
            Digits::Large(value) if width <= 64 => {
                let mut digits = value.iter_u64_digits().skip(low as usize / 64).map(u128::from);
                let pair = digits.next().unwrap_or(0) | digits.next().unwrap_or(0) << 64;
                Self::new(width, pair >> (low % 64))
            }
            Digits::Large(value) => Self::from_unsigned(width, &**value >> low),
        }
    }

    pub fn zero_extend(&self, width: u32) -> Self {
        self.extract(0, width)
    }

    pub fn sign_extend(&self, width: u32) -> Self {
        if let (&Digits::Small(Packed(value)), ..=128) = (&self.digits, width) {
            let spare = 128 - self.width;
            return Self::new(width, ((value << spare) as i128 >> spare) as u128);
        }
        if self.is_negative() { self.not().zero_extend(width).not() } else { self.zero_extend(width) }
    }

    /// `self` above `low`.
    pub fn concat(&self, low: &Self) -> Self {
        let width = self.width + low.width;
        self.zero_extend(width).shl(low.width).or(&low.zero_extend(width))
    }

    pub fn count_ones(&self) -> u32 {
        match &self.digits {
            &Digits::Small(Packed(value)) => value.count_ones(),
            Digits::Large(value) => value.count_ones() as u32,
        }
    }

    pub fn leading_zeros(&self) -> u32 {
        match &self.digits {
            &Digits::Small(Packed(value)) => self.width - (128 - value.leading_zeros()),
            Digits::Large(value) => self.width - value.bits() as u32,
        }
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.digits {
            &Digits::Small(Packed(value)) => value.trailing_zeros().min(self.width),
            Digits::Large(value) => value.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }
}

/// Hexadecimal, padded to the width.
impl fmt::Display for Bits {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "0x{:01$x}", self.unsigned(), self.width.div_ceil(4) as usize)
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{self}:{}", self.width)
    }
}
