//! Writes a function's assembly for LLVM's assembler, with the waits that the convention and memory need.
//!
//! The text names no triple, so it assembles under any AMDGPU one.

use crate::allocate::Allocated;
use crate::error::CompileError;
use crate::machine::MachineCode;
use std::fmt::Write;
use truelow_core::function::{Binding, Function, Visibility};
use truelow_semantics::gcn::assembly::Line;

/// The name as the assembler reads it: quoted unless it is a plain identifier.
fn symbol(name: &str) -> Result<String, CompileError> {
    // A leading \01 tells LLVM not to mangle the rest.
    let name = name.strip_prefix('\u{1}').unwrap_or(name);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && name.chars().all(is_plain) {
        Ok(name.to_string())
    } else if name.is_empty()
        || name.starts_with('.')
        || name.contains(|c: char| c.is_control() || "\"\\\u{fffd}".contains(c))
    {
        Err(CompileError::unsupported(format!("the symbol name {name:?}")))
    } else {
        Ok(format!("\"{name}\""))
    }
}

/// With `explain`, each instruction is followed by the name of the rule that selected it.
pub fn emit(
    function: &Function,
    code: &MachineCode,
    body: &[Allocated],
    explain: bool,
) -> Result<String, CompileError> {
    let name = symbol(&function.name)?;
    let mut text = String::from("\t.text\n");
    let binding = match function.linkage.binding {
        Binding::Global => Some("globl"),
        Binding::Weak => Some("weak"),
        Binding::Local | Binding::Elsewhere => None,
    };
    let visibility = match function.linkage.visibility {
        Visibility::Default => None,
        Visibility::Hidden => Some("hidden"),
        Visibility::Protected => Some("protected"),
    };
    // Writing to a string cannot fail.
    binding.into_iter().chain(visibility).for_each(|directive| _ = writeln!(text, "\t.{directive} {name}"));
    _ = writeln!(text, "\t.p2align 2\n\t.type {name},@function\n{name}:\n\t{}", Line::Wait);
    for Allocated { instruction, origin } in body {
        let line = Line::Instruction(instruction.clone());
        _ = match origin.filter(|_| explain) {
            Some(position) => writeln!(text, "\t{:<56} ; {}", line.to_string(), code.ops[position].rule.name),
            None => writeln!(text, "\t{line}"),
        };
        if instruction.op.memory.is_some() {
            _ = writeln!(text, "\t{}", Line::Wait);
        }
    }
    _ = writeln!(text, "\t{}\n\t.size {name}, .-{name}", Line::Return);
    Ok(text)
}
