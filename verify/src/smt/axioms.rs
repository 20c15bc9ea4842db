//! What a solver is told of the things that SMT-LIB cannot say.
//!
//! An opaque function meets its bound. `within_ulp`, an integer's root and the rounded reciprocal root become unknown
//! functions with true axioms about them. The result has every model of the original and perhaps more, so `unsat`
//! carries back and a model must be checked.

use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::float::{self, FloatOp, Rounding};
use truelow_core::term::{Domain, Node, Opaque, Prim, Term, Terms};
use truelow_core::types::FloatFormat;
use truelow_core::ulp::RealFunction;

/// `assertions` with the bound of each opaque call that they make.
pub fn with_bounds(terms: &mut Terms, assertions: &[Term]) -> Vec<Term> {
    let mut extended = assertions.to_vec();
    for term in terms.reachable(assertions) {
        if let Node::Call(function, args) = terms.node(term).clone() {
            extended.extend(function.bound.as_ref().map(|bound| bound.admits(terms, &args, &term)));
        }
    }
    extended
}

pub fn axiomatise(terms: &mut Terms, assertions: &[Term]) -> Vec<Term> {
    let mut assertions = with_bounds(terms, assertions);
    for term in terms.reachable(&assertions) {
        if let Some((Prim::Root, _)) = terms.as_prim(term) {
            assertions.extend(axioms(terms, term));
        }
    }
    // The axioms of `within_ulp` can mention a reciprocal root, so that comes second.
    for wants_root in [false, true] {
        for term in terms.reachable(&assertions) {
            if let Some((Prim::Float(op, _), _)) = terms.as_prim(term)
                && wants_root == (op == FloatOp::ReciprocalSqrt)
            {
                assertions.extend(axioms(terms, term));
            }
        }
    }
    terms.rebuild(&assertions, |terms, _, term| match terms.node(term).clone() {
        Node::Prim(prim @ (Prim::Root | Prim::Float(FloatOp::WithinUlps(..) | FloatOp::ReciprocalSqrt, _)), args) => {
            let parameter_widths = args.iter().map(|arg| terms.width(*arg)).collect();
            let function = Opaque {
                name: if prim == Prim::Root { format!("Root{}", terms.width(term)) } else { format!("{prim:?}") },
                parameter_widths,
                width: terms.width(term),
                bound: None,
            };
            terms.call(&Arc::new(function), &args)
        }
        _ => term,
    })
}

/// True statements about `term`, if it is one of the primitives that SMT-LIB lacks.
pub fn axioms(terms: &mut Terms, term: Term) -> Vec<Term> {
    match terms.node(term).clone() {
        Node::Prim(Prim::Float(FloatOp::WithinUlps(function, ulps), format), args) => {
            Floats { terms, format }.within(term, function, ulps, args[0], args[1])
        }
        Node::Prim(Prim::Float(FloatOp::ReciprocalSqrt, format), args) => {
            Floats { terms, format }.reciprocal_root(term, args[0])
        }
        Node::Prim(Prim::Root, args) => integer_root(terms, term, args[0]),
        _ => Vec::new(),
    }
}

/// What is left after the root's square is from 0 to twice the root. A root of half the width cannot overflow that.
fn integer_root(terms: &mut Terms, root: Term, radicand: Term) -> Vec<Term> {
    let width = terms.width(root) + 2;
    let [root, radicand] = [root, radicand].map(|it| terms.zero_extend(&it, width));
    let half = terms.number(width, (width - 2).div_ceil(2).into());
    let (upper, zero) = (terms.binary(Prim::LShr, &root, &half), terms.number(width, 0));
    let (square, twice) = (terms.binary(Prim::Mul, &root, &root), terms.binary(Prim::Add, &root, &root));
    let rest = terms.binary(Prim::Sub, &radicand, &square);
    let faults = [terms.binary(Prim::Ult, &radicand, &square), terms.binary(Prim::Ult, &twice, &rest)];
    vec![terms.equal(&upper, &zero), terms.not(&faults[0]), terms.not(&faults[1])]
}

struct Floats<'a> {
    terms: &'a mut Terms,
    format: FloatFormat,
}

