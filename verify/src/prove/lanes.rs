//! Cuts an equation of two vectors into its lanes, each on variables that have only the bits that it reads.
//!
//! The claim holds exactly if each lane does. Lanes that differ only in their place then have one digest.

use super::query::{Model, Query};
use rustc_hash::FxHashMap;
use std::ops::Range;
use truelow_core::term::{Domain, Node, Prim, Term, Terms};

pub struct Lane {
    pub terms: Terms,
    pub query: Query,
    /// For each variable that has become narrower: its old width, and the bits that it keeps.
    places: FxHashMap<u32, (u32, Range<u32>)>,
}

/// Equations that together are `goal`, as far as its sides are joined from parts alike.
fn equations(terms: &mut Terms, goal: Term) -> Vec<Term> {
    let (mut found, mut pending) = (Vec::new(), vec![goal]);
    while let Some(goal) = pending.pop() {
        if let Some((Prim::Eq, &[a, b])) = terms.as_prim(goal)
            && let Some((Prim::Concat, &[high, low])) = terms.as_prim(a)
            && let Some((Prim::Concat, &[other_high, other_low])) = terms.as_prim(b)
            && terms.width(low) == terms.width(other_low)
        {
            pending.extend([terms.equal(&high, &other_high), terms.equal(&low, &other_low)]);
        } else {
            found.push(goal);
        }
    }
    found
}

impl Lane {
    /// `None` if the claim reads both ends of each variable.
    fn new(terms: &Terms, query: &Query) -> Option<Self> {
        let (program, mut places) = (query.program(terms), FxHashMap::default());
        for user in program.nodes() {
            for operand in user.operands() {
                let &Node::Var { id, width } = &program.nodes()[operand.index()] else { continue };
                let read = match user {
                    Node::Prim(Prim::Extract { low, width }, _) => *low..low + width,
                    _ => 0..width,
                };
                let (_, kept) = places.entry(id).or_insert((width, read.clone()));
                *kept = kept.start.min(read.start)..kept.end.max(read.end);
            }
        }
        places.retain(|_, (width, kept)| *kept != (0..*width));
        if places.is_empty() {
            return None;
        }
        let mut terms = Terms::default();
        let roots = program.run(&mut terms, |terms, id, width| {
            let kept = places.get(&id).map_or(0..width, |(_, kept)| kept.clone());
            let (narrow, low) = (terms.variable(id, kept.end - kept.start), terms.number(width, kept.start.into()));
            let wide = terms.zero_extend(&narrow, width);
            terms.binary(Prim::Shl, &wide, &low)
        });
        let (goal, hypotheses) = roots.split_last()?;
        Some(Self { terms, query: Query { hypotheses: hypotheses.to_vec(), goal: *goal }, places })
    }

    /// A model of the lane, as one of the whole claim.
    pub fn widened(&self, mut model: Model) -> Model {
        for (id, (width, kept)) in &self.places {
            model.variables.entry(*id).and_modify(|value| *value = value.zero_extend(*width).shl(kept.start));
        }
        model
    }
}

/// The lanes that are not trivial, if each leaves some bits unread.
pub fn split(terms: &mut Terms, query: &Query) -> Option<Vec<Lane>> {
    let parts =
        equations(terms, query.goal).into_iter().map(|goal| Query { hypotheses: query.hypotheses.clone(), goal });
    parts.filter(|part| !part.is_trivial(terms)).map(|part| Lane::new(terms, &part)).collect()
}
