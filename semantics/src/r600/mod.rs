//! R600 (Evergreen) beyond the meaning of its instructions: formats, listings and conventions.
//!
//! Register `4 * n + c` is channel c of Tn. The words of the constant buffer are numbered after those.

pub mod convention;
pub mod format;
pub mod listing;
pub mod step;

/// T0 to T122. T123 is kept for the masked store, and the rest are the hardware's clause temporaries.
pub const GENERAL: u16 = 4 * 123;
/// Where the masked store takes its value and its mask: T123.X and T123.W.
pub const MASKED_VALUE: u16 = GENERAL;
pub const MASKED_MASK: u16 = GENERAL + 3;
/// Dword i of private memory is channel X of this T register plus i.
pub const PRIVATE_BASE: u16 = 32;
/// `KC0[0].X`.
pub const CONSTANTS: u16 = 512;
/// One past the last word of the constant buffer that a clause can see.
pub const REGISTERS: u16 = CONSTANTS + 4 * 32;
