//! Splits each address into a constant, which an access can hold as its offset, and the rest.
//!
//! The rest is computed where the address was, and the constant is added in the block of the access. So accesses to one
//! array share a register, however far out of a loop their addresses were hoisted. Sums wrap, and lose their flags.

use crate::passes::import::Importer;
use rustc_hash::FxHashMap;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::operation::Flags;
use truelow_core::types::Type;

/// Two rests of one name have one value.
pub type Name = u64;
const NOTHING: Name = Name::MAX;

/// How the rest of a node comes from the rests of its operands.
#[derive(Clone, Copy)]
enum Recipe {
    Zero,
    Same(NodeId),
    Sum(NodeId, NodeId),
    /// This operation with a constant.
    Scaled(&'static str, NodeId, u64),
    /// This extension of a whole node.
    Extended(&'static str, NodeId),
}

#[derive(Clone, Copy)]
pub struct Split {
    pub rest: Name,
    pub constant: i64,
    /// How many low bits of the rest are surely 0.
    pub zeros: u32,
    recipe: Recipe,
}

#[derive(Default)]
pub struct Addresses {
    splits: FxHashMap<NodeId, Split>,
    names: FxHashMap<(&'static str, u32, Name, Name), Name>,
    /// In the new graph, the rest of each node that has a constant.
    rests: FxHashMap<NodeId, NodeId>,
}

fn has_flag(flags: Flags, name: &str) -> bool {
    Flags::named(name).is_some_and(|flag| flags.contains(flag))
}

fn number(dag: &Dag, id: NodeId) -> Option<u64> {
    dag[id].as_const().map(|bits| bits.low() as u64)
}

/// The operation, its flags and its operands, if it is one through which a constant may pass.
fn linear(node: &Node) -> Option<(&'static str, Flags, &[NodeId])> {
    let NodeKind::Op { op, flags, args } = &node.kind else { return None };
    let name = match &op.name[..] {
        "or" if has_flag(*flags, "disjoint") => "or",
        "advance" => "add",
        name => ["add", "shl", "mul", "sext", "zext"].into_iter().find(|known| *known == name)?,
    };
    matches!(node.ty, Type::I32 | Type::I64).then_some((name, *flags, &args[..args.len().min(2)]))
}

/// An extension of `value` as the same or the other one of a smaller value, plus a constant.
fn extension(dag: &Dag, name: &'static str, flags: Flags, value: NodeId) -> Option<(&'static str, NodeId, i64)> {
    let (inner, inner_flags, &[smaller, addend]) = linear(&dag[value])? else { return None };
    let addend = number(dag, addend).filter(|_| dag[value].ty == Type::I32)? as u32;
    let name = match (name, inner) {
        (_, "or") => name,
        ("zext", "add") if inner_flags.contains(Flags::NUW) => name,
        (_, "add") if inner_flags.contains(Flags::NSW) && (name == "sext" || has_flag(flags, "nneg")) => "sext",
        _ => return None,
    };
    Some((name, smaller, if name == "sext" { (addend as i32).into() } else { addend.into() }))
}

impl Addresses {
    pub fn new(dag: &Dag, mut pending: Vec<NodeId>) -> Self {
        let mut is_needed = vec![false; dag.count()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_needed[id.index()], true) {
                pending.extend(linear(&dag[id]).into_iter().flat_map(|(.., args)| args));
            }
        }
        let mut addresses = Self::default();
        for (id, node) in dag.iter().filter(|(id, _)| is_needed[id.index()]) {
            if let Some(split) = addresses.split(dag, node) {
                let constant = if node.ty == Type::I32 { (split.constant as i32).into() } else { split.constant };
                addresses.splits.insert(id, Split { constant, ..split });
            }
        }
        addresses
    }

    fn whole(id: NodeId) -> Split {
        Split { rest: id.index() as Name, constant: 0, zeros: 0, recipe: Recipe::Same(id) }
    }

    pub fn of(&self, id: NodeId) -> Split {
        self.splits.get(&id).copied().unwrap_or(Self::whole(id))
    }

    fn name(&mut self, operation: &'static str, ty: Type, first: Name, second: Name) -> Name {
        let next = (1 << 32) + self.names.len() as Name;
        *self.names.entry((operation, ty.width(), first, second)).or_insert(next)
    }

    fn split(&mut self, dag: &Dag, node: &Node) -> Option<Split> {
        if let Some(bits) = node.as_const() {
            return Some(Split { rest: NOTHING, constant: bits.low() as i64, zeros: 64, recipe: Recipe::Zero });
        }
        let (name, flags, args) = linear(node)?;
        Some(match (name, args) {
            ("add" | "or", &[a, b]) => {
                let (first, second) = (self.of(a), self.of(b));
                let (rest, recipe) = match (first.rest, second.rest) {
                    (rest, NOTHING) => (rest, Recipe::Same(a)),
                    (NOTHING, rest) => (rest, Recipe::Same(b)),
                    (first, second) => (self.name("add", node.ty, first, second), Recipe::Sum(a, b)),
                };
                let constant = first.constant.wrapping_add(second.constant);
                Split { rest, constant, zeros: first.zeros.min(second.zeros), recipe }
            }
            ("shl" | "mul", &[a, b]) => {
                let (scaled, by) = (self.of(a), number(dag, b).filter(|by| name == "mul" || *by < 32)?);
                let factor = if name == "shl" { 1 << by } else { by as i64 };
                Split {
                    rest: self.name("mul", node.ty, scaled.rest, factor as Name),
                    constant: scaled.constant.wrapping_mul(factor),
                    zeros: (scaled.zeros + factor.trailing_zeros()).min(64),
                    recipe: Recipe::Scaled(name, a, by),
                }
            }
            (_, &[value]) => {
                let (name, value, constant) = extension(dag, name, flags, value).unwrap_or((name, value, 0));
                let inner = Some(self.of(value)).filter(|it| it.constant == 0).unwrap_or(Self::whole(value));
                let rest = self.name(name, node.ty, inner.rest, dag[value].ty.width().into());
                Split { rest, constant, zeros: inner.zeros, recipe: Recipe::Extended(name, value) }
            }
            _ => return None,
        })
    }

    fn rest(&self, importer: &mut Importer<'_>, id: NodeId) -> NodeId {
        match (self.of(id), self.rests.get(&id)) {
            (Split { rest: NOTHING, .. }, _) => importer.make.number(importer.cfg.dag[id].ty, 0),
            (_, Some(rest)) => importer.linked(*rest),
            (_, None) => importer.image(id),
        }
    }

    /// Makes the rest of a node where the node itself is made.
    pub fn import(&mut self, importer: &mut Importer<'_>, id: NodeId) {
        let Some(split) = self.splits.get(&id).filter(|it| it.constant != 0) else { return };
        let ty = importer.cfg.dag[id].ty;
        let rest = match split.recipe {
            Recipe::Zero => return,
            Recipe::Same(other) => self.rest(importer, other),
            Recipe::Sum(a, b) => {
                let args = [a, b].map(|it| self.rest(importer, it));
                importer.make.op("add", &args, ty)
            }
            Recipe::Scaled(name, value, by) => {
                let value = self.rest(importer, value);
                importer.make.with_number(name, value, by.into())
            }
            Recipe::Extended(name, value) => {
                let value = importer.image(value);
                importer.make.op(name, &[value], ty)
            }
        };
        self.rests.insert(id, rest);
    }

    /// The rest of `address`, plus `constant`.
    pub fn displaced(&self, importer: &mut Importer<'_>, address: NodeId, constant: i64) -> NodeId {
        let rest = self.rest(importer, address);
        importer.make.with_number("add", rest, constant as u128)
    }
}
