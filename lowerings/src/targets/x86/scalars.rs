//! Takes a function apart into the operations on scalars of `pieces`, and lowers its calling convention.

use super::abi::{Carriers, carrier_at, truth_lane};
use super::pieces::{Given, Piece, ScalarBlock, ScalarOp, Scalars, Source, Value};
use crate::error::CompileError;
use crate::matcher::Matcher;
use crate::passes::cfg::{Block, Cfg};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::function::{Extension, Function};
use truelow_core::lang::Definitions;
use truelow_core::operation::{Flags, Operation};
use truelow_core::types::{Space, Type};
use truelow_semantics::x86::convention::{CallLayout, Location, Passing};

/// The most bits from which one operation chooses a lane at run time.
const LARGEST_TABLE: u32 = 1024;

/// What the reader knows of a node beyond its operands.
#[derive(Clone, Copy)]
enum Hint<'a> {
    /// It starts at this bit of these lanes.
    Cast(&'a [NodeId], u32),
    Pick(&'a [NodeId], NodeId),
    /// It is this lane of a call, which a rule selects as this one operation.
    Whole(usize, &'a Arc<Operation>, u32),
    /// It is this one of lanes that are loaded at once, or the last of those that are stored at once.
    Load(&'a [NodeId], u32),
    Store(&'a [NodeId]),
}

pub struct Flattener<'a> {
    pub cfg: &'a Cfg<'a>,
    pub layout: &'a CallLayout,
    pub carriers: &'a Carriers,
    pub definitions: &'a Definitions,
    pub matcher: &'a Matcher,
    /// The bits of the widest register.
    pub widest: u32,
}

struct Work<'a> {
    given: &'a Flattener<'a>,
    ops: Vec<ScalarOp>,
    values: Vec<Value>,
    /// The result of each whole call and wide load, by the index of its first node.
    shared: FxHashMap<usize, Value>,
    arguments: Vec<Value>,
    instruction: u32,
    lane: u16,
    block: u32,
}

impl<'a> Flattener<'a> {
    /// Splits `lanes` into the runs that one access can move.
    fn runs<'l>(&self, mut lanes: &'l [NodeId], width: u32) -> Vec<&'l [NodeId]> {
        let mut runs = Vec::new();
        while lanes.len() > 1 && width.is_power_of_two() && width >= 8 && width < self.widest {
            runs.extend(lanes.split_off(..(1 << lanes.len().ilog2()).min((self.widest / width) as usize)));
        }
        runs
    }

    fn hints(&self) -> FxHashMap<NodeId, Hint<'a>> {
        let (Function { dag, vectors, vector_loads, .. }, mut hints) = (self.cfg.function, FxHashMap::default());
        for [before, after] in &vectors.casts {
            let (from, into) = (dag[before[0]].ty.width(), dag[after[0]].ty.width());
            for (start, lane) in (0..).step_by(into as usize).zip(after) {
                let covered = &before[(start / from) as usize..(start + into).div_ceil(from) as usize];
                if covered.iter().all(|source| source < lane) {
                    hints.insert(*lane, Hint::Cast(covered, start % from));
                }
            }
        }
        for (result, choices, index) in &vectors.picks {
            if choices.iter().all(|choice| choice < result) {
                hints.insert(*result, Hint::Pick(choices, *index));
            }
        }
        for (number, call) in vectors.calls.iter().enumerate() {
            if let Some(op) = self.definitions.vector_intrinsic(&call.name).and_then(|it| self.matcher.whole(it)) {
                let is_own = |lane: &NodeId| lane.index() >= call.start && dag[*lane].operation().is_some();
                let lanes = (0..).zip(&call.lanes).filter(|(_, lane)| is_own(lane));
                hints.extend(lanes.map(|(position, lane)| (*lane, Hint::Whole(number, op, position))));
            }
        }
        let is_load = |lane: &NodeId| dag[*lane].operation().is_some_and(|op| op.memory.is_some());
        for lanes in vector_loads.iter().filter(|lanes| lanes.iter().all(is_load)) {
            for run in self.runs(lanes, dag[lanes[0]].ty.width()) {
                // A lane that was loaded before comes too early for the first one's operands.
                let later = (0..).zip(run).filter(|(_, lane)| **lane >= run[0]);
                hints.extend(later.map(|(position, lane)| (*lane, Hint::Load(run, position))));
            }
        }
        for lanes in &vectors.stores {
            let runs = self.runs(lanes, dag[dag[lanes[0]].args()[2]].ty.width());
            hints.extend(runs.into_iter().map(|run| (run[run.len() - 1], Hint::Store(run))));
        }
        hints
    }

    pub fn flatten(&'a self) -> Result<Scalars, CompileError> {
        let count = self.cfg.dag.count();
        // An edge may pass a constant of a later block. A parameter that nothing needs stays poison.
        let initial = |node: &Node| match &node.kind {
            NodeKind::Constant(bits) => Value { ty: node.ty, pieces: smallvec![Piece::Constant(bits.clone())] },
            _ => Value::poison(node.ty),
        };
        let mut work = Work {
            given: self,
            ops: Vec::with_capacity(count),
            values: self.cfg.dag.nodes().iter().map(initial).collect(),
            shared: FxHashMap::default(),
            arguments: Vec::new(),
            instruction: 0,
            lane: 0,
            block: 0,
        };
        let passing = &self.layout.arguments;
        work.arguments = (0..passing.scalars.len()).map(|index| work.received(passing, 0, index)).collect();
        let hints = self.hints();
        let mut blocks = Vec::with_capacity(self.cfg.blocks.len());
        for (number, block) in self.cfg.blocks.iter().enumerate() {
            work.block = number as u32;
            work.enter(number, block);
            work.nodes(block, &hints)?;
            blocks.push(work.leave(number, block)?);
        }
        Ok(Scalars { ops: work.ops, blocks })
    }
}

