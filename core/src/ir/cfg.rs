//! The control-flow graph of a body, from its text. Reachable blocks are numbered in reverse postorder, which puts each
//! after its predecessors, other than along a loop.

use super::blocks::Written;
use super::cursor::Cursor;
use super::dominators::Dominators;
use super::fault::Parsed;
use super::values::Names;
use smallvec::SmallVec;

type Blocks = SmallVec<[usize; 2]>;

#[derive(Default)]
pub struct Cfg<'a> {
    /// The number of each block, or `None` where nothing reaches it.
    pub labels: Names<'a, Option<usize>>,
    /// For each block, those that branch to it, in order and each once.
    pub predecessors: Vec<Blocks>,
    /// Where the text of each starts.
    pub starts: Vec<usize>,
    pub dominators: Dominators,
    pub has_loops: bool,
}

/// A depth-first search from the entry. Blocks are positions in the text.
struct Search {
    /// Each block with the one that it was entered from.
    preorder: Vec<(usize, usize)>,
    postorder: Vec<usize>,
    has_loops: bool,
}

fn search(body: &Cursor<'_>, written: &[Written<'_>], successors: &[Blocks], allows_loops: bool) -> Parsed<Search> {
    let (mut entered, mut finished) = (vec![false; written.len()], vec![false; written.len()]);
    let mut search = Search {
        preorder: Vec::with_capacity(written.len()),
        postorder: Vec::with_capacity(written.len()),
        has_loops: false,
    };
    search.preorder.push((0, 0));
    let mut stack = vec![(0, successors[0].len())];
    entered[0] = true;
    while let Some((block, remaining)) = stack.pop() {
        let Some(edge) = remaining.checked_sub(1) else {
            finished[block] = true;
            search.postorder.push(block);
            continue;
        };
        stack.push((block, edge));
        let next = successors[block][edge];
        if !entered[next] {
            entered[next] = true;
            search.preorder.push((next, block));
            stack.push((next, successors[next].len()));
        } else if !finished[next] && !allows_loops {
            return Err(body.moved_to(written[block].targets[edge]).unsupported("a loop"));
        } else if next == 0 {
            return Err(body.moved_to(written[block].targets[edge]).malformed("nothing may branch to the first block"));
        } else {
            search.has_loops |= !finished[next];
        }
    }
    Ok(search)
}

impl<'a> Cfg<'a> {
    /// The graph, and the position in `written` of each block that it numbers.
    pub fn new(body: &Cursor<'a>, written: &[Written<'a>], allows_loops: bool) -> Parsed<(Self, Vec<usize>)> {
        let mut labels = Names::with_capacity(written.len(), 64 + body.remaining() / 2);
        for (position, block) in written.iter().enumerate() {
            if !labels.insert(block.label.clone(), Some(position)) {
                return Err(body.moved_to(block.start - 1).malformed("two blocks have this label"));
            }
        }
        if let [only] = written
            && only.targets.is_empty()
        {
            let (predecessors, starts) = (vec![Blocks::new()], vec![only.start]);
            return Ok((Self { labels, predecessors, starts, ..Self::default() }, vec![0]));
        }
        let mut successors = Vec::from_iter(written.iter().map(|_| Blocks::new()));
        for (block, own) in written.iter().zip(&mut successors) {
            for target in block.targets.iter().map(|position| body.moved_to(*position)) {
                let found = labels.at(&target).copied().flatten();
                own.push(found.ok_or_else(|| target.malformed(format!("no block is labelled `{}`", target.peek())))?);
            }
        }
        let Search { mut preorder, postorder: mut order, has_loops } =
            search(body, written, &successors, allows_loops)?;
        order.reverse();

        let mut numbers = vec![None; written.len()];
        for (number, block) in order.iter().enumerate() {
            numbers[*block] = Some(number);
        }
        for block in labels.values_mut() {
            *block = block.and_then(|position| numbers[position]);
        }
        let number_of = |position: usize| numbers[position].expect("the search has reached it");
        let mut predecessors = Vec::from_iter(order.iter().map(|_| Blocks::new()));
        for (number, block) in order.iter().enumerate() {
            for next in &successors[*block] {
                let known = &mut predecessors[number_of(*next)];
                if known.last() != Some(&number) {
                    known.push(number);
                }
            }
        }
        for (block, parent) in &mut preorder {
            (*block, *parent) = (number_of(*block), number_of(*parent));
        }
        let dominators = Dominators::new(&preorder, &predecessors);
        let starts = order.iter().map(|position| written[*position].start).collect();
        Ok((Self { labels, predecessors, starts, dominators, has_loops }, order))
    }

    /// The place of `from` among the predecessors of `block`.
    pub fn edge(&self, from: usize, block: usize) -> Option<usize> {
        self.predecessors[block].binary_search(&from).ok()
    }

    /// Whether a branch comes back to `block` from itself or from a later one.
    pub fn is_loop_header(&self, block: usize) -> bool {
        self.predecessors[block].last().is_some_and(|from| *from >= block)
    }
}
