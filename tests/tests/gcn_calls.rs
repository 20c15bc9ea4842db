//! Calls on GCN: among truelow's functions and with llc's, what a kernel's descriptor then asks for, and `run --code`.

mod common;
use common::{Ran, Scratch, fixture, gcn_waves, target_options};
use rayon::prelude::*;

const RUN: [&str; 8] = ["run", "calls.ll", "--function", "k", "--work-items", "70", "0x1000", "3"];

fn with_program() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("calls.ll", std::fs::read_to_string(fixture("kernels/calls.ll")).unwrap());
    scratch
}

fn stored(ran: Ran) -> Vec<String> {
    let lines: Vec<String> =
        ran.expect(0, "").out.lines().filter(|it| it.starts_with("global")).map(str::to_string).collect();
    assert_eq!(lines.len(), 70 * 8);
    lines
}

#[test]
fn calls_agree_with_the_interpreter() {
    let expected = stored(with_program().truelow(&RUN));
    gcn_waves().into_par_iter().for_each(|target| {
        let ran = with_program().truelow(&[&RUN[..], &target_options(&target)].concat());
        assert_eq!(stored(ran), expected, "on {target}");
    });
}

/// The module with only declarations of the functions that `is_kept` refuses.
fn part(text: &str, is_kept: impl Fn(usize) -> bool) -> String {
    let mut pieces = text.split("\ndefine ");
    let head = pieces.next().unwrap().to_string();
    pieces.enumerate().fold(head, |all, (number, piece)| match is_kept(number) {
        true => format!("{all}\ndefine {piece}"),
        false if piece.starts_with("amdgpu_kernel") => all,
        false => format!("{all}\ndeclare {}\n", piece.split(" {\n").next().unwrap()),
    })
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn truelow_and_llc_can_call_each_other() {
    let expected = stored(with_program().truelow(&RUN));
    ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"].into_par_iter().for_each(|chip| {
        let scratch = with_program();
        for parity in 0..2 {
            scratch.write(
                "ours.ll",
                part(&scratch.read("calls.ll"), |number| number % 2 == parity).replace("@v0", "@other"),
            );
            // llc writes the name of a register as it is.
            scratch.write(
                "theirs.ll",
                part(&scratch.read("calls.ll"), |number| number % 2 != parity).replace("@v0", "@other"),
            );
            scratch.truelow(&["compile", "ours.ll", "--target", chip, "-o", "ours.s"]).expect(0, "");
            scratch
                .tool("llc-22", &[&format!("-mcpu={chip}"), "-mattr=-real-true16", "theirs.ll", "-o", "theirs.s"])
                .expect(0, "");
            scratch.write("both.s", scratch.read("theirs.s") + &scratch.read("ours.s"));
            let ran = scratch.truelow(&[&RUN[..], &["--target", chip, "--code", "both.s"]].concat());
            assert_eq!(stored(ran), expected, "on {chip}, with truelow's from {parity} on");
        }
    });
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22 and ld.lld-22")]
fn the_assembler_and_the_linker_take_calls() {
    gcn_waves().into_par_iter().for_each(|target| {
        let (scratch, mcpu) = (with_program(), format!("-mcpu={target}"));
        scratch.truelow(&[&["compile", "calls.ll", "-o", "k.s"][..], &target_options(&target)].concat()).expect(0, "");
        let size = if target.has("wave32") { "-mattr=+wavefrontsize32" } else { "-mattr=+wavefrontsize64" };
        scratch
            .tool("llvm-mc-22", &["-triple=amdgcn-amd-amdhsa", &mcpu, size, "-filetype=obj", "k.s", "-o", "k.o"])
            .expect(0, "");
        scratch.tool("ld.lld-22", &["-shared", "--no-undefined", "k.o", "-o", "k.so"]).expect(0, "");
    });
}

#[test]
fn the_emulator_faults_on_a_missing_wait_and_on_a_register_that_is_not_asked_for() {
    for (chip, wait) in
        [("gfx900", "s_waitcnt "), ("gfx1201", "s_wait_kmcnt "), ("gfx1201", "s_wait_alu "), ("gfx942", "s_nop ")]
    {
        let scratch = with_program();
        let code = scratch.truelow(&["compile", "calls.ll", "--target", chip]).expect(0, "").out;
        let run = |code: String| {
            scratch.write("k.s", code);
            scratch.truelow(&[&RUN[..], &["--target", chip, "--code", "k.s"]].concat())
        };
        stored(run(code.clone()));
        // Within an address, a line must keep its place.
        let blank = if wait == "s_wait_alu " { "s_wait_alu 0xffff" } else { "" };
        run(code.lines().map(|line| if line.contains(wait) { blank } else { line }).collect::<Vec<_>>().join("\n"))
            .expect(3, "undefined behaviour: line ");
        run(code.replace(&format!("next_free_vgpr {}", setting(&code, "next_free_vgpr")), "next_free_vgpr 8"))
            .expect(3, "which the descriptor does not ask for");
    }
}

fn setting(code: &str, name: &str) -> u32 {
    code.split_once(&format!(".amdhsa_{name} ")).unwrap().1.lines().next().unwrap().parse().unwrap()
}

fn compiled(text: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("k.ll", text);
    scratch.truelow(&["compile", "k.ll", "--target", "gfx900"])
}

const KERNEL: &str =
    "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n call void @f(ptr addrspace(1) %p)\n ret void\n}\n";

