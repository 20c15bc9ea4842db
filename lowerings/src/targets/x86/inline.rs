//! Inline assembly, where truelow can encode each instruction. What it does is the user's to say, so it is trusted.
//!
//! The allocator ties only one result, so where the constraints ask for more, every operand gets a fixed register.

use super::pieces::{ScalarEffect, Value};
use super::scalars::Work;
use super::statements::{from_intel, statement_steps, statements};
use super::templates::{GENERAL, fixed};
use crate::error::CompileError;
use crate::machine::x86::{Action, OperandClass, Step, Template};
use truelow_core::bits::Bits;
use truelow_core::effect::{Effect, InlineAssembly};
use truelow_semantics::x86::code::{File, register_named};
use truelow_semantics::x86::{Class, RSP};

/// The registers that are handed out, in this order.
const SPARE: [u8; 13] = [0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 12, 13, 14];
const MOST_OPERANDS: usize = 30;

/// What `$0`, `$1` and so on stand for. Numbers are positions among the template's sources or results.
#[derive(Clone, Copy)]
enum Binding {
    Source(usize, u32),
    Result(usize, u32),
    Memory(usize),
    Constant(i64),
}

#[derive(Default)]
struct Operands {
    bindings: Vec<Binding>,
    sources: Vec<OperandClass>,
    values: Vec<Value>,
    results: Vec<OperandClass>,
    /// Each source with the result whose register it starts in.
    ties: Vec<(usize, usize)>,
    is_early_clobber: bool,
    clobbers: Vec<OperandClass>,
}

fn named(name: &str) -> Option<OperandClass> {
    let register = register_named(name).filter(|it| it.number < 16)?;
    match register.file {
        File::General if ![RSP, 5].contains(&register.number) => Some(fixed(register.number)),
        File::Vector => Some(OperandClass { class: Class::Vector, fixed: Some(register.number) }),
        File::Mask => Some(OperandClass { class: Class::Mask, fixed: Some(register.number) }),
        _ => None,
    }
}

/// Whether no value is ever kept across a template in what this clobber names.
fn holds_nothing(name: &str) -> bool {
    let upper =
        name.get(1..).and_then(|rest| rest.strip_prefix("mm")?.parse().ok()).is_some_and(|number: u8| number >= 16);
    upper
        || name.starts_with("st")
        || name.starts_with("tmm")
        || matches!(name, "dirflag" | "fpsr" | "flags" | "cc" | "memory" | "k0")
}

/// The register that a constraint allows, among its alternatives.
fn class_of(code: &str, width: u32) -> Option<OperandClass> {
    let class = match code.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(name) => named(name).filter(|it| it.class != Class::Mask)?,
        None if code.contains(['r', 'q', 'g']) && width <= 64 => GENERAL,
        None if code.contains(['x', 'v']) => OperandClass { class: Class::Vector, fixed: None },
        None => return None,
    };
    (width.is_power_of_two() && width >= 8 && (class.class == Class::Vector || width <= 64)).then_some(class)
}

fn register_bytes(class: OperandClass, width: u32) -> u32 {
    if class.class == Class::Vector { (width / 8).max(16) } else { width / 8 }
}

impl Operands {
    fn add_source(&mut self, class: OperandClass, value: Value) -> usize {
        self.sources.push(class);
        self.values.push(value);
        self.sources.len() - 1
    }

    /// `None` if it is not known.
    fn add(
        &mut self,
        constraint: &str,
        args: &mut impl Iterator<Item = Value>,
        results: &mut impl Iterator<Item = u32>,
    ) -> Option<()> {
        if let Some(name) = constraint.strip_prefix("~{").and_then(|rest| rest.strip_suffix('}')) {
            if !holds_nothing(name) {
                self.clobbers.push(named(name)?);
            }
            return Some(());
        }
        let code = constraint.trim_start_matches(['=', '&', '%']);
        let binding = if let Some(code) = code.strip_prefix('*') {
            let address = args.next().filter(|value| code.contains('m') && value.ty.width() == 64)?;
            Binding::Memory(self.add_source(GENERAL, address))
        } else if constraint.starts_with('=') {
            let (width, position) = (results.next()?, self.results.len());
            self.is_early_clobber |= constraint.contains('&');
            self.results.push(class_of(code, width)?);
            Binding::Result(position, register_bytes(self.results[position], width))
        } else {
            let value = args.next()?;
            let widened = |bits: &Bits| if bits.width() == 1 { bits.low() } else { bits.sign_extend(64).low() };
            let number = value.as_const().filter(|bits| bits.width() <= 64).map(|bits| widened(bits) as i64);
            match (code.parse::<usize>(), number) {
                (Ok(output), _) => {
                    let binding @ Binding::Result(result, _) = *self.bindings.get(output)? else { return None };
                    let class = self.results[result];
                    class_of(if class.class == Class::Vector { "x" } else { "r" }, value.ty.width())?;
                    let source = self.add_source(class, value);
                    self.ties.push((source, result));
                    binding
                }
                (_, Some(number))
                    if !code.starts_with('{')
                        && code.contains(['i', 'n', 'I', 'J', 'N', 'e'])
                        && i32::try_from(number).is_ok() =>
                {
                    Binding::Constant(number)
                }
                _ => {
                    let (class, width) = (class_of(code, value.ty.width())?, value.ty.width());
                    Binding::Source(self.add_source(class, value), register_bytes(class, width))
                }
            }
        };
        self.bindings.push(binding);
        Some(())
    }

