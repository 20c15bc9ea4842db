//! The read-only data that code names. Data without a symbol is cut wherever any function names a place in it.

use super::references::{Field, Target, is_relocated};
use super::{Code, label, references};
use crate::disassembly::file::{File, Item};
use iced_x86::{FlowControl, Mnemonic};
use object::elf;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// Constants of which more is not written.
const LARGEST: usize = 1 << 16;
const LONGEST_STRING: u64 = 256;

/// A table of jumps, which has the same bytes as the file has at `start`.
pub struct Table {
    start: u64,
    /// Where its entries are distances.
    origin: Option<u64>,
    pub targets: Vec<u64>,
}

pub struct Constants<'f> {
    file: &'f File<'f>,
    cuts: BTreeSet<u64>,
    symbols: BTreeSet<String>,
    tables: BTreeMap<u64, Table>,
}

/// Whether `tail` lies in a string of text that starts at `start`.
fn is_tail(file: &File<'_>, start: u64, tail: u64) -> bool {
    let Some((item, offset)) = file.item_at(start).filter(|(item, _)| item.entry_size.is_none()) else { return false };
    let bytes = item.bytes.get(offset as usize..).unwrap_or_default();
    let length = bytes.iter().take(LONGEST_STRING as usize).position(|byte| !(b' '..=b'~').contains(byte));
    length.is_some_and(|length| bytes[length] == 0 && tail - start < length as u64)
}

/// Where a function takes the addresses of a string and of its tail, names both by the string.
pub fn join_tails(file: &File<'_>, code: &mut Code) {
    let taken = references(code).filter(|(instruction, ..)| instruction.mnemonic() == Mnemonic::Lea);
    let place = |target: &Target| if let Target::Data(address) = target { Some(*address) } else { None };
    let starts: BTreeSet<u64> = taken.filter_map(|(.., reference)| place(&reference.target)).collect();
    for decoded in code.values_mut().filter(|it| it.instruction.mnemonic() == Mnemonic::Lea) {
        if let Some((_, reference)) = &mut decoded.reference
            && let Some(tail) = place(&reference.target)
            && let Some(start) =
                starts.range(tail.saturating_sub(LONGEST_STRING)..tail).find(|start| is_tail(file, **start, tail))
            && let Some(offset) = reference.offset.checked_add_unsigned(tail - start)
        {
            (reference.target, reference.offset) = (Target::Data(*start), offset);
        }
    }
}

