//! The text of a function before selection, for `--print-after`. Nothing reads it back.

use super::cfg::Cfg;
use super::lowered::{Lowered, Roots};
use std::fmt::Write;
use truelow_core::dag::{Node, NodeId, NodeKind};

fn list(nodes: &[NodeId]) -> String {
    nodes.iter().map(|node| format!("%{}", node.index())).collect::<Vec<_>>().join(", ")
}

fn write_node(text: &mut String, id: NodeId, node: &Node) {
    let what = match &node.kind {
        NodeKind::Op { op, flags, args } => {
            let flags: String = flags.each().map(|(_, flag)| format!(" {flag}")).collect();
            format!("{}{flags} {}", op.name, list(args))
        }
        NodeKind::Constant(bits) => node.ty.show(bits),
        NodeKind::Poison => "poison".to_string(),
        NodeKind::EntryMemory => "memory".to_string(),
        NodeKind::Argument(number) => format!("input {number}"),
        NodeKind::Symbol(number) => format!("symbol {number}"),
        NodeKind::Reference(number) => format!("reference {number}"),
        NodeKind::Outcome(number) => format!("outcome {number}"),
        NodeKind::Link(value) => format!("link {}", list(&[*value])),
        NodeKind::Phi(_) => return,
    };
    _ = writeln!(text, "    %{}: {} = {}", id.index(), node.ty, what.trim_end());
}

fn write_list(text: &mut String, title: &str, nodes: &[NodeId]) {
    if !nodes.is_empty() {
        _ = writeln!(text, "    {title} {}", list(nodes));
    }
}

pub fn show_cfg(cfg: &Cfg<'_>) -> String {
    let mut text = String::new();
    for (number, block) in cfg.blocks.iter().enumerate() {
        _ = writeln!(text, "b{number}({}):", list(&block.params));
        for (id, node) in cfg.dag.range(block.nodes.clone()) {
            write_node(&mut text, id, node);
        }
        write_list(&mut text, "leave", &block.memories);
        match &block.effect {
            Some(effect) => _ = writeln!(text, "    effect of line {} on ({})", block.line, list(&effect.args)),
            None => write_list(&mut text, "test", block.operands()),
        }
        _ = writeln!(text, "    {}", block.exit.show(|values| list(values)));
    }
    text
}

pub fn show_lowered(lowered: &Lowered) -> String {
    let (graph, mut text) = (&lowered.graph, String::new());
    let uses = graph.dag.use_counts(&lowered.roots);
    for (number, block) in lowered.blocks.iter().enumerate() {
        let params: Vec<String> = block.params.clone().map(|input| format!("input {input}")).collect();
        _ = writeln!(text, "b{number}({}):", params.join(", "));
        for (id, node) in graph.dag.range(graph.nodes_of(number)).filter(|(id, _)| uses[id.index()] > 0) {
            write_node(&mut text, id, node);
        }
        write_list(&mut text, "leave", lowered.nodes(&block.memories));
        write_list(&mut text, "use", lowered.nodes(&block.operands));
        _ = writeln!(text, "    {}", block.exit.show(|roots: &Roots| list(lowered.nodes(roots))));
    }
    text
}
