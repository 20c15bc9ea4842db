//! Proves that a float's quotient or root is that of its significands, rounded.
//!
//! The float operation is written in integers, and each integer quotient and root becomes an unknown function. That
//! adds models, so only `unsat` counts.

use super::query::Query;
use crate::smt::{self, axioms, soft};
use crate::solver::{Answer, SolverError, Solvers};
use std::time::Instant;
use truelow_core::float::FloatOp;
use truelow_core::term::{Domain, Prim, Term, Terms};

/// Each pair of unknowns gets a constraint.
const MOST_UNKNOWNS: usize = 24;

pub fn prove(terms: &mut Terms, query: &Query, solvers: &Solvers, deadline: Instant) -> Result<bool, SolverError> {
    let negation = query.negation(terms);
    let assertions = axioms::axiomatise(terms, &negation);
    let assertions = soft::in_integers(terms, &assertions);
    let mut unknowns: Vec<(Prim, Vec<Term>, Term)> = Vec::new();
    let mut assertions = terms.rebuild(&assertions, |terms, _, term| match terms.as_prim(term) {
        Some((
            prim @ (Prim::UDiv | Prim::URem | Prim::Mul | Prim::Float(FloatOp::Sqrt(_) | FloatOp::ToInt { .. }, _)),
            operands,
        )) => {
            let (operands, value) = (operands.to_vec(), terms.fresh(terms.width(term)));
            unknowns.push((prim, operands, value));
            value
        }
        _ => term,
    });
    if unknowns.len() > MOST_UNKNOWNS {
        return Ok(false);
    }
    for (index, (prim, operands, value)) in unknowns.iter().enumerate() {
        for (other_prim, others, other) in &unknowns[..index] {
            if prim == other_prim && terms.width(*value) == terms.width(*other) {
                let pairs: Vec<Term> = operands.iter().zip(others).map(|(a, b)| terms.equal(a, b)).collect();
                let (same_operands, same_value) = (terms.all(&pairs), terms.equal(value, other));
                assertions.push(terms.implies(&same_operands, &same_value));
            }
        }
    }
    let mut script = smt::encode(terms, &assertions).script;
    script.wanted.clear();
    Ok(solvers.solve(script, deadline)? == Answer::Unsat)
}
