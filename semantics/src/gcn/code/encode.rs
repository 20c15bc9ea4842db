//! Turns a line that truelow has written into its words. A branch has a number of words in the place of its label.

use super::table::{self, Form, Format, HARDWARE_REGISTERS, LITERAL, NAMED_VALUES, Size, Slot, Table};
use crate::gcn::assembly::CHANNELS;
use crate::gcn::operands::{Generation, INLINE_FLOATS, TURN};
use crate::gcn::parse::computation::Written;
use crate::gcn::parse::dpp::control_number;
use crate::gcn::tokens::{integer, registers};
use crate::gcn::waits::JOINT_NAMES;
use crate::gcn::{V0, VCC};
use crate::instruction::SourceModifiers;
use crate::listing::first_word;
use smallvec::SmallVec;

pub type Words = SmallVec<[u32; 3]>;

struct Encoder {
    table: Table,
    form: Form,
    format: &'static Format,
    bits: u128,
    literal: Option<u32>,
}

/// The bits of a list such as `[0,1]`, and how many there are.
fn bit_list(text: &str) -> Option<(u32, u32)> {
    let mut bits = text.strip_prefix('[')?.strip_suffix(']')?.split(',');
    bits.try_fold((0, 0), |(all, count), bit| Some((all | bit.parse::<u32>().ok()? << count, count + 1)))
}

impl Encoder {
    /// A negative value is cut to the field's width.
    fn set(&mut self, name: &str, value: impl Into<i64>) -> Option<()> {
        let (field, value) = (self.format.field(name)?, value.into());
        (-(1 << (field.width - 1))..1 << field.width).contains(&value).then_some(())?;
        self.bits = self.bits & !field.mask() | (value as u128) << field.low & field.mask();
        Some(())
    }

    fn set_literal(&mut self, value: i64) -> Option<()> {
        let word = u32::try_from(value).ok().or(i32::try_from(value).ok().map(|it| it as u32))?;
        self.literal.replace(word).is_none_or(|other| other == word).then_some(())
    }

    fn register(&self, word: &str) -> Option<u32> {
        let first = registers(word)?.registers().start;
        let moved = self.table.moved_registers().iter().find(|(own, _)| *own == first);
        Some(moved.map_or(first.into(), |(_, number)| *number))
    }

    fn source(&mut self, word: &str, size: Size) -> Option<u32> {
        if let Some(register) = self.register(word) {
            return Some(register);
        }
        let Some(value) = integer(word) else {
            let float: f64 = word.parse().ok()?;
            return Some(table::HALF + INLINE_FLOATS.iter().position(|(known, _)| *known == float)? as u32);
        };
        let width = match size {
            Size::Half => 16,
            Size::Registers(count) => 32 * u32::from(count),
            Size::Mask | Size::Short | Size::Spread(_) => 0,
        };
        match value {
            0..=64 => Some(table::ZERO + value as u32),
            -16..0 => Some(table::MINUS_ONE + (-1 - value) as u32),
            _ if self.table.limits.generation >= Generation::Vi && TURN.contains(&(width, value as u64)) => {
                Some(table::TURN)
            }
            _ => self.set_literal(value).map(|()| LITERAL),
        }
    }

    fn plain_operand(&mut self, slot: Slot, word: &str) -> Option<()> {
        let (modifiers, word) = SourceModifiers::strip(word);
        for (name, is_set) in [("neg", modifiers.negate), ("abs", modifiers.magnitude)] {
            if is_set {
                self.set(&format!("{name}{}", "abc".find(slot.letter)?), 1)?;
            }
        }
        let name = if slot.letter == 'r' { "d".to_string() } else { slot.letter.to_string() };
        let number = self.source(word, slot.size)?;
        match self.format.field(&name) {
            None => (slot.size == Size::Mask && number == VCC.into()).then_some(()),
            Some(field) if field.width == 9 || slot.is_scalar => self.set(&name, number),
            Some(_) => self.set(&name, number.checked_sub(V0.into())?),
        }
    }

    fn base(&mut self, word: &str) -> Option<()> {
        let number = if word == "off" { self.table.no_base() } else { self.register(word)? };
        match self.format.name {
            "smem" => self.set("q", number / 2),
            "mubuf" | "mtbuf" => self.set("q", number / 4),
            _ => self.set("q", number),
        }
    }

    fn scalar_load_offset(&mut self, word: &str, has_second: bool) -> Option<()> {
        let limits = self.table.limits;
        match (self.register(word), limits.is_rdna()) {
            (Some(register), true) => self.set("o", register),
            (Some(register), false) if has_second => {
                self.set("o", register).and(self.set("soe", 1)).and(self.set("imm", 1))
            }
            (Some(register), false) => self.set("offset", register),
            (None, true) => self.set("o", self.table.no_base()).and(self.set("offset", integer(word)?)),
            (None, false) if limits.generation == Generation::Ci && integer(word)? > 0xff => {
                self.set("offset", LITERAL).and(self.set_literal(integer(word)?))
            }
            (None, false) => self.set("imm", 1).and(self.set("offset", integer(word)?)),
        }
    }

