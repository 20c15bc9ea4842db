//! The allocator's state, and the steps that change it: copying a value, spilling it, and emptying registers.

use super::hooks::Hooks;
use super::registers::{PINNED, Registers, WRITTEN};
use super::slots::Slots;
use crate::error::CompileError;
use crate::machine::{Line, Location, MachineFunction, Overflow, RegClass, RegisterFile, VReg};

pub struct Allocator<'a, O, H: Hooks> {
    pub function: &'a MachineFunction<'a, O>,
    pub file: &'a RegisterFile,
    pub hooks: &'a H,
    pub registers: Registers<'a>,
    pub slots: Slots<'a>,
    pub lines: Vec<Line<H::Inst>>,
    /// For each use and then each definition still to come in this block, the next use after it. The first is last.
    pub later_uses: Vec<u32>,
    /// The current block ends in a fork.
    pub is_at_fork: bool,
}

impl<O, H: Hooks> Allocator<'_, O, H> {
    fn emit_copy(&mut self, value: VReg, from: Location, to: Location) -> Result<(), CompileError> {
        self.hooks.copy(value, from, to, &mut |instruction| self.lines.push(Line::Copy(instruction)))
    }

    fn out_of_registers(&self, value: VReg) -> CompileError {
        CompileError::OutOfRegisters { class: self.file.bank(self.function[value].kind).name }
    }

    /// The slot that `value` has from now on.
    pub fn slot(&mut self, value: VReg) -> i32 {
        let now = self.registers.position;
        let state = &mut self.registers.values[value.index()];
        *state.slot.get_or_insert_with(|| self.slots.take(self.function[value].bytes, now, state.end))
    }

    /// The best place from which to read a live value.
    pub fn location(&self, value: VReg) -> Location {
        let state = &self.registers.values[value.index()];
        match (state.home, state.slot) {
            (Some(home), _) => Location::Register(home),
            (None, Some(slot)) if state.is_in_slot => Location::Stack(slot),
            _ => Location::Constant,
        }
    }

    /// Writes `value` to free registers, which stay free.
    pub fn copy(&mut self, value: VReg, to: u16) -> Result<(), CompileError> {
        let kind = self.function[value].kind;
        let mut from = self.location(value);
        if matches!(from, Location::Stack(_)) && !self.file.reaches_stack(kind, to) {
            let landing = self.vacate(value, self.file.spill_bank(kind).class, 1, PINNED)?;
            self.emit_copy(value, from, Location::Register(landing))?;
            self.registers.set_copy(landing, value);
            from = Location::Register(landing);
        }
        self.emit_copy(value, from, Location::Register(to))?;
        self.registers.set_copy(to, value);
        Ok(())
    }

    /// Makes sure that `value` is in its slot. Unless it is, its home must reach the stack.
    pub fn store(&mut self, value: VReg) -> Result<i32, CompileError> {
        let slot = self.slot(value);
        if !self.registers.is_in_slot(value) {
            self.emit_copy(value, self.location(value), Location::Stack(slot))?;
            self.registers.values[value.index()].is_in_slot = true;
        }
        Ok(slot)
    }

    /// Takes a value out of its home, which must be pinned: to another register of its bank, or to where that overflows.
    fn evict(&mut self, value: VReg, home: u16) -> Result<(), CompileError> {
        if self.registers.is_in_slot(value) {
            self.registers.release(value);
            return Ok(());
        }
        let bank = self.file.bank_at(self.function[value].kind, home);
        let end = self.registers.values[value.index()].end;
        let to = match (self.registers.free(bank.class, bank.width, PINNED, end), bank.overflow) {
            (Some(free), _) => free,
            (None, Overflow::Into(other)) => self.vacate(value, self.file.bank(other).class, 1, PINNED)?,
            (None, Overflow::Stack) => {
                self.store(value)?;
                self.registers.release(value);
                return Ok(());
            }
            (None, Overflow::Nowhere) => return Err(self.out_of_registers(value)),
        };
        self.emit_copy(value, Location::Register(home), Location::Register(to))?;
        self.registers.set_home(to, value);
        Ok(())
    }

    /// The bank to which `value` overflows, if it is in a register of its own bank that could be overwritten.
    pub fn overflow_of(&self, value: VReg) -> Option<RegClass> {
        let home = self.registers.values[value.index()].home?;
        match self.file.bank_at(self.function[value].kind, home).overflow {
            Overflow::Into(other) if self.file.is_allocatable[usize::from(home)] => Some(self.file.bank(other).class),
            _ => None,
        }
    }

    /// Moves `value` out of the registers of its own bank.
    pub fn overflow(&mut self, value: VReg) -> Result<(), CompileError> {
        let Some(class) = self.overflow_of(value) else { return Ok(()) };
        if self.registers.is_in_slot(value) {
            self.registers.release(value);
            return Ok(());
        }
        let to = self.vacate(value, class, 1, PINNED)?;
        self.emit_copy(value, self.location(value), Location::Register(to))?;
        self.registers.set_home(to, value);
        Ok(())
    }

    /// Moves a value that has arrived in a register of the convention to one that callees keep, if it will need that.
    pub fn take_shelter(&mut self, value: VReg) -> Result<(), CompileError> {
        let home = self.registers.values[value.index()].home.filter(|home| !self.registers.is_kept(*home));
        let bank = self.file.bank(self.function[value].kind);
        if let Some((from, to)) = home.zip(self.registers.shelter(value, bank.class, bank.width, PINNED)) {
            self.emit_copy(value, Location::Register(from), Location::Register(to))?;
            self.registers.set_home(to, value);
            self.registers.set_copy(from, value);
        }
        Ok(())
    }

    /// Evicts the owner of a pinned register, if it has one.
    pub fn empty(&mut self, register: u16) -> Result<(), CompileError> {
        let Some(value) = self.registers.owner(register) else { return Ok(()) };
        self.evict(value, self.registers.values[value.index()].home.unwrap_or(register))
    }

    /// A run of free registers for `value` and what follows it, which may have to be emptied first. It has no `pins`.
    pub fn vacate(&mut self, value: VReg, class: RegClass, count: u16, pins: u8) -> Result<u16, CompileError> {
        let end = self.registers.values[value.index()].end;
        if let Some(first) = self.registers.free(class, count, pins, end) {
            return Ok(first);
        }
        let first = self.registers.victim(class, count, pins).ok_or_else(|| self.out_of_registers(value))?;
        self.registers.pin(first, count, WRITTEN);
        for register in first..first + count {
            self.empty(register)?;
        }
        self.registers.unpin(first, count, WRITTEN);
        Ok(first)
    }
}
