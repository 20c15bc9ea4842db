//! Mutation testing of rules: no mutant that a test shows to be wrong may be proven.
//!
//! The prover's own testing is off, so that each wrong mutant reaches the proof methods.

use truelow::prove::Prover;
use truelow::report::Finding;
use truelow::rules::claims::{distinct_modes, fails_a_test, prove};
use truelow::rules::modes;
use truelow_core::bits::Bits;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Formula, Input};
use truelow_core::rule::{Condition, Instance, Rule, RuleNodeKind};
use truelow_core::term::{Domain, Prim, Terms};
use truelow_lowerings::Target;

const TRIES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Constant,
    Operands,
    Guard,
}

pub struct Mutant {
    pub change: Change,
    pub description: String,
    /// The instances that it changes.
    instances: Vec<Instance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// A test shows that it is wrong, and the prover refutes it or gives up.
    FailsATest,
    /// Only the prover shows that.
    Refuted,
    Unknown,
    /// It passes the tests and is proven: it is right too.
    Survives,
    /// A test shows that it is wrong, yet it is proven.
    FalselyProven,
}

fn plus_one(formula: &Formula) -> Formula {
    let mut terms = Terms::default();
    let value = formula.program.value(&mut terms, |terms, id, width| terms.variable(id, width));
    let one = terms.number(terms.width(value), 1);
    let sum = terms.binary(Prim::Add, &value, &one);
    Formula { program: terms.program(&[sum]), inputs: formula.inputs.clone() }
}

/// Each way to change one node.
fn changed_nodes(rule: &Rule, instance: &Instance) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    for (index, node) in instance.nodes.iter().enumerate() {
        let mut add = |change, what: String, kind| {
            let mut instance = instance.clone();
            instance.nodes[index].kind = kind;
            let description = format!("{what} in `{:.60}` {}", rule.source.excerpt(node.span), instance.label);
            mutants.push(Mutant { change, description, instances: vec![instance] });
        };
        match &node.kind {
            RuleNodeKind::Literal(bits) => {
                add(Change::Constant, "adding 1".into(), RuleNodeKind::Literal(bits.add(&Bits::new(bits.width(), 1))));
            }
            RuleNodeKind::Computed(it) => {
                add(Change::Constant, "adding 1".into(), RuleNodeKind::Computed(plus_one(it)))
            }
            RuleNodeKind::Op { op, flags, args } => {
                let types = |at: usize| (op.parameters[at].ty, instance.nodes[args[at]].ty);
                let first = 1 + usize::from(op.commutes);
                for at in (first..args.len()).filter(|at| types(at - 1) == types(*at) && args[at - 1] != args[*at]) {
                    let mut args = args.clone();
                    args.swap(at - 1, at);
                    let what = format!("swapping operands {at} and {}", at + 1);
                    add(Change::Operands, what, RuleNodeKind::Op { op: op.clone(), flags: *flags, args });
                }
            }
            _ => {}
        }
    }
    mutants
}

/// The positions of the clauses that the rule's text has.
fn clauses(instance: &Instance) -> Vec<usize> {
    (0..instance.guard.len()).filter(|at| !matches!(instance.guard[*at], Condition::Uniform(_))).collect()
}

fn without_clause(rule: &Rule, clause: usize) -> Mutant {
    let without = |instance: &Instance| {
        let mut changed = instance.clone();
        changed.guard.remove(clauses(instance)[clause]);
        changed
    };
    let first = &rule.instances()[0];
    let read: Vec<usize> = match &first.guard[clauses(first)[clause]] {
        Condition::Holds(formula) => {
            formula.used_inputs().filter_map(|it| if let Input::Bits(node) = it { Some(node) } else { None }).collect()
        }
        Condition::NotPoison(node) | Condition::OneUse(node) | Condition::Uniform(node) => vec![*node],
    };
    let names: Vec<&str> = read.iter().filter_map(|node| first.nodes[*node].name.as_deref()).collect();
    let description = format!("dropping clause {} of the guard, on [{}]", clause + 1, names.join(", "));
    Mutant { change: Change::Guard, description, instances: rule.instances().iter().map(without).collect() }
}

/// The rule without each clause of its guard, and up to `each` mutants of either other kind.
pub fn mutants(rule: &Rule, each: usize, seed: u64) -> Vec<Mutant> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut instances: Vec<&Instance> = rule.instances().iter().collect();
    random.shuffle(&mut instances);
    let mut changed: Vec<Mutant> = instances.into_iter().take(each).flat_map(|it| changed_nodes(rule, it)).collect();
    random.shuffle(&mut changed);
    let (constants, operands): (Vec<_>, Vec<_>) = changed.into_iter().partition(|it| it.change == Change::Constant);
    let guards = (0..clauses(&rule.instances()[0]).len()).map(|clause| without_clause(rule, clause));
    guards.chain(constants.into_iter().take(each)).chain(operands.into_iter().take(each)).collect()
}

impl Mutant {
    pub fn fate(&self, rule: &Rule, prover: &Prover) -> Fate {
        let cases = self.instances.iter().flat_map(|instance| {
            let is_host = |it: &Target| it.admits(instance) || it.has("x86") && it.fitted_to(instance).is_some();
            let modes: Vec<FloatMode> = Target::all().into_iter().filter(is_host).flat_map(|it| it.modes()).collect();
            distinct_modes(instance, &modes).into_iter().map(move |mode| (instance, mode))
        });
        let cases: Vec<_> = cases.collect();
        let finding = |(instance, mode): &(&Instance, FloatMode)| {
            prove(prover, rule, instance, *mode).unwrap_or_else(|error| panic!("{error}"))
        };
        if let Some(case) = cases.iter().find(|(instance, mode)| fails_a_test(rule, instance, *mode, TRIES)) {
            let all: Vec<_> = cases.iter().filter(|it| std::ptr::eq(it.0, case.0)).map(|(_, mode)| *mode).collect();
            let jointly = modes::prove(prover, case.0, &all).unwrap_or_else(|error| panic!("{error}"));
            let is_proven = jointly.is_some() || matches!(finding(case), Finding::Proven(_));
            return if is_proven { Fate::FalselyProven } else { Fate::FailsATest };
        }
        match cases.iter().map(finding).find(|finding| !matches!(finding, Finding::Proven(_))) {
            None => Fate::Survives,
            Some(Finding::Refuted(..)) => Fate::Refuted,
            Some(_) => Fate::Unknown,
        }
    }
}

/// One that tries to prove a claim without testing it first.
pub fn trusting_prover(seconds: u64) -> Prover {
    let mut prover = crate::prover(seconds);
    prover.tests_first = false;
    prover
}
