//! Each float primitive agrees with MPFR, in every format and rounding mode.
//!
//! MPFR computes with so many bits that sums and products are exact, and no quotient or root can pass for a tie. The
//! result is then rounded to a whole number of the format's steps.

use crate::Choices;
use crate::terms::{FORMATS, ROUNDINGS};
use rug::float::{Round, Special};
use rug::{Float, Integer};
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::types::FloatFormat;
use truelow_core::ulp::RealFunction;

const PRECISION: u32 = 4400;

fn exact<T>(value: T) -> Float
where
    Float: rug::Assign<T>,
{
    Float::with_val(PRECISION, value)
}

fn integer(bits: &Bits, is_signed: bool) -> Integer {
    let digits = if is_signed { bits.signed().to_string() } else { bits.unsigned().to_string() };
    digits.parse().expect("these are decimal digits")
}

fn decoded(format: FloatFormat, bits: &Bits) -> Float {
    let places = format.fraction_bits();
    let (fraction, biased) = (bits.extract(0, places).low(), bits.extract(places, format.exponent_bits()));
    let size = match biased.low() as i32 {
        _ if biased.is_ones() => exact(if fraction == 0 { Special::Infinity } else { Special::Nan }),
        0 => exact(fraction) << (format.min_exponent() - places as i32),
        biased => exact(fraction + (1 << places)) << (biased - format.max_exponent() - places as i32),
    };
    if bits.is_negative() { -size } else { size }
}

fn whole(value: Float, rounding: Rounding) -> Float {
    match rounding {
        Rounding::NearestEven => value.round_even(),
        Rounding::NearestAway => value.round(),
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
        Rounding::TowardZero => value.trunc(),
    }
}

/// The logarithm of the distance between the format's numbers around `value`.
fn step(format: FloatFormat, value: &Float) -> i32 {
    (value.get_exp().unwrap_or(0) - 1).max(format.min_exponent()) - format.fraction_bits() as i32
}

fn rounded(format: FloatFormat, value: Float, rounding: Rounding) -> Float {
    let step = step(format, &value);
    let near = whole(value >> step, rounding) << step;
    let greatest = decoded(format, &format.infinity().sub(&Bits::new(format.width(), 1)));
    let stays_finite = match rounding {
        _ if !near.is_finite() || *near.as_abs() <= greatest => return near,
        Rounding::Up => near < 0,
        Rounding::Down => near > 0,
        _ => rounding == Rounding::TowardZero,
    };
    if stays_finite { greatest } else { exact(Special::Infinity) }.copysign(&near)
}

