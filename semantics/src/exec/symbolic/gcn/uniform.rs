//! Which terms have one value in all the lanes of a wave.
//!
//! The code is followed for any one lane, so a term stands for what each lane computes from its own inputs. Where those
//! are the wave's, all lanes compute the same.

use crate::interpreter::initial_memory;
use rustc_hash::FxHashMap;
use truelow_core::term::{Node, Opaque, Term, Terms};
use truelow_core::types::Space;

#[derive(Default)]
pub struct Uniformity(FxHashMap<Term, bool>);

/// Whether each lane finds the same function there. Without a data race that holds of memory that they share.
fn is_shared(function: &Opaque) -> bool {
    let is_of = |space: &Space| **initial_memory::<Term>(*space).initial_bytes() == *function;
    let is_of_chip = function.bound.is_some() && !function.parameter_widths.is_empty() && function.approximates();
    let is_of_launch =
        function.parameter_widths.is_empty() && function.bound.is_some() && !function.name.contains("work_item");
    is_of_chip || is_of_launch || [Space::Global, Space::Local].iter().any(is_of)
}

impl Uniformity {
    /// Notes that a variable is the wave's. Any other term is left as it is.
    pub fn share(&mut self, terms: &Terms, term: Term) {
        if matches!(terms.node(term), Node::Var { .. }) {
            self.0.insert(term, true);
        }
    }

    pub fn holds(&mut self, terms: &Terms, root: Term) -> bool {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let node = terms.node(term);
            let is_lanes_own = match node {
                Node::Var { .. } => true,
                Node::Call(function, _) => !self.0.contains_key(&term) && !is_shared(function),
                Node::Const(_) | Node::Prim(..) => false,
            };
            let varies = is_lanes_own || node.operands().iter().any(|it| self.0.get(it) == Some(&false));
            match node.operands().iter().find(|it| !self.0.contains_key(it)) {
                Some(next) if !varies => pending.push(*next),
                _ => {
                    self.0.entry(term).or_insert(!varies);
                    pending.pop();
                }
            }
        }
        self.0[&root]
    }
}
