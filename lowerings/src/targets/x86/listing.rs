//! Turns allocated lines into what an assembler takes: instructions with their frame and their labels, and the tables.

use super::code::Machine;
use super::frame::{Frame, Needs, is_set};
use super::templates::JUMPS;
use super::upper::Upper;
use crate::emit::handlers::{CallRange, handlers};
use crate::emit::{Blob, Item, Listing};
use crate::error::CompileError;
use crate::machine::x86::{Action, Address, Base, CallSite, Defined, Place, Placed, Step, Template};
use crate::machine::{Allocation, Anchor, InstId, Line, Origin};
use crate::observer::Counts;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use truelow_core::function::Function;
use truelow_semantics::x86::code::{
    self, Access, Argument, ENTRY, Encodable, FIRST_OPERAND, FREE, File, Prefix, Register, Target,
};
use truelow_semantics::x86::form::{Field, Form, Slot};
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::{Class, RSP};

/// A loop starts at a multiple of 2 to this power.
const LOOP_ALIGNMENT: u8 = 4;

pub struct Lister<'a> {
    pub function: &'a Function,
    pub machine: &'a Machine<'a>,
    pub frame: &'a Frame,
    pub needs: &'a Needs,
    pub constants: &'a [u8],
    /// The symbol to call if the protector was overwritten.
    pub alarm: Option<u32>,
    pub upper: Upper,
    pub explain: bool,
}

struct Work<'a> {
    given: &'a Lister<'a>,
    items: Vec<Item<'a>>,
    /// The next label. The one before the first that was free is where a smashed stack leads.
    labels: u32,
    smashed: u32,
    table: Blob,
    calls: Vec<CallRange>,
    counts: Counts,
    line: u32,
}

fn register(form: &Form, slot: &Slot, number: u8) -> Argument {
    let (file, bytes) = match slot.class {
        Class::General if form.flags.has(FormatFlag::R32) => (File::General, 4),
        Class::General => (File::General, slot.lane / 8),
        Class::Vector => (File::Vector, slot.register_bytes() as u32),
        Class::Mask => (File::Mask, 8),
        _ => (File::Mmx, 8),
    };
    Argument::Register(Register { file, number, bytes: bytes as u8 })
}

fn label(number: usize) -> [Argument; 1] {
    [Argument::Target(Target::Label(number as u32))]
}

impl<'a> Lister<'a> {
    fn address(&self, Address { base, index, offset }: Address) -> Argument {
        let relative = |target| (code::Base::Relative(target), offset);
        let (base, offset) = match base {
            Base::Register(number) => (code::Base::Register(number), offset),
            Base::Anchor(Anchor::Entry) => self.frame.reach(offset),
            Base::Anchor(Anchor::Frame) => self.frame.reach(offset - self.frame.shift as i32),
            Base::Anchor(Anchor::Outgoing) => (code::Base::Register(RSP), offset),
            Base::Anchor(Anchor::Table) => relative(Target::Table),
            Base::Anchor(Anchor::Symbol(number)) => relative(Target::Symbol(number, Access::Direct)),
            Base::Anchor(Anchor::Got(number)) => relative(Target::Symbol(number, Access::Got)),
        };
        Argument::Memory(code::Address { base, index, offset })
    }

