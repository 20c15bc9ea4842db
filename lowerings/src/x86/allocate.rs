//! Gives each virtual register a real one, in one pass. When none is free, the value whose next use is furthest off
//! goes to the stack. A value that is in memory is used from there where the form allows it.
//!
//! Places on the stack are relative to the stack pointer on entry. Only registers that the caller does not keep are used.

use super::code::{Code, Source, Step, Virtual};
use super::copies::Copier;
use super::table::Table;
use crate::error::CompileError;
use smallvec::SmallVec;
use std::sync::Arc;
use truelow_semantics::x86::form::Form;
use truelow_semantics::x86::format::Word;
use truelow_semantics::x86::{Class, Instruction, Masking, Operand, SCRATCH};

const NEVER: usize = usize::MAX;
const VECTORS: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

pub struct Body {
    /// Each with the position of its step; a copy has none.
    pub code: Vec<(Instruction, Option<usize>)>,
    /// The bytes that it uses below the stack pointer on entry.
    pub depth: u32,
    pub spills: usize,
}

struct Allocator<'a> {
    code: &'a Code,
    copier: Copier<'a>,
    table: &'a Table,
    body: Body,
    /// The positions at which each value is still to be read, the last first.
    uses: Vec<SmallVec<[usize; 2]>>,
    places: Vec<Option<u8>>,
    homes: Vec<Option<Operand>>,
    hints: Vec<Option<u8>>,
    /// By class and number: the value that a register holds, and the position from which a result would like it.
    holders: [[Option<Virtual>; 16]; 4],
    wanted_from: [[usize; 16]; 4],
    locked: [u16; 4],
    free_slots: Vec<(u32, Operand)>,
}

fn numbers(class: Class) -> &'static [u8] {
    match class {
        Class::General => &SCRATCH,
        // k0 cannot be a mask.
        Class::Mask => &VECTORS[1..8],
        Class::Mmx => &VECTORS[..8],
        _ => &VECTORS,
    }
}

/// The source whose register the result takes.
fn tied(step: &Step) -> Option<Source> {
    step.mask.and_then(|mask| mask.old).map(Source::Register).or(step.form.tied.map(|index| step.sources[index]))
}

/// `reserved` bytes below the stack pointer are in use already. Their end is aligned to 16 bytes.
pub fn allocate(table: &Table, code: &Code, steps: &[Step], reserved: u32) -> Result<Body, CompileError> {
    let count = code.registers.len();
    let mut allocator = Allocator {
        code,
        copier: Copier { table, code },
        table,
        body: Body { code: Vec::with_capacity(4 + steps.len() * 3 / 2), depth: reserved, spills: 0 },
        uses: (0..count).map(|_| SmallVec::new()).collect(),
        places: vec![None; count],
        homes: code
            .registers
            .iter()
            .map(|it| it.start.filter(|start| !matches!(start, Operand::Register(_))))
            .collect(),
        hints: vec![None; count],
        holders: Default::default(),
        wanted_from: [[NEVER; 16]; 4],
        locked: [0; 4],
        free_slots: Vec::new(),
    };
    allocator.survey(steps);
    for (position, step) in steps.iter().enumerate() {
        allocator.step(allocator.cheapest(step, position).as_ref().unwrap_or(step), position)?;
    }
    allocator.finish()?;
    Ok(allocator.body)
}

