//! A relocatable ELF object for x86-64.

use super::lines::Lines;
use super::relocating::Relocating;
use super::sections::Section;
use super::unwind::{Frames, Handlers};
use super::{Assembled, Code};
use crate::error::CompileError;
use crate::symbol::code_section;
use gimli::write::{Address, RelocationTarget};
use object::write::{Comdat, Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, ComdatKind, Endianness, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use truelow_core::function::{Binding, Function, Linkage, Visibility};
use truelow_core::linked::{Data, Fixup, PRIVATE_PREFIX, Reference};
use truelow_semantics::x86::code::{Access, Target};

/// A place in a section.
type Place = (SectionId, u64);

enum Named {
    Symbol(Arc<Reference>),
    Place(Place),
}

/// A relocation whose symbol may be defined later.
struct Pending {
    place: Place,
    kind: u32,
    target: Named,
    addend: i64,
}

#[derive(Clone, Copy)]
struct Definition {
    place: Option<Place>,
    size: u64,
    kind: u8,
    /// A private variable has none.
    symbol: Option<SymbolId>,
}

pub struct Elf {
    object: Object<'static>,
    sections: FxHashMap<Section, SectionId>,
    /// In the order in which they were made.
    groups: Vec<(String, SectionId)>,
    defined: FxHashMap<String, Definition>,
    pending: Vec<Pending>,
    /// What each of gimli's symbols stands for.
    places: Vec<Place>,
    frames: Frames,
    lines: Option<Lines>,
}

fn failed(error: impl std::fmt::Display) -> CompileError {
    CompileError::unsupported(format!("an object file with this fault ({error})"))
}

fn check_name(name: &str) -> Result<(), CompileError> {
    if name.is_empty() || name.contains(['\0', '\u{fffd}']) {
        return Err(CompileError::unsupported(format!("the symbol name {name:?}")));
    }
    Ok(())
}

fn symbol(name: &str, linkage: Linkage, kind: u8) -> Symbol {
    let binding = match linkage.binding {
        Binding::Local => elf::STB_LOCAL,
        Binding::Weak => elf::STB_WEAK,
        Binding::Global | Binding::Elsewhere => elf::STB_GLOBAL,
    };
    let st_other = match linkage.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    };
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Label,
        scope: if binding == elf::STB_LOCAL { SymbolScope::Compilation } else { SymbolScope::Dynamic },
        weak: binding == elf::STB_WEAK,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::Elf { st_info: binding << 4 | kind, st_other },
    }
}

impl Elf {
    /// `protections` are those of control flow that the code allows.
    pub fn new(protections: u8) -> Self {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        if protections != 0 {
            object.add_elf_gnu_property_u32(elf::GNU_PROPERTY_X86_FEATURE_1_AND, protections.into());
        }
        let (sections, defined) = (FxHashMap::default(), FxHashMap::default());
        Self {
            object,
            sections,
            groups: Vec::new(),
            defined,
            pending: Vec::new(),
            places: Vec::new(),
            frames: Frames::default(),
            lines: None,
        }
    }

    fn section(&mut self, section: &Section) -> SectionId {
        if let Some(id) = self.sections.get(section) {
            return *id;
        }
        let kind = if section.kind == elf::SHT_NOBITS {
            SectionKind::UninitializedData
        } else {
            SectionKind::Elf(section.kind)
        };
        let id = self.object.add_section(Vec::new(), section.name.clone().into(), kind);
        let flags = section.flags | if section.group.is_some() { elf::SHF_GROUP } else { 0 };
        self.object.section_mut(id).flags = SectionFlags::Elf { sh_flags: flags.into() };
        self.groups.extend(section.group.clone().map(|signature| (signature, id)));
        self.sections.insert(section.clone(), id);
        id
    }

    fn append(&mut self, section: &Section, bytes: &[u8], alignment: u64, fixups: &[Fixup]) -> Place {
        let id = self.section(section);
        let offset = self.object.append_section_data(id, bytes, alignment);
        self.pending.extend(fixups.iter().map(|fixup| Pending {
            place: (id, offset + fixup.offset),
            kind: match (fixup.is_relative, fixup.bytes) {
                (true, 4) => elf::R_X86_64_PC32,
                (true, _) => elf::R_X86_64_PC64,
                (false, _) => elf::R_X86_64_64,
            },
            target: Named::Symbol(fixup.target.clone()),
            addend: fixup.addend,
        }));
        (id, offset)
    }

