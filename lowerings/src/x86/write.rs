//! Writes out the instructions of a cover. Each node is *represented* by a list of units: in each lane it is poison,
//! or those are its bits. Gathers, `part`, `pair` and `widen` only rearrange such lists.

use super::code::{Unit, Virtual, bits_of};
use super::lanes::{Gather, Holder, Lanes, Part};
use super::mover::Mover;
use super::repeat::Lanewise;
use super::scalars::Given;
use crate::error::CompileError;
use crate::matcher::Match;
use smallvec::SmallVec;
use std::rc::Rc;
use truelow_core::bits::Bits;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::rule::{Instance, RuleNodeKind};
use truelow_core::types::Type;
use truelow_semantics::x86::Class;

/// The lanes of a value, one after another. One lane serves for any number.
#[derive(Clone, Default)]
pub struct Value {
    pub units: Rc<[Unit]>,
    /// The units of a lane.
    pub size: usize,
    /// The units are bits, and a lane is one of them.
    pub is_mask: bool,
    /// For memory: how many stores have made it.
    pub stores: usize,
}

impl Value {
    pub fn new(ty: Type, units: Rc<[Unit]>) -> Self {
        Self { units, size: ty.width().div_ceil(8) as usize, is_mask: ty.width() == 1, stores: 0 }
    }

    fn constant(ty: Type, bits: &Bits) -> Self {
        let bytes = bits.zero_extend(bits.width().max(ty.width())).bytes();
        Self::new(ty, bytes.into_iter().map(Unit::Constant).collect())
    }

    pub fn count(&self) -> usize {
        self.units.len().checked_div(self.size).unwrap_or(1)
    }

    pub fn lane(&self, lane: usize) -> &[Unit] {
        &self.units[if self.units.len() == self.size { 0 } else { lane * self.size }..][..self.size]
    }

    /// A gather counts through the lanes that the node had before it was rewritten, which may have left only one.
    fn bit(&self, low: u32) -> Unit {
        let at = |index: u32| self.units[index as usize % self.units.len()];
        if self.is_mask { at(low) } else { at(low / 8).bit(low as usize % 8) }
    }
}

pub struct Writer<'a> {
    pub mover: Mover<'a>,
    pub lanes: &'a Lanes,
    /// The register of each carrier of the arguments, and those of the two addresses.
    pub carriers: Vec<Virtual>,
    pub frame: Virtual,
    pub table: Virtual,
    pub values: Vec<Value>,
}

/// Whether one operand of one instruction is all that sees node `spare`, so that its bits need not be settled.
fn is_seen_once(instance: &Instance, spare: usize) -> bool {
    let is_parent = |kind: &RuleNodeKind| matches!(kind, RuleNodeKind::Pair { high, .. } if *high == spare);
    let Some(parent) = instance.nodes.iter().position(|node| is_parent(&node.kind)) else { return false };
    let sightings = instance.replacement().map(|(_, node)| match &node.kind {
        RuleNodeKind::Op { args, .. } => args.iter().filter(|arg| **arg == parent).count(),
        RuleNodeKind::Word { pair: low @ high, .. } | RuleNodeKind::Pair { low, high } => {
            2 * usize::from([*low, *high].contains(&parent))
        }
        _ => 0,
    });
    instance.result != parent && sightings.sum::<usize>() == 1
}

