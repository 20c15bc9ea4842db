//! Verifies a rule on a target.
//!
//! A rule is proven when, for each instance and each float mode, its replacement refines its pattern; when each
//! premise of that claim holds; and when the real selector fires each instance on some input
//! that meets its guard.

pub mod claims;
pub(crate) mod comparison;
mod counterexample;
mod earlier;
pub mod modes;
mod premises;
pub mod tape;
pub mod text;
mod widths;
pub mod witness;

pub use earlier::Earlier;

use crate::prove::{Method, NoSolver, Prover};
use crate::refinement::{CONSTANT_ASSUMPTION, PRIVATE_ASSUMPTION};
use crate::report::{Finding, Report};
use premises::Premises;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use truelow_core::mode::FloatMode;
use truelow_core::rule::{Instance, Rule};
use truelow_core::types::{Space, Type};
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::{Claim, RuleBook, is_users};
use truelow_semantics::target::Target;
use witness::Witness;

/// One chip, with a selector for each set of features under which its rules are verified.
pub struct Chip<'a> {
    book: &'a RuleBook,
    target: Target,
    /// The choices of features, or none for x86 with any extensions.
    variants: Vec<Target>,
    selectors: Mutex<Vec<Arc<Compiler>>>,
}

pub struct Verifier<'a> {
    prover: &'a Prover,
    premises: Premises,
}

/// What earlier chips have shown of one instance.
#[derive(Default)]
struct Shown<'r> {
    /// How it was proven to refine its pattern, by the [answers](claims::answers) of the mode. No chip bears on that.
    refinements: FxHashMap<Vec<bool>, BTreeSet<Method>>,
    /// An input on which it has fired.
    witness: Option<Witness<'r>>,
}

/// Whether normalisation alone proves the claim with its premises. This needs no solver, and no more time than reading.
pub fn is_evident(claim: Claim<'_>) -> bool {
    claims::is_evident(claim.instance, claim.mode) && premises::are_evident(claim)
}

impl<'a> Chip<'a> {
    /// With `is_exact` it has just the features of `target`, and otherwise any that it can be given.
    pub fn new(book: &'a RuleBook, target: Target, is_exact: bool) -> Self {
        let variants = match (is_exact, target.has("x86")) {
            (true, _) => vec![target.clone()],
            (false, true) => Vec::new(),
            (false, false) => target.variants(),
        };
        Self { book, target, variants, selectors: Mutex::default() }
    }

    /// Its book with `rule` in the place of the one of that name.
    pub fn book_with(&self, rule: &Arc<Rule>) -> RuleBook {
        let mut book = self.book.clone();
        book.rules.iter_mut().filter(|old| old.name == rule.name).for_each(|old| *old = rule.clone());
        book
    }

    pub fn in_book<'b>(&self, book: &'b RuleBook) -> Chip<'b> {
        Chip { book, target: self.target.clone(), variants: self.variants.clone(), selectors: Mutex::default() }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Whether both stand for the same choices of features, so that one's reports serve the other.
    pub fn is_like(&self, other: &Self) -> bool {
        self.variants.is_empty() && other.variants.is_empty()
    }

    /// Where the instance can fire.
    fn hosts(&self, instance: &Instance) -> Vec<Target> {
        if self.variants.is_empty() {
            return self.target.fitted_to(instance).into_iter().collect();
        }
        self.variants.iter().filter(|variant| variant.admits(instance)).cloned().collect()
    }

    fn selectors_for(&self, instance: &Instance) -> Vec<Arc<Compiler>> {
        let mut made = self.selectors.lock().unwrap_or_else(PoisonError::into_inner);
        let selector = |host: Target| {
            made.iter().find(|selector| *selector.target() == host).cloned().unwrap_or_else(|| {
                made.push(Compiler::with_book(host, self.book).into());
                made[made.len() - 1].clone()
            })
        };
        self.hosts(instance).into_iter().map(selector).collect()
    }

    /// The positions of the instances that can fire here.
    pub fn instances(&self, rule: &Rule) -> Vec<usize> {
        (0..rule.instances().len()).filter(|index| !self.hosts(&rule.instances()[*index]).is_empty()).collect()
    }
}

impl<'a> Verifier<'a> {
    pub fn new(prover: &'a Prover) -> Self {
        Self { prover, premises: Premises::default() }
    }

