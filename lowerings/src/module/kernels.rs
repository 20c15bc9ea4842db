//! Compiles the functions of a module for GCN, and gives each kernel a descriptor that covers all that it calls.

use super::functions::{Compiled, each_function, placed_text, placement_of};
use crate::compiler::Compiler;
use crate::emit::amdhsa::{CodeObject, Piece};
use crate::error::CompileError;
use crate::targets::amdgpu::{Emitted, Known, Needs};
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::function::Function;
use truelow_core::ir::Unread;
use truelow_core::source::Diagnostic;

/// A function that `needs` may run, and that the module defines but has no code for.
fn missing_callee<'k>(needs: &'k Needs, known: &'k Known, aliases: &FxHashSet<&str>) -> Option<&'k String> {
    let mut callers = vec![needs];
    needs.total(known, |_, callee| callers.push(callee));
    let is_missing =
        |(name, is_defined): &&(String, bool)| *is_defined && !known.contains_key(name) && !aliases.contains(&name[..]);
    callers.into_iter().flat_map(|it| &it.callees).find(is_missing).map(|(name, _)| name)
}

/// A function that takes more vector registers than one of its kernels has room for is compiled again with fewer.
/// Also gives the names of the kernels.
pub fn compile(
    compiler: &Compiler,
    functions: &[Unread<'_>],
    aliases: &FxHashSet<&str>,
    mut object: Option<&mut CodeObject>,
) -> Result<(Vec<Compiled>, FxHashSet<String>), Diagnostic> {
    let mut limits: FxHashMap<String, u16> = FxHashMap::default();
    loop {
        let (mut known, mut kernels) = (Known::default(), FxHashMap::default());
        let mut pieces = FxHashMap::default();
        let wants_code = object.is_some();
        let compile = |function: &Function| {
            compiler.compile_for_amdgpu(function, limits.get(&function.name).copied(), wants_code)
        };
        let mut compiled = each_function(compiler, functions, compile, |function, emitted| {
            let Emitted { mut text, code, needs, kernel } = emitted;
            if wants_code {
                let (linkage, placement, objects) =
                    (function.linkage, placement_of(function), function.objects.clone());
                pieces.insert(function.name.clone(), Piece { linkage, placement, objects, code, description: None });
            } else {
                text = placed_text(function, text)?;
            }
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
            let Ok(text) = assembly else { continue };
            let described = kernels.get(name).map(|(kernel, needs)| match missing_callee(needs, &known, aliases) {
                Some(name) => Err(CompileError::unsupported(format!("running `@{name}`, which is not compiled,"))),
                None => kernel.linked(needs, &known),
            });
            let finished = described.transpose().and_then(|description| match (&mut object, pieces.remove(name)) {
                (Some(object), Some(piece)) => object.add_function(name, Piece { description, ..piece }),
                _ => {
                    text.extend(description.map(|description| kernels[name].0.text(&description)));
                    Ok(())
                }
            });
            if let Err(error) = finished {
                *assembly = Err(error);
            }
        }
        return Ok((compiled, kernels.into_keys().collect()));
    }
}
