//! Chooses the instructions that put wanted bytes into a vector register.
//!
//! The search goes backwards. Each shuffle is offered the wish with a guess at its immediate or its indices, which
//! turns it into wishes for its operands. Of the shuffles whose operands are all simpler, the one that looks cheapest
//! is taken.

use super::code::{Unit, Virtual};
use super::guesses::{Guess, allotted, second_set};
use super::mover::{Held, Mover, constant_units, satisfies, trimmed};
use super::table::Table;
use super::trace::{Origin, Traced};
use crate::error::CompileError;
use smallvec::{SmallVec, smallvec};
use std::sync::{Arc, OnceLock};
use truelow_semantics::x86::Class;

/// What one instruction costs. Estimates are finer than that.
const INSTRUCTION: usize = 4;

pub struct Shuffler {
    traced: Arc<Traced>,
    guess: Guess,
    /// The trace for each immediate.
    traces: Vec<OnceLock<Arc<[Origin]>>>,
}

/// A last instruction, and the bytes that each of its operands must have.
struct Choice<'a> {
    traced: &'a Traced,
    operands: SmallVec<[Vec<Unit>; 3]>,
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

pub fn width(wish: &[Unit]) -> usize {
    trimmed(wish).len().next_power_of_two().max(16)
}

/// Each byte that is in a register: its place in the wish, the register, and its place there.
pub fn located(wish: &[Unit]) -> impl DoubleEndedIterator<Item = (usize, Virtual, usize)> + Clone {
    wish.iter().enumerate().filter_map(|(position, unit)| match unit {
        Unit::At(register, low) => Some((position, *register, usize::from(low / 8))),
        _ => None,
    })
}

impl Shuffler {
    pub fn all(table: &Table) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for (name, guess) in Guess::by_instruction() {
            let forms = table.named(&name);
            let firsts = forms.chunk_by(|a, b| a.form.lanes == b.form.lanes).map(|alike| alike[0].clone());
            let count = if guess == Guess::Fixed { 1 } else { 256 };
            all.extend(firsts.map(|traced| Self { traced, guess, traces: vec![OnceLock::new(); count] }));
        }
        all
    }

    fn width(&self) -> usize {
        self.traced.form.results[0].register_bytes()
    }

    /// The wishes for the operands under which a result with these origins meets `wish`.
    fn pulled(&self, wish: &[Unit], origin: impl Fn(usize) -> Origin) -> Option<Choice<'_>> {
        let mut operands = [[Unit::Open; 64]; 3];
        for (position, unit) in wish.iter().enumerate().filter(|(_, unit)| **unit != Unit::Open) {
            match origin(position) {
                Origin::Constant(value) if *unit == Unit::Constant(value) => {}
                Origin::From(source, low) => {
                    let earlier = std::mem::replace(&mut operands[usize::from(source)][usize::from(low / 8)], *unit);
                    (earlier == Unit::Open || earlier == *unit).then_some(())?;
                }
                _ => return None,
            }
        }
        let operands = operands.iter().take(self.traced.form.sources.len()).map(|it| trimmed(it).to_vec()).collect();
        Some(Choice { traced: &self.traced, operands })
    }

    fn with_immediate(&self, wish: &[Unit], immediate: u8) -> Option<Choice<'_>> {
        let slot = self.traced.form.sources.iter().position(|slot| slot.class == Class::Immediate);
        let given = |source, _| if Some(source) == slot { Unit::Constant(immediate) } else { Unit::Open };
        let trace = self.traces[usize::from(immediate)].get_or_init(|| self.traced.trace(given));
        let mut choice = self.pulled(wish, |position| trace.get(position).copied().unwrap_or(Origin::Unknown))?;
        slot.into_iter().for_each(|slot| choice.operands[slot] = vec![Unit::Constant(immediate)]);
        Some(choice)
    }

    /// A shuffle by indices, where `taken` has for each lane its table and its place there.
    fn with_indices(&self, wish: &[Unit], taken: &[Option<(usize, usize)>]) -> Option<Choice<'_>> {
        let size = self.traced.form.results[0].lane as usize / 8;
        let origin = |position: usize| match taken[position / size] {
            Some((table, lane)) => Origin::From(1 + table as u8, 8 * (lane * size + position % size) as u16),
            None => Origin::Unknown,
        };
        let mut choice = self.pulled(wish, origin)?;
        let index =
            |taken: &Option<(usize, usize)>| taken.map_or(0, |(table, lane)| table * self.width() / size + lane);
        let bytes = taken.iter().flat_map(|taken| (index(taken) as u64).to_le_bytes().into_iter().take(size));
        choice.operands[0] = bytes.map(Unit::Constant).collect();
        Some(choice)
    }

    fn choices<'a>(&'a self, wish: &[Unit], is_second: &[bool], into: &mut Vec<Choice<'a>>) {
        let size = self.traced.form.results[0].lane as usize / 8;
        match self.guess {
            Guess::Bytes => {
                let control = |unit: &Unit| if let Unit::At(_, low) = unit { (low / 8 % 16) as u8 } else { 0x80 };
                let origin = |position: usize| match control(&wish[position]) {
                    0x80 => Origin::Constant(0),
                    index => Origin::From(0, 8 * (position as u16 / 16 * 16 + u16::from(index))),
                };
                let controls = wish.iter().map(control).map(Unit::Constant).collect();
                into.extend(self.pulled(wish, origin).map(|mut choice| {
                    choice.operands[1] = controls;
                    choice
                }));
            }
            Guess::Or => {
                let side = |wanted: bool| {
                    let kept = |(unit, is_second): (&Unit, &bool)| {
                        if *unit == Unit::Open || *is_second == wanted { *unit } else { Unit::Constant(0) }
                    };
                    wish.iter().zip(is_second).map(kept).collect()
                };
                into.push(Choice { traced: &self.traced, operands: smallvec![side(false), side(true)] });
            }
            Guess::Permute => {
                let taken = allotted(wish, size, self.width());
                into.extend(taken.and_then(|it| {
                    self.with_indices(wish, &it.iter().map(|lane| Some((0, (*lane)?))).collect::<Vec<_>>())
                }));
            }
            Guess::TwoTables => {
                let lane = |(start, bytes): (usize, &[Unit])| {
                    let (position, _, from) = located(bytes).next().unwrap_or((0, Virtual(0), 0));
                    Some((usize::from(is_second[start + position]), from % self.width() / size))
                };
                into.extend(
                    self.with_indices(wish, &(0..).step_by(size).zip(wish.chunks(size)).map(lane).collect::<Vec<_>>()),
                );
            }
            guess => into.extend(
                guess
                    .immediates(wish, is_second, self.width())
                    .into_iter()
                    .filter_map(|it| self.with_immediate(wish, it)),
            ),
        }
    }
}

