//! Writes a function or kernel as text for LLVM's assembler, or as bytes: its prologue, and its blocks with their waits.
//!
//! A function's text names no triple, so it assembles under any AMDGPU one. A kernel's needs `amdhsa`.

use super::assemble::assemble;
use super::descriptor::Descriptor;
use super::frame::{Frame, set_addends};
use super::moves::Moves;
use super::waits::{Commented, Item, with_waits};
use crate::check::{check_lines, check_waits, read_back};
use crate::emit::amdhsa::Code;
use crate::error::CompileError;
use crate::machine::{self, Allocation};
use crate::symbol::Symbol;
use crate::targets::amdgpu::{Emitted, Job, Needs};
use rustc_hash::FxHashMap;
use std::fmt::Write;
use truelow_core::effect::{Order, Ordering, Scope};
use truelow_core::spelling::Role;
use truelow_core::types::{Space, Type};
use truelow_semantics::gcn::assembly::{Line, Text};
use truelow_semantics::gcn::caches::{self, Access};
use truelow_semantics::gcn::code::Table;
use truelow_semantics::gcn::convention::IMPLICIT_ARGUMENTS;
use truelow_semantics::gcn::format::{Pipe, cached_access, row};
use truelow_semantics::gcn::hazards::{Timing, register_beyond};
use truelow_semantics::gcn::reader::Reader;
use truelow_semantics::gcn::tokens::may_name_register;
use truelow_semantics::gcn::{V0, VCC};
use truelow_semantics::instruction::{Coherence, Instruction};
use truelow_semantics::target::Target;

/// A branch has a signed 16-bit count of words, and a line takes at most two, or three on RDNA.
const LONGEST_BRANCH: usize = 0x7fff;

/// The stack pointer counts the bytes of 64 lanes in one word.
const LARGEST_FRAME: u32 = 1 << 25;

/// Few lines of text have more bytes.
const USUAL_LINE: usize = 40;

pub struct Emitter<'a> {
    pub job: &'a Job<'a>,
    pub moves: &'a Moves,
    pub timing: &'a Timing,
    pub reader: &'a Reader,
}

struct Listing<'a>(Vec<Item<'a>>);

/// The line that must come right after an instruction. On RDNA a product of matrices is not forwarded to the factors of the
/// next. On gfx90a one of doubles disturbs two more instructions, by the notes in LLVM's AMDGPU backend.
fn follower(instruction: &Instruction) -> Option<Line> {
    let spelled = instruction.spelled();
    match (instruction.op.role(), row(spelled).pipe) {
        (Role::Barrier, _) if spelled.mnemonic == "s_barrier_signal" => Some(Line::BarrierWait),
        (_, Pipe::Matrix) if spelled.mnemonic.starts_with("v_wmma") => Some(Line::VectorIdle),
        (_, Pipe::Matrix) if spelled.mnemonic.contains("f64") => Some(Line::Idle(2)),
        _ => None,
    }
}

impl<'a> Listing<'a> {
    fn extend(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.0.extend(lines.into_iter().map(|line| Item::Line((line, None))));
    }

    fn instruction(&mut self, instruction: Instruction, comment: Option<&'a str>) {
        let follower = follower(&instruction);
        if instruction.op.role() != Role::Ordering {
            self.0.push(Item::Line((Line::Instruction(instruction), comment)));
        }
        self.extend(follower);
    }

