//! Terms worth trying for the values that a source leaves open.
//!
//! A guess is built from the arguments and the target's run. Any guess is sound, so all here is heuristic: a poor
//! one only costs a round of the search.

use super::claim::Pair;
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::float::FloatOp;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::Type;

/// The most guesses for one choice.
const MAX_GUESSES: usize = 24;

/// For each choice that `goal` depends on, values that might make the terms above it equal to what they are
/// compared with. The walk undoes each operation where it can, and otherwise passes the wanted value down.
pub fn inverses(terms: &mut Terms, goal: Term, open: &FxHashSet<Term>) -> FxHashMap<Term, Vec<Term>> {
    let reachable = terms.reachable(&[goal]);
    let mut depends = open.clone();
    let mut wanted: FxHashMap<Term, Vec<Term>> = FxHashMap::default();
    for term in &reachable {
        if terms.node(*term).operands().iter().any(|operand| depends.contains(operand)) {
            depends.insert(*term);
        }
    }
    for term in reachable.into_iter().rev().filter(|term| depends.contains(term)) {
        let Some((prim, args)) = terms.as_prim(term).map(|(prim, args)| (prim, args.to_vec())) else { continue };
        let values = wanted.get(&term).cloned().unwrap_or_default();
        for (position, arg) in args.iter().enumerate().filter(|(_, arg)| depends.contains(arg)) {
            let (other, width) = (args[(position ^ 1).min(args.len() - 1)], terms.width(*arg));
            let undo = |value: &Term| match prim {
                Prim::Add => Some(terms.binary(Prim::Sub, value, &other)),
                Prim::Sub if position == 0 => Some(terms.binary(Prim::Add, value, &other)),
                Prim::Sub => Some(terms.binary(Prim::Sub, &other, value)),
                Prim::Xor => Some(terms.binary(prim, value, &other)),
                Prim::Mul if position == 0 => Some(terms.binary(Prim::UDiv, value, &other)),
                Prim::Shl if position == 0 => Some(terms.binary(Prim::LShr, value, &other)),
                Prim::LShr | Prim::AShr if position == 0 => Some(terms.binary(Prim::Shl, value, &other)),
                Prim::Not | Prim::Float(FloatOp::Neg, _) => Some(terms.apply(prim, &[*value])),
                Prim::Concat => Some(terms.extract(value, if position == 0 { terms.width(other) } else { 0 }, width)),
                Prim::SignExtend { .. } => Some(terms.extract(value, 0, width)),
                Prim::Extract { low, .. } => {
                    let (wide, low) = (terms.zero_extend(value, width), terms.number(width, low.into()));
                    Some(terms.binary(Prim::Shl, &wide, &low))
                }
                _ => Some(*value).filter(|value| terms.width(*value) == width),
            };
            let mut found: Vec<Term> = values.iter().filter_map(undo).collect();
            if prim == Prim::Eq && !depends.contains(&other) {
                found.push(other);
            }
            let known = wanted.entry(*arg).or_default();
            found.retain(|value| !known.contains(value));
            known.extend(found);
            known.truncate(6);
        }
    }
    wanted
}

/// For each of the source's choices `among`, guesses that are free of the source's choices.
pub fn guesses(pair: &mut Pair<'_>, among: &[usize], goal: Term) -> Vec<Vec<Term>> {
    let Pair { terms, open, function, source, target, arguments, landmarks, .. } = pair;
    let firsts: FxHashMap<Term, Term> = open.iter().map(|open| (open.variable, open.first_guess)).collect();
    let mut inverses = inverses(terms, goal, &firsts.keys().copied().collect());
    let in_goal: FxHashSet<Term> = terms.reachable(&[goal]).into_iter().collect();
    let results = target.results.iter().zip(function.result.shape.elements());
    let mut seen: Vec<(Term, Type)> =
        results.chain(arguments.iter().zip(function.argument_types())).map(|(value, ty)| (value.bits, ty)).collect();
    seen.extend(landmarks.iter().copied());
    seen.retain(|(term, _)| in_goal.contains(term) && terms.as_const(*term).is_none());

    let for_choice = |index: &usize| {
        let (open, dag) = (&open[*index], &function.dag);
        let (width, ty) = (terms.width(open.variable), dag[open.node].ty);
        let mut found = inverses.remove(&open.variable).filter(|_| width > 1 || ty == Type::I1).unwrap_or_default();
        found.extend([open.first_guess, terms.number(width, 0), terms.number(width, u128::MAX)]);
        let operands = dag[open.node]
            .args()
            .iter()
            .filter_map(|arg| Some((source.values[arg.index()].as_scalar()?.bits, dag[*arg].ty)));
        for (value, of) in operands.chain(seen.iter().copied()).filter(|_| ty.width() == width) {
            found.extend(match (of, ty) {
                (Type::Float(from), Type::Float(to)) if from != to => Some(terms.resized_nan(&value, from, to)),
                _ => Some(value).filter(|_| of.width() == width),
            });
        }
        let mut distinct = FxHashSet::default();
        terms
            .substitute(&found, &firsts)
            .into_iter()
            .filter(|guess| distinct.insert(*guess))
            .take(MAX_GUESSES)
            .collect()
    };
    among.iter().map(for_choice).collect()
}
