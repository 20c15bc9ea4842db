//! Calls an x86 function on constants, and checks that it keeps the System V convention.

use super::{Constants, Garbage, Start, apply, arbitrary, line_at, successor};
use crate::code::{Line, Unsupported};
use crate::evaluator::{Evaluator, Results};
use crate::grid::machine::{Machine, defined};
use crate::grid::{Ending, Halt};
use crate::launch;
use crate::listing::Listing;
use crate::target::Target;
use crate::x86::assembly::GENERAL;
use crate::x86::convention::{CallLayout, Carrier, Location, Passing, Place, RED_ZONE, call_layout};
use crate::x86::form::Form;
use crate::x86::machine::{Applied, FILES, overlaid};
use crate::x86::statement::{Readers, Statement};
use crate::x86::step::{Cpu, Mark, step};
use crate::x86::{Class, RAX, RSP, SCRATCH};
use truelow_core::bits::Bits;
use truelow_core::function::{Extension, Function};
use truelow_core::memory::Memory;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;
use truelow_core::term::Concrete;
use truelow_core::types::Space;

/// The stack pointer on entry, and where a result in memory goes.
const STACK: u64 = 0x7ffd_1000_0038;
const RESULT: u64 = STACK + 0x10_0008;
/// How far from there memory is the function's own.
const REACH: u64 = 1 << 25;

pub struct Code<'a> {
    listing: Listing<'a>,
    lines: Vec<Line<Statement<'a>>>,
    layout: CallLayout,
}

struct Processor<'a, 'w, 'g> {
    machine: Machine<'w>,
    listing: &'a Listing<'a>,
    constants: Constants,
    /// By class, then by number.
    registers: [Vec<Bits>; FILES.len()],
    marks: [bool; 3],
    red_zone: u64,
    garbage: Garbage<'g>,
}

impl<'a> Code<'a> {
    pub fn read(
        listing: Listing<'a>,
        readers: &Readers,
        target: &Target,
        symbol: &str,
        function: &Function,
    ) -> Result<Self, Unsupported> {
        let lines = readers.of(&target.usable_by(function)?).function(&listing, symbol)?;
        Ok(Self { listing, lines, layout: call_layout(function, target)? })
    }
}

impl Evaluator for Processor<'_, '_, '_> {
    type Domain = Concrete;

    fn domain(&mut self) -> &mut Concrete {
        self.machine.world
    }

    fn apply(&mut self, op: &Operation, args: &[Bits]) -> Result<Results<Self>, String> {
        apply(&mut self.machine, op, FloatMode::IEEE, args, |space| space)
    }
}

impl Cpu for Processor<'_, '_, '_> {
    fn register(&mut self, class: Class, number: u8) -> Bits {
        self.registers[class as usize][usize::from(number)].clone()
    }

    fn set_register(&mut self, class: Class, number: u8, whole: Bits) {
        self.registers[class as usize][usize::from(number)] = whole;
    }

    fn is_marked(&mut self, mark: Mark) -> bool {
        self.marks[mark as usize]
    }

    fn mark(&mut self, mark: Mark, holds: bool) {
        self.marks[mark as usize] = holds;
    }

    fn label(&mut self, name: &str) -> Result<Bits, String> {
        Ok(Bits::new(64, self.constants.address(self.listing, name, self.machine.world)?.into()))
    }

    fn load(&mut self, address: &Bits, bits: u32, when: Option<Bits>) -> Result<Bits, String> {
        if when.is_some_and(|when| when.is_zero()) {
            return Ok(Bits::zero(bits));
        }
        self.check_red_zone(address)?;
        Ok(self.machine.read(Space::Flat, address.low() as u64, bits / 8))
    }

    fn store(&mut self, address: &Bits, value: Bits) -> Result<(), String> {
        self.check_red_zone(address)?;
        let start = address.low() as u64;
        if (STACK + 1 - u64::from(value.width() / 8)..STACK + 8).contains(&start) {
            return Err("a store changes the return address".to_string());
        }
        self.machine.write(Space::Flat, start, &value);
        Ok(())
    }

    fn must_align(&mut self, address: &Bits, bytes: u32) -> Result<(), String> {
        if address.low().is_multiple_of(bytes.into()) { Ok(()) } else { Err("an access is misaligned".to_string()) }
    }

    fn apply_form(
        &mut self,
        form: &Form,
        sources: &[Bits],
        memory: Option<&Memory<Bits>>,
    ) -> Result<Applied<Bits>, String> {
        let applied = form.apply(self.machine.world, sources, memory, &mut |_, _, width| Bits::zero(width));
        if applied.undefined.is_true() {
            return Err(format!("`{}` is undefined on these operands", form.mnemonic));
        }
        Ok(applied)
    }

    fn any_flags(&mut self) -> Bits {
        arbitrary(8, self.garbage)
    }
}

