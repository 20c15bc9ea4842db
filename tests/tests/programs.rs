//! Compiled code against the interpreter, the assembler and the golden files.

mod common;
use common::{Scratch, fixture, functions, has_tools, programs};
use std::fmt::Write;
use truelow_core::function::Function;
use truelow_fuzz::agreement::emulation_agrees;
use truelow_lowerings::{Compiler, Target};

fn is_scalar(function: &Function) -> bool {
    function.parameters.iter().chain([&function.result]).all(|slot| slot.shape.count() == 1)
}

#[test]
fn emulated_code_agrees_with_the_interpreter() {
    for (text, is_workload) in programs() {
        let functions = functions(&text);
        for compiler in Target::all().into_iter().map(Compiler::new) {
            let (mut compiled, mut inputs) = (0, 0);
            for function in functions.iter().filter(|function| function.blocks.len() == 1) {
                let assembly = match compiler.compile_function(function) {
                    Err(_) if is_workload => continue,
                    other => other.unwrap_or_else(|error| panic!("@{}: {error}", function.name)),
                };
                let tries = if !is_workload {
                    400
                } else if is_scalar(function) {
                    100
                } else {
                    4
                };
                let compared = emulation_agrees(&compiler, function, &assembly, 1, tries)
                    .unwrap_or_else(|fault| panic!("{fault}\n{assembly}"));
                assert!(compared > 0 || is_workload, "@{} is never defined", function.name);
                (compiled, inputs) = (compiled + 1, inputs + compared);
            }
            assert!(!is_workload || compiled >= 1150 && inputs > 50 * 1150);
            println!("{}: {compiled} functions agree on {inputs} inputs", compiler.target());
        }
    }
}

#[test]
fn llvm_assembles_the_output() {
    let scratch = Scratch::new();
    for (text, _) in programs().iter().filter(|_| has_tools(&["llvm-mc-22"])) {
        scratch.write("a.ll", text);
        for target in Target::all() {
            assert_ne!(
                scratch
                    .truelow(&["compile", "a.ll", "--target", target.name(), "--keep-going", "--explain", "-o", "a.s"])
                    .status,
                2
            );
            let mcpu = format!("-mcpu={target}");
            assert_eq!(
                scratch
                    .tool("llvm-mc-22", &["-triple=amdgcn-amd-amdhsa", &mcpu, "-filetype=obj", "a.s", "-o", "a.o"])
                    .expect(0, "")
                    .err,
                ""
            );
        }
    }
}

#[test]
fn the_golden_assembly_is_unchanged() {
    for target in ["gfx600", "gfx803"] {
        let found = Scratch::new()
            .truelow(&["compile", &fixture("golden/named.ll"), "--target", target, "--explain"])
            .expect(0, "")
            .out;
        let path = fixture(&format!("golden/named.{target}.s"));
        if std::env::var_os("TRUELOW_BLESS").is_some() {
            std::fs::write(&path, &found).unwrap();
        }
        assert_eq!(
            found,
            std::fs::read_to_string(path).unwrap(),
            "if this is meant, run the tests with TRUELOW_BLESS=1"
        );
    }
}

#[test]
fn a_long_function_compiles() {
    let mut text = "define i64 @long(i64 %v0, i64 %y) {\n".to_string();
    (1..=100_000).for_each(|n| writeln!(text, "%v{n} = {} i64 %v{}, %y", ["add", "xor", "mul"][n % 3], n - 1).unwrap());
    let compiled =
        Compiler::new("gfx600".parse().unwrap()).compile_ir("long.ll", &(text + "ret i64 %v100000\n}")).unwrap();
    assert!(compiled[0].assembly.as_ref().unwrap().lines().count() > 200_000);
}
