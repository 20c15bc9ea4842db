//! A function as blocks with parameters, whose branches go two ways.
//!
//! A phi becomes a parameter, a switch becomes comparisons and tables, and an effect is the last thing in its block.
//! Passes add nodes and blocks at the end, so the nodes that were read keep their numbers.

use crate::error::CompileError;
use crate::flow::{Edge, Exit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeIds, NodeKind};
use truelow_core::effect::{Effect, EffectKind};
use truelow_core::function::{Function, Terminator};
use truelow_core::lang::Definitions;
use truelow_core::operation::Flags;
use truelow_core::types::Type;

/// Up to this many cases are tested one after another.
const LONGEST_CHAIN: usize = 4;

/// A table of jumps has at least one case in this many entries.
const SPARSEST_TABLE: u128 = 10;

pub struct Cfg<'a> {
    pub function: &'a Function,
    pub dag: Cow<'a, Dag>,
    /// The first is the entry.
    pub blocks: Vec<Block<'a>>,
    /// The one block that ends the function must come last.
    pub ends_last: bool,
    definitions: &'a Definitions,
    has_tables: bool,
}

pub struct Block<'a> {
    pub params: Vec<NodeId>,
    pub nodes: Range<usize>,
    /// The final contents of each address space that its nodes touch.
    pub memories: SmallVec<[NodeId; 2]>,
    /// It comes after the nodes. The first edge then leads to a block that has no other predecessor.
    pub effect: Option<Cow<'a, Effect>>,
    /// The truth value that decides a branch, or the index into `table`.
    pub condition: Option<NodeId>,
    /// The position of the edge that each index takes.
    pub table: Vec<u32>,
    /// The position of an edge that is seldom taken.
    pub unlikely: Option<usize>,
    /// The program will end or fail soon after it.
    pub is_doomed: bool,
    pub is_cold: bool,
    /// It is laid out just after its one predecessor, even if that puts it into a loop.
    pub is_attached: bool,
    /// Its effect is a call that returns to the function's caller.
    pub is_tail_call: bool,
    pub exit: Exit<Vec<NodeId>>,
    /// The line of its exit in the text, or 0.
    pub line: u32,
}

type Case<'a> = (&'a Bits, Edge<Vec<NodeId>>);

impl Block<'_> {
    pub fn new(nodes: Range<usize>, exit: Exit<Vec<NodeId>>, line: u32) -> Self {
        Self {
            params: Vec::new(),
            nodes,
            memories: SmallVec::new(),
            effect: None,
            condition: None,
            table: Vec::new(),
            unlikely: None,
            is_doomed: false,
            is_cold: false,
            is_attached: false,
            is_tail_call: false,
            exit,
            line,
        }
    }

    /// What its effect or its branch reads.
    pub fn operands(&self) -> &[NodeId] {
        self.effect.as_ref().map_or(self.condition.as_slice(), |effect| &effect.args)
    }
}

pub fn jump(to: usize, args: Vec<NodeId>) -> Exit<Vec<NodeId>> {
    Exit::Jump(Edge { to, args })
}

