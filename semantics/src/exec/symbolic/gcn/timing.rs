//! Checks on every path that the code waits for memory, and keeps the wait states that the hardware leaves to it.
//!
//! What an instruction leaves unfinished travels along the edges of the code, with the condition under which it does.
//! Sources: sections 4.4, 4.5 and 9.2 of the Vega manual; for what no manual at hand covers, LLVM's AMDGPU backend. A
//! rule that only LLVM vouches for prevents a proof, but refutes nothing.

use crate::code::{Flow, Line};
use crate::exec::symbolic::state::State;
use crate::gcn::convention::is_kept;
use crate::gcn::format::Unit;
use crate::gcn::hazards::Timing;
use crate::gcn::parse::statement::{RETURN_ADDRESS, Statement, TESTS, counter_ends, pair};
use crate::gcn::tokens::register_name;
use crate::gcn::waits::{EXPORT, LOCAL_OR_SCALAR, VECTOR_MEMORY};
use crate::gcn::{EXEC, M0, V0, VCC};
use crate::instruction::Operand;
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::term::{Domain, Term};

/// No hazard needs more wait states, and LLVM looks no further back for a run of memory instructions.
const LONGEST_HAZARD: u8 = 5;

type Registers = SmallVec<[u16; 8]>;

/// What one line does, as far as timing goes.
#[derive(Default)]
struct Usage {
    /// Of an instruction that computes or moves something.
    unit: Option<Unit>,
    reads: Registers,
    writes: Registers,
    /// What a store writes to memory.
    data: Registers,
    wait_states: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Whatever the caller has left on this counter.
    Inherited(usize),
    /// An access that is on this counter.
    InFlight(usize),
    /// A store of SI's that has not read its data.
    DataUnread,
    /// A write of a register that some hazard is about.
    Written,
    /// A member of the current run of memory instructions.
    InClause,
    /// VCCZ may not say whether VCC is zero.
    StaleVccz,
}

#[derive(Clone, Copy)]
struct Pending {
    kind: Kind,
    /// The position of the line that began it.
    origin: usize,
    /// For an access, the later ones that cannot overtake it. Otherwise the wait states since.
    count: u8,
    when: Term,
}

/// What is wrong, and whether the code is surely at fault.
type Breach = (String, bool);

pub struct Timeline<'a> {
    lines: &'a [Line<Statement>],
    /// The positions of the lines that stand for any number of no-ops.
    paddings: Vec<usize>,
    usages: Vec<Usage>,
    rules: Timing,
    target: &'a Target,
    /// The source has generic pointers. Otherwise a FLAT access is proven to be to global memory.
    has_flat: bool,
    arriving: FxHashMap<usize, Vec<Pending>>,
}

fn shared(a: &[u16], b: &[u16]) -> Option<u16> {
    a.iter().copied().find(|register| b.contains(register))
}

fn name(register: u16) -> String {
    register_name(register, 1)
}

impl Usage {
    fn of(statement: &Statement) -> Self {
        let mut usage = Self { wait_states: 1, ..Self::default() };
        match statement {
            Statement::Compute(computation) | Statement::SaveExec { logic: computation, .. } => {
                let (instruction, row) = (&computation.instruction, computation.row());
                usage.unit = Some(row.unit);
                usage.reads.extend(instruction.reads());
                usage.writes.extend(instruction.writes());
                if !matches!(row.unit, Unit::Scalar | Unit::ScalarMemory) {
                    usage.reads.extend(pair(EXEC).registers());
                }
                if row.name() == "scratch" {
                    usage.reads.extend(0..4);
                }
                if row.unit == Unit::VectorMemory && instruction.results.is_empty() {
                    usage.data.extend(instruction.sources[0].0.registers());
                }
                if let Statement::SaveExec { saved, .. } = statement {
                    usage.writes.extend(saved.registers());
                }
            }
            Statement::Swap([a, b]) => usage.move_between(Operand::register(*a), [*a, *b]),
            Statement::WriteLane { to, from, .. } => usage.move_between(*from, [*to]),
            Statement::ReadLane { to, from, .. } => usage.move_between(Operand::register(*from), [*to]),
            Statement::Idle(states) => usage.wait_states = *states,
            Statement::Branch(test) => usage.reads.extend(TESTS[*test].1.registers()),
            Statement::Return => usage.reads.extend(RETURN_ADDRESS.registers()),
            Statement::Wait(_) | Statement::Jump | Statement::Barrier | Statement::End => {}
        }
        usage
    }

