//! Tries every input, and for each every result that an opaque function may give.

use super::query::{Model, Query};
use super::{Method, Outcome};
use std::sync::Arc;
use std::time::Instant;
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::term::{Bound, Call, Concrete, Domain, Node, Opaque, Prim, Term, Terms, WithCalls};

/// The widest result that is simply tried in full.
const NARROW: u32 = 8;
const MAX_ULPS: u32 = 8;

/// The number of bits in the query's variables.
pub fn input_bits(terms: &Terms, query: &Query) -> u32 {
    let width = |term: Term| if let Node::Var { width, .. } = terms.node(term) { *width } else { 0 };
    terms.reachable(&query.roots()).into_iter().map(width).sum()
}

/// A list that holds every `result` that makes `condition` true, if a short one can be read off it.
fn candidates(terms: &Terms, condition: Term, result: Term) -> Option<Vec<Bits>> {
    let inner = |term| candidates(terms, term, result);
    match terms.node(condition) {
        Node::Const(bits) if bits.is_zero() => Some(Vec::new()),
        Node::Prim(Prim::Or, args) => Some([inner(args[0])?, inner(args[1])?].concat()),
        Node::Prim(Prim::And, args) => inner(args[0]).or_else(|| inner(args[1])),
        Node::Prim(Prim::Eq, args) if args[0] == result => Some(vec![terms.as_const(args[1])?.clone()]),
        Node::Prim(Prim::Float(FloatOp::WithinUlps(function, ulps @ ..=MAX_ULPS), format), args)
            if args[0] == result =>
        {
            // n ulp are at most 2n steps, and rounding adds one. Near zero the steps reach the other sign.
            let ideal = function.rounded(*format, terms.as_const(args[1])?);
            let steps = 2 * u128::from(*ulps) + 1;
            let around = (0..=2 * steps)
                .map(|step| ideal.add(&Bits::new(format.width(), step)).sub(&Bits::new(format.width(), steps)));
            let tiny = (0..=steps)
                .map(|step| Bits::new(format.width(), step))
                .flat_map(|size| [size.xor(&format.sign_bit()), size]);
            let is_tiny = ideal.and(&format.sign_bit().not()).low() <= steps;
            Some(around.chain(tiny.filter(|_| is_tiny)).collect())
        }
        _ => None,
    }
}

/// Every result that `function` may give on `args`, if they can be listed.
fn results(function: &Opaque, args: &[Bits]) -> Option<Vec<Bits>> {
    let listed = |bound: &Bound| {
        let mut terms = Terms::default();
        let (result, args) =
            (terms.fresh(function.width), args.iter().map(|arg| terms.constant(arg.clone())).collect::<Vec<_>>());
        let condition = bound.admits(&mut terms, &args, &result);
        candidates(&terms, condition, result)
    };
    let mut results = match function.width {
        ..=NARROW => (0..1 << function.width).map(|value| Bits::new(function.width, value)).collect(),
        _ => listed(function.bound.as_ref()?)?,
    };
    results.retain(|result| {
        function.bound.as_ref().is_none_or(|bound| bound.admits(&mut Concrete::default(), args, result).is_true())
    });
    Some(results)
}

/// One branch of the tree of opaque results.
#[derive(Default)]
struct Branch {
    world: Concrete,
    /// For each call so far, the result taken and how many there are.
    path: Vec<(usize, usize)>,
    depth: usize,
    /// Some call's results could not be listed.
    is_partial: bool,
    known: rustc_hash::FxHashMap<Call, Option<Vec<Bits>>>,
}

impl Branch {
    fn call(&mut self, function: &Arc<Opaque>, args: &[Bits]) -> Bits {
        let key = (function.clone(), args.to_vec());
        if !self.world.calls.contains_key(&key) {
            match self.known.entry(key.clone()).or_insert_with(|| results(function, args)) {
                Some(results) if !results.is_empty() => {
                    if self.depth == self.path.len() {
                        self.path.push((0, results.len()));
                    }
                    self.world.calls.insert(key, results[self.path[self.depth].0].clone());
                    self.depth += 1;
                }
                _ => self.is_partial = true,
            }
        }
        self.world.call(function, args)
    }
}

/// For a query of at most 64 input bits. `None` where time runs out or results cannot be listed.
pub fn enumerate(terms: &Terms, query: &Query, deadline: Instant) -> Option<Outcome> {
    let program = query.program(terms);
    let mut branch = Branch::default();
    for input in 0..1u128 << input_bits(terms, query) {
        loop {
            (branch.world, branch.depth) = (Concrete::default(), 0);
            let (mut rest, mut model) = (input, Model::default());
            let mut outputs = program.run(
                &mut WithCalls(|function: &Arc<Opaque>, args: &[Bits]| branch.call(function, args)),
                |_, id, width| {
                    let value = Bits::new(width, rest);
                    rest >>= width;
                    model.variables.entry(id).or_insert(value).clone()
                },
            );
            if outputs.pop()?.is_zero() && outputs.iter().all(Bits::is_true) {
                return Some(Outcome::Refuted(Model { world: branch.world, ..model }));
            }
            if branch.is_partial || Instant::now() > deadline {
                return None;
            }
            while branch.path.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
            match branch.path.last_mut() {
                Some((taken, _)) => *taken += 1,
                None => break,
            }
        }
    }
    Some(Outcome::proven(Method::Enumeration))
}
