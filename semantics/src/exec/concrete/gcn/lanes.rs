//! A wave while it runs: what its instructions do in each lane.

use super::super::apply;
use super::code::Code;
use super::registers::{NOISE, Registers};
use crate::call_layout::CallLayout;
use crate::evaluator::{Evaluator, Results};
use crate::gcn::format::{Unit, row};
use crate::gcn::operands::Generation;
use crate::gcn::parse::computation::Computation;
use crate::gcn::step::{Wave, memory_for, results};
use crate::gcn::{EXEC, SCC};
use crate::grid::machine::Machine;
use crate::instruction::{Instruction, Operand};
use smallvec::SmallVec;
use truelow_core::bits::Bits;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;
use truelow_core::term::Concrete;
use truelow_core::types::Type;

pub struct Running<'a, 'w> {
    pub machine: &'a mut Machine<'w>,
    pub registers: &'a mut Registers,
    pub mode: FloatMode,
    pub layout: &'a CallLayout,
    pub code: &'a Code<'a>,
}

impl Running<'_, '_> {
    pub fn exec(&self) -> u64 {
        self.registers.read(0, self.mask_at(EXEC)) as u64
    }

    /// Whether this instruction's addresses are flat ones. Before GFX9 its format serves global memory, and no aperture is known.
    pub fn is_flat(&self, op: &Operation) -> bool {
        let has_apertures = self.machine.has_apertures() && self.code.limits.generation >= Generation::Gfx9;
        self.layout.has_flat || has_apertures && op.memory.is_some() && row(&op.spellings[0]).unit == Unit::Flat
    }

    /// In each active lane, all parts read their sources before any writes. At most one gives a mask.
    pub fn together(&mut self, parts: &[Computation]) -> Result<(), String> {
        let outputs = || parts.iter().flat_map(|it| it.instruction.results.iter().zip(&it.instruction.op.results));
        // A mask may be a source too, so it is written last.
        let (exec, mut mask) = (self.exec(), 0);
        for lane in self.lanes().filter(|lane| exec >> lane & 1 == 1) {
            self.machine.enter(self.registers.group, self.registers.first_item + lane as u32);
            let mut values = SmallVec::<[Bits; 2]>::new();
            for part in parts {
                values.extend(results(self, lane, part)?);
            }
            for ((operand, ty), value) in outputs().zip(values) {
                match ty {
                    Type::Mask => mask |= (value.low() as u64) << lane,
                    _ => self.registers.write_bits(lane, *operand, &value),
                }
            }
        }
        if let Some((operand, _)) = outputs().find(|(_, ty)| **ty == Type::Mask) {
            self.set_mask(*operand, mask);
        }
        Ok(())
    }
}

impl Evaluator for Running<'_, '_> {
    type Domain = Concrete;

    fn domain(&mut self) -> &mut Concrete {
        self.machine.world
    }

    fn apply(&mut self, op: &Operation, args: &[Bits]) -> Result<Results<Self>, String> {
        let has_flat = self.is_flat(op);
        apply(self.machine, op, self.mode, args, |space| memory_for(space, has_flat))
    }
}

impl<'a, 'w> Wave for Running<'a, 'w> {
    type Lane = usize;
    type Mask = u64;

    fn lanes(&self) -> impl Iterator<Item = usize> + use<'a, 'w> {
        0..self.code.limits.lanes() as usize
    }

    fn words(&mut self, lane: usize, operand: Operand) -> Bits {
        let width = if operand == Operand::register(SCC) { 1 } else { 32 * operand.registers().len() as u32 };
        Bits::new(width, self.registers.read(lane, operand))
    }

    fn lane_bit(&mut self, lane: usize, mask: Operand) -> Bits {
        Bits::from_bool(self.mask(mask) >> lane & 1 == 1)
    }

    /// Not every manual says what becomes of the upper half, so truelow's own code must not rely on it.
    fn widened(&mut self, half: Bits, old: &Bits) -> Bits {
        let upper = match (self.code.is_foreign, self.code.limits.is_rdna()) {
            (false, _) => Bits::new(16, NOISE.into()),
            (true, false) => Bits::zero(16),
            (true, true) => old.extract(16, 16),
        };
        upper.concat(&half)
    }

    fn mask_at(&self, first: u16) -> Operand {
        self.code.limits.mask(first)
    }

    fn mask(&mut self, operand: Operand) -> u64 {
        self.registers.read(0, operand) as u64
    }

    fn set_mask(&mut self, operand: Operand, mask: u64) {
        self.registers.write(0, operand, mask.into());
    }

    fn write_word(&mut self, register: u16, word: Bits) {
        self.registers.set(0, register, word.low() as u32);
    }

    fn write_results(&mut self, instruction: &Instruction, results: Results<Self>) -> Result<(), String> {
        for (operand, value) in instruction.results.iter().zip(results) {
            self.registers.write_bits(0, *operand, &value);
        }
        Ok(())
    }

    fn write_in_lane(&mut self, lane: usize, operand: Operand, value: &Bits, happens: &Bits) {
        if happens.is_true() {
            self.registers.write(lane, operand, value.low());
        }
    }

    fn in_each_lane(&mut self, computation: &Computation) -> Result<(), String> {
        self.together(std::slice::from_ref(computation))
    }

    /// Without an active lane it reads lane 0.
    fn read_first_lane(&mut self, instruction: &Instruction) {
        let lane = self.exec().trailing_zeros() % self.code.limits.lanes();
        let word = self.registers.read(lane as usize, instruction.sources[0].0);
        self.registers.write(0, instruction.results[0], word);
    }

    fn read_lane(&mut self, register: u16, index: u8) -> Option<Bits> {
        Some(self.words(index.into(), Operand::register(register)))
    }

    fn write_lane(&mut self, register: u16, index: u8, word: Bits) {
        self.registers.set(index.into(), register, word.low() as u32);
    }
}
