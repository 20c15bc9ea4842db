//! Gets wanted bits into one register, from wherever they are.
//!
//! `search` and `words` choose the instructions. Nothing that they assume is believed: what each instruction leaves
//! is worked out from its definition, and must be what was wanted.

use super::bytes::{ByteSource, Register, bits_of, constant_units, constant_word, satisfies, trimmed, width};
use super::code::{Code, Sources};
use super::search::Shuffles;
use super::table::Table;
use super::trace::Traced;
use crate::error::CompileError;
use crate::machine::x86::LaneOpcode;
use crate::machine::{Operand, Origin, VReg};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::rc::Rc;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::form::Slot;

/// An operand, and what it holds: bytes in a vector register or an immediate, and bits in any other.
#[derive(Clone)]
pub struct Held {
    pub source: Operand,
    pub contents: Rc<[ByteSource]>,
}

struct Made {
    hash: u64,
    class: Class,
    demand: Box<[ByteSource]>,
    held: Held,
}

pub struct Mover<'a> {
    pub table: &'a Table,
    shuffles: &'a Shuffles,
    pub code: Code<'a>,
    /// What has been brought together in the current block.
    made: HashTable<Made>,
}

impl Held {
    pub fn immediate(value: i64, bits: u32) -> Self {
        let bytes = value.to_le_bytes().map(ByteSource::Constant);
        let contents = if bits > 8 { bits_of(&bytes).into() } else { bytes[..1].into() };
        Self { source: Operand::Immediate(value), contents }
    }
}

/// The number that an immediate with these bytes is written as.
pub fn immediate(slot: &Slot, demand: &[ByteSource]) -> i64 {
    let value = i64::from(constant_word(demand).unwrap_or(0) as i32);
    if slot.bits < 32 { value & ((1 << slot.bits) - 1) } else { value }
}

impl<'a> Mover<'a> {
    pub fn new(shuffles: &'a Shuffles, code: Code<'a>) -> Self {
        Self { table: &shuffles.table, shuffles, code, made: HashTable::new() }
    }

    /// Forgets what the last block has made, which need not have run.
    pub fn start_block(&mut self) {
        if !self.made.is_empty() {
            self.made = HashTable::new();
        }
    }

    /// The register of `class` that already has what is wanted.
    pub fn holder(&self, class: Class, demand: &[ByteSource]) -> Option<VReg> {
        let first = demand.iter().find_map(|unit| unit.register())?;
        (self.code[first].class == class && self.code[first].has(first, demand)).then_some(first)
    }

    /// The register without merged lanes that already has these bytes.
    pub fn plain_holder(&self, wanted: Class, demand: &[ByteSource]) -> Option<VReg> {
        let register = demand.iter().find_map(|unit| unit.register())?;
        let Register { class, own, settled, merged } = &self.code[register];
        if *class != wanted || !matches!(class, Class::Vector | Class::General) || merged.is_some() {
            return None;
        }
        let (within, above) = demand.split_at(demand.len().min(*own as usize / 8));
        let is_own = |(byte, unit): (usize, &ByteSource)| match *unit {
            ByteSource::At(it, low) => it == register && usize::from(low) == byte << 3,
            other => other == ByteSource::Open,
        };
        let zeros = own.div_ceil(8) as usize..*settled as usize / 8;
        let is_zero = |(byte, unit): (usize, &ByteSource)| {
            *unit == ByteSource::Open || *unit == ByteSource::Constant(0) && zeros.contains(&byte)
        };
        (within.iter().enumerate().all(is_own) && (within.len()..).zip(above).all(is_zero)).then_some(register)
    }

    /// The vector register for bytes that are constants. What is open is zero, unless all is.
    pub fn vector_constant(&mut self, demand: &[ByteSource]) -> Option<VReg> {
        let (demand, mut bytes) = (trimmed(demand), [0; 64]);
        let bytes = bytes.get_mut(..width(demand)).filter(|_| !demand.is_empty())?;
        for (byte, unit) in bytes.iter_mut().zip(demand) {
            match *unit {
                ByteSource::Constant(value) => *byte = value,
                ByteSource::Open => {}
                ByteSource::At(..) => return None,
            }
        }
        Some(self.code.constant(Class::Vector, bytes))
    }

    /// A register of `class` with these bytes, unless all are open.
    pub fn register(&mut self, class: Class, bytes: &[ByteSource]) -> Result<Option<VReg>, CompileError> {
        if let Some(register) = self.plain_holder(class, bytes) {
            return Ok(Some(register));
        }
        Ok(match (class, constant_word(bytes)) {
            (Class::Vector, _) => self.fetch(class, bytes)?.source.register(),
            (Class::General, Some(word)) if !trimmed(bytes).is_empty() => {
                Some(self.code.constant(class, &word.to_le_bytes()))
            }
            _ => self.fetch(class, &bits_of(bytes))?.source.register(),
        })
    }

