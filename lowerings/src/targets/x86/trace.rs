//! Where each unit of an instruction's result comes from, found by running its definition on [`Wires`].
//!
//! This is the only source of what the shuffles and moves are known to do.

use super::bytes::{ByteSource, unit_bits};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::{Arc, PoisonError, RwLock};
use truelow_core::term::Domain;
use truelow_core::term::wires::{Bundle, Run, Wire, Wires};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::form::{Form, Slot};

const SOURCE_BITS: u32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Unknown,
    Constant(u8),
    /// What starts at this bit of this source.
    From(u8, u16),
}

/// The units of the sources that are constants: the source, the unit's place there, and its value.
type Constants = [(u8, u16, u8)];

/// A form, with the traces that have been asked of it.
pub struct Traced {
    pub form: Arc<Form>,
    known: RwLock<FxHashMap<Box<Constants>, Arc<[Origin]>>>,
}

/// An immediate is given as bytes.
fn slot_unit(slot: &Slot) -> u32 {
    if slot.class == Class::Immediate { 8 } else { unit_bits(slot.class) }
}

/// That of each unit of `size` bits.
fn origins(bundle: &Bundle, size: u32) -> Arc<[Origin]> {
    let (mut origins, mut start) = (vec![Origin::Constant(0); Wires.width_of(bundle).div_ceil(size) as usize], 0);
    for run in bundle.runs().iter() {
        let end = start + run.width;
        for unit in (start / size..end.div_ceil(size)).filter(|_| run.first != Wire::Zero) {
            let (low, origin) = (unit * size, &mut origins[unit as usize]);
            let bits = start.max(low) - low..end.min(low + size) - low;
            *origin = match (run.wire(low.saturating_sub(start)), *origin) {
                (Wire::One, Origin::Constant(value)) => Origin::Constant(bits.fold(value, |all, bit| all | 1 << bit)),
                (Wire::Input(first), _) if bits == (0..size) && first % size == 0 => {
                    Origin::From((first / SOURCE_BITS) as u8, (first % SOURCE_BITS) as u16)
                }
                _ => Origin::Unknown,
            };
        }
        start = end;
    }
    origins.into()
}

impl Traced {
    pub fn new(form: Arc<Form>) -> Self {
        Self { form, known: RwLock::default() }
    }

    fn units(&self, source: usize) -> usize {
        let slot = &self.form.sources[source];
        let bits = if self.form.merged == Some(source) { 128 } else { slot.bits };
        bits.div_ceil(slot_unit(slot)) as usize
    }

    /// The trace when the sources have the constants that these have.
    pub fn trace(&self, sources: &[&[ByteSource]]) -> Arc<[Origin]> {
        let mut constants = SmallVec::<[_; 64]>::new();
        for (source, units) in sources.iter().enumerate() {
            for (at, unit) in units.iter().take(self.units(source)).enumerate() {
                if let ByteSource::Constant(value) = unit {
                    constants.push((source as u8, at as u16, *value));
                }
            }
        }
        if let Some(trace) = self.known.read().unwrap_or_else(PoisonError::into_inner).get(&constants[..]) {
            return trace.clone();
        }
        let trace = self.run(&constants);
        self.known.write().unwrap_or_else(PoisonError::into_inner).entry(constants[..].into()).or_insert(trace).clone()
    }

    fn run(&self, constants: &Constants) -> Arc<[Origin]> {
        let form = &*self.form;
        let bundle = |(source, slot): (usize, &Slot)| {
            let first = source as u32 * SOURCE_BITS;
            if constants.iter().all(|(of, ..)| usize::from(*of) != source) {
                return Bundle::Run(Run {
                    first: Wire::Input(first),
                    width: self.units(source) as u32 * slot_unit(slot),
                });
            }
            let (mut own, size) = (vec![None; self.units(source)], slot_unit(slot));
            let given = constants.iter().filter(|(of, ..)| usize::from(*of) == source);
            given.for_each(|(_, at, value)| own[usize::from(*at)] = Some(*value));
            let mut runs = Vec::with_capacity(own.len());
            for (unit, low) in own.iter().zip((first..).step_by(size as usize)) {
                match unit {
                    Some(value) => runs.extend(Run::of_byte(*value, size)),
                    None => runs.push(Run { first: Wire::Input(low), width: size }),
                }
            }
            Bundle::new(runs)
        };
        let sources: SmallVec<[Bundle; 5]> = form.sources.iter().enumerate().map(bundle).collect();
        let result = &form.apply(&mut Wires, &sources, None, &mut |_, _, width| Bundle::unknown(width)).results[0];
        origins(&form.filled(&mut Wires, &form.results[0], result, &sources), unit_bits(form.results[0].class))
    }

    /// What the result holds, given what the sources hold.
    pub fn contents(&self, sources: &[&[ByteSource]]) -> Rc<[ByteSource]> {
        let wants_bytes = unit_bits(self.form.results[0].class) == 8;
        let has_bytes: [bool; 5] =
            std::array::from_fn(|at| self.form.sources.get(at).is_some_and(|it| slot_unit(it) == 8));
        let content = |origin: &Origin| match *origin {
            Origin::Unknown => ByteSource::Open,
            Origin::Constant(value) => ByteSource::Constant(value),
            Origin::From(source, low) => {
                let (units, low) = (sources[usize::from(source)], usize::from(low));
                let found = match (has_bytes[usize::from(source)], wants_bytes) {
                    (true, true) => units.get(low / 8).copied(),
                    (true, false) => units.get(low / 8).map(|byte| byte.bit(low % 8)),
                    (false, true) => units.get(low..low + 8).and_then(ByteSource::byte),
                    (false, false) => units.get(low).copied(),
                };
                found.unwrap_or(ByteSource::Open)
            }
        };
        self.trace(sources).iter().map(content).collect()
    }
}
