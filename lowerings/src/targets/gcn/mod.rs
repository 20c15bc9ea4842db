//! GCN after selection. `forms` chooses encodings, `moves` has the copies, `waits` adds waits, and `emit` writes text.

mod chip;
mod descriptor;
mod emit;
mod forms;
mod moves;
mod waits;

pub use chip::Gcn;
