//! Reads terms as numbers on one path.
//!
//! A bit-vector is kept modulo 2^width and reduced only where its value is observed. A float is its real value, so
//! it is known to be finite, and the sign of a zero is lost: the bits of a float are never read, and two floats are
//! compared as bits only where neither can be -0.

use super::Stop;
use super::number::Number;
use super::path::Path;
use crate::prove::polynomial::rational;
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::bits::Bits;
use truelow_core::float::{self, FloatOp, Rounding, two_to};
use truelow_core::term::{Node, Prim, Term, Terms};
use truelow_core::types::FloatFormat;
use truelow_core::ulp::RealFunction;

const NEAREST: Rounding = Rounding::NearestEven;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reading {
    Modular,
    Unsigned,
    Signed,
    Real(FloatFormat),
}

pub struct Translator<'p, 's> {
    terms: &'p Terms,
    /// The bound of each opaque call.
    bounds: &'p FxHashMap<Term, Term>,
    pub path: Path<'p, 's>,
    truths: FxHashMap<Term, bool>,
    numbers: FxHashMap<(Term, Reading), Number>,
    /// The floats that are not -0.
    never_minus_zero: FxHashSet<Term>,
    /// The calls whose bounds have been entered, so that a bound that asks about its own result cannot loop.
    entered_calls: FxHashSet<Term>,
}

fn power(exponent: u32) -> Number {
    Number::constant(two_to(exponent as i32))
}

impl<'p, 's> Translator<'p, 's> {
    pub fn new(terms: &'p Terms, bounds: &'p FxHashMap<Term, Term>, path: Path<'p, 's>) -> Self {
        let (truths, numbers, never_minus_zero, entered_calls) = Default::default();
        Self { terms, bounds, path, truths, numbers, never_minus_zero, entered_calls }
    }

    pub fn truth(&mut self, term: Term) -> Result<bool, Stop> {
        if let Some(known) = self.truths.get(&term) {
            return Ok(*known);
        }
        let value = match self.terms.node(term) {
            Node::Const(bits) => bits.is_true(),
            Node::Var { .. } => self.path.fork(),
            Node::Call(..) => return Err(Stop::Unsupported),
            Node::Prim(prim, args) => self.test(*prim, args)?,
        };
        self.truths.insert(term, value);
        Ok(value)
    }

    fn test(&mut self, prim: Prim, args: &[Term]) -> Result<bool, Stop> {
        let (a, b, width) = (args[0], args[args.len() - 1], self.terms.width(args[0]));
        match prim {
            Prim::Not => Ok(!self.truth(a)?),
            Prim::And => Ok(self.truth(a)? && self.truth(b)?),
            Prim::Or => Ok(self.truth(a)? || self.truth(b)?),
            Prim::Xor => Ok(self.truth(a)? != self.truth(b)?),
            Prim::Ite => {
                let chosen = self.chosen(args)?;
                self.truth(chosen)
            }
            Prim::Eq if width == 1 => Ok(self.truth(a)? == self.truth(b)?),
            Prim::Eq => self.equal(a, b),
            Prim::Ult | Prim::Slt => {
                let reading = if prim == Prim::Ult { Reading::Unsigned } else { Reading::Signed };
                let (x, y) = (self.read(a, reading)?, self.read(b, reading)?);
                self.path.less(&x, &y)
            }
            Prim::Extract { low, .. } if low == width - 1 => self.is_negative(a),
            Prim::Float(FloatOp::IsNan, _) if matches!(self.terms.node(a), Node::Var { .. }) => Ok(self.path.fork()),
            Prim::Float(FloatOp::IsSubnormal, format) if self.truncates_to_normal_or_zero(a, format)? => Ok(false),
            Prim::Float(op, format) if op.is_test() => self.float_test(op, format, args),
            _ => Err(Stop::Unsupported),
        }
    }

