//! `hunt`, on truelow's own compiler with faults planted in what it writes.

use crate::common::{HAS_TOOLS, Ran, Scratch, TRUELOW};
use truelow::hunt::case::{Case, module};
use truelow::hunt::generate::{Idioms, generate};
use truelow_core::ir::read_module;
use truelow_core::source::Source;
use truelow_lowerings::Target;

const SEED: &str = "define <2 x i32> @g(<2 x i32> %a, <2 x i32> %b) {
  %sum = add nsw <2 x i32> %a, <i32 1, i32 77>
  %least = call <2 x i32> @llvm.umin.v2i32(<2 x i32> %sum, <2 x i32> %b)
  %r = xor <2 x i32> %least, %a
  ret <2 x i32> %r
}";

const LOOP: &str = "define i32 @g(i16 %a, i1 %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %end
end:
  %wide = zext i16 %a to i32
  ret i32 %wide
}";

/// Its compiler runs `first`, and then edits truelow's assembly with `sed`.
fn folder(first: &str, edit: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("seed.ll", SEED);
    scratch.write("cc", format!("{first}\n{TRUELOW} compile $1 --target gfx900 --keep-going | sed '{edit}' >$2"));
    scratch
}

fn hunt(scratch: &Scratch, options: &[&str]) -> Ran {
    let usual = ["hunt", "--target", "gfx900", "--out", "out", "--from", "seed.ll", "--batches", "1"];
    scratch.truelow(&[&usual, options, &["--", "sh", "cc", "{input}", "{output}"]].concat())
}

fn entries(scratch: &Scratch, pattern: &str) -> Vec<String> {
    scratch.shell(&format!("ls -d out/{pattern}")).out.lines().map(str::to_string).collect()
}