impl Work<'_> {
    fn enter(&mut self, number: usize, block: &Block<'_>) {
        let params = &self.given.carriers.blocks[number];
        for (index, position) in params.positions.iter().enumerate() {
            let value = self.received(&params.passing, params.carriers.start, index);
            if let Some(position) = position {
                self.values[block.params[*position].index()] = value;
            }
        }
    }

    fn nodes(&mut self, block: &Block<'_>, hints: &FxHashMap<NodeId, Hint<'_>>) -> Result<(), CompileError> {
        let (cfg, function) = (self.given.cfg, self.given.cfg.function);
        let calls = &function.vectors.calls;
        let mut calls = calls[calls.partition_point(|call| call.end <= block.nodes.start)..].iter().peekable();
        let mut last_span = None;
        for (id, node) in cfg.dag.range(block.nodes.clone()) {
            let span = function.origins.get(id.index()).map(|origin| origin.span);
            if span.is_none() || span != last_span {
                self.instruction += 1;
            }
            last_span = span;
            self.lane = function.vectors.lanes.get(id.index()).copied().unwrap_or(0);
            while calls.next_if(|call| call.end <= id.index()).is_some() {}
            let is_in_call = calls.peek().is_some_and(|call| call.start <= id.index());
            self.values[id.index()] = match &node.kind {
                NodeKind::Constant(_) | NodeKind::Poison | NodeKind::Phi(_) => continue,
                NodeKind::Argument(index) => self.arguments[*index].clone(),
                NodeKind::EntryMemory if node.ty == Type::Memory(Space::Flat) => {
                    Value::of(Source::Given(Given::Memory), node.ty)
                }
                NodeKind::EntryMemory => return Err(CompileError::unsupported("an address space other than 0")),
                NodeKind::Op { .. }
                    if let Some(value) = hints.get(&id).and_then(|hint| self.hinted(*hint, node.ty)) =>
                {
                    value
                }
                NodeKind::Op { .. } if is_in_call && let Some(value) = self.field(id) => value,
                NodeKind::Op { op, .. } if op.name == "frame_base" => self.frame_base(),
                NodeKind::Op { op, .. } if op.name == "table_base" => Value::of(Source::Given(Given::Table), node.ty),
                NodeKind::Op { op, flags, args } => self.strict(op, *flags, self.operands(args)),
                NodeKind::Symbol(_) | NodeKind::Outcome(_) | NodeKind::Link(_) => {
                    return Err(CompileError::unsupported("a symbol or a call"));
                }
            };
        }
        Ok(())
    }

    fn leave(&mut self, number: usize, block: &Block<'_>) -> Result<ScalarBlock, CompileError> {
        if block.effect.is_some() {
            return Err(CompileError::unsupported("a call, or a volatile or atomic access,").on_line(block.line));
        }
        let entry = Value::of(Source::Given(Given::Memory), Type::Memory(Space::Flat));
        let mut memory = block.memories.first().map_or(entry, |node| self.values[node.index()].clone());
        let exit = block.exit.map(|to, nodes| {
            let values = self.operands(nodes);
            let Some(to) = to else { return self.results(&values, &mut memory) };
            let params = &self.given.carriers.blocks[to];
            let lane = |(position, location): (&Option<usize>, &Location)| {
                position.map_or_else(|| Value::poison(location.ty), |position| values[position].clone())
            };
            let lanes: Vec<Value> = params.positions.iter().zip(&params.passing.scalars).map(lane).collect();
            self.sent(&params.passing, &lanes)
        });
        let condition = block.condition.map(|node| self.values[node.index()].clone());
        let params = self.given.carriers.blocks[number].carriers.clone();
        Ok(ScalarBlock { params, memory, condition, exit, line: block.line })
    }

    fn operands(&self, nodes: &[NodeId]) -> SmallVec<[Value; 3]> {
        nodes.iter().map(|node| self.values[node.index()].clone()).collect()
    }

    fn joined(&self, nodes: &[NodeId]) -> Value {
        Value::joined(nodes.iter().map(|node| &self.values[node.index()]))
    }

    fn scalar(&mut self, op: &Arc<Operation>, flags: Flags, args: SmallVec<[Value; 3]>) -> Value {
        self.ops.push(ScalarOp {
            op: op.clone(),
            flags,
            args,
            instruction: self.instruction,
            lane: self.lane,
            block: self.block,
        });
        Value::of(Source::Op(self.ops.len() - 1), op.result())
    }

    /// The same, or poison if an operand makes it so.
    fn strict(&mut self, op: &Arc<Operation>, flags: Flags, args: SmallVec<[Value; 3]>) -> Value {
        let mut strict = args.iter().zip(&op.parameters).filter(|(_, parameter)| !parameter.lazy);
        if op.memory.is_none() && strict.any(|(arg, _)| matches!(arg.pieces[..], [Piece::Poison(_)])) {
            return Value::poison(op.result());
        }
        self.scalar(op, flags, args)
    }

    fn named(&mut self, name: &str, args: &[Value], result: Type) -> Value {
        let types: SmallVec<[Type; 4]> = args.iter().map(|arg| arg.ty).collect();
        let op = self.given.definitions.operation(name, &types, Some(result));
        self.strict(&op.expect("the convention uses generic operations"), Flags::NONE, args.into())
    }

    /// Scalar `index` of `passing`, whose carriers start at number `first`.
    fn received(&mut self, passing: &Passing, first: usize, index: usize) -> Value {
        let Location { ty, start, .. } = passing.scalars[index];
        let (carrier, low, _) = carrier_at(passing, start);
        let of = |carrier, width| Piece::Of { source: Source::Given(Given::Carrier(first + carrier)), low, width };
        match truth_lane(passing, index) {
            Some(bytes) => {
                self.lane = (index - passing.scalars[index].first) as u16;
                self.instruction += u32::from(self.lane == 0);
                self.named(
                    "trunc",
                    &[Value { ty: Type::Int(8 * bytes), pieces: smallvec![of(carrier, 8 * bytes)] }],
                    ty,
                )
            }
            None if ty.width() == 128 => Value { ty, pieces: smallvec![of(carrier, 64), of(carrier + 1, 64)] },
            None => Value { ty, pieces: smallvec![of(carrier, ty.width())] },
        }
    }

    /// The stack itself is aligned to 16 bytes.
    fn frame_base(&mut self) -> Value {
        let (room, alignment) =
            (Value::of(Source::Given(Given::Frame), Type::I64), self.given.cfg.function.objects.private.alignment);
        if alignment <= 16 {
            return room;
        }
        let raised = self.named("add", &[room, Value::number(Type::I64, (alignment - 1).into())], Type::I64);
        self.named("and", &[raised, Value::number(Type::I64, alignment.wrapping_neg().into())], Type::I64)
    }

    /// How an intrinsic's definition takes some bits of a scalar.
    fn field(&self, id: NodeId) -> Option<Value> {
        let dag = &self.given.cfg.function.dag;
        let is = |node: NodeId, name| dag[node].operation().is_some_and(|op| op.name == name);
        let shifted = *dag[id].args().first().filter(|inner| is(id, "trunc") && is(**inner, "lshr"))?;
        let (whole, low) = (dag[shifted].args()[0], dag[dag[shifted].args()[1]].as_const()?.shift_amount());
        (low + dag[id].ty.width() <= dag[whole].ty.width()).then(|| self.values[whole.index()].slice(low, dag[id].ty))
    }

    fn hinted(&mut self, hint: Hint<'_>, ty: Type) -> Option<Value> {
        let Function { dag, vectors, .. } = self.given.cfg.function;
        match hint {
            Hint::Cast(lanes, low) => Some(self.joined(lanes).slice(low, ty)),
            Hint::Pick(choices, index) => {
                let (mut table, index) = (self.joined(choices), self.values[index.index()].clone());
                let is_plain = |ty: Type| matches!(ty.width(), 8 | 16 | 32 | 64);
                (is_plain(ty) && is_plain(index.ty) && table.ty.width() <= LARGEST_TABLE).then_some(())?;
                // An index past the lanes gives poison, so they may be followed by anything.
                let padding = table.ty.width().next_power_of_two().max(128) - table.ty.width();
                table.append(match table.pieces.last() {
                    Some(&Piece::Of { source: source @ Source::Given(Given::Carrier(carrier)), low, width })
                        if low + width + padding <= 8 * self.given.carriers.all[carrier].bytes =>
                    {
                        Piece::Of { source, low: low + width, width: padding }
                    }
                    _ => Piece::Poison(padding),
                });
                Some(Value { ty, ..self.named("x86.pick", &[table, index], Type::Int(ty.width())) })
            }
            Hint::Whole(call, op, position) => {
                let call = &vectors.calls[call];
                if !self.shared.contains_key(&call.start) {
                    let typed = |(lanes, ty): (&Vec<NodeId>, Type)| Value { ty, ..self.joined(lanes) };
                    let args = call.operands.iter().zip(op.parameters.iter().map(|it| it.ty)).map(typed).collect();
                    let whole = self.scalar(op, Flags::NONE, args);
                    self.shared.insert(call.start, whole);
                }
                Some(self.shared[&call.start].slice(position * ty.width(), ty))
            }
            Hint::Load(run, position) => {
                let wide = Type::Int(ty.width() * run.len() as u32);
                if self.shared.get(&run[0].index()).is_none_or(|loaded| loaded.ty != wide) {
                    let loaded = self.named("load_lanes", &self.operands(dag[run[0]].args()), wide);
                    self.shared.insert(run[0].index(), loaded);
                }
                Some(self.shared[&run[0].index()].slice(position * ty.width(), ty))
            }
            Hint::Store(run) => {
                let mut args = self.operands(dag[run[0]].args());
                args[2] = self.joined(&run.iter().map(|store| dag[*store].args()[2]).collect::<Vec<_>>());
                Some(self.named("store", &args, ty))
            }
        }
    }

    /// The bytes of each carrier of `passing`.
    fn sent(&mut self, passing: &Passing, values: &[Value]) -> Vec<Value> {
        let mut bytes = Value::joined([]);
        for (index, (value, location)) in values.iter().zip(&passing.scalars).enumerate() {
            let lane = truth_lane(passing, index);
            self.lane = (index - location.first) as u16;
            self.instruction += u32::from(self.lane == 0);
            let width = lane.map_or(location.bits.next_multiple_of(8), |bytes| 8 * bytes);
            bytes.append(Piece::Poison(8 * location.start - bytes.ty.width()));
            if width > value.ty.width() {
                let extend = if lane.is_some() || location.extension == Extension::Sign { "sext" } else { "zext" };
                bytes.extend(&self.named(extend, std::slice::from_ref(value), Type::Int(width)));
            } else {
                bytes.extend(value);
            }
        }
        let mut carriers = Vec::with_capacity(passing.carriers.len());
        let mut start = 0;
        for carrier in &passing.carriers {
            carriers.push(bytes.slice(start, Type::Int(8 * carrier.bytes)));
            start += 8 * carrier.bytes;
        }
        carriers
    }

    /// The bytes of each carrier of the result. One that is too large for them is stored in `memory`.
    fn results(&mut self, returned: &[Value], memory: &mut Value) -> Vec<Value> {
        let layout = self.given.layout;
        let Some(carrier) = layout.result_pointer else { return self.sent(&layout.results, returned) };
        let pointer = Value::of(Source::Given(Given::Carrier(carrier)), Type::I64);
        let mut bytes = Value::joined([]);
        for (offset, value) in layout.result_offsets.iter().flatten().zip(returned) {
            bytes.append(Piece::Poison(8 * *offset as u32 - bytes.ty.width()));
            bytes.extend(value);
        }
        let mut start = 0;
        while start < bytes.ty.width() {
            let width = (1 << (bytes.ty.width() - start).ilog2()).min(self.given.widest);
            self.instruction += 1;
            self.lane = 0;
            let address =
                self.named("add", &[pointer.clone(), Value::number(Type::I64, (start / 8).into())], Type::I64);
            let args = [memory.clone(), address, bytes.slice(start, Type::Int(width)), Value::number(Type::I32, 1)];
            *memory = self.named("store", &args, memory.ty);
            start += width;
        }
        vec![pointer]
    }
}
