//! The misuses of a module's builder, and the checks that several of its methods share.

use super::ty::Ty;

/// The largest alignment that LLVM takes.
const MAX_ALIGNMENT: u64 = 1 << 32;

/// A misuse of a [`ModuleBuilder`](crate::build::ModuleBuilder) or a [`FunctionBuilder`](crate::build::FunctionBuilder).
/// The method that gives one has added nothing. Blocks and variables are numbered from 0 in the order of their making.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value, a block, a variable or a symbol was made by another builder.
    #[error("the {0} belongs to another builder")]
    Foreign(&'static str),
    /// An operation was given operands of the wrong types, or the wrong number of them.
    #[error("`{operation}` needs {needs}, and was given {found:?}")]
    #[non_exhaustive]
    WrongTypes {
        /// The operation.
        operation: &'static str,
        /// What it takes, in words.
        needs: String,
        /// The types that it was given.
        found: Vec<Ty>,
    },
    /// A type, a constant, an alignment or another setting is out of range, or does not go with the others.
    #[error("{0}")]
    Invalid(String),
    /// A symbol's name is reserved or taken, or the symbol is defined twice, never, or as what it is not.
    #[error("the symbol {name:?} {fault}")]
    #[non_exhaustive]
    Symbol {
        /// Its name.
        name: String,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// Something was added to this block after its jump, branch or return.
    #[error("block {0} has already ended; switch to another")]
    Ended(usize),
    /// This block has instructions or can be reached, and no jump, branch or return ends it.
    #[error("block {0} does not end in a jump, a branch or a return")]
    Unterminated(usize),
    /// A value is used where some path has not passed its definition.
    #[error("block {used} uses a value of block {defined}, which not every path to it passes")]
    #[non_exhaustive]
    NotDominated {
        /// The block that defines it.
        defined: usize,
        /// The block that uses it.
        used: usize,
    },
    /// Some path reads this variable before it is set.
    #[error("variable {0} is read on a path that has not set it")]
    Unset(usize),
}

pub fn require(holds: bool, operation: &'static str, needs: &str, found: &[Ty]) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::WrongTypes { operation, needs: needs.to_string(), found: found.to_vec() }) }
}

pub fn require_types(operation: &'static str, needed: &[Ty], found: &[Ty]) -> Result<(), Error> {
    if needed == found { Ok(()) } else { require(false, operation, &format!("{needed:?}"), found) }
}

pub fn check_type(ty: Ty) -> Result<(), Error> {
    if ty.is_valid() { Ok(()) } else { Err(Error::Invalid(format!("`{ty}` has too few or too many bits or lanes"))) }
}

pub fn check_alignment(bytes: u64) -> Result<(), Error> {
    if bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT {
        return Ok(());
    }
    Err(Error::Invalid(format!("the alignment {bytes} is not a power of two up to 2^32")))
}
