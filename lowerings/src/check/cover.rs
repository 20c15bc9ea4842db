//! Checks what the proofs of rules assume of the function in which they fire.
//!
//! A proof speaks of one node, for one choice of each operand, and of memory as a value. The machine has one memory, and
//! computes a node once for each way in which it is represented. So the stores that are selected must form one chain
//! that ends in the final memory, and the readers of a node that has a choice must all read one representation.

use super::require::require;
use crate::error::CompileError;
use crate::graph::Graph;
use crate::matcher::Match;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::rule::RuleNodeKind;

/// `matches` are in the order of their nodes.
pub fn check_cover(graph: &Graph, matches: &[(NodeId, Match<'_>)], roots: &[NodeId]) -> Result<(), CompileError> {
    check_stores(graph, matches, roots)?;
    for (id, found) in matches.iter().filter(|(_, found)| found.firing.is_modifier) {
        if found.firing.instance().root_operation().choices.is_empty() {
            continue;
        }
        // A later block or an exit reads the plain representation, however often.
        let is_linked =
            |(link, node): (NodeId, &Node)| node.kind == NodeKind::Link(*id) && graph.uses[link.index()] > 0;
        let mut readers = usize::from(roots.contains(id) || graph.dag.iter().any(is_linked));
        for (_, user) in matches {
            let instance = user.firing.instance();
            let is_it = |kind: &RuleNodeKind| matches!(kind, RuleNodeKind::Register(of) if user.bound[*of] == *id);
            let registers = instance.replacement().filter(|(_, node)| is_it(&node.kind));
            readers += registers.map(|(register, _)| instance.readers(register)).sum::<usize>();
        }
        require(readers <= 1, "selection", || format!("`{}` makes a choice a second time", found.firing.rule.name))?;
    }
    Ok(())
}

/// The memory from which a match for a store starts.
fn memory_before(found: &Match<'_>) -> Option<NodeId> {
    let instance = found.firing.instance();
    let mut index = instance.result;
    loop {
        match &instance.nodes[index].kind {
            RuleNodeKind::Register(bound) => return Some(found.bound[*bound]),
            RuleNodeKind::Op { op, args, .. } => index = args[op.memory.as_ref()?.parameter],
            _ => return None,
        }
    }
}

fn check_stores(graph: &Graph, matches: &[(NodeId, Match<'_>)], roots: &[NodeId]) -> Result<(), CompileError> {
    let is_memory = |id: &NodeId| graph.dag[*id].ty.is_memory();
    let mut is_latest = vec![false; graph.dag.count()];
    roots.iter().filter(|root| is_memory(root)).for_each(|root| is_latest[root.index()] = true);
    for (id, found) in matches.iter().rev().filter(|(id, _)| is_memory(id)) {
        let Some(before) = memory_before(found).filter(|_| std::mem::take(&mut is_latest[id.index()])) else {
            return Err(CompileError::unsupported(
                "a load that needs a store which a rule has left out of the final memory",
            ));
        };
        is_latest[before.index()] = true;
    }
    Ok(())
}
