//! Polynomials with rational coefficients over numbered unknowns, in one normal form.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A product of unknowns, sorted.
pub type Monomial = SmallVec<[u32; 4]>;

/// The most products that one multiplication may form.
const MAX_PRODUCTS: usize = 1 << 14;

/// No coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Monomial, BigRational>);

pub fn rational(value: impl Into<BigInt>) -> BigRational {
    BigRational::from(value.into())
}

/// A number in SMT-LIB, as an integer or as a real.
pub fn smt_number(value: &BigRational, as_real: bool) -> String {
    let size = match (as_real, value.is_integer()) {
        (false, _) => value.numer().abs().to_string(),
        (true, true) => format!("{}.0", value.numer().abs()),
        (true, false) => format!("(/ {}.0 {}.0)", value.numer().abs(), value.denom()),
    };
    if value.is_negative() { format!("(- {size})") } else { size }
}

impl FromIterator<(Monomial, BigRational)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, BigRational)>>(parts: I) -> Self {
        let mut sum: BTreeMap<Monomial, BigRational> = BTreeMap::new();
        parts.into_iter().for_each(|(monomial, coefficient)| *sum.entry(monomial).or_default() += coefficient);
        sum.retain(|_, coefficient| !coefficient.is_zero());
        Self(sum)
    }
}

impl Polynomial {
    pub fn constant(value: BigRational) -> Self {
        [(Monomial::new(), value)].into_iter().collect()
    }

    pub fn unknown(number: u32) -> Self {
        [(Monomial::from_slice(&[number]), BigRational::one())].into_iter().collect()
    }

    pub fn parts(&self) -> impl Iterator<Item = (&Monomial, &BigRational)> {
        self.0.iter()
    }

    pub fn as_constant(&self) -> Option<BigRational> {
        self.0.keys().all(Monomial::is_empty).then(|| self.0.values().next().cloned().unwrap_or_default())
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.0.clone().into_iter().chain(other.0.clone()).collect()
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.scaled(&rational(-1)))
    }

    pub fn shifted(&self, by: BigRational) -> Self {
        self.plus(&Self::constant(by))
    }

    pub fn scaled(&self, factor: &BigRational) -> Self {
        self.parts().map(|(monomial, coefficient)| (monomial.clone(), coefficient * factor)).collect()
    }

    /// `None` where the product would be too large to be of use.
    pub fn times(&self, other: &Self) -> Option<Self> {
        let product = |(a, x): (&Monomial, &BigRational), (b, y): (&Monomial, &BigRational)| {
            let mut monomial: Monomial = a.iter().chain(b).copied().collect();
            monomial.sort_unstable();
            (monomial, x * y)
        };
        let degree = |polynomial: &Self| polynomial.0.keys().map(Monomial::len).max().unwrap_or(0);
        (self.0.len() * other.0.len() <= MAX_PRODUCTS && degree(self) + degree(other) <= 64)
            .then(|| self.parts().flat_map(|a| other.parts().map(move |b| product(a, b))).collect())
    }

    /// The polynomial in SMT-LIB. `factors` gives the text of a monomial that is not empty.
    pub fn smt(&self, as_real: bool, mut factors: impl FnMut(&Monomial) -> String) -> String {
        let part = |(monomial, coefficient): (&Monomial, &BigRational)| match monomial.is_empty() {
            true => smt_number(coefficient, as_real),
            false => format!("(* {} {})", smt_number(coefficient, as_real), factors(monomial)),
        };
        match &self.parts().map(part).collect::<Vec<_>>()[..] {
            [] => smt_number(&BigRational::zero(), as_real),
            [only] => only.clone(),
            parts => format!("(+ {})", parts.join(" ")),
        }
    }
}
