//! The state of one wave.

use crate::gcn::convention::outlasts_call;
use crate::gcn::operands::Limits;
use crate::gcn::tokens::register_name;
use crate::gcn::tracker::Tracker;
use crate::gcn::{NULL, REGISTERS, V0};
use crate::grid::Halt;
use crate::instruction::Operand;
use truelow_core::bits::Bits;

/// What is in the upper half of a 16-bit result, and in a lane without a work-item.
pub const NOISE: u16 = 0xa5c3;

type Bank = [u32; V0 as usize];

#[derive(Clone)]
pub struct Registers {
    pub scalars: Bank,
    /// For each lane that has a work-item, and for any others that have been written.
    pub vectors: Vec<Bank>,
    /// Its work-group, and the work-item of its first lane.
    pub group: u32,
    pub first_item: u32,
    /// The position of its next line, until it ends.
    pub next: Option<usize>,
    pub tracker: Tracker,
    /// It is between the halves of GFX12's barrier.
    pub has_signalled: bool,
}

impl Registers {
    pub fn get(&self, lane: usize, register: u16) -> u32 {
        match register.checked_sub(V0) {
            Some(vector) => self.vectors.get(lane).map_or(NOISE.into(), |bank| bank[usize::from(vector)]),
            None if register & !1 == NULL => 0,
            None => self.scalars[usize::from(register)],
        }
    }

    pub fn set(&mut self, lane: usize, register: u16, word: u32) {
        let Some(vector) = register.checked_sub(V0) else {
            self.scalars[usize::from(register)] = word;
            return;
        };
        if lane >= self.vectors.len() {
            self.vectors.resize(lane + 1, [NOISE.into(); _]);
        }
        self.vectors[lane][usize::from(vector)] = word;
    }

    pub fn read(&self, lane: usize, operand: Operand) -> u128 {
        match operand {
            Operand::Constant(value) => value.into(),
            _ => {
                operand.registers().rev().fold(0, |upper, register| upper << 32 | u128::from(self.get(lane, register)))
            }
        }
    }

    pub fn write(&mut self, lane: usize, operand: Operand, value: u128) {
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            self.set(lane, register, (value >> low) as u32);
        }
    }

    /// The same for a value of any width.
    pub fn write_bits(&mut self, lane: usize, operand: Operand, value: &Bits) {
        if value.width() <= 128 {
            return self.write(lane, operand, value.low());
        }
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            self.set(lane, register, value.extract(low, 32).low() as u32);
        }
    }

    /// A function keeps some registers for its caller, and all those of the lanes that were inactive.
    pub fn check_kept(&self, before: &Self, limits: Limits) -> Result<(), Halt> {
        for lane in 0..self.vectors.len() {
            let must_keep = |it: u16| outlasts_call(it, limits) || it >= V0 && lane >= before.vectors.len();
            if let Some(it) = (0..REGISTERS).find(|it| must_keep(*it) && self.get(lane, *it) != before.get(lane, *it)) {
                return Err(Halt::Undefined(format!("{} is not kept for the caller", register_name(it, 1))));
            }
        }
        Ok(())
    }
}
