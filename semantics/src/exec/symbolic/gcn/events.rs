//! What a lane does that other threads take part in: ordered accesses, barriers with their fences, and reading across lanes.

use super::Runner;
use super::execute::Executor;
use super::wave::MaskBits;
use crate::code::Flow;
use crate::evaluator::Evaluator;
use crate::exec::symbolic::events::{Deed, Offer, Reach};
use crate::gcn::caches::Access;
use crate::gcn::format::{Unit, row};
use crate::gcn::parse::action::Action;
use crate::gcn::parse::computation::Approach;
use crate::gcn::parse::dpp::{Control, Permuted, REVERSED};
use crate::gcn::parse::statement::Statement;
use crate::gcn::step::{results_with, source, sources};
use crate::gcn::tokens::integer;
use crate::instruction::Instruction;
use truelow_core::effect::{Effect, EffectKind, Order, Ordering};
use truelow_core::function::{Function, Terminator};
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Prim, Term, Terms};

const BARRIER: &str = "amdgcn.s.barrier";
const MEETING: &str = "what other threads do";
const MEMORY_MODEL: &str = "waits and cache operations order accesses as LLVM's AMDGPU user guide says";
const TOGETHER: &str = "the lanes that the IR has at an operation across lanes are those that are active there";

/// The source's orders, which the code is tried for. Fences have no instruction, so they are looked for beside others.
#[derive(Default)]
pub struct Wanted {
    updates: Vec<Order>,
    /// The fences just before and just after each barrier, and those before a return.
    barriers: Vec<[Vec<Order>; 2]>,
    last: Vec<Order>,
}

pub fn has_intrinsic(function: &Function, name: &str) -> bool {
    function.blocks.iter().flat_map(|block| &block.effects).any(|effect| is_intrinsic(effect, name))
}

fn is_intrinsic(effect: &Effect, name: &str) -> bool {
    matches!(&effect.kind, EffectKind::Intrinsic(own) if own == name)
}

impl Wanted {
    pub fn of(function: &Function) -> Self {
        let mut wanted = Self::default();
        for block in &function.blocks {
            let (mut fences, mut follows_barrier) = (Vec::new(), false);
            for effect in &block.effects {
                if !effect.memories.is_empty() {
                    (fences, follows_barrier) = (Vec::new(), false);
                }
                match (&effect.kind, wanted.barriers.last_mut()) {
                    (EffectKind::Fence(order), Some([_, after])) if follows_barrier => after.push(*order),
                    (EffectKind::Fence(order), _) => fences.push(*order),
                    (kind, _) => {
                        let before = std::mem::take(&mut fences);
                        follows_barrier = is_intrinsic(effect, BARRIER);
                        wanted.barriers.extend(follows_barrier.then_some([before, Vec::new()]));
                        if let EffectKind::Update(_, order) | EffectKind::CompareExchange(order) = kind
                            && !wanted.updates.contains(order)
                        {
                            wanted.updates.push(*order);
                        }
                    }
                }
            }
            if matches!(block.terminator, Terminator::Return(_)) {
                wanted.last = fences;
            }
        }
        wanted
    }
}

/// What an update of this name stores. An exchange has its new value, and then the one that it expects.
fn updated(terms: &mut Terms, name: &str, old: Term, [operand, expected]: [Term; 2]) -> Option<Term> {
    let [zero, one] = [0, 1].map(|number| terms.number(terms.width(old), number));
    let less = if name.starts_with('s') { Prim::Slt } else { Prim::Ult };
    let plain = [("add", Prim::Add), ("sub", Prim::Sub), ("and", Prim::And), ("or", Prim::Or), ("xor", Prim::Xor)];
    let (condition, then, otherwise) = match name {
        "replace" => return Some(operand),
        "exchange" => (terms.equal(&old, &expected), operand, old),
        "smin" | "umin" => (terms.binary(less, &old, &operand), old, operand),
        "smax" | "umax" => (terms.binary(less, &operand, &old), old, operand),
        "uinc_wrap" => (terms.binary(less, &old, &operand), terms.binary(Prim::Add, &old, &one), zero),
        "udec_wrap" => {
            let wraps = [terms.equal(&old, &zero), terms.binary(less, &operand, &old)];
            (terms.any(&wraps), operand, terms.binary(Prim::Sub, &old, &one))
        }
        _ => return Some(terms.binary(plain.into_iter().find(|(it, _)| *it == name)?.1, &old, &operand)),
    };
    Some(terms.ite(&condition, &then, &otherwise))
}

