//! A hash-consed graph of generic operations. A node's operands come before it.

use crate::bits::Bits;
use crate::operation::{Flags, Operation};
use crate::types::Type;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// Most blocks have fewer nodes.
const USUAL_BLOCK: usize = 224;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

pub type NodeIds = SmallVec<[NodeId; 3]>;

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
    /// Each node that later ones may be merged with, and its hash.
    index: HashTable<(NodeId, u32)>,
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

/// A table looks at both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    #[inline]
    pub fn op(op: &Arc<Operation>, flags: Flags, args: &[NodeId]) -> Self {
        // A copy of unknown length would be a call.
        let args = match *args {
            [a] => NodeIds::from_buf_and_len([a; 3], 1),
            [a, b] => NodeIds::from_buf_and_len([a, b, b], 2),
            [a, b, c] => NodeIds::from_buf([a, b, c]),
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

    pub fn constant(ty: Type, bits: Bits) -> Self {
        Self { kind: NodeKind::Constant(bits), ty }
    }

    pub fn args(&self) -> &[NodeId] {
        match &self.kind {
            NodeKind::Op { args, .. } => args,
            NodeKind::Link(value) => std::slice::from_ref(value),
            _ => &[],
        }
    }

    pub fn operation(&self) -> Option<&Arc<Operation>> {
        if let NodeKind::Op { op, .. } = &self.kind { Some(op) } else { None }
    }

    pub fn as_const(&self) -> Option<&Bits> {
        match &self.kind {
            NodeKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Dag {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { nodes: Vec::with_capacity(nodes), index: HashTable::with_capacity(nodes.min(USUAL_BLOCK)) }
    }

    /// The same if it is known how many blocks will share the nodes.
    pub fn with_room(nodes: usize, blocks: usize) -> Self {
        if blocks > 1 {
            return Self::with_capacity(nodes);
        }
        Self { nodes: Vec::with_capacity(nodes), index: HashTable::with_capacity(nodes) }
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> + ExactSizeIterator {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId(index as u32), node))
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn into_nodes(self) -> impl Iterator<Item = (NodeId, Node)> {
        (0..).map(NodeId).zip(self.nodes)
    }

    /// The one node equal to `node`.
    pub fn intern(&mut self, node: Node) -> NodeId {
        let hash = FxBuildHasher.hash_one(&node) as u32;
        let is_it = |(id, known): &(NodeId, u32)| *known == hash && self.nodes[id.index()] == node;
        let entry = self.index.entry(spread(hash), is_it, |(_, hash)| spread(*hash));
        let add = || {
            self.nodes.push(node);
            (NodeId(self.nodes.len() as u32 - 1), hash)
        };
        entry.or_insert_with(add).get().0
    }

    /// Like [`Self::intern`], but two operations that can each choose their result stay apart, so that the graph
    /// means exactly what was written. So do phis whose operands are still to come.
    pub fn add(&mut self, node: Node) -> NodeId {
        let is_open = matches!(&node.kind, NodeKind::Phi(incoming) if incoming.is_empty());
        if !is_open && !matches!(&node.kind, NodeKind::Op { op, .. } if !op.choices.is_empty()) {
            return self.intern(node);
        }
        self.push(node)
    }

    /// Adds a node with which none is merged.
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
    pub fn seal(&mut self) {
        // Clearing takes time for each bucket, and most blocks are short.
        if self.index.capacity() > 2 * USUAL_BLOCK {
            self.index = HashTable::with_capacity(USUAL_BLOCK);
        } else {
            self.index.clear();
        }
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

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}
