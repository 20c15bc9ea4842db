//! Finds an input on which the real selector fires an instance, so that its proof is not about nothing.
//!
//! The input meets the guard and leaves the source defined. It becomes a graph in the pattern's shape whose leaves
//! have the weakest facts that still meet the guard, since stronger ones could draw an earlier rule.

use super::claims::Symbolic;
use super::comparison::Unknown;
use crate::prove::sample::{Sampler, Values};
use crate::prove::{Model, NoSolver, Outcome, Prover, Query};
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId, NodeIds, NodeKind};
use truelow_core::facts::{Facts, Known};
use truelow_core::mode::FloatMode;
use truelow_core::operation::Value;
use truelow_core::rule::{Condition, Instance, Rule, RuleNodeKind, Standing};
use truelow_core::term::Domain;
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::Graph;

const DRAWS: usize = 4096;
const WITNESSES: usize = 128;

/// Why the instance has no witness, if it has none. `last` is tried first, and becomes the one that is found.
pub fn fault<'r>(
    prover: &Prover,
    rule: &'r Rule,
    position: usize,
    modes: &[FloatMode],
    selectors: &[Arc<Compiler>],
    last: &mut Option<Witness<'r>>,
) -> Result<Option<String>, NoSolver> {
    if last.as_ref().is_some_and(|it| modes.contains(&it.mode) && it.obstacle(rule, position, selectors).is_none()) {
        return Ok(None);
    }
    let instance = &rule.instances()[position];
    let mut fault = "vacuous: no input meets the guard and leaves the source defined".to_string();
    for mode in modes {
        let mut symbolic = Symbolic::new(instance, *mode);
        let query = no_input_qualifies(&mut symbolic, instance, *mode);
        if query.is_trivial(&symbolic.terms) {
            continue;
        }
        let (mut seeds, mut free) = (symbolic.seeds(instance), Values::new(0, Vec::new()));
        // The solver is asked only where sampling alone finds no witness. It likes zeros, which simplifying rules take.
        for question in [None, Some(query.clone()), Some(without_zeros(&mut symbolic, instance, &query))] {
            if let Some(question) = question {
                match prover.prove(&mut symbolic.terms, &question, &seeds)? {
                    Outcome::Proven(_) => break,
                    Outcome::Refuted(model) => seeds = vec![model],
                    Outcome::Unknown(reason) => fault = format!("no input that meets the guard was found: {reason}"),
                }
            }
            let mut sampler = Sampler::new(&symbolic.terms, &query, &seeds);
            for sample in (0..DRAWS).filter_map(|_| sampler.draw()).take(WITNESSES) {
                let witness = Witness::new(instance, *mode, &symbolic, &sample.model, &mut free);
                match witness.obstacle(rule, position, selectors) {
                    Some(obstacle) if fault.starts_with("shadowed") && !obstacle.starts_with("shadowed") => {}
                    Some(obstacle) => fault = obstacle,
                    None => {
                        *last = Some(witness);
                        return Ok(None);
                    }
                }
            }
        }
    }
    Ok(Some(if instance.label.is_empty() { fault } else { format!("{fault} (with {})", instance.label) }))
}

/// Leaves on which the instance's conditions are met, if sampling from `seed` finds any.
pub fn drawn(instance: &Instance, mode: FloatMode, seed: u64) -> Option<Witness<'_>> {
    let mut symbolic = Symbolic::new(instance, mode);
    let query = no_input_qualifies(&mut symbolic, instance, mode);
    let mut sampler = Sampler::new(&symbolic.terms, &query, &symbolic.seeds(instance)).seeded(seed);
    let sample = (0..DRAWS / 8).find_map(|_| sampler.draw())?;
    Some(Witness::new(instance, mode, &symbolic, &sample.model, &mut Values::new(seed, Vec::new())))
}

/// The claim whose counterexamples meet the guard and the preferences, with no poison in the leaves or the root.
fn no_input_qualifies(symbolic: &mut Symbolic, instance: &Instance, mode: FloatMode) -> Query {
    let Symbolic { terms, comparison, .. } = symbolic;
    let mut hypotheses = comparison.hypotheses(terms, instance, mode);
    hypotheses.extend(instance.preferences.iter().map(|condition| comparison.assumed(terms, mode, condition)));
    for (index, node) in instance.pattern().iter().enumerate() {
        if let Value::Scalar(scalar) = &comparison.values[index][0]
            && (index == instance.root || matches!(node.kind, RuleNodeKind::Leaf))
        {
            hypotheses.push(terms.not(&scalar.poison));
        }
    }
    Query { hypotheses, goal: terms.truth(false) }.simplified(terms)
}

fn without_zeros(symbolic: &mut Symbolic, instance: &Instance, query: &Query) -> Query {
    let (Symbolic { terms, comparison, .. }, mut query) = (symbolic, query.clone());
    for (node, values) in instance.pattern().iter().zip(&comparison.values) {
        if matches!(node.kind, RuleNodeKind::ConstantLeaf) {
            let zero = terms.number(node.ty.width(), 0);
            let is_zero = terms.equal(&values[0].scalar().bits, &zero);
            query.hypotheses.push(terms.not(&is_zero));
        }
    }
    query
}

pub struct Witness<'a> {
    instance: &'a Instance,
    pub mode: FloatMode,
    /// For each node of the pattern that is a leaf, its value and its facts.
    pub values: Vec<Bits>,
    pub facts: Vec<Facts>,
}

