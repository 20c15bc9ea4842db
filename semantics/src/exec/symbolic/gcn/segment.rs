//! The memory in which a kernel finds its arguments, and after them those that the runtime adds.
//!
//! It is a part of global memory that never changes. An argument whose address the IR cannot have is a variable instead.

use super::launch::Launch;
use crate::call_layout::{is_reference, uses};
use crate::exec::symbolic::events::Moment;
use crate::exec::symbolic::state::State;
use crate::gcn::convention::{IMPLICIT_ARGUMENTS, IMPLICIT_BYTES};
use crate::interpreter::initial_memory;
use crate::listing::KernelArgument;
use rustc_hash::FxHashMap;
use truelow_core::function::{Area, Extension, Parameter};
use truelow_core::ir::Shape;
use truelow_core::memory::offset;
use truelow_core::term::{Domain, Node, Term};
use truelow_core::types::Space;

const POINTER: &str = "amdgcn.kernarg_segment_ptr";
const SPARE_BITS: &str = "a set bit beyond the width of a kernel's argument";
const LEAST_ALIGNMENT: u64 = 16;
const MAX_BYTES: u64 = 1 << 20;

/// Where code objects of version 5 and later have those implicit arguments that are no pointers into the runtime.
#[rustfmt::skip]
const IMPLICIT: [(&str, u64); 13] = [
    ("block_count_x", 0), ("block_count_y", 4), ("block_count_z", 8), ("group_size_x", 12), ("group_size_y", 14),
    ("group_size_z", 16), ("remainder_x", 18), ("remainder_y", 20), ("remainder_z", 22), ("global_offset_x", 40),
    ("global_offset_y", 48), ("global_offset_z", 56), ("grid_dims", 64),
];

pub struct Segment {
    pub base: Term,
    /// How much can be read.
    size: u64,
    variables: FxHashMap<u64, Term>,
}

/// The room that a parameter takes, and the first bit of each scalar in it.
fn room(slot: &Parameter) -> Result<(Area, Vec<u64>), String> {
    match (&slot.in_memory, &slot.shape) {
        _ if slot.passing.is_some() && !is_reference(slot) => {
            Err("such an attribute on a kernel's argument".to_string())
        }
        (Some((area, offsets)), _) => Ok((*area, offsets.iter().map(|offset| 8 * offset).collect())),
        // Lanes that are no whole bytes are packed, and the vector is aligned to its size.
        (None, Shape::Vector(length, lane)) if let Some(ty) = lane.lane_type() => {
            let size = (length * u64::from(ty.width())).div_ceil(8).next_power_of_two();
            Ok((Area { size, alignment: size }, (0..*length).map(|index| index * u64::from(ty.width())).collect()))
        }
        (None, shape) => Err(format!("passing `{shape}` to a kernel")),
    }
}

/// Whether the runtime puts each argument at this offset and with this size, and the implicit ones from `implicit` on.
fn agrees(listed: &[KernelArgument<'_>], places: &[(u64, u64)], implicit: u64) -> bool {
    let (hidden, explicit): (Vec<_>, Vec<_>) = listed.iter().partition(|it| it.kind.starts_with("hidden_"));
    let is_old = !hidden.iter().any(|it| it.kind == "hidden_block_count_x");
    let is_in_place =
        |it: &&KernelArgument<'_>| match IMPLICIT.iter().find(|(name, _)| it.kind["hidden_".len()..] == **name) {
            Some((_, offset)) => it.offset + if is_old { 40 } else { 0 } == implicit + offset,
            None => it.offset >= implicit,
        };
    explicit.iter().map(|it| (it.offset, it.size)).eq(places.iter().copied()) && hidden.iter().all(is_in_place)
}

