//! Reads LLVM IR text, as LLVM 14 to 22 write it, into [`Function`]s.
//!
//! Malformed text is an error for the whole file. Well-formed text that truelow gives no meaning to makes only
//! its own function [`Unsupported`]. Vectors and aggregates become lists of scalars, and pointers integers.

mod accesses;
mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod instructions;
mod lanes;
mod layout;
mod module;
mod objects;
mod pointers;
mod shape;
mod threads;
mod transfers;

pub use module::read_module;
pub use shape::Shape;

use crate::function::{Function, Origin};
use crate::source::{Diagnostic, Span};

pub struct Module {
    pub triple: Option<String>,
    pub functions: Vec<Entry>,
}

/// A function definition.
pub struct Entry {
    pub name: String,
    pub origin: Origin,
    pub function: Result<Function, Unsupported>,
}

/// A construct that truelow gives no meaning to.
#[derive(Clone, Debug)]
pub struct Unsupported {
    pub construct: String,
    pub line: u32,
}

impl std::fmt::Display for Unsupported {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "line {}: {} is not supported", self.line, self.construct)
    }
}

enum Fault {
    Malformed(Span, String),
    Unsupported(Unsupported),
}

type Parsed<T> = Result<T, Fault>;

impl Fault {
    fn into_unsupported(self, source: &std::sync::Arc<crate::source::Source>) -> Result<Unsupported, Diagnostic> {
        match self {
            Self::Malformed(span, message) => Err(source.error(span, message)),
            Self::Unsupported(unsupported) => Ok(unsupported),
        }
    }
}
