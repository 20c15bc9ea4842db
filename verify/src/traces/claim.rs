//! What a target must do to refine a source, as demands on one run of each.

use super::expr::Expr;
use super::memory::{Reach, Storage, Version};
use super::refinement::{Allowed, Comparison};
use super::run::{Action, Event, EventKind, Query, Rewritable, Run, Touch};
use super::value::{OBJECT_BITS, is_local};
use super::world::{World, steps};
use rustc_hash::FxHashSet;
use truelow_core::promise::Promises;
use truelow_core::term::Term;

/// What a demand is about.
pub enum Subject {
    /// The target has no undefined behaviour.
    Behaviour,
    /// This event of the target is the source's, or this one of the source is not left out.
    TargetEvent(usize),
    SourceEvent(usize),
    /// Both sides return, or stop in the same call.
    Ending,
    Result(usize),
    /// The probed byte in these versions of memory: at this event of the target, or on leaving.
    Memory([Version; 2], Option<usize>),
    /// The target's right to write the probed byte.
    Footprint,
    /// Something that only a proof needs.
    Unsettled(String),
}

pub struct Claim<'r, 'p> {
    pub sides: Comparison<'r, 'p>,
    /// Each must hold where the source is defined.
    pub demands: Vec<(Subject, Allowed<'p>)>,
}

pub const CUT_OFF: &str = "a loop that goes on past the bound";

/// The promises of a function that have no meaning in the model.
fn unmodelled(promises: &Promises) -> Vec<String> {
    let mut found: Vec<String> = promises.others.iter().cloned().collect();
    found.extend(promises.has("speculatable").then(|| "speculatable".to_string()));
    found.extend(promises.result.noalias.then(|| "noalias on the result".to_string()));
    for (position, it) in [&promises.result].into_iter().chain(&promises.parameters).enumerate() {
        found.extend(
            it.others.iter().filter(|text| *text != "nofree").map(|text| format!("{text} on value {position}")),
        );
    }
    found
}

impl<'r, 'p> Claim<'r, 'p> {
    pub fn new(world: &'p World<'p>, source: &'r Run<'p>, target: &'r Run<'p>) -> Self {
        let (object, offset) = (world.pool.fresh(OBJECT_BITS), world.pool.fresh(world.width));
        let mut claim = Self {
            sides: Comparison { world, source, target, object, offset, doubts: Vec::new() },
            demands: Vec::new(),
        };
        let excluded: FxHashSet<Term> = source.undefined.iter().map(|(happens, _)| happens.term).collect();
        let is_new = target.undefined.iter().map(|(happens, _)| *happens).filter(|it| !excluded.contains(&it.term));
        claim.demand(Subject::Behaviour, Allowed::exactly(!world.pool.any(is_new)));
        let is_cut_off = source.is_cut_off | target.is_cut_off;
        claim.for_proof(CUT_OFF, !is_cut_off);
        claim.sides.doubt_if(is_cut_off, CUT_OFF);
        claim.events();
        claim.queries();
        claim.exits();
        claim.footprint();
        claim.races();
        claim.twins();
        claim.promises();
        claim.accesses();
        let breaches = source.breaches.iter().map(|breach| (breach.happens, breach.what.clone()));
        claim.sides.doubts.extend(source.doubts.iter().chain(&target.doubts).cloned().chain(breaches));
        claim
    }

    fn demand(&mut self, subject: Subject, allowed: Allowed<'p>) {
        if !allowed.surely.is_always() {
            self.demands.push((subject, allowed));
        }
    }

    fn for_proof(&mut self, what: &str, holds: Expr<'p>) {
        self.demand(Subject::Unsettled(what.to_string()), Allowed::for_proof(holds));
    }