impl Segment {
    /// Also gives the run its arguments. `size` is what the descriptor says.
    pub fn new(
        launch: &mut Launch<'_, '_>,
        listed: Option<Vec<KernelArgument<'_>>>,
        size: u64,
    ) -> Result<Self, String> {
        let function = launch.function;
        let rooms = function.parameters.iter().map(room).collect::<Result<Vec<_>, _>>()?;
        let (mut whole, mut places) = (Area::default(), Vec::new());
        for (area, _) in &rooms {
            if area.size.max(area.alignment).max(whole.size) > MAX_BYTES {
                return Err(format!("more than {MAX_BYTES} bytes of arguments"));
            }
            places.push((whole.place(area.size, area.alignment), area.size));
        }
        let implicit = whole.size.next_multiple_of(8);
        let needed = if uses(function, IMPLICIT_ARGUMENTS) { implicit + 1 } else { whole.size };
        if listed.is_some_and(|listed| !agrees(&listed, &places, implicit)) || size != 0 && size < needed {
            return Err("a kernel whose metadata or descriptor lays out its arguments in another way".to_string());
        }
        let alignment = whole.alignment.max(LEAST_ALIGNMENT);
        let base = match (uses(function, IMPLICIT_ARGUMENTS), uses(function, POINTER)) {
            (true, false) => Self::before_implicit(launch, implicit),
            _ => {
                let base = launch.aligned(POINTER, alignment);
                let address = offset(launch.wave.state.terms, &base, implicit as u32);
                launch.equate(IMPLICIT_ARGUMENTS, address);
                base
            }
        };
        let size =
            if size == 0 && uses(function, IMPLICIT_ARGUMENTS) { implicit + IMPLICIT_BYTES } else { size.max(needed) };
        let mut segment = Self { base, size: size.next_multiple_of(alignment), variables: FxHashMap::default() };
        for ((slot, (_, firsts)), (start, size)) in function.parameters.iter().zip(rooms).zip(places) {
            if is_reference(slot) {
                let address = offset(launch.wave.state.terms, &base, start as u32);
                launch.wave.state.run.arguments.push(address);
            }
            let mut end = 0;
            for (ty, first) in slot.shape.elements().into_iter().zip(firsts) {
                if 8 * start + first != end {
                    segment.note_spare_bits(&mut launch.wave.state, end);
                }
                let value = segment.pass(launch, 8 * start + first, ty.width());
                launch.wave.state.run.arguments.push(value);
                end = 8 * start + first + u64::from(ty.width());
            }
            segment.note_spare_bits(&mut launch.wave.state, end);
            if slot.extension != Extension::None {
                segment.note_extension(&mut launch.wave.state, slot.extension, end, start + size);
            }
        }
        Ok(segment)
    }

    /// A value ends at this bit, and its room at the byte `limit`. The caller may have extended it that far, and zeros
    /// are surely right only after a value that is not negative.
    fn note_extension(&self, state: &mut State<'_>, extension: Extension, end: u64, limit: u64) {
        let Some(last) = end.checked_sub(1) else { return };
        let last_byte = self.bytes(state, last / 8, 1);
        let sign = state.terms.extract(&last_byte, (last % 8) as u32, 1);
        let takes_zeros = if extension == Extension::Sign { state.terms.not(&sign) } else { state.terms.truth(true) };
        if !end.is_multiple_of(8) {
            state.note_guess(SPARE_BITS, last_byte, takes_zeros);
        }
        for at in end.div_ceil(8)..limit {
            let (byte, zero) = (self.bytes(state, at, 1), state.terms.number(8, 0));
            let is_clear = state.terms.equal(&byte, &zero);
            let is_possible = state.terms.and(&is_clear, &takes_zeros);
            state.note_guess(SPARE_BITS, byte, is_possible);
        }
    }

    /// A value ends at this bit. LLVM may take the rest of its byte to be zeros, as its own stores leave it.
    fn note_spare_bits(&self, state: &mut State<'_>, end: u64) {
        let used @ 1.. = (end % 8) as u32 else { return };
        let byte = self.bytes(state, end / 8, 1);
        let (spare, zeros) = (state.terms.extract(&byte, used, 8 - used), state.terms.number(8 - used, 0));
        let are_clear = state.terms.equal(&spare, &zeros);
        state.note_guess(SPARE_BITS, byte, are_clear);
    }

