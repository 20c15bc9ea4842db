//! Finds where a model of a partial circuit is wrong, among the terms on which the claim's value rests there.
//!
//! It only says what to tell the solver next. A term that the solver has not seen gets its value from its operands.

use super::words::makes_no_nan;
use super::{Circuit, is_uninterpreted};
use crate::prove::Model;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::budget;
use truelow_core::float::{FloatOp, is_nan};
use truelow_core::term::{Concrete, Domain, Node, Opaque, Operands, Prim, Term};
use truelow_core::types::FloatFormat;

type Values = SmallVec<[Bits; 3]>;

pub enum Flaw {
    /// Its value is not that of its operands.
    Closed(Term),
    /// It is a NaN, or none, where no float operation on its operands could be.
    Nan(Term),
    /// They have the same operands, and not the same value.
    Disagreement { uses: [Term; 2], is_swapped: bool },
}

#[derive(PartialEq, Eq, Hash)]
enum Function<'a> {
    Prim(Prim),
    Opaque(&'a Arc<Opaque>),
}

pub struct Review<'a> {
    circuit: &'a Circuit<'a>,
    pub values: FxHashMap<Term, Bits>,
    /// The first use of each function on some operands, and whether it has those swapped.
    uses: FxHashMap<(Function<'a>, Values), (Term, bool)>,
    pub flaws: Vec<Flaw>,
}

pub fn any_value(key: impl Hash, width: u32) -> Bits {
    let mut random = fastrand::Rng::with_seed(FxBuildHasher.hash_one(key));
    let chunks = (0..width).step_by(128).map(|low| Bits::new((width - low).min(128), random.u128(..)));
    chunks.reduce(|lower, upper| upper.concat(&lower)).expect("a term has bits")
}

fn has_wrong_nan(op: FloatOp, format: FloatFormat, operands: &[Bits], value: &Bits) -> bool {
    let Some(own) = op.result_format(format) else { return false };
    let takes_nan = operands.iter().enumerate().any(|(position, it)| op.takes_float(position) && is_nan(format, it));
    if is_nan(own, value) { *value != own.default_nan() || makes_no_nan(op) && !takes_nan } else { takes_nan }
}

impl<'a> Review<'a> {
    pub(super) fn new(circuit: &'a Circuit<'a>) -> Self {
        let (values, uses, flaws) = Default::default();
        Self { circuit, values, uses, flaws }
    }

    /// The operands that give a term its value, as far as the values so far show.
    fn deciding(&self, term: Term) -> Operands {
        let node = self.circuit.terms.node(term);
        let truth = |operand: &Term| self.known(*operand).map(|value| value.is_true());
        match node {
            Node::Prim(Prim::Ite, operands) => match truth(&operands[0]) {
                Some(holds) => [operands[0], operands[if holds { 1 } else { 2 }]][..].into(),
                None => operands[..1].into(),
            },
            Node::Prim(prim @ (Prim::And | Prim::Or), operands) if self.circuit.terms.width(term) == 1 => {
                let decides = |operand: &&Term| truth(operand) == Some(*prim == Prim::Or);
                let deciding = operands.iter().filter(decides).min_by_key(|it| !self.values.contains_key(it));
                deciding.map_or_else(|| operands.clone(), |only| [*only][..].into())
            }
            _ => node.operands().into(),
        }
    }

    fn known(&self, term: Term) -> Option<Bits> {
        let encoded = || self.circuit.words.get(&term).map(|word| self.circuit.gates.word_value(word));
        self.values.get(&term).cloned().or_else(encoded)
    }

    /// What the operands make of a primitive.
    fn computed(&self, prim: Prim, deciding: &[Term]) -> Bits {
        let operands: SmallVec<[&Bits; 3]> = deciding.iter().map(|operand| &self.values[operand]).collect();
        match (prim, &operands[..]) {
            (Prim::Ite, [_, chosen]) | (Prim::And | Prim::Or, [chosen]) => (*chosen).clone(),
            _ => prim.evaluate(&operands),
        }
    }

    fn use_of_function(&mut self, term: Term, encoded: Option<Bits>) -> Bits {
        let node = self.circuit.terms.node(term);
        let mut operands: Values = node.operands().iter().map(|operand| self.values[operand].clone()).collect();
        if let (Node::Prim(Prim::Float(op, format), _), Some(value)) = (node, &encoded)
            && has_wrong_nan(*op, *format, &operands, value)
        {
            self.flaws.push(Flaw::Nan(term));
        }
        let (function, is_swapped) = match node {
            Node::Prim(prim, _) => (Function::Prim(*prim), prim.commutes() && operands[1].ult(&operands[0])),
            Node::Call(function, _) => (Function::Opaque(function), false),
            Node::Const(_) | Node::Var { .. } => unreachable!("it has no function"),
        };
        if is_swapped {
            operands.swap(0, 1);
        }
        let key = (function, operands);
        if let Some(&(first, was_swapped)) = self.uses.get(&key) {
            if encoded.as_ref().is_some_and(|own| *own != self.values[&first]) {
                self.flaws.push(Flaw::Disagreement { uses: [first, term], is_swapped: is_swapped != was_swapped });
            }
            return encoded.unwrap_or_else(|| self.values[&first].clone());
        }
        let value = encoded.unwrap_or_else(|| match key.0 {
            Function::Prim(prim) => self.computed(prim, node.operands()),
            Function::Opaque(function) if function.bound.is_some() => Concrete::default().call(function, &key.1),
            Function::Opaque(function) => any_value(&key, function.width),
        });
        self.uses.insert(key, (term, is_swapped));
        value
    }

    fn value(&mut self, term: Term, deciding: &[Term]) -> Bits {
        let encoded = self.known(term);
        match (self.circuit.terms.node(term), encoded) {
            (_, encoded) if is_uninterpreted(self.circuit.terms, term) => self.use_of_function(term, encoded),
            (Node::Prim(prim, _), Some(value)) => {
                if self.circuit.closed.contains(&term) && self.computed(*prim, deciding) != value {
                    self.flaws.push(Flaw::Closed(term));
                }
                value
            }
            (_, Some(value)) => value,
            (Node::Prim(prim, _), None) => self.computed(*prim, deciding),
            (Node::Const(value), None) => value.clone(),
            (_, None) => any_value(term, self.circuit.terms.width(term)),
        }
    }

    pub fn inspect(&mut self, roots: &[Term]) {
        let mut pending = roots.to_vec();
        while let Some(&term) = pending.last() {
            if self.values.contains_key(&term) {
                pending.pop();
                continue;
            }
            let (deciding, waiting) = (self.deciding(term), pending.len());
            pending.extend(deciding.iter().filter(|operand| !self.values.contains_key(operand)));
            if pending.len() == waiting {
                let value = self.value(term, &deciding);
                self.values.insert(term, value);
                budget::spend(1);
            }
        }
    }

    pub fn model(&self) -> Model {
        let mut model = Model::default();
        for (term, value) in &self.values {
            if let Node::Var { id, .. } = self.circuit.terms.node(*term) {
                model.variables.insert(*id, value.clone());
            }
        }
        for ((function, operands), (term, _)) in &self.uses {
            if let Function::Opaque(function) = function {
                model.world.calls.insert(((*function).clone(), operands.to_vec()), self.values[term].clone());
            }
        }
        model
    }
}
