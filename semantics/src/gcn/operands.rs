//! Which operands the hardware can encode: register classes, inline constants, literals and the constant bus.

use super::caches::Access;
use super::format::{self, Encoding};
use super::{EXEC, M0, REGISTERS, SCC, V0, VCC};
use crate::instruction::{Coherence, Instruction, Operand, ResultModifiers, SourceModifiers, slots};
use crate::target::Target;
use smallvec::SmallVec;
use truelow_core::spelling::{Bank, Role};
use truelow_core::types::Type;

/// The floats that are inline constants beside the integers from -16 to 64, with their bits as f16.
pub const INLINE_FLOATS: [(f64, u16); 8] = [
    (0.5, 0x3800),
    (-0.5, 0xb800),
    (1.0, 0x3c00),
    (-1.0, 0xbc00),
    (2.0, 0x4000),
    (-2.0, 0xc000),
    (4.0, 0x4400),
    (-4.0, 0xc400),
];

/// 1 / (2 pi) in 16, 32 and 64 bits.
pub const TURN: [(u32, u64); 3] = [(16, 0x3118), (32, 0x3e22_f983), (64, 0x3fc4_5f30_6dc9_c882)];

/// What the operand rules need to know of a target.
#[derive(Clone, Copy)]
pub struct Limits {
    is_vi: bool,
    /// Several vector registers start at a multiple of this.
    pub tuple_step: u16,
    /// The vector registers that the waves on one SIMD unit share.
    pub vector_file: u32,
    is_gfx942: bool,
}

/// The bits of a constant operand of this type.
pub fn constant_width(ty: Type) -> u32 {
    if ty == Type::Mask { 64 } else { ty.width() }
}

pub fn register_count(ty: Type) -> u16 {
    constant_width(ty).div_ceil(32) as u16
}

/// `value`, a number of `width` bits, read as signed.
pub fn signed(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}

/// The bits of an inline float in an operand of this type. A 16-bit integer operand has no inline floats.
pub fn float_bits(&(value, half): &(f64, u16), ty: Type) -> Option<u64> {
    match ty.width() {
        64 => Some(value.to_bits()),
        32 => Some((value as f32).to_bits().into()),
        _ => matches!(ty, Type::Float(_)).then_some(half.into()),
    }
}

impl Limits {
    pub fn of(target: &Target) -> Self {
        Self {
            is_vi: target.has("vi"),
            tuple_step: if target.has("gfx90a") { 2 } else { 1 },
            vector_file: if target.has("gfx90a") { 512 } else { 256 },
            is_gfx942: target.has("gfx942"),
        }
    }

    pub fn scalar_registers(self) -> u16 {
        if self.is_vi { 102 } else { 104 }
    }

    /// Before VI, a constant for a 16-bit operand is not read as one of 16 bits.
    fn takes_constant(self, ty: Type) -> bool {
        ty.width() <= 64 && ty != Type::Scc && (self.is_vi || ty.width() != 16)
    }

    pub fn is_inline(self, value: u64, ty: Type) -> bool {
        self.takes_constant(ty)
            && ((-16..=64).contains(&signed(value, constant_width(ty)))
                || INLINE_FLOATS.iter().any(|float| float_bits(float, ty) == Some(value))
                || self.is_vi && ty != Type::I16 && TURN.contains(&(ty.width(), value)))
    }

    /// The one word after the instruction, for a constant that can be a literal. It is the upper half of an f64. How
    /// it is extended to a 64-bit integer is not settled, so only what both ways agree on is taken.
    pub fn literal(self, value: u64, ty: Type) -> Option<u32> {
        match ty {
            _ if !self.takes_constant(ty) || ty == Type::Mask => None,
            // The assembler would take a word of up to 64 for an inline integer.
            Type::F64 => (value as u32 == 0 && value >> 32 > 64).then_some((value >> 32) as u32),
            Type::I64 => (value < 1 << 31).then_some(value as u32),
            _ => Some(value as u32),
        }
    }

    fn is_scalar(self, first: u16, count: u16) -> bool {
        first.is_multiple_of(count.min(4)) && first + count <= self.scalar_registers()
            || (first, count) == (VCC, 2)
            || (first, count) == (M0, 1)
    }

    fn has_coherence(self, instruction: &Instruction) -> bool {
        match (instruction.modifiers.coherence, format::cached_access(instruction)) {
            (Coherence::None, _) => true,
            (Coherence::Global, access) => !self.is_gfx942 && access == Some(Access::Load),
            (_, access) => self.is_gfx942 && access.is_some(),
        }
    }

