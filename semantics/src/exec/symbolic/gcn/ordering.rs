//! What the waits and the cache operations around a line guarantee to other threads, on every path. Source: the memory
//! models in LLVM's AMDGPU user guide, as [`caches`] has them.

use super::timing::{Kind, Pending, Timeline, successors};
use crate::code::Flow;
use crate::exec::symbolic::events::Reach;
use crate::gcn::caches::{self, Access, SUFFIXES};
use crate::gcn::format::Unit;
use crate::gcn::parse::action::Action;
use crate::gcn::waits::{LOCAL_OR_SCALAR, STORES, VECTOR_MEMORY};
use rustc_hash::FxHashSet;
use truelow_core::effect::{Order, Ordering, Scope};
use truelow_core::types::{Space, Type};

const SCOPES: [Scope; 4] = [Scope::Thread, Scope::Block, Scope::Device, Scope::System];

/// Whether it releases, and whether it acquires.
fn directions(ordering: Ordering) -> (bool, bool) {
    let includes = |other| ordering.with(other) == ordering;
    (includes(Ordering::Release), includes(Ordering::Acquire))
}

impl Timeline<'_> {
    fn action(&self, at: usize) -> Option<&Action> {
        self.lines[at].statement.as_ref().map(|read| &read.action)
    }

    pub fn is_call(&self, at: usize) -> bool {
        matches!(self.action(at), Some(Action::Transfer { to: Some(_), .. }))
    }

    fn cache_operation(&self, at: usize) -> Option<&'static str> {
        if let Some(Action::Cache(operation)) = self.action(at) { Some(operation) } else { None }
    }

    fn space(&self, at: usize) -> Option<Space> {
        let op = &self.usages[at].instruction?.op;
        if let Type::Memory(space) = op.parameters[op.memory.as_ref()?.parameter].ty { Some(space) } else { None }
    }

    /// Whether it goes through the vector caches to memory that others have too.
    fn is_far(&self, at: usize) -> bool {
        matches!(self.usages[at].unit, Some(Unit::VectorMemory | Unit::Flat)) && self.space(at) != Some(Space::Private)
    }

    /// Whether some path to `at` has such a line, or else starts at the entry, without a later one that `is_after`.
    fn looking_back(&self, at: usize, is_such: impl Fn(usize) -> bool, is_after: impl Fn(usize) -> bool) -> [bool; 2] {
        let (mut seen, mut pending, mut has_entry) = (FxHashSet::default(), vec![at], false);
        while let Some(at) = pending.pop() {
            has_entry |= at == 0;
            for earlier in self.predecessors[at].iter().copied().filter(|it| !is_after(*it) && seen.insert(*it)) {
                if is_such(earlier) {
                    return [true, has_entry];
                }
                pending.push(earlier);
            }
        }
        [false, has_entry]
    }

    /// Whether no wave that runs this kernel can have changed global memory before this line, or seen another's change.
    /// `reach` tells how far the ordered access on a line reaches, if there is one.
    pub fn is_unclobbered(&self, at: usize, reach: impl Fn(u32) -> Option<Reach>) -> bool {
        let writes =
            |at: usize| self.usages[at].instruction.and_then(|it| it.op.memory.as_ref()).is_some_and(|it| it.writes);
        let clobbers = |at: usize| {
            self.is_call(at)
                || matches!(self.action(at), Some(Action::Update(_)))
                || self.is_far(at) && writes(at)
                || reach(self.lines[at].number) == Some(Reach::Memory)
        };
        let follows = |at: usize, is_such: &dyn Fn(usize) -> bool| self.looking_back(at, is_such, |_| false)[0];
        if !self.is_kernel || follows(at, &clobbers) {
            return false;
        }
        // Other waves may come to another barrier by another way, and its fences make any ordered access acquire.
        let brings_news = |at: usize| clobbers(at) || reach(self.lines[at].number).is_some();
        let is_informed = |at: usize| self.is_call(at) || self.meets(at) && follows(at, &brings_news);
        !follows(at, &|it| self.meets(it)) || !(0..self.lines.len()).any(is_informed)
    }

    /// Before RDNA, a work-group has one vector cache, which keeps the order of its accesses.
    fn must_end(&self, pending: &Pending, scope: Scope) -> bool {
        match pending.kind {
            Kind::InFlight(counter) | Kind::Inherited(counter) => match counter {
                LOCAL_OR_SCALAR => true,
                VECTOR_MEMORY | STORES => scope > Scope::Block || self.target.has("gfx10"),
                _ => false,
            },
            _ => false,
        }
    }

    fn is_quiet(&self, at: usize, scope: Scope) -> bool {
        !self.possible(at).iter().any(|pending| self.must_end(pending, scope))
    }

    fn releases(&self, at: usize, scope: Scope) -> bool {
        let is_seen = |at: usize| self.space(at).is_some() && self.usages[at].unit != Some(Unit::ScalarMemory);
        let has_nothing = self.is_kernel && !self.looking_back(at, |it| is_seen(it) || self.meets(it), |_| false)[0];
        let is_written_back = |operation| {
            let is_it = |at: usize| self.cache_operation(at) == Some(operation);
            self.looking_back(at, |it| is_seen(it) || self.meets(it), is_it) == [false; 2]
        };
        has_nothing || self.is_quiet(at, scope) && caches::release(self.target, scope).is_none_or(is_written_back)
    }

    fn meets(&self, at: usize) -> bool {
        self.is_call(at) || self.lines[at].statement.as_ref().is_some_and(|it| it.text.starts_with("s_barrier"))
    }

    /// Whether the access at `at`, or for a fence all before it, ends, and then the caches are emptied, before any other.
    fn acquires(&self, at: usize, is_fence: bool, scope: Scope) -> bool {
        let operations = caches::acquire(self.target, scope);
        let was_pending =
            |it: &Pending| self.possible(at).iter().any(|own| (own.kind, own.origin) == (it.kind, it.origin));
        let is_meant = |it: &&Pending| {
            if is_fence { was_pending(it) } else { it.origin == at && matches!(it.kind, Kind::InFlight(_)) }
        };
        let has_ended = |later: usize| !self.possible(later).iter().filter(is_meant).any(|it| self.must_end(it, scope));
        let mut seen = FxHashSet::default();
        let mut pending: Vec<(usize, usize)> = successors(self.lines, at).map(|next| (next, 0)).collect();
        while let Some((at, done)) = pending.pop() {
            let leaves = !self.is_kernel && matches!(self.lines[at].flow, Flow::Return);
            let touches = leaves || self.is_call(at) || self.space(at).is_some();
            let is_next = done < operations.len() && self.cache_operation(at) == Some(operations[done]);
            if (touches || is_next) && done == 0 && !has_ended(at) || touches && done < operations.len() {
                return false;
            }
            let done = done + usize::from(is_next);
            if !(touches || is_next && done == operations.len()) {
                pending.extend(successors(self.lines, at).map(|next| (next, done)).filter(|it| seen.insert(*it)));
            }
        }
        true
    }

    /// Whether a fence of this order holds at a barrier or a return. Nothing comes after a kernel's end.
    pub fn has_fence(&self, at: usize, order: Order) -> bool {
        let ((releases, acquires), is_last) = (directions(order.ordering), matches!(self.lines[at].flow, Flow::Return));
        order.scope == Scope::Thread
            || is_last && self.is_kernel
            || (!releases || self.releases(at, order.scope))
                && (!acquires || !is_last && self.acquires(at, true, order.scope))
    }

    fn has_policy(&self, at: usize, access: Access, scope: Option<Scope>, is_volatile: bool) -> bool {
        let coherence = caches::coherence(self.target, access, scope, is_volatile);
        let wanted = SUFFIXES.iter().find(|(it, _)| *it == coherence).map_or("", |(_, suffix)| suffix);
        let given = self.lines[at].statement.iter().flat_map(|read| &read.policy).copied();
        given.filter(|word| !matches!(*word, "nt" | "slc") && !word.starts_with("th:")).eq(wanted.split_whitespace())
    }

    /// Whether the access at `at` is atomic with this order.
    pub fn is_atomic(&self, at: usize, access: Access, order: Order) -> bool {
        let scope = order.scope.min(match self.space(at) {
            Some(Space::Private) => Scope::Thread,
            Some(Space::Local) => Scope::Block,
            _ => Scope::System,
        });
        let is_wide = |wider: &Scope| *wider >= scope && self.has_policy(at, access, Some(*wider), false);
        let (releases, acquires) = directions(order.ordering);
        let is_released = || if access == Access::Load { self.is_quiet(at, scope) } else { self.releases(at, scope) };
        self.usages[at].unit != Some(Unit::ScalarMemory)
            && (!self.is_far(at) || SCOPES.iter().any(is_wide))
            && (scope == Scope::Thread
                || (!releases || is_released())
                    && (!acquires || access == Access::Store || self.acquires(at, false, scope)))
    }

    /// Whether a vector access on one of these lines may not have ended when `at` starts.
    pub fn awaits(&self, at: usize, is_meant: impl Fn(u32) -> bool) -> bool {
        let is_open = |it: &&Pending| matches!(it.kind, Kind::InFlight(VECTOR_MEMORY | STORES));
        self.possible(at).iter().filter(is_open).any(|it| is_meant(self.lines[it.origin].number))
    }

    /// Whether the access at `at` passes the caches as a volatile one must.
    pub fn is_volatile(&self, at: usize, access: Access) -> bool {
        self.usages[at].unit != Some(Unit::ScalarMemory)
            && (!self.is_far(at) || self.has_policy(at, access, None, true))
    }
}
