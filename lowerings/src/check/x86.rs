//! What x86's instructions do to the registers, for the checker of the allocation.

use super::allocation::{Contents, Held, Semantics, State, Writes};
use crate::machine::{Constant, InstId, LaneOpcode, Location, MachineFunction, Operand as Source, VReg, WriteMask};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use truelow_semantics::x86::form::Slot;
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::{Class, Instruction, Operand, SCRATCH};

#[rustfmt::skip]
const COPIES: [&str; 16] = [
    "movl", "movq", "movq_store", "vmovaps", "vmovups", "vmovq", "vmovups_storei128", "vmovups_storei256",
    "vmovups_storei512", "kmovw", "kmovq", "kmovw_store", "kmovq_store", "movq_mmx", "movq_store_mmx", "vxorps",
];

pub struct X86Semantics<'a> {
    function: &'a MachineFunction<'a, LaneOpcode>,
    table: &'a [u8],
    /// The constant at each offset of the table.
    constants: FxHashMap<u32, VReg>,
}

impl<'a> X86Semantics<'a> {
    pub fn new(function: &'a MachineFunction<'a, LaneOpcode>, table: &'a [u8]) -> Self {
        let offset = |(value, info): (u32, &crate::machine::VRegInfo)| match info.constant {
            Some(Constant::Table(offset)) => Some((offset, VReg(value))),
            _ => None,
        };
        Self { function, table, constants: (0..).zip(&function.vregs).filter_map(offset).collect() }
    }

    fn held(&self, value: VReg) -> Held {
        let info = &self.function[value];
        let is_zero = |offset: u32| self.table[offset as usize..][..info.bytes as usize].iter().all(|byte| *byte == 0);
        match info.constant {
            Some(Constant::Bits(bits)) => Held::Bits(bits),
            Some(Constant::Table(offset)) if is_zero(offset) => Held::Bits(0),
            _ => Held::Value(value, 0),
        }
    }

    fn read(&self, state: &State, slot: &Slot, operand: Operand) -> Option<Held> {
        match operand {
            Operand::Register(number) => state.register(slot.class.register(number)),
            Operand::Immediate(value) if slot.bits <= 64 => {
                Some(Held::Bits(value as u64 & u64::MAX >> (64 - slot.bits)))
            }
            Operand::Immediate(_) => None,
            Operand::Stack(offset) => state.load(offset, slot.bits.div_ceil(8)),
            Operand::Constants(offset) => {
                let value =
                    self.constants.get(&offset).filter(|value| slot.bits <= 8 * self.function[**value].bytes)?;
                Some(self.held(*value))
            }
        }
    }

    fn is_read(&self, state: &State, slot: &Slot, found: Operand, meant: &Source) -> bool {
        match *meant {
            Source::Registers(values, _) => self.read(state, slot, found) == Some(self.held(values[0])),
            Source::Immediate(value) => found == Operand::Immediate(value),
            Source::Frame(offset) => found == Operand::Stack(offset),
            Source::Table(offset) => found == Operand::Constants(offset),
            Source::Undefined => true,
        }
    }

    fn is_masked(&self, state: &State, found: &Instruction, meant: &LaneOpcode, extra: &[Source]) -> bool {
        let Some(masking) = found.masking else { return meant.mask == WriteMask::None };
        let holds = |class: Class, number: u8, source: &Source| {
            source.register().is_some_and(|value| state.register(class.register(number)) == Some(self.held(value)))
        };
        let keeps = match (meant.mask, extra) {
            (WriteMask::Zeroing, [_]) => masking.zeroes || found.form.results[0].class == Class::Mask,
            (WriteMask::Merging, [_, old]) => !masking.zeroes && holds(Class::Vector, found.results[0], old),
            _ => false,
        };
        keeps && found.form.mask_unit == meant.form.mask_unit && holds(Class::Mask, masking.register, &extra[0])
    }
}

/// Whether each operand is where the form can have it.
fn is_encodable(Instruction { form, results, sources, .. }: &Instruction) -> bool {
    let is_placed = |index: usize| match (sources[index], form.sources[index].fixed) {
        (operand, Some(number)) => operand == Operand::Register(number),
        (operand, _) if form.tied == Some(index) => operand == Operand::Register(results[0]),
        (Operand::Stack(_) | Operand::Constants(_), _) => {
            form.memory == Some(index) || form.flags.has(FormatFlag::Address)
        }
        _ => true,
    };
    sources.len() == form.sources.len()
        && results.len() == form.results.len()
        && (0..sources.len()).all(is_placed)
        && form.results.iter().zip(results).all(|(slot, number)| slot.fixed.is_none_or(|fixed| fixed == *number))
}

impl Semantics for X86Semantics<'_> {
    type Inst = Instruction;

    fn may_write(&self, register: u16) -> bool {
        register >= Class::Vector.register(0) || SCRATCH.contains(&(register as u8))
    }

    fn contents(&self, value: VReg, _: Location) -> Contents {
        smallvec![self.held(value)]
    }

    fn selected(&self, state: &mut State, found: &Instruction, meant: InstId) -> Option<Writes> {
        let (form, opcode) = (&found.form, &self.function[meant].opcode);
        let is_same = form.op == opcode.form.op
            && form.lanes == opcode.form.lanes
            && (!opcode.keeps_upper_lanes || form.merged == opcode.form.merged)
            && !opcode.is_branch
            && is_encodable(found);
        let (sources, extra) = self.function.sources(meant).split_at(opcode.form.sources.len());
        let reads_in_order = |swap: usize| {
            (0..found.sources.len()).all(|index| {
                let wanted = &sources[if index < 2 { index ^ swap } else { index }];
                self.is_read(state, &form.sources[index], found.sources[index], wanted)
            })
        };
        let may_swap = form.op.commutes && !opcode.keeps_upper_lanes;
        if !is_same || !(reads_in_order(0) || may_swap && reads_in_order(1)) {
            return None;
        }
        if !self.is_masked(state, found, opcode, extra) {
            return None;
        }
        let mut writes = Writes::new();
        if form.writes_flags() {
            writes.push((Class::Flags.register(0), None));
        }
        for ((slot, number), value) in form.results.iter().zip(&found.results).zip(self.function.defs(meant)) {
            writes.push((slot.class.register(*number), Some(Held::Value(value, 0))));
        }
        Some(writes)
    }

    fn copy(&self, state: &mut State, found: &Instruction) -> Option<Writes> {
        let Instruction { form, results, sources, masking } = found;
        let (slot, from) = (form.sources.last()?, *sources.last()?);
        if !COPIES.contains(&&form.op.name[..]) || masking.is_some() {
            return None;
        }
        let is_cleared = form.op.name == "vxorps";
        let held =
            if is_cleared { Some(Held::Bits(0)).filter(|_| sources[0] == from) } else { self.read(state, slot, from) }?;
        let is_whole = match held {
            Held::Value(value, _) => slot.bits >= 8 * self.function[value].bytes,
            Held::Bits(bits) => slot.bits >= 64 || bits >> slot.bits == 0,
        };
        match (&results[..], sources[0]) {
            _ if !is_whole => None,
            ([number], _) => Some(smallvec![(slot.class.register(*number), Some(held))]),
            (_, Operand::Stack(offset)) => state.store(offset, slot.bits / 8, held).map(|()| Writes::new()),
            _ => None,
        }
    }

    fn show(&self, instruction: &Instruction) -> String {
        let mut text = String::new();
        instruction.print(&mut text, "table");
        text
    }
}
