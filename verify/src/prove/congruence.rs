//! Decides a claim whose two sides make the same hard operations and read the same memory.
//!
//! Each such operation and each read becomes an unknown. That equal operands give equal results is told to the solver
//! only for those that look alike, and then for those on which its model goes wrong. The rest stay unrelated, so only
//! `unsat` carries back; a model counts once the claim itself has been evaluated on it.

use super::circuit::{self, Answer};
use super::query::{Model, Query, conjuncts};
use super::{Method, Outcome, blast, sweep};
use crate::simulation::Simulation;
use crate::smt::axioms;
use crate::solver::{SolverError, Solvers};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::time::Instant;
use truelow_core::bits::Bits;
use truelow_core::term::{Domain, Node, Opaque, Prim, Term, Terms};

/// Why there is no answer, where more time would give none either.
pub const UNRELATED: &str = "the two sides are not shown to compute alike";

const MOST_ROUNDS: usize = 16;
/// After so many, all hypotheses are told.
const LAZY_ROUNDS: usize = 6;
/// Each unknown is related to at most so many earlier ones that look like it.
const MOST_TWINS: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Function {
    Prim(Prim, u32),
    Opaque(Arc<Opaque>),
}

struct Unknown {
    function: Function,
    operands: Vec<Term>,
    value: Term,
    /// What it stands for.
    term: Term,
}

fn has_constant_operand(terms: &Terms, term: Term) -> bool {
    terms.node(term).operands().iter().any(|operand| terms.as_const(*operand).is_some())
}

/// The same terms with each division by a variable at the greatest width that one has, and then true statements about those.
/// Code often divides in fewer bits where that is enough, and takes a remainder from the quotient.
fn with_wide_divisions(terms: &mut Terms, roots: &[Term]) -> Vec<Term> {
    let division = |terms: &Terms, term: Term| match terms.as_prim(term) {
        Some((prim @ (Prim::UDiv | Prim::URem), &[a, b])) if terms.as_const(b).is_none() => Some((prim, a, b)),
        _ => None,
    };
    let divisions = terms.reachable(roots).into_iter().filter(|term| division(terms, *term).is_some());
    let widths: FxHashSet<u32> = divisions.map(|term| terms.width(term)).collect();
    let (Some(&widest), mut facts) = (widths.iter().max(), Vec::new()) else { return roots.to_vec() };
    let widened = terms.rebuild(roots, |terms, _, term| {
        let Some((prim, a, b)) = division(terms, term) else { return term };
        let [a, b] = [a, b].map(|operand| terms.zero_extend(&operand, widest));
        let [quotient, rest] = [Prim::UDiv, Prim::URem].map(|prim| terms.binary(prim, &a, &b));
        let zero = terms.number(widest, 0);
        let (is_by_zero, [is_larger, rest_is_larger]) =
            (terms.equal(&b, &zero), [quotient, rest].map(|it| terms.binary(Prim::Ult, &a, &it)));
        facts.extend([terms.implies(&is_larger, &is_by_zero), terms.not(&rest_is_larger)]);
        for width in &widths {
            let [a, b, quotient, rest] = [a, b, quotient, rest].map(|it| terms.extract(&it, 0, *width));
            let product = terms.binary(Prim::Mul, &quotient, &b);
            let difference = terms.binary(Prim::Sub, &a, &product);
            facts.push(terms.equal(&rest, &difference));
        }
        terms.extract(if prim == Prim::UDiv { &quotient } else { &rest }, 0, terms.width(term))
    });
    [widened, facts].concat()
}

/// The claim on unknowns.
fn abstracted(terms: &mut Terms, query: &Query, unknowns: &mut Vec<Unknown>) -> Query {
    let mut hypotheses = terms.rebuild(&query.roots(), |terms, old, term| {
        let function = match terms.node(term) {
            Node::Call(function, _) if function.bound.is_none() => Function::Opaque(function.clone()),
            Node::Prim(Prim::Mul, _) if has_constant_operand(terms, term) => return term,
            Node::Prim(prim, operands) if sweep::is_hard(terms, term) => {
                Function::Prim(*prim, terms.width(operands[0]))
            }
            _ => return term,
        };
        let (operands, value) = (terms.node(term).operands().to_vec(), terms.fresh(terms.width(term)));
        unknowns.push(Unknown { function, operands, value, term: old });
        value
    });
    Query { goal: hypotheses.pop().expect("the goal is a root"), hypotheses }
}

fn commutes(function: &Function) -> bool {
    matches!(function, Function::Prim(prim, _) if prim.commutes())
}

/// That the two have one value if they have the same operands.
fn agreement(terms: &mut Terms, a: &Unknown, b: &Unknown) -> Term {
    let mut others = b.operands.clone();
    let mut ways = Vec::new();
    for _ in 0..1 + usize::from(commutes(&a.function)) {
        let pairs: Vec<Term> = a.operands.iter().zip(&others).map(|(own, other)| terms.equal(own, other)).collect();
        ways.push(terms.all(&pairs));
        others[..2.min(b.operands.len())].reverse();
    }
    let (has_same_operands, has_same_value) = (terms.any(&ways), terms.equal(&a.value, &b.value));
    terms.implies(&has_same_operands, &has_same_value)
}

