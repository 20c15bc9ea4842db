//! Reads LLVM IR text, as LLVM 14 to 22 write it, into [`Function`]s.
//!
//! Malformed text is an error for the whole file. Well-formed text that truelow gives no meaning to makes only
//! its own function [`Unsupported`]. Vectors and aggregates become lists of scalars, and pointers integers.

mod accesses;
mod atomics;
mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod instructions;
mod invocations;
mod lanes;
mod layout;
mod lexer;
mod loops;
mod module;
mod nvvm;
mod objects;
mod pointers;
mod recipes;
mod reductions;
mod shape;
mod threads;
mod transfers;
mod variables;
mod windows;

pub use layout::nvptx_slot;
pub use module::{Unread, read_each, read_module, read_program};
pub use shape::Shape;

use crate::function::{Function, Origin};
use crate::source::{Diagnostic, Span};
use crate::variable::Variable;
use std::sync::Arc;

pub struct Module {
    pub triple: Option<String>,
    pub functions: Vec<Entry>,
    /// In a program for NVPTX: the variables that it defines for others to see, or the name of each that cannot be
    /// read.
    pub variables: Vec<Result<Arc<Variable>, (String, Unsupported)>>,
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
    fn into_unsupported(self, source: &Arc<crate::source::Source>) -> Result<Unsupported, Diagnostic> {
        match self {
            Self::Malformed(span, message) => Err(source.error(span, message)),
            Self::Unsupported(unsupported) => Ok(unsupported),
        }
    }
}
