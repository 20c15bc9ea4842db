//! Reads an instruction that has a definition: its operands by truelow's templates, and what SDWA, `op_sel` and packing
//! add. Every word is understood, or the instruction is refused.

use super::encoding::{Constant, SMALL, read_immediate};
use crate::gcn::assembly::{CHANNELS, Notation, SCALES};
use crate::gcn::format::{self, Encoding, Pipe, Row};
use crate::gcn::operands::{Generation, Limits};
use crate::gcn::reader::{Reader, match_template, unwritten};
use crate::gcn::tokens::{integer, named_float, registers};
use crate::gcn::{NULL, V0};
use crate::instruction::{Instruction, Operand, SourceModifiers, result_count, slots};
use crate::target::Target;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Role};
use truelow_core::types::{FloatFormat, Type};

const HALF: Type = Type::Float(FloatFormat::Half);

/// An integer instruction with `clamp` is defined under its mnemonic and this.
pub const SATURATING: &str = "_clamp";

/// The 16-bit instructions that have a packed form, without `v_`.
#[rustfmt::skip]
const PACKED: [&str; 19] = [
    "mul_lo_u16", "add_i16", "sub_i16", "add_u16", "sub_u16", "lshlrev_b16", "lshrrev_b16", "ashrrev_i16", "max_i16",
    "min_i16", "max_u16", "min_u16", "mad_u16", "mad_i16", "fma_f16", "add_f16", "mul_f16", "min_f16", "max_f16",
];

pub const SELECTIONS: [(&str, Option<Field>); 7] = [
    ("DWORD", None),
    ("WORD_0", Some(Field::half(false))),
    ("WORD_1", Some(Field::half(true))),
    ("BYTE_0", Some(Field { low: 0, width: 8 })),
    ("BYTE_1", Some(Field { low: 8, width: 8 })),
    ("BYTE_2", Some(Field { low: 16, width: 8 })),
    ("BYTE_3", Some(Field { low: 24, width: 8 })),
];

pub const RESTS: [(&str, Rest); 3] =
    [("UNUSED_PAD", Rest::Zero), ("UNUSED_SEXT", Rest::Sign), ("UNUSED_PRESERVE", Rest::Kept)];

/// The words of an instruction.
pub struct Written<'a> {
    pub mnemonic: &'a str,
    pub operands: SmallVec<[&'a str; 5]>,
    /// What follows the last operand.
    pub options: SmallVec<[&'a str; 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    /// VOP1, VOP2 or VOPC.
    Short,
    /// VOP3.
    Long,
    Sdwa,
    /// VOP3P.
    Packed,
    /// The one encoding of any other instruction.
    Only,
}

/// Some bits of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub low: u32,
    pub width: u32,
}

/// How a source reaches the instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Approach {
    pub field: Option<Field>,
    pub is_signed: bool,
    /// It is a literal with both halves of a packed operand.
    pub is_whole: bool,
    /// It is a `half` that is converted to a `float`.
    pub is_widened: bool,
    pub modifiers: SourceModifiers,
}

/// What becomes of the bits around a result that does not fill its register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Zero,
    Sign,
    Kept,
}

/// One use of an instruction's definition. A packed instruction has two.
#[derive(Clone)]
pub struct Pass {
    pub sources: SmallVec<[Approach; 4]>,
    pub result: Option<Field>,
}

#[derive(Clone)]
pub struct Computation {
    pub instruction: Instruction,
    pub coding: Coding,
    /// The word that follows the instruction.
    pub literal: Option<u32>,
    pub passes: SmallVec<[Pass; 2]>,
    pub rest: Rest,
    /// Its 16-bit operands are written as `v0.l` and `v0.h`.
    pub names_halves: bool,
}

