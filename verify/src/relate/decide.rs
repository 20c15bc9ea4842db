//! Puts many small demands to the solvers, under the source's undefined behaviours.

use super::Setting;
use crate::job;
use crate::prove::canonical::Forms;
use crate::prove::{Method, NoSolver, Outcome, Query, congruence, limbs};
use crate::solver::SolverError;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use truelow_core::term::{Domain, Term, Terms};

/// For a lemma or a guess, which can be done without.
const BRIEF: Duration = Duration::from_secs(1);

/// What has been found about one graph of terms.
pub struct Memo {
    pub forms: Forms,
    /// Whether each goal has been shown to hold where an excuse does not.
    held: FxHashMap<[Term; 2], bool>,
}

pub struct Decider<'a> {
    setting: &'a Setting<'a>,
    terms: &'a mut Terms,
    memo: &'a mut Memo,
}

impl Memo {
    pub fn new(terms: &mut Terms) -> Self {
        Self { forms: Forms::new(terms), held: FxHashMap::default() }
    }

    pub fn has_proven(&self, goal: Term, excuse: Term) -> bool {
        self.held.get(&[goal, excuse]) == Some(&true)
    }
}

impl Setting<'_> {
    pub fn decider<'a>(&'a self, terms: &'a mut Terms, memo: &'a mut Memo) -> Decider<'a> {
        Decider { setting: self, terms, memo }
    }
}

fn methods(outcome: Outcome) -> Option<BTreeSet<Method>> {
    if let Outcome::Proven(methods) = outcome { Some(methods) } else { None }
}

/// A solver that has failed has given no answer.
fn answered<T>(answer: Result<T, SolverError>, none: impl FnOnce(String) -> T) -> Result<T, NoSolver> {
    match answer {
        Ok(answer) => Ok(answer),
        Err(SolverError::Failed(reason)) => Ok(none(reason)),
        Err(SolverError::Missing(advice)) => Err(NoSolver(advice)),
    }
}

