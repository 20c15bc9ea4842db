//! Checks GCN code against the hardware's timing: nothing touches a register that memory is still to write or read,
//! nothing is in flight at a barrier, a branch, a label or a return, each hazard has its cycles, and a replay would repeat itself.

use super::require::require;
use crate::error::CompileError;
use truelow_core::spelling::Role;
use truelow_semantics::gcn::REGISTERS;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::gcn::format::{Unit, unit_of};
use truelow_semantics::gcn::hazards::{EXPORT, Timing};
use truelow_semantics::instruction::Instruction;

/// One counter. Operations are numbered from 1 as they start.
#[derive(Clone)]
struct Counter {
    started: usize,
    /// Every operation up to this one has ended.
    ended: usize,
    last_out_of_order: usize,
    /// The last operation on each register.
    last_on: Vec<usize>,
}

fn cycles(line: &Line) -> usize {
    match line {
        Line::Idle(cycles) => usize::from(*cycles),
        Line::Label(_) => 0,
        _ => 1,
    }
}

fn meets_hazard(earlier: &[Line], instruction: &Instruction, timing: &Timing) -> bool {
    timing.hazards.iter().filter(|hazard| (hazard.is_reader)(instruction)).any(|hazard| {
        let watched = || instruction.reads().filter(|register| hazard.registers.contains(register));
        let mut between = 0;
        for line in earlier.iter().rev() {
            match line {
                _ if between >= hazard.cycles.into() => break,
                // Anything may have come before a branch to here.
                Line::Label(_) => return watched().next().is_some(),
                Line::Instruction(writer)
                    if unit_of(writer) == hazard.writer
                        && (hazard.is_writer)(writer)
                        && writer.writes().any(|written| watched().any(|read| read == written)) =>
                {
                    return true;
                }
                _ => {}
            }
            between += cycles(line);
        }
        false
    })
}

fn can_replay(run: &[Line]) -> bool {
    let (mut is_read, mut is_written) = ([false; REGISTERS as usize], [false; REGISTERS as usize]);
    let mut has_loaded = false;
    for line in run {
        let Line::Instruction(instruction) = line else { continue };
        if has_loaded && instruction.results.is_empty() {
            return false;
        }
        has_loaded |= !instruction.results.is_empty();
        instruction.reads().for_each(|register| is_read[usize::from(register)] = true);
        instruction.writes().for_each(|register| is_written[usize::from(register)] = true);
    }
    is_read.iter().zip(is_written).all(|(is_read, is_written)| !(*is_read && is_written))
}

pub fn check_waits(lines: &[Line], is_kernel: bool, timing: &Timing) -> Result<(), CompileError> {
    let fail = |holds: bool, line: &Line, fault: &str| require(holds, "wait", || format!("`{line}` {fault}"));
    let (end, wrong_end) = if is_kernel { (Line::End, Line::Return) } else { (Line::Return, Line::End) };
    let stops = lines.last().is_some_and(|last| *last == end || matches!(last, Line::Branch { scc: None, .. }));
    fail(stops && !lines.contains(&wrong_end), &end, "is not where the code ends")?;
    fail(is_kernel || lines[0] == Line::WAIT_FOR_ALL, &lines[0], "does not wait for the caller's memory operations")?;

    let mut counters =
        vec![Counter { started: 0, ended: 0, last_out_of_order: 0, last_on: vec![0; REGISTERS.into()] }; 3];
    for (position, line) in lines.iter().enumerate() {
        let is_quiet = counters.iter().all(|counter| counter.ended == counter.started);
        match line {
            Line::Wait(limits) => {
                for (counter, limit) in counters.iter_mut().zip(limits) {
                    if let Some(limit) = limit.filter(|limit| *limit == 0 || counter.last_out_of_order <= counter.ended)
                    {
                        counter.ended = counter.ended.max(counter.started.saturating_sub(limit.into()));
                    }
                }
            }
            Line::Instruction(instruction) => {
                fail(
                    is_quiet || !matches!(instruction.op.role(), Role::Barrier | Role::Atomic),
                    line,
                    "does not wait for memory",
                )?;
                for (index, counter) in
                    counters.iter().enumerate().filter(|(_, counter)| counter.ended < counter.started)
                {
                    let mut touched = instruction.writes().chain(instruction.reads().filter(|_| index != EXPORT));
                    fail(
                        touched.all(|it| counter.last_on[usize::from(it)] <= counter.ended),
                        line,
                        "does not wait for memory",
                    )?;
                }
                fail(
                    !meets_hazard(&lines[..position], instruction, timing),
                    line,
                    "comes too soon after its operand is set",
                )?;
                let (unit, is_store) = (unit_of(instruction), instruction.results.is_empty());
                let reads_late = timing.stores_read_late && unit == Unit::VectorMemory && is_store;
                for index in unit.counters().0.iter().copied().chain(reads_late.then_some(EXPORT)) {
                    let counter = &mut counters[index];
                    counter.started += 1;
                    counter.last_out_of_order =
                        if unit.counters().1 { counter.last_out_of_order } else { counter.started };
                    let late = if index == EXPORT { instruction.sources[0].0.registers() } else { 0..0 };
                    instruction.writes().chain(late).for_each(|it| counter.last_on[usize::from(it)] = counter.started);
                }
            }
            Line::Return | Line::Branch { .. } | Line::Label(_) => fail(is_quiet, line, "does not wait for memory")?,
            // What follows is reached only through a label.
            Line::End => counters.iter_mut().for_each(|counter| counter.ended = counter.started),
            Line::Cache(_) => fail(is_quiet, line, "does not wait for memory")?,
            Line::Idle(_) | Line::Address { .. } => {}
        }
    }
    let kind =
        |line: &Line| if let Line::Instruction(instruction) = line { unit_of(instruction).replay_kind() } else { None };
    let mut runs =
        lines.chunk_by(|a, b| kind(a).is_some() && kind(a) == kind(b)).filter(|run| timing.replays && run.len() > 1);
    runs.try_for_each(|run| {
        fail(can_replay(run), &run[0], "starts a run of memory instructions that cannot be replayed")
    })
}
