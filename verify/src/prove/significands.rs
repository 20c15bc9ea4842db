//! Proves that a float's quotient or root is that of its significands, rounded.
//!
//! The float operation is written in integers, and each integer quotient and root becomes an unknown function. That
//! adds models, so only `unsat` counts.

use super::query::Query;
use super::sweep::{Forgotten, is_unsatisfiable};
use crate::smt::{axioms, soft};
use crate::solver::{SolverError, Solvers};
use std::time::Instant;
use truelow_core::term::{Prim, Terms};

/// Each pair of unknowns gets a constraint.
const MOST_UNKNOWNS: usize = 24;

pub fn prove(terms: &mut Terms, query: &Query, solvers: &Solvers, deadline: Instant) -> Result<bool, SolverError> {
    let negation = query.negation(terms);
    let assertions = soft::in_integers(terms, &negation);
    let assertions = axioms::axiomatise(terms, &assertions);
    let mut unknowns: Vec<Forgotten> = Vec::new();
    let mut assertions = terms.rebuild(&assertions, |terms, _, term| match terms.as_prim(term) {
        Some((prim @ (Prim::UDiv | Prim::URem | Prim::Mul), operands)) => {
            let (operands, value) = (operands.to_vec(), terms.fresh(terms.width(term)));
            unknowns.push(Forgotten { prim, operands, value });
            value
        }
        _ => term,
    });
    if unknowns.len() > MOST_UNKNOWNS {
        return Ok(false);
    }
    for (index, later) in unknowns.iter().enumerate() {
        for earlier in &unknowns[..index] {
            if earlier.prim == later.prim && terms.width(earlier.value) == terms.width(later.value) {
                assertions.push(later.congruence(terms, &earlier.operands, earlier.value));
            }
        }
    }
    is_unsatisfiable(terms, &assertions, solvers, deadline)
}
