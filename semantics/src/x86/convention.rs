//! Where LLVM's System V convention for x86-64 puts a function's arguments and results.

use super::Class;
use crate::target::Target;
use truelow_core::function::{Extension, Function, Slot};
use truelow_core::ir::Shape;
use truelow_core::types::Type;

const ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
const RESULTS: [u8; 3] = [0, 2, 1];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u8),
    /// This many bytes above the stack pointer on entry, where the return address is.
    Stack(u32),
}

/// A register's worth of scalars.
#[derive(Clone, Copy, Debug)]
pub struct Carrier {
    pub class: Class,
    pub bytes: u32,
    pub place: Place,
}

#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub ty: Type,
    /// Its first byte among those of all the carriers, one after another.
    pub start: u32,
    /// The bits that it fills once it is extended. Those after them are arbitrary.
    pub bits: u32,
    pub extension: Extension,
    /// The bytes of its lane, and the position of its vector's first scalar.
    pub room: u32,
    pub first: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Passing {
    pub carriers: Vec<Carrier>,
    pub scalars: Vec<Location>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub arguments: Passing,
    pub results: Passing,
    /// For a result that is too large for registers: where each scalar goes behind the pointer in the first carrier.
    pub result_offsets: Option<Vec<u64>>,
    /// The carrier of a pointer to the result, which is also returned.
    pub result_pointer: Option<usize>,
}

/// The bytes of the widest vector register.
pub fn widest_register(target: &Target) -> u32 {
    16 << (u32::from(target.has("avx")) + u32::from(target.has("avx512f")))
}

impl Passing {
    /// Adds `count` carriers, and gives their first byte.
    fn carry(&mut self, class: Class, bytes: u32, count: u32) -> u32 {
        let start = self.carriers.iter().map(|carrier| carrier.bytes).sum();
        self.carriers.extend((0..count).map(|_| Carrier { class, bytes, place: Place::Stack(0) }));
        start
    }

    fn add_scalar(&mut self, ty: Type, extension: Extension) -> Result<(), String> {
        let (start, bits) = match (ty, ty.width()) {
            (Type::Float(_), width) => (self.carry(Class::Vector, width / 8, 1), width),
            (_, 128) => (self.carry(Class::General, 8, 2), 128),
            (_, width @ ..=64) if extension == Extension::None => (self.carry(Class::General, 8, 1), width),
            (_, width @ ..=64) => (self.carry(Class::General, 8, 1), width.next_multiple_of(32)),
            _ => return Err(format!("passing `{ty}`")),
        };
        self.scalars.push(Location { ty, start, bits, extension, room: bits.div_ceil(8), first: self.scalars.len() });
        Ok(())
    }

    fn add(&mut self, shape: &Shape, extension: Extension, target: &Target) -> Result<(), String> {
        let (count, ty) = match (shape, shape.lane_type()) {
            _ if shape.count() == 0 => return Ok(()),
            (Shape::Array(length, element), _) => {
                return (0..*length).try_for_each(|_| self.add(element, extension, target));
            }
            (Shape::Struct { fields, .. }, _) => {
                return fields.iter().try_for_each(|it| self.add(it, extension, target));
            }
            (_, ty) => (shape.count() as u32, ty.unwrap_or(Type::I1)),
        };
        let widest = widest_register(target);
        let lane = match ty.width() {
            _ if count == 1 => return self.add_scalar(ty, extension),
            1 if count.is_power_of_two()
                && (count <= 16 || count <= widest && (count == 32 || target.has("avx512bw"))) =>
            {
                (16 / count).max(1)
            }
            1 if count < 16 && !count.is_power_of_two() => 0,
            width @ (8 | 16 | 32 | 64) if ty != Type::Float(truelow_core::types::FloatFormat::BFloat) => width / 8,
            _ => return Err(format!("passing `{shape}`")),
        };
        // A vector whose length is no power of two is widened to one register, or else taken apart.
        let bytes = count.next_power_of_two() * lane;
        if !count.is_power_of_two() && !(16..=widest).contains(&bytes) {
            if matches!(ty, Type::Float(_)) && lane == 2 {
                return Err(format!("passing `{shape}`"));
            }
            return (0..count).try_for_each(|_| self.add_scalar(ty, Extension::None));
        }
        let start = self.carry(Class::Vector, bytes.clamp(16, widest), bytes.div_ceil(widest));
        let (bits, extension, first) = (ty.width(), Extension::None, self.scalars.len());
        let location = |index| Location { ty, start: start + index * lane, bits, extension, room: lane, first };
        self.scalars.extend((0..count).map(location));
        Ok(())
    }

