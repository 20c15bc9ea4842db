//! Decides a claim with a SAT solver in this process, which is told only as much of the claim as it needs.
//!
//! At first each comparison is an unknown truth value. Where a model gives a term another value than its operands do, that
//! term is opened: it gets its circuit, on unknown operands. Hard operations and opaque functions stay unknown, but agree
//! where their operands do. Every clause holds of the terms' true values, so a contradiction is a proof.

mod gates;
mod review;
mod words;

use super::query::Model;
use super::sweep;
use gates::Gates;
use review::{Flaw, Review, any_value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::Instant;
use truelow_core::bits::Bits;
use truelow_core::budget;
use truelow_core::float::FloatOp;
use truelow_core::term::{Node, Prim, Term, Terms};
use words::Word;

/// The hypotheses are many, and mostly idle. While the goal has flaws, they are reviewed only once in so many rounds.
const HYPOTHESES_EVERY: usize = 4;
/// After each so many rounds, a term is opened one level deeper.
const DEEPER_EVERY: usize = 6;
/// Once its goals have doubled the bits of a circuit and added so many, the next gets a new one.
const MOST_ADDED: usize = 3000;

pub enum Answer {
    Holds,
    /// It fails on this model, if the hard operations are other functions than they are.
    Fails(Model),
    OutOfTime,
}

struct Circuit<'a> {
    terms: &'a Terms,
    gates: Gates,
    words: FxHashMap<Term, Word>,
    /// Those whose words are not yet tied to their operands'.
    closed: FxHashSet<Term>,
    /// The values of terms in the last review.
    reviewed: FxHashMap<Term, Bits>,
}

/// Whether only congruence is known of it.
fn is_uninterpreted(terms: &Terms, term: Term) -> bool {
    match terms.node(term) {
        Node::Call(..) => true,
        Node::Prim(Prim::Mul, factors) if terms.as_const(factors[1]).is_some() => false,
        Node::Prim(prim, _) => !words::has_circuit(*prim) || sweep::is_hard(terms, term),
        Node::Const(_) | Node::Var { .. } => false,
    }
}

/// Whether its circuit costs no more than an unknown would.
fn is_cheap(terms: &Terms, term: Term) -> bool {
    match terms.as_prim(term) {
        Some((Prim::Not | Prim::Concat | Prim::Extract { .. } | Prim::SignExtend { .. }, _)) => true,
        Some((Prim::Float(FloatOp::Neg | FloatOp::Abs, _), _)) => true,
        Some((Prim::And | Prim::Or, &[_, mask])) if terms.as_const(mask).is_some() => true,
        Some((_, operands)) => operands.iter().all(|operand| terms.width(*operand) == 1),
        None => false,
    }
}

impl<'a> Circuit<'a> {
    fn new(terms: &'a Terms, hypotheses: &[Term]) -> Self {
        let (words, closed, reviewed) = Default::default();
        let mut circuit = Self { terms, gates: Gates::new(), words, closed, reviewed };
        for hypothesis in hypotheses {
            circuit.encode(*hypothesis, 0);
            circuit.gates.require(&circuit.words[hypothesis]);
        }
        circuit
    }

    /// Gives `root` a word, which is open for `depth` costly levels.
    fn encode(&mut self, root: Term, depth: usize) {
        let mut pending = vec![(root, depth)];
        while let Some(&(term, depth)) = pending.last() {
            if self.words.contains_key(&term) {
                pending.pop();
                continue;
            }
            let is_unknown = is_uninterpreted(self.terms, term);
            let left = depth.checked_sub(usize::from(!is_cheap(self.terms, term))).filter(|_| !is_unknown);
            let word = match (self.terms.node(term), left) {
                (Node::Const(value), _) => self.gates.word(value),
                (Node::Prim(prim, operands), Some(left)) => {
                    let waiting = pending.len();
                    pending.extend(operands.iter().filter(|it| !self.words.contains_key(it)).map(|it| (*it, left)));
                    if pending.len() > waiting {
                        continue;
                    }
                    self.built(*prim, operands)
                }
                (node, _) => {
                    self.closed.extend((matches!(node, Node::Prim(..)) && !is_unknown).then_some(term));
                    let value = self.reviewed.remove(&term);
                    self.gates.inputs(&value.unwrap_or_else(|| any_value(term, self.terms.width(term))))
                }
            };
            budget::spend(word.len());
            self.words.insert(term, word);
        }
    }

