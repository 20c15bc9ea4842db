//! Runs a function's assembly as truelow writes it, from registers that hold garbage wherever the convention allows.

use super::assembly::Instructions;
use super::convention::{Carrier, Frame, Location, Passing, Place};
use super::machine::{Machine, overlaid};
use super::{Class, Instruction, Operand, RAX, RSP, SCRATCH};
use crate::emulator::Ending;
use crate::interpreter::initial_memory;
use crate::launch;
use truelow_core::bits::Bits;
use truelow_core::function::{Extension, Function};
use truelow_core::term::{Concrete, Domain};
use truelow_core::types::Space;

/// The definitions that rules use leave the flags of most instructions open, so such code cannot be emulated.
pub const OPEN_FLAGS: &str = "an instruction reads flags that the last definition to write them leaves open";

/// The stack pointer on entry, and where a result in memory goes.
const STACK: u64 = 0x7ffd_1000_0038;
const RESULT: u64 = STACK + 0x10_0008;

enum Step {
    Plain(Instruction),
    ZeroUpper,
    Return,
}

pub struct Program {
    steps: Vec<Step>,
    constants: Vec<u8>,
}

impl Program {
    pub fn read(instructions: &Instructions, text: &str) -> Result<Self, String> {
        let mut program = Self { steps: Vec::new(), constants: Vec::new() };
        for line in text.lines().filter_map(|line| line.strip_prefix('\t')) {
            let line = line.rsplit_once("\t# ").map_or(line, |(code, _)| code);
            match line {
                "retq" => program.steps.push(Step::Return),
                "vzeroupper" => program.steps.push(Step::ZeroUpper),
                "emms" => {}
                _ if let Some(bytes) = line.strip_prefix(".byte ") => {
                    program.constants.extend(bytes.split(", ").filter_map(|byte| byte.parse::<u8>().ok()));
                }
                _ if line.starts_with('.') => {}
                _ => program
                    .steps
                    .push(Step::Plain(instructions.read(line).ok_or_else(|| format!("cannot read `{line}`"))?)),
            }
        }
        Ok(program)
    }

    /// `garbage` gives arbitrary bits of a width.
    pub fn emulate(
        &self,
        function: &Function,
        frame: &Frame,
        arguments: &[Bits],
        world: &mut Concrete,
        garbage: &mut dyn FnMut(u32) -> Bits,
    ) -> Result<Ending, String> {
        let constants = launch::special(world, "table_base");
        launch::fill(world, Space::Flat, constants, &self.constants);
        let memory = initial_memory(Space::Flat).without_poison();
        let mut machine = Machine::new(world, memory, Bits::new(64, constants.into()), |_, width| garbage(width));
        *machine.register(Class::General, RSP) = Bits::new(64, STACK.into());
        let mut bytes = frame.arguments.packed(arguments, garbage);
        if frame.result_offsets.is_some() {
            bytes[..8].copy_from_slice(&RESULT.to_le_bytes());
        }
        let mut rest = &bytes[..];
        for Carrier { class, bytes, place } in frame.arguments.carriers.iter().copied() {
            let own = rest.split_off(..bytes as usize).unwrap_or_default();
            match place {
                Place::Stack(offset) => launch::fill(world, Space::Flat, STACK + u64::from(offset), own),
                Place::Register(number) => {
                    let register = machine.register(class, number);
                    *register = overlaid(world, register, &Bits::from_bytes(8 * bytes, own));
                }
            }
        }
        let before = machine.registers[Class::General as usize].clone();
        self.run(&mut machine, world, garbage)?;
        let is_changed = |number: &u8| *machine.register(Class::General, *number) != before[usize::from(*number)];
        if let Some(number) = (0..16).filter(|number| !SCRATCH.contains(number)).find(is_changed) {
            return Err(format!("general register {number} is not kept for the caller"));
        }
        let results = match &frame.result_offsets {
            Some(_) if machine.register(Class::General, RAX).low() != RESULT.into() => {
                return Err("the pointer to the result is not returned".to_string());
            }
            Some(offsets) => {
                let read = |(offset, ty): (&u64, truelow_core::types::Type)| {
                    (machine.memory.read(world, &Bits::new(64, (RESULT + offset).into()), ty.width() / 8).bits, true)
                };
                offsets.iter().zip(function.result.shape.elements()).map(read).collect()
            }
            None => frame.results.unpacked(|class, number| machine.register(class, number).clone()),
        };
        let (mut memory, yes) = (initial_memory(Space::Flat).without_poison(), world.truth(true));
        let is_own = |address: &Bits| address.low().abs_diff(STACK.into()) < 1 << 25;
        machine
            .memory
            .writes()
            .filter(|(address, _)| !is_own(address))
            .for_each(|(at, byte)| memory.write(world, &yes, at, byte));
        Ok(Ending { results, memories: vec![memory] })
    }

    fn run(
        &self,
        machine: &mut Machine<Bits>,
        world: &mut Concrete,
        garbage: &mut dyn FnMut(u32) -> Bits,
    ) -> Result<(), String> {
        let mut has_open_flags = false;
        for step in &self.steps {
            match step {
                Step::Return => return Ok(()),
                Step::ZeroUpper => {
                    machine.registers[Class::Vector as usize]
                        .iter_mut()
                        .for_each(|it| *it = it.extract(0, 128).zero_extend(512));
                }
                Step::Plain(instruction) => {
                    let form = &instruction.form;
                    if has_open_flags && form.sources.iter().any(|slot| slot.class == Class::Flags) {
                        return Err(OPEN_FLAGS.to_string());
                    }
                    if form.writes_flags() {
                        has_open_flags = form.results.iter().all(|slot| slot.class != Class::Flags);
                    }
                    let is_below_red_zone = |operand: &Operand| matches!(operand, Operand::Stack(..-128));
                    let mut choose = |_: &mut Concrete, lane, width| {
                        if lane == u32::MAX { garbage(width) } else { Bits::zero(width) }
                    };
                    machine.step(world, instruction, &mut choose);
                    if machine.undefined.is_true() || instruction.sources.iter().any(is_below_red_zone) {
                        return Err(format!("`{}` is undefined on these operands", instruction.form.mnemonic));
                    }
                }
            }
        }
        Err("the function does not return".to_string())
    }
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