impl<'a> Cfg<'a> {
    pub fn new(function: &'a Function, definitions: &'a Definitions, has_tables: bool) -> Result<Self, CompileError> {
        let mut cfg = Self {
            function,
            dag: Cow::Borrowed(&function.dag),
            blocks: Vec::with_capacity(
                function.blocks.iter().map(|block| 1 + block.effects.len()).sum::<usize>() * 5 / 4,
            ),
            ends_last: false,
            definitions,
            has_tables,
        };
        let pieces: Vec<Range<usize>> = (0..function.blocks.len()).map(|number| cfg.cut_at_effects(number)).collect();
        let mut passed: FxHashMap<(usize, usize), NodeIds> = FxHashMap::default();
        passed.reserve(function.blocks.len() - 1);
        for (number, own) in pieces.iter().enumerate().skip(1) {
            for (id, node) in function.dag.range(function.nodes_of(number)) {
                let NodeKind::Phi(incoming) = &node.kind else { continue };
                let params = &mut cfg.blocks[own.start].params;
                params.push(id);
                for (from, value) in incoming {
                    // Only a constant can be made on the edge, wherever the reader has put it.
                    let is_constant = matches!(function.dag[*value].kind, NodeKind::Constant(_) | NodeKind::Poison);
                    if !is_constant && value.index() >= function.blocks[*from].end {
                        return Err(CompileError::unsupported("a phi whose operand is computed after its edge"));
                    }
                    // A block that branches here twice may be listed twice.
                    passed.entry((*from, number)).or_default().resize(params.len(), *value);
                }
            }
        }
        let has_params: Vec<bool> = pieces.iter().map(|own| !cfg.blocks[own.start].params.is_empty()).collect();
        for (number, block) in function.blocks.iter().enumerate() {
            let edge = |to: usize| {
                let args = has_params[to].then(|| passed.get(&(number, to)).map(|args| args.to_vec()));
                Edge { to: pieces[to].start, args: args.flatten().unwrap_or_default() }
            };
            let last = pieces[number].end - 1;
            for (piece, effect) in pieces[number].clone().zip(&block.effects) {
                let EffectKind::Call(call) = &effect.kind else { continue };
                cfg.blocks[piece].is_doomed = call.site.is_cold && number > 0;
                if let Some(pad) = call.site.unwind {
                    cfg.blocks[piece].exit = Exit::Fork(vec![Edge { to: piece + 1, args: Vec::new() }, edge(pad)]);
                    cfg.blocks[piece].unlikely = Some(1);
                }
            }
            cfg.blocks[last].exit = match &block.terminator {
                Terminator::Return(values) => Exit::Return(values.clone()),
                Terminator::Jump(next) => Exit::Jump(edge(*next)),
                Terminator::Unreachable => Exit::Unreachable,
                Terminator::Switch { value, cases, default }
                    if let ([(case, next)], Type::I1) = (&cases[..], function.dag[*value].ty)
                        && next != default =>
                {
                    cfg.blocks[last].condition = Some(*value);
                    Exit::Branch(if case.is_true() { [*next, *default] } else { [*default, *next] }.map(edge))
                }
                Terminator::Switch { value, cases, default } => {
                    let cases = cases.iter().filter(|(_, next)| next != default);
                    let cases = cases.map(|(case, next)| (case, edge(*next))).collect();
                    cfg.switch(last, *value, cases, edge(*default))?
                }
            };
        }
        for (from, to) in function.linked.iter().flat_map(|linked| &linked.unlikely) {
            let block = &mut cfg.blocks[pieces[*from].end - 1];
            if let Exit::Branch(edges) = &block.exit {
                block.unlikely = edges.iter().position(|edge| edge.to == pieces[*to].start);
            }
        }
        Ok(cfg)
    }

    /// Adds the blocks that one block of the function makes, and gives their numbers. The last has no exit yet.
    fn cut_at_effects(&mut self, number: usize) -> Range<usize> {
        let block = &self.function.blocks[number];
        let first = self.blocks.len();
        let mut start = self.function.nodes_of(number).start;
        for effect in &block.effects {
            let plain = Block::new(start..effect.end, jump(self.blocks.len() + 1, Vec::new()), effect.origin.line);
            let memories = SmallVec::from_slice(&effect.memories);
            self.blocks.push(Block { memories, effect: Some(Cow::Borrowed(effect)), ..plain });
            start = effect.end;
        }
        let mut memories = SmallVec::new();
        block.memories.iter().for_each(|(_, node)| memories.push(*node));
        self.blocks.push(Block { memories, ..Block::new(start..block.end, Exit::Unreachable, block.origin.line) });
        first..self.blocks.len()
    }

    fn switch(
        &mut self,
        block: usize,
        value: NodeId,
        mut cases: Vec<Case<'_>>,
        default: Edge<Vec<NodeId>>,
    ) -> Result<Exit<Vec<NodeId>>, CompileError> {
        if cases.is_empty() {
            return Ok(Exit::Jump(default));
        }
        if self.dag[value].ty == Type::I1 {
            let edge = |truth: bool| cases.iter().find(|(case, _)| case.is_true() == truth).map(|(_, edge)| edge);
            self.blocks[block].condition = Some(value);
            return Ok(Exit::Branch([true, false].map(|truth| edge(truth).unwrap_or(&default).clone())));
        }
        cases.sort_by(|(a, _), (b, _)| if a.ult(b) { Ordering::Less } else { b.ult(a).cmp(&false) });
        self.decide(value, &cases, &default, self.blocks[block].line).map(Exit::Jump)
    }