impl Processor<'_, '_, '_> {
    fn check_red_zone(&mut self, address: &Bits) -> Result<(), String> {
        let lowest = (self.register(Class::General, RSP).low() as u64).saturating_sub(self.red_zone);
        if (STACK - REACH..lowest).contains(&(address.low() as u64)) {
            return Err("an access is below the stack's red zone".to_string());
        }
        Ok(())
    }

    fn enter(&mut self, layout: &CallLayout, arguments: &[Bits]) {
        self.set_register(Class::General, RSP, Bits::new(64, STACK.into()));
        let mut bytes = layout.arguments.packed(arguments, &mut |width| arbitrary(width, self.garbage));
        if layout.result_offsets.is_some() {
            bytes[..8].copy_from_slice(&RESULT.to_le_bytes());
        }
        let mut rest = &bytes[..];
        for Carrier { class, bytes, place } in layout.arguments.carriers.iter().copied() {
            let own = rest.split_off(..bytes as usize).unwrap_or_default();
            match place {
                Place::Stack(offset) => launch::fill(self.machine.world, Space::Flat, STACK + u64::from(offset), own),
                Place::Register(number) => {
                    let old = self.register(class, number);
                    let whole = overlaid(self.machine.world, &old, &Bits::from_bytes(8 * bytes, own));
                    self.set_register(class, number, whole);
                }
            }
        }
    }

    fn follow(&mut self, lines: &[Line<Statement<'_>>]) -> Result<(), Halt> {
        let mut next = Some(0);
        while let Some(position) = next {
            self.machine.count_step()?;
            let taken = match &line_at(lines, position)?.statement {
                Some(statement) => step(self, statement).map_err(Halt::Undefined)?,
                None => None,
            };
            next = successor(lines, position, taken);
        }
        Ok(())
    }

    /// Each result, and whether it is extended as promised. `before` has the general registers on entry.
    fn leave(
        &mut self,
        layout: &CallLayout,
        function: &Function,
        before: &[Bits],
    ) -> Result<Vec<(Bits, bool)>, String> {
        for number in (0..16).filter(|number| !SCRATCH.contains(number)) {
            if self.register(Class::General, number) != before[usize::from(number)] {
                return Err(format!("%{} is not kept for the caller", GENERAL[3][usize::from(number)]));
            }
        }
        if self.is_marked(Mark::IsInMmx) {
            return Err("it returns without `emms`".to_string());
        }
        let Some(offsets) = &layout.result_offsets else {
            return Ok(layout.results.unpacked(|class, number| self.register(class, number)));
        };
        if self.register(Class::General, RAX).low() != RESULT.into() {
            return Err("the pointer to the result is not returned".to_string());
        }
        let places = offsets.iter().zip(function.result.shape.elements());
        Ok(places.map(|(offset, ty)| (self.machine.read(Space::Flat, RESULT + offset, ty.width() / 8), true)).collect())
    }
}

pub fn run(code: &Code<'_>, start: Start<'_, '_>, machine: Machine<'_>) -> Result<Ending, Halt> {
    let Start { function, arguments, garbage, .. } = start;
    let mut processor = Processor {
        machine,
        listing: &code.listing,
        constants: Constants::default(),
        registers: FILES.map(|(count, width)| (0..count).map(|_| arbitrary(width, garbage)).collect()),
        marks: [false; 3],
        red_zone: if function.attribute("noredzone").is_some() { 0 } else { RED_ZONE.into() },
        garbage,
    };
    processor.enter(&code.layout, arguments);
    let before = processor.registers[Class::General as usize].clone();
    processor.follow(&code.lines)?;
    let results = processor.leave(&code.layout, function, &before).map_err(Halt::Undefined)?;
    let mut ending = processor.machine.finish();
    ending.results = results.into_iter().map(|(bits, is_extended)| (defined(bits), is_extended)).collect();
    ending.written.retain(|(_, address), _| address.abs_diff(STACK) >= REACH);
    Ok(ending)
}

impl Location {
    fn extended(&self, value: &Bits) -> Bits {
        if self.extension == Extension::Sign { value.sign_extend(self.bits) } else { value.zero_extend(self.bits) }
    }
}

impl Passing {
    /// The bytes of all the carriers.
    pub fn packed(&self, values: &[Bits], garbage: &mut dyn FnMut(u32) -> Bits) -> Vec<u8> {
        let mut bytes: Vec<u8> = self.carriers.iter().flat_map(|carrier| garbage(8 * carrier.bytes).bytes()).collect();
        for (location, value) in self.scalars.iter().zip(values) {
            let room = location.bits.next_multiple_of(8);
            let own = overlaid(&mut Concrete::default(), &garbage(room), &location.extended(value)).bytes();
            bytes[location.start as usize..][..own.len()].copy_from_slice(&own);
        }
        bytes
    }

    /// Each scalar, and whether it is extended as promised.
    pub fn unpacked(&self, mut register: impl FnMut(Class, u8) -> Bits) -> Vec<(Bits, bool)> {
        let mut bytes = Vec::new();
        for carrier in &self.carriers {
            if let Place::Register(number) = carrier.place {
                bytes.extend(register(carrier.class, number).extract(0, 8 * carrier.bytes).bytes());
            }
        }
        let read = |location: &Location| {
            let found = Bits::from_bytes(location.bits, &bytes[location.start as usize..]);
            let value = found.extract(0, location.ty.width());
            (value.clone(), location.extended(&value) == found)
        };
        self.scalars.iter().map(read).collect()
    }
}
