//! x86's code, from the System V convention as LLVM has it.

mod stack;

use super::areas::Area;
use super::state::{Cell, Machine, State, follow};
use super::{Returned, Run};
use crate::code::Unsupported;
use crate::evaluator::{Evaluator, Results};
use crate::listing::Listing;
use crate::target::Target;
use crate::x86::assembly::GENERAL;
use crate::x86::convention::{CallLayout, Carrier, Place, call_layout};
use crate::x86::form::Form;
use crate::x86::format::FormatFlag;
use crate::x86::machine::{Applied, FILES};
use crate::x86::statement::{NO_CONSTANT, Readers, Statement, flow};
use crate::x86::step::{Cpu, Mark, plus, step};
use crate::x86::{Class, RAX, RSP, SCRATCH};
use rustc_hash::FxHashMap;
use stack::{FLAT, STACK, Stack, Top};
use std::collections::BTreeSet;
use std::fmt::Write;
use truelow_core::bits::Bits;
use truelow_core::function::{Extension, Function};
use truelow_core::memory::Memory;
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::Type;

const PAGE_BITS: u32 = 12;
const PAGES: &str = "a byte can be read, with no effect, if the source accesses one in the same page";

struct Processor<'t, 'a> {
    state: State<'t>,
    listing: &'a Listing<'a>,
    stack: Stack,
    labels: FxHashMap<String, Term>,
}

fn cell(class: Class, number: u8) -> Cell {
    Cell::Register(class as u32, number.into())
}

fn marker(mark: Mark) -> Cell {
    Cell::Register(u32::MAX, mark as u32)
}

impl Evaluator for Processor<'_, '_> {
    type Domain = Terms;

    fn domain(&mut self) -> &mut Terms {
        self.state.terms
    }

    fn apply(&mut self, op: &Operation, args: &[Term]) -> Result<Results<Self>, String> {
        self.state.apply(op, args, |space| space)
    }
}

impl Cpu for Processor<'_, '_> {
    fn register(&mut self, class: Class, number: u8) -> Term {
        self.state.get(cell(class, number), FILES[class as usize].1)
    }

    fn set_register(&mut self, class: Class, number: u8, whole: Term) {
        self.state.set(cell(class, number), whole);
    }

    fn is_marked(&mut self, mark: Mark) -> bool {
        let holds = self.state.get(marker(mark), 1);
        self.state.is_true(holds)
    }

    fn mark(&mut self, mark: Mark, holds: bool) {
        let truth = self.state.terms.truth(holds);
        self.state.set(marker(mark), truth);
    }

    fn label(&mut self, name: &str) -> Result<Term, String> {
        if let Some(base) = self.labels.get(name) {
            return Ok(*base);
        }
        let data = self.listing.data(name).ok_or(NO_CONSTANT)?;
        let base = self.state.some_address(64, data.alignment);
        let area = Area::new(FLAT, base, data.alignment, 0..data.bytes.len() as i64);
        let area = self.state.reserve(Area { writable: 0..0, ..area });
        for (offset, byte) in (0..).zip(data.bytes) {
            let byte = self.state.terms.constant(Bits::new(8, (*byte).into()));
            self.state.start_bytes(area, offset, byte);
        }
        Ok(*self.labels.entry(name.to_string()).or_insert(base))
    }

    fn load(&mut self, &address: &Term, bits: u32, when: Option<Term>) -> Result<Term, String> {
        let active = self.state.active;
        self.state.active = when.unwrap_or(active);
        let top = self.top()?;
        self.stack.check_access(&mut self.state, top, address, bits / 8, false)?;
        let loaded = self.state.load(FLAT, address, bits / 8)?;
        self.state.active = active;
        Ok(loaded)
    }

    fn store(&mut self, &address: &Term, value: Term) -> Result<(), String> {
        let (top, bits) = (self.top()?, self.state.terms.width(value));
        self.stack.check_access(&mut self.state, top, address, bits / 8, true)?;
        self.state.show("memory".to_string(), Type::Int(bits), value);
        self.state.store(FLAT, address, value)
    }

    fn must_align(&mut self, address: &Term, bytes: u32) -> Result<(), String> {
        self.state.must_align(FLAT, *address, bytes)
    }

