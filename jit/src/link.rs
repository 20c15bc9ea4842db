//! Copies an object into memory and relocates it. It writes only the relocated fields, so the instructions stay those
//! that the compiler checked.

use crate::error::{Error, malformed};
use crate::layout::{File, Layout, STUB_BYTES};
use crate::pages::Pages;
use memmap2::MmapMut;
use object::{Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationTarget, SymbolSection, elf};
use std::collections::HashMap;

const INT3: u8 = 0xcc;

/// `jmp *DISPLACEMENT(%rip)`.
const JUMP_THROUGH: [u8; 2] = [0xff, 0x25];

/// A symbol that a module defines for others.
#[derive(Clone, Copy, Debug)]
pub struct Export {
    pub address: usize,
    pub is_function: bool,
}

pub struct Linked {
    pub pages: Pages,
    pub exports: HashMap<String, Export>,
    /// The address of the unwind table, which ends in a zero word.
    pub frames: Option<usize>,
}

struct Linker<'a> {
    file: &'a File<'a>,
    layout: &'a Layout,
    memory: MmapMut,
    /// By the index of each symbol that has one.
    addresses: HashMap<usize, usize>,
}

/// `import` gives the address of a symbol that the object does not define.
pub fn link(object: &[u8], import: impl FnMut(&str) -> Option<usize>) -> Result<Linked, Error> {
    let file = File::parse(object).map_err(malformed)?;
    let layout = Layout::of(&file)?;
    let memory = MmapMut::map_anon(layout.size.max(1))?;
    let mut linker = Linker { file: &file, layout: &layout, memory, addresses: HashMap::new() };
    let exports = linker.bind(import)?;
    linker.fill()?;
    let frames = layout.frames.map(|offset| linker.address_at(offset));
    Ok(Linked { pages: Pages::seal(linker.memory, layout.code.clone(), layout.constants.clone())?, exports, frames })
}

impl Linker<'_> {
    fn address_at(&self, offset: usize) -> usize {
        self.memory.as_ptr() as usize + offset
    }

    /// Gives each symbol its address.
    fn bind(&mut self, mut import: impl FnMut(&str) -> Option<usize>) -> Result<HashMap<String, Export>, Error> {
        let mut exports = HashMap::new();
        for symbol in self.file.symbols() {
            let (index, name) = (symbol.index().0, symbol.name().map_err(malformed)?);
            let address = match symbol.section() {
                SymbolSection::Undefined => {
                    let found = import(name).or(symbol.is_weak().then_some(0));
                    found.ok_or_else(|| Error::Undefined(name.to_string()))?
                }
                SymbolSection::Common => self.address_at(self.layout.commons[&index]),
                SymbolSection::Section(section) if let Some(start) = self.layout.sections.get(&section.0) => {
                    self.address_at(*start).wrapping_add(symbol.address() as usize)
                }
                // It is not loaded, so a relocation that names it is an error.
                _ => continue,
            };
            self.addresses.insert(index, address);
            if symbol.is_global() && !symbol.is_undefined() {
                let is_function = symbol.elf_symbol().st_type() == elf::STT_FUNC;
                exports.insert(name.to_string(), Export { address, is_function });
            }
        }
        Ok(exports)
    }

    fn address_of(&self, symbol: usize) -> Result<usize, Error> {
        self.addresses.get(&symbol).copied().ok_or_else(|| malformed("it uses a symbol that is not loaded"))
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.memory[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    fn fill(&mut self) -> Result<(), Error> {
        let layout = self.layout;
        self.memory[layout.code.clone()].fill(INT3);
        for (symbol, word) in &layout.words {
            self.write(*word, &self.address_of(*symbol)?.to_le_bytes());
        }
        for (symbol, stub) in &layout.stubs {
            let displacement = (layout.words[symbol] - (stub + JUMP_THROUGH.len() + 4)) as u32;
            let jump = [&JUMP_THROUGH[..], &displacement.to_le_bytes()].concat();
            debug_assert!(jump.len() <= STUB_BYTES);
            self.write(*stub, &jump);
        }
        for section in self.file.sections() {
            let Some(&start) = layout.sections.get(&section.index().0) else { continue };
            self.write(start, section.data().map_err(malformed)?);
            for (offset, relocation) in section.relocations() {
                self.relocate(start + offset as usize, &relocation)?;
            }
        }
        Ok(())
    }

    fn relocate(&mut self, offset: usize, relocation: &Relocation) -> Result<(), Error> {
        let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
            (relocation.flags(), relocation.target())
        else {
            return Err(malformed("a relocation has no symbol"));
        };
        let (target, place) = (self.address_of(symbol.0)?, self.address_at(offset));
        let absolute = |target: usize| (target as i64).wrapping_add(relocation.addend());
        let relative = |target: usize| absolute(target).wrapping_sub(place as i64);
        let near = |target: usize| i32::try_from(relative(target)).ok();
        let through = |offset: Option<&usize>| near(self.address_at(*offset?));
        let displacement = match r_type {
            elf::R_X86_64_64 | elf::R_X86_64_PC64 => {
                let word = if r_type == elf::R_X86_64_64 { absolute(target) } else { relative(target) };
                self.write(offset, &word.to_le_bytes());
                return Ok(());
            }
            elf::R_X86_64_PC32 => near(target),
            elf::R_X86_64_PLT32 => near(target).or_else(|| through(self.layout.stubs.get(&symbol.0))),
            elf::R_X86_64_REX_GOTPCRELX => through(self.layout.words.get(&symbol.0)),
            elf::R_X86_64_GOTTPOFF | elf::R_X86_64_TLSGD => {
                return Err(Error::Unsupported("a thread-local variable".to_string()));
            }
            other => return Err(Error::Unsupported(format!("a relocation of type {other}"))),
        };
        let Some(displacement) = displacement else {
            let name = self.file.symbol_by_index(symbol).and_then(|symbol| symbol.name()).map_err(malformed)?;
            let construct = format!("`{name}`, which is more than 2 GiB away and is declared `dso_local` or `hidden`,");
            return Err(Error::Unsupported(construct));
        };
        self.write(offset, &displacement.to_le_bytes());
        Ok(())
    }
}
