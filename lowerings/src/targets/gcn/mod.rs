//! GCN after selection. `forms` chooses encodings, `moves` has the copies, `frame` the code around a function's own, and
//! `waits` adds waits. `emit` writes text or has `assemble` make bytes. `descriptor` and `metadata` are what a kernel adds.

mod alus;
mod assemble;
mod chip;
mod descriptor;
mod emit;
mod forms;
mod frame;
mod metadata;
mod moves;
mod waits;

pub use chip::Gcn;
