//! Proves that one instance refines its pattern in one mode, with the help of its hints.

use super::comparison::{Comparison, Unknown, compare, evaluate, tries_every_choice};
use super::counterexample::replay;
use crate::prove::sample::Sampler;
use crate::prove::{Model, NoSolver, Outcome, Prover, Query};
use crate::refinement::{replayed, unconfirmed};
use crate::report::Finding;
use std::collections::BTreeSet;
use truelow_core::mode::{FloatMode, ModeBit};
use truelow_core::operation::{Formula, Input};
use truelow_core::rule::{Hint, Instance, Rule};
use truelow_core::term::{Domain, Term, Terms};

/// An instance run on terms.
pub struct Symbolic {
    pub terms: Terms,
    /// What each variable stands for.
    pub unknowns: Vec<Unknown>,
    pub comparison: Comparison<Term>,
}

impl Symbolic {
    pub fn new(instance: &Instance, mode: FloatMode) -> Self {
        let (mut terms, mut unknowns) = (Terms::default(), Vec::new());
        let comparison = compare(instance, mode, &mut terms, |terms, unknown, width| {
            terms.variable(number_of(&mut unknowns, unknown), width)
        });
        Self { terms, unknowns, comparison }
    }

    pub fn variable(&self, unknown: Unknown) -> Option<u32> {
        self.unknowns.iter().position(|known| *known == unknown).map(|id| id as u32)
    }

    /// The values of the instance's `try` hints.
    pub fn seeds(&self, instance: &Instance) -> Vec<Model> {
        seeds(&self.unknowns, instance)
    }

    /// The [`cases`] of its claim.
    pub(super) fn cases(
        &mut self,
        instance: &Instance,
        mode: FloatMode,
        decide: impl FnMut(&mut Terms, &Query) -> Result<Outcome, NoSolver>,
    ) -> Result<(Finding, Vec<Query>), NoSolver> {
        let Self { terms, comparison, .. } = self;
        let goal = goal(terms, comparison, instance);
        let query = Query { hypotheses: comparison.hypotheses(terms, instance, mode), goal };
        cases(terms, instance, query, |terms, _, formula| evaluate(formula, terms, mode, &comparison.values), decide)
    }
}

/// The position of `unknown`, which is added if it is new.
pub(super) fn number_of(unknowns: &mut Vec<Unknown>, unknown: Unknown) -> u32 {
    let position = unknowns.iter().position(|known| *known == unknown).unwrap_or_else(|| {
        unknowns.push(unknown);
        unknowns.len() - 1
    });
    position as u32
}

pub(super) fn seeds(unknowns: &[Unknown], instance: &Instance) -> Vec<Model> {
    let seed = |values: &[(usize, _)]| {
        let id = |leaf: usize| unknowns.iter().position(|known| *known == Unknown::Bits(leaf));
        let variable = |(leaf, bits): &(usize, _)| Some((id(*leaf)? as u32, Clone::clone(bits)));
        Model { variables: values.iter().filter_map(variable).collect(), ..Model::default() }
    };
    let tried = |hint: &Hint| if let Hint::Try(values) = hint { Some(seed(values)) } else { None };
    instance.hints.iter().filter_map(tried).collect()
}

/// What a mode answers to all that the instance asks of it. Modes with the same answers have one claim.
pub(super) fn answers(instance: &Instance) -> impl Fn(FloatMode) -> Vec<bool> {
    let mut asked: Vec<ModeBit> = Vec::new();
    for input in instance.formulas().iter().flat_map(|formula| &formula.inputs) {
        if let Input::Mode(bit) = input
            && !asked.contains(bit)
        {
            asked.push(*bit);
        }
    }
    move |mode| asked.iter().map(|bit| mode.bit(*bit)).collect()
}

/// One mode for each way in which `modes` can answer what the instance asks of the mode.
pub fn distinct_modes(instance: &Instance, modes: &[FloatMode]) -> Vec<FloatMode> {
    let (answers, mut seen) = (answers(instance), BTreeSet::new());
    modes.iter().copied().filter(|mode| seen.insert(answers(*mode))).collect()
}

/// Whether the interpreter shows the instance to be wrong on one of `tries` inputs that meet its guard.
pub fn fails_a_test(rule: &Rule, instance: &Instance, mode: FloatMode, tries: usize) -> bool {
    let mut symbolic = Symbolic::new(instance, mode);
    let Symbolic { terms, comparison, .. } = &mut symbolic;
    let hypotheses = comparison.hypotheses(terms, instance, mode);
    // The goal only tells the sampler of the variables and constants. The replay decides.
    let query = Query { hypotheses, goal: goal(terms, comparison, instance) };
    let mut sampler = Sampler::new(&symbolic.terms, &query, &symbolic.seeds(instance));
    (0..tries)
        .filter_map(|_| sampler.draw())
        .any(|mut it| replay(rule, instance, mode, &symbolic, &mut it.model).is_some())
}

