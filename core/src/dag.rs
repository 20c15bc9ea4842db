//! A hash-consed graph of generic operations. A node's operands come before it.

use crate::bits::Bits;
use crate::operation::{Flags, Operation};
use crate::types::Type;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// Most blocks have fewer nodes.
const USUAL_BLOCK: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

/// A store has four operands.
pub type NodeIds = SmallVec<[NodeId; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// The function's scalar argument of this number. Vectors and aggregates count once for each element.
    Argument(usize),
    Constant(Bits),
    Poison,
    /// An address space as it is when the block begins.
    EntryMemory,
    /// The value that comes from each predecessor block.
    Phi(Vec<(usize, NodeId)>),
    /// The address, in its state space, of the function's symbol of this number.
    Symbol(usize),
    /// The address of the linked function's reference of this number.
    Reference(usize),
    /// A result of the effect just before it.
    Outcome(usize),
    /// The value of a node of an earlier block, which no pattern sees through. Only a backend makes these.
    Link(NodeId),
    Op {
        op: Arc<Operation>,
        flags: Flags,
        args: NodeIds,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: NodeKind,
    pub ty: Type,
}

#[derive(Clone, Debug, Default)]
pub struct Dag {
    nodes: Vec<Node>,
    /// A hash table with linear probing, of the nodes that later ones may be merged with. A slot whose node lies before
    /// `sealed` counts as empty, so ending a block takes no time.
    slots: Vec<Slot>,
    filled: usize,
    sealed: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    hash: u32,
    /// How many nodes there are up to and with its own.
    end: u32,
}

/// An operation settles its type, and seldom differs from another in its flags alone.
impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.kind {
            NodeKind::Op { op, args, .. } => {
                op.hash(state);
                args.iter().for_each(|arg| arg.hash(state));
            }
            kind => (kind, self.ty).hash(state),
        }
    }
}

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    /// Like its [`Hash`], but quicker for the commonest kinds.
    #[inline]
    fn short_hash(&self) -> u32 {
        let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
        let hash = match &self.kind {
            NodeKind::Op { op, args, .. } => {
                args.iter().fold(mix(0, op.key.into()), |hash, arg| mix(hash, arg.0.into()))
            }
            NodeKind::Constant(bits) if bits.width() <= 64 => mix(mix(0, bits.width().into()), bits.low() as u64),
            NodeKind::Link(value) => mix(1 << 32, value.0.into()),
            NodeKind::Argument(index) => mix(2 << 32, *index as u64),
            NodeKind::EntryMemory => 0,
            _ => FxBuildHasher.hash_one(self),
        };
        hash as u32
    }

    #[inline]
    pub fn op(op: &Arc<Operation>, flags: Flags, args: &[NodeId]) -> Self {
        // A copy of unknown length would be a call.
        let args = match *args {
            [a] => NodeIds::from_buf_and_len([a; 4], 1),
            [a, b] => NodeIds::from_buf_and_len([a, b, b, b], 2),
            [a, b, c] => NodeIds::from_buf_and_len([a, b, c, c], 3),
            [a, b, c, d] => NodeIds::from_buf([a, b, c, d]),
            _ => NodeIds::from_slice(args),
        };
        Self { ty: op.result(), kind: NodeKind::Op { op: op.clone(), flags, args } }
    }

    /// This operation on other operands of the same types.
    #[inline]
    pub fn with_args(&self, args: NodeIds) -> Self {
        let NodeKind::Op { op, flags, .. } = &self.kind else { unreachable!("only an operation is repeated") };
        Self { ty: self.ty, kind: NodeKind::Op { op: op.clone(), flags: *flags, args } }
    }

    #[inline]
    pub fn constant(ty: Type, bits: Bits) -> Self {
        Self { kind: NodeKind::Constant(bits), ty }
    }

    #[inline]
    pub fn args(&self) -> &[NodeId] {
        match &self.kind {
            NodeKind::Op { args, .. } => args,
            NodeKind::Link(value) => std::slice::from_ref(value),
            _ => &[],
        }
    }

    #[inline]
    pub fn operation(&self) -> Option<&Arc<Operation>> {
        if let NodeKind::Op { op, .. } = &self.kind { Some(op) } else { None }
    }

    #[inline]
    pub fn as_const(&self) -> Option<&Bits> {
        match &self.kind {
            NodeKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Dag {
    pub fn with_capacity(nodes: usize) -> Self {
        Self::with_room(nodes, usize::MAX)
    }

    /// The same if it is known how many blocks will share the nodes.
    pub fn with_room(nodes: usize, blocks: usize) -> Self {
        let merged = if blocks > 1 { nodes.min(USUAL_BLOCK) } else { nodes };
        let slots = vec![Slot::default(); (2 * merged).next_power_of_two()];
        Self { nodes: Vec::with_capacity(nodes), slots, filled: 0, sealed: 0 }
    }

    /// A copy to which this many nodes can be added without moving the others. None is merged with those.
    pub fn with_room_for(&self, more: usize) -> Self {
        let mut nodes = Vec::with_capacity(self.nodes.len() + more);
        nodes.extend_from_slice(&self.nodes);
        Self { sealed: nodes.len() as u32, nodes, ..Self::default() }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> + ExactSizeIterator {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId(index as u32), node))
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline]
    pub fn into_nodes(self) -> impl Iterator<Item = (NodeId, Node)> {
        (0..self.nodes.len() as u32).map(NodeId).zip(self.nodes)
    }

    /// The one node equal to `node`.
    pub fn intern(&mut self, node: Node) -> NodeId {
        if 2 * self.filled >= self.slots.len() {
            self.grow();
        }
        let (hash, mask) = (node.short_hash(), self.slots.len() - 1);
        let mut place = hash as usize & mask;
        while let slot = self.slots[place]
            && slot.end > self.sealed
        {
            if slot.hash == hash && self.nodes[slot.end as usize - 1] == node {
                return NodeId(slot.end - 1);
            }
            place = (place + 1) & mask;
        }
        self.slots[place] = Slot { hash, end: self.nodes.len() as u32 + 1 };
        self.filled += 1;
        self.push(node)
    }

    #[cold]
    fn grow(&mut self) {
        let mut slots = vec![Slot::default(); (4 * self.slots.len()).max(16)];
        let mask = slots.len() - 1;
        for slot in self.slots.iter().filter(|slot| slot.end > self.sealed) {
            let mut place = slot.hash as usize & mask;
            while slots[place].end != 0 {
                place = (place + 1) & mask;
            }
            slots[place] = *slot;
        }
        self.slots = slots;
    }

    /// Like [`Self::intern`], but two operations that can each choose their result stay apart, so that the graph
    /// means exactly what was written. So do phis whose operands are still to come.
    #[inline]
    pub fn add(&mut self, node: Node) -> NodeId {
        let is_open = matches!(&node.kind, NodeKind::Phi(incoming) if incoming.is_empty());
        if !is_open && !matches!(&node.kind, NodeKind::Op { op, .. } if !op.choices.is_empty()) {
            return self.intern(node);
        }
        self.push(node)
    }

    /// Adds a node with which none is merged.
    #[inline]
    pub fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Gives its operands to a phi that was added without any. In a loop they may come after it.
    pub fn set_incoming(&mut self, phi: NodeId, incoming: Vec<(usize, NodeId)>) {
        self.nodes[phi.index()].kind = NodeKind::Phi(incoming);
    }

    /// The nodes with these indices.
    pub fn range(&self, indices: std::ops::Range<usize>) -> impl Iterator<Item = (NodeId, &Node)> {
        indices.map(|index| (NodeId(index as u32), &self.nodes[index]))
    }

    /// Ends a block: no later node is merged with an earlier one.
    #[inline]
    pub fn seal(&mut self) {
        (self.sealed, self.filled) = (self.nodes.len() as u32, 0);
    }

    /// For each node, how many of `roots`, and of the nodes that they need, use it.
    pub fn use_counts(&self, roots: &[NodeId]) -> Vec<u32> {
        let mut counts = vec![0; self.nodes.len()];
        roots.iter().for_each(|root| counts[root.index()] += 1);
        for (id, node) in self.iter().rev() {
            if counts[id.index()] > 0 {
                node.args().iter().for_each(|arg| counts[arg.index()] += 1);
            }
        }
        counts
    }
}

impl std::ops::Index<NodeId> for Dag {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_are_merged_within_a_block_of_any_length_and_never_across_two() {
        let mut dag = Dag::default();
        for length in [3, 1000, 0, 1, 40] {
            let (start, number) = (dag.count(), |value: u128| Node::constant(Type::I64, Bits::new(64, value << 40)));
            let ids: Vec<NodeId> = (0..length).map(|value| dag.intern(number(value))).collect();
            assert!(ids.iter().map(|id| id.index()).eq(start..start + length as usize));
            assert!((0..length).map(|value| dag.intern(number(value))).eq(ids));
            dag.seal();
        }
    }
}
