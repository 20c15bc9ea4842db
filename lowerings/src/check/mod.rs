//! The always-on checkers of selection and the passes after it. None shares logic with the pass that it checks.

mod allocation;
mod amdgpu;
mod assembly;
mod claim;
mod code;
mod cover;
mod decoded;
#[cfg(test)]
mod encodings;
mod folds;
mod frame;
mod gcn_code;
mod masks;
mod ptx;
mod require;
mod schedule;
mod stack;
mod waits;
mod wave;
mod x86;

pub use allocation::{Contents, Held, Semantics, State, Writes, check_allocation};
pub use amdgpu::{AmdgpuSemantics, MoveKind};
pub use assembly::{check_instructions, check_lines};
pub use claim::CodeClaim;
pub use code::check_code;
pub use cover::check_cover;
pub use folds::{Fold, check_folds};
pub use gcn_code::read_back;
pub use masks::{Masked, check_masks};
pub use ptx::{Claim, RegisterChecker};
pub use schedule::check_schedule;
pub use waits::check_waits;
pub use wave::{Conflict, check_wave};
pub use x86::{X86Semantics, show_placed};
