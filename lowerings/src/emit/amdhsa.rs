//! A relocatable AMDHSA code object, of version 5 or 6. Source: LLVM's AMDGPU user guide.

use super::object_file::{Named, ObjectFile, Pending};
use super::sections::Section;
use crate::error::CompileError;
use crate::symbol::Symbol;
use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, FileFlags, elf};
use rmpv::Value;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use truelow_core::function::{Attributes, Binding, Linkage, Objects, Placement, Visibility};
use truelow_core::linked::{Data, Fixup, Reference};
use truelow_core::variable::{StateSpace, Variable};
use truelow_semantics::gcn::assembly::Relocation;
use truelow_semantics::gcn::code::descriptor::{self, ENTRY, Settings};
use truelow_semantics::gcn::code::elf::{self as amd, ABS64, GOTPCREL32_HI, GOTPCREL32_LO, REL32_HI, REL32_LO, REL64};
use truelow_semantics::target::Target;

/// Where the header names the machine.
const MACHINE: std::ops::Range<usize> = 18..20;
/// The most bytes and the greatest alignment of what takes room in the file.
const LARGEST: u64 = 1 << 28;
pub const GREATEST_ALIGNMENT: u64 = 1 << 16;

/// A function's bytes, with the offset of each literal that is still to be filled.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub relocations: Vec<(u64, Relocation)>,
}

