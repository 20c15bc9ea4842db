//! The state of a machine on all the paths that lead to one instruction, and what its run has shown so far.

use super::areas::Area;
use super::events::{Cache, Hints, Moment};
use super::{Fault, Guess, Run, TraceEntry};
use crate::evaluator::{extended, inserted, joined};
use crate::interpreter::initial_memory;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::effect::Ordering;
use truelow_core::memory::Memory;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Invocation, Operation, Scalar, Value};
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::{FloatFormat, Space, Type};

pub use super::paths::follow;

const HALF: Type = Type::Float(FloatFormat::Half);

/// A part of the state. What has not been written holds anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cell {
    /// A kind and a number, both of the target's choosing.
    Register(u32, u32),
    /// A byte of one of the function's own areas.
    Byte(usize, i64),
    /// Whether a shared part of a frame lies where a signal may overwrite it.
    IsUnprotected,
}

pub(super) type Cells = FxHashMap<Cell, Term>;

pub struct State<'t> {
    pub terms: &'t mut Terms,
    pub mode: FloatMode,
    pub run: Run,
    pub areas: Vec<Area>,
    /// Whether control is at the current instruction.
    pub reached: Term,
    /// Whether the instruction has an effect there, by its predicate or by the lane's bit of EXEC.
    pub active: Term,
    pub line: u32,
    /// Without them the function has no events, loops or shared frames.
    pub hints: Option<&'t Hints>,
    /// With hints: memory and the last event on these paths. Its `reached` is of no account.
    pub seen: Moment,
    /// The most that a plain load and a plain store guarantee, at any scope.
    pub plain_orderings: [Ordering; 2],
    /// Whether they may stand for volatile ones.
    pub plain_is_volatile: bool,
    /// The current store leaves the bytes of the source's objects arbitrary, which they still are.
    pub only_makes_room: bool,
    /// Threads run side by side, and may wait for each other.
    pub has_lanes: bool,
    /// That of the loads of the current instruction.
    pub cache: Cache,
    /// A value may span neighbouring registers of 32 bits.
    pub pairs_registers: bool,
    /// For each term so far, the kinds of area whose bases it depends on.
    pub(super) taints: Vec<u8>,
    pub(super) cells: Cells,
    initial: Cells,
}

/// What a target's instructions do.
pub trait Machine<'t, S> {
    fn state(&mut self) -> &mut State<'t>;

    /// Whether a cell of the lane's own has one value in all lanes, if it holds this term.
    fn is_uniform(&mut self, _cell: Cell, _value: Term) -> bool {
        false
    }

    /// Takes a variable, or a part of one, to have one value in all lanes.
    fn share(&mut self, _value: Term) {}

    /// Gives the condition of a branch.
    fn step(&mut self, statement: &S) -> Result<Option<Term>, String>;
}

impl<'t> State<'t> {
    pub fn new(terms: &'t mut Terms, mode: FloatMode, hints: Option<&'t Hints>) -> Self {
        let has_versions = hints.is_some_and(|hints| hints.has_versions);
        let (seen, no) = (Moment { has_versions, ..Moment::start(terms) }, terms.truth(false));
        Self {
            terms,
            mode,
            run: Run::default(),
            areas: Vec::new(),
            reached: seen.reached,
            active: seen.reached,
            line: 0,
            hints,
            seen,
            plain_orderings: [Ordering::NotAtomic; 2],
            plain_is_volatile: false,
            only_makes_room: false,
            has_lanes: false,
            cache: Cache::Coherent,
            pairs_registers: false,
            taints: Vec::new(),
            cells: Cells::default(),
            initial: Cells::from_iter([(Cell::IsUnprotected, no)]),
        }
    }

    /// What the cell held on entry.
    pub fn initial(&mut self, cell: Cell, width: u32) -> Term {
        *self.initial.entry(cell).or_insert_with(|| self.terms.fresh(width))
    }

    pub(super) fn initial_cells(&self) -> impl Iterator<Item = (Cell, Term)> {
        self.initial.iter().map(|(cell, value)| (*cell, *value))
    }

    pub fn start(&mut self, cell: Cell, value: Term) {
        self.initial.insert(cell, value);
    }

    pub fn written(&self, cell: Cell) -> Option<Term> {
        self.cells.get(&cell).copied()
    }

    pub fn get(&mut self, cell: Cell, width: u32) -> Term {
        self.written(cell).unwrap_or_else(|| self.initial(cell, width))
    }

    pub fn set(&mut self, cell: Cell, value: Term) {
        self.cells.insert(cell, value);
    }

    /// The first is the lowest.
    pub fn joined(&mut self, parts: &[Term]) -> Term {
        joined(self.terms, parts)
    }

    /// `whole` with `part` in the place of its bits from `low` on.
    pub fn inserted(&mut self, whole: Term, low: u32, part: Term) -> Term {
        inserted(self.terms, &whole, low, part)
    }

    pub fn extended(&mut self, value: Term, width: u32, is_signed: bool) -> Term {
        extended(self.terms, value, width, is_signed)
    }

    pub fn is_true(&self, term: Term) -> bool {
        self.terms.as_const(term).is_some_and(|bits| bits.is_true())
    }

    pub fn is_false(&self, term: Term) -> bool {
        self.terms.as_const(term).is_some_and(|bits| bits.is_zero())
    }

    fn note(&mut self, what: &str, when: Term, is_certain: bool) {
        let happens = self.terms.all(&[self.reached, self.active, when]);
        if !self.is_false(happens) {
            self.run.faults.push(Fault { line: self.line, what: what.to_string(), happens, is_certain });
        }
    }

    pub fn fault(&mut self, what: &str, when: Term) {
        self.note(what, when, true);
    }