pub(crate) fn goal<D: Domain>(terms: &mut D, comparison: &Comparison<D::Value>, instance: &Instance) -> D::Value {
    let mut goals = vec![comparison.target_is_defined(terms, instance), comparison.result_is_allowed(terms)];
    goals.extend(comparison.probes.iter().map(|probe| comparison.footprint_is_kept(terms, probe)));
    terms.all(&goals)
}

pub(super) fn normalises(terms: &mut Terms, query: &Query) -> bool {
    query.simplified(terms).slices(terms).iter().all(|slice| slice.is_trivial(terms))
}

pub(super) fn is_evident(instance: &Instance, mode: FloatMode) -> bool {
    let Symbolic { terms, comparison, .. } = &mut Symbolic::new(instance, mode);
    let goal = goal(terms, comparison, instance);
    let query = Query { hypotheses: comparison.hypotheses(terms, instance, mode), goal };
    normalises(terms, &query)
}

/// What `decide` makes of the lemmas, and the claims that together are `query`: one for each case of the splits, with the
/// proven lemmas as hypotheses. `value_of` is given the position of a hint among those that have a formula.
pub(super) fn cases(
    terms: &mut Terms,
    instance: &Instance,
    mut query: Query,
    mut value_of: impl FnMut(&mut Terms, usize, &Formula) -> Term,
    mut decide: impl FnMut(&mut Terms, &Query) -> Result<Outcome, NoSolver>,
) -> Result<(Finding, Vec<Query>), NoSolver> {
    let mut position = 0;
    let mut value_of = |terms: &mut Terms, formula| {
        position += 1;
        value_of(terms, position - 1, formula)
    };
    let mut finding = Finding::Proven(BTreeSet::new());
    let mut cases = vec![terms.truth(true)];
    for (number, hint) in (1..).zip(&instance.hints) {
        match hint {
            Hint::Lemma(formula) => {
                let lemma = Query { hypotheses: query.hypotheses.clone(), goal: value_of(terms, formula) };
                match decide(terms, &lemma)? {
                    Outcome::Proven(methods) => {
                        finding = finding.and(Finding::Proven(methods));
                        query.hypotheses.push(lemma.goal);
                    }
                    Outcome::Refuted(_) => {
                        finding = finding.and(Finding::Unknown(format!("hint {number} is a false lemma")))
                    }
                    Outcome::Unknown(reason) => {
                        finding = finding.and(Finding::Unknown(format!("hint {number}: {reason}")))
                    }
                }
            }
            Hint::Split(formula) => {
                let value = value_of(terms, formula);
                let width = terms.width(value);
                let mut finer = Vec::new();
                for (case, each) in cases.iter().flat_map(|case| (0..1 << width).map(move |each| (case, each))) {
                    let each = terms.number(width, each);
                    let is_each = terms.equal(&value, &each);
                    finer.push(terms.and(case, &is_each));
                }
                cases = finer;
            }
            Hint::Try(_) => {}
        }
    }
    let with = |case| Query { hypotheses: query.hypotheses.iter().copied().chain([case]).collect(), goal: query.goal };
    Ok((finding, cases.into_iter().map(with).collect()))
}

pub fn prove(prover: &Prover, rule: &Rule, instance: &Instance, mode: FloatMode) -> Result<Finding, NoSolver> {
    let mut symbolic = Symbolic::new(instance, mode);
    let seeds = symbolic.seeds(instance);
    let (mut finding, cases) = symbolic.cases(instance, mode, |terms, lemma| prover.prove(terms, lemma, &seeds))?;
    for case in cases {
        match prover.prove(&mut symbolic.terms, &case, &seeds)? {
            Outcome::Proven(methods) => finding = finding.and(Finding::Proven(methods)),
            Outcome::Unknown(reason) => {
                return Ok(Finding::Unknown([&instance.label[..], &reason].join(": ").trim_start_matches(": ").into()));
            }
            Outcome::Refuted(_) if !tries_every_choice(instance.root_operation()) => {
                return Ok(Finding::Unknown(
                    "the result matches none of the root's choices that were tried".to_string(),
                ));
            }
            Outcome::Refuted(model) => {
                return Ok(match replayed(&model, |model| replay(rule, instance, mode, &symbolic, model)) {
                    Some((counterexample, depends)) => Finding::Refuted(counterexample.into(), depends),
                    None => Finding::Unknown(unconfirmed(&model)),
                });
            }
        }
    }
    Ok(finding)
}