impl Decider<'_> {
    fn query(&mut self, undefined: &[Term], goal: Term) -> Query {
        Query { hypotheses: undefined.iter().map(|it| self.terms.not(it)).collect(), goal }
    }

    fn time_left(&self) -> Duration {
        self.setting.prover.deadline().saturating_duration_since(Instant::now())
    }

    /// Puts the claim to the solver in this process, and then to an installed one.
    fn ask(&mut self, claim: &Query, allowance: Duration) -> Result<Outcome, NoSolver> {
        let plain = self.memo.forms.query(self.terms, claim);
        if plain.is_trivial(self.terms) {
            return Ok(Outcome::Proven([Method::Normalisation].into()));
        }
        let digest = plain.program(self.terms).digest();
        if let Some(known) = self.setting.answers.borrow().get(&digest) {
            return Ok(known.clone());
        }
        let outcome = match congruence::decide_here(self.terms, &plain, job::deadline(allowance / 2)) {
            Some(outcome) => outcome,
            None => self.ask_outside(&plain, allowance / 2)?,
        };
        if matches!(&outcome, Outcome::Proven(_))
            || matches!(&outcome, Outcome::Unknown(why) if why == congruence::UNRELATED)
        {
            self.setting.answers.borrow_mut().insert(digest, outcome.clone());
        }
        Ok(outcome)
    }

    fn ask_outside(&mut self, plain: &Query, allowance: Duration) -> Result<Outcome, NoSolver> {
        let answer = congruence::decide(self.terms, plain, &self.setting.prover.solvers, job::deadline(allowance));
        answered(answer, Outcome::Unknown)
    }

    /// How it is proven, if that is quick.
    pub fn lemma(&mut self, undefined: &[Term], goal: Term) -> Result<Option<BTreeSet<Method>>, NoSolver> {
        let claim = self.query(undefined, goal);
        job::with_share(0.25, || self.ask(&claim, BRIEF)).map(methods)
    }

    /// The same by any of the prover's methods, in this share of the time that is left.
    pub fn hard_lemma(&mut self, claim: &Query, share: f64) -> Result<Option<BTreeSet<Method>>, NoSolver> {
        job::with_share(share, || self.setting.prover.prove(self.terms, claim, &[])).map(methods)
    }

    pub fn is_polynomial(&self, equation: Term) -> Result<bool, NoSolver> {
        answered(limbs::prove(self.terms, equation, &self.setting.prover.solvers, job::deadline(BRIEF / 4)), |_| false)
    }

    pub fn surely(&mut self, undefined: &[Term], goal: Term) -> Result<bool, NoSolver> {
        Ok(self.holding(undefined, &[goal])?[0])
    }

    /// Whether a goal holds that the solver in this process has not proven. With more time it might have.
    fn holds_after_all(&mut self, undefined: &[Term], goal: Term, had_time: bool) -> Result<bool, NoSolver> {
        let is_patient = self.setting.is_patient.get();
        if had_time && !is_patient {
            return Ok(false);
        }
        let claim = self.query(undefined, goal);
        let plain = self.memo.forms.query(self.terms, &claim);
        let outcome = if had_time { self.ask(&claim, BRIEF)? } else { self.ask_outside(&plain, BRIEF)? };
        Ok(match outcome {
            Outcome::Unknown(_) => is_patient && self.hard_lemma(&claim, 0.1)?.is_some(),
            settled => matches!(settled, Outcome::Proven(_)),
        })
    }

    /// Which of `goals` are found to hold.
    pub fn holding(&mut self, undefined: &[Term], goals: &[Term]) -> Result<Vec<bool>, NoSolver> {
        let (excuse, Memo { forms, held }) = (self.terms.any(undefined), &mut *self.memo);
        let mut open = Vec::new();
        for &goal in goals {
            match self.terms.as_const(goal).map(|it| it.is_true()) {
                _ if held.contains_key(&[goal, excuse]) => {}
                Some(holds) => _ = held.insert([goal, excuse], holds),
                None if forms.is_valid(self.terms, goal) => _ = held.insert([goal, excuse], true),
                None => open.push(goal),
            }
        }
        if !open.is_empty() {
            let hypotheses = self.query(undefined, excuse).hypotheses;
            let [hypotheses, plain] = [&hypotheses, &open].map(|roots| self.memo.forms.of(self.terms, roots));
            let answers = congruence::each_here(self.terms, &hypotheses, &plain, || job::deadline(BRIEF));
            for (goal, answer) in open.into_iter().zip(answers) {
                let holds = answer == Some(true) || self.holds_after_all(undefined, goal, answer.is_some())?;
                self.memo.held.insert([goal, excuse], holds);
            }
        }
        Ok(goals.iter().map(|goal| self.memo.has_proven(*goal, excuse)).collect())
    }

    /// Whether each goal holds where none of `undefined` does. If not, gives the position of one that is in doubt.
    /// Neighbours with one number are asked together.
    pub fn all_hold(&mut self, undefined: &[Term], goals: &[(Term, usize)]) -> Result<(Outcome, usize), NoSolver> {
        let all: Vec<Term> = goals.iter().map(|(goal, _)| *goal).collect();
        let goal = self.terms.all(&all);
        let whole = self.query(undefined, goal);
        match self.ask(&whole, self.time_left().mul_f64(0.75))? {
            Outcome::Refuted(model) => {
                let failing = model.truths(self.terms, &all).iter().position(|holds| !holds).unwrap_or(0);
                Ok((Outcome::Refuted(model), failing))
            }
            proven @ Outcome::Proven(_) => Ok((proven, 0)),
            Outcome::Unknown(_) => self.each_holds(goals, |_| undefined),
        }
    }

    /// The same, group by group, and each under the undefined behaviours that `excusing` gives for its number.
    pub fn each_holds<'u>(
        &mut self,
        goals: &[(Term, usize)],
        excusing: impl Fn(usize) -> &'u [Term],
    ) -> Result<(Outcome, usize), NoSolver> {
        let all: Vec<Term> = goals.iter().map(|(goal, _)| *goal).collect();
        let (mut methods, plain) = (BTreeSet::new(), self.memo.forms.of(self.terms, &all));
        let is_open = |position: &usize| self.terms.as_const(plain[*position]).is_none_or(|it| it.is_zero());
        let open: Vec<usize> = (0..goals.len()).filter(is_open).collect();
        for group in open.chunk_by(|a, b| goals[*a].1 == goals[*b].1) {
            let goal = self.terms.all(&group.iter().map(|position| all[*position]).collect::<Vec<_>>());
            let claim = self.query(excusing(goals[group[0]].1), goal);
            let mut outcome = self.ask(&claim, self.time_left() / 8)?;
            if let Outcome::Unknown(_) = outcome {
                outcome = self.setting.prover.prove(self.terms, &claim, &[])?;
            }
            match outcome {
                Outcome::Proven(used) => methods.extend(used),
                Outcome::Refuted(model) => {
                    let failing = group.iter().find(|position| !model.truths(self.terms, &[all[**position]])[0]);
                    return Ok((Outcome::Refuted(model), *failing.unwrap_or(&group[0])));
                }
                other => return Ok((other, group[0])),
            }
        }
        Ok((Outcome::Proven(methods), 0))
    }
}
