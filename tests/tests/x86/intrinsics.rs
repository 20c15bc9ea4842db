//! Each x86 intrinsic that this processor has, with every immediate, against its definition.
//!
//! `TRUELOW_INPUTS=N` gives each intrinsic at least N inputs in each of the two denormal modes.

use crate::common::{Scratch, functions, functions_for};
use rayon::prelude::*;
use std::fmt::Write;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::function::Function;
use truelow_core::ir::Shape;
use truelow_core::mode::{Denormals, FloatMode};
use truelow_core::term::Concrete;
use truelow_core::types::Type;
use truelow_fuzz::agreement::emulation_agrees;
use truelow_lowerings::Compiler;
use truelow_semantics::definitions;
use truelow_semantics::grid::machine::defined;
use truelow_semantics::interpreter::{Choice, Start, execute};

/// Reads records of a function's number, MXCSR and five operands from one file, and writes each result to another.
const DRIVER: &str = r#"
#include <stdio.h>
extern void (*const table[])(void *, void *);
int main(void) {
    FILE *in = fopen("in", "rb"), *out = fopen("out", "wb");
    struct { unsigned function, mxcsr; char operands[5][64]; } record;
    for (char result[64] = {0}; fread(&record, sizeof record, 1, in); fwrite(result, 64, 1, out)) {
        __builtin_ia32_ldmxcsr(record.mxcsr);
        table[record.function](record.operands, result);
    }
    return fclose(out);
}"#;

const FLUSHING: FloatMode = FloatMode { single: Denormals::FLUSHED, other: Denormals::FLUSHED, ..FloatMode::IEEE };
const MODES: [(FloatMode, u32); 2] = [(FloatMode::IEEE, 0x1f80), (FLUSHING, 0x9fc0)];

fn is_on_host(name: &str) -> bool {
    let flags = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default().replace('_', "");
    let needed = match name.split('.').nth(2).unwrap() {
        "avx512" => "avx512vbmi",
        "vcvtps2ph" => "f16c",
        "sse3" => "pni",
        other => other,
    };
    flags.split_whitespace().any(|flag| flag == needed)
}

/// Every combination of immediates that the intrinsic takes. Two of eight bits each go through their low six.
fn immediates(name: &str) -> Vec<Vec<u128>> {
    let intrinsic = definitions().vector_intrinsic(name).unwrap();
    let limit = if name.contains("sse4a") { 64 } else { 256 };
    intrinsic.immediates().fold(vec![Vec::new()], |earlier, _| {
        let longer = earlier.iter().flat_map(|earlier| (0..limit).map(move |value| [earlier, &[value][..]].concat()));
        longer.filter(|values| intrinsic.takes(definitions(), values).unwrap()).collect()
    })
}

/// A function that calls the intrinsic on its parameters, and one for the driver that calls it on a record.
fn callers(name: &str, number: usize, immediates: &[u128]) -> [String; 2] {
    let intrinsic = definitions().vector_intrinsic(name).unwrap();
    let ((operands, result), mut immediates) = (intrinsic.shapes(), immediates.iter());
    let (mut parameters, mut arguments, mut loads) = (Vec::new(), Vec::new(), String::new());
    for (position, shape) in operands.iter().enumerate() {
        if intrinsic.immediates().any(|other| other == position) {
            arguments.push(format!("{shape} {}", immediates.next().unwrap()));
            continue;
        }
        writeln!(loads, "%p{position} = getelementptr [64 x i8], ptr %in, i32 {}", parameters.len()).unwrap();
        writeln!(loads, "%a{position} = load {shape}, ptr %p{position}, align 1").unwrap();
        parameters.push(format!("{shape} %a{position}"));
        arguments.push(format!("{shape} %a{position}"));
    }
    let call = format!("%r = call {result} @{name}({})", arguments.join(", "));
    [
        format!("define {result} @f{number}({}) {{\n{call}\nret {result} %r\n}}\n", parameters.join(", ")),
        format!(
            "define void @f{number}(ptr %in, ptr %out) {{\n{loads}{call}\nstore {result} %r, ptr %out, align 1\nret void\n}}\n"
        ),
    ]
}