    fn built(&mut self, prim: Prim, operands: &[Term]) -> Word {
        let operands: Vec<&[_]> = operands.iter().map(|operand| &self.words[operand][..]).collect();
        self.gates.circuit(prim, &operands)
    }

    fn open(&mut self, term: Term, depth: usize) {
        let (prim, operands) = self.terms.as_prim(term).expect("only a primitive is closed");
        operands.iter().for_each(|operand| self.encode(*operand, depth));
        let word = self.built(prim, operands);
        for (own, built) in self.words[&term].iter().zip(word) {
            self.gates.require(&[!*own, built]);
            self.gates.require(&[*own, !built]);
        }
        self.closed.remove(&term);
    }

    fn relate_nans(&mut self, term: Term) {
        let Some((Prim::Float(op, format), operands)) = self.terms.as_prim(term) else { return };
        operands.iter().for_each(|operand| self.encode(*operand, 0));
        let operands: Vec<&[_]> = operands.iter().map(|operand| &self.words[operand][..]).collect();
        self.gates.relate_nans(op, format, &operands, &self.words[&term]);
    }

    /// Two uses of one function have one value if they have the same operands, the first two perhaps swapped.
    fn agree(&mut self, [a, b]: [Term; 2], is_swapped: bool) {
        let (own, mut others) = (self.terms.node(a).operands(), self.terms.node(b).operands().to_vec());
        if is_swapped {
            others.swap(0, 1);
        }
        let mut are_same = Vec::new();
        for (own, other) in own.iter().zip(&others).filter(|(own, other)| own != other) {
            self.encode(*own, 0);
            self.encode(*other, 0);
            are_same.push(self.gates.equal(&self.words[own], &self.words[other]));
        }
        let applies = self.gates.all(are_same);
        self.encode(a, 0);
        self.encode(b, 0);
        for (own, other) in self.words[&a].iter().zip(&self.words[&b]) {
            self.gates.require(&[!applies, !*own, *other]);
            self.gates.require(&[!applies, *own, !*other]);
        }
    }

    fn decide(&mut self, hypotheses: &[Term], goal: Term, deadline: Instant) -> Answer {
        self.encode(goal, 0);
        let holds = self.words[&goal][0];
        for round in (1..).take_while(|_| Instant::now() < deadline) {
            match self.gates.is_satisfiable(!holds, deadline) {
                Some(true) => {}
                Some(false) => return Answer::Holds,
                None => break,
            }
            let mut review = Review::new(self);
            review.inspect(&[goal]);
            if review.flaws.is_empty() || round % HYPOTHESES_EVERY == 0 {
                review.inspect(hypotheses);
            }
            if review.flaws.is_empty() {
                return Answer::Fails(review.model());
            }
            let Review { flaws, values, .. } = review;
            self.reviewed = values;
            for flaw in flaws {
                match flaw {
                    Flaw::Closed(term) => self.open(term, round / DEEPER_EVERY),
                    Flaw::Nan(term) => self.relate_nans(term),
                    Flaw::Disagreement { uses, is_swapped } => self.agree(uses, is_swapped),
                }
            }
        }
        Answer::OutOfTime
    }
}

/// Whether each goal follows, which is found as the answers are read. The bounds of opaque functions count only as far as
/// they are among the hypotheses.
pub fn decide<'a>(
    terms: &'a Terms,
    hypotheses: &'a [Term],
    goals: &'a [Term],
    deadline: impl Fn() -> Instant + 'a,
) -> impl Iterator<Item = Answer> + 'a {
    let mut kept: Option<(Circuit<'a>, usize)> = None;
    goals.iter().map(move |goal| {
        kept.take_if(|(circuit, limit)| circuit.gates.size() > *limit);
        let (circuit, _) = kept.get_or_insert_with(|| {
            let circuit = Circuit::new(terms, hypotheses);
            let limit = 2 * circuit.gates.size() + MOST_ADDED;
            (circuit, limit)
        });
        circuit.decide(hypotheses, *goal, deadline())
    })
}
