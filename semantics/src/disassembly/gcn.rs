//! The text of GCN's functions and descriptors.
//!
//! Code finds an address by adding two literals to the result of `s_getpc_b64`. Those get their symbols back, whether the
//! file still has their relocations or not.

use super::file::{File, Item, is_plain, spellable};
use crate::gcn::assembly::Relocation;
use crate::gcn::code::descriptor::{self, ENTRY};
use crate::gcn::code::elf::{self, GOTPCREL32_HI, GOTPCREL32_LO, REL32_HI, REL32_LO, REL64};
use crate::gcn::code::{Decoded, Table, decode};
use crate::target::Target;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

pub fn check_header(file: &File<'_>, target: &Target) -> Result<(), String> {
    if file.machine != object::elf::EM_AMDGPU || (file.flags ^ elf::flags(target)) & elf::CHIP != 0 {
        return Err(format!("it is not for {}", target.name()));
    }
    Ok(())
}

/// By their addresses.
fn instructions(function: &Item<'_>, table: Table) -> Result<BTreeMap<u64, Decoded>, String> {
    let words: Vec<u32> = function.bytes.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect();
    let (mut all, mut next) = (BTreeMap::new(), 0);
    while let Some(word) = words.get(next) {
        let unknown = || format!("the word {word:#010x} at byte {} starts no instruction that is known", 4 * next);
        let decoded = decode(&words[next..], table).ok_or_else(unknown)?;
        let address = function.start + 4 * next as u64;
        next += decoded.bytes / 4;
        all.insert(address, decoded);
    }
    Ok(all)
}

/// The emulator follows any name, and a proof only one without quotes.
fn spelled(name: &str, is_sure: bool) -> String {
    if is_sure && is_plain(name.strip_prefix(".L").unwrap_or(name)) { name.to_string() } else { format!("\"{name}\"") }
}

/// What a literal at `place` must be, so that its sum with `pc` is a half of `target`, or of an entry that holds that.
fn aimed(
    file: &File<'_>,
    target: u64,
    is_indirect: bool,
    is_high: bool,
    (pc, place): (u64, u64),
) -> Option<Relocation> {
    let (item, offset) = file.item_at(target).filter(|(item, offset)| *offset == 0 || !is_indirect && !item.is_code)?;
    // Until it is linked, another file's symbol may take the place of a public one.
    let symbol = spelled(&item.name, item.is_local || file.is_linked);
    Some(Relocation { symbol, is_indirect, is_high, addend: (offset + place - pc) as i64 })
}

fn relocated(file: &File<'_>, pc: u64, place: u64) -> Option<Relocation> {
    let found = &file.relocations[&place];
    let kind = [REL32_LO, REL32_HI, GOTPCREL32_LO, GOTPCREL32_HI].iter().position(|known| *known == found.kind)?;
    let (is_indirect, is_high, beyond) = (kind >= 2, kind % 2 == 1, found.addend.checked_sub((place - pc) as i64)?);
    match &found.public_name {
        Some(name) => Some(Relocation { symbol: spelled(name, true), is_indirect, is_high, addend: found.addend }),
        None if is_indirect && beyond != 0 => None,
        None => aimed(file, found.symbol?.wrapping_add_signed(beyond), is_indirect, is_high, (pc, place)),
    }
}

/// The two literals after each `s_getpc_b64`, by the addresses of their instructions.
fn symbolic_literals(all: &BTreeMap<u64, Decoded>, file: &File<'_>) -> Option<BTreeMap<u64, Relocation>> {
    let mut found = BTreeMap::new();
    for pc in all.iter().filter(|(_, it)| it.text.starts_with("s_getpc_b64")).map(|(address, _)| address + 4) {
        let mut sums = all.range(pc..).take(8).filter(|(_, it)| it.literal.is_some());
        let ((low_at, low), (high_at, high)) = (sums.next()?, sums.next()?);
        let adds_literal = |it: &Decoded| {
            it.text.starts_with("s_add")
                && it.text.matches(", ").count() == 2
                && it.text.rsplit_once(", ").is_some_and(|(_, last)| last.starts_with("0x"))
        };
        (adds_literal(low) && adds_literal(high)).then_some(())?;
        let target = pc.wrapping_add(u64::from(high.literal?) << 32 | u64::from(low.literal?));
        let is_entry = file.item_at(target).is_some_and(|(item, _)| item.is_offset_table);
        let stored = file.relocations.get(&target).filter(|_| is_entry);
        let (entry, name) = (stored.and_then(|it| it.absolute()), stored.and_then(|it| it.public_name.as_ref()));
        for (address, is_high) in [(*low_at, false), (*high_at, true)] {
            let place = address + 4;
            let is_kept = file.relocations.contains_key(&place);
            found.insert(
                address,
                if is_kept {
                    relocated(file, pc, place)?
                } else {
                    // The loader may put another file's symbol for one of two aliases.
                    aimed(file, entry.unwrap_or(target), entry.is_some(), is_high, (pc, place))
                        .filter(|it| name.is_none_or(|name| name == it.symbol.trim_matches('"')))?
                },
            );
        }
    }
    Some(found)
}

