//! A function as operations on scalars, with everything that only moves bits taken out.
//!
//! Each operand is a list of pieces of earlier results, so arguments, casts between lane sizes and shuffles cost
//! nothing here. A value is poison, or its pieces hold its bits.

use crate::error::CompileError;
use crate::matcher::Matcher;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::function::{Extension, Function, Terminator};
use truelow_core::lang::Definitions;
use truelow_core::operation::{Flags, Operation};
use truelow_core::types::{Space, Type};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::convention::{Frame, Location, Passing};

/// The most bits from which one operation chooses a lane at run time.
const LARGEST_TABLE: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    Carrier(usize),
    /// The address of the room for `alloca`s, and that of the constants.
    Frame,
    Table,
    Memory,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Of { source: Source, low: u32, width: u32 },
    Constant(Bits),
    Poison(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Given(Given),
    Step(usize),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Type,
    /// The lowest first.
    pub pieces: SmallVec<[Piece; 1]>,
}

pub struct Step {
    pub op: Arc<Operation>,
    pub flags: Flags,
    pub args: SmallVec<[Value; 3]>,
    /// The instruction of the IR that it belongs to, and which lane of it.
    pub instruction: u32,
    pub lane: u16,
}

pub struct Scalars {
    /// Operands come first, and accesses to memory are in order.
    pub steps: Vec<Step>,
    /// The bytes of all the carriers of the result.
    pub result: Value,
    pub memory: Value,
}

impl Piece {
    pub fn width(&self) -> u32 {
        match self {
            Self::Of { width, .. } | Self::Poison(width) => *width,
            Self::Constant(bits) => bits.width(),
        }
    }
}

/// Nearly every value has one piece, for which a `SmallVec`'s own cloning is slow.
impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        let pieces = if let [only] = &self.pieces[..] { [only.clone()].into() } else { self.pieces.clone() };
        Self { ty: self.ty, pieces }
    }
}

impl Value {
    fn of(source: Source, ty: Type) -> Self {
        Self { ty, pieces: smallvec![Piece::Of { source, low: 0, width: ty.width() }] }
    }

    fn number(ty: Type, value: u128) -> Self {
        Self { ty, pieces: smallvec![Piece::Constant(Bits::new(ty.width(), value))] }
    }

    fn poison(ty: Type) -> Self {
        Self { ty, pieces: smallvec![Piece::Poison(ty.width())] }
    }

    pub fn as_const(&self) -> Option<&Bits> {
        if let [Piece::Constant(bits)] = &self.pieces[..] { Some(bits) } else { None }
    }

    fn append(&mut self, piece: Piece) {
        self.ty = Type::Int(self.ty.width() + piece.width());
        match (self.pieces.last_mut(), piece) {
            (Some(Piece::Of { source, low, width }), Piece::Of { source: next, low: from, width: more })
                if *source == next && *low + *width == from =>
            {
                *width += more;
            }
            (Some(Piece::Constant(bits)), Piece::Constant(more)) => *bits = more.concat(bits),
            (Some(Piece::Poison(width)), Piece::Poison(more)) => *width += more,
            (_, piece) => self.pieces.extend((piece.width() > 0).then_some(piece)),
        }
    }

    fn joined<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self { ty: Type::Int(0), pieces: SmallVec::new() };
        values.into_iter().flat_map(|value| &value.pieces).for_each(|piece| whole.append(piece.clone()));
        whole
    }

    fn slice(&self, first: u32, ty: Type) -> Self {
        let (mut pieces, mut end) = (SmallVec::new(), 0);
        for piece in &self.pieces {
            let start = end;
            end += piece.width();
            let (from, width) =
                (first.saturating_sub(start), end.min(first + ty.width()).saturating_sub(start.max(first)));
            pieces.extend((width > 0).then(|| match piece {
                Piece::Of { source, low, .. } => Piece::Of { source: *source, low: low + from, width },
                Piece::Constant(bits) => Piece::Constant(bits.extract(from, width)),
                Piece::Poison(_) => Piece::Poison(width),
            }));
        }
        Self { ty, pieces }
    }
}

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
    pub function: &'a Function,
    pub frame: &'a Frame,
    pub definitions: &'a Definitions,
    pub matcher: &'a Matcher,
    /// The bits of the widest register.
    pub widest: u32,
}

struct Work<'a> {
    given: &'a Flattener<'a>,
    steps: Vec<Step>,
    values: Vec<Value>,
    /// The result of each whole call and wide load, by the index of its first node.
    shared: FxHashMap<usize, Value>,
    instruction: u32,
    lane: u16,
}

