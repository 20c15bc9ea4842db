//! The state in which a function's body is read: the graph so far, and the values that have names.

use super::attributes::ValueAttributes;
use super::cfg::Cfg;
use super::context::Context;
use super::cursor::Cursor;
use super::fault::{Fault, Parsed, Unsupported};
use super::fences::Fences;
use super::function_attributes::FunctionAttributes;
use super::operand::{Lanes, OpenPhi, Operand, one_lane};
use super::protector::Allocas;
use super::provenance::Pointers;
use super::shape::Shape;
use super::values::Names;
use crate::dag::{Dag, Node, NodeId};
use crate::effect::Effect;
use crate::function::{Aliasing, Block, Objects, Origin, Vectors};
use crate::linked::{Linked, Reference};
use crate::step::Steps;
use crate::types::Space;
use crate::variable::Variable;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// The most operations that one function may have, with its vectors written out.
const MAX_NODES: usize = 1 << 22;

/// A function seldom has fewer tokens than this for each node.
const TOKENS_PER_NODE: usize = 5;

/// Few short functions have more nodes than this.
const AMPLE_NODES: usize = 160;

/// The state in which a linked function is read.
#[derive(Default)]
pub struct Linker {
    pub linked: Linked,
    pub name: String,
    /// Where the `!prof` of the current instruction stands.
    pub weights: Option<usize>,
    /// Those of the last call.
    pub call_attributes: Option<Rc<FunctionAttributes>>,
    pub numbers: FxHashMap<*const Reference, usize>,
    /// The exception and its selector: as each block that invokes gives them, and as each pad takes them.
    pub thrown: FxHashMap<usize, [NodeId; 2]>,
    pub caught: Vec<(usize, Lanes)>,
    /// The offset of some bytes of the frame that any one instruction may use.
    pub scratch: Option<u64>,
}

pub struct Body<'a> {
    pub cursor: Cursor<'a>,
    pub context: &'a Context<'a>,
    pub dag: Dag,
    pub blocks: Vec<Block>,
    pub origins: Vec<Origin>,
    pub names: Vec<(String, Vec<NodeId>)>,
    pub unmodelled: Option<(String, Origin)>,
    pub loose: Option<(String, Origin)>,
    pub uncompilable: Option<(String, Origin)>,
    pub aliasing: Aliasing,
    pub undefs: Vec<NodeId>,
    pub allocas: Allocas,
    pub fences: Fences,
    /// An object may lie at address 0.
    pub null_is_valid: bool,
    pub pointers: Pointers,
    pub objects: Objects,
    /// The offset of each global variable that has been placed among the objects.
    pub placed: FxHashMap<Cow<'a, str>, u64>,
    /// How often the function names each global symbol, once that is asked.
    pub mentions: OnceCell<FxHashMap<String, usize>>,
    pub constant_loads: Vec<NodeId>,
    pub vector_loads: Vec<Vec<NodeId>>,
    /// It is a kernel of this platform.
    pub is_kernel: bool,
    /// Only a proof needs `noundef` to be checked, and only its counterexample needs `names`.
    pub is_for_proof: bool,
    pub cfg: Cfg<'a>,
    /// Those of each block that a branch has led to.
    pub open_phis: Vec<Vec<OpenPhi>>,
    pub symbols: Vec<Arc<Variable>>,
    pub vectors: Vectors,
    pub linker: Linker,
    /// Present where pointers are read with their provenance.
    pub steps: Option<Box<Steps>>,
    /// The lane for which nodes are being made.
    pub lane: usize,
    pub symbol_numbers: FxHashMap<*const Variable, usize>,
    /// The factors of each product that may be contracted.
    pub products: FxHashMap<NodeId, [NodeId; 2]>,
    /// Those of the current block.
    pub effects: Vec<Effect>,
    /// How many constant expressions enclose the operand being read.
    pub nesting: usize,
    /// The parameter that has the attribute `returned`.
    pub returned: Option<Lanes>,
    /// The instruction being read.
    pub origin: Origin,
    pub memories: Vec<(Space, NodeId)>,
    /// The address space of the function's first access.
    pub first_space: Option<Space>,
    pub result: (Shape, ValueAttributes),
    /// Each value with the block that defines it.
    values: Names<'a, (Operand, usize)>,
    pub arguments: usize,
    pub next_number: u64,
    /// The block from whose end an operand is seen: the current one, or for a phi a predecessor.
    pub viewpoint: usize,
}

/// A value's name as the text has it.
pub fn shown(name: &str) -> String {
    ["%", name].concat()
}

