//! Chooses the instructions that put wanted bytes into a vector register.
//!
//! The search goes backwards. Each shuffle turns the demand into demands for its operands. Of the shuffles whose operands
//! are all simpler, the one that looks cheapest is taken. The choice depends only on a [`Problem`], whose registers are
//! numbered afresh, so it is remembered. The mover checks it each time that it is used.

use super::bytes::{ByteSource, Register, located, trimmed, width};
use super::guesses::Wanted;
use super::shuffles::{Choice, Choices, Shuffler};
use super::table::Table;
use super::trace::Traced;
use crate::machine::VReg;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use truelow_core::lang::Definitions;
use truelow_semantics::target::Target;
use truelow_semantics::x86::Class;

/// What one instruction costs. Estimates are finer than that.
const INSTRUCTION: usize = 4;

/// The most answers of one kind that are kept.
const REMEMBERED: usize = 1 << 15;

type Answers<T> = Mutex<FxHashMap<Box<[u16]>, T>>;

/// One target's instructions, those of them that shuffle, and the answers so far.
pub struct Shuffles {
    pub table: Table,
    /// Whether it has `pshufb`.
    moves_any_byte: bool,
    shufflers: OnceLock<Vec<Shuffler>>,
    best: Answers<Option<Arc<Last>>>,
    /// What the cheapest single instruction costs, if one will do.
    singles: Answers<Option<usize>>,
}

/// A last instruction, and what its operands must hold.
pub struct Last {
    pub traced: Arc<Traced>,
    pub operands: SmallVec<[Vec<ByteSource>; 3]>,
}

/// A demand whose registers are numbered from 0, in their own order.
struct Problem<'a> {
    shuffles: &'a Shuffles,
    demand: Vec<ByteSource>,
    /// What each was called, and what it holds.
    names: SmallVec<[VReg; 8]>,
    registers: SmallVec<[Register; 2]>,
}

/// How hard a demand is. The search only moves to smaller ones, and one of them can always be reached.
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
    /// Without `pshufb`: how many bytes matter, where they end, and how many move. Unpacking bytes lessens one of the
    /// first two, until a shift will do.
    scatter: [usize; 3],
}

/// How many stretches of neighbouring bytes a demand takes from registers.
fn runs(demand: &[ByteSource]) -> usize {
    let follows = |(to, register, from): &(usize, VReg, usize)| {
        *to > 0 && *from > 0 && demand[to - 1] == ByteSource::At(*register, 8 * (from - 1) as u16)
    };
    located(demand).filter(|byte| !follows(byte)).count()
}