impl<'a> Mover<'a> {
    fn is_vector(&self, register: Virtual) -> bool {
        self.code[register].class == Class::Vector
    }

    /// The widest vectors whose bytes the target can shuffle.
    fn widest_bytes(&self) -> usize {
        let target = &self.table.target;
        16 << (u32::from(target.has("avx2")) + u32::from(target.has("avx512bw")))
    }

    fn crosses(&self, wish: &[Unit]) -> bool {
        width(wish) > self.widest_bytes()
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

    fn choices(&self, wish: &[Unit]) -> Vec<Choice<'a>> {
        let (own, mut choices) = (width(wish), Vec::new());
        let reach = located(wish).map(|(_, _, from)| (from + 1).next_power_of_two()).fold(own, usize::max);
        let is_second = second_set(wish, self.crosses(wish));
        for shuffler in self.table.shufflers() {
            // Without AVX-512 VL some come only in 512 bits.
            if shuffler.width() == if shuffler.guess.crosses() { reach } else { own } {
                shuffler.choices(wish, &is_second, &mut choices);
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
            Class::Vector => self.holder(Class::Vector, wish).map(|_| 0),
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
        let single =
            (sources <= 4).then(|| self.choices(wish).iter().filter_map(|choice| self.single_cost(choice)).min());
        let each = match (crossing, outside) {
            (0, _) => 6,
            (16, 0) => 7,
            (16, _) => 5,
            _ => 6 + crossing / 16,
        };
        single.flatten().unwrap_or(2 + each * sources)
    }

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
        let (_, Choice { traced, operands }) = best.ok_or_else(|| CompileError::unsupported("this shuffle"))?;
        let operands = traced.form.sources.iter().zip(operands).map(|(slot, wish)| self.operand(slot, wish));
        let operands: SmallVec<[Held; 3]> = operands.collect::<Result<_, _>>()?;
        Ok(self.apply(traced, &operands.iter().collect::<SmallVec<[&Held; 3]>>()))
    }
}
