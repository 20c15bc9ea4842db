//! Runs a shuffle backwards: offered the bytes that are wanted in a vector register, with a guess at its immediate or
//! its indices, it gives the bytes that its operands must have.

use super::bytes::{ByteSource, located};
use super::guesses::{Guess, Wanted, allotted};
use super::table::Table;
use super::trace::{Origin, Traced};
use crate::machine::VReg;
use std::ops::Range;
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

/// A last instruction, and where the bytes that each of its operands must have are among those of its [`Choices`].
pub struct Choice<'a> {
    pub traced: &'a Arc<Traced>,
    operands: [Range<usize>; 3],
}

/// The ways to meet a demand. There are many, so they share one list of bytes.
pub struct Choices<'a> {
    pub all: Vec<Choice<'a>>,
    units: Vec<ByteSource>,
    /// Only those are wanted whose vector operands need no byte moved.
    are_direct: bool,
}

impl<'a> Choices<'a> {
    pub fn new(width: usize, are_direct: bool) -> Self {
        Self { all: Vec::with_capacity(32), units: Vec::with_capacity(32 * width), are_direct }
    }

    /// The demand for each operand of one of them.
    pub fn operands(&self, choice: &Choice<'_>) -> impl Iterator<Item = &[ByteSource]> {
        choice.operands.iter().take(choice.traced.form.sources.len()).map(|range| &self.units[range.clone()])
    }

    /// Adds one that demands nothing yet.
    fn add(&mut self, traced: &'a Arc<Traced>) {
        self.all.push(Choice { traced, operands: [0..0, 0..0, 0..0] });
    }

    /// Sets the demand for an operand of the latest.
    fn demand(&mut self, operand: usize, units: impl IntoIterator<Item = ByteSource>) {
        let start = self.units.len();
        self.units.extend(units);
        self.all.last_mut().expect("one has been added").operands[operand] = start..self.units.len();
    }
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

