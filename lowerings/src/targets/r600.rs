//! R600 after selection: its registers and moves, and its listing. It has no stack, so nothing is spilled.

use super::amdgpu::{Chip, Job, Selected, constant_operand};
use crate::check::{MoveKind, check_instructions};
use crate::error::CompileError;
use crate::machine::{self, Allocation, Bank, Constant, Location, Overflow, RegClass, VRegInfo};
use crate::regalloc::{Constraint, Constraints, Registers, ResultConstraint};
use crate::symbol::Symbol;
use crate::targets::amdgpu::Emitted;
use smallvec::smallvec;
use std::sync::Arc;
use truelow_core::function::Function;
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_semantics::instruction::{Instruction, Operand, SourceModifiers, result_count, spelling};
use truelow_semantics::r600::convention::value_registers;
use truelow_semantics::r600::format::{self, Slot};
use truelow_semantics::r600::listing::{self, Line, Reader};
use truelow_semantics::r600::{CONSTANTS, GENERAL, MASKED_MASK, MASKED_VALUE, REGISTERS};
use truelow_semantics::target::Target;

const ANY: RegClass = RegClass { first: 0, end: GENERAL, step: 1 };
const BUFFER: RegClass = RegClass { first: CONSTANTS, end: REGISTERS, step: 1 };

pub struct R600 {
    target: Target,
    pub reader: Reader,
    copy: Arc<Operation>,
}

fn class(slot: &Slot) -> RegClass {
    match slot {
        Slot::Any => ANY,
        Slot::ChannelX => RegClass { step: 4, ..ANY },
        Slot::Exactly(register) => RegClass::exactly(*register, 1),
    }
}

fn instruction_of(line: &Line) -> Option<&Instruction> {
    if let Line::Instruction(instruction) = line { Some(instruction) } else { None }
}

impl R600 {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let copy = definitions.instruction("MOV").expect("R600 defines its move");
        Self { target: target.clone(), reader: Reader::new(definitions, target), copy }
    }
}

impl Chip for R600 {
    fn register_count(&self) -> u16 {
        REGISTERS
    }

    /// A truth value is a word like any other.
    fn banks(&self) -> [Bank; 4] {
        let words = Bank { name: "vector", class: ANY, width: 1, pair_step: 1, overflow: Overflow::Nowhere };
        [words, Bank::NONE, words, Bank::NONE]
    }

    fn first_vector(&self) -> Option<u16> {
        None
    }

    fn may_write(&self, function: &Function, _: bool, register: u16) -> bool {
        register < value_registers(function) || [MASKED_VALUE, MASKED_MASK].contains(&register)
    }

    fn branch_test(&self) -> Option<&Arc<Operation>> {
        None
    }

    fn constraints(&self, selected: &Selected<'_>, registers: &Registers<'_>) -> Constraints {
        let op = selected.op;
        let (_, spelled) = spelling(op, &self.target).expect("rules use the target's instructions");
        let (result_slots, slots) = format::row(spelled).slots.split_at(result_count(op));
        let mut sources = smallvec![Constraint::None; op.parameters.len()];
        let shown = op.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.ty.is_memory());
        for (position, ((index, parameter), slot)) in shown.zip(slots).enumerate() {
            let source = &selected.sources[index];
            sources[index] = match (constant_operand(selected.machine, source, parameter.ty), slot) {
                (Some(_), Slot::Any) if source.modifiers() == SourceModifiers::NONE => Constraint::None,
                (None, Slot::Any) if position < 2 && registers.find(source.registers(), BUFFER).is_some() => {
                    Constraint::In(BUFFER)
                }
                _ => Constraint::In(class(slot)),
            };
        }
        let result = |index: usize| ResultConstraint::within(class(result_slots.get(index)?));
        Constraints { sources, results: (0..op.results.len()).map(result).collect(), ..Constraints::default() }
    }

    fn copy(&self, value: &VRegInfo, from: Location, to: Location, _: u16, emit: &mut dyn FnMut(Instruction)) {
        let [to, from] = [to, from].map(|place| match (place, value.constant) {
            (Location::Register(register), _) => Operand::register(register),
            (Location::Constant, Some(Constant::Bits(bits))) => Operand::Constant(bits),
            _ => unreachable!("R600 has no stack"),
        });
        emit(Instruction::plain(&self.copy, 0, &[to, from]));
    }

    fn move_kind(&self, op: &Operation) -> Option<MoveKind> {
        (*op == *self.copy).then_some(MoveKind::Copy)
    }

    fn show(&self, instruction: &Instruction) -> String {
        let operand = |(operand, _): (Operand, SourceModifiers)| match operand {
            Operand::Registers { first, .. } => format!("r{first}"),
            Operand::Constant(bits) => format!("{bits:#x}"),
        };
        format!("{} {}", instruction.op.name, instruction.operands().map(operand).collect::<Vec<_>>().join(", "))
    }

    fn emit(&self, job: &Job<'_>, allocation: Allocation<Instruction>) -> Result<Emitted, CompileError> {
        let symbol = Symbol::new(job.function)?;
        let table = job.layout.table.map(|register| (Line::Address { register, label: symbol.table() }, None));
        // It is one block that returns.
        let code = allocation.lines.into_iter().filter_map(|line| match line {
            machine::Line::Selected(instruction, id) => Some((Line::Instruction(instruction), job.comment(id))),
            machine::Line::Copy(instruction) => Some((Line::Instruction(instruction), None)),
            _ => None,
        });
        let lines: Vec<(Line, Option<&str>)> = table.into_iter().chain(code).collect();
        let mut text = symbol.opening(if job.function.is_kernel() { 8 } else { 2 });
        listing::write(&mut text, &lines, job.function.is_kernel());
        symbol.close(&mut text, &job.function.objects)?;
        let found =
            self.reader.lines(&text).map_err(|reason| CompileError::CheckFailed { pass: "assembly", reason })?;
        let meant = lines.iter().filter_map(|(line, _)| instruction_of(line));
        check_instructions(found.iter().filter_map(instruction_of), meant)?;
        Ok(Emitted { text, ..Emitted::default() })
    }
}
