//! A function, compiled and emulated, agrees with the interpreter. On x86 so does this processor.

use crate::Choices;
use crate::agreement::emulation_agrees;
use crate::functions::random_function;
use crate::host::{host_runs, processor_agrees};
use crate::patterns::pattern_function;
use crate::vectors::vector_function;
use truelow_core::function::Function;
use truelow_lowerings::{CompileError, Compiler};
use truelow_semantics::x86::convention::call_layout;

/// Linking takes as long as emulating this many functions.
const ONE_ON_THE_PROCESSOR_IN: u64 = 32;

/// A function of any kind, with its compiler and, if it must compile, its text.
pub fn any_function(mut choices: Choices<'_>) -> Option<(&'static Compiler, Function, Option<String>)> {
    let (compiler, function) = match choices.below(5) {
        0 | 1 => random_function(choices),
        2 | 3 => pattern_function(choices)?,
        _ => return Some(vector_function(choices)).map(|(compiler, function, text)| (compiler, function, Some(text))),
    };
    Some((compiler, function, None))
}

fn listing(function: &Function) -> String {
    let lines = function.dag.iter().map(|(id, node)| {
        let args: Vec<usize> = node.args().iter().map(|arg| arg.index()).collect();
        format!("{} = {} {args:?}\n", id.index(), truelow::dot::label(node))
    });
    format!("{}{:?} in the mode {}", lines.collect::<String>(), function.blocks[0].terminator, function.mode)
}

pub fn compiled_code_agrees(data: &[u8]) -> bool {
    let mut choices = Choices::new(data);
    let seed = choices.seed();
    let Some((compiler, function, text)) = any_function(choices) else { return false };
    let target = compiler.target();
    let fail = |fault: String| -> ! { panic!("on {target}: {fault}\n{}", text.clone().unwrap_or(listing(&function))) };
    let Ok(layout) = target.has("x86").then(|| call_layout(&function, target)).transpose() else { return false };
    // A rule may have an operand that no function can take.
    if target.has("amdgpu")
        && function.argument_types().iter().chain(&function.result.shape.elements()).any(|ty| ty.width() > 64)
    {
        return false;
    }
    let assembly = match compiler.compile_function(&function) {
        Ok(assembly) => assembly,
        Err(CompileError::Gap { .. }) if text.is_none() => return false,
        Err(error) => fail(error.to_string()),
    };
    let mut compared = emulation_agrees(compiler, &function, &assembly, seed, 6);
    // The processor chooses for itself within an approximation's bound.
    let mut operations = function.dag.nodes().iter().filter_map(|node| node.operation());
    let is_exact = operations.all(|op| op.memory.is_none() && op.opaque_functions().next().is_none());
    if let Some(layout) = layout.filter(|_| is_exact && seed % ONE_ON_THE_PROCESSOR_IN == 1 && host_runs(target)) {
        compared = compared.and_then(|_| processor_agrees(&function, &layout, &assembly, seed));
    }
    compared.unwrap_or_else(|fault| fail(format!("{fault}\n{assembly}"))) > 0
}