    fn encodable<'d>(&self, Defined { form, results, sources, masking }: &'d Defined) -> Encodable<'d> {
        let source = |index: usize| match sources[index] {
            Place::Register(number) => register(form, &form.sources[index], number),
            Place::Immediate(mode) if form.sources[index].is_rounding(form) => Argument::Rounding(mode as u8 & 3),
            Place::Immediate(value) => Argument::Immediate(value),
            Place::Memory(address) => self.address(address),
        };
        let mut arguments = SmallVec::<[Argument; 4]>::new();
        for field in form.fields.iter().rev() {
            arguments.push(match *field {
                Field::Result => form.tied.map_or_else(|| register(form, &form.results[0], results[0]), source),
                Field::Source(index) => source(index),
                Field::Address => source(0),
            });
        }
        // A product with a constant has a source of its own.
        if let [first, Argument::Immediate(_)] = arguments[..]
            && form.mnemonic.starts_with("imul")
        {
            arguments.insert(1, first);
        }
        let written = form.written_mask().and_then(|index| match sources[index] {
            Place::Register(register) => {
                Some(truelow_semantics::x86::Masking { register, zeroes: form.flags.has(FormatFlag::Zero) })
            }
            _ => None,
        });
        Encodable { prefix: Prefix::None, mnemonic: &form.mnemonic, arguments, masking: written.or(*masking) }
    }

    fn condition(&self, branch: InstId, if_taken: bool) -> Result<&'static str, CompileError> {
        let setter = crate::machine::Opcode::name(&self.machine[branch].opcode);
        let code = setter.strip_prefix("set").unwrap_or_default();
        let position = JUMPS.iter().position(|jump| jump.bytes().skip(1).eq(code.bytes()));
        let reason =
            || CompileError::CheckFailed { pass: "assembly", reason: format!("no branch stands for `{setter}`") };
        Ok(JUMPS[position.ok_or_else(reason)? ^ usize::from(!if_taken)])
    }

    /// For each label, whether a later line that is not cold leads back to it.
    fn loop_heads(&self, allocation: &Allocation<Placed>, count: usize) -> Vec<bool> {
        let (mut is_seen, mut is_head) = (vec![false; count], vec![false; count]);
        for line in &allocation.lines {
            match *line {
                Line::Label(label) if self.machine.blocks.get(label).is_some_and(|block| block.is_cold) => break,
                Line::Label(label) => is_seen[label] = true,
                Line::Branch { to, .. } | Line::Jump(to) => is_head[to] |= is_seen[to],
                _ => {}
            }
        }
        is_head
    }

    /// The labels that the unwinder jumps to, where such a jump must find a mark.
    fn marked_landings(&self, allocation: &Allocation<Placed>) -> BTreeSet<usize> {
        if !is_set(self.function, "cf-protection-branch") {
            return BTreeSet::new();
        }
        let landing = |pair: &[Line<Placed>]| match pair {
            [Line::Selected(Placed::Template(it, _), _), Line::Fork(labels)]
                if matches!(it.action, Action::Call(_)) =>
            {
                labels.get(1).copied()
            }
            _ => None,
        };
        allocation.lines.windows(2).filter_map(landing).collect()
    }

    pub fn list(&'a self, allocation: &'a Allocation<Placed>) -> Result<Listing<'a>, CompileError> {
        let count = allocation.label_count();
        let is_small = self.function.attribute("optsize").or(self.function.attribute("minsize")).is_some();
        let is_head = if count == 1 || is_small { vec![false; count] } else { self.loop_heads(allocation, count) };
        let marked = self.marked_landings(allocation);
        let mut work = Work {
            given: self,
            items: Vec::with_capacity(48 + allocation.lines.len() * 3 / 2),
            labels: count as u32 + 1,
            smashed: count as u32,
            table: Blob { bytes: self.constants.to_vec(), ..Blob::default() },
            calls: Vec::new(),
            counts: Counts::default(),
            line: 0,
        };
        let has_pads = self.function.linked.as_ref().is_some_and(|linked| !linked.pads.is_empty());
        let start = has_pads.then(|| work.mark());
        self.frame.enter(&mut work.items, self.needs);
        let mut lines = allocation.lines.iter().enumerate().peekable();
        while let Some((position, line)) = lines.next() {
            match line {
                Line::Label(number) => {
                    work.items.extend(is_head[*number].then_some(Item::Align(LOOP_ALIGNMENT)));
                    work.items.push(Item::Label(*number as u32));
                    if marked.contains(number) {
                        work.code("endbr64", &[]);
                    }
                }
                Line::Copy(Placed::Defined(defined)) => {
                    work.counts.checked += 1;
                    work.items.push(Item::Code(self.encodable(defined), None));
                }
                Line::Selected(Placed::Defined(defined), id) => {
                    let origin = self.machine[*id].origin;
                    work.counts.add(origin);
                    work.locate(*id);
                    work.items.push(Item::Code(self.encodable(defined), origin.explanation().filter(|_| self.explain)));
                }
                Line::Selected(Placed::Template(template, registers), id) => {
                    work.locate(*id);
                    let fork = lines.next_if(|(_, next)| matches!(next, Line::Fork(_)));
                    let labels = if let Some((_, Line::Fork(labels))) = fork { &labels[..] } else { &[] };
                    work.template(template, registers, labels, position);
                    match (template.call(), lines.peek()) {
                        (Some(CallSite { is_tail: true, .. }), _) => _ = lines.next(),
                        (Some(_), Some((_, Line::Label(next)))) if labels.first() == Some(next) => {}
                        (Some(_), _) if let Some(next) = labels.first() => work.code("jmp", &label(*next)),
                        _ => {}
                    }
                }
                Line::Branch { inst, if_taken, to } => work.code(self.condition(*inst, *if_taken)?, &label(*to)),
                Line::Jump(to) => work.code("jmp", &label(*to)),
                Line::Return => {
                    work.farewell(position, self.upper.returns_wide);
                    self.frame.leave(&mut work.items, Encodable::new("retq", &[]), work.smashed);
                }
                Line::Unreachable => work.code("ud2", &[]),
                Line::Copy(Placed::Template(..)) | Line::Fork(_) => unreachable!("the allocation was checked"),
            }
        }
        if let Some(alarm) = self.alarm {
            work.items.push(Item::Label(work.smashed));
            work.code("callq", &[self.needs.callee(alarm)]);
            work.code("ud2", &[]);
        }

        let handlers = start.zip(self.function.linked.as_deref()).map(|(start, linked)| {
            let end = work.mark();
            handlers(linked, &work.calls, start..end)
        });
        let Work { items, labels, table, mut counts, .. } = work;
        counts.control = items.iter().filter(|item| matches!(item, Item::Code(..))).count() as u64
            - counts.proven
            - counts.checked
            - counts.trusted;
        Ok(Listing { items, labels, table, handlers, counts })
    }
}

