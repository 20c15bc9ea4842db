//! Compiled code, assembled, linked with callers that llc compiles, and run on this processor.

use crate::common::{HAS_TOOLS, Scratch, compile_with_command, functions_for, gaps, programs};
use crate::native::{Code, host_runs};
use rayon::prelude::*;
use std::fmt::Write;
use truelow_core::bits::Bits;
use truelow_core::function::{Extension, Function, Parameter};
use truelow_core::ir::Shape;
use truelow_fuzz::agreement::{Ending, agrees, emulation_agrees};
use truelow_lowerings::{Compiler, Target};

/// The bytes that each scalar has in a caller's buffer.
const ROOM: usize = 16;

/// These take or give pointers or aggregates, which the callers here do not pass. `convention.rs` passes their like.
const ONLY_EMULATED: [&str; 2] = ["members", "through_memory"];

/// These have loops, so they are no graph to compare. The `control` property runs their like.
const WITH_LOOPS: [&str; 1] = ["count"];

fn chips() -> impl Iterator<Item = Target> {
    Target::all().into_iter().filter(|target| target.has("x86"))
}

fn attribute(slot: &Parameter) -> &'static str {
    match slot.extension {
        Extension::Zero => "zeroext",
        Extension::Sign => "signext",
        Extension::None => "",
    }
}

/// Only scalars and vectors of numbers.
fn can_be_called(function: &Function) -> bool {
    let slots = || function.parameters.iter().chain([&function.result]);
    slots().all(|slot| matches!(slot.shape.lane(), Shape::Scalar(_)) && slot.passing.is_none())
}

/// A function that takes the arguments from a buffer, a lane at a time, and leaves the result there.
fn caller(function: &Function, number: usize) -> String {
    let (mut body, mut arguments, mut position) = (String::new(), Vec::new(), 0);
    let address = |position: usize| format!("getelementptr i8, ptr %buffer, i64 {}", ROOM * position);
    for slot @ Parameter { shape, .. } in &function.parameters {
        let (lane, mut value) = (shape.lane(), "poison".to_string());
        for index in 0..shape.count() {
            position += 1;
            writeln!(body, "%p{position} = {}", address(position - 1)).unwrap();
            writeln!(body, "%l{position} = load {lane}, ptr %p{position}, align 1").unwrap();
            if lane != shape {
                writeln!(body, "%v{position} = insertelement {shape} {value}, {lane} %l{position}, i32 {index}")
                    .unwrap();
            }
            value = format!("%{}{position}", if lane == shape { 'l' } else { 'v' });
        }
        arguments.push(format!("{shape} {} {value}", attribute(slot)));
    }
    let (shape, lane, promise) = (&function.result.shape, function.result.shape.lane(), attribute(&function.result));
    writeln!(body, "%r = call {promise} {shape} @f{number}({})", arguments.join(", ")).unwrap();
    for index in 0..shape.count() as usize {
        let value = if lane == shape {
            format!("freeze {shape} %r")
        } else {
            format!("extractelement {shape} %r, i32 {index}")
        };
        writeln!(body, "%e{index} = {value}\n%q{index} = {}", address(index)).unwrap();
        writeln!(body, "store {lane} %e{index}, ptr %q{index}, align 1").unwrap();
    }
    let types: Vec<String> =
        function.parameters.iter().map(|slot| format!("{} {}", slot.shape, attribute(slot))).collect();
    let declaration = format!("declare {promise} {shape} @f{number}({})", types.join(", "));
    format!("{declaration}\ndefine void @call{number}(ptr %buffer) {{\n{body}ret void\n}}\n")
}

