//! Barriers and fences. Neither is modelled for `check`, which knows one thread.

use super::Parsed;
use super::body::{Body, Operand};
use super::lexer::Kind;
use crate::types::Space;

impl Body<'_> {
    /// One `barrier` on each address space that threads share, side by side and local memory last.
    pub fn barrier(&mut self) -> Parsed<()> {
        for space in [Space::Flat, Space::Global, Space::Local] {
            let memory = *self.memory(space);
            *self.memory(space) = self.op("barrier", &[memory])?;
        }
        Ok(())
    }

    /// Without atomics a fence matters only beside a barrier, which orders everything itself. A function's caller may
    /// have atomics; the waits on entry and return then serve within the work-group, which shares its cache.
    pub fn fence(&mut self) -> Parsed<Operand> {
        let mut scope = "".into();
        if self.cursor.eat("syncscope") {
            self.cursor.expect("(")?;
            scope = self.cursor.name(Kind::Text, "the name of a scope")?;
            self.cursor.expect(")")?;
        }
        if !self.is_kernel && !matches!(scope.trim_end_matches("-one-as"), "workgroup" | "wavefront" | "singlethread") {
            return Err(self.unsupported("a `fence` beyond the work-group, outside a kernel,"));
        }
        if !["acquire", "release", "acq_rel", "seq_cst"].iter().any(|ordering| self.cursor.eat(ordering)) {
            return Err(self.cursor.expected("an ordering, such as `acquire`"));
        }
        self.note_unmodelled("`fence`".to_string());
        Ok(Operand::void())
    }
}
