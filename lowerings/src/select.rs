//! Covers a graph with `select` rules, in one pass from the roots, and writes out their instructions.
//!
//! Every needed node ends up *represented* by words: it is poison, or the words' low bits are its bits.

use crate::error::CompileError;
use crate::graph::Graph;
use crate::machine::{MachineCode, MachineOp, Word, Words, unit_count};
use crate::matcher::{Firing, Match, Matcher};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::operation::Operation;
use truelow_core::rule::{RuleKind, RuleNodeKind};
use truelow_semantics::target::Target;

/// The rule for each operation that the roots need, by node.
pub fn cover<'m>(
    matcher: &'m Matcher,
    graph: &mut Graph,
    roots: &[NodeId],
    target: &Target,
    on_fire: &mut dyn FnMut(&Firing),
) -> Result<Vec<(NodeId, Match<'m>)>, CompileError> {
    graph.uses = graph.dag.use_counts(roots);
    let mut is_needed = vec![false; graph.dag.count()];
    roots.iter().for_each(|root| is_needed[root.index()] = true);
    let mut matches = Vec::new();
    for id in graph.dag.iter().map(|(id, _)| id).rev().collect::<Vec<_>>() {
        let NodeKind::Op { op, .. } = &graph.dag[id].kind else { continue };
        if !is_needed[id.index()] {
            continue;
        }
        let op = op.clone();
        let gap = || CompileError::Gap { operation: op.to_string(), target: target.name() };
        let found = matcher.find(RuleKind::Select, graph, id).ok_or_else(gap)?;
        on_fire(found.firing);
        for (_, step) in found.firing.instance().replacement() {
            if let RuleNodeKind::Register(index) = step.kind {
                is_needed[found.bound[index].index()] = true;
            }
        }
        matches.push((id, found));
    }
    matches.reverse();
    Ok(matches)
}

/// Spare bits are free, and copies of the sign make small negative numbers inline constants.
fn constant(bits: &Bits) -> Words {
    let value = if bits.width() == 1 { bits.low() } else { bits.sign_extend(64).low() };
    (0..bits.width().div_ceil(32)).map(|word| Word::Constant((value >> (32 * word)) as u32)).collect()
}

struct Writer<'a> {
    graph: &'a Graph,
    /// The first register of each argument.
    arguments: &'a [usize],
    code: MachineCode,
    written: FxHashMap<(Arc<Operation>, SmallVec<[Words; 3]>), usize>,
    selected: FxHashMap<NodeId, Words>,
}

/// The code for a cover. `roots` are the results, then the final memory. `arguments` gives each argument's first
/// register, and lastly the number of registers.
pub fn write(graph: &Graph, matches: &[(NodeId, Match<'_>)], roots: &[NodeId], arguments: &[usize]) -> MachineCode {
    let entry = arguments[arguments.len() - 1];
    let code = MachineCode { argument_units: entry, units: entry + 1, ops: vec![], results: vec![], memory: entry };
    let mut writer = Writer { graph, arguments, code, written: FxHashMap::default(), selected: FxHashMap::default() };
    for (group, (id, found)) in matches.iter().enumerate() {
        let words = writer.replacement(found, group);
        writer.selected.insert(*id, words);
    }
    for root in roots {
        match writer.words(*root) {
            words if graph.dag[*root].ty.is_memory() => writer.code.memory = words[0].unit().unwrap_or(entry),
            words => writer.code.results.extend(words),
        }
    }
    writer.code
}

impl Writer<'_> {
    fn words(&self, id: NodeId) -> Words {
        let Node { kind, ty } = &self.graph.dag[id];
        match kind {
            NodeKind::Argument(index) => (self.arguments[*index]..).take(unit_count(*ty)).map(Word::Unit).collect(),
            NodeKind::Constant(bits) => constant(bits),
            NodeKind::Poison => constant(&Bits::zero(ty.width())),
            NodeKind::EntryMemory => smallvec![Word::Unit(self.code.argument_units)],
            NodeKind::Op { .. } | NodeKind::Phi(_) => self.selected[&id].clone(),
        }
    }

    fn result(&self, position: usize, index: usize) -> Words {
        self.code.ops[position].results().skip(index).take(1).flat_map(|(_, units)| units.map(Word::Unit)).collect()
    }

    fn replacement(&mut self, found: &Match<'_>, group: usize) -> Words {
        let instance = found.firing.instance();
        let mut words: Vec<Words> = vec![Words::new(); instance.nodes.len()];
        let mut positions = vec![0; instance.nodes.len()];
        for (index, step) in instance.replacement() {
            words[index] = match &step.kind {
                RuleNodeKind::Register(bound) => self.words(found.bound[*bound]),
                RuleNodeKind::Literal(bits) => constant(bits),
                RuleNodeKind::Computed(formula) => constant(&found.compute(formula, self.graph)),
                RuleNodeKind::Word { pair, index } => smallvec![words[*pair][*index as usize]],
                RuleNodeKind::Pair { low, high } => smallvec![words[*low][0], words[*high][0]],
                RuleNodeKind::Output { instruction, index } => self.result(positions[*instruction], *index),
                RuleNodeKind::Op { op, args, .. } => {
                    let args = args.iter().map(|arg| words[*arg].clone()).collect();
                    let code = &mut self.code;
                    positions[index] = *self.written.entry((op.clone(), args)).or_insert_with_key(|(op, args)| {
                        let rule = found.firing.rule.clone();
                        code.ops.push(MachineOp {
                            op: op.clone(),
                            args: args.clone(),
                            first_unit: code.units,
                            group,
                            rule,
                        });
                        code.units += op.results.iter().map(|ty| unit_count(*ty)).sum::<usize>();
                        code.ops.len() - 1
                    });
                    self.result(positions[index], 0)
                }
                RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf => unreachable!("leaves stand only in patterns"),
            };
        }
        words.swap_remove(instance.result)
    }
}
