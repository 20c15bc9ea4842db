//! Compiled code against the interpreter, and both against LLVM's own tools.
//!
//! The programs are those of `programs/` and `golden/`, and the module that `TRUELOW_WORKLOAD` names, if any.

mod common;
use common::{Scratch, fixture, fixtures, has_tools};
use std::fmt::Write;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::function::{Extension, Function, Slot};
use truelow_core::ir::{Shape, read_module};
use truelow_core::mode::FloatMode;
use truelow_core::source::Source;
use truelow_core::types::Type;
use truelow_fuzz::agreement::{Expected, draw_arguments, emulation_agrees};
use truelow_lowerings::{Compiler, Target};

/// Each program's text, and whether it is the workload.
fn programs() -> Vec<(String, bool)> {
    let own = [fixtures("programs", "ll"), fixtures("golden", "ll")].concat().into_iter().map(|path| (path, false));
    let paths = own.chain(std::env::var_os("TRUELOW_WORKLOAD").map(|path| (path.into(), true)));
    paths.map(|(path, is_workload)| (std::fs::read_to_string(path).unwrap(), is_workload)).collect()
}

fn functions(text: &str) -> Vec<Function> {
    let module = read_module(&Source::new("program.ll", text), truelow_semantics::definitions(), "amdgcn").unwrap();
    module.functions.into_iter().filter_map(|entry| entry.function.ok()).collect()
}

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

fn attribute(slot: &Slot) -> &'static str {
    match slot.extension {
        Extension::None => "",
        Extension::Zero => "zeroext",
        Extension::Sign => "signext",
    }
}

fn constant(ty: Type, bits: &Bits) -> String {
    format!("bitcast (i{} {} to {})", ty.width(), bits.signed(), Shape::Scalar(ty))
}

