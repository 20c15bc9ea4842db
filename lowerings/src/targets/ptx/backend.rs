//! The hooks of the pipeline for NVPTX.

use super::abi;
use super::emit::{Body, Emitter, Machine};
use super::file::{Definition, linked};
use super::plan::{Place, Plan, atom, is_address, space_for_sums};
use super::signature::Signature;
use crate::error::CompileError;
use crate::machine::{Kind, Operand, Origin, Schedule, VReg, WordOpcode};
use crate::matcher::Match;
use crate::passes::cfg::Cfg;
use crate::passes::lowered::Lowered;
use crate::pipeline::Backend;
use crate::schedule::Strategy;
use crate::select::selector::Selector;
use crate::select::words::Writer;
use rustc_hash::FxHashSet;
use std::fmt::Write;
use truelow_core::dag::NodeId;
use truelow_core::effect::{Effect, EffectKind};
use truelow_core::function::Function;
use truelow_core::mode::FloatMode;
use truelow_core::types::Type;
use truelow_semantics::ptx::statement::Class;

/// 128-bit registers came with this version.
const WIDE_REGISTERS: u32 = 83;

pub struct PtxBackend<'a> {
    selector: &'a Selector,
    function: &'a Function,
    signature: Signature,
    plan: Plan<'a>,
    /// The results of the atomic sums that are not in the state space where `atom` would do.
    misplaced_sums: FxHashSet<NodeId>,
    zero: VReg,
}

impl<'a> PtxBackend<'a> {
    pub fn new(selector: &'a Selector, function: &'a Function) -> Result<Self, CompileError> {
        let is_known = |name: &&String| matches!(&name[..], "fastcc" | "coldcc" | "ptx_kernel" | "ptx_device");
        if let Some(convention) = function.convention.keyword.as_ref().filter(|name| !is_known(name)) {
            return Err(CompileError::unsupported(format!("the calling convention `{convention}`")));
        }
        if function.is_kernel() && function.result.shape.count() > 0 {
            return Err(CompileError::unsupported("a kernel with a result"));
        }
        let signature = Signature::new(&function.parameters, &function.result, function.is_kernel())?;
        let (plan, misplaced_sums) = (Plan::default(), FxHashSet::default());
        Ok(Self { selector, function, signature, plan, misplaced_sums, zero: VReg::default() })
    }

    fn write_directives(&self, text: &mut String) {
        for (directive, numbers) in self.function.directives.iter().filter(|_| self.function.is_kernel()) {
            if !directive.contains("cluster") || self.selector.target.has("sm90") {
                let numbers: Vec<String> = numbers.iter().map(u32::to_string).collect();
                _ = writeln!(text, ".{directive} {}", numbers.join(", "));
            }
        }
    }
}