pub fn write_function(function: &Item<'_>, file: &File<'_>, target: &Target, text: &mut String) -> Result<(), String> {
    let all = instructions(function, Table::of(target))?;
    let mut relocations = file.relocations.range(function.start..function.start + function.size);
    let literals = symbolic_literals(&all, file);
    let literals = literals.filter(|found| relocations.all(|(place, _)| found.contains_key(&place.wrapping_sub(4))));
    let literals = literals.ok_or("it finds an address in a way that is not known")?;
    let destination = |(address, it): (&u64, &Decoded)| Some((address + 4).wrapping_add_signed(it.distance?));
    let labels: BTreeSet<u64> = all.iter().filter_map(destination).collect();
    if !labels.iter().all(|label| all.contains_key(label)) {
        return Err("a branch leads to none of its instructions".to_string());
    }
    let name = &function.name;
    _ = writeln!(text, "\t.text\n\t.p2align 2\n\t.type \"{name}\",@function\n\"{name}\":");
    // An alias has the same addresses.
    let first = file.items.element_offset(function).unwrap_or_default();
    for (address, decoded) in &all {
        if labels.contains(address) {
            _ = writeln!(text, ".L{first}.{address:x}:");
        }
        _ = match (destination((address, decoded)), literals.get(address), decoded.text.rsplit_once(", ")) {
            (Some(label), ..) => writeln!(text, "\t{} .L{first}.{label:x}", decoded.text),
            (_, Some(relocation), Some((start, _))) => writeln!(text, "\t{start}, {relocation}"),
            _ => writeln!(text, "\t{}", decoded.text),
        };
    }
    Ok(())
}

pub fn write_descriptor(
    item: &Item<'_>,
    kernel: &str,
    file: &File<'_>,
    target: &Target,
    text: &mut String,
) -> Result<(), String> {
    let bytes: &[u8; descriptor::BYTES] = item.bytes.try_into().map_err(|_| "its descriptor has another size")?;
    let entry = match file.relocations.get(&(item.start + ENTRY as u64)) {
        Some(it) => it.symbol.filter(|_| it.kind == REL64 && it.addend == ENTRY as i64),
        None => bytes[ENTRY..].first_chunk().map(|distance| item.start.wrapping_add(u64::from_le_bytes(*distance))),
    };
    if !file.items.iter().any(|it| it.name == kernel && Some(it.start) == entry && it.start.is_multiple_of(256)) {
        return Err("its descriptor does not lead to its code, aligned to 256 bytes".to_string());
    }
    _ = writeln!(text, "\t.section .rodata\n\t.p2align 6\n\t.amdhsa_kernel \"{kernel}\"");
    for (name, value) in descriptor::decode(bytes, target).ok_or("its descriptor sets a bit that is not modelled")? {
        _ = writeln!(text, "\t\t.amdhsa_{name} {value}");
    }
    text.push_str("\t.end_amdhsa_kernel\n");
    Ok(())
}

/// Where the note puts each kernel's arguments, in the layout that LLVM prints.
pub fn write_metadata(mut note: &[u8], text: &mut String) -> Option<()> {
    let metadata = rmpv::decode::read_value_with_max_depth(&mut note, 32).ok()?;
    let word = |value: &rmpv::Value| Some(spellable(value.as_slice()?)?.to_string());
    let kernels = metadata["amdhsa.kernels"].as_array()?;
    if kernels.is_empty() {
        return Some(());
    }
    text.push_str("\t.amdgpu_metadata\n---\namdhsa.kernels:\n");
    for kernel in kernels {
        _ = writeln!(text, "  - .symbol: '{}'\n    .args:", word(&kernel[".symbol"])?);
        for argument in kernel[".args"].as_array().into_iter().flatten() {
            let (offset, size) = (argument[".offset"].as_u64()?, argument[".size"].as_u64()?);
            let kind = word(&argument[".value_kind"])?;
            _ = writeln!(text, "      - .offset: {offset}\n        .size: {size}\n        .value_kind: {kind}");
        }
    }
    text.push_str("...\n\t.end_amdgpu_metadata\n");
    Some(())
}
