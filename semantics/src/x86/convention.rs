//! Where LLVM's System V convention for x86-64 puts a function's arguments and results.
//!
//! This is a table, which a test compares with llc on the processor. What it does not cover is refused.

use super::Class;
use crate::target::Target;
use truelow_core::function::{Area, Binding, Extension, Function, Parameter};
use truelow_core::ir::{Shape, WideFloat};
use truelow_core::types::Type;

/// The bytes below the stack pointer that signal handlers leave alone.
pub const RED_ZONE: u32 = 128;

pub const ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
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
    /// The carriers that stand for a `byval` argument. Their places are those of the bytes themselves.
    pub copies: Vec<(usize, Area)>,
    /// The first of the two carriers of each float of 80 bits. An argument is on the stack. A result is on x87's, and its
    /// carriers' places only say how it gets there and back.
    pub extended: Vec<usize>,
    /// How many general and vector registers the arguments take, and how many bytes of the stack.
    pub taken: [u32; 3],
}

#[derive(Clone, Debug)]
pub struct CallLayout {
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

/// A width in a string attribute. LLVM also reads octal and hexadecimal, which are refused.
fn width_attribute(function: &Function, name: &str) -> Result<Option<u32>, String> {
    let Some(text) = function.attribute(name) else { return Ok(None) };
    let is_decimal = text == "0" || !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit());
    match text.parse() {
        Ok(width) if is_decimal => Ok(Some(width)),
        _ => Err(format!("the attribute `\"{name}\"=\"{text}\"`")),
    }
}

/// The bytes of the widest register in which `function` takes and gives vectors. With AVX-512 VL, one that needs no
/// more than 256 bits and prefers less than 512 does not use `zmm` for that.
fn widest_carrier(function: &Function, chip: &Target) -> Result<u32, String> {
    let widest = widest_register(chip);
    if !chip.has("avx512vl") || width_attribute(function, "min-legal-vector-width")?.is_none_or(|bits| bits > 256) {
        return Ok(widest);
    }
    width_attribute(function, "prefer-vector-width")?;
    Ok(if chip.preferred_vector_width(function).is_some_and(|bits| bits < 512) { 32 } else { widest })
}

/// What decides how a vector is split among registers.
#[derive(Clone, Copy)]
pub struct Vectors {
    /// The bytes of the widest carrier.
    widest: u32,
    /// `<64 x i1>` is a vector of bytes, and not 64 scalars.
    has_wide_masks: bool,
    /// Only then are `byval` and integers of any width known.
    is_linked: bool,
}

impl Passing {
    /// Adds `count` carriers, and gives their first byte.
    fn carry(&mut self, class: Class, bytes: u32, count: u32) -> u32 {
        let start = self.carriers.iter().map(|carrier| carrier.bytes).sum();
        self.carriers.extend((0..count).map(|_| Carrier { class, bytes, place: Place::Stack(0) }));
        start
    }

    fn add_scalar(&mut self, ty: Type, extension: Extension) {
        let (start, bits) = match (ty, ty.width()) {
            (Type::Float(_), width) => (self.carry(Class::Vector, width / 8, 1), width),
            (_, width @ 65..) => {
                let bits = if extension == Extension::None { width } else { width.next_multiple_of(64) };
                (self.carry(Class::General, 8, width.div_ceil(64)), bits)
            }
            (_, width) if extension == Extension::None => (self.carry(Class::General, 8, 1), width),
            (_, width) => (self.carry(Class::General, 8, 1), width.next_multiple_of(32)),
        };
        self.scalars.push(Location { ty, start, bits, extension, room: bits.div_ceil(8), first: self.scalars.len() });
    }

    fn add_wide(&mut self, format: WideFloat) {
        let start = match format {
            WideFloat::Quadruple => self.carry(Class::Vector, 16, 1),
            WideFloat::Extended => {
                self.extended.push(self.carriers.len());
                self.carry(Class::General, 8, 2)
            }
        };
        for (start, bits) in [(start, 64), (start + 8, format.width() - 64)] {
            let first = self.scalars.len();
            self.scalars.push(Location {
                ty: Type::Int(bits),
                start,
                bits,
                extension: Extension::None,
                room: 8,
                first,
            });
        }
    }

    /// Adds `count` lanes of `room` bytes, in registers of at most `widest` bytes.
    fn add_lanes(&mut self, ty: Type, count: u32, room: u32, widest: u32) {
        let bytes = count.next_power_of_two() * room;
        let start = self.carry(Class::Vector, bytes.clamp(16, widest), bytes.div_ceil(widest));
        let (bits, extension, first) = (ty.width(), Extension::None, self.scalars.len());
        let location = |index| Location { ty, start: start + index * room, bits, extension, room, first };
        self.scalars.extend((0..count).map(location));
    }

