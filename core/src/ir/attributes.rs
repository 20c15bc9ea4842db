//! Attributes of parameters, arguments and results. `treatment` lists them all.

use super::cursor::{Cursor, unquote};
use super::fault::Parsed;
use super::lexer::Kind;
use super::shape::Shape;
use super::treatment::{OF_VALUES, Treatment, listed};
use crate::function::{Extension, Origin, Parameter};
use num_bigint::BigInt;

/// A set of things done with a pointer. The default is all of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Effects(u8);

impl Effects {
    pub const NONE: Self = Self(0);
    pub const READ: Self = Self(1);
    pub const WRITE: Self = Self(2);
    /// The address itself is looked at.
    pub const CAPTURE: Self = Self(4);

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn covers(self, other: Self) -> bool {
        self.with(other) == self
    }

    /// Takes away what an attribute, or an access kind of `memory(...)`, forbids.
    pub fn restrict(&mut self, word: &str) {
        self.0 &= !match word {
            "readonly" | "read" => Self::WRITE,
            "writeonly" | "write" => Self::READ,
            "nocapture" | "captures" => Self::CAPTURE,
            "readwrite" => Self::NONE,
            _ => Self::READ.with(Self::WRITE),
        }
        .0;
    }
}

impl Default for Effects {
    fn default() -> Self {
        Self::READ.with(Self::WRITE).with(Self::CAPTURE)
    }
}

/// The attributes of one value.
#[derive(Clone, Default)]
pub struct ValueAttributes {
    pub extension: Extension,
    pub noundef: bool,
    /// Outside `[low, high)`, which may wrap, the value is poison.
    pub range: Option<(BigInt, BigInt)>,
    /// In these classes, numbered as for `llvm.is.fpclass`, the value is poison.
    pub excluded_classes: u32,
    pub nonnull: bool,
    pub noalias: bool,
    pub alignment: Option<u64>,
    /// What may be done through a pointer parameter.
    pub allowed: Effects,
    /// The function must return this parameter.
    pub returned: bool,
    pub passing: Option<String>,
    /// Where the type of `byref` or `byval` is written.
    pub referent: Option<usize>,
    pub unmodelled: Option<(String, Origin)>,
    /// Something but `noalias` and `byval` is.
    pub has_other_promise: bool,
}

impl ValueAttributes {
    /// Whether it says more than what a value is.
    pub fn has_promise(&self) -> bool {
        self.returned || self.noalias || self.unmodelled.is_some() || self.allowed != Effects::default()
    }

    pub fn is_by_value(&self) -> bool {
        self.passing.as_deref() == Some("byval")
    }

    pub fn parameter(&self, shape: Shape) -> Parameter {
        Parameter {
            extension: self.extension,
            noundef: self.noundef,
            passing: self.passing.clone(),
            pointee_alignment: self.alignment.unwrap_or(1),
            own_access: self.noalias.then(|| [Effects::READ, Effects::WRITE].map(|it| self.allowed.covers(it))),
            ..Parameter::plain(shape)
        }
    }
}

#[rustfmt::skip]
const CLASSES: [(&str, u32); 16] = [
    ("snan", 1), ("qnan", 2), ("ninf", 4), ("nnorm", 8), ("nsub", 0x10), ("nzero", 0x20), ("pzero", 0x40),
    ("psub", 0x80), ("pnorm", 0x100), ("pinf", 0x200), ("nan", NAN_CLASSES), ("inf", INFINITE_CLASSES),
    ("norm", 0x108), ("sub", 0x90), ("zero", 0x60), ("all", 0x3ff),
];
pub const NAN_CLASSES: u32 = 3;
pub const INFINITE_CLASSES: u32 = 0x204;

#[rustfmt::skip]
const PASSING: [&str; 11] = [
    "inreg", "byval", "byref", "sret", "inalloca", "preallocated", "nest", "swiftself", "swiftasync", "swifterror",
    "alignstack",
];

impl Cursor<'_> {
    /// Reads one attribute of a value, if one comes next. Of two with one name LLVM keeps the later.
    pub fn value_attribute(&mut self, into: &mut ValueAttributes) -> Parsed<bool> {
        if !matches!(self.kind(), Kind::Word | Kind::Text) {
            return Ok(false);
        }
        let (word, origin) = (self.peek(), self.origin());
        let mut next = self.ahead(1);
        match word {
            "zeroext" => into.extension = Extension::Zero,
            "signext" => into.extension = Extension::Sign,
            "noundef" => into.noundef = true,
            "returned" => into.returned = true,
            "nonnull" => into.nonnull = true,
            "align" => {
                let is_bracketed = next.eat("(");
                into.alignment = Some(next.power_of_two()?);
                if is_bracketed {
                    next.expect(")")?;
                }
            }
            "readonly" | "writeonly" | "readnone" | "nocapture" | "captures" => {
                into.allowed.restrict(word);
                if word == "captures" {
                    next.skip();
                }
            }
            "range" => {
                next.expect("(")?;
                next.skip_type()?;
                let low = next.integer()?;
                next.expect(",")?;
                into.range = Some((low, next.integer()?));
                next.expect(")")?;
            }
            "nofpclass" => {
                next.expect("(")?;
                into.excluded_classes = 0;
                while !next.eat(")") {
                    let named = CLASSES.iter().find(|(name, _)| *name == next.peek()).map(|(_, classes)| *classes);
                    let classes = named.or(next.peek().parse().ok()).ok_or_else(|| next.expected("a float class"))?;
                    into.excluded_classes |= classes;
                    next.pass();
                }
            }
            _ if self.kind() == Kind::Text => {
                let construct = format!("the attribute `{}`", unquote(word));
                if self.vocabulary.string_of_value(&unquote(word)) != Treatment::Promise {
                    return Err(next.unsupported(construct));
                }
                into.unmodelled.get_or_insert((construct, origin));
                into.has_other_promise = true;
                if next.eat("=") {
                    next.name(Kind::Text, "the attribute's value")?;
                }
            }
            _ if let Some(treatment) = listed(OF_VALUES, word) => {
                if PASSING.contains(&word) {
                    // Nothing may hide behind an attribute that a convention knows.
                    let both = into.passing.take().map(|earlier| format!("{earlier} {word}"));
                    into.passing = Some(both.unwrap_or_else(|| word.to_string()));
                }
                into.noalias |= word == "noalias";
                if treatment == Treatment::Promise {
                    into.unmodelled.get_or_insert_with(|| ("the attribute `".to_string() + word + "`", origin));
                    into.has_other_promise |= !matches!(word, "noalias" | "byval");
                }
                if next.peek() == "(" {
                    if matches!(word, "byref" | "byval") {
                        into.referent = Some(next.position + 1);
                    }
                    next.skip();
                }
            }
            _ => return Ok(false),
        }
        *self = next;
        Ok(true)
    }

    pub fn value_attributes(&mut self) -> Parsed<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        while self.value_attribute(&mut attributes)? {}
        Ok(attributes)
    }
}
