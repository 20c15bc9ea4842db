//! Puts each wait just before the first instruction that needs it, and idle cycles into each hazard.
//!
//! What is in flight follows a branch ahead. Before a branch back, whatever has a register to touch is waited for.

use super::alus::Alus;
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::spelling::Role;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::gcn::caches::writes_back;
use truelow_semantics::gcn::footprint::{Footprint, scalar_bits};
use truelow_semantics::gcn::format::Unit;
use truelow_semantics::gcn::hazards::{LateResult, Timing};
use truelow_semantics::gcn::waits::{COUNTERS, Counts, EXPORT, STORES, Wait};

/// The cycles of one `s_nop`.
const LONGEST_IDLE: u8 = 8;

/// A line with its comment.
pub type Commented<'a> = (Line, Option<&'a str>);

#[expect(clippy::large_enum_variant, reason = "nearly every item is a line")]
pub enum Item<'a> {
    Line(Commented<'a>),
    /// A place where no memory operation may be in flight.
    Drain,
}

#[derive(Clone, Default)]
struct Counter {
    /// Each register that an operation is still to touch, with how many operations have surely followed that.
    registers: FxHashMap<u16, u8>,
    is_busy: bool,
    is_out_of_order: bool,
}

/// What holds at one place, on every way there.
#[derive(Clone, Default)]
struct State {
    counters: [Counter; COUNTERS],
    /// The cycles for which a register must be left alone: by the readers of a hazard, or else by the vector unit's results.
    owed: Vec<(Option<usize>, u16, u8)>,
    /// The same for results that come late.
    late: Vec<(LateResult, u16, u8)>,
    /// The cycles since the head of a loop, before which any register may have been written.
    since_loop: Option<u8>,
    alus: Alus,
}

struct Inserter<'a, 't> {
    timing: &'t Timing,
    state: State,
    /// The memory instructions that would be replayed together: their kind, and what they read and write.
    replayed: Option<(Unit, Vec<u16>, Vec<u16>)>,
    lines: Vec<Commented<'a>>,
}

fn count_down<T>(owed: &mut Vec<(T, u16, u8)>, cycles: u8) {
    owed.retain_mut(|(.., left)| {
        *left = left.saturating_sub(cycles);
        *left > 0
    });
}

impl State {
    fn merge(&mut self, other: &Self) {
        for (own, other) in self.counters.iter_mut().zip(&other.counters) {
            for (register, later) in &other.registers {
                own.registers.entry(*register).and_modify(|it| *it = (*it).min(*later)).or_insert(*later);
            }
            own.is_busy |= other.is_busy;
            own.is_out_of_order |= other.is_out_of_order;
        }
        self.owed.extend(&other.owed);
        self.owed.sort_unstable();
        self.owed.dedup();
        self.late.extend(&other.late);
        self.late.sort_unstable();
        self.late.dedup();
        self.since_loop = self.since_loop.into_iter().chain(other.since_loop).min();
        self.alus.merge(&other.alus);
    }

    fn pass(&mut self, cycles: u8) {
        count_down(&mut self.owed, cycles);
        count_down(&mut self.late, cycles);
        self.since_loop = self.since_loop.map(|it| it.saturating_add(cycles));
    }
}