    /// Two functions are the same if their addresses are.
    fn is_same(&self, [(a, of_a), (b, of_b)]: [(&Action<'p>, &Run<'p>); 2]) -> Expr<'p> {
        let pool = &self.sides.world.pool;
        match (a.callee, b.callee) {
            _ if a.name != b.name => pool.truth(false),
            (Some(a), Some(b))
                if [a, b].iter().all(|it| it.object.known().is_some() && it.offset.known() == Some(0)) =>
            {
                a.object.is(b.object)
            }
            (Some(a), Some(b)) if a.space == b.space => of_a.memory.address(a).equals(of_b.memory.address(b)),
            (a, b) => pool.truth(a.is_none() && b.is_none()),
        }
    }

    fn arguments(&mut self, [from, to]: [&Event<'p>; 2], matters: Expr<'p>) -> Allowed<'p> {
        let pool = &self.sides.world.pool;
        if (from.arguments.len(), from.bytes.len()) != (to.arguments.len(), to.bytes.len())
            || from.passing != to.passing
        {
            self.sides.doubt_if(matters, "how the values of a call are passed");
            return Allowed::for_proof(pool.truth(false));
        }
        let mut allowed = self.sides.always();
        if let Some((from, to)) = from.volatile.zip(to.volatile) {
            allowed = Allowed::for_proof(from.has_object.implies(to.has_object));
        }
        for (from, to) in from.arguments.iter().zip(&to.arguments) {
            allowed = allowed & self.sides.samples([from, to], matters, true);
        }
        from.bytes.iter().zip(&to.bytes).fold(allowed, |sum, (from, to)| sum & self.sides.bytes([*from, *to], true))
    }

    /// Each event of the target is the source's at the same place, with arguments and memory that refine the source's.
    fn events(&mut self) {
        let Comparison { source, target, world, .. } = self.sides;
        let pool = &world.pool;
        let (mut is_out_of_step, mut memories) = (pool.truth(false), Vec::new());
        let are_several = source.events.len().max(target.events.len()) > 1;
        for (position, to) in target.events.iter().enumerate() {
            let (mut allowed, mut is_in_step) = (Allowed::exactly(pool.truth(false)), pool.truth(false));
            // A run has one event at each place, so one that plainly has this place is the only one to look at.
            let mate = source
                .events
                .iter()
                .position(|it| (it.happens.term, it.index.term) == (to.happens.term, to.index.term));
            for from in &source.events[mate.map_or(0..source.events.len(), |mate| mate..mate + 1)] {
                let is_there = from.happens & from.index.equals(to.index);
                let is_same = if is_there.is_never() {
                    is_there
                } else {
                    is_there & self.is_same([(&from.action, source), (&to.action, target)])
                };
                if let Some((own, other)) = from.volatile.zip(to.volatile) {
                    let is_retyped = is_there & to.happens & !is_same & own.is_local & other.is_local;
                    self.sides.doubt_if(is_retyped, "the type of a volatile access to a local object");
                }
                if is_same.is_never() {
                    continue;
                }
                let versions = [from.memory, to.memory];
                let visible = Reach {
                    outside: from.reads.outside | to.reads.outside,
                    objects: [&from.reads.objects[..], &to.reads.objects].concat(),
                };
                let (mut arguments, mut memory) =
                    (self.arguments([from, to], is_same & to.happens), self.sides.memories(versions, &visible, false));
                memory = memory & self.sides.lifetimes(versions, &to.writes);
                is_in_step |=
                    if from.kind == EventKind::Restricted && are_several { is_same & arguments.maybe } else { is_same };
                if from.kind == EventKind::Atomic {
                    (arguments, memory) = (Allowed::for_proof(arguments.surely), Allowed::for_proof(memory.surely));
                }
                allowed = allowed | Allowed::exactly(is_same) & arguments;
                memories.push((Subject::Memory(versions, Some(position)), memory.when(is_same & to.happens)));
            }
            is_out_of_step |= to.happens & !is_in_step;
            self.demand(Subject::TargetEvent(position), allowed.when(to.happens));
            memories.drain(..).for_each(|(subject, allowed)| self.demand(subject, allowed));
        }
        let is_undefined = target.is_undefined();
        for (position, from) in source.events.iter().enumerate() {
            let is_kept =
                from.happens.implies_any(target.events.iter().map(|to| to.happens & to.index.equals(from.index)));
            is_out_of_step |= !is_kept & !is_undefined;
            self.demand(Subject::SourceEvent(position), Allowed::exactly(is_kept));
        }
        self.doubt_order(is_out_of_step);
    }