/// Lanes often repeat, and counts, indices and strings need small values.
fn draw(function: &Function, values: &mut Values) -> Vec<Bits> {
    let (mut lanes, style) = (Vec::<Bits>::new(), values.random.u8(..4));
    for ty in function.argument_types() {
        let earlier: Vec<&Bits> = lanes.iter().filter(|lane| lane.width() == ty.width()).collect();
        lanes.push(match (ty, style) {
            (_, 0) => values.uniform(ty.width()),
            (_, 1) if !earlier.is_empty() && values.random.u8(..4) > 0 => {
                values.random.choice(earlier).unwrap().clone()
            }
            (Type::Float(format), _) => values.float(format),
            (_, 2) => Bits::new(ty.width(), if values.random.u8(..3) == 0 { values.random.u128(..70) } else { 0 }),
            _ => values.integer(ty.width(), &earlier),
        });
    }
    lanes
}

/// The lanes of an operand as 64 bytes of memory hold them.
fn packed(lanes: &[Bits]) -> [u8; 64] {
    let mut bytes = [0; 64];
    let bits = lanes.iter().flat_map(|lane| (0..lane.width()).map(|bit| (lane.low() >> bit & 1) as u8));
    bits.enumerate().for_each(|(at, bit)| bytes[at / 8] |= bit << (at % 8));
    bytes
}

fn unpacked(bytes: &[u8], shape: &Shape) -> Vec<Bits> {
    let width = shape.elements()[0].width() as usize;
    let bit = |at: usize| u128::from(bytes[at / 8] >> (at % 8) & 1) << (at % width);
    (0..shape.count() as usize)
        .map(|lane| Bits::new(width as u32, (lane * width..(lane + 1) * width).map(bit).sum()))
        .collect()
}

/// The first lane of `found` that the definition does not allow, with what it gives there.
fn fault(function: &Function, arguments: &[Bits], found: &[Bits]) -> Option<(usize, Bits)> {
    let (arguments, mut world): (Vec<_>, _) = (arguments.iter().cloned().map(defined).collect(), Concrete::default());
    let start = Start { arguments: &arguments, has_poison_in_memory: false };
    let run = |world: &mut Concrete, choice: &Bits| {
        execute(function, world, &start, |_, &Choice { width, .. }| Bits::new(width, choice.low())).results
    };
    let (first, ty) = (run(&mut world, &Bits::zero(1)), function.result.shape.elements()[0]);
    let is_allowed = |lane: usize| {
        let found = &found[lane];
        assert!(first[lane].poison.is_zero());
        // A choice is whether to flush, or the result's own bits; and an approximation's value is the result, or is
        // flushed.
        let mut approximated = world.clone();
        for ((opaque, args), value) in &mut approximated.calls {
            let admits =
                |it: &Bits| opaque.bound.as_ref().unwrap().admits(&mut Concrete::default(), args, it).is_true();
            let tiny = |format: truelow_core::types::FloatFormat| {
                found.or(&Bits::new(ty.width(), (1 << format.fraction_bits()) - 1))
            };
            let guesses = [Some(found.clone()), if let Type::Float(format) = ty { Some(tiny(format)) } else { None }];
            *value = guesses.into_iter().flatten().find(admits).unwrap_or(value.clone());
        }
        let choices = [Bits::zero(1), Bits::from_bool(true), found.clone()];
        choices.iter().any(|choice| run(&mut approximated, choice)[lane].bits == *found)
    };
    (0..found.len())
        .find(|lane| first[*lane].bits != found[*lane] && !is_allowed(*lane))
        .map(|lane| (lane, first[lane].bits.clone()))
}

