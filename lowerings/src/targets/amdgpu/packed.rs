//! Does an operation on two neighbouring `float` lanes at once, where its operands are side by side without copies.

use crate::matcher::Matcher;
use crate::passes::import::Importer;
use crate::passes::maker::field;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::operation::Flags;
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

/// The lane `id`, which is one of `lanes`.
pub fn packed_lane(importer: &mut Importer<'_>, matcher: &Matcher, id: NodeId, lanes: [NodeId; 2]) -> Option<NodeId> {
    let (dag, node) = (&importer.cfg.dag, &importer.cfg.dag[id]);
    let name = format!("packed.{}_{}", node.operation()?.name, node.ty);
    let op = importer
        .make
        .definitions
        .operation(&name, &vec![Type::I64; node.args().len()], None)
        .filter(|op| matcher.knows(op))?;
    let operands = || (0..node.args().len()).map(|index| lanes.map(|lane| dag[lane].args()[index]));
    if !lanes.iter().all(|lane| importer.is_live[lane.index()]) || !operands().all(|halves| is_paired(dag, halves)) {
        return None;
    }
    let joined = |halves: [NodeId; 2]| {
        let halves = importer.images(&halves);
        if halves[0] == halves[1] {
            importer.make.op("packed.both", &halves[..1], Type::I64)
        } else {
            importer.make.op("join", &halves, Type::I64)
        }
    };
    let args: Vec<NodeId> = operands().map(joined).collect();
    let both = importer.make.intern(Node::op(&op, Flags::NONE, &args));
    Some(field(&mut importer.make, both, if id == lanes[0] { 0 } else { 32 }, node.ty))
}
