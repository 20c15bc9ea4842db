//! R600 after selection: its registers and moves, and its listing. It has no stack, so nothing is spilled.

use crate::allocate::{Body, Family, Move, Need, Plan};
use crate::check::check_instructions;
use crate::compiler::Job;
use crate::error::CompileError;
use crate::machine::MachineOp;
use crate::registers::{Class, Registers};
use crate::symbol::Symbol;
use smallvec::SmallVec;
use std::sync::Arc;
use truelow_core::function::Function;
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_core::types::Type;
use truelow_semantics::emulator::Program;
use truelow_semantics::instruction::{Instruction, Operand, SourceModifiers, result_count, spelling};
use truelow_semantics::r600::convention::value_registers;
use truelow_semantics::r600::format::{self, Slot};
use truelow_semantics::r600::listing::{self, Line, Reader};
use truelow_semantics::r600::{CONSTANTS, GENERAL, MASKED_MASK, MASKED_VALUE, REGISTERS};
use truelow_semantics::target::Target;

const ANY: Class = Class { first: 0, end: GENERAL, step: 1 };
const BUFFER: Class = Class { first: CONSTANTS, end: REGISTERS, step: 1 };

pub struct R600 {
    target: Target,
    reader: Reader,
    copy: Arc<Operation>,
}

fn class(slot: &Slot) -> Class {
    match slot {
        Slot::Any => ANY,
        Slot::ChannelX => Class { step: 4, ..ANY },
        Slot::Exactly(register) => Class::exactly(*register, 1),
    }
}

impl R600 {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let copy = definitions.instruction("MOV").expect("R600 defines its move");
        Self { target: target.clone(), reader: Reader::new(definitions, target), copy }
    }
}

impl Family for R600 {
    fn register_count(&self) -> u16 {
        REGISTERS
    }

    fn may_write(&self, function: &Function, register: u16) -> bool {
        register < value_registers(function) || [MASKED_VALUE, MASKED_MASK].contains(&register)
    }

    fn general(&self) -> Class {
        ANY
    }

    fn width(&self, _: Type) -> u16 {
        1
    }

    fn plan(&self, op: &MachineOp, registers: &Registers) -> Plan {
        let (spelling, spelled) = spelling(&op.op, &self.target).expect("rules use only the target's instructions");
        let (results, sources) = format::row(spelled).slots.split_at(result_count(&op.op));
        let sources = op.sources().zip(sources).enumerate().map(|(index, ((parameter, source), slot))| {
            match (source.constant(parameter.ty), slot) {
                (Some(value), Slot::Any) if source.modifiers == SourceModifiers::NONE => Need::Constant(value),
                (None, Slot::Any) if index < 2 && registers.find(&source.words, BUFFER).is_some() => Need::In(BUFFER),
                _ => Need::In(class(slot)),
            }
        });
        Plan {
            spelling,
            sources: sources.collect(),
            results: results.iter().map(|slot| (class(slot), None)).collect(),
            ..Plan::default()
        }
    }

    fn copy(&self, to: Operand, from: Operand) -> Instruction {
        Instruction::plain(&self.copy, 0, &[to, from])
    }

    fn transfer(&self, _: Move, _: u16, _: u32, _: u16) -> Option<SmallVec<[Instruction; 2]>> {
        None
    }

    fn move_kind(&self, op: &Operation) -> Option<Move> {
        (*op == *self.copy).then_some(Move::Copy)
    }

    fn emit(&self, job: &Job<'_>, body: &Body) -> Result<String, CompileError> {
        let symbol = Symbol::new(job.function)?;
        let table = job.frame.table.map(|register| (Line::Address { register, label: symbol.table() }, None));
        let code = body
            .code
            .iter()
            .map(|allocated| (Line::Instruction(allocated.instruction.clone()), job.comment(allocated)));
        let mut text = symbol.opening(if job.function.is_kernel() { 8 } else { 2 });
        listing::write(&mut text, &table.into_iter().chain(code).collect::<Vec<_>>(), job.function.is_kernel());
        symbol.close(&mut text, &job.function.objects);

        let lines =
            self.reader.lines(&text).map_err(|reason| CompileError::CheckFailed { pass: "assembly", reason })?;
        let found = lines
            .iter()
            .filter_map(|line| if let Line::Instruction(instruction) = line { Some(instruction) } else { None });
        check_instructions(found, body.code.iter().map(|allocated| &allocated.instruction))?;
        Ok(text)
    }

    fn read(&self, text: &str) -> Result<Program, String> {
        self.reader.lines(text).map(Program::R600)
    }
}