    /// A register as it is. Its merged lanes are shown only if `demand` needs them, which pins them.
    pub fn held(&mut self, register: VReg, demand: &[ByteSource]) -> Held {
        let is_merged =
            |(index, unit): (usize, &ByteSource)| *unit != ByteSource::Open && self.code.content(register, index).1;
        let needs_merged = self.code[register].merged.is_some() && demand.iter().enumerate().any(is_merged);
        if needs_merged {
            self.code.pin(register);
        }
        Held { source: Operand::of(register), contents: self.code[register].contents(register, needs_merged) }
    }

    /// `demand` is in the units of `class`.
    pub fn fetch(&mut self, class: Class, demand: &[ByteSource]) -> Result<Held, CompileError> {
        let demand = trimmed(demand);
        if demand.is_empty() {
            return Ok(Held { source: Operand::Undefined, contents: [].into() });
        }
        if let Some(register) = self.holder(class, demand) {
            return Ok(self.held(register, demand));
        }
        let hash = FxBuildHasher.hash_one(demand);
        if let Some(made) = self.made.find(hash, |made| made.class == class && *made.demand == *demand) {
            return Ok(made.held.clone());
        }
        let held = if class == Class::Vector { self.shuffle(demand)? } else { self.word(class, demand)? };
        if !satisfies(&held.contents, demand) {
            let reason = "by their definitions, the chosen instructions do not move the bits as wanted".to_string();
            return Err(CompileError::CheckFailed { pass: "shuffle", reason });
        }
        self.made
            .insert_unique(hash, Made { hash, class, demand: demand.into(), held: held.clone() }, |made| made.hash);
        Ok(held)
    }

    /// The same for the operand in `slot`, given as bytes, or as bits if a lane has only one.
    pub fn operand(&mut self, slot: &Slot, demand: &[ByteSource]) -> Result<Held, CompileError> {
        match slot.class {
            Class::Immediate => Ok(Held::immediate(immediate(slot, demand), slot.bits)),
            Class::Flags => {
                Ok(Held { source: demand[0].register().map_or(Operand::Undefined, Operand::of), contents: [].into() })
            }
            class if class == Class::Vector || slot.lane == 1 => self.fetch(class, demand),
            class => self.fetch(class, &bits_of(demand)),
        }
    }

    /// A constant with these bytes, as a register of `class`.
    pub fn constant(&mut self, class: Class, bytes: Vec<u8>) -> Held {
        let units: Rc<[ByteSource]> = bytes.iter().copied().map(ByteSource::Constant).collect();
        let contents = if class == Class::Vector { units } else { bits_of(&units).into() };
        Held { source: Operand::of(self.code.constant(class, &bytes)), contents }
    }

    /// Writes one instruction that only moves bits.
    pub fn apply(&mut self, traced: &Traced, operands: &[&Held]) -> Held {
        let (mut sources, mut contents) = (Sources::new(), SmallVec::<[&[ByteSource]; 4]>::new());
        for held in operands {
            sources.push(held.source);
            contents.push(&held.contents);
        }
        let id = self.code.push(LaneOpcode::plain(&traced.form), sources, Origin::CheckedMove);
        Held { source: Operand::of(self.code.result(id)), contents: traced.contents(&contents) }
    }

    /// `demand` is trimmed, and no register has it.
    fn shuffle(&mut self, demand: &[ByteSource]) -> Result<Held, CompileError> {
        let own = width(demand);
        if let Some(mut bytes) = constant_units(demand) {
            bytes.resize(own, 0);
            return Ok(self.constant(Class::Vector, bytes));
        }
        if own > 16 && demand[own / 2..].iter().all(|unit| matches!(unit, ByteSource::Open | ByteSource::Constant(0))) {
            let lower = self.fetch(Class::Vector, &demand[..own / 2])?;
            let is_done = satisfies(&lower.contents, demand);
            return Ok(if is_done { lower } else { self.apply(self.table.sized("vmovaps", own / 2)?, &[&lower]) });
        }
        let last = self.shuffles.last(demand, |register| &self.code[register]);
        let last = last.ok_or_else(|| CompileError::unsupported("this shuffle"))?;
        let mut operands = SmallVec::<[Held; 3]>::new();
        for (slot, demand) in last.traced.form.sources.iter().zip(&last.operands) {
            operands.push(self.operand(slot, demand)?);
        }
        Ok(self.apply(&last.traced, &operands.iter().collect::<SmallVec<[&Held; 3]>>()))
    }
}
