//! A call, as each of the source's calls that it could be, and what it leaves of the registers and the stack.

use super::{Processor, cell, check_registers, copied_arguments, layout_of, marker, passed, stack_arguments};
use crate::exec::symbolic::events::{Deed, Offer, Reach};
use crate::x86::assembly::GENERAL;
use crate::x86::convention::{CallLayout, Place};
use crate::x86::linked::{Return, Source};
use crate::x86::machine::FILES;
use crate::x86::step::{Cpu, Mark, plus};
use crate::x86::{Class, RAX, RSP, SCRATCH};
use truelow_core::effect::Call;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Prim, Term};

/// The bytes to which the stack is aligned at a call, and the most vector registers that hold arguments.
const ALIGNMENT: u32 = 16;
const VECTOR_ARGUMENTS: u128 = 8;

impl Processor<'_, '_> {
    /// `first` is the address of the first argument on the stack.
    fn offer(&mut self, number: usize, call: &Call, layout: &CallLayout, first: Term) -> Result<Offer, String> {
        let (mut offer, mut carried) = (Offer::new(Deed::Call(number)), Vec::new());
        for (index, carrier) in layout.arguments.carriers.iter().enumerate() {
            carried.push(match carrier.place {
                _ if layout.arguments.copies.iter().any(|(copy, _)| *copy == index) => self.state.terms.number(64, 0),
                Place::Register(number) => {
                    let whole = self.register(carrier.class, number);
                    self.state.terms.extract(&whole, 0, 8 * carrier.bytes)
                }
                Place::Stack(offset) => {
                    let address = plus(self.state.terms, &first, i64::from(offset) - 8);
                    self.load(&address, 8 * carrier.bytes, None)?
                }
            });
        }
        for location in &layout.arguments.scalars {
            let all = self.state.joined(&carried);
            let found = passed(&mut self.state, all, location);
            offer.args.push(Scalar { bits: found.bits, poison: self.state.terms.not(&found.is_extended) });
        }
        for (position, start, size) in copied_arguments(&layout.arguments) {
            let address = plus(self.state.terms, &first, start);
            offer.copies.push((position + 1, self.load(&address, 8 * size.max(1) as u32, None)?));
        }
        let terms = &mut *self.state.terms;
        let spare_bits = stack_arguments(layout).1.max(8).ilog2();
        let (spare, zero) = (terms.extract(&first, 0, spare_bits), terms.number(spare_bits, 0));
        offer.duties.push(terms.equal(&spare, &zero));
        if call.site.is_variadic {
            let (whole, terms) = (self.register(Class::General, RAX), &mut *self.state.terms);
            let count = terms.extract(&whole, 0, 8);
            let [least, most] = [layout.arguments.taken[1].into(), VECTOR_ARGUMENTS].map(|it| terms.number(8, it));
            let wrongs = [terms.binary(Prim::Ult, &count, &least), terms.binary(Prim::Ult, &most, &count)];
            offer.duties.extend(wrongs.map(|wrong| terms.not(&wrong)));
        }
        Ok(offer)
    }

    fn clobber_registers(&mut self) {
        let file = |class: Class| (0..FILES[class as usize].0 as u8).map(move |number| (class, number));
        let others = [Class::Vector, Class::Mask, Class::Mmx, Class::Flags].into_iter().flat_map(file);
        for (class, number) in SCRATCH.iter().map(|number| (Class::General, *number)).chain(others) {
            let any = self.state.terms.fresh(FILES[class as usize].1);
            self.set_register(class, number, any);
        }
        self.mark(Mark::HasCarry, false);
        self.mark(Mark::HasOtherFlags, false);
    }

    /// The callee is to return to the function's caller, so all must be as it is at a return.
    fn give_up_frame(&mut self) {
        for number in (0..16).filter(|number| !SCRATCH.contains(number)) {
            self.state.must_keep(cell(Class::General, number), &format!("%{}", GENERAL[3][usize::from(number)]));
        }
    }

    pub(super) fn call(&mut self, callee: Source<'_>, returns: Return) -> Result<(), String> {
        let (name, target) = match callee {
            Source::Symbol(name, _) => (Some(name), self.symbol(name)?),
            _ => (None, self.value(callee)?),
        };
        let (pointer, is_tail) = (self.register(Class::General, RSP), returns == Return::ToCaller);
        let first = plus(self.state.terms, &pointer, if is_tail { 8 } else { 0 });
        if is_tail {
            self.give_up_frame();
        } else {
            self.must_align(&first, ALIGNMENT)?;
        }
        let is_in_mmx = self.state.get(marker(Mark::IsInMmx), 1);
        self.state.doubt("a call without `emms`", is_in_mmx);

        let calls = self.state.hints.map_or(&[][..], |hints| &hints.calls);
        let (mut offers, mut layouts, mut outgoing) = (Vec::new(), Vec::new(), 0);
        for (number, call) in calls.iter().enumerate() {
            if name.is_some_and(|name| call.callee != name) {
                continue;
            }
            let layout = layout_of(&call.parameters, &call.result, self.vectors)?;
            check_registers(&layout)?;
            if layout.result_offsets.is_some() {
                return Err("a call whose result is too large for registers".to_string());
            }
            // Where the callee is not known, a call with more arguments than there are cannot be meant.
            let mut offer = match self.offer(number, call, &layout, first) {
                Err(_) if name.is_none() => continue,
                offer => offer?,
            };
            offer.args.insert(0, Scalar::defined(self.state.terms, target));
            offers.push(offer);
            outgoing = outgoing.max(stack_arguments(&layout).0);
            layouts.push(layout);
        }
        let top = self.top()?;
        if !is_tail && self.stack.leaves_objects(&self.state, top, Some(outgoing)) {
            self.state.doubt("a call that may overwrite an object on the stack", self.state.reached);
        }
        self.stack.call(&mut self.state, top, outgoing, is_tail);
        self.clobber_registers();
        for (offer, layout) in offers.iter_mut().zip(&layouts) {
            for result in self.results(layout) {
                offer.results.push(result.bits);
                offer.promises.push(result.is_extended);
            }
            let Some(carrier) = layout.result_pointer.filter(|carrier| *carrier == 0) else { continue };
            let returned = self.register(Class::General, RAX);
            offer.promises.push(self.state.terms.equal(&returned, &offer.args[carrier + 1].bits));
        }
        let what = name.map_or("an indirect call".to_string(), |name| format!("the call of `{name}`"));
        self.state.event(what.clone(), offers, if is_tail { Reach::Tail } else { Reach::Control })?;
        if returns == Return::Never {
            self.state.doubt(&format!("a return from {what}"), self.state.reached);
            self.state.reached = self.state.terms.truth(false);
        }
        Ok(())
    }
}