impl<'a> Work<'a> {
    fn code(&mut self, mnemonic: &'a str, arguments: &[Argument]) {
        self.items.push(Item::Code(Encodable::new(mnemonic, arguments), None));
    }

    /// A new label, here.
    fn mark(&mut self) -> u32 {
        self.items.push(Item::Label(self.labels));
        self.labels += 1;
        self.labels - 1
    }

    fn locate(&mut self, id: InstId) {
        let line = self.given.machine[id].line;
        if line != self.line
            && let Some(position) = self.given.function.linked.as_ref().and_then(|linked| linked.positions.get(&line))
        {
            self.items.push(Item::Position(position));
            self.line = line;
        }
    }

    /// Leaves the registers as another function expects them.
    fn farewell(&mut self, position: usize, keeps_wide: bool) {
        if self.given.upper.uses_mmx {
            self.code("emms", &[]);
        }
        if !keeps_wide && self.given.upper.is_dirty(position) {
            self.code("vzeroupper", &[]);
        }
    }

    fn steps(&mut self, template: &Template, registers: &[u8]) {
        let (first, frame) = (self.labels, self.given.frame);
        let placed =
            |number: u8| number.checked_sub(FIRST_OPERAND).map_or(number, |operand| registers[usize::from(operand)]);
        for step in &template.steps {
            let mut code = match step {
                Step::Code(code) => code.clone(),
                Step::Label(number) => {
                    self.items.push(Item::Label(first + number));
                    self.labels = self.labels.max(first + number + 1);
                    continue;
                }
                Step::Align(power) => {
                    self.items.push(Item::Align(*power));
                    continue;
                }
            };
            for argument in &mut code.arguments {
                match argument {
                    Argument::Register(register) => register.number = placed(register.number),
                    Argument::Target(Target::Label(number)) => *number += first,
                    Argument::Memory(address) => {
                        (address.base, address.offset) = match address.base {
                            code::Base::Register(ENTRY) => frame.reach(address.offset),
                            code::Base::Register(FREE) => {
                                (code::Base::Register(RSP), self.given.needs.outgoing.next_multiple_of(16) as i32)
                            }
                            code::Base::Register(number) => (code::Base::Register(placed(number)), address.offset),
                            other => (other, address.offset),
                        };
                        address.index = address.index.map(|(number, shift)| (placed(number), shift));
                    }
                    _ => {}
                }
            }
            self.counts.add(if matches!(template.action, Action::Plain) { Origin::Table } else { Origin::Control });
            self.items.push(Item::Code(code, None));
        }
    }

