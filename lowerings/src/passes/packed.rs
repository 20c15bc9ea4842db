//! Does an operation on two neighbouring lanes of a vector at once, where a rule can select that.

use super::import::Importer;
use super::maker::{Maker, field};
use crate::matcher::Matcher;
use rustc_hash::FxHashMap;
use truelow_core::dag::{Node, NodeId};
use truelow_core::function::Function;
use truelow_core::operation::Flags;
use truelow_core::types::Type;

/// For each lane that could share a packed operation with its neighbour, the two.
pub fn pairs(function: &Function) -> FxHashMap<NodeId, [NodeId; 2]> {
    let can_share = |[low, high]: &&[NodeId; 2]| {
        let (first, second) = (&function.dag[*low], &function.dag[*high]);
        low < high && first.operation() == second.operation() && second.args().iter().all(|arg| arg < low)
    };
    function.vectors.pairs.iter().filter(can_share).flat_map(|pair| pair.map(|lane| (lane, *pair))).collect()
}

/// The lane `id`, which is one of `lanes`. `join` makes one operand of this type out of two lanes.
pub fn packed_lane(
    importer: &mut Importer<'_>,
    matcher: &Matcher,
    id: NodeId,
    lanes: [NodeId; 2],
    join: impl Fn(&mut Maker<'_>, [NodeId; 2], Type) -> NodeId,
) -> Option<NodeId> {
    let (dag, node) = (&importer.cfg.dag, &importer.cfg.dag[id]);
    if !lanes.iter().all(|lane| importer.is_live[lane.index()]) {
        return None;
    }
    let (name, ty) = (format!("packed.{}_{}", node.operation()?.name, node.ty), Type::Int(2 * node.ty.width()));
    let op = importer.make.definitions.operation(&name, &vec![ty; node.args().len()], None);
    let op = op.filter(|op| matcher.knows(op))?;
    let operand = |index: usize| {
        let halves = lanes.map(|lane| importer.image(dag[lane].args()[index]));
        join(&mut importer.make, halves, ty)
    };
    let args: Vec<NodeId> = (0..node.args().len()).map(operand).collect();
    let both = importer.make.intern(Node::op(&op, Flags::NONE, &args));
    Some(field(&mut importer.make, both, if id == lanes[0] { 0 } else { node.ty.width() }, node.ty))
}
