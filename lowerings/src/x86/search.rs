//! Chooses the instructions that put wanted bytes into a vector register.
//!
//! The search goes backwards. Each shuffle turns the wish into wishes for its operands. Of the shuffles whose operands
//! are all simpler, the one that looks cheapest is taken. The choice depends only on a [`Problem`], whose registers are
//! numbered afresh, so it is remembered. The mover checks it each time that it is used.

use super::code::{Register, Unit, Virtual};
use super::guesses::second_set;
use super::mover::{Held, Mover, constant_units, satisfies};
use super::shuffles::{Choice, located, width};
use super::table::Table;
use super::trace::Traced;
use crate::error::CompileError;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{Arc, Mutex, PoisonError};
use truelow_semantics::x86::Class;

/// What one instruction costs. Estimates are finer than that.
const INSTRUCTION: usize = 4;

/// The most answers of one kind that are kept.
const REMEMBERED: usize = 1 << 15;

type Answers<T> = Mutex<FxHashMap<Box<[u16]>, T>>;

/// The answers so far.
#[derive(Default)]
pub struct Found {
    best: Answers<Option<Arc<Last>>>,
    /// What the cheapest single instruction costs, if one will do.
    singles: Answers<Option<usize>>,
}

struct Last {
    traced: Arc<Traced>,
    operands: SmallVec<[Vec<Unit>; 3]>,
}

/// A wish whose registers are numbered from 0, in their own order.
struct Problem<'a> {
    table: &'a Table,
    wish: Vec<Unit>,
    /// What each was called, and what it holds.
    names: SmallVec<[Virtual; 8]>,
    registers: Vec<Register>,
}

/// How hard a wish is. The search only moves to smaller ones, and one of them can always be reached.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Difficulty {
    /// Its width, if a byte must leave its 128 bits or the target cannot shuffle within them at this width.
    crossing: usize,
    /// The bytes that are not yet in a vector register.
    outside: usize,
    /// The registers that it takes from; if it crosses, their blocks of 128 bits. Constants count as one.
    sources: usize,
    is_misplaced: bool,
    has_zeros: bool,
}

