//! Writes an instance of a rule as LLVM IR: as a pair for `check` and Alive2, or as a test for lit.
//!
//! An operation that LLVM has is written as itself, and any other as what its definition computes. Nothing here is
//! trusted, and nothing is proven: `check` reads a pair as it would anyone's.

mod formulas;
pub mod lit;
mod operations;
pub mod pair;
mod poison;
mod writer;
