//! Gives one instruction its registers: first the fixed ones, then the other sources, then the results.

use super::allocator::Allocator;
use super::hooks::{Constraint, Constraints, Hooks, ResultConstraint};
use super::registers::{Hint, NEVER, PINNED, READ, WRITTEN};
use crate::error::CompileError;
use crate::machine::{InstId, Line, Location, Operand, RegClass, VReg};
use smallvec::SmallVec;

impl<O, H: Hooks> Allocator<'_, O, H> {
    pub fn instruction(&mut self, id: InstId) -> Result<(), CompileError> {
        let function = self.function;
        self.registers.position += 1;
        for value in function.uses(id) {
            let state = &mut self.registers.values[value.index()];
            state.next_use = self.later_uses.pop().unwrap_or(NEVER);
            state.last_read = self.registers.position;
        }
        let constraints = self.hooks.constraints(id, &self.registers);
        let Some(constraints) = &constraints else { return Ok(()) };
        if self.has_fixed(id, constraints) {
            self.clear_fixed(id, constraints)?;
        }
        let (mut sources, mut results) = (SmallVec::new(), SmallVec::new());
        self.place_sources(id, constraints, &mut sources)?;
        for value in function.uses(id) {
            if self.registers.dies(value) {
                self.registers.release(value);
            }
        }
        self.place_results(id, constraints, &sources, &mut results)?;
        self.lines.push(Line::Selected(self.hooks.instruction(id, constraints, &results, &sources), id));
        for register in constraints.clobbers {
            self.registers.forget(*register);
        }
        self.define(id, &results);
        self.registers.unpin_all();
        // After a fork, nothing more can run in its block.
        if self.hooks.is_call(id) && !self.is_at_fork {
            function.defs(id).try_for_each(|value| self.take_shelter(value))?;
        }
        Ok(())
    }

    /// The registers of `values`, if `class` leaves no choice.
    #[inline(always)]
    fn fixed(&self, values: &[VReg], class: RegClass) -> Option<u16> {
        (class.end - class.first == self.registers.width_of(values)).then_some(class.first)
    }

    /// Whether the instruction asks for some register in particular.
    fn has_fixed(&self, id: InstId, constraints: &Constraints) -> bool {
        let function = self.function;
        let is_fixed = |operand: &Operand, class: RegClass| self.fixed(function.registers(operand), class).is_some();
        let mut sources = function.sources(id).iter().zip(&constraints.sources);
        let mut results = function.results(id).iter().zip(&constraints.results);
        !constraints.clobbers.is_empty()
            || sources
                .any(|(source, constraint)| matches!(constraint, Constraint::In(class) if is_fixed(source, *class)))
            || results.any(|(result, constraint)| constraint.is_some_and(|it| is_fixed(result, it.class)))
    }

    /// Brings the fixed sources to their registers, and takes what lives on out of those that will be written.
    #[inline(never)]
    fn clear_fixed(&mut self, id: InstId, constraints: &Constraints) -> Result<(), CompileError> {
        let function = self.function;
        let mut written: SmallVec<[u16; 48]> = SmallVec::from_slice(constraints.clobbers);
        for (result, constraint) in function.results(id).iter().zip(&constraints.results) {
            if let Some(ResultConstraint { class, .. }) = constraint
                && self.fixed(function.registers(result), *class).is_some()
            {
                (class.first..class.end).for_each(|register| written.push(register));
            }
        }
        let mut read: SmallVec<[(u16, VReg); 8]> = SmallVec::new();
        for (source, constraint) in function.sources(id).iter().zip(&constraints.sources) {
            if let Constraint::In(class) = constraint
                && let Some(first) = self.fixed(function.registers(source), *class)
            {
                self.spread(function.registers(source), first).for_each(|it| read.push(it));
                self.registers.pin(first, class.end - first, READ);
            }
        }
        self.registers.pin_each(&written, WRITTEN);
        if self.hooks.is_call(id) {
            self.clear_for_call(&written)?;
            self.pass_in_order(&read)?;
        }
        for &(first, value) in &read {
            if !self.registers.has(first, value) {
                (first..first + self.registers.width_at(value, first)).try_for_each(|it| self.empty(it))?;
            }
        }
        for &register in &written[..] {
            if self.registers.owner(register).is_some_and(|owner| !self.registers.dies(owner)) {
                self.empty(register)?;
            }
        }
        for &(first, value) in &read[..] {
            if !self.registers.has(first, value) {
                self.copy(value, first)?;
            }
        }
        Ok(())
    }

    /// Takes what lives on out of the registers that a call changes. What is needed soonest gets the kept ones.
    fn clear_for_call(&mut self, written: &[u16]) -> Result<(), CompileError> {
        let survivor = |register: &u16| {
            let owner = self.registers.owner(*register).filter(|owner| !self.registers.dies(*owner))?;
            Some((self.registers.values[owner.index()].next_use, *register))
        };
        let mut survivors = SmallVec::<[(u32, u16); 16]>::new();
        written.iter().filter_map(survivor).for_each(|it| survivors.push(it));
        survivors.sort_unstable();
        survivors.iter().try_for_each(|(_, register)| self.empty(*register))
    }

    /// Copies each argument once its register is free, and breaks a cycle through one that the call changes anyway.
    fn pass_in_order(&mut self, read: &[(u16, VReg)]) -> Result<(), CompileError> {
        loop {
            let mut pending = read.iter().copied().filter(|(register, value)| !self.registers.has(*register, *value));
            let ready = pending.clone().find(|(register, _)| self.registers.owner(*register).is_none());
            let (to, value) = match (ready, pending.next()) {
                (Some(copy), _) => copy,
                (None, Some((register, _))) => {
                    let Some(owner) = self.registers.owner(register) else { return Ok(()) };
                    let class = self.file.bank(self.function[owner].kind).class;
                    let Some(aside) = self.registers.free(class, 1, READ, 0) else { return Ok(()) };
                    (aside, owner)
                }
                (None, None) => return Ok(()),
            };
            self.copy(value, to)?;
            if self.registers.dies(value) && self.registers.values[value.index()].home.is_some() {
                self.registers.set_home(to, value);
            }
        }
    }

    /// Each of `values` with its first register, when they lie side by side from `first` on.
    fn spread<'v>(&self, values: &'v [VReg], first: u16) -> impl Iterator<Item = (u16, VReg)> + use<'v, O, H> {
        let width = self.registers.width_of(&values[..1]);
        values.iter().enumerate().map(move |(index, value)| (first + index as u16 * width, *value))
    }

    fn place_sources(
        &mut self,
        id: InstId,
        constraints: &Constraints,
        places: &mut SmallVec<[Option<Location>; 8]>,
    ) -> Result<(), CompileError> {
        let function = self.function;
        for (index, (source, constraint)) in function.sources(id).iter().zip(&constraints.sources).enumerate() {
            let values = function.registers(source);
            places.push(match *constraint {
                Constraint::None => None,
                Constraint::In(_) if constraints.tied == Some(index) => None,
                Constraint::In(class) => Some(Location::Register(self.place(values, class)?)),
                Constraint::Memory if function[values[0]].constant.is_some() => Some(Location::Constant),
                Constraint::Memory => Some(Location::Stack(self.store(values[0])?)),
            });
        }
        if let Some(tied) = constraints.tied
            && let Constraint::In(class) = constraints.sources[tied]
        {
            places[tied] = Some(Location::Register(self.place_tied(id, tied, class, constraints.is_early_clobber)?));
        }
        Ok(())
    }

    /// Brings `values` into neighbouring registers of `class`, with as few copies as the free registers allow.
    fn place(&mut self, values: &[VReg], class: RegClass) -> Result<u16, CompileError> {
        if let Some(first) = self.fixed(values, class) {
            return Ok(first);
        }
        let count = self.registers.width_of(values);
        if let &[value] = values
            && let Some(home) = self.registers.values[value.index()].home
            && class.admits(home, count)
            && self.registers.has(home, value)
        {
            self.registers.pin(home, count, READ);
            return Ok(home);
        }
        let first = match self.registers.find(values, class) {
            Some((first, _)) => first,
            None if let Some(register) = self.registers.shelter(values[0], class, count, PINNED) => register,
            None => self.vacate(values[0], class, count, PINNED)?,
        };
        self.registers.pin(first, count, READ);
        for (register, value) in self.spread(values, first) {
            if !self.registers.has(register, value) {
                self.copy(value, register)?;
            }
            let width = self.registers.width_at(value, register);
            let will_stay = (register..register + width).all(|it| !self.registers.is_pinned(it, WRITTEN));
            if will_stay && matches!(self.location(value), Location::Stack(_)) {
                self.registers.set_home(register, value);
            }
        }
        Ok(first)
    }

    /// Brings a source to registers that the first result may overwrite.
    fn place_tied(&mut self, id: InstId, tied: usize, class: RegClass, is_early: bool) -> Result<u16, CompileError> {
        let function = self.function;
        let values = function.registers(&function.sources(id)[tied]);
        let count = self.registers.width_of(values);
        let registers = &self.registers;
        let result = function.registers(&function.results(id)[0]);
        let is_spare = |register: u16| {
            registers.is_open(register, if is_early { PINNED } else { WRITTEN })
                && registers.owner(register).is_none_or(|owner| registers.dies(owner))
        };
        if let Some((first, 0)) = registers.find(values, class)
            && (first..first + count).all(is_spare)
        {
            self.registers.pin(first, count, PINNED);
            return Ok(first);
        }
        let first = self.choose(result, ResultConstraint { class, best: None }, PINNED)?;
        self.registers.pin(first, count, PINNED);
        for (register, value) in self.spread(values, first) {
            if !self.registers.has(register, value) {
                self.copy(value, register)?;
            }
        }
        Ok(first)
    }

    /// Free registers for a result.
    fn choose(&mut self, values: &[VReg], constraint: ResultConstraint, pins: u8) -> Result<u16, CompileError> {
        let ResultConstraint { class, best } = constraint;
        let count = self.registers.width_of(values);
        let best = best.filter(|first| self.registers.are_free(*first, count, pins));
        match best.or_else(|| self.registers.preferred(values[0], class, count, pins)) {
            Some(first) => Ok(first),
            None => self.vacate(values[0], class, count, pins),
        }
    }

    fn place_results(
        &mut self,
        id: InstId,
        constraints: &Constraints,
        sources: &[Option<Location>],
        places: &mut SmallVec<[Option<u16>; 2]>,
    ) -> Result<(), CompileError> {
        let pins = if constraints.is_early_clobber { PINNED } else { WRITTEN };
        let mut tied = constraints.tied.and_then(|index| sources[index]);
        for (result, constraint) in self.function.results(id).iter().zip(&constraints.results) {
            let Some(constraint) = *constraint else {
                places.push(None);
                continue;
            };
            let values = self.function.registers(result);
            let first = match (tied.take(), self.fixed(values, constraint.class)) {
                (Some(Location::Register(first)), _) | (_, Some(first)) => first,
                _ => self.choose(values, constraint, pins)?,
            };
            self.registers.pin(first, self.registers.width_of(values), WRITTEN);
            places.push(Some(first));
        }
        Ok(())
    }

    /// Records what the instruction has written.
    fn define(&mut self, id: InstId, places: &[Option<u16>]) {
        for value in self.function.defs(id) {
            self.registers.values[value.index()].next_use = self.later_uses.pop().unwrap_or(NEVER);
        }
        for (result, place) in self.function.results(id).iter().zip(places) {
            let Some(first) = *place else { continue };
            for (register, value) in self.spread(self.function.registers(result), first) {
                self.registers.set_home(register, value);
                // What other paths pass to the same parameter had best go to the same register.
                if let Hint::Like(param) = self.registers.values[value.index()].hint
                    && matches!(self.registers.values[param.index()].hint, Hint::None)
                {
                    self.registers.values[param.index()].hint = Hint::Register(register);
                }
                if self.registers.dies(value) {
                    self.registers.release(value);
                }
            }
        }
    }
}