impl<'f> Constants<'f> {
    pub fn named_by<'c>(file: &'f File<'f>, functions: impl Iterator<Item = &'c Code>) -> Self {
        let mut constants = Self { file, cuts: BTreeSet::new(), symbols: BTreeSet::new(), tables: BTreeMap::new() };
        for (.., reference) in functions.flat_map(references) {
            match &reference.target {
                Target::Data(address) => _ = constants.cuts.insert(*address),
                Target::Symbol(name) => _ = constants.symbols.insert(name.clone()),
                Target::Code(_) => {}
            }
        }
        constants
    }

    /// The bytes from a cut that surely stay together.
    fn piece(&self, start: u64, may_overlap: bool) -> Option<(&'f Item<'f>, &'f [u8])> {
        let (item, offset) = self.file.item_at(start).filter(|(item, _)| item.is_final)?;
        let bytes = item.bytes.get(offset as usize..)?;
        let entry = match item.entry_size {
            None => u64::MAX,
            Some(0) => bytes.iter().position(|byte| *byte == 0)? as u64 + 1,
            Some(size) => size - File::offset_in_section(start) % size,
        };
        // Code may name the end of a string.
        let is_in_string =
            |length: &u64| *length < LONGEST_STRING && bytes.get(*length as usize - 1).is_some_and(|it| *it != 0);
        let mut lengths = self.cuts.range(start + 1..).map(|next| next - start);
        let next = lengths.find(|length| !(may_overlap && is_in_string(length))).unwrap_or(u64::MAX);
        Some((item, &bytes[..(bytes.len().min(LARGEST) as u64).min(entry).min(next) as usize]))
    }

    /// Where the entry at `place` leads, in a table with this origin.
    fn target(&self, place: u64, bytes: &[u8], origin: Option<u64>) -> Option<u64> {
        let Some(relocation) = self.file.relocations.get(&place) else {
            let distance = i32::from_le_bytes(bytes.try_into().ok()?);
            let origin = origin.filter(|origin| !File::is_one_section(place, *origin))?;
            // A zero is more likely padding.
            let is_entry = distance != 0 && !is_relocated(self.file, place, 4);
            return origin.checked_add_signed(distance.into()).filter(|_| is_entry);
        };
        let is_alone = self.file.relocations.range(place + 1..place + bytes.len() as u64).next().is_none();
        let symbol = relocation.symbol.filter(|_| relocation.public_name.is_none() && is_alone)?;
        let address = symbol.checked_add_signed(relocation.addend)?;
        let target = match (relocation.kind, origin) {
            (elf::R_X86_64_64, None) => address,
            (elf::R_X86_64_PC32, Some(origin)) if File::is_one_section(origin, place) => {
                address.checked_sub(place.checked_sub(origin)?)?
            }
            _ => return None,
        };
        File::is_one_section(symbol, target).then_some(target)
    }

    fn table(&self, start: u64, origin: Option<u64>, code: &Code) -> Option<Table> {
        let (_, bytes) = self.piece(start, false).filter(|(item, _)| item.entry_size.is_none())?;
        let size = if origin.is_some() { 4 } else { 8 };
        let entries = (start..).step_by(size).zip(bytes.chunks_exact(size));
        let target = |(place, bytes)| self.target(place, bytes, origin).filter(|target| code.contains_key(target));
        Some(Table { start, origin, targets: entries.map_while(target).collect() }).filter(|it| !it.targets.is_empty())
    }

    /// What seem to be a function's tables of jumps.
    pub fn tables(&self, code: &Code) -> Vec<Table> {
        if !code.values().any(|it| it.instruction.flow_control() == FlowControl::IndirectBranch) {
            return Vec::new();
        }
        let (mut tables, mut starts, mut origin) = (Vec::new(), BTreeMap::new(), None);
        for (instruction, field, reference) in references(code) {
            match reference.target {
                Target::Code(address) if field == Field::Displacement => origin = Some(address),
                Target::Data(address) => {
                    let next = code.get(&instruction.next_ip()).map(|it| it.instruction.mnemonic());
                    starts.insert(address, instruction.mnemonic() == Mnemonic::Lea && next == Some(Mnemonic::Movsxd));
                }
                _ => {}
            }
        }
        for (start, is_loaded) in starts {
            let origins = [None, Some(start)].into_iter().chain(origin.filter(|_| is_loaded).map(Some));
            tables.extend(origins.filter_map(|origin| self.table(start, origin, code)).take(1));
        }
        tables
    }

    pub fn add_tables(&mut self, tables: Vec<Table>) {
        self.tables.extend(tables.into_iter().map(|table| (table.start, table)));
    }

    fn write_bytes(&self, name: &str, start: u64, bytes: &[u8], text: &mut String) {
        _ = writeln!(text, "{name}:");
        let known = (0..bytes.len()).take_while(|offset| !is_relocated(self.file, start + *offset as u64, 1)).count();
        for row in bytes[..known].chunks(32) {
            _ = writeln!(text, "\t.byte {}", row.iter().map(u8::to_string).collect::<Vec<_>>().join(", "));
        }
    }

    /// Each piece starts at an odd multiple of its alignment, so that the text promises no more than the file.
    pub fn write(&self, text: &mut String) {
        let pieces = self.cuts.iter().filter_map(|start| Some((label(*start), *start, self.piece(*start, true)?)));
        let is_named =
            |item: &&Item<'_>| item.is_final && item.entry_size.is_none() && self.symbols.contains(&item.name);
        let named = self.file.items.iter().filter(is_named);
        let named =
            named.map(|item| (item.name.clone(), item.start, (item, &item.bytes[..item.bytes.len().min(LARGEST)])));
        for (name, start, (item, bytes)) in pieces.chain(named) {
            let most = item.entry_size.map_or(item.alignment, |size| item.alignment | size.max(1));
            let alignment = 1 << (most | (start - item.start)).trailing_zeros();
            _ = writeln!(text, "\t.section .rodata\n\t.balign {}\n\t.zero {alignment}", 2 * alignment);
            if !item.is_local {
                _ = writeln!(text, "\t.globl {name}");
            }
            let Some(Table { origin, targets, .. }) = self.tables.get(&start) else {
                self.write_bytes(&name, start, bytes, text);
                continue;
            };
            _ = writeln!(text, "{name}:");
            for target in targets {
                _ = match origin {
                    Some(origin) => writeln!(text, "\t.long {}-{}", label(*target), label(*origin)),
                    None => writeln!(text, "\t.quad {}", label(*target)),
                };
            }
        }
    }
}
