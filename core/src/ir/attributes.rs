//! Attributes of parameters, results, calls and functions.
//!
//! Each is understood, harmless, or recorded as `unmodelled`: one that adds undefined behaviour or freedom which the
//! graph lacks. Dropping those is right for compiling, and rules out a verdict on refinement.

use super::Parsed;
use super::cursor::{Cursor, unquote};
use super::lexer::Kind;
use super::module::Context;
use super::shape::Shape;
use crate::function::{Extension, Origin, Slot};
use crate::mode::{Denormals, FloatMode};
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
    fn restrict(&mut self, word: &str) {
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
}

impl ValueAttributes {
    pub fn is_by_value(&self) -> bool {
        self.passing.as_deref() == Some("byval")
    }

    pub fn slot(&self, shape: Shape) -> Slot {
        Slot {
            extension: self.extension,
            noundef: self.noundef,
            passing: self.passing.clone(),
            pointee_alignment: self.alignment.unwrap_or(1),
            ..Slot::plain(shape)
        }
    }
}

/// The attributes, after `nvvm.`, and annotations that tune a kernel, each with its directive in PTX.
pub const DIRECTIVES: [(&str, &str); 6] = [
    ("maxntid", "maxntid"),
    ("reqntid", "reqntid"),
    ("minctasm", "minnctapersm"),
    ("maxnreg", "maxnreg"),
    ("cluster_dim", "reqnctapercluster"),
    ("maxclusterrank", "maxclusterrank"),
];

#[rustfmt::skip]
const CLASSES: [(&str, u32); 16] = [
    ("snan", 1), ("qnan", 2), ("ninf", 4), ("nnorm", 8), ("nsub", 0x10), ("nzero", 0x20), ("pzero", 0x40),
    ("psub", 0x80), ("pnorm", 0x100), ("pinf", 0x200), ("nan", NAN_CLASSES), ("inf", INFINITE_CLASSES),
    ("norm", 0x108), ("sub", 0x90), ("zero", 0x60), ("all", 0x3ff),
];
pub const NAN_CLASSES: u32 = 3;
pub const INFINITE_CLASSES: u32 = 0x204;

#[rustfmt::skip]
const PASSING: [&str; 10] = [
    "inreg", "byval", "byref", "sret", "inalloca", "preallocated", "nest", "swiftself", "swiftasync", "swifterror",
];

#[rustfmt::skip]
const UNMODELLED: [&str; 11] = [
    "dereferenceable", "dereferenceable_or_null", "noalias", "writable", "initializes", "dead_on_unwind",
    "dead_on_return", "allocalign", "allocptr", "alignstack", "elementtype",
];

/// Function attributes that make some executions undefined or allow other results.
#[rustfmt::skip]
const UNMODELLED_ON_FUNCTIONS: [&str; 8] = [
    "noreturn", "speculatable", "nocreateundeforpoison", "no-nans-fp-math", "no-infs-fp-math",
    "no-signed-zeros-fp-math", "unsafe-fp-math", "approx-func-fp-math",
];

