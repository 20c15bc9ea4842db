//! Writes a function or kernel for LLVM's assembler: its prologue, its blocks with their waits, and its descriptor.
//!
//! A function's text names no triple, so it assembles under any AMDGPU one. A kernel's needs `amdhsa`.

use super::descriptor::Descriptor;
use super::moves::Moves;
use super::waits::Waits;
use crate::check::{check_lines, check_waits};
use crate::error::CompileError;
use crate::machine::{self, Allocation};
use crate::symbol::Symbol;
use crate::targets::amdgpu::Job;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use truelow_core::effect::{Order, Ordering};
use truelow_core::spelling::Role;
use truelow_core::types::Space;
use truelow_semantics::gcn::SCC;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::gcn::caches::{self, Access};
use truelow_semantics::gcn::convention::{IMPLICIT_ARGUMENTS, STACK_POINTER, WAVE_OFFSET};
use truelow_semantics::gcn::format::cached_access;
use truelow_semantics::gcn::hazards::Timing;
use truelow_semantics::gcn::reader::Reader;
use truelow_semantics::instruction::{Coherence, Instruction, Operand};
use truelow_semantics::target::Target;

/// A branch has a signed 16-bit count of words, and a line takes at most two.
const LONGEST_BRANCH: usize = 0x7fff / 2;

pub struct Emitter<'a> {
    pub job: &'a Job<'a>,
    pub moves: &'a Moves,
    pub timing: &'a Timing,
    pub reader: &'a Reader,
}

/// Lines with their comments, and the waits that they need.
struct Listing<'a> {
    lines: Vec<(Line, Option<&'a str>)>,
    waits: Waits<'a>,
}

impl<'a> Listing<'a> {
    fn instruction(&mut self, instruction: Instruction, comment: Option<&'a str>) {
        if instruction.op.role() != Role::Ordering {
            self.lines.extend(self.waits.before(&instruction).map(|line| (line, None)));
            self.lines.push((Line::Instruction(instruction), comment));
        }
    }

    /// Adds a fence, or a volatile or atomic access. It starts after all earlier accesses have ended, and ends before any
    /// later one starts.
    fn ordered(&mut self, mut instruction: Instruction, order: Order, target: &Target, comment: Option<&'a str>) {
        let (access, is_fence) = (cached_access(&instruction), instruction.op.memory.is_none());
        let is_shared = !matches!(order.space, Space::Local | Space::Private);
        let is_both = matches!(order.ordering, Ordering::AcquireRelease | Ordering::Sequential);
        let releases = is_shared && access != Some(Access::Load) && (is_both || order.ordering == Ordering::Release);
        let acquires = is_shared && access != Some(Access::Store) && (is_both || order.ordering == Ordering::Acquire);
        let scope = Some(order.scope).filter(|_| is_shared && order.ordering != Ordering::NotAtomic);
        instruction.modifiers.coherence =
            access.map_or(Coherence::None, |access| caches::coherence(target, access, scope, order.is_volatile));
        self.lines.extend(self.waits.drain().map(|wait| (wait, None)));
        if let Some(operation) = caches::release(target, order.scope).filter(|_| releases) {
            self.lines.extend([(Line::Cache(operation), None), (Line::WAIT_FOR_ALL, None)]);
        }
        if !is_fence {
            self.instruction(instruction, comment);
            self.lines.extend(self.waits.drain().map(|wait| (wait, None)));
        }
        if acquires {
            self.lines.extend(caches::acquire(target, order.scope).iter().map(|it| (Line::Cache(it), None)));
        }
    }

    /// Adds a line at which no memory operation may be in flight.
    fn quietly(&mut self, line: Line) {
        self.lines.extend(self.waits.drain().map(|wait| (wait, None)));
        self.lines.push((line, None));
    }
}

/// Before version 5 of code objects the implicit arguments lie elsewhere.
fn check_code_object(job: &Job<'_>) -> Result<(), CompileError> {
    let flags = &job.function.module_flags;
    let version = flags.get("amdhsa_code_object_version").or(flags.get("amdgpu_code_object_version"));
    let reads_them = job.layout.specials.iter().any(|special| special.name == IMPLICIT_ARGUMENTS);
    if reads_them && matches!(version, Some("200" | "300" | "400")) {
        return Err(CompileError::unsupported("the implicit arguments of a code object before version 5"));
    }
    Ok(())
}

