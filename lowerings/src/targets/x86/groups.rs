//! Decides which operations on scalars are done side by side. Any choice is right if the members of a group have one
//! operation, and no group needs itself; this module only looks for a good one.
//!
//! A group starts as the lanes of one instruction. Then single operations that end up in one vector are put together,
//! and widened lanes follow a user that takes every second or eighth of them.

use super::pieces::{Piece, ScalarOp, Scalars, Source, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::types::Type;

pub type PerLane<T> = SmallVec<[T; 16]>;

pub type Members = SmallVec<[Option<usize>; 1]>;

pub struct Groups {
    /// For each scalar that is needed: its group, and its lane there.
    pub homes: Vec<Option<(usize, usize)>>,
    /// For each group, the scalar in each lane. The last lane has one, and so has the first of a group of one.
    pub members: Vec<Members>,
}

struct Grouper<'a> {
    ops: &'a [ScalarOp],
    values: &'a [Value],
    uses: Vec<u32>,
    groups: Groups,
}

fn ops_in(value: &Value) -> impl Iterator<Item = usize> {
    value.pieces.iter().filter_map(|piece| match piece {
        Piece::Of { source: Source::Op(scalar), .. } => Some(*scalar),
        _ => None,
    })
}

/// The scalar of which `piece` is the whole result.
#[inline]
pub fn whole_op(ops: &[ScalarOp], piece: &Piece) -> Option<usize> {
    match *piece {
        Piece::Of { source: Source::Op(scalar), low: 0, width } if ops[scalar].ty.width() == width => Some(scalar),
        _ => None,
    }
}

/// A lane that nothing needs is computed on any bits, so an operation that can be undefined stays alone.
fn can_share(scalar: &ScalarOp, values: &[Value]) -> bool {
    let op = &scalar.op;
    let is_lane = |ty: Type| matches!(ty.width(), 8 | 16 | 32 | 64);
    let is_logic = matches!(&op.name[..], "and" | "or" | "xor" | "select" | "freeze");
    let shifts = matches!(&op.name[..], "udiv" | "urem")
        && op.result().width() >= 32
        && scalar.arg(1, values).as_const().is_some_and(|divisor| divisor.count_ones() == 1);
    let is_arithmetic_on_truth =
        !is_logic && scalar.args.len() > 1 && scalar.args(values).all(|arg| arg.ty == Type::I1);
    let mut types = scalar.args(values).map(|arg| arg.ty).chain([op.result()]);
    (op.name == "x86.pick" || types.all(|ty| is_lane(ty) || ty == Type::I1))
        && (shifts || !op.can_be_undefined())
        && !is_arithmetic_on_truth
        && !op.name.starts_with("llvm.")
}

