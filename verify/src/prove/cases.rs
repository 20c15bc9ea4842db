//! Splits a claim on the few conditions that stand beside its hard operations, and sweeps each case with those as hypotheses.
//!
//! Two products may have equal operands only where a branch is taken, which sweeping the whole claim cannot see.

use super::query::Query;
use super::sweep::{self, is_hard};
use crate::solver::{SolverError, Solvers};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use truelow_core::term::{Domain, Term, Terms};

const MOST_CONDITIONS: usize = 4;

/// Where this helps, it does so at once.
const LIMIT: Duration = Duration::from_secs(3);

/// The truth values that need no hard operation, and are operands of a term that does.
fn conditions(terms: &Terms, goal: Term) -> BTreeSet<Term> {
    let (mut hard, mut found) = (FxHashSet::default(), BTreeSet::new());
    for term in terms.reachable(&[goal]) {
        let operands = terms.node(term).operands();
        if is_hard(terms, term) || operands.iter().any(|operand| hard.contains(operand)) {
            hard.insert(term);
            found.extend(operands.iter().filter(|it| terms.width(**it) == 1 && !hard.contains(*it)));
        }
    }
    found
}

pub fn prove(terms: &mut Terms, query: &Query, solvers: &Solvers, deadline: Instant) -> Result<bool, SolverError> {
    let (conditions, deadline) = (conditions(terms, query.goal), deadline.min(Instant::now() + LIMIT));
    if !(1..=MOST_CONDITIONS).contains(&conditions.len()) {
        return Ok(false);
    }
    for case in 0..1_u32 << conditions.len() {
        let (mut hypotheses, mut values) = (query.hypotheses.clone(), FxHashMap::default());
        for (position, condition) in conditions.iter().enumerate() {
            let holds = case >> position & 1 == 1;
            hypotheses.push(if holds { *condition } else { terms.not(condition) });
            values.insert(*condition, terms.truth(holds));
        }
        let goal = terms.substitute(&[query.goal], &values)[0];
        let part = Query { hypotheses, goal }.simplified(terms);
        if !part.is_trivial(terms) && !sweep::prove(terms, &part, solvers, deadline)? {
            return Ok(false);
        }
    }
    Ok(true)
}
