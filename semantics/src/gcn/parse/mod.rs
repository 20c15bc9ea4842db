//! Reads any compiler's GCN instructions as LLVM's assembler does, and writes them back plainly.

pub mod action;
pub mod compound;
pub mod computation;
pub mod dpp;
pub mod encoding;
mod print;
pub mod statement;