    fn define(&mut self, name: &str, linkage: Linkage, place: Place, size: u64, kind: u8) -> Result<(), CompileError> {
        check_name(name)?;
        let is_private =
            name.starts_with(PRIVATE_PREFIX) && linkage.binding == Binding::Local && kind == elf::STT_OBJECT;
        let entry =
            Symbol { value: place.1, size, section: SymbolSection::Section(place.0), ..symbol(name, linkage, kind) };
        let symbol = (!is_private).then(|| self.object.add_symbol(entry));
        match self.defined.insert(name.to_string(), Definition { place: Some(place), size, kind, symbol }) {
            Some(_) => Err(CompileError::unsupported(format!("a second definition of the symbol {name:?}"))),
            None => Ok(()),
        }
    }

    fn address(&mut self, place: Place, addend: i64) -> Address {
        self.places.push(place);
        Address::Symbol { symbol: self.places.len() - 1, addend }
    }

    pub fn add_function(&mut self, function: &Function, code: &Code) -> Result<(), CompileError> {
        let Assembled { bytes, alignment, fields, table, handlers, unwind, positions, .. } = &code.assembled;
        let (name, placement) = (function.name.strip_prefix('\u{1}').unwrap_or(&function.name), &function.placement);
        let own = placement.section.as_deref().filter(|section| !section.is_empty());
        own.map(code_section).transpose()?;
        code.symbols.iter().try_for_each(|symbol| check_name(&symbol.name))?;
        let section = Section {
            group: placement.has_own_group.then(|| name.to_string()),
            ..Section::new(own.unwrap_or(".text"), elf::SHT_PROGBITS, elf::SHF_EXECINSTR)
        };
        let (text, offset) = self.append(&section, bytes, placement.alignment.max(*alignment), &[]);
        self.define(name, function.linkage, (text, offset), bytes.len() as u64, elf::STT_FUNC)?;
        let has_table = fields.iter().any(|field| field.target == Target::Table);
        let table = has_table.then(|| self.append(&Section::constants(), table, code.table_alignment, &[]));
        for field in fields {
            let is_call = field.offset > 0 && matches!(bytes[field.offset - 1], 0xe8 | 0xe9);
            let (kind, target) = match (field.target, table) {
                (Target::Symbol(number, access), _) => {
                    let kind = match access {
                        Access::Direct if !is_call => elf::R_X86_64_PC32,
                        Access::Direct | Access::Plt => elf::R_X86_64_PLT32,
                        Access::Got => elf::R_X86_64_REX_GOTPCRELX,
                        Access::ThreadOffset => elf::R_X86_64_GOTTPOFF,
                        Access::ThreadIndex => elf::R_X86_64_TLSGD,
                    };
                    (kind, Named::Symbol(code.symbols[number as usize].clone()))
                }
                (_, table) => {
                    (elf::R_X86_64_PC32, Named::Place(table.expect("labels are resolved, so this names the table")))
                }
            };
            self.pending.push(Pending {
                place: (text, offset + field.offset as u64),
                kind,
                target,
                addend: field.addend,
            });
        }
        let handlers = handlers.as_ref().map(|(bytes, fixups)| {
            let place = self.append(&Section::handlers(), bytes, 8, fixups);
            Handlers {
                personality: &fixups[0].target.name,
                word: self.address(place, 0),
                table: self.address(place, 8),
            }
        });
        let start = self.address((text, offset), 0);
        self.frames.add(start, bytes.len() as u32, unwind, handlers);
        let first = function.linked.as_ref().and_then(|linked| linked.start.as_ref());
        let mut rows = first
            .map(|first| (0, first))
            .into_iter()
            .chain(positions.iter().map(|(offset, position)| (*offset, position)))
            .peekable();
        if let Some((_, first)) = rows.peek() {
            self.lines.get_or_insert_with(|| Lines::new(first)).add(start, bytes.len() as u64, rows);
        }
        Ok(())
    }

    pub fn add_data(&mut self, data: &Data, section: &Section) -> Result<(), CompileError> {
        data.fixups.iter().try_for_each(|fixup| check_name(&fixup.target.name))?;
        // An empty object still has an address of its own.
        let (name, size, alignment) =
            (&data.symbol.name, data.area.size.max(data.section.is_none().into()), data.area.alignment);
        let kind = if data.symbol.thread_model.is_some() { elf::STT_TLS } else { elf::STT_OBJECT };
        if data.is_common {
            check_name(name)?;
            let linkage = Linkage { binding: Binding::Global, ..data.linkage };
            let symbol = self.object.add_symbol(Symbol {
                value: alignment,
                size,
                section: SymbolSection::Common,
                ..symbol(name, linkage, kind)
            });
            self.defined.insert(name.clone(), Definition { place: None, size, kind, symbol: Some(symbol) });
            return Ok(());
        }
        let place = if section.kind == elf::SHT_NOBITS {
            let id = self.section(section);
            (id, self.object.append_section_bss(id, size, alignment))
        } else {
            let mut bytes = data.bytes.clone();
            bytes.resize(size as usize, 0);
            self.append(section, &bytes, alignment, &data.fixups)
        };
        self.define(name, data.linkage, place, data.area.size, kind)
    }

