//! Makes the selector's graph from groups. Each node stands for all the lanes of a group, so a rule that is proven for
//! one lane holds for the node.
//!
//! A node has as many lanes as its operands, and an operand with one lane serves them all. Any other way from one group
//! to another is a [`Gather`], which the graph sees as an argument of which nothing is known.

use super::groups::{Groups, Members, PerLane, whole_op};
use super::pieces::{Given, Piece, ScalarBlock, Scalars, Source, Value};
use crate::graph::Graph;
use crate::passes::lowered::{Lowered, LoweredBlock, Roots};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::hash::BuildHasher;
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::facts::{Facts, Known};
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Flags;
use truelow_core::types::Type;
use truelow_semantics::x86::convention::Carrier;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Given(Given),
    /// The position of a node among the roots.
    Root(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// `low` counts through all the holder's lanes.
    Of {
        holder: Holder,
        low: u32,
        width: u32,
    },
    Constant(Bits),
    Poison(u32),
}

pub type Parts = SmallVec<[Part; 1]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gather {
    pub ty: Type,
    /// A lane that nothing needs has no parts.
    pub lanes: SmallVec<[Parts; 1]>,
    /// It is what a carrier is set to, so nothing else reads the bits that stand for poison.
    pub is_carrier: bool,
}

struct Builder<'a> {
    scalars: &'a Scalars,
    groups: &'a Groups,
    definitions: &'a Definitions,
    carriers: &'a [Carrier],
    /// Among its roots are the nodes that gathers take bits from.
    lowered: Lowered,
    gathers: Vec<Gather>,
    nodes: Vec<Option<NodeId>>,
    /// The position of each gather that may be asked for again, and its hash.
    leaves: HashTable<(usize, u64)>,
    /// For each carrier, the latest gather of just its low bits, with the type of that.
    wholes: Vec<Option<(Type, usize)>>,
    /// The position among the roots of each group that is one, and the reverse.
    positions: Vec<Option<usize>>,
    rooted: Vec<usize>,
}

/// The graph, and what each of its arguments is.
pub fn build(
    scalars: &Scalars,
    groups: &Groups,
    definitions: &Definitions,
    carriers: &[Carrier],
) -> (Lowered, Vec<Gather>) {
    let mut graph = Graph::new(FloatMode::IEEE, Vec::new());
    let (blocks, arguments) = (scalars.blocks.len(), 4 + groups.members.len() + carriers.len());
    graph.dag = Dag::with_room(arguments + 2 * groups.members.len() + 2 * blocks, blocks);
    graph.arguments.reserve(arguments);
    graph.argument_lanes.reserve(arguments);
    graph.block_ends.reserve(blocks);
    let mut builder = Builder {
        scalars,
        groups,
        definitions,
        carriers,
        lowered: Lowered {
            graph,
            roots: Vec::with_capacity(arguments + 2 * blocks),
            blocks: Vec::with_capacity(blocks),
        },
        gathers: Vec::with_capacity(arguments),
        nodes: vec![None; groups.members.len()],
        leaves: HashTable::with_capacity(carriers.len()),
        wholes: vec![None; carriers.len()],
        positions: vec![None; groups.members.len()],
        rooted: Vec::with_capacity(arguments + 2 * blocks),
    };
    // Taking the groups by their last members keeps accesses to memory in order, and the recursion shallow.
    let last = |(group, members): (usize, &Members)| Some((members.iter().copied().flatten().max()?, group));
    let mut order = Vec::with_capacity(groups.members.len());
    order.extend(groups.members.iter().enumerate().filter_map(last));
    order.sort_unstable();
    let mut order = order.into_iter().peekable();
    for (number, block) in (0..).zip(&scalars.blocks) {
        while let Some((_, group)) = order.next_if(|(last, _)| scalars.ops[*last].block == number) {
            builder.node(group);
        }
        builder.end_block(block);
    }
    (builder.lowered, builder.gathers)
}

