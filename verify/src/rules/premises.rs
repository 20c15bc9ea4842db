//! Proves the premises of a claim: what it takes from its definitions. [`Claim::premises`] lists them.

use crate::prove::{Model, NoSolver, Outcome, Prover, Query};
use crate::report::Finding;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use truelow_core::mode::FloatMode;
use truelow_core::operation::{self, Invocation, Operation, Scalar, Value};
use truelow_core::rule::{Rule, RuleNodeKind};
use truelow_core::term::{Domain, Opaque, Term, Terms};
use truelow_core::types::Type;
use truelow_lowerings::internal::{Claim, Premise};

/// Why each premise in each mode fails, if it does.
#[derive(Default)]
pub struct Premises(Mutex<FxHashMap<(Premise, FloatMode), Option<String>>>);

impl Premises {
    pub fn check(&self, prover: &Prover, rule: &Rule, claim: Claim<'_>) -> Result<Finding, NoSolver> {
        for premise in claim.premises() {
            let key = (premise, claim.mode);
            let known = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
            let fault = match known {
                Some(fault) => fault,
                None => fault(prover, &key.0, claim.mode)?,
            };
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(key.clone(), fault.clone());
            if let Some(fault) = fault
                && !holds_without(prover, rule, claim, &key.0)?
            {
                return Ok(Finding::Unknown(fault));
            }
        }
        Ok(Finding::Proven(BTreeSet::new()))
    }
}

/// A user's definition may be simpler than the chip, as in its NaNs. That does no harm if the claim also holds of the
/// built-in one.
fn holds_without(prover: &Prover, rule: &Rule, claim: Claim<'_>, premise: &Premise) -> Result<bool, NoSolver> {
    let Premise::Agrees { own, built_in } = premise else { return Ok(false) };
    if claim.instance.operations().any(|op| op.repeats.as_ref() == Some(own)) {
        return Ok(false);
    }
    let mut instance = claim.instance.clone();
    for node in &mut instance.nodes {
        if let RuleNodeKind::Op { op, .. } = &mut node.kind
            && op == own
        {
            *op = built_in.clone();
        }
    }
    Ok(matches!(super::claims::prove(prover, rule, &instance, claim.mode)?, Finding::Proven(_)))
}

/// Whether normalisation alone shows every premise.
pub fn are_evident(claim: Claim<'_>) -> bool {
    claim.premises().iter().all(|premise| {
        let mut obligation = Obligation::new(premise, claim.mode);
        super::claims::normalises(&mut obligation.terms, &Query { hypotheses: Vec::new(), goal: obligation.goal })
    })
}

fn fault(prover: &Prover, premise: &Premise, mode: FloatMode) -> Result<Option<String>, NoSolver> {
    let subject = match premise {
        Premise::Commutes(op) => format!("`{op}` is declared to commute"),
        Premise::BoundIsMet(function) => {
            format!("the proof may be vacuous: the witness of `{}` must meet its bound", function.name)
        }
        Premise::IsWriteMask(op) => format!("`{op}` is declared to do just what a write mask does"),
        Premise::Agrees { own, built_in } => {
            format!("`{own}` is written like the built-in `{}`, so it must give the same results", built_in.name)
        }
    };
    let Obligation { mut terms, goal, operands } = Obligation::new(premise, mode);
    let outcome = prover.prove(&mut terms, &Query { hypotheses: Vec::new(), goal }, &[]);
    // A user's definition is an assumption, which only a counterexample overturns.
    if matches!(premise, Premise::Agrees { .. }) && !matches!(outcome, Ok(Outcome::Refuted(_))) {
        return Ok(None);
    }
    Ok(match outcome? {
        Outcome::Proven(_) => None,
        Outcome::Refuted(model) => Some(format!("{subject}, which is false for {}", show(&terms, &operands, &model))),
        Outcome::Unknown(reason) => Some(format!("{subject}, which is not proven: {reason}")),
    })
}

