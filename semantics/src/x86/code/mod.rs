//! Instructions as an assembler sees them: a mnemonic and operands, with no meaning. They are printed, read and encoded
//! from this one form.

mod encode;
mod parse;
mod print;
mod table;

pub use encode::{Field, encode};
pub use parse::{parse, parse_operands, register_named};
pub use print::print_byte;
pub use table::known_mnemonic;

use super::Masking;
use smallvec::SmallVec;

/// Register numbers from here on stand for the operands of a template.
pub const FIRST_OPERAND: u8 = 64;
/// As the base of an address: the stack pointer on entry, and the end of the room for callees' arguments.
pub const ENTRY: u8 = 63;
pub const FREE: u8 = 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    General,
    Vector,
    Mask,
    Mmx,
    /// x87's stack.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub file: File,
    pub number: u8,
    /// Of a general or a vector register; else 8.
    pub bytes: u8,
}

/// What of a symbol an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Direct,
    /// Its entry in the procedure linkage table, or in the global offset table.
    Plt,
    Got,
    /// The entry with its offset from the thread pointer, or those from which the loader finds it.
    ThreadOffset,
    ThreadIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Label(u32),
    /// The function's constants.
    Table,
    Symbol(u32, Access),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Register(u8),
    /// The thread pointer, through `%fs`.
    Thread,
    /// Through `%rip`, so there is no index.
    Relative(Target),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    /// A register, and how far it is shifted.
    pub index: Option<(u8, u8)>,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Register(Register),
    Immediate(i64),
    Memory(Address),
    Rounding(u8),
    /// Where a jump or a call goes.
    Target(Target),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prefix {
    #[default]
    None,
    Lock,
    Repeat,
    /// These change nothing, and leave the linker room to rewrite an access to a thread's variable.
    AddressPadding,
    CallPadding,
}

impl Prefix {
    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::None => &[],
            Self::Lock => &[0xf0],
            Self::Repeat => &[0xf3],
            Self::AddressPadding => &[0x66],
            Self::CallPadding => &[0x66, 0x66, 0x48],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encodable<'a> {
    pub prefix: Prefix,
    /// As AT&T's syntax has it.
    pub mnemonic: &'a str,
    /// In Intel's order.
    pub arguments: SmallVec<[Argument; 4]>,
    pub masking: Option<Masking>,
}

impl Argument {
    pub const fn general(number: u8, bytes: u8) -> Self {
        Self::Register(Register { file: File::General, number, bytes })
    }

    pub const fn at(base: Base, offset: i32) -> Self {
        Self::Memory(Address { base, index: None, offset })
    }
}

impl<'a> Encodable<'a> {
    #[inline]
    pub fn new(mnemonic: &'a str, arguments: &[Argument]) -> Self {
        // A copy of unknown length would be a call.
        let arguments = match *arguments {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf_and_len([only; 4], 1),
            _ => SmallVec::from_slice(arguments),
        };
        Self { prefix: Prefix::None, mnemonic, arguments, masking: None }
    }

    /// The place that it names by a label or a symbol.
    pub fn target(&self) -> Option<Target> {
        self.arguments.iter().find_map(|argument| match *argument {
            Argument::Target(target) | Argument::Memory(Address { base: Base::Relative(target), .. }) => Some(target),
            _ => None,
        })
    }
}