impl<'a> Problem<'a> {
    fn new<'r>(table: &'a Table, wish: &[Unit], register: impl Fn(Virtual) -> &'r Register) -> Self {
        let mut names = SmallVec::<[Virtual; 8]>::new();
        for (_, name, _) in located(wish) {
            if let Err(place) = names.binary_search(&name) {
                names.insert(place, name);
            }
        }
        let renamed = |unit: &Unit| match *unit {
            Unit::At(name, low) => {
                names.binary_search(&name).map_or(Unit::Open, |it| Unit::At(Virtual(it as u32), low))
            }
            other => other,
        };
        let described = |name: &Virtual| {
            let own = register(*name);
            Register { merged: own.merged.as_ref().map(|units| units.iter().map(renamed).collect()), ..*own }
        };
        Self {
            table,
            wish: wish.iter().map(renamed).collect(),
            registers: names.iter().map(described).collect(),
            names,
        }
    }

    /// All that the search may ask of it, as numbers.
    fn key(&self) -> Vec<u16> {
        let number = |unit: &Unit| match *unit {
            Unit::Open => u16::MAX,
            Unit::Constant(byte) => 1 << 15 | u16::from(byte),
            Unit::At(register, low) => (register.0 as u16) << 9 | low,
        };
        let mut key = Vec::with_capacity(1 + self.wish.len() + 4 * self.registers.len());
        key.extend([self.wish.len() as u16].into_iter().chain(self.wish.iter().map(number)));
        for Register { class, own, settled, merged, .. } in &self.registers {
            key.extend([*class as u16, *own as u16, *settled as u16, merged.is_some().into()]);
            merged.iter().for_each(|units| key.extend(units.iter().map(number)));
        }
        key
    }

    fn remembered<T: Clone>(&self, answers: &Answers<T>, find: impl FnOnce(&Self) -> T) -> T {
        let (key, open) = (self.key(), || answers.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(answer) = open().get(&key[..]) {
            return answer.clone();
        }
        let (answer, mut answers) = (find(self), open());
        if answers.len() == REMEMBERED {
            answers.clear();
        }
        answers.insert(key.into(), answer.clone());
        answer
    }

    fn is_vector(&self, register: Virtual) -> bool {
        self.registers[register.0 as usize].class == Class::Vector
    }

    fn is_held(&self, wish: &[Unit]) -> bool {
        let first = wish.iter().find_map(|unit| unit.register());
        first.is_some_and(|first| self.is_vector(first) && self.registers[first.0 as usize].has(first, wish))
    }

    fn crosses(&self, wish: &[Unit]) -> bool {
        width(wish) > self.table.widest_bytes
            || located(wish).any(|(to, register, from)| to / 16 != from / 16 || !self.is_vector(register))
    }

    fn difficulty(&self, wish: &[Unit]) -> Difficulty {
        let (crosses, mut sources) = (self.crosses(wish), SmallVec::<[(Virtual, usize); 16]>::new());
        for (_, register, from) in located(wish) {
            let source = (register, if crosses { from / 16 } else { 0 });
            sources.extend((!sources.contains(&source)).then_some(source));
        }
        Difficulty {
            crossing: if crosses { width(wish) } else { 0 },
            outside: located(wish).filter(|(_, register, _)| !self.is_vector(*register)).count(),
            sources: sources.len() + usize::from(wish.iter().any(|unit| matches!(unit, Unit::Constant(1..)))),
            is_misplaced: located(wish).any(|(to, _, from)| to % 16 != from % 16),
            has_zeros: wish.contains(&Unit::Constant(0)),
        }
    }

    /// The list ends at the first that needs nothing else, as no later one can be cheaper.
    fn choices(&self, wish: &[Unit]) -> Vec<Choice<'a>> {
        let (own, mut choices) = (width(wish), Vec::with_capacity(32));
        let reach = located(wish).map(|(_, _, from)| (from + 1).next_power_of_two()).fold(own, usize::max);
        let is_second = second_set(wish, self.crosses(wish));
        for shuffler in self.table.shufflers() {
            // Without AVX-512 VL some come only in 512 bits.
            if shuffler.width == if shuffler.guess.crosses() { reach } else { own } {
                let earlier = choices.len();
                shuffler.choices(wish, &is_second, &mut choices);
                if choices[earlier..].iter().any(|choice| self.single_cost(choice) == Some(INSTRUCTION)) {
                    break;
                }
            }
        }
        choices
    }

    /// What it costs to have operand `index`, if that takes no search.
    fn plain_cost(&self, choice: &Choice<'_>, index: usize) -> Option<usize> {
        let (form, wish) = (&choice.traced.form, &choice.operands[index]);
        let is_constant = wish.iter().all(|unit| unit.register().is_none());
        match form.sources[index].class {
            Class::Immediate => Some(0),
            _ if wish.is_empty() => Some(0),
            Class::Vector if is_constant => Some(if form.memory == Some(index) { 1 } else { INSTRUCTION }),
            Class::Vector => self.is_held(wish).then_some(0),
            _ if located(wish).any(|(_, register, _)| self.is_vector(register)) => None,
            _ => {
                let (place, first, start) = located(wish).next()?;
                let is_ready = wish
                    .iter()
                    .enumerate()
                    .all(|(at, unit)| *unit == Unit::Open || *unit == Unit::At(first, 8 * at as u16));
                let apart =
                    located(wish).filter(|(to, register, from)| *register != first || to + start != from + place);
                Some(if is_ready { 0 } else { INSTRUCTION * (1 + 3 * apart.count()) })
            }
        }
    }

    fn single_cost(&self, choice: &Choice<'_>) -> Option<usize> {
        (0..choice.operands.len()).try_fold(INSTRUCTION, |cost, index| Some(cost + self.plain_cost(choice, index)?))
    }

    fn estimate(&self, wish: &[Unit], difficulty: Difficulty) -> usize {
        let Difficulty { crossing, outside, sources, .. } = difficulty;
        let single = (sources <= 4).then(|| {
            Problem::new(self.table, wish, |register| &self.registers[register.0 as usize])
                .remembered(&self.table.found.singles, |it| {
                    it.choices(&it.wish).iter().filter_map(|choice| it.single_cost(choice)).min()
                })
        });
        let each = match (crossing, outside) {
            (0, _) => 6,
            (16, 0) => 7,
            (16, _) => 5,
            _ => 6 + crossing / 16,
        };
        single.flatten().unwrap_or(2 + each * sources)
    }

    fn best(&self) -> Option<Arc<Last>> {
        let wish = &self.wish;
        let (choices, difficulty) = (self.choices(wish), self.difficulty(wish));
        let cost = |choice: &Choice<'_>| {
            let operand = |index: usize| {
                self.plain_cost(choice, index).or_else(|| {
                    let wish = &choice.operands[index];
                    let own = self.difficulty(wish);
                    (choice.traced.form.sources[index].class == Class::Vector && own < difficulty)
                        .then(|| self.estimate(wish, own))
                })
            };
            (0..choice.operands.len()).try_fold(INSTRUCTION, |cost, index| Some(cost + operand(index)?))
        };
        let singles = choices.iter().filter_map(|choice| Some((self.single_cost(choice)?, choice)));
        let best = singles.min_by_key(|(cost, _)| *cost).filter(|(cost, _)| *cost <= 2 * INSTRUCTION).or_else(|| {
            choices.iter().filter_map(|choice| Some((cost(choice)?, choice))).min_by_key(|(cost, _)| *cost)
        });
        best.map(|(_, Choice { traced, operands })| {
            Last { traced: Arc::clone(traced), operands: operands.clone() }.into()
        })
    }
}

impl Mover<'_> {
    /// `wish` is trimmed, and no register has it.
    pub fn shuffle(&mut self, wish: &[Unit]) -> Result<Held, CompileError> {
        let own = width(wish);
        if let Some(mut bytes) = constant_units(wish) {
            bytes.resize(own, 0);
            return Ok(self.constant(Class::Vector, bytes));
        }
        if own > 16 && wish[own / 2..].iter().all(|unit| matches!(unit, Unit::Open | Unit::Constant(0))) {
            let lower = self.fetch(Class::Vector, &wish[..own / 2])?;
            let is_done = satisfies(&lower.contents, wish);
            return Ok(if is_done { lower } else { self.apply(self.table.sized("vmovaps", own / 2)?, &[&lower]) });
        }
        let problem = Problem::new(self.table, wish, |register| &self.code[register]);
        let last = problem.remembered(&self.table.found.best, Problem::best);
        let last = last.ok_or_else(|| CompileError::unsupported("this shuffle"))?;
        let named = |unit: &Unit| {
            if let Unit::At(it, low) = *unit { Unit::At(problem.names[it.0 as usize], low) } else { *unit }
        };
        let mut operands = SmallVec::<[Held; 3]>::new();
        for (slot, wish) in last.traced.form.sources.iter().zip(&last.operands) {
            operands.push(self.operand(slot, &wish.iter().map(named).collect::<Vec<_>>())?);
        }
        Ok(self.apply(&last.traced, &operands.iter().collect::<SmallVec<[&Held; 3]>>()))
    }
}