    /// A report for each chip on which the rule can fire.
    pub fn verify_on_each(&self, rule: &Rule, chips: &[Chip<'_>]) -> Result<Vec<Report>, NoSolver> {
        let (mut reports, mut shown) = (Vec::new(), FxHashMap::default());
        let mut kinds: Vec<_> = chips.chunk_by(Chip::is_like).enumerate().collect();
        // The proof for a chip with many modes also serves those that have some of them.
        kinds.sort_by_cached_key(|(_, alike)| Reverse(alike[0].target.modes().len()));
        for (place, alike) in kinds {
            let instances = alike[0].instances(rule);
            if instances.is_empty() {
                continue;
            }
            let verify = || self.verify_after(rule, &instances, &alike[0], &mut shown);
            let report = Report { instances: Some(instances.len()), ..self.prover.job(&rule.name, None, verify)? };
            let on = |chip: &Chip<'_>| (place, Report { target: Some(chip.target.to_string()), ..report.clone() });
            reports.extend(alike.iter().map(on));
        }
        reports.sort_by_key(|(place, _)| *place);
        Ok(reports.into_iter().map(|(_, report)| report).collect())
    }

    /// Proves one claim of `rule`, with its premises.
    pub fn prove(&self, rule: &Rule, claim: Claim<'_>) -> Result<Finding, NoSolver> {
        let refines = claims::prove(self.prover, rule, claim.instance, claim.mode)?;
        Ok(refines.and(self.premises.check(self.prover, rule, claim)?))
    }

    /// `finding`, with what the claims of `instance` in `modes` and their premises add to it.
    fn prove_in_each(
        &self,
        mut finding: Finding,
        (rule, instance): (&Rule, &Instance),
        (chip, modes): (&Target, &[FloatMode]),
        Shown { refinements, .. }: &mut Shown<'_>,
    ) -> Result<Finding, NoSolver> {
        let answers = claims::answers(instance);
        let open: Vec<_> = modes.iter().copied().filter(|mode| !refinements.contains_key(&answers(*mode))).collect();
        if !finding.is_refuted()
            && let Some(methods) = modes::prove(self.prover, instance, &open)?
        {
            refinements.extend(open.iter().map(|mode| (answers(*mode), methods.clone())));
        }
        for &mode in modes {
            if finding.is_refuted() {
                break;
            }
            let refines = match refinements.get(&answers(mode)) {
                Some(methods) => Finding::Proven(methods.clone()),
                None => claims::prove(self.prover, rule, instance, mode)?,
            };
            if let Finding::Proven(methods) = &refines {
                refinements.insert(answers(mode), methods.clone());
            }
            finding =
                finding.and(refines.and(self.premises.check(self.prover, rule, Claim { instance, mode, chip })?));
        }
        Ok(finding)
    }

    pub fn verify(&self, rule: &Rule, chip: &Chip<'_>) -> Result<Report, NoSolver> {
        self.verify_after(rule, &chip.instances(rule), chip, &mut FxHashMap::default())
    }

    /// `shown` is by the position of the instance.
    fn verify_after<'r>(
        &self,
        rule: &'r Rule,
        instances: &[usize],
        chip: &Chip<'_>,
        shown: &mut FxHashMap<usize, Shown<'r>>,
    ) -> Result<Report, NoSolver> {
        let (start, modes) = (Instant::now(), chip.target().modes());
        let (mut finding, mut assumptions) = (Finding::Proven(BTreeSet::new()), BTreeSet::new());
        for position in instances.iter().copied() {
            let instance = &rule.instances()[position];
            assumptions.extend(instance.operations().flat_map(|op| op.assumptions.iter().cloned()));
            for op in instance.operations().filter(|op| is_users(op)) {
                assumptions
                    .insert(format!("the instruction `{}` does what its definition in the rule file says", op.name));
            }
            for (space, assumption) in [(Space::Private, PRIVATE_ASSUMPTION), (Space::Constant, CONSTANT_ASSUMPTION)] {
                if instance.nodes.iter().any(|node| node.ty == Type::Memory(space)) {
                    assumptions.insert(assumption.to_string());
                }
            }
            let (modes, shown) = (claims::distinct_modes(instance, &modes), shown.entry(position).or_default());
            finding = self.prove_in_each(finding, (rule, instance), (chip.target(), &modes), shown)?;
            if matches!(finding, Finding::Proven(_))
                && let selectors = chip.selectors_for(instance)
                && let Some(fault) =
                    witness::fault(self.prover, rule, position, &modes, &selectors, &mut shown.witness)?
            {
                finding = Finding::Unknown(fault);
            }
        }
        let report = Report::new(&rule.name, finding, start.elapsed().as_secs_f64());
        Ok(Report { assumptions, target: Some(chip.target().to_string()), instances: Some(instances.len()), ..report })
    }
}
