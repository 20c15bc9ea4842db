//! Puts many small demands to the prover at once, under the source's undefined behaviours.

use super::Setting;
use crate::job;
use crate::prove::canonical::Forms;
use crate::prove::{Method, NoSolver, Outcome, Query, congruence, limbs};
use crate::solver::SolverError;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use truelow_core::term::{Domain, Term, Terms};

/// For a question whose answer only guides the search.
const QUICK: Duration = Duration::from_secs(2);
/// For a lemma, which can be done without.
const BRIEF: Duration = Duration::from_secs(1);

fn query(terms: &mut Terms, undefined: &[Term], goal: Term) -> Query {
    Query { hypotheses: undefined.iter().map(|it| terms.not(it)).collect(), goal }
}

impl Setting<'_> {
    /// Puts the claim to a solver as a whole.
    fn ask(
        &self,
        terms: &mut Terms,
        forms: &mut Forms,
        claim: &Query,
        allowance: Duration,
    ) -> Result<Outcome, NoSolver> {
        let plain = forms.query(terms, claim);
        if plain.is_trivial(terms) {
            return Ok(Outcome::Proven([Method::Normalisation].into()));
        }
        let digest = plain.program(terms).digest();
        if let Some(known) = self.answers.borrow().get(&digest) {
            return Ok(known.clone());
        }
        let outcome = match congruence::decide_here(terms, &plain, job::deadline(allowance / 2)) {
            Some(outcome) => outcome,
            None => self.ask_outside(terms, forms, claim, allowance / 2)?,
        };
        if matches!(&outcome, Outcome::Proven(_))
            || matches!(&outcome, Outcome::Unknown(why) if why == congruence::UNRELATED)
        {
            self.answers.borrow_mut().insert(digest, outcome.clone());
        }
        Ok(outcome)
    }

    /// How it is proven, if that is quick.
    pub fn lemma(
        &self,
        terms: &mut Terms,
        forms: &mut Forms,
        claim: &Query,
    ) -> Result<Option<BTreeSet<Method>>, NoSolver> {
        let outcome = job::with_share(0.25, || self.ask(terms, forms, claim, BRIEF))?;
        Ok(if let Outcome::Proven(methods) = outcome { Some(methods) } else { None })
    }

    /// The same, by any of the prover's methods.
    pub fn hard_lemma(&self, terms: &mut Terms, claim: &Query) -> Result<Option<BTreeSet<Method>>, NoSolver> {
        let outcome = job::with_share(0.3, || self.prover.prove(terms, claim, &[]))?;
        Ok(if let Outcome::Proven(methods) = outcome { Some(methods) } else { None })
    }

    pub fn is_polynomial(&self, terms: &Terms, equation: Term) -> Result<bool, NoSolver> {
        match limbs::prove(terms, equation, &self.prover.solvers, job::deadline(BRIEF / 4)) {
            Err(SolverError::Missing(advice)) => Err(NoSolver(advice)),
            answer => Ok(answer.unwrap_or(false)),
        }
    }

    pub fn surely(
        &self,
        terms: &mut Terms,
        forms: &mut Forms,
        undefined: &[Term],
        goal: Term,
    ) -> Result<bool, NoSolver> {
        Ok(self.holding(terms, forms, undefined, &[goal])?[0])
    }

    /// Which of `goals` are found to hold.
    pub fn holding(
        &self,
        terms: &mut Terms,
        forms: &mut Forms,
        undefined: &[Term],
        goals: &[Term],
    ) -> Result<Vec<bool>, NoSolver> {
        let excuse = terms.any(undefined);
        let known = |goal: &Term| {
            let constant = terms.as_const(*goal).map(|it| it.is_true());
            constant.or(forms.held(*goal, excuse)).or_else(|| forms.is_valid(terms, *goal).then_some(true))
        };
        let mut holding: Vec<Option<bool>> = goals.iter().map(known).collect();
        let open: Vec<usize> = (0..goals.len()).filter(|it| holding[*it].is_none()).collect();
        if !open.is_empty() {
            let (hypotheses, plain) = (query(terms, undefined, excuse).hypotheses, forms.of(terms, goals));
            let (hypotheses, plain) =
                (forms.of(terms, &hypotheses), open.iter().map(|it| plain[*it]).collect::<Vec<_>>());
            let answers = congruence::each_here(terms, &hypotheses, &plain, || job::deadline(QUICK / 2));
            for (position, answer) in open.into_iter().zip(answers) {
                let claim = query(terms, undefined, goals[position]);
                let holds = match answer {
                    Some(true) => true,
                    Some(false) if !self.is_patient.get() => false,
                    None if matches!(self.ask_outside(terms, forms, &claim, QUICK / 2)?, Outcome::Proven(_)) => true,
                    _ => self.is_patient.get() && matches!(self.thoroughly(terms, &claim)?, Outcome::Proven(_)),
                };
                forms.note(goals[position], excuse, holds);
                holding[position] = Some(holds);
            }
        }
        Ok(holding.into_iter().flatten().collect())
    }

    /// Puts the claim to an installed solver.
    fn ask_outside(
        &self,
        terms: &mut Terms,
        forms: &mut Forms,
        claim: &Query,
        allowance: Duration,
    ) -> Result<Outcome, NoSolver> {
        let claim = forms.query(terms, claim);
        match congruence::decide(terms, &claim, &self.prover.solvers, job::deadline(allowance)) {
            Ok(outcome) => Ok(outcome),
            Err(SolverError::Failed(reason)) => Ok(Outcome::Unknown(reason)),
            Err(SolverError::Missing(advice)) => Err(NoSolver(advice)),
        }
    }

    fn thoroughly(&self, terms: &mut Terms, claim: &Query) -> Result<Outcome, NoSolver> {
        job::with_share(0.1, || self.prover.prove(terms, claim, &[]))
    }

    /// Whether each goal holds where none of `undefined` does. If not, gives the position of one that is in doubt.
    /// Neighbours with one number are asked together.
    pub fn all_hold(
        &self,
        terms: &mut Terms,
        forms: &mut Forms,
        undefined: &[Term],
        goals: &[(Term, usize)],
    ) -> Result<(Outcome, usize), NoSolver> {
        let (all, start) = (goals.iter().map(|(goal, _)| *goal).collect::<Vec<_>>(), Instant::now());
        let goal = terms.all(&all);
        let (whole, left) = (query(terms, undefined, goal), self.prover.deadline().saturating_duration_since(start));
        match self.ask(terms, forms, &whole, left / 2)? {
            Outcome::Refuted(model) => {
                let failing = model.truths(terms, &all).iter().position(|holds| !holds).unwrap_or(0);
                return Ok((Outcome::Refuted(model), failing));
            }
            Outcome::Proven(methods) => return Ok((Outcome::Proven(methods), 0)),
            Outcome::Unknown(_) => {}
        }
        self.each_holds(terms, forms, goals, |_| undefined)
    }

    /// The same, group by group, and each under the undefined behaviours that `excusing` gives for its number.
    pub fn each_holds<'u>(
        &self,
        terms: &mut Terms,
        forms: &mut Forms,
        goals: &[(Term, usize)],
        excusing: impl Fn(usize) -> &'u [Term],
    ) -> Result<(Outcome, usize), NoSolver> {
        let all: Vec<Term> = goals.iter().map(|(goal, _)| *goal).collect();
        let (mut methods, plain) = (BTreeSet::new(), forms.of(terms, &all));
        let is_open = |position: &usize| terms.as_const(plain[*position]).is_none_or(|it| it.is_zero());
        let open: Vec<usize> = (0..goals.len()).filter(is_open).collect();
        for group in open.chunk_by(|a, b| goals[*a].1 == goals[*b].1) {
            let goal = terms.all(&group.iter().map(|position| all[*position]).collect::<Vec<_>>());
            let claim = query(terms, excusing(goals[group[0]].1), goal);
            let left = self.prover.deadline().saturating_duration_since(Instant::now());
            let mut outcome = self.ask(terms, forms, &claim, left / 8)?;
            if let Outcome::Unknown(_) = outcome {
                outcome = self.prover.prove(terms, &claim, &[])?;
            }
            match outcome {
                Outcome::Proven(used) => methods.extend(used),
                Outcome::Refuted(model) => {
                    let failing = group.iter().find(|position| !model.truths(terms, &[all[**position]])[0]);
                    return Ok((Outcome::Refuted(model), *failing.unwrap_or(&group[0])));
                }
                other => return Ok((other, group[0])),
            }
        }
        Ok((Outcome::Proven(methods), 0))
    }
}