impl<'a> Witness<'a> {
    /// `free` gives the leaves that the model says nothing of.
    fn new(instance: &'a Instance, mode: FloatMode, symbolic: &Symbolic, model: &Model, free: &mut Values) -> Self {
        let value = |(index, node): (usize, &truelow_core::rule::RuleNode)| {
            let given = symbolic.variable(Unknown::Bits(index)).and_then(|id| model.variables.get(&id));
            given.cloned().unwrap_or_else(|| free.integer(node.ty.width().max(1), &[]))
        };
        let values: Vec<Bits> = instance.pattern().iter().enumerate().map(value).collect();
        let facts = values.iter().map(|bits| Facts { known: Known::exactly(bits), never_poison: true }).collect();
        let mut witness = Self { instance, mode, values, facts };
        let leaves = instance.pattern().iter().enumerate().filter(|(_, node)| matches!(node.kind, RuleNodeKind::Leaf));
        leaves.for_each(|(leaf, _)| witness.weaken(leaf));
        witness
    }

    fn graph(&self) -> (Graph, Vec<NodeId>) {
        let mut graph = Graph::new(self.mode, self.facts.clone());
        for condition in self.instance.guard.iter().chain(&self.instance.preferences) {
            match condition {
                Condition::Uniform(node) if self.instance.nodes[*node].operation().is_some() => {
                    graph.uniform_arguments.extend(0..self.instance.root);
                }
                Condition::Uniform(leaf) => graph.uniform_arguments.extend([*leaf]),
                _ => {}
            }
        }
        let mut nodes: Vec<NodeId> = Vec::new();
        for (index, node) in self.instance.pattern().iter().enumerate() {
            nodes.push(graph.dag.intern(match &node.kind {
                RuleNodeKind::Op { op, flags, args } => {
                    Node::op(op, *flags, &args.iter().map(|arg| nodes[*arg]).collect::<NodeIds>())
                }
                RuleNodeKind::Literal(bits) => Node::constant(node.ty, bits.clone()),
                RuleNodeKind::ConstantLeaf => Node::constant(node.ty, self.values[index].clone()),
                _ if node.ty.is_memory() => Node { kind: NodeKind::EntryMemory, ty: node.ty },
                _ => Node { kind: NodeKind::Argument(index), ty: node.ty },
            }));
        }
        (graph, nodes)
    }

    fn meets_conditions(&self) -> bool {
        let (mut graph, nodes) = self.graph();
        let mut conditions = self.instance.guard.iter().chain(&self.instance.preferences);
        conditions.all(|condition| {
            condition.is_met(self.mode, |node| graph.facts(nodes[node]), |_| Standing { uses: 1, is_uniform: true })
        })
    }

    /// Gives the leaf these facts, if the conditions are still met with them.
    fn relax(&mut self, leaf: usize, facts: Facts) -> bool {
        let before = std::mem::replace(&mut self.facts[leaf], facts);
        let is_met = self.meets_conditions();
        if !is_met {
            self.facts[leaf] = before;
        }
        is_met
    }

    fn weaken(&mut self, leaf: usize) {
        self.relax(leaf, Facts { never_poison: false, ..self.facts[leaf] });
        let Facts { known: Known { width, sign_bits, .. }, never_poison } = self.facts[leaf];
        let facts = |zeros, ones, sign_bits| Facts { known: Known::new(width, zeros, ones, sign_bits), never_poison };
        if (1..=sign_bits).any(|fewest| self.relax(leaf, facts(0, 0, fewest))) {
            return;
        }
        for bit in 0..width.min(128) {
            let Known { zeros, ones, .. } = self.facts[leaf].known;
            self.relax(leaf, facts(zeros & !(1 << bit), ones & !(1 << bit), 1));
        }
    }

    /// What keeps the instance from firing on this witness, if anything does.
    fn obstacle(&self, rule: &Rule, position: usize, selectors: &[Arc<Compiler>]) -> Option<String> {
        if !self.meets_conditions() {
            return Some("vacuous: the facts that the selector computes never show the guard".to_string());
        }
        let mut first = None;
        // An earlier rule may prefer values that nothing else uses, so each selector is also tried with other users.
        let uses = [false, true].into_iter().flat_map(|is_shared| selectors.iter().map(move |it| (it, is_shared)));
        // On x86 the leaves that need not be uniform are tried with one lane and with several.
        let lanes = |selector: &Compiler| if selector.target().has("x86") { &[2, 1][..] } else { &[0] };
        for ((selector, is_shared), lanes) in uses.flat_map(|it| lanes(it.0).iter().map(move |lanes| (it, *lanes))) {
            let ((mut graph, nodes), mut fires) = (self.graph(), false);
            if lanes > 0 {
                let uniform = std::mem::take(&mut graph.uniform_arguments);
                graph.argument_lanes =
                    (0..nodes.len()).map(|at| if uniform.contains(&at) { 1 } else { lanes }).collect();
            }
            let roots = &nodes[if is_shared { 0 } else { self.instance.root }..];
            // A gap further on does not change what has fired.
            _ = selector.trace(graph, roots, &mut |firing| {
                fires |= std::ptr::eq(&*firing.rule, rule) && firing.instance == position;
                first.get_or_insert_with(|| format!("`{}`", firing.rule.name));
            });
            if fires {
                return None;
            }
        }
        Some(format!(
            "shadowed: {} comes first on every input that was tried",
            first.unwrap_or("constant folding".to_string())
        ))
    }
}
