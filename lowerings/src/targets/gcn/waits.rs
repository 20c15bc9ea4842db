//! Puts each wait for memory just before the first instruction that needs it, and idle cycles into each hazard.
//!
//! Nothing is in flight at a branch or a label, and after a label any register may just have been written.

use truelow_core::spelling::Role;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::gcn::format::{Unit, unit_of};
use truelow_semantics::gcn::hazards::{EXPORT, Hazard, LONGEST_WAIT, Timing};
use truelow_semantics::instruction::Instruction;

/// The operations that are on one counter, oldest first, each with the registers that it is still to touch.
#[derive(Default)]
struct Counter {
    operations: Vec<Vec<u16>>,
    is_out_of_order: bool,
}

pub struct Waits<'a> {
    timing: &'a Timing,
    counters: [Counter; 3],
    clock: usize,
    /// When the last label was passed.
    joined_at: Option<usize>,
    /// Recent writes that start a hazard: when, which hazard, and which register.
    writes: Vec<(usize, &'static Hazard, u16)>,
    /// The memory instructions that would be replayed together: their kind, and what they read and write.
    replayed: Option<(Unit, Vec<u16>, Vec<u16>)>,
}

impl<'a> Waits<'a> {
    pub fn new(timing: &'a Timing) -> Self {
        Self { timing, counters: Default::default(), clock: 0, joined_at: None, writes: Vec::new(), replayed: None }
    }

    fn wait(&mut self, limits: [Option<u8>; 3]) -> Option<Line> {
        limits.iter().any(Option::is_some).then_some(())?;
        for (counter, limit) in
            self.counters.iter_mut().zip(limits).filter_map(|(counter, limit)| Some((counter, limit?)))
        {
            counter.operations.drain(..counter.operations.len() - usize::from(limit));
            counter.is_out_of_order &= limit > 0;
        }
        (self.clock, self.replayed) = (self.clock + 1, None);
        Some(Line::Wait(limits))
    }

    /// The wait after which no memory operation is in flight, if one is.
    pub fn drain(&mut self) -> Option<Line> {
        self.wait([0, 1, 2].map(|counter| (!self.counters[counter].operations.is_empty()).then_some(0)))
    }

    pub fn join(&mut self) {
        self.joined_at = Some(self.clock);
    }

    fn wait_for_operands(&mut self, instruction: &Instruction) -> Option<Line> {
        self.wait([0, 1, 2].map(|index| {
            let Counter { operations, is_out_of_order } = &self.counters[index];
            let touches = |register: &u16| {
                instruction.writes().any(|it| it == *register)
                    || index != EXPORT && instruction.reads().any(|it| it == *register)
            };
            let later = operations.iter().rev().position(|registers| registers.iter().any(touches))?;
            Some(if *is_out_of_order { 0 } else { later.min(LONGEST_WAIT.into()) as u8 })
        }))
    }

    fn idle_cycles(&self, instruction: &Instruction) -> usize {
        let owed = |&(time, hazard, register): &(usize, &Hazard, u16)| {
            let is_met = instruction.reads().any(|read| read == register) && (hazard.is_reader)(instruction);
            is_met.then(|| (time + usize::from(hazard.cycles)).saturating_sub(self.clock))
        };
        let spoils_replay = self.replayed.as_ref().is_some_and(|(kind, reads, writes)| {
            let is_read = |register: &u16| reads.contains(register) || instruction.reads().any(|it| it == *register);
            let is_store = instruction.results.is_empty();
            unit_of(instruction).replay_kind() == Some(*kind)
                && (is_store && !writes.is_empty()
                    || writes.iter().copied().chain(instruction.writes()).any(|it| is_read(&it)))
        });
        let after_label = self.timing.hazards.iter().filter_map(|hazard| {
            let cycles = (self.joined_at? + usize::from(hazard.cycles)).checked_sub(self.clock)?;
            let is_read = instruction.reads().any(|register| hazard.registers.contains(&register));
            Some(cycles).filter(|_| is_read && (hazard.is_reader)(instruction))
        });
        self.writes.iter().filter_map(owed).chain(after_label).max().unwrap_or(0).max(spoils_replay.into())
    }

    fn record(&mut self, instruction: &Instruction) {
        let (unit, now) = (unit_of(instruction), self.clock + 1);
        let (counters, is_in_order) = unit.counters();
        for counter in counters {
            self.counters[*counter].operations.push(instruction.writes().collect());
            self.counters[*counter].is_out_of_order |= !is_in_order;
        }
        if self.timing.stores_read_late && unit == Unit::VectorMemory && instruction.results.is_empty() {
            self.counters[EXPORT].operations.push(instruction.sources[0].0.registers().collect());
        }
        // No wait names more than the last few, so the older ones can count as one.
        for Counter { operations, .. } in
            self.counters.iter_mut().filter(|it| it.operations.len() > usize::from(LONGEST_WAIT) + 1)
        {
            let oldest = operations.remove(0);
            operations[0].extend(oldest);
            operations[0].sort_unstable();
            operations[0].dedup();
        }
        self.writes.retain(|(time, ..)| time + 8 > now);
        for hazard in self.timing.hazards.iter().filter(|it| it.writer == unit && (it.is_writer)(instruction)) {
            let watched = instruction.writes().filter(|register| hazard.registers.contains(register));
            self.writes.extend(watched.map(|register| (now, *hazard, register)));
        }
        let earlier = self.replayed.take();
        self.replayed = unit.replay_kind().filter(|_| self.timing.replays).map(|kind| {
            let (_, mut reads, mut writes) =
                earlier.filter(|(same, ..)| *same == kind).unwrap_or((kind, Vec::new(), Vec::new()));
            instruction.reads().for_each(|register| reads.extend((!reads.contains(&register)).then_some(register)));
            writes.extend(instruction.writes());
            (kind, reads, writes)
        });
        self.clock = now;
    }

    /// What must come before `instruction`, which is then taken to have run.
    pub fn before(&mut self, instruction: &Instruction) -> impl Iterator<Item = Line> + use<> {
        let wait =
            if instruction.op.role() == Role::Barrier { self.drain() } else { self.wait_for_operands(instruction) };
        let cycles = self.idle_cycles(instruction);
        if cycles > 0 {
            (self.clock, self.replayed) = (self.clock + cycles, None);
        }
        self.record(instruction);
        wait.into_iter().chain((cycles > 0).then_some(Line::Idle(cycles as u8)))
    }
}
