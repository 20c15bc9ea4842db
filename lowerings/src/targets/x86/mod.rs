//! x86-64. Rules are proven for one lane, and the selector runs them on all the lanes of a vector.
//!
//! `scalars`, `groups` and `lanes` make the selector's graph. `write` and `repeat` turn its cover into instructions, and
//! `mover` brings each operand's bits together. `forms` and `copies` serve the allocator, and `emit` writes the text.

mod abi;
mod backend;
mod bytes;
mod code;
mod copies;
mod emit;
mod flags;
mod forms;
mod groups;
mod guesses;
mod lanes;
mod mover;
mod pieces;
mod prologue;
mod repeat;
mod scalars;
mod search;
mod shuffles;
mod table;
mod trace;
mod value;
mod words;
mod write;

pub use backend::{X86Backend, subtarget};
pub use prologue::notes;
pub use search::Shuffles;
