//! x86's code, from the System V convention as LLVM has it.

use super::areas::Area;
use super::listing::{Listing, first_word};
use super::walk::{Cell, Flow, Machine, Walk, follow};
use super::x86_statement::{Action, Address, Reader, Statement, general_register};
use super::{Refusal, Returned, Run};
use crate::target::Target;
use crate::x86::assembly::GENERAL;
use crate::x86::convention::{Carrier, Frame, Place, frame};
use crate::x86::form::Slot;
use crate::x86::format::Word;
use crate::x86::machine::{FILES, overlaid};
use crate::x86::{Class, Instruction, Operand, RAX, RSP, SCRATCH};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::bits::Bits;
use truelow_core::function::{Extension, Function};
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::{Space, Type};

const FLAT: Option<Space> = Some(Space::Flat);
const STACK: usize = 0;
const RED_ZONE: i64 = 128;
const FARTHEST: i64 = 1 << 30;
/// Whether the flags are what some definition says.
const HAS_FLAGS: Cell = Cell::Register(u32::MAX, 0);

struct Processor<'t, 'a> {
    walk: Walk<'t>,
    listing: &'a Listing<'a>,
    reader: &'a Reader,
    labels: FxHashMap<String, Term>,
}

fn cell(class: Class, number: u8) -> Cell {
    Cell::Register(class as u32, number.into())
}

fn flow(text: &str) -> Flow<&str> {
    match first_word(text) {
        ("jmp", label) => Flow::Jump(label),
        ("ret" | "retq", "") => Flow::Return,
        (word, label) if word.starts_with('j') => Flow::Branch(label),
        _ => Flow::Next,
    }
}

impl Processor<'_, '_> {
    fn register(&mut self, class: Class, number: u8) -> Term {
        self.walk.get(cell(class, number), FILES[class as usize].1)
    }

    fn plus(&mut self, address: Term, offset: i64) -> Term {
        let offset = self.walk.terms.number(64, offset as u128);
        self.walk.terms.binary(Prim::Add, &address, &offset)
    }

    fn label(&mut self, name: &str) -> Result<Term, String> {
        if let Some(base) = self.labels.get(name) {
            return Ok(*base);
        }
        let data = self.listing.data.get(name).ok_or("a symbol that is no read-only constant of this file")?;
        let base = self.walk.some_address(64, data.alignment);
        let area = self
            .walk
            .reserve(Area { writable: 0..0, ..Area::new(FLAT, base, data.alignment, 0..data.bytes.len() as i64) });
        for (offset, byte) in (0..).zip(&data.bytes) {
            let byte = self.walk.terms.constant(Bits::new(8, (*byte).into()));
            self.walk.start_bytes(area, offset, byte);
        }
        Ok(*self.labels.entry(name.to_string()).or_insert(base))
    }

    fn address(&mut self, &Address { label, offset, base, index }: &Address<'_>) -> Result<Term, String> {
        let mut sum = match (label, base) {
            (Some(label), _) => self.label(label)?,
            (_, Some(base)) => self.register(Class::General, base),
            _ => self.walk.terms.number(64, 0),
        };
        if let Some((index, shift)) = index {
            let (index, shift) = (self.register(Class::General, index), self.walk.terms.number(64, shift.into()));
            let scaled = self.walk.terms.binary(Prim::Shl, &index, &shift);
            sum = self.walk.terms.binary(Prim::Add, &sum, &scaled);
        }
        Ok(self.plus(sum, offset))
    }

    /// The area and offset of the stack pointer. Rounding it down starts an area of its own, below the first.
    fn top(&mut self) -> Result<(usize, i64), String> {
        let pointer = self.register(Class::General, RSP);
        if let Some((Prim::And, &[unaligned, mask])) = self.walk.terms.as_prim(pointer)
            && let Some(alignment) = self.walk.terms.as_const(mask).map(|mask| (mask.low() as u64).wrapping_neg())
            && alignment.is_power_of_two()
            && self.walk.areas[STACK].extent.start == -FARTHEST
            && let Some(place) =
                self.walk.locate(FLAT, unaligned)?.filter(|it| it.area == STACK && it.offsets.len() == 1)
        {
            self.walk.areas[STACK].extent.start = place.offsets[0].0;
            self.walk.reserve(Area::new(FLAT, pointer, alignment, -FARTHEST..0));
        }
        match self.walk.locate(FLAT, pointer)? {
            Some(place) if place.offsets.len() == 1 => Ok((place.area, place.offsets[0].0)),
            _ => Err("a stack pointer that is set at run time".to_string()),
        }
    }