    /// An edge into comparisons that tell `cases` apart, which are in ascending order.
    fn decide(
        &mut self,
        value: NodeId,
        cases: &[Case<'_>],
        default: &Edge<Vec<NodeId>>,
        line: u32,
    ) -> Result<Edge<Vec<NodeId>>, CompileError> {
        if let Some(edge) = self.tabulate(value, cases, default, line)? {
            return Ok(edge);
        }
        let (name, bound, edges) = match cases {
            [] => return Ok(default.clone()),
            [(case, edge), rest @ ..] if cases.len() <= LONGEST_CHAIN => {
                ("icmp.ne", case, [self.decide(value, rest, default, line)?, edge.clone()])
            }
            _ => {
                let (low, high) = cases.split_at(cases.len() / 2);
                let below = self.decide(value, low, default, line)?;
                ("icmp.ult", &high[0].0, [below, self.decide(value, high, default, line)?])
            }
        };
        let start = self.start_nodes();
        let bound = self.add(Node::constant(self.dag[value].ty, Bits::clone(bound)));
        let condition = Some(self.op(name, &[value, bound], Type::I1)?);
        self.blocks.push(Block { condition, ..Block::new(start..self.dag.count(), Exit::Branch(edges), line) });
        Ok(Edge { to: self.blocks.len() - 1, args: Vec::new() })
    }

    /// An edge into a test of the range of `cases` and a table of jumps, if they lie close enough together.
    fn tabulate(
        &mut self,
        value: NodeId,
        cases: &[Case<'_>],
        default: &Edge<Vec<NodeId>>,
        line: u32,
    ) -> Result<Option<Edge<Vec<NodeId>>>, CompileError> {
        let ty = self.dag[value].ty;
        if !self.has_tables || cases.len() <= LONGEST_CHAIN || ty.width() > 64 {
            return Ok(None);
        }
        let (least, greatest) = (cases[0].0.low(), cases[cases.len() - 1].0.low());
        let first = if least < LONGEST_CHAIN as u128 { 0 } else { least };
        if greatest - first >= SPARSEST_TABLE * cases.len() as u128 {
            return Ok(None);
        }
        let mut edges = vec![default.clone()];
        let mut positions = FxHashMap::default();
        let mut table = vec![0; (greatest - first) as usize + 1];
        for (case, edge) in cases {
            table[(case.low() - first) as usize] = *positions.entry(edge.to).or_insert_with(|| {
                edges.push(edge.clone());
                edges.len() as u32 - 1
            });
        }
        let start = self.start_nodes();
        // Not every target has arithmetic on an odd width.
        let (value, ty) = match ty.width() {
            8 | 16 | 32 | 64 => (value, ty),
            _ => (self.op("zext", &[value], Type::I64)?, Type::I64),
        };
        let number = |cfg: &mut Self, number: u128| cfg.add(Node::constant(ty, Bits::new(ty.width(), number)));
        let (offset, last) = (number(self, first.wrapping_neg()), number(self, greatest - first));
        let index = if first == 0 { value } else { self.op("add", &[value, offset], ty)? };
        let condition = Some(self.op("icmp.ule", &[index, last], Type::I1)?);
        let test = self.blocks.len();
        let exit = Exit::Branch([Edge { to: test + 1, args: Vec::new() }, default.clone()]);
        self.blocks.push(Block { condition, ..Block::new(start..self.dag.count(), exit, line) });
        let start = self.start_nodes();
        let condition = Some(if ty == Type::I64 { index } else { self.op("zext", &[index], Type::I64)? });
        self.blocks.push(Block { condition, table, ..Block::new(start..self.dag.count(), Exit::Fork(edges), line) });
        Ok(Some(Edge { to: test, args: Vec::new() }))
    }

    /// Puts `effect` between a block's nodes and its own effect, which moves to a new block.
    pub fn insert_effect(&mut self, number: usize, effect: Effect) {
        let (later, block) = (self.blocks.len(), &mut self.blocks[number]);
        let mut first = Block::new(block.nodes.clone(), jump(later, Vec::new()), block.line);
        first.params = std::mem::take(&mut block.params);
        first.memories = std::mem::take(&mut block.memories);
        first.effect = Some(Cow::Owned(effect));
        block.nodes.start = block.nodes.end;
        let rest = std::mem::replace(block, first);
        self.blocks.push(rest);
    }

    /// Starts the nodes of a new block, and gives the number of the first.
    pub fn start_nodes(&mut self) -> usize {
        if let Cow::Borrowed(read) = self.dag {
            self.dag = Cow::Owned(read.with_room_for(64));
        }
        self.dag.to_mut().seal();
        self.dag.count()
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.dag.to_mut().add(node)
    }

    pub fn op(&mut self, name: &str, args: &[NodeId], result: Type) -> Result<NodeId, CompileError> {
        let types: SmallVec<[Type; 2]> = args.iter().map(|arg| self.dag[*arg].ty).collect();
        let op = self.definitions.operation(name, &types, Some(result));
        let op = op.ok_or_else(|| CompileError::unsupported(format!("`{name}` on `{}`", types[0])))?;
        Ok(self.add(Node::op(&op, Flags::NONE, args)))
    }
}
