//! Follows the built-in rules through an operation that they expand into a long sequence, such as a division. No solver
//! could prove the whole in time, but each rule has been proven, and truelow's own code has its steps.

use super::twins::Site;
use super::walk::{Halt, Walk};
use crate::prove::Method;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeKind};
use truelow_core::function::{Block, Function, Parameter, Terminator};
use truelow_core::ir::Shape;
use truelow_core::operation::{Flags, Operation, Scalar, Value};
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::Type;

const EXPANDED: [&str; 10] =
    ["udiv", "sdiv", "urem", "srem", "fdiv", "fdiv_within", "fsqrt", "fsqrt_within", "frem", "fround"];

/// What the rules make of an operation, by its name and type, its constant operands, and the zeros at the top of each.
pub type Lowerings = FxHashMap<(String, Type, Vec<Option<Bits>>, Vec<u32>), Option<Rc<Function>>>;

/// How many of the highest bits of a term are plainly zero.
fn leading_zeros(terms: &Terms, term: Term) -> u32 {
    match terms.as_prim(term) {
        Some((Prim::Concat, &[high, _])) => terms.as_const(high).map_or(0, Bits::leading_zeros),
        _ => 0,
    }
}

impl Walk<'_> {
    /// The operation alone, on its constants and on arguments that have so many `zeros` at the top.
    fn alone(&self, op: &Operation, operands: &[Term], zeros: &[u32]) -> Option<Function> {
        let (definitions, mut dag) = (truelow_semantics::gpu_definitions(), Dag::default());
        let types: Vec<Type> = op.parameters.iter().map(|it| it.ty).collect();
        let mut args = Vec::new();
        for (position, ty) in types.iter().copied().enumerate() {
            let mut arg = dag.add(match self.terms.as_const(operands[position]) {
                Some(bits) => Node::constant(ty, bits.clone()),
                None => Node { kind: NodeKind::Argument(position), ty },
            });
            if zeros[position] > 0 {
                let mask = dag.add(Node::constant(ty, Bits::ones(ty.width()).lshr(zeros[position])));
                arg = dag.add(Node::op(&definitions.operation("and", &[ty, ty], None)?, Flags::NONE, &[arg, mask]));
            }
            args.push(arg);
        }
        let result = dag.add(Node::op(&definitions.operation(&op.name, &types, None)?, Flags::NONE, &args));
        let (terminator, origin) = (Terminator::Return(vec![result]), Default::default());
        let block = Block { end: dag.count(), memories: Vec::new(), effects: Vec::new(), terminator, origin };
        let plain = |ty: Type| Parameter::plain(Shape::Scalar(ty));
        let function = Function::new("", types.into_iter().map(plain).collect(), plain(op.result()), dag, vec![block]);
        Some(Function { mode: self.function.mode, ..function })
    }

    /// The bits of a graph's result, if the code has its steps.
    fn followed(&mut self, graph: &Function, operands: &[Term], site: Site) -> Result<Option<Term>, Halt> {
        let Terminator::Return(results) = &graph.blocks[0].terminator else { return Ok(None) };
        let (root, nodes) = (results[0].index(), graph.dag.nodes());
        let mut is_live = vec![false; nodes.len()];
        is_live[root] = true;
        for index in (0..=root).rev() {
            nodes[index].args().iter().for_each(|arg| is_live[arg.index()] |= is_live[index]);
        }
        let mut values: Vec<Option<Value<Term>>> = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate().filter(|(index, _)| is_live[*index]) {
            let bits = match &node.kind {
                NodeKind::Argument(position) => operands[*position],
                NodeKind::Constant(bits) => self.terms.constant(bits.clone()),
                NodeKind::Op { op, args, .. } => {
                    let args: Vec<&Value<Term>> = args.iter().filter_map(|arg| values[arg.index()].as_ref()).collect();
                    let bits = self.step(op, &args, Site { is_stored: site.is_stored && index == root, ..site })?;
                    // Another compiler's sequence soon parts from this one.
                    let rounds = op.has_choice(graph.mode) || op.name.ends_with("itofp");
                    if rounds && matches!(node.ty, Type::Float(_)) && !self.is_taken(bits) {
                        return Ok(None);
                    }
                    bits
                }
                _ => return Ok(None),
            };
            values[index] = Some(Value::Scalar(Scalar::defined(self.terms, bits)));
        }
        let (result, has_floats) = (values[root].as_ref(), nodes.iter().any(|node| matches!(node.ty, Type::Float(_))));
        Ok(result.map(|value| value.scalar().bits).filter(|bits| has_floats || self.is_taken(*bits)))
    }

    /// A value of the code's that the operation may give wherever it is defined.
    pub(super) fn by_rules(&mut self, op: &Operation, operands: &[Term], site: Site) -> Result<Option<Term>, Halt> {
        if !self.setting.has_narrow_words || !EXPANDED.contains(&&op.name[..]) {
            return Ok(None);
        }
        // Shorter sequences serve small integers, if the compiler has seen that they are.
        let is_whole = matches!(op.result(), Type::Int(_));
        let known = operands.iter().map(|it| if is_whole { leading_zeros(self.terms, *it) } else { 0 }).collect();
        let mut ways: Vec<Vec<u32>> = vec![known, vec![0; operands.len()]];
        ways.dedup();
        for zeros in ways {
            let constants = operands.iter().map(|it| self.terms.as_const(*it).cloned()).collect();
            let key = (op.name.to_string(), op.result(), constants, zeros.clone());
            let lowered = || self.setting.listing.lowered(&self.alone(op, operands, &zeros)?).map(Rc::new);
            let Some(graph) = self.setting.lowerings.borrow_mut().entry(key).or_insert_with(lowered).clone() else {
                continue;
            };
            if let Some(result) = self.followed(&graph, operands, site)? {
                self.lemmas.methods.insert(Method::Rules);
                self.setting.follows_rules.set(true);
                return Ok(Some(result));
            }
        }
        Ok(None)
    }
}
