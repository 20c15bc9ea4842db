//! Each target's hooks: its calling convention, the forms and copies of its instructions, and its text.

pub mod amdgpu;
pub mod gcn;
pub mod ptx;
pub mod r600;
#[cfg(test)]
mod tests;
pub mod x86;