    /// Adds `count` lanes, or a scalar, for passing between the blocks of a function. No carrier gets a place.
    pub fn add_local(&mut self, ty: Type, count: u32, widest: u32) {
        match (count, ty.width()) {
            (2.., 1) => self.add_lanes(ty, count, (16 / count.next_power_of_two()).max(1), widest),
            (2.., width @ (8 | 16 | 32 | 64)) => self.add_lanes(ty, count, width / 8, widest),
            _ => (0..count).for_each(|_| self.add_scalar(ty, Extension::None)),
        }
    }

    fn add_vector(&mut self, shape: &Shape, count: u32, ty: Type, vectors: Vectors) -> Result<(), String> {
        let widest = vectors.widest;
        let room = match (ty, ty.width()) {
            // However few they are, 16-bit floats take a whole register.
            (Type::Float(_), 16) if count < 8 => Some(2),
            _ if count == 1 => None,
            (_, 1) if count.is_power_of_two() && count <= 16 => Some(16 / count),
            (_, 1) if count == 32 && widest >= 32 || count == 64 && vectors.has_wide_masks => Some(1),
            (_, 1) if count < 16 => None,
            (_, width @ (8 | 16 | 32 | 64)) => {
                // A vector whose length is no power of two is widened to one register, or else taken apart.
                let is_widened = (16..=widest).contains(&(count.next_power_of_two() * width / 8));
                Some(width / 8).filter(|_| count.is_power_of_two() || is_widened)
            }
            _ => return Err(format!("passing `{shape}`")),
        };
        match room {
            Some(room) => self.add_lanes(ty, count, room, widest),
            None => (0..count).for_each(|_| self.add_scalar(ty, Extension::None)),
        }
        Ok(())
    }

    fn add(&mut self, shape: &Shape, extension: Extension, vectors: Vectors) -> Result<(), String> {
        match (shape, shape.lane_type()) {
            _ if shape.count() == 0 => Ok(()),
            (Shape::Array(length, element), _) => (0..*length).try_for_each(|_| self.add(element, extension, vectors)),
            (Shape::Struct { fields, .. }, _) => fields.iter().try_for_each(|it| self.add(it, extension, vectors)),
            (Shape::Wide(format), _) => {
                self.add_wide(*format);
                Ok(())
            }
            (_, Some(Type::Int(width @ 65..))) if width != 128 && (!vectors.is_linked || shape.lane() != shape) => {
                Err(format!("passing `i{width}`"))
            }
            (Shape::Vector(length, _), Some(ty)) => self.add_vector(shape, *length as u32, ty, vectors),
            (_, Some(ty)) => {
                self.add_scalar(ty, extension);
                Ok(())
            }
            (_, None) => Err(format!("passing `{shape}`")),
        }
    }

    /// `pairs` has the first carrier of each parameter that is an `i128`. Its halves stay together, in registers or on
    /// the stack; those of a narrower integer, or of one inside a vector or an aggregate, do not.
    fn place_arguments(&mut self, pairs: &[usize]) {
        let (mut general, mut vector) = (ARGUMENTS.iter().copied(), 0..8);
        let mut stack = 0u32;
        let mut is_second_half_on_stack = false;
        for (index, carrier) in self.carriers.iter_mut().enumerate() {
            if let Some((_, area)) = self.copies.iter().find(|(copy, _)| *copy == index) {
                stack = stack.next_multiple_of(area.alignment.max(8) as u32);
                carrier.place = Place::Stack(8 + stack);
                stack += (area.size as u32).next_multiple_of(8);
                continue;
            }
            let is_extended = self.extended.contains(&index);
            let is_first_half = is_extended || pairs.contains(&index);
            let register = match carrier.class {
                _ if is_extended || is_second_half_on_stack || is_first_half && general.len() < 2 => None,
                Class::General => general.next(),
                _ => vector.next(),
            };
            is_second_half_on_stack = is_first_half && register.is_none();
            if let Some(register) = register {
                carrier.place = Place::Register(register);
                continue;
            }
            let room = carrier.bytes.max(8);
            stack = stack.next_multiple_of(if is_first_half { 16 } else { room });
            carrier.place = Place::Stack(8 + stack);
            stack += room;
        }
        self.taken = [(ARGUMENTS.len() - general.len()) as u32, vector.start.into(), stack];
    }