    /// Whether `term` rounds toward zero a real number that is zero or no smaller than the least normal number.
    fn truncates_to_normal_or_zero(&mut self, term: Term, format: FloatFormat) -> Result<bool, Stop> {
        use {FloatOp::*, Rounding::TowardZero};
        match self.terms.as_prim(term) {
            Some((Prim::Float(op @ (Mul(TowardZero) | Div(TowardZero) | Fma(TowardZero)), of), args))
                if of == format =>
            {
                Ok(self.unrounded(op, args, format)?.gap >= two_to(format.min_exponent()))
            }
            _ => Ok(false),
        }
    }

    /// The real result of a sum, product, quotient or fused operation.
    fn unrounded(&mut self, op: FloatOp, args: &[Term], format: FloatFormat) -> Result<Number, Stop> {
        let x = self.read(args[0], Reading::Real(format))?;
        let y = self.read(args[1], Reading::Real(format))?;
        match op {
            FloatOp::Add(_) => Ok(x.plus(&y)),
            FloatOp::Mul(_) => x.times(&y),
            FloatOp::Div(_) => self.path.ratio(&x, &y),
            FloatOp::Fma(_) => Ok(x.times(&y)?.plus(&self.read(args[2], Reading::Real(format))?)),
            _ => Err(Stop::Unsupported),
        }
    }

    fn chosen(&mut self, args: &[Term]) -> Result<Term, Stop> {
        Ok(if self.truth(args[0])? { args[1] } else { args[2] })
    }

    fn is_negative(&mut self, term: Term) -> Result<bool, Stop> {
        if let Some((Prim::Xor, &[a, b])) = self.terms.as_prim(term) {
            return Ok(self.is_negative(a)? != self.is_negative(b)?);
        }
        let value = self.read(term, Reading::Signed)?;
        self.path.less(&value, &Number::integer(0))
    }

    fn equal(&mut self, a: Term, b: Term) -> Result<bool, Stop> {
        for (choice, other) in [(a, b), (b, a)] {
            if let Some((Prim::Ite, args)) = self.terms.as_prim(choice)
                && args[1..].contains(&other)
                && self.chosen(args)? == other
            {
                return Ok(true);
            }
        }
        let format = |term| match self.terms.as_prim(term) {
            Some((Prim::Float(op, format), _)) => op.result_format(format),
            _ => None,
        };
        if let Some(format) = format(a).or(format(b)) {
            let (x, y) = (self.read(a, Reading::Real(format))?, self.read(b, Reading::Real(format))?);
            let is_comparable = self.never_minus_zero.contains(&a) && self.never_minus_zero.contains(&b);
            return if is_comparable { self.path.equal(&x, &y) } else { Err(Stop::Unsupported) };
        }
        // Congruent representatives settle it without reducing either side.
        if self.terms.as_const(b).is_none() {
            let (x, y) = (self.read(a, Reading::Modular)?, self.read(b, Reading::Modular)?);
            let modulus = two_to(self.terms.width(a) as i32);
            // The unknowns of a bit-vector's polynomial are all integers.
            let is_multiple = x.minus(&y).polynomial.parts().all(|(_, factor)| (factor / &modulus).is_integer());
            if is_multiple || self.path.equal(&x, &y)? {
                return Ok(true);
            }
        }
        let (x, y) = (self.read(a, Reading::Unsigned)?, self.read(b, Reading::Unsigned)?);
        self.path.equal(&x, &y)
    }

    fn float_test(&mut self, op: FloatOp, format: FloatFormat, args: &[Term]) -> Result<bool, Stop> {
        let (x, y) =
            (self.read(args[0], Reading::Real(format))?, self.read(args[args.len() - 1], Reading::Real(format))?);
        match op {
            FloatOp::Less => self.path.float_less(&x, &y),
            FloatOp::LessOrEqual => Ok(!self.path.less(&y, &x)?),
            FloatOp::Equal => self.path.equal(&x, &y),
            FloatOp::IsZero => self.path.equal(&x, &Number::integer(0)),
            FloatOp::IsNan | FloatOp::IsInfinite => Ok(false),
            FloatOp::IsSubnormal if x.gap >= two_to(format.min_exponent()) => Ok(false),
            _ => Err(Stop::Unsupported),
        }
    }

