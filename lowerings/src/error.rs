//! The errors of the public interface.

use truelow_core::ir::Unsupported;
use truelow_core::source::Diagnostic;
use truelow_core::types::Type;

/// Why a function was not compiled. There is never a fallback to an unproven sequence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// No proven rule covers an operation at its types.
    #[error("no rule for `{operation}` on {target}")]
    #[non_exhaustive]
    Gap {
        /// The operation with its types, such as `fdiv(f32, f32) -> f32`.
        operation: String,
        /// The target's name.
        target: &'static str,
    },
    /// The function uses something that truelow does not compile.
    #[error("{}{construct} is not supported", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    #[non_exhaustive]
    Unsupported {
        /// What it uses.
        construct: String,
        /// The line of the IR text, if one line is to blame.
        line: Option<u32>,
    },
    /// More values are live at once than there are registers, and they cannot be spilled.
    #[error("it needs more {class} registers than a function may use without spilling")]
    #[non_exhaustive]
    OutOfRegisters {
        /// `vector`, `scalar` or `mask`.
        class: &'static str,
    },
    /// The checker of a pass refused its output.
    #[error("the {pass} checker refused the code: {reason}")]
    #[non_exhaustive]
    CheckFailed {
        /// `schedule`, `allocation`, `register`, `assembly`, `wait` or `shuffle`.
        pass: &'static str,
        /// What was wrong.
        reason: String,
    },
}

impl CompileError {
    pub(crate) fn unsupported(construct: impl Into<String>) -> Self {
        Self::Unsupported { construct: construct.into(), line: None }
    }

    /// Blames `line` for a construct that has no line yet. 0 is no line.
    pub(crate) fn on_line(self, line: u32) -> Self {
        match self {
            Self::Unsupported { construct, line: None } if line > 0 => {
                Self::Unsupported { construct, line: Some(line) }
            }
            other => other,
        }
    }
}

#[doc(hidden)]
impl From<Unsupported> for CompileError {
    fn from(found: Unsupported) -> Self {
        Self::Unsupported { construct: found.construct, line: Some(found.line) }
    }
}

/// Malformed IR text. It displays as the file, the line and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct InputError(pub(crate) Diagnostic);

/// A misuse of [`Builder`](crate::Builder).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// No generic operation has this name and these types.
    #[error("there is no operation `{0}`")]
    NoSuchOperation(String),
    /// A value of this type cannot be an argument or a constant.
    #[error("`{0}` is not an integer or float type that a function can use")]
    BadType(Type),
    /// The constant has more bits than its type.
    #[error("{0:#x} does not fit in `{1}`")]
    TooWide(u128, Type),
    /// The value was made by another builder.
    #[error("the value belongs to another function")]
    ForeignValue,
    /// The value was made in the body of a loop or a choice that has ended.
    #[error("the value belongs to a body that has ended; give it as one of the body's results")]
    OutOfScope,
    /// A condition is no truth value, or the values that one variable may take differ in type.
    #[error("expected a value of type `{expected}`, found `{found}`")]
    #[non_exhaustive]
    WrongType {
        /// The type that was needed.
        expected: Type,
        /// The value's type.
        found: Type,
    },
}
