//! Writes out the instructions of a cover, where values are made of 32-bit words.
//!
//! Every needed node ends up *represented* by words: it is poison, or the words' low bits are its bits. A node that a
//! rule can make a modifier is represented that way too, and each user takes the modifier if it has room for it.

use crate::error::CompileError;
use crate::machine::{
    Builder, Constant, InstId, Kind, MachineFunction, Operand, Origin, Tuple, VReg, VRegInfo, WordOpcode,
};
use crate::matcher::Match;
use crate::passes::lowered::{Lowered, Roots};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::operation::Operation;
use truelow_core::rule::{Instance, RuleNode, RuleNodeKind};
use truelow_core::spelling::{Bank, Role};
use truelow_core::types::Type;
use truelow_semantics::instruction::{ResultModifiers, SourceModifiers};

const WIDEST: u32 = 32 * Tuple::LONGEST as u32;

/// The words of one value, the lowest first, with what is done to them on their way in.
#[derive(Clone, Copy, Default)]
struct Source {
    words: Tuple,
    modifiers: SourceModifiers,
}

pub struct Writer<'a, 'l> {
    lowered: &'l Lowered,
    pub builder: Builder<'a, WordOpcode<'a>>,
    /// The words of each argument of the graph.
    pub inputs: Vec<Tuple>,
    /// By node.
    selected: Vec<Tuple>,
    /// The nodes that are also represented by a modified operand, each with its outer modifier.
    modified: FxHashMap<NodeId, (Source, &'a Operation)>,
    /// Room for the operand and the instruction of each node of a rule.
    sources: Vec<Source>,
    positions: Vec<InstId>,
}

fn word_count(width: u32) -> usize {
    width.div_ceil(32).max(1) as usize
}

fn too_wide(width: u32) -> CompileError {
    CompileError::unsupported(format!("an operand of type `i{width}`"))
}

impl Source {
    fn plain(words: Tuple) -> Self {
        Self { words, modifiers: SourceModifiers::NONE }
    }
}

/// Whether each instruction of `instance` that reads node `register` can take `modifier` on it, and nothing else reads it.
fn is_taken_everywhere(instance: &Instance, register: usize, modifier: &Operation, source: &Source) -> bool {
    let takes = |op: &Operation, index: usize| takes(op, index, modifier, source);
    instance.result != register
        && instance.replacement().all(|(_, step)| match &step.kind {
            RuleNodeKind::Op { op, args, .. } => (0..args.len()).all(|at| args[at] != register || takes(op, at)),
            RuleNodeKind::Word { pair, .. } => *pair != register,
            RuleNodeKind::Pair { low, high } => *low != register && *high != register,
            _ => true,
        })
}

/// Whether operand `index` of `op` has room for `source`, whose outer modifier is `modifier`.
fn takes(op: &Operation, index: usize, modifier: &Operation, source: &Source) -> bool {
    op.takes(modifier, Some(index))
        && (!source.modifiers.magnitude
            || op.role() != Role::Plain
            || op.spellings[0].format.modifiers.contains(&Role::Magnitude))
}

impl<'a, 'l> Writer<'a, 'l> {
    pub fn new(lowered: &'l Lowered, instructions: usize) -> Result<Self, CompileError> {
        let graph = &lowered.graph;
        let mut writer = Self {
            lowered,
            builder: Builder::with_capacity(instructions),
            inputs: Vec::with_capacity(graph.arguments.len()),
            selected: vec![Tuple::default(); graph.dag.count()],
            modified: FxHashMap::default(),
            sources: Vec::new(),
            positions: Vec::new(),
        };
        for (number, facts) in graph.arguments.iter().enumerate() {
            let kind = match facts.known.width {
                1 => Kind::Mask,
                _ if graph.uniform_arguments.contains(&number) => Kind::Scalar,
                _ => Kind::Vector,
            };
            let words = writer.fresh(kind, facts.known.width)?;
            writer.inputs.push(words);
        }
        Ok(writer)
    }

    #[inline]
    pub fn fresh(&mut self, kind: Kind, width: u32) -> Result<Tuple, CompileError> {
        if width > WIDEST {
            return Err(too_wide(width));
        }
        let (vregs, count) = (&mut self.builder.function.vregs, word_count(width));
        let first = VReg(vregs.len() as u32);
        (0..count).for_each(|_| vregs.push(VRegInfo::new(kind, 4)));
        Ok(Tuple::run(first, count as u32))
    }

    /// Spare bits are free, and copies of the sign make small negative numbers inline constants.
    fn constant(&mut self, bits: &Bits) -> Result<Tuple, CompileError> {
        if bits.width() > WIDEST {
            return Err(too_wide(bits.width()));
        }
        let kind = if bits.width() == 1 { Kind::Mask } else { Kind::Vector };
        let value = bits.sign_extend(128).low();
        let mut word = |index: usize| self.builder.constant(kind, 4, u64::from((value >> (32 * index)) as u32));
        Ok(if bits.width() <= 32 { Tuple::of(word(0)) } else { (0..word_count(bits.width())).map(word).collect() })
    }

