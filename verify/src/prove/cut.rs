//! Cut points: merges the nodes that are provably equal, then treats each hard operation as an unknown value.
//!
//! Simulation only suggests the pairs. Forgetting what an operation means adds models, so only `unsat` counts.

use super::query::Query;
use super::sample::Sampler;
use crate::smt::{self, axioms};
use crate::solver::{Answer, SolverError, Solvers};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::{Duration, Instant};
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::term::{Domain, Node, Prim, Term, Terms};

const SAMPLES: usize = 64;
const PAIR_LIMIT: Duration = Duration::from_secs(2);

/// Whether bit-blasting this operation is costly.
pub fn is_hard(terms: &Terms, term: Term) -> bool {
    match terms.as_prim(term) {
        Some((Prim::Mul | Prim::UDiv | Prim::URem | Prim::Popcount, _)) => terms.width(term) > 8,
        Some((Prim::Float(op, _), _)) => !op.is_test() && !op.keeps_nan_bits(),
        _ => false,
    }
}

/// Whether the claim holds whatever values its hard operations have.
fn holds_abstractly(
    terms: &mut Terms,
    query: &Query,
    solvers: &Solvers,
    deadline: Instant,
) -> Result<bool, SolverError> {
    if query.is_trivial(terms) {
        return Ok(true);
    }
    let negation = query.negation(terms);
    let assertions = axioms::axiomatise(terms, &negation);
    let mut kept_facts = Vec::new();
    let mut assertions = terms.rebuild(&assertions, |terms, old, rebuilt| {
        if !is_hard(terms, old) {
            return rebuilt;
        }
        let unknown = terms.fresh(terms.width(old));
        if let Some((Prim::Float(op, format), _)) = terms.as_prim(old)
            && let Some(format) = op.result_format(format)
        {
            let (is_nan, nan) =
                (terms.apply(Prim::Float(FloatOp::IsNan, format), &[unknown]), terms.constant(format.default_nan()));
            let is_default = terms.equal(&unknown, &nan);
            kept_facts.push(terms.implies(&is_nan, &is_default));
        }
        unknown
    });
    assertions.extend(kept_facts);
    let mut script = smt::encode(terms, &assertions).script;
    script.wanted.clear();
    Ok(solvers.solve(script, deadline)? == Answer::Unsat)
}

/// For each operand of a hard operation, the earliest term that has its value in every sample.
fn candidates(terms: &Terms, query: &Query) -> FxHashMap<Term, Term> {
    let mut sampler = Sampler::new(terms, query, &[]);
    let samples: Vec<Vec<Bits>> =
        (0..16 * SAMPLES).filter_map(|_| sampler.draw()).take(SAMPLES).map(|sample| sample.steps).collect();
    let reachable = terms.reachable(&query.roots());
    let is_costly = |term: &&Term| is_hard(terms, **term) || matches!(terms.node(**term), Node::Call(..));
    let operands: FxHashSet<Term> =
        reachable.iter().filter(is_costly).flat_map(|term| terms.node(*term).operands()).copied().collect();
    let mut classes: FxHashMap<Vec<&Bits>, Vec<Term>> = FxHashMap::default();
    for (position, term) in reachable.iter().enumerate().filter(|_| !samples.is_empty()) {
        classes.entry(samples.iter().map(|steps| &steps[position]).collect()).or_default().push(*term);
    }
    let mut pairs = FxHashMap::default();
    for class in classes.into_values() {
        let earliest = class.iter().copied().min();
        pairs.extend(
            class
                .into_iter()
                .filter(|term| operands.contains(term))
                .filter_map(|term| Some((term, earliest.filter(|first| *first != term)?))),
        );
    }
    pairs
}

pub fn prove(terms: &mut Terms, query: &Query, solvers: &Solvers, deadline: Instant) -> Result<bool, SolverError> {
    let mut pairs: Vec<(Term, Term)> = candidates(terms, query).into_iter().collect();
    pairs.sort();
    // Each entry is equal to its key wherever the hypotheses hold.
    let mut merged: FxHashMap<Term, Term> = FxHashMap::default();
    for (later, earlier) in pairs.into_iter().take_while(|_| Instant::now() < deadline) {
        let sides = terms.substitute(&[later, earlier], &merged);
        let pair = Query { hypotheses: query.hypotheses.clone(), goal: terms.equal(&sides[0], &sides[1]) };
        if holds_abstractly(terms, &pair, solvers, deadline.min(Instant::now() + PAIR_LIMIT))? {
            merged.insert(later, sides[1]);
        }
    }
    let mut roots = terms.substitute(&query.roots(), &merged);
    let goal = roots.swap_remove(query.hypotheses.len());
    roots.extend(&query.hypotheses);
    let cut = Query { hypotheses: roots, goal }.simplified(terms);
    holds_abstractly(terms, &cut, solvers, deadline)
}
