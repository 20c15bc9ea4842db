//! Where each part of an object goes in its mapping: first code and stubs, then constants and the table of addresses,
//! then variables. Each of the three starts a page. What a JIT cannot provide is refused here.

use crate::error::{Error, malformed};
use crate::pages::PAGE;
use object::read::elf::{ElfFile64, ElfSection64, SectionHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolKind, elf};
use std::collections::BTreeMap;
use std::ops::Range;

pub type File<'a> = ElfFile64<'a, Endianness>;

pub const STUB_BYTES: usize = 8;

/// What a 32-bit displacement spans.
const MAX_BYTES: usize = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Segment {
    Code,
    Constants,
    Variables,
}

/// Each number is an offset in the mapping, and each key the index of a section or of a symbol.
#[derive(Default)]
pub struct Layout {
    pub sections: BTreeMap<usize, usize>,
    pub commons: BTreeMap<usize, usize>,
    /// The word that holds a symbol's address.
    pub words: BTreeMap<usize, usize>,
    /// The jump through that word, for a call that cannot reach an imported function.
    pub stubs: BTreeMap<usize, usize>,
    pub frames: Option<usize>,
    pub code: Range<usize>,
    pub constants: Range<usize>,
    pub size: usize,
}

/// `None` for a section that is not loaded.
fn segment(section: &ElfSection64<'_, '_, Endianness>) -> Result<Option<Segment>, Error> {
    let (header, name) = (section.elf_section_header(), section.name().map_err(malformed)?);
    let has = |flag: u32| header.sh_flags(Endianness::Little) & u64::from(flag) != 0;
    let is_run = matches!(
        header.sh_type(Endianness::Little),
        elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY
    );
    if is_run || name.starts_with(".ctors") || name.starts_with(".dtors") {
        return Err(Error::Unsupported("a constructor or a destructor".to_string()));
    }
    Ok(match (has(elf::SHF_ALLOC), has(elf::SHF_EXECINSTR)) {
        (false, _) => None,
        (true, true) => Some(Segment::Code),
        // Only relocation writes these two.
        (true, false) if has(elf::SHF_WRITE) && !matches!(name, ".data.rel.ro" | ".gcc_except_table") => {
            Some(Segment::Variables)
        }
        (true, false) => Some(Segment::Constants),
    })
}

fn check_symbols(file: &File<'_>) -> Result<(), Error> {
    for symbol in file.symbols() {
        let what = match symbol.kind() {
            SymbolKind::Tls => "the thread-local variable",
            _ if symbol.elf_symbol().st_type() == elf::STT_GNU_IFUNC => "the `ifunc`",
            _ => continue,
        };
        return Err(Error::Unsupported(format!("{what} `{}`", symbol.name().map_err(malformed)?)));
    }
    Ok(())
}

impl Layout {
    pub fn of(file: &File<'_>) -> Result<Self, Error> {
        check_symbols(file)?;
        let (words, stubs) = indirect_symbols(file)?;
        let mut layout = Self::default();

        layout.add_sections(file, Segment::Code)?;
        for symbol in stubs {
            let offset = layout.reserve(STUB_BYTES as u64, STUB_BYTES as u64)?;
            layout.stubs.insert(symbol, offset);
        }
        layout.code = 0..layout.reserve(0, PAGE as u64)?;

        layout.add_sections(file, Segment::Constants)?;
        for symbol in words {
            let offset = layout.reserve(8, 8)?;
            layout.words.insert(symbol, offset);
        }
        layout.constants = layout.code.end..layout.reserve(0, PAGE as u64)?;

        layout.add_sections(file, Segment::Variables)?;
        for symbol in file.symbols().filter(|symbol| symbol.is_common()) {
            // The value of a common symbol is its alignment.
            let offset = layout.reserve(symbol.size(), symbol.elf_symbol().st_value.get(Endianness::Little))?;
            layout.commons.insert(symbol.index().0, offset);
        }
        Ok(layout)
    }

    fn add_sections(&mut self, file: &File<'_>, wanted: Segment) -> Result<(), Error> {
        for section in file.sections() {
            if segment(&section)? != Some(wanted) {
                continue;
            }
            let offset = self.reserve(section.size(), section.align())?;
            self.sections.insert(section.index().0, offset);
            if section.name() == Ok(".eh_frame") && wanted == Segment::Constants && section.size() > 0 {
                self.frames = Some(offset);
                // The unwinder reads up to a zero word.
                self.reserve(4, 1)?;
            }
        }
        Ok(())
    }

    fn reserve(&mut self, size: u64, alignment: u64) -> Result<usize, Error> {
        if alignment > PAGE as u64 {
            return Err(Error::Unsupported(format!("an alignment of {alignment}, which is more than a page,")));
        }
        let start = self.size.next_multiple_of(alignment.max(1) as usize);
        self.size = start.saturating_add(size as usize);
        if self.size >= MAX_BYTES {
            return Err(Error::Unsupported("a module of 2 GiB or more".to_string()));
        }
        Ok(start)
    }
}

/// The symbols that need a word, and those that need a stub too.
fn indirect_symbols(file: &File<'_>) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let (mut words, mut stubs) = (Vec::new(), Vec::new());
    for (_, relocation) in file.sections().flat_map(|section| section.relocations()) {
        let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index)) =
            (relocation.flags(), relocation.target())
        else {
            continue;
        };
        let has_stub = r_type == elf::R_X86_64_PLT32 && file.symbol_by_index(index).map_err(malformed)?.is_undefined();
        if has_stub {
            stubs.push(index.0);
        }
        if has_stub || r_type == elf::R_X86_64_REX_GOTPCRELX {
            words.push(index.0);
        }
    }
    for symbols in [&mut words, &mut stubs] {
        symbols.sort_unstable();
        symbols.dedup();
    }
    Ok((words, stubs))
}
