//! Covers a graph with `select` rules, in one pass from the roots, and writes out their instructions.
//!
//! Every needed node ends up *represented* by words: it is poison, or the words' low bits are its bits. A node that a
//! rule can make a modifier is represented that way too, and each user takes the modifier if it has room for it.

use crate::error::CompileError;
use crate::graph::Graph;
use crate::machine::{MachineCode, MachineOp, Source, Word, Words, unit_count, unit_words};
use crate::matcher::{Firing, Match, Matcher};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};
use std::hash::BuildHasher;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::lang::is_scalar;
use truelow_core::operation::Operation;
use truelow_core::rule::{Instance, RuleKind, RuleNodeKind};
use truelow_core::spelling::Role;
use truelow_core::types::{Space, Type};
use truelow_semantics::instruction::ResultModifiers;
use truelow_semantics::target::Target;

/// A value is uniform if its rule leaves it in scalar registers, so what reaches the scalar unit is uniform by
/// construction.
fn find_uniform_operations(matcher: &Matcher, graph: &mut Graph) {
    graph.uniform_operations = vec![false; graph.dag.count()];
    for id in graph.dag.ids() {
        let is_value = graph.uses[id.index()] > 0 && graph.dag[id].ty.width() > 1;
        let Some(found) = is_value.then(|| matcher.find(RuleKind::Select, graph, id)).flatten() else { continue };
        let (instance, mut needed) = (found.firing.instance(), Vec::new());
        graph.uniform_operations[id.index()] = is_scalar(&instance.nodes, instance.result, &mut needed)
            && needed.iter().all(|node| graph.standing(found.bound[*node]).is_uniform);
    }
}

/// The rules for each operation that the roots need, by node.
pub fn cover<'m>(
    matcher: &'m Matcher,
    graph: &mut Graph,
    roots: &[NodeId],
    target: &Target,
    on_fire: &mut dyn FnMut(&Firing),
) -> Result<Vec<(NodeId, Match<'m>)>, CompileError> {
    graph.uses = graph.dag.use_counts(roots);
    if !graph.uniform_arguments.is_empty() {
        find_uniform_operations(matcher, graph);
    }
    let mut is_needed = vec![false; graph.dag.count()];
    roots.iter().for_each(|root| is_needed[root.index()] = true);
    let mut matches = Vec::with_capacity(is_needed.len());
    for id in graph.dag.ids().rev() {
        if !is_needed[id.index()] || graph.dag[id].operation().is_none() {
            continue;
        }
        let Some(plain) = matcher.find(RuleKind::Select, graph, id) else {
            let operation = graph.dag[id].operation().map(ToString::to_string).unwrap_or_default();
            return Err(CompileError::Gap { operation, target: target.name() });
        };
        for found in [Some(plain), matcher.find_modifier(graph, id)].into_iter().flatten() {
            on_fire(found.firing);
            for (_, step) in found.firing.instance().replacement() {
                if let RuleNodeKind::Register(index) = step.kind {
                    is_needed[found.bound[index].index()] = true;
                }
            }
            matches.push((id, found));
        }
    }
    matches.reverse();
    Ok(matches)
}

/// Spare bits are free, and copies of the sign make small negative numbers inline constants.
fn constant(bits: &Bits) -> Words {
    let value = bits.sign_extend(128).low();
    (0..bits.width().div_ceil(32)).map(|word| Word::Constant((value >> (32 * word)) as u32)).collect()
}

type Written = (Arc<Operation>, SmallVec<[Source; 3]>, ResultModifiers);

struct Writer<'a> {
    graph: &'a Graph,
    /// The first unit of each carrier.
    arguments: Vec<usize>,
    code: MachineCode,
    group: usize,
    /// The position of the latest of each set of equal instructions, and its hash.
    written: HashTable<(usize, u64)>,
    /// By node.
    selected: Vec<Words>,
    /// The nodes that are also represented by a modified operand, each with its outer modifier.
    modified: FxHashMap<NodeId, (Source, &'a Operation)>,
}