    pub fn add_alias(
        &mut self,
        name: &str,
        linkage: Linkage,
        target: &str,
        offset: i64,
        is_resolved: bool,
    ) -> Result<(), CompileError> {
        let Some(&Definition { place: Some((section, start)), size, kind, .. }) = self.defined.get(target) else {
            return Err(CompileError::unsupported(format!("an alias of the common symbol `@{target}`")));
        };
        let kind = if is_resolved { elf::STT_GNU_IFUNC } else { kind };
        self.define(
            name,
            linkage,
            (section, start.wrapping_add_signed(offset)),
            if offset == 0 { size } else { 0 },
            kind,
        )
    }

    /// The symbol of this name, which is imported if nothing has defined it, and the offset from it.
    pub fn import(&mut self, reference: &Reference) -> (SymbolId, u64) {
        let definition = match self.defined.get(&reference.name) {
            Some(definition) => *definition,
            None => {
                let linkage = Linkage {
                    binding: if reference.is_optional { Binding::Weak } else { Binding::Global },
                    visibility: reference.visibility,
                };
                let kind = if reference.thread_model.is_some() { elf::STT_TLS } else { elf::STT_NOTYPE };
                let symbol = Some(self.object.add_symbol(symbol(&reference.name, linkage, kind)));
                *self.defined.entry(reference.name.clone()).or_insert(Definition { place: None, size: 0, kind, symbol })
            }
        };
        match definition {
            Definition { symbol: Some(symbol), .. } => (symbol, 0),
            Definition { place, .. } => place
                .map(|(section, offset)| (self.object.section_symbol(section), offset))
                .expect("what has no symbol has a place"),
        }
    }

    fn add_generated(&mut self, section: SectionId, written: &Relocating, others: &[(gimli::SectionId, SectionId)]) {
        self.object.append_section_data(section, written.bytes.slice(), 1);
        for relocation in &written.relocations {
            let target = match relocation.target {
                RelocationTarget::Symbol(number) => self.places[number],
                RelocationTarget::Section(id) => {
                    (others.iter().find(|(own, _)| *own == id).expect("a section that is named is written").1, 0)
                }
            };
            let kind = match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => elf::R_X86_64_PC32,
                (None, 4) => elf::R_X86_64_32,
                (None, _) => elf::R_X86_64_64,
            };
            self.pending.push(Pending {
                place: (section, relocation.offset as u64),
                kind,
                target: Named::Place(target),
                addend: relocation.addend,
            });
        }
    }

    fn add_tables(&mut self) -> gimli::write::Result<()> {
        let (frames, _) = self.append(&Section::new(".eh_frame", elf::SHT_X86_64_UNWIND, 0), &[], 8, &[]);
        self.add_generated(frames, &self.frames.finish()?, &[]);
        let Some(sections) = self.lines.take().map(Lines::finish).transpose()? else { return Ok(()) };
        let mut ids = Vec::new();
        sections.for_each(|id, written| {
            if !written.bytes.slice().is_empty() {
                ids.push((id, self.object.add_section(Vec::new(), id.name().into(), SectionKind::Debug)));
            }
            Ok::<(), gimli::write::Error>(())
        })?;
        for (id, section) in &ids {
            self.add_generated(*section, sections.get(*id).expect("it was listed"), &ids);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>, CompileError> {
        self.add_tables().map_err(failed)?;
        for Pending { place: (section, offset), kind, target, addend } in std::mem::take(&mut self.pending) {
            let (symbol, start) = match target {
                Named::Symbol(reference) => self.import(&reference),
                Named::Place((section, start)) => (self.object.section_symbol(section), start),
            };
            let relocation = Relocation {
                offset,
                symbol,
                addend: addend.wrapping_add_unsigned(start),
                flags: RelocationFlags::Elf { r_type: kind },
            };
            self.object.add_relocation(section, relocation).map_err(failed)?;
        }
        for (signature, section) in std::mem::take(&mut self.groups) {
            let (symbol, _) = self.import(&Reference::external(&signature));
            self.object.add_comdat(Comdat { kind: ComdatKind::Any, symbol, sections: vec![section] });
        }
        self.object.write().map_err(failed)
    }
}
