//! x86-64. Rules are proven for one lane, and the selector runs them on all the lanes of a vector.
//!
//! `scalars`, `groups` and `lanes` make the selector's graph. `write` and `repeat` turn its cover into instructions, and
//! `mover` brings each operand's bits together. `forms` and `copies` serve the allocator. `listing` adds the frame,
//! `assemble` makes the bytes, and `emit` the text.

mod abi;
mod assemble;
mod backend;
mod bytes;
mod calls;
mod chips;
mod code;
mod copies;
mod effects;
mod emit;
mod extended;
mod flags;
mod fold;
mod forms;
mod frame;
mod groups;
mod guesses;
mod inline;
mod lanes;
mod library;
mod limbs;
mod listing;
mod mover;
mod pairs;
mod passing;
mod pieces;
mod repeat;
mod scalars;
mod search;
mod shuffles;
mod statements;
mod table;
mod templates;
#[cfg(test)]
mod tests;
mod trace;
mod units;
mod upper;
mod value;
mod widths;
mod words;
mod write;

pub use backend::{Wanted, X86Backend};
pub use chips::Chips;
pub use emit::{notes, protections};
pub use search::Shuffles;
