//! What x86's instructions do to the registers, for the checker of the allocation.

use super::allocation::{Contents, Held, Semantics, State, Writes};
use crate::machine::x86::{
    Address, Base, Defined, LaneOpcode, OperandClass, Place, Placed, Template, WriteMask, X86Opcode,
};
use crate::machine::{Anchor, Constant, InstId, Location, MachineFunction, Operand, VReg};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;
use truelow_semantics::x86::form::Slot;
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::{Class, RSP, SCRATCH};

const FLAGS: u16 = Class::Flags.register(0);

pub struct X86Semantics<'a> {
    function: &'a MachineFunction<'a, X86Opcode>,
    table: &'a [u8],
    constants: FxHashMap<Constant, VReg>,
}

pub fn show_placed(placed: &Placed) -> String {
    match placed {
        Placed::Defined(Defined { form, results, sources, .. }) => {
            format!("{:?} = {} {sources:?}", &results[..form.results.len()], form.mnemonic)
        }
        Placed::Template(template, registers) => {
            format!("{} on {registers:?}", if template.call().is_some() { "call" } else { "template" })
        }
    }
}

/// The offset of the slot at `address`. The caller's are above the return address, and the function's own below it.
fn slot_at(address: Address) -> Option<i32> {
    let anchor = if address.offset > 0 { Anchor::Entry } else { Anchor::Frame };
    (address.base == Base::Anchor(anchor) && address.index.is_none()).then_some(address.offset)
}

impl<'a> X86Semantics<'a> {
    pub fn new(function: &'a MachineFunction<'a, X86Opcode>, table: &'a [u8]) -> Self {
        let constants = (0..).zip(&function.vregs).filter_map(|(value, info)| Some((info.constant?, VReg(value))));
        Self {
            function,
            table,
            constants: constants.filter(|(constant, _)| !matches!(constant, Constant::Bits(_))).collect(),
        }
    }

    #[inline]
    fn held(&self, value: VReg) -> Held {
        let info = &self.function[value];
        let is_zero = |offset: u32| self.table[offset as usize..][..info.bytes as usize].iter().all(|byte| *byte == 0);
        match info.constant {
            Some(Constant::Bits(bits)) => Held::Bits(bits),
            Some(Constant::Table(offset)) if is_zero(offset) => Held::Bits(0),
            _ => Held::Value(value, 0),
        }
    }

    #[inline]
    fn holds(&self, state: &State, class: Class, number: u8, source: &Operand) -> bool {
        source.register().is_some_and(|value| state.register(class.register(number)) == Some(self.held(value)))
    }

    fn read(&self, state: &State, slot: &Slot, place: Place) -> Option<Held> {
        let constant = match place {
            Place::Register(number) => return state.register(slot.class.register(number)),
            Place::Immediate(value) => {
                return (slot.bits <= 64).then(|| Held::Bits(value as u64 & u64::MAX >> (64 - slot.bits)));
            }
            Place::Memory(Address { base: Base::Anchor(Anchor::Table), index: None, offset }) => {
                Constant::Table(offset as u32)
            }
            Place::Memory(Address { base: Base::Anchor(entry @ Anchor::Got(_)), index: None, offset: 0 }) => {
                Constant::Address(entry, 0)
            }
            Place::Memory(address) => return state.load(slot_at(address)?, slot.bits.div_ceil(8)),
        };
        self.constants
            .get(&constant)
            .filter(|value| slot.bits <= 8 * self.function[**value].bytes)
            .map(|value| self.held(*value))
    }

    fn is_read(&self, state: &State, slot: &Slot, found: Place, meant: &Operand) -> bool {
        match *meant {
            Operand::Registers(values, _) => self.read(state, slot, found) == Some(self.held(values[0])),
            Operand::Immediate(value) => found == Place::Immediate(value),
            Operand::Address(..) => false,
            Operand::Undefined => !matches!(found, Place::Memory(_)),
            Operand::Long { .. } => false,
        }
    }

