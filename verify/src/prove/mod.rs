//! Decides a [`Query`], by the cheapest method that can.
//!
//! [`Outcome::Proven`] comes only from a method that is sound for all inputs; testing never gives it.
//! [`Outcome::Refuted`] comes only with a model on which the claim has been evaluated and found false.

mod blast;
mod cache;
pub mod canonical;
mod cases;
pub mod circuit;
pub mod congruence;
pub mod enumerate;
pub mod equations;
pub mod lanes;
pub mod limbs;
pub mod linear;
mod polynomial;
mod query;
pub mod relax;
pub mod sample;
pub mod significands;
pub mod sweep;

pub use blast::blast;
pub use cache::Cache;
pub use query::{Model, Query};

use crate::job::{self, Limits};
use crate::report::Report;
use crate::solver::{SolverError, Solvers};
use rustc_hash::FxHashMap;
use sample::Sampler;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use truelow_core::float::FloatOp;
use truelow_core::term::{Node, Prim, Terms};
use truelow_semantics::target::Target;

/// What a thread that proves needs, since real relaxation recurses over a claim's terms.
pub const STACK_BYTES: usize = 32 << 20;

/// Enumeration comes first up to this many input bits, and before bit-blasting a hard claim up to the second.
const TINY_INPUT: u32 = 10;
const SMALL_INPUT: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    Normalisation,
    Slicing,
    CutPoints,
    Congruence,
    Enumeration,
    BitBlasting,
    Linear,
    Polynomials,
    Relaxation,
    Significands,
    Rules,
    Induction,
    FullUnrolling,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Proven(BTreeSet<Method>),
    Refuted(Model),
    Unknown(String),
}

/// No solver is installed, and one is needed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoSolver(pub String);

pub struct Prover {
    pub solvers: Solvers,
    pub cache: Option<Cache>,
    /// For one claim.
    timeout: Duration,
    /// For one verdict.
    pub limits: Option<Limits>,
    /// Whether a claim is tested before any proof is tried. Without that, false claims reach the methods.
    pub tests_first: bool,
    /// If there is a number, [`Self::prove_or_test`] tries so many values and no proof.
    pub only_tests: Option<usize>,
    /// What this run has proven, or failed to.
    settled: Mutex<FxHashMap<blake3::Hash, Result<Method, String>>>,
}

impl Method {
    pub const ALL: [Self; 10] = [
        Self::Normalisation,
        Self::Slicing,
        Self::CutPoints,
        Self::Congruence,
        Self::Enumeration,
        Self::BitBlasting,
        Self::Linear,
        Self::Polynomials,
        Self::Relaxation,
        Self::Significands,
    ];
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Normalisation => "normalisation",
            Self::Slicing => "lane slicing",
            Self::CutPoints => "cut points",
            Self::Congruence => "congruence",
            Self::Enumeration => "enumeration",
            Self::BitBlasting => "bit-blasting",
            Self::Linear => "linear arithmetic",
            Self::Polynomials => "polynomial form",
            Self::Relaxation => "real relaxation",
            Self::Significands => "integer significands",
            Self::Rules => "proven rules",
            Self::Induction => "induction",
            Self::FullUnrolling => "full unrolling",
        })
    }
}

impl Outcome {
    fn proven(method: Method) -> Self {
        Self::Proven([method].into())
    }
}

/// Each slice that is not trivial, with its pruned form and the digest of that.
fn parts(terms: &mut Terms, query: &Query) -> Vec<(Query, Query, blake3::Hash)> {
    let part = |slice: Query, terms: &Terms| {
        let pruned = slice.pruned(terms);
        let digest = pruned.program(terms).digest();
        (slice, pruned, digest)
    };
    let slices = query.simplified(terms).slices(terms);
    slices.into_iter().filter(|slice| !slice.is_trivial(terms)).map(|slice| part(slice, terms)).collect()
}

impl Prover {
    pub fn new(solvers: Solvers, cache: Option<Cache>, timeout: Duration) -> Self {
        Self { solvers, cache, timeout, limits: None, tests_first: true, only_tests: None, settled: Mutex::default() }
    }

