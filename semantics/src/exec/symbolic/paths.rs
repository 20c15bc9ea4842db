//! Follows all the paths of a function at once. Where paths meet, their states become choices.
//!
//! A loop is followed for one round from a state in which all that it changes is arbitrary, or for its first few rounds.

use super::events::{Cache, Carried, Changes, Deed, Loop, Moment, Offer, Reach, Realm, either};
use super::state::{Cell, Cells, Machine, State};
use crate::code::{Flow, Line, Unsupported};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use truelow_core::loops::{Region, regions};
use truelow_core::term::{Domain, Term};

/// The most terms that a function's run may make.
const MAX_TERMS: usize = 1 << 23;
/// The most bits of neighbouring cells that are one variable.
const WIDEST_RUN: u32 = 1024;
const RETRIES: &str = "other threads let a loop that retries an atomic update end";
const NO_RETURN: &str = "leaving the function without a return";

/// The state on the way to some line.
#[derive(Clone)]
struct Path {
    moment: Moment,
    cells: Cells,
}

struct Walk<'a, M, S> {
    machine: &'a mut M,
    lines: &'a [Line<S>],
    /// By position. What returns is under the number of lines.
    arriving: FxHashMap<usize, Path>,
}

fn successors<S>(lines: &[Line<S>], at: usize) -> Vec<usize> {
    match lines[at].flow {
        Flow::Next => vec![at + 1],
        Flow::Jump(to) => vec![to],
        Flow::Branch(to) => vec![to, at + 1],
        Flow::Return => Vec::new(),
    }
}

/// Runs `lines` from the first, and leaves the state in which the function returns.
pub fn follow<'t, S>(machine: &mut impl Machine<'t, S>, lines: &[Line<S>]) -> Result<(), Unsupported> {
    if lines.is_empty() {
        return Err("a function without instructions".to_string().into());
    }
    let inside = |at: usize| successors(lines, at).into_iter().filter(|next| *next < lines.len()).collect();
    let graph: Vec<Vec<usize>> = (0..lines.len()).map(inside).collect();
    let start = machine.state().leave();
    let mut walk = Walk { machine, lines, arriving: FxHashMap::from_iter([(0, start)]) };
    let regions = regions(&graph).map_err(|tangle| walk.refusal(tangle.point, tangle.construct))?;
    regions.iter().try_for_each(|region| walk.region(region))?;
    let state = walk.machine.state();
    match walk.arriving.remove(&lines.len()) {
        Some(path) => state.resume(path),
        None => state.reached = state.terms.truth(false),
    }
    if state.hints.is_none() {
        state.reached = state.terms.truth(true);
    } else {
        state.run.end = Some(state.moment());
    }
    Ok(())
}

