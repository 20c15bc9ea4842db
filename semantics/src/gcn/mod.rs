//! GCN beyond the meaning of its instructions: formats, assembly text, the calling convention and an emulator.

pub mod assembly;
pub mod convention;
pub mod emulator;
pub mod format;
