//! GCN beyond the meaning of its instructions: formats, operand rules, assembly text, hazards and conventions.
//!
//! Registers have the numbers by which the hardware names a source.

pub mod assembly;
pub mod caches;
pub mod convention;
pub mod format;
pub mod hazards;
pub mod operands;
pub mod parse;
pub mod reader;
pub mod step;
pub mod tokens;

pub const VCC: u16 = 106;
pub const M0: u16 = 124;
pub const EXEC: u16 = 126;
pub const SCC: u16 = 253;
pub const V0: u16 = 256;
/// One past v255.
pub const REGISTERS: u16 = 512;
