//! The verdict on a function whose assembly has run. A counterexample refutes only if all of it is modelled.

use super::counterexample::{replay, telling_guesses};
use super::{Claim, paired};
use crate::job;
use crate::pairs::claim::Pair;
use crate::pairs::{assumptions, judge};
use crate::prove::{Model, NoSolver};
use crate::report::{Difference, Finding, Report, Verdict};
use std::cell::Cell;
use truelow_core::term::Domain;
use truelow_semantics::code::Unsupported;
use truelow_semantics::interpreter::Culprit;

/// SI and CI pass a `half` as a `float`. No manual says what the conversions keep of a NaN, so no fault rests on that.
const HALF_NANS: &str = "a result that depends on the bits of a `half` NaN";

/// In bytes.
const WIDEST_PTX_LOAD: u32 = 32;

/// The runs to look at. Only a proof about all of them counts.
#[derive(Clone, Copy)]
struct Scope {
    has_half_nans: bool,
    /// Also those that leave what is modelled.
    has_doubts: bool,
}

struct Attempt {
    report: Report,
    /// Why its counterexample shows nothing.
    doubt: Option<Unsupported>,
}

impl Claim<'_> {
    pub(super) fn unsupported(&self, reason: String) -> Report {
        Report::new(&self.source.entry.name, Finding::Unsupported(reason), self.start.elapsed().as_secs_f64())
    }

    /// Nothing is demanded where the source is undefined, so that is how runs are left out. A load may be widened.
    fn leave_out_doubts(&self, pair: &mut Pair<'_>) {
        let mut doubts: Vec<_> = self.run.faults.iter().filter(|it| !it.is_certain).map(|it| it.happens).collect();
        for guess in telling_guesses(pair, self.run) {
            doubts.push(pair.terms.not(&guess.is_possible));
        }
        if self.listing.target.has("nvptx") {
            pair.target.page_bits = WIDEST_PTX_LOAD.ilog2();
        }
        let is_doubtful = pair.terms.any(&doubts);
        pair.source.undefined.push((Culprit::Terminator(0), is_doubtful));
    }

    fn attempt(&self, scope: Scope) -> Result<Attempt, NoSolver> {
        let mut pair = paired(self.function, self.terms.clone(), self.run, scope.has_half_nans);
        if !scope.has_doubts {
            self.leave_out_doubts(&mut pair);
        }
        let doubt = Cell::new(None);
        let replay = |pair: &mut Pair<'_>, goal, model: &mut Model| {
            let (found, unmodelled) = replay(pair, goal, model, self.source.text, self.listing, self.run)?;
            doubt.set(unmodelled);
            Some(found)
        };
        let report = judge(self.prover, &self.source.entry.name, self.source, pair, &replay, self.start)?;
        let unbounded = self.run.unbounded.clone().filter(|_| report.depends_on_approximation == Some(true));
        let mut doubt = doubt.take().or(unbounded).or_else(|| self.approximate_doubt(&report));
        if self.has_half_nan(&report) {
            doubt = Some(HALF_NANS.to_string().into());
        }
        Ok(Attempt { report, doubt })
    }

    /// No reference says what LLVM may do with an approximate intrinsic, nor any manual which NaN an approximation gives.
    fn approximate_doubt(&self, report: &Report) -> Option<Unsupported> {
        let found = report.counterexample.as_ref().filter(|_| self.listing.target.has("gcn"))?;
        let has_intrinsic = super::has_approximation(self.function);
        let has_nan =
            report.depends_on_approximation == Some(true) && found.source.iter().any(|it| it.value.contains("NaN"));
        let what = if has_intrinsic { "what an approximate intrinsic allows" } else { "the NaN of an approximation" };
        (found.differs != Difference::Fault && (has_intrinsic || has_nan))
            .then(|| format!("a difference that may rest on {what}").into())
    }

    fn widens_halves(&self) -> bool {
        self.listing.target.has("gcn") && !self.listing.target.has("vi")
    }

    fn has_half_nan(&self, report: &Report) -> bool {
        let mut inputs = report.counterexample.iter().flat_map(|found| &found.inputs);
        self.widens_halves() && inputs.any(|input| input.ty == "f16" && input.value.ends_with("NaN"))
    }

    /// Where the first counterexample shows nothing, looks for one that does.
    fn decide(&self) -> Result<Attempt, NoSolver> {
        let first = self.attempt(Scope { has_half_nans: true, has_doubts: true })?;
        if first.doubt.is_none() || first.report.verdict != Verdict::Refuted {
            return Ok(first);
        }
        let second = self.attempt(Scope { has_half_nans: !self.widens_halves(), has_doubts: false })?;
        Ok(if second.report.verdict == Verdict::Refuted && second.doubt.is_none() { second } else { first })
    }

    /// The verdict on what the function computes and accesses.
    fn comparison(&self) -> Result<Report, NoSolver> {
        if let Err(reason) = self.source.function() {
            return Ok(self.proof_of_loose()?.unwrap_or_else(|| self.unsupported(reason)));
        }
        let Attempt { mut report, doubt } =
            if self.listing.target.has("gcn") { job::with_half_the_time(|| self.decide())? } else { self.decide()? };
        if report.verdict == Verdict::Unknown
            && let Some(proof) = self.proof_by_rules()?
        {
            return Ok(proof);
        }
        if let Some(refusal) = doubt {
            report = self.unsupported(self.listing.complaint(refusal));
        }
        if let Some(found) = report.counterexample.as_ref().filter(|found| found.differs == Difference::Fault) {
            report.reason = Some(found.actual.value.clone());
        }
        report.assumptions = assumptions(&[self.function], true);
        report.assumptions.extend(self.run.assumptions.iter().cloned());
        Ok(report)
    }

    pub(super) fn verdict(&self) -> Result<Report, NoSolver> {
        let report = self.comparison()?;
        if report.verdict == Verdict::Proven { self.with_cache_checked(report) } else { Ok(report) }
    }
}