/// Where each carrier starts, in bits, with its class.
fn carrier_at(passing: &Passing, start: u32) -> (usize, u32, Class) {
    let mut first = 0;
    for (index, carrier) in passing.carriers.iter().enumerate() {
        if start < first + carrier.bytes {
            return (index, 8 * (start - first), carrier.class);
        }
        first += carrier.bytes;
    }
    unreachable!("every scalar lies in a carrier")
}

/// The bytes of the lane of a vector in which scalar `index` of `passing` is a truth value.
fn truth_lane(passing: &Passing, index: usize) -> Option<u32> {
    let own = &passing.scalars[index];
    (own.ty == Type::I1 && carrier_at(passing, own.start).2 == Class::Vector).then_some(own.room)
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
        let (Function { dag, vectors, vector_loads, .. }, mut hints) = (self.function, FxHashMap::default());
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
        let (function, block) = (self.function, &self.function.blocks[0]);
        let Terminator::Return(returned) = &block.terminator else {
            let line = Some(block.origin.line).filter(|line| *line > 0);
            return Err(CompileError::Unsupported { construct: "control flow".to_string(), line });
        };
        let (steps, values, shared) =
            (Vec::with_capacity(block.end), Vec::with_capacity(block.end), FxHashMap::default());
        let (mut work, hints) = (Work { given: self, steps, values, shared, instruction: 0, lane: 0 }, self.hints());
        let arguments: Vec<Value> = (0..self.frame.arguments.scalars.len()).map(|index| work.argument(index)).collect();
        let (mut calls, mut span) = (function.vectors.calls.iter().peekable(), None);
        for (id, node) in function.dag.range(0..block.end) {
            let own = function.origins.get(id.index()).map(|origin| origin.span);
            work.instruction += u32::from(own.is_none() || std::mem::replace(&mut span, own) != own);
            work.lane = function.vectors.lanes.get(id.index()).copied().unwrap_or(0);
            while calls.next_if(|call| call.end <= id.index()).is_some() {}
            let is_in_call = calls.peek().is_some_and(|call| call.start <= id.index());
            let value = match &node.kind {
                NodeKind::Argument(index) => arguments[*index].clone(),
                NodeKind::Constant(bits) => Value { ty: node.ty, pieces: smallvec![Piece::Constant(bits.clone())] },
                NodeKind::Poison => Value::poison(node.ty),
                NodeKind::EntryMemory if node.ty == Type::Memory(Space::Flat) => {
                    Value::of(Source::Given(Given::Memory), node.ty)
                }
                NodeKind::EntryMemory => return Err(CompileError::unsupported("an address space other than 0")),
                NodeKind::Op { .. }
                    if let Some(value) = hints.get(&id).and_then(|hint| work.hinted(*hint, node.ty)) =>
                {
                    value
                }
                NodeKind::Op { .. } if is_in_call && let Some(value) = work.field(id) => value,
                NodeKind::Op { op, .. } if op.name == "frame_base" => work.frame_base(),
                NodeKind::Op { op, .. } if op.name == "table_base" => Value::of(Source::Given(Given::Table), node.ty),
                NodeKind::Op { op, flags, args } => work.strict(op, *flags, work.operands(args)),
                _ => return Err(CompileError::unsupported("control flow")),
            };
            work.values.push(value);
        }
        let entry = Value::of(Source::Given(Given::Memory), Type::Memory(Space::Flat));
        let memory = block.memories.first().map_or(entry, |(_, node)| work.values[node.index()].clone());
        let (result, memory) = work.results(&work.operands(returned), memory)?;
        Ok(Scalars { steps: work.steps, result, memory })
    }
}

