//! Writes the program of a wave, which runs the lanes' blocks in the order that `frontier` describes.
//!
//! The lanes that wait at a block are a mask in scalar registers. It has a meaning only while that block is
//! in the frontier.

use super::frontier::{Blocks, Frontiers, Successors, too_many_masks};
use crate::error::CompileError;
use crate::machine::lanes::{LaneBlock, LaneExit, Step};
use crate::machine::{InstId, Line};
use crate::regalloc::{Layout, Way};
use crate::select::selector::Selector;
use std::ops::RangeFrom;
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::gcn::{EXEC, SCC};
use truelow_semantics::instruction::{Instruction, Operand, spelling};

const NONE: Operand = Operand::Constant(0);

/// A branch here reads the SCC of the step before it, and stands for no selected instruction.
const UNSELECTED: InstId = InstId(u32::MAX);

struct Writer<'a> {
    selector: &'a Selector,
    /// EXEC.
    active: Operand,
    frontiers: Frontiers,
    /// For each block that gathers, its waiting lanes.
    masks: Vec<Operand>,
    /// Whether active lanes may go straight into a block, so that it expects EXEC to have its other lanes or none.
    takes_active: Vec<bool>,
    layout: Layout<Step>,
    labels: RangeFrom<usize>,
}

/// Each block has two labels: one before it gathers its lanes, and one before its body.
fn entry(block: usize) -> usize {
    2 * block
}

/// `free` are masks that the blocks do not touch.
pub fn wave_program(
    selector: &Selector,
    blocks: &[LaneBlock],
    free: &[Operand],
) -> Result<Vec<Line<Step>>, CompileError> {
    let successors = |block: &LaneBlock| Successors {
        blocks: block.exit.targets().into(),
        may_diverge: matches!(block.exit, LaneExit::Divergent { .. }),
    };
    let frontiers = Frontiers::new(&blocks.iter().map(successors).collect::<Vec<_>>())?;
    let mut takes_active = vec![false; blocks.len()];
    for (block, waiting) in blocks.iter().zip(&frontiers.waiting) {
        let earliest = block.exit.targets().iter().min().filter(|_| successors(block).may_diverge);
        for to in block.exit.targets().iter().filter(|to| earliest.is_none_or(|earliest| earliest == *to)) {
            takes_active[*to] |= waiting.first().is_none_or(|first| to <= first);
        }
    }
    let mask = |number: Option<usize>| number.map_or(Ok(NONE), |it| free.get(it).copied().ok_or_else(too_many_masks));
    let masks = frontiers.mask_numbers().into_iter().map(mask).collect::<Result<_, _>>()?;
    let (layout, labels) = (Layout::new(6 * blocks.len()), entry(blocks.len())..);
    let active = Limits::of(&selector.target).mask(EXEC);
    let mut writer = Writer { selector, active, frontiers, masks, takes_active, layout, labels };
    for (number, block) in blocks.iter().enumerate() {
        writer.gather(number);
        writer.layout.lines.extend([Line::Label(entry(number) + 1), Line::Copy(Step::Run(number))]);
        writer.leave(number, block.exit);
    }
    Ok(writer.layout.lines)
}

