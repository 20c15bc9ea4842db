//! Takes a function apart into the operations on scalars of `pieces`. `passing`, `calls` and `effects` lower its
//! convention and its effects on the way, and `widths` what no register holds.

use super::abi::Carriers;

use super::frame::{Needs, Plan};
use super::groups::whole_op;
use super::pieces::{Given, Piece, ScalarBlock, ScalarOp, Scalars, Source, Value, is_legal};
use crate::error::CompileError;
use crate::flow::Exit;
use crate::machine::Anchor;
use crate::matcher::Matcher;
use crate::passes::cfg::{Block, Cfg};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::function::Function;
use truelow_core::lang::Definitions;
use truelow_core::operation::{Flags, Operation};
use truelow_core::types::{Space, Type};
use truelow_semantics::x86::convention::{CallLayout, Carrier, Location, Vectors};

/// The most bits from which one operation chooses a lane at run time.
const LARGEST_TABLE: u32 = 1024;

/// How many bytes from an anchor an address is still a constant.
pub const NEAR: u64 = 1 << 24;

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

/// What a call has returned, which the block after it takes apart.
pub struct Arrival<'a> {
    pub results: &'a [NodeId],
    pub layout: CallLayout,
    pub first_carrier: usize,
    /// Where a result in memory lies.
    pub buffer: Value,
}

pub type Values = SmallVec<[Value; 4]>;

pub struct Flattener<'a> {
    pub cfg: &'a Cfg<'a>,
    pub layout: &'a CallLayout,
    pub carriers: &'a Carriers,
    pub vectors: Vectors,
    pub plan: &'a Plan,
    pub definitions: &'a Definitions,
    pub matcher: &'a Matcher,
    /// The bits of the widest register.
    pub widest: u32,
}

pub struct Work<'a> {
    pub given: &'a Flattener<'a>,
    pub ops: Vec<ScalarOp>,
    /// That of each node, which is set before it is used. Then come other operands.
    pub values: Vec<Value>,
    /// Those of the arguments and parameters, and then of the effects' results.
    pub carriers: Vec<Carrier>,
    pub needs: &'a mut Needs,
    /// The calls whose results each block must take first.
    pub arrivals: FxHashMap<usize, Arrival<'a>>,
    /// Memory before the current block's own accesses, and then after them.
    pub memory: Value,
    /// The result of each whole call and wide load, by the index of its first node.
    shared: FxHashMap<usize, Value>,
    pub arguments: Vec<Value>,
    pub instruction: u32,
    pub lane: u16,
    block: u32,
    line: u32,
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

    /// Gives all the carriers too.
    pub fn flatten(&'a self, needs: &'a mut Needs) -> Result<(Scalars, Vec<Carrier>), CompileError> {
        let count = self.cfg.dag.count();
        // An edge may pass a constant of a later block. A parameter that nothing needs stays poison.
        let initial = |node: &Node| match &node.kind {
            NodeKind::Constant(bits) => Value { ty: node.ty, pieces: smallvec![Piece::Constant(bits.clone())] },
            _ => Value::poison(node.ty),
        };
        let mut values = Vec::with_capacity(16 + count + count / 2);
        values.extend(self.cfg.dag.nodes().iter().map(initial));
        let mut work = Work {
            given: self,
            ops: Vec::with_capacity(16 + count * 3 / 4),
            values,
            carriers: self.carriers.all.clone(),
            needs,
            arrivals: FxHashMap::default(),
            memory: entry_memory(),
            line: 0,
            shared: FxHashMap::default(),
            arguments: Vec::new(),
            instruction: 0,
            lane: 0,
            block: 0,
        };
        work.take_arguments();
        let hints = self.hints();
        let mut blocks = Vec::with_capacity(self.cfg.blocks.len());
        for (number, block) in self.cfg.blocks.iter().enumerate() {
            work.block = number as u32;
            work.enter(number, block);
            work.nodes(block, &hints)?;
            blocks.push(work.leave(number, block).map_err(|error| error.on_line(block.line))?);
            work.memory = entry_memory();
        }
        let has_positions = self.cfg.function.linked.as_ref().is_some_and(|linked| !linked.positions.is_empty());
        Ok((Scalars { ops: work.ops, values: work.values, blocks, has_positions }, work.carriers))
    }
}

