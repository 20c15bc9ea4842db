//! Links one of truelow's relocatable code objects into the shared object that a runtime loads.
//!
//! Every symbol must be defined, and is bound here. The loader is left only to add its base to the stored addresses.

use super::amdhsa::GREATEST_ALIGNMENT;
use super::object_file::failed;
use crate::error::CompileError;
use object::build::Id;
use object::build::elf::{
    Builder, Dynamic, DynamicRelocation, Header, Relocation, Section, SectionData, SectionId, Symbol,
};
use object::{Endianness, elf};
use rustc_hash::FxHashMap;
use truelow_semantics::gcn::code::elf::{ABS64, GOTPCREL32_HI, GOTPCREL32_LO, REL32_HI, REL32_LO, REL64, RELATIVE64};

const PAGE: u64 = 0x1000;
/// The file's header and the five of its segments.
const HEADER_BYTES: u64 = 64 + 5 * 56;

/// The sections with contents: name, type, and flags beside that of being loaded.
const OUTPUTS: [(&str, u32, u32); 6] = [
    (".note", elf::SHT_NOTE, 0),
    (".rodata", elf::SHT_PROGBITS, 0),
    (".text", elf::SHT_PROGBITS, elf::SHF_EXECINSTR),
    (".got", elf::SHT_PROGBITS, elf::SHF_WRITE),
    (".data", elf::SHT_PROGBITS, elf::SHF_WRITE),
    (".bss", elf::SHT_NOBITS, elf::SHF_WRITE),
];
const NOTE: usize = 0;
const OFFSET_TABLE: usize = 3;
const ZEROS: usize = 5;

/// A position in [`OUTPUTS`], and an offset there.
type Place = (usize, u64);

#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    size: u64,
    alignment: u64,
}

/// A relocation with its place, and the place that it refers to.
struct Use {
    place: Place,
    kind: u32,
    target: Place,
    addend: i64,
}

#[derive(Default)]
struct Linker {
    outputs: [Output; OUTPUTS.len()],
    /// Where the input's sections and symbols are, and the entry in the offset table for each place.
    sections: FxHashMap<usize, Place>,
    symbols: FxHashMap<usize, Place>,
    entries: FxHashMap<Place, Place>,
    uses: Vec<Use>,
}

fn add_section(
    builder: &mut Builder<'_>,
    name: &'static str,
    kind: u32,
    flags: u32,
    data: SectionData<'static>,
) -> SectionId {
    let section = builder.sections.add();
    section.name = name.into();
    section.sh_type = kind;
    section.sh_flags = flags.into();
    section.sh_addralign = 8;
    section.data = data;
    section.id()
}

fn copy_symbol<'a, const DYNAMIC: bool>(
    to: &mut Symbol<'a, DYNAMIC>,
    from: &Symbol<'a>,
    section: SectionId,
    offset: u64,
) {
    to.name = from.name.clone();
    to.section = Some(section);
    to.st_info = from.st_info;
    to.st_other = from.st_other;
    to.st_value = offset;
    to.st_size = from.st_size;
}

impl Linker {
    fn append(&mut self, position: usize, bytes: &[u8], size: u64, alignment: u64) -> Place {
        let output = &mut self.outputs[position];
        let offset = output.size.next_multiple_of(alignment.max(1));
        output.alignment = output.alignment.max(alignment);
        output.size = offset + size;
        if position != ZEROS {
            output.bytes.resize(offset as usize, 0);
            output.bytes.extend(bytes);
        }
        (position, offset)
    }

    fn add_section(&mut self, section: &Section<'_>) {
        let flags = section.sh_flags as u32 & (elf::SHF_WRITE | elf::SHF_EXECINSTR);
        let Some(position) = OUTPUTS.iter().rposition(|it| (it.1, it.2) == (section.sh_type, flags)) else { return };
        let bytes =
            if let SectionData::Data(bytes) | SectionData::Note(bytes) = &section.data { &bytes[..] } else { &[] };
        let place = self.append(position, bytes, section.sh_size, section.sh_addralign);
        self.sections.insert(section.id().index(), place);
    }

    fn add_symbol(&mut self, symbol: &Symbol<'_>) -> Result<(), CompileError> {
        let place = match symbol.section.map(|section| self.sections[&section.index()]) {
            Some((position, start)) => (position, start + symbol.st_value),
            None if symbol.st_shndx == elf::SHN_COMMON => self.append(ZEROS, &[], symbol.st_size, symbol.st_value),
            None => {
                return Err(CompileError::unsupported(format!("a code object that does not define `{}`", symbol.name)));
            }
        };
        self.symbols.insert(symbol.id().index(), place);
        Ok(())
    }