impl Writer<'_> {
    fn step(&self, name: &str, result: Operand, sources: &[Operand]) -> Line<Step> {
        let op = self.selector.definitions.instruction(name).expect("GCN defines the logic of masks");
        let (spelling, _) = spelling(&op, &self.selector.target).expect("every chip has it");
        let results = &[result, Operand::register(SCC)][..op.results.len()];
        Line::Copy(Step::Mask(Instruction::plain(&op, spelling, &[results, sources].concat())))
    }

    fn push(&mut self, name: &str, result: Operand, sources: &[Operand]) {
        self.layout.lines.push(self.step(name, result, sources));
    }

    /// The way to the earliest block that has lanes. The active ones are bound for `target`; without one there are none.
    fn way(&self, waiting: &Blocks, target: Option<usize>) -> Way<Step> {
        let next = waiting.iter().copied().chain(target).min().expect("some lane goes on");
        let mut copies = Vec::new();
        let parked = target.filter(|target| *target != next);
        if let Some(parked) = parked {
            let mask = self.masks[parked];
            copies.push(match waiting.contains(&parked) {
                true => self.step("s_or_b64", mask, &[mask, self.active]),
                false => self.step("s_mov_b64", mask, &[self.active]),
            });
            copies.extend(self.takes_active[next].then(|| self.step("s_mov_b64", self.active, &[NONE])));
        }
        let empty = self.frontiers.expected_at(next).filter(|block| !waiting.contains(block) && parked != Some(*block));
        copies.extend(empty.map(|block| self.step("s_mov_b64", self.masks[block], &[NONE])));
        Way { to: entry(next), copies }
    }

    /// Adds the lanes that wait at `block`, and passes over it if it then has none.
    fn gather(&mut self, block: usize) {
        self.layout.lines.push(Line::Label(entry(block)));
        if !self.frontiers.gathers[block] {
            return;
        }
        let arriving = if self.takes_active[block] { self.active } else { NONE };
        self.push("s_or_b64", self.active, &[arriving, self.masks[block]]);
        let waiting = &self.frontiers.waiting[block];
        if !waiting.is_empty() {
            let body = entry(block) + 1;
            let ways = [Way { to: body, copies: Vec::new() }, self.way(waiting, None)];
            self.layout.branch(UNSELECTED, ways, Some(body), &mut self.labels);
        }
    }

    fn leave(&mut self, block: usize, exit: LaneExit) {
        let (mut waiting, next) = (self.frontiers.waiting[block].clone(), Some(entry(block + 1)));
        match exit {
            LaneExit::End => self.layout.lines.push(Line::Return),
            LaneExit::Jump(to) => self.layout.jump(self.way(&waiting, Some(to)), next),
            LaneExit::Uniform(to) => {
                let ways = to.map(|to| self.way(&waiting, Some(to)));
                self.layout.branch(UNSELECTED, ways, next, &mut self.labels);
            }
            LaneExit::Divergent { to: [set, clear], mask, spare } => {
                let (first, later) = (set.min(clear), set.max(clear));
                let is_new = waiting.insert(later);
                let leaving = if is_new { self.masks[later] } else { spare };
                self.push(if later == set { "s_and_b64" } else { "s_andn2_b64" }, leaving, &[self.active, mask]);
                if !is_new {
                    self.push("s_or_b64", self.masks[later], &[self.masks[later], leaving]);
                }
                self.push("s_andn2_b64", self.active, &[self.active, leaving]);
                let onwards = self.way(&waiting, Some(first));
                if waiting.first() > Some(&first) && !self.frontiers.gathers[first] {
                    self.layout.branch(UNSELECTED, [onwards, self.way(&waiting, None)], next, &mut self.labels);
                } else {
                    self.layout.jump(onwards, next);
                }
            }
        }
    }
}

