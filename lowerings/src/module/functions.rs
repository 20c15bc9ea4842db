//! Reads and compiles a module's functions one at a time, and says what became of each.

use crate::error::CompileError;
use crate::symbol::Symbol;
use rustc_hash::FxHashSet;
use truelow_core::function::{Binding, Function, Placement};
use truelow_core::ir::{Entry, Unread};
use truelow_core::source::Diagnostic;

/// Clang gives each OpenCL kernel a twin with this prefix, for other kernels to call. Where only a kernel can do what
/// it does, such as have local variables, the twin is left out.
const KERNEL_TWIN: &str = "__clang_ocl_kern_imp_";

/// What became of one function of a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The function's name, without the `@`.
    pub name: String,
    /// The line on which its definition starts.
    pub line: u32,
    /// Its assembly, or why there is none.
    pub assembly: Result<String, CompileError>,
}

/// A kernel's descriptor stays outside any group, so it must not lose its code to another file's.
pub fn placement_of(function: &Function) -> Placement {
    Placement { has_own_group: function.placement.has_own_group && !function.is_kernel(), ..function.placement.clone() }
}

/// The function's `text` in the section and the group that it asks for.
pub fn placed_text(function: &Function, text: String) -> Result<String, CompileError> {
    if function.placement == Placement::default() {
        return Ok(text);
    }
    Symbol::new(function)?.placed(&text, &placement_of(function))
}

/// What becomes of each function that a module has code for.
pub fn each_function(
    functions: &[Unread<'_>],
    mut compile: impl FnMut(&Function) -> Result<String, CompileError>,
) -> Result<Vec<Compiled>, Diagnostic> {
    let mut compiled: Vec<Compiled> = Vec::with_capacity(functions.len());
    for unread in functions {
        let Entry { name, function, origin } = unread.read_to_compile()?;
        let assembly = match &function {
            Err(found) => Err(found.clone().into()),
            Ok(function) if function.linkage.binding == Binding::Elsewhere => continue,
            Ok(function) => compile(function),
        };
        compiled.push(Compiled { name, line: origin.line, assembly });
    }
    drop_failed_twins(&mut compiled);
    Ok(compiled)
}

fn drop_failed_twins(compiled: &mut Vec<Compiled>) {
    if compiled.iter().all(|it| it.assembly.is_ok()) {
        return;
    }
    let names: FxHashSet<String> = compiled.iter().filter(|it| it.assembly.is_ok()).map(|it| it.name.clone()).collect();
    compiled.retain(|it| {
        it.assembly.is_ok() || !it.name.strip_prefix(KERNEL_TWIN).is_some_and(|kernel| names.contains(kernel))
    });
}
