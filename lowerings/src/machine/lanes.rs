//! Allocated GCN code as one lane runs it, and as a whole wave does.
//!
//! The allocator and its checker see only the first. A wave runs the same blocks, with instructions between them that
//! switch lanes on and off.

use super::{InstId, Line};
use crate::error::CompileError;
use truelow_semantics::gcn::EXEC;
use truelow_semantics::instruction::{Instruction, Operand};

pub struct LaneBlock {
    /// Its number in the machine function.
    pub label: usize,
    /// Only instructions.
    pub body: Vec<Line<Instruction>>,
    pub exit: LaneExit,
}

/// Blocks are named by their positions among the lane's.
#[derive(Clone, Copy)]
pub enum LaneExit {
    End,
    Jump(usize),
    /// To the first block if SCC is set.
    Uniform([usize; 2]),
    /// To the first block if the lane's bit of `mask` is set. Nothing needs what is in `spare`.
    Divergent {
        to: [usize; 2],
        mask: Operand,
        spare: Operand,
    },
}

/// What a wave does other than branching.
#[derive(Clone)]
pub enum Step {
    /// The body of the block at this position.
    Run(usize),
    Mask(Instruction),
}

impl LaneExit {
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::End => &[],
            Self::Jump(to) => std::slice::from_ref(to),
            Self::Uniform(to) | Self::Divergent { to, .. } => to,
        }
    }

    fn redirect(&mut self, new: impl Fn(usize) -> usize) {
        match self {
            Self::End => {}
            Self::Jump(to) => *to = new(*to),
            Self::Uniform(to) | Self::Divergent { to, .. } => match to.map(new) {
                [one, other] if one == other => *self = Self::Jump(one),
                moved => *to = moved,
            },
        }
    }
}

impl LaneBlock {
    fn only_leads_ahead(&self, position: usize) -> bool {
        self.body.is_empty() && matches!(self.exit, LaneExit::Jump(to) if to > position)
    }

    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction> {
        self.body.iter().filter_map(Line::instruction)
    }
}

/// The last selected instruction has set SCC from the condition and EXEC. It is dropped if nothing comes after it.
fn divergent_exit(body: &mut Vec<Line<Instruction>>, to: [usize; 2]) -> Option<LaneExit> {
    let position = body.iter().rposition(|line| matches!(line, Line::Selected(..)))?;
    let test = body[position]
        .instruction()
        .filter(|test| test.op.name == "s_and_b64" && test.sources[0].0.registers().start == EXEC)?;
    let (condition, spare) = (test.sources[1].0, test.results[0]);
    if position + 1 < body.len() {
        return Some(LaneExit::Divergent { to, mask: spare, spare });
    }
    body.pop();
    Some(LaneExit::Divergent { to, mask: condition, spare })
}

fn lane_block(label: usize, lines: &[Line<Instruction>], may_diverge: impl Fn(InstId) -> bool) -> Option<LaneBlock> {
    let (body, end) = lines.split_at(lines.iter().take_while(|line| line.instruction().is_some()).count());
    let mut body = body.to_vec();
    let onwards = |rest: &[Line<Instruction>]| match rest {
        [] => Some(label + 1),
        [Line::Jump(to)] => Some(*to),
        _ => None,
    };
    let exit = match end {
        [Line::Return | Line::Unreachable] => LaneExit::End,
        [Line::Branch { inst, if_taken, to }, rest @ ..] => {
            let to = if *if_taken { [*to, onwards(rest)?] } else { [onwards(rest)?, *to] };
            if may_diverge(*inst) { divergent_exit(&mut body, to)? } else { LaneExit::Uniform(to) }
        }
        rest => LaneExit::Jump(onwards(rest)?),
    };
    Some(LaneBlock { label, body, exit })
}

/// Drops each empty block that only leads ahead, or that leads back from the branch just before it.
fn thread_jumps(mut blocks: Vec<LaneBlock>) -> Vec<LaneBlock> {
    let mut entries = vec![0; blocks.len()];
    for to in blocks.iter().flat_map(|block| block.exit.targets()) {
        entries[*to] += 1;
    }
    let mut stand_ins: Vec<usize> = (0..blocks.len()).collect();
    for (number, block) in blocks.iter().enumerate().skip(1).rev().filter(|(_, block)| block.body.is_empty()) {
        let before =
            || (0..number).rfind(|it| *it == 0 || !blocks[*it].only_leads_ahead(*it)).map(|it| blocks[it].exit);
        let ends_branch = || {
            entries[number] == 1
                && before().is_some_and(|exit| matches!(exit.targets(), to @ [_, _] if to.contains(&number)))
        };
        match block.exit {
            LaneExit::Jump(to) if block.only_leads_ahead(number) => stand_ins[number] = stand_ins[to],
            LaneExit::Jump(to) if ends_branch() && !blocks[to].body.is_empty() => stand_ins[number] = to,
            _ => {}
        }
    }
    for block in &mut blocks {
        block.exit.redirect(|to| stand_ins[to]);
    }
    let kept: Vec<usize> = (0..blocks.len()).filter(|it| stand_ins[*it] == *it).collect();
    arranged(blocks, &kept)
}

/// The blocks at these positions, which must include all that they lead to.
fn arranged(blocks: Vec<LaneBlock>, order: &[usize]) -> Vec<LaneBlock> {
    let mut positions = vec![None; blocks.len()];
    for (new, old) in order.iter().enumerate() {
        positions[*old] = Some(new);
    }
    let mut blocks: Vec<Option<LaneBlock>> = blocks.into_iter().map(Some).collect();
    let mut blocks: Vec<LaneBlock> = order.iter().map(|old| blocks[*old].take().expect("each stands once")).collect();
    for block in &mut blocks {
        block.exit.redirect(|to| positions[to].expect("a block that is led to stays"));
    }
    blocks
}

/// The labels of `lines` must be those of the blocks, in their order. `order` is the one in which a wave prefers them.
pub fn lane_blocks(
    lines: &[Line<Instruction>],
    order: Option<&[usize]>,
    may_diverge: impl Fn(InstId) -> bool,
) -> Result<Vec<LaneBlock>, CompileError> {
    let block = |(number, lines): (usize, &[Line<Instruction>])| match lines {
        [Line::Label(label), rest @ ..] if *label == number => lane_block(number, rest, &may_diverge),
        _ => None,
    };
    let blocks = lines.chunk_by(|_, next| !matches!(next, Line::Label(_))).enumerate().map(block);
    let reason = || CompileError::CheckFailed { pass: "wave", reason: "an edge of a branch has copies".to_string() };
    let blocks = blocks.collect::<Option<_>>().ok_or_else(reason)?;
    Ok(thread_jumps(if let Some(order) = order { arranged(blocks, order) } else { blocks }))
}
