//! Checks allocated code by following which value each register and slot holds.
//!
//! Each block starts from what the allocator says of it, and every edge into it must make that true, so by induction it
//! holds on every path. No stale value of an earlier round of a loop can pass: what is said of a block must hold on the
//! first way into it too. The scheduled instructions must appear in order, each reading the values that selection gave
//! it; all else must be a copy. Branches and jumps must reach their blocks, the results must end in their registers,
//! and nothing that the function must preserve may be written.

use super::require::require;
use super::stack::Stack;
use crate::error::CompileError;
use crate::flow::{Edge, Exit};
use crate::machine::{Allocation, Constant, InstId, Line, Location, MachineFunction, RegisterFile, Schedule, VReg};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ops::Range;

const PASS: &str = "allocation";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    /// A value, in the form or the part that a target gives this number.
    Value(VReg, u8),
    Bits(u64),
}

/// What neighbouring registers hold.
pub type Contents<T = Held> = SmallVec<[T; 4]>;

#[derive(Clone)]
pub struct State {
    registers: Vec<Option<Held>>,
    stack: Stack<Held>,
    spill_area: Range<i64>,
}

/// What one target's instructions do.
pub trait Semantics {
    type Inst;

    /// Whether the function may change this register without restoring it.
    fn may_write(&self, register: u16) -> bool;

    /// What the registers from `place` on, or that slot, hold while `value` is there.
    fn contents(&self, value: VReg, place: Location) -> Contents;

    /// Runs `found`, if it is the instruction `meant` on the right values. Gives the registers that it sets.
    fn selected(&self, state: &mut State, found: &Self::Inst, meant: InstId) -> Option<Writes>;

    /// The same for an instruction that must only copy a value.
    fn copy(&self, state: &mut State, found: &Self::Inst) -> Option<Writes>;

    fn show(&self, instruction: &Self::Inst) -> String;
}

/// Each register that an instruction writes, with what it then holds if that is known.
pub type Writes = SmallVec<[(u16, Option<Held>); 4]>;

impl State {
    fn copy_from(&mut self, other: &Self) {
        self.registers.clone_from(&other.registers);
        self.stack.copy_from(&other.stack);
    }

    #[inline]
    pub fn register(&self, register: u16) -> Option<Held> {
        *self.registers.get(usize::from(register))?
    }

    pub fn forget(&mut self, is_lost: impl Fn(u16) -> bool) {
        (0..).zip(&mut self.registers).filter(|(it, _)| is_lost(*it)).for_each(|(_, held)| *held = None);
    }

    pub fn forget_all(&mut self, registers: Range<u16>) {
        self.registers[registers.start.into()..registers.end.into()].fill(None);
    }

    #[inline]
    pub fn holds(&self, first: u16, contents: &[Held]) -> bool {
        (first..).zip(contents).all(|(register, held)| self.register(register) == Some(*held))
    }

    /// What starts at `offset`, if it has at least these bytes.
    #[inline]
    pub fn load(&self, offset: i32, bytes: u32) -> Option<Held> {
        self.stack.get(offset, bytes)
    }

    /// `None` outside the spill slots.
    pub fn store(&mut self, offset: i32, bytes: u32, held: Held) -> Option<()> {
        let end = i64::from(offset) + i64::from(bytes);
        if i64::from(offset) < self.spill_area.start || end > self.spill_area.end {
            return None;
        }
        self.stack.put(offset, bytes, held);
        Some(())
    }
}

struct Checker<'a, O, S: Semantics> {
    function: &'a MachineFunction<'a, O>,
    schedule: &'a Schedule,
    file: &'a RegisterFile,
    allocation: &'a Allocation<S::Inst>,
    semantics: &'a S,
    /// The position of each label among the lines.
    labels: Vec<Option<usize>>,
    /// Room for the state along an edge.
    on_edge: RefCell<Option<State>>,
}