/// Makes `lines` those of `program`, with the bodies of the blocks in their places.
pub fn write_out(program: Vec<Line<Step>>, mut blocks: Vec<LaneBlock>, lines: &mut Vec<Line<Instruction>>) {
    lines.clear();
    lines.reserve_exact(program.len() + blocks.iter().map(|block| block.body.len()).sum::<usize>());
    for line in program {
        match line {
            Line::Selected(step, _) | Line::Copy(step) => match step {
                Step::Run(block) => lines.append(&mut blocks[block].body),
                Step::Mask(instruction) => lines.push(Line::Copy(instruction)),
            },
            Line::Label(label) => lines.push(Line::Label(label)),
            Line::Branch { inst, if_taken, to } => lines.push(Line::Branch { inst, if_taken, to }),
            Line::Jump(to) => lines.push(Line::Jump(to)),
            Line::Fork(labels) => lines.push(Line::Fork(labels)),
            Line::Return => lines.push(Line::Return),
            Line::Unreachable => lines.push(Line::Unreachable),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::check_wave;
    use crate::rulebook::RuleBook;

    fn pair(first: u16) -> Operand {
        Operand::Registers { first, count: 2 }
    }

    fn parting(to: [usize; 2]) -> LaneExit {
        LaneExit::Divergent { to, mask: pair(4), spare: pair(6) }
    }

    /// An `if` with an `else`, in a loop that lanes leave one by one. Each block that branches sets its condition.
    fn example(selector: &Selector) -> (Vec<LaneBlock>, Vec<Line<Step>>) {
        let exits =
            [LaneExit::Jump(1), parting([2, 3]), LaneExit::Jump(4), LaneExit::Jump(4), parting([1, 5]), LaneExit::End];
        let block = |(label, exit): (usize, LaneExit)| {
            let body = (exit.targets().len() == 2).then(|| copy(selector, 4, 8)).into_iter().collect();
            LaneBlock { label, body, exit }
        };
        let blocks: Vec<LaneBlock> = exits.into_iter().enumerate().map(block).collect();
        let program = wave_program(selector, &blocks, &[40, 42, 44].map(pair)).unwrap();
        (blocks, program)
    }

    fn copy(selector: &Selector, to: u16, from: u16) -> Line<Instruction> {
        let op = selector.definitions.instruction("s_mov_b64").unwrap();
        Line::Copy(Instruction::plain(&op, 0, &[pair(to), pair(from)]))
    }

    fn selector() -> Selector {
        Selector::new("gfx900".parse().unwrap(), RuleBook::built_in())
    }

    #[test]
    fn each_step_and_branch_of_a_wave_is_needed_as_it_is() {
        let (blocks, program) = example(&selector());
        assert!(check_wave(&blocks, &program, pair(EXEC)).unwrap().is_empty());
        let mut damaged = 0;
        for (position, line) in program.iter().enumerate() {
            let mut others = vec![Line::Label(1000)];
            match line.clone() {
                Line::Label(_) => continue,
                Line::Branch { inst, if_taken, to } => others.push(Line::Branch { inst, if_taken: !if_taken, to }),
                Line::Copy(Step::Mask(mut step)) => {
                    step.results[0] = pair(60);
                    others.push(Line::Copy(Step::Mask(step)));
                }
                _ => {}
            }
            for other in others {
                let mut program = program.clone();
                program[position] = other;
                assert!(check_wave(&blocks, &program, pair(EXEC)).is_err(), "line {position}");
                damaged += 1;
            }
        }
        assert!(damaged > 30);
    }

    #[test]
    fn no_barrier_runs_without_a_lane_that_is_on_its_way_there() {
        let selector = selector();
        let op = selector.definitions.instruction("s_barrier_local").unwrap();
        for (block, is_in_time) in [(1, true), (2, false), (3, false), (4, true), (5, true)] {
            let (mut blocks, program) = example(&selector);
            blocks[block].body.push(Line::Copy(Instruction::plain(&op, 0, &[])));
            assert_eq!(check_wave(&blocks, &program, pair(EXEC)).is_ok(), is_in_time, "block {block}");
        }
    }

    #[test]
    fn a_register_that_waiting_lanes_need_is_a_conflict() {
        let selector = selector();
        let (mut blocks, program) = example(&selector);
        blocks[2].body.push(copy(&selector, 10, 8));
        assert!(check_wave(&blocks, &program, pair(EXEC)).unwrap().is_empty());
        blocks[3].body.push(copy(&selector, 12, 10));
        assert!(check_wave(&blocks, &program, pair(EXEC)).unwrap().contains(&(3, 10)));
        blocks[2].body.push(copy(&selector, 40, 8));
        assert!(check_wave(&blocks, &program, pair(EXEC)).is_err());
    }
}