impl Executor<'_> {
    /// The own lane's operands, of an instruction that only the lanes that were active on entry may run.
    fn own_operands(&mut self, instruction: &Instruction) -> Result<Vec<Term>, String> {
        let (own, active) = (self.wave.own, self.wave.mask_bits(self.wave.exec()));
        if !self.wave.state.is_false(active.idle) {
            return Err(format!("`{}` in lanes that were inactive on entry", instruction.spelled().mnemonic));
        }
        self.wave.state.active = active.own;
        sources(instruction).map(|(operand, ty)| source(self, own, operand, ty, Approach::default())).collect()
    }

    fn give(&mut self, instruction: &Instruction, value: Term) {
        let (result, wave) = (instruction.results[0], &mut self.wave);
        if !result.registers().is_empty() {
            let value = wave.state.terms.extract(&value, 0, 32 * result.registers().len() as u32);
            wave.write_in_lane(wave.own, result, value, wave.state.active);
            wave.overwrite(result);
            self.show(result, instruction.op.result(), value);
        }
    }

    /// An instruction that can stand for any of these intrinsics, each with its arguments.
    pub fn across_lanes(&mut self, mnemonic: &str, meanings: &[(&str, &[Term])]) -> Result<Term, String> {
        let state = &mut self.wave.state;
        let result = state.terms.fresh(32);
        let offer = |(name, args): &(&str, &[Term])| Offer {
            args: args.iter().map(|arg| Scalar::defined(state.terms, *arg)).collect(),
            results: vec![result],
            ..Offer::new(Deed::Intrinsic(format!("amdgcn.{name}")))
        };
        let offers = meanings.iter().map(offer).collect();
        state.event(format!("the instruction `{mnemonic}`"), offers, Reach::Itself)?;
        state.assume(TOGETHER);
        state.run.caveat = Some(MEETING);
        Ok(result)
    }

    /// `offset` is the word that is written after its operands.
    pub fn cross_lanes(&mut self, instruction: &Instruction, offset: Option<&str>) -> Result<(), String> {
        let (mut args, name) = (self.own_operands(instruction)?, &instruction.op.name[..]);
        let value = match name {
            "v_mbcnt_lo_u32_b32" | "v_mbcnt_hi_u32_b32" => {
                let (lane, terms) = (self.wave.lane_number(), &mut *self.wave.state.terms);
                let (lane, one) = (terms.zero_extend(&lane, 64), terms.number(64, 1));
                let own = terms.binary(Prim::Shl, &one, &lane);
                let below = terms.binary(Prim::Sub, &own, &one);
                let half = terms.extract(&below, if name.contains("_lo_") { 0 } else { 32 }, 32);
                let counted = terms.and(&args[0], &half);
                self.compute("v_bcnt_u32_b32", &[counted, args[1]])?
            }
            "ds_bpermute_b32" => {
                let offset = offset.and_then(|it| integer(it.strip_prefix("offset:")?)).unwrap_or(0);
                args[0] = truelow_core::memory::offset(self.wave.state.terms, &args[0], offset as u32);
                self.across_lanes(name, &[("ds.bpermute", &args)])?
            }
            "ds_swizzle_b32" => self.across_lanes(name, &[("ds.swizzle", &args)])?,
            "v_mov_b32_dpp" => {
                args[5] = self.wave.state.terms.extract(&args[5], 0, 1);
                self.across_lanes(name, &[("update.dpp", &args), ("mov.dpp", &args[1..])])?
            }
            _ => return Err(format!("the instruction `{}`", instruction.spelled().mnemonic)),
        };
        self.give(instruction, value);
        Ok(())
    }

    /// The event is that of the move, but for its old value, which the source may choose.
    pub fn permuted(&mut self, Permuted { computation, moved, fetch }: &Permuted) -> Result<(), String> {
        let (own, exec) = (self.wave.own, self.wave.exec());
        let (lanes, active) = (self.wave.words(own, exec), self.wave.mask_bits(exec));
        let (mut args, results) = (self.own_operands(fetch)?, &computation.instruction.results);
        args[5] = self.wave.state.terms.extract(&args[5], 0, 1);
        let fetched = self.across_lanes(&fetch.op.name, &[("update.dpp", &args), ("mov.dpp", &args[1..])])?;
        let state = &mut self.wave.state;
        let is_written = if Control::of(fetch).writes_all() { state.terms.truth(true) } else { state.terms.fresh(1) };
        state.run.events.last_mut().expect("it has just been added").offers[0].unless = Some(is_written);
        if *moved == 1 {
            state.assume(REVERSED);
        }
        let values = results_with(self, own, computation, Some((*moved, fetched)))?;
        let old = self.wave.words(own, results[0]);
        let value = self.wave.state.terms.ite(&is_written, &values[0], &old);
        self.give(&computation.instruction, value);
        if let Some(carries) = results.get(1) {
            self.wave.write_mask(*carries, MaskBits { own: values[1], idle: active.idle }, lanes, active);
        }
        Ok(())
    }

    /// `orders` are those that it has.
    fn update(&mut self, instruction: &Instruction, orders: &[Order]) -> Result<(), String> {
        let (op, unknown) = (&instruction.op, || format!("the instruction `{}`", instruction.spelled().mnemonic));
        let name = op.name.strip_prefix("atomic_").and_then(|it| it.split_once("_i32").or(it.split_once("_i64")));
        let (name, args) = (name.ok_or_else(unknown)?.0, self.own_operands(instruction)?);
        let request = self.request(op, &args)?;
        let (width, unit) = (8 * request.bytes, row(instruction.spelled()).unit);
        self.check_update(&request, unit, args[0]);
        let (named, terms) = (|name| super::access::named(op, &args, name), &mut *self.wave.state.terms);
        let operands = match named("data") {
            Some(both) if name == "exchange" => [0, width].map(|low| terms.extract(&both, low, width)),
            Some(data) => [data; 2],
            None => [named("new").ok_or_else(unknown)?, named("expected").ok_or_else(unknown)?],
        };
        let old = terms.fresh(width);
        let new = updated(terms, name, old, operands).ok_or_else(unknown)?;
        let orders = || orders.iter().copied().filter(|order| order.space == request.space);
        let strongest = orders().max_by_key(|order| Reach::of(*order) == Reach::Memory);
        let strongest = strongest.ok_or("an atomic update without the waits, the policy or the place of the IR's")?;
        let state = &mut self.wave.state;
        state.ordered_write(request.space, request.address, Some(old), new, strongest)?;
        let offers = &mut state.run.events.last_mut().expect("it has just been added").offers;
        *offers = orders().map(|order| Offer { order: Some(order), ..offers[0].clone() }).collect();
        let result = self.answer(&request, old)[0];
        self.give(instruction, result);
        Ok(())
    }
}

