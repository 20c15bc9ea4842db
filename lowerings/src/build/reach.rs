//! The blocks that the entry reaches, and the check that each ends and uses only values that are defined on every path.

use super::body::{Body, Source};
use super::error::Error;
use truelow_core::ir::Dominators;

pub struct Reach {
    /// For each block, its place in the search, if that finds it.
    pub numbers: Vec<Option<usize>>,
    /// For each block, every edge to it from a reached block: that block, and the edge's place among its exits.
    pub entries: Vec<Vec<(usize, usize)>>,
    dominators: Dominators,
}

impl Reach {
    pub fn of(body: &Body) -> Self {
        let (mut numbers, mut entries) = (vec![None; body.blocks.len()], vec![Vec::new(); body.blocks.len()]);
        let (mut search, mut predecessors) = (vec![(0, 0)], vec![Vec::new()]);
        let mut stack = vec![(0, 0, 0)];
        numbers[0] = Some(0);
        while let Some((block, number, edge)) = stack.pop() {
            let Some(exit) = body.exits(block).get(edge) else { continue };
            stack.push((block, number, edge + 1));
            entries[exit.to].push((block, edge));
            let next = *numbers[exit.to].get_or_insert(search.len());
            if next == search.len() {
                search.push((next, number));
                predecessors.push(Vec::new());
                stack.push((exit.to, next, 0));
            }
            predecessors[next].push(number);
        }
        Self { numbers, entries, dominators: Dominators::new(&search, &predecessors) }
    }

    pub fn check(&self, body: &Body) -> Result<(), Error> {
        let is_open = |&index: &usize| {
            let block = &body.blocks[index];
            block.exits.is_none() && (self.numbers[index].is_some() || !block.text.is_empty())
        };
        if let Some(open) = (0..body.blocks.len()).find(is_open) {
            return Err(Error::Unterminated(open));
        }
        for (used, block) in body.blocks.iter().enumerate() {
            let Some(here) = self.numbers[used] else { continue };
            let passed = body.exits(used).iter().flat_map(|exit| &exit.arguments);
            for value in block.holes.iter().map(|(_, value)| value).chain(&block.assigned).chain(passed) {
                // Within a block a value cannot be named before it is made.
                if let Source::Block(defined) = body.values[*value].source
                    && !self.numbers[defined].is_some_and(|there| self.dominators.dominates(there, here))
                {
                    return Err(Error::NotDominated { defined, used });
                }
            }
        }
        Ok(())
    }
}