/// The attributes of a function or a call.
#[derive(Default)]
pub struct FunctionAttributes {
    all_denormals: Option<Denormals>,
    single_denormals: Option<Denormals>,
    ieee_off: bool,
    clamp_off: bool,
    pub group_size: Option<u32>,
    pub directives: Vec<(&'static str, Vec<u32>)>,
    pub ptx_version: u32,
    pub unmodelled: Option<String>,
    /// What may be done through the pointer parameters.
    pub allowed: Effects,
}

impl FunctionAttributes {
    pub fn mode(&self) -> FloatMode {
        let other = self.all_denormals.unwrap_or_default();
        FloatMode {
            single: self.single_denormals.unwrap_or(other),
            other,
            ieee: !self.ieee_off,
            clamp: !self.clamp_off,
            any_nan_payload: false,
        }
    }
}

impl Cursor<'_> {
    /// Reads one attribute of a value, if one comes next.
    pub fn value_attribute(&mut self, into: &mut ValueAttributes) -> Parsed<bool> {
        let (word, origin) = (self.peek(), self.origin());
        let mut next = self.ahead(1);
        match word {
            "zeroext" => into.extension = Extension::Zero,
            "signext" => into.extension = Extension::Sign,
            "noundef" => into.noundef = true,
            "immarg" | "noext" | "nofree" => {}
            "returned" => into.returned = true,
            "nonnull" => into.nonnull = true,
            "align" => {
                let is_bracketed = next.eat("(");
                into.alignment = Some(next.number()?).filter(|alignment| alignment.is_power_of_two());
                if into.alignment.is_none() || is_bracketed && !next.eat(")") {
                    return Err(self.malformed("an alignment is a power of two"));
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
                next.skip();
                let low = next.integer()?;
                next.expect(",")?;
                into.range = Some((low, next.integer()?));
                next.expect(")")?;
            }
            "nofpclass" => {
                next.expect("(")?;
                while !next.eat(")") {
                    let named = CLASSES.iter().find(|(name, _)| *name == next.peek()).map(|(_, classes)| *classes);
                    let classes = named.or(next.peek().parse().ok()).ok_or_else(|| next.expected("a float class"))?;
                    into.excluded_classes |= classes;
                    next.advance();
                }
            }
            _ if self.kind() == Kind::Text => {
                if next.eat("=") {
                    next.advance();
                }
            }
            _ if PASSING.contains(&word) || UNMODELLED.contains(&word) => {
                if PASSING.contains(&word) {
                    into.passing = Some(word.to_string());
                }
                into.noalias |= word == "noalias";
                if word != "inreg" {
                    into.unmodelled.get_or_insert_with(|| (format!("the attribute `{word}`"), origin));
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

    /// Reads one attribute of a function or call, or a whole group.
    pub fn function_attribute(&mut self, context: &Context<'_>, into: &mut FunctionAttributes) -> Parsed<()> {
        if self.kind() != Kind::Hash {
            return self.plain_function_attribute(into);
        }
        // LLVM reads a group that is never defined as empty.
        if let Some(start) = context.attribute_groups.get(self.advance()) {
            let mut group = context.outline.moved_to(*start + 1);
            while group.kind() != Kind::Close {
                group.plain_function_attribute(into).map_err(|fault| match fault {
                    super::Fault::Unsupported(found) => self.unsupported(found.construct),
                    malformed => malformed,
                })?;
            }
        }
        Ok(())
    }

    fn plain_function_attribute(&mut self, into: &mut FunctionAttributes) -> Parsed<()> {
        let name = unquote(self.peek());
        self.skip();
        let value = if self.eat("=") && self.kind() != Kind::Close { unquote(self.advance()) } else { "".into() };
        let denormals = || {
            let denormals = Denormals::from_attribute(&value);
            denormals.ok_or_else(|| self.unsupported(format!("the denormal mode `{value}`"))).map(Some)
        };
        match &*name {
            "denormal-fp-math" => into.all_denormals = denormals()?,
            "denormal-fp-math-f32" => into.single_denormals = denormals()?,
            "amdgpu-flat-work-group-size" => {
                into.group_size = value.split_once(',').and_then(|(_, most)| most.trim().parse().ok());
            }
            "target-features" => {
                let versions = value.split(',').filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok());
                into.ptx_version = versions.max().unwrap_or(0);
            }
            name if let Some((_, directive)) =
                DIRECTIVES.iter().find(|it| name.strip_prefix("nvvm.") == Some(it.0)) =>
            {
                let numbers = value.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<u32>>>();
                let refusal = || self.unsupported(format!("the attribute `{name}` with the value `{value}`"));
                into.directives.push((directive, numbers.filter(|numbers| numbers.len() <= 3).ok_or_else(refusal)?));
            }
            "amdgpu-ieee" => into.ieee_off = value == "false",
            "amdgpu-dx10-clamp" => into.clamp_off = value == "false",
            "strictfp" | "denormal_fpenv" | "naked" | "prefix" | "prologue" => {
                return Err(self.unsupported(format!("the attribute `{name}`")));
            }
            name if UNMODELLED_ON_FUNCTIONS.contains(&name) && value != "false" => {
                into.unmodelled = Some(format!("the attribute `{name}`"));
            }
            name @ ("readnone" | "readonly" | "writeonly" | "inaccessiblememonly") => into.allowed.restrict(name),
            "memory" => {
                // The entry for `argmem`, else the one for no location in particular.
                let (mut entry, mut kind) = (self.ahead(1), "none");
                while !matches!(entry.kind(), Kind::Close | Kind::End) {
                    let location = (entry.kind() == Kind::Label).then(|| entry.advance());
                    let word = entry.advance();
                    kind = if location.is_none_or(|location| location == "argmem:") { word } else { kind };
                    entry.eat(",");
                }
                into.allowed.restrict(kind);
            }
            _ => {}
        }
        if self.peek() == "(" {
            self.skip();
        }
        Ok(())
    }
}
