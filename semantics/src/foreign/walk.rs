//! Follows all the paths of a function without loops at once. Where paths meet, their states become choices.

use super::areas::Area;
use super::{Fault, Refusal, Run, Step};
use crate::interpreter::initial_memory;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::memory::Memory;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Invocation, Operation, Scalar, Value};
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::{FloatFormat, Space, Type};

/// The most terms that a function's run may make.
const MAX_TERMS: usize = 1 << 23;
const HALF: Type = Type::Float(FloatFormat::Half);

/// A part of the state. What has not been written holds anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cell {
    /// A kind and a number, both of the target's choosing.
    Register(u32, u32),
    /// A byte of one of the function's own areas.
    Byte(usize, i64),
}

#[derive(Clone, Copy)]
pub enum Flow<L> {
    Next,
    Jump(L),
    /// The instruction gives the condition.
    Branch(L),
    Return,
}

pub struct Line<S> {
    pub number: u32,
    /// A label that is not found leads past the end.
    pub flow: Flow<usize>,
    pub statement: Option<S>,
}

type Cells = FxHashMap<Cell, Term>;

pub struct Walk<'t> {
    pub terms: &'t mut Terms,
    pub mode: FloatMode,
    pub run: Run,
    pub areas: Vec<Area>,
    /// Whether control is at the current instruction.
    pub reached: Term,
    /// Whether the instruction has an effect there, by its predicate or by the lane's bit of EXEC.
    pub active: Term,
    pub line: u32,
    cells: Cells,
    initial: Cells,
}

/// What a target's instructions do.
pub trait Machine<'t, S> {
    fn walk(&mut self) -> &mut Walk<'t>;

    /// Gives the condition of a branch.
    fn step(&mut self, statement: &S) -> Result<Option<Term>, String>;
}

impl<L> Flow<L> {
    pub fn resolved(self, position: impl Fn(L) -> Option<usize>) -> Flow<usize> {
        match self {
            Self::Next => Flow::Next,
            Self::Jump(label) => Flow::Jump(position(label).unwrap_or(usize::MAX)),
            Self::Branch(label) => Flow::Branch(position(label).unwrap_or(usize::MAX)),
            Self::Return => Flow::Return,
        }
    }
}

/// Runs `lines` from the first, and leaves the state in which the function returns.
pub fn follow<'t, S>(machine: &mut impl Machine<'t, S>, lines: &[Line<S>]) -> Result<(), Refusal> {
    let (exit, refusal) =
        (lines.len(), |at: usize, what: &str| Refusal { line: Some(lines[at].number), construct: what.into() });
    let successors = |at: usize| -> SmallVec<[usize; 2]> {
        match lines[at].flow {
            Flow::Next => [at + 1][..].into(),
            Flow::Jump(to) => [to][..].into(),
            Flow::Branch(to) => [to, at + 1].into(),
            Flow::Return => SmallVec::new(),
        }
    };
    if lines.is_empty() {
        return Err("a function without instructions".to_string().into());
    }
    let (mut entries, mut pending) = (vec![0; exit], vec![0]);
    while let Some(at) = pending.pop() {
        for next in successors(at) {
            *entries.get_mut(next).ok_or_else(|| refusal(at, "leaving the function without a return"))? += 1;
            pending.extend((entries[next] == 1 && next > 0).then_some(next));
        }
    }
    let walk = machine.walk();
    let mut arriving = FxHashMap::from_iter([(0, (walk.reached, std::mem::take(&mut walk.cells)))]);
    pending.extend((entries[0] == 0).then_some(0));
    while let Some((at, state)) = pending.pop().and_then(|at| arriving.remove_entry(&at)) {
        let walk = machine.walk();
        ((walk.reached, walk.cells), walk.line) = (state, lines[at].number);
        let taken =
            lines[at].statement.as_ref().map(|it| machine.step(it)).transpose().map_err(|what| refusal(at, &what))?;
        let walk = machine.walk();
        walk.active = walk.terms.truth(true);
        if walk.terms.count() > MAX_TERMS {
            return Err(refusal(at, &format!("a function of over {MAX_TERMS} terms")));
        }
        let mut leaving = vec![(walk.reached, std::mem::take(&mut walk.cells))];
        if let (Flow::Branch(_), Some(Some(taken))) = (lines[at].flow, taken) {
            let falls = walk.terms.not(&taken);
            leaving.push((walk.terms.and(&walk.reached, &falls), leaving[0].1.clone()));
            leaving[0].0 = walk.terms.and(&walk.reached, &taken);
        }
        for (next, state) in successors(at).into_iter().chain([exit]).zip(leaving) {
            let state = match arriving.remove(&next) {
                Some(other) => walk.merged(state, other),
                None => state,
            };
            arriving.insert(next, state);
            if let Some(left) = entries.get_mut(next) {
                *left -= 1;
                pending.extend((*left == 0).then_some(next));
            }
        }
    }
    if let Some(stuck) = arriving.keys().filter(|at| **at < exit).min() {
        return Err(refusal(*stuck, "a loop"));
    }
    let (walk, (_, cells)) = (machine.walk(), arriving.remove(&exit).ok_or_else(|| refusal(0, "a loop"))?);
    (walk.reached, walk.cells) = (walk.terms.truth(true), cells);
    Ok(())
}

