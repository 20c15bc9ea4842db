//! Draws each function's graph for Graphviz, as it is read and as it is selected.

use std::fmt::Write;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::rule::RuleNodeKind;
use truelow_lowerings::internal::{Event, Match};

#[derive(Default)]
pub struct Drawing {
    clusters: String,
    count: usize,
    function: String,
}

/// What a node is, without its operands.
pub fn label(node: &Node) -> String {
    let what = match &node.kind {
        NodeKind::Op { op, flags, .. } => flags.each().fold(op.name.clone(), |name, (_, flag)| name + " " + flag),
        NodeKind::Constant(bits) => node.ty.show(bits),
        NodeKind::Argument(index) => format!("input {index}"),
        NodeKind::EntryMemory => "memory".to_string(),
        NodeKind::Link(_) => "from an earlier block".to_string(),
        other => format!("{other:?}").to_lowercase(),
    };
    format!("{what}: {}", node.ty)
}

/// A string of DOT. Graphviz reads entities in it, too.
fn quoted(lines: &[String]) -> String {
    let escaped = |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, "\u{fffd}");
    format!("\"{}\"", lines.iter().map(escaped).collect::<Vec<_>>().join("\\n").replace('&', "&amp;"))
}

/// A selected node's lines, and the nodes that its instructions read.
fn selected(found: &Match<'_>) -> (Vec<String>, Vec<NodeId>) {
    let (mut lines, mut read) = (vec![format!("[{}]", found.firing.rule.name)], Vec::new());
    for (_, step) in found.firing.instance().replacement() {
        match &step.kind {
            RuleNodeKind::Op { op, .. } => lines.push(op.name.clone()),
            RuleNodeKind::Register(index) => read.push(found.bound[*index]),
            _ => {}
        }
    }
    (lines, read)
}

impl Drawing {
    pub fn observe(&mut self, event: &Event<'_>) {
        match *event {
            Event::Function(name) => self.function = name.to_string(),
            Event::Read { dag, roots } => self.cluster("before", dag, roots, &[]),
            Event::Selected { dag, roots, matches } => self.cluster("after", dag, roots, matches),
            Event::OutOfFuel | Event::Passed { .. } | Event::Counted(_) => {}
        }
    }

    fn cluster(&mut self, stage: &str, dag: &Dag, roots: &[NodeId], matches: &[(NodeId, Match<'_>)]) {
        self.count += 1;
        let (number, title, text) = (self.count, format!("@{} {stage}", self.function), &mut self.clusters);
        // Writing to a string cannot fail.
        _ = writeln!(text, "  subgraph cluster{number} {{\n    label={};", quoted(&[title]));
        let (mut is_needed, mut is_root) = (vec![false; dag.count()], vec![false; dag.count()]);
        roots.iter().for_each(|root| is_root[root.index()] = true);
        for (id, node) in dag.iter().rev() {
            if !is_needed[id.index()] && !is_root[id.index()] {
                continue;
            }
            let own =
                matches[matches.partition_point(|(node, _)| *node < id)..].iter().take_while(|(node, _)| *node == id);
            let (lines, operands) = own.last().map_or((Vec::new(), node.args().to_vec()), |(_, found)| selected(found));
            let (lines, borders) = (quoted(&[vec![label(node)], lines].concat()), 1 + u8::from(is_root[id.index()]));
            _ = writeln!(text, "    n{number}_{} [label={lines}, peripheries={borders}];", id.index());
            for (position, operand) in operands.iter().enumerate() {
                is_needed[operand.index()] = true;
                _ = writeln!(text, "    n{number}_{} -> n{number}_{} [label={position}];", operand.index(), id.index());
            }
        }
        text.push_str("  }\n");
    }

    pub fn text(&self) -> String {
        format!("digraph truelow {{\n  node [shape=box];\n{}}}\n", self.clusters)
    }
}
