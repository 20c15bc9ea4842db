//! What timing needs to know of an instruction: its unit and its registers.

use super::format::{Unit, unit_of};
use super::{EXEC, TTMP0};
use crate::instruction::{Instruction, Operand, slots};
use smallvec::SmallVec;
use truelow_core::types::Type;

pub type RegisterList = SmallVec<[u16; 8]>;

pub struct Footprint<'a> {
    pub unit: Unit,
    pub reads: RegisterList,
    pub writes: RegisterList,
    /// `None` for one that has no definition.
    pub instruction: Option<&'a Instruction>,
}

impl<'a> Footprint<'a> {
    pub fn of(instruction: &'a Instruction) -> Self {
        // Pushing spares so few the set-up of `collect`.
        let (mut reads, mut writes) = (RegisterList::new(), RegisterList::new());
        instruction.reads().for_each(|register| reads.push(register));
        instruction.writes().for_each(|register| writes.push(register));
        Self { unit: unit_of(instruction), reads, writes, instruction: Some(instruction) }
    }

    pub fn moving(unit: Unit, from: Option<Operand>, to: Option<Operand>) -> Self {
        let [reads, writes] = [from, to].map(|operand| operand.into_iter().flat_map(Operand::registers).collect());
        Self { unit, reads, writes, instruction: None }
    }

    pub fn reading(mut self, register: u16) -> Self {
        self.reads.push(register);
        self
    }

    /// The registers that a store of vector memory takes its data from.
    pub fn stored(&self) -> std::ops::Range<u16> {
        let is_access = matches!(self.unit, Unit::VectorMemory | Unit::Flat);
        let Some(instruction) = self.instruction.filter(|_| is_access) else { return 0..0 };
        let shown = instruction.op.parameters.iter().filter(|parameter| !parameter.ty.is_memory());
        let mut sources = shown.zip(&instruction.sources);
        let data = sources.find(|(parameter, _)| matches!(&parameter.name[..], "value" | "data"));
        // A user's store may call its data anything, and has it first.
        let first = instruction.sources.first().filter(|_| self.writes.is_empty());
        data.map(|(_, source)| source).or(first).map_or(0..0, |(operand, _)| operand.registers())
    }

    /// The scalar registers that it reads as lane masks.
    pub fn masks(&self) -> impl Iterator<Item = u16> {
        let sources =
            self.instruction.into_iter().flat_map(|it| it.sources.iter().zip(slots(&it.op).skip(it.results.len())));
        sources.filter(|(_, (ty, _))| *ty == Type::Mask).flat_map(|((operand, _), _)| operand.registers())
    }

    pub fn sets_exec(&self) -> bool {
        self.unit == Unit::Scalar && self.writes.iter().any(|register| register & !1 == EXEC)
    }
}

/// A bit for each of these that is a general scalar register or VCC.
pub fn scalar_bits(registers: impl IntoIterator<Item = u16>) -> u128 {
    registers.into_iter().filter(|register| *register < TTMP0).fold(0, |bits, register| bits | 1 << register)
}

/// The same set with both halves of each aligned pair that it touches.
pub fn whole_pairs(bits: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    let pairs = (bits | bits >> 1) & EVEN;
    pairs | pairs << 1
}