/// The options that are still to be read. The assembler takes each once, and only in its place.
struct Options<'a>(&'a [&'a str]);

impl Field {
    pub const fn half(is_high: bool) -> Self {
        Self { low: if is_high { 16 } else { 0 }, width: 16 }
    }
}

impl<'a> Written<'a> {
    pub fn split(mnemonic: &'a str, text: &'a str) -> Self {
        const BLANKS: [char; 2] = [' ', '\t'];
        let mut is_in_brackets = false;
        let separates = |c: char| {
            is_in_brackets = c == '[' || is_in_brackets && c != ']';
            c == ',' && !is_in_brackets
        };
        let mut operands: SmallVec<[&str; 5]> = text.split(separates).map(|it| it.trim_matches(BLANKS)).collect();
        let mut words = operands.pop().unwrap_or_default().split(BLANKS).filter(|word| !word.is_empty());
        operands.push(words.next().unwrap_or_default());
        Self { mnemonic, operands, options: words.collect() }
    }

    pub fn unreadable(&self) -> String {
        format!("`{}` with these operands", self.mnemonic)
    }
}

impl<'a> Options<'a> {
    fn flag(&mut self, word: &str) -> bool {
        let is_next = self.0.first() == Some(&word);
        if is_next {
            self.0 = &self.0[1..];
        }
        is_next
    }

    fn value(&mut self, key: &str) -> Option<&'a str> {
        let value = self.0.first()?.strip_prefix(key)?.strip_prefix(':')?;
        self.0 = &self.0[1..];
        Some(value)
    }

    fn named<T: Copy>(&mut self, key: &str, names: &[(&str, T)], default: T) -> Option<T> {
        let Some(value) = self.value(key) else { return Some(default) };
        names.iter().find(|(name, _)| *name == value).map(|(_, meaning)| *meaning)
    }

    /// A list that is too short goes on with zeros, whatever the default.
    fn bits(&mut self, key: &str, count: usize, default: bool) -> Option<SmallVec<[bool; 4]>> {
        let Some(list) = self.value(key) else { return Some(smallvec![default; count]) };
        let bit = |text: &str| ["0", "1"].contains(&text).then_some(text == "1");
        let mut bits: SmallVec<[bool; 4]> =
            list.strip_prefix('[')?.strip_suffix(']')?.split(',').map(bit).collect::<Option<_>>()?;
        if bits.len() > count {
            return None;
        }
        bits.resize(count, false);
        Some(bits)
    }
}

/// The modifiers around an operand, and the operand. The sign of a number is no modifier.
fn unwrapped(text: &str) -> (Approach, &str) {
    fn inside<'a>(text: &'a str, before: &str, after: char) -> Option<&'a str> {
        text.strip_prefix(before)?.strip_suffix(after)
    }
    if let Some(inner) = inside(text, "sext(", ')') {
        return (Approach { is_signed: true, ..Approach::default() }, inner);
    }
    let after_minus =
        text.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| c == '|' || c.is_ascii_alphabetic()));
    let negated = inside(text, "neg(", ')').or(after_minus);
    let text = negated.unwrap_or(text);
    let inner = inside(text, "|", '|');
    let modifiers = SourceModifiers { magnitude: inner.is_some(), negate: negated.is_some() };
    (Approach { modifiers, ..Approach::default() }, inner.unwrap_or(text))
}

/// The mnemonic of the definition, and the encodings that `mnemonic` may stand for, in the assembler's order.
fn codings(mnemonic: &str, target: &Target) -> (String, &'static [Coding]) {
    if let Some(name) = mnemonic.strip_prefix("v_pk_").filter(|name| PACKED.contains(&&name.replace("_num", "")[..])) {
        let is_renamed = target.has("gfx10") && matches!(name, "add_i16" | "sub_i16" | "add_u16" | "sub_u16");
        return (format!("v_{}", name.replacen('_', if is_renamed { "_nc_" } else { "_" }, 1)), &[Coding::Packed]);
    }
    match mnemonic.rsplit_once('_') {
        Some((stem, "e32")) => (stem.to_string(), &[Coding::Short]),
        Some((stem, "e64")) => (stem.to_string(), &[Coding::Long]),
        Some((stem, "sdwa")) => (stem.to_string(), &[Coding::Sdwa]),
        _ => (mnemonic.to_string(), &[Coding::Only, Coding::Short, Coding::Long]),
    }
}

fn has_coding(op: &Operation, row: &Row, coding: Coding, target: &Target) -> bool {
    let (first, is_mac) = (&row.forms[0], row.name() == "mac");
    match coding {
        Coding::Short => first.encoding == Encoding::Short,
        Coding::Long => is_mac || row.forms.iter().any(|form| form.encoding == Encoding::Long),
        Coding::Sdwa => {
            let is_on_chip = target.has("vi") && !target.has("gfx11") && !(is_mac && target.has("gfx9"));
            is_on_chip && !first.suffix.is_empty() && slots(op).all(|(ty, _)| ty.width() <= 32)
        }
        Coding::Packed => target.has("gfx9"),
        // The definitions on masks say nothing of the other lanes' bits. Those on words do.
        Coding::Only => matches!(first.encoding, Encoding::Scalar | Encoding::Fixed) && row.name() != "sop",
    }
}