    fn move_between(&mut self, from: Operand, to: impl IntoIterator<Item = u16>) {
        self.unit = Some(Unit::Vector);
        self.reads.extend(from.registers());
        self.writes.extend(to);
    }

    fn touched(&self) -> impl Iterator<Item = u16> {
        self.reads.iter().chain(&self.writes).copied()
    }
}

impl<'a> Timeline<'a> {
    pub fn new(
        state: &State<'_>,
        lines: &'a [Line<Statement>],
        paddings: Vec<usize>,
        target: &'a Target,
        rules: Timing,
        has_flat: bool,
    ) -> Self {
        let usages = lines.iter().map(|line| line.statement.as_ref().map(Usage::of).unwrap_or_default()).collect();
        let inherited = |counter| Pending { kind: Kind::Inherited(counter), origin: 0, count: 0, when: state.reached };
        let arriving = FxHashMap::from_iter([(0, [VECTOR_MEMORY, LOCAL_OR_SCALAR, EXPORT].map(inherited).to_vec())]);
        Self { lines, paddings, usages, rules, target, has_flat, arriving }
    }

    /// Each register that the code reads or writes, with its line.
    pub fn registers(&self) -> impl Iterator<Item = (u32, u16)> {
        self.lines.iter().zip(&self.usages).flat_map(|(line, usage)| usage.touched().map(|it| (line.number, it)))
    }

    /// The counters of the access at `position`, and whether it ends in order with those of its sort there.
    fn counters(&self, position: usize) -> (&'static [usize], bool) {
        match self.usages[position].unit {
            Some(Unit::Flat) if !self.has_flat => Unit::VectorMemory.counters(),
            Some(unit) => unit.counters(),
            None => (&[], true),
        }
    }

    fn inherited_breach(&self, counter: usize, at: usize) -> Option<Breach> {
        let usage = &self.usages[at];
        // No load goes to the registers that hold the scratch descriptor, the return address and the stack's pointers.
        let may_be_loaded = |register: &u16| *register >= V0 || matches!(*register, 4..30 | 34..M0);
        if matches!(self.lines[at].flow, Flow::Return) {
            let what = "a return before the caller's memory operations are waited for";
            return Some((what.to_string(), counter != EXPORT));
        }
        if counter == EXPORT {
            let register = usage.writes.iter().find(|register| **register >= V0)?;
            return Some((
                format!("a change of {} before the caller's exports are waited for", name(*register)),
                false,
            ));
        }
        let register = usage.touched().filter(may_be_loaded).find(|it| counter == LOCAL_OR_SCALAR || *it >= V0)?;
        Some((format!("{} is used before the caller's loads are waited for", name(register)), true))
    }

    fn flight_breach(&self, origin: usize, at: usize) -> Option<Breach> {
        let (earlier, usage) = (&self.usages[origin], &self.usages[at]);
        if matches!(self.lines[at].flow, Flow::Return) {
            return Some((format!("the access of line {} is not waited for", self.lines[origin].number), true));
        }
        // Of two loads that end in order, the later has the last word.
        let is_queued = earlier.unit == usage.unit && matches!(usage.unit, Some(Unit::VectorMemory | Unit::Local));
        let overwritten = shared(&usage.writes, &earlier.writes).filter(|_| !is_queued);
        let register = shared(&usage.reads, &earlier.writes).or(overwritten)?;
        Some((format!("{} is used before its load is waited for", name(register)), true))
    }

