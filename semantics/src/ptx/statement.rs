//! One PTX instruction as text, and the definition that it stands for.
//!
//! Operands are read as a flat list, results first. Their brackets say nothing that the mnemonic and the registers'
//! classes do not, and an address is always two operands: a base and an offset.

use super::format::{Layout, layout};
use crate::instruction::{result_count, slots, spelling};
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::fmt;
use std::sync::Arc;
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Spelling};
use truelow_core::types::Type;

/// For each byte, whether it stands between operands.
const SEPARATES: [bool; 256] = {
    let (mut table, mut rest) = ([false; 256], b", \t\n{}()[]|+".as_slice());
    while let [byte, others @ ..] = rest {
        (table[*byte as usize], rest) = (true, others);
    }
    table
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Predicate,
    B16,
    B32,
    B64,
    B128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub class: Class,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atom<'a> {
    Register(Register),
    Constant(u64),
    /// A variable, a parameter, a label or a special register.
    Name(&'a str),
}

#[derive(Clone, Debug)]
pub struct Statement<'a> {
    /// The predicate, and the value that it must have.
    pub guard: Option<(Atom<'a>, bool)>,
    pub mnemonic: &'a str,
    pub atoms: Vec<Atom<'a>>,
}

/// A target's defined instructions, by mnemonic.
pub struct Instructions(FxHashMap<String, SmallVec<[Arc<Operation>; 1]>>);

impl Class {
    pub const ALL: [Self; 5] = [Self::Predicate, Self::B16, Self::B32, Self::B64, Self::B128];

    /// The register of an instruction's operand of this type.
    pub fn of_operand(ty: Type) -> Self {
        match ty.width() {
            1 => Self::Predicate,
            16 => Self::B16,
            ..=32 => Self::B32,
            33..=64 => Self::B64,
            _ => Self::B128,
        }
    }

    /// The register in which a value of this type is kept. Integer arithmetic is never done in 16 bits.
    pub fn of_value(ty: Type) -> Self {
        if ty == Type::I16 { Self::B32 } else { Self::of_operand(ty) }
    }

    pub fn bits(self) -> u32 {
        [1, 16, 32, 64, 128][self as usize]
    }

    /// Its type in declarations and moves.
    pub fn name(self) -> &'static str {
        ["pred", "b16", "b32", "b64", "b128"][self as usize]
    }

    pub fn prefix(self) -> &'static str {
        ["%p", "%rs", "%r", "%rd", "%rq"][self as usize]
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out)
    }
}

impl Register {
    pub fn write(self, out: &mut impl fmt::Write) -> fmt::Result {
        out.write_str(self.class.prefix())?;
        out.write_str(itoa::Buffer::new().format(self.number))
    }
}

impl<'a> Atom<'a> {
    #[inline]
    pub fn parse(text: &'a str) -> Self {
        let (class, digits) = match text.as_bytes() {
            [b'%', b'p', digits @ ..] => (Class::Predicate, digits),
            [b'%', b'r', b's', digits @ ..] => (Class::B16, digits),
            [b'%', b'r', b'd', digits @ ..] => (Class::B64, digits),
            [b'%', b'r', b'q', digits @ ..] => (Class::B128, digits),
            [b'%', b'r', digits @ ..] => (Class::B32, digits),
            _ => return Self::other_than_register(text),
        };
        let number = text[text.len() - digits.len()..].parse();
        number.map_or(Self::Name(text), |number| Self::Register(Register { class, number }))
    }

    fn other_than_register(text: &'a str) -> Self {
        let number = || {
            let size = text.trim_start_matches('-').trim_end_matches('U');
            let size = match size.split_at_checked(2) {
                Some(("0x", digits)) => u64::from_str_radix(digits, 16),
                Some(("0f" | "0d", _)) => return u64::from_str_radix(&text[2..], 16).ok(),
                _ => u64::from_str_radix(size, if size.starts_with('0') { 8 } else { 10 }),
            };
            size.ok().map(|size| if text.starts_with('-') { size.wrapping_neg() } else { size })
        };
        number().map_or(Self::Name(text), Self::Constant)
    }
}