/// Each with the two unknowns that it is about.
fn first_agreements(terms: &mut Terms, unknowns: &[Unknown]) -> Vec<([Term; 2], Term)> {
    let (mut simulation, mut classes) = (Simulation::dense(), FxHashMap::<_, Vec<&Unknown>>::default());
    let mut agreements = Vec::new();
    for unknown in unknowns {
        let look = simulation.run(terms, unknown.term).to_vec();
        let class = classes.entry((&unknown.function, look)).or_default();
        agreements.extend(
            class
                .iter()
                .rev()
                .take(MOST_TWINS)
                .map(|twin| ([twin.value, unknown.value], agreement(terms, twin, unknown))),
        );
        class.push(unknown);
    }
    agreements
}

/// The agreements that `model` breaks. It gains what it says of each opaque function.
fn broken_agreements(terms: &mut Terms, unknowns: &[&Unknown], model: &mut Model) -> Vec<Term> {
    let asked: Vec<Term> = unknowns.iter().flat_map(|it| it.operands.iter().chain([&it.value])).copied().collect();
    let values = terms.program(&asked).run(&mut model.world.clone(), |_, id, width| model.variable(id, width));
    let (mut values, mut broken) = (values.into_iter(), Vec::new());
    let mut classes = FxHashMap::<_, Vec<(&Unknown, Bits)>>::default();
    for &unknown in unknowns {
        let mut operands: Vec<Bits> = values.by_ref().take(unknown.operands.len()).collect();
        let value = values.next().expect("each has a value");
        if let Function::Opaque(function) = &unknown.function {
            model.world.calls.entry((function.clone(), operands.clone())).or_insert_with(|| value.clone());
        }
        if commutes(&unknown.function) && operands[1].ult(&operands[0]) {
            operands.swap(0, 1);
        }
        let class = classes.entry((&unknown.function, operands)).or_default();
        let others = class.iter().rev().filter(|(_, other)| *other != value).take(MOST_TWINS);
        broken.extend(others.map(|(twin, _)| agreement(terms, twin, unknown)));
        class.push((unknown, value));
    }
    broken
}

/// The hypotheses and the goals that the solver in this process is given.
fn for_circuit(terms: &mut Terms, hypotheses: &[Term], goals: &[Term]) -> (Vec<Term>, Vec<Term>) {
    let mut all = with_wide_divisions(terms, &[goals, hypotheses].concat());
    all = axioms::with_bounds(terms, &all);
    (all.split_off(goals.len()), all)
}

/// The same with the solver in this process, which is quicker on easy claims. `None` if its time has run out.
pub fn decide_here(terms: &mut Terms, query: &Query, deadline: Instant) -> Option<Outcome> {
    let goals = conjuncts(terms, query.goal);
    let (hypotheses, goals) = for_circuit(terms, &query.hypotheses, &goals);
    let failure = circuit::decide(terms, &hypotheses, &goals, || deadline).find(|it| !matches!(it, Answer::Holds));
    Some(match failure {
        None => Outcome::proven(Method::Congruence),
        Some(Answer::Fails(mut model)) => match query.is_refuted_by(terms, &mut model) {
            true => Outcome::Refuted(model),
            false => Outcome::Unknown(UNRELATED.to_string()),
        },
        Some(_) => return None,
    })
}

/// Whether that solver shows each goal to follow, or `None` if its time has run out.
pub fn each_here(
    terms: &mut Terms,
    hypotheses: &[Term],
    goals: &[Term],
    deadline: impl Fn() -> Instant,
) -> Vec<Option<bool>> {
    let (hypotheses, goals) = for_circuit(terms, hypotheses, goals);
    let holds = |answer| (!matches!(answer, Answer::OutOfTime)).then_some(matches!(answer, Answer::Holds));
    circuit::decide(terms, &hypotheses, &goals, deadline).map(holds).collect()
}

pub fn decide(terms: &mut Terms, query: &Query, solvers: &Solvers, deadline: Instant) -> Result<Outcome, SolverError> {
    let (mut hypotheses, mut unknowns) = (with_wide_divisions(terms, &query.roots()), Vec::new());
    let wide = Query { goal: hypotheses.remove(query.hypotheses.len()), hypotheses };
    let mut claim = abstracted(terms, &wide, &mut unknowns);
    // Most hypotheses only say that some address is aligned, or that some sum does not wrap. Each is told once a model
    // breaks it, and so is each agreement that the goal does not name.
    let mut untold = std::mem::take(&mut claim.hypotheses);
    let mut agreements = first_agreements(terms, &unknowns);
    for round in 0..MOST_ROUNDS {
        let named: FxHashSet<Term> = terms.reachable(&claim.roots()).into_iter().collect();
        let due = agreements.extract_if(.., |(values, _)| values.iter().all(|value| named.contains(value)));
        claim.hypotheses.extend(due.map(|(_, agreement)| agreement));
        let mut model = match blast(terms, &claim, solvers, deadline)? {
            Outcome::Refuted(model) => model,
            Outcome::Proven(_) if !unknowns.is_empty() => return Ok(Outcome::proven(Method::Congruence)),
            settled => return Ok(settled),
        };
        let mut are_met = model.truths(terms, &untold).into_iter();
        let mut broken: Vec<Term> =
            untold.extract_if(.., |_| are_met.next() == Some(false) || round >= LAZY_ROUNDS).collect();
        let known = unknowns.iter().filter(|unknown| named.contains(&unknown.value) || broken.is_empty());
        let disagreements = broken_agreements(terms, &known.collect::<Vec<_>>(), &mut model);
        if query.is_refuted_by(terms, &mut model) {
            return Ok(Outcome::Refuted(model));
        }
        broken.extend(disagreements);
        if broken.is_empty() {
            break;
        }
        claim.hypotheses.extend(broken);
    }
    Ok(Outcome::Unknown(UNRELATED.to_string()))
}
