//! The sections, symbols and relocations of a relocatable ELF object, for any machine.

use super::sections::Section;
use crate::error::CompileError;
use crate::symbol::code_section;
use object::write::{Comdat, Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{ComdatKind, RelocationFlags, SectionFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use truelow_core::function::{Binding, Linkage, Placement, Visibility};
use truelow_core::linked::{Data, Fixup, PRIVATE_PREFIX, Reference};

/// A place in a section.
pub type Place = (SectionId, u64);

pub enum Named {
    Symbol(Arc<Reference>),
    Place(Place),
}

/// A relocation whose symbol may be defined later.
pub struct Pending {
    pub place: Place,
    pub kind: u32,
    pub target: Named,
    pub addend: i64,
}

#[derive(Clone, Copy)]
struct Definition {
    place: Option<Place>,
    size: u64,
    kind: u8,
    /// A private variable has none.
    symbol: Option<SymbolId>,
}

pub struct ObjectFile {
    pub object: Object<'static>,
    relocation_kind: fn(&Fixup) -> u32,
    sections: FxHashMap<Section, SectionId>,
    /// In the order in which they were made.
    groups: Vec<(String, SectionId)>,
    defined: FxHashMap<String, Definition>,
    pub pending: Vec<Pending>,
}

pub fn failed(error: impl std::fmt::Display) -> CompileError {
    CompileError::unsupported(format!("an object file with this fault ({error})"))
}

pub fn check_name(name: &str) -> Result<(), CompileError> {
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

impl ObjectFile {
    pub fn new(object: Object<'static>, relocation_kind: fn(&Fixup) -> u32) -> Self {
        let (sections, groups, defined, pending) = Default::default();
        Self { object, relocation_kind, sections, groups, defined, pending }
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

    pub fn append(&mut self, section: &Section, bytes: &[u8], alignment: u64, fixups: &[Fixup]) -> Place {
        let id = self.section(section);
        let offset = self.object.append_section_data(id, bytes, alignment);
        self.pending.extend(fixups.iter().map(|fixup| Pending {
            place: (id, offset + fixup.offset),
            kind: (self.relocation_kind)(fixup),
            target: Named::Symbol(fixup.target.clone()),
            addend: fixup.addend,
        }));
        (id, offset)
    }

    pub fn define(
        &mut self,
        name: &str,
        linkage: Linkage,
        place: Place,
        size: u64,
        kind: u8,
    ) -> Result<(), CompileError> {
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

    /// Defines a function where it asks to be, with at least this alignment.
    pub fn add_code(
        &mut self,
        name: &str,
        linkage: Linkage,
        placement: &Placement,
        bytes: &[u8],
        alignment: u64,
    ) -> Result<Place, CompileError> {
        let name = name.strip_prefix('\u{1}').unwrap_or(name);
        let own = placement.section.as_deref().filter(|section| !section.is_empty());
        own.map(code_section).transpose()?;
        let section = Section {
            group: placement.has_own_group.then(|| name.to_string()),
            ..Section::new(own.unwrap_or(".text"), elf::SHT_PROGBITS, elf::SHF_EXECINSTR)
        };
        let place = self.append(&section, bytes, placement.alignment.max(alignment), &[]);
        self.define(name, linkage, place, bytes.len() as u64, elf::STT_FUNC).map(|()| place)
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

    pub fn finish(mut self) -> Result<Vec<u8>, CompileError> {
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