impl Floats<'_> {
    fn apply(&mut self, op: FloatOp, args: &[Term]) -> Term {
        self.terms.apply(Prim::Float(op, self.format), args)
    }

    fn is_none_of(&mut self, tests: &[FloatOp], x: Term) -> Term {
        let results: Vec<Term> = tests.iter().map(|test| self.apply(*test, &[x])).collect();
        let any = self.terms.any(&results);
        self.terms.not(&any)
    }

    /// The position of a number among all the format's numbers, with room for differences.
    fn rank(&mut self, x: Term) -> Term {
        let width = self.format.width();
        let (size, sign) = (self.terms.extract(&x, 0, width - 1), self.terms.extract(&x, width - 1, 1));
        let (size, zero) = (self.terms.zero_extend(&size, width + 3), self.terms.number(width + 3, 0));
        let negative = self.terms.binary(Prim::Sub, &zero, &size);
        self.terms.ite(&sign, &negative, &size)
    }

    fn within(&mut self, within: Term, function: RealFunction, ulps: u32, result: Term, x: Term) -> Vec<Term> {
        use FloatOp::{IsInfinite, IsNan, IsSubnormal, IsZero};
        let one = self.terms.constant(float::from_integer(self.format, &1.into()));
        let ideal = match function {
            RealFunction::Reciprocal => self.apply(FloatOp::Div(Rounding::NearestEven), &[one, x]),
            RealFunction::Sqrt => self.apply(FloatOp::Sqrt(Rounding::NearestEven), &[x]),
            RealFunction::ReciprocalSqrt => self.apply(FloatOp::ReciprocalSqrt, &[x]),
        };
        // A correctly rounded result is within half an ulp, and the reciprocal of a normal number cannot overflow.
        let mut is_ordinary = self.is_none_of(&[IsNan, IsInfinite, IsZero], ideal);
        if function == RealFunction::Reciprocal {
            let is_normal = self.is_none_of(&[IsNan, IsInfinite, IsZero, IsSubnormal], x);
            is_ordinary = self.terms.or(&is_ordinary, &is_normal);
        }
        let is_ideal = self.terms.equal(&result, &ideal);
        let suffices = self.terms.and(&is_ordinary, &is_ideal);

        let mut needs =
            vec![self.is_none_of(&[IsNan, IsInfinite], result), self.is_none_of(&[IsNan, IsInfinite, IsZero], x)];
        // A bound this tight reaches at most one binade down, where an ulp is two steps.
        if u64::from(ulps) < 1 << (self.format.fraction_bits() - 2) {
            let (width, steps) = (self.format.width() + 3, 2 * u128::from(ulps) + 1);
            let (found, wanted, slack) = (self.rank(result), self.rank(ideal), self.terms.number(width, steps));
            let difference = self.terms.binary(Prim::Sub, &found, &wanted);
            let (shifted, span) =
                (self.terms.binary(Prim::Add, &difference, &slack), self.terms.number(width, 2 * steps + 1));
            needs.push(self.terms.binary(Prim::Ult, &shifted, &span));
        }
        let needs = self.terms.all(&needs);
        let (takes_nan, gives_nan) = (self.apply(IsNan, &[x]), self.apply(IsNan, &[ideal]));
        vec![
            self.terms.implies(&suffices, &within),
            self.terms.implies(&within, &needs),
            self.terms.implies(&takes_nan, &gives_nan),
        ]
    }

    fn reciprocal_root(&mut self, root: Term, x: Term) -> Vec<Term> {
        use FloatOp::{IsInfinite, IsNan, IsSubnormal, IsZero};
        let [zero, infinity, nan] =
            [Bits::zero(self.format.width()), self.format.infinity(), self.format.default_nan()]
                .map(|bits| self.terms.constant(bits));
        let (is_nan, is_negative) = (self.apply(IsNan, &[x]), self.apply(FloatOp::Less, &[x, zero]));
        let (is_normal, is_positive) =
            (self.is_none_of(&[IsInfinite, IsSubnormal], root), self.apply(FloatOp::Less, &[zero, root]));
        let signed_infinity = self.terms.or(&x, &infinity);
        let cases = [
            (self.apply(IsInfinite, &[x]), zero),
            (self.apply(IsZero, &[x]), signed_infinity),
            (self.terms.or(&is_nan, &is_negative), nan),
        ];
        let otherwise = self.terms.and(&is_normal, &is_positive);
        let axiom = cases.into_iter().fold(otherwise, |otherwise, (applies, value)| {
            let holds = self.terms.equal(&root, &value);
            self.terms.ite(&applies, &holds, &otherwise)
        });
        vec![axiom]
    }
}
