//! NVPTX beyond the meaning of its instructions: its text, its convention, its tables, and its `step`.

pub mod bulk;
pub mod convention;
pub mod format;
pub mod intrinsics;
pub mod ordering;
pub mod parse;
pub mod statement;
pub mod step;