    /// Where `when` holds, the code leaves what is modelled: nothing is proven, and nothing refuted.
    pub fn doubt(&mut self, what: &str, when: Term) {
        self.note(what, when, false);
    }

    /// `variable` stands for something that is not followed. The chip can surely give it a value if `is_possible`.
    pub fn note_guess(&mut self, what: &'static str, variable: Term, is_possible: Term) {
        let is_possible = self.terms.implies(&self.reached, &is_possible);
        self.run.guesses.push(Guess { line: self.line, what, variable, is_possible });
    }

    /// Any value, on which no refutation may rest.
    pub fn guess(&mut self, what: &'static str, width: u32) -> Term {
        let (variable, is_possible) = (self.terms.fresh(width), self.terms.truth(false));
        self.run.guesses.push(Guess { line: self.line, what, variable, is_possible });
        variable
    }

    /// Whether `cell` differs from what it held on entry.
    pub fn is_changed(&mut self, cell: Cell) -> Term {
        let Some(last) = self.written(cell) else { return self.terms.truth(false) };
        let first = self.initial(cell, self.terms.width(last));
        if self.summands(first) == self.summands(last) {
            return self.terms.truth(false);
        }
        let is_kept = self.terms.equal(&first, &last);
        self.terms.not(&is_kept)
    }

    /// A fault unless `cell` holds what it did on entry.
    pub fn must_keep(&mut self, cell: Cell, name: &str) {
        let is_changed = self.is_changed(cell);
        if !self.is_false(is_changed) {
            self.fault(&format!("{name} is not kept for the caller"), is_changed);
        }
    }

    pub fn show(&mut self, name: String, ty: Type, value: Term) {
        if self.run.trace.last().is_none_or(|entry| entry.line != self.line) {
            let reached = self.terms.and(&self.reached, &self.active);
            self.run.trace.push(TraceEntry { line: self.line, reached, written: Vec::new() });
        }
        let ty = if ty.width() == 1 { Type::I1 } else { ty };
        self.run.trace.last_mut().into_iter().for_each(|entry| entry.written.push((name.clone(), ty, value)));
    }

    pub fn assume(&mut self, assumption: &str) {
        if !self.run.assumptions.contains(assumption) {
            self.run.assumptions.insert(assumption.to_string());
        }
    }

    pub fn memory(&mut self, space: Space) -> &mut Memory<Term> {
        let memories = &mut self.run.memories;
        let position = memories.iter().position(|memory| memory.space == space).unwrap_or_else(|| {
            memories.push(initial_memory(space).without_poison());
            memories.len() - 1
        });
        &mut memories[position]
    }

    /// The results of an instruction, whose operands other than memory are `args`. All that it leaves open is arbitrary.
    /// `space` says which memory a definition's stands for.
    pub fn apply(
        &mut self,
        op: &Operation,
        args: &[Term],
        space: impl Fn(Space) -> Space,
    ) -> Result<SmallVec<[Term; 2]>, String> {
        let (mut args, blank) = (args.iter(), Memory::initial("nothing", Space::Flat).without_poison());
        let mut values = SmallVec::<[_; 4]>::new();
        for parameter in &op.parameters {
            values.push(match parameter.ty {
                Type::Memory(_) => Value::Memory(blank.clone()),
                _ => Value::Scalar(Scalar::defined(self.terms, *args.next().ok_or("a missing operand")?)),
            });
        }
        let choices: SmallVec<[Term; 2]> = op.choices.iter().map(|width| self.terms.fresh(*width)).collect();
        self.run.choices.extend(choices.iter().map(|choice| (self.line, *choice)));
        let (args, yes) = (values.iter().collect::<SmallVec<[_; 4]>>(), self.terms.truth(true));
        let outcome = op.apply(
            self.terms,
            &Invocation { args: &args, flags: &[], choices: &choices, mode: self.mode, reached: &yes },
        );
        op.assumptions.iter().for_each(|assumption| self.assume(assumption));
        if op.can_be_undefined() {
            self.note(&format!("`{}` on such operands", op.spellings[0].mnemonic), outcome.undefined, false);
        }
        let results = outcome.values.iter().filter_map(|value| Some(value.as_scalar()?.bits));
        let (Some(access), Some(used)) = (&outcome.access, &op.memory) else { return Ok(results.collect()) };
        let Type::Memory(own) = op.parameters[used.parameter].ty else { unreachable!("an access is to memory") };
        if access.writes {
            let bytes: Vec<Term> = outcome.values[0].memory().writes().map(|(_, byte)| byte.bits).collect();
            let value = (!bytes.is_empty()).then(|| self.joined(&bytes)).ok_or("a barrier")?;
            return self.store(Some(space(own)), access.address, value).map(|()| SmallVec::new());
        }
        let loaded = self.load(Some(space(own)), access.address, access.bytes)?;
        let image = |byte: u32| {
            let address = truelow_core::memory::offset(self.terms, &access.address, byte);
            (blank.read_byte(self.terms, &address).bits, self.terms.extract(&loaded, 8 * byte, 8))
        };
        let images = (0..access.bytes).map(image).collect();
        Ok(self.terms.substitute(&results.collect::<Vec<_>>(), &images).into())
    }

    /// The first result of a built-in instruction that touches no memory, or of an operation on a `half`.
    pub fn compute(&mut self, name: &str, args: &[Term]) -> Result<Term, String> {
        let definitions = crate::executor_definitions();
        let op = definitions
            .instruction(name)
            .or_else(|| definitions.operation(name, &[HALF], None))
            .ok_or_else(|| format!("the operation `{name}`"))?;
        Ok(self.apply(&op, args, |space| space)?[0])
    }
}