    fn place_arguments(&mut self) {
        let (mut general, mut vector, mut stack, mut start) = (ARGUMENTS.iter().copied(), 0..8, 0, 0);
        let mut is_second_half_on_stack = false;
        for carrier in &mut self.carriers {
            let is_first_half = self.scalars.iter().any(|it| it.bits == 128 && it.start == start);
            let register = match carrier.class {
                _ if is_second_half_on_stack || is_first_half && general.len() < 2 => None,
                Class::General => general.next(),
                _ => vector.next(),
            };
            is_second_half_on_stack = is_first_half && register.is_none();
            carrier.place = register.map(Place::Register).unwrap_or_else(|| {
                let room = carrier.bytes.max(8);
                stack = u32::next_multiple_of(stack, if is_first_half { 16 } else { room }) + room;
                Place::Stack(8 + stack - room)
            });
            start += carrier.bytes;
        }
    }

    /// Whether the results fit the registers.
    fn place_results(&mut self) -> Result<bool, String> {
        let (mut general, mut vector, mut x87) = (RESULTS.iter().copied(), 0, 0);
        for carrier in &mut self.carriers {
            let register = match carrier.class {
                Class::General => general.next(),
                _ if matches!(carrier.bytes, 4 | 8) && vector >= 2 && x87 < 2 => {
                    x87 += 1;
                    continue;
                }
                _ => {
                    vector += 1;
                    Some(vector - 1).filter(|number| *number < if carrier.bytes < 16 { 2 } else { 4 })
                }
            };
            let Some(register) = register else { return Ok(false) };
            carrier.place = Place::Register(register);
        }
        if x87 > 0 { Err("a result that LLVM returns in x87's registers".to_string()) } else { Ok(true) }
    }
}

/// The frame of `function`, or the construct that has none.
pub fn frame(function: &Function, target: &Target) -> Result<Frame, String> {
    if let Some(convention) = function.convention.as_ref().filter(|it| !matches!(&it[..], "x86_64_sysvcc")) {
        return Err(format!("the calling convention `{convention}`"));
    }
    let (mut arguments, mut results) = (Passing::default(), Passing::default());
    let (mut result_offsets, mut result_pointer) = (None, None);
    let Slot { shape, extension, in_memory, passing, .. } = &function.result;
    results.add(shape, *extension, target)?;
    if !results.place_results()? {
        let is_bytes = shape.elements().iter().all(|ty| ty.width() % 8 == 0);
        let offsets = in_memory.as_ref().filter(|_| is_bytes).map(|(_, offsets)| offsets.clone());
        result_offsets = Some(offsets.ok_or_else(|| format!("returning `{shape}`"))?);
        (results, result_pointer) = (Passing::default(), Some(0));
        arguments.carry(Class::General, 8, 1);
    }
    if let Some(attribute) = passing {
        return Err(format!("the attribute `{attribute}`"));
    }
    for parameter in &function.parameters {
        match parameter.passing.as_deref() {
            None => {}
            Some("sret") if results.carriers.is_empty() => result_pointer = Some(arguments.carriers.len()),
            Some(attribute) => return Err(format!("the attribute `{attribute}`")),
        }
        arguments.add(&parameter.shape, parameter.extension, target)?;
    }
    arguments.place_arguments();
    Ok(Frame { arguments, results, result_offsets, result_pointer })
}
