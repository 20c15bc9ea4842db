//! Runs a shuffle backwards: offered the bytes that are wanted in a vector register, with a guess at its immediate or
//! its indices, it gives the bytes that its operands must have.

use super::code::{Unit, Virtual};
use super::guesses::{Guess, allotted};
use super::mover::trimmed;
use super::table::Table;
use super::trace::{Origin, Traced};
use smallvec::{SmallVec, smallvec};
use std::sync::{Arc, OnceLock};
use truelow_semantics::x86::Class;

pub struct Shuffler {
    traced: Arc<Traced>,
    pub guess: Guess,
    /// The bytes of its result.
    pub width: usize,
    /// Which of its sources is the immediate.
    immediate: Option<usize>,
    /// The trace for each immediate.
    traces: OnceLock<Vec<OnceLock<Arc<[Origin]>>>>,
}

/// A last instruction, and the bytes that each of its operands must have.
pub struct Choice<'a> {
    pub traced: &'a Arc<Traced>,
    pub operands: SmallVec<[Vec<Unit>; 3]>,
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
            all.extend(firsts.map(|traced| Self {
                guess,
                width: traced.form.results[0].register_bytes(),
                immediate: traced.form.sources.iter().position(|slot| slot.class == Class::Immediate),
                traces: OnceLock::new(),
                traced,
            }));
        }
        all
    }

    /// The wishes for the operands under which a result with these origins meets `wish`.
    fn pulled(&self, wish: &[Unit], origin: impl Fn(usize) -> Origin) -> Option<Choice<'_>> {
        // For each byte of each operand, a place in the wish that it serves, or else one past any wish.
        let (mut served, mut lengths) = ([[u8::MAX; 64]; 3], [0; 3]);
        for (position, unit) in wish.iter().enumerate().filter(|(_, unit)| **unit != Unit::Open) {
            match origin(position) {
                Origin::Constant(value) if *unit == Unit::Constant(value) => {}
                Origin::From(source, low) => {
                    let (source, byte) = (usize::from(source), usize::from(low / 8));
                    let earlier = std::mem::replace(&mut served[source][byte], position as u8);
                    wish.get(usize::from(earlier)).is_none_or(|it| it == unit).then_some(())?;
                    lengths[source] = lengths[source].max(byte + 1);
                }
                _ => return None,
            }
        }
        let unit = |place: &u8| wish.get(usize::from(*place)).copied().unwrap_or(Unit::Open);
        let operand = |source: usize| served[source][..lengths[source]].iter().map(unit).collect();
        let operands = (0..self.traced.form.sources.len().min(3)).map(operand).collect();
        Some(Choice { traced: &self.traced, operands })
    }

    fn with_immediate(&self, wish: &[Unit], immediate: u8) -> Option<Choice<'_>> {
        let slot = self.immediate;
        let traces = self.traces.get_or_init(|| vec![OnceLock::new(); if slot.is_some() { 256 } else { 1 }]);
        let constant = [Unit::Constant(immediate); 4];
        let given = || std::array::from_fn::<_, 4, _>(|source| if Some(source) == slot { &constant[..] } else { &[] });
        let trace = traces[usize::from(immediate) % traces.len()]
            .get_or_init(|| self.traced.trace(&given()[..self.traced.form.sources.len()]));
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
        let index = |taken: &Option<(usize, usize)>| taken.map_or(0, |(table, lane)| table * self.width / size + lane);
        let bytes = taken.iter().flat_map(|taken| (index(taken) as u64).to_le_bytes().into_iter().take(size));
        choice.operands[0] = bytes.map(Unit::Constant).collect();
        Some(choice)
    }

    pub fn choices<'a>(&'a self, wish: &[Unit], is_second: &[bool], into: &mut Vec<Choice<'a>>) {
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
                let taken = allotted(wish, size, self.width);
                into.extend(taken.and_then(|it| {
                    self.with_indices(wish, &it.iter().map(|lane| Some((0, (*lane)?))).collect::<Vec<_>>())
                }));
            }
            Guess::TwoTables => {
                let lane = |(start, bytes): (usize, &[Unit])| {
                    let (position, _, from) = located(bytes).next().unwrap_or((0, Virtual(0), 0));
                    Some((usize::from(is_second[start + position]), from % self.width / size))
                };
                into.extend(
                    self.with_indices(wish, &(0..).step_by(size).zip(wish.chunks(size)).map(lane).collect::<Vec<_>>()),
                );
            }
            guess => into.extend(
                guess
                    .immediates(wish, is_second, self.width)
                    .into_iter()
                    .filter_map(|it| self.with_immediate(wish, it)),
            ),
        }
    }
}
