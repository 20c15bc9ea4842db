//! How a checker refuses.

use crate::error::CompileError;

#[inline]
pub fn require(holds: bool, pass: &'static str, reason: impl FnOnce() -> String) -> Result<(), CompileError> {
    if holds { Ok(()) } else { Err(CompileError::CheckFailed { pass, reason: reason() }) }
}
