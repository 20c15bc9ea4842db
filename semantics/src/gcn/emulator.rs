//! Runs GCN assembly for one lane, by the instructions' definitions.

use super::assembly::{Instruction, Line, Operand};
use super::convention::{Frame, Location};
use super::format::is_written;
use crate::interpreter::initial_memory;
use std::collections::HashMap;
use truelow_core::bits::Bits;
use truelow_core::function::Extension;
use truelow_core::memory::Memory;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Invocation, Scalar, Value};
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};

pub struct Machine {
    vectors: Vec<u32>,
    masks: HashMap<Operand, bool>,
    pub memory: Memory<Bits>,
    mode: FloatMode,
}

impl Machine {
    /// A machine on entry to a function. Every bit that the convention leaves open comes from `garbage`.
    pub fn enter(frame: &Frame, arguments: &[Bits], mode: FloatMode, garbage: impl FnMut() -> u32) -> Self {
        let vectors = std::iter::repeat_with(garbage).take(256).collect();
        let mut machine =
            Self { vectors, masks: HashMap::new(), memory: initial_memory(Space::Private).without_poison(), mode };
        for (location, argument) in frame.arguments.iter().zip(arguments) {
            let register = Operand::Vector { first: location.first, count: location.count };
            let spare = machine.read_location(location).lshr(argument.width()).shl(argument.width());
            machine.write(
                register,
                &extended(location, argument).unwrap_or(argument.zero_extend(spare.width()).or(&spare)),
            );
        }
        machine
    }

    fn read_location(&self, location: &Location) -> Bits {
        self.read_vectors(location.first, location.count)
    }

    fn read_vectors(&self, first: u16, count: u16) -> Bits {
        let words = self.vectors[first.into()..(first + count).into()].iter().rev();
        Bits::new(32 * u32::from(count), words.fold(0, |upper, word| upper << 32 | u128::from(*word)))
    }

    fn read(&self, operand: Operand, ty: Type) -> Result<Bits, String> {
        match operand {
            Operand::Vector { first, count } => Ok(self.read_vectors(first, count)),
            Operand::Constant(value) => Ok(Bits::new(ty.width(), value.into())),
            _ => self
                .masks
                .get(&operand)
                .map(|lane| Bits::from_bool(*lane))
                .ok_or("a mask is read before it is set".into()),
        }
    }

    fn write(&mut self, operand: Operand, value: &Bits) {
        match operand {
            Operand::Vector { first, count } => {
                (0..count)
                    .for_each(|word| self.vectors[usize::from(first + word)] = (value.low() >> (32 * word)) as u32);
            }
            _ => _ = self.masks.insert(operand, value.is_true()),
        }
    }

    fn step(&mut self, world: &mut Concrete, instruction: &Instruction) -> Result<(), String> {
        let op = &instruction.op;
        let mut sources = instruction.sources.iter();
        let mut args = Vec::new();
        for parameter in &op.parameters {
            args.push(match is_written(parameter.ty).then(|| sources.next()).flatten() {
                Some(source) => Value::Scalar(Scalar::defined(world, self.read(*source, parameter.ty)?)),
                None => Value::Memory(self.memory.clone()),
            });
        }
        let call = Invocation {
            args: &args.iter().collect::<Vec<_>>(),
            flags: &[],
            choices: &op.choices.iter().map(|width| Bits::zero(*width)).collect::<Vec<_>>(),
            mode: self.mode,
            reached: &Bits::from_bool(true),
        };
        let outcome = op.apply(world, &call);
        if outcome.undefined.is_true() {
            return Err(format!("`{}` is undefined here", Line::Instruction(instruction.clone())));
        }
        let mut results = instruction.results.iter();
        for (value, ty) in outcome.values.into_iter().zip(&op.results) {
            match value {
                Value::Memory(memory) => self.memory = memory,
                Value::Scalar(scalar) => {
                    results.by_ref().take(is_written(*ty).into()).for_each(|result| self.write(*result, &scalar.bits));
                }
            }
        }
        Ok(())
    }

    /// Runs up to the return.
    pub fn run(&mut self, world: &mut Concrete, lines: &[Line]) -> Result<(), String> {
        for line in lines {
            match line {
                Line::Instruction(instruction) => self.step(world, instruction)?,
                Line::Wait => {}
                Line::Return => return Ok(()),
            }
        }
        Err("the code does not return".to_string())
    }

    /// Each result, and whether its spare bits are as the convention promises.
    pub fn results(&self, frame: &Frame) -> Vec<(Bits, bool)> {
        let result = |location: &Location| {
            let register = self.read_location(location);
            let value = register.extract(0, location.ty.width());
            let is_extended = extended(location, &value).is_none_or(|expected| expected == register);
            (value, is_extended)
        };
        frame.results.iter().map(result).collect()
    }
}

fn extended(location: &Location, value: &Bits) -> Option<Bits> {
    let width = 32 * u32::from(location.count);
    match location.extension {
        Extension::None => None,
        Extension::Zero => Some(value.zero_extend(width)),
        Extension::Sign => Some(value.sign_extend(width)),
    }
}
