//! Cuts a function into segments, rewrites each, and finds the values that pass between them.
//!
//! A *value* is what one register holds for the rest of the function: a piece of a parameter, a phi, a symbol, a result
//! of an effect, or what one segment computes for later ones. A segment's graph has the values that it reads as its
//! arguments, with the facts that their own segments found.

use super::Signature;
use super::import::{Form, Importer, Sources};
use crate::compiler::Compiler;
use crate::error::CompileError;
use crate::graph::Graph;
use std::ops::Range;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::effect::{Effect, EffectKind};
use truelow_core::facts::Facts;
use truelow_core::function::{Block, Function, Terminator};
use truelow_core::types::Type;

pub type ValueId = usize;

#[derive(Clone, Copy)]
pub struct Value {
    pub ty: Type,
    pub facts: Facts,
    /// Set once every segment has been cut.
    pub is_needed: bool,
}

pub struct Segment<'a> {
    pub block: usize,
    pub graph: Graph,
    /// The value behind each argument of the graph.
    pub inputs: Vec<ValueId>,
    /// The values that it computes.
    pub exports: Vec<(ValueId, NodeId)>,
    /// What it passes to the phis of the blocks that it may branch to.
    pub passed: Vec<(ValueId, NodeId)>,
    /// The operands of its effect or terminator.
    pub operands: Vec<NodeId>,
    pub memory: Option<NodeId>,
    pub exit: Exit<'a>,
}

pub enum Exit<'a> {
    /// With the values that it gives: for a call, the pieces of its result.
    Effect(&'a Effect, Range<ValueId>),
    /// A return has the pieces of the result as its operands, and a switch one truth value for each case.
    Terminator(&'a Terminator),
}

pub struct Program<'a> {
    pub values: Vec<Value>,
    pub segments: Vec<Segment<'a>>,
    /// The value of the first piece of each parameter.
    pub parameters: Vec<ValueId>,
    /// The value of the first symbol. The others follow it.
    pub symbols: ValueId,
    /// For each block, its phis' nodes and values.
    pub phis: Vec<Vec<(NodeId, ValueId)>>,
}

/// The nodes of one segment, and what ends it.
struct Stretch<'a> {
    block: usize,
    nodes: Range<usize>,
    effect: Option<&'a Effect>,
    memory: Option<NodeId>,
}

fn stretches(function: &Function) -> Vec<Stretch<'_>> {
    let (mut stretches, mut start) = (Vec::new(), 0);
    for (block, Block { end, effects, memories, .. }) in function.blocks.iter().enumerate() {
        let ends = effects.iter().map(|effect| (effect.end, Some(effect), effect.memory));
        for (end, effect, memory) in ends.chain([(*end, None, memories.first().map(|(_, node)| *node))]) {
            stretches.push(Stretch { block, nodes: std::mem::replace(&mut start, end)..end, effect, memory });
        }
    }
    stretches
}

impl Stretch<'_> {
    fn operands<'f>(&'f self, function: &'f Function) -> &'f [NodeId] {
        match (self.effect, &function.blocks[self.block].terminator) {
            (Some(effect), _) => &effect.args,
            (None, Terminator::Return(results)) => results,
            (None, Terminator::Switch { value, .. }) => std::slice::from_ref(value),
            (None, _) => &[],
        }
    }
}

