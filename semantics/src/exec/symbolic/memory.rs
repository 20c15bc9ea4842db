//! The memory that a function shares with others, and which parts of its frames belong to that.

use super::areas::Place;
use super::events::{Frame, Realm, Touch};
use super::state::{Cell, State};
use std::ops::Range;
use truelow_core::effect::{Order, Ordering};
use truelow_core::memory::{Access, offset};
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Node, Term};
use truelow_core::types::Space;

/// What the base of an area does to a term that depends on it.
const IN_FRAME: u8 = 1;
pub const IN_OTHER_AREA: u8 = 2;

impl State<'_> {
    /// Lets the source's objects lie in an area. `origin` is the source's address of its offset 0, `reserved` the
    /// offsets that the convention needs, and `lent` those of the arguments that are objects.
    pub fn add_frame(&mut self, area: usize, origin: Term, reserved: Range<i64>, lent: Vec<Range<i64>>) {
        let Some(hints) = self.hints else { return };
        let placed = hints.shared.iter().filter(|(frame, _)| *frame == self.run.frames.len());
        self.areas[area].shared = Some(placed.map(|(_, range)| range.clone()).chain(lent.clone()).collect());
        self.taints.clear();
        let (alignment, room) = (self.areas[area].alignment, vec![i64::MIN..reserved.start, reserved.end..i64::MAX]);
        self.run.frames.push(Frame { origin, alignment, room, lent, area });
    }

    /// The run, once nothing is left to add.
    pub fn finish(mut self) -> super::Run {
        for frame in &mut self.run.frames {
            let area = &self.areas[frame.area];
            let (start, end) = (area.extent.start.max(area.writable.start), area.extent.end.min(area.writable.end));
            frame.room.iter_mut().for_each(|room| *room = room.start.max(start)..room.end.min(end));
        }
        self.run
    }

    pub(super) fn taint(&mut self, term: Term) -> u8 {
        if self.taints.is_empty() {
            self.taints.resize(self.terms.count(), 0);
            for area in &self.areas {
                let variables = self.terms.reachable(&[area.base]).into_iter();
                for variable in variables.filter(|it| matches!(self.terms.node(*it), Node::Var { .. })) {
                    self.taints[variable.index()] |= if area.shared.is_some() { IN_FRAME } else { IN_OTHER_AREA };
                }
            }
            self.spread_taints(0);
        }
        self.spread_taints(self.taints.len());
        self.taints[term.index()]
    }

    fn spread_taints(&mut self, from: usize) {
        self.taints.resize(self.terms.count(), 0);
        for (index, node) in self.terms.nodes().iter().enumerate().skip(from) {
            self.taints[index] |= node.operands().iter().fold(0, |all, operand| all | self.taints[operand.index()]);
        }
    }

    /// `None` for an access that is partly private.
    pub(super) fn realm(&self, place: &Place, bytes: u32) -> Option<Realm> {
        let shared = self.areas[place.area].shared.as_deref().unwrap_or_default();
        let shared_bytes = |start: i64| {
            let end = start.saturating_add(bytes.into());
            shared.iter().map(|range| range.end.min(end).saturating_sub(range.start.max(start)).max(0)).sum::<i64>()
        };
        match &place.offsets[..] {
            all if all.iter().all(|(start, _)| shared_bytes(*start) == 0) => Some(Realm::Private),
            [(start, _)] => (shared_bytes(*start) >= bytes.into()).then_some(Realm::Frame),
            _ => Some(Realm::Anywhere),
        }
    }

    pub fn is_private(&self, place: &Place, bytes: u32) -> bool {
        self.realm(place, bytes) == Some(Realm::Private)
    }

    pub(super) fn load_each_byte(&mut self, space: Option<Space>, address: Term, bytes: u32) -> Result<Term, String> {
        let mut parts = Vec::new();
        for index in 0..bytes {
            let address = offset(self.terms, &address, index);
            parts.push(self.load(space, address, 1)?);
        }
        Ok(self.joined(&parts))
    }

    pub(super) fn store_each_byte(&mut self, space: Option<Space>, address: Term, value: Term) -> Result<(), String> {
        (0..self.terms.width(value) / 8).try_for_each(|index| {
            let (address, byte) = (offset(self.terms, &address, index), self.terms.extract(&value, 8 * index, 8));
            self.store(space, address, byte)
        })
    }

    /// Whether anything may have read or written an object in a frame yet, or been told of one.
    pub fn has_used_frame(&mut self) -> bool {
        let shared = self.run.touches.iter().filter(|touch| touch.realm != Realm::Private);
        let seen: Vec<Term> = shared.flat_map(|touch| [Some(touch.access.address), touch.stored]).flatten().collect();
        self.terms.as_const(self.seen.last).is_none_or(|last| !last.is_zero())
            || self.run.frames.iter().any(|frame| !frame.lent.is_empty())
            || seen.into_iter().any(|term| self.taint(term) & IN_FRAME != 0)
    }

    pub(super) fn is_unprotected(&mut self) -> Term {
        self.get(Cell::IsUnprotected, 1)
    }

    /// Comes before each access to memory. Only a pointer that is made from the frame's, or that others have seen, can
    /// reach an object there.
    pub(super) fn enter_memory(&mut self, address: Term) {
        let is_unprotected = self.is_unprotected();
        let is_first_epoch = self.terms.as_const(self.seen.epoch).is_some_and(|epoch| epoch.is_zero());
        if !self.is_false(is_unprotected) && (!is_first_epoch || self.taint(address) & IN_FRAME != 0) {
            self.doubt("an access to memory, while an object lies below the stack,", is_unprotected);
        }
    }

    /// Whether this line's load may race with other threads, and so give anything.
    pub(super) fn is_guessing(&self) -> bool {
        self.hints.is_some_and(|hints| hints.guessing.contains(&self.line))
    }

    pub(super) fn touch(
        &mut self,
        space: Option<Space>,
        address: Term,
        bytes: u32,
        stored: Option<Term>,
        realm: Realm,
    ) {
        let Some(space) = space else { return };
        let happens = self.terms.and(&self.reached, &self.active);
        let access = Access { space, writes: stored.is_some(), happens, address, bytes };
        if realm != Realm::Private {
            self.enter_memory(address);
            self.run.accesses.push(access.clone());
        }
        if self.hints.is_some() {
            self.run.touches.push(Touch {
                line: self.line,
                access,
                epoch: self.seen.epoch,
                stored,
                realm,
                cache: self.cache,
            });
        }
    }

    /// What this plain access guarantees, if it is to stand for an ordered one.
    fn hinted_order(&self, writes: bool) -> Option<Order> {
        let wanted = *self.hints?.ordered.get(&(self.line, writes))?;
        let most = self.plain_orderings[usize::from(writes)];
        let ordering = if wanted.ordering.with(most) == most { wanted.ordering } else { Ordering::NotAtomic };
        Some(Order { ordering, is_volatile: self.plain_is_volatile, ..wanted })
    }

    pub(super) fn load_from_memory(
        &mut self,
        space: Space,
        address: Term,
        bytes: u32,
        realm: Realm,
    ) -> Result<Term, String> {
        if let Some(order) = self.hinted_order(false) {
            return self.ordered_load(space, address, bytes, order);
        }
        self.touch(Some(space), address, bytes, None, realm);
        if self.is_guessing() {
            return Ok(self.terms.fresh(8 * bytes));
        }
        let memory = if self.hints.is_some() { self.memory_at(space, address) } else { self.memory(space).clone() };
        Ok(memory.read(self.terms, &address, bytes).bits)
    }

    pub(super) fn store_in_memory(
        &mut self,
        space: Space,
        address: Term,
        value: Term,
        realm: Realm,
    ) -> Result<(), String> {
        if self.only_makes_room && realm == Realm::Frame {
            return Ok(());
        }
        if let Some(order) = self.hinted_order(true) {
            return self.ordered_store(space, address, value, order);
        }
        self.touch(Some(space), address, self.terms.width(value) / 8, Some(value), realm);
        let value = Scalar::defined(self.terms, value);
        if self.hints.is_some() {
            let mut memory = self.memory_at(space, address);
            memory.write(self.terms, &self.active, &address, &value);
            self.seen.set_memory(memory);
        } else {
            let (mut memory, happens) = (self.memory(space).clone(), self.terms.and(&self.reached, &self.active));
            memory.write(self.terms, &happens, &address, &value);
            *self.memory(space) = memory;
        }
        Ok(())
    }
}
