//! SAT sweeping: merges the nodes that are provably equal, then treats each hard operation as an unknown value.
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
/// Hard operations are compared in pairs only in a claim with at most this many.
const MOST_COMPARED: usize = 24;

/// Whether bit-blasting this operation is costly.
pub fn is_hard(terms: &Terms, term: Term) -> bool {
    match terms.as_prim(term) {
        Some((Prim::Mul | Prim::UDiv | Prim::URem | Prim::Root | Prim::Popcount, _)) => terms.width(term) > 8,
        Some((Prim::Float(op, _), _)) => !op.is_test() && !op.keeps_nan_bits(),
        _ => false,
    }
}

/// A hard operation that has been replaced by an unknown value.
pub struct Forgotten {
    pub prim: Prim,
    pub operands: Vec<Term>,
    pub value: Term,
}

impl Forgotten {
    /// That this operation has `value` if it has `operands`.
    pub fn congruence(&self, terms: &mut Terms, operands: &[Term], value: Term) -> Term {
        let pairs: Vec<Term> = operands.iter().zip(&self.operands).map(|(a, b)| terms.equal(a, b)).collect();
        let same_operands = terms.all(&pairs);
        let same_value = terms.equal(&value, &self.value);
        terms.implies(&same_operands, &same_value)
    }
}

pub fn is_unsatisfiable(
    terms: &Terms,
    assertions: &[Term],
    solvers: &Solvers,
    deadline: Instant,
) -> Result<bool, SolverError> {
    let mut script = smt::encode(terms, assertions).script;
    script.wanted.clear();
    Ok(solvers.solve(script, deadline)? == Answer::Unsat)
}

/// The operand of a conversion from an integer can have any width.
fn is_compared(prim: Prim) -> bool {
    matches!(prim, Prim::Float(op, _) if op.takes_float(0))
}

fn is_covered_by_congruence(terms: &Terms, query: &Query) -> bool {
    let mut hard = terms.reachable(&query.roots());
    hard.retain(|term| is_hard(terms, *term));
    hard.len() <= MOST_COMPARED && hard.iter().filter_map(|term| terms.as_prim(*term)).all(|it| is_compared(it.0))
}

/// That float operations of one kind agree where their operands do. An operand that depends on a choice equals no
/// single other term, so merging cannot find this.
fn congruences(terms: &mut Terms, forgotten: &[Forgotten]) -> Vec<Term> {
    let mut facts = Vec::new();
    if forgotten.len() > MOST_COMPARED {
        return facts;
    }
    for (index, later) in forgotten.iter().enumerate() {
        if !is_compared(later.prim) {
            continue;
        }
        for earlier in forgotten[..index].iter().filter(|earlier| earlier.prim == later.prim) {
            let mut orders = vec![earlier.operands.clone()];
            if later.prim.commutes() {
                let mut swapped = earlier.operands.clone();
                swapped.swap(0, 1);
                orders.push(swapped);
            }
            for order in orders {
                facts.push(later.congruence(terms, &order, earlier.value));
            }
        }
    }
    facts
}

/// Whether the claim holds whatever functions its hard operations are.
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
    let mut forgotten = Vec::new();
    let mut assertions = terms.rebuild(&assertions, |terms, old, rebuilt| {
        if !is_hard(terms, old) {
            return rebuilt;
        }
        let unknown = terms.fresh(terms.width(old));
        if let Some((prim, operands)) = terms.as_prim(rebuilt) {
            forgotten.push(Forgotten { prim, operands: operands.to_vec(), value: unknown });
        }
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
    assertions.extend(congruences(terms, &forgotten));
    is_unsatisfiable(terms, &assertions, solvers, deadline)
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
    // Congruence usually does the work of merging, in one query.
    if !pairs.is_empty() && is_covered_by_congruence(terms, query) {
        let halfway = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        if holds_abstractly(terms, query, solvers, halfway)? {
            return Ok(true);
        }
    }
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
