//! The allocator's hooks: x86's registers, and for each instruction the form that needs the fewest copies.
//!
//! A value that is in memory is used from there where the form allows it. Only registers that the caller does not keep
//! are used.

use super::code::Machine;
use super::copies::{Copier, number, operand};
use super::table::Table;
use crate::error::CompileError;
use crate::machine::{
    Bank, Constant, InstId, Kind, LaneOpcode, Location, Operand as Source, Overflow, RegClass, VReg, WriteMask,
};
use crate::regalloc::{Constraint, Constraints, Hooks, Preference, Registers, ResultConstraint};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_semantics::x86::form::{Form, Slot};
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::{Class, Instruction, Masking, Operand, SCRATCH};

/// The form that selection chose, in place of a position among its instruction's forms.
const SELECTED: usize = usize::MAX;

pub struct Encoder<'a> {
    pub machine: &'a Machine<'a>,
    pub table: &'a Table,
    pub constants: &'a [u8],
}

fn registers_of(class: Class) -> RegClass {
    let (first, end) = match class {
        // k0 cannot be a mask.
        Class::Mask => (1, 8),
        Class::Mmx => (0, 8),
        _ => (0, 16),
    };
    RegClass { first: class.register(first), end: class.register(end), step: 1 }
}

pub fn banks() -> [Bank; 4] {
    let named = [("vector", Class::Vector), ("scalar", Class::General), ("mask", Class::Mask), ("vector", Class::Mmx)];
    named.map(|(name, class)| Bank {
        name,
        class: registers_of(class),
        width: 1,
        pair_step: 1,
        overflow: Overflow::Stack,
    })
}

pub fn allocatable() -> Vec<bool> {
    let is_allocatable = |register: u16| register >= Class::Vector.register(0) || SCRATCH.contains(&number(register));
    (0..=Class::Flags.register(0)).map(is_allocatable).collect()
}

fn class_of(slot: &Slot) -> RegClass {
    slot.fixed.map_or(registers_of(slot.class), |number| RegClass::exactly(slot.class.register(number), 1))
}

/// The position of the source that a masked result merges with.
fn merged_with(opcode: &LaneOpcode) -> Option<usize> {
    (opcode.mask == WriteMask::Merging).then(|| opcode.form.sources.len() + 1)
}

/// The source that stands at `position`, and the reverse.
fn swapped(position: usize, swaps: bool) -> usize {
    if position < 2 && swaps { 1 - position } else { position }
}

impl Encoder<'_> {
    fn form(&self, id: InstId, position: usize) -> &Arc<Form> {
        let selected = &self.machine[id].opcode.form;
        if position == SELECTED { selected } else { &self.table.forms(&selected.op)[position].form }
    }

    fn is_in_register(&self, value: VReg, class: Class, registers: &Registers<'_>) -> bool {
        registers.find(&[value], registers_of(class)).is_some()
    }

    fn can_read_memory(&self, form: &Form, position: usize, value: VReg, registers: &Registers<'_>) -> bool {
        let info = &self.machine[value];
        let is_in_memory = registers.is_in_slot(value) || matches!(info.constant, Some(Constant::Table(_)));
        let kept = if info.kind == Kind::Mask { 2 } else { info.bytes };
        form.memory == Some(position) && is_in_memory && form.sources[position].bits <= 8 * kept
    }

    /// Twice the copies that this form takes, and one more if its result misses its hint. `None` if it will not do.
    fn cost(&self, id: InstId, form: &Form, swaps: bool, registers: &Registers<'_>) -> Option<usize> {
        let sources = self.machine.sources(id);
        let source = |position: usize| sources[swapped(position, swaps)];
        let old = merged_with(&self.machine[id].opcode).map(|position| sources[position]);
        if form.tied.zip(old).is_some_and(|(tied, old)| source(tied) != old) {
            return None;
        }
        let own = old.or(form.tied.map(source)).and_then(|source| source.register());
        let is_loaded = |position: &usize| {
            source(*position).register().is_some_and(|value| {
                Some(value) != own
                    && form.sources[*position].class != Class::Flags
                    && !self.is_in_register(value, form.sources[*position].class, registers)
                    && !self.can_read_memory(form, *position, value, registers)
            })
        };
        let loads = (0..form.sources.len()).filter(is_loaded).count();
        let Some(own) = own else { return Some(2 * loads) };
        let place = registers.find(&[own], registers_of(form.results[0].class)).map(|(register, _)| register);
        let is_copied = place.is_none() || !registers.dies(own);
        let hint = self.machine.defs(id).next().and_then(|result| registers.hinted(result));
        Some(2 * (loads + usize::from(is_copied)) + usize::from(hint.is_some() && hint != place))
    }

    /// The position of the best form, and whether the first two sources change places.
    fn cheapest(&self, id: InstId, registers: &Registers<'_>) -> (usize, bool) {
        let LaneOpcode { form: selected, mask, keeps_upper_lanes, .. } = &self.machine[id].opcode;
        if *keeps_upper_lanes || !selected.op.commutes && selected.tied.is_none() {
            return (SELECTED, false);
        }
        let can_swap = selected.op.commutes && self.machine.sources(id)[1].register().is_some();
        let mut best = (usize::MAX, (SELECTED, false));
        for (position, form) in self.table.forms(&selected.op).iter().map(|traced| &traced.form).enumerate() {
            if form.lanes != selected.lanes || *mask != WriteMask::None && form.mask_unit != selected.mask_unit {
                continue;
            }
            for swaps in [false, true].into_iter().take(1 + usize::from(can_swap)) {
                match self.cost(id, form, swaps, registers) {
                    Some(0) => return (position, swaps),
                    Some(cost) if cost < best.0 => best = (cost, (position, swaps)),
                    _ => {}
                }
            }
        }
        best.1
    }

    fn constraint(&self, form: &Form, position: usize, value: VReg, registers: &Registers<'_>) -> Constraint {
        let slot = &form.sources[position];
        if slot.class == Class::Flags {
            return Constraint::None;
        }
        let is_from_memory = form.memory == Some(position) && form.flags.has(FormatFlag::Memory)
            || self.can_read_memory(form, position, value, registers)
                && !self.is_in_register(value, slot.class, registers);
        if is_from_memory { Constraint::Memory } else { Constraint::In(class_of(slot)) }
    }
}

