//! Which terms have one value in all the lanes of a wave.
//!
//! The code is followed for any one lane, so a term stands for what each lane computes from its own inputs. Where those
//! are the wave's, all lanes compute the same.

use crate::interpreter::initial_memory;
use rustc_hash::FxHashMap;
use std::ops::Range;
use truelow_core::memory::Memory;
use truelow_core::term::{Node, Opaque, Prim, Term, Terms};
use truelow_core::types::Space;

#[derive(Default)]
pub struct Uniformity {
    known: FxHashMap<Term, bool>,
    /// The bits of each variable that are the wave's.
    parts: FxHashMap<Term, Vec<Range<u32>>>,
    /// The indices of the terms that stand for another value in each lane, whatever they are made of.
    forgotten: Vec<Range<usize>>,
}

/// Whether each lane finds the same function there. Without a data race that holds of memory that they share.
fn is_shared(function: &Opaque) -> bool {
    let is_of = |space: &Space| {
        **initial_memory::<Term>(*space).initial_bytes() == *function
            || **Memory::of_epoch(*space, ()).initial_bytes() == *function
    };
    let is_of_chip = function.bound.is_some() && !function.parameter_widths.is_empty() && function.approximates();
    let is_of_launch =
        function.parameter_widths.is_empty() && function.bound.is_some() && !function.name.contains("work_item");
    is_of_chip || is_of_launch || [Space::Global, Space::Local].iter().any(is_of)
}

fn part_of(terms: &Terms, term: Term) -> (Term, Range<u32>) {
    match terms.as_prim(term) {
        Some((Prim::Extract { low, width }, &[whole])) => (whole, low..low + width),
        _ => (term, 0..terms.width(term)),
    }
}

impl Uniformity {
    /// Notes that a variable, or a part of one, is the wave's. Any other term is left as it is.
    pub fn share(&mut self, terms: &Terms, term: Term) {
        let (whole, bits) = part_of(terms, term);
        if matches!(terms.node(whole), Node::Var { .. })
            && !self.is_forgotten(terms, whole)
            && self.known.insert(term, true) != Some(true)
        {
            self.parts.entry(whole).or_default().push(bits);
        }
    }

    /// Whether it is made of parts of one variable that are the wave's.
    fn is_covered(&self, terms: &Terms, term: Term) -> bool {
        let (whole, mut bits) = part_of(terms, term);
        self.parts.get(&whole).is_some_and(|parts| bits.all(|bit| parts.iter().any(|part| part.contains(&bit))))
    }

    /// Lanes have left a loop in different rounds, so each has its own values for the terms from this index on.
    pub fn forget(&mut self, terms: &Terms, first: usize) {
        self.known.retain(|term, _| term.index() < first);
        self.parts.retain(|term, _| term.index() < first);
        self.forgotten.push(first..terms.count());
    }

    fn is_forgotten(&self, terms: &Terms, term: Term) -> bool {
        matches!(terms.node(term), Node::Var { .. } | Node::Call(..))
            && self.forgotten.iter().any(|range| range.contains(&term.index()))
    }

    pub fn holds(&mut self, terms: &Terms, root: Term) -> bool {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.is_covered(terms, term) {
                self.known.insert(term, true);
                pending.pop();
                continue;
            }
            let node = terms.node(term);
            let is_lanes_own = match node {
                Node::Var { .. } => true,
                Node::Call(function, _) => {
                    !self.known.contains_key(&term) && (self.is_forgotten(terms, term) || !is_shared(function))
                }
                Node::Const(_) | Node::Prim(..) => false,
            };
            let varies = is_lanes_own || node.operands().iter().any(|it| self.known.get(it) == Some(&false));
            match node.operands().iter().find(|it| !self.known.contains_key(it)) {
                Some(next) if !varies => pending.push(*next),
                _ => {
                    self.known.entry(term).or_insert(!varies);
                    pending.pop();
                }
            }
        }
        self.known[&root]
    }
}
