//! A value on one path: a polynomial, and what is known of it without a solver.

use super::Stop;
use crate::prove::polynomial::{Polynomial, rational};
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use truelow_core::float::two_to;
use truelow_core::types::FloatFormat;

#[derive(Clone)]
pub struct Number {
    pub polynomial: Polynomial,
    pub least: BigRational,
    pub greatest: BigRational,
    pub is_integer: bool,
    /// The value is zero, or at least this far from it.
    pub gap: BigRational,
    /// The value is a whole multiple of 2 to this power.
    pub grain: Option<i32>,
}

impl Number {
    pub fn new(
        polynomial: Polynomial,
        least: BigRational,
        greatest: BigRational,
        is_integer: bool,
        gap: BigRational,
    ) -> Self {
        match polynomial.as_constant() {
            Some(value) => Self::constant(value),
            None => Self {
                polynomial,
                least,
                greatest,
                is_integer,
                gap: if is_integer { gap.max(rational(1)) } else { gap },
                grain: is_integer.then_some(0),
            },
        }
    }

    pub fn constant(value: BigRational) -> Self {
        let gap = if value.is_zero() { rational(1) } else { value.abs() };
        let polynomial = Polynomial::constant(value.clone());
        let grain = (value.denom().magnitude().count_ones() == 1).then(|| 1 - value.denom().bits() as i32);
        Self { polynomial, is_integer: value.is_integer(), gap, grain, least: value.clone(), greatest: value }
    }

    /// The same value, known to be a multiple of 2 to the power `grain`.
    pub fn with_grain(self, grain: Option<i32>) -> Self {
        let gap = grain.map_or(rational(0), two_to).max(self.gap);
        Self { gap, grain: grain.max(self.grain), ..self }
    }

    /// The same value, known to be a float of this format.
    pub fn representable(self, format: FloatFormat) -> Self {
        // This is at most the exponent of the gap.
        let exponent = self.gap.numer().bits() as i32 - self.gap.denom().bits() as i32 - 1;
        let grain = self.gap.is_positive().then_some(exponent - format.fraction_bits() as i32);
        self.with_grain(grain)
    }

    pub fn integer(value: impl Into<num_bigint::BigInt>) -> Self {
        Self::constant(rational(value))
    }

    pub fn plus(&self, other: &Self) -> Self {
        let (least, greatest) = (&self.least + &other.least, &self.greatest + &other.greatest);
        Self::new(
            self.polynomial.plus(&other.polynomial),
            least,
            greatest,
            self.is_integer && other.is_integer,
            rational(0),
        )
        .with_grain(self.grain.min(other.grain))
    }

    pub fn negated(&self) -> Self {
        let polynomial = self.polynomial.scaled(&rational(-1));
        Self { polynomial, least: -&self.greatest, greatest: -&self.least, ..self.clone() }
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated())
    }

    pub fn times(&self, other: &Self) -> Result<Self, Stop> {
        let mut corners = [&self.least, &self.greatest].map(|a| [a * &other.least, a * &other.greatest]).concat();
        corners.sort();
        let polynomial = self.polynomial.times(&other.polynomial).ok_or(Stop::Unsupported)?;
        let is_integer = self.is_integer && other.is_integer;
        let product = Self::new(polynomial, corners[0].clone(), corners[3].clone(), is_integer, &self.gap * &other.gap);
        Ok(product.with_grain(self.grain.zip(other.grain).map(|(a, b)| a + b)))
    }

    /// The same value, on a path that has shown it to lie in this range.
    pub fn within(&self, least: &BigRational, greatest: &BigRational) -> Self {
        Self { least: least.max(&self.least).clone(), greatest: greatest.min(&self.greatest).clone(), ..self.clone() }
    }

    pub fn greatest_magnitude(&self) -> BigRational {
        self.least.abs().max(self.greatest.abs())
    }
}
