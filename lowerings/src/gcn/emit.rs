//! Writes a function or kernel for LLVM's assembler: its prologue, its body with the waits, and its end.
//!
//! A function's text names no triple, so it assembles under any AMDGPU one. A kernel's needs `amdhsa`.

use super::Gcn;
use super::descriptor::Descriptor;
use super::waits::Waits;
use crate::allocate::Body;
use crate::check::{check_instructions, check_waits};
use crate::compiler::Job;
use crate::error::CompileError;
use crate::symbol::Symbol;
use std::fmt::Write;
use truelow_core::spelling::Role;
use truelow_semantics::gcn::SCC;
use truelow_semantics::gcn::assembly::{Line, Text};
use truelow_semantics::gcn::convention::{STACK_POINTER, WAVE_OFFSET};
use truelow_semantics::instruction::{Instruction, Operand};

/// A kernel moves the scratch descriptor to its wave's part of private memory, and starts its stack there.
fn prologue(gcn: &Gcn, private_bytes: u32) -> Vec<Instruction> {
    let [low, high, offset, stack, scc] = [0, 1, WAVE_OFFSET, STACK_POINTER, SCC].map(Operand::register);
    let zero = Operand::Constant(0);
    let steps: [(_, &[_]); 3] = [
        ("s_add_u32", &[low, scc, low, offset]),
        ("s_addc_u32", &[high, scc, high, zero, scc]),
        ("s_mov_b32", &[stack, zero]),
    ];
    steps.iter().filter(|_| private_bytes > 0).map(|(name, operands)| gcn.instruction(name, operands)).collect()
}

pub fn emit(gcn: &Gcn, job: &Job<'_>, body: &Body) -> Result<String, CompileError> {
    let (symbol, is_kernel) = (Symbol::new(job.function)?, job.function.is_kernel());
    let private_bytes = job.frame.stack_bytes + 4 * body.spills;
    let prologue = prologue(gcn, if is_kernel { private_bytes } else { 0 });
    let written = body.code.iter().filter(|allocated| allocated.instruction.op.role() != Role::Ordering);
    let instructions = || {
        let body = written.clone().map(|allocated| (&allocated.instruction, job.comment(allocated)));
        prologue.iter().map(|instruction| (instruction, None)).chain(body)
    };

    let (mut text, mut waits) = (symbol.opening(if is_kernel { 8 } else { 2 }), Waits::new(&gcn.timing));
    // The caller may have left memory operations in flight.
    let entry = (!is_kernel).then_some(Line::WAIT_FOR_ALL);
    let table = job.frame.table.map(|first| Line::Address { first, label: symbol.table() });
    // Writing to a string cannot fail.
    entry.into_iter().chain(table).for_each(|line| _ = writeln!(text, "\t{line}"));
    for (instruction, comment) in instructions() {
        waits.before(instruction).for_each(|line| _ = writeln!(text, "\t{line}"));
        _ = match comment {
            Some(comment) => writeln!(text, "\t{:<56} ; {comment}", Text(instruction).to_string()),
            None => writeln!(text, "\t{}", Text(instruction)),
        };
    }
    let end = if is_kernel { [None, Some(Line::End)] } else { [waits.drain(), Some(Line::Return)] };
    end.into_iter().flatten().for_each(|line| _ = writeln!(text, "\t{line}"));
    symbol.close(&mut text, &job.function.objects);
    if is_kernel {
        let registers = instructions().flat_map(|(instruction, _)| instruction.reads().chain(instruction.writes()));
        Descriptor::new(job, &symbol, &gcn.target, private_bytes, registers).write(&mut text);
    }

    let meant = || instructions().map(|(instruction, _)| instruction);
    let lines = gcn
        .reader
        .lines_like(&text, meant())
        .map_err(|reason| CompileError::CheckFailed { pass: "assembly", reason })?;
    let found = lines
        .iter()
        .filter_map(|line| if let Line::Instruction(instruction) = line { Some(instruction) } else { None });
    check_instructions(found, meant())?;
    check_waits(&lines, is_kernel, &gcn.timing)?;
    Ok(text)
}
