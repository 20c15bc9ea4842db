//! The way that one lane takes through the code. It is the wave's, but leaves a loop as soon as the lane is inactive at
//! its header.

use super::Runner;
use super::dormancy::{Bit, Dormancy};
use super::read::Read;
use super::timing::successors;
use super::wave::{MaskBits, OTHER_LANES};
use crate::code::{Flow, Line};
use crate::gcn::operands::Limits;
use crate::gcn::{EXEC, SCC, V0};
use crate::instruction::Operand;
use truelow_core::loops::{Region, regions};
use truelow_core::term::{Domain, Term};

/// All but the first have the number of a loop.
#[derive(Clone, Copy)]
pub enum Point {
    /// The line at this position.
    Line(usize),
    /// On the way to the header, from outside or from inside. They branch where the lane is inactive.
    Enter(usize),
    Repeat(usize),
    /// Where it is active.
    Resume(usize),
    /// Branches where the wave takes the next exit.
    Choose(usize),
    /// The lane is taken to the exit at this position.
    Leave(usize, usize),
}

pub struct Round {
    dormancy: Dormancy,
    /// Some lanes may be out of the loop while the wave is in it, and some may leave it earlier than others.
    is_partial: bool,
    has_latecomers: bool,
    /// The number of terms before it.
    first_term: usize,
}

fn collect(regions: &[Region], lines: &[Line<Read<'_>>], limits: Limits, rounds: &mut Vec<Round>) {
    for region in regions {
        if let Region::Loop(body) = region {
            let round = |dormancy| Round { dormancy, is_partial: false, has_latecomers: false, first_term: 0 };
            rounds.extend(Dormancy::of(lines, &region.points(), limits).map(round));
            collect(body, lines, limits, rounds);
        }
    }
}

pub fn plan(lines: &[Line<Read<'_>>], limits: Limits) -> (Vec<Line<Point>>, Vec<Round>) {
    let graph: Vec<Vec<usize>> = (0..lines.len()).map(|at| successors(lines, at).collect()).collect();
    let mut rounds = Vec::new();
    if lines.last().is_some_and(|last| matches!(last.flow, Flow::Return | Flow::Jump(_)))
        && let Ok(regions) = regions(&graph)
    {
        collect(&regions, lines, limits, &mut rounds);
    }
    let headed = |at: usize| rounds.iter().position(|round| round.dormancy.header == at);
    // A header is preceded by a jump, for the line that runs into it.
    let mut places = vec![0; lines.len() + 1];
    (0..lines.len()).for_each(|at| places[at + 1] = places[at] + 1 + usize::from(headed(at).is_some()));
    let mut starts = vec![places[lines.len()]];
    rounds.iter().for_each(|round| starts.push(starts[starts.len() - 1] + 4 + 2 * round.dormancy.exits.len()));
    let way = |from: Option<usize>, to: usize| match headed(to) {
        Some(number) => {
            starts[number] + 2 * usize::from(from.is_some_and(|it| rounds[number].dormancy.points.contains(&it)))
        }
        None => places.get(to).copied().filter(|_| to < lines.len()).unwrap_or(starts[rounds.len()]),
    };
    let mut route = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let mut add = |flow, statement| route.push(Line { number: line.number, flow, statement });
        if headed(at).is_some() {
            add(Flow::Jump(way(at.checked_sub(1), at)), None);
        }
        add(line.flow.resolved(|to| Some(way(Some(at), to))), Some(Point::Line(at)));
    }
    for (number, Round { dormancy, .. }) in rounds.iter().enumerate() {
        let (header, start) = (dormancy.header, starts[number]);
        let mut add = |flow, point| route.push(Line { number: lines[header].number, flow, statement: Some(point) });
        for test in [Point::Enter(number), Point::Repeat(number)] {
            add(Flow::Branch(start + 4), test);
            add(Flow::Jump(places[header] + 1), Point::Resume(number));
        }
        for (index, exit) in dormancy.exits.keys().enumerate() {
            let is_last = index + 1 == dormancy.exits.len();
            add(if is_last { Flow::Next } else { Flow::Branch(start + 6 + 2 * index) }, Point::Choose(number));
            add(Flow::Jump(way(Some(header), *exit)), Point::Leave(number, *exit));
        }
    }
    (route, rounds)
}

impl Runner<'_, '_> {
    /// Comes before each point. It is in the loops around the line at `at`, but not in the one that it is `entering`.
    pub fn settle(&mut self, at: usize, entering: Option<usize>) {
        let mut around = self.rounds.iter().enumerate().filter(|(number, _)| Some(*number) != entering);
        self.executor.wave.has_dormant = around.any(|(_, it)| it.is_partial && it.dormancy.points.contains(&at));
        self.executor.wave.settle();
    }

    /// Gives whether the lane is inactive.
    fn test(&mut self, number: usize, is_entry: bool) -> Result<Term, String> {
        self.settle(self.rounds[number].dormancy.header, is_entry.then_some(number));
        let is_any_active = self.executor.is_any_set(EXEC);
        let (wave, round) = (&mut self.executor.wave, &mut self.rounds[number]);
        let (active, is_empty) = (wave.mask_bits(wave.exec()), wave.state.terms.not(&is_any_active));
        wave.state.doubt("a round of a loop for no lane", is_empty);
        let may_rest = !wave.state.is_true(active.own);
        if is_entry {
            (round.is_partial, round.first_term) = (may_rest || round.dormancy.is_divergent, wave.state.terms.count());
        }
        round.has_latecomers |= may_rest && !is_entry;
        if may_rest && !round.is_partial || !wave.state.is_false(active.idle) {
            return Err("a loop that changes its lanes in this way".to_string());
        }
        Ok(wave.state.terms.not(&active.own))
    }

    fn leave(&mut self, number: usize, exit: usize) {
        let (wave, round) = (&mut self.executor.wave, &self.rounds[number]);
        if round.has_latecomers {
            wave.uniformity.forget(wave.state.terms, round.first_term);
        }
        let is_written = |(register, _): &(&u16, &Bit)| round.dormancy.written.contains(register);
        let mut changes = Vec::new();
        for (register, bit) in round.dormancy.exits[&exit].iter().filter(is_written) {
            let [own, idle] = [wave.own, wave.idle].map(|lane| match bit {
                Bit::Zero => wave.state.terms.truth(false),
                Bit::Of(other) if *other != SCC => wave.lane_bit(lane, Operand::register(*other)),
                _ => wave.state.guess(OTHER_LANES, 1),
            });
            changes.push((*register, MaskBits { own, idle }));
        }
        for (register, bits) in changes {
            let any = wave.state.guess(OTHER_LANES, if register == SCC { 1 } else { 32 });
            wave.write_scalar(Operand::register(register), any, Some(bits));
        }
        round.dormancy.written.range(V0..).for_each(|register| wave.overwrite(Operand::register(*register)));
    }

    /// Gives the condition of a branch.
    pub fn pass(&mut self, point: Point) -> Result<Option<Term>, String> {
        match point {
            Point::Line(at) => return self.line(at),
            Point::Enter(number) => return self.test(number, true).map(Some),
            Point::Repeat(number) => return self.test(number, false).map(Some),
            Point::Resume(number) => self.executor.wave.resume(self.rounds[number].dormancy.written.iter().copied()),
            Point::Choose(number) if self.rounds[number].dormancy.exits.len() > 1 => {
                return Ok(Some(self.executor.wave.state.guess(OTHER_LANES, 1)));
            }
            Point::Choose(_) => {}
            Point::Leave(number, exit) => self.leave(number, exit),
        }
        Ok(None)
    }
}
