//! Terms: a hash-consed graph of primitives over bit-vectors.
//!
//! Terms are normalised as they are built, so two equal [`Term`]s of one [`Terms`] always have equal values.
//! A term's operands come before it.

mod domain;
mod grain;
mod normalise;
mod prim;
mod program;
pub mod wires;

pub use domain::{Call, Concrete, Domain, WithCalls};
pub use prim::Prim;
pub use program::Program;

use crate::bits::Bits;
use crate::budget;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub(crate) u32);

pub type Operands = SmallVec<[Term; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(Bits),
    Var { id: u32, width: u32 },
    Prim(Prim, Operands),
    Call(Arc<Opaque>, Operands),
}

/// A function whose values are not known: an approximate instruction, or the initial contents of memory.
/// The name is its identity.
#[derive(Debug)]
pub struct Opaque {
    pub name: String,
    pub parameter_widths: Vec<u32>,
    pub width: u32,
    pub bound: Option<Bound>,
}

/// What is known of an approximate function. Variable i of each program is argument i.
#[derive(Debug)]
pub struct Bound {
    /// Holds for the arguments and the result, which is the variable after them.
    pub ensures: Program,
    /// The ideal result. It must meet `ensures`, so that assuming the bound is no contradiction.
    pub witness: Program,
    /// The function approximates a float result, rather than standing for some unknown fact about a chip or memory.
    pub approximates: bool,
}

#[derive(Clone, Default)]
pub struct Terms {
    nodes: Vec<Node>,
    widths: Vec<u32>,
    index: FxHashMap<Node, Term>,
    variables: u32,
    /// Opaque functions, by name, that are taken to be these terms.
    settled: Vec<(String, Term)>,
    merges: FxHashSet<Term>,
}

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub fn operands(&self) -> &[Term] {
        match self {
            Self::Prim(_, operands) | Self::Call(_, operands) => operands,
            Self::Const(_) | Self::Var { .. } => &[],
        }
    }
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Opaque {}

impl Hash for Opaque {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Opaque {
    pub fn approximates(&self) -> bool {
        self.bound.as_ref().is_some_and(|bound| bound.approximates)
    }
}

impl Bound {
    pub fn admits<D: Domain>(&self, domain: &mut D, args: &[D::Value], result: &D::Value) -> D::Value {
        self.ensures.value(domain, |_, id, _| args.get(id as usize).unwrap_or(result).clone())
    }

    pub fn ideal<D: Domain>(&self, domain: &mut D, args: &[D::Value]) -> D::Value {
        self.witness.value(domain, |_, id, _| args[id as usize].clone())
    }
}

impl Terms {
    pub fn with_capacity(terms: usize) -> Self {
        let index = FxHashMap::with_capacity_and_hasher(terms, Default::default());
        Self { nodes: Vec::with_capacity(terms), widths: Vec::with_capacity(terms), index, ..Self::default() }
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }

    /// By index.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn width(&self, term: Term) -> u32 {
        self.widths[term.index()]
    }

