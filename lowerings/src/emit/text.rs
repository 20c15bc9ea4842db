//! The directives for a linked file's data, symbols and positions in the source.

use super::Blob;
use super::sections::Section;
use crate::error::CompileError;
use crate::symbol::{Symbol, section_name, write_bytes};
use object::elf;
use std::fmt::Write;
use std::sync::Arc;
use truelow_core::function::{Binding, Linkage};
use truelow_core::linked::{Data, Fixup, PRIVATE_PREFIX, Position, Reference};

/// The source files that a text has named so far, from 1 on.
#[derive(Default)]
pub struct Files(Vec<Arc<str>>);

impl Files {
    pub fn write_position(&mut self, text: &mut String, position: &Position) {
        let known = self.0.iter().position(|file| *file == position.file);
        if known.is_none() {
            self.0.push(position.file.clone());
            let escape = |byte: u8| {
                if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
                    char::from(byte).to_string()
                } else {
                    format!("\\{byte:03o}")
                }
            };
            _ = writeln!(
                text,
                "\t.file {} \"{}\"",
                self.0.len(),
                position.file.bytes().map(escape).collect::<String>()
            );
        }
        _ = writeln!(
            text,
            "\t.loc {} {} {}",
            known.map_or(self.0.len(), |index| index + 1),
            position.line,
            position.column & 0xffff
        );
    }
}

/// A symbol as an operand. There GNU as takes `@` for a relocation, even between quotes.
pub fn spelled(name: &str) -> Result<String, CompileError> {
    if name
        .strip_prefix(PRIVATE_PREFIX)
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
    {
        return Ok(name.to_string());
    }
    if name.contains('@') {
        return Err(CompileError::unsupported(format!("naming the symbol {name:?} in assembly")));
    }
    Ok(Symbol::named(name, Linkage::default())?.spelled("", ""))
}

/// Says what the linker must know of a symbol that another file defines.
pub fn write_import(text: &mut String, symbol: &Reference) -> Result<(), CompileError> {
    let linkage = Linkage {
        binding: if symbol.is_optional { Binding::Weak } else { Binding::Elsewhere },
        visibility: symbol.visibility,
    };
    if !symbol.is_defined && (symbol.is_optional || symbol.visibility != Default::default()) {
        Symbol::named(&symbol.name, linkage)?.write_linkage(text, &spelled(&symbol.name)?);
    }
    Ok(())
}

/// Writes the bytes from `done` up to `end`, of which those past `bytes` are zeros.
fn write_run(text: &mut String, bytes: &[u8], done: u64, end: u64) {
    let known = bytes.get(done as usize..bytes.len().min(end as usize)).unwrap_or_default();
    write_bytes(text, known);
    if let zeros @ 1.. = end - done - known.len() as u64 {
        _ = writeln!(text, "\t.zero {zeros}");
    }
}

fn write_fixup(text: &mut String, fixup: &Fixup) -> Result<(), CompileError> {
    let (directive, own) = (if fixup.bytes == 8 { "quad" } else { "long" }, if fixup.is_relative { "-." } else { "" });
    _ = writeln!(text, "\t.{directive} {}{own}{:+}", spelled(&fixup.target.name)?, fixup.addend);
    write_import(text, &fixup.target)
}

pub fn write_blob(text: &mut String, blob: &Blob, label: &dyn Fn(&mut String, u32)) -> Result<(), CompileError> {
    let (mut fixups, mut done) = (blob.fixups.iter().peekable(), 0);
    for distance in blob.distances.iter().map(Some).chain([None]) {
        let end = distance.map_or(blob.bytes.len(), |(offset, ..)| *offset) as u64;
        while let Some(fixup) = fixups.next_if(|fixup| fixup.offset < end) {
            write_run(text, &blob.bytes, done, fixup.offset);
            write_fixup(text, fixup)?;
            done = fixup.offset + u64::from(fixup.bytes);
        }
        write_run(text, &blob.bytes, done, end);
        if let Some((_, from, to)) = distance {
            text.push_str("\t.long ");
            label(text, *to);
            text.push('-');
            label(text, *from);
            text.push('\n');
        }
        done = end + 4;
    }
    Ok(())
}

fn write_section(text: &mut String, section: &Section) -> Result<(), CompileError> {
    let letters = [(elf::SHF_ALLOC, 'a'), (elf::SHF_WRITE, 'w'), (elf::SHF_TLS, 'T'), (elf::SHF_GNU_RETAIN, 'R')];
    let mut flags: String =
        letters.iter().filter(|(flag, _)| section.flags & flag != 0).map(|(_, letter)| letter).collect();
    let kind = match section.kind {
        elf::SHT_NOBITS => "nobits",
        elf::SHT_NOTE => "note",
        elf::SHT_INIT_ARRAY => "init_array",
        elf::SHT_FINI_ARRAY => "fini_array",
        elf::SHT_PREINIT_ARRAY => "preinit_array",
        _ => "progbits",
    };
    let mut group = String::new();
    if let Some(signature) = &section.group {
        flags.push('G');
        group = format!(",{},comdat", spelled(signature)?);
    }
    _ = writeln!(text, "\t.section {},\"{flags}\",@{kind}{group}", section_name(&section.name));
    Ok(())
}

pub fn data(data: &Data, section: &Section) -> Result<String, CompileError> {
    let is_private = data.symbol.name.starts_with(PRIVATE_PREFIX) && data.linkage.binding == Binding::Local;
    let linkage = if data.is_common { Linkage { binding: Binding::Local, ..data.linkage } } else { data.linkage };
    let (mut text, size) = (String::new(), data.area.size);
    let mut name = data.symbol.name.clone();
    if !is_private {
        let symbol = Symbol::named(&data.symbol.name, linkage)?;
        name = symbol.spelled("", "");
        symbol.write_linkage(&mut text, &name);
        _ = writeln!(text, "\t.type {name},@object");
    }
    // An empty object still has an address of its own.
    if data.is_common {
        _ = writeln!(text, "\t.comm {name}, {}, {}", size.max(1), data.area.alignment);
        return Ok(text);
    }
    write_section(&mut text, section)?;
    _ = writeln!(text, "\t.balign {}\n{name}:", data.area.alignment);
    let mut done = 0;
    for fixup in &data.fixups {
        write_run(&mut text, &data.bytes, done, fixup.offset);
        write_fixup(&mut text, fixup)?;
        done = fixup.offset + u64::from(fixup.bytes);
    }
    write_run(&mut text, &data.bytes, done, size.max(data.section.is_none().into()));
    if !is_private {
        _ = writeln!(text, "\t.size {name}, {size}");
    }
    Ok(text)
}

pub fn alias(
    name: &str,
    linkage: Linkage,
    target: &str,
    offset: i64,
    is_resolved: bool,
) -> Result<String, CompileError> {
    let symbol = Symbol::named(name, linkage)?;
    let (name, mut text) = (symbol.spelled("", ""), String::new());
    symbol.write_linkage(&mut text, &name);
    if is_resolved {
        _ = writeln!(text, "\t.type {name},@gnu_indirect_function");
    }
    let offset = if offset == 0 { String::new() } else { format!("{offset:+}") };
    _ = writeln!(text, "\t.set {name}, {}{offset}", spelled(target)?);
    Ok(text)
}
