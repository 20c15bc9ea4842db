//! Writes a function: its header, its parameters, and each segment's selected code with what ends it.
//!
//! A phi has two registers. Each predecessor sets the first before it branches, wherever it goes, and the phi's block
//! copies that into the second. So no edge needs a block of its own, and phis that swap their values need no care.

use super::Signature;
use super::file::{File, identifier, linked};
use super::registers::{Address, Held, List, Placer, Text, Want};
use super::segments::{Exit, Program, Segment, Value, ValueId};
use crate::check::{Claim, RegisterChecker, check_schedule};
use crate::compiler::Compiler;
use crate::error::CompileError;
use crate::graph::Graph;
use crate::machine::unit_count;
use crate::schedule::{Strategy, schedule};
use crate::select;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::fmt::Write;
use truelow_core::dag::NodeId;
use truelow_core::function::{Function, Terminator};
use truelow_core::variable::StateSpace;
use truelow_semantics::instruction::spelling;
use truelow_semantics::ptx::convention::Passing;
use truelow_semantics::ptx::statement::{Class, Register};

/// 128-bit registers came with this version.
const WIDE_REGISTERS: u32 = 83;

pub struct Emitter<'a> {
    pub compiler: &'a Compiler,
    pub function: &'a Function,
    pub text: Text,
    pub values: Vec<Value>,
    /// Where each value is, once it has been computed.
    pub homes: Vec<Option<Held>>,
    /// The register that a phi's predecessors set.
    entries: FxHashMap<ValueId, Register>,
    /// The registers that are some value's home.
    exported: FxHashSet<Register>,
    checker: RegisterChecker,
    /// Ten times the version of PTX that it needs.
    pub version: u32,
    /// The functions that it calls, each with its header.
    pub called: Vec<(String, String)>,
    /// Numbers the names that effects need.
    pub effects: usize,
}

pub fn function(
    compiler: &Compiler,
    function: &Function,
    signature: &Signature,
    Program { values, segments, parameters, symbols, phis }: Program<'_>,
    file: &mut File,
) -> Result<String, CompileError> {
    if let Some(value) = values.iter().find(|it| it.is_needed && it.ty.register().is_none()) {
        return Err(CompileError::unsupported(format!("an `{}` that outlives a branch or a call", value.ty)));
    }
    let (homes, (text, entries, exported, checker, called)) = (vec![None; values.len()], Default::default());
    let version = function.nvptx.version;
    let mut emitter =
        Emitter { compiler, function, text, values, homes, entries, exported, checker, version, called, effects: 0 };
    emitter.exported.reserve(emitter.values.len());
    emitter.text.lines.reserve(32 * function.dag.count());
    let mut locals = String::new();
    for (index, variable) in function.nvptx.symbols.iter().enumerate() {
        let mut name = identifier(&variable.name);
        match variable.space {
            _ if !emitter.values[symbols + index].is_needed => continue,
            StateSpace::Local => {
                name = format!("$local{index}").into();
                _ = writeln!(locals, "\t.local .align {} .b8 {name}[{}];", variable.area.alignment, variable.area.size);
            }
            _ => file.declare(variable)?,
        }
        emitter.homes[symbols + index] = Some(Held::Symbol(name.into(), variable.space));
    }
    for (index, (passing, first)) in signature.parameters.iter().zip(parameters).enumerate() {
        emitter.load_pieces(passing, &format!("$param{index}"), first);
    }
    let mut last_block = 0;
    for mut segment in segments {
        if std::mem::replace(&mut last_block, segment.block) != segment.block {
            emitter.enter_block(segment.block, &phis[segment.block]);
        }
        match segment.exit {
            Exit::Terminator(terminator) => emitter.terminator(&mut segment, terminator, signature)?,
            Exit::Effect(effect, ref outcomes) => emitter.effect(effect, outcomes.clone(), &mut segment)?,
        }
    }

    let (linkage, name) = linked(&function.name, function.linkage.binding)?;
    let header = linkage.to_string() + &signature.header(if function.is_kernel() { ".entry" } else { ".func" }, &name);
    let Emitter { text: Text { lines, counts }, version, called, .. } = emitter;
    let mut text = String::with_capacity(header.len() + locals.len() + lines.len() + 128);
    text.extend([&header, "\n"]);
    for (directive, numbers) in function.nvptx.directives.iter().filter(|_| function.is_kernel()) {
        if !directive.contains("cluster") || compiler.target().has("sm90") {
            _ = writeln!(text, ".{directive} {}", numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", "));
        }
    }
    text += "{\n";
    for (class, count) in Class::ALL.into_iter().zip(counts).filter(|(_, count)| *count > 0) {
        _ = writeln!(text, "\t.reg .{} {}<{count}>;", class.name(), class.prefix());
    }
    text.extend([&locals[..], &lines, "}\n"]);
    file.need_version(version.max(if counts[Class::B128 as usize] > 0 { WIDE_REGISTERS } else { 0 }));
    file.define(&name, header, called);
    Ok(text)
}