/// Gives how many inputs were compared.
fn run_natively(compiler: &Compiler, functions: &[&Function], inputs: usize) -> usize {
    let (scratch, mut assembly, mut callers) = (Scratch::new(), String::new(), String::new());
    for (number, function) in functions.iter().enumerate() {
        let renamed = Function { name: format!("f{number}"), linkage: Default::default(), ..(*function).clone() };
        assembly += &compiler.compile_function(&renamed).unwrap();
        callers += &caller(function, number);
    }
    scratch.write("ours.s", assembly);
    scratch.write("callers.ll", callers);
    let chip = format!("-mcpu={}", compiler.target());
    scratch.tool("llc-22", &["-O1", &chip, "-relocation-model=pic", "-filetype=obj", "callers.ll"]).expect(0, "");
    let code = Code::link(&scratch, &["ours.s", "callers.o"]);
    let compared = |(number, function): (usize, &&Function)| {
        let (call, types) = (code.function(&format!("call{number}")), function.result.shape.elements());
        let outcome = agrees(function, None, number as u64, inputs, |arguments, _, _| {
            let mut buffer = vec![0; ROOM * arguments.len().max(types.len())];
            buffer.chunks_mut(ROOM).zip(arguments).for_each(|(room, it)| room.copy_from_slice(&it.low().to_le_bytes()));
            call(&mut buffer, 0);
            let results =
                types.iter().zip(buffer.chunks(ROOM)).map(|(ty, room)| (Bits::from_bytes(ty.width(), room), true));
            Ok(Ending { results: results.collect(), memories: Vec::new() })
        });
        outcome.unwrap_or_else(|fault| {
            panic!("on {}, {fault}\n{}", compiler.target(), compiler.compile_function(function).unwrap())
        })
    };
    functions.iter().enumerate().map(compared).sum()
}

/// The whole workload runs for x86-64-v3, and a part of it for each other chip that this one can stand for.
#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn compiled_code_agrees_with_the_interpreter_on_the_processor() {
    let (chips, absent): (Vec<_>, Vec<_>) = chips().partition(host_runs);
    println!("this processor cannot run {:?}", absent.iter().map(Target::name).collect::<Vec<_>>());
    assert!(!chips.is_empty());
    for (number, compiler) in chips.into_iter().map(Compiler::new).enumerate() {
        let target = compiler.target();
        for (text, is_workload) in programs(target) {
            let functions = gaps::compiled(&text, is_workload, &compiler);
            let step = if is_workload && target.name() != "x86-64-v3" { 7 } else { 1 };
            let sample = functions.iter().skip(number % step).step_by(step).map(|(function, _)| function);
            let (tried, others): (Vec<&Function>, Vec<_>) = sample.partition(|it| it.is_graph() && can_be_called(it));
            let others: Vec<&str> = others.iter().map(|function| &function.name[..]).collect();
            assert!(
                others.iter().all(|name| ONLY_EMULATED.contains(name) || WITH_LOOPS.contains(name)),
                "{others:?} are not run"
            );
            let inputs = if is_workload { crate::inputs::wanted().min(200) / 2 } else { 200 };
            let compared: usize = tried.par_chunks(100).map(|chunk| run_natively(&compiler, chunk, inputs)).sum();
            assert!(compared >= 5 * tried.len());
            println!(
                "{target}: {} of {} functions agree on {compared} inputs",
                tried.len(),
                functions.len().div_ceil(step)
            );
        }
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22 and GNU as")]
fn both_assemblers_take_the_output() {
    let scratch = Scratch::new();
    for target in chips() {
        for (text, _) in programs(&target).into_iter().filter(|(_, is_workload)| !is_workload || target.has("xop")) {
            compile_with_command(&scratch, &text, &target);
            assert_eq!(scratch.tool("as", &["a.s"]).expect(0, "").err, "");
            assert_eq!(
                scratch.tool("llvm-mc-22", &["-triple=x86_64", "-filetype=obj", "a.s", "-o", "a.o"]).expect(0, "").err,
                ""
            );
        }
    }
}

/// Each function of `idioms.x86.ll` follows a comment with chips, and an instruction that it must have on them.
#[test]
fn idioms_take_their_instructions() {
    let text = std::fs::read_to_string(crate::common::fixture("programs/idioms.x86.ll")).unwrap();
    let claims: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("; has ")).collect();
    for compiler in chips().filter(|chip| chip.has("sse42")).map(Compiler::new) {
        let compiled = compiler.compile_ir("idioms.ll", &text).unwrap();
        assert_eq!(compiled.len(), claims.len());
        for (function, claim) in compiled.into_iter().zip(&claims) {
            let (mnemonic, feature) = claim.split_once(" on ").unwrap_or((claim, "x86"));
            let assembly = function.assembly.unwrap();
            let is_due =
                feature.split(", ").all(|it| compiler.target().has(it.trim_start_matches('!')) != it.starts_with('!'));
            assert!(!is_due || assembly.contains(mnemonic), "no {mnemonic} on {}: {assembly}", compiler.target());
        }
    }
}

