//! The always-on checkers of the passes after selection. None shares logic with the pass that it checks.

mod allocation;
mod assembly;
mod registers;
mod schedule;
#[cfg(test)]
mod tests;
mod waits;
mod x86;

pub use allocation::check_allocation;
pub use assembly::check_instructions;
pub use registers::{Claim, RegisterChecker};
pub use schedule::check_schedule;
pub use waits::check_waits;
pub use x86::check_x86;

use crate::error::CompileError;

fn require(holds: bool, pass: &'static str, reason: impl FnOnce() -> String) -> Result<(), CompileError> {
    if holds { Ok(()) } else { Err(CompileError::CheckFailed { pass, reason: reason() }) }
}
