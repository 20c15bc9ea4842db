//! From a function's final instructions and a module's data to a file: assembly text, or an ELF object with its tables for
//! unwinding and for debuggers.

pub mod amdhsa;
pub mod elf;
pub mod handlers;
mod lines;
pub mod loadable;
mod object_file;
mod relocating;
pub mod sections;
pub mod text;
mod unwind;

use crate::observer::Counts;
use std::sync::Arc;
use truelow_core::linked::{Fixup, Position, Reference};
use truelow_semantics::x86::code::{Encodable, Field};

/// How to find the caller's frame from here on.
#[derive(Clone, Copy, Debug)]
pub enum Unwind {
    /// The stack pointer before the call was this register and this many bytes.
    Frame(u8, u32),
    /// This register is saved this far below that.
    Saved(u8, u32),
    Remember,
    Restore,
}

#[derive(Clone)]
pub enum Item<'a> {
    /// With a comment.
    Code(Encodable<'a>, Option<&'a str>),
    Label(u32),
    /// To a multiple of 2 to this power.
    Align(u8),
    Unwind(Unwind),
    Position(&'a Position),
}

/// Data beside a function's code.
#[derive(Clone, Default)]
pub struct Blob {
    pub bytes: Vec<u8>,
    /// The offset of four bytes that hold how far the second label is from the first.
    pub distances: Vec<(usize, u32, u32)>,
    pub fixups: Vec<Fixup>,
}

/// A function as an assembler takes it. Label 0 follows the code that enters its frame.
#[derive(Clone)]
pub struct Listing<'a> {
    pub items: Vec<Item<'a>>,
    pub labels: u32,
    pub table: Blob,
    /// The address of the personality, and then what that reads.
    pub handlers: Option<Blob>,
    pub counts: Counts,
}

/// The same once it is encoded. Offsets are from its first byte.
#[derive(Clone, Default)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub alignment: u64,
    /// Where label 0 is.
    pub body: u32,
    pub fields: Vec<Field>,
    pub table: Vec<u8>,
    pub handlers: Option<(Vec<u8>, Vec<Fixup>)>,
    pub unwind: Vec<(u32, Unwind)>,
    pub positions: Vec<(u32, Position)>,
}

pub struct Code {
    pub assembled: Assembled,
    pub symbols: Vec<Arc<Reference>>,
    pub table_alignment: u64,
}

pub enum Output {
    Text(String),
    Code(Box<Code>),
}

impl Blob {
    pub fn add_distance(&mut self, from: u32, to: u32) {
        self.distances.push((self.bytes.len(), from, to));
        self.bytes.extend([0; 4]);
    }

    /// Adds eight bytes that hold the address of `target`, or null.
    pub fn add_address(&mut self, target: Option<&Arc<Reference>>) {
        let offset = self.bytes.len() as u64;
        self.fixups.extend(target.map(|target| Fixup {
            offset,
            bytes: 8,
            target: target.clone(),
            addend: 0,
            is_relative: false,
        }));
        self.bytes.extend([0; 8]);
    }

    pub fn resolved(&self, labels: &[u32]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &(offset, from, to) in &self.distances {
            bytes[offset..][..4]
                .copy_from_slice(&labels[to as usize].wrapping_sub(labels[from as usize]).to_le_bytes());
        }
        bytes
    }
}
