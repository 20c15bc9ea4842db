//! A relocatable ELF object for x86-64.

use super::lines::Lines;
use super::object_file::{Named, ObjectFile, Pending, Place, check_name, failed};
use super::relocating::Relocating;
use super::sections::Section;
use super::unwind::{Frames, Handlers};
use super::{Assembled, Code};
use crate::error::CompileError;
use gimli::write::{Address, RelocationTarget};
use object::write::{Object, SectionId};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, elf};
use truelow_core::function::Function;
use truelow_core::linked::Fixup;
use truelow_semantics::x86::code::{Access, Target};

pub struct Elf {
    pub file: ObjectFile,
    /// What each of gimli's symbols stands for.
    places: Vec<Place>,
    frames: Frames,
    lines: Option<Lines>,
}

fn relocation_kind(fixup: &Fixup) -> u32 {
    match (fixup.is_relative, fixup.bytes) {
        (true, 4) => elf::R_X86_64_PC32,
        (true, _) => elf::R_X86_64_PC64,
        (false, _) => elf::R_X86_64_64,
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
        Self {
            file: ObjectFile::new(object, relocation_kind),
            places: Vec::new(),
            frames: Frames::default(),
            lines: None,
        }
    }

    fn address(&mut self, place: Place, addend: i64) -> Address {
        self.places.push(place);
        Address::Symbol { symbol: self.places.len() - 1, addend }
    }

    pub fn add_function(&mut self, function: &Function, code: &Code) -> Result<(), CompileError> {
        let Assembled { bytes, alignment, fields, table, handlers, unwind, positions, .. } = &code.assembled;
        code.symbols.iter().try_for_each(|symbol| check_name(&symbol.name))?;
        let (text, offset) =
            self.file.add_code(&function.name, function.linkage, &function.placement, bytes, *alignment)?;
        let has_table = fields.iter().any(|field| field.target == Target::Table);
        let table = has_table.then(|| self.file.append(&Section::constants(), table, code.table_alignment, &[]));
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
            self.file.pending.push(Pending {
                place: (text, offset + field.offset as u64),
                kind,
                target,
                addend: field.addend,
            });
        }
        let handlers = handlers.as_ref().map(|(bytes, fixups)| {
            let place = self.file.append(&Section::handlers(), bytes, 8, fixups);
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

    fn add_generated(&mut self, section: SectionId, written: &Relocating, others: &[(gimli::SectionId, SectionId)]) {
        self.file.object.append_section_data(section, written.bytes.slice(), 1);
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
            self.file.pending.push(Pending {
                place: (section, relocation.offset as u64),
                kind,
                target: Named::Place(target),
                addend: relocation.addend,
            });
        }
    }

    fn add_tables(&mut self) -> gimli::write::Result<()> {
        let (frames, _) = self.file.append(&Section::new(".eh_frame", elf::SHT_X86_64_UNWIND, 0), &[], 8, &[]);
        self.add_generated(frames, &self.frames.finish()?, &[]);
        let Some(sections) = self.lines.take().map(Lines::finish).transpose()? else { return Ok(()) };
        let mut ids = Vec::new();
        sections.for_each(|id, written| {
            if !written.bytes.slice().is_empty() {
                ids.push((id, self.file.object.add_section(Vec::new(), id.name().into(), SectionKind::Debug)));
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
        self.file.finish()
    }
}
