//! Orders a control-flow graph so that each loop is in one piece, and each other edge leads forwards.

use crate::source::MAX_NESTING;
use rustc_hash::FxHashSet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Region {
    Point(usize),
    /// Its first region is its header, which is the only point that is entered from outside or backwards.
    Loop(Vec<Region>),
}

/// Why a graph has no such order, with a point of the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tangle {
    pub point: usize,
    pub construct: &'static str,
}

impl Region {
    /// Where control enters it.
    pub fn first(&self) -> usize {
        match self {
            Self::Point(point) => *point,
            Self::Loop(body) => body[0].first(),
        }
    }

    pub fn points(&self) -> Vec<usize> {
        match self {
            Self::Point(point) => vec![*point],
            Self::Loop(body) => body.iter().flat_map(Self::points).collect(),
        }
    }
}

struct Graph<'a> {
    successors: &'a [Vec<usize>],
    predecessors: Vec<Vec<usize>>,
    /// Of each point, in reverse postorder.
    rank: Vec<usize>,
}

/// Of two successors, the later in the list comes first.
fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut is_seen, mut order, mut path) = (vec![false; successors.len()], Vec::new(), vec![(0, 0)]);
    is_seen[0] = true;
    while let Some((point, done)) = path.pop() {
        let Some(&next) = successors[point].get(done) else {
            order.push(point);
            continue;
        };
        path.push((point, done + 1));
        if !is_seen[next] {
            is_seen[next] = true;
            path.push((next, 0));
        }
    }
    order.reverse();
    order
}

impl Graph<'_> {
    /// The points that lead back to `header` without passing it, and `header`; or none if there are none.
    fn body(&self, header: usize) -> Result<Option<FxHashSet<usize>>, Tangle> {
        let is_backwards = |from: &usize| self.rank[*from] >= self.rank[header];
        let mut pending: Vec<usize> = self.predecessors[header].iter().copied().filter(is_backwards).collect();
        if pending.is_empty() {
            return Ok(None);
        }
        let mut body = FxHashSet::from_iter([header]);
        while let Some(point) = pending.pop() {
            if !is_backwards(&point) {
                return Err(Tangle { point: header, construct: "a loop with two entries" });
            }
            if body.insert(point) {
                pending.extend(&self.predecessors[point]);
            }
        }
        Ok(Some(body))
    }

    /// `points` are in reverse postorder. The first is no header here if they are `depth` > 0 loops deep.
    fn regions(&self, points: &[usize], depth: usize) -> Result<Vec<Region>, Tangle> {
        if depth > MAX_NESTING {
            return Err(Tangle { point: points[0], construct: "such a depth of loops" });
        }
        let (mut regions, mut placed) = (Vec::new(), FxHashSet::default());
        for (position, point) in points.iter().enumerate() {
            if placed.contains(point) {
                continue;
            }
            let body = if position == 0 && depth > 0 { None } else { self.body(*point)? };
            let Some(body) = body else {
                regions.push(Region::Point(*point));
                continue;
            };
            let mut inner: Vec<usize> = body.iter().copied().collect();
            inner.sort_unstable_by_key(|point| self.rank[*point]);
            regions.push(Region::Loop(self.regions(&inner, depth + 1)?));
            placed.extend(body);
        }
        Ok(regions)
    }
}

/// The points that point 0 leads to.
pub fn regions(successors: &[Vec<usize>]) -> Result<Vec<Region>, Tangle> {
    let (order, count) = (reverse_postorder(successors), successors.len());
    let mut graph = Graph { successors, predecessors: vec![Vec::new(); count], rank: vec![0; count] };
    for (rank, point) in order.iter().enumerate() {
        graph.rank[*point] = rank;
        graph.successors[*point].iter().for_each(|next| graph.predecessors[*next].push(*point));
    }
    graph.regions(&order, 0)
}

#[cfg(test)]
mod tests {
    use super::Region::{Loop, Point};
    use super::*;

    #[test]
    fn a_loop_stays_in_one_piece_before_its_exits() {
        let found = regions(&[vec![1], vec![2, 4], vec![2, 3], vec![1], vec![], vec![0]]).unwrap();
        assert_eq!(found, [Point(0), Loop(vec![Point(1), Loop(vec![Point(2)]), Point(3)]), Point(4)]);
    }

    #[test]
    fn a_loop_with_two_entries_is_refused() {
        assert_eq!(regions(&[vec![1, 2], vec![2], vec![1]]).unwrap_err().construct, "a loop with two entries");
    }
}
