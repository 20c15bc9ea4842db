//! Brings sums, equations, conditions and choices into one form, so that a source's and its machine code's are more often one term.
//!
//! Each term keeps its value. A sum becomes its distinct parts in order, each times a constant, and the low bits of an
//! operation become that operation on low bits.

mod diagram;
mod logic;
mod ranges;

use super::Query;
use super::query::conjuncts;
use diagram::{Diagrams, NEVER};
use logic::Outcomes;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use truelow_core::bits::Bits;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::FloatFormat;

/// A longer sum is left as it is written, and a truncation is taken no deeper.
const MOST_PARTS: usize = 12;
const MOST_PRODUCTS: usize = 3;
const DEPTH: u32 = 24;
/// An integer is converted from a signed one of so many bits.
const WHOLE_BITS: u32 = 65;

#[derive(Clone)]
struct Sum {
    factors: BTreeMap<Term, Bits>,
    constant: Bits,
}

/// The canonical forms that have been found so far, in one graph of terms.
pub struct Forms {
    images: FxHashMap<Term, Term>,
    valid: FxHashMap<Term, bool>,
    /// Of the terms in canonical form that are sums.
    sums: FxHashMap<Term, Sum>,
    truncations: FxHashMap<(Term, u32), Term>,
    /// Of those that are choices.
    choices: FxHashMap<Term, Outcomes>,
    diagrams: Diagrams,
}

struct Canon<'a> {
    terms: &'a mut Terms,
    forms: &'a mut Forms,
}

impl Forms {
    pub fn new(terms: &mut Terms) -> Self {
        let (images, valid, sums, truncations, choices) = Default::default();
        Self { images, valid, sums, truncations, choices, diagrams: Diagrams::new(terms) }
    }

    pub fn of(&mut self, terms: &mut Terms, roots: &[Term]) -> Vec<Term> {
        Canon { terms, forms: self }.all(roots)
    }

    /// Whether a truth value is found to hold always.
    pub fn is_valid(&mut self, terms: &mut Terms, truth: Term) -> bool {
        if let Some(known) = self.valid.get(&truth) {
            return *known;
        }
        let mut canon = Canon { terms, forms: self };
        let form = canon.all(&[truth])[0];
        let is_valid = canon.failing(form) == Some(NEVER);
        *self.valid.entry(truth).or_insert(is_valid)
    }

    /// An equivalent claim. The conjuncts of its goal stay apart, since one diagram of them all would be large.
    pub fn query(&mut self, terms: &mut Terms, query: &Query) -> Query {
        let mut goals = conjuncts(terms, query.goal);
        goals.retain(|goal| !self.is_valid(terms, *goal));
        if goals.is_empty() {
            return Query { goal: terms.truth(true), hypotheses: Vec::new() };
        }
        let mut canon = Canon { terms, forms: self };
        let (mut goals, hypotheses) = (canon.all(&goals), canon.all(&query.hypotheses));
        let diagrams = &mut canon.forms.diagrams;
        let known: Vec<_> = hypotheses.iter().map(|hypothesis| diagrams.of(canon.terms, *hypothesis)).collect();
        let known: Vec<_> = known.into_iter().map(|it| (it, diagrams.support(it))).collect();
        goals.retain(|goal| !canon.failing(*goal).is_some_and(|fails| canon.follows(fails, &known)));
        Query { goal: terms.all(&goals), hypotheses }
    }
}

impl Sum {
    fn add(&mut self, other: &Self, factor: &Bits) {
        self.constant = self.constant.add(&other.constant.mul(factor));
        for (part, own) in &other.factors {
            let total = self.factors.remove(part).unwrap_or(Bits::zero(factor.width())).add(&own.mul(factor));
            if !total.is_zero() {
                self.factors.insert(*part, total);
            }
        }
    }

    fn zero(width: u32) -> Self {
        Self { factors: BTreeMap::new(), constant: Bits::zero(width) }
    }
}

fn is_negative(bits: &Bits) -> bool {
    bits.leading_zeros() == 0 && bits.count_ones() > 1
}

