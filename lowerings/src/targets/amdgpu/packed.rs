//! Which neighbouring lanes are worth one packed instruction: those whose operands are side by side with few copies.

use crate::passes::maker::Maker;
use crate::passes::packed::pairs;
use rustc_hash::FxHashMap;
use truelow_core::dag::{Dag, NodeId, NodeKind};
use truelow_core::function::Function;
use truelow_core::mode::{Denormals, FloatMode};
use truelow_core::types::Type;
use truelow_semantics::target::Target;

type Pairs = FxHashMap<NodeId, [NodeId; 2]>;

/// The operations that have a packed form on 16 bits.
#[rustfmt::skip]
const ON_SHORTS: [&str; 15] = [
    "fadd", "fsub", "fmul", "fma", "fmuladd", "add", "sub", "mul", "umin", "umax", "smin", "smax", "shl", "lshr", "ashr",
];

/// A sign would be free on a lane alone, and so would a constant or a scalar. One loaded value can serve both lanes.
fn is_paired(dag: &Dag, [low, high]: [NodeId; 2]) -> bool {
    let is_made_here = |id: NodeId| match &dag[id].kind {
        NodeKind::Op { op, .. } if low == high => op.memory.is_some(),
        NodeKind::Op { op, .. } => !matches!(&op.name[..], "fneg" | "fabs"),
        kind => low != high && matches!(kind, NodeKind::Phi(_)),
    };
    is_made_here(low) && is_made_here(high)
}

/// Whether two lanes of 16 bits are likely to come in one register.
fn shares_register(dag: &Dag, lanes @ [low, high]: [NodeId; 2], chosen: &Pairs) -> bool {
    let is_load = |id: NodeId| dag[id].operation().is_some_and(|op| op.memory.is_some());
    match (&dag[low].kind, &dag[high].kind) {
        (NodeKind::Argument(first), NodeKind::Argument(second)) => first + 1 == *second,
        _ => low < high && is_load(low) && is_load(high) || chosen.get(&low) == Some(&lanes),
    }
}

/// Joining two lanes takes an instruction, and so does parting them.
fn saves_on_shorts(dag: &Dag, operands: impl Iterator<Item = [NodeId; 2]>, chosen: &Pairs) -> bool {
    let varying = operands.filter(|lanes| lanes.iter().any(|lane| dag[*lane].as_const().is_none()));
    varying.map(|lanes| if shares_register(dag, lanes, chosen) { 2 } else { -1 }).sum::<i32>() > 0
}

pub fn worthwhile_pairs(function: &Function, target: &Target, mode: FloatMode) -> Pairs {
    let (dag, mut chosen) = (&function.dag, Pairs::default());
    if !target.has("gfx9") {
        return chosen;
    }
    let mut candidates: Vec<[NodeId; 2]> = pairs(function).into_values().collect();
    candidates.sort_unstable();
    candidates.dedup();
    for lanes @ [low, high] in candidates {
        let mut operands = dag[low].args().iter().zip(dag[high].args()).map(|(low, high)| [*low, *high]);
        let has_short_form = || dag[low].operation().is_some_and(|op| ON_SHORTS.contains(&&op.name[..]));
        let is_worthwhile = match dag[low].ty {
            Type::F32 => target.has("gfx90a") && operands.all(|operand| is_paired(dag, operand)),
            Type::Float(_) if mode.other != Denormals::KEPT => false,
            _ => has_short_form() && saves_on_shorts(dag, operands, &chosen),
        };
        if is_worthwhile && lanes.iter().all(|lane| !chosen.contains_key(lane)) {
            chosen.extend(lanes.map(|lane| (lane, lanes)));
        }
    }
    chosen
}

pub fn join(make: &mut Maker<'_>, halves: [NodeId; 2], ty: Type) -> NodeId {
    if halves[0] == halves[1] && ty == Type::I64 {
        return make.op("packed.both", &halves[..1], ty);
    }
    let halves = if ty == Type::I32 { halves.map(|half| make.resized(half, Type::I16, "zext")) } else { halves };
    make.op("join", &halves, ty)
}