impl<'t, S, M: Machine<'t, S>> Walk<'_, M, S> {
    fn refusal(&self, at: usize, what: &str) -> Unsupported {
        Unsupported { line: Some(self.lines[at].number), construct: what.into() }
    }

    fn region(&mut self, region: &Region) -> Result<(), Unsupported> {
        match (region, self.machine.state().hints.map(|hints| hints.rounds)) {
            (Region::Point(at), _) => self.line(*at),
            (Region::Loop(_), None) => Err(self.refusal(region.first(), "a loop")),
            (Region::Loop(body), _) if self.is_retrying(region.first()) => self.any_try(body),
            (Region::Loop(body), Some(None)) => self.any_round(body),
            (Region::Loop(body), Some(Some(rounds))) => self.first_rounds(body, rounds),
        }
    }

    fn arrive(&mut self, at: usize, path: Path) {
        let state = self.machine.state();
        if state.hints.is_some() && state.is_false(path.moment.reached) {
            return;
        }
        let path = match self.arriving.remove(&at) {
            Some(other) => state.met(path, other),
            None => path,
        };
        self.arriving.insert(at, path);
    }

    fn line(&mut self, at: usize) -> Result<(), Unsupported> {
        let (Some(path), line) = (self.arriving.remove(&at), &self.lines[at]) else { return Ok(()) };
        let state = self.machine.state();
        state.resume(path);
        state.line = line.number;
        let taken = line.statement.as_ref().map(|it| self.machine.step(it)).transpose();
        let taken = taken.map_err(|what| self.refusal(at, &what))?.flatten();
        let state = self.machine.state();
        state.active = state.terms.truth(true);
        state.cache = Cache::Coherent;
        if state.terms.count() > MAX_TERMS {
            return Err(self.refusal(at, &format!("a function of over {MAX_TERMS} terms")));
        }
        let mut path = state.leave();
        match (line.flow, taken) {
            (Flow::Return, _) => self.arrive(self.lines.len(), path),
            (Flow::Next, _) => self.go(at, at + 1, path)?,
            (Flow::Jump(to), _) => self.go(at, to, path)?,
            (Flow::Branch(_), None) => return Err(self.refusal(at, "a branch without a condition")),
            (Flow::Branch(to), Some(taken)) => {
                if state.pairs_registers {
                    path.moment.seal(state.terms);
                }
                let (mut away, falls) = (path.clone(), state.terms.not(&taken));
                away.moment.reached = state.terms.and(&path.moment.reached, &taken);
                path.moment.reached = state.terms.and(&path.moment.reached, &falls);
                self.go(at, to, away)?;
                self.go(at, at + 1, path)?;
            }
        }
        Ok(())
    }

    fn go(&mut self, from: usize, to: usize, path: Path) -> Result<(), Unsupported> {
        let state = self.machine.state();
        if to < self.lines.len() {
            self.arrive(to, path);
        } else if state.hints.is_some() {
            state.resume(path);
            state.doubt(NO_RETURN, state.reached);
        } else {
            return Err(self.refusal(from, NO_RETURN));
        }
        Ok(())
    }

    fn first_rounds(&mut self, body: &[Region], rounds: u32) -> Result<(), Unsupported> {
        for _ in 0..rounds {
            body.iter().try_for_each(|region| self.region(region))?;
        }
        let beyond = self.arriving.remove(&body[0].first());
        self.machine.state().run.beyond.extend(beyond.map(|path| path.moment.reached));
        Ok(())
    }

    fn is_retrying(&mut self, header: usize) -> bool {
        self.machine.state().hints.is_some_and(|hints| hints.retrying.contains(&header))
    }

    /// Follows one round of a loop that does nothing but try an atomic update. The run ends where that fails.
    fn any_try(&mut self, body: &[Region]) -> Result<(), Unsupported> {
        let header = body[0].first();
        let Some(entry) = self.arriving.remove(&header) else { return Ok(()) };
        let state = self.machine.state();
        state.resume(entry);
        let changes = state.hints.and_then(|hints| hints.changes.get(&header)).cloned().unwrap_or_default();
        let (runs, events, touches) = (state.runs(&changes), state.run.events.len(), state.run.touches.len());
        let currents: Vec<Term> = runs.iter().map(|cells| state.carry(cells).current).collect();
        let start = state.leave();
        self.arriving.insert(header, start.clone());
        body.iter().try_for_each(|region| self.region(region))?;
        let state = self.machine.state();
        let is_quiet = state.run.touches[touches..].iter().all(|touch| touch.realm == Realm::Private);
        let update = match &state.run.events[events..] {
            [event] if is_quiet => event.offers.first().filter(|offer| matches!(offer.deed, Deed::Update(..))),
            _ => None,
        };
        let (Some(update), Some(end)) = (update, self.arriving.remove(&header)) else {
            return Err(self.refusal(header, "such a loop around an atomic update"));
        };
        let (old, new, is_tried) = (update.results[0], update.args[2].bits, state.run.events[events].before.reached);
        state.resume(end);
        let found = state.changes_since(&start, changes);
        state.run.changes.insert(header, found);
        let next = currents.into_iter().zip(&runs).map(|(current, cells)| (current, state.contents(cells))).collect();
        let (fails, is_kept) = (state.reached, state.terms.equal(&old, &new));
        let is_idle = state.terms.and(&is_tried, &is_kept);
        let is_busy = state.terms.not(&is_idle);
        state.doubt("a retry after a round that may have changed memory", is_busy);
        // With the same old value, the next try must be the last.
        let fails_again = state.terms.substitute(&[fails], &next)[0];
        state.doubt("a loop around an atomic update that may never end", fails_again);
        state.assume(RETRIES);
        state.run.caveat = Some("the state in which an atomic update is retried");
        state.run.events[events].is_idle = fails;
        Ok(())
    }

    /// The changing cells that are uniform now, and have not been found to vary.
    fn uniform_cells(&mut self, changes: &Changes) -> BTreeSet<(Cell, u32)> {
        let is_uniform = |(cell, width): &(Cell, u32)| {
            let value = self.machine.state().get(*cell, *width);
            !changes.varying.contains(cell) && self.machine.is_uniform(*cell, value)
        };
        changes.cells.iter().copied().filter(is_uniform).collect()
    }

    fn any_round(&mut self, body: &[Region]) -> Result<(), Unsupported> {
        let header = body[0].first();
        let Some(entry) = self.arriving.remove(&header) else { return Ok(()) };
        let (state, line) = (self.machine.state(), self.lines[header].number);
        state.resume(entry);
        state.line = line;
        let changes = state.hints.and_then(|hints| hints.changes.get(&header)).cloned().unwrap_or_default();
        let (number, first_term) = (state.run.loops.len(), state.terms.count());
        let first_event = state.run.events.len() + 1;
        let reach = if changes.memory { Reach::Memory } else { Reach::Itself };
        let entered = state.add_event("a loop".to_string(), vec![Offer::new(Deed::Round(number))], reach, true);
        entered.map_err(|construct| Unsupported { line: Some(line), construct })?;
        let runs = state.runs(&changes);
        let uniform = self.uniform_cells(&changes);
        let state = self.machine.state();
        let carried = runs.iter().map(|cells| state.carry(cells)).collect();
        for (cell, width) in &uniform {
            let value = self.machine.state().get(*cell, *width);
            self.machine.share(value);
        }
        let state = self.machine.state();
        let start = state.leave();
        let never = Moment { reached: state.terms.truth(false), ..start.moment.clone() };
        state.run.loops.push(Loop {
            line,
            header,
            carried,
            reached: start.moment.reached,
            again: never,
            terms: first_term..first_term,
            events: first_event..0,
        });

        self.arriving.insert(header, start.clone());
        body.iter().try_for_each(|region| self.region(region))?;
        let state = self.machine.state();
        if let Some(end) = self.arriving.remove(&header) {
            state.resume(end);
            let mut found = state.changes_since(&start, changes);
            let still = self.uniform_cells(&found);
            let state = self.machine.state();
            found.varying = found.cells.difference(&still).map(|(cell, _)| *cell).collect();
            state.run.changes.insert(header, found);
            for (position, cells) in runs.iter().enumerate() {
                state.run.loops[number].carried[position].next = state.contents(cells);
            }
            state.run.loops[number].again = state.moment();
        }
        let state = self.machine.state();
        state.run.loops[number].terms.end = state.terms.count();
        state.run.loops[number].events.end = state.run.events.len() + 1;
        Ok(())
    }
}

