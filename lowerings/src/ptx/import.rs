//! Makes the graph of one segment.
//!
//! Passing values, wide loads and packed lanes become generic operations, which proven rules then select like any
//! others.

use super::Signature;
use super::segments::{Value, ValueId};
use crate::graph::Graph;
use crate::maker::{Maker, merged_loads};
use crate::matcher::Matcher;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;
use truelow_core::bits::low_mask;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::effect::{AssemblyOperand, Effect, EffectKind};
use truelow_core::facts::{Facts, Known};
use truelow_core::function::{Function, Terminator};
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Flags, Operation};
use truelow_core::types::Type;
use truelow_semantics::ptx::convention::{Part, Passing};

/// How a segment gets a node that it does not compute.
#[derive(Clone)]
pub enum Form {
    Constant(Node),
    Value(ValueId),
    /// A scalar of something passed, whose pieces are the values from this one on.
    Passed(ValueId, Part),
}

/// What is known so far of where a function's nodes come from.
pub struct Sources<'a> {
    function: &'a Function,
    matcher: &'a Matcher,
    pub values: Vec<Value>,
    /// With the operation, if any, to apply to it.
    pub forms: FxHashMap<NodeId, (Form, Option<Arc<Operation>>)>,
    arguments: Vec<Form>,
    symbols: ValueId,
    pub merged_loads: FxHashMap<NodeId, (NodeId, Type, u32)>,
    /// For each lane that shares a packed operation: both lanes.
    pairs: FxHashMap<NodeId, [NodeId; 2]>,
}

impl<'a> Sources<'a> {
    pub fn new(function: &'a Function, matcher: &'a Matcher) -> Self {
        let merged_loads = merged_loads(function, |_, bits, alignment| 8 * alignment >= bits.into());
        let can_share = |[low, high]: &&[NodeId; 2]| {
            let (first, second) = (&function.dag[*low], &function.dag[*high]);
            low < high && first.operation() == second.operation() && second.args().iter().all(|arg| arg < low)
        };
        let pairs =
            function.nvptx.pairs.iter().filter(can_share).flat_map(|pair| pair.map(|lane| (lane, *pair))).collect();
        let (values, forms, arguments) = Default::default();
        Self { function, matcher, values, forms, arguments, symbols: 0, merged_loads, pairs }
    }

    pub fn add(&mut self, ty: Type, facts: Facts) -> ValueId {
        self.values.push(Value { ty, facts, is_needed: false });
        self.values.len() - 1
    }

    fn add_unknown(&mut self, ty: Type) -> ValueId {
        self.add(ty, Facts::unknown(ty.width()))
    }

    /// Adds the pieces, each as its load extends it, and gives the first.
    fn add_pieces(&mut self, passing: &Passing, never_poison: bool) -> ValueId {
        for piece in &passing.pieces {
            let (width, loaded) = (piece.ty.width(), 8 * piece.bytes as u32);
            let known = match piece.is_signed {
                true => Known::new(width, 0, 0, width - loaded + 1),
                false => Known::new(width, !low_mask(loaded), 0, 1),
            };
            self.add(piece.ty, Facts { known, never_poison });
        }
        self.values.len() - passing.pieces.len()
    }

    pub fn add_parameter(&mut self, passing: &Passing, never_poison: bool) -> ValueId {
        let first = self.add_pieces(passing, never_poison);
        self.arguments.extend(passing.scalars.iter().map(|(_, part)| Form::Passed(first, *part)));
        first
    }

    pub fn add_symbols(&mut self) -> ValueId {
        self.symbols = self.values.len();
        self.function.nvptx.symbols.iter().for_each(|_| _ = self.add_unknown(Type::I64));
        self.symbols
    }

    pub fn add_phis(&mut self, block: usize, is_live: &[bool]) -> Vec<(NodeId, ValueId)> {
        let nodes = self.function.dag.range(self.function.nodes_of(block));
        let phis = nodes.filter(|(id, node)| is_live[id.index()] && matches!(node.kind, NodeKind::Phi(_)));
        let phis: Vec<_> = phis.map(|(id, node)| (id, self.add_unknown(node.ty))).collect();
        self.forms.extend(phis.iter().map(|(id, value)| (*id, (Form::Value(*value), None))));
        phis
    }

    /// `passing` is that of a call's result.
    pub fn add_outcomes(&mut self, effect: &Effect, passing: Option<Passing>) -> Range<ValueId> {
        let first = passing.as_ref().map_or(self.values.len(), |passing| self.add_pieces(passing, false));
        for (index, node) in effect.results.iter().enumerate() {
            let form = match &passing {
                Some(passing) => Form::Passed(first, passing.scalars[index].1),
                None => Form::Value(self.add_unknown(self.function.dag[*node].ty)),
            };
            self.forms.insert(*node, (form, None));
        }
        first..self.values.len()
    }
}