    /// Whether `found` is the sum of a base, an index with its shift, and an offset.
    fn is_address(&self, state: &State, found: Place, meant: &[Operand]) -> bool {
        let (Place::Memory(address), [base, index, Operand::Immediate(shift), Operand::Immediate(offset), ..]) =
            (found, meant)
        else {
            return false;
        };
        let start = match (address.base, *base) {
            (Base::Anchor(Anchor::Got(_)), _) => return false,
            (Base::Anchor(anchor), Operand::Address(meant, start)) if anchor == meant => start,
            (Base::Register(number), _)
                if *base == Operand::Undefined || self.holds(state, Class::General, number, base) =>
            {
                0
            }
            _ => return false,
        };
        let has_index = match address.index {
            Some((number, own)) => i64::from(own) == *shift && self.holds(state, Class::General, number, index),
            None => *index == Operand::Immediate(0),
        };
        has_index && i64::from(address.offset) == i64::from(start) + offset
    }

    fn is_masked(&self, state: &State, found: &Defined, meant: &LaneOpcode, extra: &[Operand]) -> bool {
        let Some(masking) = found.masking else { return meant.mask == WriteMask::None };
        let keeps = match (meant.mask, extra) {
            (WriteMask::Zeroing, [_]) => masking.zeroes || found.form.results[0].class == Class::Mask,
            (WriteMask::Merging, [_, old]) => {
                !masking.zeroes && self.holds(state, Class::Vector, found.results[0], old)
            }
            _ => false,
        };
        keeps
            && found.form.mask_unit == meant.form.mask_unit
            && self.holds(state, Class::Mask, masking.register, &extra[0])
    }

    fn defined(&self, state: &State, found: &Defined, opcode: &LaneOpcode, meant: InstId) -> Option<Writes> {
        let form = &found.form;
        let is_same = form.op == opcode.form.op
            && form.lanes == opcode.form.lanes
            && (!opcode.keeps_upper_lanes || form.merged == opcode.form.merged)
            && (opcode.folded.is_none() || std::sync::Arc::ptr_eq(form, &opcode.form))
            && !opcode.is_branch
            && is_encodable(found, opcode.folded);
        let (sources, extra) = self.function.sources(meant).split_at(opcode.form.sources.len());
        let has_address = form.flags.has(FormatFlag::Address);
        let reads_in_order = |swap: usize| {
            (0..found.sources.len()).all(|index| match index {
                0..4 if has_address => index > 0 || self.is_address(state, found.sources[0], sources),
                _ if opcode.folded == Some(index) => self.is_address(state, found.sources[index], extra),
                _ => self.is_read(
                    state,
                    &form.sources[index],
                    found.sources[index],
                    &sources[if index < 2 { index ^ swap } else { index }],
                ),
            })
        };
        let may_swap = form.op.commutes && !opcode.keeps_upper_lanes && opcode.folded.is_none();
        if !is_same
            || !(reads_in_order(0) || may_swap && reads_in_order(1))
            || !self.is_masked(state, found, opcode, extra)
        {
            return None;
        }
        let mut writes = Writes::new();
        if form.writes_flags() {
            writes.push((FLAGS, None));
        }
        for ((slot, number), value) in
            form.results.iter().zip(found.results).zip(self.function.defs(meant)).filter(|_| !opcode.updates())
        {
            writes.push((slot.class.register(number), Some(Held::Value(value, 0))));
        }
        Some(writes)
    }

    fn template(&self, state: &mut State, template: &Template, registers: &[u8], meant: InstId) -> Option<Writes> {
        let (sources, results) = registers.split_at_checked(template.sources.len())?;
        let register = |(operand, number): (&OperandClass, &u8)| {
            operand.fixed.is_none_or(|it| it == *number).then(|| operand.class.register(*number))
        };
        let (mut read, mut written) = (SmallVec::<[u16; 16]>::new(), Contents::<u16>::new());
        for source in template.sources.iter().zip(sources) {
            read.push(register(source)?);
        }
        for result in template.results.iter().zip(results) {
            written.push(register(result)?);
        }
        let values = self.function.sources(meant);
        let has_values = values.len() == read.len()
            && template
                .sources
                .iter()
                .zip(sources)
                .zip(values)
                .all(|((it, number), value)| self.holds(state, it.class, *number, value));
        let is_tied = template.tied.is_none_or(|tied| written.first() == Some(&read[tied]));
        let is_apart = |(index, register): (usize, &u16)| {
            let is_free = template.results[index].fixed.is_none();
            let is_read = read
                .iter()
                .enumerate()
                .any(|(source, own)| own == register && (index > 0 || template.tied != Some(source)));
            !(written[..index].contains(register) || template.is_early_clobber && is_free && is_read)
        };
        if !has_values
            || !is_tied
            || written.len() != template.results.len()
            || !written.iter().enumerate().all(is_apart)
        {
            return None;
        }
        if template.call().is_some() {
            SCRATCH.into_iter().for_each(|number| state.forget_all(number.into()..u16::from(number) + 1));
            state.forget_all(Class::Vector.register(0)..FLAGS);
        }
        let mut writes = Writes::new();
        writes.push((FLAGS, None));
        for (register, value) in written.iter().zip(self.function.defs(meant)) {
            writes.push((*register, Some(Held::Value(value, 0))));
        }
        Some(writes)
    }
}

