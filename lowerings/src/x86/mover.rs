//! Gets wanted bits into one register, from wherever they are.
//!
//! `search` and `words` choose the instructions. Nothing that they assume is believed: what each instruction leaves
//! is worked out from its definition, and must be what was wanted.

use super::code::{Code, Register, Source, Unit, Virtual, bits_of};
use super::table::Table;
use super::trace::Traced;
use crate::error::CompileError;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::rc::Rc;
use truelow_semantics::x86::form::Slot;
use truelow_semantics::x86::{Class, Operand};

/// An operand, and what it holds: bytes in a vector register or an immediate, and bits in any other.
#[derive(Clone)]
pub struct Held {
    pub source: Source,
    pub contents: Rc<[Unit]>,
}

pub struct Mover<'a> {
    pub table: &'a Table,
    pub code: Code,
    made: FxHashMap<(Class, Vec<Unit>), Held>,
}

pub fn satisfies(contents: &[Unit], wish: &[Unit]) -> bool {
    wish.iter().enumerate().all(|(index, unit)| *unit == Unit::Open || contents.get(index) == Some(unit))
}

/// `wish` up to its last unit that matters.
pub fn trimmed(wish: &[Unit]) -> &[Unit] {
    &wish[..wish.iter().rposition(|unit| *unit != Unit::Open).map_or(0, |last| last + 1)]
}

/// The value of each unit if none is in a register. What is open is zero.
pub fn constant_units(wish: &[Unit]) -> Option<Vec<u8>> {
    let value = |unit: &Unit| if let Unit::Constant(value) = unit { *value } else { 0 };
    wish.iter().all(|unit| unit.register().is_none()).then(|| wish.iter().map(value).collect())
}

impl Held {
    pub fn immediate(value: i64, bits: u32) -> Self {
        let bytes = value.to_le_bytes().map(Unit::Constant);
        let contents = if bits > 8 { bits_of(&bytes).into() } else { bytes[..1].into() };
        Self { source: Source::Fixed(Operand::Immediate(value)), contents }
    }
}

impl<'a> Mover<'a> {
    pub fn new(table: &'a Table, code: Code) -> Self {
        Self { table, made: FxHashMap::with_capacity_and_hasher(code.steps.capacity() / 8, FxBuildHasher), code }
    }

    /// The register of `class` that already has what is wanted.
    pub fn holder(&self, class: Class, wish: &[Unit]) -> Option<Virtual> {
        let first = wish.iter().find_map(|unit| unit.register())?;
        (self.code[first].class == class && self.code[first].has(first, wish)).then_some(first)
    }

    /// The register without merged lanes that already has these bytes for the operand in `slot`.
    pub fn plain_holder(&self, slot: &Slot, wish: &[Unit]) -> Option<Virtual> {
        let register = wish.iter().find_map(|unit| unit.register())?;
        let Register { class, own, merged, .. } = &self.code[register];
        let is_own = |(low, unit): (u32, &Unit)| match *unit {
            Unit::At(it, from) => (it, u32::from(from)) == (register, low) && low + 8 <= *own,
            other => other == Unit::Open,
        };
        let takes_bytes = *class == slot.class && matches!(class, Class::Vector | Class::General) && slot.lane > 1;
        (takes_bytes && merged.is_none() && (0..).step_by(8).zip(wish).all(is_own)).then_some(register)
    }

    /// A register as it is. Its merged lanes are shown only if `wish` needs them, which pins them.
    pub fn held(&mut self, register: Virtual, wish: &[Unit]) -> Held {
        let is_merged = |(index, unit): (usize, &Unit)| *unit != Unit::Open && self.code.content(register, index).1;
        let needs_merged = self.code[register].merged.is_some() && wish.iter().enumerate().any(is_merged);
        self.code.registers[register.0 as usize].is_pinned |= needs_merged;
        Held { source: Source::Register(register), contents: self.code[register].contents(register, needs_merged) }
    }

    /// `wish` is in the units of `class`.
    pub fn fetch(&mut self, class: Class, wish: &[Unit]) -> Result<Held, CompileError> {
        let wish = trimmed(wish);
        if wish.is_empty() {
            return Ok(Held { source: Source::Any, contents: [].into() });
        }
        if let Some(register) = self.holder(class, wish) {
            return Ok(self.held(register, wish));
        }
        let key = (class, wish.to_vec());
        if let Some(held) = self.made.get(&key) {
            return Ok(held.clone());
        }
        let held = if class == Class::Vector { self.shuffle(wish)? } else { self.word(class, wish)? };
        if !satisfies(&held.contents, wish) {
            let reason = "by their definitions, the chosen instructions do not move the bits as wanted".to_string();
            return Err(CompileError::CheckFailed { pass: "shuffle", reason });
        }
        Ok(self.made.entry(key).or_insert(held).clone())
    }

    /// The same for the operand in `slot`, given as bytes, or as bits if a lane has only one.
    pub fn operand(&mut self, slot: &Slot, wish: &[Unit]) -> Result<Held, CompileError> {
        match slot.class {
            Class::Immediate => {
                let mut bytes = [0; 4];
                constant_units(wish).iter().flatten().zip(&mut bytes).for_each(|(value, byte)| *byte = *value);
                let value = i64::from(i32::from_le_bytes(bytes));
                Ok(Held::immediate(if slot.bits < 32 { value & ((1 << slot.bits) - 1) } else { value }, slot.bits))
            }
            Class::Flags => {
                Ok(Held { source: wish[0].register().map_or(Source::Any, Source::Register), contents: [].into() })
            }
            class if class == Class::Vector || slot.lane == 1 => self.fetch(class, wish),
            class => self.fetch(class, &bits_of(wish)),
        }
    }

    /// A constant with these bytes, as a register of `class`.
    pub fn constant(&mut self, class: Class, bytes: Vec<u8>) -> Held {
        let units: Vec<Unit> = bytes.iter().copied().map(Unit::Constant).collect();
        let contents = if class == Class::Vector { units } else { bits_of(&units) };
        Held { source: Source::Register(self.code.constant(class, bytes)), contents: contents.into() }
    }

    /// Writes one instruction that only moves bits.
    pub fn apply(&mut self, traced: &Traced, operands: &[&Held]) -> Held {
        let position = self.code.push(&traced.form, operands.iter().map(|held| held.source).collect(), None, None);
        let contents: SmallVec<[&[Unit]; 4]> = operands.iter().map(|held| &held.contents[..]).collect();
        Held { source: Source::Register(self.code.steps[position].results[0]), contents: traced.contents(&contents) }
    }
}
