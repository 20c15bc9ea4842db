//! What holds of every run on a chip, though the source's graph does not say it. Nothing is demanded of other runs.

use super::cache::constant_loads;
use crate::pairs::claim::Pair;
use truelow_core::term::{Domain, Node, Prim, Term, Terms};
use truelow_core::types::Space;
use truelow_semantics::exec::symbolic::{Run, overlap};
use truelow_semantics::interpreter::Culprit;

/// Whether the source stores to what it loads from the constant address space.
fn changes_constants(pair: &mut Pair<'_>) -> Term {
    let mut clashes = Vec::new();
    for load in constant_loads(pair) {
        let stores = pair.source.accesses.iter().filter(|it| it.writes && it.space == Space::Global);
        clashes.extend(stores.map(|store| overlap(&mut pair.terms, store, &load)));
    }
    pair.terms.any(&clashes)
}

fn calls(terms: &Terms, roots: &[Term], is_wanted: impl Fn(&str) -> bool) -> Vec<Term> {
    let is_call = |term: &Term| matches!(terms.node(*term), Node::Call(function, _) if is_wanted(&function.name));
    terms.reachable(roots).into_iter().filter(is_call).collect()
}

/// Whether an object lies partly in an aperture that the code's faults depend on.
fn straddles_aperture(pair: &mut Pair<'_>) -> Term {
    let [in_code, in_source] = [&pair.target, &pair.source].map(|it| it.is_undefined(&mut pair.terms));
    let (terms, mut cases) = (&mut pair.terms, Vec::new());
    let apertures = calls(terms, &[in_code], |name| name.ends_with("_aperture"));
    if apertures.is_empty() {
        return terms.truth(false);
    }
    let ends = calls(terms, &[in_source], |name| name == "object_end");
    for start in calls(terms, &[in_source], |name| name == "object_start") {
        let is_own = |end: &&Term| terms.node(**end).operands() == terms.node(start).operands();
        let Some(end) = ends.iter().find(is_own) else { continue };
        let [first, last] = [start, *end].map(|it| terms.extract(&it, 32, 32));
        for aperture in &apertures {
            let aperture = terms.extract(aperture, 0, 32);
            let apart = [terms.binary(Prim::Ult, &last, &aperture), terms.binary(Prim::Ult, &aperture, &first)];
            let (is_apart, is_in_one) = (terms.any(&apart), terms.equal(&first, &last));
            let is_possible = terms.or(&is_apart, &is_in_one);
            cases.push(terms.not(&is_possible));
        }
    }
    terms.any(&cases)
}

pub fn leave_out_impossible_runs(pair: &mut Pair<'_>, run: &Run) {
    let is_launched = pair.terms.all(&run.premises);
    for is_impossible in [pair.terms.not(&is_launched), changes_constants(pair), straddles_aperture(pair)] {
        pair.source.undefined.push((Culprit::Terminator(0), is_impossible));
    }
}
