//! The opcodes of the two kinds of target: those whose values are words, and those whose values are lanes.

use super::function::Opcode;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::spelling::Role;
use truelow_semantics::instruction::ResultModifiers;
use truelow_semantics::x86::form::Form;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum WordOpcode<'a> {
    /// It has a source for each of the operation's parameters, and a result for each of its results.
    Defined(&'a Arc<Operation>, ResultModifiers),
    /// Taken if its one source is set.
    Branch,
    /// The effect that ends its block, which the target writes from a table.
    Effect,
}

/// Whether an instruction has AVX-512's write mask, and what becomes of the other lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WriteMask {
    None,
    Zeroing,
    Merging,
}

/// Its sources are those of the form. Then come the mask and the value that it merges with, or memory.
#[derive(Clone)]
pub struct LaneOpcode {
    pub form: Arc<Form>,
    pub mask: WriteMask,
    /// It has no result, and is taken where the form, a `setCC`, would give 1.
    pub is_branch: bool,
    /// Something reads the lanes that a scalar instruction takes from a source, so that must stay in its place.
    pub keeps_upper_lanes: bool,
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

impl LaneOpcode {
    pub fn plain(form: &Arc<Form>) -> Self {
        Self { form: form.clone(), mask: WriteMask::None, is_branch: false, keeps_upper_lanes: false }
    }
}

/// What reads its result does not make an instruction another.
impl PartialEq for LaneOpcode {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.form, &other.form) && self.mask == other.mask && self.is_branch == other.is_branch
    }
}

impl Eq for LaneOpcode {}

impl Hash for LaneOpcode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(Arc::as_ptr(&self.form), state);
    }
}

impl Opcode for LaneOpcode {
    fn name(&self) -> &str {
        &self.form.mnemonic
    }
}
