//! GCN's machine code: one line of assembly to its words, and back.
//!
//! The two directions share the tables in `encodings/` and no logic, so that either can check the other. Neither says
//! whether the operands are legal, which is the readers' work.

mod decode;
pub mod descriptor;
pub mod elf;
mod encode;
mod table;

pub use decode::{Decoded, decode};
pub use encode::encode;
pub use table::Table;
