//! Orders the instructions that the results need, and drops the rest.
//!
//! The instructions of one rule stay together, so a carry is short-lived. Each load comes before the store that
//! overwrites the memory that it reads.

use crate::machine::MachineCode;
use rustc_hash::FxHashMap;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;

/// How many scalar loads of arguments go first, so that one wait serves them all.
const EARLY_LOADS: usize = 12;

#[derive(Clone, Copy)]
pub enum Strategy {
    /// Finishes one result before starting the next, and computes masks last. Best for independent lanes.
    DepthFirst,
    /// Keeps the order of the source. Best where results share much of their work.
    Source,
}

/// Positions in `code.ops`.
pub fn schedule(code: &MachineCode, strategy: Strategy) -> Vec<usize> {
    let mut definitions = vec![None; code.units];
    for (position, op) in code.ops.iter().enumerate() {
        op.results().flat_map(|(_, units)| units).for_each(|unit| definitions[unit] = Some(position));
    }
    let root_units = code.memories.iter().copied().chain(code.results.iter().filter_map(|word| word.unit()));
    let roots: Vec<usize> = root_units.filter_map(|unit| definitions[unit]).collect();
    let mut is_live = vec![false; code.ops.len()];
    roots.iter().for_each(|root| is_live[*root] = true);
    for (position, op) in code.ops.iter().enumerate().rev() {
        if is_live[position] {
            op.used_units().filter_map(|unit| definitions[unit]).for_each(|used| is_live[used] = true);
        }
    }
    let live: Vec<usize> = (0..code.ops.len()).filter(|position| is_live[*position]).collect();
    if matches!(strategy, Strategy::Source) && code.ops.iter().all(|op| op.op.memory.is_none()) {
        return live;
    }
    let is_ready_load = |position: &&usize| {
        let op = &code.ops[**position];
        op.op.result_bank() == Bank::Scalar
            && op.memory().is_some()
            && op.used_units().all(|unit| definitions[unit].is_none())
    };
    let rest = match strategy {
        Strategy::DepthFirst => &roots,
        Strategy::Source => &live,
    };
    let starts: Vec<usize> = live.iter().filter(is_ready_load).take(EARLY_LOADS).chain(rest).copied().collect();

    let group_of = |position: usize| code.ops[position].group;
    let mut members = vec![&[][..]; code.ops.last().map_or(0, |last| last.group + 1)];
    live.chunk_by(|a, b| group_of(*a) == group_of(*b)).for_each(|group| members[group_of(group[0])] = group);
    let mut readers: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for position in &live {
        if let Some((memory, false)) = code.ops[*position].memory() {
            readers.entry(memory).or_default().push(*position);
        }
    }

    let mut order = Vec::with_capacity(live.len());
    let mut is_entered = vec![false; members.len()];
    let mut stack: Vec<(usize, bool)> = starts.iter().rev().map(|start| (group_of(*start), false)).collect();
    while let Some((group, is_ready)) = stack.pop() {
        if is_ready {
            order.extend(members[group]);
        } else if !std::mem::replace(&mut is_entered[group], true) {
            stack.push((group, true));
            let ops = || members[group].iter().rev().map(|position| &code.ops[*position]);
            for masks in [true, false] {
                let operands = ops().flat_map(|op| op.operands().rev()).filter(|(ty, _)| (*ty == Type::Mask) == masks);
                let needed =
                    operands.flat_map(|(_, source)| &source.words).filter_map(|word| definitions[word.unit()?]);
                stack.extend(needed.map(|position| (group_of(position), false)));
            }
            let overwritten = ops().filter_map(|op| op.memory().filter(|(_, writes)| *writes));
            let loads = overwritten.filter_map(|(memory, _)| readers.get(&memory)).flatten();
            stack.extend(loads.map(|position| (group_of(*position), false)));
        }
    }
    order
}
