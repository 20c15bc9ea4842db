//! The allocator, on random functions for a made-up machine, gives code that its checker accepts.
//!
//! The machine has what the real ones have between them: aligned tuples, tied and fixed operands, early clobbers,
//! clobbered registers, operands in memory, constants, masks that take two registers, a bank that reaches the stack only
//! through another, and a register like EXEC. It has few registers, so most functions spill.

mod functions;
mod machine;
mod property;

pub use property::allocation_is_accepted;
