//! x86's stack: what of it a function may read and write, and what a signal or an interrupt may overwrite.

use crate::exec::symbolic::areas::Area;
use crate::exec::symbolic::state::{Cell, State};
use crate::x86::convention::RED_ZONE;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use truelow_core::function::Function;
use truelow_core::term::{Prim, Term};
use truelow_core::types::Space;

pub const FLAT: Option<Space> = Some(Space::Flat);
/// The area of the stack. Its offset 0 is that of the first argument there, just above the return address.
pub const STACK: usize = 0;
/// The largest frame, and the largest where the function must touch each page as its stack grows.
const LARGEST_FRAME: i64 = 1 << 20;
const PAGE: i64 = 4096;
const ROOM: &str = "the stack has room for the function's frame";

/// Where the stack pointer is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Top {
    area: usize,
    offset: i64,
}

pub struct Stack {
    /// The bytes below the stack pointer that nothing else changes.
    red_zone: i64,
    largest_frame: i64,
    /// The area below a stack pointer that was rounded down.
    realigned: Option<usize>,
    /// The offsets in each area that any path has used.
    used: FxHashMap<usize, BTreeSet<i64>>,
}

impl Stack {
    /// Reserves the stack, with `arguments` bytes of them, and gives the address of the first.
    pub fn new(state: &mut State<'_>, function: &Function, arguments: i64, widest_argument: u64) -> (Self, Term) {
        let has = |attribute: &str| function.attribute(attribute).is_some();
        // A function that realigns its stack does not trust its callers to.
        let least = if has("stackrealign") || has("alignstack") { 8 } else { 16 };
        let alignment = widest_argument.max(least);
        let probe_size = function.attribute("stack-probe-size").map_or(PAGE, |size| size.parse().unwrap_or(0));
        let largest_frame = if has("probe-stack") { probe_size.clamp(8, PAGE) } else { LARGEST_FRAME };
        let base = state.some_address(64, alignment);
        // What completes the last aligned block of arguments lies in the same page, so it can be read.
        let readable = (arguments as u64).next_multiple_of(alignment) as i64;
        let area = Area::new(FLAT, base, alignment, -largest_frame..readable);
        state.reserve(Area { writable: -largest_frame..arguments, ..area });
        let red_zone = if has("noredzone") { 0 } else { RED_ZONE.into() };
        (Self { red_zone, largest_frame, realigned: None, used: FxHashMap::default() }, base)
    }

    /// Rounding the stack pointer down starts an area of its own, below the first.
    fn realign(&mut self, state: &mut State<'_>, pointer: Term) -> Result<(), String> {
        if self.realigned.is_none()
            && let Some((Prim::And, &[unaligned, mask])) = state.terms.as_prim(pointer)
            && let Some(alignment) = state.terms.as_const(mask).map(|mask| (mask.low() as u64).wrapping_neg())
            && alignment.is_power_of_two()
            && let Some(place) = state.locate(FLAT, unaligned)?.filter(|it| it.area == STACK && it.offsets.len() == 1)
        {
            let start = place.offsets[0].0;
            let room = (self.largest_frame + start).saturating_sub_unsigned(alignment);
            if start > -8 || room < 0 {
                return Err("such a rounding of the stack pointer".to_string());
            }
            state.areas[STACK].extent.start = start;
            let area = state.reserve(Area::new(FLAT, pointer, alignment, -room..0));
            state.add_frame(area, pointer, 0..0, Vec::new());
            self.realigned = Some(area);
        }
        Ok(())
    }

    pub fn top(&mut self, state: &mut State<'_>, pointer: Term) -> Result<Top, String> {
        self.realign(state, pointer)?;
        let place = state.locate(FLAT, pointer)?.filter(|it| it.area == STACK || Some(it.area) == self.realigned);
        let top = match place.as_ref().map(|place| (place.area, &place.offsets[..])) {
            Some((area, &[(offset, _)])) => Top { area, offset },
            _ => return Err("a stack pointer that is set at run time".to_string()),
        };
        if top.offset < -self.largest_frame {
            return Err(format!("a frame of over {} bytes", self.largest_frame));
        }
        if top.area != STACK && top.offset > 0 {
            return Err("a stack pointer above the place where it was aligned".to_string());
        }
        Ok(top)
    }

    /// What the stack pointer leaves behind may be overwritten at any time.
    pub fn release(&mut self, state: &mut State<'_>, from: Top, to: Top) {
        if to.area == STACK && to.offset - self.red_zone > -8 {
            let always = state.reached;
            state.fault("the stack pointer leaves the return address unprotected", always);
        }
        for (area, offsets) in &self.used {
            let freed = match (*area == from.area, *area == to.area) {
                (true, true) if from.offset < to.offset => from.offset - self.red_zone..to.offset - self.red_zone,
                (false, true) => i64::MIN..to.offset - self.red_zone,
                (true, false) if *area != STACK => i64::MIN..0,
                _ => continue,
            };
            for offset in offsets.range(freed) {
                let any = state.terms.fresh(8);
                state.set(Cell::Byte(*area, *offset), any);
            }
        }
    }

    /// Whether one of the source's objects lies where a signal may write, or a call with so many bytes of arguments.
    pub fn leaves_objects(&self, state: &State<'_>, top: Top, outgoing: Option<i64>) -> bool {
        let objects = |area: usize| state.areas[area].shared.iter().flatten();
        let (lowest, is_realigned) = (top.offset + outgoing.unwrap_or(-self.red_zone), top.area != STACK);
        let is_below = state.hints.is_some_and(|hints| hints.shared.iter().any(|(frame, _)| *frame != STACK));
        objects(top.area).any(|object| object.start < lowest) || is_below && !is_realigned
    }

    /// A callee may change its arguments and all below them.
    pub fn call(&mut self, state: &mut State<'_>, top: Top, outgoing: i64, is_tail: bool) {
        let end = top.offset + outgoing + if is_tail { 8 } else { 0 };
        let limit = if is_tail { state.areas[STACK].writable.end } else { -8 * i64::from(top.area == STACK) };
        if end > limit {
            state.doubt("a call whose arguments lie outside the frame", state.reached);
        }
        for (area, offsets) in self.used.iter().filter(|(area, _)| **area == top.area || **area != STACK) {
            for offset in offsets.range(..if *area == top.area { end } else { i64::MAX }) {
                let any = state.terms.fresh(8);
                state.set(Cell::Byte(*area, *offset), any);
            }
        }
    }

    /// Does nothing for an address outside the stack.
    pub fn check_access(
        &mut self,
        state: &mut State<'_>,
        top: Top,
        address: Term,
        bytes: u32,
        writes: bool,
    ) -> Result<(), String> {
        let place = state.locate(FLAT, address)?.filter(|it| it.area == STACK || Some(it.area) == self.realigned);
        let Some(place) = place else { return Ok(()) };
        if place.area != top.area && place.area != STACK {
            return Err("an access to a frame that has been left".to_string());
        }
        for (offset, is_here) in place.offsets {
            let end = offset.saturating_add(bytes.into());
            if offset < -self.red_zone - 8 || place.area != STACK {
                state.assume(ROOM);
            }
            if place.area == top.area && offset < top.offset - self.red_zone {
                let what =
                    if self.red_zone > 0 { "the stack's red zone" } else { "the stack pointer, under `noredzone`" };
                state.fault(&format!("an access is below {what}"), is_here);
            }
            if writes && place.area == STACK && offset < 0 && end > -8 {
                state.fault("a store changes the return address", is_here);
            }
            self.used.entry(place.area).or_default().extend(offset..end);
        }
        Ok(())
    }
}