pub fn check_allocation<O, S: Semantics>(
    function: &MachineFunction<'_, O>,
    schedule: &Schedule,
    file: &RegisterFile,
    allocation: &Allocation<S::Inst>,
    semantics: &S,
) -> Result<(), CompileError> {
    let mut labels = vec![None; allocation.label_count().max(function.blocks.len())];
    for (position, line) in allocation.lines.iter().enumerate() {
        if let Line::Label(label) = line {
            let is_new = labels.get_mut(*label).is_some_and(|known| known.replace(position).is_none());
            require(is_new, PASS, || format!("the label {label} stands twice"))?;
        }
    }
    let is_whole = labels[0] == Some(0) && allocation.entries.len() == function.blocks.len();
    require(is_whole, PASS, || "the code does not start with its entry".to_string())?;
    let checker = Checker { function, schedule, file, allocation, semantics, labels, on_edge: RefCell::default() };
    let (start, bytes) = (i64::from(file.spills_start), i64::from(allocation.spill_bytes));
    let spill_area = if file.grows_down { start - bytes..start } else { start..start + bytes };
    let on_stack = function.arguments.iter().zip(&file.arguments).filter_map(|(value, place)| match *place {
        Location::Stack(offset) => Some(i64::from(offset)..i64::from(offset) + i64::from(function[*value].bytes)),
        _ => None,
    });
    let arguments = on_stack.reduce(|all, own| all.start.min(own.start)..all.end.max(own.end)).unwrap_or_default();
    let stack = Stack::new([spill_area.clone(), arguments], file.least_slot);
    let mut state = State { registers: vec![None; file.is_allocatable.len()], stack, spill_area };
    (0..function.blocks.len()).try_for_each(|block| checker.block(block, &mut state))
}

fn refuse<T>(reason: String) -> Result<T, CompileError> {
    Err(CompileError::CheckFailed { pass: PASS, reason })
}