impl<'a> Problem<'a> {
    fn new<'r>(shuffles: &'a Shuffles, demand: &[ByteSource], register: impl Fn(VReg) -> &'r Register) -> Self {
        let mut names = SmallVec::<[VReg; 8]>::new();
        let mut latest = None;
        for (_, name, _) in located(demand) {
            if latest.replace(name) != Some(name)
                && let Err(place) = names.binary_search(&name)
            {
                names.insert(place, name);
            }
        }
        let known = &names[..];
        let renamed = |unit: &ByteSource| match *unit {
            ByteSource::At(name, low) => known
                .iter()
                .position(|it| *it == name)
                .map_or(ByteSource::Open, |it| ByteSource::At(VReg(it as u32), low)),
            other => other,
        };
        let described = |name: &VReg| {
            let own = register(*name);
            Register { merged: own.merged.as_ref().map(|units| units.iter().map(renamed).collect()), ..*own }
        };
        Self {
            shuffles,
            demand: demand.iter().map(renamed).collect(),
            registers: names.iter().map(described).collect(),
            names,
        }
    }

    /// All that the search may ask of it, as numbers.
    fn key(&self) -> Vec<u16> {
        let number = |unit: &ByteSource| match *unit {
            ByteSource::Open => u16::MAX,
            ByteSource::Constant(byte) => 1 << 15 | u16::from(byte),
            ByteSource::At(register, low) => (register.0 as u16) << 9 | low,
        };
        let mut key = Vec::with_capacity(1 + self.demand.len() + 4 * self.registers.len());
        key.push(self.demand.len() as u16);
        key.extend(self.demand.iter().map(number));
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

    fn is_vector(&self, register: VReg) -> bool {
        self.registers[register.0 as usize].class == Class::Vector
    }

    fn is_held(&self, demand: &[ByteSource]) -> bool {
        let first = demand.iter().find_map(|unit| unit.register());
        first.is_some_and(|first| self.is_vector(first) && self.registers[first.0 as usize].has(first, demand))
    }

    fn crosses(&self, demand: &[ByteSource]) -> bool {
        width(demand) > self.shuffles.table.widest_bytes
            || located(demand).any(|(to, register, from)| to / 16 != from / 16 || !self.is_vector(register))
    }

    fn difficulty(&self, demand: &[ByteSource]) -> Difficulty {
        let (crosses, mut sources) = (self.crosses(demand), SmallVec::<[(VReg, usize); 16]>::new());
        let (mut latest, mut outside, mut is_misplaced) = (None, 0, false);
        for (to, register, from) in located(demand) {
            let source = (register, if crosses { from / 16 } else { 0 });
            if latest.replace(source) != Some(source) && !sources.contains(&source) {
                sources.push(source);
            }
            outside += usize::from(!self.is_vector(register));
            is_misplaced |= to % 16 != from % 16;
        }
        Difficulty {
            crossing: if crosses { width(demand) } else { 0 },
            outside,
            sources: sources.len() + usize::from(demand.iter().any(|unit| matches!(unit, ByteSource::Constant(1..)))),
            is_misplaced,
            has_zeros: demand.contains(&ByteSource::Constant(0)),
            scatter: match self.shuffles.moves_any_byte {
                true => [0; 3],
                false => [
                    demand.iter().filter(|unit| **unit != ByteSource::Open).count(),
                    trimmed(demand).len(),
                    located(demand).filter(|(to, _, from)| to != from).count(),
                ],
            },
        }
    }

    /// The list ends at the first that needs nothing else, as no later one can be cheaper.
    /// With `wants_singles` it may lack those that have no [`Self::single_cost`].
    fn choices(&self, wants_singles: bool) -> Choices<'a> {
        let (demand, own) = (&self.demand[..], width(&self.demand));
        let mut choices = Choices::new(own, wants_singles && self.registers.iter().all(|it| it.merged.is_none()));
        let reach = located(demand).map(|(_, _, from)| (from + 1).next_power_of_two()).fold(own, usize::max);
        let wanted = Wanted::new(demand, self.crosses(demand), |register| self.is_vector(register));
        for shuffler in self.shuffles.shufflers.get_or_init(|| Shuffler::all(&self.shuffles.table)) {
            // Without AVX-512 VL some come only in 512 bits.
            if shuffler.width == if shuffler.guess.crosses() { reach } else { own } {
                let earlier = choices.all.len();
                shuffler.choices(&wanted, &mut choices);
                if choices.all[earlier..].iter().any(|choice| self.single_cost(&choices, choice) == Some(INSTRUCTION)) {
                    break;
                }
            }
        }
        choices
    }

    /// What it costs to have operand `index`, if that takes no search.
    fn plain_cost(&self, choice: &Choice<'_>, index: usize, demand: &[ByteSource]) -> Option<usize> {
        let form = &choice.traced.form;
        let is_constant = || demand.iter().all(|unit| unit.register().is_none());
        match form.sources[index].class {
            Class::Immediate => Some(0),
            _ if demand.is_empty() => Some(0),
            Class::Vector if is_constant() => Some(if form.memory == Some(index) { 1 } else { INSTRUCTION }),
            Class::Vector => self.is_held(demand).then_some(0),
            _ if located(demand).any(|(_, register, _)| self.is_vector(register)) => None,
            _ => {
                let (place, first, start) = located(demand).next()?;
                let is_ready = demand
                    .iter()
                    .enumerate()
                    .all(|(at, unit)| *unit == ByteSource::Open || *unit == ByteSource::At(first, 8 * at as u16));
                let apart =
                    located(demand).filter(|(to, register, from)| *register != first || to + start != from + place);
                Some(if is_ready { 0 } else { INSTRUCTION * (1 + 3 * apart.count()) })
            }
        }
    }

    fn single_cost(&self, choices: &Choices<'_>, choice: &Choice<'_>) -> Option<usize> {
        let add = |cost: usize, (index, demand)| Some(cost + self.plain_cost(choice, index, demand)?);
        choices.operands(choice).enumerate().try_fold(INSTRUCTION, add)
    }

    /// No one shuffle meets such a demand, unless a register holds merged lanes of another.
    fn needs_three_vectors(&self, demand: &[ByteSource]) -> bool {
        let mut vectors = SmallVec::<[VReg; 4]>::new();
        for (_, register, _) in located(demand) {
            if !vectors.contains(&register) && self.is_vector(register) {
                vectors.push(register);
            }
        }
        vectors.len() > 2 && vectors.iter().all(|register| self.registers[register.index()].merged.is_none())
    }

    fn estimate(&self, demand: &[ByteSource], difficulty: Difficulty) -> usize {
        let Difficulty { crossing, outside, sources, .. } = difficulty;
        let single = (sources <= 4 && !self.needs_three_vectors(demand)).then(|| {
            Problem::new(self.shuffles, demand, |register| &self.registers[register.0 as usize]).remembered(
                &self.shuffles.singles,
                |it| {
                    let choices = it.choices(true);
                    choices.all.iter().filter_map(|choice| it.single_cost(&choices, choice)).min()
                },
            )
        });
        let each = match (crossing, outside) {
            (0, _) => 6,
            (16, 0) => 7,
            (16, _) => 5,
            _ => 6 + crossing / 16,
        };
        single.flatten().unwrap_or_else(|| match self.shuffles.moves_any_byte {
            true => 2 + each * sources,
            false => (each * sources).max(2 * INSTRUCTION) + 3 * runs(demand).saturating_sub(sources),
        })
    }

    /// The estimated cost of a choice whose operands are simpler than `difficulty`, if it is less than `bound`.
    fn cost_below(
        &self,
        choices: &Choices<'_>,
        choice: &Choice<'_>,
        difficulty: Difficulty,
        bound: usize,
    ) -> Option<usize> {
        let (mut cost, mut searched) = (INSTRUCTION, SmallVec::<[_; 3]>::new());
        for (index, demand) in choices.operands(choice).enumerate() {
            if let Some(plain) = self.plain_cost(choice, index, demand) {
                cost += plain;
                continue;
            }
            let own = self.difficulty(demand);
            if choice.traced.form.sources[index].class != Class::Vector || own >= difficulty {
                return None;
            }
            searched.push((demand, own));
            cost += INSTRUCTION;
        }
        // Estimates take long, and none is below the one instruction that has been counted for it.
        for (demand, own) in searched {
            if cost >= bound {
                break;
            }
            cost += self.estimate(demand, own) - INSTRUCTION;
        }
        (cost < bound).then_some(cost)
    }

    fn best(&self) -> Option<Arc<Last>> {
        let last = |choices: &Choices<'_>, choice: &Choice<'_>| {
            Last { traced: choice.traced.clone(), operands: choices.operands(choice).map(Vec::from).collect() }.into()
        };
        let choices = self.choices(true);
        let singles = choices.all.iter().filter_map(|choice| Some((self.single_cost(&choices, choice)?, choice)));
        if let Some((_, single)) = singles.min_by_key(|(cost, _)| *cost).filter(|(cost, _)| *cost <= 2 * INSTRUCTION) {
            return Some(last(&choices, single));
        }
        let (choices, difficulty, mut best) = (self.choices(false), self.difficulty(&self.demand), None);
        for choice in &choices.all {
            let bound = best.map_or(usize::MAX, |(cost, _)| cost);
            if let Some(cost) = self.cost_below(&choices, choice, difficulty, bound) {
                best = Some((cost, choice));
            }
        }
        best.map(|(_, choice)| last(&choices, choice))
    }
}

impl Shuffles {
    /// `definitions` extend the built-in ones.
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let table = Table::new(definitions, target);
        Self {
            table,
            moves_any_byte: target.has("ssse3"),
            shufflers: OnceLock::new(),
            best: Answers::default(),
            singles: Answers::default(),
        }
    }

    /// The best way to end for `demand`, given what each register holds.
    pub fn last<'r>(&self, demand: &[ByteSource], register: impl Fn(VReg) -> &'r Register) -> Option<Last> {
        let problem = Problem::new(self, demand, register);
        let last = problem.remembered(&self.best, Problem::best)?;
        let names = &problem.names[..];
        let named = |unit: &ByteSource| match *unit {
            ByteSource::At(it, low) => ByteSource::At(names[it.index()], low),
            other => other,
        };
        let operands = last.operands.iter().map(|demand| demand.iter().map(named).collect()).collect();
        Some(Last { traced: last.traced.clone(), operands })
    }
}