    fn apply_form(
        &mut self,
        form: &Form,
        sources: &[Term],
        memory: Option<&Memory<Term>>,
    ) -> Result<Applied<Term>, String> {
        let applied = form.apply(self.state.terms, sources, memory, &mut |terms, _, width| terms.fresh(width));
        form.op.assumptions.iter().for_each(|assumption| self.state.assume(assumption));
        // Only a division traps. The others are undefined for an immediate that their definition does not cover.
        if !form.flags.has(FormatFlag::Gpr) && self.state.is_true(applied.undefined) {
            return Err(format!("`{}` with these operands", form.mnemonic));
        }
        self.state.fault(&format!("`{}` traps", form.mnemonic), applied.undefined);
        Ok(applied)
    }

    fn any_flags(&mut self) -> Term {
        self.state.terms.fresh(8)
    }

    fn show(&mut self, name: &str, ty: Type, value: &Term) {
        self.state.show(name.to_string(), ty, *value);
    }
}

impl Processor<'_, '_> {
    fn top(&mut self) -> Result<Top, String> {
        let pointer = self.register(Class::General, RSP);
        self.stack.top(&mut self.state, pointer)
    }

    fn enter(&mut self, layout: &CallLayout, base: Term) -> Vec<Term> {
        let state = &mut self.state;
        let carriers = layout.arguments.carriers.iter().flat_map(|carrier| 0..carrier.bytes);
        let mut bytes: Vec<Term> = carriers.map(|_| state.terms.fresh(8)).collect();
        for location in &layout.arguments.scalars {
            let (value, room) =
                (state.terms.fresh(location.ty.width()), state.terms.fresh(location.bits.next_multiple_of(8)));
            let extended = state.extended(value, location.bits, location.extension == Extension::Sign);
            let whole = state.inserted(room, 0, extended);
            (0..location.bits.div_ceil(8))
                .for_each(|at| bytes[(location.start + at) as usize] = state.terms.extract(&whole, 8 * at, 8));
            state.run.arguments.push(value);
        }
        let (mut rest, mut carried) = (&bytes[..], Vec::new());
        for Carrier { class, bytes, place } in layout.arguments.carriers.iter().copied() {
            let value = state.joined(rest.split_off(..bytes as usize).unwrap_or_default());
            match place {
                Place::Stack(offset) => state.start_bytes(STACK, i64::from(offset) - 8, value),
                Place::Register(number) => {
                    let any = state.terms.fresh(FILES[class as usize].1);
                    let whole = state.inserted(any, 0, value);
                    state.start(cell(class, number), whole);
                }
            }
            carried.push(value);
        }
        let pointer = plus(self.state.terms, &base, -8);
        self.state.start(cell(Class::General, RSP), pointer);
        carried
    }
}

impl<'t> Machine<'t, Statement<'_>> for Processor<'t, '_> {
    fn state(&mut self) -> &mut State<'t> {
        &mut self.state
    }

    fn step(&mut self, statement: &Statement<'_>) -> Result<Option<Term>, String> {
        let before = self.top()?;
        // The chip accesses only the lanes that the mask chooses, and `step` accesses them all.
        if matches!(statement, Statement::Compute(it) if it.address.is_some() && it.instruction.masking.is_some()) {
            return Err("a masked access to memory".to_string());
        }
        let condition = step(self, statement)?;
        let after = self.top()?;
        if after != before {
            self.stack.release(&mut self.state, before, after);
        }
        Ok(condition)
    }
}

/// The function as it was understood, and then each constant that it names, in a section of its own.
pub fn printed(listing: &Listing<'_>, readers: &Readers, target: &Target, symbol: &str) -> Result<String, Unsupported> {
    let (reader, mut labels) = (readers.of(target), BTreeSet::new());
    let mut text = listing.printed(symbol, flow, |text| {
        let statement = reader.read(text)?;
        labels.extend(statement.label());
        Ok(statement.to_string())
    })?;
    for (number, label) in labels.into_iter().enumerate() {
        let data = listing.data(label).ok_or(NO_CONSTANT.to_string())?;
        _ = writeln!(text, ".section .rodata.{number}\n.balign {}\n\"{label}\":", data.alignment);
        data.bytes.iter().for_each(|byte| _ = writeln!(text, ".byte {byte}"));
    }
    Ok(text)
}

/// The bytes of the arguments on the stack, and what the caller aligns them to.
fn stack_arguments(layout: &CallLayout) -> (i64, u64) {
    let (mut end, mut alignment) = (0, 1);
    for carrier in &layout.arguments.carriers {
        if let Place::Stack(offset) = carrier.place {
            end = end.max(i64::from(offset + carrier.bytes.max(8)) - 8);
            alignment = alignment.max(carrier.bytes.into());
        }
    }
    (end, alignment)
}

