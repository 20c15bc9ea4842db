//! Gives lanes that have parted the places at which they can meet again.
//!
//! Afterwards the function ends in its last block, each loop goes back along one edge, and no edge of a branch needs copies.

use super::cfg::{Block, Cfg, jump};
use super::order::order_blocks;
use crate::flow::{Edge, Exit, predecessors};
use truelow_core::dag::{Node, NodeId, NodeKind};

pub fn add_meeting_points(cfg: &mut Cfg<'_>) {
    order_blocks(cfg);
    merge_back_edges(cfg);
    merge_ends(cfg);
    split_edges(cfg);
    cfg.ends_last = true;
}

/// Adds a block with a parameter like each of `values`, which its exit passes on. Gives its number.
fn add_relay(
    cfg: &mut Cfg<'_>,
    values: &[NodeId],
    line: u32,
    exit: impl FnOnce(Vec<NodeId>) -> Exit<Vec<NodeId>>,
) -> usize {
    let start = cfg.start_nodes();
    let param = |value: &NodeId| cfg.add(Node { kind: NodeKind::Phi(Vec::new()), ty: cfg.dag[*value].ty });
    let params: Vec<NodeId> = values.iter().map(param).collect();
    let block = Block::new(start..cfg.dag.count(), exit(params.clone()), line);
    cfg.blocks.push(Block { params, ..block });
    cfg.blocks.len() - 1
}

/// No lane then starts the next round of a loop before all have ended this one.
fn merge_back_edges(cfg: &mut Cfg<'_>) {
    for (header, edges) in predecessors(cfg.blocks.iter().map(|block| &block.exit)).iter().enumerate() {
        let backwards = || edges.iter().filter(|(from, _)| *from >= header);
        if backwards().count() > 1 {
            let (params, line) = (cfg.blocks[header].params.clone(), cfg.blocks[header].line);
            let latch = add_relay(cfg, &params, line, |args| jump(header, args));
            for (from, position) in backwards() {
                cfg.blocks[*from].exit.edges_mut()[*position].to = latch;
            }
        }
    }
}

/// A lane that comes to `unreachable` returns poison.
fn merge_ends(cfg: &mut Cfg<'_>) {
    let ends: Vec<usize> = (0..cfg.blocks.len()).filter(|it| cfg.blocks[*it].exit.edges().is_empty()).collect();
    let [_, .., last] = ends[..] else { return };
    let model = cfg.blocks.iter().find_map(|block| block.exit.returned()).cloned();
    let (values, line) = (model.as_deref().unwrap_or_default(), cfg.blocks[last].line);
    let end = add_relay(cfg, values, line, |args| if model.is_some() { Exit::Return(args) } else { Exit::Unreachable });
    for block in ends {
        let poison = |value: &NodeId| Node { kind: NodeKind::Poison, ty: cfg.dag[*value].ty };
        let args = match cfg.blocks[block].exit.returned() {
            Some(own) => own.clone(),
            None => values.iter().map(poison).collect::<Vec<_>>().into_iter().map(|node| cfg.add(node)).collect(),
        };
        cfg.blocks[block].exit = jump(end, args);
    }
}

fn split_edges(cfg: &mut Cfg<'_>) {
    for (to, edges) in predecessors(cfg.blocks.iter().map(|block| &block.exit)).iter().enumerate() {
        let needs_copies = edges.len() > 1 || !cfg.blocks[to].params.is_empty();
        for &(from, position) in edges.iter().filter(|_| needs_copies) {
            let (middle, line) = (cfg.blocks.len(), cfg.blocks[from].line);
            if let Exit::Branch(ways) = &mut cfg.blocks[from].exit {
                let onwards = std::mem::replace(&mut ways[position], Edge { to: middle, args: Vec::new() });
                // Lanes would else wait on each of a switch's many edges, and each place takes two registers.
                let is_attached = edges.len() > 2 && to > from;
                cfg.blocks.push(Block { is_attached, ..Block::new(0..0, Exit::Jump(onwards), line) });
            }
        }
    }
}