    fn check_access(&mut self, address: Term, bytes: u32, writes: bool) -> Result<(), String> {
        let ((area, top), Some(place)) = (self.top()?, self.walk.locate(FLAT, address)?) else { return Ok(()) };
        let is_stack = |area: usize| self.walk.areas[area].writable.start < 0;
        if place.area != area && place.area != STACK && is_stack(place.area) {
            return Err("an access to a frame that has been left".to_string());
        }
        for (offset, is_here) in place.offsets {
            if place.area == area && offset < top - RED_ZONE {
                self.walk.fault("an access is below the stack's red zone", is_here);
            }
            if writes && place.area == STACK && offset < 0 && offset + i64::from(bytes) > -8 {
                self.walk.fault("a store changes the return address", is_here);
            }
        }
        Ok(())
    }

    fn load(&mut self, address: Term, bits: u32) -> Result<Term, String> {
        self.check_access(address, bits / 8, false)?;
        self.walk.load(FLAT, address, bits / 8)
    }

    fn store(&mut self, address: Term, value: Term) -> Result<(), String> {
        self.check_access(address, self.walk.terms.width(value) / 8, true)?;
        self.walk.show("memory".to_string(), Type::Int(self.walk.terms.width(value)), value);
        self.walk.store(FLAT, address, value)
    }

    fn flags(&mut self) -> Result<Term, String> {
        let are_defined = self.walk.get(HAS_FLAGS, 1);
        self.walk
            .is_true(are_defined)
            .then(|| self.register(Class::Flags, 0))
            .ok_or_else(|| "a test of flags that have no definition".into())
    }

    fn compute(
        &mut self,
        instruction: &Instruction,
        address: Option<Term>,
        stand_in: Option<(Class, u8)>,
    ) -> Result<(), String> {
        let (form, sets_flags) =
            (&*instruction.form, instruction.form.results.iter().any(|slot| slot.class == Class::Flags));
        let is_strict = form.mnemonic.trim_start_matches('v').starts_with("mova")
            || form.is_legacy && !form.mnemonic.contains("movu") && !form.mnemonic.contains("str");
        let align = |this: &mut Self, address: Term, slot: &Slot| match is_strict && slot.bits >= 128 {
            true => this.walk.must_align(FLAT, address, slot.bits / 8),
            false => Ok(()),
        };
        let mut sources = SmallVec::<[Term; 5]>::new();
        for (slot, source) in form.sources.iter().zip(&instruction.sources) {
            sources.push(match (*source, address) {
                (Operand::Immediate(value), _) => self.walk.terms.number(slot.bits, value as u128),
                (Operand::Register(_), _) if slot.class == Class::Flags && !sets_flags => self.flags()?,
                (Operand::Register(number), _) if stand_in != Some((slot.class, number)) => {
                    self.register(slot.class, number)
                }
                (_, Some(address)) if form.words.has(Word::Address) => address,
                (_, Some(address)) if instruction.masking.is_none() => {
                    align(self, address, slot).and_then(|()| self.load(address, slot.bits))?
                }
                _ => return Err("a masked access to memory".to_string()),
            });
        }
        let applied = form.apply(self.walk.terms, &sources, None, &mut |terms, _, width| terms.fresh(width));
        form.op.assumptions.iter().for_each(|assumption| self.walk.assume(assumption));
        self.walk.fault(&format!("`{}` traps", form.mnemonic), applied.undefined);
        if form.writes_flags() {
            let (are_defined, any) = (self.walk.terms.truth(sets_flags), self.walk.terms.fresh(8));
            [(HAS_FLAGS, are_defined), (cell(Class::Flags, 0), any)]
                .into_iter()
                .for_each(|(cell, value)| self.walk.set(cell, value));
        }
        for (((slot, number), mut bits), ty) in
            form.results.iter().zip(&instruction.results).zip(applied.results).zip(&form.op.results)
        {
            if let Some(address) = address.filter(|_| stand_in == Some((slot.class, *number))) {
                let narrow =
                    [("pextrb", 8), ("pextrw", 16)].into_iter().find(|(name, _)| form.mnemonic.ends_with(name));
                let bits = self.walk.terms.extract(&bits, 0, narrow.map_or(slot.bits, |(_, bits)| bits));
                align(self, address, slot).and_then(|()| self.store(address, bits))?;
                continue;
            }
            let old = self.register(slot.class, *number);
            if let Some(masking) = instruction.masking {
                let mask = self.register(Class::Mask, masking.register);
                bits = form.masked(self.walk.terms, slot, &bits, &mask, Some(&old).filter(|_| !masking.zeroes));
            }
            let low = form.filled(self.walk.terms, slot, &bits, &sources);
            let whole = overlaid(self.walk.terms, &old, &low);
            self.walk.set(cell(slot.class, *number), whole);
            let name = if slot.class == Class::Flags { "OF SF ZF PF CF" } else { "" };
            self.walk.show(name.to_string(), if form.lanes == 1 { *ty } else { Type::Int(slot.bits) }, bits);
        }
        Ok(())
    }

