//! Which operands and modifiers each of GCN's encodings can hold, and what the assembler makes of a number.

use super::computation::{Coding, Computation};
use crate::gcn::format::{self, Encoding, Pipe, Unit};
use crate::gcn::operands::{Generation, Limits};
use crate::gcn::tokens::{integer, named_float};
use crate::gcn::{EXEC, FLAT_SCRATCH, M0, NULL, SCC, TTMP0, V0, VCC};
use crate::instruction::{Operand, ResultModifiers, SourceModifiers, slots};
use crate::target::Target;
use smallvec::SmallVec;
use truelow_core::spelling::{Bank, Role};
use truelow_core::types::Type;

/// The integers that stand for themselves in an operand of any type.
pub const SMALL: std::ops::RangeInclusive<i64> = -16..=64;

#[derive(Clone, Copy)]
pub struct Constant {
    pub bits: u64,
    /// The word after the instruction, unless the constant is inline.
    pub literal: Option<u32>,
}

impl Constant {
    pub fn read(text: &str, ty: Type, limits: Limits) -> Option<Self> {
        let width = ty.width();
        if !matches!(width, 16 | 32 | 64) {
            return None;
        }
        let bits = match integer(text) {
            None => named_float(text, ty)?,
            Some(value) if width < 64 && !(-(1 << (width - 1))..1 << width).contains(&value) => return None,
            // Here 0xffff is a literal though -1 is inline, and a literal keeps the sign that it is written with.
            Some(value) if ty == Type::I16 && !SMALL.contains(&value) => {
                let bits = u64::from(value as u16);
                return limits.literal(bits, ty).map(|_| Self { bits, literal: Some(value as u32) });
            }
            Some(value @ 65..=0xffff_ffff) if ty == Type::F64 => (value as u64) << 32,
            Some(value) if width == 64 && value >> 32 != 0 && !limits.is_inline(value as u64, ty) => return None,
            Some(value) => value as u64 & u64::MAX >> (64 - width),
        };
        if limits.is_inline(bits, ty) {
            return Some(Self { bits, literal: None });
        }
        Some(Self { bits, literal: Some(limits.literal(bits, ty)?) })
    }
}

/// The bits of the instruction's immediate number `index`.
pub fn read_immediate(text: &str, row: &format::Row, index: usize, limits: Limits) -> Option<u64> {
    let value = match (row.name(), integer(text)?) {
        ("sopk", value @ 0x8000..=0xffff) => (value as i16).into(),
        ("madk", value @ 0x8000_0000..=0xffff_ffff) => (value as i32).into(),
        (_, value) => value,
    };
    limits.immediate(row, index).contains(&value).then_some((value as u32).into())
}

pub fn is_scalar(first: u16, count: u16, limits: Limits) -> bool {
    let is_named =
        matches!(first, VCC | 107 | M0 | EXEC | 127) || limits.is_rdna() && matches!(first, TTMP0..M0 | NULL);
    let has_flat_pair = (Generation::Ci..=Generation::Gfx9).contains(&limits.generation) && !limits.has_flat_scratch;
    is_named
        || has_flat_pair && count == 1 && first & !1 == FLAT_SCRATCH
        || first.is_multiple_of(count.next_power_of_two().min(4)) && first + count <= limits.scalar_registers()
}

/// Whether the instruction reaches the stack by a scalar register and an offset alone.
pub fn has_no_vector_address(row: &format::Row) -> bool {
    row.name() == "scratch" && row.forms[0].template.contains("off,")
}

impl Computation {
    /// Whether a source of the vector unit may be a scalar register or a constant.
    fn is_flexible(&self, source: usize, target: &Target) -> bool {
        match self.coding {
            Coding::Short => source == 0,
            Coding::Long | Coding::Packed => true,
            Coding::Sdwa => target.has("gfx9"),
            Coding::Only => self.row().pipe == Pipe::Dot,
        }
    }

    /// Whether this source of `s_fmaak` or `s_fmamk` is its literal.
    fn is_factor_place(&self, source: usize) -> bool {
        source == if self.instruction.op.name.contains("fmaak") { 2 } else { 1 }
    }