    #[inline]
    pub fn words(&mut self, id: NodeId) -> Result<Tuple, CompileError> {
        let node = &self.lowered.graph.dag[id];
        match (&node.kind, node.ty) {
            (NodeKind::Argument(index), _) => Ok(self.inputs[*index]),
            (NodeKind::Constant(bits), _) => self.constant(bits),
            (NodeKind::Poison, ty) => self.constant(&Bits::zero(ty.width())),
            (NodeKind::EntryMemory, Type::Memory(space)) => Ok(Tuple::of(VReg::entry_memory(space))),
            (NodeKind::Link(value), _) => self.words(*value),
            _ => Ok(self.selected[id.index()]),
        }
    }

    fn all_words<C: Default + Extend<VReg>>(&mut self, roots: &Roots) -> Result<C, CompileError> {
        let mut words = C::default();
        for root in self.lowered.nodes(roots) {
            words.extend(self.words(*root)?.iter().copied());
        }
        Ok(words)
    }

    pub fn input_words(&self, inputs: Range<usize>) -> Vec<VReg> {
        self.inputs[inputs].iter().flat_map(|words| words.iter().copied()).collect()
    }

    /// Writes every block. `end` adds the branch or the effect of the block with that number, on the operands given.
    pub fn write(
        mut self,
        mut matches: &[(NodeId, Match<'a>)],
        mut end: impl FnMut(&mut Self, usize, &[Operand]) -> Result<Option<InstId>, CompileError>,
    ) -> Result<MachineFunction<'a, WordOpcode<'a>>, CompileError> {
        let lowered = self.lowered;
        for (number, block) in lowered.blocks.iter().enumerate() {
            let nodes = lowered.graph.nodes_of(number);
            let own;
            (own, matches) = matches.split_at(matches.partition_point(|(id, _)| id.index() < nodes.end));
            for (id, found) in own {
                self.node(*id, found)?;
            }
            let operands = lowered.nodes(&block.operands).iter().map(|node| self.words(*node).map(Operand::plain));
            let operands: SmallVec<[Operand; 4]> = operands.collect::<Result<_, _>>()?;
            self.builder.group += 1;
            let last = end(&mut self, number, &operands)?;
            let memories = self.all_words(&block.memories)?;
            let exit = block.exit.try_map(|_, roots| self.all_words(roots))?;
            let params = self.input_words(block.params.clone());
            self.builder.end_block(params, last, memories, exit, block.line);
        }
        Ok(self.builder.function)
    }

    fn node(&mut self, id: NodeId, found: &Match<'a>) -> Result<(), CompileError> {
        let instance = found.firing.instance();
        let source = self.replacement(found)?;
        match instance.nodes[instance.result].operation() {
            Some(modifier) if found.firing.is_modifier => _ = self.modified.insert(id, (source, modifier)),
            last => {
                // What a barrier does to each address space must happen at once.
                if last.is_none_or(|op| op.role() != Role::Ordering) {
                    self.builder.group += 1;
                }
                self.selected[id.index()] = source.words;
            }
        }
        Ok(())
    }

    fn result(&self, id: InstId, index: usize) -> Source {
        match self.builder.function.results(id)[index] {
            Operand::Registers(words, _) => Source::plain(words),
            _ => unreachable!("a result is in registers"),
        }
    }

    /// Operand `index` of `op`, which is node `arg` of the rule.
    #[inline]
    fn operand(&mut self, found: &Match<'a>, op: &Operation, index: usize, arg: usize) -> Source {
        let instance = found.firing.instance();
        // A node's two representations may differ in their spare bits, and where it is poison, while a proof gives its
        // register one value. Poison can matter only if it need not reach the root.
        let may_see_both = |bound: usize| {
            let mut operations = instance.pattern().iter().filter_map(RuleNode::operation);
            instance.nodes[bound].ty.width() < op.parameters[index].ty.width()
                || operations.any(|op| op.parameters.iter().any(|parameter| parameter.lazy))
        };
        if !self.modified.is_empty()
            && let RuleNodeKind::Register(bound) = instance.nodes[arg].kind
            && let Some((source, modifier)) = self.modified.get(&found.bound[bound])
            && takes(op, index, modifier, source)
            && (!may_see_both(bound) || is_taken_everywhere(instance, arg, modifier, source))
        {
            return *source;
        }
        let mut source = self.sources[arg];
        if op.parameters[index].ty.width() == 16
            && let Some(Constant::Bits(bits)) = self.builder.function[source.words[0]].constant
        {
            source.words = Tuple::of(self.builder.constant(Kind::Vector, 4, bits & 0xffff));
        }
        source
    }

    /// Adds an instruction with new registers for its results.
    pub fn push(
        &mut self,
        op: &'a Arc<Operation>,
        modifiers: ResultModifiers,
        sources: &[Operand],
        origin: Origin<'a>,
    ) -> Result<InstId, CompileError> {
        let mut results = SmallVec::<[Operand; 2]>::new();
        for ty in &op.results {
            let kind = match (*ty, op.result_bank()) {
                (Type::Memory(space), _) => Kind::Memory(space),
                (Type::Scc, _) => Kind::Flags,
                (ty, _) if ty.width() == 1 => Kind::Mask,
                (_, Bank::Scalar | Bank::M0) => Kind::Scalar,
                _ => Kind::Vector,
            };
            results.push(Operand::plain(self.fresh(kind, ty.width())?));
        }
        Ok(self.builder.push(WordOpcode::Defined(op, modifiers), &results, sources, origin))
    }

    /// An equal instruction is used again, unless SCC passes within the rule, since it does not last.
    fn instruction(
        &mut self,
        op: &'a Arc<Operation>,
        modifiers: ResultModifiers,
        sources: &[Operand],
        found: &Match<'a>,
    ) -> Result<InstId, CompileError> {
        let reads_scc = |op: &Arc<Operation>| op.parameters.iter().any(|it| it.ty == Type::Scc);
        let (earlier, key) = self.builder.find(&WordOpcode::Defined(op, modifiers), sources);
        if let Some(earlier) = earlier
            && (self.builder.function[earlier].group == self.builder.group
                || !found.firing.instance().operations().any(reads_scc))
        {
            return Ok(earlier);
        }
        let id = self.push(op, modifiers, sources, Origin::Rule(&found.firing.rule))?;
        self.builder.remember(id, key);
        Ok(id)
    }

    /// The instruction `inner` again, with `modifier` on its result.
    fn with_modifier(&mut self, inner: InstId, modifier: Role, found: &Match<'a>) -> Result<InstId, CompileError> {
        let WordOpcode::Defined(op, mut modifiers) = self.builder.function[inner].opcode else {
            unreachable!("a rule writes only defined instructions")
        };
        match modifier {
            Role::Scale(scale) => modifiers.scale = scale,
            _ => modifiers.clamp = true,
        }
        let sources = SmallVec::<[Operand; 4]>::from_slice(self.builder.function.sources(inner));
        self.instruction(op, modifiers, &sources, found)
    }

    fn replacement(&mut self, found: &Match<'a>) -> Result<Source, CompileError> {
        let instance: &'a Instance = found.firing.instance();
        if self.sources.len() < instance.nodes.len() {
            self.sources.resize(instance.nodes.len(), Source::default());
            self.positions.resize(instance.nodes.len(), InstId(0));
        }
        for (index, step) in instance.replacement() {
            self.sources[index] = match &step.kind {
                RuleNodeKind::Register(bound) => Source::plain(self.words(found.bound[*bound])?),
                RuleNodeKind::Literal(bits) => Source::plain(self.constant(bits)?),
                RuleNodeKind::Computed(formula) => {
                    Source::plain(self.constant(&found.compute(formula, &self.lowered.graph))?)
                }
                RuleNodeKind::Word { pair, index } => {
                    let size = word_count(step.ty.width());
                    Source::plain(self.sources[*pair].words[size * *index as usize..][..size].iter().copied().collect())
                }
                RuleNodeKind::Pair { .. } if step.ty.width() > WIDEST => return Err(too_wide(step.ty.width())),
                RuleNodeKind::Pair { low, high } => {
                    Source::plain(self.sources[*low].words.iter().chain(&*self.sources[*high].words).copied().collect())
                }
                RuleNodeKind::Output { instruction, index } => self.result(self.positions[*instruction], *index),
                RuleNodeKind::Op { op, args, .. } if op.role().modifies_result() => {
                    self.positions[index] = self.with_modifier(self.positions[args[0]], op.role(), found)?;
                    self.result(self.positions[index], 0)
                }
                RuleNodeKind::Op { op, args, .. } if op.role().modifies_source() || op.role() == Role::View => {
                    let mut source = self.operand(found, op, 0, args[0]);
                    source.modifiers.negate |= op.role() == Role::Negate;
                    source.modifiers.magnitude |= op.role() == Role::Magnitude;
                    source
                }
                RuleNodeKind::Op { op, args, .. } => {
                    let mut operands = SmallVec::<[Operand; 6]>::new();
                    for (position, arg) in args.iter().enumerate() {
                        let Source { words, modifiers } = self.operand(found, op, position, *arg);
                        operands.push(Operand::Registers(words, modifiers));
                    }
                    self.positions[index] = self.instruction(op, ResultModifiers::default(), &operands, found)?;
                    self.result(self.positions[index], 0)
                }
                RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf | RuleNodeKind::Spare => {
                    unreachable!("leaves stand only in patterns, and spare bits only in rules for lanes")
                }
            };
        }
        Ok(self.sources[instance.result])
    }
}