impl<'t> Walk<'t> {
    pub fn new(terms: &'t mut Terms, mode: FloatMode) -> Self {
        let (reached, (run, areas, cells, initial)) = (terms.truth(true), Default::default());
        Self { terms, mode, run, areas, reached, active: reached, line: 0, cells, initial }
    }

    /// What the cell held on entry.
    pub fn initial(&mut self, cell: Cell, width: u32) -> Term {
        *self.initial.entry(cell).or_insert_with(|| self.terms.fresh(width))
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

    fn merged(&mut self, (here, own): (Term, Cells), (there, other): (Term, Cells)) -> (Term, Cells) {
        let mut all: Vec<(Cell, u32)> =
            own.iter().chain(&other).map(|(cell, it)| (*cell, self.terms.width(*it))).collect();
        all.sort_unstable();
        all.dedup();
        let mut cells = Cells::default();
        for (cell, width) in all {
            let [a, b] =
                [&own, &other].map(|cells| cells.get(&cell).copied().unwrap_or_else(|| self.initial(cell, width)));
            // A choice for each word keeps the lanes of a vector apart.
            let word = |low: u32| {
                let [a, b] = [a, b].map(|whole| self.terms.extract(&whole, low, (width - low).min(64)));
                self.terms.ite(&here, &a, &b)
            };
            let words: Vec<Term> = if a == b { vec![a] } else { (0..width).step_by(64).map(word).collect() };
            cells.insert(cell, self.joined(&words));
        }
        (self.terms.or(&here, &there), cells)
    }

    /// The first is the lowest.
    pub fn joined(&mut self, parts: &[Term]) -> Term {
        crate::x86::machine::joined(self.terms, parts)
    }

    /// `whole` with `part` in the place of its bits from `low` on.
    pub fn inserted(&mut self, whole: Term, low: u32, part: Term) -> Term {
        let (end, width) = (low + self.terms.width(part), self.terms.width(whole));
        let below = (low > 0).then(|| self.terms.extract(&whole, 0, low));
        let above = (end < width).then(|| self.terms.extract(&whole, end, width - end));
        self.joined(&[below, Some(part), above].into_iter().flatten().collect::<Vec<_>>())
    }

    pub fn extended(&mut self, value: Term, width: u32, is_signed: bool) -> Term {
        match is_signed {
            true => self.terms.apply(truelow_core::term::Prim::SignExtend { width }, &[value]),
            false => self.terms.zero_extend(&value, width),
        }
    }

    pub fn is_true(&self, term: Term) -> bool {
        self.terms.as_const(term).is_some_and(|bits| bits.is_true())
    }

    fn note(&mut self, what: &str, when: Term, is_certain: bool) {
        let happens = self.terms.all(&[self.reached, self.active, when]);
        if !self.terms.as_const(happens).is_some_and(|bits| bits.is_zero()) {
            self.run.faults.push(Fault { line: self.line, what: what.to_string(), happens, is_certain });
        }
    }

    pub fn fault(&mut self, what: &str, when: Term) {
        self.note(what, when, true);
    }

    /// A fault unless `cell` holds what it did on entry.
    pub fn must_keep(&mut self, cell: Cell, name: &str) {
        let Some(last) = self.written(cell) else { return };
        let first = self.initial(cell, self.terms.width(last));
        if self.summands(first) != self.summands(last) {
            let is_kept = self.terms.equal(&first, &last);
            let is_changed = self.terms.not(&is_kept);
            self.fault(&format!("{name} is not kept for the caller"), is_changed);
        }
    }

    pub fn show(&mut self, name: String, ty: Type, value: Term) {
        if self.run.steps.last().is_none_or(|step| step.line != self.line) {
            let reached = self.terms.and(&self.reached, &self.active);
            self.run.steps.push(Step { line: self.line, reached, written: Vec::new() });
        }
        let ty = if ty.width() == 1 { Type::I1 } else { ty };
        self.run.steps.last_mut().into_iter().for_each(|step| step.written.push((name.clone(), ty, value)));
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
        let definitions = crate::foreign_definitions();
        let op = definitions
            .instruction(name)
            .or_else(|| definitions.operation(name, &[HALF], None))
            .ok_or_else(|| format!("the operation `{name}`"))?;
        Ok(self.apply(&op, args, |space| space)?[0])
    }
}
