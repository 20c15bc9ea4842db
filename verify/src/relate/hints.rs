//! Finds what a run of the code should be told: the source's calls and symbols, where its `alloca`s lie, and which
//! accesses are its volatile and atomic ones. All of it is guessed, and checked by the proof.

use super::Plan;
use super::claim::Claim;
use super::events::numbers;
use super::objects::{Kind, Objects};
use crate::simulation::Simulation;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use truelow_core::dag::NodeKind;
use truelow_core::effect::{Call, EffectKind};
use truelow_core::function::{Function, Terminator};
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_semantics::exec::symbolic::Run;
use truelow_semantics::exec::symbolic::events::{Deed, Frame, Hints, Loop, Realm};

/// What a value that must be the source's says of a place, beside one that only may be.
const TWIN_WEIGHT: usize = 1000;
/// The most bytes of a constant that is looked for among the code's.
const LARGEST_TABLE: u64 = 1 << 16;

/// Also gives the block and the position of each call.
pub fn of_source(function: &Function, objects: &Objects) -> (Hints, Vec<(usize, usize)>) {
    let (mut hints, mut sites, mut returning) = (Hints::default(), Vec::new(), BTreeSet::new());
    for (number, block) in function.blocks.iter().enumerate() {
        for (position, effect) in block.effects.iter().enumerate() {
            let EffectKind::Call(call) = &effect.kind else { continue };
            let callee = match (&function.linked, effect.args.first().map(|it| &function.dag[*it].kind)) {
                (Some(linked), Some(NodeKind::Reference(callee))) => linked.references[*callee].name.clone(),
                _ => call.callee.clone(),
            };
            let is_final = position + 1 == block.effects.len() && matches!(block.terminator, Terminator::Unreachable);
            if is_final { &mut hints.final_callees } else { &mut returning }.insert(callee.clone());
            hints.calls.push(Call { callee, ..call.clone() });
            sites.push((number, position));
        }
    }
    hints.final_callees.retain(|callee| !returning.contains(callee));
    let named = objects.all.iter().filter(|object| !object.name.is_empty());
    hints.symbols = named.map(|object| (object.name.clone(), object.area)).collect();
    let references = function.linked.iter().flat_map(|linked| &linked.references);
    hints.constants = references.filter_map(|it| Some((it.name.clone(), it.contents.clone()?))).collect();
    for (number, object) in objects.all.iter().enumerate().filter(|(_, it)| it.area.size <= LARGEST_TABLE) {
        if let Some(bytes) = object.bytes.as_ref().filter(|_| objects.is_only_loaded(function, number)) {
            let zeros = vec![0; object.area.size as usize - bytes.len()];
            hints.constants.push((object.name.clone(), [&bytes[..], &zeros].concat()));
        }
    }
    (hints, sites)
}

/// Tries the other layout of local memory, and goes back if that is no better. Gives whether the layout has changed.
pub fn change_layout(plan: &mut Plan, strays: usize) -> bool {
    plan.strays.push(strays);
    let changes = match plan.strays[..] {
        [only] => only > 0,
        [first, second] => first > 0 && second >= first,
        _ => false,
    };
    plan.hints.packs_locals ^= changes;
    changes
}

/// Whether an object may lie there.
pub fn fits(frame: &Frame, range: &Range<i64>, alignment: u64) -> bool {
    frame.room.iter().any(|room| room.start <= range.start && range.end <= room.end)
        && frame.lent.iter().all(|lent| !overlap(lent, range))
        && frame.alignment >= alignment
        && range.start.unsigned_abs().is_multiple_of(alignment.max(1))
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

pub struct Evidence<'a> {
    pub objects: &'a Objects,
    pub run: &'a Run,
    pub claim: &'a Claim,
    pub terms: &'a mut Terms,
    pub simulation: &'a mut Simulation,
}

