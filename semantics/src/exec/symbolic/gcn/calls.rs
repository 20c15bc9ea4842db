//! A call under LLVM's convention, as each of the source's calls that it could be, and what it leaves of the registers
//! and the stack.

use super::Runner;
use super::callable::{STACK, received};
use super::wave::{IDLE_STACK, Wave};
use crate::call_layout::{Carrier, Passing, Place, check_slot};
use crate::exec::symbolic::Returned;
use crate::exec::symbolic::events::{Deed, Offer, Reach};
use crate::exec::symbolic::state::Cell;
use crate::gcn::convention::{
    FUNCTION_INPUTS, GROUP_IDS, PACKED_IDS, STACK_ALIGNMENT, STACK_POINTER, WORK_ITEM_IDS, may_read, outlasts_call,
    signature,
};
use crate::gcn::operands::Generation;
use crate::gcn::parse::statement::RETURN_ADDRESS;
use crate::gcn::{FLAT_SCRATCH, NULL, SCC, TTMP0, V0};
use crate::instruction::Operand;
use std::collections::BTreeSet;
use truelow_core::memory::offset;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::Space;

const CALLEES: &str = "each callee keeps the convention, has enough stack and registers, and names no local variable";
const KNOWN_CALLEE: &str = "what the compiler may know of a callee's registers";

/// `stack` is the address of the first argument there.
fn passed(wave: &mut Wave<'_>, passing: &Passing, stack: Term) -> Result<Vec<Returned>, String> {
    let mut carried = |carrier: &Carrier| {
        let word = |place: &Place| match *place {
            Place::Register(register) => Ok(wave.words(wave.own, Operand::register(register))),
            Place::Stack(distance) => {
                let address = offset(wave.state.terms, &stack, distance);
                wave.state.load(Some(Space::Private), address, 4)
            }
        };
        Ok::<_, String>(match carrier.places.iter().map(word).collect::<Result<Vec<_>, _>>()?[..] {
            [low, high] => wave.sums.joined(wave.state.terms, [low, high]),
            ref words => wave.state.joined(words),
        })
    };
    let carriers = passing.carriers.iter().map(&mut carried).collect::<Result<Vec<Term>, _>>()?;
    passing.scalars.iter().map(|it| received(&mut wave.state, it, carriers[it.carrier])).collect()
}

impl Runner<'_, '_> {
    /// The address in the stack pointer, and its offset in the function's own area.
    fn top(&mut self) -> Result<(Term, i64), String> {
        let wave = &mut self.executor.wave;
        let pointer = wave.words(wave.own, Operand::register(STACK_POINTER));
        let shift = if wave.limits.has_flat_scratch { 0 } else { wave.limits.lanes().ilog2() };
        let amount = wave.state.terms.number(32, shift.into());
        let address = wave.state.terms.binary(Prim::LShr, &pointer, &amount);
        match wave.state.locate(Some(Space::Private), address)?.as_ref().map(|place| &place.offsets[..]) {
            Some(&[(top @ 0.., _)]) if (top as u64).is_multiple_of(STACK_ALIGNMENT) => Ok((address, top)),
            _ => Err("a call with such a stack pointer".to_string()),
        }
    }

    /// The IR does not say which of these the callee reads, so a missing one refutes nothing.
    fn pass_launch_values(&mut self) {
        let (function, wave) = (self.function, &mut self.executor.wave);
        let has_ttmps = wave.limits.generation == Generation::Gfx12;
        let scalars = FUNCTION_INPUTS.into_iter().filter(|(name, _)| !(has_ttmps && GROUP_IDS.contains(name)));
        let ids = (0..).step_by(10).zip(WORK_ITEM_IDS).map(|(low, name)| (name, PACKED_IDS, Some(low)));
        let mut wrongs = Vec::new();
        for (name, first, low) in scalars.map(|(name, first)| (name, first, None)).chain(ids) {
            let Some(&wanted) = wave.launched.get(name).filter(|_| may_read(function, name)) else {
                wrongs.push(wave.state.terms.truth(may_read(function, name)));
                continue;
            };
            let count = wave.state.terms.width(wanted) as u16 / 32;
            let (found, terms) = (wave.words(wave.own, Operand::Registers { first, count }), &mut *wave.state.terms);
            let [found, wanted] =
                low.map_or([found, wanted], |low| [terms.extract(&found, low, 10), terms.extract(&wanted, 0, 10)]);
            let is_right = terms.equal(&found, &wanted);
            wrongs.push(terms.not(&is_right));
        }
        let descriptor = 0..if wave.limits.has_flat_scratch { 0 } else { 4 };
        for register in descriptor.chain([FLAT_SCRATCH, FLAT_SCRATCH + 1, TTMP0 + 7, TTMP0 + 9]) {
            if register & !1 != FLAT_SCRATCH || !wave.limits.is_rdna() {
                wrongs.push(wave.state.is_changed(wave.own.cell(register)));
            }
        }
        let is_wrong = wave.state.terms.any(&wrongs);
        wave.state.doubt("a call without the launch values that its callee may read", is_wrong);
    }