    fn hazard_breach(&self, Pending { origin, count, .. }: Pending, at: usize) -> Option<Breach> {
        let (writer, usage) = (&self.usages[origin], &self.usages[at]);
        let instruction = match &self.lines[at].statement {
            Some(Statement::Compute(computation)) => &computation.instruction,
            // The caller may use any register that it keeps in its very next instruction.
            Some(Statement::Return) if writer.unit == Some(Unit::Vector) && count + 1 < LONGEST_HAZARD => {
                let register = writer.writes.iter().find(|register| **register < V0 && is_kept(**register))?;
                return Some((format!("a return so soon after a vector instruction sets {}", name(*register)), false));
            }
            _ => return None,
        };
        self.rules.hazards.iter().find_map(|hazard| {
            if Some(hazard.writer) != writer.unit || count >= hazard.cycles || !(hazard.is_reader)(instruction) {
                return None;
            }
            let is_watched = |it: &u16| hazard.registers.contains(it) && writer.writes.contains(it);
            let register = usage.reads.iter().copied().find(is_watched)?;
            // The manual does not name EXEC, and LLVM holds that chips before VI lack the hazard of vector memory.
            let is_settled = register < EXEC && (self.target.has("vi") || usage.unit == Some(Unit::ScalarMemory));
            let is_certain = is_settled && !self.paddings.iter().any(|padding| (origin..at).contains(padding));
            let (register, cycles) = (name(register), hazard.cycles);
            Some((format!("a read of {register} after {count} of the {cycles} wait states that it needs"), is_certain))
        })
    }

    fn continues_clause(&self, origin: usize, at: usize) -> bool {
        let kind = |position: usize| self.usages[position].unit.and_then(Unit::replay_kind);
        kind(origin) == kind(at) || self.lines[at].statement.is_none()
    }

    fn replay_breach(&self, origin: usize, at: usize) -> Option<Breach> {
        let (earlier, usage) = (&self.usages[origin], &self.usages[at]);
        if earlier.writes.is_empty() || usage.unit.is_none() || !self.continues_clause(origin, at) {
            return None;
        }
        let is_read = |register: &u16| earlier.reads.contains(register) || usage.reads.contains(register);
        let is_spoiled = usage.writes.is_empty() || earlier.writes.iter().chain(&usage.writes).any(is_read);
        is_spoiled
            .then(|| ("a run of memory instructions that cannot be replayed after a page fault".to_string(), false))
    }

    fn breach(&self, pending: Pending, at: usize) -> Option<Breach> {
        let usage = &self.usages[at];
        match pending.kind {
            Kind::Inherited(counter) => self.inherited_breach(counter, at),
            Kind::InFlight(_) => self.flight_breach(pending.origin, at),
            Kind::DataUnread => {
                let register = shared(&usage.writes, &self.usages[pending.origin].data)?;
                Some((format!("{} is changed before a store has read it", name(register)), true))
            }
            Kind::Written => self.hazard_breach(pending, at),
            Kind::InClause => self.replay_breach(pending.origin, at),
            Kind::StaleVccz => {
                let tests_vcc = matches!(self.lines[at].flow, Flow::Branch(_)) && usage.reads.contains(&VCC);
                tests_vcc.then(|| ("a branch on VCCZ where it may be out of date".to_string(), false))
            }
        }
    }

    /// Notes the faults of the line at this position.
    pub fn check(&self, state: &mut State<'_>, at: usize) {
        for pending in self.arriving.get(&at).into_iter().flatten() {
            match self.breach(*pending, at) {
                Some((what, true)) => state.fault(&what, pending.when),
                Some((what, false)) => state.doubt(&what, pending.when),
                None => {}
            }
        }
    }

    /// Whatever else is on the counter, it cannot fall to the number of accesses that must end after this one.
    fn is_awaited(&self, counter: usize, followers: u8, at: usize) -> bool {
        let Some(Statement::Wait(limits)) = &self.lines[at].statement else { return false };
        limits[counter].is_some_and(|limit| limit <= followers && limit < counter_ends(self.target)[counter])
    }