/// What a runtime is told of a kernel.
pub struct Description {
    pub settings: Settings,
    pub metadata: Vec<(&'static str, Value)>,
}

/// All that a function puts into the file.
pub struct Piece {
    pub linkage: Linkage,
    pub placement: Placement,
    pub objects: Objects,
    pub code: Code,
    pub description: Option<Description>,
}

pub struct CodeObject {
    file: ObjectFile,
    target: Target,
    kernels: Vec<Value>,
    has_code: bool,
}

pub fn map(entries: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

/// These chips fetch instructions far ahead, so the last function must not end where memory does. Gives an alignment, the
/// word to fill with, and how many follow.
pub fn padding(target: &Target) -> Option<(u64, u32, usize)> {
    match (target.has("gfx10"), target.has("gfx90a")) {
        (true, _) => Some((128, 0xbf9f_0000, 96)),
        (_, true) => Some((64, 0xbf80_0000, 256)),
        _ => None,
    }
}

fn reference(name: &str) -> Arc<Reference> {
    Reference::external(name.trim_start_matches('\u{1}')).into()
}

fn check_room(size: u64, alignment: u64) -> Result<(), CompileError> {
    if size > LARGEST || alignment > GREATEST_ALIGNMENT {
        return Err(CompileError::unsupported("this size or alignment in a code object"));
    }
    Ok(())
}

impl CodeObject {
    pub fn new(target: &Target, flags: &Attributes) -> Self {
        // The writer knows no AMDGPU, and this machine's files have the same form.
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        let abi_version = if flags.get("amdhsa_code_object_version") == Some("500") { 3 } else { 4 };
        object.flags = FileFlags::Elf { os_abi: amd::HSA, abi_version, e_flags: amd::flags(target) };
        let file = ObjectFile::new(object, |fixup| if fixup.is_relative { REL64 } else { ABS64 });
        Self { file, target: target.clone(), kernels: Vec::new(), has_code: false }
    }

    pub fn add_function(&mut self, name: &str, piece: Piece) -> Result<(), CompileError> {
        let Piece { mut linkage, placement, objects, code, description } = piece;
        check_room(0, placement.alignment.max(objects.table.alignment))?;
        let (symbol, own_linkage) = (Symbol::named(name, linkage)?, linkage);
        // A descriptor must lead to this code, whatever else is loaded.
        if description.is_some() && linkage.visibility == Visibility::Default && linkage.binding != Binding::Local {
            linkage.visibility = Visibility::Protected;
        }
        let alignment = if description.is_some() { 256 } else { 4 };
        let (text, start) = self.file.add_code(name, linkage, &placement, &code.bytes, alignment)?;
        self.has_code = true;
        let fixup = |(offset, variable): &(u64, Arc<Variable>)| Fixup {
            offset: *offset,
            bytes: 8,
            target: reference(&variable.name),
            addend: 0,
            is_relative: false,
        };
        let fixups: Vec<Fixup> = objects.table_addresses.iter().map(fixup).collect();
        let section = if fixups.is_empty() { Section::constants() } else { Section::relocated() };
        let table = (objects.table.size > 0)
            .then(|| self.file.append(&section, &objects.table_bytes, objects.table.alignment, &fixups));
        for (offset, Relocation { symbol: named, is_indirect, is_high, addend }) in code.relocations {
            let kinds = if is_indirect { [GOTPCREL32_LO, GOTPCREL32_HI] } else { [REL32_LO, REL32_HI] };
            let target = match table.filter(|_| named == symbol.table()) {
                Some(place) => Named::Place(place),
                None => Named::Symbol(reference(named.trim_matches('"'))),
            };
            self.file.pending.push(Pending {
                place: (text, start + offset),
                kind: kinds[usize::from(is_high)],
                target,
                addend,
            });
        }
        let Some(Description { settings, metadata }) = description else { return Ok(()) };
        let entry =
            Fixup { offset: ENTRY as u64, bytes: 8, target: reference(name), addend: ENTRY as i64, is_relative: true };
        let bytes = descriptor::encode(&settings, &self.target);
        let place = self.file.append(&Section::constants(), &bytes, 64, &[entry]);
        self.kernels.push(map(metadata));
        self.file.define(&format!("{}.kd", symbol.name), own_linkage, place, bytes.len() as u64, elf::STT_OBJECT)
    }

    pub fn add_variable(
        &mut self,
        variable: &Variable,
        visibility: Visibility,
        is_common: bool,
    ) -> Result<(), CompileError> {
        let data = Data {
            symbol: reference(&variable.name),
            linkage: Linkage { binding: variable.binding, visibility },
            area: variable.area,
            bytes: variable.bytes.clone(),
            fixups: Vec::new(),
            section: None,
            is_constant: variable.is_constant || variable.space == StateSpace::Const,
            is_common,
            is_retained: false,
            has_own_group: false,
        };
        let section = Section::of(&data, &FxHashSet::default())?;
        check_room(if section.kind == elf::SHT_NOBITS { 0 } else { data.area.size }, data.area.alignment)?;
        self.file.add_data(&data, &section)
    }

    pub fn add_alias(&mut self, name: &str, linkage: Linkage, target: &str) -> Result<(), CompileError> {
        self.file.add_alias(&reference(name).name, linkage, &reference(target).name, 0, false)
    }

    fn note(&mut self) -> Vec<u8> {
        let metadata = map([
            ("amdhsa.kernels", Value::Array(std::mem::take(&mut self.kernels))),
            ("amdhsa.target", format!("amdgcn-amd-amdhsa--{}", self.target.name()).into()),
            ("amdhsa.version", Value::Array(vec![1.into(), 2.into()])),
        ]);
        let mut contents = Vec::new();
        rmpv::encode::write_value(&mut contents, &metadata).expect("writing to memory cannot fail");
        let header = [7, contents.len() as u32, amd::METADATA_NOTE].map(u32::to_le_bytes);
        contents.resize(contents.len().next_multiple_of(4), 0);
        [header.as_flattened(), b"AMDGPU\0\0", &contents].concat()
    }

    pub fn finish(mut self) -> Result<Vec<u8>, CompileError> {
        if let Some((alignment, word, count)) = padding(&self.target).filter(|_| self.has_code) {
            let words = word.to_le_bytes().repeat(count + alignment as usize / 4);
            self.file.append(&Section::new(".text", elf::SHT_PROGBITS, elf::SHF_EXECINSTR), &words, 4, &[]);
        }
        let note = self.note();
        self.file.append(&Section::new(".note", elf::SHT_NOTE, 0), &note, 4, &[]);
        let mut bytes = self.file.finish()?;
        bytes[MACHINE].copy_from_slice(&elf::EM_AMDGPU.to_le_bytes());
        Ok(bytes)
    }
}
