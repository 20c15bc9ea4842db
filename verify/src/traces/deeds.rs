//! What an unknown callee does. Each deed is an unknown truth of the call's key, and is undefined where a promise of the
//! call, or of the calling function, forbids it.

use super::expr::Expr;
use super::machine::Machine;
use super::memory::{Change, Havoc, KEY_BITS, Reach, Storage};
use super::run::EventKind;
use super::sites::{Given, Site};
use super::value::NO_OBJECT;
use truelow_core::promise::{Capture, Captures, Locations, Permission, ValuePromises};

impl<'p> Machine<'p> {
    /// Whether the callee does this, which is undefined if `is_forbidden`.
    pub fn deed(&mut self, site: &Site<'p>, what: &str, is_forbidden: Expr<'p>) -> Expr<'p> {
        let does = self.pool.unknown(&format!("the callee {what} in call"), 1, &[site.key]);
        self.undefined_if(does & is_forbidden);
        does & !is_forbidden
    }

    /// What the callee reads, or writes.
    pub fn reach(&mut self, site: &Site<'p>, given: &[Given<'p>], writes: bool) -> Reach<'p> {
        let verb = if writes { "writes" } else { "reads" };
        let denies_other = site.promises(|it| !it.memory.other.allows(writes) && !it.memory.errno.allows(writes));
        let outside = self.deed(site, &format!("{verb} other memory"), denies_other);
        self.demand_other(writes, outside);
        let denies_hidden = site.promises(|it| !it.memory.inaccessible.allows(writes));
        let hidden = self.deed(site, &format!("{verb} inaccessible memory"), denies_hidden);
        self.demand_permission(self.steps.promises.memory.inaccessible, writes, hidden);

        let is_tail = self.pool.truth(site.call.promises.has("tail"));
        let in_frame = self.deed(site, &format!("{verb} the caller's frame"), denies_other);
        let on_heap = self.deed(site, &format!("{verb} what the caller has allocated"), denies_other);
        let mut reach =
            Reach { outside, objects: self.escaped_where(|it| if it == Storage::Heap { on_heap } else { in_frame }) };
        for (has, object) in reach.objects.clone() {
            self.undefined_if(has & is_tail & !self.run.memory.is_in(object, Storage::Heap));
            self.permit(self.world.start_of(object, 0), writes, has);
        }
        let mut touches_exclusive = outside;
        for (number, Given { position, pointer, poison }) in given.iter().copied().enumerate() {
            let is_denied = site.promises(|it| !it.memory.arguments.allows(writes))
                | site.promises_of(position, |it| !it.access.allows(writes));
            let does = self.deed(site, &format!("{verb} through pointer {}", number + 1), is_denied);
            let (is_wild, memory) = (self.world.is_wild(pointer), &self.run.memory);
            let is_in_frame = pointer.is_local() & !memory.is_in(pointer.object, Storage::Heap);
            let is_fixed = memory.is_read_only(pointer.object).only_if(writes);
            self.undefined_if(
                does & (poison | pointer.has_object(NO_OBJECT) & !is_wild | is_tail & is_in_frame | is_fixed),
            );
            self.permit(pointer, writes, does);
            reach.objects.push((does, pointer.object));
            reach.outside |= does & is_wild;
            reach.objects.extend(self.escaped_where(|_| does & is_wild));
            self.doubt_if(does & is_wild, "what a callee reaches through a pointer from an integer");
            touches_exclusive |= does & !pointer.is_local();
        }
        let has_noalias = self.steps.promises.parameters.iter().any(|promises| promises.noalias);
        self.doubt_if(touches_exclusive.only_if(has_noalias), "what a callee accesses beside a `noalias` parameter");
        reach
    }

    /// Lets the callee keep its arguments. Gives the local objects that it knows of.
    pub fn capture_arguments(&mut self, site: &Site<'p>, given: &[Given<'p>]) -> Reach<'p> {
        for (number, Given { position, pointer, poison }) in given.iter().copied().enumerate() {
            let denies = |part: fn(&Captures) -> Capture| {
                site.promises_of(position, |it| part(&it.captures).max(part(&it.captures_in_result)) == Capture::None)
            };
            let keeps = self.deed(site, &format!("keeps pointer {}", number + 1), denies(|it| it.provenance));
            let sees =
                self.deed(site, &format!("looks at the address of pointer {}", number + 1), denies(|it| it.address));
            self.capture(pointer, sees & !poison, false, false);
            self.capture(pointer, keeps & !poison, true, false);
            self.escape(pointer.object, keeps & !poison);
            let is_restricted = site.is_query() || site.kind() != EventKind::Fixed;
            self.doubt_if(keeps & pointer.is_local().only_if(is_restricted), "where a callee can keep a pointer");
        }
        self.escaped()
    }

    /// Whether the callee never comes back, and whether it unwinds.
    pub fn endings(&mut self, site: &Site<'p>) -> (Expr<'p>, Expr<'p>) {
        let own = &self.steps.promises;
        let promises = |keyword: &str| site.promises(|it| it.has(keyword) || it.has("speculatable"));
        let hangs = self.deed(site, "never comes back", promises("willreturn"));
        let unwinds = self.deed(site, "unwinds", promises("nounwind"));
        self.undefined_if(hangs.only_if(own.has("willreturn")) | unwinds.only_if(own.has("nounwind")));
        self.undefined_if(!hangs & !unwinds & site.promises(|it| it.has("noreturn")));
        let must_progress = site.promises(|it| it.has("mustprogress")) | self.pool.truth(own.has("mustprogress"));
        let (is_stuck, what) =
            (hangs & must_progress.only_if(site.is_query()), "a call that never ends, under `mustprogress`");
        self.doubt_if(is_stuck, what);
        self.breach_if(is_stuck, what, true);
        let is_dead = |it: &ValuePromises| it.dead_on_return.is_some() || it.others.contains("dead_on_unwind");
        self.doubt_if(unwinds.only_if(own.parameters.iter().any(is_dead)), "memory that is dead when a callee unwinds");

        let calls_back = self.deed(site, "calls back", site.promises(|it| it.has("nocallback")));
        let has_own_variables = self.world.numbered_symbols().any(|(_, it)| it.is_internal);
        self.doubt_if(
            site.promises(|it| it.has("nocallback")).only_if(has_own_variables),
            "whether a callee under `nocallback` can reach an internal variable",
        );
        let recurses = self.deed(site, "recurses", site.promises(|it| it.has("norecurse")));
        self.breach_if((calls_back & recurses).only_if(own.has("norecurse")), "recursion under `norecurse`", true);
        self.breach_if(self.pool.truth(own.has("nocallback")), "a call under `nocallback`", true);
        let is_convergent = site.promises(|it| it.has("convergent"));
        self.breach_if(
            is_convergent.only_if(self.run.function.blocks.len() > 1),
            "which threads meet at a convergent call",
            false,
        );
        let is_idle = site.is_query() && site.memory() == Locations::all(Permission::NONE);
        let synchronises = self.deed(site, "synchronises", site.promises(|it| it.has("nosync"))).only_if(!is_idle);
        self.undefined_if(synchronises.only_if(own.has("nosync")));
        if !site.is_query() {
            self.state.epoch = self.state.epoch + synchronises.resized(KEY_BITS - 1);
        }
        (hangs, unwinds)
    }

    pub fn change_memory(&mut self, site: &Site<'p>, writes: Reach<'p>, knows: Reach<'p>) {
        let frees = self.deed(site, "frees memory", site.promises(|it| it.has("nofree")));
        // It may free what has been allocated since the function was called.
        self.breach_if(
            frees.only_if(self.steps.promises.has("nofree")),
            "a callee that frees memory, under `nofree`",
            true,
        );
        // `nofree` binds only the callee's own thread.
        let may_signal = site.promises(|it| it.has("nofree")) & !site.promises(|it| it.has("nosync"));
        let others_free = self.pool.unknown("another thread frees memory at event", 1, &[site.key]) & may_signal;
        let is_fence = site.kind() == EventKind::Atomic;
        self.doubt_if(others_free | writes.has_any(self.pool).only_if(is_fence), "what other threads do");
        self.change(Change::Call(Havoc { key: site.key, writes, frees: frees | others_free, knows }));
        self.check_frees();
    }
}
