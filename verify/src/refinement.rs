//! What it means for a target's memory and accesses to refine a source's, and how a failure is shown.
//!
//! Each is a statement about one arbitrary address, the probe.

use crate::prove::Model;
use crate::report::Shown;
use truelow_core::bits::Bits;
use truelow_core::memory::Access;
use truelow_core::operation::Scalar;
use truelow_core::term::{Concrete, Domain, Prim};
use truelow_core::types::{Space, Type};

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
/// No other thread can see private memory, so there the source's access of a byte counts for its whole dword.
pub fn stays_within<D: Domain>(
    domain: &mut D,
    space: Space,
    probe: &D::Value,
    source: &[Access<D::Value>],
    target: &[Access<D::Value>],
) -> D::Value {
    let mut neighbours = vec![probe.clone()];
    for flipped in (1..4).filter(|_| space == Space::Private) {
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

/// The bytes of initial memory that a run has used.
pub fn show_initial_memory(world: &Concrete) -> Vec<Shown> {
    let mut shown = Vec::new();
    for ((function, args), result) in world.calls.iter().filter(|((function, _), _)| function.bound.is_none()) {
        if function.width > 1 || result.is_true() {
            shown.push(Shown::bits(format!("{} at {}", function.name, args[0]), Type::Int(function.width), result));
        }
    }
    shown.sort_by(|a, b| a.name.cmp(&b.name));
    shown
}

/// Replays `model` through `replay`, which gives `None` where it finds no fault. Gives the run to show, and whether
/// the fault goes away when every approximation is ideal, if there are any.
pub fn replayed<T>(model: &Model, mut replay: impl FnMut(&mut Model) -> Option<T>) -> Option<(T, Option<bool>)> {
    [(model.idealised(), false), (model.clone(), true)].into_iter().find_map(|(mut model, depends)| {
        let found = replay(&mut model).filter(|_| model.respects_bounds())?;
        Some((found, model.world.calls.keys().any(|(function, _)| function.bound.is_some()).then_some(depends)))
    })
}