impl Computation {
    pub fn row(&self) -> &'static Row {
        format::row(self.instruction.spelled())
    }

    /// Whether VOP3's `op_sel` chooses its halves.
    pub fn has_op_sel(&self, target: &Target) -> bool {
        let op = &self.instruction.op;
        let is_on_halves = op.parameters.iter().all(|it| it.ty.width() == 16) && !op.name.contains("legacy");
        let is_long = self.coding == Coding::Long && self.row().name() == "vop3";
        // From GFX11 on, the assembler takes it only where GFX9 has it.
        let has_lost_it = target.has("gfx11")
            && op.parameters.len() < 3
            && !["v_add", "v_sub", "v_pack"].iter().any(|it| op.name.starts_with(it));
        is_long && target.has("gfx9") && is_on_halves && !self.names_halves && !has_lost_it
    }

    /// What a float, or the bits of one, gives in a packed operand, under a modifier or beside 16-bit operands differs
    /// between assemblers and between manuals. So only small integers, and floats of the operand's type, are read there.
    fn is_settled(&self, word: &str, approach: Approach, ty: Type) -> bool {
        let has_halves = self.instruction.op.parameters.iter().any(|it| it.ty.width() == 16);
        let has_pairs = self.instruction.op.name.starts_with("v_dot2");
        let is_small = integer(word).is_some_and(|value| SMALL.contains(&value));
        let needs_name = self.coding == Coding::Packed || approach.modifiers != SourceModifiers::NONE;
        // To the assembler these have 16 bits.
        if self.row().name() == "mix" {
            return is_small || named_float(word, ty).is_some();
        }
        // The chips differ in what a negative or a float constant gives the parts of such a factor.
        if self.row().pipe == Pipe::Dot {
            return integer(word).is_some_and(|value| (0..=64).contains(&value) && !(has_pairs && value != 0));
        }
        if is_small {
            // This exponent is a float to the assembler, which then takes `sext` only around a register.
            return !(approach.is_signed && self.instruction.op.name == "v_ldexp_f16");
        }
        // No inline float of any width has such bits.
        let is_modest = integer(word).is_some_and(|value| (0..0x400).contains(&value));
        (!needs_name || named_float(word, ty).is_some()) && (!has_halves || ty.width() == 16 || is_modest)
    }

    fn packed_literal(&self, word: &str, limits: Limits) -> Option<u32> {
        let value = u32::try_from(integer(word)?).ok().filter(|it| !SMALL.contains(&(*it as i32).into()))?;
        // An assembler may write such bits as an inline float, whose other half the manuals do not agree on.
        let is_inline = limits.is_inline(value.into(), Type::F32)
            || value >> 16 == value & 0xffff && limits.is_inline((value >> 16).into(), HALF);
        (self.coding == Coding::Packed && limits.is_rdna() && !is_inline).then_some(value)
    }

    /// Whether an operand of this type, at this place among the results and sources, is one half of a register.
    pub fn takes_half(&self, index: usize, ty: Type) -> bool {
        let name = &self.instruction.op.name[..];
        let is_short =
            matches!((name, index), ("v_ldexp_f16" | "v_cmp_class_f16", 2) | ("v_alignbit_b32" | "v_alignbyte_b32", 3));
        matches!(self.coding, Coding::Short | Coding::Long) && (ty.width() == 16 || is_short)
    }

    /// Gives the operand, and notes the literal word that it needs.
    fn read_operand(
        &mut self,
        (approach, word): (Approach, &str),
        index: usize,
        slots: &[(Type, Bank)],
        limits: Limits,
    ) -> Option<Operand> {
        let (ty, bank) = slots[index];
        let constant = if bank == Bank::Immediate {
            let earlier = slots[..index].iter().filter(|(_, bank)| *bank == Bank::Immediate).count();
            let bits = read_immediate(word, self.row(), earlier, limits)?;
            Constant { bits, literal: (self.coding == Coding::Short).then_some(bits as u32) }
        } else if word == "null" && limits.is_rdna() {
            return Some(Operand::Registers { first: NULL, count: limits.register_count(ty) });
        } else if let Some(registers) = registers(word) {
            return Some(registers);
        } else if let Some(bits) = self.packed_literal(word, limits) {
            Constant { bits: bits.into(), literal: Some(bits) }
        } else {
            let is_short_amount =
                limits.has_short_halves() && self.instruction.op.name.starts_with("v_align") && index == 3;
            let is_plain = !is_short_amount || integer(word).is_some_and(|value| (0..0x400).contains(&value));
            Constant::read(word, ty, limits).filter(|_| is_plain && self.is_settled(word, approach, ty))?
        };
        if constant.literal.is_some() && self.literal.is_some() && constant.literal != self.literal {
            return None;
        }
        self.literal = self.literal.or(constant.literal);
        Some(Operand::Constant(constant.bits))
    }

    fn read_operands(&mut self, text: &str, limits: Limits) -> Option<()> {
        let slots: SmallVec<[(Type, Bank); 6]> = slots(&self.instruction.op).collect();
        let (results, mut has_whole) = (self.instruction.results.len(), false);
        match_template(self.row().forms[0].template, &slots, text, |index, word, notation| {
            if notation == Notation::Channel {
                let channel = CHANNELS.iter().position(|name| *name == word)?;
                self.instruction.sources[index - results].0 = Operand::Constant(channel as u64);
                return Some(());
            }
            let (approach, word) = unwrapped(word);
            let takes_half = limits.generation == Generation::Gfx11 && self.takes_half(index, slots[index].0);
            let (word, field) = match word.rsplit_once('.') {
                Some((register, half @ ("l" | "h"))) if takes_half && register.starts_with('v') => {
                    (register, Some(Field::half(half == "h")))
                }
                _ => (word, None),
            };
            let operand = self.read_operand((approach, word), index, &slots, limits)?;
            let is_vector = operand.registers().start >= V0;
            if field.is_some() && !is_vector {
                return None;
            }
            self.names_halves |= field.is_some();
            has_whole |= takes_half && is_vector && field.is_none();
            if let Some(source) = index.checked_sub(results) {
                let is_whole = self.packed_literal(word, limits).is_some();
                self.instruction.sources[source].0 = operand;
                self.passes[0].sources[source] = Approach { field, is_whole, ..approach };
            } else if approach == Approach::default() {
                self.instruction.results[index] = operand;
                if field.is_some() {
                    (self.passes[0].result, self.rest) = (field, Rest::Kept);
                }
            } else {
                return None;
            }
            Some(())
        })?;
        if let Some(tied) = self.row().tied {
            self.instruction.sources[tied].0 = self.instruction.results[0];
            self.passes[0].sources[tied].field = self.passes[0].result;
        }
        let needs_halves = self.names_halves || self.instruction.op.name == "v_mov_b16";
        (!(has_whole && needs_halves)).then_some(())
    }

    fn read_packing(&mut self, options: &mut Options<'_>) -> Option<()> {
        let count = self.instruction.sources.len();
        let written = self.passes[0].sources.clone();
        if written.iter().any(|source| source.is_signed || source.modifiers != SourceModifiers::NONE) {
            return None;
        }
        let halves = [options.bits("op_sel", count, false)?, options.bits("op_sel_hi", count, true)?];
        let signs = [options.bits("neg_lo", count, false)?, options.bits("neg_hi", count, false)?];
        let pass = |half: usize| {
            let source = |index: usize| Approach {
                field: Some(Field::half(halves[half][index])),
                modifiers: SourceModifiers { magnitude: false, negate: signs[half][index] },
                ..written[index]
            };
            Pass { sources: (0..count).map(source).collect(), result: Some(Field::half(half == 1)) }
        };
        self.passes = [pass(0), pass(1)].into();
        self.rest = Rest::Kept;
        Some(())
    }

    /// For each source, `op_sel_hi` says whether it is a `half`, and `op_sel` which.
    fn read_mixing(&mut self, options: &mut Options<'_>) -> Option<()> {
        let (halves, are_short) = (options.bits("op_sel", 3, false)?, options.bits("op_sel_hi", 3, false)?);
        for (index, source) in self.passes[0].sources.iter_mut().enumerate() {
            let is_register = !self.instruction.sources[index].0.registers().is_empty();
            match (are_short[index], halves[index]) {
                (true, is_high) if is_register => {
                    (source.field, source.is_widened) = (Some(Field::half(is_high)), true)
                }
                (false, false) => {}
                _ => return None,
            }
        }
        if self.instruction.op.result() == HALF {
            self.passes[0].result = Some(Field::half(self.instruction.op.name.contains("mixhi")));
            self.rest = Rest::Kept;
        }
        Some(())
    }

    fn read_op_sel(&mut self, options: &mut Options<'_>) -> Option<()> {
        let count = self.instruction.sources.len();
        let halves = options.bits("op_sel", count + 1, false)?;
        for (source, is_high) in self.passes[0].sources.iter_mut().zip(&halves) {
            source.field = Some(Field::half(*is_high));
        }
        if self.instruction.op.result().width() == 16 {
            self.passes[0].result = Some(Field::half(halves[count]));
            self.rest = Rest::Kept;
        } else if halves[count] {
            return None;
        }
        Some(())
    }

    fn read_selections(&mut self, options: &mut Options<'_>) -> Option<()> {
        if self.instruction.op.result() != Type::Mask {
            self.passes[0].result = options.named("dst_sel", &SELECTIONS, None)?;
            self.rest = options.named("dst_unused", &RESTS, Rest::Kept)?;
        }
        for (source, key) in self.passes[0].sources.iter_mut().zip(["src0_sel", "src1_sel"]) {
            source.field = options.named(key, &SELECTIONS, None)?;
        }
        (self.row().tied.is_none() || self.passes[0].result.is_none()).then_some(())
    }

    /// The options of the vector unit.
    fn read_options(&mut self, mut options: Options<'_>, target: &Target) -> Option<()> {
        if self.coding == Coding::Packed {
            self.read_packing(&mut options)?;
        } else if self.row().name() == "mix" {
            self.read_mixing(&mut options)?;
        } else if self.has_op_sel(target) {
            self.read_op_sel(&mut options)?;
        }
        if self.coding != Coding::Short {
            let is_saturating = self.instruction.spelled().mnemonic.ends_with(SATURATING);
            self.instruction.modifiers.clamp = options.flag("clamp") && !is_saturating;
            let scale = SCALES.iter().find(|(_, word)| options.flag(word.trim_start()));
            self.instruction.modifiers.scale = scale.map_or(0, |(scale, _)| *scale);
        }
        if self.coding == Coding::Sdwa {
            self.read_selections(&mut options)?;
        }
        options.0.is_empty().then_some(())
    }

    fn has_modified_constant(&self) -> bool {
        let mut sources = self.instruction.sources.iter().zip(&self.passes[0].sources);
        sources.any(|((operand, _), it)| operand.registers().is_empty() && it.modifiers != SourceModifiers::NONE)
    }

    fn reading(
        written: &Written<'_>,
        op: &Arc<Operation>,
        spelling: usize,
        coding: Coding,
        target: &Target,
    ) -> Option<Self> {
        let operands: SmallVec<[Operand; 6]> = slots(op).map(|slot| unwritten(slot, Limits::of(target))).collect();
        let pass = Pass { sources: smallvec![Approach::default(); operands.len() - result_count(op)], result: None };
        let instruction = Instruction::plain(op, spelling, &operands);
        let (passes, rest) = (smallvec![pass], Rest::Zero);
        let mut reading = Self { instruction, coding, literal: None, passes, rest, names_halves: false };
        let mut text = written.operands.join(", ");
        if coding == Coding::Only || !reading.row().immediates.is_empty() && coding == Coding::Long {
            // The templates have the options of memory instructions, and of those with an immediate.
            let is_saturating = op.spellings[spelling].mnemonic.ends_with(SATURATING);
            let options = if is_saturating { written.options.strip_suffix(&["clamp"])? } else { &written.options };
            text.extend(options.iter().flat_map(|option| [" ", option]));
            reading.read_operands(&text, Limits::of(target))?;
        } else {
            reading.read_operands(&text, Limits::of(target))?;
            reading.read_options(Options(&written.options), target)?;
        }
        // Left to choose the encoding, the assembler would fold the modifier into the constant.
        let may_be_short =
            reading.row().forms[0].encoding == Encoding::Short && written.mnemonic == op.spellings[spelling].mnemonic;
        if may_be_short && reading.has_modified_constant() {
            return None;
        }
        reading.is_encodable(target).then_some(reading)
    }

    pub fn read(written: &Written<'_>, reader: &Reader, target: &Target) -> Result<Self, String> {
        let (mut name, codings) = codings(written.mnemonic, target);
        let unknown = || format!("the instruction `{}`", written.mnemonic);
        if name.ends_with(SATURATING) || name.contains("_num_") && !target.has("gfx12") {
            return Err(unknown());
        }
        if written.options.contains(&"clamp") && reader.definitions_of(&format!("{name}{SATURATING}")).next().is_some()
        {
            name.push_str(SATURATING);
        }
        let mut is_known = false;
        for &coding in codings {
            for (op, spelling) in reader.definitions_of(&name) {
                let row = format::row(&op.spellings[spelling]);
                if op.role() != Role::Plain || !has_coding(op, row, coding, target) {
                    continue;
                }
                is_known = true;
                if let Some(reading) = Self::reading(written, op, spelling, coding, target) {
                    return Ok(reading);
                }
            }
        }
        Err(if is_known { written.unreadable() } else { unknown() })
    }
}
