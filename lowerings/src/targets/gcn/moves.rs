//! The instructions that no rule selects: copies, spills and reloads, and those of a frame.

use crate::check::MoveKind;
use crate::machine::{Constant, Kind, Location, VRegInfo};
use std::sync::Arc;
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_semantics::gcn::convention::STACK_POINTER;
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::gcn::{V0, format};
use truelow_semantics::instruction::{Instruction, Operand, spelling};
use truelow_semantics::target::Target;

/// The greatest offset of a buffer instruction.
const NEAR_STACK: i32 = 4095;

const MOVES: [(&str, MoveKind); 10] = [
    ("v_mov_b32", MoveKind::Copy),
    ("s_mov_b32", MoveKind::Copy),
    ("s_mov_b64", MoveKind::Copy),
    ("v_readfirstlane_b32", MoveKind::CopyUniform),
    ("v_cndmask_b32", MoveKind::SpillMask),
    ("v_cmp_ne_u32", MoveKind::ReloadMask),
    ("stack_load", MoveKind::Load),
    ("stack_store", MoveKind::Store),
    ("far_stack_load", MoveKind::Load),
    ("far_stack_store", MoveKind::Store),
];

pub struct Moves {
    pub target: Target,
    pub limits: Limits,
    definitions: Definitions,
    operations: [Arc<Operation>; MOVES.len()],
}

pub fn built_in(definitions: &Definitions, name: &str) -> Arc<Operation> {
    definitions.instruction(name).expect("GCN defines its moves")
}

impl Moves {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let limits = Limits::of(target);
        let operations = MOVES.map(|(name, kind)| match kind {
            MoveKind::Load | MoveKind::Store if limits.has_flat_scratch => {
                built_in(definitions, &format!("flat_{name}"))
            }
            MoveKind::Load | MoveKind::Store if limits.lanes() == 32 => {
                built_in(definitions, &format!("narrow_{name}"))
            }
            _ => built_in(definitions, name),
        });
        Self { target: target.clone(), limits, definitions: definitions.clone(), operations }
    }

    pub fn kind(&self, op: &Operation) -> Option<MoveKind> {
        self.operations.iter().position(|known| **known == *op).map(|index| MOVES[index].1)
    }

    /// A built-in instruction in the form that takes the most operands.
    pub fn instruction(&self, name: &str, operands: &[Operand]) -> Instruction {
        let known = MOVES.iter().position(|(known, _)| *known == name);
        let op = known.map_or_else(|| built_in(&self.definitions, name), |index| self.operations[index].clone());
        let (spelling, _) = spelling(&op, &self.target).expect("every chip has the moves");
        let plain = Instruction::plain(&op, spelling, operands);
        let form = if name == "v_mov_b32" { 0 } else { format::row(plain.spelled()).forms.len() - 1 };
        Instruction { form, ..plain }
    }

    /// Sets the register `to`. In a vector register a mask is 0 or 1.
    fn set(&self, value: &VRegInfo, from: Location, to: u16) -> Instruction {
        let is_mask = value.kind == Kind::Mask;
        let operand =
            |first: u16| if is_mask && first < V0 { self.limits.mask(first) } else { Operand::register(first) };
        let source = match (from, value.constant) {
            (Location::Register(first), _) => operand(first),
            (_, Some(Constant::Bits(bits))) if is_mask && to >= V0 => Operand::Constant(bits & 1),
            (_, Some(Constant::Bits(bits))) if is_mask => Operand::Constant(bits << 32 | bits),
            (_, Some(Constant::Bits(bits))) => Operand::Constant(bits),
            _ => unreachable!("what is in no register or slot is a constant"),
        };
        let is_from_vector = source.registers().start >= V0;
        let (result, zero, one) = (operand(to), Operand::Constant(0), Operand::Constant(1));
        match (to >= V0, is_from_vector) {
            (true, false) if is_mask && matches!(from, Location::Register(_)) => {
                self.instruction("v_cndmask_b32", &[result, zero, one, source])
            }
            (true, _) => self.instruction("v_mov_b32", &[result, source]),
            (false, true) if is_mask => self.instruction("v_cmp_ne_u32", &[result, zero, source]),
            (false, true) => self.instruction("v_readfirstlane_b32", &[result, source]),
            (false, false) => self.instruction(if is_mask { "s_mov_b64" } else { "s_mov_b32" }, &[result, source]),
        }
    }

    pub fn copy(&self, value: &VRegInfo, from: Location, to: Location, spare: u16, emit: &mut dyn FnMut(Instruction)) {
        match (from, to) {
            (Location::Stack(offset), Location::Register(to)) => self.access_stack(false, to, offset, spare, emit),
            (Location::Register(from), Location::Stack(offset)) => self.access_stack(true, from, offset, spare, emit),
            (_, Location::Register(to)) => emit(self.set(value, from, to)),
            _ => unreachable!("only a register is stored"),
        }
    }

    pub fn access_stack(
        &self,
        is_store: bool,
        register: u16,
        offset: i32,
        spare: u16,
        emit: &mut dyn FnMut(Instruction),
    ) {
        let [near, far] = if is_store { ["stack_store", "far_stack_store"] } else { ["stack_load", "far_stack_load"] };
        let [register, spare, stack] = [register, spare, STACK_POINTER].map(Operand::register);
        let distance = Operand::Constant(offset as u64);
        if offset <= NEAR_STACK {
            emit(self.instruction(near, &[register, stack, distance]));
        } else {
            emit(self.instruction("v_mov_b32", &[spare, distance]));
            emit(self.instruction(far, &[register, spare, stack]));
        }
    }
}
