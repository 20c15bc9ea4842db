//! Checks a function's final bytes against its allocated lines, which the checker of the allocation has accepted.
//!
//! Each line must decode to its instruction, on the same registers and the same places in the frame. Every jump, table entry
//! and landing must reach its label, and every relocation its symbol. The frame must hold the slots, save what the lines
//! change and a callee must keep, be aligned at each call, and be gone at each return. No byte may be left over.

use super::claim::CodeClaim;
use super::decoded::Reader;
use super::frame::Frame;
use super::x86::show_placed;
use crate::emit::Assembled;
use crate::error::CompileError;
use crate::machine::x86::{Action, Base as Start, CallSite, Defined, Place, Placed, Step, Template};
use crate::machine::{Anchor, Line, Opcode};
use smallvec::SmallVec;
use truelow_semantics::x86::code::{
    Access, Address, Argument, Base, ENTRY, Encodable, FIRST_OPERAND, FREE, File, Prefix, Register, Target,
};
use truelow_semantics::x86::form::{Field, Slot};
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::{Class, Masking, RSP};

/// Each condition beside its opposite.
const OPPOSITES: [[&str; 2]; 8] = [
    ["jo", "jno"],
    ["jb", "jae"],
    ["je", "jne"],
    ["jbe", "ja"],
    ["js", "jns"],
    ["jp", "jnp"],
    ["jl", "jge"],
    ["jle", "jg"],
];

struct Checker<'a> {
    claim: &'a CodeClaim<'a>,
    code: &'a Assembled,
    reader: Reader<'a>,
    frame: Frame,
    /// The offset of each label. After the lines' own comes that for a smashed stack, and then those of templates.
    labels: Vec<Option<u64>>,
    smashed: u32,
    /// The last byte of each call, with the label at which an exception from it must land.
    calls: Vec<(u64, Option<usize>)>,
}

pub fn check_code(claim: &CodeClaim<'_>, code: &Assembled) -> Result<(), CompileError> {
    let refusal = |offset: u64, what: &str| CompileError::CheckFailed {
        pass: "code",
        reason: format!("the bytes from offset {offset} on are not {what}"),
    };
    let mut reader = Reader::new(&code.bytes, &code.fields);
    let moves_stack = |line: &Line<Placed>| matches!(line, Line::Selected(Placed::Template(it, _), _) if matches!(it.action, Action::MovesStack));
    let frame = Frame::enter(&mut reader, code.body.into(), claim, claim.lines.iter().any(moves_stack));
    let frame = frame.ok_or_else(|| refusal(0, "the entry of a frame that will do"))?;
    let count = claim.lines.iter().filter(|line| matches!(line, Line::Label(_))).count();
    let mut checker =
        Checker { claim, code, reader, frame, labels: vec![None; count + 1], smashed: count as u32, calls: Vec::new() };
    let mut rest = claim.lines;
    while let Some(line) = rest.split_off_first() {
        let offset = checker.reader.offset();
        checker.line(line, &mut rest).ok_or_else(|| match line {
            Line::Selected(placed, _) | Line::Copy(placed) => refusal(offset, &format!("`{}`", show_placed(placed))),
            _ => refusal(offset, "the branch or the return that is meant"),
        })?;
    }
    checker.finish().ok_or_else(|| refusal(0, "code whose branches and tables reach their labels"))
}

fn register(slot: &Slot, number: u8, is_r32: bool) -> Option<Argument> {
    let (file, bytes) = match slot.class {
        Class::General => (File::General, if is_r32 { 4 } else { slot.lane / 8 }),
        Class::Vector => (File::Vector, slot.bits.max(128) / 8),
        Class::Mask => (File::Mask, 8),
        Class::Mmx => (File::Mmx, 8),
        Class::Flags | Class::Immediate => return None,
    };
    Some(Argument::Register(Register { file, number, bytes: bytes as u8 }))
}

fn to(label: usize) -> [Argument; 1] {
    [Argument::Target(Target::Label(label as u32))]
}

/// A number that DWARF writes in seven bits to a byte.
fn leb(bytes: &mut &[u8]) -> Option<usize> {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 128).filter(|last| *last < 8)?)?;
    Some(digits.iter().rfold(0, |number, digit| number << 7 | usize::from(digit & 127)))
}

