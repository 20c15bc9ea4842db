//! The opcodes of the targets whose values are words.

use super::function::Opcode;

use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::spelling::Role;
use truelow_semantics::instruction::ResultModifiers;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum WordOpcode<'a> {
    /// It has a source for each of the operation's parameters, and a result for each of its results.
    Defined(&'a Arc<Operation>, ResultModifiers),
    /// Taken if its one source is set.
    Branch,
    /// The effect that ends its block, which the target writes from a table.
    Effect,
}

impl<'a> WordOpcode<'a> {
    pub fn operation(self) -> Option<&'a Arc<Operation>> {
        if let Self::Defined(op, _) = self { Some(op) } else { None }
    }
}

impl Opcode for WordOpcode<'_> {
    fn name(&self) -> &str {
        match self {
            Self::Defined(op, _) => &op.name,
            Self::Branch => "branch",
            Self::Effect => "effect",
        }
    }

    fn role(&self) -> Role {
        self.operation().map_or(Role::Plain, |op| op.role())
    }
}