/// `target` is the chip that the file is for, which the function's attributes may change.
pub fn run(
    mut state: State<'_>,
    listing: &Listing<'_>,
    readers: &Readers,
    target: &Target,
    symbol: &str,
    function: &Function,
) -> Result<Run, Unsupported> {
    let layout = call_layout(function, &target.for_function(function)?)?;
    let lines = readers.of(&target.usable_by(function)?).function(listing, symbol)?;
    // Nothing says how a trap compares with the source's undefined behaviour.
    if let Some(line) = lines.iter().find(|line| matches!(line.statement, Some(Statement::Trap))) {
        return Err(Unsupported { line: Some(line.number), construct: "the instruction `ud2`".to_string() });
    }
    let (argument_bytes, alignment) = stack_arguments(&layout);
    let (stack, base) = Stack::new(&mut state, function, argument_bytes, alignment);
    let no = state.terms.truth(false);
    state.start(marker(Mark::IsInMmx), no);
    let mut processor = Processor { state, listing, stack, labels: FxHashMap::default() };
    let mut carried = processor.enter(&layout, base);
    let mut outside = None;
    if let (Some(_), Some((area, _))) = (&layout.result_offsets, &function.result.in_memory) {
        let state = &mut processor.state;
        carried[0] = state.some_address(64, area.alignment);
        state.start(cell(Class::General, 7), carried[0]);
        outside = Some(state.reserve(Area::new(FLAT, carried[0], area.alignment, 0..area.size as i64)));
    }
    follow(&mut processor, &lines)?;
    let is_in_mmx = processor.state.get(marker(Mark::IsInMmx), 1);
    processor.state.fault("it returns without `emms`, so x87's registers are left full", is_in_mmx);
    if processor.state.run.accesses.iter().any(|access| !access.writes) {
        processor.state.run.page_bits = PAGE_BITS;
        processor.state.assume(PAGES);
    }
    if let Some(carrier) = layout.result_pointer {
        let returned = processor.register(Class::General, RAX);
        let is_returned = processor.state.terms.equal(&returned, &carried[carrier]);
        let is_lost = processor.state.terms.not(&is_returned);
        processor.state.fault("the pointer to the result is not returned", is_lost);
    }
    let registers = layout.results.carriers.iter().filter_map(|carrier| match carrier.place {
        Place::Register(number) => {
            let whole = processor.register(carrier.class, number);
            Some(processor.state.terms.extract(&whole, 0, 8 * carrier.bytes))
        }
        Place::Stack(_) => None,
    });
    let (registers, mut state) = (registers.collect::<Vec<_>>(), processor.state);
    let all = (!registers.is_empty()).then(|| state.joined(&registers));
    for (index, ty) in function.result.shape.elements().into_iter().enumerate() {
        let (bits, promised) = match (outside.zip(layout.result_offsets.as_ref()), all) {
            (Some((area, offsets)), _) => (state.bytes_at(area, offsets[index] as i64, ty.width() / 8), None),
            (None, Some(all)) => {
                // LLVM extends a result of 8 or 16 bits no further, whatever its attribute, and a narrower one to 8.
                // On Darwin only `i1` stays so narrow.
                let location = layout.results.scalars[index];
                let stays_narrow = ty.width() <= if function.is_for_darwin { 1 } else { 16 };
                let width =
                    if stays_narrow { ty.width().next_multiple_of(8).min(location.bits) } else { location.bits };
                let (whole, bits) = (
                    state.terms.extract(&all, 8 * location.start, width),
                    state.terms.extract(&all, 8 * location.start, ty.width()),
                );
                (bits, Some((whole, state.extended(bits, width, location.extension == Extension::Sign))))
            }
            (None, None) => unreachable!("a result is in registers or in memory"),
        };
        let (found, promised) = promised.unwrap_or((bits, bits));
        let is_extended = state.terms.equal(&found, &promised);
        state.run.results.push(Returned { bits, is_extended, is_converted: false });
    }
    for number in (0..16).filter(|number| !SCRATCH.contains(number)) {
        state.must_keep(cell(Class::General, number), &format!("%{}", GENERAL[3][usize::from(number)]));
    }
    Ok(state.run)
}