impl<'a> Body<'a> {
    pub fn new(cursor: Cursor<'a>, context: &'a Context<'a>, result: Shape, attributes: ValueAttributes) -> Self {
        let nodes = 16 + cursor.remaining() / TOKENS_PER_NODE;
        // Vectors have a node for each lane, and growing a short list again and again takes longer than it saves.
        let room = nodes.max((8 * nodes).min(AMPLE_NODES));
        Self {
            origin: cursor.origin(),
            cursor,
            context,
            dag: Dag::with_capacity(room),
            blocks: Vec::new(),
            origins: Vec::with_capacity(room),
            names: Vec::new(),
            unmodelled: None,
            loose: None,
            uncompilable: None,
            aliasing: Aliasing::default(),
            undefs: Vec::new(),
            allocas: Allocas::default(),
            fences: Fences::default(),
            null_is_valid: false,
            pointers: Pointers::default(),
            objects: Objects::default(),
            placed: FxHashMap::default(),
            mentions: OnceCell::new(),
            constant_loads: Vec::new(),
            vector_loads: Vec::new(),
            is_kernel: false,
            is_for_proof: true,
            cfg: Cfg::default(),
            open_phis: Vec::new(),
            symbols: Vec::new(),
            vectors: Vectors { lanes: Vec::with_capacity(room), ..Vectors::default() },
            linker: Linker::default(),
            steps: (context.layout.tag_bits > 0).then(Box::default),
            lane: 0,
            symbol_numbers: FxHashMap::default(),
            products: FxHashMap::default(),
            effects: Vec::new(),
            nesting: 0,
            returned: None,
            memories: Vec::new(),
            first_space: None,
            result: (result, attributes),
            values: Names::with_capacity(nodes / 2, 64 + 2 * nodes),
            arguments: 0,
            next_number: 0,
            viewpoint: 0,
        }
    }

    /// A fault in the instruction being read.
    pub fn invalid(&self, message: impl Into<String>) -> Fault {
        Fault::Malformed(self.origin.span.to(self.cursor.previous().span), message.into())
    }

    pub fn unsupported(&self, construct: impl Into<String>) -> Fault {
        Fault::Unsupported(Unsupported { construct: construct.into(), line: self.origin.line })
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        let id = self.dag.add(node);
        while self.origins.len() < self.dag.count() {
            self.origins.push(self.origin);
            if self.context.platform.arithmetic.keeps_vectors {
                self.vectors.lanes.push(self.lane as u16);
            }
        }
        id
    }

    /// What `make` gives for each of `count` lanes.
    pub fn each_lane(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> Parsed<NodeId>,
    ) -> Parsed<Lanes> {
        if count == 1 {
            return make(self, 0).map(one_lane);
        }
        let outer = self.lane;
        let mut lanes = Lanes::with_capacity(count);
        let outcome = (0..count).try_for_each(|lane| {
            self.lane = lane;
            make(self, lane).map(|node| lanes.push(node))
        });
        self.lane = outer;
        outcome.map(|()| lanes)
    }

    /// Gives a value its name, or else the next number.
    pub fn define(&mut self, name: Option<Cow<'a, str>>, value: Operand) -> Parsed<Cow<'a, str>> {
        let name = name.unwrap_or_else(|| self.next_number.to_string().into());
        self.count_number(&name);
        if self.is_for_proof {
            self.names.push((shown(&name), value.lanes.to_vec()));
        }
        if !self.values.insert(name.clone(), (value, self.blocks.len())) {
            return Err(Fault::Malformed(self.origin.span, format!("`%{name}` is defined twice")));
        }
        if self.dag.count() > MAX_NODES {
            return Err(self.unsupported(format!("a function of more than {MAX_NODES} operations")));
        }
        Ok(name)
    }

    fn count_number(&mut self, name: &str) {
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
    }

    /// Reads the name of a value, which must have this shape.
    pub fn local(&mut self, shape: &Shape) -> Parsed<Lanes> {
        let fault = |cause: &str| self.cursor.malformed(format!("`{}` {cause}", self.cursor.peek()));
        let Some((value, home)) = self.values.at(&self.cursor) else {
            return Err(fault("is not defined before this use"));
        };
        if !self.cfg.dominators.dominates(*home, self.viewpoint) {
            return Err(fault("is not defined on every path to this use"));
        }
        if !value.shape.is(shape) {
            return Err(fault(&format!("has type `{}`, not `{shape}`", value.shape)));
        }
        self.cursor.pass();
        if self.steps.is_some() {
            return self.used(shape, &Lanes::from_slice(&value.lanes));
        }
        if matches!(shape, Shape::Pointer { .. }) {
            self.allocas.mention(value.lanes[0]);
        }
        Ok(if let [only] = value.lanes[..] { one_lane(only) } else { Lanes::from_slice(&value.lanes) })
    }
}
