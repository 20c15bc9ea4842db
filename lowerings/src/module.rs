//! Compiles a module one function at a time, and joins the texts into a file.
//!
//! Libraries define many aliases. On NVPTX and x86, a function whose text repeats an earlier one's under another name
//! gets a renamed copy of that one's assembly.

use crate::compiler::Compiler;
use crate::error::CompileError;
use crate::{ptx, symbol, x86};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use truelow_core::function::{Binding, Linkage};
use truelow_core::ir::{self, Entry, Unread};
use truelow_core::source::Diagnostic;

/// Clang gives each OpenCL kernel a twin with this prefix, for other kernels to call. Where only a kernel can do what
/// it does, such as have local variables, the twin is left out.
const KERNEL_TWIN: &str = "__clang_ocl_kern_imp_";

/// What became of a whole module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module {
    /// One file with every function that compiled.
    pub assembly: String,
    /// Each function, with its part of that file or why it has none; then each variable that cannot be written.
    pub functions: Vec<Compiled>,
}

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

/// A [`Module`] before its texts are joined, which a large file is better without.
pub struct Parts {
    header: String,
    pub functions: Vec<Compiled>,
}

impl Parts {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let functions = self.functions.iter().flat_map(|function| &function.assembly);
        [&self.header[..]].into_iter().chain(functions.flat_map(|text| ["\n", text]))
    }

    pub fn joined(self) -> Module {
        Module { assembly: self.texts().collect::<Vec<_>>().concat(), functions: self.functions }
    }
}

pub fn compile(compiler: &Compiler, module: ir::Module, functions: &[Unread<'_>]) -> Result<Parts, Diagnostic> {
    let target = compiler.target();
    let (mut file, mut failures) = (ptx::File::new(target), Vec::new());
    for variable in module.variables {
        let (name, line, error) = match variable {
            Ok(variable) if let Err(error) = file.declare(&variable) => (variable.name.clone(), 1, error),
            Ok(_) => continue,
            Err((name, found)) => (name, found.line, found.into()),
        };
        failures.push(Compiled { name, line, assembly: Err(error) });
    }
    let mut functions = each_function(compiler, functions, target.has("nvptx").then_some(&mut file))?;
    functions.extend(failures);
    let header = match target.architecture() {
        "nvptx64" => format!("// Compiled by truelow for {target}.\n{}", file.preamble()),
        "x86_64" => format!("# Compiled by truelow for {target}.\n{}", x86::PLAIN_STACK),
        _ => format!("; Compiled by truelow for {target}.\n"),
    };
    Ok(Parts { header, functions })
}

/// What becomes of each function that a module has code for: a part of the PTX `file`, or else a text of its own.
pub fn each_function(
    compiler: &Compiler,
    functions: &[Unread<'_>],
    mut file: Option<&mut ptx::File>,
) -> Result<Vec<Compiled>, Diagnostic> {
    let copies = compiler.observer.is_none() && (file.is_some() || compiler.target().architecture() == "x86_64");
    let mut originals: FxHashMap<[&str; 2], (usize, Linkage)> =
        FxHashMap::with_capacity_and_hasher(if copies { functions.len() } else { 0 }, FxBuildHasher);
    let mut compiled: Vec<Compiled> = Vec::with_capacity(functions.len());
    for unread in functions {
        let (key, line) = (unread.nameless_text.filter(|_| copies), unread.origin.line);
        if let Some(&(index, linkage)) = key.and_then(|key| originals.get(&key))
            && let Compiled { name: original, assembly: Ok(text), .. } = &compiled[index]
        {
            let assembly = match &mut file {
                Some(file) => file.define_copy(text, original, &unread.name, linkage.binding),
                None => symbol::renamed(text, original, &unread.name, linkage, x86::ALIGNMENT),
            };
            compiled.push(Compiled { name: unread.name.to_string(), line, assembly });
            continue;
        }
        let Entry { name, function, .. } = unread.read_to_compile()?;
        let assembly = match (&function, &mut file) {
            (Err(found), _) => Err(found.clone().into()),
            (Ok(function), _) if function.linkage.binding == Binding::Elsewhere => continue,
            (Ok(function), Some(file)) => ptx::compile(compiler, function, file),
            (Ok(function), None) => compiler.compile_function(function),
        };
        originals.extend(key.zip(function.as_ref().ok().map(|function| (compiled.len(), function.linkage))));
        compiled.push(Compiled { name, line, assembly });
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