#[test]
fn a_fault_is_reduced_and_filed_once() {
    let scratch = folder("", "s/v_min_u32/v_min_i32/");
    hunt(&scratch, &[]).expect(1, "1 new of 1 findings");
    let [found] = &entries(&scratch, "*/")[..] else { panic!("there must be one folder") };
    let [input, output] = ["input.ll", "output.s"].map(|name| format!("{found}{name}"));
    let text = scratch.read(&input);
    assert!(text.contains("call i32 @llvm.umin.i32(") && text.matches("\n  ").count() == 2, "{text}");
    scratch.truelow(&["validate", &input, &output, "--target", "gfx900"]).expect(1, "1 refuted");
    let report = scratch.read(&format!("{found}report.md"));
    for part in ["sh cc input.ll output.s", "Version", "v_min_i32", "expected: `0x", "found: `0x", "no permitted error"]
    {
        assert!(report.contains(part), "{part}: {report}");
    }

    hunt(&scratch, &[]).expect(0, "resuming after 24 functions").expect(0, "0 new of 1 findings");
    let other_shard = hunt(&scratch, &["--shard", "1/2"]).expect(0, "0 new of 1 findings");
    assert!(!other_shard.out.contains(" 0 refuted") && !other_shard.err.contains("resuming"));
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc")]
fn one_fault_on_odd_widths_has_one_folder_whatever_the_operation() {
    let scratch = Scratch::new();
    let bodies =
        ["ashr i48 %a, %b", "call i48 @llvm.smin.i48(i48 %a, i48 %b)", "call i48 @llvm.abs.i48(i48 %a, i1 false)"];
    let function =
        |(number, body)| format!("define i48 @g{number}(i48 %a, i48 %b) {{\n  %r = {body}\n  ret i48 %r\n}}\n");
    scratch.write("seed.ll", bodies.iter().enumerate().map(function).collect::<String>());
    scratch.write("cc", "llc-22 -O2 -mcpu=gfx900 -global-isel -global-isel-abort=0 $1 -o $2");
    hunt(&scratch, &[]).expect(1, "findings");
    let folders = scratch.shell("grep -l 'v_bfe_i32 on an odd width' out/*/causes.json").out;
    assert_eq!(folders.lines().count(), 1, "{folders}");
    assert!(!entries(&scratch, "*/also-*.ll").is_empty());
}

#[test]
fn crashes_and_hangs_are_counted_apart() {
    let scratch = folder("grep -q 'llvm.umin' $1 && { echo 'no minimum' >&2; kill -SEGV $$; }", "");
    let ran = hunt(&scratch, &[]).expect(0, "0 new of 0 findings");
    assert!(!ran.out.contains("crashed on 0") && ran.out.contains("hung on 0"), "{}", ran.out);
    let [crash] = &entries(&scratch, "crash-*.ll")[..] else { panic!("there must be one crash") };
    assert!(scratch.read(crash).contains("no minimum") && !scratch.read(crash).contains("xor"));

    let scratch = folder("sleep 60", "");
    hunt(&scratch, &["--compile-timeout", "0.02"]).expect(3, "crashed on 0 and hung on 24");
    assert_eq!(entries(&scratch, "hang.ll").len(), 1);
}

#[test]
fn no_invalid_mutant_is_held_against_the_compiler() {
    let scratch = Scratch::new();
    scratch.write("seed.ll", LOOP);
    scratch.write("cc", format!("{TRUELOW} compile $1 --target gfx900 -o $2 2>>errors"));
    hunt(&scratch, &["--seed", "1"]).expect(0, "0 new of 0 findings");
    assert!(!scratch.read("errors").contains("error:"), "{}", scratch.read("errors"));
}

#[test]
fn bad_usage_is_status_2() {
    let scratch = folder("", "");
    let run = |more: &[&str]| scratch.truelow(&[&["hunt", "--target", "sm_90", "--out", "out"], more].concat());
    run(&["--", "llc", "{input}"]).expect(2, "needs `{input}` and `{output}`");
    run(&["--", "./none", "{input}", "{output}"]).expect(2, "cannot run `./none`");
    run(&["--from", "cc", "--", "llc", "{input}", "{output}"]).expect(2, "nothing to mutate");
}

#[test]
fn new_functions_are_valid_and_differ() {
    for name in ["gfx1100", "sm_90", "x86-64-v4"] {
        let target: Target = name.parse().unwrap();
        let idioms = Idioms::new(&target);
        let cases: Vec<Case> = (0..600).map(|seed| generate(&target, &idioms, seed)).collect();
        let different: std::collections::BTreeSet<String> = cases.iter().map(|case| case.text("f")).collect();
        assert!(different.len() > 550 && cases[7] == generate(&target, &idioms, 7));
        let text = module(target.triple(), &cases);
        let definitions = truelow::validate::definitions_for(&target);
        let read =
            read_module(&Source::new("a.ll", &text), definitions, target.triple()).unwrap_or_else(|it| panic!("{it}"));
        assert!(read.functions.iter().filter(|entry| entry.function.is_ok()).count() > 550, "{name}");
        if HAS_TOOLS {
            let scratch = Scratch::new();
            scratch.write("a.ll", text);
            scratch.tool("opt-22", &["-passes=verify", "-disable-output", "a.ll"]).expect(0, "");
        }
    }
}

/// Right code that a hunt once had refuted.
#[test]
fn false_alarms_stay_gone() {
    let scratch = Scratch::new();
    let unused = "i8 %a, i8 %b, i8 %c, i8 %d, i8 %e, i8 %g";
    scratch.write(
        "a.ll",
        format!("define i32 @f({unused}, i32 %x, i1 %p, i32 %y) {{\n%r = select i1 %p, i32 %y, i32 %x\nret i32 %r\n}}"),
    );
    scratch.write("a.s", "f:\ntestb $1, 16(%rsp)\nleaq 24(%rsp), %rax\nleaq 8(%rsp), %rcx\ncmovneq %rax, %rcx\nmovl (%rcx), %eax\nretq\n");
    assert_ne!(scratch.truelow(&["validate", "a.ll", "a.s", "--target", "x86-64-v3"]).status, 1);

    scratch.write("a.ll", "define i56 @f(<2 x i56> %x) {\n%r = extractelement <2 x i56> %x, i32 1\nret i56 %r\n}");
    let head =
        ".version 7.8\n.target sm_90\n.address_size 64\n.visible .func (.param .b64 r) f(.param .align 16 .b8 x[16])";
    scratch.write(
        "a.s",
        format!("{head} {{\n.reg .b64 %d<3>;\nld.param.v2.b64 {{%d1, %d2}}, [x];\nst.param.b64 [r], %d2;\nret;\n}}\n"),
    );
    scratch.truelow(&["validate", "a.ll", "a.s"]).expect(3, "passing `<2 x i56>`");

    scratch.write("a.ll", "define i32 @f() {\nret i32 -65536\n}");
    scratch
        .write("a.s", "f:\ns_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)\nv_pack_b32_f16 v0, 0, -1\ns_setpc_b64 s[30:31]\n");
    scratch.truelow(&["validate", "a.ll", "a.s", "--target", "gfx942"]).expect(0, "1 proven");

    scratch.write("a.ll", "define i32 @f(<37 x i8> %x, i32 %y) {\nret i32 %y\n}");
    let code = "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)\nscratch_load_dword v0, off, s32 offset:24\ns_waitcnt vmcnt(0)";
    scratch.write("a.s", format!("f:\n{code}\ns_setpc_b64 s[30:31]\n"));
    assert_ne!(scratch.truelow(&["validate", "a.ll", "a.s", "--target", "gfx942"]).status, 1);
}

#[test]
fn a_lane_is_chosen_at_run_time_from_what_a_call_returns() {
    let scratch = Scratch::new();
    let body = "%v = call <2 x i32> @g()\n%r = extractelement <2 x i32> %v, i32 %i\nret i32 %r";
    scratch.write("a.ll", format!("declare <2 x i32> @g()\ndefine i32 @f(i32 %i) {{\n{body}\n}}"));
    scratch.truelow(&["compile", "a.ll", "--target", "x86-64-v3", "--validate"]).expect(0, "1 proven");
}

#[test]
fn no_fault_rests_on_a_flat_load_overtaking_a_later_one() {
    let scratch = Scratch::new();
    scratch.write("a.ll", "define i32 @f(ptr %p, <29 x i32> %a, i32 %x) {\n%v = load i32, ptr %p\nret i32 %x\n}");
    let code = "f:\ns_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)\nflat_load_b32 v0, v[0:1]\ns_waitcnt lgkmcnt(0)\n\
                scratch_load_b32 v0, off, s32\ns_waitcnt vmcnt(0)\ns_setpc_b64 s[30:31]\n";
    let (reading, hasty) = (code.replace("v0, off, s32", "v0, v0, off"), code.replace("s_waitcnt lgkmcnt(0)\n", ""));
    for (code, status) in [(code.to_string(), 3), (reading, 1), (hasty, 1)] {
        scratch.write("a.s", code);
        scratch
            .truelow(&["validate", "a.ll", "a.s", "--target", "gfx1100"])
            .expect(status, "before its load is waited for");
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc")]
fn no_fault_rests_on_the_spare_bits_of_a_kernels_argument() {
    let scratch = Scratch::new();
    let body =
        "%high = lshr i45 %x, 32\n%word = trunc i45 %high to i32\nstore i32 %word, ptr addrspace(1) %out\nret void";
    let triple = "target triple = \"amdgcn-amd-amdhsa\"";
    scratch
        .write("a.ll", format!("{triple}\ndefine amdgpu_kernel void @f(ptr addrspace(1) %out, i45 %x) {{\n{body}\n}}"));
    scratch.tool("llc-22", &["-O2", "-mcpu=gfx942", "a.ll", "-o", "a.s"]).expect(0, "");
    scratch.truelow(&["validate", "a.ll", "a.s"]).expect(3, "0 refuted");
    scratch.write("a.s", scratch.read("a.s").replacen("0xffff", "0xfff", 1));
    scratch.truelow(&["validate", "a.ll", "a.s"]).expect(1, "1 refuted");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc")]
fn no_fault_rests_on_the_padding_of_an_extended_argument() {
    let scratch = Scratch::new();
    let body = "%word = zext i17 %x to i32\nstore i32 %word, ptr addrspace(1) %out\nret void";
    let header = "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void";
    scratch.write("a.ll", format!("{header} @f(ptr addrspace(1) %out, i17 zeroext %x) {{\n{body}\n}}"));
    let flags = ["-O2", "-mcpu=gfx900", "-amdgpu-ir-lower-kernel-arguments=0", "a.ll", "-o", "a.s"];
    scratch.tool("llc-22", &flags).expect(0, "");
    scratch.truelow(&["validate", "a.ll", "a.s"]).expect(3, "0 refuted");
}