impl Runner<'_, '_> {
    fn hinted(&self, line: u32) -> impl Iterator<Item = (Access, Order)> {
        let hints = self.executor.wave.state.hints;
        let order = move |(access, writes)| Some((access, *hints?.ordered.get(&(line, writes))?));
        [(Access::Load, false), (Access::Store, true)].into_iter().filter_map(order)
    }

    fn is_volatile(&self, line: u32) -> bool {
        self.hinted(line).any(|(_, order)| order.ordering == Ordering::NotAtomic)
    }

    fn note_order(&mut self) {
        self.executor.wave.state.assume(MEMORY_MODEL);
        self.executor.wave.state.run.caveat = Some(MEETING);
    }

    /// Says what a plain access on this line guarantees, and what it can count on.
    pub fn prepare_access(&mut self, at: usize) {
        let (timeline, hinted) = (&self.timeline, self.hinted(self.timeline.lines[at].number).next());
        if timeline.usages[at].unit == Some(Unit::ScalarMemory) && self.executor.wave.state.hints.is_some() {
            let reach =
                |line| self.hinted(line).map(|(_, order)| Reach::of(order)).max_by_key(|it| *it == Reach::Memory);
            self.executor.memories.is_unclobbered = timeline.is_unclobbered(at, reach);
        }
        let Some((access, order)) = hinted else { return };
        let holds = match order.ordering {
            Ordering::NotAtomic => timeline.is_volatile(at, access) && !timeline.awaits(at, |it| self.is_volatile(it)),
            _ => timeline.is_atomic(at, access, order),
        };
        let state = &mut self.executor.wave.state;
        state.plain_is_volatile = holds;
        state.plain_orderings = [if holds { order.ordering } else { Ordering::NotAtomic }; 2];
        self.note_order();
    }

    fn fences(&mut self, at: usize, orders: &[Order]) -> Result<(), String> {
        for order in orders {
            if !self.timeline.has_fence(at, *order) {
                return Err("a fence without the waits and the cache operations that it needs".to_string());
            }
            self.executor.wave.state.fence(*order)?;
            self.note_order();
        }
        Ok(())
    }

    fn barrier(&mut self, at: usize) -> Result<(), String> {
        let is_barrier = |at: &usize| {
            let action = self.timeline.lines[*at].statement.as_ref().map(|it| &it.action);
            matches!(action, Some(Action::Signal | Action::Step(Statement::Barrier)))
        };
        let (number, all) = ((0..at).filter(is_barrier).count(), &self.wanted.barriers);
        let [before, after] = all.get(number).or(all.last()).cloned().unwrap_or_default();
        self.fences(at, &before)?;
        let offer = Offer::new(Deed::Intrinsic(BARRIER.to_string()));
        self.executor.wave.state.event("a barrier".to_string(), vec![offer], Reach::Control)?;
        self.note_order();
        self.fences(at, &after)
    }

    /// Runs the part of a line that others take part in. Gives whether that is all of it.
    pub fn meet(&mut self, at: usize, action: &Action) -> Result<bool, String> {
        let leaves = matches!(self.timeline.lines[at].flow, Flow::Return);
        if (self.timeline.is_call(at) || leaves && !self.timeline.is_kernel)
            && self.timeline.awaits(at, |it| self.is_volatile(it))
        {
            let state = &mut self.executor.wave.state;
            state.doubt("leaving a volatile access in flight", state.reached);
        }
        match action {
            Action::Step(Statement::Barrier) | Action::Signal => self.barrier(at)?,
            Action::Await => {}
            Action::Update(instruction) => {
                let holds = |order: &Order| self.timeline.is_atomic(at, Access::Update, *order);
                let orders: Vec<Order> = self.wanted.updates.iter().copied().filter(holds).collect();
                self.executor.update(instruction, &orders)?;
                self.note_order();
            }
            Action::Step(Statement::Return | Statement::End) => {
                return self.fences(at, &self.wanted.last.clone()).map(|()| false);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
