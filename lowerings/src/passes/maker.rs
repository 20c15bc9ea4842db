//! Adds generic operations to a graph, and finds the loads of neighbouring lanes that can be merged.

use super::lowered::Lowered;
use crate::graph::Graph;
use rustc_hash::FxHashMap;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId};
use truelow_core::function::Function;
use truelow_core::lang::{Definitions, Recent};
use truelow_core::operation::Flags;
use truelow_core::types::Type;

pub struct Maker<'a> {
    pub lowered: Lowered,
    pub definitions: &'a Definitions,
    recent: Recent<32>,
}

impl<'a> Maker<'a> {
    pub fn new(graph: Graph, definitions: &'a Definitions) -> Self {
        Self { lowered: Lowered::new(graph), definitions, recent: Recent::default() }
    }

    pub fn intern(&mut self, node: Node) -> NodeId {
        self.lowered.graph.dag.intern(node)
    }

    pub fn type_of(&self, node: NodeId) -> Type {
        self.lowered.graph.dag[node].ty
    }

    pub fn op(&mut self, name: &str, args: &[NodeId], result: Type) -> NodeId {
        let op = self.recent.find(
            self.definitions,
            name,
            args.iter().map(|arg| self.lowered.graph.dag[*arg].ty),
            Some(result),
        );
        let node = Node::op(op.expect("the conventions use generic operations"), Flags::NONE, args);
        self.intern(node)
    }

    pub fn number(&mut self, ty: Type, value: u128) -> NodeId {
        self.intern(Node::constant(ty, Bits::new(ty.width(), value)))
    }

    pub fn with_number(&mut self, name: &str, value: NodeId, number: u128) -> NodeId {
        let ty = self.type_of(value);
        let number = self.number(ty, number);
        self.op(name, &[value, number], ty)
    }

    /// The low bits of `value` as `ty`, extended by `extend` if that is wider.
    pub fn resized(&mut self, value: NodeId, ty: Type, extend: &str) -> NodeId {
        match (self.type_of(value), ty) {
            (from, to) if from == to => value,
            (from, to) if from.width() == to.width() => self.op("bitcast", &[value], to),
            (from @ Type::Float(_), _) | (_, from @ Type::Float(_)) => {
                let bits = self.resized(value, Type::Int(from.width()), extend);
                self.resized(bits, ty, extend)
            }
            (from, to) => self.op(if from.width() < to.width() { extend } else { "trunc" }, &[value], to),
        }
    }
}

/// For each lane of a vector load that shares a wider load with its neighbours: the first of them, the type of them
/// all, and the lane's first bit there. `is_possible` is asked of a space, a number of bits and an alignment.
pub fn merged_loads(
    function: &Function,
    is_possible: impl Fn(Type, u32, u128) -> bool,
) -> FxHashMap<NodeId, (NodeId, Type, u32)> {
    let (dag, mut merged) = (&function.dag, FxHashMap::default());
    for mut lanes in function.vector_loads.iter().map(Vec::as_slice) {
        while let [first, ..] = *lanes {
            let (width, args) = (dag[first].ty.width(), dag[first].args());
            let (alignment, space) = (dag[args[2]].as_const().map_or(1, Bits::low), dag[args[0]].ty);
            let fits = |bits: &u32| {
                *bits <= width * lanes.len() as u32
                    && bits.is_multiple_of(width)
                    && is_possible(space, *bits, alignment)
            };
            let chunk;
            let bits = [128, 64, 32, 16].into_iter().find(fits).unwrap_or(width);
            (chunk, lanes) = lanes.split_at((bits / width) as usize);
            // A lane that was loaded before comes too early for the first one's operands.
            let later = (0..).zip(chunk).filter(|(_, lane)| bits > width && **lane >= first);
            merged.extend(later.map(|(index, lane)| (*lane, (first, Type::Int(bits), index * width))));
        }
    }
    merged
}

/// The `ty` at bit `low` of `whole`, reached by halves down to a word, which takes no instruction.
pub fn field(make: &mut Maker<'_>, whole: NodeId, low: u32, ty: Type) -> NodeId {
    let half = make.type_of(whole).width() / 2;
    let (part, low) = match half {
        48 if low < 64 => {
            let words = make.resized(whole, Type::I64, "zext");
            return field(make, words, low, ty);
        }
        48 => {
            let third = make.op("third_word", &[whole], Type::I32);
            return field(make, third, low - 64, ty);
        }
        _ if half < 32 || half < ty.width() => {
            let lowered = if low > 0 { make.with_number("lshr", whole, low.into()) } else { whole };
            return make.resized(lowered, ty, "zext");
        }
        _ if low < half => (whole, low),
        64 => (make.op("upper_half", &[whole], Type::I64), low - half),
        _ => (make.with_number("lshr", whole, 32), low - half),
    };
    let part = make.resized(part, Type::Int(half), "zext");
    field(make, part, low, ty)
}
