//! Gives each unit a register and each instruction a form, in one walk over the schedule.
//!
//! The two are decided together, because the short forms need VCC and only they take a literal. A unit stays where
//! it is put. Copies are added for constants that do not fit, for pairs whose words are apart, and for the results.

use crate::error::CompileError;
use crate::machine::{MachineCode, MachineOp, Word};
use crate::registers::Registers;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::types::Type;
use truelow_semantics::gcn::assembly::{self, Instruction, Operand};
use truelow_semantics::gcn::format::{self, Encoding, Form};
use truelow_semantics::target::Target;

/// The instructions that copy a register or a constant.
pub struct Copies {
    pub vector: Arc<Operation>,
    pub mask: Arc<Operation>,
}

#[derive(Clone)]
pub struct Allocated {
    pub instruction: Instruction,
    /// The position in the selected code; `None` for a copy.
    pub origin: Option<usize>,
}

/// Where a unit would save a copy.
#[derive(Clone, Copy)]
enum Wish {
    Register(u16),
    Below(Word),
    Above(Word),
}

struct Allocator<'a> {
    target: &'a Target,
    copies: &'a Copies,
    registers: Registers,
    homes: Vec<Option<Operand>>,
    /// The last step that reads each unit.
    last_uses: Vec<Option<usize>>,
    wishes: Vec<Option<Wish>>,
    /// Registers that hold copies for the instruction being allocated.
    temporaries: Vec<Operand>,
    output: Vec<Allocated>,
}

fn vector(first: u16) -> Operand {
    Operand::Vector { first, count: 1 }
}

pub fn allocate(
    code: &MachineCode,
    order: &[usize],
    target: &Target,
    copies: &Copies,
) -> Result<Vec<Allocated>, CompileError> {
    let (mut last_uses, mut wishes) = (vec![None; code.units], vec![None; code.units]);
    for (register, word) in (0..).zip(&code.results) {
        if let Some(unit) = word.unit() {
            (last_uses[unit], wishes[unit]) = (Some(order.len()), Some(Wish::Register(register)));
        }
    }
    for (step, op) in order.iter().map(|position| &code.ops[*position]).enumerate().rev() {
        op.used_units().for_each(|unit| _ = last_uses[unit].get_or_insert(step));
        for words in &op.args {
            if let [low, high] = words[..] {
                low.unit().into_iter().for_each(|unit| wishes[unit] = Some(Wish::Below(high)));
                high.unit().into_iter().for_each(|unit| wishes[unit] = Some(Wish::Above(low)));
            }
        }
    }
    let (registers, homes) = (Registers::new(), vec![None; code.units]);
    let mut allocator =
        Allocator { target, copies, registers, homes, last_uses, wishes, temporaries: vec![], output: vec![] };
    for unit in 0..code.argument_units {
        allocator.homes[unit] = Some(vector(unit as u16));
        allocator.registers.set_taken(vector(unit as u16), allocator.last_uses[unit].is_some());
    }
    for (step, position) in order.iter().enumerate() {
        let instruction = allocator.instruction(&code.ops[*position], step)?;
        allocator.output.push(Allocated { instruction, origin: Some(*position) });
    }
    allocator.place_results(&code.results)?;
    Ok(allocator.output)
}