impl<'a> Backend<'a> for PtxBackend<'a> {
    type Opcode = WordOpcode<'a>;
    type Allocated = Body;

    type Output = Definition;

    const STRATEGIES: &'static [Strategy] = &[Strategy::Source];

    fn needs_loop(&self, effect: &Effect) -> bool {
        let EffectKind::Update(update, _) = effect.kind else { return false };
        let ty = self.function.dag[effect.results[0]].ty;
        let is_lacking = atom(update, ty, &self.selector.target).is_none();
        matches!(ty.width(), 16 | 32 | 64) && (is_lacking || self.misplaced_sums.contains(&effect.results[0]))
    }

    fn has_tables(&self) -> bool {
        true
    }

    fn lower(&mut self, cfg: &Cfg<'a>, is_live: &[bool], mode: FloatMode) -> Result<Lowered, CompileError> {
        let (lowered, plan) = abi::lower(cfg, is_live, &self.signature, mode, self.selector)?;
        self.plan = plan;
        Ok(lowered)
    }

    /// Only now is it known in which state space each effect's address lies.
    fn settle(&mut self, lowered: &mut Lowered) -> bool {
        let known_sums = self.misplaced_sums.len();
        for (block, plan) in lowered.blocks.iter().zip(&mut self.plan.blocks) {
            let Some(plan) = &mut plan.effect else { continue };
            for (position, root) in lowered.roots[block.operands.clone()].iter_mut().enumerate() {
                let mut place = Place::default();
                if is_address(&plan.effect, position) {
                    (*root, place) = Place::of(&lowered.graph, *root);
                }
                let node = &lowered.graph.dag[*root];
                plan.operands.push((node.ty, node.as_const().map(|bits| bits.low() as u64)));
                plan.places.push(place);
            }
            if matches!(plan.effect.kind, EffectKind::Update("fadd", _))
                && plan.operands[1].0 == Type::F32
                && plan.places[0].space != Some(space_for_sums(self.function.mode))
            {
                self.misplaced_sums.insert(plan.effect.results[0]);
            }
        }
        self.misplaced_sums.len() == known_sums
    }

    fn write(&mut self, lowered: &Lowered, matches: &[(NodeId, Match<'a>)]) -> Result<Machine<'a>, CompileError> {
        let mut writer = Writer::new(lowered, matches.len())?;
        writer.builder.function.arguments = writer.input_words(0..self.plan.symbols.end);
        self.zero = writer.builder.constant(Kind::Vector, 4, 0);
        self.plan.words.clone_from(&writer.inputs);
        writer.write(matches, |writer, block, operands| {
            let Some(effect) = &self.plan.blocks[block].effect else {
                let branch = || writer.builder.push(WordOpcode::Branch, &[], operands, Origin::Table);
                return Ok((!operands.is_empty()).then(branch));
            };
            let results: Vec<Operand> =
                writer.inputs[effect.outcomes.clone()].iter().copied().map(Operand::plain).collect();
            Ok(Some(writer.builder.push(WordOpcode::Effect, &results, operands, Origin::Table)))
        })
    }

    /// Each block's text is checked as it is written, which leaves nothing for `check`.
    fn allocate(&self, machine: &Machine<'a>, schedule: &Schedule) -> Result<Body, CompileError> {
        let mut emitter = Emitter::new(self.selector, self.function, &self.plan, machine, schedule, self.zero);
        emitter.enter(&self.signature)?;
        for (number, block) in self.plan.blocks.iter().enumerate() {
            emitter.enter_block(number)?;
            if let Some(effect) = &block.effect {
                emitter.effect(effect).map_err(|error| error.on_line(machine.blocks[number].line))?;
            } else {
                emitter.leave_block(&self.signature)?;
            }
        }
        Ok(emitter.finish())
    }

    fn show_output(definition: &Definition) -> String {
        definition.text.clone()
    }

    fn spilling_length(&self, _: &Body) -> Option<usize> {
        None
    }

    fn show(&self, body: &Body) -> String {
        body.text.lines.clone()
    }

    fn emit(&mut self, _: &Machine<'a>, body: Body) -> Result<Definition, CompileError> {
        let Body { text: code, locals, symbols, version, called } = body;
        let (linkage, name) = linked(&self.function.name, self.function.linkage.binding)?;
        let keyword = if self.function.is_kernel() { ".entry" } else { ".func" };
        let header = linkage.to_string() + &self.signature.header(keyword, &name);
        let mut text = String::with_capacity(header.len() + locals.len() + code.lines.len() + 128);
        text.extend([&header, "\n"]);
        self.write_directives(&mut text);
        text += "{\n";
        for (class, count) in Class::ALL.into_iter().zip(code.counts).filter(|(_, count)| *count > 0) {
            _ = writeln!(text, "\t.reg .{} {}<{count}>;", class.name(), class.prefix());
        }
        text.extend([&locals[..], &code.lines, "}\n"]);
        let version = version.max(if code.counts[Class::B128 as usize] > 0 { WIDE_REGISTERS } else { 0 });
        Ok(Definition { name: name.into_owned(), header, text, symbols, version, called })
    }
}
