//! What it means for a target's memory and accesses to refine a source's, and how a failure is shown.
//!
//! Each is a statement about one arbitrary address, the probe.

use crate::prove::Model;
use crate::report::Shown;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::memory::Access;
use truelow_core::operation::Scalar;
use truelow_core::term::{Concrete, Domain, Opaque, Prim};
use truelow_core::types::{Space, Type};
use truelow_core::ulp;

pub const CONSTANT_ASSUMPTION: &str = "constant memory does not change, and can be read in whole aligned dwords";
pub const PRIVATE_ASSUMPTION: &str = "private memory belongs to one thread, and is allocated in whole aligned dwords";

/// The source is poison, or the target is not and has its bits.
pub fn refines<D: Domain>(domain: &mut D, source: &Scalar<D::Value>, target: &Scalar<D::Value>) -> D::Value {
    let (is_defined, is_equal) = (domain.not(&target.poison), domain.equal(&source.bits, &target.bits));
    let agrees = domain.and(&is_defined, &is_equal);
    domain.or(&source.poison, &agrees)
}

fn touches<D: Domain>(domain: &mut D, access: &Access<D::Value>, address: &D::Value) -> D::Value {
    let (offset, bytes) = (
        domain.binary(Prim::Sub, address, &access.address),
        domain.number(domain.width_of(address), access.bytes.into()),
    );
    let is_inside = domain.binary(Prim::Ult, &offset, &bytes);
    domain.and(&access.happens, &is_inside)
}

/// The target writes `probe` only if the source does, and reads it only if the source reads or writes it.
///
/// No other thread can see private memory or change constant memory, so there the source's access of a byte counts for
/// its whole dword.
pub fn stays_within<D: Domain>(
    domain: &mut D,
    space: Space,
    probe: &D::Value,
    source: &[Access<D::Value>],
    target: &[Access<D::Value>],
) -> D::Value {
    let mut neighbours = vec![probe.clone()];
    for flipped in (1..4).filter(|_| matches!(space, Space::Private | Space::Constant)) {
        let flipped = domain.number(space.address_bits(), flipped);
        neighbours.push(domain.binary(Prim::Xor, probe, &flipped));
    }
    let mut claims = Vec::new();
    for access in target.iter().filter(|access| access.space == space) {
        let mut permits = Vec::new();
        for permit in source.iter().filter(|permit| permit.space == space && (permit.writes || !access.writes)) {
            permits.extend(neighbours.iter().map(|address| touches(domain, permit, address)));
        }
        let (is_touched, is_permitted) = (touches(domain, access, probe), domain.any(&permits));
        claims.push(domain.implies(&is_touched, &is_permitted));
    }
    domain.all(&claims)
}

/// `probe` lies in the same page as the first or the last byte of one of the accesses.
pub fn shares_page<D: Domain>(
    domain: &mut D,
    space: Space,
    probe: &D::Value,
    accesses: &[Access<D::Value>],
    page_bits: u32,
) -> D::Value {
    let page_of =
        |domain: &mut D, address: &D::Value| domain.extract(address, page_bits, space.address_bits() - page_bits);
    let (page, mut shared) = (page_of(domain, probe), Vec::new());
    for access in accesses.iter().filter(|access| access.space == space && access.bytes > 0) {
        for byte in [0, access.bytes - 1] {
            let address = truelow_core::memory::offset(domain, &access.address, byte);
            let other = page_of(domain, &address);
            let is_same = domain.equal(&page, &other);
            shared.push(domain.and(&access.happens, &is_same));
        }
    }
    domain.any(&shared)
}

/// How each side treats `probe`.
pub fn show_footprints(space: Space, probe: &Bits, sides: [&[Access<Bits>]; 2]) -> [Shown; 2] {
    sides.map(|accesses| {
        let does = |writes: bool| {
            let mut matching = accesses.iter().filter(|access| access.space == space && access.writes == writes);
            matching.any(|access| touches(&mut Concrete::default(), access, probe).is_true())
        };
        let deed = if does(true) {
            "a write"
        } else if does(false) {
            "a read"
        } else {
            "no access"
        };
        Shown::words(format!("the byte at {probe}"), Type::Memory(space), deed)
    })
}

/// The bytes of initial memory that a run has used, and any unusual facts about objects or the chip.
pub fn show_initial_memory(world: &Concrete) -> Vec<Shown> {
    let mut shown = Vec::new();
    for ((function, args), result) in world.calls.iter().filter(|((function, _), _)| !function.approximates()) {
        let usual = function.bound.as_ref().map(|bound| bound.ideal(&mut Concrete::default(), args));
        if Some(result) != usual.as_ref() && (function.width > 1 || result.is_true()) {
            let args: Vec<String> = args.iter().map(Bits::to_string).collect();
            shown.push(Shown::bits(
                format!("{}({})", function.name, args.join(", ")),
                Type::Int(function.width),
                result,
            ));
        }
    }
    shown.sort_by(|a, b| a.name.cmp(&b.name));
    shown
}

/// Replays `model` through `replay`, which gives `None` where it finds no fault. Gives the run to show, and whether
/// the fault goes away when every approximation is ideal, if there are any.
pub fn replayed<T>(model: &Model, mut replay: impl FnMut(&mut Model) -> Option<T>) -> Option<(T, Option<bool>)> {
    [(model.idealised(), false), (model.clone(), true)].into_iter().find_map(|(mut model, depends)| {
        let found = replay(&mut model).filter(|_| clearly_respects_bounds(&model))?;
        Some((found, model.world.calls.keys().any(|(function, _)| function.approximates()).then_some(depends)))
    })
}

/// Evaluation in which `within_ulp` has its narrower reading.
struct NarrowUlps;

impl Domain for NarrowUlps {
    type Value = Bits;

    fn constant(&mut self, bits: Bits) -> Bits {
        bits
    }

    fn apply(&mut self, prim: Prim, args: &[Bits]) -> Bits {
        match prim {
            Prim::Float(FloatOp::WithinUlps(function, ulps), format) => {
                Bits::from_bool(ulp::clearly_within(format, function, ulps, &args[0], &args[1]))
            }
            _ => Concrete::default().apply(prim, args),
        }
    }

    fn call(&mut self, function: &Arc<Opaque>, args: &[Bits]) -> Bits {
        Concrete::default().call(function, args)
    }

    fn width_of(&self, value: &Bits) -> u32 {
        value.width()
    }
}

fn clearly_respects_bounds(model: &Model) -> bool {
    model.world.calls.iter().all(|((function, args), result)| {
        function.bound.as_ref().is_none_or(|bound| bound.admits(&mut NarrowUlps, args, result).is_true())
    })
}

/// Why a model that the interpreter does not confirm gives no verdict.
pub fn unconfirmed(model: &Model) -> String {
    if model.respects_bounds() && !clearly_respects_bounds(model) {
        "it fails if an approximation may be two steps below an exact power of two, \
         which is 1 ulp by some definitions only"
            .to_string()
    } else {
        "the interpreter does not confirm the counterexample".to_string()
    }
}
