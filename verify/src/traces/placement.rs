//! Where objects lie: what is true of their addresses, for those whose addresses a claim mentions.
//!
//! The address of a target's local object is any. A source's is its twin's in a proof, or any if it has none. A
//! counterexample must stand wherever the source puts its objects.

use super::expr::Expr;
use super::memory::{Local, Storage};
use super::run::Run;
use super::value::{NO_OBJECT, is_local};
use super::world::{ADDRESS, OWNER, World};
use rustc_hash::FxHashSet;
use truelow_core::step::SymbolKind;
use truelow_core::term::{Node, Term};

/// The addresses of an object.
#[derive(Clone, Copy)]
struct Extent<'p> {
    exists: Expr<'p>,
    base: Expr<'p>,
    size: Expr<'p>,
}

pub struct Placement<'r, 'p> {
    world: &'p World<'p>,
    source: &'r Run<'p>,
    target: &'r Run<'p>,
    /// The objects outside, and the addresses whose objects are asked for, with those.
    outside: Vec<Expr<'p>>,
    owners: Vec<(Expr<'p>, Expr<'p>)>,
    /// The positions of each side's local objects.
    of_source: Vec<usize>,
    of_target: Vec<usize>,
}

impl<'p> Extent<'p> {
    fn fits(self, may_be_null: bool) -> Expr<'p> {
        self.exists.implies(self.size.is_at_most(!self.base) & !self.base.is_zero().only_if(!may_be_null))
    }

    fn is_apart(self, other: Self) -> Expr<'p> {
        let has_bytes = self.exists & other.exists & !self.size.is_zero() & !other.size.is_zero();
        has_bytes
            .implies((self.base + self.size).is_at_most(other.base) | (other.base + other.size).is_at_most(self.base))
    }
}

impl<'r, 'p> Placement<'r, 'p> {
    /// `used` are all the terms of the claim.
    pub fn new(world: &'p World<'p>, [source, target]: [&'r Run<'p>; 2], used: &[Term]) -> Self {
        let (mut outside, mut owners, pool) = (Vec::new(), Vec::new(), &world.pool);
        for term in used {
            match pool.terms.borrow().node(*term) {
                Node::Call(function, args) if function.name == ADDRESS => outside.push(pool.expr(args[0])),
                Node::Call(function, args) if function.name == OWNER => {
                    owners.push((pool.expr(args[0]), pool.expr(*term)))
                }
                _ => {}
            }
        }
        let used: FxHashSet<Term> = used.iter().copied().collect();
        let is_used = |local: &Local<'p>| used.contains(&local.place.term);
        let of_source: Vec<usize> =
            (0..source.memory.locals.len()).filter(|it| is_used(&source.memory.locals[*it])).collect();
        let mut placement = Self { world, source, target, outside, owners, of_source, of_target: Vec::new() };
        let twins: Vec<usize> = placement.of_source.iter().filter_map(|own| placement.twin(*own)).collect();
        placement.of_target = (0..target.memory.locals.len())
            .filter(|it| twins.contains(it) || is_used(&target.memory.locals[*it]))
            .collect();
        placement
    }

    /// The target's object whose address a source's can take. The claim demands that it has room for it.
    fn twin(&self, position: usize) -> Option<usize> {
        let own = &self.source.memory.locals[position];
        let is_seen = self.source.shown.contains(&position) || self.source.compared.contains(&position);
        let is_twin = |other: &Local<'p>| other.object.term == own.object.term && other.alignment >= own.alignment;
        self.target.memory.locals.iter().position(is_twin).filter(|_| is_seen || own.storage == Storage::Argument)
    }

    /// Whether any address matters, so that [`Self::premises`] can say more with `are_apart`.
    pub fn has_any(&self) -> bool {
        self.outside.len() + self.owners.len() + self.of_source.len() + self.of_target.len() > 0
    }

    /// The variable for each address that the source chooses, with the term that it is in a proof.
    pub fn choices(&self) -> Vec<(Expr<'p>, Expr<'p>)> {
        let own = self.of_source.iter().map(|position| (&self.source.memory.locals[*position], self.twin(*position)));
        let choice = |(local, twin): (&Local<'p>, Option<usize>)| match twin.map(|it| &self.target.memory.locals[it]) {
            Some(twin) => (local.place, self.world.aligned(twin.place, twin.alignment)),
            None => (local.place, self.spare(local)),
        };
        own.filter(|(local, _)| local.storage != Storage::Argument).map(choice).collect()
    }

    /// Any address with room for a source's object that has no twin.
    fn spare(&self, local: &Local<'p>) -> Expr<'p> {
        self.world.pool.unknown("room for the source's object", self.world.width, &[local.object])
    }

    fn extent(&self, local: &Local<'p>, place: Expr<'p>) -> Extent<'p> {
        Extent { exists: local.is_made, base: self.world.aligned(place, local.alignment), size: local.size }
    }