    /// The number of terms built so far.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn as_const(&self, term: Term) -> Option<&Bits> {
        match self.node(term) {
            Node::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_prim(&self, term: Term) -> Option<(Prim, &[Term])> {
        match self.node(term) {
            Node::Prim(prim, operands) => Some((*prim, operands)),
            _ => None,
        }
    }

    /// The variable with this number.
    pub fn variable(&mut self, id: u32, width: u32) -> Term {
        self.variables = self.variables.max(id + 1);
        self.intern(Node::Var { id, width }, width)
    }

    /// A variable numbered after all others.
    pub fn fresh(&mut self, width: u32) -> Term {
        self.variable(self.variables, width)
    }

    /// Makes each later call of the opaque function `name` give `value`.
    pub fn settle(&mut self, name: &'static str, value: Bits) {
        let value = self.constant(value);
        self.settle_as(name, value);
    }

    /// The same for any term.
    pub fn settle_as(&mut self, name: &str, value: Term) {
        self.settled.push((name.to_string(), value));
    }

    /// Whether some term calls the opaque function `name`.
    pub fn calls(&self, name: &str) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Call(function, _) if function.name == name))
    }

    /// A choice between the values of two paths. It means what any choice does, and is only marked for searches.
    pub fn merge(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let choice = self.ite(&condition, &then, &otherwise);
        if choice != then && choice != otherwise && self.width(choice) > 1 {
            self.merges.insert(choice);
        }
        choice
    }

    /// The condition and the two values of a [merge](Self::merge).
    pub fn as_merge(&self, term: Term) -> Option<[Term; 3]> {
        let (Prim::Ite, &[condition, then, otherwise]) = self.as_prim(term)? else { return None };
        self.merges.contains(&term).then_some([condition, then, otherwise])
    }

    fn intern(&mut self, node: Node, width: u32) -> Term {
        *self.index.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.widths.push(width);
            Term(self.nodes.len() as u32 - 1)
        })
    }

    /// The terms that `roots` depend on, themselves included, operands first.
    pub fn reachable(&self, roots: &[Term]) -> Vec<Term> {
        let mut seen = vec![false; self.nodes.len()];
        let mut order = Vec::new();
        let mut stack: Vec<(Term, bool)> = roots.iter().rev().map(|root| (*root, false)).collect();
        while let Some((term, expanded)) = stack.pop() {
            if expanded {
                order.push(term);
            } else if !std::mem::replace(&mut seen[term.index()], true) {
                stack.push((term, true));
                stack.extend(self.node(term).operands().iter().rev().map(|operand| (*operand, false)));
            }
        }
        budget::spend(order.len() + seen.len() / 64);
        order
    }

    /// Builds `roots` again from the bottom up. `replace` sees each old term and its rebuilt form, and gives the
    /// term that stands for it.
    pub fn rebuild(&mut self, roots: &[Term], mut replace: impl FnMut(&mut Self, Term, Term) -> Term) -> Vec<Term> {
        let mut images: FxHashMap<Term, Term> = FxHashMap::default();
        for term in self.reachable(roots) {
            let operands: Operands = self.node(term).operands().iter().map(|operand| images[operand]).collect();
            let rebuilt = self.with_operands(term, operands);
            let image = replace(self, term, rebuilt);
            images.insert(term, image);
        }
        roots.iter().map(|root| images[root]).collect()
    }

    /// `root` with each key of `images` replaced. `images` gains that of each term on the way, so that later calls
    /// cost only what is new.
    pub fn image(&mut self, root: Term, images: &mut FxHashMap<Term, Term>) -> Term {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let (node, waiting) = (self.node(term).clone(), pending.len());
            if !images.contains_key(&term) {
                pending.extend(node.operands().iter().filter(|operand| !images.contains_key(operand)));
                if pending.len() > waiting {
                    continue;
                }
                let rebuilt = self.with_operands(term, node.operands().iter().map(|it| images[it]).collect());
                images.insert(term, rebuilt);
            }
            pending.pop();
        }
        images[&root]
    }

    /// What `term` does, done to other operands.
    pub fn with_operands(&mut self, term: Term, operands: Operands) -> Term {
        match self.node(term) {
            node if operands[..] == *node.operands() => term,
            Node::Call(function, _) => self.call(&function.clone(), &operands),
            _ if self.as_merge(term).is_some() => self.merge(operands[0], operands[1], operands[2]),
            Node::Prim(prim, _) => self.apply(*prim, &operands),
            Node::Const(_) | Node::Var { .. } => term,
        }
    }

    /// `roots` with each key of `images` replaced.
    pub fn substitute(&mut self, roots: &[Term], images: &FxHashMap<Term, Term>) -> Vec<Term> {
        self.rebuild(roots, |_, old, rebuilt| images.get(&old).copied().unwrap_or(rebuilt))
    }
}

impl Domain for Terms {
    type Value = Term;

    fn constant(&mut self, bits: Bits) -> Term {
        let width = bits.width();
        self.intern(Node::Const(bits), width)
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        budget::spend(1);
        let constants: Option<SmallVec<[&Bits; 3]>> = args.iter().map(|arg| self.as_const(*arg)).collect();
        if let Some(bits) = constants.map(|constants| prim.evaluate(&constants)) {
            return self.constant(bits);
        }
        let mut args = Operands::from_slice(args);
        if prim.commutes() {
            args[..2].sort_by_key(|arg| (self.as_const(*arg).is_some(), *arg));
        }
        self.simplify(prim, &args).unwrap_or_else(|| {
            let width = prim.width(|index| self.width(args[index]));
            self.intern(Node::Prim(prim, args), width)
        })
    }

    fn call(&mut self, function: &Arc<Opaque>, args: &[Term]) -> Term {
        if let Some((_, value)) = self.settled.iter().find(|(name, _)| *name == function.name) {
            return *value;
        }
        self.intern(Node::Call(function.clone(), Operands::from_slice(args)), function.width)
    }

    fn width_of(&self, value: &Term) -> u32 {
        self.width(*value)
    }
}
