//! NVPTX, whose assembler allocates the registers.
//!
//! `abi` lowers the convention, and `registers` names the virtual registers of selected code. `emit` writes the blocks,
//! `effects` and `inline` their effects, and `file` what stands before the functions.

mod abi;
mod backend;
mod effects;
mod emit;
mod file;
mod inline;
mod plan;
mod registers;
mod signature;

pub use backend::PtxBackend;
pub use file::{Definition, File, identifier};