/// Builds a program with these intrinsics, and gives how many inputs it ran and each intrinsic's first fault.
fn compare(names: &[&str], inputs: usize) -> (usize, Vec<String>) {
    let (scratch, mut values) = (Scratch::new(), Values::new(names[0].len() as u64, Vec::new()));
    let (mut native, mut forms) = (String::new(), Vec::new());
    for name in names {
        let all = immediates(name);
        for immediates in &all {
            let [ours, theirs] = callers(name, forms.len(), immediates);
            native += &theirs;
            let function = functions(&ours).pop().unwrap_or_else(|| panic!("{ours} cannot be read"));
            forms.push((*name, immediates.clone(), function, inputs.div_ceil(all.len())));
        }
    }
    let table: Vec<String> = (0..forms.len()).map(|number| format!("ptr @f{number}")).collect();
    writeln!(native, "@table = constant [{} x ptr] [{}]", table.len(), table.join(", ")).unwrap();
    let (mut records, mut calls) = (Vec::<u8>::new(), Vec::new());
    for (number, (.., function, count)) in forms.iter().enumerate() {
        for (mode, mxcsr) in MODES.into_iter().flat_map(|mode| std::iter::repeat_n(mode, *count)) {
            let arguments = draw(function, &mut values);
            let (mut rest, mut operands) = (&arguments[..], [[0; 64]; 5]);
            for (slot, bytes) in function.parameters.iter().zip(&mut operands) {
                *bytes = packed(rest.split_off(..slot.shape.count() as usize).unwrap());
            }
            records.extend([number as u32, mxcsr].into_iter().flat_map(u32::to_le_bytes).chain(operands.concat()));
            calls.push((number, mode, arguments));
        }
    }
    scratch.write("a.ll", native);
    scratch.write("driver.c", DRIVER);
    scratch.write("in", records);
    scratch.tool("llc-22", &["-O1", "-mcpu=native", "-relocation-model=pic", "-filetype=obj", "a.ll"]).expect(0, "");
    scratch.tool("cc", &["driver.c", "a.o", "-o", "driver"]).expect(0, "");
    scratch.tool(scratch.path("driver").to_str().unwrap(), &[]).expect(0, "");
    let (results, mut faults) = (std::fs::read(scratch.path("out")).unwrap(), Vec::<String>::new());
    assert_eq!(results.len(), 64 * calls.len());
    for ((number, mode, arguments), bytes) in calls.iter().zip(results.chunks(64)) {
        let (name, immediates, function, _) = &mut forms[*number];
        function.mode = *mode;
        let found = unpacked(bytes, &function.result.shape);
        if faults.last().is_none_or(|last| !last.starts_with(&format!("{name} ")))
            && let Some((lane, expected)) = fault(function, arguments, &found)
        {
            let (is_flushing, found) = (*mode == FLUSHING, &found[lane]);
            let arguments: Vec<String> = arguments.iter().map(Bits::to_string).collect();
            faults.push(format!(
                "{name} {immediates:?}, flushing {is_flushing}: lane {lane} is {found}, not {expected}, on {}",
                arguments.join(" ")
            ));
        }
    }
    (calls.len(), faults)
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn x86_intrinsics_agree_with_the_processor() {
    let inputs = crate::inputs::wanted();
    let mut names = definitions().vector_intrinsics();
    // The one of AVX-512 FP16 takes any value for its immediate, which llc does not.
    names.retain(|name| is_on_host(name) && !name.contains("fp16"));
    let (counts, faults): (Vec<usize>, Vec<_>) = names.par_chunks(8).map(|names| compare(names, inputs)).unzip();
    assert!(faults.concat().is_empty(), "{}", faults.concat().join("\n"));
    println!("{} intrinsics agree on {} inputs", names.len(), counts.iter().sum::<usize>());
}

#[test]
fn each_intrinsic_compiles_for_some_chip_and_agrees() {
    let chips =
        ["x86-64-v2", "x86-64-v3", "cannonlake", "bdver2", "knl"].map(|name| Compiler::new(name.parse().unwrap()));
    let mut names = definitions().vector_intrinsics();
    names.retain(|name| name.starts_with("llvm.x86."));
    let is_missed = |name: &&&str| {
        let all = immediates(name);
        all.iter().step_by(all.len().div_ceil(13)).any(|immediates| {
            let text = &callers(name, 0, immediates)[0];
            let compiled = chips.iter().filter_map(|chip| {
                let function = functions_for(text, chip.target()).remove(0);
                let assembly = chip.compile_function(&function).ok()?;
                Some(
                    emulation_agrees(chip, &function, &assembly, 1, 3)
                        .unwrap_or_else(|fault| panic!("{fault}\n{text}{assembly}")),
                )
            });
            compiled.count() == 0
        })
    };
    let missed: Vec<&&str> = names.par_iter().filter(is_missed).collect();
    assert!(missed.iter().all(|name| name.contains("fp16") || name.contains("bf16")), "{missed:?}");
}