    /// For a claim that is begun now.
    pub fn deadline(&self) -> Instant {
        job::deadline(self.timeout)
    }

    /// Runs the work for one verdict, within the limits if there are any.
    pub fn job(
        &self,
        name: &str,
        target: Option<&Target>,
        work: impl FnOnce() -> Result<Report, NoSolver>,
    ) -> Result<Report, NoSolver> {
        match self.limits {
            Some(limits) => limits.run(name, target.map(Target::to_string), work),
            None => work(),
        }
    }

    /// The same, with this much time in place of the usual.
    pub fn job_within(
        &self,
        time: Duration,
        name: &str,
        work: impl FnOnce() -> Result<Report, NoSolver>,
    ) -> Result<Report, NoSolver> {
        match self.limits {
            Some(limits) => limits.with_time(time).run(name, None, work),
            None => work(),
        }
    }

    /// For the claim of a whole function, on which a hunt may not want to spend a solver.
    pub fn prove_or_test(&self, terms: &mut Terms, query: &Query) -> Result<Outcome, NoSolver> {
        let Some(tries) = self.only_tests else { return self.prove(terms, query, &[]) };
        Ok(sample::test(terms, query, tries).map_or(Outcome::Unknown("it was only tested".into()), Outcome::Refuted))
    }

    /// The digest of each part that [`Self::prove`] would cut the claim into, and whether that part is easy: small enough to
    /// enumerate, or in the cache.
    pub fn survey(&self, terms: &mut Terms, query: &Query) -> Vec<([u8; 32], bool)> {
        let parts = parts(terms, query);
        let surveyed = |(_, pruned, digest): (_, Query, blake3::Hash)| {
            let is_stored = || self.cache.as_ref().is_some_and(|cache| cache.get(&digest).is_some());
            (*digest.as_bytes(), enumerate::input_bits(terms, &pruned) <= SMALL_INPUT || is_stored())
        };
        parts.into_iter().map(surveyed).collect()
    }

    /// `seeds` are values to test first.
    pub fn prove(&self, terms: &mut Terms, query: &Query, seeds: &[Model]) -> Result<Outcome, NoSolver> {
        let deadline = self.deadline();
        let (mut methods, mut digests, mut open) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for (slice, pruned, digest) in parts(terms, query) {
            if !digests.insert(*digest.as_bytes()) {
                methods.insert(Method::Slicing);
            } else if let Some(Ok(method)) = self.recall(&digest) {
                methods.insert(method);
            } else {
                open.push((slice, pruned, digest));
            }
        }
        // Test everything before any slice takes the time.
        for (slice, ..) in open.iter().filter(|_| self.tests_first) {
            if let Some(mut model) = Sampler::new(terms, slice, seeds).refute(256 + 32 * seeds.len())
                && query.is_refuted_by(terms, &mut model)
            {
                return Ok(Outcome::Refuted(model));
            }
        }
        let mut doubt = None;
        for (slice, pruned, digest) in open {
            let mut outcome = self.decide_once(terms, &pruned, &digest, deadline)?;
            // A model of the pruned claim may break the hypotheses that were left out.
            if let Outcome::Refuted(model) = &mut outcome
                && !query.is_refuted_by(terms, model)
            {
                outcome = self.decide(terms, &slice, deadline)?;
            }
            match outcome {
                Outcome::Proven(used) => methods.extend(used),
                Outcome::Refuted(mut model) => match query.is_refuted_by(terms, &mut model) {
                    true => return Ok(Outcome::Refuted(model)),
                    false => doubt = Some("a model of a part of the claim does not refute the whole".to_string()),
                },
                Outcome::Unknown(reason) => _ = doubt.get_or_insert(reason),
            }
        }
        methods.extend(methods.is_empty().then_some(Method::Normalisation));
        Ok(doubt.map_or(Outcome::Proven(methods), Outcome::Unknown))
    }

