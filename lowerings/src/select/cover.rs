//! Covers a graph with `select` rules, in one pass from the roots.

use super::uniform::find_uniform_operations;
use crate::error::CompileError;
use crate::graph::Graph;
use crate::matcher::{Firing, Match, Matcher};
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::operation::Operation;
use truelow_core::rule::{RuleKind, RuleNodeKind};
use truelow_semantics::target::Target;

/// The rule for each operation that is needed, in the order of the nodes. A modifier's comes before the plain one.
pub type Cover<'m> = Vec<(NodeId, Match<'m>)>;

/// `on_gap` says whether a library does an operation that no rule covers.
pub fn cover<'m>(
    matcher: &'m Matcher,
    graph: &mut Graph,
    roots: &[NodeId],
    target: &Target,
    on_fire: &mut dyn FnMut(&Firing),
    on_gap: &mut dyn FnMut(NodeId, &Operation) -> bool,
) -> Result<Cover<'m>, CompileError> {
    graph.uses = graph.dag.use_counts(roots);
    let mut known =
        if graph.uniform_arguments.is_empty() { Vec::new() } else { find_uniform_operations(matcher, graph) };
    // How often the code reads each node. Every reader comes later, so a node's count is complete when it is reached.
    let mut readers = vec![0u8; graph.dag.count()];
    for root in roots {
        readers[root.index()] = readers[root.index()].saturating_add(1);
    }
    let mut matches = Vec::with_capacity(8 + readers.len() / 2);
    for id in graph.dag.ids().rev() {
        if let NodeKind::Link(value) = graph.dag[id].kind {
            readers[value.index()] = readers[value.index()].saturating_add(readers[id.index()]);
        }
        if readers[id.index()] == 0 || graph.dag[id].operation().is_none() {
            continue;
        }
        let known = known.get_mut(id.index()).and_then(Option::take);
        let Some(plain) = known.or_else(|| matcher.find(RuleKind::Select, graph, id)) else {
            if graph.dag[id].operation().is_some_and(|op| on_gap(id, op)) {
                graph.dag[id]
                    .args()
                    .iter()
                    .for_each(|arg| readers[arg.index()] = readers[arg.index()].saturating_add(1));
                continue;
            }
            let operation = graph.dag[id].operation().map(ToString::to_string).unwrap_or_default();
            return Err(CompileError::Gap { operation, target: target.name() });
        };
        // A modifier and the plain rule may choose differently, which only a node's sole reader cannot see.
        let has_one_value = |found: &Match<'_>| {
            found.firing.instance().root_operation().choices.is_empty()
                || readers[id.index()] == 1 && is_read_once(&matches, id)
        };
        let modifier = matcher.find_modifier(graph, id).filter(has_one_value);
        let mut take = |found: Match<'m>| {
            on_fire(found.firing);
            for index in &found.firing.registers {
                let count = &mut readers[found.bound[*index].index()];
                *count = count.saturating_add(1);
            }
            matches.push((id, found));
        };
        take(plain);
        if let Some(modifier) = modifier {
            take(modifier);
        }
    }
    matches.reverse();
    Ok(matches)
}

/// Whether no rule among `matches` reads its register for `id` twice.
fn is_read_once(matches: &[(NodeId, Match<'_>)], id: NodeId) -> bool {
    matches.iter().all(|(_, user)| {
        let instance = user.firing.instance();
        instance.replacement().all(|(register, step)| match step.kind {
            RuleNodeKind::Register(bound) if user.bound[bound] == id => instance.readers(register) <= 1,
            _ => true,
        })
    })
}