/// The primitive's result, as a number.
fn expected(op: FloatOp, format: FloatFormat, args: &[Bits]) -> Float {
    let [x, y, z] = [0, 1, 2].map(|at| if op.takes_float(at) { decoded(format, &args[at]) } else { exact(0) });
    // The mode decides the sign of a sum that is exactly zero.
    let sum = |a: Float, b: &Float, rounding| {
        Float::with_val_round(PRECISION, &a + b, if rounding == Rounding::Down { Round::Down } else { Round::Nearest })
            .0
    };
    let is_subnormal = !x.is_zero() && *x.as_abs() < exact(1) << format.min_exponent();
    let (value, rounding) = match op {
        FloatOp::Add(rounding) => (sum(x, &y, rounding), rounding),
        FloatOp::Mul(rounding) => (x * y, rounding),
        FloatOp::Div(rounding) => (x / y, rounding),
        FloatOp::Fma(rounding) => (sum(x * y, &z, rounding), rounding),
        FloatOp::Sqrt(rounding) => (x.sqrt(), rounding),
        FloatOp::ReciprocalSqrt => (x.sqrt().recip(), Rounding::NearestEven),
        FloatOp::Scale => (x << (args[1].low() as i32).clamp(-9999, 9999), Rounding::NearestEven),
        FloatOp::FromInt { signed, rounding } => (exact(integer(&args[0], signed)), rounding),
        FloatOp::Convert(to, rounding) => return rounded(to, x, rounding),
        FloatOp::Rem => return x % y,
        FloatOp::ToIntegral(rounding) => return whole(x, rounding),
        FloatOp::ToInt { .. } if x.is_nan() => return exact(0),
        FloatOp::ToInt { signed, width } => {
            let least = if signed { exact(-1) << (width - 1) } else { exact(0) };
            return x.trunc().clamp(&least, &((exact(1) << width) - 1 + &least)) + exact(0);
        }
        FloatOp::Neg => return -x,
        FloatOp::Abs => return x.abs(),
        FloatOp::Flush if is_subnormal => return exact(0).copysign(&x),
        FloatOp::Flush | FloatOp::WithNan => return x,
        FloatOp::Less => return exact(u8::from(x < y)),
        FloatOp::LessOrEqual => return exact(u8::from(x <= y)),
        FloatOp::Equal => return exact(u8::from(x == y)),
        FloatOp::IsNan => return exact(u8::from(x.is_nan())),
        FloatOp::IsInfinite => return exact(u8::from(x.is_infinite())),
        FloatOp::IsZero => return exact(u8::from(x.is_zero())),
        FloatOp::IsSubnormal => return exact(u8::from(is_subnormal)),
        FloatOp::WithinUlps(function, ulps) => {
            let ideal = match function {
                RealFunction::Reciprocal => y.recip(),
                RealFunction::Sqrt => y.sqrt(),
                RealFunction::ReciprocalSqrt => y.sqrt().recip(),
            };
            return exact(u8::from(ideal.is_normal() && (x - &ideal).abs() <= exact(ulps) << step(format, &ideal)));
        }
    };
    rounded(format, value, rounding)
}

pub fn floats_agree_with_mpfr(data: &[u8]) -> bool {
    use FloatOp::*;
    let mut choices = Choices::new(data);
    let (format, other, rounding) = (choices.pick(&FORMATS), choices.pick(&FORMATS), choices.pick(&ROUNDINGS));
    let (signed, width) = (choices.below(2) == 1, choices.pick(&[32, 64, 1, 8, 16, 24, 130]));
    let function = choices.pick(&[RealFunction::Reciprocal, RealFunction::Sqrt, RealFunction::ReciprocalSqrt]);
    let mut values = Values::new(choices.seed(), Vec::new());
    let floats = [(); 3].map(|()| match choices.below(2) {
        0 => values.float(format),
        _ => Bits::new(format.width(), choices.seed().into()),
    });
    #[rustfmt::skip]
    let ops = [
        Add(rounding), Mul(rounding), Div(rounding), Fma(rounding), Sqrt(rounding), ReciprocalSqrt, Rem,
        ToIntegral(rounding), Scale, Convert(other, rounding), FromInt { signed, rounding }, ToInt { signed, width },
        Neg, Abs, Flush, WithNan, Less, LessOrEqual, Equal, IsNan, IsInfinite, IsZero, IsSubnormal,
        WithinUlps(function, 1 + choices.below(2) as u32),
    ];
    for op in ops {
        let (mut args, nudge) = (floats.clone(), Bits::new(format.width(), values.random.i128(-2..=2) as u128));
        match op {
            FromInt { .. } => args[0] = values.integer(width, &[]),
            Scale => args[1] = values.integer(32, &[]),
            WithinUlps(..) => args[0] = function.rounded(format, &args[1]).add(&nudge),
            // A sum that nearly cancels shows the low half of the product.
            Fma(_) if signed => {
                args[2] = Mul(rounding).evaluate(format, &[&args[0], &args[1]]).xor(&format.sign_bit()).add(&nudge);
            }
            _ => {}
        }
        let (bits, wanted) = (op.evaluate(format, &args.each_ref()), expected(op, format, &args));
        let found = match op.result_format(format) {
            Some(format) => decoded(format, &bits),
            None => exact(integer(&bits, signed && !op.is_test())),
        };
        let is_same = found.as_ord() == wanted.as_ord() || found.is_nan() && wanted.is_nan();
        assert!(is_same, "{op:?} in {format:?} of {args:?} is {bits}, not {}", wanted.to_f64());
    }
    true
}