/// For each node, whether anything needs it, and whether something outside its segment does.
fn uses(function: &Function, stretches: &[Stretch<'_>], sources: &Sources<'_>) -> (Vec<bool>, Vec<bool>) {
    let (mut is_live, mut is_exported) = (vec![false; function.dag.count()], vec![false; function.dag.count()]);
    let start_of = |node: NodeId| stretches[stretches.partition_point(|it| it.nodes.end <= node.index())].nodes.start;
    let last_start = |block: usize| stretches[stretches.partition_point(|it| it.block <= block) - 1].nodes.start;
    // Each node that is needed, with the start of a segment that needs it.
    let mut pending: Vec<(NodeId, usize)> = Vec::new();
    for stretch in stretches {
        pending
            .extend(stretch.operands(function).iter().chain(&stretch.memory).map(|node| (*node, stretch.nodes.start)));
    }
    while let Some((node, user)) = pending.pop() {
        is_exported[node.index()] |= node.index() < user;
        if !std::mem::replace(&mut is_live[node.index()], true) {
            match &function.dag[node].kind {
                NodeKind::Phi(incoming) => {
                    pending.extend(incoming.iter().map(|(from, value)| (*value, last_start(*from))))
                }
                NodeKind::Op { args, .. } => {
                    let first_lane =
                        sources.merged_loads.get(&node).map_or(&[][..], |(first, ..)| function.dag[*first].args());
                    pending.extend(args.iter().chain(first_lane).map(|arg| (*arg, start_of(node))));
                }
                _ => {}
            }
        }
    }
    (is_live, is_exported)
}

pub fn cut<'a>(
    compiler: &Compiler,
    function: &'a Function,
    signature: &Signature,
) -> Result<Program<'a>, CompileError> {
    let (mode, stretches) = (compiler.begin(function)?, stretches(function));
    let mut sources = Sources::new(function, compiler.matcher());
    let (is_live, is_exported) = uses(function, &stretches, &sources);
    let parameters = (signature.parameters.iter().zip(&function.parameters))
        .map(|(passing, slot)| sources.add_parameter(passing, slot.noundef))
        .collect();
    let symbols = sources.add_symbols();
    let phis: Vec<Vec<(NodeId, ValueId)>> =
        (0..function.blocks.len()).map(|block| sources.add_phis(block, &is_live)).collect();

    let mut segments = Vec::with_capacity(stretches.len());
    for stretch in &stretches {
        let (block, terminator) = (stretch.block, &function.blocks[stretch.block].terminator);
        let mut importer = Importer::new(&sources, mode, &compiler.definitions, stretch.nodes.start);
        importer.import(stretch.nodes.clone(), &is_live);
        let is_export = |(id, node): &(NodeId, &Node)| is_exported[id.index()] && node.operation().is_some();
        let exported: Vec<NodeId> =
            function.dag.range(stretch.nodes.clone()).filter(is_export).map(|(id, _)| id).collect();
        let mut successors: Vec<usize> = terminator.successors().filter(|_| stretch.effect.is_none()).collect();
        successors.sort_unstable();
        successors.dedup();
        let passed: Vec<(NodeId, ValueId)> = successors.iter().flat_map(|next| &phis[*next]).copied().collect();

        let mut roots: Vec<NodeId> = exported.iter().map(|node| importer.image(*node)).collect();
        roots.extend(passed.iter().map(|(phi, _)| importer.incoming(*phi, block)));
        let call = stretch.effect.and_then(|it| if let EffectKind::Call(call) = &it.kind { Some(call) } else { None });
        let called = call.map(|call| Signature::new(&call.parameters, &call.result, false)).transpose()?;
        roots.extend(match (stretch.effect, &called) {
            (Some(effect), Some(called)) => importer.pack(&called.parameters, &effect.args),
            (Some(effect), None) => importer.effect_operands(effect),
            (None, _) => importer.terminator_operands(terminator, signature),
        });
        roots.extend(stretch.memory.map(|memory| importer.image(memory)));
        let (graph, inputs) = importer.finish();

        let mut graph = compiler.rewrite(graph, &mut roots)?;
        let memory = roots.pop_if(|_| stretch.memory.is_some());
        let mut roots = roots.into_iter();
        let exports = (exported.into_iter().zip(&mut roots))
            .filter_map(|(node, root)| export(&mut sources, &mut graph, &inputs, node, root))
            .collect();
        let passed = passed.into_iter().map(|(_, phi)| phi).zip(&mut roots).collect();
        let exit = match stretch.effect {
            Some(effect) => Exit::Effect(effect, sources.add_outcomes(effect, called.and_then(|it| it.result))),
            None => Exit::Terminator(terminator),
        };
        segments.push(Segment { block, graph, inputs, exports, passed, operands: roots.collect(), memory, exit });
    }
    let mut program = Program { values: sources.values, segments, parameters, symbols, phis };
    program.find_needed_values();
    Ok(program)
}

/// Tells later segments how to get `node`, which has become `root`; and gives the new value, if that takes one.
///
/// The step into generic addresses is left to them, so that their accesses still know the state space.
fn export(
    sources: &mut Sources<'_>,
    graph: &mut Graph,
    inputs: &[ValueId],
    node: NodeId,
    root: NodeId,
) -> Option<(ValueId, NodeId)> {
    let window = graph.dag[root].operation().filter(|op| op.name.starts_with("nvptx.from_")).cloned();
    let inner = if window.is_some() { graph.dag[root].args()[0] } else { root };
    let (form, new) = match graph.dag[inner].kind {
        NodeKind::Constant(_) | NodeKind::Poison => (Form::Constant(graph.dag[inner].clone()), None),
        NodeKind::Argument(index) => (Form::Value(inputs[index]), None),
        _ => {
            let value = sources.add(graph.dag[inner].ty, graph.facts(inner));
            (Form::Value(value), Some((value, inner)))
        }
    };
    sources.forms.insert(node, (form, window));
    new
}

impl Program<'_> {
    /// Rewriting drops operands, so this can only be known afterwards.
    fn find_needed_values(&mut self) {
        let mut suppliers: Vec<Vec<(usize, NodeId)>> = vec![Vec::new(); self.values.len()];
        let mut pending = Vec::new();
        for (number, segment) in self.segments.iter().enumerate() {
            segment
                .exports
                .iter()
                .chain(&segment.passed)
                .for_each(|(value, node)| suppliers[*value].push((number, *node)));
            pending.extend(segment.operands.iter().chain(&segment.memory).map(|node| (number, *node)));
        }
        let mut is_seen: Vec<Vec<bool>> = self.segments.iter().map(|it| vec![false; it.graph.dag.count()]).collect();
        while let Some((number, id)) = pending.pop() {
            if std::mem::replace(&mut is_seen[number][id.index()], true) {
                continue;
            }
            let (inputs, node) = (&self.segments[number].inputs, &self.segments[number].graph.dag[id]);
            pending.extend(node.args().iter().map(|arg| (number, *arg)));
            if let NodeKind::Argument(index) = node.kind {
                self.values[inputs[index]].is_needed = true;
                pending.append(&mut suppliers[inputs[index]]);
            }
        }
        for segment in &mut self.segments {
            segment.exports.retain(|(value, _)| self.values[*value].is_needed);
            segment.passed.retain(|(value, _)| self.values[*value].is_needed);
        }
    }
}
