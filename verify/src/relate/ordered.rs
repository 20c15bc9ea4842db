//! Pairs the source's fences and its volatile and atomic accesses with the code's events.

use super::claim::{Later, SourceAccess};
use super::events::Candidate;
use super::walk::{Halt, Path, Walk};
use truelow_core::effect::{Effect, EffectKind, Order, Ordering};
use truelow_core::memory::{Access, offset};
use truelow_core::operation::{Invocation, Scalar, Value};
use truelow_core::term::{Domain, Term};
use truelow_core::types::Type;
use truelow_semantics::exec::symbolic::events::{Cache, Deed, Event, Offer, Reach};

/// Whether an event guarantees what an access or a fence needs.
fn covers(event: &Event, offer: &Offer, wanted: Order) -> bool {
    let Some(given) = offer.order else { return false };
    given.ordering.with(wanted.ordering) == given.ordering
        && (wanted.ordering == Ordering::NotAtomic || given.scope >= wanted.scope)
        && (given.is_volatile || !wanted.is_volatile)
        && (event.reach != Reach::Itself || Reach::of(wanted) == Reach::Itself)
}

impl<'a> Walk<'a> {
    pub(super) fn fence(&mut self, path: &mut Path, order: Order, line: u32) -> Result<(), Halt> {
        let mut candidates =
            self.candidates(path, |event, offer| offer.deed == Deed::Fence && covers(event, offer, order));
        self.narrow(path, &mut candidates)?;
        self.pass(path, &candidates, "a fence", line);
        Ok(())
    }

    /// The new value of an update, from the old one.
    fn updated(&mut self, effect: &Effect, old: Term) -> Result<Scalar<Term>, Halt> {
        let (old, operand) = (Scalar::defined(self.terms, old), self.scalar(effect.args[1]));
        let EffectKind::Update(name, _) = effect.kind else {
            let is_equal = self.terms.equal(&old.bits, &operand.bits);
            let desired = self.scalar(effect.args[2]);
            return Ok(Scalar::choose(self.terms, &is_equal, &desired, &old));
        };
        let ty = self.function.dag[effect.args[1]].ty;
        // NVVM's intrinsics name the instruction, which flushes where `atomicrmw` does not.
        let mut rest = self.setting.source.text.text.lines().skip((effect.origin.line as usize).saturating_sub(1));
        if matches!(ty, Type::Float(_)) && rest.next().is_some_and(|line| line.contains("llvm.nvvm.")) {
            self.caveat("whether an atomic update flushes denormals");
        }
        let op = truelow_semantics::definitions().operation(name, &[ty, ty], None);
        let op = op.ok_or_else(|| Halt::Unsupported(effect.origin.line, format!("the update `{name}`")))?;
        let (values, yes) = ([Value::Scalar(old), Value::Scalar(operand)], self.terms.truth(true));
        let operands = [&values[0], &values[1]];
        let choices = self.choose(effect.results[0], &op, &operands);
        let call =
            Invocation { args: &operands, flags: &[], choices: &choices, mode: self.function.mode, reached: &yes };
        Ok(op.apply(self.terms, &call).values[0].scalar().clone())
    }

    /// The candidates for the next piece of an access, and its offset and size. Only a volatile one may be split.
    fn next_piece(
        &mut self,
        path: &Path,
        deed: &impl Fn(u32) -> Deed,
        order: Order,
        address: Term,
        is_done: &[bool],
    ) -> Result<Option<(Vec<Candidate<'a>>, u32, u32)>, Halt> {
        let whole = is_done.len() as u32;
        let is_sized = |event: &Event, offer: &Offer, bytes| offer.deed == deed(bytes) && covers(event, offer, order);
        let sizes = (1..=whole).rev().take(if order.ordering == Ordering::NotAtomic { usize::MAX } else { 1 });
        let offers = || self.run.events.iter().flat_map(|event| event.offers.iter().map(move |offer| (event, offer)));
        for bytes in
            sizes.filter(|bytes| offers().any(|(event, offer)| is_sized(event, offer, *bytes))).collect::<Vec<_>>()
        {
            let mut candidates = self.candidates(path, |event, offer| is_sized(event, offer, bytes));
            let mut starts = candidates.iter().filter_map(|candidate| {
                let theirs = self.image(candidate.offer.args[0].bits);
                let start = if bytes == whole { 0 } else { self.simulation.distance(self.terms, theirs, address)? };
                let covered = is_done.get(usize::try_from(start).ok()?..)?.get(..bytes as usize)?;
                (!covered.contains(&true)).then_some(start as u32)
            });
            let Some(start) = starts.next() else { continue };
            self.narrow(path, &mut candidates)?;
            return Ok(Some((candidates, start, bytes)));
        }
        Ok(None)
    }

