//! Proves an instance in several float modes at once, with variables for the bits in which the modes differ.
//!
//! A solver then works through the arithmetic once, and not once for each mode. Only a proof counts: after any other
//! outcome the modes are taken one by one.

use super::claims::{self, Symbolic, goal, number_of};
use super::comparison::{Unknown, compare, evaluate};
use super::tape::{self, Tape};
use crate::job;
use crate::prove::{Method, NoSolver, Outcome, Prover, Query};
use crate::report::Finding;
use std::collections::BTreeSet;
use truelow_core::mode::FloatMode;
use truelow_core::rule::{Hint, Instance};
use truelow_core::term::{Term, Terms};

/// The claim of an instance in all of some modes.
struct Joint {
    terms: Terms,
    /// What the first variables stand for. The others are bits of the mode.
    unknowns: Vec<Unknown>,
    query: Query,
    /// The value of each `lemma` and `split`.
    hints: Vec<Term>,
}

impl Joint {
    fn new(instance: &Instance, modes: &[FloatMode]) -> Option<Self> {
        let (mut unknowns, mut tapes, mut outputs) = (Vec::new(), Vec::new(), BTreeSet::new());
        for &mode in modes {
            let mut tape = Tape::default();
            let comparison = compare(instance, mode, &mut tape, |tape, unknown, width| {
                tape.variable(number_of(&mut unknowns, unknown), width)
            });
            let goal = goal(&mut tape, &comparison, instance);
            let hypotheses = comparison.hypotheses(&mut tape, instance, mode);
            let value = |hint: &Hint| match hint {
                Hint::Lemma(formula) | Hint::Split(formula) => {
                    Some(evaluate(formula, &mut tape, mode, &comparison.values))
                }
                Hint::Try(_) => None,
            };
            outputs.insert((goal, hypotheses, instance.hints.iter().filter_map(value).collect::<Vec<_>>()));
            tapes.push(tape);
        }
        let (goal, hypotheses, hints) = outputs.pop_first().filter(|_| outputs.is_empty())?;
        let mut terms = Terms::default();
        let tape::Played { values, is_a_run } = tape::play(&mut terms, &tapes)?;
        let hypotheses = hypotheses.iter().map(|step| values[*step]).chain([is_a_run]).collect();
        let hints = hints.iter().map(|step| values[*step]).collect();
        Some(Self { terms, unknowns, query: Query { hypotheses, goal: values[goal] }, hints })
    }
}

/// Whether normalisation leaves different things to prove in two of the modes, and one of them is not easy.
fn is_worth_joining(prover: &Prover, instance: &Instance, modes: &[FloatMode]) -> Result<bool, NoSolver> {
    let (mut seen, mut differ) = (BTreeSet::new(), false);
    for &mode in modes {
        let (mut symbolic, mut parts) = (Symbolic::new(instance, mode), BTreeSet::new());
        let mut note = |terms: &mut Terms, query: &Query| {
            parts.extend(prover.survey(terms, query));
            Ok(Outcome::Proven(BTreeSet::new()))
        };
        for case in symbolic.cases(instance, mode, &mut note)?.1 {
            note(&mut symbolic.terms, &case)?;
        }
        differ |= !seen.is_empty() && !parts.is_subset(&seen);
        seen.extend(parts);
        if differ && seen.iter().any(|(_, is_easy)| !is_easy) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The methods that prove the instance in all of `modes`, if one attempt does.
pub fn prove(prover: &Prover, instance: &Instance, modes: &[FloatMode]) -> Result<Option<BTreeSet<Method>>, NoSolver> {
    if modes.len() < 2 || !is_worth_joining(prover, instance, modes)? {
        return Ok(None);
    }
    let Some(Joint { mut terms, unknowns, query, hints }) = Joint::new(instance, modes) else { return Ok(None) };
    let seeds = claims::seeds(&unknowns, instance);
    let decide = |terms: &mut Terms, query: &Query| prover.prove(terms, query, &seeds);
    job::with_half_the_time(|| {
        let (finding, cases) = claims::cases(&mut terms, instance, query, |_, position, _| hints[position], decide)?;
        let Finding::Proven(mut methods) = finding else { return Ok(None) };
        for case in cases {
            let Outcome::Proven(used) = decide(&mut terms, &case)? else { return Ok(None) };
            methods.extend(used);
        }
        Ok(Some(methods))
    })
}
