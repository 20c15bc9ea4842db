//! Compiles what a test builds. Each test names the signatures of its functions, and keeps their modules alive.

use truelow_jit::build::{Error, FunctionBuilder, Linkage, ModuleBuilder, Signature, Ty, Value};
use truelow_jit::{Compiler, Jit, Module};

pub fn jit() -> Jit {
    Jit::new(Compiler::new("x86-64-v2".parse().unwrap())).unwrap()
}

pub fn compile(jit: &mut Jit, text: &str) -> Module {
    jit.compile("test.ll", text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn function<F: Copy>(module: &Module, name: &str) -> F {
    unsafe { module.function(name) }.unwrap()
}

/// The function `f`, whose body `build` makes from its arguments. Its module is never freed.
pub fn built<F: Copy>(
    parameters: &[Ty],
    results: &[Ty],
    build: impl FnOnce(&mut FunctionBuilder<'_>, &[Value]) -> Result<(), Error>,
) -> F {
    let mut builder = ModuleBuilder::new();
    let symbol = builder.declare_function("f", Linkage::Export, &Signature::new(parameters, results)).unwrap();
    let mut f = builder.define_function(symbol).unwrap();
    let arguments = f.arguments().to_vec();
    build(&mut f, &arguments).unwrap();
    f.finish().unwrap();
    function(Box::leak(compile(&mut jit(), &builder.finish().unwrap()).into()), "f")
}
