//! x86-64: definitions against the processor and SIMDe, and compiled code against the interpreter.

#[path = "../common/mod.rs"]
mod common;
mod convention;
mod inputs;
mod instructions;
mod intrinsics;
mod native;
mod nodes;
mod programs;
mod signatures;
mod simde;
