//! Finds each `fma` on floats that can widen one of its factors itself.
//!
//! An `fpext` chooses the payload of a NaN once, so it must have no other user, and be in the same block.

use crate::passes::cfg::Cfg;
use rustc_hash::FxHashMap;
use truelow_core::dag::{Dag, NodeId};
use truelow_core::types::{FloatFormat, Type};

fn is_widened_half(dag: &Dag, id: NodeId) -> bool {
    dag[id].ty == Type::F32
        && matches!(dag[id].args(), [half] if dag[*half].ty == Type::Float(FloatFormat::Half))
        && dag[id].operation().is_some_and(|op| op.name == "fpext")
}

/// For each such node: the half, the other factor and the addend.
pub fn mixed_products(cfg: &Cfg<'_>, is_live: &[bool]) -> FxHashMap<NodeId, [NodeId; 3]> {
    let (dag, mut found) = (&*cfg.dag, FxHashMap::default());
    let mut uses: FxHashMap<NodeId, u32> = dag.ids().filter(|id| is_widened_half(dag, *id)).map(|id| (id, 0)).collect();
    if uses.is_empty() {
        return found;
    }
    let live = |block: usize| dag.range(cfg.blocks[block].nodes.clone()).filter(|(id, _)| is_live[id.index()]);
    for (number, block) in cfg.blocks.iter().enumerate() {
        let roots = block.exit.lists().flatten().chain(block.operands());
        for used in live(number).flat_map(|(_, node)| node.args()).chain(roots) {
            uses.entry(*used).and_modify(|count| *count += 1);
        }
    }
    for (number, block) in cfg.blocks.iter().enumerate() {
        let is_own = |factor: NodeId| uses.get(&factor) == Some(&1) && block.nodes.contains(&factor.index());
        for (id, node) in live(number) {
            let &[a, b, addend] = node.args() else { continue };
            if let Some([widened, other]) = [[a, b], [b, a]].into_iter().find(|[factor, _]| is_own(*factor))
                && node.operation().is_some_and(|op| matches!(&op.name[..], "fma" | "fmuladd"))
            {
                found.insert(id, [dag[widened].args()[0], other, addend]);
            }
        }
    }
    found
}
