//! Demands that the code touches no byte, between two events, that the source does not touch there.

use super::claim::{SourceAccess, Subject};
use super::objects::Kind;
use super::walk::Walk;
use crate::refinement::{shares_page, stays_within};
use rustc_hash::FxHashMap;
use truelow_core::memory::{Access, offset};
use truelow_core::term::{Domain, Prim, Term};
use truelow_semantics::exec::symbolic::events::{Cache, Realm, Touch};

/// For the address of each byte that the source accesses: the positions of those accesses.
type Bytes = FxHashMap<Term, Vec<usize>>;

impl Walk<'_> {
    /// Whether it reads only bytes of a variable, which can always be read.
    fn reads_an_object(&mut self, access: &Access<Term>) -> bool {
        let extents = self.objects.all.iter().zip(self.claim.extents.clone());
        let mut extents =
            extents.filter(|(object, extent)| object.kind != Kind::Private && extent.space == access.space);
        !access.writes
            && extents.any(|(_, extent)| {
                let is_inside = extent.contains(self.terms, access.address, access.bytes.into());
                self.terms.as_const(is_inside).is_some_and(|it| it.is_true())
            })
    }

    /// The source's accesses that may permit one of the code's, each where it is in the same epoch, with its distance
    /// from that if it seems to be fixed.
    fn permits(&mut self, access: &Access<Term>, epoch: Term, touch: &Touch) -> Vec<(Access<Term>, Option<i64>)> {
        let (epochs, mut permits) = (super::events::numbers(self.terms, epoch), Vec::new());
        let (plain, cache) = (self.claim.accesses.len(), touch.cache);
        // Other threads may write what is updated atomically, so only a load that gives anything may read that.
        let racing = if self.plan.hints.guessing.contains(&touch.line) { self.claim.updates.len() } else { 0 };
        for position in 0..plain + racing {
            let own = self.claim.accesses.get(position).unwrap_or_else(|| &self.claim.updates[position - plain]);
            if own.order.is_some() || own.cache < cache || own.access.space != access.space {
                continue;
            }
            if (access.writes && !own.access.writes)
                || super::events::numbers(self.terms, own.epoch).is_disjoint(&epochs)
            {
                continue;
            }
            let is_in_epoch = self.terms.equal(&own.epoch, &epoch);
            let happens = self.terms.and(&own.access.happens, &is_in_epoch);
            let permit = Access { happens, ..own.access.clone() };
            let distance = self.distance(permit.address, access.address);
            permits.push((permit, distance));
        }
        permits
    }

    /// Whether some of `permits` that seems to cover the byte of this number does.
    fn seems_permitted(
        &mut self,
        access: &Access<Term>,
        permits: &[(Access<Term>, Option<i64>)],
        byte: i64,
    ) -> Option<Term> {
        let mut ways = Vec::new();
        for (permit, distance) in permits {
            let Some(distance) = distance.filter(|it| (0..permit.bytes.into()).contains(&byte.wrapping_sub(*it)))
            else {
                continue;
            };
            let distance = self.terms.number(self.terms.width(access.address), distance as u128);
            let expected = self.terms.binary(Prim::Add, &access.address, &distance);
            let is_there = self.terms.equal(&permit.address, &expected);
            ways.push(self.terms.and(&permit.happens, &is_there));
        }
        (!ways.is_empty()).then(|| self.terms.any(&ways))
    }

    /// For each byte of an access: whether the source has it under the very same address, if it may.
    fn plain_permits(&mut self, access: &Access<Term>, epoch: Term, cache: Cache, bytes: &Bytes) -> Option<Vec<Term>> {
        let mut each = Vec::new();
        for byte in 0..access.bytes {
            let (positions, mut ways) = (bytes.get(&offset(self.terms, &access.address, byte))?, Vec::new());
            for own in positions.iter().map(|position| &self.claim.accesses[*position]) {
                let is_alike = own.access.space == access.space && (own.access.writes || !access.writes);
                if is_alike && own.order.is_none() && own.cache >= cache {
                    let is_in_epoch = self.terms.equal(&own.epoch, &epoch);
                    ways.push(self.terms.and(&own.access.happens, &is_in_epoch));
                }
            }
            let is_permitted = if ways.contains(&access.happens) { access.happens } else { self.terms.any(&ways) };
            each.push(is_permitted);
        }
        each.dedup();
        Some(each)
    }

    /// A load of what the source updates atomically is no fault by itself: the code may only take it for a guess.
    fn doubt_race(&mut self, load: &Access<Term>, permitted: &[Term]) {
        let updates: Vec<Access<Term>> = self.claim.updates.iter().map(|it| it.access.clone()).collect();
        let is_updated = stays_within(self.terms, load.space, &load.address, &updates, std::slice::from_ref(load));
        let is_permitted = self.terms.all(permitted);
        let conditions = [load.happens, is_updated, self.terms.not(&is_permitted)];
        self.claim.doubts.push(self.terms.all(&conditions));
    }

    fn compare_footprint(&mut self, number: usize, touch: &Touch, bytes: &Bytes) {
        let [happens, address, epoch] =
            [touch.access.happens, touch.access.address, touch.epoch].map(|it| self.image(it));
        let access = Access { happens, address, ..touch.access.clone() };
        if touch.cache != Cache::Coherent {
            self.caveat("whether memory that is read through a cache can change");
        } else if touch.realm == Realm::Frame && !access.writes || self.reads_an_object(&access) {
            return;
        }
        if let Some(each) = self.plain_permits(&access, epoch, touch.cache, bytes) {
            let is_met = |is_permitted: &Term| {
                let goal = self.terms.implies(&happens, is_permitted);
                *is_permitted == happens || !self.plan.is_exact && self.lemmas.memo.forms.is_valid(self.terms, goal)
            };
            if each.iter().all(is_met) {
                return;
            }
        }
        let permits = self.permits(&access, epoch, touch);
        let all: Vec<Access<Term>> = permits.iter().map(|(permit, _)| permit.clone()).collect();
        let mut each = Vec::new();
        for byte in 0..access.bytes {
            let guessed = if self.plan.is_exact { None } else { self.seems_permitted(&access, &permits, byte.into()) };
            each.push(guessed.unwrap_or_else(|| {
                let probe = offset(self.terms, &address, byte);
                let is_permitted = stays_within(self.terms, access.space, &probe, &all, std::slice::from_ref(&access));
                let has_pages = self.run.page_bits > 0 && !access.writes;
                let is_mapped =
                    has_pages.then(|| shares_page(self.terms, access.space, &probe, &all, self.run.page_bits));
                is_mapped.map_or(is_permitted, |is_mapped| self.terms.or(&is_permitted, &is_mapped))
            }));
        }
        each.dedup();
        if !access.writes && !self.claim.updates.is_empty() {
            self.doubt_race(&access, &each);
        }
        each.into_iter().for_each(|is_permitted| self.demand(Subject::Footprint(number), happens, is_permitted));
    }

    pub(super) fn compare_footprints(&mut self) {
        let mut bytes = Bytes::default();
        for (position, SourceAccess { access, .. }) in self.claim.accesses.iter().enumerate() {
            for byte in 0..access.bytes {
                bytes.entry(offset(self.terms, &access.address, byte)).or_default().push(position);
            }
        }
        let shared = self.run.touches.iter().enumerate().filter(|(_, touch)| touch.realm != Realm::Private);
        shared.for_each(|(number, touch)| self.compare_footprint(number, touch, &bytes));
    }
}
