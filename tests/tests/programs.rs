//! Compiled code against the interpreter, the assembler and the golden files.

mod common;
use common::{Scratch, assert_golden, compile_with_command, fixture, functions_for, gaps, gcn_targets, programs};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fmt::Write;
use truelow_core::function::Function;
use truelow_fuzz::agreement::emulation_agrees;
use truelow_lowerings::{Compiler, Target};

/// These have loops or effects, so they are no graph to compare. The `control` property runs their like.
const RUN_AS_LAUNCHES: [&str; 1] = ["count"];

fn is_scalar(function: &Function) -> bool {
    function.parameters.iter().chain([&function.result]).all(|slot| slot.shape.count() == 1)
}

#[test]
fn emulated_code_agrees_with_the_interpreter() {
    Target::all().into_par_iter().for_each(|target| {
        let compiler = Compiler::new(target.clone());
        for (text, is_workload) in programs(&target) {
            let agrees = |(function, assembly): &(Function, String)| {
                let tries = match (is_workload, is_scalar(function)) {
                    (false, true) => 300,
                    (true, true) | (false, false) => 60,
                    (true, false) => 4,
                };
                let compared = emulation_agrees(&compiler, function, assembly, 1, tries)
                    .unwrap_or_else(|fault| panic!("on {target}, {fault}\n{assembly}"));
                assert!(compared > 0 || is_workload, "@{} is never defined", function.name);
                compared
            };
            let (graphs, others): (Vec<_>, Vec<_>) =
                gaps::compiled(&text, is_workload, &compiler).into_iter().partition(|(it, _)| it.is_graph());
            let others: Vec<&str> = others.iter().map(|(function, _)| &function.name[..]).collect();
            assert!(others.iter().all(|name| RUN_AS_LAUNCHES.contains(name)), "{target}: {others:?} are not run");
            let inputs: usize = graphs.par_iter().map(agrees).sum();
            assert!(inputs >= 5 * graphs.len());
            println!("{target}: {} functions compile, and agree on {inputs} inputs", graphs.len());
        }
    });
}

/// The reader for proofs puts a phi's constant in the phi's own block.
#[test]
fn a_constant_of_a_later_block_crosses_its_edge() {
    let compiler = Compiler::new("x86-64-v2".parse().unwrap());
    let text = "define i32 @f(i1 %c, i32 %x) {
        entry:
          br i1 %c, label %join, label %other
        other:
          br label %join
        join:
          %r = phi i32 [ 100, %entry ], [ %x, %other ]
          ret i32 %r
        }";
    let function = &functions_for(text, compiler.target())[0];
    let assembly = compiler.compile_function(function).unwrap();
    assert!(emulation_agrees(&compiler, function, &assembly, 1, 60).unwrap() > 0);
}

#[test]
fn the_listed_gaps_are_the_only_ones_and_are_still_gaps() {
    let mut targets_by_gap = BTreeMap::<gaps::Gap, Vec<&str>>::new();
    for target in Target::all() {
        let compiler = Compiler::new(target.clone());
        for (text, _) in programs(&target).into_iter().filter(|(_, is_workload)| !is_workload) {
            for gap in gaps::compile_each(&text, &compiler).1 {
                targets_by_gap.entry(gap).or_default().push(target.name());
            }
        }
    }
    let mut table = "# Each function that does not compile: its name, the targets, and the reason.\n".to_string();
    for ((name, reason), targets) in targets_by_gap {
        writeln!(table, "{name}\t{}\t{reason}", targets.join(",")).unwrap();
    }
    assert_golden("gaps.tsv", &table);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22")]
fn llvm_assembles_the_output() {
    let scratch = Scratch::new();
    for target in gcn_targets() {
        for (text, _) in programs(&target) {
            compile_with_command(&scratch, &text, &target);
            let assemble =
                ["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={target}"), "-filetype=obj", "a.s", "-o", "a.o"];
            assert_eq!(scratch.tool("llvm-mc-22", &assemble).expect(0, "").err, "");
        }
    }
}

#[test]
fn the_golden_assembly_is_unchanged() {
    for (file, targets) in [
        ("golden/named", &["gfx600", "gfx700", "gfx803", "gfx900"][..]),
        ("programs/chip.r600", &["cypress"]),
        ("programs/idioms.x86", &["x86-64-v2", "x86-64-v3", "x86-64-v4"]),
    ] {
        for target in targets {
            let ran =
                Scratch::new().truelow(&["compile", &fixture(&format!("{file}.ll")), "--target", target, "--explain"]);
            let stem = file.split(['/', '.']).nth(1).unwrap();
            assert_golden(&format!("golden/{stem}.{target}.s"), &ran.expect(0, "").out);
        }
    }
}

