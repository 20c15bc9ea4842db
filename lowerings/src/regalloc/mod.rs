//! The register allocator, for whole functions in SSA form.
//!
//! It walks the blocks once, in their order. Each instruction asks for its operands' places through [`Hooks`], and when
//! a bank is full, the value whose next use is furthest off leaves it. A block starts from what a predecessor left, and
//! the other edges get parallel copies.

mod allocator;
mod blocks;
mod hints;
mod hooks;
mod instruction;
mod layout;
mod liveness;
mod moves;
mod registers;
mod slots;

pub use blocks::allocate;
pub use hooks::{Constraint, Constraints, Hooks, Preference, ResultConstraint};
pub use layout::{Layout, Way};
pub use registers::Registers;