impl Grouper<'_> {
    fn place(&mut self, scalar: usize, group: usize, lane: usize) {
        if let Some((old, lane)) = self.groups.homes[scalar].replace((group, lane)) {
            self.groups.members[old][lane] = None;
        }
        if group == self.groups.members.len() {
            self.groups.members.push(SmallVec::new());
        }
        let members = &mut self.groups.members[group];
        if lane >= members.capacity() {
            members.reserve(16);
        }
        if lane == members.len() {
            members.push(Some(scalar));
            return;
        }
        members.resize(members.len().max(lane + 1), None);
        members[lane] = Some(scalar);
    }

    /// Within an instruction, ops of one depth cannot need each other.
    fn by_instruction(&mut self) {
        let (mut depths, mut instruction) = (vec![0u32; self.ops.len()], (0, 0));
        let mut shared = None::<&Arc<Operation>>;
        let mut alike: FxHashMap<_, SmallVec<[usize; 2]>> = FxHashMap::default();
        // The latest key of `alike`, and its first group.
        let mut latest = None;
        for (id, scalar) in self.ops.iter().enumerate() {
            if self.uses[id] == 0 {
                continue;
            }
            if (scalar.block, scalar.instruction) != instruction {
                instruction = (scalar.block, scalar.instruction);
                alike.clear();
                latest = None;
            }
            // The only operation of an instruction has nothing to share a group with.
            let is_apart = |other: &ScalarOp| other.instruction != scalar.instruction;
            if scalar.lane == 0
                && self.ops[..id].last().is_none_or(is_apart)
                && self.ops.get(id + 1).is_none_or(is_apart)
            {
                self.place(id, self.groups.members.len(), 0);
                continue;
            }
            for arg in scalar.args(self.values) {
                for inner in ops_in(arg).filter(|inner| self.ops[*inner].instruction == scalar.instruction) {
                    depths[id] = depths[id].max(depths[inner] + 1);
                }
            }
            let (lane, fresh) = (usize::from(scalar.lane), self.groups.members.len());
            // The lanes of an instruction are mostly alike, but a division's constants may differ.
            let known = shared.filter(|op| *op == &scalar.op && !op.can_be_undefined());
            shared = (known.is_some() || can_share(scalar, self.values)).then_some(&scalar.op);
            if shared.is_none() {
                self.place(id, fresh, 0);
                continue;
            }
            let key = (&*scalar.op, scalar.flags, depths[id]);
            let has_room = |group: &usize| self.groups.members[*group].get(lane).is_none_or(Option::is_none);
            if let Some((_, group)) = latest.filter(|(known, group)| *known == key && has_room(group)) {
                self.place(id, group, lane);
                continue;
            }
            let groups = alike.entry(key).or_default();
            let group = groups.iter().copied().find(has_room).unwrap_or(fresh);
            if group == fresh {
                groups.push(fresh);
            }
            latest = Some((key, groups[0]));
            self.place(id, group, lane);
        }
    }

    fn widens(&self, scalar: usize, depth: u32) -> bool {
        let (op, args) = (&self.ops[scalar].op, || self.ops[scalar].args(self.values));
        let inner = |arg: &Value| ops_in(arg).all(|inner| self.widens(inner, depth - 1));
        matches!(&op.name[..], "zext" | "sext")
            || depth > 0 && args().any(|arg| ops_in(arg).next().is_some()) && args().all(inner)
    }

    /// Makes a group of these ops, if they have no other user and that is likely to pay. As each has one user, and
    /// those do not need each other, neither do they.
    fn pull(&mut self, lanes: &[Option<usize>]) {
        let members = || lanes.iter().enumerate().filter_map(|(lane, scalar)| Some((lane, (*scalar)?)));
        let Some((_, first)) = members().next().filter(|_| members().count() > 1) else { return };
        let (model, home) = (&self.ops[first], |scalar: usize| self.groups.homes[scalar].unwrap_or_default());
        let is_alike = |scalar: usize| {
            let own = &self.ops[scalar];
            self.uses[scalar] == 1
                && own.op == model.op
                && own.flags == model.flags
                && own.block == model.block
                && (scalar != first && !own.op.can_be_undefined() || can_share(own, self.values))
        };
        let is_alone = |scalar: usize| self.groups.members[home(scalar).0].iter().flatten().nth(1).is_none();
        let has_stride = |stride: usize| {
            members().all(|(lane, scalar)| home(scalar) == (home(first).0, stride * lane + home(first).1 % stride))
        };
        if members().all(|(_, scalar)| is_alike(scalar))
            && (members().all(|(_, scalar)| is_alone(scalar))
                || [2, 8].into_iter().any(has_stride) && self.widens(first, 3))
        {
            let group = self.groups.members.len();
            members().for_each(|(lane, scalar)| self.place(scalar, group, lane));
        }
    }

    fn pull_pieces(&mut self, value: &Value) {
        let lanes: Option<PerLane<_>> = (value.pieces.iter().filter(|piece| !matches!(piece, Piece::Poison(_))))
            .map(|piece| whole_op(self.ops, piece).map(Some))
            .collect();
        self.pull(&lanes.unwrap_or_default());
    }

    fn pull_operands(&mut self, group: usize) {
        if let [Some(only)] = self.groups.members[group][..] {
            for arg in self.ops[only].args(self.values).filter(|arg| arg.pieces.len() > 1) {
                self.pull_pieces(arg);
            }
            return;
        }
        let (ops, values, members) = (self.ops, self.values, PerLane::from_slice(&self.groups.members[group]));
        let mut present = members.iter().flatten();
        let (first, is_shared) = (present.next(), present.next().is_some());
        for (index, arg) in first.iter().flat_map(|scalar| ops[**scalar].args(values)).enumerate() {
            let operand = |member: &Option<usize>| match member.map(|scalar| &ops[scalar].arg(index, values).pieces[..])
            {
                None => Some(None),
                Some([piece]) => whole_op(ops, piece).map(Some),
                Some(_) => None,
            };
            // Operands that lie side by side already are left there.
            let home = |lane: usize| self.groups.homes[operand(members.get(lane)?)??];
            if home(0).is_some_and(|(group, lane)| home(1) == Some((group, lane + 1))) {
                continue;
            }
            if is_shared {
                self.pull(&members.iter().map(operand).collect::<Option<PerLane<_>>>().unwrap_or_default());
            } else if arg.pieces.len() > 1 {
                self.pull_pieces(arg);
            }
        }
    }
}

/// `returns_vector` says that the result's pieces are wanted side by side.
pub fn group(scalars: &Scalars, returns_vector: bool) -> Groups {
    let (ops, values, mut uses) = (&scalars.ops[..], &scalars.values[..], vec![0; scalars.ops.len()]);
    for block in &scalars.blocks {
        block.roots().for_each(|value| ops_in(value).for_each(|root| uses[root] += 1));
    }
    for (id, scalar) in ops.iter().enumerate().rev() {
        if uses[id] > 0 {
            for arg in scalar.args(values) {
                ops_in(arg).for_each(|inner| uses[inner] += 1);
            }
        }
    }
    let mut grouper = Grouper {
        ops,
        values,
        uses,
        groups: Groups { homes: vec![None; ops.len()], members: Vec::with_capacity(ops.len()) },
    };
    grouper.by_instruction();
    for exit in scalars.blocks.iter().map(|block| &block.exit) {
        if let Some(carriers) = exit.returned().filter(|_| returns_vector) {
            grouper.pull_pieces(&Value::joined(carriers));
        }
        for carrier in exit.edges().iter().flat_map(|edge| &edge.args).filter(|carrier| carrier.ty.width() >= 128) {
            grouper.pull_pieces(carrier);
        }
    }
    let mut is_done = Vec::new();
    for scalar in (0..ops.len()).rev() {
        if is_done.len() < grouper.groups.members.len() {
            is_done.resize(grouper.groups.members.len(), false);
        }
        if let Some((group, _)) = grouper.groups.homes[scalar]
            && !std::mem::replace(&mut is_done[group], true)
        {
            grouper.pull_operands(group);
        }
    }
    let Groups { mut homes, mut members } = grouper.groups;
    for (group, lanes) in members.iter_mut().enumerate().filter(|(_, lanes)| !matches!(lanes[..], [Some(_)])) {
        lanes.truncate(lanes.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        if let [only] = lanes.iter().copied().flatten().take(2).collect::<PerLane<_>>()[..] {
            (*lanes, homes[only]) = ([Some(only)].into(), Some((group, 0)));
        }
    }
    Groups { homes, members }
}
