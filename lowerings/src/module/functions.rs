//! Reads and compiles a module's functions, and says what became of each.

use super::threads::in_order;
use crate::compiler::Compiler;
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

/// What becomes of each function that a module has code for. Only `compile` runs on the compiler's threads. Reading and
/// `place` take the functions in their order, so nothing depends on how many threads there are.
pub fn each_function<T: Send>(
    compiler: &Compiler,
    functions: &[Unread<'_>],
    compile: impl Fn(&Function) -> Result<T, CompileError> + Sync,
    mut place: impl FnMut(&Function, T) -> Result<String, CompileError>,
) -> Result<Vec<Compiled>, Diagnostic> {
    let is_elsewhere = |entry: &Entry| entry.function.as_ref().is_ok_and(|it| it.linkage.binding == Binding::Elsewhere);
    let entries = functions.iter().map(Unread::read_to_compile).filter(|entry| !entry.as_ref().is_ok_and(is_elsewhere));
    let mut compiled: Vec<Compiled> = Vec::with_capacity(functions.len());
    in_order(
        compiler.threads().min(functions.len()),
        entries,
        |entry| entry.function.as_ref().map_err(|found| found.clone().into()).and_then(&compile),
        |Entry { name, function, origin }, made| {
            let assembly = made.and_then(|made| place(function.as_ref().expect("it has been compiled"), made));
            compiled.push(Compiled { name: name.clone(), line: origin.line, assembly });
        },
    )?;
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
