//! Rewrites a claim by the equations that its hypotheses give, so that its two sides have their addresses in one form.
//!
//! Each hypothesis stays, and a rewritten term keeps its value wherever they all hold. The claim has the same models.

use super::congruence;
use super::query::Query;
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};
use truelow_core::bits::Bits;
use truelow_core::term::{Domain, Node, Prim, Term, Terms};

/// For all the questions on one claim. A guard that bounds a constant answers at once.
const LIMIT: Duration = Duration::from_millis(100);

fn is_variable(terms: &Terms, term: Term) -> bool {
    matches!(terms.node(term), Node::Var { .. })
}

/// The variable whose low bits `term` extends to their old width, as an instruction does with its immediate.
fn narrowed(terms: &Terms, term: Term) -> Option<Term> {
    let low = match terms.as_prim(term)? {
        (Prim::SignExtend { .. }, &[low]) => low,
        (Prim::Concat, &[high, low]) if terms.as_const(high).is_some_and(Bits::is_zero) => low,
        _ => return None,
    };
    let (Prim::Extract { low: 0, .. }, &[whole]) = terms.as_prim(low)? else { return None };
    (is_variable(terms, whole) && terms.width(whole) == terms.width(term)).then_some(whole)
}

/// The variable that a hypothesis equates with another term, and that term.
fn definition(terms: &Terms, hypothesis: Term) -> Option<(Term, Term)> {
    let (Prim::Eq, &[a, b]) = terms.as_prim(hypothesis)? else { return None };
    let defines =
        |(name, value): &(Term, Term)| is_variable(terms, *name) && !terms.reachable(&[*value]).contains(name);
    [(a, b), (b, a)].into_iter().find(defines)
}

/// `a + (b + constant)` as `(a + b) + constant`, which normalisation sees as an offset from a base.
fn offset_last(terms: &mut Terms, sum: Term) -> Option<Term> {
    let (Prim::Add, &[a, b]) = terms.as_prim(sum)? else { return None };
    let (other, base, offset) =
        [(a, b), (b, a)].into_iter().find_map(|(other, inner)| match terms.as_prim(inner)? {
            (Prim::Add, &[base, offset]) => terms.as_const(offset).map(|_| (other, base, offset)),
            _ => None,
        })?;
    let bases = terms.binary(Prim::Add, &other, &base);
    Some(terms.binary(Prim::Add, &bases, &offset))
}

pub fn applied(terms: &mut Terms, query: &Query, deadline: Instant) -> Query {
    let (in_goal, assumed) = (terms.reachable(&[query.goal]), terms.reachable(&query.hypotheses));
    let mut pairs: Vec<(Term, Term)> = in_goal.iter().filter_map(|it| Some((*it, narrowed(terms, *it)?))).collect();
    pairs.retain(|(_, whole)| in_goal.contains(whole) && assumed.contains(whole));
    let goals: Vec<Term> = pairs.iter().map(|(term, whole)| terms.equal(term, whole)).collect();
    let deadline = deadline.min(Instant::now() + LIMIT);
    let answers = congruence::each_here(terms, &query.hypotheses, &goals, || deadline);
    let proven: FxHashMap<Term, Term> =
        pairs.into_iter().zip(answers).filter_map(|(pair, answer)| answer?.then_some(pair)).collect();
    let mut roots = query.hypotheses.clone();
    roots.extend(terms.substitute(&[query.goal], &proven));
    let defined: FxHashMap<Term, Term> = query.hypotheses.iter().filter_map(|it| definition(terms, *it)).collect();
    if !defined.is_empty() {
        roots = terms.substitute(&roots, &defined);
        roots = terms.rebuild(&roots, |terms, _, term| offset_last(terms, term).unwrap_or(term));
    }
    let goal = roots.pop().expect("the goal is a root");
    roots.retain(|root| !query.hypotheses.contains(root));
    Query { hypotheses: [&query.hypotheses[..], &roots].concat(), goal }
}