    /// Adds a fence, or a volatile or atomic access. It starts after all earlier accesses have ended, and ends before any
    /// later one starts.
    fn ordered(&mut self, mut instruction: Instruction, order: Order, target: &Target, comment: Option<&'a str>) {
        let (access, is_fence) = (cached_access(&instruction), instruction.op.memory.is_none());
        // No thread that cannot see the memory can synchronise through it.
        let scope = match order.space {
            Space::Local => order.scope.min(Scope::Block),
            Space::Private => Scope::Thread,
            _ => order.scope,
        };
        let is_both = matches!(order.ordering, Ordering::AcquireRelease | Ordering::Sequential);
        let is_store = !is_fence && instruction.results.is_empty();
        let releases = access != Some(Access::Load) && (is_both || order.ordering == Ordering::Release);
        let acquires = !is_store && (is_both || order.ordering == Ordering::Acquire);
        let atomic_scope = Some(scope).filter(|_| order.ordering != Ordering::NotAtomic);
        instruction.modifiers.coherence =
            access.map_or(Coherence::None, |access| caches::coherence(target, access, atomic_scope, order.is_volatile));
        self.0.push(Item::Drain);
        if let Some(operation) = caches::release(target, scope).filter(|_| releases) {
            self.0.extend([Item::Line((Line::Cache(operation), None)), Item::Drain]);
        }
        if !is_fence {
            self.instruction(instruction, comment);
            self.0.push(Item::Drain);
        }
        if acquires {
            self.extend(caches::acquire(target, scope).iter().copied().map(Line::Cache));
        }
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

fn check_reach(lines: &[Line], longest: usize) -> Result<(), CompileError> {
    let mut labels: FxHashMap<&String, usize> = FxHashMap::default();
    for (position, line) in lines.iter().enumerate() {
        if let Line::Label(name) = line {
            labels.insert(name, position);
        }
    }
    for (position, line) in lines.iter().enumerate() {
        if let Line::Branch { label, .. } = line
            && labels.get(label).is_none_or(|target| target.abs_diff(position) >= longest)
        {
            return Err(CompileError::unsupported(format!("a branch across {longest} instructions or more")));
        }
    }
    Ok(())
}

/// A symbol's name as an operand. In quotes it is not taken for a register.
fn operand_name(name: &str) -> Result<String, CompileError> {
    let spelled = Symbol::named(name, Default::default())?.spelled("", "");
    if spelled.contains(['@', ';', ',']) {
        return Err(CompileError::unsupported(format!("a use of the symbol {name:?}")));
    }
    Ok(if may_name_register(&spelled) { format!("\"{spelled}\"") } else { spelled })
}

impl<'a> Emitter<'a> {
    fn lines(
        &self,
        allocation: Allocation<Instruction>,
        symbol: &Symbol<'_>,
        frame: &Frame<'_>,
    ) -> Result<Vec<Commented<'a>>, CompileError> {
        let mut listing = Listing(Vec::with_capacity(8 + allocation.lines.len()));
        listing.extend(frame.prologue(&symbol.table()));
        let is_target = allocation.targets();
        for line in allocation.lines {
            match line {
                machine::Line::Selected(access, id) if let Some(order) = self.job.orders.get(&id) => {
                    listing.ordered(access, *order, &self.moves.target, self.job.comment(id));
                }
                machine::Line::Selected(_, id) if let Some(call) = self.job.calls.get(&id) => {
                    listing.extend(frame.call(&operand_name(&call.callee)?, call.site.is_near));
                }
                machine::Line::Selected(instruction, id) => listing.instruction(instruction, self.job.comment(id)),
                machine::Line::Copy(instruction) => listing.instruction(instruction, None),
                machine::Line::Label(label) => {
                    listing.extend(is_target[label].then(|| Line::Label(symbol.label(label))))
                }
                machine::Line::Fork(_) => unreachable!("GCN has no tables and no exceptions"),
                machine::Line::Branch { if_taken, to, .. } => {
                    listing.extend([Line::Branch { scc: Some(if_taken), label: symbol.label(to) }]);
                }
                machine::Line::Jump(to) => listing.extend([Line::Branch { scc: None, label: symbol.label(to) }]),
                machine::Line::Return | machine::Line::Unreachable => listing.extend(frame.epilogue()),
            }
        }
        let mut lines = with_waits(listing.0, self.job.function.is_kernel(), self.timing);
        set_addends(lines.iter_mut().map(|(line, _)| line));
        Ok(lines)
    }

    fn needs(&self, lines: &[Line], frame: &Frame<'_>) -> Needs {
        let (function, layout) = (self.job.function, self.job.layout);
        let has_floats = function.dag.nodes().iter().any(|node| matches!(node.ty, Type::Float(_)));
        let mut needs = Needs {
            frame: frame.bytes,
            outgoing: layout.outgoing.map_or(0, |(_, bytes)| bytes),
            mode: has_floats.then(|| self.moves.target.mode_for(function.mode)),
            callees: self.job.calls.values().map(|call| (call.callee.clone(), call.site.is_defined)).collect(),
            ..Needs::default()
        };
        let passed = self.job.calls.values().flat_map(|call| call.sources.iter().chain(&call.results).copied());
        let used = lines.iter().filter_map(Line::footprint).flat_map(|it| it.reads.into_iter().chain(it.writes));
        let beyond = lines.iter().filter_map(|line| register_beyond(line.instruction()?, &self.moves.target));
        used.chain(passed).chain(beyond).for_each(|register| match register {
            ..VCC => needs.scalars = needs.scalars.max(register + 1),
            V0.. => needs.vectors = needs.vectors.max(register - V0 + 1),
            _ => {}
        });
        needs
    }

    fn text(&self, lines: &[Commented<'_>], symbol: &Symbol<'_>) -> Result<String, CompileError> {
        let function = self.job.function;
        let mut text = symbol.opening(if function.is_kernel() { 8 } else { 2 });
        text.reserve(USUAL_LINE * lines.len());
        for (line, comment) in lines {
            // Writing to a string cannot fail.
            _ = match (line, comment) {
                (Line::Label(_), _) => writeln!(text, "{line}"),
                (_, Some(comment)) => writeln!(text, "\t{:<56} ; {comment}", line.to_string()),
                (Line::Instruction(instruction), None) => {
                    text.push('\t');
                    Text(instruction).write(&mut text).and_then(|()| text.write_char('\n'))
                }
                (_, None) => writeln!(text, "\t{line}"),
            };
        }
        symbol.close(&mut text, &function.objects)?;
        Ok(text)
    }

    pub fn emit(&self, allocation: Allocation<Instruction>) -> Result<Emitted, CompileError> {
        let (function, is_kernel) = (self.job.function, self.job.function.is_kernel());
        let symbol = Symbol::new(function)?;
        check_code_object(self.job)?;
        for (_, variable) in &function.objects.table_addresses {
            operand_name(&variable.name)?;
        }
        let frame = Frame::new(self.job, self.moves, &allocation);
        if frame.bytes >= LARGEST_FRAME && !self.job.calls.is_empty() {
            return Err(CompileError::unsupported(format!("a call from a frame of {LARGEST_FRAME} bytes or more")));
        }
        let lines = self.lines(allocation, &symbol, &frame)?;

        let (mut text, mut code) = (String::new(), Code::default());
        let found = if self.job.wants_code {
            let (table, meant) = (Table::of(&self.moves.target), || lines.iter().map(|(line, _)| line));
            code = assemble(meant(), table)?;
            read_back(&code, meant(), table, self.reader)?
        } else {
            text = self.text(&lines, &symbol)?;
            let found = self.reader.lines_like(&text, lines.iter().filter_map(|(line, _)| line.instruction()));
            found.map_err(|reason| CompileError::CheckFailed { pass: "assembly", reason })?
        };
        check_lines(&found, lines.iter().map(|(line, _)| line))?;
        check_reach(&found, LONGEST_BRANCH / if self.moves.limits.is_rdna() { 3 } else { 2 })?;
        check_waits(&found, is_kernel, self.timing)?;
        let kernel =
            is_kernel.then(|| Box::new(Descriptor::new(self.job, &symbol, &self.moves.target, frame.has_stack())) as _);
        Ok(Emitted { text, code, needs: self.needs(&found, &frame), kernel })
    }
}