#[test]
fn any_shuffle_compiles_and_is_right() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut shuffle = |_| {
        let (lane, count) = (8 << random.u32(..4), random.choice([2, 3, 4, 8, 16, 32, 64]).unwrap());
        let (count, length) = (count.min(1024 / lane), random.choice([2, 4, 8, 16, 32]).unwrap().min(1024 / lane));
        let (start, stride, style) = (random.u32(..count), random.u32(..5), random.u8(..3));
        let index = |at: u32| match style {
            _ if random.u8(..16) == 0 => "i32 poison".to_string(),
            0 => format!("i32 {}", (start + at * stride) % (2 * count)),
            1 => format!("i32 {}", at % count + count * random.u32(..2)),
            _ => format!("i32 {}", random.u32(..2 * count)),
        };
        let indices = (0..length).map(index).collect::<Vec<_>>().join(", ");
        let (from, to) = (format!("<{count} x i{lane}>"), format!("<{length} x i{lane}>"));
        let second = random.choice(["%b", "%b", "zeroinitializer", "poison"]).unwrap();
        format!(
            "define {to} @f({from} %a, {from} %b) {{
            %r = shufflevector {from} %a, {from} {second}, <{length} x i32> <{indices}>\nret {to} %r\n}}"
        )
    };
    let texts: Vec<String> = (0..300).map(&mut shuffle).collect();
    for compiler in chips().map(Compiler::new) {
        texts.par_iter().for_each(|text| {
            let function = &functions_for(text, compiler.target())[0];
            let assembly = compiler
                .compile_function(function)
                .unwrap_or_else(|error| panic!("{error} on {}: {text}", compiler.target()));
            emulation_agrees(&compiler, function, &assembly, 1, 2)
                .unwrap_or_else(|fault| panic!("{fault}\n{text}\n{assembly}"));
        });
    }
}

#[test]
fn every_class_of_register_is_spilled() {
    for (ty, truth) in [("i64", "i1"), ("<8 x i32>", "<8 x i1>")] {
        let mut text = format!("define {ty} @f({ty} %v0, {ty} %s40) {{\n");
        for n in 1..=40 {
            writeln!(text, "%a{n} = mul {ty} %v{0}, %v{0}\n%c{n} = icmp sgt {ty} %a{n}, %s40", n - 1).unwrap();
            writeln!(text, "%b{n} = add {ty} %a{n}, %s40\n%v{n} = select {truth} %c{n}, {ty} %b{n}, {ty} %v{}", n - 1)
                .unwrap();
        }
        for n in (0..40).rev() {
            writeln!(text, "%t{n} = sub {ty} %v40, %s{}\n%u{n} = xor {ty} %t{n}, %v{n}", n + 1).unwrap();
            writeln!(text, "%s{n} = select {truth} %c{}, {ty} %u{n}, {ty} %t{n}", n + 1).unwrap();
        }
        writeln!(text, "ret {ty} %s0\n}}").unwrap();
        for compiler in chips().map(Compiler::new) {
            let function = &functions_for(&text, compiler.target())[0];
            let assembly = compiler.compile_function(function).unwrap();
            assert!(assembly.contains("(%rsp)"), "{assembly}");
            assert_ne!(emulation_agrees(&compiler, function, &assembly, 5, 6).unwrap(), 0);
            assert!(!host_runs(compiler.target()) || !HAS_TOOLS || run_natively(&compiler, &[function], 20) > 0);
        }
    }
}
