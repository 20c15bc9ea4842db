//! What operations and instructions mean: the built-in definitions, the targets, the interpreter of functions, and
//! each family's formats, assembly and conventions, with the emulator.
//!
//! This crate is a part of truelow's implementation and has no public interface of its own.
//! Programs use `truelow-lowerings`.
#![doc(hidden)]

pub mod emulator;
pub mod evidence;
pub mod foreign;
mod formats;
pub mod frame;
pub mod gcn;
pub mod grid;
pub mod instruction;
pub mod interpreter;
pub mod launch;
pub mod ptx;
pub mod r600;
pub mod target;
pub mod x86;

use std::sync::LazyLock;
use truelow_core::lang::Definitions;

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
    "generic/launch.tl",
    "gcn/integer.tl",
    "gcn/integer_extras.tl",
    "gcn/scalar.tl",
    "gcn/float.tl",
    "gcn/half.tl",
    "gcn/modifiers.tl",
    "gcn/approximate.tl",
    "gcn/legacy.tl",
    "gcn/helpers.tl",
    "gcn/memory.tl",
    "gcn/local.tl",
    "gcn/intrinsics.tl",
    "gcn/nodes.tl",
    "r600/alu.tl",
    "r600/memory.tl",
    "ptx/integer.tl",
    "ptx/bits.tl",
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
    "x86/instructions/moves.tl",
    "x86/instructions/shuffles.tl",
    "x86/instructions/integer.tl",
    "x86/instructions/float.tl",
    "x86/instructions/conversion.tl",
    "x86/instructions/masks.tl",
    "x86/instructions/wholes.tl",
    "x86/instructions/xop.tl",
);

/// Those that follow both, for the instructions that only other compilers write.
pub const FOREIGN_FILES: &[(&str, &str)] = embed!("definitions": "foreign/gcn.tl", "foreign/ptx.tl", "foreign/x86.tl");

/// A set with no definitions yet.
pub fn empty_definitions() -> Definitions {
    Definitions::new(target::FEATURES, formats::lookup)
}

fn extended(mut definitions: Definitions, files: &[(&'static str, &'static str)]) -> Definitions {
    definitions.load_built_in(files.iter().copied());
    definitions
}

/// The built-in definitions, without x86's.
pub fn gpu_definitions() -> &'static Definitions {
    static GPU: LazyLock<Definitions> = LazyLock::new(|| extended(empty_definitions(), FILES));
    &GPU
}

/// The built-in definitions.
pub fn definitions() -> &'static Definitions {
    static ALL: LazyLock<Definitions> = LazyLock::new(|| extended(gpu_definitions().clone(), X86_FILES));
    &ALL
}

/// The built-in definitions, with those for reading other compilers' assembly.
pub fn foreign_definitions() -> &'static Definitions {
    static FOREIGN: LazyLock<Definitions> = LazyLock::new(|| extended(definitions().clone(), FOREIGN_FILES));
    &FOREIGN
}