    pub(super) fn access(&mut self, path: &mut Path, effect: &Effect, mut order: Order) -> Result<(), Halt> {
        let (pointer, space, line) = (self.scalar(effect.args[0]), order.space, effect.origin.line);
        let (is_load, is_store) =
            (matches!(effect.kind, EffectKind::Load(_)), matches!(effect.kind, EffectKind::Store(_)));
        if self.run.leads_with_fence && order.ordering == Ordering::Sequential {
            self.fence(path, Order { is_volatile: false, ..order }, line)?;
            order.ordering = if is_store { Ordering::Relaxed } else { Ordering::Acquire };
        }
        let is_undefined = self.terms.and(&path.moment.reached, &pointer.poison);
        self.undefined(is_undefined);
        let scalars = if is_store { &effect.args[1..] } else { &effect.results[..] };
        let whole = scalars.iter().map(|it| self.function.dag[*it].ty.width() / 8).sum::<u32>();
        self.keep_in_window(effect.args[0], path.moment.reached, pointer.bits, whole);
        if !is_load && !is_store {
            let access =
                Access { space, writes: false, happens: path.moment.reached, address: pointer.bits, bytes: whole };
            let (epoch, base, cache) = (path.moment.epoch, self.objects.base(effect.args[0]), Cache::Coherent);
            self.claim.updates.push(SourceAccess { access, epoch, base, stored: None, cache, order: None });
        }
        let mut new: Vec<Scalar<Term>> = Vec::new();
        for value in scalars.iter().filter(|_| is_store) {
            new.extend(self.bytes_of(&self.scalar(*value)));
        }
        let deed = |bytes: u32| match effect.kind {
            EffectKind::Load(_) => Deed::Load(space, bytes),
            EffectKind::Store(_) => Deed::Store(space, bytes),
            _ => Deed::Update(space, bytes),
        };
        let (mut is_done, mut old) = (vec![false; whole as usize], self.terms.fresh(8 * whole));
        while is_done.contains(&false) {
            let Some((candidates, start, bytes)) = self.next_piece(path, &deed, order, pointer.bits, &is_done)? else {
                let access = Access {
                    space,
                    writes: !is_load,
                    happens: path.moment.reached,
                    address: pointer.bits,
                    bytes: whole,
                };
                let (epoch, base) = (path.moment.epoch, self.objects.base(effect.args[0]));
                let stored = scalars.first().filter(|_| is_store).map(|it| self.scalar(*it).bits);
                self.claim.accesses.push(SourceAccess {
                    access,
                    epoch,
                    base,
                    stored,
                    cache: Cache::Coherent,
                    order: Some(order),
                });
                self.caveat("the way in which a volatile or atomic access is made");
                self.pass(path, &[], "a volatile or atomic access", line);
                break;
            };
            let piece = start as usize..(start + bytes) as usize;
            is_done[piece.clone()].fill(true);
            if !is_store {
                let loaded = self.result(&candidates, 0, 8 * bytes);
                old = truelow_semantics::evaluator::inserted(self.terms, &old, 8 * start, loaded);
            }
            if !is_store && !is_load {
                let updated = self.updated(effect, old)?;
                new = self.bytes_of(&updated);
            }
            let address = offset(self.terms, &pointer.bits, start);
            self.piece(path, &candidates, order, address, new.get(piece).unwrap_or_default(), line);
        }
        let mut low = 0;
        for (position, result) in effect.results.iter().enumerate() {
            let width = self.function.dag[*result].ty.width();
            let bits = self.terms.extract(&old, low, width);
            self.give(path, effect, position, bits);
            low += width;
        }
        Ok(())
    }

    /// One event of an access. `new` is empty for a load.
    fn piece(
        &mut self,
        path: &mut Path,
        candidates: &[Candidate<'_>],
        order: Order,
        address: Term,
        new: &[Scalar<Term>],
        line: u32,
    ) {
        let (what, pointer) = ("a volatile or atomic access", Scalar::defined(self.terms, address));
        let (mut keeps_memory, first) = (Vec::new(), self.claim.demands.len());
        for Candidate { event, offer, is_here, .. } in candidates {
            let ty = Type::Int(self.terms.width(address));
            self.compare(*is_here, format!("the address of {what}"), ty, &pointer, &offer.args[0]);
            let held = self.bytes_at(path, order.space, address, self.terms.width(offer.args[1].bits) / 8);
            self.compare_bytes(*is_here, &format!("memory before {what}"), &held, offer.args[1].bits);
            if !new.is_empty() {
                let is_idle = self.image(event.is_idle);
                let is_done = self.terms.not(&is_idle);
                let is_stored = self.terms.and(is_here, &is_done);
                self.compare_bytes(is_stored, &format!("the value of {what}"), new, offer.args[2].bits);
            }
            keeps_memory.extend((event.reach == Reach::Itself).then_some(*is_here));
        }
        self.pass(path, candidates, what, line);
        if order.is_volatile && !new.is_empty() {
            // A volatile store may be the end of the run.
            self.claim.demands[first..].iter_mut().for_each(|it| it.later = Later::May);
        }
        let is_sure = keeps_memory.len() == candidates.len();
        let (happens, mut memory) = (
            if is_sure { self.terms.truth(true) } else { self.terms.any(&keeps_memory) },
            if new.is_empty() {
                path.moment.memory(order.space)
            } else {
                path.moment.memory_at(self.terms, order.space, address)
            },
        );
        for (index, byte) in (0..).zip(new).filter(|_| !keeps_memory.is_empty()) {
            let address = offset(self.terms, &address, index);
            memory.write(self.terms, &happens, &address, byte);
        }
        path.moment.set_memory(memory);
    }
}
