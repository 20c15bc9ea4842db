//! The graph that the selector works on: nodes, and their facts on demand.

use rustc_hash::{FxHashSet, FxHasher};
use smallvec::{SmallVec, smallvec};
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;
use truelow_core::dag::{Dag, NodeId, NodeKind};
use truelow_core::facts::{Facts, Known};
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Flags, Operation};
use truelow_core::rule::Standing;

pub struct Graph {
    pub dag: Dag,
    /// Where the nodes of each block end. Empty for a graph that is no function.
    pub block_ends: Vec<usize>,
    /// The line of the text that each node comes from, or 0. It is shorter than the graph unless positions are wanted.
    pub lines: Vec<u32>,
    pub mode: FloatMode,
    /// What is known of each argument.
    pub arguments: Vec<Facts>,
    /// How many users each node has. While rewriting this is an estimate, on which no proof rests.
    pub uses: Vec<u32>,
    /// The arguments that are in scalar registers.
    pub uniform_arguments: FxHashSet<usize>,
    /// Which operations are selected into scalar registers. Empty until selection, and without uniform arguments.
    pub uniform_operations: Vec<bool>,
    /// On x86, how many lanes each argument has. A value is then uniform if it has one.
    pub argument_lanes: Vec<usize>,
    /// The facts that have been needed, and for each node its place among them.
    facts: Vec<Facts>,
    places: Vec<Option<u32>>,
    /// Whether the first nodes have several lanes.
    packed: Vec<bool>,
    /// How many of the first arguments are known to have one lane.
    single_arguments: usize,
}

/// How many results of [`Operation::facts`] a thread keeps. The lanes of a vector nearly always share theirs.
const REMEMBERED: usize = 1 << 12;

struct Remembered {
    op: Arc<Operation>,
    flags: Flags,
    mode: FloatMode,
    args: Vec<Facts>,
    result: Facts,
}

fn remembered_facts<'a>(
    op: &Arc<Operation>,
    flags: Flags,
    mode: FloatMode,
    args: impl Iterator<Item = &'a Facts> + Clone,
) -> Facts {
    thread_local!(static KNOWN: RefCell<Vec<Option<Box<Remembered>>>> = RefCell::new((0..REMEMBERED).map(|_| None).collect()));
    let mut hasher = FxHasher::default();
    (op, flags).hash(&mut hasher);
    args.clone().for_each(|arg| arg.hash(&mut hasher));
    KNOWN.with_borrow_mut(|known| match &mut known[hasher.finish() as usize % REMEMBERED] {
        Some(it) if (&it.op, it.flags, it.mode) == (op, flags, mode) && args.clone().eq(&it.args) => it.result,
        slot => {
            let args: Vec<Facts> = args.copied().collect();
            slot.insert(Remembered { op: op.clone(), flags, mode, result: op.facts(&args, flags, mode), args }.into())
                .result
        }
    })
}

impl Graph {
    pub fn new(mode: FloatMode, arguments: Vec<Facts>) -> Self {
        Self {
            dag: Dag::default(),
            block_ends: Vec::new(),
            lines: Vec::new(),
            mode,
            arguments,
            uses: Vec::new(),
            uniform_arguments: FxHashSet::default(),
            uniform_operations: Vec::new(),
            argument_lanes: Vec::new(),
            facts: Vec::new(),
            places: Vec::new(),
            packed: Vec::new(),
            single_arguments: 0,
        }
    }

    /// An empty graph with the same arguments, which this one loses.
    pub fn successor(&mut self) -> Self {
        // Rules add nodes.
        let count = 8 + self.dag.count() * 3 / 2;
        Self {
            dag: Dag::with_room(count, self.block_ends.len()),
            uses: Vec::with_capacity(count),
            packed: Vec::with_capacity(if self.has_vectors() { count } else { 0 }),
            single_arguments: self.single_arguments,
            uniform_arguments: std::mem::take(&mut self.uniform_arguments),
            argument_lanes: std::mem::take(&mut self.argument_lanes),
            ..Self::new(self.mode, std::mem::take(&mut self.arguments))
        }
    }

    #[inline]
    pub fn end_block(&mut self) {
        self.block_ends.push(self.dag.count());
        self.dag.seal();
    }

    pub fn nodes_of(&self, block: usize) -> Range<usize> {
        block.checked_sub(1).map_or(0, |before| self.block_ends[before])..self.block_ends[block]
    }

    /// Whether the node has several lanes, which it takes from its operands.
    #[inline]
    pub fn is_packed(&mut self, wanted: NodeId) -> bool {
        match self.packed.get(wanted.index()) {
            Some(known) => *known,
            None => self.has_vectors() && self.find_packed(wanted),
        }
    }

    /// Whether some argument has several lanes.
    #[inline]
    fn has_vectors(&mut self) -> bool {
        while self.argument_lanes.get(self.single_arguments) == Some(&1) {
            self.single_arguments += 1;
        }
        self.single_arguments < self.argument_lanes.len()
    }

    fn find_packed(&mut self, wanted: NodeId) -> bool {
        for node in self.dag.nodes().get(self.packed.len()..=wanted.index()).unwrap_or_default() {
            self.packed.push(match node.kind {
                NodeKind::Argument(index) => self.argument_lanes[index] > 1,
                _ => node.args().iter().any(|arg| self.packed[arg.index()]),
            });
        }
        self.packed[wanted.index()]
    }

    #[inline]
    pub fn standing(&mut self, node: NodeId) -> Standing {
        let is_packed = self.is_packed(node);
        let is_uniform = match &self.dag[node].kind {
            _ if !self.argument_lanes.is_empty() => !is_packed,
            NodeKind::Constant(_) | NodeKind::Poison => true,
            NodeKind::Argument(index) => self.uniform_arguments.contains(index),
            _ => self.uniform_operations.get(node.index()) == Some(&true),
        };
        Standing { uses: self.uses.get(node.index()).copied().unwrap_or(0), is_uniform }
    }

    pub fn facts(&mut self, wanted: NodeId) -> Facts {
        if let Some(bits) = self.dag[wanted].as_const() {
            return Facts { known: Known::exactly(bits), never_poison: true };
        }
        if self.places.len() <= wanted.index() {
            self.places.resize(2 * self.dag.count(), None);
            self.facts.reserve(32);
        }
        if let Some(place) = self.places[wanted.index()] {
            return self.facts[place as usize];
        }
        let mut pending: SmallVec<[NodeId; 16]> = smallvec![wanted];
        loop {
            let id = pending[pending.len() - 1];
            let known = |id: &NodeId| self.places[id.index()].map(|place| &self.facts[place as usize]);

            let node = &self.dag[id];
            if let Some(missing) = node.args().iter().find(|arg| known(arg).is_none()) {
                pending.push(*missing);
                continue;
            }
            let args = node.args().iter().filter_map(known);
            let facts = match &node.kind {
                NodeKind::Argument(index) => self.arguments[*index],
                NodeKind::Constant(bits) => Facts { known: Known::exactly(bits), never_poison: true },
                NodeKind::Op { op, flags, .. } => remembered_facts(op, *flags, self.mode, args),
                NodeKind::Link(value) if let Some(facts) = known(value) => *facts,
                _ => Facts::unknown(node.ty.width()),
            };
            self.places[id.index()] = Some(self.facts.len() as u32);
            self.facts.push(facts);
            if id == wanted {
                return facts;
            }
            pending.pop();
        }
    }
}
