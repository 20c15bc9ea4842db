//! The names that a builder gives out. Each knows its builder, so that another one can refuse it.

use super::error::Error;
use super::ty::Ty;
use std::sync::atomic::{AtomicU64, Ordering};

/// One builder, of a module or of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    owner: Owner,
    index: usize,
}

impl Owner {
    pub fn fresh() -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        Self(OWNERS.fetch_add(1, Ordering::Relaxed))
    }

    pub fn handle(self, index: usize) -> Handle {
        Handle { owner: self, index }
    }

    pub fn index(self, handle: Handle, what: &'static str) -> Result<usize, Error> {
        if handle.owner == self { Ok(handle.index) } else { Err(Error::Foreign(what)) }
    }
}

/// A function or a piece of data of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub(super) Handle);

/// A basic block of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) Handle);

/// A mutable variable of one function. It has no address, and lives in registers where they suffice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub(super) Handle);

/// A value of one function. It may be used wherever every path has passed its definition; a constant, anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub(super) handle: Handle,
    pub(super) ty: Ty,
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Ty {
        self.ty
    }
}
