//! Ends a block with its branch, its jumps and the copies of its edges. The way to the next block needs no jump.

use crate::machine::{InstId, Line};

/// An edge, with the copies that must run on it.
pub struct Way<I> {
    pub to: usize,
    pub copies: Vec<Line<I>>,
}

/// `next` is the block that follows, if this is the last code before it.
pub fn jump<I>(lines: &mut Vec<Line<I>>, way: Way<I>, next: Option<usize>) {
    lines.extend(way.copies);
    if Some(way.to) != next {
        lines.push(Line::Jump(way.to));
    }
}

/// `spare_label` is for an edge whose copies cannot follow the branch.
pub fn branch<I>(lines: &mut Vec<Line<I>>, inst: InstId, [taken, other]: [Way<I>; 2], next: usize, spare_label: usize) {
    let is_taken_last = taken.to == next || other.to != next && other.copies.is_empty();
    let (first, last) = if is_taken_last { (other, taken) } else { (taken, other) };
    if first.copies.is_empty() {
        lines.push(Line::Branch { inst, if_taken: !is_taken_last, to: first.to });
        jump(lines, last, Some(next));
    } else if last.copies.is_empty() {
        lines.push(Line::Branch { inst, if_taken: is_taken_last, to: last.to });
        jump(lines, first, Some(next));
    } else {
        lines.push(Line::Branch { inst, if_taken: is_taken_last, to: spare_label });
        jump(lines, first, None);
        lines.push(Line::Label(spare_label));
        jump(lines, last, Some(next));
    }
}