    fn line(&mut self, text: &str) -> Result<(), String> {
        let Statement { action, address, stand_in } = self.reader.read(text)?;
        let address = address.map(|address| self.address(&address)).transpose()?;
        match (action, address) {
            (Action::StorePart { register, low, bits }, Some(address)) => {
                let whole = self.register(Class::Vector, register);
                let part = self.walk.terms.extract(&whole, low, bits);
                self.store(address, part)
            }
            (Action::Compute(instruction), _) => self.compute(&instruction, address, stand_in),
            _ => unreachable!("a store has an address"),
        }
    }

    fn enter(&mut self, frame: &Frame) -> Vec<Term> {
        let walk = &mut self.walk;
        let end = |carrier: &Carrier| {
            if let Place::Stack(offset) = carrier.place { i64::from(offset + carrier.bytes.max(8)) - 8 } else { 0 }
        };
        let on_stack = || frame.arguments.carriers.iter().filter(|carrier| end(carrier) > 0);
        // A caller aligns the stack for the widest argument that it puts there.
        let alignment = on_stack().map(|carrier| carrier.bytes.into()).fold(16, u64::max);
        let (base, last) = (walk.some_address(64, alignment), on_stack().map(end).fold(0, i64::max));
        walk.reserve(Area { writable: -FARTHEST..last, ..Area::new(FLAT, base, alignment, -FARTHEST..FARTHEST) });
        let carriers = frame.arguments.carriers.iter().flat_map(|carrier| 0..carrier.bytes);
        let mut bytes: Vec<Term> = carriers.map(|_| walk.terms.fresh(8)).collect();
        for location in &frame.arguments.scalars {
            let (value, room) =
                (walk.terms.fresh(location.ty.width()), walk.terms.fresh(location.bits.next_multiple_of(8)));
            let extended = walk.extended(value, location.bits, location.extension == Extension::Sign);
            let whole = walk.inserted(room, 0, extended);
            (0..location.bits.div_ceil(8))
                .for_each(|at| bytes[(location.start + at) as usize] = walk.terms.extract(&whole, 8 * at, 8));
            walk.run.arguments.push(value);
        }
        let (mut rest, mut carried) = (&bytes[..], Vec::new());
        for Carrier { class, bytes, place } in frame.arguments.carriers.iter().copied() {
            let value = walk.joined(rest.split_off(..bytes as usize).unwrap_or_default());
            match place {
                Place::Stack(offset) => walk.start_bytes(STACK, i64::from(offset) - 8, value),
                Place::Register(number) => {
                    let any = walk.terms.fresh(FILES[class as usize].1);
                    let whole = walk.inserted(any, 0, value);
                    walk.start(cell(class, number), whole);
                }
            }
            carried.push(value);
        }
        let pointer = self.plus(base, -8);
        self.walk.start(cell(Class::General, RSP), pointer);
        carried
    }
}