    fn add_use(&mut self, (position, start): Place, relocation: &Relocation) {
        let mut target = self.symbols[&relocation.symbol.expect("each has a symbol").index()];
        if matches!(relocation.r_type, GOTPCREL32_LO | GOTPCREL32_HI) {
            if !self.entries.contains_key(&target) {
                let entry = self.append(OFFSET_TABLE, &[0; 8], 8, 8);
                self.entries.insert(target, entry);
                self.uses.push(Use { place: entry, kind: ABS64, target, addend: 0 });
            }
            target = self.entries[&target];
        }
        let (place, kind, addend) = ((position, start + relocation.r_offset), relocation.r_type, relocation.r_addend);
        self.uses.push(Use { place, kind, target, addend });
    }

    /// Gives the relocations that are left to the loader.
    fn relocate(&mut self, addresses: [u64; OUTPUTS.len()]) -> Vec<DynamicRelocation> {
        let (address, mut left) = (|(position, offset): Place| addresses[position] + offset, Vec::new());
        for &Use { place, kind, target, addend } in &self.uses {
            let target = address(target).wrapping_add_signed(addend);
            let distance = target.wrapping_sub(address(place)).to_le_bytes();
            let bytes = match kind {
                REL32_LO | GOTPCREL32_LO => &distance[..4],
                REL32_HI | GOTPCREL32_HI => &distance[4..],
                REL64 => &distance[..],
                _ => {
                    let (r_offset, r_addend) = (address(place), target as i64);
                    left.push(DynamicRelocation { r_offset, symbol: None, r_type: RELATIVE64, r_addend });
                    continue;
                }
            };
            self.outputs[place.0].bytes[place.1 as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        left
    }
}

/// The tables that a loader reads, in the order of their addresses, and then `.dynamic`.
fn add_tables(builder: &mut Builder<'_>, relocations: usize) -> [SectionId; 5] {
    let blank = DynamicRelocation { r_offset: 0, symbol: None, r_type: 0, r_addend: 0 };
    let loaded = elf::SHF_ALLOC;
    let symbols = add_section(builder, ".dynsym", elf::SHT_DYNSYM, loaded, SectionData::DynamicSymbol);
    let hash = add_section(builder, ".hash", elf::SHT_HASH, loaded, SectionData::Hash);
    let names = add_section(builder, ".dynstr", elf::SHT_STRTAB, loaded, SectionData::DynamicString);
    let left = add_section(
        builder,
        ".rela.dyn",
        elf::SHT_RELA,
        loaded,
        SectionData::DynamicRelocation(vec![blank; relocations]),
    );
    let tags = SectionData::Dynamic(dynamic_tags(0, 0));
    let dynamic = add_section(builder, ".dynamic", elf::SHT_DYNAMIC, loaded | elf::SHF_WRITE, tags);
    for (section, link, size) in [(left, symbols, 24), (dynamic, names, 16)] {
        builder.sections.get_mut(section).sh_link_section = Some(link);
        builder.sections.get_mut(section).sh_entsize = size;
    }
    [symbols, hash, names, left, dynamic]
}

/// For this many bytes of relocations at an address.
fn dynamic_tags(address: u64, bytes: u64) -> Vec<Dynamic<'static>> {
    let found = [elf::DT_SYMTAB, elf::DT_STRTAB, elf::DT_STRSZ, elf::DT_HASH].map(|tag| Dynamic::Auto { tag });
    let given = [(elf::DT_SYMENT, 24), (elf::DT_RELA, address), (elf::DT_RELASZ, bytes), (elf::DT_RELAENT, 24)];
    found.into_iter().chain(given.map(|(tag, val)| Dynamic::Integer { tag, val })).collect()
}

/// Gives each section the address that is its offset in the file. Each kind of access starts a page.
fn lay_out(builder: &mut Builder<'_>, segments: [(u32, Vec<SectionId>); 3]) {
    let mut end = HEADER_BYTES;
    for (flags, members) in segments {
        let alignment = members.iter().map(|id| builder.sections.get(*id).sh_addralign).fold(PAGE, u64::max);
        assert!(alignment <= GREATEST_ALIGNMENT, "more has been refused");
        let start = if flags == elf::PF_R { 0 } else { end.next_multiple_of(alignment) };
        end = end.max(start);
        let mut file_end = end;
        for id in &members {
            let section = builder.sections.get_mut(*id);
            section.sh_addr = end.next_multiple_of(section.sh_addralign);
            section.sh_offset = section.sh_addr;
            end = section.sh_addr + section.sh_size;
            if section.sh_type != elf::SHT_NOBITS {
                file_end = end;
            }
        }
        let segment = builder.segments.add();
        (segment.p_type, segment.p_flags, segment.p_align) = (elf::PT_LOAD, flags, alignment);
        (segment.p_offset, segment.p_vaddr, segment.p_paddr) = (start, start, start);
        (segment.p_filesz, segment.p_memsz, segment.sections) = (file_end - start, end - start, members);
    }
}

pub fn link(object: &[u8]) -> Result<Vec<u8>, CompileError> {
    let (input, mut linker) = (Builder::read(object).map_err(failed)?, Linker::default());
    input.sections.iter().for_each(|section| linker.add_section(section));
    input.symbols.iter().try_for_each(|symbol| linker.add_symbol(symbol))?;
    for section in &input.sections {
        if let (SectionData::Relocation(relocations), Some(changed)) = (&section.data, section.sh_info_section) {
            relocations.iter().for_each(|relocation| linker.add_use(linker.sections[&changed.index()], relocation));
        }
    }

    let mut builder = Builder::new(Endianness::Little, true);
    builder.header = Header { e_type: elf::ET_DYN, e_phoff: 64, ..input.header };
    let [symbols, hash, names, left, dynamic] =
        add_tables(&mut builder, linker.uses.iter().filter(|it| it.kind == ABS64).count());
    let ids: [SectionId; OUTPUTS.len()] = std::array::from_fn(|position| {
        let ((name, kind, flags), output) = (OUTPUTS[position], &linker.outputs[position]);
        let data = if position == ZEROS {
            SectionData::UninitializedData(output.size)
        } else {
            SectionData::Data(output.bytes.clone().into())
        };
        let id = add_section(&mut builder, name, kind, flags | elf::SHF_ALLOC, data);
        builder.sections.get_mut(id).sh_addralign = output.alignment.max(4);
        id
    });
    add_section(&mut builder, ".symtab", elf::SHT_SYMTAB, 0, SectionData::Symbol);
    add_section(&mut builder, ".strtab", elf::SHT_STRTAB, 0, SectionData::String);
    add_section(&mut builder, ".shstrtab", elf::SHT_STRTAB, 0, SectionData::SectionString);
    for symbol in input.symbols.iter().filter(|symbol| symbol.st_type() != elf::STT_SECTION) {
        let (position, offset) = linker.symbols[&symbol.id().index()];
        copy_symbol(builder.symbols.add(), symbol, ids[position], offset);
        if symbol.st_bind() != elf::STB_LOCAL && symbol.st_other != elf::STV_HIDDEN {
            copy_symbol(builder.dynamic_symbols.add(), symbol, ids[position], offset);
        }
    }
    builder.hash_bucket_count = builder.dynamic_symbols.count().max(1) as u32;
    builder.set_section_sizes();

    let [note, constants, text, table, data, zeros] = ids;
    let segments = [
        (elf::PF_R, vec![symbols, hash, names, left, note, constants]),
        (elf::PF_R | elf::PF_X, vec![text]),
        (elf::PF_R | elf::PF_W, vec![dynamic, table, data, zeros]),
    ];
    lay_out(&mut builder, segments);
    for (kind, flags, id) in [(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, dynamic), (elf::PT_NOTE, elf::PF_R, ids[NOTE])] {
        let (segment, section) = (builder.segments.add(), builder.sections.get_mut(id));
        (segment.p_type, segment.p_flags, segment.p_align) = (kind, flags, section.sh_addralign);
        segment.append_section(section);
    }

    let address = |section: Option<SectionId>| section.map_or(0, |id| builder.sections.get(id).sh_addr);
    builder.symbols.iter_mut().for_each(|symbol| symbol.st_value += address(symbol.section));
    builder.dynamic_symbols.iter_mut().for_each(|symbol| symbol.st_value += address(symbol.section));
    let relocations = linker.relocate(ids.map(|id| address(Some(id))));
    let tags = dynamic_tags(address(Some(left)), builder.sections.get(left).sh_size);
    builder.sections.get_mut(dynamic).data = SectionData::Dynamic(tags);
    builder.sections.get_mut(left).data = SectionData::DynamicRelocation(relocations);
    for (id, output) in ids.into_iter().zip(linker.outputs).take(ZEROS) {
        builder.sections.get_mut(id).data = SectionData::Data(output.bytes.into());
    }
    let mut bytes = Vec::new();
    builder.write(&mut bytes).map_err(failed)?;
    Ok(bytes)
}