    /// Why the hardware cannot encode `instruction`, if it cannot.
    pub fn violation(self, instruction: &Instruction) -> Option<&'static str> {
        let (row, encoding) = (format::row(instruction.spelled()), format::form_of(instruction).encoding);
        let (mut bus, mut literals, mut immediates) = (SmallVec::<[Operand; 4]>::new(), SmallVec::<[u32; 2]>::new(), 0);
        for (position, ((operand, modifiers), (ty, bank))) in
            instruction.operands().zip(slots(&instruction.op)).enumerate()
        {
            let source = position.checked_sub(instruction.results.len());
            let is_flexible = match encoding {
                Encoding::Short => source == Some(0) && ty != Type::Mask,
                Encoding::Long => source.is_some() && ty != Type::Mask,
                Encoding::Scalar => source.is_some(),
                Encoding::Fixed => false,
            };
            match operand {
                Operand::Constant(value) if bank == Bank::Immediate => {
                    if !row.immediate(immediates).contains(&signed(value, 32)) {
                        return Some("an immediate is out of range");
                    }
                    literals.extend((encoding == Encoding::Short).then_some(value as u32));
                    immediates += 1;
                }
                Operand::Constant(_) if !is_flexible => return Some("this operand cannot be a constant"),
                Operand::Constant(value) if self.is_inline(value, ty) => {}
                Operand::Constant(value) => match self.literal(value, ty).filter(|_| encoding != Encoding::Long) {
                    Some(word) => literals.push(word),
                    None => return Some("this constant is not inline, and cannot be a literal here"),
                },
                Operand::Registers { first, count } => {
                    let is_vector = first >= V0 && first + count <= REGISTERS;
                    let fits = match (ty, bank) {
                        _ if count != register_count(ty) => false,
                        _ if is_vector && count > 1 && !first.is_multiple_of(self.tuple_step) => false,
                        (Type::Scc, _) => first == SCC,
                        (Type::Mask, _) if encoding == Encoding::Short || row.implies_vcc => first == VCC,
                        (Type::Mask, _) if first == EXEC => source.is_some() || encoding == Encoding::Scalar,
                        (Type::Mask, _) | (_, Bank::Scalar) => self.is_scalar(first, count),
                        (_, Bank::M0) => first == M0,
                        (_, Bank::Vector) => is_vector || is_flexible && self.is_scalar(first, count),
                        _ => false,
                    };
                    if !fits {
                        return Some("an operand is of the wrong kind or size");
                    }
                    bus.extend(Some(operand).filter(|it| source.is_some() && !is_vector && !bus.contains(it)));
                }
            }
            let has_room = |role| encoding == Encoding::Long && row.modifiers.contains(&role);
            let is_float = matches!((ty, operand), (Type::Float(_), Operand::Registers { .. }));
            if modifiers != SourceModifiers::NONE
                && !(is_float && has_room(Role::Negate) && (!modifiers.magnitude || has_room(Role::Magnitude)))
            {
                return Some("this operand cannot have this modifier");
            }
        }
        literals.dedup();
        let takes_clamp = encoding == Encoding::Long
            && row.modifiers.contains(&Role::Clamp)
            && matches!(instruction.op.result(), Type::Float(_));
        let overwrites =
            |(index, (source, _)): (usize, &(Operand, _))| row.tied != Some(index) && *source == instruction.results[0];
        match () {
            () if row.name() == if self.is_gfx942 { "scratch" } else { "flat_scratch" } => {
                Some("private memory is not set up for this format")
            }
            () if !self.has_coherence(instruction) => Some("this instruction cannot go past a cache in this way"),
            () if (ResultModifiers { coherence: Coherence::None, ..instruction.modifiers })
                != ResultModifiers::default()
                && !takes_clamp =>
            {
                Some("this result has no modifiers")
            }
            () if row.tied.is_some_and(|tied| instruction.sources[tied].0 != instruction.results[0]) => {
                Some("the result is not in the register of its tied source")
            }
            () if row.keeps_sources && instruction.sources.iter().enumerate().any(overwrites) => {
                Some("the result is in the register of a source")
            }
            () if literals.len() > 1 => Some("there is room for one literal"),
            () if matches!(encoding, Encoding::Short | Encoding::Long) && bus.len() + literals.len() > 1 => {
                Some("more than one value is on the constant bus")
            }
            () => None,
        }
    }
}