pub struct Importer<'a> {
    make: Maker<'a>,
    sources: &'a Sources<'a>,
    inputs: Vec<ValueId>,
    arguments: FxHashMap<ValueId, NodeId>,
    /// The segment's first node, and the image of each operation from there on.
    start: usize,
    images: Vec<Option<NodeId>>,
}

impl<'a> Importer<'a> {
    pub fn new(sources: &'a Sources<'a>, mode: FloatMode, definitions: &'a Definitions, start: usize) -> Self {
        let (make, (inputs, arguments, images)) =
            (Maker::new(Graph::new(mode, Vec::new()), definitions), Default::default());
        Self { make, sources, inputs, arguments, start, images }
    }

    pub fn finish(self) -> (Graph, Vec<ValueId>) {
        (self.make.graph, self.inputs)
    }

    fn value(&mut self, id: ValueId) -> NodeId {
        *self.arguments.entry(id).or_insert_with(|| {
            let (Value { ty, facts, .. }, kind) = (self.sources.values[id], NodeKind::Argument(self.inputs.len()));
            self.inputs.push(id);
            self.make.graph.arguments.push(facts);
            self.make.graph.dag.intern(Node { kind, ty })
        })
    }

    fn formed(&mut self, form: &Form, ty: Type) -> NodeId {
        match *form {
            Form::Constant(ref node) => self.make.graph.dag.intern(node.clone()),
            Form::Value(id) => self.value(id),
            Form::Passed(first, Part::Halves(piece)) => {
                let halves = [0, 1].map(|half| self.value(first + piece + half));
                self.make.op("join", &halves, ty)
            }
            Form::Passed(first, Part::Whole(piece)) => {
                let whole = self.value(first + piece);
                self.make.resized(whole, ty, "zext")
            }
            Form::Passed(first, Part::Lane(piece, lane)) => {
                let both = self.value(first + piece);
                self.field(both, 16 * lane, ty)
            }
        }
    }

    /// The `ty` at bit `low` of `whole`, reached by halves down to a word, which takes no instruction.
    fn field(&mut self, whole: NodeId, low: u32, ty: Type) -> NodeId {
        let half = self.make.graph.dag[whole].ty.width() / 2;
        let (part, low) = match half {
            _ if half < 32 || half < ty.width() => {
                let lowered = if low > 0 { self.make.with_number("lshr", whole, low.into()) } else { whole };
                return self.make.resized(lowered, ty, "zext");
            }
            _ if low < half => (whole, low),
            64 => (self.make.op("upper_half", &[whole], Type::I64), low - half),
            _ => (self.make.with_number("lshr", whole, 32), low - half),
        };
        let part = self.make.resized(part, Type::Int(half), "zext");
        self.field(part, low, ty)
    }

    /// The node of the graph for a node of the function that has been imported, or comes from elsewhere.
    pub fn image(&mut self, id: NodeId) -> NodeId {
        if let Some(Some(image)) = id.index().checked_sub(self.start).and_then(|offset| self.images.get(offset)) {
            return *image;
        }
        let (sources, node) = (self.sources, &self.sources.function.dag[id]);
        match node.kind {
            NodeKind::Argument(index) => self.formed(&sources.arguments[index], node.ty),
            NodeKind::Symbol(index) => self.value(sources.symbols + index),
            NodeKind::Constant(_) | NodeKind::Poison | NodeKind::EntryMemory => {
                self.make.graph.dag.intern(node.clone())
            }
            NodeKind::Op { .. } | NodeKind::Phi(_) | NodeKind::Outcome(_) => {
                let (form, window) = &sources.forms[&id];
                let inner = self.formed(form, node.ty);
                window.as_ref().map_or(inner, |op| self.make.graph.dag.intern(Node::op(op, Flags::NONE, &[inner])))
            }
        }
    }

    fn address(&mut self, id: NodeId) -> NodeId {
        let image = self.image(id);
        self.make.op("nvptx.address", &[image], Type::I64)
    }

    /// This lane of a wider load or a packed operation, if it has one.
    fn shared(&mut self, id: NodeId, node: &Node, is_live: &[bool]) -> Option<NodeId> {
        let (sources, dag) = (self.sources, &self.sources.function.dag);
        if let Some(&(first, ty, low)) = sources.merged_loads.get(&id) {
            let &[memory, address, alignment] = dag[first].args() else { return None };
            let args = [self.image(memory), self.address(address), self.image(alignment)];
            let name = if node.ty.width() == 64 { "load_wide_lanes" } else { "load_lanes" };
            let loaded = self.make.op(name, &args, ty);
            return Some(self.field(loaded, low, node.ty));
        }
        let lanes = sources.pairs.get(&id).filter(|lanes| lanes.iter().all(|lane| is_live[lane.index()]))?;
        let name = format!("packed.{}_{}", node.operation()?.name, node.ty);
        let op = self.make.definitions.operation(&name, &vec![Type::I32; node.args().len()], None)?;
        sources.matcher.knows(&op).then_some(())?;
        let operand = |index: usize| {
            let halves = lanes.map(|lane| self.image(dag[lane].args()[index]));
            self.make.op("join", &halves, Type::I32)
        };
        let args: Vec<NodeId> = (0..node.args().len()).map(operand).collect();
        let packed = self.make.graph.dag.intern(Node::op(&op, Flags::NONE, &args));
        Some(self.field(packed, if id == lanes[0] { 0 } else { 16 }, node.ty))
    }

