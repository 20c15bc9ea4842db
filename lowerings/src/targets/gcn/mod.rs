//! GCN after selection. `forms` chooses encodings, `moves` has the copies, `frame` the code around a function's own, and
//! `waits` adds waits. `emit` writes text, and `descriptor` what a kernel adds to that.

mod alus;
mod chip;
mod descriptor;
mod emit;
mod forms;
mod frame;
mod moves;
mod waits;

pub use chip::Gcn;
