//! The memory that is a function's own: its stack, its parameters and its constants.
//!
//! An address is in an area if it is the area's base plus an offset that has few values. No other address may depend on
//! a base, and it is assumed that no other is in an area. With hints, the parts of a frame that hold the source's
//! objects are memory like any other, and so is whatever else an address in a frame may reach.

use super::events::Realm;
use super::memory::IN_OTHER_AREA;
use super::state::{Cell, State};
use smallvec::SmallVec;
use std::ops::Range;
use truelow_core::facts::{Abstract, Known};
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::Space;

/// The greatest offset that may be chosen at run time.
const LARGEST_INDEX: u128 = 4096;
const MAX_SUMMANDS: usize = 256;
const APART: &str = "no pointer argument points into the function's own stack or constants";

pub struct Area {
    /// `None` for PTX's parameters.
    pub space: Option<Space>,
    pub base: Term,
    /// What `base` is a multiple of.
    pub alignment: u64,
    /// The offsets that may be read, and those that may be written.
    pub extent: Range<i64>,
    pub writable: Range<i64>,
    /// GCN's stack pointer, where it is the base times the lanes of a wave.
    pub scaled: Option<Term>,
    /// For a frame: the offsets of the source's objects.
    pub shared: Option<Vec<Range<i64>>>,
}

pub struct Place {
    pub area: usize,
    /// Each offset that it can have, with when it does.
    pub offsets: Vec<(i64, Term)>,
}

impl Area {
    pub fn new(space: Option<Space>, base: Term, alignment: u64, extent: Range<i64>) -> Self {
        Self { space, base, alignment, writable: extent.clone(), extent, scaled: None, shared: None }
    }
}

