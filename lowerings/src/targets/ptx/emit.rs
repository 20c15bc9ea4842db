//! Writes the blocks of a function: their parameters, their selected code, and their branches.
//!
//! A block's parameter has two registers. Each predecessor sets the first before it branches, wherever it goes, and the
//! block copies that into the second. So no edge needs code of its own, and parameters that swap need no care.

use super::file::identifier;
use super::plan::Plan;
use super::registers::{Address, Held, List, Namer, Text, Want};
use super::signature::Signature;
use crate::check::{Claim, RegisterChecker};
use crate::error::CompileError;
use crate::flow::{Edge, Exit};
use crate::machine::{MachineFunction, Schedule, Tuple, VReg, WordOpcode};
use crate::select::selector::Selector;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::fmt::Write;
use std::sync::Arc;
use truelow_core::function::Function;
use truelow_core::variable::{StateSpace, Variable};
use truelow_semantics::dialect::ptx_version;
use truelow_semantics::instruction::spelling;
use truelow_semantics::ptx::convention::Passing;
use truelow_semantics::ptx::statement::{Class, Register};

pub type Machine<'a> = MachineFunction<'a, WordOpcode<'a>>;

/// What stands between a function's braces, and what that needs of its file.
pub struct Body {
    pub text: Text,
    pub locals: String,
    pub symbols: Vec<Arc<Variable>>,
    /// Ten times the version of PTX.
    pub version: u32,
    /// The functions that it calls, each with its header.
    pub called: Vec<(String, String)>,
}

pub struct Emitter<'a> {
    pub selector: &'a Selector,
    pub function: &'a Function,
    plan: &'a Plan<'a>,
    machine: &'a Machine<'a>,
    schedule: &'a Schedule,
    /// It stands for the words of a parameter that nothing reads.
    zero: VReg,
    pub namer: Namer<'a>,
    checker: RegisterChecker<'a>,
    is_used: Vec<bool>,
    is_target: Vec<bool>,
    /// By input: the register that a parameter's predecessors set.
    entries: FxHashMap<usize, Register>,
    /// The current one. It numbers the names that its effect needs.
    pub block: usize,
    locals: String,
    symbols: Vec<Arc<Variable>>,
    pub version: u32,
    pub called: Vec<(String, String)>,
}

/// What the pieces of `passing` are stored from.
pub fn piece_wants(passing: &Passing) -> impl Iterator<Item = Want> {
    passing.pieces.iter().map(|piece| Want::or_constant(Class::of_operand(piece.ty)))
}

fn vector_suffix(count: usize) -> &'static str {
    ["", "", ".v2", "", ".v4"][count]
}

impl<'a> Emitter<'a> {
    pub fn new(
        selector: &'a Selector,
        function: &'a Function,
        plan: &'a Plan<'a>,
        machine: &'a Machine<'a>,
        schedule: &'a Schedule,
        zero: VReg,
    ) -> Self {
        let mut is_used = vec![false; machine.vregs.len()];
        let passed = machine.blocks.iter().flat_map(|block| block.exit.lists().flatten().copied());
        for value in schedule.order.iter().flat_map(|id| machine.uses(*id)).chain(passed) {
            is_used[value.index()] = true;
        }
        let mut is_target = vec![false; machine.blocks.len()];
        for (number, block) in machine.blocks.iter().enumerate() {
            let names_next = match &block.exit {
                Exit::Branch([taken, other]) => taken.to == other.to,
                exit => matches!(exit, Exit::Fork(_)),
            };
            for edge in block.exit.edges().iter().filter(|edge| names_next || edge.to != number + 1) {
                is_target[edge.to] = true;
            }
        }
        Self {
            selector,
            function,
            plan,
            machine,
            schedule,
            zero,
            namer: Namer::new(machine),
            checker: RegisterChecker::new(machine, &selector.target),
            is_used,
            is_target,
            entries: FxHashMap::default(),
            block: 0,
            locals: String::new(),
            symbols: Vec::new(),
            version: ptx_version(function),
            called: Vec::new(),
        }
    }

    pub fn finish(self) -> Body {
        let Self { namer, locals, symbols, version, called, .. } = self;
        Body { text: namer.text, locals, symbols, version, called }
    }

    pub fn line(&mut self, instruction: std::fmt::Arguments<'_>) {
        self.namer.text.line(instruction);
    }

    fn is_needed(&self, input: usize) -> bool {
        self.plan.words[input].iter().any(|word| self.is_used[word.index()])
    }