/// The code for a cover. `roots` are the values that are needed, and the final memories.
pub fn write(graph: &Graph, matches: &[(NodeId, Match<'_>)], roots: &[NodeId]) -> MachineCode {
    let sizes = || graph.arguments.iter().map(|facts| facts.known.width.div_ceil(32) as usize);
    let (arguments, words) =
        (sizes().scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect(), sizes().sum());
    let (units, memories) = (words + Space::ALL.len(), Space::ALL.map(|space| words + space as usize));
    let code =
        MachineCode { arguments: words, units, ops: Vec::with_capacity(matches.len()), results: Vec::new(), memories };
    let (written, selected) =
        (HashTable::with_capacity(matches.len()), graph.dag.ids().map(|_| Words::new()).collect());
    let mut writer = Writer { graph, arguments, code, group: 0, written, selected, modified: FxHashMap::default() };
    let (mut sources, mut positions) = Default::default();
    for (id, found) in matches {
        let (instance, source) = (found.firing.instance(), writer.replacement(found, &mut sources, &mut positions));
        match instance.nodes[instance.result].operation() {
            Some(modifier) if instance.is_modifier() => _ = writer.modified.insert(*id, (source, modifier)),
            // What a barrier does to each address space must happen at once.
            last => {
                writer.group += usize::from(last.is_none_or(|op| op.role() != Role::Ordering));
                writer.selected[id.index()] = source.words;
            }
        }
    }
    for root in roots {
        match (writer.words(*root), graph.dag[*root].ty) {
            (words, Type::Memory(space)) => writer.code.memories[space as usize] = words[0].unit().unwrap_or_default(),
            (words, _) => writer.code.results.extend(words),
        }
    }
    writer.code
}

impl Writer<'_> {
    fn words(&self, id: NodeId) -> Words {
        match &self.graph.dag[id] {
            Node { kind: NodeKind::Argument(index), ty } => {
                unit_words(self.arguments[*index]..self.arguments[*index] + unit_count(*ty))
            }
            Node { kind: NodeKind::Constant(bits), .. } => constant(bits),
            Node { kind: NodeKind::Poison, ty } => constant(&Bits::zero(ty.width())),
            Node { kind: NodeKind::EntryMemory, ty: Type::Memory(space) } => {
                smallvec![Word::Unit(self.code.entry_memory(*space))]
            }
            _ => Words::from_slice(&self.selected[id.index()]),
        }
    }

    fn result(&self, position: usize, index: usize) -> Source {
        Source::plain(unit_words(self.code.ops[position].results().nth(index).map_or(0..0, |(_, units)| units)))
    }

    /// Operand `index` of `op`, which is node `arg` of the rule.
    fn operand(&self, found: &Match<'_>, op: &Operation, index: usize, arg: usize, sources: &[Source]) -> Source {
        if let RuleNodeKind::Register(bound) = found.firing.instance().nodes[arg].kind
            && let Some((source, modifier)) = self.modified.get(&found.bound[bound])
            && op.takes(modifier, Some(index))
            && (!source.modifiers.magnitude
                || op.role() != Role::Plain
                || op.spellings[0].format.modifiers.contains(&Role::Magnitude))
        {
            return source.clone();
        }
        let mut source = Source { words: Words::from_slice(&sources[arg].words), ..sources[arg] };
        if let ([Word::Constant(word)], 16) = (&mut source.words[..], op.parameters[index].ty.width()) {
            *word &= 0xffff;
        }
        source
    }

    /// The position of this instruction in the code. An equal one is used again, unless SCC passes within the rule,
    /// since it does not last.
    fn instruction(&mut self, written: Written, found: &Match<'_>) -> usize {
        let reads_scc =
            |instance: &Instance| instance.operations().any(|op| op.parameters.iter().any(|it| it.ty == Type::Scc));
        let (hash, ops) = (FxBuildHasher.hash_one(&written), &mut self.code.ops);
        let (op, args, modifiers) = written;
        let is_equal =
            |(at, _): &(usize, u64)| (&ops[*at].op, &ops[*at].args, ops[*at].modifiers) == (&op, &args, modifiers);
        match self.written.entry(hash, is_equal, |(_, hash)| *hash) {
            Entry::Occupied(it) if ops[it.get().0].group == self.group || !reads_scc(found.firing.instance()) => {
                it.get().0
            }
            entry => {
                entry.insert((ops.len(), hash));
                let (first_unit, rule) = (self.code.units, found.firing.rule.clone());
                self.code.units += op.results.iter().map(|ty| unit_count(*ty)).sum::<usize>();
                ops.push(MachineOp { op, args, modifiers, first_unit, group: self.group, rule });
                ops.len() - 1
            }
        }
    }

    /// `sources` and `positions` are room for the operand and the instruction of each node of the rule.
    fn replacement(&mut self, found: &Match<'_>, sources: &mut Vec<Source>, positions: &mut Vec<usize>) -> Source {
        let instance = found.firing.instance();
        sources.resize_with(sources.len().max(instance.nodes.len()), Source::default);
        positions.resize(sources.len(), 0);
        for (index, step) in instance.replacement() {
            sources[index] = match &step.kind {
                RuleNodeKind::Register(bound) => Source::plain(self.words(found.bound[*bound])),
                RuleNodeKind::Literal(bits) => Source::plain(constant(bits)),
                RuleNodeKind::Computed(formula) => Source::plain(constant(&found.compute(formula, self.graph))),
                RuleNodeKind::Word { pair, index } => {
                    let size = unit_count(step.ty);
                    Source::plain(sources[*pair].words[size * *index as usize..][..size].into())
                }
                RuleNodeKind::Pair { low, high } => {
                    Source::plain(sources[*low].words.iter().chain(&sources[*high].words).copied().collect())
                }
                RuleNodeKind::Output { instruction, index } => self.result(positions[*instruction], *index),
                RuleNodeKind::Op { op, args, .. } if op.role().modifies_result() => {
                    let MachineOp { op: inner, args: operands, mut modifiers, .. } =
                        self.code.ops[positions[args[0]]].clone();
                    match op.role() {
                        Role::Scale(scale) => modifiers.scale = scale,
                        _ => modifiers.clamp = true,
                    }
                    positions[index] = self.instruction((inner, operands, modifiers), found);
                    self.result(positions[index], 0)
                }
                RuleNodeKind::Op { op, args, .. } => {
                    let operand = |(position, arg): (usize, &usize)| self.operand(found, op, position, *arg, sources);
                    let mut operands = SmallVec::<[Source; 3]>::new();
                    args.iter().enumerate().map(operand).for_each(|source| operands.push(source));
                    if matches!(op.role(), Role::Negate | Role::Magnitude | Role::View) {
                        operands[0].modifiers.negate |= op.role() == Role::Negate;
                        operands[0].modifiers.magnitude |= op.role() == Role::Magnitude;
                        operands.swap_remove(0)
                    } else {
                        positions[index] = self.instruction((op.clone(), operands, ResultModifiers::default()), found);
                        self.result(positions[index], 0)
                    }
                }
                RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf | RuleNodeKind::Spare => {
                    unreachable!("leaves stand only in patterns, and spare bits only in x86's rules")
                }
            };
        }
        std::mem::take(&mut sources[instance.result])
    }
}
