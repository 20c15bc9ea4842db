//! Compiles a module for a GPU: its variables, its functions and its aliases.

use super::functions::{Compiled, each_function};
use super::kernels;
use super::output::Parts;
use crate::compiler::Compiler;
use crate::emit::amdhsa::{CodeObject, padding};
use crate::error::CompileError;
use crate::symbol::Symbol;
use crate::targets::ptx;
use rustc_hash::FxHashSet;
use truelow_core::function::{Function, Linkage};
use truelow_core::ir::{self, Content, Part, Unread};
use truelow_core::source::Diagnostic;
use truelow_core::variable::StateSpace;

/// PTX cannot ask for an alignment of code, and gives at least that of an instruction.
const PTX_CODE_ALIGNMENT: u64 = 16;

/// With an `object`, the parts go there, and the text of each function is empty.
pub fn compile(
    compiler: &Compiler,
    module: ir::Module,
    functions: &[Unread<'_>],
    mut object: Option<&mut CodeObject>,
) -> Result<Parts, Diagnostic> {
    let target = compiler.target();
    let mut file = target.has("nvptx").then(|| ptx::File::new(target));
    let (mut trailer, mut failures, mut aliases) = (String::new(), Vec::new(), Vec::new());
    let mut variables = Vec::new();
    let plain: FxHashSet<String> = module.parts.iter().map(|part| part.name.clone()).collect();
    for Part { name, line, content } in module.parts {
        let written = match (content, &mut file) {
            (Err(found), _) => Err(found.into()),
            (Ok(Content::Variable { variable, .. }), Some(file)) => file.declare(&variable),
            (Ok(Content::Alias { .. }), Some(_)) => Err(CompileError::unsupported("an alias")),
            (Ok(Content::Variable { variable, .. }), None) if variable.space == StateSpace::Shared => {
                Err(CompileError::unsupported("a variable in address space 3"))
            }
            (Ok(Content::Variable { .. }), None) if name.strip_prefix('\u{1}').is_some_and(|it| plain.contains(it)) => {
                Err(CompileError::unsupported(format!("a second definition of the symbol {:?}", &name[1..])))
            }
            (Ok(Content::Variable { variable, visibility, is_common }), None) => {
                let symbol = Symbol::named(&name, Linkage { binding: variable.binding, visibility });
                symbol.and_then(|symbol| match &mut object {
                    Some(object) => object.add_variable(&variable, visibility, is_common),
                    None => {
                        trailer.extend(["\n", &symbol.variable(&variable, is_common)]);
                        Ok(())
                    }
                })
            }
            (Ok(Content::Alias { target, linkage }), None) => {
                aliases.push((name, line, target, linkage));
                continue;
            }
            (Ok(Content::Data(_) | Content::Offset { .. } | Content::Import), _) => unreachable!("only x86 is linked"),
        };
        match written {
            Ok(()) => variables.push(name),
            Err(error) => failures.push(Compiled { name, line, assembly: Err(error) }),
        }
    }
    let (mut functions, kernels) = match &mut file {
        Some(file) => (
            each_function(compiler, functions, |function| for_ptx(compiler, function), |_, made| file.define(made))?,
            FxHashSet::default(),
        ),
        None => kernels::compile(
            compiler,
            functions,
            &aliases.iter().map(|(name, ..)| &name[..]).collect(),
            object.as_deref_mut(),
        )?,
    };
    if let Some((alignment, word, count)) = padding(target).filter(|_| functions.iter().any(|it| it.assembly.is_ok())) {
        let power = alignment.ilog2();
        trailer.insert_str(0, &format!("\n\t.text\n\t.p2alignl {power}, {word:#x}\n\t.fill {count}, 4, {word:#x}\n"));
    }
    if !aliases.is_empty() {
        // A kernel is also its descriptor, which an alias would lack.
        let is_plain = |it: &&Compiled| it.assembly.is_ok() && !kernels.contains(&it.name);
        let defined: FxHashSet<&String> =
            functions.iter().filter(is_plain).map(|it| &it.name).chain(&variables).collect();
        for (name, line, target, linkage) in aliases {
            let add = |text: String| {
                object.as_mut().map_or(Ok(()), |it| it.add_alias(&name, linkage, &target)).map(|()| text)
            };
            match alias(&name, linkage, &target, &defined).and_then(add) {
                Ok(text) => trailer.extend(["\n", &text]),
                Err(error) => failures.push(Compiled { name, line, assembly: Err(error) }),
            }
        }
    }
    if file.is_none() && object.is_none() {
        refuse_clashes(&mut functions, &kernels, &variables);
    }
    functions.extend(failures);
    let header = match file {
        Some(file) => format!("// Compiled by truelow for {target}.\n{}", file.preamble()),
        None => format!("; Compiled by truelow for {target}.\n"),
    };
    Ok(Parts { header, functions, trailer })
}

/// A leading `\01` is no part of a symbol, and a kernel also defines its descriptor.
fn refuse_clashes(functions: &mut [Compiled], kernels: &FxHashSet<String>, variables: &[String]) {
    let symbol = |name: &str| name.trim_start_matches('\u{1}').to_string();
    let mut defined: FxHashSet<String> = variables.iter().map(|name| symbol(name)).collect();
    for Compiled { name, assembly, .. } in functions.iter_mut().filter(|it| it.assembly.is_ok()) {
        let mut own = [symbol(name)].into_iter().chain(kernels.contains(name).then(|| symbol(name) + ".kd"));
        if let Some(taken) = own.find(|it| !defined.insert(it.clone())) {
            *assembly = Err(CompileError::unsupported(format!("a second definition of the symbol {taken:?}")));
        }
    }
}

fn alias(name: &str, linkage: Linkage, target: &String, defined: &FxHashSet<&String>) -> Result<String, CompileError> {
    if !defined.contains(target) {
        return Err(CompileError::unsupported(format!(
            "an alias of `@{target}`, which is a kernel or is not written,"
        )));
    }
    Ok(Symbol::named(name, linkage)?.alias(&Symbol::named(target, linkage)?))
}

/// PTX has no comdats.
fn for_ptx(compiler: &Compiler, function: &Function) -> Result<ptx::Definition, CompileError> {
    if function.placement.section.is_some() || function.placement.alignment > PTX_CODE_ALIGNMENT {
        return Err(CompileError::unsupported("a function's section or alignment in PTX"));
    }
    compiler.compile_for_ptx(function)
}
