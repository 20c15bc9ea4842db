//! The float primitives, on bits.
//!
//! Arithmetic follows IEEE 754 and gives the default NaN whatever the payloads of its operands: which NaN an
//! operation or instruction really gives is for its definition to say, through [`FloatOp::WithNan`].

use crate::bits::{Bits, low_mask};
use crate::types::FloatFormat;
use crate::ulp::{self, RealFunction};
use num_bigint::{BigInt, BigUint};
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use rustc_apfloat::{Float, Round, ieee};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

/// A primitive on operands of one format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add(Rounding),
    Mul(Rounding),
    Div(Rounding),
    Fma(Rounding),
    Sqrt(Rounding),
    /// One over the square root, rounded once, to nearest.
    ReciprocalSqrt,
    /// C's `fmod`, which is exact.
    Rem,
    ToIntegral(Rounding),
    /// Times two to the power of a signed 32-bit operand, to nearest.
    Scale,
    Convert(FloatFormat, Rounding),
    /// The operand is an integer; the format is the result's.
    FromInt {
        signed: bool,
        rounding: Rounding,
    },
    /// Truncates and saturates; NaN gives 0.
    ToInt {
        signed: bool,
        width: u32,
    },
    /// Flips the sign bit, of a NaN too.
    Neg,
    /// Clears the sign bit, of a NaN too.
    Abs,
    /// A denormal becomes the zero of its sign; all else is unchanged.
    Flush,
    /// The second operand if both are NaNs, else the first.
    WithNan,
    Less,
    LessOrEqual,
    Equal,
    IsNan,
    IsInfinite,
    IsZero,
    IsSubnormal,
    /// Whether the first operand is within so many ulp of a function of the second. See [`crate::ulp`].
    WithinUlps(RealFunction, u32),
}

impl FloatOp {
    pub fn is_test(self) -> bool {
        use FloatOp::*;
        matches!(self, Less | LessOrEqual | Equal | IsNan | IsInfinite | IsZero | IsSubnormal | WithinUlps(..))
    }

    /// Whether the result can carry the sign or payload of a NaN operand.
    pub fn keeps_nan_bits(self) -> bool {
        matches!(self, Self::Neg | Self::Abs | Self::Flush | Self::WithNan)
    }

    /// The format of the result, if it is a float.
    pub fn result_format(self, format: FloatFormat) -> Option<FloatFormat> {
        match self {
            Self::Convert(to, _) => Some(to),
            Self::ToInt { .. } => None,
            _ if self.is_test() => None,
            _ => Some(format),
        }
    }

    /// Whether operand `index` is a float.
    pub fn takes_float(self, index: usize) -> bool {
        !matches!((self, index), (Self::FromInt { .. }, _) | (Self::Scale, 1))
    }

    pub fn width(self, format: FloatFormat) -> u32 {
        match self {
            Self::ToInt { width, .. } => width,
            _ => self.result_format(format).map_or(1, FloatFormat::width),
        }
    }

    pub fn evaluate(self, format: FloatFormat, args: &[&Bits]) -> Bits {
        let x = args[0];
        match self {
            Self::Neg => x.xor(&format.sign_bit()),
            Self::Abs => magnitude(format, x),
            Self::Flush if is_subnormal(format, x) => x.and(&format.sign_bit()),
            Self::WithNan if is_nan(format, x) && is_nan(format, args[1]) => args[1].clone(),
            Self::Flush | Self::WithNan => x.clone(),
            Self::IsNan => Bits::from_bool(is_nan(format, x)),
            Self::IsInfinite => Bits::from_bool(magnitude(format, x) == format.infinity()),
            Self::IsZero => Bits::from_bool(magnitude(format, x).is_zero()),
            Self::IsSubnormal => Bits::from_bool(is_subnormal(format, x)),
            Self::WithinUlps(function, ulps) => Bits::from_bool(ulp::within(format, function, ulps, x, args[1])),
            Self::Sqrt(rounding) => sqrt(format, x, rounding),
            Self::ReciprocalSqrt => reciprocal_sqrt(format, x),
            Self::Convert(to, rounding) => convert(format, to, x, rounding),
            Self::FromInt { signed, rounding } => {
                let negative = signed && x.is_negative();
                round(format, negative, &if negative { x.neg() } else { x.clone() }.unsigned(), 0, rounding)
            }
            Self::ToInt { signed, width } => to_int(format, x, signed, width),
            Self::Scale => match split(format, x) {
                Some((significand, exponent)) => {
                    let exponent = i64::from(exponent) + i64::from(args[1].low() as u32 as i32);
                    round(format, x.is_negative(), &significand.into(), exponent, Rounding::NearestEven)
                }
                None => convert(format, format, x, Rounding::NearestEven),
            },
            _ => match format {
                FloatFormat::Half => arithmetic::<ieee::Half>(self, format, args),
                FloatFormat::BFloat => arithmetic::<ieee::BFloat>(self, format, args),
                FloatFormat::Single => arithmetic::<ieee::Single>(self, format, args),
                FloatFormat::Double => arithmetic::<ieee::Double>(self, format, args),
            },
        }
    }
}

