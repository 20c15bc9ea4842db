//! A function's body: its blocks, their order, and the values that they define.
//!
//! Blocks are read in an order that puts each after its predecessors, other than along a loop, so every value is
//! defined before it is used. Blocks that nothing reaches are not read.

use super::attributes::ValueAttributes;
use super::cursor::{Cursor, unquote};
use super::lexer::Kind;
use super::loops::OpenPhis;
use super::module::Context;
use super::pointers::Pointers;
use super::shape::Shape;
use super::{Fault, Parsed, Unsupported};
use crate::dag::{Dag, Node, NodeId, NodeKind};
use crate::effect::Effect;
use crate::function::{Block, Nvptx, Objects, Origin, Slot, Terminator, Vectors};
use crate::lang::Recent;
use crate::types::{Space, Type};
use crate::variable::Variable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// The most operations that one function may have, with its vectors written out.
const MAX_NODES: usize = 1 << 22;

/// Room for this many saves growing the tables of most functions.
const USUAL_NODES: usize = 112;
const USUAL_NAMES: usize = 14;

pub type Lanes = SmallVec<[NodeId; 4]>;

/// A value of the text.
#[derive(Clone)]
pub struct Operand {
    pub shape: Shape,
    pub lanes: Lanes,
}

pub struct Body<'a> {
    pub cursor: Cursor<'a>,
    pub context: &'a Context<'a>,
    pub dag: Dag,
    pub recent: Recent,
    pub blocks: Vec<Block>,
    pub origins: Vec<Origin>,
    pub names: Vec<(String, Vec<NodeId>)>,
    pub unmodelled: Option<(String, Origin)>,
    pub loose: Option<(String, Origin)>,
    pub undefs: Vec<NodeId>,
    pub pointers: Pointers,
    pub objects: Objects,
    /// The address space and offset of each global variable that has been placed among the objects.
    pub placed: FxHashMap<Cow<'a, str>, (u32, u64)>,
    pub constant_loads: Vec<NodeId>,
    pub vector_loads: Vec<Vec<NodeId>>,
    pub is_kernel: bool,
    /// Only a proof needs `noundef` to be checked, and only its counterexample needs `names`.
    pub is_for_proof: bool,
    pub has_loops: bool,
    pub open_phis: OpenPhis,
    pub nvptx: Nvptx,
    pub vectors: Vectors,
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
    returned: Option<Lanes>,
    /// The instruction being read.
    pub origin: Origin,
    pub memories: Vec<(Space, NodeId)>,
    /// The address space of the function's first access.
    pub first_space: Option<Space>,
    result: (Shape, ValueAttributes),
    /// Each value with the block that defines it.
    values: FxHashMap<Cow<'a, str>, (Operand, usize)>,
    arguments: usize,
    next_number: u64,
    /// The number of each block, or `None` where nothing reaches it.
    labels: FxHashMap<Cow<'a, str>, Option<usize>>,
    /// For each block, those that branch to it, in order and each once.
    pub predecessors: Vec<Vec<usize>>,
    dominators: Vec<usize>,
    /// The block from whose end an operand is seen: the current one, or for a phi a predecessor.
    viewpoint: usize,
}

/// A block as it stands in the text.
struct Written<'a> {
    label: Cow<'a, str>,
    start: usize,
    targets: Vec<Cursor<'a>>,
}

fn shown(name: &str) -> String {
    ["%", name].concat()
}