impl Checker<'_> {
    fn expect(&mut self, mnemonic: &str, arguments: &[Argument]) -> Option<()> {
        self.reader.eat(mnemonic, arguments).then_some(())
    }

    fn line(&mut self, line: &Line<Placed>, rest: &mut &[Line<Placed>]) -> Option<()> {
        match line {
            Line::Label(label) => {
                self.reader.skip_nops();
                *self.labels.get_mut(*label)? = Some(self.reader.offset());
                self.reader.eat("endbr64", &[]);
            }
            Line::Copy(Placed::Defined(defined)) | Line::Selected(Placed::Defined(defined), _) => {
                self.defined(defined)?
            }
            Line::Selected(Placed::Template(template, registers), _) => self.template(template, registers, rest)?,
            Line::Branch { inst, if_taken, to: label } => {
                let code = self.claim.machine[*inst].opcode.name().strip_prefix("set")?;
                let pair =
                    OPPOSITES.iter().find(|pair| pair.iter().any(|jump| jump.bytes().skip(1).eq(code.bytes())))?;
                self.expect(pair[usize::from((pair[0][1..] == *code) != *if_taken)], &to(*label))?;
            }
            Line::Jump(label) => self.expect("jmp", &to(*label))?,
            Line::Return => {
                self.farewell(self.claim.returns_wide);
                self.frame.leave(&mut self.reader, self.claim, self.smashed)?;
                self.expect("retq", &[])?;
            }
            Line::Unreachable => self.expect("ud2", &[])?,
            Line::Copy(Placed::Template(..)) | Line::Fork(_) => return None,
        }
        Some(())
    }

    fn farewell(&mut self, keeps_wide: bool) {
        self.reader.eat("emms", &[]);
        if !keeps_wide {
            self.reader.eat("vzeroupper", &[]);
        }
    }

    fn memory(&self, place: crate::machine::x86::Address) -> Option<Argument> {
        let symbol = |number: u32, access| {
            self.claim
                .symbols
                .get(number as usize)
                .map(|_| (Base::Relative(Target::Symbol(number, access)), place.offset))
        };
        let (base, offset) = match place.base {
            Start::Register(number) => (Base::Register(number), place.offset),
            Start::Anchor(Anchor::Entry) => self.frame.entry(place.offset)?,
            Start::Anchor(Anchor::Frame) => self.frame.own(place.offset)?,
            Start::Anchor(Anchor::Outgoing) => (Base::Register(RSP), place.offset),
            Start::Anchor(Anchor::Table) => (Base::Relative(Target::Table), place.offset),
            Start::Anchor(Anchor::Symbol(number)) => symbol(number, Access::Direct)?,
            Start::Anchor(Anchor::Got(number)) => symbol(number, Access::Got)?,
        };
        Some(Argument::Memory(Address { base, index: place.index, offset }))
    }

    fn defined(&mut self, Defined { form, results, sources, masking }: &Defined) -> Option<()> {
        let (is_r32, mut arguments, mut bytes) =
            (form.flags.has(FormatFlag::R32), SmallVec::<[Argument; 4]>::new(), None);
        for field in form.fields.iter().rev() {
            let index = match (*field, form.tied) {
                (Field::Result, None) => {
                    arguments.push(register(&form.results[0], results[0], is_r32)?);
                    continue;
                }
                (Field::Result, Some(index)) | (Field::Source(index), _) => index,
                (Field::Address, _) => 0,
            };
            let slot = &form.sources[index];
            arguments.push(match sources[index] {
                Place::Register(number) => register(slot, number, is_r32)?,
                Place::Immediate(mode @ 0..4) if slot.is_rounding(form) => Argument::Rounding(mode as u8),
                Place::Immediate(value) => Argument::Immediate(value),
                Place::Memory(place) => {
                    bytes = Some(form.op.memory.as_ref().map_or(slot.bits / 8, |used| used.bytes) as usize);
                    self.memory(place)?
                }
            });
        }
        if let [product, Argument::Immediate(_)] = arguments[..]
            && form.mnemonic.starts_with("imul")
        {
            arguments.insert(0, product);
        }
        let masking = match form.written_mask().map(|index| sources[index]) {
            Some(Place::Register(register)) => Some(Masking { register, zeroes: form.flags.has(FormatFlag::Zero) }),
            _ => *masking,
        };
        let is_in_memory = form.tied.is_some_and(|tied| matches!(sources[tied], Place::Memory(_)));
        let is_saved = |(slot, number): (&Slot, &u8)| {
            slot.class != Class::General || is_in_memory || self.frame.may_write(*number)
        };
        let meant = Encodable { prefix: Prefix::None, mnemonic: &form.mnemonic, arguments, masking };
        (form.results.iter().zip(results).all(is_saved) && self.reader.take(&meant, bytes)).then_some(())
    }

    fn steps(&mut self, template: &Template, registers: &[u8]) -> Option<()> {
        let first = self.labels.len() as u32;
        let real = |number: u8| {
            if number < FIRST_OPERAND {
                Some(number)
            } else {
                registers.get(usize::from(number - FIRST_OPERAND)).copied()
            }
        };
        for step in &template.steps {
            let Step::Code(code) = step else {
                self.reader.skip_nops();
                if let Step::Label(number) = step {
                    self.labels.resize(self.labels.len().max((first + number) as usize + 1), None);
                    self.labels[(first + number) as usize] = Some(self.reader.offset());
                }
                continue;
            };
            let mut meant = code.clone();
            for argument in &mut meant.arguments {
                *argument = match *argument {
                    Argument::Register(register) => {
                        Argument::Register(Register { number: real(register.number)?, ..register })
                    }
                    Argument::Target(Target::Label(number)) => Argument::Target(Target::Label(first + number)),
                    Argument::Memory(Address { base: Base::Register(number), index, offset }) => {
                        let (base, offset) = match number {
                            ENTRY => self.frame.entry(offset)?,
                            FREE => (Base::Register(RSP), self.claim.outgoing.next_multiple_of(16) as i32),
                            _ => (Base::Register(real(number)?), offset),
                        };
                        let index = match index {
                            Some((number, shift)) => Some((real(number)?, shift)),
                            None => None,
                        };
                        Argument::Memory(Address { base, index, offset })
                    }
                    other => other,
                };
            }
            if meant.mnemonic == "nop" {
                self.reader.skip_nops();
            } else {
                self.reader.take(&meant, None).then_some(())?;
            }
        }
        Some(())
    }

    fn template(&mut self, template: &Template, registers: &[u8], rest: &mut &[Line<Placed>]) -> Option<()> {
        let mut written = template.results.iter().zip(&registers[template.sources.len()..]);
        written.all(|(result, number)| result.class != Class::General || self.frame.may_write(*number)).then_some(())?;
        let mut fork: &[usize] = &[];
        if let [Line::Fork(labels), after @ ..] = *rest {
            (fork, *rest) = (labels, after);
        }
        match &template.action {
            Action::Plain | Action::MovesStack => self.steps(template, registers).filter(|()| fork.is_empty()),
            Action::Dispatch(edges) => self.dispatch(edges, registers, fork),
            Action::Call(site) => {
                self.call(site, template, registers, fork.get(1).copied())?;
                match (fork, rest.first()) {
                    ([], Some(Line::Unreachable)) if site.is_tail => *rest = &rest[1..],
                    _ if site.is_tail => return None,
                    ([], _) => {}
                    ([next, _], Some(Line::Label(label))) if next == label => {}
                    ([next, _], _) => self.expect("jmp", &to(*next))?,
                    _ => return None,
                }
                Some(())
            }
        }
    }

    fn call(&mut self, site: &CallSite, template: &Template, registers: &[u8], landing: Option<usize>) -> Option<()> {
        let (mnemonic, callee) = match site.callee {
            Some(number) => {
                let access =
                    if self.claim.symbols.get(number as usize)?.is_near { Access::Direct } else { Access::Plt };
                ("jmp", Argument::Target(Target::Symbol(number, access)))
            }
            None => {
                let number = *registers[..template.sources.len()].last()?;
                (!site.is_tail || number == 11).then_some(("jmpq", Argument::general(number, 8)))?
            }
        };
        self.farewell(site.passes_wide);
        if site.is_tail {
            self.steps(template, registers)?;
            self.frame.leave(&mut self.reader, self.claim, self.smashed)?;
            return self.expect(mnemonic, &[callee]);
        }
        if let Some(symbol) = site.thread_local {
            self.expect(
                "leaq",
                &[
                    Argument::general(7, 8),
                    Argument::at(Base::Relative(Target::Symbol(symbol, Access::ThreadIndex)), 0),
                ],
            )?;
        }
        self.frame.allows_call(self.claim).then_some(())?;
        self.expect("callq", &[callee])?;
        self.calls.push((self.reader.offset() - 1, landing));
        self.steps(template, registers)
    }

    fn dispatch(&mut self, edges: &[u32], registers: &[u8], fork: &[usize]) -> Option<()> {
        let (&[index, base, entry], (Target::Table, start)) = (registers, self.reader.relocation()?) else {
            return None;
        };
        let indexed = Argument::Memory(Address { base: Base::Register(base), index: Some((index, 2)), offset: 0 });
        let [base, entry] = [base, entry].map(|number| Argument::general(number, 8));
        self.expect("leaq", &[base, Argument::at(Base::Relative(Target::Table), start.try_into().ok()?)])?;
        self.expect("movslq", &[entry, indexed])?;
        self.expect("leaq", &[base, Argument::at(Base::Relative(Target::Label(0)), 0)])?;
        self.expect("addq", &[entry, base])?;
        self.expect("jmpq", &[entry])?;
        let (entries, _) = self.code.table.get(usize::try_from(start).ok()?..)?.get(..4 * edges.len())?.as_chunks();
        for (entry, edge) in entries.iter().zip(edges) {
            let target = u64::from(self.code.body).wrapping_add_signed(i32::from_le_bytes(*entry).into());
            self.reader.named.push((*fork.get(*edge as usize)? as u32, target));
        }
        Some(())
    }

    /// Finds each call in the table that the personality reads, as it would.
    fn check_landings(&mut self) -> Option<()> {
        let Some((bytes, _)) = &self.code.handlers else {
            return self.calls.iter().all(|(_, landing)| landing.is_none()).then_some(());
        };
        let mut bytes = bytes.get(8..)?.strip_prefix(&[0xff, 0])?;
        leb(&mut bytes)?;
        bytes = bytes.strip_prefix(&[3])?;
        let length = leb(&mut bytes)?;
        let mut sites = bytes.get(..length)?;
        let (mut range, mut pad) = (0..0, 0);
        for (call, landing) in &self.calls {
            while range.end <= *call {
                let mut word = || Some(u64::from(u32::from_le_bytes(sites.split_off(..4)?.try_into().ok()?)));
                let (start, length) = (word()?, word()?);
                (range, pad) = (start..start + length, word()?);
                leb(&mut sites)?;
            }
            (range.contains(call) && (pad == 0) == landing.is_none()).then_some(())?;
            self.reader.named.extend(landing.map(|label| (label as u32, pad)));
        }
        Some(())
    }

    fn finish(&mut self) -> Option<()> {
        if self.claim.has_guard {
            self.labels[self.smashed as usize] = Some(self.reader.offset());
            let (alarm @ Target::Symbol(number, _), _) = self.reader.relocation()? else { return None };
            (self.claim.symbols.get(number as usize)?.name == "__stack_chk_fail" && self.frame.allows_call(self.claim))
                .then_some(())?;
            self.expect("callq", &[Argument::Target(alarm)])?;
            self.expect("ud2", &[])?;
        }
        self.check_landings()?;
        let reaches = |(label, offset): &(u32, u64)| {
            self.labels.get(*label as usize).copied().flatten().is_some_and(|own| self.is_same_place(*offset, own))
        };
        let is_whole =
            self.reader.is_at_end(self.code.bytes.len()) && self.code.table.starts_with(self.claim.constants);
        (is_whole && self.reader.named.iter().all(reaches)).then_some(())
    }

    /// Whether nothing but padding lies from `offset` to `label`.
    fn is_same_place(&self, offset: u64, label: u64) -> bool {
        let between = self.code.bytes.get(offset as usize..label as usize);
        offset == label
            || between.is_some_and(|bytes| {
                let mut reader = Reader::new(bytes, &[]);
                reader.skip_nops();
                reader.is_at_end(bytes.len())
            })
    }
}
