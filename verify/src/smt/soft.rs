//! Writes float division, and the square root of an f32 or an f64, in integers. Every term keeps its value.
//!
//! The quotient or root of the significands gets a bit more than the format has, and a last one that says whether anything
//! is left over. Rounding that is rounding the real result.

use truelow_core::float::{FloatOp, Rounding};
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::FloatFormat;

/// Room for any significand with its guard bits, and for any exponent.
const WIDE: u32 = 64;

/// A float that is finite and not zero is `significand * 2^exponent`. The significand always has its leading one.
struct Parts {
    sign: Term,
    significand: Term,
    exponent: Term,
    is_nan: Term,
    is_infinite: Term,
    is_zero: Term,
}

struct Soft<'t> {
    terms: &'t mut Terms,
    format: FloatFormat,
    rounding: Rounding,
    facts: &'t mut Vec<Term>,
}

/// The roots in their new form, and then true facts on the ranges of the integer quotients and roots.
pub fn in_integers(terms: &mut Terms, roots: &[Term]) -> Vec<Term> {
    let mut facts = Vec::new();
    let mut roots = terms.rebuild(roots, |terms, _, term| {
        let Some((Prim::Float(op, format), args)) = terms.as_prim(term) else { return term };
        let (FloatOp::Div(rounding) | FloatOp::Sqrt(rounding)) = op else { return term };
        let args = args.to_vec();
        let mut soft = Soft { terms, format, rounding, facts: &mut facts };
        match args[..] {
            _ if !matches!(rounding, Rounding::NearestEven | Rounding::TowardZero) => term,
            [a, b] => soft.quotient(a, b),
            [a] if matches!(format, FloatFormat::Single | FloatFormat::Double) => soft.root(a),
            _ => term,
        }
    });
    roots.extend(facts);
    roots
}

