//! A value on one path: a polynomial, and what is known of it without a solver.

use super::{Step, Stop};
use crate::prove::polynomial::{Polynomial, rational};
use num_rational::BigRational;
use num_traits::{Signed, Zero};

#[derive(Clone)]
pub struct Number {
    pub polynomial: Polynomial,
    pub least: BigRational,
    pub greatest: BigRational,
    pub is_integer: bool,
    /// The value is zero, or at least this far from it.
    pub gap: BigRational,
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
            },
        }
    }

    pub fn constant(value: BigRational) -> Self {
        let gap = if value.is_zero() { rational(1) } else { value.abs() };
        let polynomial = Polynomial::constant(value.clone());
        Self { polynomial, is_integer: value.is_integer(), gap, least: value.clone(), greatest: value }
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
    }

    pub fn negated(&self) -> Self {
        let polynomial = self.polynomial.scaled(&rational(-1));
        Self { polynomial, least: -&self.greatest, greatest: -&self.least, ..self.clone() }
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated())
    }

    pub fn times(&self, other: &Self) -> Step<Self> {
        let mut corners = [&self.least, &self.greatest].map(|a| [a * &other.least, a * &other.greatest]).concat();
        corners.sort();
        let polynomial = self.polynomial.times(&other.polynomial).ok_or(Stop::Unsupported)?;
        let is_integer = self.is_integer && other.is_integer;
        Ok(Self::new(polynomial, corners[0].clone(), corners[3].clone(), is_integer, &self.gap * &other.gap))
    }

    /// The same value, on a path that has shown it to lie in this range.
    pub fn within(&self, least: &BigRational, greatest: &BigRational) -> Self {
        Self { least: least.max(&self.least).clone(), greatest: greatest.min(&self.greatest).clone(), ..self.clone() }
    }

    pub fn greatest_magnitude(&self) -> BigRational {
        self.least.abs().max(self.greatest.abs())
    }
}