    /// Adds the choice under which a result with these origins meets `demand`, and says whether there is one.
    fn pull<'a>(&'a self, demand: &[ByteSource], origin: impl Fn(usize) -> Origin, into: &mut Choices<'a>) -> bool {
        let is_direct = |(position, unit): (usize, &ByteSource)| match (*unit, origin(position)) {
            (ByteSource::At(_, own), Origin::From(source, low)) => {
                own / 8 == low / 8 || self.traced.form.sources[usize::from(source)].class != Class::Vector
            }
            (unit, _) => unit.register().is_none(),
        };
        if into.are_direct && !demand.iter().enumerate().all(is_direct) {
            return false;
        }
        // For each byte of each operand, a place in the demand that it serves, or else one past any demand.
        let (mut served, mut lengths) = ([[u8::MAX; 64]; 3], [0; 3]);
        for (position, unit) in demand.iter().enumerate().filter(|(_, unit)| **unit != ByteSource::Open) {
            match origin(position) {
                Origin::Constant(value) if *unit == ByteSource::Constant(value) => {}
                Origin::From(source, low) => {
                    let (source, byte) = (usize::from(source), usize::from(low / 8));
                    let earlier = std::mem::replace(&mut served[source][byte], position as u8);
                    if demand.get(usize::from(earlier)).is_some_and(|it| it != unit) {
                        return false;
                    }
                    lengths[source] = lengths[source].max(byte + 1);
                }
                _ => return false,
            }
        }
        into.add(&self.traced);
        for (source, length) in lengths.into_iter().enumerate().filter(|(_, length)| *length > 0) {
            let unit = |place: &u8| demand.get(usize::from(*place)).copied().unwrap_or(ByteSource::Open);
            into.demand(source, served[source][..length].iter().map(unit));
        }
        true
    }

    fn with_immediate<'a>(&'a self, demand: &[ByteSource], immediate: u8, into: &mut Choices<'a>) {
        let slot = self.immediate;
        let traces = self.traces.get_or_init(|| vec![OnceLock::new(); if slot.is_some() { 256 } else { 1 }]);
        let constant = [ByteSource::Constant(immediate); 4];
        let given = || std::array::from_fn::<_, 4, _>(|source| if Some(source) == slot { &constant[..] } else { &[] });
        let trace = traces[slot.map_or(0, |_| immediate.into())]
            .get_or_init(|| self.traced.trace(&given()[..self.traced.form.sources.len()]));
        if self.pull(demand, |position| trace.get(position).copied().unwrap_or(Origin::Unknown), into)
            && let Some(slot) = slot
        {
            into.demand(slot, [ByteSource::Constant(immediate)]);
        }
    }

    /// A shuffle by indices, where `taken` has for each lane its table and its place there.
    fn with_indices<'a>(&'a self, demand: &[ByteSource], taken: &[Option<(usize, usize)>], into: &mut Choices<'a>) {
        let size = self.traced.form.results[0].lane as usize / 8;
        let origin = |position: usize| match taken[position / size] {
            Some((table, lane)) => Origin::From(1 + table as u8, 8 * (lane * size + position % size) as u16),
            None => Origin::Unknown,
        };
        let index = |taken: &Option<(usize, usize)>| taken.map_or(0, |(table, lane)| table * self.width / size + lane);
        if self.pull(demand, origin, into) {
            let bytes = taken.iter().flat_map(|taken| (index(taken) as u64).to_le_bytes().into_iter().take(size));
            into.demand(0, bytes.map(ByteSource::Constant));
        }
    }

    pub fn choices<'a>(&'a self, wanted: &Wanted<'_>, into: &mut Choices<'a>) {
        let Wanted { demand, is_second, .. } = wanted;
        let size = || self.traced.form.results[0].lane as usize / 8;
        match self.guess {
            Guess::Fixed => self.with_immediate(demand, 0, into),
            Guess::Bytes => {
                let control =
                    |unit: &ByteSource| if let ByteSource::At(_, low) = unit { (low / 8 % 16) as u8 } else { 0x80 };
                let origin = |position: usize| match control(&demand[position]) {
                    0x80 => Origin::Constant(0),
                    index => Origin::From(0, 8 * (position as u16 / 16 * 16 + u16::from(index))),
                };
                if self.pull(demand, origin, into) {
                    into.demand(1, demand.iter().map(control).map(ByteSource::Constant));
                }
            }
            Guess::Or => {
                into.add(&self.traced);
                for wanted in [false, true] {
                    let kept = |(unit, is_second): (&ByteSource, &bool)| {
                        if *unit == ByteSource::Open || *is_second == wanted { *unit } else { ByteSource::Constant(0) }
                    };
                    into.demand(wanted.into(), demand.iter().zip(is_second).map(kept));
                }
            }
            Guess::And => {
                let is_zero = |unit: &ByteSource| *unit == ByteSource::Constant(0);
                into.add(&self.traced);
                into.demand(0, demand.iter().map(|unit| if is_zero(unit) { ByteSource::Open } else { *unit }));
                into.demand(1, demand.iter().map(|unit| ByteSource::Constant(if is_zero(unit) { 0 } else { 0xff })));
            }
            Guess::Permute => {
                if let Some(taken) = allotted(demand, size(), self.width) {
                    self.with_indices(demand, &taken.iter().map(|lane| Some((0, (*lane)?))).collect::<Vec<_>>(), into);
                }
            }
            Guess::TwoTables => {
                let lane = |(start, bytes): (usize, &[ByteSource])| {
                    let (position, _, from) = located(bytes).next().unwrap_or((0, VReg(0), 0));
                    Some((usize::from(is_second[start + position]), from % self.width / size()))
                };
                let taken: Vec<_> = (0..).step_by(size()).zip(demand.chunks(size())).map(lane).collect();
                self.with_indices(demand, &taken, into);
            }
            guess if into.are_direct && !guess.may_be_direct(wanted) => {}
            guess => {
                for immediate in &guess.immediates(wanted, self.width) {
                    self.with_immediate(demand, *immediate, into);
                }
            }
        }
    }
}
