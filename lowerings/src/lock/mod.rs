//! Lock files, which record what has been proven.

mod file;
mod unproven;
mod version_1;

pub use file::Lock;
pub use unproven::unproven;
pub use version_1::Released;
