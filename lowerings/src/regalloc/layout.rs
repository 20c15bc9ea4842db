//! Ends a block with its branch, its jumps and the copies of its edges. The way to the next block needs no jump.

use crate::machine::{InstId, Line};
use std::ops::RangeFrom;

/// An edge, with the copies that must run on it.
pub struct Way<I> {
    pub to: usize,
    pub copies: Vec<Line<I>>,
}

pub struct Layout<I> {
    pub lines: Vec<Line<I>>,
    /// The copies of edges that are seldom taken, which nothing falls into.
    pub detours: Vec<Line<I>>,
}

fn fresh(labels: &mut RangeFrom<usize>) -> usize {
    labels.next().expect("the range has no end")
}

impl<I> Layout<I> {
    pub fn new(capacity: usize) -> Self {
        Self { lines: Vec::with_capacity(capacity), detours: Vec::new() }
    }

    /// `next` is the block that follows, if this is the last code before it.
    pub fn jump(&mut self, mut way: Way<I>, next: Option<usize>) {
        if !way.copies.is_empty() {
            self.lines.append(&mut way.copies);
        }
        if Some(way.to) != next {
            self.lines.push(Line::Jump(way.to));
        }
    }

    /// Takes the copies of `way` here, and gives a way without any that leads through them.
    pub fn detour(&mut self, way: Way<I>, labels: &mut RangeFrom<usize>) -> Way<I> {
        if way.copies.is_empty() {
            return way;
        }
        let to = fresh(labels);
        self.detours.extend([Line::Label(to)].into_iter().chain(way.copies).chain([Line::Jump(way.to)]));
        Way { to, copies: Vec::new() }
    }

    pub fn branch(
        &mut self,
        inst: InstId,
        [taken, other]: [Way<I>; 2],
        next: Option<usize>,
        labels: &mut RangeFrom<usize>,
    ) {
        let is_taken_last = Some(taken.to) == next || Some(other.to) != next && other.copies.is_empty();
        let (first, last) = if is_taken_last { (other, taken) } else { (taken, other) };
        if first.copies.is_empty() {
            self.lines.push(Line::Branch { inst, if_taken: !is_taken_last, to: first.to });
            self.jump(last, next);
        } else if last.copies.is_empty() {
            self.lines.push(Line::Branch { inst, if_taken: is_taken_last, to: last.to });
            self.jump(first, next);
        } else {
            let label = fresh(labels);
            self.lines.push(Line::Branch { inst, if_taken: is_taken_last, to: label });
            self.jump(first, None);
            self.lines.push(Line::Label(label));
            self.jump(last, next);
        }
    }

    pub fn fork(&mut self, ways: impl Iterator<Item = Way<I>>, labels: &mut RangeFrom<usize>) {
        let mut stubs = Self::new(0);
        let targets = ways.map(|way| stubs.detour(way, labels).to).collect();
        self.lines.push(Line::Fork(targets));
        self.lines.append(&mut stubs.detours);
    }
}