impl Writer<'_> {
    pub fn write(&mut self, matches: &[(NodeId, Match<'_>)]) -> Result<(), CompileError> {
        let (mut matches, unused) = (matches.iter().peekable(), Value::default());
        for (id, node) in self.lanes.graph.dag.iter() {
            let value = match &node.kind {
                _ if let Some((_, found)) = matches.next_if(|(root, _)| *root == id) => self.replacement(found)?,
                NodeKind::Argument(index) => self.gather(&self.lanes.gathers[*index])?,
                NodeKind::Constant(bits) => Value::constant(node.ty, bits),
                NodeKind::Poison => Value::constant(node.ty, &Bits::zero(node.ty.width())),
                _ => unused.clone(),
            };
            self.values.push(value);
        }
        Ok(())
    }

    fn register(&self, given: Given) -> Virtual {
        match given {
            Given::Carrier(index) => self.carriers[index],
            Given::Frame => self.frame,
            Given::Table | Given::Memory => self.table,
        }
    }

    fn bit(&self, holder: Holder, low: u32) -> Unit {
        match holder {
            Holder::Given(given) => Unit::At(self.register(given), low as u16),
            Holder::Root(position) => self.values[self.lanes.roots[position].index()].bit(low),
        }
    }

    /// The bytes of `parts`, if each is whole bytes of its holder.
    fn whole_bytes(&self, parts: &[Part], poison: Unit, into: &mut Vec<Unit>) -> Option<()> {
        for (index, part) in parts.iter().enumerate() {
            let width = match part {
                Part::Of { holder: Holder::Root(position), low, width } => {
                    let value = &self.values[self.lanes.roots[*position].index()];
                    (low % 8 == 0 && !value.is_mask).then_some(())?;
                    let bytes = *low as usize / 8..(low + width).div_ceil(8) as usize;
                    match value.units.get(bytes.clone()) {
                        Some(units) => into.extend_from_slice(units),
                        None => into.extend(bytes.map(|at| value.units[at % value.units.len()])),
                    }
                    *width
                }
                Part::Of { holder, low, width } => {
                    (low % 8 == 0).then_some(())?;
                    into.extend((*low..low + width).step_by(8).map(|low| self.bit(*holder, low)));
                    *width
                }
                Part::Constant(bits) => {
                    into.extend(bits.bytes().into_iter().map(Unit::Constant));
                    bits.width()
                }
                Part::Poison(width) => {
                    into.extend(std::iter::repeat_n(poison, width.div_ceil(8) as usize));
                    *width
                }
            };
            (width % 8 == 0 || index + 1 == parts.len()).then_some(())?;
        }
        Some(())
    }

    fn bits(&self, parts: &[Part], poison: Unit) -> Vec<Unit> {
        let mut bits = Vec::new();
        for part in parts {
            match part {
                Part::Of { holder, low, width } => bits.extend((*low..low + width).map(|low| self.bit(*holder, low))),
                Part::Constant(value) => {
                    bits.extend(&bits_of(&Value::constant(Type::I8, value).units)[..value.width() as usize])
                }
                Part::Poison(width) => bits.extend(std::iter::repeat_n(poison, *width as usize)),
            }
        }
        bits
    }

    /// Bytes that start with these bits, in registers, so that the spare bits are the same for every reader.
    fn packed(&mut self, bits: &[Unit], size: usize, into: &mut Vec<Unit>) -> Result<(), CompileError> {
        let end = into.len() + size;
        for word in bits.chunks(64) {
            let register = self.mover.fetch(Class::General, word)?.source.register();
            into.extend(register.map_or([Unit::Open; 8], |register| self.mover.code.expose(register)));
        }
        into.resize(end, Unit::Constant(0));
        Ok(())
    }

    pub fn bytes(
        &mut self,
        parts: &[Part],
        size: usize,
        poison: Unit,
        into: &mut Vec<Unit>,
    ) -> Result<(), CompileError> {
        let start = into.len();
        if self.whole_bytes(parts, poison, into).is_none() {
            into.truncate(start);
            self.packed(&self.bits(parts, poison), size, into)?;
        }
        into.resize(start + size, Unit::Open);
        Ok(())
    }

    /// Poison becomes zero, since all the readers of a value must see the same bits.
    fn gather(&mut self, Gather { ty, lanes }: &Gather) -> Result<Value, CompileError> {
        let mut units = Vec::with_capacity(lanes.len() * ty.width().div_ceil(8) as usize);
        for parts in lanes {
            match ty.width() {
                1 => units.push(self.bits(parts, Unit::Constant(0)).first().copied().unwrap_or(Unit::Open)),
                width => self.bytes(parts, width.div_ceil(8) as usize, Unit::Constant(0), &mut units)?,
            }
        }
        Ok(Value::new(*ty, units.into()))
    }

    fn replacement(&mut self, found: &Match<'_>) -> Result<Value, CompileError> {
        let instance = found.firing.instance();
        let mut values = SmallVec::<[SmallVec<[Value; 1]>; 12]>::with_capacity(instance.nodes.len());
        values.resize_with(instance.root + 1, SmallVec::new);
        for (index, step) in instance.replacement() {
            let (ty, size) = (step.ty, step.ty.width().div_ceil(8) as usize);
            let value = match &step.kind {
                RuleNodeKind::Register(bound) => self.values[found.bound[*bound].index()].clone(),
                RuleNodeKind::Literal(bits) => Value::constant(ty, bits),
                RuleNodeKind::Computed(formula) => Value::constant(ty, &found.compute(formula, &self.lanes.graph)),
                RuleNodeKind::Spare => {
                    let unit = if is_seen_once(instance, index) { Unit::Open } else { Unit::Constant(0) };
                    Value::new(ty, std::iter::repeat_n(unit, size).collect())
                }
                RuleNodeKind::Word { pair, index } => {
                    let (whole, index) = (&values[*pair][0], *index as usize);
                    let lanes = whole.units.chunks(whole.size);
                    Value::new(
                        ty,
                        match ty {
                            Type::Mask => lanes.map(|lane| lane[index / 8].bit(index % 8)).collect(),
                            _ => lanes.flat_map(|lane| &lane[index * size..][..size]).copied().collect(),
                        },
                    )
                }
                RuleNodeKind::Pair { low, high } => {
                    let (low, high, mut units) = (&values[*low][0], &values[*high][0], Vec::new());
                    for lane in 0..low.count().max(high.count()) {
                        if low.is_mask {
                            self.packed(low.lane(lane), size, &mut units)?;
                        } else {
                            let is_idle = low.lane(lane).iter().all(|unit| *unit == Unit::Open);
                            units.extend(
                                low.lane(lane)
                                    .iter()
                                    .chain(high.lane(lane))
                                    .map(|unit| if is_idle { Unit::Open } else { *unit }),
                            );
                        }
                    }
                    Value::new(ty, units.into())
                }
                RuleNodeKind::Output { instruction, index } => values[*instruction][*index].clone(),
                RuleNodeKind::Op { op, args, .. } => {
                    let args: SmallVec<[&Value; 5]> = args.iter().map(|arg| &values[*arg][0]).collect();
                    let results = Lanewise::new(op, &args, &found.firing.rule).write(&mut self.mover)?;
                    drop(args);
                    values.push(results);
                    continue;
                }
                RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf => unreachable!("leaves stand only in patterns"),
            };
            values.push([value].into());
        }
        Ok(values.swap_remove(instance.result).swap_remove(0))
    }
}
