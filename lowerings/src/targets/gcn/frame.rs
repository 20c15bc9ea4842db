//! The code around a function's own: setting up a kernel's stack, saving what a function must keep, taking an address,
//! and calling. Source: LLVM's AMDGPU user guide.
//!
//! From the stack pointer on entry, a frame has the arguments, the `alloca`s, the spills and the saved registers. The stack
//! pointer passes it only for the time of a call.

use super::moves::Moves;
use crate::machine::Allocation;
use crate::targets::amdgpu::{Job, preserved_by};
use std::collections::BTreeSet;
use truelow_core::spelling::Role;
use truelow_semantics::call_layout::CallLayout;
use truelow_semantics::gcn::assembly::{BLANK, CALLEE, Line, Relocation};
use truelow_semantics::gcn::convention::{
    APERTURES, OUTGOING, RETURN_ADDRESS, STACK_ALIGNMENT, STACK_POINTER, is_kept,
};
use truelow_semantics::gcn::kernel::FLAT_SCRATCH_INIT;
use truelow_semantics::gcn::operands::Generation;
use truelow_semantics::gcn::parse::statement::pair;
use truelow_semantics::gcn::{EXEC, FLAT_SCRATCH, SCC, V0};
use truelow_semantics::instruction::{Instruction, Operand};

/// These hold no argument and no result, and need not be kept.
const CARRIER: u16 = V0 + 32;
const SPARE: u16 = V0 + 33;

const CARRY: Operand = Operand::register(SCC);

pub struct Frame<'a> {
    moves: &'a Moves,
    layout: &'a CallLayout,
    has_calls: bool,
    /// Each register that the function must restore, with the offset of its slot.
    saved: Vec<(u16, i32)>,
    /// The same for the masks of waiting lanes that a callee may change.
    masks: Vec<(u16, i32)>,
    pub bytes: u32,
}

impl<'a> Frame<'a> {
    pub fn new(job: &Job<'a>, moves: &'a Moves, allocation: &Allocation<Instruction>) -> Self {
        let (layout, has_calls) = (job.layout, !job.calls.is_empty());
        let mut kept = BTreeSet::new();
        if has_calls && !layout.is_kernel {
            let written =
                allocation.instructions().filter(|it| it.op.role() != Role::Call).flat_map(Instruction::writes);
            kept.extend(written.filter(|register| is_kept(*register) && register & !1 != EXEC));
            kept.extend([RETURN_ADDRESS, RETURN_ADDRESS + 1].into_iter().chain(layout.outgoing.map(|_| OUTGOING)));
        }
        let call = allocation.instructions().find(|it| it.op.role() == Role::Call);
        let (masks, start) = (call.map(preserved_by).unwrap_or_default(), layout.stack_bytes + allocation.spill_bytes);
        let bytes = (start + 4 * (kept.len() + masks.len()) as u32).next_multiple_of(if has_calls {
            STACK_ALIGNMENT as u32
        } else {
            1
        });
        let mut slots = (start as i32..).step_by(4);
        let saved = kept.into_iter().zip(&mut slots).collect();
        Self { moves, layout, has_calls, saved, masks: masks.into_iter().zip(slots).collect(), bytes }
    }

    /// Each active lane stores a scalar register.
    fn save(&self, registers: &[(u16, i32)], lines: &mut Vec<Line>) {
        for &(register, offset) in registers {
            if register < V0 {
                lines.push(self.line("v_mov_b32", &[CARRIER, register].map(Operand::register)));
            }
            let vector = if register < V0 { CARRIER } else { register };
            self.moves.access_stack(true, vector, offset, SPARE, &mut |it| lines.push(Line::Instruction(it)));
        }
    }

    fn restore(&self, registers: &[(u16, i32)], lines: &mut Vec<Line>) {
        for &(register, offset) in registers {
            let vector = if register < V0 { CARRIER } else { register };
            self.moves.access_stack(false, vector, offset, SPARE, &mut |it| lines.push(Line::Instruction(it)));
            if register < V0 {
                lines.push(self.line("v_readfirstlane_b32", &[register, CARRIER].map(Operand::register)));
            }
        }
    }

    fn line(&self, name: &str, operands: &[Operand]) -> Line {
        Line::Instruction(self.moves.instruction(name, operands))
    }

    /// Sets the two registers from `to` on to those from `from` on, plus a word.
    fn add_to_pair(&self, to: u16, from: u16, addend: Operand) -> [Line; 2] {
        let [to_low, to_high, low, high] = [to, to + 1, from, from + 1].map(Operand::register);
        [
            self.line("s_add_u32", &[to_low, CARRY, low, addend]),
            self.line("s_addc_u32", &[to_high, CARRY, high, Operand::Constant(0), CARRY]),
        ]
    }

