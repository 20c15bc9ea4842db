//! Which operands the hardware can encode: register classes, inline constants, literals and the constant bus.

use super::caches::Access;
use super::format::{self, Encoding, Row, Unit};
use super::parse::dpp::has_control;
use super::{EXEC, FLAT_SCRATCH, M0, REGISTERS, SCC, TTMP0, V0, VCC};
use crate::instruction::{Coherence, Instruction, Operand, ResultModifiers, SourceModifiers, slots};
use crate::target::Target;
use smallvec::SmallVec;
use std::ops::RangeInclusive;
use truelow_core::operation::Operation;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Si,
    Ci,
    Vi,
    /// With CDNA.
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// What the operand rules need to know of a target.
#[derive(Clone, Copy)]
pub struct Limits {
    pub generation: Generation,
    /// The registers of a lane mask.
    pub mask_words: u16,
    /// Several vector registers start at a multiple of this.
    pub tuple_step: u16,
    /// The vector registers that each work-item of a group of 256 can have.
    pub vector_file: u32,
    /// The hardware sets up private memory itself.
    pub has_flat_scratch: bool,
    pub is_gfx942: bool,
}

/// The bits of a constant operand of this type.
pub fn constant_width(ty: Type) -> u32 {
    if ty == Type::Mask { 64 } else { ty.width() }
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
        use Generation::{Ci, Gfx9, Gfx10, Gfx11, Gfx12, Si, Vi};
        let named = [("gfx12", Gfx12), ("gfx11", Gfx11), ("gfx10", Gfx10), ("gfx9", Gfx9), ("vi", Vi), ("ci", Ci)];
        Self {
            generation: named.iter().find(|(feature, _)| target.has(feature)).map_or(Si, |(_, found)| *found),
            mask_words: if target.has("wave32") { 1 } else { 2 },
            tuple_step: if target.has("gfx90a") { 2 } else { 1 },
            vector_file: if target.has("gfx90a") || target.has("gfx10") { 512 } else { 256 },
            has_flat_scratch: target.has("flat_scratch"),
            is_gfx942: target.has("gfx942"),
        }
    }

    pub fn is_rdna(self) -> bool {
        self.generation >= Generation::Gfx10
    }

    fn is_vi(self) -> bool {
        self.generation >= Generation::Vi
    }

    pub fn lanes(self) -> u32 {
        32 * u32::from(self.mask_words)
    }

    /// The lane mask that starts in this register.
    pub fn mask(self, first: u16) -> Operand {
        Operand::Registers { first, count: self.mask_words }
    }

    pub fn register_count(self, ty: Type) -> u16 {
        if ty == Type::Mask { self.mask_words } else { ty.width().div_ceil(32) as u16 }
    }

    pub fn scalar_registers(self) -> u16 {
        match self.generation {
            Generation::Si | Generation::Ci => 104,
            Generation::Vi | Generation::Gfx9 => 102,
            _ => 106,
        }
    }

    /// How many scalar registers and literals one vector instruction may read.
    pub fn constant_bus(self, op: &Operation) -> usize {
        let is_wide_shift = op.name.ends_with("rev_b64") || op.name.ends_with("rev_i64");
        if self.is_rdna() && !is_wide_shift { 2 } else { 1 }
    }

    /// A literal counts once for the 64-bit operands that read it, and once for the others.
    pub fn literals_on_bus(self, instruction: &Instruction) -> usize {
        let has_literal_immediate = format::form_of(instruction).encoding != Encoding::Long;
        let is_read = |is_wide: &bool| {
            instruction.operands().zip(slots(&instruction.op)).any(|((operand, _), (ty, bank))| match operand {
                Operand::Constant(_) if bank == Bank::Immediate => !is_wide && has_literal_immediate,
                Operand::Constant(value) => (ty.width() == 64) == *is_wide && !self.is_inline(value, ty),
                Operand::Registers { .. } => false,
            })
        };
        [false, true].into_iter().filter(is_read).count()
    }

    /// The scalar registers that a kernel can ask for. On SI and CI, VCC and flat scratch come out of the same number.
    pub fn usable_scalars(self) -> u16 {
        match self.generation {
            Generation::Si | Generation::Ci => 100,
            _ => self.scalar_registers(),
        }
    }

    /// In a wave of 32, the VCC that an instruction implies counts beside the same register as an operand.
    pub fn is_apart_from_mask(self, row: &Row, operand: Operand) -> bool {
        row.implies_vcc && self.mask_words == 1 && operand == self.mask(VCC)
    }

    pub fn takes_literal(self, encoding: Encoding) -> bool {
        encoding != Encoding::Long || self.is_rdna()
    }

    /// Whether this constant may mean another to RDNA's assemblers. They take some operands of 32 bits to have 16: those
    /// beside a half, and from GFX11 on a funnel shift's amount.
    pub fn is_ambiguous(self, op: &Operation, source: usize, value: u64) -> bool {
        let is_short_amount = self.generation >= Generation::Gfx11 && op.name.starts_with("v_align") && source == 2;
        let mut widths = op.parameters.iter().map(|parameter| parameter.ty.width());
        let is_beside_half = widths.clone().any(|width| width == 16) && widths.nth(source) == Some(32);
        self.is_rdna() && (is_short_amount || is_beside_half) && !(-16..0x400).contains(&signed(value, 32))
    }

    /// From GFX11 on, a short form reaches the 16-bit values of only the first 128 registers.
    pub fn has_short_halves(self) -> bool {
        self.generation >= Generation::Gfx11
    }

    /// What the immediate number `index` of an instruction of this format can hold, read as signed.
    pub fn immediate(self, row: &Row, index: usize) -> RangeInclusive<i64> {
        let is_flat_family = row.name().contains("global") || row.name() == "flat_scratch";
        match self.generation {
            Generation::Gfx10 if is_flat_family => -0x800..=0x7ff,
            Generation::Gfx10 if row.name() == "flat" => 0..=0x7ff,
            Generation::Gfx12 if is_flat_family || row.name() == "flat" => -0x80_0000..=0x7f_ffff,
            Generation::Gfx12 if row.name() == "smem" => 0..=0x7f_ffff,
            _ => row.immediate(index).clone(),
        }
    }

    /// Whether no result of `op` may be in a register of a source, other than a tied one. GFX11's 64-bit products forward
    /// wrongly within themselves. On RDNA 64 lanes run in two passes, and the first must not spoil the second's scalars.
    pub fn keeps_sources(self, op: &Operation, row: &Row, reads_scalar: bool) -> bool {
        let is_wide_product = op.name.starts_with("v_mad_") && op.result().width() == 64;
        let writes_mask = row.unit == Unit::Vector && op.results.contains(&Type::Mask);
        row.keeps_sources
            || self.generation == Generation::Gfx11 && is_wide_product
            || self.is_rdna() && self.mask_words == 2 && writes_mask && reads_scalar
    }

    /// Before VI, a constant for a 16-bit operand is not read as one of 16 bits.
    fn takes_constant(self, ty: Type) -> bool {
        ty.width() <= 64 && ty != Type::Scc && (self.is_vi() || ty.width() != 16)
    }

    pub fn is_inline(self, value: u64, ty: Type) -> bool {
        self.takes_constant(ty)
            && ((-16..=64).contains(&signed(value, constant_width(ty)))
                || INLINE_FLOATS.iter().any(|float| float_bits(float, ty) == Some(value))
                || self.is_vi() && ty != Type::I16 && TURN.contains(&(ty.width(), value)))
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
            || (first, count) == (VCC, self.mask_words)
            || count == 1 && (first == M0 || [VCC, EXEC].contains(&(first & !1)))
            || count == 1 && self.is_rdna() && (TTMP0..M0).contains(&first)
            || count == 1 && !self.is_rdna() && first & !1 == FLAT_SCRATCH
    }

    fn has_coherence(self, instruction: &Instruction) -> bool {
        match (instruction.modifiers.coherence, format::cached_access(instruction)) {
            (Coherence::None, _) => true,
            (_, None) => false,
            (Coherence::Global, access) => {
                !self.is_gfx942 && self.generation < Generation::Gfx12 && access == Some(Access::Load)
            }
            (Coherence::Array | Coherence::GlobalAndArray, _) => self.is_rdna() && self.generation < Generation::Gfx12,
            (Coherence::Group | Coherence::Device | Coherence::System, _) => self.is_gfx942,
            (Coherence::Scope(_), _) => self.generation == Generation::Gfx12,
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
                    if !self.immediate(row, immediates).contains(&signed(value, 32)) {
                        return Some("an immediate is out of range");
                    }
                    literals.extend((encoding == Encoding::Short).then_some(value as u32));
                    immediates += 1;
                }
                // The text of an update may leave out its result.
                Operand::Constant(_) if source.is_none() && row.name().starts_with("atomic_silent") => {}
                Operand::Constant(_) if !is_flexible => return Some("this operand cannot be a constant"),
                Operand::Constant(value) if source.is_some_and(|it| self.is_ambiguous(&instruction.op, it, value)) => {
                    return Some("assemblers differ on this constant");
                }
                Operand::Constant(value) if self.is_inline(value, ty) => {}
                Operand::Constant(value) => match self.literal(value, ty).filter(|_| self.takes_literal(encoding)) {
                    Some(word) => literals.push(word),
                    None => return Some("this constant is not inline, and cannot be a literal here"),
                },
                Operand::Registers { first, count } => {
                    let is_vector = first >= V0 && first + count <= REGISTERS;
                    let fits = match (ty, bank) {
                        _ if count != self.register_count(ty) => false,
                        _ if ty.width() == 16 && encoding == Encoding::Short && self.has_short_halves() => {
                            is_vector && first < V0 + 128 || is_flexible && self.is_scalar(first, count)
                        }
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
                    bus.extend(Some(operand).filter(|it| {
                        source.is_some() && !is_vector && (!bus.contains(it) || self.is_apart_from_mask(row, operand))
                    }));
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
        let sources = || instruction.sources.iter().zip(slots(&instruction.op).skip(instruction.results.len()));
        let words = || {
            let untied =
                sources().enumerate().filter(|(index, (_, (ty, _)))| row.tied != Some(*index) && *ty != Type::Mask);
            untied.flat_map(|(_, ((source, _), _))| source.registers())
        };
        let keeps_sources = self.keeps_sources(&instruction.op, row, words().any(|register| register < V0));
        match () {
            () if row.name() == if self.has_flat_scratch { "scratch" } else { "flat_scratch" } => {
                Some("private memory is not set up for this format")
            }
            () if row.name() == "lanes_dpp"
                && !matches!(instruction.sources[2].0, Operand::Constant(it) if has_control(it as u32, self)) =>
            {
                Some("this chip has no such control")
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
            () if keeps_sources && words().any(|read| instruction.writes().any(|written| written == read)) => {
                Some("the result is in the register of a source")
            }
            () if literals.len() > 1 => Some("there is room for one literal"),
            () if matches!(encoding, Encoding::Short | Encoding::Long)
                && bus.len() + self.literals_on_bus(instruction) > self.constant_bus(&instruction.op) =>
            {
                Some("too many values are on the constant bus")
            }
            () => None,
        }
    }
}
