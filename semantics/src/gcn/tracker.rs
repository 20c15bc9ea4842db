//! Follows what is in flight in a wave, and finds the instruction that comes too soon.
//!
//! The emulator steps one along the path that a wave takes. The compiler's checker joins those of all paths.

use super::footprint::{Footprint, scalar_bits, whole_pairs};
use super::format::Unit;
use super::hazards::{LateResult, TRANSCENDENTAL_REACH, Timing, is_transcendental};
use super::operands::Generation;
use super::waits::{COUNTERS, EXPORT, MASK_RESULTS, SCALAR_RESULTS, VCC_RESULTS, VECTOR_RESULTS, Wait};
use super::{V0, VCC};

const VCC_BITS: u128 = 3 << VCC;

/// A vector result may still be forwarded until this many more vector instructions have run.
const FORWARDED: u8 = 8;

/// Why a register may not be touched yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// Memory is still to use it, by an operation on this counter.
    Counter(usize),
    /// The hazard at this position among the target's.
    Hazard(usize),
    Late(LateResult),
    WideStore,
    Transcendental,
    /// The vector unit has written it since the scalar unit last set EXEC, or before that.
    AfterExec,
    BeforeExec,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pending {
    cause: Cause,
    register: u16,
    /// What has followed: operations on the counter, cycles, or vector instructions.
    age: u8,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tracker {
    pending: Vec<Pending>,
    /// For each counter, whether anything may be on it, and whether that may end out of order.
    is_busy: [bool; COUNTERS],
    is_unordered: [bool; COUNTERS],
    /// A bit for each scalar register: the vector unit has read it, and then this unit or that has written it.
    watched: u128,
    by_scalar_unit: u128,
    by_vector_unit: u128,
}

impl Tracker {
    /// As another function leaves a wave: its loads have ended, its stores may not have, and it may have read anything.
    pub fn after_other_code(timing: &Timing) -> Self {
        let mut tracker = Self { watched: u128::MAX, ..Self::default() };
        tracker.is_busy[timing.store_counter()] = timing.generation >= Generation::Gfx10;
        tracker
    }

    /// Whether no memory operation is in flight.
    pub fn is_quiet(&self) -> bool {
        !self.is_busy.contains(&true)
    }

    /// Whether code that knows nothing of this wave's past may go on.
    pub fn can_leave(&self, timing: &Timing) -> bool {
        let is_harmless = |it: &Pending| matches!(it.cause, Cause::Hazard(_) | Cause::WideStore | Cause::AfterExec);
        let left = Self::after_other_code(timing).is_busy;
        self.pending.iter().all(is_harmless)
            && self.has_settled_scalars()
            && (0..COUNTERS).all(|counter| !self.is_unordered[counter] && self.is_busy[counter] <= left[counter])
    }

    /// Whether every scalar register can be read at once.
    pub fn has_settled_scalars(&self) -> bool {
        self.by_scalar_unit | self.by_vector_unit == 0
    }

    /// Adds what holds on another path, and says whether that is news.
    pub fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.pending.extend(&other.pending);
        self.pending.sort_unstable();
        self.pending.dedup();
        for counter in 0..COUNTERS {
            self.is_busy[counter] |= other.is_busy[counter];
            self.is_unordered[counter] |= other.is_unordered[counter];
        }
        self.watched |= other.watched;
        self.by_scalar_unit |= other.by_scalar_unit;
        self.by_vector_unit |= other.by_vector_unit;
        *self != before
    }

    pub fn idle(&mut self, cycles: u8, timing: &Timing) {
        self.pending.retain_mut(|pending| {
            let needed = match pending.cause {
                Cause::Hazard(position) => timing.hazards[position].cycles,
                Cause::Late(result) => result.cycles,
                Cause::WideStore => timing.wide_store_cycles,
                _ => return true,
            };
            pending.age += cycles;
            pending.age < needed
        });
    }

    /// For a caller that follows memory operations itself.
    pub fn forget_accesses(&mut self) {
        self.pending.retain(|it| !matches!(it.cause, Cause::Counter(_)));
        (self.is_busy, self.is_unordered) = Default::default();
    }

    fn forget_vector_results(&mut self) {
        self.pending.retain(|it| !matches!(it.cause, Cause::Transcendental | Cause::AfterExec | Cause::BeforeExec));
    }

    pub fn wait(&mut self, wait: Wait, timing: &Timing) {
        for (counter, limit) in wait.counts().into_iter().enumerate() {
            if let Some(limit) = limit.filter(|limit| *limit == 0 || !self.is_unordered[counter]) {
                self.pending.retain(|it| it.cause != Cause::Counter(counter) || it.age < limit);
                self.is_busy[counter] &= limit > 0;
                self.is_unordered[counter] = false;
            }
        }
        if let Wait::Alu(fields, _) = wait {
            let unless_zero = |field: u16, bits: u128| if fields & field == 0 { 0 } else { bits };
            self.by_scalar_unit &= unless_zero(SCALAR_RESULTS, u128::MAX);
            self.by_vector_unit &= unless_zero(VCC_RESULTS, VCC_BITS) | unless_zero(MASK_RESULTS, !VCC_BITS);
            if fields & VECTOR_RESULTS == 0 {
                self.forget_vector_results();
            }
        }
        self.idle(1, timing);
    }

    /// Notes an operation that has no registers, such as writing a cache back.
    pub fn occupy(&mut self, counter: usize) {
        self.is_busy[counter] = true;
    }

    fn is_forwarded_in_part(&self, footprint: &Footprint<'_>, later: &Pending) -> bool {
        let is_earlier = |it: &Pending| {
            it.cause == Cause::BeforeExec && it.age <= later.age + 3 && footprint.reads.contains(&it.register)
        };
        later.age < 5 && self.pending.iter().any(is_earlier)
    }

    fn fault(&self, footprint: &Footprint<'_>, timing: &Timing) -> Option<&'static str> {
        let (is_vector, (counters, is_in_order)) = (footprint.unit == Unit::Vector, timing.counters(footprint));
        for pending in &self.pending {
            let is_read = footprint.reads.contains(&pending.register);
            let is_written = footprint.writes.contains(&pending.register);
            match pending.cause {
                Cause::Counter(counter) => {
                    let writes_later = is_in_order && counters == [counter] && !self.is_unordered[counter];
                    if is_read && counter != EXPORT || is_written && !writes_later {
                        return Some("does not wait for memory");
                    }
                }
                Cause::Hazard(position)
                    if is_read && footprint.instruction.is_some_and(timing.hazards[position].is_reader) =>
                {
                    return Some("comes too soon after its operand is set");
                }
                Cause::Late(result) if result.delays(footprint, pending.register) => {
                    return Some("comes too soon after a dot product or a product of matrices");
                }
                Cause::WideStore if is_written && is_vector => return Some("overwrites what a store is still to read"),
                Cause::Transcendental if is_read && is_vector => {
                    return Some("does not wait for a transcendental result");
                }
                Cause::AfterExec if is_read && is_vector && self.is_forwarded_in_part(footprint, pending) => {
                    return Some("does not wait for results from both sides of a change of EXEC");
                }
                _ => {}
            }
        }
        let unsettled = match footprint.unit {
            Unit::Vector => self.by_scalar_unit | self.by_vector_unit,
            Unit::Scalar => self.by_scalar_unit,
            _ => 0,
        };
        (unsettled != 0 && unsettled & scalar_bits(footprint.reads.iter().copied()) != 0)
            .then_some("does not wait for a scalar register that the vector unit has read before")
    }

    fn start_access(&mut self, footprint: &Footprint<'_>, timing: &Timing) {
        let (counters, is_in_order) = timing.counters(footprint);
        let reads_late = timing.stores_read_late && footprint.unit == Unit::VectorMemory && footprint.writes.is_empty();
        for counter in counters.iter().copied().chain(reads_late.then_some(EXPORT)) {
            let cause = Cause::Counter(counter);
            for pending in self.pending.iter_mut().filter(|it| it.cause == cause) {
                pending.age = (pending.age + 1).min(64);
            }
            let late = if counter == EXPORT { footprint.stored() } else { 0..0 };
            let registers = footprint.writes.iter().copied().chain(late);
            self.pending.extend(registers.map(|register| Pending { cause, register, age: 0 }));
            self.is_busy[counter] = true;
            self.is_unordered[counter] |= !is_in_order;
        }
        if footprint.stored().len() > 2 && timing.wide_store_cycles > 0 {
            self.pending.extend(footprint.stored().map(|register| Pending {
                cause: Cause::WideStore,
                register,
                age: 0,
            }));
        }
        if self.pending.len() > 512 {
            self.pending.sort_unstable();
            self.pending.dedup_by_key(|it| (it.cause, it.register));
        }
    }

    fn follow_scalars(&mut self, footprint: &Footprint<'_>, timing: &Timing) {
        let [read, written] = [&footprint.reads, &footprint.writes].map(|it| scalar_bits(it.iter().copied()));
        match footprint.unit {
            Unit::Vector if timing.forwarding.masks && read != 0 && footprint.masks().next().is_none() => {
                // Reading a plain scalar ends the fault on GFX11.
                self.watched = 0;
            }
            Unit::Vector => self.watched |= whole_pairs(read),
            // The scalar unit waits for the vector unit's results by itself.
            Unit::Scalar => {
                for registers in [VCC_BITS, !VCC_BITS].into_iter().filter(|it| read & self.watched & it != 0) {
                    self.by_vector_unit &= !registers;
                }
            }
            Unit::ScalarMemory => (self.by_scalar_unit, self.by_vector_unit) = (0, 0),
            _ => {}
        }
        self.by_scalar_unit &= !written;
        self.by_vector_unit &= !written;
        match footprint.unit {
            Unit::Vector => self.by_vector_unit |= written & self.watched,
            Unit::Scalar => self.by_scalar_unit |= written & self.watched,
            _ => {}
        }
    }

    fn follow_vectors(&mut self, footprint: &Footprint<'_>, timing: &Timing) {
        if matches!(footprint.unit, Unit::VectorMemory | Unit::Flat | Unit::Local) {
            self.forget_vector_results();
        }
        for pending in self.pending.iter_mut().filter(|it| it.cause == Cause::AfterExec && footprint.sets_exec()) {
            pending.cause = Cause::BeforeExec;
        }
        if footprint.unit != Unit::Vector {
            return;
        }
        self.pending.retain_mut(|pending| {
            let reach = match pending.cause {
                Cause::Transcendental => TRANSCENDENTAL_REACH,
                Cause::AfterExec | Cause::BeforeExec => FORWARDED,
                _ => return true,
            };
            pending.age += 1;
            pending.age < reach && !footprint.writes.contains(&pending.register)
        });
        let is_slow = timing.forwarding.transcendentals && footprint.instruction.is_some_and(is_transcendental);
        for (cause, applies) in [(Cause::Transcendental, is_slow), (Cause::AfterExec, timing.forwarding.around_exec)] {
            let results = footprint.writes.iter().filter(|register| applies && **register >= V0);
            self.pending.extend(results.map(|register| Pending { cause, register: *register, age: 0 }));
        }
    }

    /// Runs an instruction, or says how it comes too soon.
    pub fn run(&mut self, footprint: &Footprint<'_>, timing: &Timing) -> Result<(), &'static str> {
        if let Some(fault) = self.fault(footprint, timing) {
            return Err(fault);
        }
        self.idle(1, timing);
        self.start_access(footprint, timing);
        for (position, hazard) in timing.hazards.iter().enumerate() {
            if hazard.writer == footprint.unit && footprint.instruction.is_some_and(hazard.is_writer) {
                let watched = footprint.writes.iter().filter(|register| hazard.registers.contains(register));
                let cause = Cause::Hazard(position);
                self.pending.extend(watched.map(|register| Pending { cause, register: *register, age: 0 }));
            }
        }
        if let Some(cause) = timing.late_result(footprint).map(Cause::Late) {
            self.pending.extend(footprint.writes.iter().map(|register| Pending { cause, register: *register, age: 0 }));
        }
        if timing.forwarding.scalars || timing.forwarding.masks {
            self.follow_scalars(footprint, timing);
        }
        if timing.forwarding.transcendentals || timing.forwarding.around_exec {
            self.follow_vectors(footprint, timing);
        }
        Ok(())
    }
}
