//! Checks the program of a wave by following one lane through it, whatever the other lanes do.
//!
//! The lane must be active in just the blocks of its own way, in their order, and at the return. While it waits, no
//! scalar register that it still needs may change, and its next barrier may not run. No block may run without an
//! active lane, and a lane that is inactive on entry stays so.

use crate::error::CompileError;
use crate::machine::Line;
use crate::machine::lanes::{LaneBlock, LaneExit, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use truelow_semantics::gcn::{EXEC, SCC};
use truelow_semantics::instruction::{Instruction, Operand};

/// A scalar register that changes while lanes wait with it at the block of this label.
pub type Conflict = (usize, u16);

/// A bit for each scalar register below EXEC.
type Scalars = u128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Block(usize),
    /// The first block if SCC is set.
    ByScc([usize; 2]),
    Return,
    /// The lane takes no part.
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
struct Lane {
    next: Next,
    is_active: bool,
    /// The first registers of the masks in which its bit is known to be clear, and of those in which it is set.
    bits: [Scalars; 2],
    is_scc_set: bool,
    /// SCC says whether some lane is active.
    scc_tests_exec: bool,
    has_active_lane: bool,
}

struct Follower<'a> {
    blocks: &'a [LaneBlock],
    program: &'a [Line<Step>],
    /// EXEC, which has the size of every mask.
    active: Operand,
    labels: FxHashMap<usize, usize>,
    /// What each block writes, and what is needed when it starts.
    written: Vec<Scalars>,
    needed: Vec<Scalars>,
    has_barrier: Vec<bool>,
    /// For each position, what has held each time that the lane came there with some `next` and `is_active`.
    seen: Vec<Vec<Lane>>,
    pending: Vec<(usize, Lane)>,
    conflicts: BTreeSet<Conflict>,
}

fn scalar(register: u16) -> Scalars {
    if register < EXEC { 1 << register } else { 0 }
}

fn scalars(registers: impl Iterator<Item = u16>) -> Scalars {
    registers.fold(0, |all, register| all | scalar(register))
}

fn refuse<T>(reason: &str) -> Result<T, CompileError> {
    Err(CompileError::CheckFailed { pass: "wave", reason: reason.to_string() })
}

fn needed_registers(blocks: &[LaneBlock], written: &[Scalars]) -> Vec<Scalars> {
    let read_first = |block: &LaneBlock| {
        let last = if let LaneExit::Divergent { mask, .. } = block.exit { scalars(mask.registers()) } else { 0 };
        block.instructions().rfold(last, |later, it| later & !scalars(it.writes()) | scalars(it.reads()))
    };
    let mut needed: Vec<Scalars> = blocks.iter().map(read_first).collect();
    let mut has_grown = true;
    while has_grown {
        has_grown = false;
        for (number, block) in blocks.iter().enumerate().rev() {
            let later = block.exit.targets().iter().fold(0, |all, to| all | needed[*to]) & !written[number];
            has_grown |= later & !needed[number] != 0;
            needed[number] |= later;
        }
    }
    needed
}

/// The program is right if this gives no conflict.
pub fn check_wave(
    blocks: &[LaneBlock],
    program: &[Line<Step>],
    active: Operand,
) -> Result<BTreeSet<Conflict>, CompileError> {
    let mut labels = FxHashMap::default();
    for (position, line) in program.iter().enumerate() {
        if let Line::Label(label) = line
            && labels.insert(*label, position).is_some()
        {
            return refuse("a label stands twice");
        }
    }
    let written: Vec<Scalars> =
        blocks.iter().map(|block| scalars(block.instructions().flat_map(Instruction::writes))).collect();
    let start = Lane {
        next: Next::Block(0),
        is_active: true,
        bits: [0; 2],
        is_scc_set: false,
        scc_tests_exec: false,
        has_active_lane: true,
    };
    let mut follower = Follower {
        blocks,
        program,
        active,
        labels,
        needed: needed_registers(blocks, &written),
        written,
        has_barrier: blocks.iter().map(|block| block.instructions().any(|it| it.op.role().may_be_barrier())).collect(),
        seen: vec![Vec::new(); program.len()],
        pending: vec![(0, Lane { next: Next::Nothing, is_active: false, ..start }), (0, start)],
        conflicts: BTreeSet::new(),
    };
    while let Some((position, lane)) = follower.pending.pop() {
        follower.step(position, lane)?;
    }
    Ok(follower.conflicts)
}

