//! Some terms cut out of their graph, as straight-line code that runs on any [`Domain`].

use super::{Domain, Node, Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::fmt::Write;

#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) nodes: Vec<Node>,
    pub(crate) outputs: Vec<Term>,
}

impl Terms {
    /// The program whose outputs are `roots`. Its steps are `self.reachable(roots)`, in that order.
    pub fn program(&self, roots: &[Term]) -> Program {
        let steps = self.reachable(roots);
        let mut positions = FxHashMap::with_capacity_and_hasher(steps.len(), Default::default());
        let mut nodes = Vec::with_capacity(steps.len());
        for term in steps {
            let mut node = self.node(term).clone();
            if let Node::Prim(_, operands) | Node::Call(_, operands) = &mut node {
                operands.iter_mut().for_each(|operand| *operand = positions[operand]);
            }
            positions.insert(term, Term(nodes.len() as u32));
            nodes.push(node);
        }
        Program { nodes, outputs: roots.iter().map(|root| positions[root]).collect() }
    }
}

impl Program {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The value of every step. `variable` is asked once for each variable, by number and width.
    pub fn steps<D: Domain>(
        &self,
        domain: &mut D,
        mut variable: impl FnMut(&mut D, u32, u32) -> D::Value,
    ) -> Vec<D::Value> {
        let mut values: Vec<D::Value> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let value = |arg: &Term| values[arg.index()].clone();
            values.push(match node {
                Node::Const(bits) => domain.constant(bits.clone()),
                Node::Var { id, width } => variable(domain, *id, *width),
                Node::Prim(prim, args) => match &args[..] {
                    [a] => domain.apply(*prim, std::slice::from_ref(&values[a.index()])),
                    [a, b] => domain.apply(*prim, &[value(a), value(b)]),
                    args => domain.apply(*prim, &args.iter().map(value).collect::<SmallVec<[_; 3]>>()),
                },
                Node::Call(function, args) => domain.call(function, &args.iter().map(value).collect::<Vec<_>>()),
            });
        }
        values
    }

    /// The outputs among the values of all steps.
    pub fn outputs<'a, V>(&self, steps: &'a [V]) -> impl Iterator<Item = &'a V> {
        self.outputs.iter().map(|output| &steps[output.index()])
    }

    pub fn run<D: Domain>(
        &self,
        domain: &mut D,
        variable: impl FnMut(&mut D, u32, u32) -> D::Value,
    ) -> SmallVec<[D::Value; 4]> {
        self.outputs(&self.steps(domain, variable)).cloned().collect()
    }

    /// The first output.
    pub fn value<D: Domain>(&self, domain: &mut D, variable: impl FnMut(&mut D, u32, u32) -> D::Value) -> D::Value {
        self.steps(domain, variable).swap_remove(self.outputs[0].index())
    }

    /// A hash that ignores how variables are numbered, and covers the bounds of opaque functions.
    pub fn digest(&self) -> blake3::Hash {
        blake3::hash(self.listing(false).as_bytes())
    }

    fn listing(&self, number_variables: bool) -> String {
        let mut text = format!("{:?}\n", self.outputs);
        for node in &self.nodes {
            let _ = match node {
                Node::Var { width, .. } if !number_variables => writeln!(text, "Var {width}"),
                Node::Call(function, operands) => {
                    let bound = function.bound.as_ref().map(|bound| bound.ensures.listing(true));
                    writeln!(text, "Call {:?} {} {operands:?} {bound:?}", function.name, function.width)
                }
                _ => writeln!(text, "{node:?}"),
            };
        }
        text
    }
}
