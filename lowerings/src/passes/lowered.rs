//! A function once its calling convention has become generic operations: one graph, cut into blocks.
//!
//! Whatever arrives in a register is an argument of the graph: the function's own arguments, the parameters of blocks,
//! and the results of effects. A block reads an earlier one's node through a link, so no pattern spans two blocks.

use crate::flow::Exit;
use crate::graph::Graph;
use std::ops::Range;
use truelow_core::dag::NodeId;

/// Positions in [`Lowered::roots`].
pub type Roots = Range<usize>;

pub struct Lowered {
    pub graph: Graph,
    /// Every node that is needed outside the graph.
    pub roots: Vec<NodeId>,
    pub blocks: Vec<LoweredBlock>,
}

pub struct LoweredBlock {
    /// Its parameters and the results of its effect, as the importer numbers its inputs.
    pub params: Range<usize>,
    pub outcomes: Range<usize>,
    pub memories: Roots,
    /// What its effect or its branch reads.
    pub operands: Roots,
    pub exit: Exit<Roots>,
    pub line: u32,
    pub is_cold: bool,
}

impl Lowered {
    pub fn new(graph: Graph) -> Self {
        Self { graph, roots: Vec::new(), blocks: Vec::new() }
    }

    #[inline]
    pub fn add_roots(&mut self, nodes: &[NodeId]) -> Roots {
        nodes.iter().for_each(|node| self.roots.push(*node));
        self.roots.len() - nodes.len()..self.roots.len()
    }

    #[inline]
    pub fn nodes(&self, roots: &Roots) -> &[NodeId] {
        &self.roots[roots.clone()]
    }

    /// Adds a block, whose nodes are those made since the last.
    pub fn end_block(&mut self, block: LoweredBlock) {
        self.graph.end_block();
        self.blocks.push(block);
    }
}