/// Whether each operand is where the form can have it.
fn is_encodable(Defined { form, results, sources, .. }: &Defined, folded: Option<usize>) -> bool {
    let is_placed = |index: usize| match (sources[index], form.sources[index].fixed) {
        (place, Some(number)) => place == Place::Register(number),
        _ if folded == Some(index) => true,
        (place, _) if form.tied == Some(index) => place == Place::Register(results[0]),
        (Place::Memory(_), _) => {
            folded.is_none() && form.memory == Some(index) || index == 0 && form.flags.has(FormatFlag::Address)
        }
        _ => true,
    };
    sources.len() == form.sources.len()
        && (0..sources.len()).all(is_placed)
        && form.results.iter().zip(results).all(|(slot, number)| slot.fixed.is_none_or(|fixed| fixed == *number))
}

impl Semantics for X86Semantics<'_> {
    type Inst = Placed;

    /// The checker of the bytes sees to it that the frame saves those that a callee must keep.
    fn may_write(&self, register: u16) -> bool {
        register != RSP.into()
    }

    #[inline]
    fn contents(&self, value: VReg, _: Location) -> Contents {
        Contents::from_buf_and_len([self.held(value); 4], 1)
    }

    fn selected(&self, state: &mut State, found: &Placed, meant: InstId) -> Option<Writes> {
        match (found, &self.function[meant].opcode) {
            (Placed::Defined(found), X86Opcode::Lanes(opcode)) => self.defined(state, found, opcode, meant),
            (Placed::Template(found, registers), X86Opcode::Template(own)) if Rc::ptr_eq(found, own) => {
                self.template(state, own, registers, meant)
            }
            _ => None,
        }
    }

    fn copy(&self, state: &mut State, found: &Placed) -> Option<Writes> {
        let Placed::Defined(Defined { form, results: [number, ..], sources, masking: None }) = found else {
            return None;
        };
        let (slot, from) = (form.sources.last()?, *sources.last()?);
        let set = |held| (form.results[0].class.register(*number), Some(held));
        let held = match (&form.op.name[..], sources[0]) {
            ("xorl", Place::Register(own)) if sources[0] == from && own == *number => {
                return Some(smallvec![(FLAGS, None), set(Held::Bits(0))]);
            }
            ("vxorps", Place::Register(own)) if sources[0] == from && (form.tied.is_none() || own == *number) => {
                Held::Bits(0)
            }
            ("leaq", Place::Memory(Address { base: Base::Anchor(anchor), index: None, offset }))
                if !matches!(anchor, Anchor::Got(_)) =>
            {
                return Some(smallvec![set(self.held(*self.constants.get(&Constant::Address(anchor, offset))?))]);
            }
            (
                "movl" | "movq" | "movq_store" | "vmovaps" | "vmovups" | "vmovq" | "vmovq_storei64"
                | "vmovups_storei128" | "vmovups_storei256" | "vmovups_storei512" | "kmovw" | "kmovq" | "kmovw_store"
                | "kmovq_store" | "movq_mmx" | "movq_store_mmx",
                _,
            ) => self.read(state, slot, from)?,
            _ => return None,
        };
        let is_whole = match held {
            Held::Value(value, _) => slot.bits >= 8 * self.function[value].bytes,
            Held::Bits(bits) => slot.bits >= 64 || bits >> slot.bits == 0,
        };
        match (&form.results[..], sources[0]) {
            _ if !is_whole => None,
            ([_], _) => Some(smallvec![set(held)]),
            (_, Place::Memory(address)) => state.store(slot_at(address)?, slot.bits / 8, held).map(|()| Writes::new()),
            _ => None,
        }
    }

    fn show(&self, instruction: &Placed) -> String {
        show_placed(instruction)
    }
}
