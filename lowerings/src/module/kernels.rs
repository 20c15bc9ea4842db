//! Compiles the functions of a module for GCN, and gives each kernel a descriptor that covers all that it calls.

use super::functions::{Compiled, each_function, placed_text};
use crate::compiler::Compiler;
use crate::error::CompileError;
use crate::targets::amdgpu::{Emitted, Known, Needs};
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::ir::Unread;
use truelow_core::source::Diagnostic;
use truelow_semantics::target::Target;

/// A function that `needs` may run, and that the module defines but has no code for.
fn missing_callee<'k>(needs: &'k Needs, known: &'k Known, aliases: &FxHashSet<&str>) -> Option<&'k String> {
    let mut callers = vec![needs];
    needs.total(known, |_, callee| callers.push(callee));
    let is_missing =
        |(name, is_defined): &&(String, bool)| *is_defined && !known.contains_key(name) && !aliases.contains(&name[..]);
    callers.into_iter().flat_map(|it| &it.callees).find(is_missing).map(|(name, _)| name)
}

/// A function that takes more vector registers than one of its kernels has room for is compiled again with fewer.
pub fn compile(
    compiler: &Compiler,
    functions: &[Unread<'_>],
    aliases: &FxHashSet<&str>,
) -> Result<Vec<Compiled>, Diagnostic> {
    let mut limits: FxHashMap<String, u16> = FxHashMap::default();
    loop {
        let (mut known, mut kernels) = (Known::default(), FxHashMap::default());
        let mut compiled = each_function(functions, |function| {
            let Emitted { text, needs, kernel } =
                compiler.compile_for_amdgpu(function, limits.get(&function.name).copied())?;
            let text = placed_text(function, text)?;
            match kernel {
                Some(kernel) => _ = kernels.insert(function.name.clone(), (kernel, needs)),
                None => _ = known.insert(function.name.clone(), needs),
            }
            Ok(text)
        })?;
        let before = limits.clone();
        for (kernel, needs) in kernels.values() {
            needs.total(&known, |name, callee| {
                if callee.vectors > kernel.vector_budget() {
                    let limit = limits.entry(name.to_string()).or_insert(u16::MAX);
                    *limit = kernel.vector_budget().min(*limit);
                }
            });
        }
        if limits != before {
            continue;
        }
        for Compiled { name, assembly, .. } in &mut compiled {
            let (Some((kernel, needs)), Ok(text)) = (kernels.get(name), &*assembly) else { continue };
            *assembly = match missing_callee(needs, &known, aliases) {
                Some(name) => Err(CompileError::unsupported(format!("running `@{name}`, which is not compiled,"))),
                None => kernel.linked(needs, &known).map(|descriptor| [&text[..], &descriptor].concat()),
            };
        }
        return Ok(compiled);
    }
}

/// These chips fetch instructions far ahead, so the last function must not end where memory does.
pub fn padding(target: &Target) -> &'static str {
    match (target.has("gfx10"), target.has("gfx90a")) {
        (true, _) => "\n\t.text\n\t.p2alignl 7, 0xbf9f0000\n\t.fill 96, 4, 0xbf9f0000\n",
        (_, true) => "\n\t.text\n\t.p2alignl 6, 0xbf800000\n\t.fill 256, 4, 0xbf800000\n",
        _ => "",
    }
}