    fn recall(&self, digest: &blake3::Hash) -> Option<Result<Method, String>> {
        if let Some(settled) = self.settled.lock().unwrap_or_else(PoisonError::into_inner).get(digest) {
            return Some(settled.clone());
        }
        let stored = self.cache.as_ref()?.get(digest)?;
        let method = Method::ALL.into_iter().find(|method| method.to_string() == stored)?;
        self.settled.lock().unwrap_or_else(PoisonError::into_inner).insert(*digest, Ok(method));
        Some(Ok(method))
    }

    /// Decides the claim with this digest, unless that has been done, and records the outcome.
    fn decide_once(
        &self,
        terms: &mut Terms,
        query: &Query,
        digest: &blake3::Hash,
        deadline: Instant,
    ) -> Result<Outcome, NoSolver> {
        if let Some(settled) = self.recall(digest) {
            return Ok(settled.map_or_else(Outcome::Unknown, Outcome::proven));
        }
        let had_full_time = deadline.saturating_duration_since(Instant::now()) > self.timeout / 3;
        let outcome = self.decide(terms, query, deadline)?;
        let settled = match &outcome {
            Outcome::Proven(methods) => methods.last().copied().map(Ok),
            Outcome::Unknown(reason) if had_full_time => Some(Err(reason.clone())),
            _ => None,
        };
        if let (Some(Ok(method)), Some(cache)) = (&settled, &self.cache) {
            cache.put(digest, &method.to_string());
        }
        self.settled.lock().unwrap_or_else(PoisonError::into_inner).extend(settled.map(|settled| (*digest, settled)));
        Ok(outcome)
    }

    fn decide(&self, terms: &mut Terms, query: &Query, deadline: Instant) -> Result<Outcome, NoSolver> {
        // Unknowns made on the way stay out of the caller's terms, so its later claims do not depend on the cache.
        let terms = &mut terms.clone();
        let is_hard = terms.reachable(&[query.goal]).into_iter().any(|term| sweep::is_hard(terms, term));
        if let Some(lanes) = lanes::split(terms, query).filter(|lanes| lanes.len() > 1 || is_hard) {
            return self.decide_lanes(lanes, deadline);
        }
        match self.try_methods(terms, query, deadline) {
            Ok(outcome) => Ok(outcome),
            Err(SolverError::Failed(reason)) => Ok(Outcome::Unknown(reason)),
            Err(SolverError::Missing(advice)) => Err(NoSolver(advice)),
        }
    }

    fn decide_lanes(&self, lanes: Vec<lanes::Lane>, deadline: Instant) -> Result<Outcome, NoSolver> {
        let (mut method, mut doubt) = (Method::Normalisation, None);
        for mut lane in lanes {
            let digest = lane.query.program(&lane.terms).digest();
            match self.decide_once(&mut lane.terms, &lane.query, &digest, deadline)? {
                Outcome::Proven(used) => method = used.into_iter().fold(method, Ord::max),
                Outcome::Refuted(model) => return Ok(Outcome::Refuted(lane.widened(model))),
                Outcome::Unknown(reason) => _ = doubt.get_or_insert(reason),
            }
        }
        Ok(doubt.map_or(Outcome::proven(method), Outcome::Unknown))
    }

