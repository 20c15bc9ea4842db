//! Checks GCN code against the hardware's timing on every path: nothing touches a register that memory is still to write or
//! read, each hazard has its cycles or its wait, and a replay would repeat itself. Nothing is in flight at a barrier, an
//! update or a cache's operation, and nothing that other code could notice at a call or a return.

use super::require::require;
use crate::error::CompileError;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use truelow_core::spelling::Role;
use truelow_semantics::gcn::REGISTERS;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::gcn::caches::writes_back;
use truelow_semantics::gcn::format::unit_of;
use truelow_semantics::gcn::hazards::Timing;
use truelow_semantics::gcn::tracker::Tracker;
use truelow_semantics::gcn::waits::Wait;
use truelow_semantics::instruction::Instruction;

fn fail(holds: bool, line: &Line, fault: &str) -> Result<(), CompileError> {
    require(holds, "wait", || format!("`{line}` {fault}"))
}

fn can_replay<'a>(run: impl Iterator<Item = &'a Instruction>) -> bool {
    let (mut is_read, mut is_written) = ([false; REGISTERS as usize], [false; REGISTERS as usize]);
    let mut has_loaded = false;
    for instruction in run {
        if has_loaded && instruction.results.is_empty() {
            return false;
        }
        has_loaded |= !instruction.results.is_empty();
        instruction.reads().for_each(|register| is_read[usize::from(register)] = true);
        instruction.writes().for_each(|register| is_written[usize::from(register)] = true);
    }
    is_read.iter().zip(is_written).all(|(is_read, is_written)| !(*is_read && is_written))
}

fn check_replays(lines: &[Line]) -> Result<(), CompileError> {
    let code: Vec<&Line> = lines.iter().filter(|line| !matches!(line, Line::Label(_))).collect();
    let kind = |line: &Line| unit_of(line.instruction()?).replay_kind();
    for run in code.chunk_by(|a, b| kind(a).is_some() && kind(a) == kind(b)).filter(|run| run.len() > 1) {
        let is_safe = can_replay(run.iter().filter_map(|line| line.instruction()));
        fail(is_safe, run[0], "starts a run of memory instructions that cannot be replayed")?;
    }
    Ok(())
}

fn step(tracker: &mut Tracker, line: &Line, timing: &Timing) -> Result<(), &'static str> {
    let is_ordered = line.instruction().is_some_and(|it| matches!(it.op.role(), Role::Barrier | Role::Atomic));
    if (is_ordered || matches!(line, Line::Cache(_))) && !tracker.is_quiet() {
        return Err("does not wait for memory");
    }
    match (line, line.footprint()) {
        (Line::Call | Line::Return, _) if !tracker.can_leave(timing) => return Err("leaves something in flight"),
        (Line::Call, _) => *tracker = Tracker::after_other_code(timing),
        (_, Some(footprint)) => tracker.run(&footprint, timing)?,
        (Line::Wait(wait), _) => tracker.wait(*wait, timing),
        (Line::Idle(cycles), _) => tracker.idle(*cycles, timing),
        (Line::Cache(operation), _) if writes_back(operation) => tracker.occupy(timing.store_counter()),
        (Line::Label(_), _) => {}
        _ => tracker.idle(1, timing),
    }
    Ok(())
}

fn check_paths(lines: &[Line], entry: Tracker, timing: &Timing) -> Result<(), CompileError> {
    let mut labels = FxHashMap::default();
    for (position, line) in lines.iter().enumerate() {
        if let Line::Label(name) = line {
            labels.insert(name, position);
        }
    }
    let (mut known, mut pending) = (BTreeMap::from([(0, entry)]), BTreeSet::from([0]));
    while let Some(start) = pending.pop_first() {
        let mut tracker = known[&start].clone();
        for (position, line) in lines.iter().enumerate().skip(start) {
            if let Err(fault) = step(&mut tracker, line, timing) {
                return fail(false, line, fault);
            }
            let (to, goes_on) = match line {
                Line::Label(_) if position > start => (Some(position), false),
                Line::Branch { label, scc } => {
                    fail(labels.contains_key(label), line, "has no label")?;
                    (Some(labels[label]), scc.is_some())
                }
                Line::Return | Line::End => (None, false),
                _ => (None, true),
            };
            if let Some(to) = to {
                let is_new = !known.contains_key(&to);
                if known.entry(to).or_default().join(&tracker) || is_new {
                    pending.insert(to);
                }
            }
            if !goes_on {
                break;
            }
        }
    }
    Ok(())
}

pub fn check_waits(lines: &[Line], is_kernel: bool, timing: &Timing) -> Result<(), CompileError> {
    let (end, wrong_end) = if is_kernel { (Line::End, Line::Return) } else { (Line::Return, Line::End) };
    let stops = lines.last().is_some_and(|last| *last == end || matches!(last, Line::Branch { scc: None, .. }));
    fail(stops && !lines.contains(&wrong_end), &end, "is not where the code ends")?;
    let on_entry: Vec<Line> = Wait::on_entry(timing.generation).into_iter().map(Line::Wait).collect();
    fail(is_kernel || lines.starts_with(&on_entry), &lines[0], "does not wait for the caller's memory operations")?;
    for (line, next) in lines.iter().zip(&lines[1..]) {
        let signals = line.instruction().is_some_and(|it| it.spelled().mnemonic == "s_barrier_signal");
        fail(signals == (*next == Line::BarrierWait), line, "is half a barrier")?;
        let is_rdna_product = line.instruction().is_some_and(|it| it.spelled().mnemonic.starts_with("v_wmma"));
        fail(!is_rdna_product || *next == Line::VectorIdle, line, "may be forwarded to the factors of another")?;
    }
    check_paths(lines, if is_kernel { Tracker::default() } else { Tracker::after_other_code(timing) }, timing)?;
    if timing.replays { check_replays(lines) } else { Ok(()) }
}