impl Work<'_> {
    fn operands(&self, nodes: &[NodeId]) -> SmallVec<[Value; 3]> {
        nodes.iter().map(|node| self.values[node.index()].clone()).collect()
    }

    fn joined(&self, nodes: &[NodeId]) -> Value {
        Value::joined(nodes.iter().map(|node| &self.values[node.index()]))
    }

    fn step(&mut self, op: &Arc<Operation>, flags: Flags, args: SmallVec<[Value; 3]>) -> Value {
        self.steps.push(Step { op: op.clone(), flags, args, instruction: self.instruction, lane: self.lane });
        Value::of(Source::Step(self.steps.len() - 1), op.result())
    }

    /// The same, or poison if an operand makes it so.
    fn strict(&mut self, op: &Arc<Operation>, flags: Flags, args: SmallVec<[Value; 3]>) -> Value {
        let mut strict = args.iter().zip(&op.parameters).filter(|(_, parameter)| !parameter.lazy);
        if op.memory.is_none() && strict.any(|(arg, _)| matches!(arg.pieces[..], [Piece::Poison(_)])) {
            return Value::poison(op.result());
        }
        self.step(op, flags, args)
    }

    fn named(&mut self, name: &str, args: &[Value], result: Type) -> Value {
        let types: SmallVec<[Type; 4]> = args.iter().map(|arg| arg.ty).collect();
        let op = self.given.definitions.operation(name, &types, Some(result));
        self.strict(&op.expect("the convention uses generic operations"), Flags::NONE, args.into())
    }

    fn argument(&mut self, index: usize) -> Value {
        let passing = &self.given.frame.arguments;
        let Location { ty, start, .. } = passing.scalars[index];
        let (carrier, low, _) = carrier_at(passing, start);
        let of = |carrier, width| Piece::Of { source: Source::Given(Given::Carrier(carrier)), low, width };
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
            (Value::of(Source::Given(Given::Frame), Type::I64), self.given.function.objects.private.alignment);
        if alignment <= 16 {
            return room;
        }
        let raised = self.named("add", &[room, Value::number(Type::I64, (alignment - 1).into())], Type::I64);
        self.named("and", &[raised, Value::number(Type::I64, alignment.wrapping_neg().into())], Type::I64)
    }

    /// How an intrinsic's definition takes some bits of a scalar.
    fn field(&self, id: NodeId) -> Option<Value> {
        let dag = &self.given.function.dag;
        let is = |node: NodeId, name| dag[node].operation().is_some_and(|op| op.name == name);
        let shifted = *dag[id].args().first().filter(|inner| is(id, "trunc") && is(**inner, "lshr"))?;
        let (whole, low) = (dag[shifted].args()[0], dag[dag[shifted].args()[1]].as_const()?.shift_amount());
        (low + dag[id].ty.width() <= dag[whole].ty.width()).then(|| self.values[whole.index()].slice(low, dag[id].ty))
    }

    fn hinted(&mut self, hint: Hint<'_>, ty: Type) -> Option<Value> {
        let Function { dag, vectors, .. } = self.given.function;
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
                        if low + width + padding <= 8 * self.given.frame.arguments.carriers[carrier].bytes =>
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
                    let whole = self.step(op, Flags::NONE, args);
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

    /// The bytes of the result's carriers, and the final memory.
    fn results(&mut self, returned: &[Value], mut memory: Value) -> Result<(Value, Value), CompileError> {
        let (frame, mut bytes) = (self.given.frame, Value::joined([]));
        let pointer = frame.result_pointer.map(|carrier| Value::of(Source::Given(Given::Carrier(carrier)), Type::I64));
        if let (Some(offsets), Some(pointer)) = (&frame.result_offsets, &pointer) {
            for (offset, value) in offsets.iter().zip(returned) {
                bytes.append(Piece::Poison(8 * *offset as u32 - bytes.ty.width()));
                value.pieces.iter().for_each(|piece| bytes.append(piece.clone()));
            }
            let mut start = 0;
            while start < bytes.ty.width() {
                let width = (1 << (bytes.ty.width() - start).ilog2()).min(self.given.widest);
                (self.instruction, self.lane) = (self.instruction + 1, 0);
                let address =
                    self.named("add", &[pointer.clone(), Value::number(Type::I64, (start / 8).into())], Type::I64);
                let args = [memory.clone(), address, bytes.slice(start, Type::Int(width)), Value::number(Type::I32, 1)];
                (memory, start) = (self.named("store", &args, memory.ty), start + width);
            }
        }
        if let Some(pointer) = pointer {
            return Ok((pointer, memory));
        }
        for (index, (value, location)) in returned.iter().zip(&frame.results.scalars).enumerate() {
            let lane = truth_lane(&frame.results, index);
            self.lane = (index - location.first) as u16;
            self.instruction += u32::from(self.lane == 0);
            let width = lane.map_or(location.bits.next_multiple_of(8), |bytes| 8 * bytes);
            let extend = if lane.is_some() || location.extension == Extension::Sign { "sext" } else { "zext" };
            let value = if width > value.ty.width() {
                self.named(extend, std::slice::from_ref(value), Type::Int(width))
            } else {
                value.clone()
            };
            bytes.append(Piece::Poison(8 * location.start - bytes.ty.width()));
            value.pieces.into_iter().for_each(|piece| bytes.append(piece));
        }
        Ok((bytes, memory))
    }
}
