//! Finds the nodes on which a function's results, memory, effects and branches depend, and drops the other parameters
//! of its blocks.

use super::cfg::Cfg;
use crate::flow::predecessors;
use truelow_core::dag::{NodeId, NodeKind};

/// A lane may be loaded together with an earlier one, at that one's address. A block that was dropped loads nothing.
fn lane_addresses(cfg: &Cfg<'_>) -> Vec<NodeId> {
    if cfg.function.vector_loads.is_empty() {
        return Vec::new();
    }
    let mut is_kept = vec![false; cfg.dag.count()];
    for block in &cfg.blocks {
        is_kept[block.nodes.clone()].fill(true);
    }
    let lanes = cfg.function.vector_loads.iter().flatten().filter(|lane| is_kept[lane.index()]);
    lanes.flat_map(|lane| cfg.dag[*lane].args()).copied().collect()
}

pub fn live_nodes(cfg: &mut Cfg<'_>) -> Vec<bool> {
    let predecessors = predecessors(cfg.blocks.iter().map(|block| &block.exit));
    let mut params = vec![(0_u32, 0_u32); cfg.dag.count()];
    let mut pending: Vec<NodeId> = Vec::with_capacity(64 + 4 * cfg.blocks.len());
    for (number, block) in cfg.blocks.iter().enumerate() {
        for (position, param) in (0..).zip(&block.params) {
            params[param.index()] = (number as u32, position);
        }
        for roots in [&block.memories[..], block.operands(), block.exit.returned().map_or(&[], Vec::as_slice)] {
            roots.iter().for_each(|root| pending.push(*root));
        }
    }
    pending.extend(lane_addresses(cfg));

    let (dag, mut is_live) = (&*cfg.dag, vec![false; cfg.dag.count()]);
    while let Some(id) = pending.pop() {
        if is_live[id.index()] {
            continue;
        }
        is_live[id.index()] = true;
        for arg in dag[id].args().iter().filter(|arg| !is_live[arg.index()]) {
            pending.push(*arg);
        }
        if matches!(dag[id].kind, NodeKind::Phi(_)) {
            let (block, position) = params[id.index()];
            let edges = predecessors[block as usize].iter().map(|(from, edge)| &cfg.blocks[*from].exit.edges()[*edge]);
            pending.extend(edges.map(|edge| edge.args[position as usize]));
        }
    }

    for (number, edges) in predecessors.iter().enumerate() {
        if cfg.blocks[number].params.iter().all(|param| is_live[param.index()]) {
            continue;
        }
        let mut params = std::mem::take(&mut cfg.blocks[number].params);
        for (from, edge) in edges {
            let args = &mut cfg.blocks[*from].exit.edges_mut()[*edge].args;
            *args = args.iter().zip(&params).filter(|(_, param)| is_live[param.index()]).map(|(arg, _)| *arg).collect();
        }
        params.retain(|param| is_live[param.index()]);
        cfg.blocks[number].params = params;
    }
    is_live
}