impl<'a> Statement<'a> {
    /// The operands of `op`, if this is that instruction.
    pub fn operands_as(&self, op: &Operation, target: &Target) -> Option<&[Atom<'a>]> {
        let ((name, atoms), (_, spelled)) = (named(self.mnemonic, &self.atoms), spelling(op, target)?);
        (name.strip_prefix(prefix(spelled)) == Some(&spelled.mnemonic) && fits(op, atoms)).then_some(atoms)
    }

    /// Reads an instruction without its `;`.
    pub fn parse(text: &'a str) -> Self {
        let mut statement = Self { guard: None, mnemonic: "", atoms: Vec::with_capacity(6) };
        statement.read(text);
        statement
    }

    /// The same in the place of this one, whose room is used again.
    pub fn read(&mut self, text: &'a str) {
        let word = |text: &'a str| {
            let text = text.trim_ascii();
            text.split_at(text.bytes().position(|byte| matches!(byte, b' ' | b'\t' | b'\n')).unwrap_or(text.len()))
        };
        let ((mut mnemonic, mut rest), mut guard) = (word(text), None);
        if let Some(predicate) = mnemonic.strip_prefix('@') {
            guard = Some((Atom::parse(predicate.trim_start_matches('!')), !predicate.starts_with('!')));
            (mnemonic, rest) = word(rest);
        }
        let (atoms, mut start, mut has_offset) = (&mut self.atoms, 0, false);
        atoms.clear();
        for (position, byte) in rest.bytes().enumerate().filter(|(_, byte)| SEPARATES[usize::from(*byte)]) {
            if start < position {
                atoms.push(Atom::parse(&rest[start..position]));
            }
            if byte == b']' && !has_offset {
                atoms.push(Atom::Constant(0));
            }
            (start, has_offset) = (position + 1, byte == b'+' || has_offset && byte != b']');
        }
        if start < rest.len() {
            atoms.push(Atom::parse(&rest[start..]));
        }
        self.guard = guard;
        self.mnemonic = mnemonic;
    }
}

impl Instructions {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let mut table: FxHashMap<String, SmallVec<_>> = FxHashMap::default();
        for op in definitions.signatures().into_iter().filter_map(|signature| signature.instruction()) {
            if let Some((_, spelled)) = spelling(&op, target) {
                table.entry([prefix(spelled), &spelled.mnemonic].concat()).or_default().push(op.clone());
            }
        }
        Self(table)
    }

    pub fn named(&self, mnemonic: &str) -> &[Arc<Operation>] {
        self.0.get(mnemonic).map_or(&[], |ops| ops)
    }
}

/// The mnemonic, or the special register that is read; and the other operands.
fn named<'s, 'a>(mnemonic: &'a str, atoms: &'s [Atom<'a>]) -> (&'a str, &'s [Atom<'a>]) {
    match atoms {
        [_, Atom::Name(special)] if mnemonic == "mov.u32" && special.starts_with('%') => (special, &atoms[..1]),
        _ => (mnemonic, atoms),
    }
}

fn prefix(spelled: &Spelling) -> &'static str {
    if layout(spelled) == Layout::Special { "%" } else { "" }
}

fn fits(op: &Operation, atoms: &[Atom<'_>]) -> bool {
    let results = result_count(op);
    let fits = |position: usize, atom: &Atom<'_>, (ty, bank): (Type, Bank)| match atom {
        Atom::Register(register) => register.class == Class::of_operand(ty) && bank != Bank::Immediate,
        Atom::Constant(_) => position >= results,
        Atom::Name(_) => position >= results && ty == Type::I64,
    };
    let mut atoms = atoms.iter().enumerate();
    slots(op).all(|slot| atoms.next().is_some_and(|(position, atom)| fits(position, atom, slot))) && atoms.len() == 0
}