    /// Private memory may be reached by a flat address.
    fn start_flat_scratch(&self, first: u16, wave_offset: Operand, lines: &mut Vec<Line>) {
        let [offset, size, low, high] = [first, first + 1, FLAT_SCRATCH, FLAT_SCRATCH + 1].map(Operand::register);
        match self.moves.limits.generation {
            Generation::Gfx9 => lines.extend(self.add_to_pair(FLAT_SCRATCH, first, wave_offset)),
            Generation::Gfx10 => {
                lines.extend(self.add_to_pair(first, first, wave_offset));
                lines.extend(
                    [false, true].map(|is_high| Line::SetScratch { is_high, from: first + u16::from(is_high) }),
                );
            }
            _ => lines.extend([
                self.line("s_mov_b32", &[low, size]),
                self.line("s_add_u32", &[offset, CARRY, offset, wave_offset]),
                self.line("s_lshr_b32", &[high, CARRY, offset, Operand::Constant(8)]),
            ]),
        }
    }

    /// A kernel starts its stack in its wave's part of private memory.
    fn start_stack(&self, lines: &mut Vec<Line>) {
        let inputs = &self.layout.kernel_inputs;
        let wave_offset = Operand::register(inputs.end);
        if let Some(first) =
            inputs.named(FLAT_SCRATCH_INIT).filter(|_| self.has_calls || self.reads("private_aperture"))
        {
            self.start_flat_scratch(first, wave_offset, lines);
        }
        if !self.moves.limits.has_flat_scratch {
            lines.extend(self.add_to_pair(0, 0, wave_offset));
        }
        lines.push(self.line("s_mov_b32", &[Operand::register(STACK_POINTER), Operand::Constant(0)]));
    }

    fn reads(&self, special: &str) -> bool {
        self.layout.specials.iter().any(|it| it.name == special)
    }

    pub fn has_stack(&self) -> bool {
        self.bytes > 0 || self.has_calls
    }

    /// `table` is the label of the function's constants.
    pub fn prologue(&self, table: &str) -> Vec<Line> {
        let mut lines = Vec::new();
        if self.layout.is_kernel && self.has_stack() {
            self.start_stack(&mut lines);
        }
        self.save(&self.saved, &mut lines);
        if self.layout.outgoing.is_some() {
            let [outgoing, stack] = [OUTGOING, STACK_POINTER].map(Operand::register);
            lines.push(
                self.line("s_lshr_b32", &[outgoing, CARRY, stack, Operand::Constant(self.layout.stack_shift.into())]),
            );
            lines.push(self.line("s_add_u32", &[outgoing, CARRY, outgoing, Operand::Constant(self.bytes.into())]));
        }
        let apertures = APERTURES.into_iter().filter(|(name, ..)| self.reads(name));
        lines.extend(apertures.map(|(_, from, to)| Line::Aperture { to, from }));
        lines.extend(self.layout.table.into_iter().flat_map(|first| self.address(first, table, false)));
        lines
    }

    /// Every lane that was active on entry is so again.
    pub fn epilogue(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        self.restore(&self.saved, &mut lines);
        lines.push(if self.layout.is_kernel { Line::End } else { Line::Return });
        lines
    }

    /// The addends are left to [`set_addends`].
    fn address(&self, first: u16, symbol: &str, is_indirect: bool) -> Vec<Line> {
        let ([low, high], generation) = ([first, first + 1].map(Operand::register), self.moves.limits.generation);
        let relocated = |name: &str, operands: &[Operand], is_high: bool| {
            let relocation = Relocation { symbol: symbol.to_string(), is_indirect, is_high, addend: 0 };
            Line::Relocated(self.moves.instruction(name, operands), relocation)
        };
        let mut lines = vec![Line::Pc(first)];
        // GFX12 gives 48 bits without their sign.
        lines.extend((generation == Generation::Gfx12).then(|| self.line("s_sext_i32_i16", &[high, high])));
        lines.push(relocated("s_add_u32", &[low, CARRY, low, Operand::Constant(BLANK)], false));
        lines.push(relocated("s_addc_u32", &[high, CARRY, high, Operand::Constant(BLANK), CARRY], true));
        if is_indirect {
            let name = if generation >= Generation::Vi { "smem_load_dwordx2" } else { "smrd_load_dwordx2" };
            lines.push(self.line(name, &[pair(first), pair(first), Operand::Constant(0)]));
        }
        lines
    }

    pub fn call(&self, symbol: &str, is_near: bool) -> Vec<Line> {
        let (stack, distance) = (Operand::register(STACK_POINTER), self.bytes << self.layout.stack_shift);
        let moved =
            |by: u32| (by != 0).then(|| self.line("s_add_u32", &[stack, CARRY, stack, Operand::Constant(by.into())]));
        let mut lines = self.address(CALLEE, symbol, !is_near);
        self.save(&self.masks, &mut lines);
        lines.extend([moved(distance), Some(Line::Call), moved(distance.wrapping_neg())].into_iter().flatten());
        self.restore(&self.masks, &mut lines);
        lines
    }
}

/// A relocation counts from its literal, and the address that it is added to is that after `s_getpc_b64`. Only lines of one
/// word come between them.
pub fn set_addends<'l>(lines: impl Iterator<Item = &'l mut Line>) {
    let mut distance = 0;
    for line in lines {
        match line {
            Line::Pc(_) => distance = 0,
            Line::Relocated(_, relocation) => {
                relocation.addend = distance + 4;
                distance += 8;
            }
            _ => distance += 4,
        }
    }
}
