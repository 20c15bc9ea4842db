//! Checks on every path that the code waits for memory, and keeps the wait states that the hardware leaves to it.
//!
//! What an instruction leaves unfinished travels along the edges of the code. If that shows a breach in code without loops,
//! it travels again with the condition under which it does. Sources: "Data Dependency Resolution" and the tables of wait
//! states in AMD's manuals; for what no manual at hand covers, LLVM's AMDGPU backend. A rule that only LLVM vouches for
//! prevents a proof, but refutes nothing.

use super::breaches::Breach;
use super::read::Read;
use super::usage::Usage;
use crate::code::{Flow, Line};
use crate::exec::symbolic::state::State;
use crate::gcn::VCC;
use crate::gcn::format::Unit;
use crate::gcn::hazards::Timing;
use crate::gcn::operands::{Generation, Limits};
use crate::gcn::parse::statement::counter_ends;
use crate::gcn::waits::{COUNTERS, EXPORT, STORES};
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use truelow_core::term::{Domain, Term};

/// No hazard needs more wait states, and LLVM looks no further back for a run of memory instructions.
pub const LONGEST_HAZARD: u8 = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Whatever the caller has left on this counter.
    Inherited(usize),
    /// An access that is on this counter.
    InFlight(usize),
    /// A store of SI's that has not read its data.
    DataUnread,
    /// A write of a register, or a read by a wide store, that some hazard is about.
    Written,
    /// A member of the current run of memory instructions.
    InClause,
    /// VCCZ may not say whether VCC is zero.
    StaleVccz,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pending {
    pub kind: Kind,
    /// The position of the line that began it.
    pub origin: usize,
    /// For an access, the later ones that cannot overtake it. Otherwise the wait states since.
    pub count: u8,
}

pub struct Timeline<'a> {
    pub lines: &'a [Line<Read<'a>>],
    /// The positions of the lines that stand for any number of no-ops.
    pub paddings: Vec<usize>,
    pub usages: Vec<Usage<'a>>,
    pub rules: Timing,
    pub target: &'a Target,
    pub is_kernel: bool,
    pub predecessors: Vec<Vec<usize>>,
    /// What may be unfinished when each line starts, on any path, with the least count that it may have.
    possible: Vec<Option<Vec<Pending>>>,
    /// The same with its conditions, if those are followed.
    arriving: Option<FxHashMap<usize, Vec<(Pending, Term)>>>,
}

pub fn successors<S>(lines: &[Line<S>], at: usize) -> impl Iterator<Item = usize> {
    let all = match lines[at].flow {
        Flow::Next => [Some(at + 1), None],
        Flow::Jump(to) => [Some(to), None],
        Flow::Branch(to) => [Some(to), Some(at + 1)],
        Flow::Return => [None; 2],
    };
    all.into_iter().flatten().filter(|next| *next < lines.len())
}

fn has_loop<S>(lines: &[Line<S>]) -> bool {
    let mut entries = vec![0; lines.len()];
    (0..lines.len()).flat_map(|at| successors(lines, at)).for_each(|next| entries[next] += 1);
    let mut free: Vec<usize> = (0..lines.len()).filter(|at| entries[*at] == 0).collect();
    while let Some(at) = free.pop() {
        for next in successors(lines, at) {
            entries[next] -= 1;
            free.extend((entries[next] == 0).then_some(next));
        }
    }
    entries.iter().any(|left| *left > 0)
}

