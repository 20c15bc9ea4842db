//! Which registers are free. Only those that the calling convention lets a function clobber are ever handed out.

use crate::error::CompileError;
use truelow_semantics::gcn::assembly::Operand;
use truelow_semantics::gcn::convention::{may_clobber_scalar, may_clobber_vector};

const VECTOR_REGISTERS: u16 = 256;
const SCALAR_REGISTERS: u16 = 102;

pub struct Registers {
    is_vector_taken: [bool; VECTOR_REGISTERS as usize],
    taken_masks: Vec<Operand>,
}

impl Registers {
    pub fn new() -> Self {
        Self { is_vector_taken: [false; _], taken_masks: Vec::new() }
    }

    pub fn are_free(&self, first: u16, count: u16) -> bool {
        (first..first + count)
            .all(|register| may_clobber_vector(register) && !self.is_vector_taken[usize::from(register)])
    }

    /// The lowest run of free vector registers.
    pub fn find(&self, count: u16) -> Result<u16, CompileError> {
        let found = (0..VECTOR_REGISTERS).find(|first| self.are_free(*first, count));
        found.ok_or(CompileError::OutOfRegisters { class: "vector" })
    }

    pub fn is_vcc_free(&self) -> bool {
        !self.taken_masks.contains(&Operand::Vcc)
    }

    /// VCC if it is free, since only it allows the short encodings.
    pub fn find_mask(&self) -> Result<Operand, CompileError> {
        let pairs = (0..SCALAR_REGISTERS).step_by(2).filter(|first| may_clobber_scalar(*first)).map(Operand::Pair);
        let found = std::iter::once(Operand::Vcc).chain(pairs).find(|mask| !self.taken_masks.contains(mask));
        found.ok_or(CompileError::OutOfRegisters { class: "mask" })
    }

    pub fn set_taken(&mut self, operand: Operand, is_taken: bool) {
        match operand {
            Operand::Vector { first, count } => {
                self.is_vector_taken[first.into()..(first + count).into()].fill(is_taken)
            }
            Operand::Constant(_) => {}
            _ if is_taken => self.taken_masks.push(operand),
            _ => self.taken_masks.retain(|taken| *taken != operand),
        }
    }
}
