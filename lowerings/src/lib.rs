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

pub mod build;
mod builder;
#[doc(hidden)]
mod check;
#[doc(hidden)]
mod claim;
mod compiler;
mod emit;
mod error;
#[doc(hidden)]
mod flow;
#[doc(hidden)]
mod graph;
#[doc(hidden)]
mod lock;
#[doc(hidden)]
mod machine;
#[doc(hidden)]
mod matcher;
mod module;
#[doc(hidden)]
mod observer;
mod passes;
#[doc(hidden)]
mod pattern;
mod pipeline;

#[doc(hidden)]
mod regalloc;
mod rule_files;
#[doc(hidden)]
mod rulebook;
mod schedule;
mod select;
mod symbol;
mod targets;
mod user_rules;

pub use builder::{Builder, Function, Value};
pub use compiler::Compiler;
pub use error::{BuildError, CompileError, InputError};
pub use module::{Compiled, Module, Object};
pub use truelow_core::types::{FloatFormat, Type};
pub use truelow_semantics::target::{Target, TargetError};
pub use user_rules::{RuleError, RuleFile};

/// What the `truelow` command needs. Not part of the public interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::claim::{Claim, ENCODER_VERSION, Gap, Namer, Premise, claims_of, is_users};
    pub use crate::graph::Graph;
    pub use crate::lock::{Lock, Released, unproven};
    pub use crate::matcher::{Firing, Match, Matcher};
    pub use crate::module::check_triple;
    pub use crate::observer::{Counts, Event, Pass};
    pub use crate::rule_files::RULE_FILES;
    pub use crate::rulebook::{BUILT_IN_LOCK, RuleBook, built_in_definitions};
    pub use crate::targets::ptx::identifier;

    /// The allocator and its checker, for fuzzing them on a made-up machine.
    pub mod allocation {
        pub use crate::check::{Contents, Held, Semantics, State, Writes, check_allocation, check_schedule};
        pub use crate::flow::{Edge, Exit};
        pub use crate::machine::*;
        pub use crate::regalloc::*;
    }
}