    fn give(&mut self, input: usize, held: Held) -> Result<Held, CompileError> {
        self.checker.assume(held.atom(), &self.plan.words[input])?;
        self.namer.set(&self.plan.words[input], &held);
        Ok(held)
    }

    /// A new register for an input, which the caller sets.
    pub fn give_register(&mut self, input: usize, class: Class) -> Result<Held, CompileError> {
        let register = self.namer.text.fresh(class);
        self.give(input, Held::Register(register))
    }

    /// Names the function's variables, and loads its parameters.
    pub fn enter(&mut self, signature: &Signature) -> Result<(), CompileError> {
        for (index, (variable, input)) in self.function.symbols.iter().zip(self.plan.symbols.clone()).enumerate() {
            if !self.is_needed(input) {
                continue;
            }
            let mut name = identifier(&variable.name);
            if variable.space == StateSpace::Local {
                name = format!("$local{index}").into();
                _ = writeln!(
                    self.locals,
                    "\t.local .align {} .b8 {name}[{}];",
                    variable.area.alignment, variable.area.size
                );
            } else {
                self.symbols.push(variable.clone());
            }
            self.give(input, Held::Symbol(name.into(), variable.space))?;
        }
        for (index, (passing, first)) in signature.parameters.iter().zip(&self.plan.parameters).enumerate() {
            self.load_pieces(passing, &format!("$param{index}"), *first)?;
        }
        Ok(())
    }

    fn entry(&mut self, input: usize, class: Class) -> Register {
        *self.entries.entry(input).or_insert_with(|| self.namer.text.fresh(class))
    }

    pub fn enter_block(&mut self, block: usize) -> Result<(), CompileError> {
        self.block = block;
        if self.is_target[block] {
            _ = writeln!(self.namer.text.lines, "$block{block}:");
        }
        for &(input, ty) in &self.plan.blocks[block].params {
            if self.is_needed(input) {
                let entry = self.entry(input, Class::of_value(ty));
                let own = self.give_register(input, entry.class)?;
                self.line(format_args!("mov.{} {own}, {entry}", entry.class.name()));
            }
        }
        Ok(())
    }

    /// Writes the block's selected code, and gives what then holds each of `outputs`.
    fn code(&mut self, outputs: &[(Tuple, Want)]) -> Result<Vec<Held>, CompileError> {
        let machine = self.machine;
        let order = self.schedule.of(self.block);
        let order = &order[..order.len() - usize::from(machine.blocks[self.block].last.is_some())];
        let start = self.namer.start_block();
        for &id in order {
            let op = machine[id].opcode.operation().expect("only a block's last instruction has no definition");
            let (_, spelled) = spelling(op, &self.selector.target).expect("rules use the target's instructions");
            self.namer.instruction(id, op, spelled, machine[id].origin.explanation().filter(|_| self.selector.explain));
        }
        let held: Vec<Held> = outputs.iter().map(|(words, want)| self.namer.place(words, *want)).collect();
        let outputs: Vec<_> =
            held.iter().zip(outputs).map(|(held, (words, _))| (held.atom(), held.class(), &words[..])).collect();
        let text = &self.namer.text.lines[start..];
        self.checker.check(&Claim { text, order, is_selected: &self.namer.is_selected, outputs: &outputs })?;
        Ok(held)
    }

    fn last_operand(&self, position: usize) -> Tuple {
        let last = self.machine.blocks[self.block].last.expect("the block has a branch or an effect");
        self.machine.sources(last)[position].registers().iter().copied().collect()
    }

    /// Writes a block up to its effect, and gives what holds the operands at these positions.
    pub fn operands(&mut self, wants: impl IntoIterator<Item = (usize, Want)>) -> Result<Vec<Held>, CompileError> {
        let outputs: Vec<_> = wants.into_iter().map(|(position, want)| (self.last_operand(position), want)).collect();
        self.code(&outputs)
    }

    /// Loads the needed pieces of the parameter `name`, which are the inputs from `first` on.
    pub fn load_pieces(&mut self, passing: &Passing, name: &str, first: usize) -> Result<(), CompileError> {
        for run in passing.runs() {
            if !run.clone().any(|piece| self.is_needed(first + piece)) {
                continue;
            }
            let (piece, vector) = (passing.pieces[run.start], vector_suffix(run.len()));
            let registers = run.map(|index| self.give_register(first + index, Class::of_operand(piece.ty)));
            let registers: SmallVec<[Held; 4]> = registers.collect::<Result<_, _>>()?;
            let kind = match piece.is_signed {
                _ if 8 * piece.bytes >= piece.ty.width().into() => 'b',
                true => 's',
                false => 'u',
            };
            let address = Address(name, piece.offset as i64);
            self.line(format_args!("ld.param{vector}.{kind}{} {}, {address}", 8 * piece.bytes, List(&registers)));
        }
        Ok(())
    }