impl Allocator<'_> {
    fn survey(&mut self, steps: &[Step]) {
        for (number, result) in &self.code.results {
            self.uses[result.0 as usize].push(steps.len());
            self.hints[result.0 as usize] = Some(*number);
        }
        for (position, step) in steps.iter().enumerate().rev() {
            let hint = step.results.first().and_then(|result| self.hints[result.0 as usize]);
            if let Some(number) = hint {
                self.wanted_from[self.code[step.results[0]].class as usize][usize::from(number)] = position;
            }
            let fixed = step.sources.iter().zip(&step.form.sources).map(|(source, slot)| (Some(*source), slot.fixed));
            for (source, hint) in fixed.chain([(tied(step), hint)]) {
                if let (Some(Source::Register(value)), Some(_)) = (source, hint)
                    && self.uses[value.0 as usize].is_empty()
                    && self.code[value].class != Class::Flags
                {
                    self.hints[value.0 as usize] = hint;
                }
            }
            step.reads().for_each(|source| self.uses[source.0 as usize].push(position));
        }
        for (index, register) in self.code.registers.iter().enumerate() {
            if let Some(Operand::Register(number)) = register.start.filter(|_| !self.uses[index].is_empty()) {
                self.assign(Virtual(index as u32), number);
            }
        }
    }

    fn place(&self, value: Virtual) -> Option<u8> {
        self.places[value.0 as usize]
    }

    fn last_use(&self, value: Virtual) -> usize {
        self.uses[value.0 as usize].first().copied().unwrap_or(0)
    }

    fn holder(&mut self, class: Class, number: u8) -> &mut Option<Virtual> {
        &mut self.holders[class as usize][usize::from(number)]
    }

    fn assign(&mut self, value: Virtual, number: u8) {
        self.release(value);
        *self.holder(self.code[value].class, number) = Some(value);
        self.places[value.0 as usize] = Some(number);
    }

    fn release(&mut self, value: Virtual) {
        if let Some(number) = self.places[value.0 as usize].take() {
            *self.holder(self.code[value].class, number) = None;
        }
    }

    fn lock(&mut self, class: Class, number: u8) -> u8 {
        self.locked[class as usize] |= 1 << number;
        number
    }

    fn unlocked(&self, class: Class) -> impl Iterator<Item = (u8, Option<Virtual>)> {
        let numbers = numbers(class).iter().filter(move |number| self.locked[class as usize] >> **number & 1 == 0);
        numbers.map(move |number| (*number, self.holders[class as usize][usize::from(*number)]))
    }

    /// The best free register for `value`: the one that it would like, or else one that no result will miss.
    fn free_for(&self, value: Virtual) -> Option<u8> {
        let class = self.code[value].class;
        let is_clear = |number: &u8| self.wanted_from[class as usize][usize::from(*number)] >= self.last_use(value);
        let free = || self.unlocked(class).filter(|(_, holder)| holder.is_none()).map(|(number, _)| number);
        let hinted = self.hints[value.0 as usize].filter(|hint| free().any(|number| number == *hint));
        hinted.or_else(|| free().find(is_clear)).or_else(|| free().next())
    }

    fn push(&mut self, copy: Result<Instruction, CompileError>) -> Result<(), CompileError> {
        copy.map(|copy| self.body.code.push((copy, None)))
    }

    fn give_home(&mut self, value: Virtual) -> Result<Operand, CompileError> {
        if let (None, Some(number)) = (self.homes[value.0 as usize], self.place(value)) {
            let bytes = self.code[value].bytes.max(16);
            let home = match self.free_slots.iter().rposition(|(size, _)| *size == bytes) {
                Some(index) => self.free_slots.swap_remove(index).1,
                None => {
                    self.body.depth += bytes;
                    Operand::Stack(-(self.body.depth as i32))
                }
            };
            (self.homes[value.0 as usize], self.body.spills) = (Some(home), self.body.spills + 1);
            self.push(self.copier.store(value, number, home))?;
        }
        Ok(self.homes[value.0 as usize].expect("a live value is somewhere"))
    }

    /// A register for `value`, locked, but not yet given to it.
    fn take(&mut self, value: Virtual) -> Result<u8, CompileError> {
        let class = self.code[value].class;
        if let Some(number) = self.free_for(value) {
            return Ok(self.lock(class, number));
        }
        let held = self.unlocked(class).filter_map(|(number, holder)| Some((number, holder?)));
        let rank = |held: Virtual| {
            (
                self.code[held].maker.is_none() && self.homes[held.0 as usize].is_some(),
                self.uses[held.0 as usize].last().copied(),
            )
        };
        let (number, victim) =
            held.max_by_key(|(_, held)| rank(*held)).ok_or(CompileError::OutOfRegisters { class: "vector" })?;
        self.give_home(victim)?;
        self.release(victim);
        Ok(self.lock(class, number))
    }

    /// Writes `value` to a register, which stays as free or taken as it was.
    fn copy(&mut self, value: Virtual, number: u8) -> Result<(), CompileError> {
        match self.place(value).map(Operand::Register).or(self.homes[value.0 as usize]) {
            Some(Operand::Register(own)) if own == number => Ok(()),
            from => self.push(self.copier.load(value, from.expect("a live value is somewhere"), number)),
        }
    }

    fn in_register(&mut self, value: Virtual) -> Result<u8, CompileError> {
        if let Some(number) = self.place(value) {
            return Ok(self.lock(self.code[value].class, number));
        }
        let number = self.take(value)?;
        self.copy(value, number)?;
        self.assign(value, number);
        Ok(number)
    }

    /// Moves away what a locked register holds.
    fn vacate(&mut self, class: Class, number: u8) -> Result<(), CompileError> {
        let Some(value) = *self.holder(class, number) else { return Ok(()) };
        match self.free_for(value).filter(|_| self.homes[value.0 as usize].is_none()) {
            Some(other) => self.copy(value, other).map(|()| self.assign(value, other)),
            None => self.give_home(value).map(|_| self.release(value)),
        }
    }

    fn can_read_home(&self, form: &Form, index: usize, value: Virtual) -> bool {
        let is_in_memory = matches!(self.homes[value.0 as usize], Some(Operand::Stack(_) | Operand::Constants(_)));
        let kept = if self.code[value].class == Class::Mask { 2 } else { self.code[value].bytes };
        form.memory == Some(index) && is_in_memory && form.sources[index].bits <= 8 * kept
    }

    /// The step in the form, and with the order of operands, that needs the fewest copies now, if that is another.
    fn cheapest(&self, step: &Step, position: usize) -> Option<Step> {
        let is_pinned = step.results.first().is_some_and(|result| self.code[*result].is_pinned);
        if is_pinned || !step.form.op.commutes && step.form.tied.is_none() {
            return None;
        }
        let is_alike = |form: &&Arc<Form>| step.mask.is_none() || form.mask_unit == step.form.mask_unit;
        let can_swap = step.form.op.commutes && step.sources[1].register().is_some();
        let forms = self.table.alternatives(&step.form).filter(is_alike);
        let variants = forms.flat_map(|form| (0..1 + usize::from(can_swap)).map(move |swap| (form, swap)));
        let source = |index: usize, swap: usize| step.sources[if index < 2 { index ^ swap } else { index }];
        let old = step.mask.and_then(|mask| mask.old).map(Source::Register);
        let cost = |&(form, swap): &(&Arc<Form>, usize)| {
            let own = old.or(form.tied.map(|index| source(index, swap))).and_then(Source::register);
            let is_loaded = |index: &usize| {
                source(*index, swap).register().is_some_and(|it| {
                    Some(it) != own && self.place(it).is_none() && !self.can_read_home(form, *index, it)
                })
            };
            let is_copied = own.is_some_and(|own| self.place(own).is_none() || self.last_use(own) > position);
            let misses_hint = self.hints[step.results[0].0 as usize]
                .is_some_and(|hint| own.is_some_and(|own| self.place(own) != Some(hint)));
            2 * ((0..step.sources.len()).filter(is_loaded).count() + usize::from(is_copied)) + usize::from(misses_hint)
        };
        let keeps_old = |&(form, swap): &(&Arc<Form>, usize)| {
            form.tied.zip(old).is_none_or(|(index, old)| source(index, swap) == old)
        };
        let (form, swap) = variants.filter(keeps_old).min_by_key(cost)?;
        (swap == 1 || !Arc::ptr_eq(form, &step.form)).then(|| {
            let mut variant = Step { form: form.clone(), ..step.clone() };
            variant.sources.swap(0, swap);
            variant
        })
    }

    fn step(&mut self, step: &Step, position: usize) -> Result<(), CompileError> {
        let form = &step.form;
        self.locked = [0; 4];
        let fixed = form.results.iter().chain(&form.sources).filter(|slot| slot.class != Class::Flags);
        let fixed: SmallVec<[(Class, u8); 4]> = fixed.filter_map(|slot| Some((slot.class, slot.fixed?))).collect();
        fixed.iter().for_each(|(class, number)| _ = self.lock(*class, *number));
        for (class, number) in fixed {
            let Some(value) = *self.holder(class, number) else { continue };
            let is_written = form.results.iter().any(|slot| (slot.class, slot.fixed) == (class, Some(number)));
            let mut read = step
                .sources
                .iter()
                .zip(&form.sources)
                .filter(|(_, slot)| (slot.class, slot.fixed) == (class, Some(number)));
            if read.any(|(source, _)| *source != Source::Register(value))
                || is_written && self.last_use(value) > position
            {
                self.vacate(class, number)?;
            }
        }
        for (source, slot) in step.sources.iter().zip(&form.sources).filter(|(_, slot)| slot.class != Class::Flags) {
            if let (Source::Register(value), Some(number)) = (*source, slot.fixed) {
                self.copy(value, number)?;
            }
        }
        for value in step.reads().filter(|value| self.code[*value].class != Class::Flags) {
            self.place(value).into_iter().for_each(|number| _ = self.lock(self.code[value].class, number));
        }
        let mut sources = SmallVec::<[Operand; 5]>::new();
        for (index, (source, slot)) in step.sources.iter().zip(&form.sources).enumerate() {
            sources.push(match (*source, slot.fixed) {
                (Source::Fixed(operand), _) => operand,
                (_, Some(number)) => Operand::Register(number),
                (Source::Register(value), _) if form.memory == Some(index) && form.words.has(Word::Memory) => {
                    self.give_home(value)?
                }
                (Source::Register(value), _)
                    if self.place(value).is_none() && self.can_read_home(form, index, value) =>
                {
                    self.give_home(value)?
                }
                (Source::Register(value), _) if form.tied != Some(index) => Operand::Register(self.in_register(value)?),
                _ => Operand::Register(numbers(slot.class)[0]),
            });
        }
        let mask =
            step.mask.map(|mask| self.in_register(mask.register).map(|register| (register, mask.old))).transpose()?;
        let mut taken = None;
        if let Some(source) = tied(step) {
            let own = source.register().filter(|own| self.last_use(*own) == position).and_then(|own| self.place(own));
            let number = own.map_or_else(|| self.take(step.results[0]), Ok)?;
            source.register().map(|value| self.copy(value, number)).transpose()?;
            form.tied.into_iter().for_each(|index| sources[index] = Operand::Register(number));
            taken = Some(number);
        }
        step.reads().for_each(|value| self.pass(value));
        let mut results = SmallVec::<[u8; 2]>::new();
        for (result, slot) in step.results.iter().zip(&form.results) {
            let number = match taken.take().or(slot.fixed) {
                Some(number) => number,
                None => {
                    self.locked[slot.class as usize] = results.iter().fold(0, |locked, number| locked | 1 << number);
                    self.take(*result)?
                }
            };
            if slot.class != Class::Flags && !self.uses[result.0 as usize].is_empty() {
                self.assign(*result, number);
            }
            results.push(number);
        }
        let masking = mask
            .map(|(register, old)| Masking { register, zeroes: old.is_none() && form.results[0].class != Class::Mask });
        self.body.code.push((Instruction { form: form.clone(), results, sources, masking }, Some(position)));
        Ok(())
    }

    /// Counts one use of `value` as done.
    fn pass(&mut self, value: Virtual) {
        self.uses[value.0 as usize].pop();
        if self.uses[value.0 as usize].is_empty() {
            self.release(value);
            let slot = self.homes[value.0 as usize].filter(|home| matches!(home, Operand::Stack(..0)));
            self.free_slots.extend(slot.map(|home| (self.code[value].bytes.max(16), home)));
        }
    }

    /// Brings the results to their registers, first those that displace nothing.
    fn finish(&mut self) -> Result<(), CompileError> {
        self.locked = [0; 4];
        let mut pending = self.code.results.clone();
        pending.iter().for_each(|(number, value)| _ = self.lock(self.code[*value].class, *number));
        while !pending.is_empty() {
            let is_clear = |(number, value): &(u8, Virtual)| {
                self.holders[self.code[*value].class as usize][usize::from(*number)].is_none_or(|held| held == *value)
            };
            let (number, value) = pending.swap_remove(pending.iter().position(is_clear).unwrap_or(0));
            if self.place(value) != Some(number) {
                self.vacate(self.code[value].class, number)?;
                self.copy(value, number)?;
                self.assign(value, number);
            }
        }
        Ok(())
    }
}