impl<'a> Inserter<'a, '_> {
    fn push_filler(&mut self, line: Line, cycles: u8) {
        self.state.pass(cycles);
        self.replayed = None;
        self.lines.push((line, None));
    }

    fn idle(&mut self, mut cycles: u8) {
        while cycles > 0 {
            let part = cycles.min(LONGEST_IDLE);
            self.push_filler(Line::Idle(part), part);
            cycles -= part;
        }
    }

    fn await_late_results(&mut self) {
        self.idle(self.state.late.iter().map(|(.., left)| *left).max().unwrap_or(0));
    }

    fn wait(&mut self, counts: Counts) {
        for (counter, limit) in self.state.counters.iter_mut().zip(counts).filter_map(|(it, limit)| Some((it, limit?)))
        {
            counter.registers.retain(|_, later| *later < limit);
            counter.is_busy &= limit > 0;
            counter.is_out_of_order &= limit > 0;
        }
        for wait in Wait::all(counts, self.timing.generation) {
            self.push_filler(Line::Wait(wait), 1);
        }
    }

    fn drain(&mut self, is_chosen: impl Fn(usize, &Counter) -> bool) {
        let counters = &self.state.counters;
        self.wait(std::array::from_fn(|index| {
            (counters[index].is_busy && is_chosen(index, &counters[index])).then_some(0)
        }));
    }

    /// Waits until each register that is `touched` on a counter is free.
    fn wait_for(&mut self, is_touched: impl Fn(usize, u16) -> bool) {
        self.wait(std::array::from_fn(|index| {
            let Counter { registers, is_out_of_order, .. } = &self.state.counters[index];
            let later =
                registers.iter().filter(|(register, _)| is_touched(index, **register)).map(|(_, it)| *it).min()?;
            Some(if *is_out_of_order { 0 } else { later.min(self.timing.longest_wait()) })
        }));
    }

    fn wait_for_alus(&mut self, next: Option<&Footprint<'_>>) {
        if let Some(operand) = self.state.alus.wait_before(next) {
            self.push_filler(Line::Wait(Wait::Alu(operand, self.timing.generation)), 1);
        }
    }

    fn idle_cycles(&self, footprint: &Footprint<'_>) -> u8 {
        let (hazards, is_vector) = (&self.timing.hazards, footprint.unit == Unit::Vector);
        let is_reader = |hazard: usize| footprint.instruction.is_some_and(hazards[hazard].is_reader);
        let owed = self.state.owed.iter().filter(|(hazard, register, _)| match hazard {
            Some(hazard) => footprint.reads.contains(register) && is_reader(*hazard),
            None => is_vector && footprint.writes.contains(register),
        });
        // The branch back is a cycle too.
        let in_loop = hazards.iter().enumerate().filter_map(|(position, hazard)| {
            let cycles = hazard.cycles.checked_sub(self.state.since_loop?.checked_add(1)?)?;
            (footprint.reads.iter().any(|it| hazard.registers.contains(it)) && is_reader(position)).then_some(cycles)
        });
        let spoils_replay = self.replayed.as_ref().is_some_and(|(kind, reads, writes)| {
            let is_read = |register: &u16| reads.contains(register) || footprint.reads.contains(register);
            footprint.unit.replay_kind() == Some(*kind)
                && (footprint.writes.is_empty() && !writes.is_empty()
                    || writes.iter().chain(&footprint.writes).any(is_read))
        });
        let late = self.state.late.iter().filter(|(result, register, _)| result.delays(footprint, *register));
        let all = owed.map(|(.., left)| *left).chain(late.map(|(.., left)| *left)).chain(in_loop);
        all.max().unwrap_or(0).max(spoils_replay.into())
    }

    fn start_access(&mut self, footprint: &Footprint<'_>) {
        let (counters, is_in_order) = self.timing.counters(footprint);
        let reads_late =
            self.timing.stores_read_late && footprint.unit == Unit::VectorMemory && footprint.writes.is_empty();
        for index in counters.iter().copied().chain(reads_late.then_some(EXPORT)) {
            let counter = &mut self.state.counters[index];
            counter.registers.values_mut().for_each(|later| *later = later.saturating_add(1));
            let late = if index == EXPORT { footprint.stored() } else { 0..0 };
            counter.registers.extend(footprint.writes.iter().copied().chain(late).map(|register| (register, 0)));
            counter.is_busy = true;
            counter.is_out_of_order |= !is_in_order;
        }
        let cycles = self.timing.wide_store_cycles;
        if cycles > 0 && footprint.stored().len() > 2 {
            self.state.owed.extend(footprint.stored().map(|register| (None, register, cycles)));
        }
        let earlier = self.replayed.take();
        self.replayed = footprint.unit.replay_kind().filter(|_| self.timing.replays).map(|kind| {
            let (_, mut reads, mut writes) =
                earlier.filter(|(same, ..)| *same == kind).unwrap_or((kind, Vec::new(), Vec::new()));
            footprint.reads.iter().for_each(|register| reads.extend((!reads.contains(register)).then_some(register)));
            writes.extend(&footprint.writes);
            (kind, reads, writes)
        });
    }

    /// Adds what must come before an instruction, which is then taken to have run.
    fn run(&mut self, footprint: &Footprint<'_>) {
        self.wait_for(|counter, it| {
            footprint.writes.contains(&it) || counter != EXPORT && footprint.reads.contains(&it)
        });
        self.wait_for_alus(Some(footprint));
        self.idle(self.idle_cycles(footprint));
        self.state.pass(1);
        self.start_access(footprint);
        for (position, hazard) in self.timing.hazards.iter().enumerate() {
            if hazard.writer == footprint.unit && footprint.instruction.is_some_and(hazard.is_writer) {
                let watched = footprint.writes.iter().filter(|register| hazard.registers.contains(register));
                self.state.owed.extend(watched.map(|register| (Some(position), *register, hazard.cycles)));
            }
        }
        if let Some(result) = self.timing.late_result(footprint) {
            self.state.late.extend(footprint.writes.iter().map(|register| (result, *register, result.cycles)));
        }
        self.state.alus.record(footprint, self.timing.forwarding);
    }

    /// Other code has run, or is about to be left: only stores that have their own counter may be in flight.
    fn meet_other_code(&mut self) {
        self.state = State::default();
        self.state.counters[STORES].is_busy = self.timing.store_counter() == STORES;
        self.state.alus.after_unknown(u128::MAX, self.timing.forwarding);
    }

    fn before_branch_back(&mut self) {
        self.drain(|_, counter| counter.is_out_of_order);
        self.wait_for(|_, _| true);
        self.wait_for_alus(None);
        self.await_late_results();
        if self.state.owed.iter().any(|(hazard, _, left)| hazard.is_none() && *left > 1) {
            self.push_filler(Line::Idle(1), 1);
        }
    }

    fn push(&mut self, (line, comment): Commented<'a>) {
        let leaves = matches!(line, Line::Call | Line::Return);
        if leaves {
            self.drain(|index, counter| index != STORES || counter.is_out_of_order);
            self.wait_for_alus(None);
            self.await_late_results();
        } else if line.instruction().is_some_and(|it| it.op.role() == Role::Barrier) {
            self.drain(|_, _| true);
        }
        match (&line, line.footprint()) {
            _ if leaves => self.meet_other_code(),
            (_, Some(footprint)) => self.run(&footprint),
            (Line::Cache(it), _) if writes_back(it) => self.state.counters[self.timing.store_counter()].is_busy = true,
            _ => self.state.pass(1),
        }
        if line.instruction().is_none() {
            self.replayed = None;
        }
        self.lines.push((line, comment));
    }
}

