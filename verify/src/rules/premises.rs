//! Proves what a rule takes from its definitions: that operands declared to commute do, and that the bound of each
//! opaque function can be met, so that assuming it is no contradiction.

use crate::prove::{Model, NoSolver, Outcome, Prover, Query};
use crate::report::Finding;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Invocation, Operation, Scalar, Value};
use truelow_core::rule::Instance;
use truelow_core::term::{Bound, Domain, Opaque, Term, Terms};

type Subject = (Arc<Operation>, FloatMode);

/// Why the premises of each operation in each mode fail, if they do.
#[derive(Default)]
pub struct Premises(Mutex<FxHashMap<Subject, Option<String>>>);

impl Premises {
    pub fn check(&self, prover: &Prover, instance: &Instance, mode: FloatMode) -> Result<Finding, NoSolver> {
        for op in instance.operations() {
            let key = (op.clone(), mode);
            let known = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
            let fault = known.map_or_else(|| fault(prover, op, mode), Ok)?;
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(key, fault.clone());
            if let Some(fault) = fault {
                return Ok(Finding::Unknown(fault));
            }
        }
        Ok(Finding::Proven(BTreeSet::new()))
    }
}

fn fault(prover: &Prover, op: &Operation, mode: FloatMode) -> Result<Option<String>, NoSolver> {
    let mut claims = Vec::new();
    if op.commutes {
        claims.push((format!("`{op}` is declared to commute"), commutation(op, mode)));
    }
    for function in op.opaque_functions() {
        let subject = format!("the proof may be vacuous: the witness of `{}` must meet its bound", function.name);
        claims.extend(function.bound.as_ref().map(|bound| (subject, witness_meets(function, bound))));
    }
    for (subject, Claim { mut terms, query, operands }) in claims {
        match prover.prove(&mut terms, &query, &[])? {
            Outcome::Proven(_) => {}
            Outcome::Refuted(model) => {
                return Ok(Some(format!("{subject}, which is false for {}", show(&terms, &operands, &model))));
            }
            Outcome::Unknown(reason) => return Ok(Some(format!("{subject}, which is not proven: {reason}"))),
        }
    }
    Ok(None)
}

struct Claim {
    terms: Terms,
    query: Query,
    operands: Vec<Term>,
}

fn show(terms: &Terms, operands: &[Term], model: &Model) -> String {
    let values = terms.program(operands).run(&mut model.world.clone(), |_, id, width| model.variable(id, width));
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn witness_meets(function: &Opaque, bound: &Bound) -> Claim {
    let mut terms = Terms::default();
    let operands: Vec<Term> = function.parameter_widths.iter().map(|width| terms.fresh(*width)).collect();
    let ideal = bound.ideal(&mut terms, &operands);
    let goal = bound.admits(&mut terms, &operands, &ideal);
    Claim { terms, query: Query { hypotheses: Vec::new(), goal }, operands }
}

/// With the same flags and choices, both orders have the same outcome.
fn commutation(op: &Operation, mode: FloatMode) -> Claim {
    let mut terms = Terms::default();
    let operands: Vec<Term> = op.parameters.iter().map(|parameter| terms.fresh(parameter.ty.width())).collect();
    let args: Vec<_> =
        operands.iter().map(|bits| Value::Scalar(Scalar { bits: *bits, poison: terms.fresh(1) })).collect();
    let flags: Vec<_> = op.flags.each().map(|(flag, _)| (flag, terms.fresh(1))).collect();
    let choices: Vec<Term> = op.choices.iter().map(|width| terms.fresh(*width)).collect();
    let reached = terms.truth(true);
    let [straight, swapped] = [0, 1].map(|first| {
        let mut args: Vec<&Value<Term>> = args.iter().collect();
        args.swap(0, first);
        op.apply(&mut terms, &Invocation { args: &args, flags: &flags, choices: &choices, mode, reached: &reached })
    });
    let mut goals = vec![terms.equal(&straight.undefined, &swapped.undefined)];
    for (a, b) in straight.values.iter().zip(&swapped.values) {
        let (a, b) = (a.scalar(), b.scalar());
        let same_bits = terms.equal(&a.bits, &b.bits);
        goals.extend([terms.equal(&a.poison, &b.poison), terms.or(&a.poison, &same_bits)]);
    }
    let goal = terms.all(&goals);
    Claim { terms, query: Query { hypotheses: Vec::new(), goal }, operands }
}
