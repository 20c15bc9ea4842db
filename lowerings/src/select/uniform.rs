//! Finds the values that are selected into scalar registers.
//!
//! A value is uniform if its rule leaves it there, so what reaches the scalar unit is uniform by construction. Where
//! lanes part, the backend says which parameters cannot be.

use crate::graph::Graph;
use crate::matcher::Matcher;
use crate::passes::lowered::Lowered;
use std::collections::BTreeSet;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::lang::is_scalar;
use truelow_core::rule::RuleKind;

/// After this many rounds, the parameters that are still in doubt all go to vector registers.
const MOST_ROUNDS: usize = 16;

pub fn find_uniform_operations(matcher: &Matcher, graph: &mut Graph) {
    graph.uniform_operations = vec![false; graph.dag.count()];
    for id in graph.dag.ids() {
        if graph.uses[id.index()] == 0 || graph.dag[id].ty.width() <= 1 {
            continue;
        }
        if let NodeKind::Link(value) = graph.dag[id].kind {
            graph.uniform_operations[id.index()] = graph.standing(value).is_uniform;
        } else if let Some(found) = matcher.find(RuleKind::Select, graph, id) {
            let (instance, mut needed) = (found.firing.instance(), Vec::new());
            graph.uniform_operations[id.index()] = is_scalar(&instance.nodes, instance.result, &mut needed)
                && needed.iter().all(|node| graph.standing(found.bound[*node]).is_uniform);
        }
    }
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
    for _ in 0..MOST_ROUNDS {
        find_uniform_operations(matcher, graph);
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
