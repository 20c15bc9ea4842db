//! Linear integer arithmetic, for multiplication and division by constants.
//!
//! Each term becomes an integer with its unsigned value, and each wrap or quotient an integer of its own. A term
//! that is not linear is left free, which adds models, so only `unsat` counts.

use super::query::Query;
use crate::solver::{Answer, Logic, Script, SolverError, Solvers};
use num_bigint::BigUint;
use std::time::Instant;
use truelow_core::term::{Node, Prim, Term, Terms};

fn power(exponent: u32) -> BigUint {
    BigUint::from(1u8) << exponent
}

fn name(term: Term) -> String {
    format!("v{}", term.index())
}

/// What ties `term` to its operands. It may use the spare integers `k` and `r`.
fn definition(terms: &Terms, term: Term, k: &str, r: &str) -> Option<String> {
    let (value, width) = (name(term), terms.width(term));
    let (prim, args) = match terms.node(term) {
        Node::Const(bits) => return Some(format!("(= {value} {})", bits.unsigned())),
        Node::Prim(prim, args) => (*prim, args),
        _ => return None,
    };
    let (a, b, operand_width) = (name(args[0]), name(args[args.len() - 1]), terms.width(args[0]));
    let constant = terms.as_const(args[args.len() - 1]).filter(|bits| !bits.is_zero()).map(|bits| bits.unsigned());
    let wrapped = |exact: String| format!("(- {exact} (* {} {k}))", power(width));
    let signed = |x: &str| format!("(ite (< {x} {}) {x} (- {x} {}))", power(operand_width - 1), power(operand_width));
    let number = |truth: String| format!("(ite {truth} 1 0)");
    let equals = match (prim, constant) {
        (Prim::Add, _) => wrapped(format!("(+ {a} {b})")),
        (Prim::Sub, _) => wrapped(format!("(- {a} {b})")),
        (Prim::Mul, Some(factor)) => wrapped(format!("(* {factor} {a})")),
        (Prim::Not, _) => format!("(- {} {a} 1)", power(width)),
        (Prim::And, _) if width == 1 => number(format!("(= (+ {a} {b}) 2)")),
        (Prim::Or, _) if width == 1 => number(format!("(> (+ {a} {b}) 0)")),
        (Prim::Xor, _) if width == 1 => number(format!("(distinct {a} {b})")),
        (Prim::Eq, _) => number(format!("(= {a} {b})")),
        (Prim::Ult, _) => number(format!("(< {a} {b})")),
        (Prim::Slt, _) => number(format!("(< {} {})", signed(&a), signed(&b))),
        (Prim::Ite, _) => format!("(ite (= {a} 1) {} {b})", name(args[1])),
        (Prim::Concat, _) => format!("(+ (* {} {a}) {b})", power(width - operand_width)),
        (Prim::SignExtend { .. }, _) => {
            format!("(ite (< {a} {}) {a} (+ {a} {}))", power(operand_width - 1), power(width) - power(operand_width))
        }
        (Prim::Extract { low, .. }, _) => {
            let (below, above) = (power(low), power(low + width));
            return Some(format!(
                "(and (= {a} (+ (* {above} {k}) (* {below} {value}) {r})) (<= 0 {r}) (< {r} {below}))"
            ));
        }
        (Prim::UDiv | Prim::URem, Some(divisor)) => {
            let (quotient, rest) = if prim == Prim::UDiv { (&value[..], r) } else { (k, &value[..]) };
            return Some(format!(
                "(and (= {a} (+ (* {divisor} {quotient}) {rest})) (<= 0 {rest}) (< {rest} {divisor}))"
            ));
        }
        _ => return None,
    };
    Some(format!("(= {value} {equals})"))
}

pub fn prove(terms: &Terms, query: &Query, solvers: &Solvers, deadline: Instant) -> Result<bool, SolverError> {
    let mut commands = Vec::new();
    for term in terms.reachable(&query.roots()) {
        let [value, k, r] = ["v", "k", "r"].map(|letter| format!("{letter}{}", term.index()));
        commands.extend([&value, &k, &r].map(|name| format!("(declare-const {name} Int)")));
        commands.push(format!("(assert (and (<= 0 {value}) (< {value} {})))", power(terms.width(term))));
        commands.extend(definition(terms, term, &k, &r).map(|tie| format!("(assert {tie})")));
    }
    commands.extend(query.hypotheses.iter().map(|hypothesis| format!("(assert (= {} 1))", name(*hypothesis))));
    commands.push(format!("(assert (= {} 0))", name(query.goal)));
    Ok(solvers.solve(Script { logic: Logic::Integers, commands, wanted: Vec::new() }, deadline)? == Answer::Unsat)
}