impl State<'_> {
    /// Any address that is a multiple of `alignment`.
    pub fn some_address(&mut self, width: u32, alignment: u64) -> Term {
        let (any, shift) = (self.terms.fresh(width), self.terms.number(width, alignment.trailing_zeros().into()));
        self.terms.binary(Prim::Shl, &any, &shift)
    }

    /// Adds an area, and gives its number.
    pub fn reserve(&mut self, area: Area) -> usize {
        self.taints.clear();
        self.areas.push(area);
        self.areas.len() - 1
    }

    /// Sets an area's bytes on entry.
    pub fn start_bytes(&mut self, area: usize, offset: i64, value: Term) {
        for index in 0..self.terms.width(value) / 8 {
            let byte = self.terms.extract(&value, 8 * index, 8);
            self.start(Cell::Byte(area, offset + i64::from(index)), byte);
        }
    }

    /// `sum` as terms and a constant, which add up to it in its width.
    pub fn summands(&mut self, sum: Term) -> (SmallVec<[Term; 4]>, i64) {
        let (width, mut pending, mut parts, mut constant) =
            (self.terms.width(sum), vec![sum], SmallVec::<[_; 4]>::new(), 0i64);
        let mut fuel = MAX_SUMMANDS;
        while let Some(term) = pending.pop() {
            fuel = fuel.saturating_sub(1);
            let low = |term| self.terms.as_const(term).map(|bits| bits.low() as i64);
            match self.terms.as_prim(term) {
                _ if width > 64 || fuel == 0 => parts.push(self.terms.extract(&term, 0, width)),
                _ if let Some(value) = low(term) => constant = constant.wrapping_add(value),
                Some((Prim::Add, operands)) => pending.extend(operands),
                Some((Prim::Sub, &[from, less])) if let Some(value) = low(less) => {
                    constant = constant.wrapping_sub(value);
                    pending.push(from);
                }
                Some((Prim::Extract { low: 0, .. }, &[whole]))
                    if matches!(self.terms.as_prim(whole), Some((Prim::Add, _))) =>
                {
                    pending.push(whole)
                }
                _ if self.terms.width(term) > width => pending.push(self.terms.extract(&term, 0, width)),
                Some((Prim::Concat, &[zeros, kept])) if low(zeros) == Some(0) => {
                    let (base, offset) = self.unscaled(kept).unwrap_or((term, 0));
                    constant = constant.wrapping_add(offset);
                    parts.push(base);
                }
                _ => parts.push(term),
            }
        }
        parts.sort_unstable();
        let spare = 64u32.saturating_sub(width);
        (parts, constant << spare >> spare)
    }

    /// Where `term` is a stack pointer over the lanes of a wave: its area's base, and its distance from that.
    fn unscaled(&mut self, term: Term) -> Option<(Term, i64)> {
        let (Prim::Extract { low: low @ (5 | 6), width }, &[pointer]) = self.terms.as_prim(term)? else { return None };
        let (base, scaled) = self.areas.iter().find_map(|area| Some((area.base, area.scaled?)))?;
        let (shift, lanes) = (self.terms.number(32, low.into()), 1 << low);
        (low + width == 32 && self.terms.binary(Prim::LShr, &scaled, &shift) == base).then_some(())?;
        let is_sum = matches!(self.terms.as_prim(pointer), Some((Prim::Add | Prim::Sub, _)));
        let pointer = self.terms.extract(&pointer, 0, 32);
        let (parts, offset) = is_sum.then(|| self.summands(pointer))?;
        (parts[..] == [scaled] && offset >= 0 && offset % lanes == 0).then(|| {
            self.assume("the stack does not wrap around");
            (base, offset / lanes)
        })
    }

    pub fn locate(&mut self, space: Option<Space>, address: Term) -> Result<Option<Place>, String> {
        let (parts, constant) = self.summands(address);
        for area in 0..self.areas.len() {
            let (anchors, mut rest) = (self.summands(self.areas[area].base).0, parts.clone());
            let mut take = |anchor: &Term| rest.iter().position(|part| part == anchor).map(|at| rest.remove(at));
            if self.areas[area].space != space || !anchors.iter().all(|anchor| take(anchor).is_some()) {
                continue;
            }
            let zero = self.terms.number(self.terms.width(address), 0);
            let index = rest.iter().fold(zero, |sum, part| self.terms.binary(Prim::Add, &sum, part));
            let known = self.terms.program(&[index]).value(&mut Abstract, |_, _, width| Known::anything(width));
            let greatest = !known.zeros & truelow_core::bits::low_mask(known.width);
            if greatest > LARGEST_INDEX && self.areas[area].shared.is_some() {
                return Ok(None);
            }
            if greatest > LARGEST_INDEX {
                return Err("an index into the stack that is not masked".to_string());
            }
            let offset = |value: u128| {
                let number = self.terms.number(known.width, value);
                (constant.wrapping_add(value as i64), self.terms.equal(&index, &number))
            };
            return Ok(Some(Place {
                area,
                offsets: (0..=greatest).filter(|it| it & known.zeros == 0).map(offset).collect(),
            }));
        }
        if space.is_none() || self.taint(address) & IN_OTHER_AREA != 0 {
            return Err("this way of addressing the stack".to_string());
        }
        self.assume(APART);
        Ok(None)
    }

    /// A fault unless `address` is a multiple of `bytes`.
    pub fn must_align(&mut self, space: Option<Space>, address: Term, bytes: u32) -> Result<(), String> {
        let place = if bytes > 1 { self.locate(space, address)? } else { return Ok(()) };
        if !place.is_some_and(|place| Self::is_aligned(&self.areas, &place, bytes)) {
            let (low, zero) = (self.terms.extract(&address, 0, bytes.ilog2()), self.terms.number(bytes.ilog2(), 0));
            let is_aligned = self.terms.equal(&low, &zero);
            let is_misaligned = self.terms.not(&is_aligned);
            self.fault("an access is misaligned", is_misaligned);
        }
        Ok(())
    }

    fn is_aligned(areas: &[Area], place: &Place, bytes: u32) -> bool {
        areas[place.area].alignment >= bytes.into()
            && place.offsets.iter().all(|(offset, _)| offset % i64::from(bytes) == 0)
    }

    fn check_extent(&self, place: &Place, bytes: u32) -> Result<(), String> {
        let extent = &self.areas[place.area].extent;
        let is_inside = |(offset, _): &(i64, Term)| {
            extent.contains(offset) && extent.contains(&offset.wrapping_add(i64::from(bytes) - 1))
        };
        place.offsets.iter().all(is_inside).then_some(()).ok_or_else(|| "an access outside its variable".to_string())
    }

    pub fn bytes_at(&mut self, area: usize, offset: i64, bytes: u32) -> Term {
        let bytes: Vec<Term> = (offset..).take(bytes as usize).map(|at| self.get(Cell::Byte(area, at), 8)).collect();
        self.joined(&bytes)
    }

    pub fn load(&mut self, space: Option<Space>, address: Term, bytes: u32) -> Result<Term, String> {
        let Some(place) = self.locate(space, address)? else {
            return self.load_from_memory(space.unwrap_or(Space::Flat), address, bytes, Realm::Anywhere);
        };
        match self.realm(&place, bytes) {
            Some(Realm::Private) => self.touch(space, address, bytes, None, Realm::Private),
            Some(realm) => return self.load_from_memory(space.unwrap_or(Space::Flat), address, bytes, realm),
            None => return self.load_each_byte(space, address, bytes),
        }
        self.check_extent(&place, bytes)?;
        let first = self.bytes_at(place.area, place.offsets[0].0, bytes);
        Ok(place.offsets[1..].iter().fold(first, |other, (offset, is_here)| {
            let here = self.bytes_at(place.area, *offset, bytes);
            self.terms.ite(is_here, &here, &other)
        }))
    }

    pub fn store(&mut self, space: Option<Space>, address: Term, value: Term) -> Result<(), String> {
        let bytes = self.terms.width(value) / 8;
        let Some(place) = self.locate(space, address)? else {
            return self.store_in_memory(space.unwrap_or(Space::Flat), address, value, Realm::Anywhere);
        };
        match self.realm(&place, bytes) {
            Some(Realm::Private) => self.touch(space, address, bytes, Some(value), Realm::Private),
            Some(realm) => return self.store_in_memory(space.unwrap_or(Space::Flat), address, value, realm),
            None => return self.store_each_byte(space, address, value),
        }
        self.check_extent(&place, bytes)?;
        for (offset, is_here) in place.offsets {
            let writable = &self.areas[place.area].writable;
            if !writable.contains(&offset) || !writable.contains(&(offset + i64::from(bytes) - 1)) {
                self.fault("a store changes constants or the caller's stack", is_here);
            }
            let old = self.bytes_at(place.area, offset, bytes);
            let chosen = self.terms.ite(&is_here, &value, &old);
            let new = self.terms.merge(self.active, chosen, old);
            for index in 0..bytes {
                let byte = self.terms.extract(&new, 8 * index, 8);
                self.set(Cell::Byte(place.area, offset + i64::from(index)), byte);
            }
        }
        Ok(())
    }
}