    /// The callee changes vector registers only in the active lanes. It may change the stack from `top` on.
    fn clobber(&mut self, top: i64, is_tail: bool, is_known: bool, results: &BTreeSet<u16>) {
        let (wave, used) = (&mut self.executor.wave, self.timeline.registers().map(|(_, register)| register));
        let all: BTreeSet<u16> = used.chain(0..32).chain(V0..V0 + 32).chain([SCC]).collect();
        let is_kept = |it: u16| it & !1 == NULL || is_tail && RETURN_ADDRESS.registers().contains(&it);
        for register in
            all.into_iter().filter(|it| !outlasts_call(*it, wave.limits) && !is_kept(*it)).collect::<Vec<_>>()
        {
            let (operand, width) = (Operand::register(register), if register == SCC { 1 } else { 32 });
            let is_guess = is_known && !results.contains(&register);
            let any = if is_guess { wave.state.guess(KNOWN_CALLEE, width) } else { wave.state.terms.fresh(width) };
            if register >= V0 {
                wave.write_in_lane(wave.own, operand, any, wave.state.active);
                wave.overwrite(operand);
            } else {
                wave.write_scalar(operand, any, None);
            }
        }
        let is_above = |cell: &Cell| match *cell {
            Cell::Byte(STACK, offset) => offset >= top,
            Cell::Register(IDLE_STACK, offset) => i64::from(offset) >= top,
            _ => false,
        };
        let incoming = (top..self.incoming).map(|offset| Cell::Byte(STACK, offset));
        for cell in wave.state.cells.keys().copied().filter(is_above).chain(incoming).collect::<BTreeSet<_>>() {
            let any = wave.state.terms.fresh(if matches!(cell, Cell::Byte(..)) { 8 } else { 32 });
            wave.state.set(cell, any);
        }
    }

    /// Without a `link`, the callee returns to the function's caller.
    pub fn call(&mut self, to: Operand, link: Option<Operand>) -> Result<(), String> {
        let (wave, is_tail) = (&mut self.executor.wave, link.is_none());
        let (hints, address) = (wave.state.hints.ok_or("a call")?, wave.words(wave.own, to));
        let callee = wave.state.run.symbols.iter().find(|(_, it)| **it == address).ok_or("an indirect call")?.0.clone();
        let (what, active) = (format!("the call of `{callee}`"), wave.mask_bits(wave.exec()));
        // A kernel would have to set up FLAT_SCRATCH, which is not followed.
        if self.timeline.is_kernel && (is_tail || !wave.limits.has_flat_scratch)
            || link.is_some_and(|link| link != RETURN_ADDRESS)
            || !wave.state.is_false(active.idle)
        {
            return Err(format!("{what}, as it is made here,"));
        }
        let (stack, top) = self.top()?;
        let state = &mut self.executor.wave.state;
        let mut objects = state.areas[STACK].shared.iter().flatten();
        if if is_tail { top != 0 } else { top < self.incoming || objects.any(|object| object.end > top) } {
            state.doubt("a call that may overwrite the function's own stack", state.reached);
        }
        state.assume(CALLEES);
        state.assume(super::kernel::NO_RACES);
        state.active = active.own;
        self.pass_launch_values();

        let (mut offers, mut is_known) = (Vec::new(), false);
        for (number, call) in hints.calls.iter().enumerate().filter(|(_, call)| call.callee == callee) {
            check_slot(&call.result, false)?;
            let is_plain = |word: Option<&str>| matches!(word, Some("inreg" | "sret"));
            call.parameters.iter().try_for_each(|slot| check_slot(slot, is_plain(slot.passing.as_deref())))?;
            let (arguments, results, _) = signature(&call.parameters, &call.result, self.timeline.target)?;
            let (wave, mut offer) = (&mut self.executor.wave, Offer::new(Deed::Call(number)));
            for found in passed(wave, &arguments, stack)? {
                offer.args.push(Scalar { bits: found.bits, poison: wave.state.terms.not(&found.is_extended) });
                wave.state.run.caveat =
                    found.is_converted.then_some("the bits of a `half` NaN").or(wave.state.run.caveat);
            }
            is_known |= call.site.is_defined;
            offers.push((offer, results));
        }
        let places = offers.iter().flat_map(|(_, results)| &results.carriers).flat_map(|it| &it.places);
        let registers = places.filter_map(|place| if let Place::Register(it) = place { Some(*it) } else { None });
        self.clobber(top, is_tail, is_known, &registers.collect());
        let wave = &mut self.executor.wave;
        for (offer, results) in &mut offers {
            for found in passed(wave, results, stack)? {
                offer.results.push(found.bits);
                offer.promises.push(found.is_extended);
            }
        }
        let offers = offers.into_iter().map(|(offer, _)| offer).collect();
        wave.state.event(what, offers, if is_tail { Reach::Tail } else { Reach::Control })
    }
}