#[test]
fn the_interpreter_agrees_with_lli() {
    for (text, is_workload) in programs().iter().filter(|_| has_tools(&["lli-22", "llvm-extract-22"])) {
        let is_portable = |function: &Function| {
            let names_a_target = |node: &truelow_core::dag::Node| matches!(&node.kind, truelow_core::dag::NodeKind::Op { op, .. } if op.name.starts_with("amdgcn"));
            let is_plain = function
                .parameters
                .iter()
                .chain([&function.result])
                .all(|slot| matches!(slot.shape, Shape::Scalar(ty) if ty.width() <= 64));
            is_plain
                && function.unmodelled.is_none()
                && function.mode == FloatMode::IEEE
                && !function.dag.nodes().iter().any(names_a_target)
                && !function.name.contains(' ')
        };
        let functions: Vec<Function> = functions(text).into_iter().filter(is_portable).collect();
        let (mut values, mut calls) = (Values::new(2, Vec::new()), Vec::new());
        let mut driver = "@format = constant [6 x i8] c\"%llx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n".to_string();
        let mut main = "define i32 @main() {\n".to_string();
        for (number, function) in functions.iter().enumerate() {
            writeln!(main, "call void @test{number}()").unwrap();
            writeln!(driver, "define void @test{number}() {{").unwrap();
            for n in 0..if *is_workload { 24 } else { 200 } {
                let arguments = draw_arguments(function, &mut values);
                let Some(expected) = Expected::new(function, &arguments, &mut values) else { continue };
                let argument = |((slot, ty), bits): ((&Slot, Type), &Bits)| {
                    format!("{} {} {}", slot.shape, attribute(slot), constant(ty, bits))
                };
                let written: Vec<String> =
                    function.parameters.iter().zip(function.argument_types()).zip(&arguments).map(argument).collect();
                let (shape, width) = (&function.result.shape, function.result.shape.elements()[0].width());
                writeln!(driver, "%r{n} = call {shape} @\"{}\"({})", function.name, written.join(", ")).unwrap();
                writeln!(driver, "%f{n} = freeze {shape} %r{n}\n%b{n} = bitcast {shape} %f{n} to i{width}").unwrap();
                writeln!(driver, "%w{n} = {} i{width} %b{n} to i64", if width < 64 { "zext" } else { "bitcast" })
                    .unwrap();
                writeln!(driver, "call i32 (ptr, ...) @printf(ptr @format, i64 %w{n})").unwrap();
                calls.push((expected, width));
            }
            driver += "ret void\n}\n";
        }
        if functions.is_empty() {
            continue;
        }
        let scratch = Scratch::new();
        scratch.write("all.ll", text);
        let names: Vec<String> = functions.iter().map(|function| format!("--func={}", function.name)).collect();
        let args: Vec<&str> = ["-S", "all.ll"].into_iter().chain(names.iter().map(String::as_str)).collect();
        let extracted = scratch.tool("llvm-extract-22", &args).expect(0, "").out;
        let portable: Vec<&str> = extracted.lines().filter(|line| !line.starts_with("target ")).collect();
        // A function called `floor` must not capture the library call that `llvm.floor` becomes.
        let mut module = [portable.join("\n"), driver, main].join("\n") + "ret i32 0\n}\n";
        for name in functions.iter().map(|function| &function.name).filter(|name| !name.starts_with('_')) {
            module = module
                .replace(&format!("@{name}("), &format!("@my.{name}("))
                .replace(&format!("@\"{name}\"("), &format!("@my.{name}("));
        }
        scratch.write("driver.ll", module);
        let printed = scratch.tool("lli-22", &["-O0", "driver.ll"]).expect(0, "").out;
        assert_eq!(printed.lines().count(), calls.len());
        let check = |(line, (expected, width)): (&str, &(Expected<'_>, u32))| {
            let found = Bits::new(*width, u128::from_str_radix(line, 16).unwrap());
            expected.check_results(&[found], &mut values).unwrap_or_else(|fault| panic!("lli's {fault}"))
        };
        let compared: usize = printed.lines().zip(&calls).map(check).sum();
        assert!(2 * compared > calls.len());
        println!("lli agrees on {compared} results of {} functions", functions.len());
    }
}

/// The evidence that `v_bfe_u32` and `v_bfe_i32` cite.
#[test]
fn bit_field_extraction_agrees_with_llvms_constant_folder() {
    if !has_tools(&["opt-22"]) {
        return;
    }
    let mut text = String::new();
    let cases = ["ubfe", "sbfe"].into_iter().flat_map(|name| (0..36 * 36).map(move |n| (name, n / 36, n % 36)));
    for (n, (name, offset, width)) in cases.enumerate() {
        let call = format!(
            "call i32 @llvm.amdgcn.{name}.i32(i32 {}, i32 {offset}, i32 {width})",
            (n as i32).wrapping_mul(0x61c8_8647)
        );
        writeln!(text, "define i32 @f{n}() {{\n%r = {call}\nret i32 %r\n}}").unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("a.ll", &text);
    let folded = scratch.tool("opt-22", &["-S", "-mtriple=amdgcn", "-passes=instcombine", "a.ll"]).expect(0, "").out;
    assert!(!folded.contains("call i32"));
    let result =
        |function: &Function| truelow_semantics::interpreter::interpret(function, &mut Default::default(), &[]).results;
    assert!(functions(&text).iter().map(result).eq(functions(&folded).iter().map(result)));
}

/// llc's code for a function that only moves values shows where it expects each of them.
#[test]
fn arguments_and_results_are_where_llc_puts_them() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    for shape in [
        "i8",
        "i24",
        "i48",
        "double",
        "ptr",
        "ptr addrspace(5)",
        "<3 x i8>",
        "<4 x i16>",
        "<3 x float>",
        "<2 x i64>",
        "{ i8, [2 x double] }",
    ] {
        let text = format!("define {shape} @f(i8 %a, {shape} %b, {shape} %c) {{\nret {shape} %c\n}}");
        scratch.write("a.ll", &text);
        for compiler in Target::all()
            .into_iter()
            .map(Compiler::new)
            .filter(|compiler| compiler.compile_function(&functions(&text)[0]).is_ok())
        {
            let mcpu = format!("-mcpu={}", compiler.target());
            let theirs =
                scratch.tool("llc-22", &["-mtriple=amdgcn-amd-amdhsa", &mcpu, "a.ll", "-o", "-"]).expect(0, "").out;
            let body: Vec<&str> = theirs
                .lines()
                .skip_while(|line| !line.starts_with("f:"))
                .take_while(|line| !line.starts_with(".Lfunc_end"))
                .collect();
            let compared = emulation_agrees(&compiler, &functions(&text)[0], &body.join("\n"), 3, 20);
            assert_eq!(compared, Ok(20), "{shape} on {mcpu}\n{}", body.join("\n"));
        }
    }
}

#[test]
fn clangs_output_compiles_and_links_with_llcs() {
    if !has_tools(&["clang-22", "llc-22", "llvm-mc-22", "ld.lld-22"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write(
        "callee.c",
        "double up(double x, short n, unsigned d) { return __builtin_ceil(x) + n / 7 + 1000u % d; }",
    );
    scratch.write(
        "caller.cl",
        "double up(double, short, unsigned); kernel void k(global double *p) { *p = up(*p, 9, 4); }",
    );
    let clang = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx803", "-nogpulib", "-O2", "-g", "-S", "-emit-llvm"];
    scratch.tool("clang-22", &[&clang[..], &["callee.c", "caller.cl"]].concat()).expect(0, "");
    scratch.truelow(&["compile", "callee.ll", "--target", "gfx803", "-o", "callee.s"]).expect(0, "");
    scratch
        .tool(
            "llvm-mc-22",
            &["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx803", "-filetype=obj", "callee.s", "-o", "callee.o"],
        )
        .expect(0, "");
    scratch.tool("llc-22", &["-mcpu=gfx803", "-filetype=obj", "caller.ll", "-o", "caller.o"]).expect(0, "");
    scratch.tool("ld.lld-22", &["-shared", "--no-undefined", "caller.o", "callee.o", "-o", "both.so"]).expect(0, "");
}