impl Allocator<'_> {
    fn spelling(&self, op: &Operation) -> (usize, &'static [Form]) {
        let (position, spelling) =
            assembly::spelling(op, self.target).expect("rules use only the target's instructions");
        (position, format::forms(spelling))
    }

    fn operand(&self, word: Word) -> Operand {
        match word {
            Word::Constant(value) => Operand::Constant(value.into()),
            Word::Unit(unit) => self.homes[unit].expect("the schedule was checked"),
        }
    }

    fn register_of(&self, word: Word) -> Option<u16> {
        if let Operand::Vector { first, .. } = self.homes[word.unit()?]? { Some(first) } else { None }
    }

    fn copy(&mut self, to: Operand, from: Operand) {
        let op = if matches!(to, Operand::Vector { .. }) { &self.copies.vector } else { &self.copies.mask };
        let (spelling, forms) = self.spelling(op);
        let instruction =
            Instruction { op: op.clone(), spelling, form: &forms[0], results: smallvec![to], sources: smallvec![from] };
        self.output.push(Allocated { instruction, origin: None });
    }

    fn copy_to_temporary(&mut self, temporary: Operand, from: Operand) -> Operand {
        self.registers.set_taken(temporary, true);
        self.temporaries.push(temporary);
        self.copy(temporary, from);
        temporary
    }

    /// Two words in neighbouring registers, with as few copies as the free registers allow.
    fn pair(&mut self, words: [Word; 2]) -> Result<Operand, CompileError> {
        let first = match words.map(|word| self.register_of(word)) {
            [Some(low), high] if high == Some(low + 1) || self.registers.are_free(low + 1, 1) => low,
            [_, Some(high @ 1..)] if self.registers.are_free(high - 1, 1) => high - 1,
            _ => self.registers.find(2)?,
        };
        for (register, word) in (first..).zip(words) {
            if self.register_of(word) != Some(register) {
                self.copy_to_temporary(vector(register), self.operand(word));
            }
        }
        Ok(Operand::Vector { first, count: 2 })
    }

    fn constant_in_registers(&mut self, value: u64, ty: Type) -> Result<Operand, CompileError> {
        let temporary = match ty.width() {
            1 => self.registers.find_mask()?,
            32 => vector(self.registers.find(1)?),
            _ => return self.pair([value as u32, (value >> 32) as u32].map(Word::Constant)),
        };
        Ok(self.copy_to_temporary(temporary, Operand::Constant(value)))
    }

    /// The written sources. A constant that is left is inline, a 32-bit literal, or a scalar instruction's mask.
    fn sources(&mut self, op: &MachineOp, is_scalar: bool) -> Result<SmallVec<[(Operand, Type); 3]>, CompileError> {
        let mut sources = SmallVec::new();
        for (ty, words) in op.operands().filter(|(ty, _)| format::is_written(*ty)) {
            let operand = match words[..] {
                [Word::Constant(low), Word::Constant(high)]
                    if let value = u64::from(high) << 32 | u64::from(low)
                        && format::is_inline(value, 64) =>
                {
                    Operand::Constant(value)
                }
                [low, high] => self.pair([low, high])?,
                [Word::Constant(value)] if ty == Type::Mask && !is_scalar => {
                    self.constant_in_registers(value.into(), ty)?
                }
                _ => self.operand(words[0]),
            };
            sources.push((operand, ty));
        }
        Ok(sources)
    }

    fn instruction(&mut self, op: &MachineOp, step: usize) -> Result<Instruction, CompileError> {
        let (spelling, forms) = self.spelling(&op.op);
        let mut sources = self.sources(op, forms[0].encoding == Encoding::Scalar)?;
        let is_constant = |(operand, _): &(Operand, Type)| matches!(operand, Operand::Constant(_));
        let is_literal = |(operand, ty): &(Operand, Type)| match operand {
            Operand::Constant(value) => !format::is_inline(*value, ty.width()),
            _ => false,
        };
        if op.op.commutes
            && forms[0].encoding == Encoding::Short
            && is_constant(&sources[1])
            && !is_literal(&sources[0])
        {
            sources.swap(0, 1);
        }

        let masks = || sources.iter().filter(|(_, ty)| *ty == Type::Mask);
        let reads_mask = masks().next().is_some();
        let dying: SmallVec<[Operand; 6]> = op
            .used_units()
            .filter(|unit| self.last_uses[*unit] == Some(step))
            .filter_map(|unit| self.homes[unit])
            .collect();
        let can_write_vcc =
            self.registers.is_vcc_free() || dying.iter().chain(&self.temporaries).any(|mask| *mask == Operand::Vcc);
        let masks_fit =
            masks().all(|(mask, _)| *mask == Operand::Vcc) && (can_write_vcc || !op.op.results.contains(&Type::Mask));
        let is_short_cheaper = !sources[1..].iter().any(is_constant) || !reads_mask && is_literal(&sources[0]);
        let form = if masks_fit && is_short_cheaper { &forms[0] } else { &forms[forms.len() - 1] };

        for (position, source) in sources.iter_mut().enumerate() {
            let fits = match form.encoding {
                Encoding::Short => position == 0 && !(reads_mask && is_literal(source)),
                Encoding::Long => !is_literal(source),
                Encoding::Scalar => true,
                Encoding::Buffer => false,
            };
            if let (Operand::Constant(value), false) = (source.0, fits) {
                source.0 = self.constant_in_registers(value, source.1)?;
            }
        }
        for freed in dying.into_iter().chain(std::mem::take(&mut self.temporaries)) {
            self.registers.set_taken(freed, false);
        }
        let sources = sources.into_iter().map(|(operand, _)| operand).collect();
        Ok(Instruction { op: op.op.clone(), spelling, form, results: self.results(op)?, sources })
    }

    fn wished_register(&self, unit: usize, count: u16) -> Option<u16> {
        let beside = |other: Word, offset: i16| match self.register_of(other) {
            Some(register) => register.checked_add_signed(offset),
            // The other word is not placed yet, so leave room for it.
            None => self.registers.find(2).ok().map(|first| first + u16::from(offset > 0)),
        };
        let register = match self.wishes[unit]? {
            Wish::Register(register) => Some(register),
            Wish::Below(high) => beside(high, -1),
            Wish::Above(low) => beside(low, 1),
        };
        register.filter(|first| self.registers.are_free(*first, count))
    }

    fn results(&mut self, op: &MachineOp) -> Result<SmallVec<[Operand; 2]>, CompileError> {
        let mut results = SmallVec::new();
        for (ty, units) in op.results().filter(|(ty, _)| format::is_written(*ty)) {
            let result = if ty == Type::Mask {
                *self.homes[units.start].insert(self.registers.find_mask()?)
            } else {
                let count = units.len() as u16;
                let first = self.wished_register(units.start, count).map_or_else(|| self.registers.find(count), Ok)?;
                units.clone().zip(first..).for_each(|(unit, register)| self.homes[unit] = Some(vector(register)));
                Operand::Vector { first, count }
            };
            // No format has two results of one class, so an unused one cannot collide with another.
            for unit in units.filter(|unit| self.last_uses[*unit].is_some()) {
                self.registers.set_taken(self.operand(Word::Unit(unit)), true);
            }
            results.push(result);
        }
        Ok(results)
    }

    /// Moves the results to v0 and up, all as if at once.
    fn place_results(&mut self, results: &[Word]) -> Result<(), CompileError> {
        let mut moves: Vec<(Operand, Operand)> =
            (0..).map(vector).zip(results.iter().map(|word| self.operand(*word))).collect();
        moves.iter().for_each(|(to, _)| self.registers.set_taken(*to, true));
        moves.retain(|(to, from)| to != from);
        while let Some(&(blocked, _)) = moves.first() {
            match moves.iter().position(|(to, _)| moves.iter().all(|(_, from)| from != to)) {
                Some(ready) => {
                    let (to, from) = moves.remove(ready);
                    self.copy(to, from);
                }
                None => {
                    let spare = vector(self.registers.find(1)?);
                    self.copy(spare, blocked);
                    moves.iter_mut().filter(|(_, from)| *from == blocked).for_each(|(_, from)| *from = spare);
                }
            }
        }
        Ok(())
    }
}
