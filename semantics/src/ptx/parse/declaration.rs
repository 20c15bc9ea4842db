//! PTX's types, and its declarations of variables and parameters.

use super::lexer::Cursor;
use crate::code::Unsupported;
use std::fmt;
use truelow_core::function::Area;

/// The most bytes that a variable may have, and the most to which it may be aligned.
const LARGEST_VARIABLE: u64 = 1 << 48;
const LARGEST_ALIGNMENT: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
    /// A format that only untyped registers are taken to hold, such as `bf16` or `f16x2`.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    pub bits: u32,
}

/// A variable or a parameter, without its state space.
#[derive(Clone, Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub element: Scalar,
    /// The number of elements of an array. It is 0 where it is left open.
    pub length: Option<u64>,
    pub alignment: u64,
}

impl Scalar {
    /// What stands for a texture, a sampler or a surface.
    pub const HANDLE: Self = Self { class: Class::Other, bits: 64 };

    /// The type that a word of a mnemonic names.
    pub fn named(word: &str) -> Option<Self> {
        let (class, bits) = match word {
            "pred" => (Class::Predicate, 1),
            "bf16" => (Class::Other, 16),
            "f16x2" | "bf16x2" | "u16x2" | "s16x2" => (Class::Other, 32),
            "b8" | "b16" | "b32" | "b64" | "b128" => (Class::Bits, word[1..].parse().ok()?),
            "u8" | "u16" | "u32" | "u64" => (Class::Unsigned, word[1..].parse().ok()?),
            "s8" | "s16" | "s32" | "s64" => (Class::Signed, word[1..].parse().ok()?),
            "f16" | "f32" | "f64" => (Class::Float, word[1..].parse().ok()?),
            _ => return None,
        };
        Some(Self { class, bits })
    }

    /// Reads the type of a declaration.
    pub fn read(cursor: &mut Cursor<'_, '_>) -> Result<Self, Unsupported> {
        let named = cursor.peek().text.strip_prefix('.').and_then(Self::named);
        let Some(scalar) = named.filter(|it| it.class != Class::Other) else { return cursor.expected("a type") };
        cursor.advance();
        Ok(scalar)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class, Class::Bits | Class::Unsigned | Class::Signed)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class {
            Class::Predicate => out.write_str(".pred"),
            Class::Bits | Class::Other => write!(out, ".b{}", self.bits),
            Class::Unsigned => write!(out, ".u{}", self.bits),
            Class::Signed => write!(out, ".s{}", self.bits),
            Class::Float => write!(out, ".f{}", self.bits),
        }
    }
}

/// Reads `.align N`, if it is there.
pub fn alignment(cursor: &mut Cursor<'_, '_>) -> Result<Option<u64>, Unsupported> {
    if !cursor.eat(".align") {
        return Ok(None);
    }
    let alignment = cursor.number(LARGEST_ALIGNMENT)?;
    if !alignment.is_power_of_two() {
        return cursor.refuse("an alignment that is no power of two");
    }
    Ok(Some(alignment))
}

impl<'a> Variable<'a> {
    /// Reads `.align N .type name[length]`.
    pub fn read(cursor: &mut Cursor<'_, 'a>) -> Result<Self, Unsupported> {
        let alignment = alignment(cursor)?;
        let element = Scalar::read(cursor)?;
        Self::read_name(cursor, element, alignment)
    }

    /// Reads `name[length]`.
    pub fn read_name(
        cursor: &mut Cursor<'_, 'a>,
        element: Scalar,
        alignment: Option<u64>,
    ) -> Result<Self, Unsupported> {
        if element.class == Class::Predicate {
            return cursor.refuse("a predicate in memory");
        }
        let (name, bytes) = (cursor.identifier()?, u64::from(element.bits / 8));
        let mut length = None;
        if cursor.eat("[") {
            length = Some(if cursor.peek().text == "]" { 0 } else { cursor.number(LARGEST_VARIABLE / bytes)? });
            cursor.expect("]")?;
        }
        Ok(Self { name, element, length, alignment: alignment.unwrap_or(bytes) })
    }

    pub fn area(&self) -> Area {
        Area { size: self.length.unwrap_or(1) * u64::from(self.element.bits / 8), alignment: self.alignment }
    }

    /// Whether the two differ only in their names.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.element, self.length, self.alignment) == (other.element, other.length, other.alignment)
    }

    /// Its declaration under another name.
    pub fn printed(&self, name: &str) -> String {
        let length = self.length.map(|length| format!("[{length}]")).unwrap_or_default();
        format!(".align {} {} {name}{length}", self.alignment, self.element)
    }
}
