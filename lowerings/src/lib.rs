//! A backend for GPUs and x86 SIMD whose every lowering and instruction pattern is proven. It needs no solver: the
//! proofs are made by `truelow verify`, on the same rule files that this library runs.
//!
//! ```
//! use truelow_lowerings::{Builder, Compiler, Type};
//!
//! let mut builder = Builder::new("round_up");
//! let x = builder.argument(Type::F64)?;
//! let up = builder.op("fceil", &[x])?;
//! let function = builder.finish(&[up])?;
//!
//! // gfx600 has no instruction for this, so it takes a sequence; gfx700 has one.
//! let early = Compiler::new("gfx600".parse()?).compile(&function)?;
//! assert!(early.contains("v_bfe_u32") && early.contains("s_setpc_b64"));
//! let later = Compiler::new("gfx700".parse()?).compile(&function)?;
//! assert!(later.contains("v_ceil_f64"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod allocate;
mod builder;
mod check;
mod compiler;
mod error;
mod gcn;
#[doc(hidden)]
mod graph;
mod import;
#[doc(hidden)]
mod lock;
mod machine;
mod maker;
#[doc(hidden)]
mod matcher;
mod module;
#[doc(hidden)]
mod observer;
mod ptx;
mod r600;
mod registers;
mod rewrite;
#[doc(hidden)]
mod rulebook;
mod schedule;
mod select;
mod symbol;
mod x86;

pub use builder::{Builder, Function, Value};
pub use compiler::Compiler;
pub use error::{BuildError, CompileError, InputError};
pub use module::{Compiled, Module};
pub use truelow_core::types::{FloatFormat, Type};
pub use truelow_semantics::target::{Target, TargetError};

/// What the `truelow` command needs. Not part of the public interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::compiler::check_triple;
    pub use crate::graph::Graph;
    pub use crate::lock::{ENCODER_VERSION, Lock};
    pub use crate::matcher::{Firing, Match, Matcher};
    pub use crate::observer::Event;
    pub use crate::ptx::identifier;
    pub use crate::rulebook::{BUILT_IN_LOCK, RULE_FILES, RuleBook};
}