    /// Each object outside, with whether it stays alive. One that is dead on entry has room only in a plain world.
    fn outside_extents(&self, is_plain: bool) -> Vec<(Expr<'p>, Extent<'p>, Expr<'p>)> {
        let world = self.world;
        let may_free = [self.source, self.target].iter().any(|run| run.frees || !run.events.is_empty());
        let extent = |object: &Expr<'p>| {
            let exists =
                !is_local(*object) & !world.is_nothing(*object) & !world.is_dead_on_entry(*object).only_if(!is_plain);
            (
                *object,
                Extent { exists, base: world.base(*object), size: world.size(*object) },
                !world.is_mortal(*object).only_if(may_free),
            )
        };
        self.outside.iter().map(extent).collect()
    }

    /// That these local objects of a run fit, and overlap neither each other nor one outside.
    fn are_placed(
        &self,
        run: &Run<'p>,
        placed: &[(usize, Extent<'p>)],
        are_apart: bool,
        is_plain: bool,
    ) -> Vec<Expr<'p>> {
        let mut facts: Vec<Expr<'p>> = placed.iter().map(|(_, it)| it.fits(self.world.has_any_valid_null())).collect();
        for (position, extent) in placed.iter().filter(|_| are_apart) {
            for (other, its_extent) in placed {
                facts.extend(
                    run.memory.locals[*position]
                        .meets
                        .get(other)
                        .map(|meets| meets.implies(extent.is_apart(*its_extent))),
                );
            }
            for (_, other, lasts) in self.outside_extents(is_plain) {
                facts.push((lasts | self.world.pool.truth(is_plain)).implies(extent.is_apart(other)));
            }
        }
        facts
    }

    /// What holds of all addresses but those that the source chooses. `is_plain` leaves only worlds in which no address
    /// is used twice and no object is huge, as a counterexample should have it.
    pub fn premises(&self, are_apart: bool, is_plain: bool) -> Expr<'p> {
        let (world, pool, outside) = (self.world, &self.world.pool, self.outside_extents(is_plain));
        let functions =
            world.numbered_symbols().filter(|(_, it)| is_plain && matches!(it.kind, SymbolKind::Function { .. }));
        let mut facts: Vec<Expr<'p>> =
            functions.map(|(object, _)| world.size(object).equals(world.offset(1))).collect();
        for (position, (object, extent, lasts)) in outside.iter().enumerate() {
            let is_real = !is_local(*object) & !world.is_nothing(*object);
            facts.push(Extent { exists: is_real, ..*extent }.fits(world.has_any_valid_null()));
            let is_small =
                extent.size.is_at_most(world.offset(1 << (3 * world.width / 4))) | world.is_symbol(*object, |_| true);
            facts.push(is_small | pool.truth(!is_plain));
            for (other, its_extent, it_lasts) in outside[..position].iter().filter(|_| are_apart) {
                let may_merge =
                    world.is_symbol(*object, |it| it.may_merge) | world.is_symbol(*other, |it| it.may_merge);
                let never_share = (*lasts | *it_lasts) & !may_merge | pool.truth(is_plain);
                facts.push((never_share & !object.is(*other)).implies(extent.is_apart(*its_extent)));
            }
            for (address, owner) in self.owners.iter().filter(|_| are_apart) {
                let is_inside = extent.exists & (*address - extent.base).is_below(extent.size);
                let is_alone = *lasts & !world.is_symbol(*object, |it| it.may_merge) | pool.truth(is_plain);
                facts.push((is_inside & is_alone).implies(owner.resized(object.width()).equals(*object)));
            }
        }
        let of_target: Vec<_> = self
            .of_target
            .iter()
            .map(|it| (*it, &self.target.memory.locals[*it]))
            .map(|(it, local)| (it, self.extent(local, local.place)))
            .collect();
        let single = self
            .of_source
            .iter()
            .filter(|it| self.twin(**it).is_none())
            .map(|it| (*it, &self.source.memory.locals[*it]));
        let of_source: Vec<_> = single.map(|(it, local)| (it, self.extent(local, self.spare(local)))).collect();
        facts.extend(self.are_placed(self.target, &of_target, are_apart, is_plain));
        facts.extend(self.are_placed(self.source, &of_source, are_apart, true));
        for (_, spare) in of_source.iter().filter(|_| are_apart) {
            facts.extend(of_target.iter().map(|(_, other)| spare.is_apart(*other)));
        }
        for run in [self.source, self.target].into_iter().filter(|_| are_apart) {
            for (happens, pointer) in run.received.iter().filter(|(_, it)| !world.has_valid_null(it.space)) {
                let is_placed = self.outside.iter().any(|object| object.term == pointer.object.term);
                let has_address =
                    pointer.has_object(NO_OBJECT) | pointer.is_local() | !run.memory.address(*pointer).is_zero();
                facts.push(happens.only_if(is_placed).implies(has_address));
            }
        }
        pool.all(facts)
    }

    /// Whether the source has chosen addresses that its objects can have.
    pub fn is_possible(&self) -> Expr<'p> {
        let own = self.of_source.iter().map(|it| (*it, &self.source.memory.locals[*it]));
        let own: Vec<_> = own.map(|(position, local)| (position, self.extent(local, local.place))).collect();
        self.world.pool.all(self.are_placed(self.source, &own, true, false))
    }
}