    /// `labels` are those of its fork.
    fn template(&mut self, template: &Template, registers: &[u8], labels: &[usize], position: usize) {
        match &template.action {
            Action::Plain | Action::MovesStack => self.steps(template, registers),
            Action::Dispatch(table) => self.dispatch(table, registers, labels),
            Action::Call(site) => {
                let indirect = || Argument::general(registers[template.sources.len() - 1], 8);
                let callee = [site.callee.map_or_else(indirect, |number| self.given.needs.callee(number))];
                self.farewell(position, site.passes_wide);
                if site.is_tail {
                    self.steps(template, registers);
                    let jump = Encodable::new(if site.callee.is_some() { "jmp" } else { "jmpq" }, &callee);
                    return self.given.frame.leave(&mut self.items, jump, self.smashed);
                }
                self.call(site, Encodable::new("callq", &callee), labels.get(1));
                self.steps(template, registers);
            }
        }
    }

    fn call(&mut self, site: &CallSite, mut call: Encodable<'a>, landing: Option<&usize>) {
        // The x86-64 psABI fixes these bytes, so that a linker can put another sequence in their place.
        if let Some(symbol) = site.thread_local {
            let index = Argument::at(code::Base::Relative(Target::Symbol(symbol, Access::ThreadIndex)), 0);
            let lea = Encodable::new("leaq", &[Argument::general(7, 8), index]);
            self.items.push(Item::Code(Encodable { prefix: Prefix::AddressPadding, ..lea }, None));
            call.prefix = Prefix::CallPadding;
        }
        let start = landing.map(|_| self.mark());
        self.items.push(Item::Code(call, None));
        if let Some(((start, landing), pad)) = start.zip(landing).zip(site.pad) {
            let end = self.mark();
            self.calls.push(CallRange { labels: start..end, landing: *landing as u32, pad });
        }
    }

    /// An entry is a distance from the first block, so the table needs no relocation.
    fn dispatch(&mut self, table: &[u32], registers: &[u8], labels: &[usize]) {
        let &[index, base, entry] = registers else { unreachable!("it has a source and two results") };
        self.table.bytes.resize(self.table.bytes.len().next_multiple_of(4), 0);
        let start = Argument::at(code::Base::Relative(Target::Table), self.table.bytes.len() as i32);
        table.iter().for_each(|edge| self.table.add_distance(0, labels[*edge as usize] as u32));
        let indexed = code::Address { base: code::Base::Register(base), index: Some((index, 2)), offset: 0 };
        let [base, entry] = [base, entry].map(|number| Argument::general(number, 8));
        self.code("leaq", &[base, start]);
        self.code("movslq", &[entry, Argument::Memory(indexed)]);
        self.code("leaq", &[base, Argument::at(code::Base::Relative(Target::Label(0)), 0)]);
        self.code("addq", &[entry, base]);
        self.code("jmpq", &[entry]);
    }
}
