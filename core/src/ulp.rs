//! What "within n ulp" means, decided exactly.
//!
//! `r` is within n ulp of a real number e when `r` is finite and `|r - e| <= n * ulp(e)`. `ulp(e)` is the distance
//! between the format's numbers in the binade `[2^k, 2^(k+1))` that holds `|e|`, and never less than the smallest
//! denormal. At a power of two that is the larger of the two neighbouring gaps, so the bound admits more.
//! Proofs assume that reading. A counterexample must also meet the narrower one, [`clearly_within`].

use crate::bits::Bits;
use crate::float::{FloatOp, Rounding, from_integer, to_rational, two_to};
use crate::types::FloatFormat;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

/// A function on the reals that an instruction approximates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RealFunction {
    Reciprocal,
    Sqrt,
    ReciprocalSqrt,
}

impl RealFunction {
    /// The correctly rounded result.
    pub fn rounded(self, format: FloatFormat, x: &Bits) -> Bits {
        match self {
            Self::Reciprocal => {
                FloatOp::Div(Rounding::NearestEven).evaluate(format, &[&from_integer(format, &1.into()), x])
            }
            Self::Sqrt => FloatOp::Sqrt(Rounding::NearestEven).evaluate(format, &[x]),
            Self::ReciprocalSqrt => FloatOp::ReciprocalSqrt.evaluate(format, &[x]),
        }
    }
}

/// Whether `result` is within `ulps` of `function(x)`. False where `x` is zero, not finite or outside the domain.
pub fn within(format: FloatFormat, function: RealFunction, ulps: u32, result: &Bits, x: &Bits) -> bool {
    within_reading(format, function, ulps, result, x, false)
}

/// Like [`within`], but below an exact power of two an ulp is the smaller gap, as some define it.
pub fn clearly_within(format: FloatFormat, function: RealFunction, ulps: u32, result: &Bits, x: &Bits) -> bool {
    within_reading(format, function, ulps, result, x, true)
}

fn within_reading(
    format: FloatFormat,
    function: RealFunction,
    ulps: u32,
    result: &Bits,
    x: &Bits,
    is_narrow: bool,
) -> bool {
    let (Some(result), Some(x)) = (to_rational(format, result), to_rational(format, x)) else {
        return false;
    };
    if x.is_zero() || (x.is_negative() && function != RealFunction::Reciprocal) {
        return false;
    }
    // Roots are compared through their squares, which are rational.
    let square = match function {
        RealFunction::Reciprocal => (&x * &x).recip(),
        RealFunction::Sqrt => x.clone(),
        RealFunction::ReciprocalSqrt => x.recip(),
    };
    let result = if x.is_negative() { -result } else { result };
    let binade = floor_log2(&square).div_euclid(2);
    let is_below_power = is_narrow && two_to(2 * binade) == square && result < two_to(binade);
    let binade = (binade - i32::from(is_below_power)).max(format.min_exponent());
    let slack = two_to(binade - format.fraction_bits() as i32) * BigInt::from(ulps);
    let (below, above) = (&result - &slack, &result + &slack);
    (!below.is_positive() || &below * &below <= square) && above.is_positive() && square <= &above * &above
}

fn floor_log2(value: &BigRational) -> i32 {
    let estimate = value.numer().bits() as i32 - value.denom().bits() as i32;
    if two_to(estimate) <= *value { estimate } else { estimate - 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(function: RealFunction, x: f32, around: u32) -> Vec<u32> {
        let single = |bits: u32| Bits::new(32, bits.into());
        (around - 8..around + 8)
            .filter(|r| within(FloatFormat::Single, function, 1, &single(*r), &single(x.to_bits())))
            .collect()
    }

    #[test]
    fn an_inexact_result_admits_its_two_neighbours() {
        assert_eq!(admitted(RealFunction::Reciprocal, 29.0, 0x3d0d_3dcb), [0x3d0d_3dcb, 0x3d0d_3dcc]);
        assert_eq!(admitted(RealFunction::Reciprocal, -29.0, 0xbd0d_3dcb), [0xbd0d_3dcb, 0xbd0d_3dcc]);
        assert_eq!(admitted(RealFunction::Sqrt, 2.0, 0x3fb5_04f3), [0x3fb5_04f3, 0x3fb5_04f4]);
    }

    #[test]
    fn a_power_of_two_admits_the_larger_gap_on_both_sides() {
        let expected = [0x3eff_fffe, 0x3eff_ffff, 0x3f00_0000, 0x3f00_0001];
        assert_eq!(admitted(RealFunction::Reciprocal, 2.0, 0x3f00_0000), expected);
        assert_eq!(admitted(RealFunction::ReciprocalSqrt, 4.0, 0x3f00_0000), expected);
    }

    #[test]
    fn the_wrong_sign_is_not_admitted() {
        assert!(admitted(RealFunction::Reciprocal, -29.0, 0x3d0d_3dcb).is_empty());
    }
}
