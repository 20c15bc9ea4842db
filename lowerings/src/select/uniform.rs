//! Finds the values that are selected into scalar registers.
//!
//! A value is uniform if its rule leaves it there, so what reaches the scalar unit is uniform by construction. Where
//! lanes part, the backend says which parameters cannot be.

use crate::graph::Graph;
use crate::matcher::{Match, Matcher};
use crate::passes::lowered::Lowered;
use std::collections::BTreeSet;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::rule::RuleKind;

/// After this many rounds, the parameters that are still in doubt all go to vector registers.
const MOST_ROUNDS: usize = 16;

/// Gives the rule that it has found for each node that is not uniform.
pub fn find_uniform_operations<'m>(matcher: &'m Matcher, graph: &mut Graph) -> Vec<Option<Match<'m>>> {
    graph.uniform_operations = vec![false; graph.dag.count()];
    let ids = graph.dag.ids();
    ids.map(|id| if graph.uses[id.index()] == 0 { None } else { classify(matcher, graph, id) }).collect()
}

/// Notes whether the node is uniform, given which earlier ones are. If it is not, gives its rule.
fn classify<'m>(matcher: &'m Matcher, graph: &mut Graph, id: NodeId) -> Option<Match<'m>> {
    if graph.dag[id].ty.width() <= 1 {
        return None;
    }
    if let NodeKind::Link(value) = graph.dag[id].kind {
        graph.uniform_operations[id.index()] = graph.standing(value).is_uniform;
        return None;
    }
    let found = matcher.find(RuleKind::Select, graph, id)?;
    let is_uniform = |node: &usize| graph.standing(found.bound[*node]).is_uniform;
    if !found.firing.scalar_if.as_ref().is_some_and(|needed| needed.iter().all(is_uniform)) {
        return Some(found);
    }
    graph.uniform_operations[id.index()] = true;
    None
}

/// Makes a block's parameter uniform if all that it is passed is, supposing that it is itself. Those of
/// `divergent` never are.
pub fn find_uniform_params(matcher: &Matcher, lowered: &mut Lowered, divergent: &BTreeSet<usize>) {
    let mut passed: Vec<(usize, NodeId)> = Vec::new();
    for edge in lowered.blocks.iter().flat_map(|block| block.exit.edges()) {
        passed.extend(lowered.blocks[edge.to].params.clone().zip(lowered.nodes(&edge.args).iter().copied()));
    }
    if passed.is_empty() {
        return;
    }
    let graph = &mut lowered.graph;
    passed.retain(|(param, arg)| graph.dag[*arg].ty.width() > 1 && !divergent.contains(param));
    graph.uses = graph.dag.use_counts(&lowered.roots);
    graph.uniform_arguments.extend(passed.iter().map(|(param, _)| *param));
    // Only what is passed matters, and what is not uniform once stays so.
    let args: Vec<NodeId> = passed.iter().map(|(_, arg)| *arg).collect();
    let counts = graph.dag.use_counts(&args);
    let mut open: Vec<NodeId> = graph.dag.ids().filter(|id| counts[id.index()] > 0).collect();
    for _ in 0..MOST_ROUNDS {
        graph.uniform_operations = vec![false; graph.dag.count()];
        open.retain(|id| {
            classify(matcher, graph, *id);
            graph.uniform_operations[id.index()]
        });
        let before = graph.uniform_arguments.len();
        for (param, arg) in &passed {
            if !graph.standing(*arg).is_uniform {
                graph.uniform_arguments.remove(param);
            }
        }
        graph.uniform_operations.clear();
        if graph.uniform_arguments.len() == before {
            return;
        }
    }
    for (param, _) in &passed {
        graph.uniform_arguments.remove(param);
    }
}