impl From<Rounding> for Round {
    fn from(rounding: Rounding) -> Self {
        match rounding {
            Rounding::NearestEven => Self::NearestTiesToEven,
            Rounding::NearestAway => Self::NearestTiesToAway,
            Rounding::Up => Self::TowardPositive,
            Rounding::Down => Self::TowardNegative,
            Rounding::TowardZero => Self::TowardZero,
        }
    }
}

fn arithmetic<F: Float>(op: FloatOp, format: FloatFormat, args: &[&Bits]) -> Bits {
    let arg = |index: usize| F::from_bits(args[index].low());
    let result = match op {
        FloatOp::Less => return Bits::from_bool(arg(0) < arg(1)),
        FloatOp::LessOrEqual => return Bits::from_bool(arg(0) <= arg(1)),
        FloatOp::Equal => return Bits::from_bool(arg(0) == arg(1)),
        FloatOp::Add(rounding) => arg(0).add_r(arg(1), rounding.into()),
        FloatOp::Mul(rounding) => arg(0).mul_r(arg(1), rounding.into()),
        FloatOp::Div(rounding) => arg(0).div_r(arg(1), rounding.into()),
        FloatOp::Fma(rounding) => arg(0).mul_add_r(arg(1), arg(2), rounding.into()),
        FloatOp::Rem => arg(0).c_fmod(arg(1)),
        FloatOp::ToIntegral(rounding) => arg(0).round_to_integral(rounding.into()),
        _ => unreachable!("{op:?} is evaluated on bits"),
    };
    if result.value.is_nan() { format.default_nan() } else { Bits::new(format.width(), result.value.to_bits()) }
}

fn magnitude(format: FloatFormat, x: &Bits) -> Bits {
    x.and(&format.sign_bit().not())
}

pub fn is_nan(format: FloatFormat, x: &Bits) -> bool {
    format.infinity().ult(&magnitude(format, x))
}

fn is_subnormal(format: FloatFormat, x: &Bits) -> bool {
    x.and(&format.infinity()).is_zero() && !magnitude(format, x).is_zero()
}

/// The magnitude of a finite number as `significand * 2^exponent`.
fn split(format: FloatFormat, x: &Bits) -> Option<(u128, i32)> {
    let fraction_bits = format.fraction_bits();
    let fraction = x.low() & low_mask(fraction_bits);
    let biased = x.extract(fraction_bits, format.exponent_bits());
    let lowest = format.min_exponent() - fraction_bits as i32;
    match biased.low() as i32 {
        _ if biased.is_ones() => None,
        0 => Some((fraction, lowest)),
        biased => Some((fraction | 1 << fraction_bits, lowest + biased - 1)),
    }
}

pub fn two_to(exponent: i32) -> BigRational {
    let power = BigRational::from(BigInt::one() << exponent.unsigned_abs());
    if exponent < 0 { power.recip() } else { power }
}

/// The value of a finite number.
pub fn to_rational(format: FloatFormat, x: &Bits) -> Option<BigRational> {
    let (significand, exponent) = split(format, x)?;
    let value = two_to(exponent) * BigInt::from(significand);
    Some(if x.is_negative() { -value } else { value })
}

/// `significand * 2^exponent` with the given sign, rounded once. This serves what `rustc_apfloat` lacks:
/// square roots, and integers of over 128 bits.
fn round(format: FloatFormat, negative: bool, significand: &BigUint, exponent: i64, rounding: Rounding) -> Bits {
    let signed = |magnitude: u128| Bits::new(format.width(), magnitude | u128::from(negative) << (format.width() - 1));
    if significand.is_zero() {
        return signed(0);
    }
    let fraction_bits = i64::from(format.fraction_bits());
    let leading = (exponent + significand.bits() as i64 - 1).max(format.min_exponent().into());
    let away = match rounding {
        Rounding::Up => !negative,
        Rounding::Down => negative,
        _ => false,
    };
    let nearest = matches!(rounding, Rounding::NearestEven | Rounding::NearestAway);
    if leading > format.max_exponent().into() {
        return signed(format.infinity().low() - u128::from(!nearest && !away));
    }
    let dropped = leading - fraction_bits - exponent;
    let kept = if dropped > 0 { significand >> dropped } else { significand << -dropped };
    let half = dropped > 0 && significand.bit(dropped as u64 - 1);
    let sticky = significand.trailing_zeros().is_some_and(|zeros| (zeros as i64) < dropped - 1);
    let increment = match rounding {
        Rounding::NearestEven => half && (sticky || kept.bit(0)),
        Rounding::NearestAway => half,
        _ => away && (half || sticky),
    };
    // The hidden bit, and a carry out of the significand, each add one to the exponent field.
    let field = (leading - i64::from(format.min_exponent())) as u128;
    signed((field << fraction_bits) + Bits::from_unsigned(128, kept).low() + u128::from(increment))
}

