//! Compiled code against the interpreter, the assembler and the golden files.

mod common;
use common::{Scratch, assert_golden, fixture, functions_for, gcn_targets, has_tools, programs};
use rayon::prelude::*;
use std::fmt::Write;
use truelow_core::dag::Node;
use truelow_core::function::Function;
use truelow_fuzz::agreement::emulation_agrees;
use truelow_lowerings::{CompileError, Compiler, Target, Type};
use truelow_semantics::x86::convention::frame;

fn is_scalar(function: &Function) -> bool {
    function.parameters.iter().chain([&function.result]).all(|slot| slot.shape.count() == 1)
}

/// R600 has no `double`, which a fused multiply-add of halves needs too, so there a function with either is a gap.
/// NVPTX flushes only `float`, and cannot export a name with spaces.
/// x86 needs F16C for `half`, and does not pass every type.
#[test]
fn emulated_code_agrees_with_the_interpreter() {
    Target::all().into_par_iter().for_each(|target| {
        let (compiler, lacks_half) = (Compiler::new(target.clone()), target.has("x86") && !target.has("f16c"));
        for (text, is_workload) in programs(&target) {
            let functions = functions_for(&text, &target);
            let agrees = |function: &&Function| {
                let is_foreign = |node: &Node| {
                    node.ty == Type::F64 || node.ty.width() == 16 && node.operation().is_some_and(|op| op.name == "fma")
                };
                let assembly = match compiler.compile_function(function) {
                    Err(CompileError::Gap { .. }) if is_workload => return None,
                    Err(_) if target.has("nvptx") && function.name.contains(' ') => return None,
                    Err(CompileError::Gap { operation, .. }) if operation.contains("f16") && lacks_half => return None,
                    Err(_) if target.has("x86") && frame(function, &target).is_err() => return None,
                    Err(_) if !target.modes().contains(&target.mode_for(function.mode)) => return None,
                    Err(CompileError::Gap { .. })
                        if target.has("r600") && function.dag.nodes().iter().any(is_foreign) =>
                    {
                        return None;
                    }
                    other => other.unwrap_or_else(|error| panic!("@{} on {target}: {error}", function.name)),
                };
                let tries = match (is_workload, is_scalar(function)) {
                    (false, true) => 300,
                    (true, true) | (false, false) => 60,
                    (true, false) => 4,
                };
                let compared = emulation_agrees(&compiler, function, &assembly, 1, tries)
                    .unwrap_or_else(|fault| panic!("on {target}, {fault}\n{assembly}"));
                assert!(compared > 0 || is_workload, "@{} is never defined", function.name);
                Some(compared)
            };
            let is_tried = |it: &&Function| it.blocks.len() == 1 || target.has("nvptx") && it.is_graph();
            let tried: Vec<_> = functions.iter().filter(is_tried).collect();
            let counts: Vec<usize> = tried.par_iter().filter_map(agrees).collect();
            let (compiled, inputs) = (counts.len(), counts.iter().sum::<usize>());
            assert!(!is_workload || compiled * 100 >= tried.len() * 95 && inputs > 5 * compiled);
            println!("{target}: {compiled} of {} functions compile, and agree on {inputs} inputs", tried.len());
        }
    });
}

#[test]
fn llvm_assembles_the_output() {
    let scratch = Scratch::new();
    for target in gcn_targets().filter(|_| has_tools(&["llvm-mc-22"])) {
        for (text, _) in programs(&target) {
            scratch.write("a.ll", text);
            let compile = ["compile", "a.ll", "--target", target.name(), "--keep-going", "--explain", "-o", "a.s"];
            assert_ne!(scratch.truelow(&compile).status, 2);
            let assemble =
                ["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={target}"), "-filetype=obj", "a.s", "-o", "a.o"];
            assert_eq!(scratch.tool("llvm-mc-22", &assemble).expect(0, "").err, "");
        }
    }
}

#[test]
fn the_golden_assembly_is_unchanged() {
    for target in ["gfx600", "gfx803", "gfx900"] {
        let found = Scratch::new()
            .truelow(&["compile", &fixture("golden/named.ll"), "--target", target, "--explain"])
            .expect(0, "")
            .out;
        assert_golden(&format!("golden/named.{target}.s"), &found);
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
            crowded(kernel, "i32", 200, &step("i32"), store),
            &["s32 offset:", "v_readfirstlane_b32", "s_addc_u32 s1, s1, 0"],
        ),
    ] {
        for compiler in gcn_targets().map(Compiler::new) {
            let function = &functions_for(&text, compiler.target())[0];
            let assembly = compiler.compile_function(function).unwrap();
            assert!(signs.iter().all(|sign| assembly.contains(sign)), "{signs:?} in {assembly}");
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
