//! What the targets add to LLVM IR and to the rule language, as the data that the readers in `truelow-core` take.

mod amdgpu;
mod common;
mod language;
mod nvptx;
mod treatment;
mod triple;
mod vocabulary;
mod x86;
mod x86_intrinsics;

pub use amdgpu::is_matrix_product;
pub(crate) use amdgpu::promise_not_to_read;
pub use language::LANGUAGE;
pub use nvptx::{ptx_parameter, ptx_version};
pub use vocabulary::VOCABULARY;