fn show(terms: &Terms, operands: &[Term], model: &Model) -> String {
    let values = terms.program(operands).run(&mut model.world.clone(), |_, id, width| model.variable(id, width));
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// `goal` must be true for all values of the variables, of which `operands` are shown.
struct Obligation {
    terms: Terms,
    goal: Term,
    operands: Vec<Term>,
}

impl Obligation {
    fn new(premise: &Premise, mode: FloatMode) -> Self {
        let mut terms = Terms::default();
        let goal = terms.truth(true);
        let mut this = Self { terms, goal, operands: Vec::new() };
        match premise {
            Premise::Commutes(op) => this.commutation(op, mode),
            Premise::BoundIsMet(function) => this.witness_meets_bound(function),
            Premise::IsWriteMask(op) => this.write_mask(op, mode),
            Premise::Agrees { own, built_in } => this.agreement(own, built_in, mode),
        }
        this
    }

    fn demand(&mut self, goal: Term) {
        self.goal = self.terms.and(&self.goal, &goal);
    }

    fn demand_equal(&mut self, a: Term, b: Term) {
        let is_equal = self.terms.equal(&a, &b);
        self.demand(is_equal);
    }

    fn fresh_operands(&mut self, op: &Operation) {
        self.operands = op.parameters.iter().map(|parameter| self.terms.fresh(parameter.ty.width())).collect();
    }

    /// An instruction on `operands`, with any choices.
    fn run(&mut self, op: &Operation, operands: &[Term], mode: FloatMode) -> operation::Outcome<Term> {
        let terms = &mut self.terms;
        let args: Vec<_> = operands.iter().map(|bits| Value::Scalar(Scalar::defined(terms, *bits))).collect();
        let choices: Vec<Term> = op.choices.iter().map(|width| terms.fresh(*width)).collect();
        let reached = terms.truth(true);
        let args: Vec<_> = args.iter().collect();
        op.apply(terms, &Invocation { args: &args, flags: &[], choices: &choices, mode, reached: &reached })
    }

    fn witness_meets_bound(&mut self, function: &Opaque) {
        let Some(bound) = &function.bound else { return };
        self.operands = function.parameter_widths.iter().map(|width| self.terms.fresh(*width)).collect();
        let ideal = bound.ideal(&mut self.terms, &self.operands);
        self.goal = bound.admits(&mut self.terms, &self.operands, &ideal);
    }

    /// With the same flags and choices, both orders have the same outcome.
    fn commutation(&mut self, op: &Operation, mode: FloatMode) {
        self.fresh_operands(op);
        let terms = &mut self.terms;
        let args: Vec<_> =
            self.operands.iter().map(|bits| Value::Scalar(Scalar { bits: *bits, poison: terms.fresh(1) })).collect();
        let flags: Vec<_> = op.flags.each().map(|(flag, _)| (flag, terms.fresh(1))).collect();
        let choices: Vec<Term> = op.choices.iter().map(|width| terms.fresh(*width)).collect();
        let reached = terms.truth(true);
        let [straight, swapped] = [0, 1].map(|first| {
            let mut args: Vec<&Value<Term>> = args.iter().collect();
            args.swap(0, first);
            op.apply(terms, &Invocation { args: &args, flags: &flags, choices: &choices, mode, reached: &reached })
        });
        let mut goals = vec![terms.equal(&straight.undefined, &swapped.undefined)];
        for (a, b) in straight.values.iter().zip(&swapped.values) {
            let (a, b) = (a.scalar(), b.scalar());
            let same_bits = terms.equal(&a.bits, &b.bits);
            goals.extend([terms.equal(&a.poison, &b.poison), terms.or(&a.poison, &same_bits)]);
        }
        self.goal = terms.all(&goals);
    }

    /// Its operands are what the masked-off lanes keep, unless that is zero; the new value; and the mask.
    fn write_mask(&mut self, op: &Operation, mode: FloatMode) {
        let ty = op.result();
        let types: Vec<Type> = op.parameters.iter().map(|parameter| parameter.ty).collect();
        if ty.is_memory() || op.results.len() > 1 || types != [ty, ty, Type::Mask] && types != [ty, Type::Mask] {
            self.goal = self.terms.truth(false);
            return;
        }
        self.fresh_operands(op);
        let mut operands = self.operands.clone();
        let found = self.run(op, &operands, mode).values[0].scalar().bits;
        if operands.len() == 2 {
            operands.insert(0, self.terms.number(ty.width(), 0));
        }
        let lane = Type::Int(ty.width());
        let masking = truelow_semantics::definitions().operation("x86.write_mask", &[lane, lane, Type::I1], None);
        let masking = masking.expect("a lane of any width can be masked");
        let wanted = self.run(&masking, &operands, mode).values[0].scalar().bits;
        self.demand_equal(found, wanted);
    }

    /// Only where both say exactly what the chip does can they be seen to differ. Elsewhere the user's is assumed.
    fn agreement(&mut self, own: &Operation, built_in: &Operation, mode: FloatMode) {
        let is_exact =
            |op: &Operation| !op.has_choice(mode) && op.memory.is_none() && op.opaque_functions().next().is_none();
        if !is_exact(own) || !is_exact(built_in) {
            return;
        }
        self.fresh_operands(own);
        let operands = self.operands.clone();
        let [found, wanted] = [own, built_in].map(|op| self.run(op, &operands, mode));
        for (a, b) in found.values.iter().zip(&wanted.values) {
            self.demand_equal(a.scalar().bits, b.scalar().bits);
        }
        self.goal = self.terms.any(&[found.undefined, wanted.undefined, self.goal]);
    }
}