    fn try_methods(&self, terms: &mut Terms, query: &Query, deadline: Instant) -> Result<Outcome, SolverError> {
        let share = |parts: u32| Instant::now() + deadline.saturating_duration_since(Instant::now()) / parts;
        let input_bits = enumerate::input_bits(terms, query);
        if input_bits <= TINY_INPUT
            && let Some(outcome) = enumerate::enumerate(terms, query, share(4))
        {
            return Ok(outcome);
        }

        let in_goal = terms.reachable(&[query.goal]);
        let has = |test: fn(&Node) -> bool| in_goal.iter().any(|term| test(terms.node(*term)));
        let is_hard = in_goal.iter().any(|term| sweep::is_hard(terms, *term));
        let approximates = has(|node| matches!(node, Node::Call(function, _) if function.approximates()));
        let multiplies = has(|node| matches!(node, Node::Prim(Prim::Mul, _)));
        let divides = has(|node| matches!(node, Node::Prim(Prim::UDiv | Prim::URem, _)));
        let divides_by_constant = in_goal.iter().any(|term| match terms.as_prim(*term) {
            Some((Prim::UDiv | Prim::URem, &[_, by])) => terms.as_const(by).is_some(),
            _ => false,
        });
        let converts = has(|node| matches!(node, Node::Prim(Prim::Float(FloatOp::FromInt { .. }, _), _)));

        if multiplies && !approximates && !divides && limbs::prove(terms, query.goal, &self.solvers, share(16))? {
            return Ok(Outcome::proven(Method::Polynomials));
        }
        if (divides || converts)
            && self.tests_first
            && let Some(model) = Sampler::new(terms, query, &[]).refute(4096)
        {
            return Ok(Outcome::Refuted(model));
        }
        if divides_by_constant && !approximates && linear::prove(terms, query, &self.solvers, share(4))? {
            return Ok(Outcome::proven(Method::Linear));
        }
        let divides_often =
            in_goal.iter().filter(|it| matches!(terms.as_prim(**it), Some((Prim::UDiv | Prim::URem, _)))).count() > 1;
        if divides_often
            && !(divides_by_constant || approximates || converts)
            && let proven @ Outcome::Proven(_) = congruence::decide(&mut terms.clone(), query, &self.solvers, share(8))?
        {
            return Ok(proven);
        }
        let divides_floats = has(|node| matches!(node, Node::Prim(Prim::Float(FloatOp::Div(_), _), _)));
        let takes_root = has(|node| matches!(node, Node::Prim(Prim::Float(FloatOp::Sqrt(_), _), _)));
        let takes_whole_root = has(|node| matches!(node, Node::Prim(Prim::Root, _)));
        if (divides_floats && divides || takes_root && takes_whole_root)
            && !approximates
            && significands::prove(terms, query, &self.solvers, share(2))?
        {
            return Ok(Outcome::proven(Method::Significands));
        }
        let is_quotient = approximates && divides_floats;
        if (divides || converts || is_quotient || takes_whole_root)
            && relax::prove(terms, query, &self.solvers, share(2))?
        {
            return Ok(Outcome::proven(Method::Relaxation));
        }
        if (is_hard || approximates) && sweep::prove(terms, query, &self.solvers, share(4))? {
            return Ok(Outcome::proven(Method::CutPoints));
        }
        if multiplies && !approximates && !divides && cases::prove(terms, query, &self.solvers, share(8))? {
            return Ok(Outcome::proven(Method::CutPoints));
        }
        if is_hard
            && input_bits <= SMALL_INPUT
            && let Some(outcome) = enumerate::enumerate(terms, query, share(2))
        {
            return Ok(outcome);
        }
        // Where an approximation is only passed on, bit-blasting is quick.
        if approximates && let proven @ Outcome::Proven(_) = blast(terms, query, &self.solvers, share(32))? {
            return Ok(proven);
        }
        if approximates || divides || multiplies {
            // A bit-blaster rarely finds its way through these, so more testing is the better bet.
            let (mut sampler, until) = (Sampler::new(terms, query, &[]), share(4));
            let rounds = if approximates { 512 } else { 16 };
            if let Some(model) = (0..rounds).take_while(|_| Instant::now() < until).find_map(|_| sampler.refute(1024)) {
                return Ok(Outcome::Refuted(model));
            }
            // Two steps below a power of two are 1 ulp as proofs read it, so a failure there rules out a proof.
            sampler.stray = 2;
            if approximates && let Some(model) = sampler.refute(1 << 14) {
                return Ok(Outcome::Refuted(model));
            }
        }
        let query = equations::applied(terms, query, share(16));
        if query.is_trivial(terms) {
            return Ok(Outcome::proven(Method::Congruence));
        }
        blast(terms, &query, &self.solvers, deadline)
    }
}