#[test]
fn a_descriptor_covers_the_deepest_stack_or_says_that_it_is_unknown() {
    let function = |name: &str, bytes: u32, callee: &str| {
        let call = if callee.is_empty() { String::new() } else { format!("call void @{callee}(ptr addrspace(1) %p)") };
        format!(
            "define void @{name}(ptr addrspace(1) %p) {{\n %a = alloca [{bytes} x i8], addrspace(5)
             store volatile i8 0, ptr addrspace(5) %a\n {call}\n ret void\n}}\n"
        )
    };
    for (callee, is_unknown) in [("", 0), ("f", 1), ("elsewhere", 1)] {
        let text = [
            KERNEL,
            &function("f", 1000, "g"),
            &function("g", 300, callee),
            "declare void @elsewhere(ptr addrspace(1))",
        ];
        let code = compiled(&text.concat()).expect(0, "").out;
        assert!((1308..1400).contains(&setting(&code, "private_segment_fixed_size")), "{code}");
        assert_eq!(setting(&code, "uses_dynamic_stack"), is_unknown);
    }
}

#[test]
fn a_callee_keeps_to_the_registers_that_its_kernel_has_room_for() {
    let loads: String = (0..90).map(|n| format!(" %v{n} = load volatile i32, ptr addrspace(1) %p\n")).collect();
    let stores: String = (0..90).map(|n| format!(" store volatile i32 %v{n}, ptr addrspace(1) %p\n")).collect();
    let function = format!("define void @f(ptr addrspace(1) %p) {{\n{loads}{stores} ret void\n}}\n");
    let small = KERNEL.replace(" {", r#" "amdgpu-flat-work-group-size"="1,64" {"#);
    assert!(setting(&compiled(&(small + &function)).expect(0, "").out, "next_free_vgpr") > 90);
    assert!(setting(&compiled(&(function + KERNEL)).expect(0, "").out, "next_free_vgpr") <= 64);
}

#[test]
fn what_a_call_cannot_keep_to_is_refused() {
    let body = "%v = load float, ptr addrspace(1) %p\n %w = fadd float %v, %v\n store float %w, ptr addrspace(1) %p";
    let flushing = format!(
        "define void @f(ptr addrspace(1) %p) \"denormal-fp-math-f32\"=\"preserve-sign\" {{\n {body}\n ret void\n}}"
    );
    compiled(&[KERNEL, &flushing].concat()).expect(3, "another float mode");
    let failing = "define void @f(ptr addrspace(1) %p) {\n call void asm \"s_nop 0\", \"\"()\n ret void\n}";
    compiled(&[KERNEL, failing].concat()).expect(3, "`@f`, which is not compiled");
    for (declared, call) in [
        ("void @g(ptr addrspace(5) byval(i32))", "call void @g(ptr addrspace(5) byval(i32) %p)"),
        ("void @g(i32 inreg)", "call void @g(i32 inreg 1)"),
        ("void @g(i32, ...)", "call void (i32, ...) @g(i32 1, i32 2)"),
        ("void @g(ptr addrspace(5))", "musttail call void @g(ptr addrspace(5) %p)"),
        ("amdgpu_gfx void @g()", "call amdgpu_gfx void @g()"),
    ] {
        compiled(&format!("declare {declared}\ndefine void @f(ptr addrspace(5) %p) {{\n {call}\n ret void\n}}"))
            .expect(3, "not supported");
    }
}

#[test]
fn on_gfx90a_a_wave_has_the_register_after_the_amount_of_a_long_shift() {
    let scratch = Scratch::new();
    let function = "define i64 @f(i64 %a, [5 x i32] %unused, i32 %by) {
        %wide = zext i32 %by to i64\n %r = shl i64 %a, %wide\n ret i64 %r\n}";
    let ids = r#""amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z""#;
    let call = "call i64 @f(i64 1, [5 x i32] zeroinitializer, i32 2)";
    scratch.write("k.ll", format!("{function}\ndefine amdgpu_kernel void @k() {ids} {{\n {call}\n ret void\n}}"));
    for (chip, registers) in [("gfx90a", 9), ("gfx942", 8)] {
        let code = scratch.truelow(&["compile", "k.ll", "--target", chip]).expect(0, "v_lshlrev_b64 v[0:1], v7,").out;
        assert_eq!(setting(&code, "next_free_vgpr"), registers, "{code}");
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn llcs_code_may_reach_private_memory_at_any_alignment() {
    let scratch = Scratch::new();
    let body = "%a = alloca [16 x i8], addrspace(5)\n %p = getelementptr i8, ptr addrspace(5) %a, i32 %at
        %q = getelementptr i8, ptr addrspace(5) %a, i32 %again
        store i32 1280, ptr addrspace(5) %p, align 1\n %r = load i32, ptr addrspace(5) %q, align 1";
    scratch.write(
        "f.ll",
        format!(
            "target triple = \"amdgcn-amd-amdhsa\"\ndefine i32 @f(i32 %at, i32 %again) {{\n{body}\n ret i32 %r\n}}"
        ),
    );
    for chip in ["gfx900", "gfx942", "gfx1030", "gfx1201"] {
        scratch.tool("llc-22", &[&format!("-mcpu={chip}"), "f.ll", "-o", "f.s"]).expect(0, "");
        scratch
            .truelow(&["run", "f.ll", "--function", "f", "--target", chip, "--code", "f.s", "1", "1"])
            .expect(0, "(1280)");
    }
}