    fn read(&mut self, term: Term, reading: Reading) -> Result<Number, Stop> {
        if let Some(known) = self.numbers.get(&(term, reading)) {
            return Ok(known.clone());
        }
        let number = match reading {
            Reading::Modular => self.modular(term)?,
            Reading::Real(format) => self.real(term, format)?,
            Reading::Unsigned | Reading::Signed => self.reduced(term, reading == Reading::Signed)?,
        };
        self.numbers.insert((term, reading), number.clone());
        Ok(number)
    }

    fn reduced(&mut self, term: Term, signed: bool) -> Result<Number, Stop> {
        let width = self.terms.width(term);
        let modulus = power(width);
        let least = if signed { power(width - 1).negated() } else { Number::integer(0) };
        let greatest = least.plus(&modulus).minus(&Number::integer(1));
        let mut x = self.read(term, Reading::Modular)?;
        // One wrap is a path of its own, which keeps the common cases free of a new unknown.
        let wraps_again = if self.path.less(&x, &least)? {
            x = x.plus(&modulus);
            self.path.less(&x, &least)?
        } else if self.path.less(&greatest, &x)? {
            x = x.minus(&modulus);
            self.path.less(&greatest, &x)?
        } else {
            false
        };
        if wraps_again {
            x = x.minus(&self.path.floor(&x.minus(&least), modulus.least.clone())?.times(&modulus)?);
        }
        Ok(x.within(&least.least, &greatest.least))
    }

