//! x86-64: its features, the forms of its instructions, their text and meaning, and the calling convention.
//!
//! An `inst` defines one lane. A [`form::Form`] is that definition in one encoding and register width, and
//! [`machine`] alone says what a form does to whole registers.

pub mod assembly;
pub mod code;
pub mod convention;
pub mod features;
pub mod form;
pub mod format;
pub mod linked;
pub mod machine;
pub mod operands;
pub mod statement;
pub mod step;
mod synonyms;
pub mod tables;

use form::Form;
use smallvec::SmallVec;
use std::sync::Arc;

pub const RAX: u8 = 0;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
/// The general registers that a function need not keep for its caller.
pub const SCRATCH: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];

/// A kind of operand. All but the last are files of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    General,
    Vector,
    Mask,
    Mmx,
    Flags,
    Immediate,
}

impl Class {
    /// The number of one of its registers among those of all classes.
    pub const fn register(self, number: u8) -> u16 {
        16 * self as u16 + number as u16
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Of the class that its slot has.
    Register(u8),
    Immediate(i64),
    /// This many bytes above the stack pointer.
    Stack(i32),
    /// This far into the function's constants.
    Constants(u32),
}

/// The lanes whose bit in a mask register is clear keep what the result's register held, or become zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Masking {
    pub register: u8,
    pub zeroes: bool,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub form: Arc<Form>,
    /// A register for each result, whether the text shows it or not.
    pub results: SmallVec<[u8; 2]>,
    pub sources: SmallVec<[Operand; 5]>,
    pub masking: Option<Masking>,
}