fn check_reach(lines: &[Line]) -> Result<(), CompileError> {
    let mut labels: FxHashMap<&String, usize> = FxHashMap::default();
    for (position, line) in lines.iter().enumerate() {
        if let Line::Label(name) = line {
            labels.insert(name, position);
        }
    }
    for (position, line) in lines.iter().enumerate() {
        if let Line::Branch { label, .. } = line
            && labels.get(label).is_none_or(|target| target.abs_diff(position) >= LONGEST_BRANCH)
        {
            return Err(CompileError::unsupported(format!("a branch across {LONGEST_BRANCH} instructions or more")));
        }
    }
    Ok(())
}

impl<'a> Emitter<'a> {
    /// A kernel starts its stack in its wave's part of private memory. Before gfx942 it moves the scratch descriptor there.
    fn start_stack(&self, listing: &mut Listing<'_>) {
        let [low, high, offset, stack, scc] = [0, 1, WAVE_OFFSET, STACK_POINTER, SCC].map(Operand::register);
        let zero = Operand::Constant(0);
        if !self.moves.target.has("gfx942") {
            listing.instruction(self.moves.instruction("s_add_u32", &[low, scc, low, offset]), None);
            listing.instruction(self.moves.instruction("s_addc_u32", &[high, scc, high, zero, scc]), None);
        }
        listing.instruction(self.moves.instruction("s_mov_b32", &[stack, zero]), None);
    }

    fn listing(&self, allocation: Allocation<Instruction>, symbol: &Symbol<'_>, has_stack: bool) -> Listing<'a> {
        let is_kernel = self.job.function.is_kernel();
        let mut listing =
            Listing { lines: Vec::with_capacity(8 + allocation.lines.len()), waits: Waits::new(self.timing) };
        if !is_kernel {
            // The caller may have left memory operations in flight.
            listing.lines.push((Line::WAIT_FOR_ALL, None));
        }
        listing.lines.extend(self.job.layout.table.map(|first| (Line::Address { first, label: symbol.table() }, None)));
        if is_kernel && has_stack {
            self.start_stack(&mut listing);
        }
        let is_target = allocation.targets();
        for line in allocation.lines {
            match line {
                machine::Line::Selected(access, id) if let Some(order) = self.job.orders.get(&id) => {
                    listing.ordered(access, *order, &self.moves.target, self.job.comment(id));
                }
                machine::Line::Selected(instruction, id) => listing.instruction(instruction, self.job.comment(id)),
                machine::Line::Copy(instruction) => listing.instruction(instruction, None),
                machine::Line::Label(label) if is_target[label] => {
                    listing.quietly(Line::Label(symbol.label(label)));
                    listing.waits.join();
                }
                machine::Line::Label(_) => {}
                machine::Line::Fork(_) => unreachable!("GCN has no tables and no exceptions"),
                machine::Line::Branch { if_taken, to, .. } => {
                    listing.quietly(Line::Branch { scc: Some(if_taken), label: symbol.label(to) });
                }
                machine::Line::Jump(to) => listing.quietly(Line::Branch { scc: None, label: symbol.label(to) }),
                machine::Line::Return | machine::Line::Unreachable if is_kernel => {
                    listing.lines.push((Line::End, None));
                    listing.waits = Waits::new(self.timing);
                }
                machine::Line::Return | machine::Line::Unreachable => listing.quietly(Line::Return),
            }
        }
        listing
    }

    pub fn emit(&self, allocation: Allocation<Instruction>) -> Result<String, CompileError> {
        let (function, is_kernel) = (self.job.function, self.job.function.is_kernel());
        let symbol = Symbol::new(function)?;
        check_code_object(self.job)?;
        let private_bytes = self.job.layout.stack_bytes + allocation.spill_bytes;
        let Listing { lines, .. } = self.listing(allocation, &symbol, private_bytes > 0);

        let mut text = symbol.opening(if is_kernel { 8 } else { 2 });
        for (line, comment) in &lines {
            // Writing to a string cannot fail.
            _ = match (line, comment) {
                (Line::Label(_), _) => writeln!(text, "{line}"),
                (_, Some(comment)) => writeln!(text, "\t{:<56} ; {comment}", line.to_string()),
                (_, None) => writeln!(text, "\t{line}"),
            };
        }
        symbol.close(&mut text, &function.objects);
        let instructions = || lines.iter().filter_map(|(line, _)| line.instruction());
        if is_kernel {
            let registers = instructions().flat_map(|instruction| instruction.reads().chain(instruction.writes()));
            Descriptor::new(self.job, &symbol, &self.moves.target, private_bytes, registers).write(&mut text);
        }

        let found = self.reader.lines_like(&text, instructions());
        let found = found.map_err(|reason| CompileError::CheckFailed { pass: "assembly", reason })?;
        check_lines(&found, lines.iter().map(|(line, _)| line))?;
        check_reach(&found)?;
        check_waits(&found, is_kernel, self.timing)?;
        Ok(text)
    }
}