    fn modular(&mut self, term: Term) -> Result<Number, Stop> {
        let width = self.terms.width(term);
        let (prim, args) = match self.terms.node(term) {
            _ if width == 1 => return Ok(Number::integer(u8::from(self.truth(term)?))),
            Node::Const(bits) => return Ok(Number::integer(bits.signed())),
            Node::Var { .. } => return Ok(self.path.integer(rational(0), two_to(width as i32) - rational(1))),
            Node::Call(..) => return Err(Stop::Unsupported),
            Node::Prim(prim, args) => (*prim, args),
        };
        let (a, b) = (args[0], args[args.len() - 1]);
        match prim {
            Prim::Add => Ok(self.read(a, Reading::Modular)?.plus(&self.read(b, Reading::Modular)?)),
            Prim::Sub => Ok(self.read(a, Reading::Modular)?.minus(&self.read(b, Reading::Modular)?)),
            Prim::Mul => self.read(a, Reading::Modular)?.times(&self.read(b, Reading::Modular)?),
            Prim::Not => Ok(Number::integer(-1).minus(&self.read(a, Reading::Modular)?)),
            Prim::And | Prim::Or | Prim::Xor => self.bitwise(prim, a, b),
            Prim::Ite => {
                let chosen = self.chosen(args)?;
                self.read(chosen, Reading::Modular)
            }
            Prim::Concat => {
                let upper = self.read(a, Reading::Modular)?.times(&power(self.terms.width(b)))?;
                Ok(upper.plus(&self.read(b, Reading::Unsigned)?))
            }
            Prim::SignExtend { .. } => self.read(a, Reading::Signed),
            // The low half of a variable shares its floor with the upper half, so that they add up to the whole.
            Prim::Extract { low: 0, .. }
                if matches!(self.terms.node(a), Node::Var { .. }) && 2 * width == self.terms.width(a) =>
            {
                let whole = self.read(a, Reading::Modular)?;
                let upper = self.path.floor(&whole, two_to(width as i32))?.times(&power(width))?;
                Ok(whole.minus(&upper).within(&rational(0), &(two_to(width as i32) - rational(1))))
            }
            // A small value of either sign is then its own low part.
            Prim::Extract { low: 0, .. } => self.read(a, Reading::Signed),
            Prim::Extract { low, .. } => {
                let whole = self.read(a, Reading::Modular)?;
                self.path.floor(&whole, two_to(low as i32))
            }
            Prim::Root => {
                let radicand = self.read(a, Reading::Unsigned)?;
                self.path.whole_root(&radicand)
            }
            Prim::UDiv | Prim::URem => {
                let (x, y) = (self.read(a, Reading::Unsigned)?, self.read(b, Reading::Unsigned)?);
                if !self.path.less(&Number::integer(0), &y)? {
                    return Ok(if prim == Prim::UDiv { Number::integer(-1) } else { x });
                }
                let quotient = self.path.quotient(&x, &y)?;
                Ok(if prim == Prim::UDiv {
                    quotient
                } else {
                    x.minus(&quotient.times(&y)?).within(&rational(0), &y.greatest)
                })
            }
            Prim::Float(FloatOp::ToInt { signed, .. }, format) => {
                let whole = self.truncated(a, format)?;
                let least = if signed { power(width - 1).negated() } else { Number::integer(0) };
                let greatest = least.plus(&power(width)).minus(&Number::integer(1));
                Ok(match () {
                    () if self.path.less(&whole, &least)? => least,
                    () if self.path.less(&greatest, &whole)? => greatest,
                    () => whole.within(&least.least, &greatest.least),
                })
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// A bitwise operation on two constants, or with all zeros or all ones, as this path has them.
    fn bitwise(&mut self, prim: Prim, a: Term, b: Term) -> Result<Number, Stop> {
        let (x, y, width) = (self.read(a, Reading::Modular)?, self.read(b, Reading::Modular)?, self.terms.width(a));
        let bits = |number: &Number| Some(Bits::from_signed(width, &number.polynomial.as_constant()?.to_integer()));
        let (mask, other) = match (bits(&x), bits(&y)) {
            (Some(x), Some(y)) => return Ok(Number::integer(prim.evaluate(&[&x, &y]).signed())),
            (Some(mask), None) => (mask, y),
            (None, Some(mask)) => (mask, x),
            (None, None) => return Err(Stop::Unsupported),
        };
        match prim {
            _ if !mask.is_zero() && !mask.is_ones() => Err(Stop::Unsupported),
            Prim::Xor if mask.is_ones() => Ok(Number::integer(-1).minus(&other)),
            _ if (prim == Prim::And) == mask.is_ones() => Ok(other),
            _ => Ok(Number::integer(mask.signed())),
        }
    }

    fn truncated(&mut self, term: Term, format: FloatFormat) -> Result<Number, Stop> {
        let x = self.read(term, Reading::Real(format))?;
        if x.is_integer { Ok(x) } else { self.path.odd(&x, |path, size| path.floor(&size, rational(1))) }
    }

    fn real(&mut self, term: Term, format: FloatFormat) -> Result<Number, Stop> {
        let reading = Reading::Real(format);
        let (op, args) = match self.terms.node(term) {
            Node::Const(bits) => {
                self.never_minus_zero.extend((*bits != format.sign_bit()).then_some(term));
                return float::to_rational(format, bits).map(Number::constant).ok_or(Stop::Unsupported);
            }
            Node::Call(..) if self.entered_calls.insert(term) => {
                return self.approximation(term, *self.bounds.get(&term).ok_or(Stop::Unsupported)?, format);
            }
            Node::Prim(Prim::Ite, args) => {
                let chosen = self.chosen(args)?;
                return self.same_as(term, chosen, format);
            }
            // Below a fixed sign and exponent, any fraction is allowed for.
            Node::Prim(Prim::Concat, args)
                if let Some(top) = self.terms.as_const(args[0])
                    && top.width() == 1 + format.exponent_bits()
                    && (1..=2 * format.max_exponent() as u128).contains(&top.low()) =>
            {
                let hidden = two_to(format.fraction_bits() as i32);
                let unit = two_to(top.low() as i32 - format.max_exponent()) / &hidden;
                let significand = self.path.integer(hidden.clone(), &hidden + &hidden - rational(1));
                return Number { gap: hidden, ..significand }.times(&Number::constant(unit));
            }
            Node::Prim(Prim::Float(FloatOp::Convert(FloatFormat::Double, _), from), args)
                if format == FloatFormat::Double =>
            {
                return self.read(args[0], Reading::Real(*from));
            }
            Node::Prim(Prim::Float(op, of), args) if *of == format && op.result_format(format) == Some(format) => {
                (*op, args)
            }
            _ => return Err(Stop::Unsupported),
        };
        let (first, last) = (args[0], args[args.len() - 1]);
        let exact = match op {
            FloatOp::WithNan => return self.same_as(term, first, format),
            FloatOp::Flush if self.read(first, reading)?.gap >= two_to(format.min_exponent()) => {
                return self.same_as(term, first, format);
            }
            FloatOp::Neg => return Ok(self.read(first, reading)?.negated()),
            FloatOp::Abs => {
                let x = self.read(first, reading)?;
                let size = if self.path.less(&x, &Number::integer(0))? { x.negated() } else { x };
                self.never_minus_zero.insert(term);
                return Ok(size.within(&rational(0), &size.greatest));
            }
            FloatOp::ReciprocalSqrt => {
                let x = self.read(first, reading)?;
                return self.path.about_reciprocal_root(&x, format);
            }
            FloatOp::ToIntegral(Rounding::TowardZero) => return self.truncated(first, format),
            FloatOp::FromInt { signed, rounding: NEAREST } => {
                self.read(first, if signed { Reading::Signed } else { Reading::Unsigned })?
            }
            FloatOp::Add(NEAREST) | FloatOp::Mul(NEAREST) | FloatOp::Div(NEAREST) | FloatOp::Fma(NEAREST) => {
                self.unrounded(op, args, format)?
            }
            _ => return Err(Stop::Unsupported),
        };
        // Without underflow, a sum rounded to nearest is -0 only if both its terms are.
        let is_never_minus_zero = match op {
            FloatOp::Add(_) => self.never_minus_zero.contains(&first) || self.never_minus_zero.contains(&last),
            FloatOp::Fma(_) => self.never_minus_zero.contains(&last),
            _ => matches!(op, FloatOp::FromInt { .. }),
        };
        self.never_minus_zero.extend(is_never_minus_zero.then_some(term));
        self.path.round(&exact, format)
    }

    fn same_as(&mut self, term: Term, other: Term, format: FloatFormat) -> Result<Number, Stop> {
        let number = self.read(other, Reading::Real(format))?;
        self.never_minus_zero.extend(self.never_minus_zero.contains(&other).then_some(term));
        Ok(number)
    }

    /// The result of `call`, where `holds`, which is true, comes down to a bound on a reciprocal or on its root.
    fn approximation(&mut self, call: Term, holds: Term, format: FloatFormat) -> Result<Number, Stop> {
        match self.terms.as_prim(holds) {
            Some((Prim::Ite, args)) => {
                let chosen = self.chosen(args)?;
                self.approximation(call, chosen, format)
            }
            Some((Prim::And, &[a, b])) => match self.approximation(call, a, format) {
                Err(Stop::Unsupported) => self.approximation(call, b, format),
                found => found,
            },
            // `within_ulp` is false of zero, so here `x` is not zero.
            Some((Prim::Float(FloatOp::WithinUlps(RealFunction::Reciprocal, ulps), of), &[result, x]))
                if result == call && of == format =>
            {
                let x = self.read(x, Reading::Real(format))?;
                self.path.reciprocal(&x, format, ulps)
            }
            Some((Prim::Float(FloatOp::WithinUlps(RealFunction::ReciprocalSqrt, ulps), of), &[result, x]))
                if result == call && of == format =>
            {
                let x = self.read(x, Reading::Real(format))?;
                self.path.reciprocal_root(&x, format, ulps)
            }
            _ => Err(Stop::Unsupported),
        }
    }
}