    /// Whether the results fit the registers.
    fn place_results(&mut self) -> Result<bool, String> {
        if !self.extended.is_empty() {
            if self.carriers.len() != 2 * self.extended.len() || self.extended.len() > 2 {
                return Err("a result with a float of 80 bits and more than one other".to_string());
            }
            self.carriers
                .iter_mut()
                .zip([0, 2, 1, 6])
                .for_each(|(carrier, register)| carrier.place = Place::Register(register));
            return Ok(true);
        }
        let (mut general, mut vector, mut x87) = (RESULTS.iter().copied(), 0, 0);
        for carrier in &mut self.carriers {
            // How many of the vector registers, from the first, can return it.
            let usable = match carrier.bytes {
                2 => 3,
                4 | 8 => 2,
                _ => 4,
            };
            if carrier.class == Class::General {
                let Some(register) = general.next() else { return Ok(false) };
                carrier.place = Place::Register(register);
            } else if vector < usable {
                carrier.place = Place::Register(vector);
                vector += 1;
            } else if matches!(carrier.bytes, 4 | 8) && x87 < 2 {
                x87 += 1;
            } else {
                return Ok(false);
            }
        }
        if x87 > 0 { Err("a result that LLVM returns in x87's registers".to_string()) } else { Ok(true) }
    }
}

/// The most bytes of the arguments that are copied to the stack.
const MOST_COPIED: u64 = 1 << 20;

impl Vectors {
    /// Those of `function`, which also hold for the calls that it makes.
    pub fn of(function: &Function, target: &Target) -> Result<Self, String> {
        let chip = target.for_function(function)?;
        Ok(Self {
            widest: widest_carrier(function, &chip)?,
            has_wide_masks: chip.has("avx512bw"),
            is_linked: function.linked.is_some(),
        })
    }
}

/// The call layout of `function`, or the construct that has none.
pub fn call_layout(function: &Function, target: &Target) -> Result<CallLayout, String> {
    own_layout(function, Vectors::of(function, target)?)
}

pub fn own_layout(function: &Function, vectors: Vectors) -> Result<CallLayout, String> {
    // Even `fastcc` is another convention, under llc's `-tailcallopt`. That cannot matter where all callers are truelow's.
    let has_own_callers = vectors.is_linked && function.linkage.binding == Binding::Local;
    let is_known =
        |name: &&String| *name == "x86_64_sysvcc" || has_own_callers && matches!(&name[..], "fastcc" | "coldcc");
    if let Some(convention) = function.convention.keyword.as_ref().filter(|name| !is_known(name)) {
        return Err(format!("the calling convention `{convention}`"));
    }
    signature_layout(&function.parameters, &function.result, vectors)
}

pub fn signature_layout(parameters: &[Parameter], result: &Parameter, vectors: Vectors) -> Result<CallLayout, String> {
    let (mut arguments, mut results) = (Passing::default(), Passing::default());
    arguments.carriers.reserve(parameters.len());
    arguments.scalars.reserve(parameters.len());
    let (mut result_offsets, mut result_pointer) = (None, None);
    let Parameter { shape, extension, in_memory, passing, .. } = result;
    results.add(shape, *extension, vectors)?;
    if !results.place_results()? {
        let is_bytes = shape.elements().iter().all(|ty| ty.width() % 8 == 0);
        let offsets = in_memory.as_ref().filter(|_| is_bytes).map(|(_, offsets)| offsets.clone());
        result_offsets = Some(offsets.ok_or_else(|| format!("returning `{shape}`"))?);
        results = Passing::default();
        result_pointer = Some(0);
        arguments.carry(Class::General, 8, 1);
    }
    if let Some(attribute) = passing {
        return Err(format!("the attribute `{attribute}`"));
    }
    let (mut pairs, mut copied) = (Vec::new(), 0_u64);
    for parameter in parameters {
        match (parameter.passing.as_deref(), &parameter.in_memory) {
            (None, _) => {}
            (Some("sret"), _) if *shape == Shape::Void => result_pointer = Some(arguments.carriers.len()),
            (Some("byval"), Some((area, _))) if vectors.is_linked => {
                copied = copied.saturating_add(area.size).saturating_add(area.alignment);
                arguments.copies.push((arguments.carriers.len(), *area));
            }
            (Some(attribute), _) => return Err(format!("the attribute `{attribute}`")),
        }
        if matches!(parameter.shape, Shape::Scalar(Type::Int(128))) {
            pairs.push(arguments.carriers.len());
        }
        arguments.add(&parameter.shape, parameter.extension, vectors)?;
    }
    if copied > MOST_COPIED {
        return Err("`byval` arguments of over 1 MiB".to_string());
    }
    arguments.place_arguments(&pairs);
    Ok(CallLayout { arguments, results, result_offsets, result_pointer })
}