    /// Events that are out of step prove nothing if one of them may move, unless one that may not go has no like.
    /// That is asked of all paths, since results that are out of step may lead down other ones.
    fn doubt_order(&mut self, is_out_of_step: Expr<'p>) {
        let Comparison { source, target, world, .. } = self.sides;
        let (mut may_move, mut is_strange) = (world.pool.truth(false), world.pool.truth(false));
        for (own, other) in [(source, target), (target, source)] {
            for event in &own.events {
                may_move |= event.happens.only_if(event.kind != EventKind::Fixed);
                let is_like = |action: &Action<'p>| self.is_same([(&event.action, own), (action, other)]);
                let has_like = world.pool.any(other.events.iter().map(|it| is_like(&it.action)));
                let stays =
                    event.kind == EventKind::Fixed || event.kind == EventKind::Restricted && event.may_not_return;
                is_strange |= (event.happens & !has_like).only_if(stays);
                let is_query = world.pool.any(other.queries.iter().map(|it| it.happens & is_like(&it.action)));
                self.sides.doubt_if(event.happens & is_query, "a call that may write memory on one side only");
            }
        }
        self.sides.doubt_if(
            is_out_of_step & may_move & !is_strange,
            "which calls and atomic accesses may be moved or removed",
        );
    }

    /// Where one side stops in a call that writes no memory, so does the other.
    fn queries(&mut self) {
        let Comparison { source, target, world, .. } = self.sides;
        let pool = &world.pool;
        let stops = |query: &Query<'p>| query.happens & (query.hangs | query.unwinds);
        for (own, other) in [(source, target), (target, source)] {
            for query in &own.queries {
                let is_made =
                    query.happens.implies_any(other.queries.iter().map(|it| it.happens & it.key.equals(query.key)));
                self.demand(Subject::Ending, Allowed::exactly(stops(query).implies(is_made)));
            }
        }
        for from in source.queries.iter().filter(|from| !from.unwinds.is_never()) {
            for to in &target.queries {
                let (versions, is_same) =
                    ([from.memory, to.memory], from.happens & to.happens & from.key.equals(to.key));
                let visible =
                    Reach { outside: pool.truth(true), objects: [&from.outlasting[..], &to.outlasting].concat() };
                let allowed = self.sides.memories(versions, &visible, false).when(is_same & from.unwinds);
                self.demand(Subject::Memory(versions, None), allowed);
            }
        }
        let all: Vec<_> =
            [source, target].into_iter().flat_map(|run| run.queries.iter().map(move |it| (it, run))).collect();
        for (position, (a, of_a)) in all.iter().enumerate() {
            for (b, of_b) in &all[..position] {
                let are_other = a.happens & b.happens & !a.key.equals(b.key);
                let is_vague = !a.digest.equals(b.digest)
                    | a.has_vague_pointer
                    | b.has_vague_pointer
                    | pool.truth(a.passing != b.passing);
                let may_agree = self.is_same([(&a.action, of_a), (&b.action, of_b)]) & is_vague;
                self.sides.doubt_if(are_other & may_agree, "whether two calls find the same in memory");
                self.sides.doubt_if(are_other & stops(a) & stops(b), "in which of two calls a run stops");
            }
        }
    }

    fn exits(&mut self) {
        let (from, to) = (&self.sides.source.exit, &self.sides.target.exit);
        self.demand(Subject::Ending, Allowed::exactly(from.happens.equals(to.happens)));
        let both = from.happens & to.happens;
        for (lane, (from, to)) in from.results.iter().zip(&to.results).enumerate() {
            let allowed = self.sides.samples([from, to], both, false);
            self.demand(Subject::Result(lane), allowed.when(both));
        }
        let versions = [from.memory, to.memory];
        self.demand(Subject::Memory(versions, None), self.sides.memories(versions, &from.visible, true).when(both));
    }