/// What the pieces of `passing` are stored from.
pub fn piece_wants(passing: &Passing) -> impl Iterator<Item = Want> {
    passing.pieces.iter().map(|piece| Want::or_constant(Class::of_operand(piece.ty)))
}

fn vector_suffix(count: usize) -> &'static str {
    ["", "", ".v2", "", ".v4"][count]
}

impl Emitter<'_> {
    /// Selects and writes `roots` of a graph whose arguments are in `inputs`, and gives where each root is.
    pub fn compute(
        &mut self,
        graph: &mut Graph,
        inputs: &[Option<Held>],
        roots: &[(NodeId, Want)],
        memory: Option<NodeId>,
    ) -> Result<Vec<Held>, CompileError> {
        let (target, nodes) =
            (self.compiler.target(), roots.iter().map(|(node, _)| *node).chain(memory).collect::<Vec<_>>());
        if let Some(node) = nodes.iter().find(|node| graph.dag[**node].ty.register().is_none()) {
            return Err(CompileError::unsupported(format!("an operand of type `{}`", graph.dag[*node].ty)));
        }
        let matches = self.compiler.cover(graph, &nodes)?;
        let code = select::write(graph, &matches, &nodes);
        let order = schedule(&code, Strategy::Source);
        check_schedule(&code, &order)?;

        let sizes = graph.arguments.iter().map(|facts| facts.known.width.div_ceil(32) as usize);
        let (inputs, start): (Vec<_>, _) =
            (inputs.iter().map(Option::as_ref).zip(sizes).collect(), self.text.lines.len());
        let mut placer = Placer::new(&mut self.text, &code, inputs.iter().copied());
        for op in order.iter().map(|position| &code.ops[*position]) {
            let (_, spelled) = spelling(&op.op, target).expect("rules use only the target's instructions");
            placer.instruction(op, spelled, self.compiler.explain.then_some(&op.rule.name));
        }
        let (mut outputs, mut words) = (Vec::with_capacity(roots.len()), &code.results[..]);
        for (node, want) in roots {
            let own;
            (own, words) = words.split_at(unit_count(graph.dag[*node].ty));
            outputs.push((placer.place(own, *want), own.len()));
        }
        let is_selected = placer.is_selected;
        let text = &self.text.lines[start..];
        let claim =
            Claim { text, code: &code, order: &order, is_selected: &is_selected, inputs: &inputs, outputs: &outputs };
        self.checker.check(&claim, target)?;
        Ok(outputs.into_iter().map(|(held, _)| held).collect())
    }

    /// Writes a segment up to its exit, and gives where each of `operands` is.
    pub fn body(&mut self, segment: &mut Segment<'_>, operands: &[(NodeId, Want)]) -> Result<Vec<Held>, CompileError> {
        let class = |value: &ValueId| Class::of_value(self.values[*value].ty);
        let mut roots: Vec<_> =
            segment.exports.iter().map(|(value, node)| (*node, Want::register(class(value)))).collect();
        roots.extend(segment.passed.iter().map(|(value, node)| (*node, Want::or_constant(class(value)))));
        roots.extend(operands);
        let inputs: Vec<_> = segment.inputs.iter().map(|value| self.homes[*value].clone()).collect();
        let mut held = self.compute(&mut segment.graph, &inputs, &roots, segment.memory)?.into_iter();
        for ((value, _), held) in segment.exports.iter().zip(&mut held) {
            // Two values can come out as one register, and the checker tells inputs apart by theirs.
            self.homes[*value] = Some(held.clone());
            if let Held::Register(register) = held
                && !self.exported.insert(register)
            {
                let own = self.give_register(*value, register.class);
                self.text.line(format_args!("mov.{} {own}, {register}", register.class.name()));
            }
        }
        for ((phi, _), held) in segment.passed.iter().zip(&mut held) {
            let entry = self.entry(*phi);
            self.text.line(format_args!("mov.{} {entry}, {held}", entry.class.name()));
        }
        Ok(held.collect())
    }

    fn entry(&mut self, phi: ValueId) -> Register {
        *self.entries.entry(phi).or_insert_with(|| self.text.fresh(Class::of_value(self.values[phi].ty)))
    }

    fn enter_block(&mut self, block: usize, phis: &[(NodeId, ValueId)]) {
        _ = writeln!(self.text.lines, "$block{block}:");
        for (_, phi) in phis {
            if self.values[*phi].is_needed {
                let entry = self.entry(*phi);
                let own = self.give_register(*phi, entry.class);
                self.text.line(format_args!("mov.{} {own}, {entry}", entry.class.name()));
            }
        }
    }

    pub fn give_register(&mut self, value: ValueId, class: Class) -> Held {
        let register = self.text.fresh(class);
        self.exported.insert(register);
        self.homes[value].insert(Held::Register(register)).clone()
    }

    /// Loads the needed pieces of the parameter `name`, which are the values from `first` on.
    pub fn load_pieces(&mut self, passing: &Passing, name: &str, first: ValueId) {
        for run in passing.runs() {
            if !run.clone().any(|piece| self.values[first + piece].is_needed) {
                continue;
            }
            let (piece, vector) = (passing.pieces[run.start], vector_suffix(run.len()));
            let registers: SmallVec<[Held; 4]> =
                run.map(|index| self.give_register(first + index, Class::of_operand(piece.ty))).collect();
            let is_extended = 8 * piece.bytes < piece.ty.width().into();
            let kind = if !is_extended {
                'b'
            } else if piece.is_signed {
                's'
            } else {
                'u'
            };
            let address = Address(name, piece.offset as i64);
            self.text.line(format_args!("ld.param{vector}.{kind}{} {}, {address}", 8 * piece.bytes, List(&registers)));
        }
    }

    pub fn store_pieces(&mut self, passing: &Passing, name: &str, pieces: &[Held]) {
        for run in passing.runs() {
            let (piece, vector) = (passing.pieces[run.start], vector_suffix(run.len()));
            let (bytes, address) =
                (if passing.is_number { passing.area.size } else { piece.bytes }, Address(name, piece.offset as i64));
            self.text.line(format_args!("st.param{vector}.b{} {address}, {}", 8 * bytes, List(&pieces[run])));
        }
    }

    fn terminator(
        &mut self,
        segment: &mut Segment<'_>,
        terminator: &Terminator,
        signature: &Signature,
    ) -> Result<(), CompileError> {
        let nodes = segment.operands.iter().copied();
        let operands: Vec<(NodeId, Want)> = match terminator {
            Terminator::Return(_) => nodes.zip(signature.result.iter().flat_map(piece_wants)).collect(),
            _ => nodes.map(|node| (node, Want::register(Class::Predicate))).collect(),
        };
        let (held, following) = (self.body(segment, &operands)?, segment.block + 1);
        let last = match terminator {
            Terminator::Return(_) => {
                signature.result.iter().for_each(|passing| self.store_pieces(passing, "$result", &held));
                self.text.line(format_args!("ret"));
                following
            }
            Terminator::Unreachable => {
                self.text.line(format_args!("trap"));
                self.text.line(format_args!("exit"));
                following
            }
            Terminator::Jump(next) => *next,
            Terminator::Switch { cases, default, .. } => {
                let mut last = *default;
                for ((case, mut next), test) in cases.iter().map(|(case, next)| (case, *next)).zip(&held) {
                    let mut is_negated = case.width() == 1 && case.is_zero();
                    if cases.len() == 1 && next == following {
                        (next, last, is_negated) = (last, next, !is_negated);
                    }
                    self.text.line(format_args!("@{}{test} bra $block{next}", if is_negated { "!" } else { "" }));
                }
                last
            }
        };
        if last != following {
            self.text.line(format_args!("bra $block{last}"));
        }
        Ok(())
    }
}
