//! Orders the blocks as they are laid out, and drops those that nothing reaches.
//!
//! Each block but the entry comes after one of its predecessors, and so after its dominators. The blocks of a loop
//! follow its header without a gap.

use super::cfg::{Block, Cfg};
use crate::flow::predecessors;

/// A depth-first search from the entry.
struct Search {
    postorder: Vec<usize>,
    /// When each block was entered, and how many had been when it was left.
    spans: Vec<Option<(usize, usize)>>,
}

impl Search {
    fn new(blocks: &[Block<'_>]) -> Self {
        let mut search = Self { postorder: Vec::with_capacity(blocks.len()), spans: vec![None; blocks.len()] };
        search.spans[0] = Some((0, 0));
        let mut entered = 1;
        let mut stack = Vec::with_capacity(blocks.len());
        stack.push((0, 0, blocks[0].exit.edges()));
        while let Some((block, start, edges)) = stack.pop() {
            // The last edge is followed first, so that the first leads to the next block.
            let Some((edge, rest)) = edges.split_last() else {
                search.spans[block] = Some((start, entered));
                search.postorder.push(block);
                continue;
            };
            stack.push((block, start, rest));
            if search.spans[edge.to].is_none() {
                search.spans[edge.to] = Some((entered, entered));
                stack.push((edge.to, entered, blocks[edge.to].exit.edges()));
                entered += 1;
            }
        }
        search
    }

    fn descends_from(&self, block: usize, ancestor: usize) -> bool {
        let spans = self.spans[block].zip(self.spans[ancestor]);
        spans.is_some_and(|((own, _), (start, end))| (start..end).contains(&own))
    }
}

/// The header of the outermost loop found so far that holds `block`.
fn outermost(enclosing: &mut [usize], mut block: usize) -> usize {
    while enclosing[block] != block {
        enclosing[block] = enclosing[enclosing[block]];
        block = enclosing[block];
    }
    block
}

/// For each block, the header of the innermost loop that holds it and that it does not head.
fn loop_headers(blocks: &[Block<'_>], search: &Search) -> Vec<Option<usize>> {
    let predecessors = predecessors(blocks.iter().map(|block| &block.exit));
    let mut headers = vec![None; blocks.len()];
    let mut enclosing: Vec<usize> = (0..blocks.len()).collect();
    let mut pending = Vec::new();
    for &header in &search.postorder {
        for edge in predecessors[header].iter().filter(|(from, _)| search.descends_from(*from, header)) {
            pending.push(*edge);
        }
        while let Some((block, _)) = pending.pop() {
            let member = outermost(&mut enclosing, block);
            if member != header && search.descends_from(member, header) {
                headers[member] = Some(header);
                enclosing[member] = header;
                pending.extend(&predecessors[member]);
            }
        }
    }
    headers
}

pub fn order_blocks(cfg: &mut Cfg<'_>) {
    if cfg.blocks.len() == 1 {
        return;
    }
    let search = Search::new(&cfg.blocks);
    let headers = loop_headers(&cfg.blocks, &search);
    let mut members = vec![Vec::new(); cfg.blocks.len()];
    let mut pending = Vec::with_capacity(cfg.blocks.len());
    for &block in &search.postorder {
        headers[block].map_or(&mut pending, |header| &mut members[header]).push(block);
    }
    if cfg.ends_last {
        pending.sort_by_key(|block| !cfg.blocks[*block].exit.edges().is_empty());
    }
    let (mut numbers, mut count) = (vec![0; cfg.blocks.len()], 0);
    let mut is_placed = vec![false; cfg.blocks.len()];
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut is_placed[block], true) {
            continue;
        }
        pending.append(&mut members[block]);
        for edge in
            cfg.blocks[block].exit.edges().iter().filter(|it| !is_placed[it.to] && cfg.blocks[it.to].is_attached)
        {
            pending.push(edge.to);
        }
        numbers[block] = count;
        count += 1;
    }
    for edge in cfg.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
        edge.to = numbers[edge.to];
    }
    for (block, number) in (0..numbers.len()).filter(|block| !is_placed[*block]).zip(count..) {
        numbers[block] = number;
    }
    // Blocks are large, and most are in their places already.
    for position in 0..count {
        while let number = numbers[position]
            && number != position
        {
            cfg.blocks.swap(position, number);
            numbers.swap(position, number);
        }
    }
    cfg.blocks.truncate(count);
    mark_cold(cfg);
}

/// A block is cold if it can only end the program, or if only cold blocks and unlikely edges lead to it.
fn mark_cold(cfg: &mut Cfg<'_>) {
    if cfg.function.linked.is_none() {
        return;
    }
    for number in (1..cfg.blocks.len()).rev() {
        let block = &cfg.blocks[number];
        let leads_nowhere = block.exit.edges().iter().all(|edge| edge.to > number && cfg.blocks[edge.to].is_doomed);
        cfg.blocks[number].is_doomed =
            block.is_doomed || leads_nowhere && block.exit.returned().is_none() && !block.is_tail_call;
    }
    // A function that never returns still has its usual way.
    let is_doomed = cfg.blocks[0].exit.edges().iter().all(|edge| cfg.blocks[edge.to].is_doomed);
    let mut is_warm = vec![false; cfg.blocks.len()];
    is_warm[0] = true;
    for (number, block) in cfg.blocks.iter_mut().enumerate() {
        block.is_cold = !is_warm[number] || block.is_doomed && !is_doomed;
        for (position, edge) in block.exit.edges().iter().enumerate() {
            is_warm[edge.to] |= !block.is_cold && block.unlikely != Some(position);
        }
    }
}
