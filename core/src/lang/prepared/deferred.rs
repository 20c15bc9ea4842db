//! A formula that is read when it is first needed. Compiling matches many operations, and evaluates few.

use super::codec::{Reader, Stored, Writer};
use crate::operation::Formula;
use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

pub struct Deferred {
    formula: OnceLock<Formula>,
    stored: &'static [u8],
}

impl From<Formula> for Deferred {
    fn from(formula: Formula) -> Self {
        Self { formula: formula.into(), stored: &[] }
    }
}

impl Deref for Deferred {
    type Target = Formula;

    #[inline]
    fn deref(&self) -> &Formula {
        self.formula.get_or_init(|| Reader { rest: self.stored, text: "", definitions: None }.take())
    }
}

impl fmt::Debug for Deferred {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Formula::fmt(self, out)
    }
}

impl Stored for Deferred {
    fn put(&self, writer: &mut Writer<'_>) {
        let mut own = Writer { bytes: Vec::new(), definitions: writer.definitions };
        own.put::<Formula>(self);
        writer.put_bytes(&own.bytes);
    }

    fn take(reader: &mut Reader<'_>) -> Self {
        Self { formula: OnceLock::new(), stored: reader.bytes() }
    }
}