    /// A counter that is not named waits for nothing.
    fn counters(&mut self, words: &[&str]) -> Option<()> {
        let masks = self.table.counter_masks();
        let mut operand: u32 = masks.iter().sum();
        for word in words {
            let (name, limit) = word.strip_suffix(')')?.split_once('(')?;
            let (mask, mut limit) = (masks[JOINT_NAMES.iter().position(|known| *known == name)?], integer(limit)?);
            for bit in (0..16).filter(|bit| mask >> bit & 1 == 1) {
                operand &= !(u32::from(limit & 1 == 0) << bit);
                limit >>= 1;
            }
            (limit == 0).then_some(())?;
        }
        self.set("i", operand)
    }

    fn operand(&mut self, slot: Slot, word: &str, has_offset: bool) -> Option<()> {
        match slot.letter {
            'k' => self.set_literal(integer(word)?),
            'i' | 'u' | 'l' => self.set("i", integer(word)?),
            'h' => self.set("i", HARDWARE_REGISTERS.iter().find(|(name, _)| *name == word)?.1),
            't' => {
                let (attribute, channel) = word.strip_prefix("attr")?.split_once('.')?;
                self.set("t", 4 * integer(attribute)? + CHANNELS.iter().position(|name| *name == channel)? as i64)
            }
            'q' => self.base(word),
            'o' if self.format.name == "smem" => self.scalar_load_offset(word, has_offset),
            'p' if word == "off" => Some(()),
            'p' if self.format.name == "scratch" => self.set("sve", 1).and(self.plain_operand(slot, word)),
            _ => self.plain_operand(slot, word),
        }
    }

    fn set_upper_halves(&mut self, bits: u32) -> Option<()> {
        self.set("op_sel_hi", bits & 3).and(self.set("op_sel_hi2", bits >> 2 & 1))
    }

    fn option(&mut self, word: &str) -> Option<()> {
        if let Some((name, value, _)) = NAMED_VALUES.iter().find(|(.., text)| *text == word) {
            return self.set(name, *value);
        }
        if let Some(control) = control_number(word) {
            return self.set("dpp", control);
        }
        match word.split_once(':') {
            None => self.set(word, 1),
            // A source that is not there counts as taking its upper half.
            Some(("op_sel_hi", list)) => {
                bit_list(list).and_then(|(bits, count)| self.set_upper_halves(bits | 7 << count))
            }
            Some(("bitop3", table)) => {
                let table = integer(table)?;
                let bits = ["neg0", "neg1", "neg2", "abs0", "abs1", "abs2"].into_iter().zip(0..);
                bits.into_iter().try_for_each(|(name, bit)| self.set(name, table >> bit & 1))?;
                self.set("omod", table >> 6)
            }
            Some((name, list)) if let Some((bits, _)) = bit_list(list) => self.set(name, bits),
            Some((name, value)) => self.set(name, integer(value)?),
        }
    }

    fn words(mut self, words: &[&str], operands: usize) -> Option<Words> {
        self.set("op", self.form.opcode)?;
        let is_silent = operands < self.form.slots().count();
        let slots: SmallVec<[Slot; 6]> = self.form.slots().filter(|slot| !(is_silent && slot.letter == 'r')).collect();
        if self.format.name == "vop3p" && !self.form.mnemonic.contains("_mix") {
            self.set_upper_halves(7)?;
        }
        if self.format.name == "global" {
            self.base("off")?;
        }
        if let [Slot { letter: 'w', .. }] = slots[..] {
            self.counters(words)?;
        } else {
            let (operands, options) = words.split_at_checked(slots.len())?;
            let has_offset = options.iter().any(|option| option.starts_with("offset:"));
            slots.iter().zip(operands).try_for_each(|(slot, word)| self.operand(*slot, word, has_offset))?;
            options.iter().try_for_each(|option| self.option(option))?;
        }
        Some((0..self.format.words).map(|index| (self.bits >> (32 * index)) as u32).chain(self.literal).collect())
    }
}

/// Without a suffix, the shortest form that has room for the operands is taken.
pub fn encode(text: &str, table: Table) -> Option<Words> {
    let (mnemonic, rest) = first_word(text);
    let Written { operands, options, .. } = Written::split(mnemonic, rest);
    let words: SmallVec<[&str; 8]> = operands.iter().chain(&options).copied().filter(|word| !word.is_empty()).collect();
    let stem = ["_e32", "_e64", "_dpp"].iter().find_map(|suffix| mnemonic.strip_suffix(suffix)).unwrap_or(mnemonic);
    let is_meant = |form: &&Form| match &mnemonic[stem.len()..] {
        "" => matches!(form.suffix, "" | "_e32" | "_e64"),
        suffix => form.suffix == suffix || form.suffix.is_empty(),
    };
    table.forms_of(stem).iter().filter(is_meant).find_map(|form| {
        let format = &table.formats()[form.format];
        Encoder { table, form: *form, format, bits: format.bits, literal: None }.words(&words, operands.len())
    })
}