    fn takes_registers(
        &self,
        position: usize,
        (first, count): (u16, u16),
        slot: (Type, Bank),
        target: &Target,
    ) -> bool {
        let (row, source) = (self.row(), position.checked_sub(self.instruction.results.len()));
        let limits = Limits::of(target);
        let is_scalar = is_scalar(first, count, limits);
        match (slot, source) {
            ((ty, _), _) if count != limits.register_count(ty) => false,
            ((ty, _), _)
                if self.takes_half(position, ty)
                    && self.coding == Coding::Short
                    && limits.has_short_halves()
                    && first >= V0 + 128 =>
            {
                false
            }
            _ if first >= V0 && count > 1 && !first.is_multiple_of(limits.tuple_step) => false,
            ((Type::Scc, _), _) => first == SCC,
            ((Type::Mask, _), _) => match self.coding {
                Coding::Long => is_scalar && (first == VCC || !row.implies_vcc),
                Coding::Sdwa if position == 0 && target.has("gfx9") => is_scalar,
                _ => first == VCC,
            },
            ((_, Bank::M0), _) => first == M0,
            ((_, Bank::Scalar), _)
                if first & !1 == EXEC && (row.name() == "global" || row.name() == "flat_scratch") =>
            {
                false
            }
            ((_, Bank::Scalar), None) if self.instruction.op.name.starts_with("v_s_") => is_scalar && first < M0,
            ((_, Bank::Scalar), Some(source)) if row.name() == "sop3" && self.is_factor_place(source) => false,
            ((_, Bank::Scalar), None) => is_scalar && (row.unit == Unit::Scalar || first < M0 || first == NULL),
            ((_, Bank::Scalar), Some(_)) => is_scalar,
            ((_, Bank::Vector), None) => first >= V0,
            ((_, Bank::Vector), Some(source)) => first >= V0 || is_scalar && self.is_flexible(source, target),
            _ => false,
        }
    }

    fn takes_constant(&self, position: usize, (ty, bank): (Type, Bank), target: &Target) -> bool {
        let Some(source) = position.checked_sub(self.instruction.results.len()) else { return false };
        match bank {
            Bank::Immediate => true,
            Bank::Scalar => {
                self.row().unit == Unit::Scalar && self.row().forms[0].encoding == Encoding::Scalar
                    || has_no_vector_address(self.row())
            }
            _ => ty != Type::Mask && self.is_flexible(source, target),
        }
    }

    fn fits_constant_bus(&self, limits: Limits) -> bool {
        let mut scalars = SmallVec::<[Operand; 4]>::new();
        for (operand, _) in &self.instruction.sources {
            if operand.registers().next().is_some_and(|first| first < V0 && first != NULL)
                && (!scalars.contains(operand) || limits.is_apart_from_mask(self.row(), *operand))
            {
                scalars.push(*operand);
            }
        }
        let count = scalars.len() + limits.literals_on_bus(&self.instruction).max(self.literal.is_some().into());
        self.row().unit != Unit::Vector || count <= limits.constant_bus(&self.instruction.op)
    }

    /// The long form of `mac` has the modifiers, though truelow never writes it.
    fn has_room_for(&self, role: Role) -> bool {
        let row = self.row();
        matches!(self.coding, Coding::Long | Coding::Sdwa | Coding::Packed)
            && (row.modifiers.contains(&role) || row.name() == "mac")
    }

    fn takes_source_modifiers(&self) -> bool {
        let instruction = &self.instruction;
        let types = || slots(&instruction.op).skip(instruction.results.len()).map(|(ty, _)| ty);
        // It is taken to choose between floats.
        let is_choice = instruction.op.name.starts_with("v_cndmask_b");
        self.passes.iter().flat_map(|pass| pass.sources.iter().zip(types())).all(|(source, ty)| {
            let SourceModifiers { magnitude, negate } = source.modifiers;
            let is_float = matches!(ty, Type::Float(_))
                || is_choice && ty != Type::Mask && (source.field.is_none() || self.names_halves);
            let takes_sign = self.coding == Coding::Sdwa && matches!(ty, Type::I16 | Type::I32) && !is_choice;
            (!negate || is_float && self.has_room_for(Role::Negate))
                && (!magnitude || is_float && self.has_room_for(Role::Magnitude))
                && (!source.is_signed || takes_sign)
        })
    }

    fn takes_result_modifiers(&self, target: &Target) -> bool {
        let ResultModifiers { scale, clamp, .. } = self.instruction.modifiers;
        let is_float = matches!(self.instruction.op.result(), Type::Float(_));
        let has_scale = self.coding == Coding::Long || self.coding == Coding::Sdwa && target.has("gfx9");
        (!clamp || is_float && self.has_room_for(Role::Clamp))
            && (scale == 0 || is_float && has_scale && self.has_room_for(Role::Scale(scale)))
    }

    pub fn is_encodable(&self, target: &Target) -> bool {
        let mut operands = self.instruction.operands().zip(slots(&self.instruction.op)).enumerate();
        let takes_operands = operands.all(|(position, ((operand, _), slot))| match operand {
            Operand::Registers { first, count } => self.takes_registers(position, (first, count), slot, target),
            Operand::Constant(_) => self.takes_constant(position, slot, target),
        });
        let limits = Limits::of(target);
        let has_literal_word = self.coding == Coding::Short
            || self.row().unit == Unit::Scalar
            || limits.is_rdna()
                && (matches!(self.coding, Coding::Long | Coding::Packed) || self.row().pipe == Pipe::Dot);
        takes_operands
            && (self.literal.is_none() || has_literal_word)
            && self.fits_constant_bus(limits)
            && self.takes_source_modifiers()
            && self.takes_result_modifiers(target)
    }
}