impl<O, S: Semantics> Checker<'_, O, S> {
    fn start(&self, block: usize, state: &mut State) {
        state.registers.fill(None);
        state.stack.clear();
        let given: Vec<(VReg, Location)>;
        let entry = if block == 0 {
            given = self.function.arguments.iter().copied().zip(self.file.arguments.iter().copied()).collect();
            &given
        } else {
            &self.allocation.entries[block]
        };
        for &(value, place) in entry {
            let contents = self.semantics.contents(value, place);
            match place {
                Location::Register(first) => {
                    for (register, held) in state.registers[first.into()..].iter_mut().zip(&contents) {
                        *register = Some(*held);
                    }
                }
                Location::Stack(offset) => state.stack.put(offset, self.function[value].bytes, contents[0]),
                Location::Constant => {}
            }
        }
    }

    #[inline]
    fn is_at(&self, state: &State, value: VReg, place: Location) -> bool {
        let contents = self.semantics.contents(value, place);
        match place {
            Location::Register(first) => state.holds(first, &contents),
            Location::Stack(offset) => state.load(offset, self.function[value].bytes) == Some(contents[0]),
            Location::Constant => false,
        }
    }

    fn run(&self, state: &mut State, found: &S::Inst, meant: Option<InstId>) -> Result<(), CompileError> {
        let writes = match meant {
            Some(meant) => self.semantics.selected(state, found, meant),
            None => self.semantics.copy(state, found),
        };
        let Some(writes) = &writes else {
            return refuse(format!("`{}` reads the wrong value", self.semantics.show(found)));
        };
        for &(register, held) in writes {
            if !self.semantics.may_write(register) {
                return refuse(format!("`{}` writes a register that must be preserved", self.semantics.show(found)));
            }
            state.registers[usize::from(register)] = held;
        }
        Ok(())
    }

    fn label(&self, label: usize) -> Result<usize, CompileError> {
        self.labels.get(label).copied().flatten().map_or_else(|| refuse(format!("the label {label} is missing")), Ok)
    }

    fn block(&self, number: usize, state: &mut State) -> Result<(), CompileError> {
        let block = &self.function.blocks[number];
        self.start(number, state);
        let mut pending = self.schedule.of(number);
        let mut position = self.label(number)? + 1;
        loop {
            let follows_selected = matches!(self.allocation.lines.get(position - 1), Some(Line::Selected(..)));
            match (self.allocation.lines.get(position), pending, &block.exit) {
                (_, [], Exit::Jump(edge)) => return self.follow(state, position, edge),
                (Some(Line::Copy(found)), ..) => self.run(state, found, None)?,
                (Some(Line::Selected(found, id)), [next, rest @ ..], _) if id == next => {
                    self.run(state, found, Some(*id))?;
                    pending = rest;
                }
                (Some(&Line::Branch { inst, if_taken, to }), [last], Exit::Branch([taken, other])) if inst == *last => {
                    let flags = Location::Register(self.file.flags);
                    let has_flags = self.function.uses(inst).all(|value| self.is_at(state, value, flags));
                    require(has_flags, PASS, || "a branch reads the wrong flags".to_string())?;
                    let (away, onwards) = if if_taken { (taken, other) } else { (other, taken) };
                    self.follow(state, self.label(to)?, away)?;
                    return self.follow(state, position + 1, onwards);
                }
                (Some(Line::Fork(labels)), [], Exit::Fork(edges))
                    if labels.len() == edges.len() && follows_selected =>
                {
                    return labels
                        .iter()
                        .zip(edges)
                        .try_for_each(|(to, edge)| self.follow(state, self.label(*to)?, edge));
                }
                (Some(Line::Return), [], Exit::Return(values)) => return self.check_results(state, values),
                (Some(Line::Unreachable), [], Exit::Unreachable) => return Ok(()),
                _ => return refuse(format!("block {number} does not have the instructions of its schedule")),
            }
            position += 1;
        }
    }

    fn check_results(&self, state: &State, values: &[VReg]) -> Result<(), CompileError> {
        let is_returned = |(value, register): (&VReg, &u16)| {
            self.function[*value].constant == Some(Constant::Undefined)
                || self.is_at(state, *value, Location::Register(*register))
        };
        let results = &self.file.results;
        let has_all = values.len() == results.len() && values.iter().zip(results).all(is_returned);
        require(has_all, PASS, || "a result is not in its register".to_string())
    }

    /// Runs the copies and jumps from `position` on, which must lead into the edge's block as that expects.
    fn follow(&self, state: &State, mut position: usize, edge: &Edge<Vec<VReg>>) -> Result<(), CompileError> {
        let (mut on_edge, mut has_copies) = (self.on_edge.borrow_mut(), false);
        let own = on_edge.get_or_insert_with(|| state.clone());
        for _ in 0..=self.allocation.lines.len() {
            match self.allocation.lines.get(position) {
                Some(Line::Copy(found)) => {
                    if !std::mem::replace(&mut has_copies, true) {
                        own.copy_from(state);
                    }
                    self.run(own, found, None)?;
                }
                Some(Line::Jump(to)) => {
                    position = self.label(*to)?;
                    continue;
                }
                Some(Line::Label(label)) if *label >= self.function.blocks.len() => {}
                Some(Line::Label(label)) if *label == edge.to => {
                    return self.arrive(if has_copies { own } else { state }, edge);
                }
                _ => break,
            }
            position += 1;
        }
        refuse(format!("an edge does not reach block {}", edge.to))
    }

    fn arrive(&self, state: &State, edge: &Edge<Vec<VReg>>) -> Result<(), CompileError> {
        let mut args = SmallVec::<[(VReg, VReg); 8]>::new();
        for (param, arg) in self.function.blocks[edge.to].params.iter().zip(&edge.args) {
            args.push((*param, *arg));
        }
        args.sort_unstable();
        let passed =
            |value: VReg| args.binary_search_by_key(&value, |(param, _)| *param).map_or(value, |found| args[found].1);
        let is_true = |&(value, place): &(VReg, Location)| self.is_at(state, passed(value), place);
        let holds = self.allocation.entries[edge.to].iter().all(is_true);
        require(holds, PASS, || format!("an edge into block {} leaves a value in the wrong place", edge.to))
    }
}