impl<'a> Body<'a> {
    pub fn new(cursor: Cursor<'a>, context: &'a Context<'a>, result: Shape, attributes: ValueAttributes) -> Self {
        Self {
            origin: cursor.origin(),
            cursor,
            context,
            dag: Dag::with_capacity(USUAL_NODES),
            recent: Recent::default(),
            blocks: Vec::new(),
            origins: Vec::with_capacity(USUAL_NODES),
            names: Vec::new(),
            unmodelled: None,
            loose: None,
            undefs: Vec::new(),
            pointers: Pointers::default(),
            objects: Objects::default(),
            placed: FxHashMap::default(),
            constant_loads: Vec::new(),
            vector_loads: Vec::new(),
            is_kernel: false,
            is_for_proof: true,
            has_loops: false,
            open_phis: OpenPhis::default(),
            nvptx: Nvptx::default(),
            vectors: Vectors::default(),
            lane: 0,
            symbol_numbers: FxHashMap::default(),
            products: FxHashMap::default(),
            effects: Vec::new(),
            nesting: 0,
            returned: None,
            memories: Vec::new(),
            first_space: None,
            result: (result, attributes),
            values: FxHashMap::with_capacity_and_hasher(USUAL_NAMES, FxBuildHasher),
            arguments: 0,
            next_number: 0,
            labels: FxHashMap::default(),
            predecessors: Vec::new(),
            dominators: Vec::new(),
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

    pub fn note_unmodelled(&mut self, construct: String) {
        self.unmodelled.get_or_insert((construct, self.origin));
    }

    pub fn note_loose(&mut self, construct: String) {
        self.loose.get_or_insert((construct, self.origin));
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        let id = self.dag.add(node);
        while self.origins.len() < self.dag.count() {
            self.origins.push(self.origin);
            self.vectors.lanes.extend(self.context.is_x86.then_some(self.lane as u16));
        }
        id
    }

    /// What `make` gives for each of `count` lanes.
    pub fn each_lane(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> Parsed<NodeId>,
    ) -> Parsed<Lanes> {
        let outer = self.lane;
        let mut lanes = Lanes::with_capacity(count);
        let outcome = (0..count).try_for_each(|lane| {
            self.lane = if count > 1 { lane } else { outer };
            make(self, lane).map(|node| lanes.push(node))
        });
        self.lane = outer;
        outcome.map(|()| lanes)
    }

    /// A parameter that is written with `shape`, and passed in `slot`.
    pub fn parameter(
        &mut self,
        name: Option<Cow<'a, str>>,
        shape: &Shape,
        slot: &Slot,
        attributes: &ValueAttributes,
    ) -> Parsed<String> {
        if *shape == Shape::Void {
            return Err(Fault::Malformed(self.origin.span, "a parameter cannot be `void`".to_string()));
        }
        let mut lanes = Lanes::new();
        for ty in slot.shape.elements() {
            lanes.push(self.add(Node { kind: NodeKind::Argument(self.arguments), ty }));
            if matches!(slot.shape.lane(), Shape::Pointer { .. }) {
                self.introduce_pointer(lanes[lanes.len() - 1], self.arguments, attributes.allowed);
            }
            self.arguments += 1;
        }
        if self.context.is_nvptx && attributes.is_by_value() {
            let copy = self.received_copy(slot, &lanes, shape)?;
            return self.define(name, copy).map(|name| shown(&name));
        }
        let mut value = self.constrain(Operand { shape: shape.clone(), lanes }, attributes)?;
        if self.context.is_nvptx && self.is_kernel {
            self.kernel_pointer(&mut value, attributes)?;
        }
        if attributes.returned {
            self.returned = Some(value.lanes.clone());
        }
        self.define(name, value).map(|name| shown(&name))
    }

    /// Gives a value its name, or else the next number.
    fn define(&mut self, name: Option<Cow<'a, str>>, value: Operand) -> Parsed<Cow<'a, str>> {
        let name = name.unwrap_or_else(|| self.next_number.to_string().into());
        self.count_number(&name);
        if self.is_for_proof {
            self.names.push((shown(&name), value.lanes.to_vec()));
        }
        if self.values.insert(name.clone(), (value, self.blocks.len())).is_some() {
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
        let text = self.cursor.peek();
        let Some((value, home)) = self.values.get(&unquote(text)) else {
            return Err(self.cursor.malformed(format!("`{text}` is not defined before this use")));
        };
        let mut block = self.viewpoint;
        while *home != 0 && block > *home {
            block = self.dominators[block];
        }
        if *home != 0 && block != *home {
            return Err(self.cursor.malformed(format!("`{text}` is not defined on every path to this use")));
        }
        if value.shape != *shape {
            return Err(self.cursor.malformed(format!("`{text}` has type `{}`, not `{shape}`", value.shape)));
        }
        self.cursor.advance();
        Ok(Lanes::from_slice(&value.lanes))
    }

    fn find_blocks(&self) -> Vec<Written<'a>> {
        let mut cursor = self.cursor.ahead(1);
        let label =
            if cursor.kind() == Kind::Label { unquote(cursor.advance()) } else { self.next_number.to_string().into() };
        let mut written = vec![Written { label, start: cursor.position, targets: Vec::new() }];
        let mut depth = 0;
        while depth > 0 || cursor.kind() != Kind::Close {
            let mut token = cursor.clone();
            cursor = cursor.ahead(1);
            match (token.kind(), written.last_mut()) {
                (Kind::Open, _) => depth += 1,
                (Kind::Close, _) => depth -= 1,
                (Kind::Label, _) if depth == 0 => {
                    written.push(Written {
                        label: unquote(token.advance()),
                        start: cursor.position,
                        targets: Vec::new(),
                    });
                }
                (Kind::Word, Some(block)) if cursor.kind() == Kind::Local && token.at("label") => {
                    block.targets.push(cursor.clone());
                }
                _ => {}
            }
        }
        written
    }

    /// The reachable blocks, each after its predecessors; and the labels, predecessors and dominators.
    fn order_blocks(&mut self, written: &[Written<'a>]) -> Parsed<Vec<usize>> {
        let mut positions = FxHashMap::default();
        for (position, block) in written.iter().enumerate() {
            if positions.insert(&block.label, position).is_some() {
                return Err(self.cursor.moved_to(block.start - 1).malformed("two blocks have this label"));
            }
        }
        let resolve = |target: &Cursor<'a>| {
            let found = positions.get(&unquote(target.peek())).copied();
            found.ok_or_else(|| target.malformed(format!("no block is labelled `{}`", target.peek())))
        };
        let successors: Vec<Vec<usize>> =
            written.iter().map(|block| block.targets.iter().map(resolve).collect()).collect::<Parsed<_>>()?;

        let (mut entered, mut finished) = (vec![false; written.len()], vec![false; written.len()]);
        let (mut order, mut stack) = (Vec::new(), vec![(0, successors[0].len())]);
        entered[0] = true;
        while let Some((block, remaining)) = stack.pop() {
            let Some(edge) = remaining.checked_sub(1) else {
                finished[block] = true;
                order.push(block);
                continue;
            };
            stack.push((block, edge));
            let next = successors[block][edge];
            if !std::mem::replace(&mut entered[next], true) {
                stack.push((next, successors[next].len()));
            } else if !finished[next] && !self.context.allows_loops {
                return Err(written[block].targets[edge].unsupported("a loop"));
            } else if next == 0 {
                return Err(written[block].targets[edge].malformed("nothing may branch to the first block"));
            } else {
                self.has_loops |= !finished[next];
            }
        }
        order.reverse();

        let mut numbers = vec![None; written.len()];
        order.iter().enumerate().for_each(|(number, block)| numbers[*block] = Some(number));
        self.labels = written.iter().map(|block| block.label.clone()).zip(numbers.iter().copied()).collect();
        self.predecessors = vec![Vec::new(); order.len()];
        for (number, block) in order.iter().enumerate() {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    if a > b { a = self.dominators[a] } else { b = self.dominators[b] }
                }
                a
            };
            self.dominators.push(self.predecessors[number].iter().copied().reduce(common).unwrap_or(0));
            for next in successors[*block].iter().filter_map(|next| numbers[*next]) {
                if self.predecessors[next].last() != Some(&number) {
                    self.predecessors[next].push(number);
                }
            }
        }
        Ok(order)
    }

    pub fn read_blocks(&mut self) -> Parsed<()> {
        let written = self.find_blocks();
        let order = self.order_blocks(&written)?;
        for position in order.iter().copied() {
            self.cursor.position = written[position].start;
            self.count_number(&written[position].label);
            self.viewpoint = self.blocks.len();
            let terminator = loop {
                if let Some(terminator) = self.statement()? {
                    break terminator;
                }
            };
            if !matches!(self.cursor.kind(), Kind::Label | Kind::Close) && self.cursor.peek() != "uselistorder" {
                return Err(self.cursor.expected("a label or `}` after the end of the block"));
            }
            if self.context.allows_loops {
                let successors: BTreeSet<usize> = terminator.successors().collect();
                for next in successors {
                    self.pass_to_phis(written[order[next]].start, &written[position].label)?;
                }
            }
            let (memories, effects) = (std::mem::take(&mut self.memories), std::mem::take(&mut self.effects));
            self.blocks.push(Block { end: self.dag.count(), memories, effects, terminator, origin: self.origin });
            self.dag.seal();
        }
        self.close_phis()
    }

    /// Reads one instruction, and gives it if it ends the block.
    fn statement(&mut self) -> Parsed<Option<Terminator>> {
        self.origin = self.cursor.origin();
        if self.cursor.peek().starts_with("#dbg_") {
            self.cursor.advance();
            self.cursor.skip();
            return Ok(None);
        }
        let name = (self.cursor.kind() == Kind::Local).then(|| unquote(self.cursor.advance()));
        if name.is_some() {
            self.cursor.expect("=")?;
        }
        if self.cursor.kind() != Kind::Word {
            return Err(self.cursor.expected("an instruction"));
        }
        let first_node = self.dag.count();
        let (value, terminator) = match self.cursor.peek() {
            "ret" | "br" | "switch" | "unreachable" => (Operand::void(), Some(self.terminator()?)),
            _ => (self.instruction()?, None),
        };
        let value = self.attached_metadata(value)?;
        self.origin.span = self.origin.span.to(self.cursor.previous().span);
        self.origins[first_node..].fill(self.origin);
        match value.shape {
            Shape::Void if name.is_some() => return Err(self.invalid("this instruction has no result to name")),
            Shape::Void => {}
            _ => _ = self.define(name, value)?,
        }
        Ok(terminator)
    }

    pub fn block_named(&mut self) -> Parsed<Option<usize>> {
        let at = self.cursor.clone();
        let label = self.cursor.name(Kind::Local, "a block's label")?;
        self.labels.get(&label).copied().ok_or_else(|| at.malformed(format!("no block is labelled `%{label}`")))
    }

    fn target(&mut self) -> Parsed<usize> {
        self.cursor.expect("label")?;
        self.block_named()?.ok_or_else(|| self.invalid("this branch follows the end of its block"))
    }

    fn terminator(&mut self) -> Parsed<Terminator> {
        match self.cursor.advance() {
            "ret" => {
                let (shape, attributes) = self.result.clone();
                let value = if self.cursor.eat("void") { Operand::void() } else { self.operand()? };
                if value.shape != shape {
                    return Err(self.invalid(format!("the function returns `{shape}`, not `{}`", value.shape)));
                }
                if self.returned.as_ref().is_some_and(|lanes| *lanes != value.lanes) {
                    self.note_unmodelled("the attribute `returned` on another value than is returned".to_string());
                }
                if shape.has_pointer() {
                    self.note_unmodelled("a returned pointer".to_string());
                }
                Ok(Terminator::Return(self.constrain(value, &attributes)?.lanes.to_vec()))
            }
            "br" if self.cursor.peek() == "label" => self.target().map(Terminator::Jump),
            keyword @ ("br" | "switch") => {
                let Operand { shape, lanes } = self.operand()?;
                match shape {
                    Shape::Scalar(Type::Int(width)) if width == 1 || keyword == "switch" => {}
                    _ => return Err(self.invalid(format!("`{keyword}` cannot choose by `{shape}`"))),
                }
                self.cursor.expect(",")?;
                let (default, mut cases) = (self.target()?, Vec::new());
                if keyword == "br" {
                    self.cursor.expect(",")?;
                    cases.push((crate::bits::Bits::from_bool(false), self.target()?));
                } else {
                    self.cursor.expect("[")?;
                }
                while keyword == "switch" && !self.cursor.eat("]") {
                    let case = self.operand()?;
                    let bits = (case.shape == shape).then(|| self.dag[case.lanes[0]].as_const().cloned()).flatten();
                    let bits = bits.filter(|bits| cases.iter().all(|(seen, _)| seen != bits));
                    let bits =
                        bits.ok_or_else(|| self.invalid(format!("each case is a different `{shape}` constant")))?;
                    self.cursor.expect(",")?;
                    cases.push((bits, self.target()?));
                }
                Ok(Terminator::Switch { value: lanes[0], cases, default })
            }
            _ => Ok(Terminator::Unreachable),
        }
    }

    pub fn phi(&mut self) -> Parsed<Operand> {
        if self.context.allows_loops {
            return self.open_phi();
        }
        let shape = self.cursor.value_shape(self.context)?;
        let here = self.blocks.len();
        let mut incoming: Vec<(usize, Lanes)> = Vec::new();
        loop {
            let mut value = self.cursor.clone();
            self.cursor.clone().expect("[")?;
            self.cursor.skip();
            let after = self.cursor.position;
            self.cursor.position = after - 2;
            // A value from a block that nothing reaches was never read, and cannot matter.
            if let Some(from) = self.block_named()? {
                value.advance();
                (self.cursor, self.viewpoint) = (value, from);
                if !self.predecessors[here].contains(&from) {
                    return Err(self.invalid("this phi names a block that does not branch here"));
                }
                incoming.push((from, self.value(&shape)?));
                self.cursor.expect(",")?;
            }
            (self.cursor.position, self.viewpoint) = (after, here);
            if self.cursor.ahead(1).peek() != "[" || !self.cursor.eat(",") {
                break;
            }
        }
        if here == 0 || self.predecessors[here].iter().any(|from| incoming.iter().all(|(block, _)| block != from)) {
            return Err(self.invalid("a phi needs a value from each block that branches here"));
        }
        let mut lanes = Lanes::new();
        for (lane, ty) in shape.elements().into_iter().enumerate() {
            let kind = NodeKind::Phi(incoming.iter().map(|(from, lanes)| (*from, lanes[lane])).collect());
            lanes.push(self.add(Node { kind, ty }));
            self.merge_pointers(lanes[lane], incoming.iter().map(|(from, lanes)| (*from, lanes[lane])));
        }
        Ok(Operand { shape, lanes })
    }
}

impl Operand {
    pub fn void() -> Self {
        Self { shape: Shape::Void, lanes: Lanes::new() }
    }
}