    pub fn store_pieces(&mut self, passing: &Passing, name: &str, pieces: &[Held]) {
        for run in passing.runs() {
            let (piece, vector) = (passing.pieces[run.start], vector_suffix(run.len()));
            let bytes = if passing.is_number { passing.area.size } else { piece.bytes };
            let address = Address(name, piece.offset as i64);
            self.line(format_args!("st.param{vector}.b{} {address}, {}", 8 * bytes, List(&pieces[run])));
        }
    }

    /// The needed parameters of the edge's block, each with its class and the words that it is passed.
    fn passed(&self, edge: &Edge<Vec<VReg>>) -> Vec<(usize, Class, Tuple)> {
        let params = self.machine.blocks[edge.to].params.iter().copied();
        let args: FxHashMap<VReg, VReg> = params.zip(edge.args.iter().copied()).collect();
        let words =
            |input: usize| self.plan.words[input].iter().map(|it| *args.get(it).unwrap_or(&self.zero)).collect();
        let needed = self.plan.blocks[edge.to].params.iter().filter(|(input, _)| self.is_needed(*input));
        needed.map(|&(input, ty)| (input, Class::of_value(ty), words(input))).collect()
    }

    fn leave_function(&mut self, result: Option<&Passing>, mut words: &[VReg]) -> Result<(), CompileError> {
        let mut outputs = Vec::new();
        for want in result.into_iter().flat_map(piece_wants) {
            let own;
            (own, words) = words.split_at(want.ty.width().div_ceil(32) as usize);
            outputs.push((own.iter().copied().collect(), want));
        }
        let held = self.code(&outputs)?;
        if let Some(passing) = result {
            self.store_pieces(passing, "$result", &held);
        }
        self.line(format_args!("ret"));
        Ok(())
    }

    /// Writes a block that has no effect.
    pub fn leave_block(&mut self, signature: &Signature) -> Result<(), CompileError> {
        let exit = &self.machine.blocks[self.block].exit;
        if let Exit::Return(words) = exit {
            return self.leave_function(signature.result.as_ref(), words);
        }
        let passed: Vec<_> = exit.edges().iter().flat_map(|edge| self.passed(edge)).collect();
        let mut outputs: Vec<_> = passed.iter().map(|(_, class, words)| (*words, Want::or_constant(*class))).collect();
        match exit {
            Exit::Branch(_) => outputs.push((self.last_operand(0), Want::register(Class::Predicate))),
            // The index has been found to lie within its table.
            Exit::Fork(_) => outputs.push((Tuple::of(self.last_operand(0)[0]), Want::register(Class::B32))),
            _ => {}
        }
        let held = self.code(&outputs)?;
        for ((input, class, _), held) in passed.iter().zip(&held) {
            let entry = self.entry(*input, *class);
            self.line(format_args!("mov.{} {entry}, {held}", class.name()));
        }
        let next = self.block + 1;
        let onwards = match exit {
            Exit::Jump(edge) => edge.to,
            Exit::Branch([taken, other]) => {
                let (negation, away, onwards) = if taken.to == next { ("!", other, taken) } else { ("", taken, other) };
                self.line(format_args!("@{negation}{} bra $block{}", held[passed.len()], away.to));
                onwards.to
            }
            Exit::Fork(edges) => {
                let (block, table) = (self.block, &self.plan.blocks[self.block].table);
                let labels: Vec<String> =
                    table.iter().map(|edge| format!("$block{}", edges[*edge as usize].to)).collect();
                _ = writeln!(self.namer.text.lines, "$table{block}: .branchtargets {};", labels.join(", "));
                self.line(format_args!("brx.idx {}, $table{block}", held[passed.len()]));
                next
            }
            Exit::Return(_) | Exit::Unreachable => {
                self.line(format_args!("trap"));
                self.line(format_args!("exit"));
                next
            }
        };
        if onwards != next {
            self.line(format_args!("bra $block{onwards}"));
        }
        Ok(())
    }
}