impl<'t> Machine<'t, &str> for Processor<'t, '_> {
    fn walk(&mut self) -> &mut Walk<'t> {
        &mut self.walk
    }

    fn step(&mut self, text: &&str) -> Result<Option<Term>, String> {
        match first_word(text) {
            ("jmp" | "nop" | "emms" | "endbr64", _) | ("ret" | "retq", "") => {}
            ("vzeroupper", "") => {
                for number in 0..16 {
                    let whole = self.register(Class::Vector, number);
                    let low = self.walk.terms.extract(&whole, 0, 128);
                    let cleared = self.walk.terms.zero_extend(&low, 512);
                    self.walk.set(cell(Class::Vector, number), cleared);
                }
            }
            ("pushq", register) if general_register(register).is_some_and(|it| it != RSP) => {
                ["leaq -8(%rsp), %rsp", &format!("movq {register}, (%rsp)")]
                    .into_iter()
                    .try_for_each(|line| self.line(line))?;
            }
            ("popq", register) if general_register(register).is_some_and(|it| it != RSP) => {
                [&format!("movq (%rsp), {register}"), "leaq 8(%rsp), %rsp"]
                    .into_iter()
                    .try_for_each(|line| self.line(line))?;
            }
            (mnemonic, _) if let Some(test) = mnemonic.strip_prefix('j') => {
                let flags = self.flags()?;
                let holds = self
                    .walk
                    .compute(&format!("set{test}"), &[flags])
                    .map_err(|_| format!("the instruction `{mnemonic}`"))?;
                return Ok(Some(self.walk.terms.extract(&holds, 0, 1)));
            }
            _ => self.line(text)?,
        }
        self.top().map(|_| None)
    }
}

pub fn run(
    walk: Walk<'_>,
    listing: &Listing<'_>,
    reader: &Reader,
    target: &Target,
    symbol: &str,
    function: &Function,
) -> Result<Run, Refusal> {
    let frame = frame(function, target)?;
    let mut processor = Processor { walk, listing, reader, labels: FxHashMap::default() };
    let mut carried = processor.enter(&frame);
    let mut outside = None;
    if let (Some(_), Some((area, _))) = (&frame.result_offsets, &function.result.in_memory) {
        let walk = &mut processor.walk;
        carried[0] = walk.some_address(64, area.alignment);
        walk.start(cell(Class::General, 7), carried[0]);
        outside = Some(walk.reserve(Area::new(FLAT, carried[0], area.alignment, 0..area.size as i64)));
    }
    follow(&mut processor, &listing.body(symbol, flow)?)?;
    if let Some(carrier) = frame.result_pointer {
        let returned = processor.register(Class::General, RAX);
        let is_returned = processor.walk.terms.equal(&returned, &carried[carrier]);
        let is_lost = processor.walk.terms.not(&is_returned);
        processor.walk.fault("the pointer to the result is not returned", is_lost);
    }
    let registers = frame.results.carriers.iter().filter_map(|carrier| match carrier.place {
        Place::Register(number) => {
            let whole = processor.register(carrier.class, number);
            Some(processor.walk.terms.extract(&whole, 0, 8 * carrier.bytes))
        }
        Place::Stack(_) => None,
    });
    let (registers, mut walk) = (registers.collect::<Vec<_>>(), processor.walk);
    let all = (!registers.is_empty()).then(|| walk.joined(&registers));
    for (index, ty) in function.result.shape.elements().into_iter().enumerate() {
        let (bits, promised) = match (outside.zip(frame.result_offsets.as_ref()), all) {
            (Some((area, offsets)), _) => (walk.bytes_at(area, offsets[index] as i64, ty.width() / 8), None),
            (None, Some(all)) => {
                // LLVM extends a result of 8 or 16 bits no further, whatever its attribute, and a narrower one to 8.
                let location = frame.results.scalars[index];
                let width =
                    if ty.width() <= 16 { ty.width().next_multiple_of(8).min(location.bits) } else { location.bits };
                let (whole, bits) = (
                    walk.terms.extract(&all, 8 * location.start, width),
                    walk.terms.extract(&all, 8 * location.start, ty.width()),
                );
                (bits, Some((whole, walk.extended(bits, width, location.extension == Extension::Sign))))
            }
            (None, None) => unreachable!("a result is in registers or in memory"),
        };
        let (found, promised) = promised.unwrap_or((bits, bits));
        let is_extended = walk.terms.equal(&found, &promised);
        walk.run.results.push(Returned { bits, is_extended, is_converted: false });
    }
    for number in (0..16).filter(|number| !SCRATCH.contains(number)) {
        walk.must_keep(cell(Class::General, number), &format!("%{}", GENERAL[3][usize::from(number)]));
    }
    Ok(walk.run)
}