    /// `pending` after the line at `at`, unless that ends it.
    fn aged(&self, mut pending: Pending, at: usize) -> Option<Pending> {
        let usage = &self.usages[at];
        let has_ended = match pending.kind {
            Kind::Inherited(counter) => self.is_awaited(counter, 0, at),
            Kind::InFlight(counter) => {
                let order = self.counters(pending.origin);
                if order.1 && self.counters(at) == order {
                    pending.count = counter_ends(self.target)[counter].min(pending.count + 1);
                }
                self.is_awaited(counter, pending.count, at)
            }
            Kind::DataUnread => {
                pending.count += u8::from(!usage.data.is_empty());
                // A store waits for room on the counter.
                pending.count >= counter_ends(self.target)[EXPORT] || self.is_awaited(EXPORT, pending.count, at)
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

    /// What the line at `at` leaves unfinished.
    fn begun(&self, at: usize) -> SmallVec<[Kind; 4]> {
        let usage = &self.usages[at];
        let mut kinds: SmallVec<[Kind; 4]> = self.counters(at).0.iter().copied().map(Kind::InFlight).collect();
        if self.rules.stores_read_late && !usage.data.is_empty() {
            kinds.push(Kind::DataUnread);
        }
        let mut hazards = self.rules.hazards.iter().filter(|hazard| Some(hazard.writer) == usage.unit);
        if hazards.any(|hazard| usage.writes.iter().any(|register| hazard.registers.contains(register))) {
            kinds.push(Kind::Written);
        }
        if self.rules.replays && usage.unit.and_then(Unit::replay_kind).is_some() {
            kinds.push(Kind::InClause);
        }
        // Only a write of all of VCC updates VCCZ, and before VI any scalar load may spoil it.
        let halves = pair(VCC).registers().filter(|half| usage.writes.contains(half)).count();
        if halves == 1 || usage.unit == Some(Unit::ScalarMemory) && (halves == 2 || !self.target.has("vi")) {
            kinds.push(Kind::StaleVccz);
        }
        kinds
    }

    fn after(&mut self, at: usize, reached: Term) -> Vec<Pending> {
        let before = self.arriving.remove(&at).unwrap_or_default();
        let mut after: Vec<Pending> = before.into_iter().filter_map(|pending| self.aged(pending, at)).collect();
        let in_flight = || after.iter().filter(|it| matches!(it.kind, Kind::InFlight(_))).map(|it| it.origin);
        if matches!(self.lines[at].statement, Some(Statement::Wait(_))) {
            // A store that has ended has read its data.
            let origins: Vec<usize> = in_flight().collect();
            after.retain(|it| it.kind != Kind::DataUnread || origins.contains(&it.origin));
        } else if pair(VCC).registers().all(|half| self.usages[at].writes.contains(&half)) {
            let is_loading = in_flight().any(|origin| self.usages[origin].unit == Some(Unit::ScalarMemory));
            if self.target.has("vi") || !is_loading {
                after.retain(|it| it.kind != Kind::StaleVccz);
            }
        }
        after.extend(self.begun(at).into_iter().map(|kind| Pending { kind, origin: at, count: 0, when: reached }));
        after
    }

    fn send(&mut self, state: &mut State<'_>, to: usize, mut pending: Vec<Pending>) {
        if let Some(others) = self.arriving.remove(&to) {
            let key = |it: &Pending| (it.kind, it.origin, it.count);
            pending.extend(others);
            pending.sort_by_key(key);
            pending.dedup_by(|later, kept| {
                let is_same = key(later) == key(kept);
                if is_same {
                    kept.when = state.terms.or(&kept.when, &later.when);
                }
                is_same
            });
        }
        self.arriving.insert(to, pending);
    }

    /// Passes on to the successors of the line at this position. `taken` is the condition of a branch.
    pub fn advance(&mut self, state: &mut State<'_>, at: usize, taken: Option<Term>) {
        let after = self.after(at, state.reached);
        match (self.lines[at].flow, taken) {
            (Flow::Return, _) => {}
            (Flow::Jump(to), _) => self.send(state, to, after),
            (Flow::Branch(to), Some(taken)) => {
                for (next, condition) in [(to, taken), (at + 1, state.terms.not(&taken))] {
                    let on_edge = |it: &Pending| Pending { when: state.terms.and(&it.when, &condition), ..*it };
                    let pending = after.iter().map(on_edge).collect();
                    self.send(state, next, pending);
                }
            }
            (Flow::Next | Flow::Branch(_), _) => self.send(state, at + 1, after),
        }
    }
}