    /// Whether an access of the source that passes the test covers the probed byte, if `touch` does.
    fn is_covered(&self, touch: &Touch<'p>, test: impl Fn(&Touch<'p>) -> Expr<'p>) -> Expr<'p> {
        let Comparison { source, object, offset, .. } = self.sides;
        touch
            .covers(object, offset)
            .implies_any(source.touches.iter().map(|own| test(own) & own.covers(object, offset)))
    }

    /// A write that the source does not make, between the same two synchronisations, may race with another thread.
    fn footprint(&mut self) {
        let Comparison { source, target, world, object, offset, .. } = self.sides;
        let parameters = &steps(source.function).promises.parameters;
        let is_writable = world.pool.any(source.pointers.iter().filter(|(it, _)| parameters[*it].writable).map(
            |(position, start)| {
                let bytes = parameters[*position].dereferenceable.max(parameters[*position].dereferenceable_or_null);
                object.is(start.object) & (offset - start.offset).is_below(world.offset(bytes))
            },
        ));
        let is_unseen = is_writable | source.has_calls() | world.pool.truth(source.frees);
        for touch in target.touches.iter().filter(|touch| touch.writes && !touch.is_shared.is_never()) {
            let is_in_time = self.is_covered(touch, |it| it.epoch.equals(touch.epoch).only_if(it.writes));
            let is_escaped = touch.is_shared & touch.start.is_local();
            self.for_proof("a new write to a local object that has escaped", is_escaped.implies(is_in_time));
            if touch.start.is_local().is_always() {
                continue;
            }
            let surely = is_in_time | is_writable & touch.epoch.is_zero();
            let maybe = self.is_covered(touch, |it| world.pool.truth(it.writes)) | is_unseen;
            self.demand(Subject::Footprint, Allowed { surely, maybe }.when(!is_local(object)));
        }
    }

