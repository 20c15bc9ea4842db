//! Reads a function that is a part of a program: with calls, symbols, tables of jumps and locked instructions.

use super::RSP;
use super::assembly::GENERAL;
use super::format::FormatFlag;
use super::operands::{Address, Operands, Written, general_register};
use super::statement::{Reader, Statement, flow};
use super::tables::{Entry, Index, Tables};
use crate::code::{Flow, Line, Unsupported};
use crate::listing::{Listing, first_word, leading_symbol};
use std::collections::BTreeSet;

/// What a function calls when it finds its stack overwritten.
const PROTECTOR: &str = "__stack_chk_fail";

/// A value of 64 bits.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Number(i32),
    Symbol(&'a str, i32),
    Register(u8),
    Memory(Address<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Return {
    Here,
    /// To the function's own caller.
    ToCaller,
    /// The source expects none.
    Never,
}

/// What an exchange with memory does beside giving a register the old value.
pub enum Exchange<'a> {
    /// It stores the register.
    Plain,
    /// It runs this addition.
    Add(Statement<'a>),
    /// It runs this comparison with the accumulator, which is what gets the old value if the two differ. Otherwise it
    /// stores the register.
    Compare(Statement<'a>),
}

pub enum Linked<'a> {
    Plain(Statement<'a>),
    Call(Source<'a>, Return),
    Push(Source<'a>),
    /// It loads and stores in one step.
    Locked(Statement<'a>),
    Exchange {
        kind: Exchange<'a>,
        register: u8,
        bits: u32,
        address: Address<'a>,
    },
    /// Stores the second byte of a register.
    StoreHigh(u8, Address<'a>),
    /// `mulx`: the whole product of so many bits of %rdx and of a factor. It keeps the flags.
    Product {
        factor: Source<'a>,
        bits: u32,
        low: u8,
        high: u8,
    },
    Fence,
    /// A jump through a table is a branch for each target, on whether the index is one of these.
    Case {
        index: Index,
        values: Vec<u64>,
    },
    PastTable,
    LoadEntry(Entry<'a>),
    /// The register must hold the target of the entry that the load of this number took.
    JumpToEntry {
        register: u8,
        number: u32,
    },
}

fn source(text: &str) -> Option<Source<'_>> {
    let operands = Operands::read(text).filter(Operands::is_plain)?;
    Some(match (&operands.list[..], operands.symbol) {
        (_, Some((name, offset))) if operands.list.len() == 1 => Source::Symbol(name, offset),
        (&[Written::Immediate(value)], _) => Source::Number(value.try_into().ok()?),
        (&[Written::Word(word)], _) => Source::Register(general_register(word).filter(|it| *it != RSP)?),
        (&[Written::Memory(address)], _) => Source::Memory(address),
        _ => return None,
    })
}

fn callee(text: &str) -> Option<Source<'_>> {
    if let Some(operand) = text.strip_prefix('*') {
        return source(operand).filter(|it| matches!(it, Source::Register(_) | Source::Memory(_)));
    }
    let (name, rest) = leading_symbol(text.strip_suffix("@PLT").unwrap_or(text))?;
    rest.is_empty().then_some(Source::Symbol(name, 0))
}

/// No encoding has such a byte beside one of the upper eight registers.
fn high_store(text: &str) -> Option<Linked<'_>> {
    let operands = Operands::read(text).filter(Operands::is_plain)?;
    let [Written::Word(word), Written::Memory(address)] = operands.list[..] else { return None };
    let register = ["%ah", "%ch", "%dh", "%bh"].iter().position(|name| *name == word)?;
    let mut named = address.base.into_iter().chain(address.index.map(|(index, _)| index));
    named.all(|number| number < 8).then_some(Linked::StoreHigh(register as u8, address))
}

fn product(text: &str, size: usize) -> Option<Linked<'_>> {
    let register =
        |word: &str| (0..16).find(|it| word.strip_prefix('%') == Some(GENERAL[size][usize::from(*it)]) && *it != RSP);
    let operands = Operands::read(text).filter(Operands::is_plain)?;
    let [factor, Written::Word(low), Written::Word(high)] = operands.list[..] else { return None };
    let factor = match factor {
        Written::Word(word) => Source::Register(register(word)?),
        Written::Memory(address) => Source::Memory(address),
        Written::Immediate(_) => return None,
    };
    Some(Linked::Product { factor, bits: 8 << size, low: register(low)?, high: register(high)? })
}

/// A jump to an address that is computed leaves the function, unless it turns out to go through a table.
pub(super) fn linked_flow(text: &str) -> Flow<&str> {
    match first_word(text) {
        ("jmp" | "jmpq", target) if target.starts_with('*') => Flow::Return,
        _ => flow(text),
    }
}

impl<'a> Linked<'a> {
    /// The symbol whose address it uses for more than an access at a fixed place.
    pub fn taken_symbol(&self) -> Option<&'a str> {
        match self {
            Self::Plain(Statement::Compute(it)) => {
                let is_taken = |address: &Address<'_>| {
                    it.instruction.form.flags.has(FormatFlag::Address)
                        || address.base.is_some()
                        || address.index.is_some()
                };
                let address = it.address.map(|(_, address)| address).filter(is_taken);
                it.symbol.map(|(name, _)| name).or(address.and_then(|address| address.label))
            }
            Self::Push(Source::Symbol(name, _)) => Some(name),
            _ => None,
        }
    }

    /// The label from which it counts an entry of a table of jumps.
    pub fn origin(&self) -> Option<&'a str> {
        if let Self::LoadEntry(entry) = self { Some(entry.origin) } else { None }
    }

    /// The symbols whose addresses it holds in 32 bits.
    pub fn absolute_symbols(&self) -> impl Iterator<Item = &'a str> {
        let (address, symbol) = match self {
            Self::Plain(Statement::Compute(it)) | Self::Locked(Statement::Compute(it)) => {
                (it.address.map(|(_, address)| address), it.symbol.filter(|_| !it.is_written_as("movabsq")))
            }
            Self::Plain(Statement::StorePart { address, .. })
            | Self::Call(Source::Memory(address), _)
            | Self::Push(Source::Memory(address))
            | Self::Product { factor: Source::Memory(address), .. }
            | Self::StoreHigh(_, address)
            | Self::Exchange { address, .. } => (Some(*address), None),
            Self::Push(Source::Symbol(name, offset)) => (None, Some((*name, *offset))),
            _ => (None, None),
        };
        let label = address.filter(|it| it.is_absolute).and_then(|it| it.label);
        label.into_iter().chain(symbol.map(|(name, _)| name))
    }
}

