//! The section in which each variable of a linked file goes.

use crate::error::CompileError;
use crate::symbol::is_spellable;
use object::elf;
use rustc_hash::FxHashSet;
use truelow_core::linked::Data;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Section {
    pub name: String,
    /// ELF's type and flags.
    pub kind: u32,
    pub flags: u32,
    /// The signature of its comdat.
    pub group: Option<String>,
}

/// The starts of the names to which assemblers give another type than that of plain data.
const KINDS: [(&str, u32); 6] = [
    (".init_array", elf::SHT_INIT_ARRAY),
    (".fini_array", elf::SHT_FINI_ARRAY),
    (".preinit_array", elf::SHT_PREINIT_ARRAY),
    (".bss", elf::SHT_NOBITS),
    (".tbss", elf::SHT_NOBITS),
    (".note", elf::SHT_NOTE),
];

/// The starts of the names of the sections that the tools, or truelow, fill in their own way.
#[rustfmt::skip]
const RESERVED: [&str; 17] = [
    ".text", ".init", ".fini", ".plt", ".got", ".dyn", ".rel", ".eh_frame", ".symtab", ".strtab", ".shstrtab", ".debug_info",
    ".debug_line", ".debug_abbrev", ".debug_ranges", ".note.GNU-stack", ".note.gnu.property",
];

impl Section {
    pub fn new(name: impl Into<String>, kind: u32, flags: u32) -> Self {
        Self { name: name.into(), kind, flags: elf::SHF_ALLOC | flags, group: None }
    }

    pub fn constants() -> Self {
        Self::new(".rodata", elf::SHT_PROGBITS, 0)
    }

    /// Only under this name does gold keep a table that nothing but `.eh_frame` refers to.
    pub fn handlers() -> Self {
        Self::new(".gcc_except_table", elf::SHT_PROGBITS, elf::SHF_WRITE)
    }

    pub fn relocated() -> Self {
        Self::new(".data.rel.ro", elf::SHT_PROGBITS, elf::SHF_WRITE)
    }

    /// `written` has the names of the sections in which some variable [`is_written`].
    pub fn of(data: &Data, written: &FxHashSet<&str>) -> Result<Self, CompileError> {
        let (is_blank, is_threads) =
            (data.bytes.is_empty() && data.fixups.is_empty(), data.symbol.thread_model.is_some());
        let mut section = match &data.section {
            Some(name) => Self::named(name, is_blank, is_threads, written.contains(&name[..]))?,
            None if is_threads && is_blank => Self::new(".tbss", elf::SHT_NOBITS, elf::SHF_WRITE | elf::SHF_TLS),
            None if is_threads => Self::new(".tdata", elf::SHT_PROGBITS, elf::SHF_WRITE | elf::SHF_TLS),
            None if !is_written(data) => Self::constants(),
            None if data.is_constant => Self::relocated(),
            None if is_blank => Self::new(".bss", elf::SHT_NOBITS, elf::SHF_WRITE),
            None => Self::new(".data", elf::SHT_PROGBITS, elf::SHF_WRITE),
        };
        if data.is_retained {
            section.flags |= elf::SHF_GNU_RETAIN;
        }
        section.group = data.has_own_group.then(|| data.symbol.name.clone());
        Ok(section)
    }

    fn named(name: &str, is_blank: bool, is_threads: bool, is_written: bool) -> Result<Self, CompileError> {
        let starts =
            |start: &str| name.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let kind = KINDS.iter().find(|(start, _)| starts(start)).map_or(elf::SHT_PROGBITS, |(_, kind)| *kind);
        let is_reserved = kind == elf::SHT_PROGBITS && RESERVED.iter().any(|start| name.starts_with(start))
            || RESERVED.contains(&name);
        let is_mixed = is_threads != (starts(".tdata") || starts(".tbss"))
            || kind == elf::SHT_NOBITS && !is_blank
            || starts(".rodata") && is_written;
        if !is_spellable(name) || is_reserved || is_mixed {
            return Err(CompileError::unsupported(format!("this variable in the section {name:?}")));
        }
        let is_written = is_written || starts(".data") || !matches!(kind, elf::SHT_PROGBITS | elf::SHT_NOTE);
        Ok(Self::new(
            name,
            kind,
            if is_written { elf::SHF_WRITE } else { 0 } | if is_threads { elf::SHF_TLS } else { 0 },
        ))
    }
}

/// Whether the program or its loader writes it.
pub fn is_written(data: &Data) -> bool {
    !data.is_constant || data.symbol.thread_model.is_some() || data.fixups.iter().any(|fixup| !fixup.is_relative)
}
