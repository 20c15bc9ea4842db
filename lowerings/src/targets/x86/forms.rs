//! The allocator's hooks: x86's registers, and for each instruction the form that needs the fewest copies.
//!
//! A value that is in memory is used from there where the form allows it.

use super::code::Machine;
use super::copies::{Copier, number, place};
use super::table::Table;
use crate::error::CompileError;
use crate::machine::x86::{
    Action, Address, Base, Defined, LaneOpcode, OperandClass, Place, Placed, Template, WriteMask, X86Opcode,
};
use crate::machine::{Bank, Constant, InstId, Kind, Location, Operand as Source, Overflow, RegClass, VReg};
use crate::regalloc::{Constraint, Constraints, Hooks, Preference, Registers, ResultConstraint};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_semantics::x86::form::{Form, Slot};
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::{Class, Masking, RSP, SCRATCH};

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

pub const RBP: u8 = 5;

/// Those that need no prefix come first.
pub const KEPT: [u16; 6] = [3, RBP as u16, 14, 15, 12, 13];

/// Every register that a callee may change.
static CLOBBERS: std::sync::LazyLock<Vec<u16>> = std::sync::LazyLock::new(|| {
    let others = [Class::Vector, Class::Mask, Class::Mmx].into_iter().flat_map(|class| registers_of(class).starts(1));
    SCRATCH.into_iter().map(u16::from).chain(others).collect()
});

pub fn allocatable(has_frame_pointer: bool) -> Vec<bool> {
    let is_allocatable = |register: u16| register != RSP.into() && !(has_frame_pointer && register == RBP.into());
    (0..=Class::Flags.register(0)).map(is_allocatable).collect()
}

fn allowed(OperandClass { class, fixed }: OperandClass) -> RegClass {
    fixed.map_or(registers_of(class), |number| RegClass::exactly(class.register(number), 1))
}

fn template_constraints(template: &Template) -> Constraints {
    let (mut sources, mut results) = (SmallVec::new(), SmallVec::new());
    template.sources.iter().for_each(|source| sources.push(Constraint::In(allowed(*source))));
    template.results.iter().for_each(|result| results.push(ResultConstraint::within(allowed(*result))));
    Constraints {
        sources,
        results,
        tied: template.tied,
        is_early_clobber: template.is_early_clobber,
        clobbers: if matches!(template.action, Action::Call(_)) { &CLOBBERS } else { &[] },
        ..Constraints::default()
    }
}

/// The address that four sources make. A base whose bits do not matter is any register.
fn address(parts: &[Source], places: &[Option<Location>]) -> Address {
    let register =
        |part: usize| if let Some(Location::Register(register)) = places[part] { Some(number(register)) } else { None };
    let constant = |part: usize| if let Source::Immediate(value) = parts[part] { value as i32 } else { 0 };
    let (base, start) = match parts[0] {
        Source::Address(anchor, start) => (Base::Anchor(anchor), start),
        _ => (Base::Register(register(0).unwrap_or(0)), 0),
    };
    Address { base, index: register(1).map(|index| (index, constant(2) as u8)), offset: start + constant(3) }
}

