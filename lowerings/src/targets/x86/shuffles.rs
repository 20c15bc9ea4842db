//! Runs a shuffle backwards: offered the bytes that are wanted in a vector register, with a guess at its immediate or
//! its indices, it gives the bytes that its operands must have.

use super::bytes::{ByteSource, located};
use super::guesses::{Guess, Wanted, allotted};
use super::table::Table;
use super::trace::{Origin, Traced};
use crate::machine::VReg;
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
    pub operands: SmallVec<[Vec<ByteSource>; 3]>,
}

impl Shuffler {
    pub fn all(table: &Table) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for (name, guess) in Guess::by_instruction(table.target.has("sse41")) {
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

    /// The demands for the operands under which a result with these origins meets `demand`.
    fn pulled(&self, demand: &[ByteSource], origin: impl Fn(usize) -> Origin) -> Option<Choice<'_>> {
        // For each byte of each operand, a place in the demand that it serves, or else one past any demand.
        let (mut served, mut lengths) = ([[u8::MAX; 64]; 3], [0; 3]);
        for (position, unit) in demand.iter().enumerate().filter(|(_, unit)| **unit != ByteSource::Open) {
            match origin(position) {
                Origin::Constant(value) if *unit == ByteSource::Constant(value) => {}
                Origin::From(source, low) => {
                    let (source, byte) = (usize::from(source), usize::from(low / 8));
                    let earlier = std::mem::replace(&mut served[source][byte], position as u8);
                    if demand.get(usize::from(earlier)).is_some_and(|it| it != unit) {
                        return None;
                    }
                    lengths[source] = lengths[source].max(byte + 1);
                }
                _ => return None,
            }
        }
        let unit = |place: &u8| demand.get(usize::from(*place)).copied().unwrap_or(ByteSource::Open);
        let mut operands = SmallVec::new();
        for (served, length) in served.iter().zip(lengths).take(self.traced.form.sources.len()) {
            operands.push(served[..length].iter().map(unit).collect());
        }
        Some(Choice { traced: &self.traced, operands })
    }

    fn with_immediate(&self, demand: &[ByteSource], immediate: u8) -> Option<Choice<'_>> {
        let slot = self.immediate;
        let traces = self.traces.get_or_init(|| vec![OnceLock::new(); if slot.is_some() { 256 } else { 1 }]);
        let constant = [ByteSource::Constant(immediate); 4];
        let given = || std::array::from_fn::<_, 4, _>(|source| if Some(source) == slot { &constant[..] } else { &[] });
        let trace = traces[usize::from(immediate) % traces.len()]
            .get_or_init(|| self.traced.trace(&given()[..self.traced.form.sources.len()]));
        let mut choice = self.pulled(demand, |position| trace.get(position).copied().unwrap_or(Origin::Unknown))?;
        if let Some(slot) = slot {
            choice.operands[slot] = vec![ByteSource::Constant(immediate)];
        }
        Some(choice)
    }

    /// A shuffle by indices, where `taken` has for each lane its table and its place there.
    fn with_indices(&self, demand: &[ByteSource], taken: &[Option<(usize, usize)>]) -> Option<Choice<'_>> {
        let size = self.traced.form.results[0].lane as usize / 8;
        let origin = |position: usize| match taken[position / size] {
            Some((table, lane)) => Origin::From(1 + table as u8, 8 * (lane * size + position % size) as u16),
            None => Origin::Unknown,
        };
        let mut choice = self.pulled(demand, origin)?;
        let index = |taken: &Option<(usize, usize)>| taken.map_or(0, |(table, lane)| table * self.width / size + lane);
        let bytes = taken.iter().flat_map(|taken| (index(taken) as u64).to_le_bytes().into_iter().take(size));
        choice.operands[0] = bytes.map(ByteSource::Constant).collect();
        Some(choice)
    }

    pub fn choices<'a>(&'a self, wanted: &Wanted<'_>, into: &mut Vec<Choice<'a>>) {
        let Wanted { demand, is_second, .. } = wanted;
        let size = self.traced.form.results[0].lane as usize / 8;
        match self.guess {
            Guess::Bytes => {
                let control =
                    |unit: &ByteSource| if let ByteSource::At(_, low) = unit { (low / 8 % 16) as u8 } else { 0x80 };
                let origin = |position: usize| match control(&demand[position]) {
                    0x80 => Origin::Constant(0),
                    index => Origin::From(0, 8 * (position as u16 / 16 * 16 + u16::from(index))),
                };
                let controls = demand.iter().map(control).map(ByteSource::Constant).collect();
                into.extend(self.pulled(demand, origin).map(|mut choice| {
                    choice.operands[1] = controls;
                    choice
                }));
            }
            Guess::Or => {
                let side = |wanted: bool| {
                    let kept = |(unit, is_second): (&ByteSource, &bool)| {
                        if *unit == ByteSource::Open || *is_second == wanted { *unit } else { ByteSource::Constant(0) }
                    };
                    demand.iter().zip(is_second).map(kept).collect()
                };
                into.push(Choice { traced: &self.traced, operands: smallvec![side(false), side(true)] });
            }
            Guess::And => {
                let is_zero = |unit: &ByteSource| *unit == ByteSource::Constant(0);
                let kept = demand.iter().map(|unit| if is_zero(unit) { ByteSource::Open } else { *unit });
                let mask = demand.iter().map(|unit| ByteSource::Constant(if is_zero(unit) { 0 } else { 0xff }));
                into.push(Choice { traced: &self.traced, operands: smallvec![kept.collect(), mask.collect()] });
            }
            Guess::Permute => {
                let taken = allotted(demand, size, self.width);
                into.extend(taken.and_then(|it| {
                    self.with_indices(demand, &it.iter().map(|lane| Some((0, (*lane)?))).collect::<Vec<_>>())
                }));
            }
            Guess::TwoTables => {
                let lane = |(start, bytes): (usize, &[ByteSource])| {
                    let (position, _, from) = located(bytes).next().unwrap_or((0, VReg(0), 0));
                    Some((usize::from(is_second[start + position]), from % self.width / size))
                };
                into.extend(
                    self.with_indices(
                        demand,
                        &(0..).step_by(size).zip(demand.chunks(size)).map(lane).collect::<Vec<_>>(),
                    ),
                );
            }
            guess => {
                for immediate in &guess.immediates(wanted, self.width) {
                    if let Some(choice) = self.with_immediate(demand, *immediate) {
                        into.push(choice);
                    }
                }
            }
        }
    }
}