fn lines<'i>(items: &'i [Item<'_>]) -> impl Iterator<Item = &'i Line> {
    items.iter().filter_map(|item| if let Item::Line((line, _)) = item { Some(line) } else { None })
}

/// The labels that a later branch goes to.
fn loop_heads(items: &[Item<'_>]) -> FxHashSet<String> {
    let (mut passed, mut heads) = (FxHashSet::default(), FxHashSet::default());
    for line in lines(items) {
        match line {
            Line::Label(label) => _ = passed.insert(label),
            Line::Branch { label, .. } if passed.contains(label) => _ = heads.insert(label.clone()),
            _ => {}
        }
    }
    heads
}

/// What a branch back may bring with it.
fn state_of_loops(items: &[Item<'_>], is_kernel: bool, timing: &Timing) -> State {
    let (mut state, mut read) = (State { since_loop: Some(0), ..State::default() }, 0);
    for footprint in lines(items).filter_map(Line::footprint) {
        timing.counters(&footprint).0.iter().for_each(|counter| state.counters[*counter].is_busy = true);
        state.counters[EXPORT].is_busy |= timing.stores_read_late && footprint.unit == Unit::VectorMemory;
        if footprint.unit == Unit::Vector {
            read |= scalar_bits(footprint.reads);
        }
    }
    let is_alone = is_kernel && !lines(items).any(|line| *line == Line::Call);
    state.counters[STORES].is_busy |= !is_alone && timing.store_counter() == STORES;
    state.alus.after_unknown(if is_alone { read } else { u128::MAX }, timing.forwarding);
    state
}

pub fn with_waits<'a>(items: Vec<Item<'a>>, is_kernel: bool, timing: &Timing) -> Vec<Commented<'a>> {
    let heads = loop_heads(&items);
    let in_loops = if heads.is_empty() { State::default() } else { state_of_loops(&items, is_kernel, timing) };
    let lines = Vec::with_capacity(8 + items.len() * 5 / 4);
    let mut inserter = Inserter { timing, state: State::default(), replayed: None, lines };
    if !is_kernel {
        inserter.lines.extend(Wait::on_entry(timing.generation).into_iter().map(|wait| (Line::Wait(wait), None)));
        inserter.meet_other_code();
    }
    let (mut ahead, mut passed) = (FxHashMap::<String, State>::default(), FxHashSet::default());
    for item in items {
        let Item::Line((line, comment)) = item else {
            inserter.drain(|_, _| true);
            continue;
        };
        match &line {
            Line::Label(label) => {
                ahead
                    .remove(label)
                    .iter()
                    .chain(heads.contains(label).then_some(&in_loops))
                    .for_each(|it| inserter.state.merge(it));
                passed.insert(label.clone());
                inserter.lines.push((line, comment));
                continue;
            }
            Line::Branch { label, .. } if passed.contains(label) => inserter.before_branch_back(),
            _ => {}
        }
        let target = if let Line::Branch { label, .. } = &line { Some(label.clone()) } else { None };
        let stops = matches!(line, Line::End | Line::Return | Line::Branch { scc: None, .. });
        inserter.push((line, comment));
        if let Some(label) = target.filter(|label| !passed.contains(label)) {
            ahead.entry(label).or_default().merge(&inserter.state);
        }
        if stops {
            inserter.state = State::default();
        }
    }
    inserter.lines
}