fn class_of(slot: &Slot) -> RegClass {
    allowed(OperandClass { class: slot.class, fixed: slot.fixed })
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
    fn form<'f>(&'f self, selected: &'f Arc<Form>, position: usize) -> &'f Arc<Form> {
        if position == SELECTED { selected } else { &self.table.forms(&selected.op)[position].form }
    }

    fn is_in_register(&self, value: VReg, class: Class, registers: &Registers<'_>) -> bool {
        registers.find(&[value], registers_of(class)).is_some()
    }

    #[inline]
    fn can_read_memory(&self, form: &Form, position: usize, value: VReg, registers: &Registers<'_>) -> bool {
        if form.memory != Some(position) {
            return false;
        }
        let info = &self.machine[value];
        let is_in_memory = registers.is_in_slot(value) || matches!(info.constant, Some(Constant::Table(_)));
        let kept = if info.kind == Kind::Mask { 2 } else { info.bytes };
        is_in_memory && form.sources[position].bits <= 8 * kept
    }

    /// Twice the copies that this form takes, and one more if its result misses its hint. `None` if it will not do.
    fn cost(
        &self,
        id: InstId,
        opcode: &LaneOpcode,
        form: &Form,
        swaps: bool,
        registers: &Registers<'_>,
    ) -> Option<usize> {
        let sources = self.machine.sources(id);
        let source = |position: usize| sources[swapped(position, swaps)];
        let old = merged_with(opcode).map(|position| sources[position]);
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
    fn cheapest(&self, id: InstId, opcode: &LaneOpcode, registers: &Registers<'_>) -> (usize, bool) {
        let LaneOpcode { form: selected, mask, keeps_upper_lanes, folded, .. } = opcode;
        if *keeps_upper_lanes || folded.is_some() || !selected.op.commutes && selected.tied.is_none() {
            return (SELECTED, false);
        }
        let can_swap = selected.op.commutes && self.machine.sources(id)[1].register().is_some();
        let mut best = (usize::MAX, (SELECTED, false));
        for (position, form) in self.table.forms(&selected.op).iter().map(|traced| &traced.form).enumerate() {
            if form.lanes != selected.lanes || *mask != WriteMask::None && form.mask_unit != selected.mask_unit {
                continue;
            }
            for swaps in [false, true].into_iter().take(1 + usize::from(can_swap)) {
                match self.cost(id, opcode, form, swaps, registers) {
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
    type Inst = Placed;

    fn preference(&self, id: InstId, source: usize) -> Option<Preference> {
        let (tied, class, fixed) = match &self.machine[id].opcode {
            X86Opcode::Template(template) => {
                (template.tied, template.sources[source].class, template.sources[source].fixed)
            }
            X86Opcode::Lanes(opcode) => {
                // A sum by `lea` has no tie, but a loop's counter still had best stay where it is.
                let is_sum = opcode.form.flags.has(FormatFlag::Address) && opcode.form.op.memory.is_none();
                let slot = opcode.form.sources.get(source).filter(|slot| slot.class != Class::Flags);
                let tied = merged_with(opcode).or(opcode.form.tied).or(is_sum.then_some(0));
                (tied, slot.map_or(Class::Flags, |slot| slot.class), slot.and_then(|slot| slot.fixed))
            }
        };
        if tied == Some(source) {
            Some(Preference::LikeResult)
        } else {
            Some(Preference::Register(class.register(fixed?)))
        }
    }

    fn is_call(&self, id: InstId) -> bool {
        matches!(&self.machine[id].opcode, X86Opcode::Template(template) if template.call().is_some())
    }

    fn constraints(&self, id: InstId, registers: &Registers<'_>) -> Option<Constraints> {
        let opcode = match &self.machine[id].opcode {
            X86Opcode::Template(template) => return Some(template_constraints(template)),
            X86Opcode::Lanes(opcode) if opcode.is_branch => return None,
            X86Opcode::Lanes(opcode) => opcode,
        };
        let (position, swaps) = self.cheapest(id, opcode, registers);
        let (form, operands, old) = (self.form(&opcode.form, position), self.machine.sources(id), merged_with(opcode));
        let mut sources: SmallVec<[Constraint; 8]> = match operands.len() {
            count @ ..=8 => SmallVec::from_buf_and_len([Constraint::None; 8], count),
            count => smallvec![Constraint::None; count],
        };
        for at in (0..form.sources.len()).filter(|at| old.is_none() || form.tied != Some(*at)) {
            if let Some(value) = operands[swapped(at, swaps)].register() {
                sources[swapped(at, swaps)] = match self.constraint(form, at, value, registers) {
                    Constraint::Memory if opcode.folded.is_some() => Constraint::In(class_of(&form.sources[at])),
                    constraint => constraint,
                };
            }
        }
        if opcode.folded.is_some() {
            for part in (form.sources.len()..).take(2).filter(|part| operands[*part].register().is_some()) {
                sources[part] = Constraint::In(registers_of(Class::General));
            }
        }
        if opcode.mask != WriteMask::None {
            sources[form.sources.len()] = Constraint::In(registers_of(Class::Mask));
        }
        if let Some(old) = old {
            sources[old] = Constraint::In(registers_of(Class::Vector));
        }
        let tied = old.or(form.tied.map(|at| swapped(at, swaps))).filter(|_| !opcode.updates());
        let result = |slot: &Slot| {
            ResultConstraint::within(class_of(slot)).filter(|_| slot.class != Class::Flags && !opcode.updates())
        };
        let mut results = SmallVec::new();
        for slot in &form.results {
            results.push(result(slot));
        }
        Some(Constraints { form: position, swaps, sources, results, tied, ..Constraints::default() })
    }

    fn instruction(
        &self,
        id: InstId,
        constraints: &Constraints,
        registers: &[Option<u16>],
        places: &[Option<Location>],
    ) -> Placed {
        let opcode = match &self.machine[id].opcode {
            X86Opcode::Lanes(opcode) => opcode,
            X86Opcode::Template(template) => {
                let sources = places
                    .iter()
                    .map(|place| if let Some(Location::Register(register)) = place { *register } else { 0 });
                return Placed::Template(
                    template.clone(),
                    sources.chain(registers.iter().flatten().copied()).map(number).collect(),
                );
            }
        };
        let (form, operands) = (self.form(&opcode.form, constraints.form), self.machine.sources(id));
        let results: [u8; 3] = std::array::from_fn(|index| registers.get(index).copied().flatten().map_or(0, number));
        let (count, has_address) = (form.sources.len(), form.flags.has(FormatFlag::Address));
        let mut sources = SmallVec::new();
        for (at, slot) in form.sources.iter().enumerate() {
            let index = swapped(at, constraints.swaps);
            sources.push(match (operands[index], places[index]) {
                _ if opcode.folded == Some(at) => Place::Memory(address(&operands[count..], &places[count..])),
                _ if has_address && at == 0 => Place::Memory(address(operands, places)),
                _ if has_address && at < 4 => Place::Immediate(0),
                _ if form.tied == Some(at) => Place::Register(results[0]),
                (Source::Registers(values, _), Some(location)) => place(&self.machine[values[0]], location),
                (Source::Immediate(value), _) => Place::Immediate(value),
                _ => Place::Register(number(class_of(slot).first)),
            });
        }
        let masking = match (opcode.mask, places.get(count)) {
            (mask @ (WriteMask::Zeroing | WriteMask::Merging), Some(Some(Location::Register(register)))) => {
                let zeroes = mask == WriteMask::Zeroing && form.results[0].class != Class::Mask;
                Some(Masking { register: number(*register), zeroes })
            }
            _ => None,
        };
        Placed::Defined(Defined { form: form.clone(), results, sources, masking })
    }

    fn copy(
        &self,
        value: VReg,
        from: Location,
        to: Location,
        emit: &mut dyn FnMut(Placed),
    ) -> Result<(), CompileError> {
        Copier { table: self.table, constants: self.constants }.copy(&self.machine[value], from, to).map(emit)
    }
}