impl State<'_> {
    fn leave(&mut self) -> Path {
        Path { moment: self.moment(), cells: std::mem::take(&mut self.cells) }
    }

    fn resume(&mut self, path: Path) {
        self.reached = path.moment.reached;
        self.seen = path.moment;
        self.cells = path.cells;
    }

    /// A stack pointer that has moved and come back is another term than it was.
    fn is_same_sum(&mut self, a: Term, b: Term) -> bool {
        a == b || matches!(self.terms.width(a), 32 | 64) && self.summands(a) == self.summands(b)
    }

    fn met(&mut self, own: Path, other: Path) -> Path {
        let (here, both) = (own.moment.reached, own.cells.iter().chain(&other.cells));
        let mut all: Vec<(Cell, u32)> = both.map(|(cell, it)| (*cell, self.terms.width(*it))).collect();
        all.sort_unstable();
        all.dedup();
        let there = if self.hints.is_some() { other.moment.reached } else { self.terms.not(&here) };
        let (cases, mut cells) = ([here, there], Cells::default());
        for (cell, width) in all {
            let [a, b] =
                [&own, &other].map(|it| it.cells.get(&cell).copied().unwrap_or_else(|| self.initial(cell, width)));
            let is_same = self.is_same_sum(a, b);
            // A choice for each word keeps the lanes of a vector apart.
            let word = |low: u32| {
                let [a, b] = [a, b].map(|whole| self.terms.extract(&whole, low, (width - low).min(64)));
                either(self.terms, cases, [a, b], 0)
            };
            let words: Vec<Term> = if is_same { vec![a] } else { (0..width).step_by(64).map(word).collect() };
            cells.insert(cell, self.joined(&words));
        }
        Path { moment: own.moment.merged(self.terms, cases, &other.moment), cells }
    }

    /// The changed cells, with those together that one value may span.
    fn runs(&self, changes: &Changes) -> Vec<Vec<(Cell, u32)>> {
        let mut runs: Vec<Vec<(Cell, u32)>> = Vec::new();
        for &(cell, width) in &changes.cells {
            let follows = |last: &(Cell, u32)| match (*last, cell) {
                ((Cell::Byte(area, offset), _), _) => cell == Cell::Byte(area, offset + 1),
                ((Cell::Register(kind, number), 32), _) if self.pairs_registers && width == 32 => {
                    cell == Cell::Register(kind, number + 1)
                }
                _ => false,
            };
            match runs.last_mut() {
                Some(run) if follows(&run[run.len() - 1]) && (run.len() as u32) < WIDEST_RUN / width => {
                    run.push((cell, width))
                }
                _ => runs.push(vec![(cell, width)]),
            }
        }
        runs
    }

    fn contents(&mut self, cells: &[(Cell, u32)]) -> Term {
        let parts: Vec<Term> = cells.iter().map(|(cell, width)| self.get(*cell, *width)).collect();
        self.joined(&parts)
    }

    /// Makes the contents of neighbouring cells arbitrary.
    fn carry(&mut self, cells: &[(Cell, u32)]) -> Carried {
        let on_entry = self.contents(cells);
        let (current, (first, width)) = (self.terms.fresh(self.terms.width(on_entry)), cells[0]);
        for (position, (cell, _)) in (0..).zip(cells) {
            let part = self.terms.extract(&current, position * width, width);
            self.set(*cell, part);
        }
        let position = match first {
            Cell::Byte(_, offset) => Some(8 * offset),
            _ => (cells.len() > 1 || width > 64).then_some(0),
        };
        Carried { current, on_entry, next: current, position }
    }

    /// `known`, and whatever else differs now from the start of the round.
    fn changes_since(&mut self, start: &Path, mut known: Changes) -> Changes {
        known.memory |= !self.seen.has_same_memory(&start.moment);
        let mut cells: Vec<(Cell, Term)> = self.cells.iter().map(|(cell, value)| (*cell, *value)).collect();
        cells.sort_unstable();
        for (cell, now) in cells {
            let width = self.terms.width(now);
            let before = start.cells.get(&cell).copied().unwrap_or_else(|| self.initial(cell, width));
            if !self.is_same_sum(before, now) {
                known.cells.insert((cell, width));
            }
        }
        known
    }
}