    /// Gives each operand that has a choice a register of its own.
    fn fix_all(&mut self) -> Option<()> {
        let mut taken: Vec<OperandClass> = [&self.sources[..], &self.results, &self.clobbers].concat();
        let is_tied = |source: usize| self.ties.iter().any(|(tied, _)| *tied == source);
        let sources =
            self.sources.iter_mut().enumerate().filter(|(source, _)| !is_tied(*source)).map(|(_, operand)| operand);
        for operand in self.results.iter_mut().chain(sources).filter(|operand| operand.fixed.is_none()) {
            let mut spare = SPARE.into_iter().map(|number| OperandClass { fixed: Some(number), ..*operand });
            *operand = spare.find(|candidate| !taken.contains(candidate))?;
            taken.push(*operand);
        }
        for (source, result) in self.ties.drain(..) {
            self.sources[source] = self.results[result];
        }
        Some(())
    }

    /// The text of `${number:modifier}`.
    fn spelled(&self, number: &str, modifier: &str) -> Option<String> {
        let (position, bytes) = match (*self.bindings.get(number.parse::<usize>().ok()?)?, modifier) {
            (Binding::Constant(value), "") => return Some(format!("${value}")),
            (Binding::Constant(value), "c" | "P") => return Some(value.to_string()),
            (Binding::Memory(source), "") => return Some(format!("(%#{source}.8)")),
            (Binding::Source(source, bytes), _) => (source, bytes),
            (Binding::Result(result, bytes), _) => (self.sources.len() + result, bytes),
            _ => return None,
        };
        let sizes =
            if bytes < 16 { &[("b", 1), ("w", 2), ("k", 4), ("q", 8)][..] } else { &[("x", 16), ("t", 32), ("g", 64)] };
        let bytes = if modifier.is_empty() { bytes } else { sizes.iter().find(|(letter, _)| *letter == modifier)?.1 };
        Some(format!("%#{position}.{bytes}"))
    }

    fn substituted(&self, line: &str) -> Option<String> {
        let (mut text, mut rest) = (String::new(), line);
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let (spelled, length) = match after.as_bytes() {
                [b'$', ..] => ("$".to_string(), 1),
                // Of the alternatives for each dialect, AT&T's comes first.
                [b'(' | b')', ..] => (String::new(), 1),
                [b'|', ..] => (String::new(), after.find("$)")? + 2),
                [b'{', ..] => {
                    let inner = &after[1..after.find('}')?];
                    let (number, modifier) = inner.split_once(':').unwrap_or((inner, ""));
                    (self.spelled(number, modifier)?, inner.len() + 2)
                }
                digits => {
                    let length = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    (self.spelled(&after[..length], "")?, length)
                }
            };
            text.push_str(&spelled);
            rest = &after[length..];
        }
        Some(text + rest)
    }
}

impl Work<'_> {
    pub fn inline_assembly(
        &mut self,
        assembly: &InlineAssembly,
        effect: &Effect,
    ) -> Result<ScalarEffect, CompileError> {
        let refusal = |what: &str, text: &str| {
            CompileError::unsupported(format!("the {what} `{}` in inline assembly", text.escape_debug()))
        };
        let mut operands = Operands::default();
        let mut args = self.operands(&effect.args).into_iter();
        let mut widths = effect.results.iter().map(|node| self.given.cfg.dag[*node].ty.width());
        for constraint in assembly.constraints.split(',').filter(|constraint| !constraint.is_empty()) {
            operands.add(constraint, &mut args, &mut widths).ok_or_else(|| refusal("constraint", constraint))?;
        }
        let is_whole = args.next().is_none() && widths.next().is_none() && operands.bindings.len() <= MOST_OPERANDS;
        let has_fixed =
            operands.sources.iter().chain(&operands.results).chain(&operands.clobbers).any(|it| it.fixed.is_some());
        let is_simple = !has_fixed && matches!(operands.ties[..], [] | [(_, 0)]);
        if !is_whole || !is_simple && operands.fix_all().is_none() {
            return Err(refusal("constraints", &assembly.constraints));
        }
        let mut steps = Vec::new();
        for statement in statements(&assembly.template) {
            let text = if assembly.is_other_dialect { from_intel(&statement) } else { Some(statement.clone()) };
            let read = text.and_then(|text| statement_steps(&operands.substituted(&text)?, &mut steps));
            read.ok_or_else(|| refusal("instruction", &statement))?;
        }
        let is_defined = |label: u32| steps.iter().any(|step| matches!(step, Step::Label(known) if *known == label));
        let is_lost = |step: &Step| matches!(step, Step::Code(code) if matches!(code.target(), Some(truelow_semantics::x86::code::Target::Label(label)) if !is_defined(label)));
        if steps.iter().any(is_lost) {
            return Err(refusal("jump out of", &assembly.template));
        }
        let Operands { sources, values, mut results, ties, is_early_clobber, clobbers, .. } = operands;
        for clobber in clobbers {
            if !results.contains(&clobber) {
                results.push(clobber);
            }
        }
        let (tied, action) = (ties.first().map(|(source, _)| *source), Action::Plain);
        let template =
            Template { action, sources: sources.into(), results: results.into(), tied, is_early_clobber, steps };
        Ok(self.apply(template, values, &effect.results))
    }
}
