//! Which neighbouring `float` lanes are worth one packed instruction: those whose operands are side by side without copies.

use crate::passes::maker::Maker;
use crate::passes::packed::pairs;
use rustc_hash::FxHashMap;
use truelow_core::dag::{Dag, NodeId, NodeKind};
use truelow_core::function::Function;
use truelow_core::types::Type;

/// A sign would be free on a lane alone, and so would a constant or a scalar. One loaded value can serve both lanes.
fn is_paired(dag: &Dag, [low, high]: [NodeId; 2]) -> bool {
    let is_made_here = |id: NodeId| match &dag[id].kind {
        NodeKind::Op { op, .. } if low == high => op.memory.is_some(),
        NodeKind::Op { op, .. } => !matches!(&op.name[..], "fneg" | "fabs"),
        kind => low != high && matches!(kind, NodeKind::Phi(_)),
    };
    is_made_here(low) && is_made_here(high)
}

pub fn worthwhile_pairs(function: &Function) -> FxHashMap<NodeId, [NodeId; 2]> {
    let (dag, mut pairs) = (&function.dag, pairs(function));
    pairs.retain(|_, lanes| {
        let [low, high] = lanes.map(|lane| dag[lane].args());
        low.iter().zip(high).all(|(low, high)| is_paired(dag, [*low, *high]))
    });
    pairs
}

pub fn join(make: &mut Maker<'_>, halves: [NodeId; 2], ty: Type) -> NodeId {
    if halves[0] == halves[1] { make.op("packed.both", &halves[..1], ty) } else { make.op("join", &halves, ty) }
}
