//! Attributes of parameters, results, calls and functions.
//!
//! Each is understood, harmless, or recorded as `unmodelled`: one that adds undefined behaviour or freedom which the
//! graph lacks. Dropping those is right for compiling, and rules out a verdict on refinement.

use super::Parsed;
use super::cursor::{Cursor, Kind, unquote};
use super::module::Context;
use crate::function::{Extension, Origin};
use crate::mode::{Denormals, FloatMode};
use num_bigint::BigInt;

/// The attributes of one value.
#[derive(Clone, Default)]
pub struct ValueAttributes {
    pub extension: Extension,
    pub noundef: bool,
    /// Outside `[low, high)`, which may wrap, the value is poison.
    pub range: Option<(BigInt, BigInt)>,
    /// In these classes, numbered as for `llvm.is.fpclass`, the value is poison.
    pub excluded_classes: u32,
    pub passing: Option<String>,
    pub unmodelled: Option<(String, Origin)>,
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
const PASSING: [&str; 10] = [
    "inreg", "byval", "byref", "sret", "inalloca", "preallocated", "nest", "swiftself", "swiftasync", "swifterror",
];

#[rustfmt::skip]
const UNMODELLED: [&str; 20] = [
    "returned", "nonnull", "align", "dereferenceable", "dereferenceable_or_null", "noalias", "nocapture", "captures",
    "readonly", "writeonly", "readnone", "writable", "initializes", "dead_on_unwind", "dead_on_return", "nofree",
    "allocalign", "allocptr", "alignstack", "elementtype",
];

/// Function attributes that make some executions undefined or allow other results.
#[rustfmt::skip]
const UNMODELLED_ON_FUNCTIONS: [&str; 8] = [
    "noreturn", "speculatable", "nocreateundeforpoison", "no-nans-fp-math", "no-infs-fp-math",
    "no-signed-zeros-fp-math", "unsafe-fp-math", "approx-func-fp-math",
];

/// Function attributes that restrict which memory may be touched.
const MEMORY_EFFECTS: [&str; 7] = [
    "memory",
    "readnone",
    "readonly",
    "writeonly",
    "argmemonly",
    "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly",
];

/// The attributes of a function or a call.
#[derive(Default)]
pub struct FunctionAttributes {
    all_denormals: Option<Denormals>,
    single_denormals: Option<Denormals>,
    ieee_off: bool,
    clamp_off: bool,
    pub unmodelled: Option<String>,
    pub memory_effects: Option<String>,
}

impl FunctionAttributes {
    pub fn mode(&self) -> FloatMode {
        let other = self.all_denormals.unwrap_or_default();
        FloatMode {
            single: self.single_denormals.unwrap_or(other),
            other,
            ieee: !self.ieee_off,
            clamp: !self.clamp_off,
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
            "immarg" | "noext" => {}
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
                if word != "inreg" {
                    into.unmodelled.get_or_insert_with(|| (format!("the attribute `{word}`"), origin));
                }
                if next.peek() == "(" || word == "align" {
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
            let mut group = self.moved_to(*start + 1);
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
            "amdgpu-ieee" => into.ieee_off = value == "false",
            "amdgpu-dx10-clamp" => into.clamp_off = value == "false",
            "strictfp" | "denormal_fpenv" | "naked" | "prefix" | "prologue" => {
                return Err(self.unsupported(format!("the attribute `{name}`")));
            }
            name if UNMODELLED_ON_FUNCTIONS.contains(&name) && value != "false" => {
                into.unmodelled = Some(format!("the attribute `{name}`"));
            }
            name if MEMORY_EFFECTS.contains(&name) => into.memory_effects = Some(format!("the attribute `{name}`")),
            _ => {}
        }
        if self.peek() == "(" {
            self.skip();
        }
        Ok(())
    }
}
