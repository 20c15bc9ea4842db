//! Why code was not put into the process.

use truelow_lowerings::{CompileError, InputError};

/// Why a [`Jit`](crate::Jit) was not made, or a module was not loaded. Nothing of that module stays behind.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This machine cannot run the target's code.
    #[error("code for {target} needs {lacking}, which this machine lacks")]
    #[non_exhaustive]
    Processor {
        /// The target's name.
        target: &'static str,
        /// The features or the system that it needs.
        lacking: String,
    },
    /// The IR text is malformed.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A function or a variable does not compile.
    #[error("cannot compile `{name}`: {error}")]
    #[non_exhaustive]
    Compile {
        /// The first one that does not.
        name: String,
        /// Why not.
        error: CompileError,
    },
    /// No host symbol, live module or system library has this name.
    #[error("the symbol `{0}` is not defined")]
    Undefined(String),
    /// The module has something that only a linker and the system's loader provide.
    #[error("{0} is not supported in a JIT")]
    Unsupported(String),
    /// The system refused to map memory or to protect it.
    #[error("cannot map the module: {0}")]
    Memory(#[from] std::io::Error),
}

/// The compiler's own objects are well formed, so this is a fault in truelow.
pub fn malformed(fault: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("an object file with this fault ({fault})"))
}
