//! NVPTX: whole programs against the interpreter, ptxas and a GPU, and the checks of what tables decide.

mod builder;
#[path = "../common/mod.rs"]
mod common;
mod driver;
mod examples;
mod hardware;
mod instructions;
mod job;
mod layouts;
mod orderings;
mod programs;

use common::{HAS_TOOLS, Scratch};
use truelow_lowerings::Compiler;

fn compilers() -> [Compiler; 3] {
    ["sm_70", "sm_80", "sm_90"].map(|name| Compiler::new(name.parse().unwrap()))
}

/// The PTX of a module, or why the first function that does not compile does not.
fn try_compile(compiler: &Compiler, text: &str) -> Result<String, String> {
    let module = compiler.compile_module("test.ll", text).map_err(|error| error.to_string())?;
    let failure = module.functions.iter().find_map(|function| function.assembly.as_ref().err());
    failure.map_or(Ok(module.assembly), |error| Err(error.to_string()))
}

#[track_caller]
fn compile(compiler: &Compiler, text: &str) -> String {
    try_compile(compiler, text).unwrap_or_else(|error| panic!("on {}: {error}\n{text:.4000}", compiler.target()))
}

/// Checks that ptxas makes a cubin of `ptx`, with no warning but advice on speed.
#[track_caller]
fn assemble(compiler: &Compiler, ptx: &str) {
    if HAS_TOOLS {
        let scratch = Scratch::new();
        scratch.write("a.ptx", ptx);
        let ran = scratch.tool("ptxas", &[&format!("-arch={}", compiler.target()), "-O1", "a.ptx", "-o", "a.cubin"]);
        assert_eq!(ran.expect(0, "").err.lines().find(|line| !line.contains("Advisory")), None);
        assert!(std::fs::read(scratch.path("a.cubin")).unwrap().starts_with(b"\x7fELF"));
    }
}

/// The instructions of `ptx`, without their semicolons.
fn instructions(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines().filter_map(|line| line.strip_prefix('\t')?.strip_suffix(';')).filter(|line| !line.starts_with('.'))
}
