//! Writes inline assembly, and the intrinsics that a table gives as such.

use super::emit::Emitter;
use super::plan::{EffectPlan, Place};
use super::registers::{Address, Held, Want};
use crate::error::CompileError;
use std::fmt::Write;
use truelow_core::effect::{AssemblyOperand, InlineAssembly};
use truelow_core::types::Type;
use truelow_semantics::dialect::ptx_version;
use truelow_semantics::ptx::intrinsics::{Argument, template};
use truelow_semantics::ptx::statement::Class;

/// The version for inline assembly, where no attribute says which it was written for.
const ASSEMBLY_VERSION: u32 = 83;

/// `text` with each `$n` or `${n}` replaced by operand n, `$$` by `$`, and `${:uid}` by `unique`.
fn substituted(text: &str, operands: &[String], unique: usize) -> Result<String, CompileError> {
    let (mut result, mut rest) = (String::with_capacity(2 * text.len()), text);
    while let Some((before, after)) = rest.split_once('$') {
        let end = after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len());
        let (key, after) = match after.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some(braced) => braced,
            None => after.split_at(if after.starts_with('$') { 1 } else { end }),
        };
        let operand = key.parse().ok().and_then(|number: usize| operands.get(number));
        result.push_str(before);
        match (key, operand) {
            ("$", _) => result.push('$'),
            (":uid", _) => result.push_str(&unique.to_string()),
            (_, Some(operand)) => result.push_str(operand),
            _ => return Err(CompileError::unsupported(format!("the operand `${key}` in inline assembly"))),
        }
        rest = after;
    }
    Ok(result + rest)
}

/// The register that a constraint's letter names, if it can hold a `ty`.
fn register_class(letter: char, ty: Type) -> Result<Class, CompileError> {
    let class = match (letter, ty.width()) {
        ('b', 1) => Class::Predicate,
        ('c' | 'h', 2..=16) => Class::B16,
        ('r' | 'f', 2..=32) => Class::B32,
        ('l' | 'N' | 'd', 64) => Class::B64,
        ('q', 128) => Class::B128,
        _ => return Err(CompileError::unsupported(format!("the constraint `{letter}` on `{ty}`"))),
    };
    Ok(class)
}

/// What an operand of inline assembly must be in, unless it is an output.
fn want(
    assembly: &InlineAssembly,
    operand: AssemblyOperand,
    args: &[Argument],
) -> Result<Option<(usize, Want)>, CompileError> {
    Ok(Some(match operand {
        AssemblyOperand::Output { .. } => return Ok(None),
        AssemblyOperand::Input { arg, letter: 'n' | 'i' }
            if let (ty, Some(_)) = args[arg]
                && (2..=64).contains(&ty.width()) =>
        {
            (arg, Want { ty: Type::Int(ty.width().max(32)), takes_constant: true, space: None })
        }
        AssemblyOperand::Input { arg, letter } => (arg, Want::register(register_class(letter, args[arg].0)?)),
        AssemblyOperand::Tied { arg, output } => match assembly.operands[output] {
            AssemblyOperand::Output { letter, .. } => (arg, Want::or_constant(register_class(letter, args[arg].0)?)),
            _ => unreachable!("an input is tied to an output"),
        },
        AssemblyOperand::Memory { arg } => (arg, Want::register(Class::of_operand(args[arg].0))),
    }))
}

impl Emitter<'_> {
    /// The text decides the state space, so an address that rules have put in one is made generic again.
    fn generic_address(&mut self, base: Held, Place { space, offset }: Place) -> String {
        let Some(space) = space else { return Address(base, offset).to_string() };
        let generic = self.namer.text.fresh(Class::B64);
        self.line(format_args!("cvta.{}.u64 {generic}, {base}", space.name()));
        Address(generic, offset).to_string()
    }

    pub fn inline_assembly(&mut self, assembly: &InlineAssembly, plan: &EffectPlan<'_>) -> Result<(), CompileError> {
        let wants = assembly.operands.iter().filter_map(|it| want(assembly, *it, &plan.operands).transpose());
        let wants: Vec<(usize, Want)> = wants.collect::<Result<_, _>>()?;
        let mut inputs = self.operands(wants.iter().copied())?.into_iter().zip(wants);
        let mut operands: Vec<String> = Vec::new();
        for operand in &assembly.operands {
            if let AssemblyOperand::Output { result, letter } = *operand {
                let class = register_class(letter, self.function.dag[plan.effect.results[result]].ty)?;
                operands.push(self.give_register(plan.outcomes.start + result, class)?.to_string());
                continue;
            }
            let (held, (arg, want)) = inputs.next().expect("each input has been placed");
            operands.push(match *operand {
                AssemblyOperand::Tied { output, .. } => {
                    self.line(format_args!("mov.{} {}, {held}", Class::of_operand(want.ty).name(), operands[output]));
                    operands[output].clone()
                }
                AssemblyOperand::Memory { .. } => self.generic_address(held, plan.places[arg]),
                _ => held.to_string(),
            });
        }
        if ptx_version(self.function) == 0 {
            self.version = self.version.max(ASSEMBLY_VERSION);
        }
        _ = writeln!(self.namer.text.lines, "\t{}", substituted(&assembly.template, &operands, self.block)?);
        Ok(())
    }

    pub fn intrinsic(&mut self, name: &str, plan: &EffectPlan<'_>) -> Result<(), CompileError> {
        let (target, arguments) = (&self.selector.target, &plan.operands);
        let results: Vec<Type> = plan.effect.results.iter().map(|result| self.function.dag[*result].ty).collect();
        let template = template(name, &results, arguments);
        let template = template.ok_or_else(|| CompileError::unsupported(format!("the intrinsic `llvm.{name}`")))?;
        if !target.has(template.needs.0) {
            return Err(CompileError::unsupported(format!("`llvm.{name}` on {target}")));
        }
        self.version = self.version.max(template.needs.1);
        let want = |ty: Type| Want { takes_constant: ty.width() == 32, ..Want::register(Class::of_operand(ty)) };
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok();
        let named: Vec<usize> = template.text.split('$').skip(1).filter_map(number).collect();
        let used: Vec<usize> = (0..arguments.len()).filter(|arg| named.contains(&(results.len() + arg))).collect();
        let held = self.operands(used.iter().map(|arg| (*arg, want(arguments[*arg].0))))?;
        let mut operands = vec![String::new(); results.len() + arguments.len()];
        for (position, (input, ty)) in plan.outcomes.clone().zip(&results).enumerate() {
            operands[position] = self.give_register(input, Class::of_operand(*ty))?.to_string();
        }
        for (arg, held) in used.iter().zip(held) {
            operands[results.len() + arg] = held.to_string();
        }
        self.line(format_args!("{}", substituted(&template.text, &operands, 0)?));
        Ok(())
    }
}