impl Reader {
    fn exchange<'a>(&self, mnemonic: &'a str, rest: &'a str) -> Option<Linked<'a>> {
        let (stem, suffix) = mnemonic.split_at_checked(mnemonic.len().checked_sub(1)?)?;
        let size = ["b", "w", "l", "q"].iter().position(|known| *known == suffix)?;
        let operands = Operands::read(rest).filter(Operands::is_plain)?;
        let [Written::Word(word), Written::Memory(address)] = operands.list[..] else { return None };
        let register = (0..16).find(|it| word.strip_prefix('%') == Some(GENERAL[size][usize::from(*it)]))?;
        let kind = match stem {
            "xchg" => Exchange::Plain,
            "xadd" => Exchange::Add(self.on_operands(["addb", "addw", "addl", "addq"][size], &operands)?),
            "cmpxchg" => {
                let list = vec![Written::Memory(address), Written::Word(["%al", "%ax", "%eax", "%rax"][size])];
                let comparison = ["cmpb", "cmpw", "cmpl", "cmpq"][size];
                Exchange::Compare(self.on_operands(comparison, &Operands { list, ..operands })?)
            }
            _ => return None,
        };
        (register != RSP).then_some(Linked::Exchange { kind, register, bits: 8 << size, address })
    }

    fn locked<'a>(&self, text: &'a str) -> Option<Linked<'a>> {
        let (mnemonic, rest) = first_word(text);
        let stem = mnemonic.strip_suffix(['b', 'w', 'l', 'q'])?;
        if !["add", "sub", "and", "or", "xor", "inc", "dec", "neg", "not"].contains(&stem) {
            return self.exchange(mnemonic, rest);
        }
        let statement = self.read_as(text, true).ok()?;
        matches!(&statement, Statement::Compute(it) if it.stand_in.is_some()).then_some(Linked::Locked(statement))
    }

    /// `leaves` says that control does not go on within the function.
    fn linked<'a>(&self, text: &'a str, leaves: bool, finals: &BTreeSet<String>) -> Result<Linked<'a>, String> {
        let (mnemonic, rest) = first_word(text);
        let found = match mnemonic {
            "call" | "callq" => callee(rest).map(|callee| match callee {
                Source::Symbol(name, _) if finals.contains(name) || name == PROTECTOR => {
                    Linked::Call(callee, Return::Never)
                }
                _ => Linked::Call(callee, Return::Here),
            }),
            "jmp" | "jmpq" if leaves => callee(rest).map(|callee| Linked::Call(callee, Return::ToCaller)),
            "pushq" => source(rest).map(Linked::Push),
            "movb" if let Some(store) = high_store(rest) => Some(store),
            "mulxl" if self.has("bmi2") => product(rest, 2),
            "mulxq" if self.has("bmi2") => product(rest, 3),
            "lock" => self.locked(rest),
            "mfence" if rest.is_empty() => Some(Linked::Fence),
            "xchgb" | "xchgw" | "xchgl" | "xchgq" => self.exchange(mnemonic, rest),
            _ => return self.read_as(text, true).map(Linked::Plain),
        };
        found.ok_or_else(|| format!("`{mnemonic}` with these operands"))
    }

    /// Every line of a function. `finals` are the callees that are not expected to return.
    pub fn linked_function<'a>(
        &self,
        listing: &'a Listing<'a>,
        symbol: &str,
        finals: &BTreeSet<String>,
    ) -> Result<Vec<Line<Linked<'a>>>, Unsupported> {
        let (mut lines, mut cases) = (Vec::new(), Vec::new());
        let body = listing.body_with_exits(symbol, linked_flow)?;
        // What falls off the end must not run into the cases.
        let end = body.len() + 1;
        for Line { number, mut flow, statement } in body {
            if let (Flow::Branch(usize::MAX), Some(target)) = (flow, statement.and_then(|it| callee(first_word(it).1)))
                && !matches!(target, Source::Symbol(name, _) if name.starts_with(".L"))
            {
                flow = Flow::Branch(end + cases.len());
                cases.push(Line {
                    number,
                    flow: Flow::Return,
                    statement: Some(Linked::Call(target, Return::ToCaller)),
                });
            }
            let read = statement.map(|text| self.linked(text, matches!(flow, Flow::Return), finals));
            let statement = read.transpose().map_err(|construct| Unsupported { line: Some(number), construct })?;
            if let Some(Linked::Call(_, Return::Never) | Linked::Plain(Statement::Trap)) = statement {
                flow = Flow::Return;
            }
            lines.push(Line { number, flow, statement });
        }
        let tables = Tables::of(listing, symbol, &lines);
        for position in 0..lines.len() {
            if let Some(branches) = tables.expand(&mut lines, position) {
                lines[position].flow = Flow::Jump(end + cases.len());
                cases.extend(branches);
            }
        }
        let number = lines.last().map_or(0, |line| line.number);
        lines.push(Line { number, flow: Flow::Jump(usize::MAX), statement: None });
        lines.extend(cases);
        Ok(lines)
    }
}
