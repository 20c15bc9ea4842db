//! Real relaxation, for division and roots through a reciprocal.
//!
//! Values become polynomials over the reals, and each comparison splits the proof into paths. Every concrete run
//! satisfies the constraints of some path, so the claim holds if no path can reach a false goal. A path that stays
//! open proves nothing and refutes nothing. Integrality survives only as "x < y implies x <= y - 1".

mod number;
mod path;
mod translate;

use super::query::Query;
use crate::solver::{SolverError, Solvers};
use path::{Oracle, Path};
use rustc_hash::FxHashMap;
use std::time::Instant;
use translate::Translator;
use truelow_core::term::{Node, Term, Terms};

/// The translation recurses, so it takes only claims of up to this many terms.
const MAX_TERMS: usize = 2000;

/// Why a path could not be followed.
enum Stop {
    /// The method has no reading of some term.
    Unsupported,
    OutOfTime,
    Solver(SolverError),
}

pub fn prove(terms: &mut Terms, query: &Query, solvers: &Solvers, deadline: Instant) -> Result<bool, SolverError> {
    let reachable = terms.reachable(&query.roots());
    if reachable.len() > MAX_TERMS {
        return Ok(false);
    }
    let mut bounds: FxHashMap<Term, Term> = FxHashMap::default();
    for term in reachable {
        if let Node::Call(function, args) = terms.node(term).clone() {
            bounds.extend(function.bound.as_ref().map(|bound| (term, bound.admits(terms, &args, &term))));
        }
    }
    let mut oracle = Oracle::new(solvers, deadline);
    let mut decisions = Vec::new();
    loop {
        let mut translator = Translator::new(terms, &bounds, Path::new(&mut oracle, &mut decisions));
        match is_closed(&mut translator, query) {
            Ok(true) => {}
            Ok(false) | Err(Stop::Unsupported | Stop::OutOfTime) => return Ok(false),
            Err(Stop::Solver(error)) => return Err(error),
        }
        // Take the other side of the last fork that still has one.
        while decisions.pop_if(|side| !*side).is_some() {}
        match decisions.last_mut() {
            Some(side) => *side = false,
            None => return Ok(true),
        }
    }
}

fn is_closed(translator: &mut Translator<'_, '_>, query: &Query) -> Result<bool, Stop> {
    for hypothesis in &query.hypotheses {
        match translator.truth(*hypothesis) {
            Ok(false) => return Ok(true),
            // Doing without a hypothesis is safe.
            Ok(true) | Err(Stop::Unsupported) => {}
            Err(stop) => return Err(stop),
        }
    }
    Ok(translator.truth(query.goal)? || translator.path.is_impossible()?)
}
