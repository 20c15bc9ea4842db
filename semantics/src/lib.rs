//! What operations and instructions mean: the built-in definitions, the targets, the interpreter of functions, and
//! each family's formats, assembly and conventions, with the drivers that run them.
//!
//! This crate is a part of truelow's implementation and has no public interface of its own.
//! Programs use `truelow-lowerings`.
#![doc(hidden)]

pub mod call_layout;
pub mod code;
pub mod dialect;
pub mod disassembly;
pub mod evaluator;
pub mod evidence;
pub mod exec;
mod formats;
pub mod gcn;
pub mod grid;
pub mod instruction;
pub mod interpreter;
pub mod launch;
mod listing;
mod modes;
pub mod ptx;
pub mod r600;
mod subtarget;
pub mod target;
pub mod x86;

use std::sync::{Arc, LazyLock, OnceLock};
use truelow_core::lang::{Definitions, Prepared};
use truelow_core::operation::Operation;

/// Embeds files of a crate's folder as `(name, text)` pairs.
#[macro_export]
macro_rules! embed {
    ($folder:literal: $($file:literal),* $(,)?) => {
        &[$((
            concat!($folder, "/", $file),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $folder, "/", $file)),
        )),*]
    };
}

/// The built-in definition files, in the order in which they are loaded.
pub const FILES: &[(&str, &str)] = embed!("definitions":
    "prelude.tl",
    "generic/integer.tl",
    "generic/float.tl",
    "generic/values.tl",
    "generic/memory.tl",
    "generic/loose.tl",
    "generic/significands.tl",
    "generic/launch.tl",
    "gcn/integer.tl",
    "gcn/integer_extras.tl",
    "gcn/scalar.tl",
    "gcn/float.tl",
    "gcn/half.tl",
    "gcn/packed.tl",
    "gcn/modifiers.tl",
    "gcn/approximate.tl",
    "gcn/legacy.tl",
    "gcn/helpers.tl",
    "gcn/memory.tl",
    "gcn/local.tl",
    "gcn/atomics.tl",
    "gcn/lanes.tl",
    "gcn/matrix.tl",
    "gcn/intrinsics.tl",
    "gcn/dot.tl",
    "gcn/nodes.tl",
    "r600/alu.tl",
    "r600/memory.tl",
    "ptx/integer.tl",
    "ptx/bits.tl",
    "ptx/short.tl",
    "ptx/float.tl",
    "ptx/half.tl",
    "ptx/conversion.tl",
    "ptx/approximate.tl",
    "ptx/memory.tl",
    "ptx/launch.tl",
    "ptx/intrinsics.tl",
    "ptx/nodes.tl",
);

/// Those that follow them for x86, which compiling for a GPU does not need.
pub const X86_FILES: &[(&str, &str)] = embed!("definitions":
    "x86/integer.tl",
    "x86/shifts.tl",
    "x86/shuffles.tl",
    "x86/tests.tl",
    "x86/strings.tl",
    "x86/float.tl",
    "x86/special.tl",
    "x86/approximate.tl",
    "x86/conversion.tl",
    "x86/xop.tl",
    "x86/nodes.tl",
    "x86/instructions/general.tl",
    "x86/instructions/flags.tl",
    "x86/instructions/moves.tl",
    "x86/instructions/shuffles.tl",
    "x86/instructions/integer.tl",
    "x86/instructions/float.tl",
    "x86/instructions/conversion.tl",
    "x86/instructions/masks.tl",
    "x86/instructions/wholes.tl",
    "x86/instructions/xop.tl",
);

/// Those that follow both for running machine code. No rule can use them.
pub const EXECUTOR_FILES: &[(&str, &str)] = embed!("definitions": "gcn/executor.tl");

/// Those that follow these for running another compiler's code.
pub const FOREIGN_FILES: &[(&str, &str)] =
    embed!("definitions": "gcn/foreign_memory.tl", "gcn/foreign_arithmetic.tl", "gcn/foreign_intrinsics.tl");

/// A set with no definitions yet.
pub fn empty_definitions() -> Definitions {
    Definitions::new(&dialect::LANGUAGE, &dialect::VOCABULARY)
}

fn extended(mut definitions: Definitions, files: &[(&'static str, &'static str)]) -> Definitions {
    definitions.load_built_in(files.iter().copied());
    definitions
}

/// Settled when the built-in definitions are first needed, since there is one of each operation in a process.
static PREPARED: OnceLock<Option<&'static Prepared>> = OnceLock::new();

/// Has the built-in definitions come from `prepared`, whose first stages are [`FILES`] and [`X86_FILES`]. False if they
/// have been read from their text already, which gives the same more slowly.
pub fn use_prepared(prepared: &'static Prepared) -> bool {
    PREPARED.get_or_init(|| Some(prepared)).is_some()
}

fn prepared(stage: usize) -> Option<Definitions> {
    PREPARED.get_or_init(|| None).map(|prepared| empty_definitions().prepared(prepared, stage))
}

/// The built-in definitions, without x86's.
pub fn gpu_definitions() -> &'static Definitions {
    static GPU: LazyLock<Definitions> =
        LazyLock::new(|| prepared(0).unwrap_or_else(|| extended(empty_definitions(), FILES)));
    &GPU
}

/// The built-in definitions.
pub fn definitions() -> &'static Definitions {
    static ALL: LazyLock<Definitions> =
        LazyLock::new(|| prepared(1).unwrap_or_else(|| extended(gpu_definitions().clone(), X86_FILES)));
    &ALL
}

/// The built-in definitions, with those for running machine code.
pub fn executor_definitions() -> &'static Definitions {
    static ALL: LazyLock<Definitions> = LazyLock::new(|| extended(definitions().clone(), EXECUTOR_FILES));
    &ALL
}

/// Those for running machine code, with what only another compiler writes.
pub fn foreign_definitions() -> &'static Definitions {
    static ALL: LazyLock<Definitions> = LazyLock::new(|| extended(executor_definitions().clone(), FOREIGN_FILES));
    &ALL
}

/// Whether `op` is one of the built-in instructions, rather than a user's.
pub fn is_built_in(op: &Arc<Operation>) -> bool {
    definitions().instruction(&op.name).is_some_and(|it| Arc::ptr_eq(&it, op))
}