fn entry_memory() -> Value {
    Value::of(Source::Given(Given::Memory), Type::Memory(Space::Flat))
}

/// An address that any access can add to its base.
fn is_displaced(scalar: &ScalarOp, values: &[Value]) -> bool {
    scalar.op.name == "add"
        && scalar.arg(1, values).as_const().is_some_and(|offset| i32::try_from(offset.low() as i64).is_ok())
}

fn is_comparison(scalar: &ScalarOp, _: &[Value]) -> bool {
    scalar.op.name.starts_with("icmp.")
}

impl<'a> Work<'a> {
    fn enter(&mut self, number: usize, block: &Block<'_>) {
        if !self.arrivals.is_empty()
            && let Some(arrival) = self.arrivals.remove(&number)
        {
            self.arrive(&arrival);
        }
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
            let origin = function.origins.get(id.index());
            let span = origin.map(|origin| origin.span);
            self.line = origin.map_or(block.line, |origin| origin.line);
            if span.is_none() || span != last_span {
                self.instruction += 1;
            }
            last_span = span;
            self.lane = function.vectors.lanes.get(id.index()).copied().unwrap_or(0);
            while calls.next_if(|call| call.end <= id.index()).is_some() {}
            let is_in_call = calls.peek().is_some_and(|call| call.start <= id.index());
            // The commonest, whose operands need no copies.
            if let NodeKind::Op { op, flags, args } = &node.kind
                && !is_in_call
                && !args.is_empty()
                && (hints.is_empty() || !hints.contains_key(&id))
                && self.is_plain(op, args)
            {
                let mut positions = SmallVec::new();
                args.iter().for_each(|arg| positions.push(arg.index() as u32));
                self.values[id.index()] = self.push(op.clone(), *flags, positions);
                continue;
            }
            self.values[id.index()] = match &node.kind {
                NodeKind::Constant(_) | NodeKind::Poison | NodeKind::Phi(_) | NodeKind::Outcome(_) => continue,
                NodeKind::Reference(number) => Value::address(self.needs.anchor(*number), 0),
                NodeKind::Argument(index) => self.arguments[*index].clone(),
                NodeKind::EntryMemory if node.ty == Type::Memory(Space::Flat) => self.memory.clone(),
                NodeKind::EntryMemory => return Err(CompileError::unsupported("an address space other than 0")),
                NodeKind::Op { .. }
                    if !hints.is_empty()
                        && let Some(value) = hints.get(&id).and_then(|hint| self.hinted(*hint, node.ty)) =>
                {
                    value
                }
                NodeKind::Op { .. } if is_in_call && let Some(value) = self.field(id) => value,
                NodeKind::Op { op, args, .. } if args.is_empty() && op.name == "frame_base" => self.frame_base(),
                NodeKind::Op { op, args, .. } if args.is_empty() && op.name == "table_base" => {
                    Value::address(Anchor::Table, 0)
                }
                NodeKind::Op { op, flags, args } if is_in_call && self.given.matcher.knows(op) => {
                    self.strict(op, *flags, self.operands(args))
                }
                NodeKind::Op { op, flags, args } if self.is_plain(op, args) => {
                    self.scalar(op, *flags, self.operands(args))
                }
                NodeKind::Op { op, flags, args } => self.operation(op, *flags, self.operands(args)),
                NodeKind::Symbol(_) | NodeKind::Link(_) => {
                    unreachable!("only other targets and later passes make these")
                }
            };
        }
        Ok(())
    }

    fn leave(&mut self, number: usize, block: &'a Block<'a>) -> Result<ScalarBlock, CompileError> {
        if let Some(node) = block.memories.first() {
            self.memory = self.values[node.index()].clone();
        }
        self.line = block.line;
        self.next_instruction();
        let mut condition = block.condition.map(|node| self.values[node.index()].clone());
        let mut effect = match (&block.effect, &block.exit) {
            (Some(effect), _) => self.effect(effect, block)?,
            (None, Exit::Fork(_)) => condition.take().map(|index| self.dispatch(index, &block.table)),
            (None, _) => None,
        };
        let exit = block.exit.map(|to, nodes| {
            let Some(to) = to else { return self.results(&self.operands(nodes), &mut effect) };
            let params = &self.given.carriers.blocks[to];
            if params.positions.is_empty() {
                return Vec::new();
            }
            let lane = |(position, location): (&Option<usize>, &Location)| {
                position
                    .map_or_else(|| Value::poison(location.ty), |position| self.values[nodes[position].index()].clone())
            };
            let lanes: Vec<Value> = params.positions.iter().zip(&params.passing.scalars).map(lane).collect();
            self.sent(&params.passing, &lanes)
        });
        self.next_instruction();
        let condition = condition.map(|truth| self.sunk(truth, is_comparison));
        let params = self.given.carriers.blocks[number].carriers.clone();
        Ok(ScalarBlock {
            params,
            memory: self.memory.clone(),
            condition,
            effect,
            exit,
            line: block.line,
            is_cold: block.is_cold,
        })
    }

    /// What follows is not done side by side with what came before.
    pub fn next_instruction(&mut self) {
        self.instruction += 1;
        self.lane = 0;
    }

    /// The single operation whose result `value` is.
    pub fn maker(&self, value: &Value) -> Option<&ScalarOp> {
        let [piece] = &value.pieces[..] else { return None };
        let id = whole_op(&self.ops, piece)?;
        let is_lane = self.ops[id].lane > 0 || self.ops.get(id + 1).is_some_and(|next| next.lane > 0);
        (!is_lane).then(|| &self.ops[id])
    }

    /// `value`, made again in this block if an earlier one made it by an operation that a pattern here would like to see.
    fn sunk(&mut self, value: Value, is_wanted: fn(&ScalarOp, &[Value]) -> bool) -> Value {
        let is_due = |it: &&ScalarOp| it.block != self.block && it.op.choices.is_empty() && is_wanted(it, &self.values);
        let Some(ScalarOp { op, flags, args, .. }) = self.maker(&value).filter(is_due) else { return value };
        Value { ty: value.ty, ..self.push(op.clone(), *flags, SmallVec::from_slice(args)) }
    }

    /// Any operation of the function.
    fn operation(&mut self, op: &Arc<Operation>, flags: Flags, mut args: Values) -> Value {
        if let Some(value) = self.legalised(op, &args) {
            return value;
        }
        match (&op.name[..], &args[..]) {
            ("add", [base, offset]) if let Some(address) = Self::displaced(base, offset) => return address,
            ("select", [condition, ..]) => args[0] = self.sunk(condition.clone(), is_comparison),
            ("load" | "load_lanes" | "store", [_, address, ..]) => args[1] = self.sunk(address.clone(), is_displaced),
            _ => {}
        }
        self.strict(op, flags, args)
    }

    /// Whether [`Self::operation`] would leave this one as it is.
    fn is_plain(&self, op: &Operation, args: &[NodeId]) -> bool {
        let operand = |index: usize| &self.values[args[index].index()];
        let is_near = |value: &Value| self.block == 0 || self.maker(value).is_none_or(|it| it.block == self.block);
        let is_ordinary = |value: &Value| is_legal(value.ty) && !matches!(value.pieces[..], [Piece::Poison(_)]);
        let stays = match &op.name[..] {
            "add" => operand(0).as_address().is_none(),
            "select" => is_near(operand(0)),
            "load" | "load_lanes" | "store" => is_near(operand(1)),
            _ => true,
        };
        stays && is_legal(op.result()) && (0..args.len()).map(operand).all(is_ordinary)
    }

    /// A place near an anchor is as constant as the anchor. Far from it, a relocation might not reach.
    fn displaced(base: &Value, offset: &Value) -> Option<Value> {
        let (anchor, start) = base.as_address().filter(|(anchor, _)| !matches!(anchor, Anchor::Got(_)))?;
        let sum = (offset.as_const()?.low() as i64).checked_add(start.into())?;
        (sum.unsigned_abs() < NEAR).then(|| Value::address(anchor, sum as i32))
    }

    pub fn operands(&self, nodes: &[NodeId]) -> Values {
        let mut operands = SmallVec::with_capacity(nodes.len());
        for node in nodes {
            operands.push(self.values[node.index()].clone());
        }
        operands
    }

    fn joined(&self, nodes: &[NodeId]) -> Value {
        Value::joined(nodes.iter().map(|node| &self.values[node.index()]))
    }

    #[inline(always)]
    fn push(&mut self, op: Arc<Operation>, flags: Flags, args: SmallVec<[u32; 4]>) -> Value {
        let (ty, &mut Self { instruction, lane, block, line, .. }) = (op.result(), &mut *self);
        self.ops.push(ScalarOp { op, flags, ty, args, instruction, lane, block, line });
        Value::of(Source::Op(self.ops.len() - 1), ty)
    }

    fn scalar(&mut self, op: &Arc<Operation>, flags: Flags, args: Values) -> Value {
        let mut positions = SmallVec::new();
        for arg in args {
            positions.push(self.values.len() as u32);
            self.values.push(arg);
        }
        self.push(op.clone(), flags, positions)
    }

    /// The same, or poison if an operand makes it so.
    pub fn strict(&mut self, op: &Arc<Operation>, flags: Flags, args: Values) -> Value {
        let mut strict = args.iter().zip(&op.parameters).filter(|(_, parameter)| !parameter.lazy);
        if op.memory.is_none() && strict.any(|(arg, _)| matches!(arg.pieces[..], [Piece::Poison(_)])) {
            return Value::poison(op.result());
        }
        self.scalar(op, flags, args)
    }

    pub fn named(&mut self, name: &str, args: &[Value], result: Type) -> Value {
        let types: SmallVec<[Type; 4]> = args.iter().map(|arg| arg.ty).collect();
        let op = self.given.definitions.operation(name, &types, Some(result));
        self.operation(&op.expect("the lowering uses generic operations"), Flags::NONE, args.into())
    }

    /// An access to neighbouring lanes, which is never taken apart.
    fn wide_access(&mut self, name: &str, mut args: Values, result: Type) -> Value {
        let types: SmallVec<[Type; 4]> = args.iter().map(|arg| arg.ty).collect();
        let op = self.given.definitions.operation(name, &types, Some(result)).expect("lanes fill whole bytes");
        args[1] = self.sunk(args[1].clone(), is_displaced);
        self.strict(&op, Flags::NONE, args)
    }

    pub fn offset(&mut self, address: &Value, bytes: u32) -> Value {
        if bytes == 0 {
            address.clone()
        } else {
            self.named("add", &[address.clone(), Value::number(Type::I64, bytes.into())], Type::I64)
        }
    }

    /// Loads whole bytes.
    pub fn load(&mut self, address: &Value, offset: u32, ty: Type) -> Value {
        self.next_instruction();
        let args = [self.memory.clone(), self.offset(address, offset), Value::number(Type::I32, 1)];
        let is_wide = ty.width() > 64;
        if is_wide {
            self.wide_access("load_lanes", args.into_iter().collect(), ty)
        } else {
            self.named("load", &args, ty)
        }
    }

    pub fn store(&mut self, address: &Value, offset: u32, value: Value) {
        self.next_instruction();
        let args = [self.memory.clone(), self.offset(address, offset), value, Value::number(Type::I32, 1)];
        self.memory = self.wide_access("store", args.into_iter().collect(), self.memory.ty);
    }

    /// The stack itself is aligned to 16 bytes.
    fn frame_base(&mut self) -> Value {
        let (room, alignment) =
            (Value::address(Anchor::Frame, self.given.plan.objects), self.given.cfg.function.objects.private.alignment);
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
                        if low + width + padding <= 8 * self.carriers[carrier].bytes =>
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
                    let loaded = self.wide_access("load_lanes", self.operands(dag[run[0]].args()), wide);
                    self.shared.insert(run[0].index(), loaded);
                }
                Some(self.shared[&run[0].index()].slice(position * ty.width(), ty))
            }
            Hint::Store(run) => {
                let mut args = self.operands(dag[run[0]].args());
                args[2] = self.joined(&run.iter().map(|store| dag[*store].args()[2]).collect::<Vec<_>>());
                Some(self.wide_access("store", args, ty))
            }
        }
    }
}