    /// Starts the graph with the live operations among `nodes`.
    pub fn import(&mut self, nodes: Range<usize>, is_live: &[bool]) {
        self.make.graph.dag = Dag::with_capacity(nodes.len() * 3 / 2);
        self.images.reserve(nodes.len());
        self.arguments.reserve(self.sources.values.len().min(nodes.len()));
        for (id, node) in self.sources.function.dag.range(nodes) {
            let image = match &node.kind {
                NodeKind::Op { op, flags, args } if is_live[id.index()] => {
                    self.shared(id, node, is_live).or_else(|| {
                        let operand = |(index, arg): (usize, &NodeId)| match (index, &op.memory) {
                            (1, Some(_)) => self.address(*arg),
                            _ => self.image(*arg),
                        };
                        let args = args.iter().enumerate().map(operand).collect();
                        let kind = NodeKind::Op { op: op.clone(), flags: *flags, args };
                        Some(self.make.graph.dag.intern(Node { kind, ty: node.ty }))
                    })
                }
                _ => None,
            };
            self.images.push(image);
        }
    }

    /// What `phi` takes from `block`.
    pub fn incoming(&mut self, phi: NodeId, block: usize) -> NodeId {
        let NodeKind::Phi(incoming) = &self.sources.function.dag[phi].kind else {
            unreachable!("only phis are passed to")
        };
        let position = incoming.partition_point(|(from, _)| *from < block);
        self.image(incoming[position].1)
    }

    /// The pieces in which `scalars` are passed. A narrow integer that is passed alone fills its word.
    pub fn pack(&mut self, passings: &[Passing], scalars: &[NodeId]) -> Vec<NodeId> {
        let parts =
            passings.iter().flat_map(|passing| passing.scalars.iter().map(move |(ty, part)| (passing, *ty, *part)));
        let mut pieces: Vec<NodeId> = Vec::new();
        for ((passing, ty, part), scalar) in parts.zip(scalars) {
            let value = self.image(*scalar);
            let piece = match part {
                Part::Halves(_) => {
                    pieces.push(self.field(value, 0, Type::I64));
                    self.field(value, 64, Type::I64)
                }
                Part::Lane(_, 1) if let Some(low) = pieces.pop() => self.make.op("join", &[low, value], Type::I32),
                Part::Whole(piece) if ty.width() < 32 && passing.is_number || ty.width() < 8 => {
                    self.make.resized(value, Type::I32, if passing.pieces[piece].is_signed { "sext" } else { "zext" })
                }
                _ => value,
            };
            pieces.push(piece);
        }
        pieces
    }

    pub fn effect_operands(&mut self, effect: &Effect) -> Vec<NodeId> {
        let is_address = |position: usize| match &effect.kind {
            EffectKind::Assembly(assembly) => {
                assembly.operands.iter().any(|it| matches!(it, AssemblyOperand::Memory { arg } if *arg == position))
            }
            EffectKind::Intrinsic(_) => false,
            _ => position == 0,
        };
        let operand = |(position, arg): (usize, &NodeId)| match self.sources.function.dag[*arg].ty {
            Type::I64 if is_address(position) => self.address(*arg),
            _ => self.image(*arg),
        };
        effect.args.iter().enumerate().map(operand).collect()
    }

    pub fn terminator_operands(&mut self, terminator: &Terminator, signature: &Signature) -> Vec<NodeId> {
        match terminator {
            Terminator::Return(results) => self.pack(signature.result.as_slice(), results),
            Terminator::Switch { value, cases, .. } => {
                let (value, ty) = (self.image(*value), self.sources.function.dag[*value].ty);
                // A predicate is tested as it is.
                let test = |(case, _): &(_, usize)| {
                    let case = self.make.graph.dag.intern(Node::constant(ty, Clone::clone(case)));
                    if ty == Type::I1 { value } else { self.make.op("icmp.eq", &[value, case], Type::I1) }
                };
                cases.iter().map(test).collect()
            }
            Terminator::Jump(_) | Terminator::Unreachable => Vec::new(),
        }
    }
}
