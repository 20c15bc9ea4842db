//! What the prover and the selector share: values, terms, facts, the rule language and the LLVM IR reader.
//!
//! This crate is a part of truelow's implementation and has no public interface of its own.
//! Programs use `truelow-lowerings`.
#![doc(hidden)]

pub mod bits;
pub mod budget;
pub mod dag;
mod deferred;
pub mod effect;
pub mod facts;
pub mod float;
pub mod function;
pub mod ir;
pub mod lang;
pub mod linked;
pub mod loops;
pub mod meaning;
pub mod memory;
pub mod mode;
pub mod operation;
pub mod promise;
pub mod rule;
pub mod source;
pub mod spelling;
pub mod step;
pub mod term;
pub mod types;
pub mod ulp;
pub mod variable;
pub mod versions;
