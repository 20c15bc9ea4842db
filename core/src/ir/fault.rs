//! Why reading stops: the text is malformed, or has a construct that truelow gives no meaning to.

use crate::source::{Diagnostic, Source, Span};
use std::sync::Arc;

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

pub enum Fault {
    Malformed(Span, String),
    Unsupported(Unsupported),
}

pub type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub fn into_unsupported(self, source: &Arc<Source>) -> Result<Unsupported, Diagnostic> {
        match self {
            Self::Malformed(span, message) => Err(source.error(span, message)),
            Self::Unsupported(unsupported) => Ok(unsupported),
        }
    }
}
