//! GCN after selection: its registers and moves. `plan` chooses forms, `waits` adds waits, and `emit` writes text.

mod descriptor;
mod emit;
mod plan;
pub mod waits;

use crate::allocate::{Body, Family, Move, Plan};
use crate::compiler::Job;
use crate::error::CompileError;
use crate::machine::MachineOp;
use crate::registers::{Class, Registers};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use truelow_core::function::Function;
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_core::types::Type;
use truelow_semantics::emulator::Program;
use truelow_semantics::gcn::convention::{STACK_POINTER, may_clobber};
use truelow_semantics::gcn::hazards::Timing;
use truelow_semantics::gcn::operands::{Limits, register_count};
use truelow_semantics::gcn::reader::Reader;
use truelow_semantics::gcn::{M0, REGISTERS, SCC, V0, VCC, format};
use truelow_semantics::instruction::{Instruction, Operand, spelling};
use truelow_semantics::target::Target;

const VECTOR: Class = Class { first: V0, end: REGISTERS, step: 1 };

/// The greatest offset of a buffer instruction.
const NEAR_STACK: u32 = 4095;

const MOVES: [(&str, Move); 10] = [
    ("v_mov_b32", Move::Copy),
    ("s_mov_b32", Move::Copy),
    ("s_mov_b64", Move::Copy),
    ("v_readfirstlane_b32", Move::CopyUniform),
    ("v_cndmask_b32", Move::Park),
    ("v_cmp_ne_u32", Move::Unpark),
    ("stack_load", Move::Load),
    ("stack_store", Move::Store),
    ("far_stack_load", Move::Load),
    ("far_stack_store", Move::Store),
];

pub struct Gcn {
    target: Target,
    definitions: Definitions,
    limits: Limits,
    pub timing: Timing,
    pub reader: Reader,
    moves: [Arc<Operation>; MOVES.len()],
}

impl Gcn {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        Self {
            target: target.clone(),
            definitions: definitions.clone(),
            limits: Limits::of(target),
            timing: Timing::of(target),
            reader: Reader::new(definitions, target),
            moves: MOVES.map(|(name, _)| built_in(definitions, name)),
        }
    }

    fn spelling(&self, op: &Operation) -> usize {
        spelling(op, &self.target).expect("rules use only the target's instructions").0
    }

    /// A built-in instruction in the form that takes the most operands.
    fn instruction(&self, name: &str, operands: &[Operand]) -> Instruction {
        let known = MOVES.iter().position(|(known, _)| *known == name);
        let op = known.map_or_else(|| built_in(&self.definitions, name), |index| self.moves[index].clone());
        let plain = Instruction::plain(&op, self.spelling(&op), operands);
        let form = if name == "v_mov_b32" { 0 } else { format::row(plain.spelled()).forms.len() - 1 };
        Instruction { form, ..plain }
    }
}

fn built_in(definitions: &Definitions, name: &str) -> Arc<Operation> {
    definitions.instruction(name).expect("GCN defines its moves")
}

impl Family for Gcn {
    fn register_count(&self) -> u16 {
        REGISTERS
    }

    fn may_write(&self, function: &Function, register: u16) -> bool {
        let exists =
            register < self.limits.scalar_registers() || register >= V0 || [VCC, VCC + 1, M0, SCC].contains(&register);
        exists && may_clobber(function, register)
    }

    fn general(&self) -> Class {
        VECTOR
    }

    fn width(&self, ty: Type) -> u16 {
        register_count(ty)
    }

    fn plan(&self, op: &MachineOp, registers: &Registers) -> Plan {
        plan::plan(op, self.spelling(&op.op), self.limits, registers)
    }

    fn copy(&self, to: Operand, from: Operand) -> Instruction {
        let (is_vector, is_mask) = (|it: Operand| it.registers().start >= V0, |it: Operand| it.registers().len() == 2);
        let (zero, one) = (Operand::Constant(0), Operand::Constant(1));
        match (is_vector(to), is_vector(from)) {
            (true, _) if is_mask(from) => self.instruction("v_cndmask_b32", &[to, zero, one, from]),
            (true, _) => self.instruction("v_mov_b32", &[to, from]),
            (false, true) if is_mask(to) => self.instruction("v_cmp_ne_u32", &[to, zero, from]),
            (false, true) => self.instruction("v_readfirstlane_b32", &[to, from]),
            (false, false) => self.instruction(if is_mask(to) { "s_mov_b64" } else { "s_mov_b32" }, &[to, from]),
        }
    }

    fn transfer(&self, kind: Move, register: u16, offset: u32, spare: u16) -> Option<SmallVec<[Instruction; 2]>> {
        let [register, spare, stack] = [register, spare, STACK_POINTER].map(Operand::register);
        let (near, far) =
            if kind == Move::Load { ("stack_load", "far_stack_load") } else { ("stack_store", "far_stack_store") };
        let distance = Operand::Constant(offset.into());
        Some(match offset {
            ..=NEAR_STACK => smallvec![self.instruction(near, &[register, stack, distance])],
            _ => smallvec![self.copy(spare, distance), self.instruction(far, &[register, spare, stack])],
        })
    }

    fn move_kind(&self, op: &Operation) -> Option<Move> {
        self.moves.iter().position(|known| **known == *op).map(|index| MOVES[index].1)
    }

    fn emit(&self, job: &Job<'_>, body: &Body) -> Result<String, CompileError> {
        emit::emit(self, job, body)
    }

    fn read(&self, text: &str) -> Result<Program, String> {
        self.reader.lines(text).map(Program::Gcn)
    }
}