impl Builder<'_> {
    fn intern(&mut self, node: Node) -> NodeId {
        self.lowered.graph.dag.intern(node)
    }

    fn end_block(&mut self, block: &ScalarBlock) {
        let exit = block.exit.map(|_, carriers| self.carried(carriers));
        let operands = match &block.effect {
            Some(effect) => self.carried(&effect.operands),
            None => {
                let condition = block.condition.as_ref().map(|value| self.single(value, true));
                self.lowered.add_roots(condition.as_slice())
            }
        };
        let memory = self.single(&block.memory, true);
        let memories = self.lowered.add_roots(&[memory]);
        let (params, line, is_cold) = (block.params.clone(), block.line, block.is_cold);
        let outcomes = block.effect.as_ref().map_or(0..0, |effect| effect.outcomes.clone());
        self.note_line(line);
        self.lowered.end_block(LoweredBlock { params, outcomes, memories, operands, exit, line, is_cold });
    }

    /// Says where the newest nodes come from, if that is wanted.
    fn note_line(&mut self, line: u32) {
        if self.scalars.has_positions {
            let graph = &mut self.lowered.graph;
            graph.lines.resize(graph.dag.count(), line);
        }
    }

    /// The roots for what some carriers are set to.
    fn carried(&mut self, carriers: &[Value]) -> Roots {
        let mut leaves = SmallVec::<[NodeId; 8]>::new();
        for value in carriers {
            let lanes = [self.parts(value)].into();
            leaves.push(self.add_leaf(Gather { ty: value.ty, lanes, is_carrier: true }));
        }
        self.lowered.add_roots(&leaves)
    }

    /// The node of a group, as the current block reads it.
    fn reach(&mut self, group: usize) -> NodeId {
        let node = self.node(group);
        let graph = &self.lowered.graph;
        if graph.block_ends.last().is_none_or(|end| node.index() >= *end) {
            return node;
        }
        self.intern(Node { kind: NodeKind::Link(node), ty: graph.dag[node].ty })
    }

    fn node(&mut self, group: usize) -> NodeId {
        if let Some(node) = self.nodes[group] {
            return node;
        }
        let (Scalars { ops, values, .. }, members) = (self.scalars, &self.groups.members[group]);
        let model = &ops[members[members.len() - 1].unwrap_or_default()];
        // A whole intrinsic must not become poison through a lane that it ignores, and gathers are never poison.
        let may_be_direct = !model.op.name.starts_with("llvm.");
        let mut args = SmallVec::<[NodeId; 6]>::new();
        for (index, arg) in model.args(values).enumerate() {
            if members.len() == 1 {
                args.push(self.single(arg, may_be_direct));
                continue;
            }
            let mut column = PerLane::new();
            members.iter().for_each(|member| column.push(member.map(|scalar| ops[scalar].arg(index, values))));
            args.push(self.operand(&column, may_be_direct));
        }
        let node = self.intern(Node::op(&model.op, model.flags, &args));
        self.note_line(model.line);
        *self.nodes[group].insert(node)
    }

    /// The group and lane of the scalar whose result `value` is, but for its type.
    #[inline]
    fn home(&self, value: &Value) -> Option<(usize, usize)> {
        let [piece] = &value.pieces[..] else { return None };
        self.groups.homes[whole_op(&self.scalars.ops, piece)?]
    }

    /// [`Self::operand`] for one lane, which is quicker for the commonest values.
    fn single(&mut self, value: &Value, may_be_direct: bool) -> NodeId {
        match &value.pieces[..] {
            [Piece::Constant(bits)] => self.intern(Node::constant(value.ty, bits.clone())),
            [Piece::Of { source: Source::Given(Given::Memory), .. }] => {
                self.intern(Node { kind: NodeKind::EntryMemory, ty: value.ty })
            }
            [Piece::Of { source: Source::Op(scalar), low: 0, width }]
                if may_be_direct
                    && self.scalars.ops[*scalar].ty == value.ty
                    && *width == value.ty.width()
                    && let Some((group, _)) = self.groups.homes[*scalar]
                    && self.groups.members[group].len() == 1 =>
            {
                self.reach(group)
            }
            &[Piece::Of { source: Source::Given(Given::Carrier(carrier)), low: 0, width }]
                if width == value.ty.width() =>
            {
                let whole = match self.wholes[carrier] {
                    Some((ty, number)) if ty == value.ty => Node { kind: NodeKind::Argument(number), ty },
                    _ => {
                        let node = self.operand(&[Some(value)], may_be_direct);
                        if let NodeKind::Argument(number) = self.lowered.graph.dag[node].kind {
                            self.wholes[carrier] = Some((value.ty, number));
                        }
                        return node;
                    }
                };
                self.intern(whole)
            }
            _ => self.operand(&[Some(value)], may_be_direct),
        }
    }

    fn operand(&mut self, mut column: &[Option<&Value>], may_be_direct: bool) -> NodeId {
        let last = &column[column.len() - 1..];
        let value = last[0].expect("a group's last lane has a scalar");
        if column.len() > 1 && column.iter().flatten().all(|other| *other == value) {
            column = last;
        }
        if let Some((group, _)) = self.home(value).filter(|_| may_be_direct)
            && self.groups.members[group].len() == column.len()
            && column.iter().enumerate().all(|(lane, it)| it.is_none_or(|it| self.home(it) == Some((group, lane))))
        {
            let node = self.reach(group);
            let from = self.lowered.graph.dag[node].ty;
            let cast = || self.definitions.operation("bitcast", &[from], Some(value.ty)).expect("the widths are equal");
            return if from == value.ty { node } else { self.intern(Node::op(&cast(), Flags::NONE, &[node])) };
        }
        match (column, value.as_const()) {
            _ if value.ty.is_memory() => self.intern(Node { kind: NodeKind::EntryMemory, ty: value.ty }),
            ([_], Some(bits)) => self.intern(Node::constant(value.ty, bits.clone())),
            _ => {
                // A lane that nothing needs repeats a constant, so that the facts hold in every lane.
                let filler = Some(value).filter(|_| column.iter().flatten().all(|it| it.as_const().is_some()));
                let mut lanes = SmallVec::with_capacity(column.len());
                for lane in column {
                    lanes.push(lane.or(filler).map(|it| self.parts(it)).unwrap_or_default());
                }
                let gather = Gather { ty: value.ty, lanes, is_carrier: false };
                [8, 2].into_iter().find_map(|stride| self.field(&gather, stride)).unwrap_or_else(|| self.leaf(gather))
            }
        }
    }

    fn parts(&mut self, value: &Value) -> Parts {
        let mut part = |piece: &Piece| match *piece {
            Piece::Of { source: Source::Given(given), low, width } => {
                Part::Of { holder: Holder::Given(given), low, width }
            }
            Piece::Of { source: Source::Op(scalar), low, width } => {
                let (group, lane) = self.groups.homes[scalar].expect("what is used is needed");
                let node = self.node(group);
                let position = *self.positions[group].get_or_insert_with(|| {
                    let position = self.lowered.add_roots(&[node]).start;
                    self.rooted.resize(position + 1, group);
                    position
                });
                let low = low + lane as u32 * self.lowered.graph.dag[node].ty.width();
                Part::Of { holder: Holder::Root(position), low, width }
            }
            Piece::Constant(ref bits) => Part::Constant(bits.clone()),
            Piece::Poison(width) => Part::Poison(width),
        };
        if let [only] = &value.pieces[..] { [part(only)].into() } else { value.pieces.iter().map(part).collect() }
    }

    fn has_bits(&self, holder: Holder, low: u32, width: u32) -> bool {
        match holder {
            Holder::Given(Given::Carrier(carrier)) => low + width <= 8 * self.carriers[carrier].bytes,
            Holder::Given(_) => false,
            Holder::Root(position) => {
                let size = self.lowered.graph.dag[self.lowered.roots[position]].ty.width();
                let lanes = (low / size) as usize..(low + width).div_ceil(size) as usize;
                size >= 8 && self.groups.members[self.rooted[position]].get(lanes).is_some_and(|it| !it.contains(&None))
            }
        }
    }

    /// Where each lane has the same place among `stride` neighbours, as `x86.field` of those. Rules can then see that
    /// two operands are neighbours.
    fn field(&mut self, gather: &Gather, stride: u32) -> Option<NodeId> {
        let own = gather.ty.width();
        if gather.lanes.len() == 1 || !matches!((own, stride), (8, _) | (16 | 32 | 64, 2)) {
            return None;
        }
        let (width, mut place, mut seen) = (stride * own, None, FxHashSet::default());
        let widened = |parts: &Parts| match parts[..] {
            [] => Some(Parts::new()),
            [Part::Of { holder, low, .. }] if low % own == 0 && *place.get_or_insert(low % width) == low % width => {
                let low = low - low % width;
                (self.has_bits(holder, low, width) && seen.insert((holder, low)))
                    .then(|| smallvec![Part::Of { holder, low, width }])
            }
            _ => None,
        };
        let lanes = gather.lanes.iter().map(widened).collect::<Option<_>>()?;
        let op = self.definitions.operation("x86.field", &[Type::Int(width), Type::I32], Some(gather.ty))?;
        let whole = self.leaf(Gather { ty: Type::Int(width), lanes, is_carrier: false });
        let index = self.intern(Node::constant(Type::I32, Bits::new(32, (place? / own).into())));
        Some(self.intern(Node::op(&op, Flags::NONE, &[whole, index])))
    }

    fn leaf(&mut self, gather: Gather) -> NodeId {
        let hash = FxBuildHasher.hash_one(&gather);
        if let Some((number, _)) =
            self.leaves.find(hash, |(number, known)| *known == hash && self.gathers[*number] == gather)
        {
            return self.intern(Node { kind: NodeKind::Argument(*number), ty: gather.ty });
        }
        self.leaves.insert_unique(hash, (self.gathers.len(), hash), |(_, hash)| *hash);
        self.add_leaf(gather)
    }

    fn add_leaf(&mut self, gather: Gather) -> NodeId {
        let known = |parts: &Parts| match &parts[..] {
            [Part::Constant(bits)] => Some(Known::exactly(bits)),
            _ => None,
        };
        // No rule reads a carrier's gather.
        let lanes = if gather.is_carrier { &[] } else { &gather.lanes[..] };
        let known = lanes.iter().map(known).reduce(|all, next| Some(all?.join(&next?))).flatten();
        let unknown = Facts::unknown(gather.ty.width());
        self.lowered.graph.arguments.push(known.map_or(unknown, |known| Facts { known, never_poison: true }));
        self.lowered.graph.argument_lanes.push(gather.lanes.len());
        let node = Node { kind: NodeKind::Argument(self.gathers.len()), ty: gather.ty };
        // Nothing asks for a carrier's gather again.
        let leaf = if gather.is_carrier { self.lowered.graph.dag.push(node) } else { self.intern(node) };
        self.gathers.push(gather);
        leaf
    }
}
