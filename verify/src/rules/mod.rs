//! Verifies a rule on a target.
//!
//! A rule is proven when, for each instance and each float mode, its replacement refines its pattern; when every
//! `commutes` and every bound that it relies on holds; and when the real selector fires each instance on some input
//! that meets its guard.

mod claims;
mod comparison;
mod counterexample;
mod premises;
mod witness;

use crate::prove::{NoSolver, Prover};
use crate::refinement::{CONSTANT_ASSUMPTION, PRIVATE_ASSUMPTION};
use crate::report::{Finding, Report};
use premises::Premises;
use std::collections::BTreeSet;
use std::time::Instant;
use truelow_core::rule::{Instance, Rule};
use truelow_core::types::{Space, Type};
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::RuleBook;
use truelow_semantics::target::Target;

/// One chip, with a selector for each set of features under which its rules are verified.
pub struct Chip {
    selectors: Vec<Compiler>,
}

pub struct Verifier<'a> {
    prover: &'a Prover,
    premises: Premises,
}

impl Chip {
    /// `variants` are of one chip, and there is at least one.
    pub fn new(book: &RuleBook, variants: Vec<Target>) -> Self {
        Self { selectors: variants.into_iter().map(|target| Compiler::with_book(target, book)).collect() }
    }

    pub fn target(&self) -> &Target {
        self.selectors[0].target()
    }

    fn selectors_for(&self, instance: &Instance) -> Vec<&Compiler> {
        self.selectors.iter().filter(|selector| instance.applies(|feature| selector.target().has(feature))).collect()
    }

    /// The positions of the instances that can fire here.
    pub fn instances(&self, rule: &Rule) -> Vec<usize> {
        (0..rule.instances.len()).filter(|index| !self.selectors_for(&rule.instances[*index]).is_empty()).collect()
    }
}

impl<'a> Verifier<'a> {
    pub fn new(prover: &'a Prover) -> Self {
        Self { prover, premises: Premises::default() }
    }

    pub fn verify(&self, rule: &Rule, chip: &Chip) -> Result<Report, NoSolver> {
        let start = Instant::now();
        let (instances, modes) = (chip.instances(rule), chip.target().modes());
        let (mut finding, mut assumptions) = (Finding::Proven(BTreeSet::new()), BTreeSet::new());
        for position in instances.iter().copied() {
            let instance = &rule.instances[position];
            assumptions.extend(instance.operations().flat_map(|op| op.assumptions.iter().cloned()));
            for (space, assumption) in [(Space::Private, PRIVATE_ASSUMPTION), (Space::Constant, CONSTANT_ASSUMPTION)] {
                if instance.nodes.iter().any(|node| node.ty == Type::Memory(space)) {
                    assumptions.insert(assumption.to_string());
                }
            }
            let modes = claims::distinct_modes(instance, &modes);
            for mode in &modes {
                if !finding.is_refuted() {
                    finding = finding.and(claims::prove(self.prover, rule, instance, *mode)?);
                    finding = finding.and(self.premises.check(self.prover, instance, *mode)?);
                }
            }
            if matches!(finding, Finding::Proven(_))
                && let Some(fault) = witness::fault(self.prover, rule, position, &modes, &chip.selectors_for(instance))?
            {
                finding = Finding::Unknown(fault);
            }
        }
        let report = Report::new(&rule.name, finding, start.elapsed().as_secs_f64());
        Ok(Report { assumptions, target: Some(chip.target().name()), instances: Some(instances.len()), ..report })
    }
}
