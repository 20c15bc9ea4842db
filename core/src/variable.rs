//! Variables. Each is a symbol in a state space, whose address only the loader knows.

use crate::function::{Area, Binding};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StateSpace {
    Global,
    Shared,
    Const,
    Local,
}

#[derive(Debug)]
pub struct Variable {
    /// Empty for an `alloca`.
    pub name: String,
    pub space: StateSpace,
    pub area: Area,
    pub binding: Binding,
    /// Nothing writes it, not even the host.
    pub is_constant: bool,
    /// What it starts with, up to the last byte that is not zero. Addresses count as zeros.
    pub bytes: Vec<u8>,
    pub addresses: Vec<StoredAddress>,
}

/// Eight bytes of a variable that start as the address of another.
#[derive(Debug)]
pub struct StoredAddress {
    pub offset: u64,
    pub target: Arc<Variable>,
    pub addend: i64,
    pub is_generic: bool,
}

impl Variable {
    /// What an `alloca` makes.
    pub fn on_stack(area: Area) -> Self {
        Self {
            name: String::new(),
            space: StateSpace::Local,
            area,
            binding: Binding::Local,
            is_constant: false,
            bytes: Vec::new(),
            addresses: Vec::new(),
        }
    }
}

impl StateSpace {
    pub const ALL: [Self; 4] = [Self::Global, Self::Shared, Self::Const, Self::Local];

    pub fn name(self) -> &'static str {
        ["global", "shared", "const", "local"][self as usize]
    }
}
