//! What the checkers of x86's bytes are told.

use crate::machine::x86::{Placed, X86Opcode};
use crate::machine::{Line, MachineFunction};
use std::sync::Arc;
use truelow_core::linked::Reference;

/// What the bytes are said to be.
#[derive(Clone)]
pub struct CodeClaim<'a> {
    pub machine: &'a MachineFunction<'a, X86Opcode>,
    pub lines: &'a [Line<Placed>],
    pub symbols: &'a [Arc<Reference>],
    pub constants: &'a [u8],
    /// How far `Anchor::Frame` lies below the stack pointer on entry. Any distance that leaves room will do.
    pub shift: u32,
    /// The lowest offset from that anchor that an object or a slot has.
    pub lowest: i64,
    /// The bytes that the lines use from `Anchor::Outgoing` on.
    pub outgoing: u32,
    pub red_zone: u32,
    pub has_guard: bool,
    pub returns_wide: bool,
}