    /// The base, as a term of the only address in the segment that the IR can have.
    fn before_implicit(launch: &mut Launch<'_, '_>, implicit: u64) -> Term {
        let (any, bits) = (launch.value(IMPLICIT_ARGUMENTS), LEAST_ALIGNMENT.ilog2());
        let terms = &mut *launch.wave.state.terms;
        let (upper, zeros) = (terms.extract(&any, bits, 64 - bits), terms.number(bits, 0));
        let block = terms.concat(&upper, &zeros);
        let back = terms.number(64, (implicit - implicit % LEAST_ALIGNMENT).wrapping_neg().into());
        let base = terms.binary(truelow_core::term::Prim::Add, &block, &back);
        let address = offset(terms, &base, implicit as u32);
        launch.equate(IMPLICIT_ARGUMENTS, address);
        base
    }

    /// The scalar that starts at this bit.
    fn pass(&mut self, launch: &mut Launch<'_, '_>, first: u64, width: u32) -> Term {
        let (wave, start, low) = (&mut *launch.wave, first / 8, (first % 8) as u32);
        let bytes = (low + width).div_ceil(8);
        if !uses(launch.function, POINTER) {
            let own = (low == 0).then(|| wave.state.terms.fresh(width));
            for index in (0..bytes)
                .filter(|index| !self.variables.contains_key(&(start + u64::from(*index))))
                .collect::<Vec<_>>()
            {
                let byte = match own.filter(|_| width.is_multiple_of(8)) {
                    Some(own) => wave.state.terms.extract(&own, 8 * index, 8),
                    None => wave.state.terms.fresh(8),
                };
                wave.uniformity.share(wave.state.terms, byte);
                self.variables.insert(start + u64::from(index), byte);
            }
            own.iter().for_each(|it| wave.uniformity.share(wave.state.terms, *it));
        }
        let all = self.bytes(&mut wave.state, start, bytes);
        wave.state.terms.extract(&all, low, width)
    }

    fn bytes(&self, state: &mut State<'_>, start: u64, count: u32) -> Term {
        let memory = match state.hints {
            Some(_) => Moment::start(state.terms).memory(Space::Global),
            None => initial_memory(Space::Global).without_poison(),
        };
        let byte = |at: u64| match self.variables.get(&at) {
            Some(byte) => *byte,
            None => {
                let address = offset(state.terms, &self.base, at as u32);
                memory.read_byte(state.terms, &address).bits
            }
        };
        let bytes: Vec<Term> = (start..start + u64::from(count)).map(byte).collect();
        // From the lowest up, the bytes of each variable find together again.
        let words: Vec<Term> = bytes.chunks(4).map(|word| state.joined(word)).collect();
        state.joined(&words)
    }

    /// What is at `address`, if that is plainly in the segment.
    pub fn load(&self, state: &mut State<'_>, address: Term, count: u32) -> Result<Option<Term>, String> {
        let ((anchors, first), (parts, at)) = (state.summands(self.base), state.summands(address));
        if parts != anchors {
            return Ok(None);
        }
        match u64::try_from(at.wrapping_sub(first)).ok().filter(|start| start + u64::from(count) <= self.size) {
            Some(start) => Ok(Some(self.bytes(state, start, count))),
            None => Err("a load from outside the kernel's arguments".to_string()),
        }
    }

    /// Whether `address` is computed from the segment's.
    pub fn may_hold(&self, state: &State<'_>, address: Term) -> bool {
        let is_source = |it: &Term| matches!(state.terms.node(*it), Node::Var { .. } | Node::Call(..));
        let source = state.terms.reachable(&[self.base]).into_iter().find(is_source);
        let mut pending = vec![address];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(term) = pending.pop() {
            match state.terms.node(term) {
                _ if Some(term) == source => return true,
                Node::Prim(_, operands) if seen.insert(term) => pending.extend(operands),
                _ => {}
            }
        }
        false
    }
}