impl Evidence<'_> {
    /// `value - base`, less its first sample, as a key; and that sample.
    fn look(&mut self, value: Term, base: Term) -> Option<(Vec<u64>, u64)> {
        let width = self.terms.width(base);
        let value = (self.terms.width(value) >= width).then(|| self.terms.extract(&value, 0, width))?;
        let distance = self.terms.binary(Prim::Sub, &value, &base);
        let values = self.simulation.run(self.terms, distance);
        Some((
            values.iter().map(|it| it.sub(&values[0]).low() as u64).collect(),
            values[0].sign_extend(64).low() as u64,
        ))
    }

    /// How much speaks for each place of an object.
    fn votes(&mut self, object: usize, frame: &Frame) -> FxHashMap<i64, usize> {
        let (address, mut votes) = (self.claim.addresses[object], FxHashMap::default());
        let window = self.terms.binary(Prim::Sub, &self.claim.extents[object].start, &address);
        if self.terms.width(address) != self.terms.width(frame.origin) {
            return votes;
        }
        let shift = self.terms.binary(Prim::Sub, &frame.origin, &address);
        for &(own, theirs) in &self.claim.twins {
            if self.terms.width(own) == self.terms.width(address) {
                let expected = self.terms.binary(Prim::Add, &own, &shift);
                let place = self.simulation.distance(self.terms, theirs, expected);
                place.into_iter().for_each(|place| *votes.entry(place).or_default() += TWIN_WEIGHT);
            }
        }
        // An access at a varying offset, or a stored pointer, says more than one that any object could have.
        let (start, origin) = (self.claim.extents[object].start, self.terms.binary(Prim::Add, &frame.origin, &window));
        let mut theirs = FxHashMap::<_, Vec<u64>>::default();
        for touch in &self.run.touches {
            for (value, role) in
                [(Some(touch.access.address), Some((touch.access.writes, touch.access.bytes))), (touch.stored, None)]
            {
                let Some((look, first)) = value.and_then(|value| self.look(value, origin)) else { continue };
                theirs.entry((look, role)).or_default().push(first);
            }
        }
        // A slot that gets the object's value is likelier than one that saves a register.
        for own in &self.claim.accesses {
            let Some(value) = own.stored else { continue };
            let Some(offset) = self.simulation.distance(self.terms, own.access.address, start) else { continue };
            for touch in &self.run.touches {
                if let Some(stored) = touch.stored
                    && self.simulation.distance(self.terms, stored, value) == Some(0)
                    && let Some(place) = self.simulation.distance(self.terms, touch.access.address, origin)
                {
                    *votes.entry(place.wrapping_sub(offset)).or_default() += 1;
                }
            }
        }
        for own in &self.claim.accesses {
            for (value, role) in
                [(Some(own.access.address), Some((own.access.writes, own.access.bytes))), (own.stored, None)]
            {
                let Some((look, first)) = value.and_then(|value| self.look(value, start)) else { continue };
                let weight = if role.is_none() || look.iter().any(|it| *it != 0) { 10 } else { 1 };
                let places: BTreeSet<&u64> = theirs.get(&(look, role)).into_iter().flatten().collect();
                let spare = 64 - self.terms.width(address);
                places.into_iter().for_each(|it| {
                    *votes.entry((it.wrapping_sub(first) as i64) << spare >> spare).or_default() += weight
                });
            }
        }
        votes
    }

    /// Places the `alloca`s for which most speaks. Gives whether there were any.
    fn place(&mut self, plan: &mut Plan) -> bool {
        let mut offers = Vec::new();
        for (number, object) in self.objects.all.iter().enumerate() {
            for (position, frame) in self.run.frames.iter().enumerate() {
                let votes = if object.kind == Kind::Stack && !plan.places.contains_key(&number) {
                    self.votes(number, frame)
                } else {
                    FxHashMap::default()
                };
                let ranges = votes
                    .into_iter()
                    .map(|(start, weight)| (weight, start..start.saturating_add_unsigned(object.area.size)));
                let fitting = ranges.filter(|(_, range)| fits(frame, range, object.area.alignment));
                offers.extend(fitting.map(|(weight, range)| (weight, number, position, range)));
            }
        }
        // llc lays out the earlier of two objects higher.
        offers.sort_by_key(|(weight, number, frame, range)| {
            (std::cmp::Reverse(*weight), *number, *frame, std::cmp::Reverse(range.start))
        });
        let (before, is_sure) = (plan.places.len(), offers.first().is_some_and(|(weight, ..)| *weight >= TWIN_WEIGHT));
        // Once the sure ones are placed, more events match and there is more to go by.
        for (_, number, frame, range) in offers.into_iter().filter(|(weight, ..)| !is_sure || *weight >= TWIN_WEIGHT) {
            let is_taken = plan.hints.shared.iter().any(|(other, taken)| *other == frame && overlap(taken, &range));
            if !is_taken && !plan.places.contains_key(&number) {
                plan.places.insert(number, (frame, range.start));
                plan.hints.shared.push((frame, range));
            }
        }
        plan.places.len() > before
    }

    /// Marks the code's accesses that seem to be the source's ordered ones. Gives whether there were any.
    fn order(&mut self, hints: &mut Hints) -> bool {
        let (accesses, mut found) = (&self.claim.accesses, BTreeMap::new());
        for (position, own) in accesses.iter().enumerate() {
            let (Some(order), wanted) = (own.order, &own.access) else { continue };
            let mut is_within = |access: &truelow_core::memory::Access<Term>| {
                let distance = self.simulation.distance(self.terms, access.address, wanted.address);
                (access.space, access.writes) == (wanted.space, wanted.writes)
                    && distance.is_some_and(|it| (0..wanted.bytes.into()).contains(&it))
            };
            let rivals: Vec<usize> = (0..accesses.len()).filter(|it| is_within(&accesses[*it].access)).collect();
            let theirs: Vec<_> =
                self.run.touches.iter().filter(|it| it.realm != Realm::Private && is_within(&it.access)).collect();
            let rank = rivals.iter().position(|it| *it == position).unwrap_or(0);
            let are_all_ordered = rivals.iter().all(|it| accesses[*it].order.is_some());
            // Plain accesses of the same place may have been dropped, and the earlier ones are likelier to be.
            let own_rank = (rank + theirs.len()).saturating_sub(rivals.len());
            for (_, touch) in theirs.iter().enumerate().filter(|(it, _)| *it == own_rank || are_all_ordered) {
                let entry = found.entry((touch.line, wanted.writes)).or_insert(order);
                if theirs.len() == rivals.len() && theirs[own_rank].line == touch.line {
                    *entry = order;
                }
            }
        }
        let before = hints.ordered.len();
        hints.ordered.append(&mut found);
        hints.ordered.len() > before
    }

    /// Marks the first loop that the source lacks, if it has one atomic update and nothing else. Gives whether there was one.
    fn retry(&mut self, hints: &mut Hints) -> bool {
        let (events, is_unpaired) = (&self.run.events, |number: &usize| !self.claim.paired.contains(number));
        let does =
            |number: usize, is_meant: fn(&Deed) -> bool| events[number - 1].offers.iter().any(|it| is_meant(&it.deed));
        let is_retrying = |it: &&Loop| {
            it.events.len() == 2
                && is_unpaired(&it.events.start)
                && does(it.events.start + 1, |it| matches!(it, Deed::Update(..)))
        };
        let Some(found) = self.run.loops.iter().find(is_retrying) else { return false };
        let earlier = numbers(self.terms, events[found.events.start - 1].before.last).into_iter().filter(is_unpaired);
        let loads = earlier.filter(|number| *number > 0 && does(*number, |it| matches!(it, Deed::Load(..))));
        hints.guessing.extend(loads.map(|number| events[number - 1].line));
        let pointer = events[found.events.start].offers[0].args[0].bits;
        let mut plain = self.run.touches.iter().rev().filter(|it| !it.access.writes && it.line < found.line);
        hints.guessing.extend(plain.find(|it| it.access.address == pointer).map(|it| it.line));
        hints.retrying.insert(found.header)
    }

    /// Whether the code should be run again.
    pub fn improve(&mut self, plan: &mut Plan) -> bool {
        self.place(plan) || self.order(&mut plan.hints) || self.retry(&mut plan.hints)
    }
}
