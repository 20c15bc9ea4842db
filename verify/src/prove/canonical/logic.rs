//! Comparisons, conditions and choices in canonical form.
//!
//! A choice becomes its distinct outcomes in order, each with the one condition under which it is chosen.

use super::Canon;
use super::diagram::{ALWAYS, Diagram, NEVER};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use truelow_core::bits::Bits;
use truelow_core::term::{Domain, Prim, Term};

/// A choice among more is left as it is written.
const MOST_OUTCOMES: usize = 24;
/// An equation of two choices is taken apart up to so many pairs of outcomes.
const MOST_PAIRS: usize = 64;

pub type Outcomes = BTreeMap<Term, Diagram>;

impl Canon<'_> {
    fn outcomes(&self, term: Term) -> Outcomes {
        self.forms.choices.get(&term).cloned().unwrap_or_else(|| Outcomes::from([(term, ALWAYS)]))
    }

    /// Adds those of `term`, where `condition` holds.
    fn add_outcomes(&mut self, all: &mut Outcomes, condition: Diagram, term: Term) -> Option<()> {
        for (outcome, own) in self.outcomes(term) {
            let chosen = self.forms.diagrams.and(condition, own)?;
            if chosen != NEVER {
                let known = all.entry(outcome).or_insert(NEVER);
                *known = self.forms.diagrams.or(*known, chosen)?;
            }
        }
        (all.len() <= MOST_OUTCOMES).then_some(())
    }

    fn chosen(&mut self, outcomes: Outcomes) -> Option<Term> {
        let mut each = outcomes.iter();
        let mut term = *each.next()?.0;
        for (outcome, condition) in each {
            let condition = self.forms.diagrams.term(self.terms, *condition);
            term = self.terms.ite(&condition, outcome, &term);
        }
        if outcomes.len() > 1 {
            self.forms.choices.entry(term).or_insert(outcomes);
        }
        Some(term)
    }

    pub(super) fn choice(&mut self, [condition, then, otherwise]: [Term; 3]) -> Option<Term> {
        let (holds, mut all) = (self.forms.diagrams.of(self.terms, condition), Outcomes::new());
        let fails = self.forms.diagrams.not(holds)?;
        self.add_outcomes(&mut all, holds, then)?;
        self.add_outcomes(&mut all, fails, otherwise)?;
        self.chosen(all)
    }

    /// `change` of each outcome of `term`, if that is a choice.
    pub(super) fn each_outcome(&mut self, term: Term, mut change: impl FnMut(&mut Self, Term) -> Term) -> Option<Term> {
        let mut all = Outcomes::new();
        for (outcome, condition) in self.forms.choices.get(&term)?.clone() {
            let changed = change(self, outcome);
            if self.terms.width(changed) == 1 {
                return None;
            }
            self.add_outcomes(&mut all, condition, changed)?;
        }
        self.chosen(all)
    }

    /// `None` unless one of the two is a choice.
    pub(super) fn equal_outcomes(&mut self, a: Term, b: Term) -> Option<Term> {
        let (own, others, mut any) = (self.outcomes(a), self.outcomes(b), NEVER);
        (2..=MOST_PAIRS).contains(&(own.len() * others.len())).then_some(())?;
        for ((a, first), (b, second)) in own.iter().flat_map(|own| others.iter().map(move |other| (own, other))) {
            let both = self.forms.diagrams.and(*first, *second)?;
            if both != NEVER {
                let is_equal = self.equation(*a, *b);
                let is_equal = self.forms.diagrams.of(self.terms, is_equal);
                let holds = self.forms.diagrams.and(both, is_equal)?;
                any = self.forms.diagrams.or(any, holds)?;
            }
        }
        Some(self.forms.diagrams.term(self.terms, any))
    }

    /// `test` of `term`, outcome by outcome, if that is a choice.
    pub(super) fn tested_outcomes(
        &mut self,
        term: Term,
        mut test: impl FnMut(&mut Self, Term) -> Term,
    ) -> Option<Term> {
        let mut any = NEVER;
        for (outcome, condition) in self.forms.choices.get(&term)?.clone() {
            let passes = test(self, outcome);
            let passes = self.forms.diagrams.of(self.terms, passes);
            let holds = self.forms.diagrams.and(condition, passes)?;
            any = self.forms.diagrams.or(any, holds)?;
        }
        Some(self.forms.diagrams.term(self.terms, any))
    }

    /// The operands of a comparison. A sign bit is one with zero.
    fn as_less(&mut self, term: Term) -> Option<(Prim, Term, Term)> {
        match self.terms.as_prim(term)? {
            (prim @ (Prim::Ult | Prim::Slt), &[a, b]) => Some((prim, a, b)),
            (Prim::Extract { low, width: 1 }, &[a]) if low + 1 == self.terms.width(a) => {
                Some((Prim::Slt, a, self.terms.number(low + 1, 0)))
            }
            _ => None,
        }
    }

    /// Flags say that a value is at most another as that it is less, or equal.
    fn at_most(&mut self, less: Term, equal: Term) -> Option<Term> {
        let (prim, a, b) = self.as_less(less)?;
        (self.apply(Prim::Eq, &[a, b]) == equal).then(|| {
            let is_greater = self.less(prim, b, a);
            self.apply(Prim::Not, &[is_greater])
        })
    }

    /// A constant stands on the right.
    pub(super) fn less(&mut self, prim: Prim, a: Term, b: Term) -> Term {
        let one = Bits::new(self.terms.width(a), 1);
        match [a, b].map(|it| self.terms.as_const(it).cloned()) {
            [Some(low), None] if prim.evaluate(&[&low, &low.add(&one)]).is_true() => {
                let next = self.terms.constant(low.add(&one));
                let is_at_most = self.less(prim, b, next);
                self.apply(Prim::Not, &[is_at_most])
            }
            [None, Some(high)] if prim == Prim::Ult && high == one => {
                let zero = self.terms.number(one.width(), 0);
                self.apply(Prim::Eq, &[a, zero])
            }
            [None, Some(_)] if let Some(each) = self.tested_outcomes(a, |canon, it| canon.less(prim, it, b)) => each,
            _ => {
                let atom = self.terms.binary(prim, &a, &b);
                self.ranged(atom)
            }
        }
    }

    /// Where a truth value in canonical form may fail.
    pub(super) fn failing(&mut self, goal: Term) -> Option<Diagram> {
        let holds = self.forms.diagrams.of(self.terms, goal);
        self.forms.diagrams.not(holds)
    }

    /// An atom as its diagram has it.
    pub(super) fn ranged(&mut self, atom: Term) -> Term {
        let diagram = self.forms.diagrams.of(self.terms, atom);
        self.forms.diagrams.term(self.terms, diagram)
    }

    /// Whether it follows so from the hypotheses that are only about its own atoms.
    pub(super) fn follows(&mut self, mut fails: Diagram, hypotheses: &[(Diagram, FxHashSet<usize>)]) -> bool {
        let atoms = self.forms.diagrams.support(fails);
        for (hypothesis, support) in hypotheses {
            if fails != NEVER && support.is_subset(&atoms) {
                fails = self.forms.diagrams.and(fails, *hypothesis).unwrap_or(fails);
            }
        }
        fails == NEVER
    }

    /// `None` for an operation that is not on truth values alone, or whose diagram is too large.
    pub(super) fn logic(&mut self, prim: Prim, args: &[Term]) -> Option<Term> {
        if let (Prim::Or, &[a, b]) = (prim, args)
            && let Some(comparison) = self.at_most(a, b).or_else(|| self.at_most(b, a))
        {
            return Some(comparison);
        }
        matches!(prim, Prim::Not | Prim::And | Prim::Or | Prim::Xor | Prim::Eq | Prim::Ite).then_some(())?;
        let operands: Vec<Diagram> = args.iter().map(|arg| self.forms.diagrams.of(self.terms, *arg)).collect();
        let (diagrams, first, last) = (&mut self.forms.diagrams, operands[0], operands[operands.len() - 1]);
        let diagram = match prim {
            Prim::Not => diagrams.not(first)?,
            Prim::And => diagrams.and(first, last)?,
            Prim::Or => diagrams.or(first, last)?,
            Prim::Ite => diagrams.choice(first, operands[1], last)?,
            _ => {
                let opposite = diagrams.not(last)?;
                if prim == Prim::Eq {
                    diagrams.choice(first, last, opposite)?
                } else {
                    diagrams.choice(first, opposite, last)?
                }
            }
        };
        Some(diagrams.term(self.terms, diagram))
    }
}