impl Canon<'_> {
    fn sum(&self, term: Term) -> Sum {
        let width = self.terms.width(term);
        match (self.forms.sums.get(&term), self.terms.as_const(term)) {
            (Some(sum), _) => sum.clone(),
            (_, Some(constant)) => Sum { constant: constant.clone(), ..Sum::zero(width) },
            _ => Sum { factors: BTreeMap::from([(term, Bits::new(width, 1))]), ..Sum::zero(width) },
        }
    }

    fn total(&mut self, factors: impl Iterator<Item = (Term, Bits)>, width: u32) -> Term {
        let mut total = self.terms.number(width, 0);
        for (part, factor) in factors {
            let factor = self.terms.constant(factor);
            let product = self.terms.binary(Prim::Mul, &part, &factor);
            total = self.terms.binary(Prim::Add, &total, &product);
        }
        total
    }

    /// What it adds and what it takes away, without its constant.
    fn sides(&mut self, sum: &Sum) -> [Term; 2] {
        let (all, width) = (|| sum.factors.iter().map(|(part, factor)| (*part, factor.clone())), sum.constant.width());
        let taken = all().filter(|(_, factor)| is_negative(factor)).map(|(part, factor)| (part, factor.neg()));
        [self.total(all().filter(|(_, factor)| !is_negative(factor)), width), self.total(taken, width)]
    }

    /// The sum as a choice of sums, if each outcome of a choice in it takes away another of its parts.
    fn cancelled(&mut self, sum: &Sum) -> Option<Term> {
        let one = Bits::new(sum.constant.width(), 1);
        let cancels = |outcomes: &Outcomes, (part, factor): (&Term, &Bits)| {
            let takes_away = |outcome: &Term| self.sum(*outcome).factors.get(part) == Some(&factor.neg());
            outcomes.keys().filter(|outcome| self.terms.as_const(**outcome).is_none()).all(takes_away)
                && outcomes.keys().any(takes_away)
        };
        let is_cancelling = |choice: &Term| {
            self.forms.choices.get(choice).is_some_and(|outcomes| sum.factors.iter().any(|it| cancels(outcomes, it)))
        };
        let choice =
            sum.factors.iter().filter(|(_, factor)| **factor == one).map(|(part, _)| *part).find(is_cancelling)?;
        let mut rest = sum.clone();
        rest.factors.remove(&choice);
        self.each_outcome(choice, |canon, outcome| {
            let mut total = rest.clone();
            total.add(&canon.sum(outcome), &one);
            canon.written(total)
        })
    }

    fn written(&mut self, sum: Sum) -> Term {
        let ([added, taken], constant) = (self.sides(&sum), self.terms.constant(sum.constant.clone()));
        let difference = self.terms.binary(Prim::Sub, &added, &taken);
        let term = self.terms.binary(Prim::Add, &difference, &constant);
        if sum.factors.len() <= MOST_PARTS && !sum.factors.contains_key(&term) {
            self.forms.sums.entry(term).or_insert(sum);
        }
        term
    }

    fn combined(&mut self, parts: &[(Term, Bits)]) -> Sum {
        let mut sum = Sum::zero(parts[0].1.width());
        parts.iter().for_each(|(term, factor)| sum.add(&self.sum(*term), factor));
        sum
    }

    /// The product of two short sums, as a sum of products.
    fn distributed(&mut self, a: Term, b: Term) -> Option<Sum> {
        let (a, b) = (self.sum(a), self.sum(b));
        (a.factors.len() * b.factors.len() <= MOST_PRODUCTS).then_some(())?;
        let mut parts = vec![(self.terms.constant(a.constant.clone()), b.constant.clone())];
        for (own, other) in [(&a, &b), (&b, &a)] {
            parts.extend(own.factors.iter().map(|(part, factor)| (*part, factor.mul(&other.constant))));
        }
        for ((first, times), (second, by)) in a.factors.iter().flat_map(|a| b.factors.iter().map(move |b| (a, b))) {
            parts.push((self.terms.binary(Prim::Mul, first, second), times.mul(by)));
        }
        Some(self.combined(&parts))
    }

    fn low(&mut self, term: Term, width: u32, depth: u32) -> Term {
        if width == self.terms.width(term) {
            return term;
        }
        if let Some(known) = self.forms.truncations.get(&(term, width)) {
            return *known;
        }
        let found = self.terms.as_prim(term).filter(|_| depth > 0).map(|(prim, args)| (prim, args.to_vec()));
        let low = match (self.forms.sums.get(&term).cloned().filter(|_| depth > 0), found) {
            (Some(sum), _) => {
                let mut parts = vec![(self.terms.constant(sum.constant.extract(0, width)), Bits::new(width, 1))];
                for (part, factor) in &sum.factors {
                    parts.push((self.low(*part, width, depth - 1), factor.extract(0, width)));
                }
                let sum = self.combined(&parts);
                self.written(sum)
            }
            (_, Some((prim @ (Prim::Mul | Prim::And | Prim::Or | Prim::Xor | Prim::Not), args))) => {
                let args: Vec<Term> = args.iter().map(|arg| self.low(*arg, width, depth - 1)).collect();
                self.apply(prim, &args)
            }
            (_, Some((Prim::Ite, args))) => {
                let each = self.each_outcome(term, |canon, outcome| canon.low(outcome, width, depth - 1));
                each.unwrap_or_else(|| {
                    let [then, otherwise] = [args[1], args[2]].map(|arm| self.low(arm, width, depth - 1));
                    self.apply(Prim::Ite, &[args[0], then, otherwise])
                })
            }
            (_, Some((Prim::Concat | Prim::SignExtend { .. }, args)))
                if self.terms.width(args[args.len() - 1]) >= width =>
            {
                self.low(args[args.len() - 1], width, depth - 1)
            }
            _ => self.terms.extract(&term, 0, width),
        };
        *self.forms.truncations.entry((term, width)).or_insert(low)
    }

    fn equation(&mut self, a: Term, b: Term) -> Term {
        if let (Some((Prim::Xor, &[a, b])), Some(true)) =
            (self.terms.as_prim(a), self.terms.as_const(b).map(Bits::is_zero))
        {
            return self.apply(Prim::Eq, &[a, b]);
        }
        if let Some((high, low)) = self.halves(a, b).or_else(|| self.halves(b, a)) {
            let each = [high, low].map(|[a, b]| self.apply(Prim::Eq, &[a, b]));
            return self.apply(Prim::And, &each);
        }
        let one = Bits::new(self.terms.width(a), 1);
        let mut sum = self.combined(&[(a, one.clone()), (b, one.neg())]);
        if sum.factors.values().next().is_some_and(is_negative) {
            sum = self.combined(&[(b, one.clone()), (a, one.neg())]);
        }
        let ([added, taken], constant) = (self.sides(&sum), self.terms.constant(sum.constant.neg()));
        let other = self.terms.binary(Prim::Add, &taken, &constant);
        let atom = self.terms.equal(&added, &other);
        self.ranged(atom)
    }

    /// The upper parts and the lower parts, if `a` is extended by zeros and `b` falls apart at the same place.
    fn halves(&mut self, a: Term, b: Term) -> Option<([Term; 2], [Term; 2])> {
        let (Prim::Concat, &[high, low]) = self.terms.as_prim(a)? else { return None };
        let seam = self.terms.width(low);
        let is_split =
            matches!(self.terms.as_prim(b), Some((Prim::Concat, &[_, other])) if self.terms.width(other) == seam);
        (self.terms.as_const(high).is_some() && (is_split || self.terms.as_const(b).is_some())).then(|| {
            ([high, self.terms.extract(&b, seam, self.terms.width(high))], [low, self.terms.extract(&b, 0, seam)])
        })
    }

    /// Rounding to nearest does not mind the sign, so that is changed last.
    fn signed_conversion(&mut self, sign: FloatOp, [from, to]: [FloatFormat; 2], operand: Term) -> Term {
        let converted = self.apply(Prim::Float(FloatOp::Convert(to, Rounding::NearestEven), from), &[operand]);
        let signed = self.apply(Prim::Float(sign, to), &[converted]);
        let (is_nan, nan) =
            (self.apply(Prim::Float(FloatOp::IsNan, from), &[operand]), self.terms.constant(to.default_nan()));
        self.apply(Prim::Ite, &[is_nan, nan, signed])
    }

    /// `prim` on operands in canonical form.
    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        let (width, last) = (self.terms.width(args[0]), args[args.len() - 1]);
        let (one, constant) = (Bits::new(width, 1), self.terms.as_const(last).cloned());
        let is_extension = matches!(prim, Prim::Extract { .. } | Prim::SignExtend { .. })
            || prim == Prim::Concat && self.terms.as_const(args[0]).is_some_and(Bits::is_zero);
        let of_outcome = |canon: &mut Self, outcome| canon.apply(prim, &[&args[..args.len() - 1], &[outcome]].concat());
        let sum = match (prim, constant) {
            (Prim::Extract { low: 0, width }, _) => return self.low(last, width, DEPTH),
            (Prim::Float(FloatOp::Convert(to, Rounding::NearestEven), from), _)
                if let Some((Prim::Float(sign @ (FloatOp::Neg | FloatOp::Abs), own), &[operand])) =
                    self.terms.as_prim(last)
                    && own == from =>
            {
                return self.signed_conversion(sign, [from, to], operand);
            }
            (Prim::Float(FloatOp::FromInt { signed, rounding }, format), _) if width < WHOLE_BITS => {
                let whole = if signed {
                    self.apply(Prim::SignExtend { width: WHOLE_BITS }, &[last])
                } else {
                    self.terms.zero_extend(&last, WHOLE_BITS)
                };
                return self.terms.apply(Prim::Float(FloatOp::FromInt { signed: true, rounding }, format), &[whole]);
            }
            _ if is_extension && let Some(each) = self.each_outcome(last, of_outcome) => return each,
            _ if self.terms.width(last) == 1 => {
                return self.logic(prim, args).unwrap_or_else(|| self.terms.apply(prim, args));
            }
            (Prim::Ite, _) => {
                return self.choice([args[0], args[1], last]).unwrap_or_else(|| self.terms.apply(prim, args));
            }
            _ if width == 1 || width > 128 => return self.terms.apply(prim, args),
            (Prim::Ult | Prim::Slt, _) => return self.less(prim, args[0], last),
            (Prim::Eq, _) => return self.equal_outcomes(args[0], last).unwrap_or_else(|| self.equation(args[0], last)),
            (Prim::And, Some(mask)) if width == 64 && mask.leading_zeros() >= 32 => {
                let [low, mask] = [args[0], last].map(|it| self.low(it, 32, DEPTH));
                let masked = self.terms.and(&low, &mask);
                return self.terms.zero_extend(&masked, width);
            }
            (Prim::Add, _) => self.combined(&[(args[0], one.clone()), (last, one)]),
            (Prim::Sub, _) => self.combined(&[(args[0], one.clone()), (last, one.neg())]),
            (Prim::Mul, Some(factor)) => self.combined(&[(args[0], factor)]),
            (Prim::Mul, None) if let Some(sum) = self.distributed(args[0], last) => sum,
            _ => return self.terms.apply(prim, args),
        };
        self.cancelled(&sum).unwrap_or_else(|| self.written(sum))
    }

    /// If `term` is a shift to the left: a term of its width that has been shifted, and by how much.
    fn unshifted(&mut self, term: Term) -> Option<(Term, u32)> {
        let (Prim::Concat, &[kept, zeros]) = self.terms.as_prim(term)? else { return None };
        let (amount, width) = (self.terms.as_const(zeros).filter(|it| it.is_zero())?.width(), self.terms.width(term));
        let whole = match self.terms.as_prim(kept)? {
            (Prim::Extract { low: 0, .. }, &[whole]) if self.terms.width(whole) >= width => {
                self.terms.extract(&whole, 0, width)
            }
            (Prim::SignExtend { .. }, &[narrow]) => self.terms.apply(Prim::SignExtend { width }, &[narrow]),
            (Prim::Concat, &[high, narrow]) if self.terms.as_const(high)?.is_zero() => {
                self.terms.zero_extend(&narrow, width)
            }
            _ => return None,
        };
        Some((whole, amount)).filter(|_| width <= 128)
    }

    fn all(&mut self, roots: &[Term]) -> Vec<Term> {
        let mut pending: Vec<Term> = roots.iter().rev().copied().collect();
        while let Some(&term) = pending.last() {
            if self.forms.images.contains_key(&term) {
                pending.pop();
                continue;
            }
            let (shift, waiting) = (self.unshifted(term), pending.len());
            let operands = shift.map_or_else(|| self.terms.node(term).operands().to_vec(), |(whole, _)| vec![whole]);
            pending.extend(operands.iter().filter(|operand| !self.forms.images.contains_key(operand)));
            if pending.len() > waiting {
                continue;
            }
            let operands: Vec<Term> = operands.iter().map(|operand| self.forms.images[operand]).collect();
            let image = match (shift, self.terms.as_prim(term)) {
                (Some((_, amount)), _) => {
                    let factor = self.terms.constant(Bits::new(self.terms.width(term), 1).shl(amount));
                    self.apply(Prim::Mul, &[operands[0], factor])
                }
                (None, Some((prim, _))) => self.apply(prim, &operands),
                (None, None) => self.terms.with_operands(term, operands.into()),
            };
            self.forms.images.insert(term, image);
        }
        roots.iter().map(|root| self.forms.images[root]).collect()
    }
}