impl Soft<'_> {
    fn precision(&self) -> u32 {
        self.format.fraction_bits() + 1
    }

    fn number(&mut self, value: i64) -> Term {
        self.terms.number(WIDE, u128::from(value as u64))
    }

    fn of(&mut self, prim: Prim, a: Term, b: Term) -> Term {
        self.terms.binary(prim, &a, &b)
    }

    fn with(&mut self, prim: Prim, a: Term, constant: i64) -> Term {
        let b = self.number(constant);
        self.of(prim, a, b)
    }

    fn widened(&mut self, value: Term) -> Term {
        self.terms.zero_extend(&value, WIDE)
    }

    fn parts(&mut self, value: Term) -> Parts {
        let (format, fraction_bits) = (self.format, self.format.fraction_bits());
        let fraction = self.terms.extract(&value, 0, fraction_bits);
        let field = self.terms.extract(&value, fraction_bits, format.exponent_bits());
        let (fraction, field) = (self.widened(fraction), self.widened(field));
        let zeros = self.terms.apply(Prim::LeadingZeros, &[fraction]);
        let unused = self.with(Prim::Sub, zeros, (WIDE - self.precision()).into());
        let (is_subnormal, one) = (self.with(Prim::Eq, field, 0), self.number(1));
        let (moved, lowered) = (self.of(Prim::Shl, fraction, unused), self.of(Prim::Sub, one, unused));
        let fraction = self.terms.ite(&is_subnormal, &moved, &fraction);
        let field = self.terms.ite(&is_subnormal, &lowered, &field);
        let (fraction, leading) = (self.terms.extract(&fraction, 0, fraction_bits), self.terms.truth(true));
        let significand = self.terms.concat(&leading, &fraction);
        let [is_nan, is_infinite, is_zero] = [FloatOp::IsNan, FloatOp::IsInfinite, FloatOp::IsZero]
            .map(|test| self.terms.apply(Prim::Float(test, format), &[value]));
        Parts {
            sign: self.terms.extract(&value, format.width() - 1, 1),
            significand: self.widened(significand),
            exponent: self.with(Prim::Sub, field, i64::from(format.max_exponent()) + i64::from(fraction_bits)),
            is_nan,
            is_infinite,
            is_zero,
        }
    }

    /// Twice `whole`, plus one unless it `is_exact`. `whole` has from one to `spare` bits more than the format.
    fn made_odd(&mut self, whole: Term, is_exact: Term, spare: u32) -> Term {
        let is_small = self.with(Prim::Ult, whole, 1 << self.precision());
        let bounds = [self.terms.not(&is_small), self.with(Prim::Ult, whole, 1 << (self.precision() + spare))];
        self.facts.extend(bounds);
        let (kept, sticky) = (self.terms.extract(&whole, 0, WIDE - 1), self.terms.not(&is_exact));
        self.terms.concat(&kept, &sticky)
    }

    /// The bits of the magnitude nearest to `odd * 2^exponent`, or below it.
    fn rounded(&mut self, odd: Term, exponent: Term) -> Term {
        let (precision, format) = (self.precision(), self.format);
        let (is_short, doubled) = (self.with(Prim::Ult, odd, 1 << (precision + 2)), self.with(Prim::Shl, odd, 1));
        let (full, shortfall) = (self.terms.ite(&is_short, &doubled, &odd), self.widened(is_short));
        // One less than the exponent's field, since the leading one is added to it.
        let exponent = self.of(Prim::Sub, exponent, shortfall);
        let field = self.with(Prim::Add, exponent, i64::from(precision) + 1 + i64::from(format.max_exponent()));
        let (zero, three, most) = (self.number(0), self.number(3), self.number(i64::from(precision) + 4));
        let (is_subnormal, more) = (self.of(Prim::Slt, field, zero), self.of(Prim::Sub, three, field));
        let is_lost = self.of(Prim::Slt, most, more);
        let more = self.terms.ite(&is_lost, &most, &more);
        let dropped = self.terms.ite(&is_subnormal, &more, &three);
        let mut kept = self.of(Prim::LShr, full, dropped);
        if self.rounding == Rounding::NearestEven {
            let (one, position) = (self.number(1), self.with(Prim::Sub, dropped, 1));
            let half = self.of(Prim::Shl, one, position);
            let (below_half, last) = (self.of(Prim::Sub, half, one), self.of(Prim::And, kept, one));
            let addend = self.of(Prim::Add, below_half, last);
            let raised = self.of(Prim::Add, full, addend);
            kept = self.of(Prim::LShr, raised, dropped);
        }
        let field = self.terms.ite(&is_subnormal, &zero, &field);
        let placed = self.with(Prim::Shl, field, format.fraction_bits().into());
        let size = self.of(Prim::Add, placed, kept);
        let is_finite = self.with(Prim::Slt, field, 2 * i64::from(format.max_exponent()));
        let overflow = self.number(format.infinity().low() as i64 - i64::from(self.rounding == Rounding::TowardZero));
        self.terms.ite(&is_finite, &size, &overflow)
    }

    /// A NaN, an infinity or a zero, by the first of `kinds` that is true, and else of this size.
    fn assembled(&mut self, sign: Term, kinds: [Term; 3], size: Term) -> Term {
        let (infinity, zero) = (self.number(self.format.infinity().low() as i64), self.number(0));
        let size = self.terms.ite(&kinds[2], &zero, &size);
        let size = self.terms.ite(&kinds[1], &infinity, &size);
        let size = self.terms.extract(&size, 0, self.format.width() - 1);
        let (nan, number) = (self.terms.constant(self.format.default_nan()), self.terms.concat(&sign, &size));
        self.terms.ite(&kinds[0], &nan, &number)
    }

    fn quotient(&mut self, a: Term, b: Term) -> Term {
        let (x, y, scale) = (self.parts(a), self.parts(b), self.precision() + 1);
        let zeros = self.terms.number(scale, 0);
        let dividend = self.terms.concat(&x.significand, &zeros);
        let [dividend, divisor] = [dividend, y.significand].map(|it| self.terms.zero_extend(&it, 2 * WIDE));
        let (whole, rest) = (self.of(Prim::UDiv, dividend, divisor), self.of(Prim::URem, dividend, divisor));
        let (whole, zero) = (self.terms.extract(&whole, 0, WIDE), self.terms.number(2 * WIDE, 0));
        let is_exact = self.of(Prim::Eq, rest, zero);
        let odd = self.made_odd(whole, is_exact, 2);
        let exponent = self.of(Prim::Sub, x.exponent, y.exponent);
        let exponent = self.with(Prim::Sub, exponent, i64::from(scale) + 1);
        let size = self.rounded(odd, exponent);
        let invalid = [self.of(Prim::And, x.is_zero, y.is_zero), self.of(Prim::And, x.is_infinite, y.is_infinite)];
        let is_nan = self.terms.any(&[x.is_nan, y.is_nan, invalid[0], invalid[1]]);
        let kinds = [is_nan, self.of(Prim::Or, x.is_infinite, y.is_zero), self.of(Prim::Or, x.is_zero, y.is_infinite)];
        let sign = self.of(Prim::Xor, x.sign, y.sign);
        self.assembled(sign, kinds, size)
    }

    /// The whole root of `significand * 2^scale`, and whether that is exact.
    fn whole_root(&mut self, significand: Term, scale: u32) -> (Term, Term) {
        let zeros = self.terms.number(scale, 0);
        let radicand = self.terms.concat(&significand, &zeros);
        let radicand = self.terms.zero_extend(&radicand, 2 * WIDE);
        let whole = self.terms.apply(Prim::Root, &[radicand]);
        let square = self.of(Prim::Mul, whole, whole);
        (self.terms.extract(&whole, 0, WIDE), self.of(Prim::Eq, square, radicand))
    }

    fn root(&mut self, a: Term) -> Term {
        let (x, scale) = (self.parts(a), self.precision() + 1);
        let exponent = self.with(Prim::Sub, x.exponent, scale.into());
        let parity = self.with(Prim::And, exponent, 1);
        let significand = self.of(Prim::Shl, x.significand, parity);
        let (whole, is_exact) = self.whole_root(significand, scale);
        let odd = self.made_odd(whole, is_exact, 1);
        let halved = self.with(Prim::AShr, exponent, 1);
        let exponent = self.with(Prim::Sub, halved, 1);
        let size = self.rounded(odd, exponent);
        let is_not_zero = self.terms.not(&x.is_zero);
        let is_negative = self.of(Prim::And, x.sign, is_not_zero);
        let kinds = [self.of(Prim::Or, x.is_nan, is_negative), x.is_infinite, x.is_zero];
        self.assembled(x.sign, kinds, size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prove::sample::Values;
    use truelow_core::bits::Bits;
    use truelow_core::term::Concrete;

    #[test]
    fn quotients_and_roots_keep_their_values() {
        let mut values = Values::new(1, Vec::new());
        for format in [FloatFormat::Half, FloatFormat::BFloat, FloatFormat::Single, FloatFormat::Double] {
            let mut terms = Terms::default();
            let operands = [0, 1].map(|id| terms.variable(id, format.width()));
            let mut roots = Vec::new();
            for rounding in [Rounding::NearestEven, Rounding::TowardZero] {
                roots.push(terms.apply(Prim::Float(FloatOp::Div(rounding), format), &operands));
                roots.push(terms.apply(Prim::Float(FloatOp::Sqrt(rounding), format), &operands[..1]));
            }
            let rewritten = in_integers(&mut terms, &roots);
            assert!(rewritten.len() > roots.len() && rewritten[0] != roots[0]);
            let [before, after] = [roots, rewritten].map(|roots| terms.program(&roots));
            for _ in 0..30_000 {
                // Short fractions give exact results and ties.
                let inputs = [(); 2].map(|()| match values.random.u32(..3) {
                    0 => values.float(format),
                    1 => values.uniform(format.width()),
                    _ => {
                        values.uniform(format.width()).and(&Bits::ones(format.width()).shl(format.fraction_bits() - 3))
                    }
                });
                let [wanted, found] = [&before, &after]
                    .map(|program| program.run(&mut Concrete::default(), |_, id, _| inputs[id as usize].clone()));
                assert_eq!(wanted[..], found[..wanted.len()], "{inputs:?}");
                assert!(found[wanted.len()..].iter().all(Bits::is_true), "{inputs:?}");
            }
        }
    }
}
