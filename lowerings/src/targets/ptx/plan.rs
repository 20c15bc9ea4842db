//! What is known of a function's inputs and effects once its graph is made, for writing the text around selected code.

use super::signature::Signature;
use crate::graph::Graph;
use crate::machine::Tuple;
use std::borrow::Cow;
use std::ops::Range;
use truelow_core::dag::NodeId;
use truelow_core::effect::{AssemblyOperand, Effect, EffectKind};
use truelow_core::mode::{FloatMode, ModeBit};
use truelow_core::types::{FloatFormat, Type};
use truelow_core::variable::StateSpace;
use truelow_semantics::ptx::intrinsics::Argument;
use truelow_semantics::target::Target;

/// Numbers are those of the graph's inputs.
#[derive(Default)]
pub struct Plan<'a> {
    /// The first piece of each parameter.
    pub parameters: Vec<usize>,
    pub symbols: Range<usize>,
    pub blocks: Vec<BlockPlan<'a>>,
    /// The words of each input.
    pub words: Vec<Tuple>,
}

pub struct BlockPlan<'a> {
    pub params: Vec<(usize, Type)>,
    /// Where it ends in a fork, the position of the edge that each index takes.
    pub table: Vec<u32>,
    pub effect: Option<EffectPlan<'a>>,
}

pub struct EffectPlan<'a> {
    pub effect: Cow<'a, Effect>,
    /// For a call.
    pub signature: Option<Signature>,
    pub outcomes: Range<usize>,
    /// The type of each operand, and its value if it is a constant.
    pub operands: Vec<Argument>,
    /// For each operand. One that is an address has become its base.
    pub places: Vec<Place>,
}

/// What the rules have made of an address.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// `None` for a generic address.
    pub space: Option<StateSpace>,
    pub offset: i64,
}

impl Place {
    /// The base of `address`, and the rest. Only a plain load may use a read-only path, so here those are global memory
    /// like any other.
    pub fn of(graph: &Graph, address: NodeId) -> (NodeId, Self) {
        let node = &graph.dag[address];
        // The name of a user's operation does not tell what it means.
        let built_in = node.operation().filter(|op| op.position < truelow_semantics::gpu_definitions().count());
        let window = built_in.and_then(|op| op.name.strip_prefix("nvptx.at_"));
        match (window, node.args().last().and_then(|offset| graph.dag[*offset].as_const())) {
            (Some(window), Some(offset)) => {
                let named = StateSpace::ALL.into_iter().find(|space| space.name() == window);
                let space = (window != "generic").then(|| named.unwrap_or(StateSpace::Global));
                (node.args()[0], Self { space, offset: offset.low() as i64 })
            }
            _ => (address, Self::default()),
        }
    }
}

/// Whether the operand at `position` is an address that the effect accesses.
pub fn is_address(effect: &Effect, position: usize) -> bool {
    match &effect.kind {
        EffectKind::Assembly(assembly) => {
            assembly.operands.iter().any(|it| matches!(it, AssemblyOperand::Memory { arg } if *arg == position))
        }
        EffectKind::Intrinsic(_) | EffectKind::Call(_) | EffectKind::Fence(_) => false,
        EffectKind::Load(_) | EffectKind::Store(_) | EffectKind::Update(..) | EffectKind::CompareExchange(_) => {
            position == 0
        }
    }
}

/// The state space in which `atom` adds two f32 values as `mode` asks: it flushes in global memory, and not in shared.
pub fn space_for_sums(mode: FloatMode) -> StateSpace {
    if mode.bit(ModeBit::FlushesInput(FloatFormat::Single)) { StateSpace::Global } else { StateSpace::Shared }
}

/// The operation and type of the `atom` that does this update, if there is one. See [`space_for_sums`].
pub fn atom(update: &str, ty: Type, target: &Target) -> Option<String> {
    let (operation, kind) = match (update, ty) {
        ("fadd", Type::Float(FloatFormat::BFloat)) if !target.has("sm90") => return None,
        ("fadd", _) => return Some(format!("add{}.{ty}", if ty.width() == 16 { ".noftz" } else { "" })),
        _ if ty.width() == 16 => return None,
        ("replace", _) => ("exch", 'b'),
        ("and" | "or" | "xor", _) => (update, 'b'),
        ("add", _) => (update, 'u'),
        ("umin" | "umax", _) => (&update[1..], 'u'),
        ("smin" | "smax", _) => (&update[1..], 's'),
        ("uinc_wrap" | "udec_wrap", Type::I32) => (&update[1..4], 'u'),
        _ => return None,
    };
    Some(format!("{operation}.{kind}{}", ty.width()))
}