pub fn convert(from: FloatFormat, to: FloatFormat, x: &Bits, rounding: Rounding) -> Bits {
    match split(from, x) {
        Some((significand, exponent)) => round(to, x.is_negative(), &significand.into(), exponent.into(), rounding),
        None if is_nan(from, x) => to.default_nan(),
        None if x.is_negative() => to.infinity().or(&to.sign_bit()),
        None => to.infinity(),
    }
}

fn sqrt(format: FloatFormat, x: &Bits, rounding: Rounding) -> Bits {
    match split(format, x) {
        Some((0, _)) => x.clone(),
        _ if x.is_negative() || is_nan(format, x) => format.default_nan(),
        None => x.clone(),
        Some((significand, exponent)) => {
            // An even exponent, and enough bits for the root to reach past the rounding position.
            let shift = 128 + exponent.rem_euclid(2);
            let square = BigUint::from(significand) << shift;
            let root = square.sqrt();
            let sticky = u8::from(&root * &root != square);
            round(format, false, &((root << 1) + sticky), i64::from((exponent - shift) / 2 - 1), rounding)
        }
    }
}

fn reciprocal_sqrt(format: FloatFormat, x: &Bits) -> Bits {
    match split(format, x) {
        Some((0, _)) => x.or(&format.infinity()),
        _ if x.is_negative() || is_nan(format, x) => format.default_nan(),
        None => Bits::zero(format.width()),
        Some((significand, exponent)) => {
            let shift = 256 + exponent.rem_euclid(2);
            let dividend = BigUint::one() << shift;
            let root = (&dividend / significand).sqrt();
            let sticky = u8::from(&root * &root * significand != dividend);
            round(format, false, &((root << 1) + sticky), i64::from(-(exponent + shift) / 2 - 1), Rounding::NearestEven)
        }
    }
}

fn to_int(format: FloatFormat, x: &Bits, signed: bool, width: u32) -> Bits {
    let beyond = BigInt::one() << width;
    let size = match split(format, x) {
        None if is_nan(format, x) => BigInt::zero(),
        None => beyond.clone(),
        Some((significand, exponent)) if exponent < 0 => significand.unbounded_shr(exponent.unsigned_abs()).into(),
        Some((significand, exponent)) => BigInt::from(significand) << exponent,
    };
    let least = if signed { -(&beyond >> 1u8) } else { BigInt::zero() };
    let greatest = &least + beyond - 1u8;
    Bits::from_signed(width, &if x.is_negative() { -size } else { size }.clamp(least, greatest))
}

/// The nearest number to an integer.
pub fn from_integer(format: FloatFormat, value: &BigInt) -> Bits {
    round(format, value.is_negative(), value.magnitude(), 0, Rounding::NearestEven)
}

/// The nearest number to a decimal or hexadecimal float literal, `inf` or `nan`.
pub fn parse(format: FloatFormat, text: &str) -> Option<Bits> {
    fn read<F: Float>(text: &str) -> Option<u128> {
        F::from_str_r(text, Round::NearestTiesToEven).ok().map(|parsed| parsed.value.to_bits())
    }
    let bits = match format {
        FloatFormat::Half => read::<ieee::Half>(text),
        FloatFormat::BFloat => read::<ieee::BFloat>(text),
        FloatFormat::Single => read::<ieee::Single>(text),
        FloatFormat::Double => read::<ieee::Double>(text),
    };
    Some(Bits::new(format.width(), bits?))
}

/// The shortest decimal that reads back as this number.
pub fn show(format: FloatFormat, x: &Bits) -> String {
    if is_nan(format, x) {
        let quiet = x.extract(format.fraction_bits() - 1, 1).is_true();
        return format!("{}{}NaN", if x.is_negative() { "-" } else { "" }, if quiet { "" } else { "s" });
    }
    match format {
        FloatFormat::Double => format!("{:?}", f64::from_bits(x.low() as u64)),
        _ => {
            let single = convert(format, FloatFormat::Single, x, Rounding::NearestEven);
            format!("{:?}", f32::from_bits(single.low() as u32))
        }
    }
}
