//! What an instruction's relocation, or its distance to another place in the file, stands for.

use super::label;
use crate::disassembly::file::{File, Item, Relocation, is_plain};
use iced_x86::{ConstantOffsets, Instruction, OpKind};
use object::elf;
use std::fmt;

/// The relocations that lead to a symbol's entry in the table of addresses, and the others that change four bytes.
const IN_TABLE: [u32; 3] = [elf::R_X86_64_GOTPCREL, elf::R_X86_64_GOTPCRELX, elf::R_X86_64_REX_GOTPCRELX];
const SHORT: [u32; 4] = [elf::R_X86_64_PC32, elf::R_X86_64_PLT32, elf::R_X86_64_32, elf::R_X86_64_32S];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Displacement,
    Immediate,
    Branch,
}

pub enum Target {
    Symbol(String),
    /// A place in the same function.
    Code(u64),
    /// Data without a name.
    Data(u64),
}

pub struct Reference {
    pub target: Target,
    pub offset: i64,
    /// Such as `@GOTPCREL`.
    suffix: &'static str,
    /// The file has only its place in a section.
    pub is_by_place: bool,
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::Symbol(name) => write!(out, "{name}{}", self.suffix)?,
            Target::Code(address) | Target::Data(address) => out.write_str(&label(*address))?,
        }
        if self.offset == 0 { Ok(()) } else { write!(out, "{:+}", self.offset) }
    }
}

/// Whether a relocation may change one of so many bytes, or reach across their start.
pub fn is_relocated(file: &File<'_>, start: u64, bytes: u64) -> bool {
    let size = |kind: &u32| if SHORT.contains(kind) || IN_TABLE.contains(kind) { 4 } else { 8 };
    file.relocations.range(start.saturating_sub(7)..start + bytes).any(|(place, it)| place + size(&it.kind) > start)
}

/// The place `offset` after `address`. The linker may put another file's symbol where a public one is, so only a
/// relocation by name leads to that.
fn placed(file: &File<'_>, address: u64, offset: i64, is_by_place: bool) -> Option<Reference> {
    let (item, within) = file.item_at(address).filter(|(item, _)| item.is_local)?;
    let (target, offset) = match item.has_name() {
        true => (Target::Symbol(item.name.clone()), offset.checked_add_unsigned(within)?),
        false => (Target::Data(address), offset),
    };
    (!item.has_name() || is_plain(&item.name)).then_some(Reference { target, offset, suffix: "", is_by_place })
}

/// What follows the symbol, if a relocation of this kind fills the whole field and gives the address that it names.
fn suffix(kind: u32, instruction: &Instruction, field: Field, size: usize) -> Option<&'static str> {
    let is_relative = field == Field::Branch || field == Field::Displacement && instruction.is_ip_rel_memory_operand();
    let is_unsigned = instruction.op_kinds().any(|kind| kind == OpKind::Immediate32);
    Some(match (kind, size, is_relative) {
        (elf::R_X86_64_PC32, 4, true) | (elf::R_X86_64_32S, 4, false) => "",
        (elf::R_X86_64_32, 4, false) if field == Field::Immediate && is_unsigned => "",
        (elf::R_X86_64_64, 8, false) if field == Field::Immediate => "",
        (elf::R_X86_64_PLT32, 4, true) if field == Field::Branch => "",
        (_, 4, true) if IN_TABLE.contains(&kind) && field != Field::Branch => "@GOTPCREL",
        (elf::R_X86_64_GOTTPOFF, 4, true) if field != Field::Branch => "@GOTTPOFF",
        (elf::R_X86_64_TPOFF32, 4, false) if field == Field::Displacement => "@TPOFF",
        _ => return None,
    })
}

/// `rest` is how far the instruction's end lies past a field that counts from there.
fn relocated(file: &File<'_>, relocation: &Relocation, suffix: &'static str, rest: Option<i64>) -> Option<Reference> {
    let offset = relocation.addend.checked_add(rest.unwrap_or(0))?;
    if let Some(name) = &relocation.public_name {
        let target = Target::Symbol(Some(name.clone()).filter(|name| is_plain(name))?);
        return Some(Reference { target, offset, suffix, is_by_place: false });
    }
    let symbol = relocation.symbol.filter(|_| suffix.is_empty())?;
    if !relocation.is_of_section {
        return placed(file, symbol, offset, false);
    }
    // Where it merges entries, the linker takes the one that the addend leads to.
    let address = symbol.checked_add_signed(offset).filter(|address| File::is_one_section(symbol, *address))?;
    let is_kept = rest.is_none() || file.item_at(address)?.0.entry_size.is_none();
    placed(file, address, 0, true).filter(|_| is_kept)
}

/// The field of the instruction that names a place, if it has one.
pub fn of(
    instruction: &Instruction,
    offsets: &ConstantOffsets,
    function: &Item<'_>,
    file: &File<'_>,
) -> Result<Option<(Field, Reference)>, &'static str> {
    let (start, end) = (instruction.ip(), instruction.next_ip());
    let is_branch = instruction.op0_kind() == OpKind::NearBranch64;
    let mut relocations = file.relocations.range(start..end);
    let Some((place, relocation)) = relocations.next() else {
        let (field, address) = match is_branch {
            true => (Field::Branch, instruction.near_branch64()),
            false if instruction.is_ip_rel_memory_operand() => {
                (Field::Displacement, instruction.ip_rel_memory_address())
            }
            false => return Ok(None),
        };
        let is_own = is_label(function, address, instruction, file);
        let own = Reference { target: Target::Code(address), offset: 0, suffix: "", is_by_place: false };
        let other = || placed(file, address, 0, false).filter(|_| File::is_one_section(start, address));
        let found = if is_own { Some(own) } else { other() };
        return found.map(|reference| Some((field, reference))).ok_or("leads to no symbol of this file's own");
    };
    let (field, size) = match (place - start) as usize {
        at if offsets.has_displacement() && at == offsets.displacement_offset() => {
            (Field::Displacement, offsets.displacement_size())
        }
        at if offsets.has_immediate() && at == offsets.immediate_offset() => {
            (if is_branch { Field::Branch } else { Field::Immediate }, offsets.immediate_size())
        }
        _ => return Err("has a relocation outside its operands"),
    };
    let is_relative = field == Field::Branch || instruction.is_ip_rel_memory_operand();
    if relocations.next().is_some() || is_relative && field == Field::Immediate {
        return Err("names two places");
    }
    let suffix = suffix(relocation.kind, instruction, field, size).ok_or("has a relocation that is not known")?;
    let reference = relocated(file, relocation, suffix, is_relative.then(|| (end - place) as i64));
    reference.map(|reference| Some((field, reference))).ok_or("names a place that has no plain symbol")
}

/// Whether an address is better read as a place in the function than as a symbol. Either reading is true.
fn is_label(function: &Item<'_>, address: u64, instruction: &Instruction, file: &File<'_>) -> bool {
    match address.wrapping_sub(function.start) {
        // A table's entries may count from there. `ff /4` jumps to the address in a register.
        0 if instruction.is_ip_rel_memory_operand() => {
            function.bytes.windows(2).any(|pair| pair[0] == 0xff && pair[1] & 0xf8 == 0xe0)
        }
        0 => !instruction.is_call_near(),
        offset => offset < function.size || offset == function.size && file.item_at(address).is_none(),
    }
}