/// Every value is computed from the one before, and then all are used in the opposite order, so all are live at once.
fn crowded(header: &str, ty: &str, count: usize, step: &dyn Fn(usize) -> String, end: &str) -> String {
    let mut text = format!("define {header} {{\n");
    (1..=count).for_each(|n| writeln!(text, "{}", step(n)).unwrap());
    writeln!(text, "%s{count} = freeze {ty} %v{count}").unwrap();
    for n in (0..count).rev() {
        writeln!(text, "%t{n} = mul {ty} %s{}, %v{n}\n%u{n} = xor {ty} %t{n}, %v{count}", n + 1).unwrap();
        writeln!(text, "%s{n} = select i1 %c{}, {ty} %u{n}, {ty} %s{}", n + 1, n + 1).unwrap();
    }
    text + end + "\n}"
}

#[test]
fn vectors_scalars_and_masks_are_spilled() {
    let step = |ty: &'static str| {
        move |n: usize| {
            format!(
                "%a{n} = mul {ty} %v{0}, %v{0}\n%v{n} = add {ty} %a{n}, {n}\n%c{n} = icmp sgt {ty} %v{n}, %v{0}",
                n - 1
            )
        }
    };
    let store = "store i32 %s0, ptr addrspace(1) %p\nret void";
    let kernel = "amdgpu_kernel void @f(ptr addrspace(1) %p, i32 %v0)";
    // The masks are also summed from the front, which keeps each from being computed where it is last used.
    let early = |count: usize, ty: &'static str| {
        move |n: usize| {
            step(ty)(n).replace(&format!("%a{n}, {n}"), &format!("%a{n}, %k{n}")).replacen(
                "%a",
                &match n {
                    1 => format!("%k1 = add {ty} %v0, {count}\n%a"),
                    _ => format!("%k{n} = select i1 %c{}, {ty} {n}, {ty} 77\n%a", n - 1),
                },
                1,
            )
        }
    };
    for (text, signs) in [
        (crowded("i32 @f(i32 %v0)", "i32", 1300, &step("i32"), "ret i32 %s0"), &["s32 offset:", "s32 offen"][..]),
        (
            crowded("i64 @f(i64 %v0)", "i64", 150, &early(150, "i64"), "ret i64 %s0"),
            &["s32 offset:", "v_cmp_ne_u32_e64"],
        ),
        (
            crowded(kernel, "i32", 260, &step("i32"), store),
            &["s32 offset:", "v_readfirstlane_b32", "s_addc_u32 s1, s1, 0"],
        ),
    ] {
        for compiler in gcn_targets().map(Compiler::new) {
            let function = &functions_for(&text, compiler.target())[0];
            let assembly = compiler.compile_function(function).unwrap();
            let spelled = |sign: &&'static str| match *sign {
                "s32 offen" if compiler.target().has("flat_scratch") => ", s32\n",
                "s_addc_u32 s1, s1, 0" if compiler.target().has("flat_scratch") => "enable_private_segment 1",
                sign => sign,
            };
            assert!(signs.iter().map(spelled).all(|sign| assembly.contains(sign)), "{signs:?} in {assembly}");
            assert_ne!(emulation_agrees(&compiler, function, &assembly, 5, 6).unwrap(), 0);
        }
    }
}

#[test]
fn neighbouring_lanes_are_loaded_and_stored_together() {
    let text = "define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
        %a = load <4 x i8>, ptr addrspace(1) %p
        %b = add <4 x i8> %a, splat (i8 1)
        store <4 x i8> %b, ptr addrspace(1) %q
        ret void\n}";
    let words = [
        ("gfx600", "buffer_load_dword", "buffer_store_dword"),
        ("gfx900", "global_load_dword", "global_store_dword"),
        ("cypress", "VTX_READ_32", "STORE_RAW"),
    ];
    for (target, load, store) in words {
        let assembly =
            Compiler::new(target.parse().unwrap()).compile_ir("f.ll", text).unwrap().remove(0).assembly.unwrap();
        let is_access = |line: &&str| ["_load_", "_store_", "VTX", "MEM_RAT"].iter().any(|word| line.contains(word));
        let accesses: Vec<&str> = assembly.lines().filter(is_access).collect();
        assert!(accesses.len() == 2 && assembly.contains(load) && assembly.contains(store), "{assembly}");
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