impl<'a> Timeline<'a> {
    pub fn new(
        state: &State<'_>,
        (lines, paddings): (&'a [Line<Read<'a>>], Vec<usize>),
        target: &'a Target,
        rules: Timing,
        is_kernel: bool,
        has_flat: bool,
    ) -> Self {
        let usage = |read| Usage::of(read, &rules, Limits::of(target), has_flat);
        let usages = lines.iter().map(|line| line.statement.as_ref().map(usage).unwrap_or_default()).collect();
        let counters = match rules.generation {
            _ if is_kernel => 0,
            Generation::Gfx12 => COUNTERS,
            Generation::Gfx10 | Generation::Gfx11 => STORES + 1,
            _ => STORES,
        };
        let first: Vec<_> =
            (0..counters).map(|it| Pending { kind: Kind::Inherited(it), origin: 0, count: 0 }).collect();
        let possible = vec![None; lines.len()];
        let mut predecessors = vec![Vec::new(); lines.len()];
        (0..lines.len()).for_each(|at| successors(lines, at).for_each(|next| predecessors[next].push(at)));
        let mut timeline =
            Self { lines, paddings, usages, rules, target, is_kernel, predecessors, possible, arriving: None };
        timeline.spread(first.clone());
        if (0..lines.len()).any(|at| timeline.possible_breaches(at).next().is_some()) && !has_loop(lines) {
            let first = first.into_iter().map(|it| (it, state.reached)).collect();
            timeline.arriving = Some(FxHashMap::from_iter([(0, first)]));
        }
        timeline
    }

    fn spread(&mut self, first: Vec<Pending>) {
        let Some(start) = self.possible.first_mut() else { return };
        *start = Some(first);
        let mut waiting = BTreeSet::from([0]);
        while let Some(at) = waiting.pop_first() {
            let before = self.possible(at).iter().map(|it| (*it, ())).collect();
            let after = self.after(at, before, ());
            for next in successors(self.lines, at) {
                let mut least = BTreeMap::new();
                for Pending { kind, origin, count } in after.iter().map(|(it, ())| it).chain(self.possible(next)) {
                    least.entry((*kind, *origin)).and_modify(|known| *known = *count.min(known)).or_insert(*count);
                }
                let joined = least.into_iter().map(|((kind, origin), count)| Pending { kind, origin, count }).collect();
                if self.possible[next].as_ref() != Some(&joined) {
                    self.possible[next] = Some(joined);
                    waiting.insert(next);
                }
            }
        }
    }

    pub fn possible(&self, at: usize) -> &[Pending] {
        self.possible[at].as_deref().unwrap_or_default()
    }

    fn possible_breaches(&self, at: usize) -> impl Iterator<Item = Breach> {
        self.possible(at).iter().filter_map(move |pending| self.breach(*pending, at))
    }

    /// Each register that the code reads or writes, with its line.
    pub fn registers(&self) -> impl Iterator<Item = (u32, u16)> {
        self.lines.iter().zip(&self.usages).flat_map(|(line, usage)| usage.touched().map(|it| (line.number, it)))
    }

    /// The lines of the scalar loads that may not have ended when this line starts.
    pub fn scalar_loads(&self, at: usize) -> Vec<u32> {
        let in_flight = self.possible(at).iter().filter(|it| matches!(it.kind, Kind::InFlight(_))).map(|it| it.origin);
        in_flight
            .filter(|it| self.usages[*it].unit == Some(Unit::ScalarMemory))
            .map(|it| self.lines[it].number)
            .collect()
    }

    /// Notes the faults of the line at this position.
    pub fn check(&self, state: &mut State<'_>, at: usize) {
        let Some(arriving) = &self.arriving else {
            let yes = state.terms.truth(true);
            return self.possible_breaches(at).for_each(|(what, _)| state.doubt(&what, yes));
        };
        let pending = arriving.get(&at).into_iter().flatten();
        let breaches = pending.filter_map(|(pending, when)| Some((self.breach(*pending, at)?, *when)));
        // A doubt would hide the faults that are noted after it.
        let (faults, doubts): (Vec<_>, Vec<_>) = breaches.partition(|((_, is_sure), _)| *is_sure);
        faults.iter().for_each(|((what, _), when)| state.fault(what, *when));
        doubts.iter().for_each(|((what, _), when)| state.doubt(what, *when));
    }

    /// The greatest limit that a wait can hold. It waits for nothing.
    fn counter_end(&self, counter: usize) -> u8 {
        counter_ends(self.target).get(counter).copied().unwrap_or(63)
    }

    /// Whatever else is on the counter, it cannot fall to the number of accesses that must end after this one.
    fn is_awaited(&self, counter: usize, followers: u8, at: usize) -> bool {
        self.usages[at].waits[counter].is_some_and(|limit| limit <= followers && limit < self.counter_end(counter))
    }

    /// `pending` after the line at `at`, unless that ends it.
    fn aged(&self, mut pending: Pending, at: usize) -> Option<Pending> {
        let usage = &self.usages[at];
        let has_ended = match pending.kind {
            Kind::Inherited(counter) => self.is_awaited(counter, 0, at),
            Kind::InFlight(counter) => {
                if self.usages[pending.origin].counters.1 && usage.counters.1 && usage.counters.0.contains(&counter) {
                    pending.count = self.counter_end(counter).min(pending.count + 1);
                }
                self.is_awaited(counter, pending.count, at)
            }
            Kind::DataUnread => {
                pending.count += u8::from(!usage.data.is_empty());
                // A store waits for room on the counter.
                pending.count >= self.counter_end(EXPORT) || self.is_awaited(EXPORT, pending.count, at)
            }
            Kind::Written | Kind::InClause => {
                pending.count += usage.wait_states;
                let is_cut_off = pending.kind == Kind::InClause && !self.continues_clause(pending.origin, at);
                pending.count >= LONGEST_HAZARD || is_cut_off
            }
            Kind::StaleVccz => false,
        };
        (!has_ended).then_some(pending)
    }

    fn vcc_words(&self, at: usize) -> (usize, bool) {
        let mask = Limits::of(self.target).mask(VCC).registers();
        let written = mask.clone().filter(|word| self.usages[at].writes.contains(word)).count();
        (written, written == mask.len())
    }

    /// What the line at `at` leaves unfinished.
    fn begun(&self, at: usize) -> SmallVec<[Kind; 4]> {
        let usage = &self.usages[at];
        let mut kinds: SmallVec<[Kind; 4]> = usage.counters.0.iter().copied().map(Kind::InFlight).collect();
        if self.is_call(at) && self.rules.store_counter() == STORES {
            kinds.push(Kind::Inherited(STORES));
        }
        if self.rules.stores_read_late && !usage.data.is_empty() {
            kinds.push(Kind::DataUnread);
        }
        let mut hazards = self.rules.hazards.iter().filter(|hazard| Some(hazard.writer) == usage.unit);
        if hazards.any(|hazard| usage.writes.iter().any(|register| hazard.registers.contains(register)))
            || usage.data.len() > 2 && self.rules.wide_store_cycles > 0
        {
            kinds.push(Kind::Written);
        }
        if self.rules.replays && usage.unit.and_then(Unit::replay_kind).is_some() {
            kinds.push(Kind::InClause);
        }
        // Before GFX10 only a write of all of VCC updates VCCZ, and before VI any scalar load may spoil it.
        let (words, is_whole) = self.vcc_words(at);
        let is_partial = words > 0 && !is_whole && !self.target.has("gfx10");
        if is_partial || usage.unit == Some(Unit::ScalarMemory) && (words > 0 || !self.target.has("vi")) {
            kinds.push(Kind::StaleVccz);
        }
        kinds
    }

    /// Each has its condition, which is `reached` for what the line begins.
    fn after<C: Copy>(&self, at: usize, before: Vec<(Pending, C)>, reached: C) -> Vec<(Pending, C)> {
        let mut after: Vec<_> = before.into_iter().filter_map(|(it, when)| Some((self.aged(it, at)?, when))).collect();
        let in_flight = || after.iter().filter(|(it, _)| matches!(it.kind, Kind::InFlight(_))).map(|(it, _)| it.origin);
        if self.rules.stores_read_late && self.usages[at].waits.iter().any(Option::is_some) {
            // A store that has ended has read its data.
            let origins: Vec<usize> = in_flight().collect();
            after.retain(|(it, _)| it.kind != Kind::DataUnread || origins.contains(&it.origin));
        } else if self.vcc_words(at).1 {
            let is_loading = in_flight().any(|origin| self.usages[origin].unit == Some(Unit::ScalarMemory));
            if self.target.has("vi") || !is_loading {
                after.retain(|(it, _)| it.kind != Kind::StaleVccz);
            }
        }
        after.extend(self.begun(at).into_iter().map(|kind| (Pending { kind, origin: at, count: 0 }, reached)));
        after
    }

    /// Passes on to the successors of the line at this position. `taken` is the condition of a branch.
    pub fn advance(&mut self, state: &mut State<'_>, at: usize, taken: Option<Term>) {
        let Some(mut arriving) = self.arriving.take() else { return };
        let after = self.after(at, arriving.remove(&at).unwrap_or_default(), state.reached);
        let yes = state.terms.truth(true);
        let conditions = taken.map_or([yes; 2], |taken| [taken, state.terms.not(&taken)]);
        for (next, condition) in successors(self.lines, at).zip(conditions) {
            let all = arriving.entry(next).or_default();
            all.extend(after.iter().map(|(it, when)| (*it, state.terms.and(when, &condition))));
            all.sort_by_key(|(it, _)| *it);
            all.dedup_by(|later, kept| {
                let is_same = later.0 == kept.0;
                if is_same {
                    kept.1 = state.terms.or(&kept.1, &later.1);
                }
                is_same
            });
        }
        self.arriving = Some(arriving);
    }
}
