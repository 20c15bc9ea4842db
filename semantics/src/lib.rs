//! What operations and instructions mean: the built-in definitions, the targets, the interpreter of functions, and
//! GCN's assembly and its emulator.
//!
//! This crate is a part of truelow's implementation and has no public interface of its own.
//! Programs use `truelow-lowerings`.
#![doc(hidden)]

pub mod gcn;
pub mod interpreter;
pub mod target;

use std::sync::LazyLock;
use truelow_core::lang::Definitions;
use truelow_core::source::Source;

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
    "gcn/integer.tl",
    "gcn/scalar.tl",
    "gcn/float.tl",
    "gcn/approximate.tl",
    "gcn/memory.tl",
    "gcn/intrinsics.tl",
    "ptx/intrinsics.tl",
    "x86/intrinsics.tl",
);

/// A set with no definitions yet.
pub fn empty_definitions() -> Definitions {
    Definitions::new(target::FEATURES, gcn::format::check_spelling)
}

/// The built-in definitions.
pub fn definitions() -> &'static Definitions {
    static BUILT_IN: LazyLock<Definitions> = LazyLock::new(|| {
        let mut definitions = empty_definitions();
        for (name, text) in FILES {
            definitions.load(&Source::new(*name, *text)).unwrap_or_else(|error| panic!("{error}"));
        }
        definitions
    });
    &BUILT_IN
}
