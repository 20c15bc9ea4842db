//! The interpreter, the definitions and the calling convention against LLVM's own tools and the processor.

mod common;
use common::{Scratch, functions, gaps, gcn_targets, programs};
use std::fmt::Write;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::function::{Extension, Function, Parameter};
use truelow_core::ir::Shape;
use truelow_core::mode::FloatMode;
use truelow_core::types::Type;
use truelow_fuzz::agreement::{Expected, draw_arguments, emulation_agrees};
use truelow_lowerings::Compiler;

fn attribute(slot: &Parameter) -> &'static str {
    match slot.extension {
        Extension::None => "",
        Extension::Zero => "zeroext",
        Extension::Sign => "signext",
    }
}

fn constant(ty: Type, bits: &Bits) -> String {
    format!("bitcast (i{} {} to {})", ty.width(), bits.signed(), Shape::Scalar(ty))
}

/// Runs each function of `text` that the host can run, in lli and in the interpreter.
fn compare_with_lli(text: &str, tries: usize) {
    let is_portable = |function: &Function| {
        let names_a_target = |node: &truelow_core::dag::Node| matches!(&node.kind, truelow_core::dag::NodeKind::Op { op, .. } if ["amdgcn", "amdgpu", "r600"].iter().any(|family| op.name.starts_with(family)));
        let is_plain = function
            .parameters
            .iter()
            .chain([&function.result])
            .all(|slot| matches!(slot.shape, Shape::Scalar(ty) if ty.width() <= 64));
        is_plain
            && !function.is_kernel()
            && function.unmodelled.is_none()
            && function.loose.is_none()
            && function.mode == FloatMode::IEEE
            && !function.dag.nodes().iter().any(names_a_target)
            && !function.name.contains(' ')
    };
    let functions: Vec<Function> = gaps::readable(text).into_iter().filter(is_portable).collect();
    let (mut values, mut calls) = (Values::new(2, Vec::new()), Vec::new());
    let mut driver = "@format = constant [6 x i8] c\"%llx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n".to_string();
    let mut main = "define i32 @main() {\n".to_string();
    for (number, function) in functions.iter().enumerate() {
        writeln!(main, "call void @test{number}()").unwrap();
        writeln!(driver, "define void @test{number}() {{").unwrap();
        for n in 0..tries {
            let arguments = draw_arguments(function, &mut values);
            let Some(expected) = Expected::new(function, None, &arguments, &mut values) else { continue };
            let argument = |((slot, ty), bits): ((&Parameter, Type), &Bits)| {
                format!("{} {} {}", slot.shape, attribute(slot), constant(ty, bits))
            };
            let written: Vec<String> =
                function.parameters.iter().zip(function.argument_types()).zip(&arguments).map(argument).collect();
            let (shape, width) = (&function.result.shape, function.result.shape.elements()[0].width());
            writeln!(driver, "%r{n} = call {shape} @\"{}\"({})", function.name, written.join(", ")).unwrap();
            writeln!(driver, "%f{n} = freeze {shape} %r{n}\n%b{n} = bitcast {shape} %f{n} to i{width}").unwrap();
            writeln!(driver, "%w{n} = {} i{width} %b{n} to i64", if width < 64 { "zext" } else { "bitcast" }).unwrap();
            writeln!(driver, "call i32 (ptr, ...) @printf(ptr @format, i64 %w{n})").unwrap();
            calls.push((expected, width));
        }
        driver += "ret void\n}\n";
    }
    if functions.is_empty() {
        return;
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
        let renamed = format!("@my.{name}(");
        module = module.replace(&format!("@{name}("), &renamed).replace(&format!("@\"{name}\"("), &renamed);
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

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs lli-22 and llvm-extract-22")]
fn the_interpreter_agrees_with_lli() {
    for (text, is_workload) in programs(&"gfx600".parse().unwrap()).iter() {
        compare_with_lli(text, if *is_workload { 24 } else { 200 });
    }
}

/// The evidence that `v_bfe_u32` and `v_bfe_i32` cite.
#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs opt-22")]
fn bit_field_extraction_agrees_with_llvms_constant_folder() {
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
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn arguments_and_results_are_where_llc_puts_them() {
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
        "half",
        "<3 x half>",
        "<1 x i16>",
        "<3 x i1>",
        "<3 x float>",
        "<15 x i32>",
        "<7 x double>",
        "{ [13 x i32], i8, half, i64, <2 x i16> }",
        "<2 x i64>",
        "{ i8, [2 x double] }",
    ] {
        let text = format!("define {shape} @f(i8 %a, {shape} %b, {shape} %c) {{\nret {shape} %c\n}}");
        scratch.write("a.ll", &text);
        for compiler in gcn_targets().map(Compiler::new) {
            let mcpu = format!("-mcpu={}", compiler.target());
            let theirs = scratch
                .tool("llc-22", &["-mtriple=amdgcn-amd-amdhsa", &mcpu, "-mattr=-real-true16", "a.ll", "-o", "-"])
                .expect(0, "")
                .out;
            let compared = emulation_agrees(&compiler, &functions(&text)[0], &theirs, 3, 20);
            assert_eq!(compared, Ok(20), "{shape} on {mcpu}\n{theirs}");
        }
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22, llc-22, llvm-mc-22 and ld.lld-22")]
fn clangs_output_compiles_and_links_with_llcs() {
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