    /// Another thread may be at a byte that the source accesses atomically, unless the source also has a plain access of it.
    fn races(&mut self) {
        let Comparison { source, target, world, object, offset, .. } = self.sides;
        let is_contended =
            world.pool.any(source.touches.iter().filter(|it| it.is_atomic).map(|it| it.covers(object, offset)));
        for touch in target.touches.iter().filter(|touch| !touch.is_atomic && !is_contended.is_never()) {
            let is_like = |own: &Touch<'p>| {
                own.epoch.equals(touch.epoch).only_if(!own.is_atomic && (own.writes || !touch.writes))
            };
            self.for_proof(
                "a plain access beside an atomic one",
                is_contended.implies(self.is_covered(touch, is_like)),
            );
        }
    }

    /// Others, and the source's address, may rely on a twin being as large, as aligned and as long apart as the source's.
    fn twins(&mut self) {
        let Comparison { source, target, world, .. } = self.sides;
        let twin = |position: usize| {
            target.memory.locals.iter().position(|it| it.object.term == source.memory.locals[position].object.term)
        };
        let seen = || source.shown.iter().chain(&source.compared).filter_map(|own| Some((*own, twin(*own)?)));
        for (own, other) in seen() {
            let (from, to) = (&source.memory.locals[own], &target.memory.locals[other]);
            let fits = from.size.is_at_most(to.size).only_if(from.alignment <= to.alignment);
            self.for_proof(
                "a local object that is smaller or less aligned than the source's",
                (from.is_made & to.is_made).implies(fits),
            );
            self.for_proof(
                "which allocator has made an object",
                !(from.is_made & to.is_made).only_if(from.family != to.family),
            );
            for (second, its_twin) in seen() {
                let Some(meets) = from.meets.get(&second) else { continue };
                let also = target.memory.locals[other.max(its_twin)].meets.get(&other.min(its_twin));
                let are_made = to.is_made & target.memory.locals[its_twin].is_made;
                self.for_proof(
                    "local objects that may share an address",
                    (*meets & are_made).implies(also.copied().unwrap_or(world.pool.truth(false))),
                );
            }
        }
        let made =
            |run: &Run<'p>| run.shown.iter().filter(|it| run.memory.locals[**it].storage != Storage::Argument).count();
        let is_plain = made(source) == made(target) && made(source) <= 1;
        self.sides
            .doubt_if((source.publishes | target.publishes).only_if(!is_plain), "which local object stands for which");
    }

    /// The target's promises must be the source's, or be kept.
    fn promises(&mut self) {
        let Comparison { source, target, world, .. } = self.sides;
        let pool = &world.pool;
        for breach in &target.breaches {
            let excuses = source
                .breaches
                .iter()
                .filter(|it| it.excuse.is_some() && (&it.what, &it.excuse) == (&breach.what, &breach.excuse));
            self.for_proof(&breach.what, breach.happens.implies_any(excuses.map(|it| it.happens)));
        }
        let [from, to] = [source, target].map(|run| &steps(run.function).promises);
        let given = unmodelled(from);
        for promise in unmodelled(to).iter().filter(|promise| !given.contains(promise)) {
            self.for_proof(&format!("the target's attribute `{promise}`"), pool.truth(false));
        }
        for promise in given.iter().filter(|promise| !promise.starts_with("dead_on_unwind")) {
            self.sides.doubt_if(pool.truth(true), &format!("the source's attribute `{promise}`"));
        }
        let is_new =
            to.parameters.iter().zip(&from.parameters).any(|(to, from)| to.written_back() > from.written_back());
        self.for_proof("the target's attribute `writable`", pool.truth(!is_new));
        let is_dropped = from.has("convergent") && !to.has("convergent");
        self.for_proof("a target that is no longer `convergent`", !target.has_calls().only_if(is_dropped));
        for it in &target.rewritables {
            let likes = source.rewritables.iter().filter(|own| own.name == it.name && own.flags & it.flags == it.flags);
            let is_like = |own: &Rewritable<'p>| {
                let agree = |(a, b): (&Expr<'p>, &Expr<'p>)| {
                    if a.width() == b.width() { a.equals(*b) } else { pool.truth(false) }
                };
                own.happens & pool.all(own.operands.iter().zip(&it.operands).map(agree))
            };
            self.for_proof("a fast-math flag that allows rewriting", it.happens.implies_any(likes.map(is_like)));
        }
    }

    /// `!tbaa` and `noalias` also bind the accesses of callers and callees, which are not seen. They hold if each access
    /// of the target is one that the source makes under them.
    fn accesses(&mut self) {
        let Comparison { source, target, world, object, .. } = self.sides;
        let pool = &world.pool;
        let is_shared =
            !is_local(object) | pool.any(target.shown.iter().map(|it| object.is(target.memory.locals[*it].object)));
        for touch in target.touches.iter().filter(|touch| !touch.type_path.is_empty()) {
            let implies = |own: &Touch<'p>| {
                pool.truth((own.writes || !touch.writes) && own.type_path.contains(&touch.type_path[0]))
            };
            self.for_proof("the target's `!tbaa`", is_shared.implies(self.is_covered(touch, implies)));
        }
        let [from, to] = [source, target].map(|run| &steps(run.function).promises.parameters);
        if !to.iter().any(|it| it.noalias) {
            return;
        }
        const WHAT: &str = "the target's `noalias`, beside what its callees access";
        let is_given = to.iter().zip(from).all(|(to, from)| from.noalias || !to.noalias);
        let has_events = pool.any(target.events.iter().map(|event| event.happens));
        let reads = |query: &Query<'p>| query.happens & query.reads;
        self.for_proof(WHAT, !has_events.only_if(!is_given) & !pool.any(target.queries.iter().map(reads)));
        for touch in &target.touches {
            let implies =
                |own: &Touch<'p>| own.start.origin.is(touch.start.origin).only_if(own.writes || !touch.writes);
            self.for_proof(WHAT, (has_events & !is_local(object)).implies(self.is_covered(touch, implies)));
        }
    }
}
