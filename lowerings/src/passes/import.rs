//! Lowers the calling convention where values are made of words, as on every GPU.
//!
//! Packing and unpacking become generic operations, which proven rules then select like any others.

use super::cfg::Cfg;
use super::lowered::{Lowered, LoweredBlock};
use super::maker::Maker;
use crate::error::CompileError;
use std::ops::Range;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::effect::Effect;
use truelow_core::facts::Facts;
use truelow_core::types::Type;

/// What one target's convention adds. Each method makes its nodes in the importer's current block.
pub trait Abi {
    fn argument(&mut self, importer: &mut Importer<'_>, index: usize, ty: Type) -> NodeId;

    /// The image of an operation or a symbol, unless it is the node itself on the images of its operands.
    fn node(&mut self, importer: &mut Importer<'_>, id: NodeId) -> Option<NodeId>;

    /// The carriers of the result.
    fn returned(&mut self, importer: &mut Importer<'_>, values: &[NodeId]) -> Vec<NodeId>;

    fn effect_operands(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Result<Vec<NodeId>, CompileError>;

    /// Adds the inputs that the effect sets, and gives the image of each of its results.
    fn outcomes(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Vec<NodeId>;
}

pub struct Importer<'a> {
    pub make: Maker<'a>,
    pub cfg: &'a Cfg<'a>,
    pub is_live: &'a [bool],
    images: Vec<Option<NodeId>>,
    /// The first node of the current block.
    start: usize,
}

impl<'a> Importer<'a> {
    /// The graph of `make` already has the function's own inputs.
    pub fn new(make: Maker<'a>, cfg: &'a Cfg<'a>, is_live: &'a [bool]) -> Self {
        Self { make, cfg, is_live, images: vec![None; cfg.dag.count()], start: 0 }
    }

    pub fn input_count(&self) -> usize {
        self.make.lowered.graph.arguments.len()
    }

    /// Adds an input, and gives its number.
    pub fn add_input(&mut self, facts: Facts) -> usize {
        self.make.lowered.graph.arguments.push(facts);
        self.input_count() - 1
    }

    pub fn input(&mut self, number: usize, ty: Type) -> NodeId {
        self.make.intern(Node { kind: NodeKind::Argument(number), ty })
    }

    /// A new input of which nothing is known.
    pub fn unknown_input(&mut self, ty: Type) -> NodeId {
        let number = self.add_input(Facts::unknown(ty.width()));
        self.input(number, ty)
    }

    /// The node of the current block that stands for a node of the function.
    pub fn image(&mut self, id: NodeId) -> NodeId {
        let node = &self.cfg.dag[id];
        match self.images[id.index()] {
            Some(image) => self.linked(image),
            // Constants, poison and the memory on entry are made wherever they are needed.
            None => self.make.intern(node.clone()),
        }
    }

    /// A node of the new graph, as the current block can use it.
    pub fn linked(&mut self, image: NodeId) -> NodeId {
        if image.index() >= self.start {
            return image;
        }
        self.make.intern(Node { kind: NodeKind::Link(image), ty: self.make.type_of(image) })
    }

    pub fn images(&mut self, ids: &[NodeId]) -> Vec<NodeId> {
        ids.iter().map(|id| self.image(*id)).collect()
    }

    fn params(&mut self, params: &[NodeId]) -> Result<Range<usize>, CompileError> {
        let first = self.input_count();
        for param in params {
            let ty = self.cfg.dag[*param].ty;
            if ty.register().is_none() {
                return Err(CompileError::unsupported(format!("an `{ty}` that outlives a branch or a call")));
            }
            self.images[param.index()] = Some(self.unknown_input(ty));
        }
        Ok(first..self.input_count())
    }

    fn nodes(&mut self, abi: &mut impl Abi, nodes: Range<usize>) {
        let (cfg, is_live) = (self.cfg, self.is_live);
        for (id, node) in cfg.dag.range(nodes).filter(|(id, _)| is_live[id.index()]) {
            match &node.kind {
                NodeKind::Op { op, flags, args } => {
                    let image = abi.node(self, id).unwrap_or_else(|| {
                        let args = args.iter().map(|arg| self.image(*arg)).collect();
                        // Rewriting merges equal nodes, so they need not be looked for here.
                        let kind = NodeKind::Op { op: op.clone(), flags: *flags, args };
                        self.make.lowered.graph.dag.push(Node { kind, ty: node.ty })
                    });
                    self.images[id.index()] = Some(image);
                }
                NodeKind::Symbol(_) | NodeKind::Reference(_) => self.images[id.index()] = abi.node(self, id),
                NodeKind::Argument(_) | NodeKind::Phi(_) | NodeKind::Outcome(_) => {}
                NodeKind::Constant(_) | NodeKind::Poison | NodeKind::EntryMemory | NodeKind::Link(_) => {}
            }
        }
    }

    pub fn import(mut self, abi: &mut impl Abi) -> Result<Lowered, CompileError> {
        let cfg = self.cfg;
        for (id, node) in cfg.dag.iter() {
            if let NodeKind::Argument(index) = node.kind
                && self.is_live[id.index()]
            {
                self.images[id.index()] = Some(abi.argument(&mut self, index, node.ty));
            }
        }
        for block in &cfg.blocks {
            let params = self.params(&block.params).map_err(|error| error.on_line(block.line))?;
            self.nodes(abi, block.nodes.clone());
            let exit = block.exit.map(|to, values| {
                let mut values = self.images(values);
                if to.is_none() {
                    values = abi.returned(&mut self, &values);
                }
                self.make.lowered.add_roots(&values)
            });
            let operands = match &block.effect {
                Some(effect) => abi.effect_operands(&mut self, effect).map_err(|error| error.on_line(block.line))?,
                None => self.images(block.operands()),
            };
            let operands = self.make.lowered.add_roots(&operands);
            let memories = self.images(&block.memories);
            let memories = self.make.lowered.add_roots(&memories);
            let ended =
                LoweredBlock { params, outcomes: 0..0, memories, operands, exit, line: block.line, is_cold: false };
            self.make.lowered.end_block(ended);
            self.start = self.make.lowered.graph.dag.count();
            if let Some(effect) = &block.effect {
                self.take_outcomes(abi, effect);
            }
        }
        Ok(self.make.lowered)
    }

    /// Unpacks the results of the last block's effect. The block that follows it is its only successor.
    fn take_outcomes(&mut self, abi: &mut impl Abi, effect: &Effect) {
        let first = self.input_count();
        for (result, image) in effect.results.iter().zip(abi.outcomes(self, effect)) {
            self.images[result.index()] = Some(image);
        }
        let outcomes = first..self.input_count();
        if let Some(block) = self.make.lowered.blocks.last_mut() {
            block.outcomes = outcomes;
        }
    }
}