impl Hooks for Encoder<'_> {
    type Inst = Instruction;

    fn preference(&self, id: InstId, source: usize) -> Option<Preference> {
        let opcode = &self.machine[id].opcode;
        if merged_with(opcode).or(opcode.form.tied) == Some(source) {
            return Some(Preference::LikeResult);
        }
        let slot = opcode.form.sources.get(source).filter(|slot| slot.class != Class::Flags)?;
        Some(Preference::Register(slot.class.register(slot.fixed?)))
    }

    fn constraints(&self, id: InstId, registers: &Registers<'_>) -> Option<Constraints> {
        let opcode = &self.machine[id].opcode;
        if opcode.is_branch {
            return None;
        }
        let (position, swaps) = self.cheapest(id, registers);
        let (form, operands, old) = (self.form(id, position), self.machine.sources(id), merged_with(opcode));
        let mut sources: SmallVec<[Constraint; 6]> = smallvec![Constraint::None; operands.len()];
        for at in (0..form.sources.len()).filter(|at| old.is_none() || form.tied != Some(*at)) {
            if let Some(value) = operands[swapped(at, swaps)].register() {
                sources[swapped(at, swaps)] = self.constraint(form, at, value, registers);
            }
        }
        if opcode.mask != WriteMask::None {
            sources[form.sources.len()] = Constraint::In(registers_of(Class::Mask));
        }
        if let Some(old) = old {
            sources[old] = Constraint::In(registers_of(Class::Vector));
        }
        let tied = old.or(form.tied.map(|at| swapped(at, swaps)));
        let result = |slot: &Slot| ResultConstraint::within(class_of(slot)).filter(|_| slot.class != Class::Flags);
        let results = form.results.iter().map(result).collect();
        Some(Constraints { form: position, swaps, sources, results, tied, ..Constraints::default() })
    }

    fn instruction(
        &self,
        id: InstId,
        constraints: &Constraints,
        results: &[Option<u16>],
        places: &[Option<Location>],
    ) -> Instruction {
        let (form, operands) = (self.form(id, constraints.form), self.machine.sources(id));
        let results: SmallVec<[u8; 2]> = results.iter().map(|register| register.map_or(0, number)).collect();
        let source = |(at, slot): (usize, &Slot)| {
            let index = swapped(at, constraints.swaps);
            match (operands[index], places[index]) {
                _ if form.tied == Some(at) => Operand::Register(results[0]),
                (Source::Registers(values, _), Some(place)) => operand(&self.machine[values[0]], place),
                (Source::Immediate(value), _) => Operand::Immediate(value),
                (Source::Frame(offset), _) => Operand::Stack(offset),
                (Source::Table(offset), _) => Operand::Constants(offset),
                (Source::Registers(..) | Source::Undefined, _) => Operand::Register(number(class_of(slot).first)),
            }
        };
        let sources = form.sources.iter().enumerate().map(source).collect();
        let masking = match (self.machine[id].opcode.mask, places.get(form.sources.len())) {
            (mask @ (WriteMask::Zeroing | WriteMask::Merging), Some(Some(Location::Register(register)))) => {
                let zeroes = mask == WriteMask::Zeroing && form.results[0].class != Class::Mask;
                Some(Masking { register: number(*register), zeroes })
            }
            _ => None,
        };
        Instruction { form: form.clone(), results, sources, masking }
    }

    fn copy(
        &self,
        value: VReg,
        from: Location,
        to: Location,
        emit: &mut dyn FnMut(Instruction),
    ) -> Result<(), CompileError> {
        Copier { table: self.table, constants: self.constants }.copy(&self.machine[value], from, to).map(emit)
    }
}
