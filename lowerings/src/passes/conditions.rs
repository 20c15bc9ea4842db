//! Turns a branch on both or either of two comparisons into two branches, so that each can read the flags.

use super::cfg::{Block, Cfg};
use crate::flow::{Edge, Exit};
use truelow_core::dag::{Dag, NodeId};

/// The two operands of a condition, and whether it is their conjunction. Where the first decides, the second does not
/// count, which can only remove poison.
fn operands(dag: &Dag, condition: NodeId) -> Option<(NodeId, NodeId, bool)> {
    let truth = |node: NodeId| dag[node].as_const().map(|bits| bits.is_true());
    match (&dag[condition].operation()?.name[..], dag[condition].args()) {
        ("and", &[first, second]) => Some((first, second, true)),
        ("or", &[first, second]) => Some((first, second, false)),
        ("select", &[first, second, other]) if truth(other) == Some(false) => Some((first, second, true)),
        ("select", &[first, other, second]) if truth(other) == Some(true) => Some((first, second, false)),
        _ => None,
    }
}

fn is_comparison(dag: &Dag, node: NodeId, depth: u32) -> bool {
    match operands(dag, node) {
        Some((first, second, _)) => {
            depth > 0 && is_comparison(dag, first, depth - 1) && is_comparison(dag, second, depth - 1)
        }
        None => dag[node].operation().is_some_and(|op| op.name.starts_with("icmp") || op.name.starts_with("fcmp")),
    }
}

pub fn split_conditions(cfg: &mut Cfg<'_>) {
    let mut number = 0;
    while number < cfg.blocks.len() {
        let (block, later) = (&cfg.blocks[number], cfg.blocks.len());
        let own = block.condition.filter(|node| is_comparison(&cfg.dag, *node, 3));
        let (Exit::Branch(edges), Some((first, second, is_both))) =
            (&block.exit, own.and_then(|it| operands(&cfg.dag, it)))
        else {
            number += 1;
            continue;
        };
        let (end, unlikely) = (block.nodes.end, block.unlikely);
        let test = Block {
            condition: Some(second),
            unlikely,
            ..Block::new(end..end, Exit::Branch(edges.clone()), block.line)
        };
        cfg.blocks.push(test);
        let (block, onwards) = (&mut cfg.blocks[number], usize::from(!is_both));
        block.condition = Some(first);
        block.exit.edges_mut()[onwards] = Edge { to: later, args: Vec::new() };
        block.unlikely = unlikely.filter(|position| *position != onwards);
    }
}
