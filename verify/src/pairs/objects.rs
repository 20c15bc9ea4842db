//! No object is larger than the greatest signed number of its pointers' width, so no counterexample may need one.
//!
//! The definitions leave an object's bounds free. A counterexample stands if the addresses that the source needs in
//! each object lie close enough together, since a smaller object can only make the target less defined. Few fail that
//! test, so the prover is told of the limit only once one has.

use super::claim::Pair;
use super::counterexample::evaluated;
use super::search::{self, Replay};
use crate::prove::{Model, NoSolver, Prover};
use crate::report::Finding;
use std::cell::Cell;
use truelow_core::dag::NodeKind;
use truelow_core::operation::Flags;
use truelow_core::term::{Domain, Prim, Term};
use truelow_semantics::interpreter::Culprit;

/// An address that lies in an object, or just past it, if a condition holds.
struct Inside {
    object: Term,
    address: Term,
    holds: Term,
}

/// What the source's `inbounds` arithmetic and accesses show of their objects.
fn addresses_inside(pair: &mut Pair<'_>) -> Vec<Inside> {
    let (mut found, terms) = (Vec::new(), &mut pair.terms);
    for (id, node) in pair.function.dag.iter() {
        let NodeKind::Op { op, flags, args } = &node.kind else { continue };
        let bits = |position: usize| pair.source.values[args[position].index()].scalar().bits;
        let (object, moves) = match &op.name[..] {
            "advance" if flags.contains(Flags::INBOUNDS) => (bits(3), bits(1)),
            "dereference" => (bits(2), bits(1)),
            _ => continue,
        };
        let block = pair.function.blocks.partition_point(|block| block.end <= id.index());
        let zero = terms.number(node.ty.width(), 0);
        let stays = terms.equal(&moves, &zero);
        let shows_nothing = terms.or(&stays, &pair.source.values[id.index()].scalar().poison);
        let shows = terms.not(&shows_nothing);
        let holds = terms.and(&pair.source.reached[block], &shows);
        let end = terms.binary(Prim::Add, &bits(0), &moves);
        found.extend([bits(0), end].map(|address| Inside { object, address, holds }));
    }
    found
}

/// Whether the source needs an object that is too large.
fn is_oversized(pair: &mut Pair<'_>) -> Term {
    let inside = addresses_inside(pair);
    let (terms, mut cases) = (&mut pair.terms, Vec::new());
    // The same pointer is often inside twice, and objects are few.
    let mut objects: Vec<(Term, u32)> = Vec::new();
    for key in inside.iter().map(|it| (it.object, terms.width_of(&it.address))) {
        if !objects.contains(&key) {
            objects.push(key);
        }
    }
    for (object, width) in objects {
        let (mut least, mut greatest) = (terms.number(width, u128::MAX), terms.number(width, 0));
        for other in &inside {
            if terms.width_of(&other.address) != width {
                continue;
            }
            let is_same = terms.equal(&other.object, &object);
            let counts = terms.and(&other.holds, &is_same);
            let is_lower = terms.binary(Prim::Ult, &other.address, &least);
            let is_higher = terms.binary(Prim::Ult, &greatest, &other.address);
            let (lowers, raises) = (terms.and(&counts, &is_lower), terms.and(&counts, &is_higher));
            least = terms.ite(&lowers, &other.address, &least);
            greatest = terms.ite(&raises, &other.address, &greatest);
        }
        let (size, limit) = (terms.binary(Prim::Sub, &greatest, &least), terms.number(width, (1 << (width - 1)) - 1));
        let (is_used, is_large) = (terms.binary(Prim::Ult, &least, &greatest), terms.binary(Prim::Ult, &limit, &size));
        cases.push(terms.and(&is_used, &is_large));
    }
    terms.any(&cases)
}

fn needs_oversized(pair: &mut Pair<'_>, model: &mut Model) -> bool {
    let oversized = is_oversized(pair);
    let guesses = pair.open.iter().map(|open| (open.variable, open.first_guess)).collect();
    let oversized = pair.terms.substitute(&[oversized], &guesses)[0];
    evaluated(pair, model, &[oversized])[0].is_true()
}

/// What `search::decide` finds among the objects that can exist.
pub fn decide(prover: &Prover, pair: &mut Pair<'_>, name: &str, replay: Replay<'_>) -> Result<Finding, NoSolver> {
    let is_impossible = Cell::new(false);
    let watched = |pair: &mut Pair<'_>, goal, model: &mut Model| {
        let found = replay(pair, goal, model)?;
        is_impossible.set(needs_oversized(pair, model));
        Some(found)
    };
    let finding = search::decide(prover, pair, name, &watched)?;
    if !finding.is_refuted() || !is_impossible.get() {
        return Ok(finding);
    }
    let oversized = is_oversized(pair);
    pair.source.undefined.push((Culprit::Terminator(0), oversized));
    let guarded = |pair: &mut Pair<'_>, goal, model: &mut Model| {
        replay(pair, goal, model).filter(|_| !needs_oversized(pair, model))
    };
    search::decide(prover, pair, name, &guarded)
}