impl Lane {
    fn bit(&self, operand: Operand, active: Operand) -> Option<bool> {
        match operand {
            _ if operand == active => Some(self.is_active),
            Operand::Registers { first, .. } if is_mask(operand, active) => {
                [false, true].into_iter().find(|bit| self.bits[usize::from(*bit)] & scalar(first) != 0)
            }
            Operand::Constant(0) => Some(false),
            Operand::Constant(u64::MAX) => Some(true),
            _ => None,
        }
    }

    fn learn(&mut self, first: u16, bit: bool) {
        self.bits[usize::from(bit)] |= scalar(first);
        self.bits[usize::from(!bit)] &= !scalar(first);
    }

    /// Keeps only what also holds of `other`.
    fn weaken(&mut self, other: &Self) {
        self.bits = [self.bits[0] & other.bits[0], self.bits[1] & other.bits[1]];
        self.is_scc_set &= other.is_scc_set;
        self.scc_tests_exec &= other.scc_tests_exec;
        self.has_active_lane &= other.has_active_lane;
    }
}

fn is_mask(operand: Operand, active: Operand) -> bool {
    operand.registers().len() == active.registers().len()
}

fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

fn not(bit: Option<bool>) -> Option<bool> {
    bit.map(|bit| !bit)
}

impl Follower<'_> {
    fn label(&self, label: usize) -> Result<usize, CompileError> {
        self.labels.get(&label).copied().map_or_else(|| refuse("a label is missing"), Ok)
    }

    fn step(&mut self, position: usize, mut lane: Lane) -> Result<(), CompileError> {
        match self.program.get(position) {
            Some(Line::Label(_)) => {
                let seen = &mut self.seen[position];
                match seen.iter_mut().find(|known| (known.next, known.is_active) == (lane.next, lane.is_active)) {
                    Some(known) => {
                        lane.weaken(known);
                        if std::mem::replace(known, lane) == lane {
                            return Ok(());
                        }
                    }
                    None => seen.push(lane),
                }
                self.pending.push((position + 1, lane));
            }
            Some(Line::Copy(Step::Run(block))) => self.run(*block, position + 1, lane)?,
            Some(Line::Copy(Step::Mask(instruction))) => {
                self.mask(instruction, &mut lane)?;
                self.pending.push((position + 1, lane));
            }
            Some(&Line::Branch { if_taken, to, .. }) => {
                for is_set in [true, false].into_iter().filter(|is_set| *is_set || !lane.is_scc_set) {
                    let mut lane = lane;
                    if let Next::ByScc(blocks) = lane.next {
                        lane.next = Next::Block(blocks[usize::from(!is_set)]);
                    }
                    lane.has_active_lane |= is_set && lane.scc_tests_exec;
                    self.pending.push((if is_set == if_taken { self.label(to)? } else { position + 1 }, lane));
                }
            }
            Some(Line::Jump(to)) => self.pending.push((self.label(*to)?, lane)),
            Some(Line::Return) if lane.is_active && lane.next == Next::Return => {}
            Some(Line::Return) if !lane.is_active && lane.next == Next::Nothing => {}
            _ => return refuse("the wave ends before one of its lanes has"),
        }
        Ok(())
    }

    fn forget(&self, lane: &mut Lane, written: Scalars) {
        let touched = (0..self.active.registers().len()).fold(0, |all, word| all | written >> word);
        lane.bits = lane.bits.map(|firsts| firsts & !touched);
    }

    /// Notes that something other than the lane's own code writes these registers.
    fn disturb(&mut self, lane: &mut Lane, written: Scalars) -> Result<(), CompileError> {
        self.forget(lane, written);
        let block = match lane.next {
            Next::Block(block) => block,
            Next::Nothing => return Ok(()),
            _ => return refuse("something comes between a block and its exit"),
        };
        let lost = written & self.needed[block];
        if lost != 0 {
            self.conflicts.extend((0..EXEC).filter(|it| lost >> it & 1 == 1).map(|it| (self.blocks[block].label, it)));
        }
        Ok(())
    }

    /// Whether the first barrier of a lane that goes on at `start` may be in `block`.
    fn may_be_next_barrier(&self, block: usize, start: usize) -> bool {
        if !self.has_barrier[block] {
            return false;
        }
        let (mut reached, mut pending) = (FxHashSet::default(), vec![start]);
        while let Some(next) = pending.pop() {
            if reached.insert(next) && !self.has_barrier[next] {
                pending.extend(self.blocks[next].exit.targets());
            }
        }
        reached.contains(&block)
    }

    fn run(&mut self, block: usize, onwards: usize, mut lane: Lane) -> Result<(), CompileError> {
        lane.is_scc_set = false;
        lane.scc_tests_exec = false;
        if !lane.is_active {
            if !lane.has_active_lane && lane.next != Next::Nothing {
                return refuse("a block may run without a lane");
            }
            if matches!(lane.next, Next::Block(next) if self.may_be_next_barrier(block, next)) {
                return refuse("a barrier may run without a lane that is on its way there");
            }
            self.disturb(&mut lane, self.written[block])?;
            self.pending.push((onwards, lane));
            return Ok(());
        }
        if lane.next != Next::Block(block) {
            return refuse("a lane is active in a block that is not its next");
        }
        self.forget(&mut lane, self.written[block]);
        lane.next = match self.blocks[block].exit {
            LaneExit::End => Next::Return,
            LaneExit::Jump(to) => Next::Block(to),
            LaneExit::Uniform(to) => Next::ByScc(to),
            LaneExit::Divergent { to: [set, clear], mask: mask @ Operand::Registers { first, .. }, .. }
                if is_mask(mask, self.active) =>
            {
                let mut other = Lane { next: Next::Block(clear), ..lane };
                other.learn(first, false);
                self.pending.push((onwards, other));
                lane.learn(first, true);
                Next::Block(set)
            }
            LaneExit::Divergent { .. } => return refuse("a condition is no mask"),
        };
        self.pending.push((onwards, lane));
        Ok(())
    }

    fn mask(&mut self, instruction: &Instruction, lane: &mut Lane) -> Result<(), CompileError> {
        let bit = |(source, _): (Operand, _)| lane.bit(source, self.active);
        let bit = match (&instruction.op.name[..], &instruction.sources[..]) {
            ("s_mov_b64", &[a]) => bit(a),
            ("s_and_b64", &[a, b]) => both(bit(a), bit(b)),
            ("s_andn2_b64", &[a, b]) => both(bit(a), not(bit(b))),
            ("s_or_b64", &[a, b]) => not(both(not(bit(a)), not(bit(b)))),
            _ => return refuse("an instruction between blocks is no logic on masks"),
        };
        self.disturb(lane, scalars(instruction.writes()))?;
        let result = instruction.results[0];
        match (result, bit) {
            (_, None) if result == self.active => return refuse("a lane may or may not be active"),
            (_, Some(bit)) if result == self.active => {
                lane.is_active = bit;
                lane.has_active_lane = bit;
                lane.scc_tests_exec = false;
            }
            (Operand::Registers { first, .. }, _) if is_mask(result, self.active) => {
                bit.into_iter().for_each(|bit| lane.learn(first, bit))
            }
            _ => return refuse("a result is no mask"),
        }
        if instruction.writes().any(|register| register == SCC) {
            lane.is_scc_set = bit == Some(true);
            lane.scc_tests_exec = result == self.active;
        }
        Ok(())
    }
}
