//! Kernels, calls, orderings and barriers in PTX.

use super::Outcome::{self, Open, Proven, Refuted};

const HEAD: &str = ".version 8.0 | .target sm_90 | .address_size 64";
const REGISTERS: &str = ".reg .b32 %r<6>; | .reg .b64 %rd<6>; | .reg .pred %p<3>;";

fn check(ir: &str, before: &str, body: &str, changes: &[(&str, &str, Outcome)]) {
    super::check("sm_90", ir, &format!("{HEAD} | {before} | {{ | {REGISTERS} | {body} | ret; | }}"), changes);
}

#[test]
fn a_kernel_takes_its_arguments_and_promises_only_what_its_source_does() {
    let ir = "define ptx_kernel void @f(ptr %p, i8 %x) { | %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() | \
              %q = getelementptr i8, ptr %p, i32 %t | store i8 %x, ptr %q | ret void | }";
    let header = ".visible .entry f(.param .u64 .ptr .align 1 p, .param .u8 x)";
    let body = "ld.param.b64 %rd1, [p]; | cvta.to.global.u64 %rd2, %rd1; | ld.param.b8 %r1, [x]; | mov.u32 %r2, %tid.x; | \
                cvt.u64.u32 %rd3, %r2; | add.s64 %rd4, %rd2, %rd3; | st.global.b8 [%rd4], %r1;";
    let changes = [
        ("%tid.x", "%tid.y", Refuted("refuted")),
        ("st.global", "st.shared", Refuted("refuted")),
        (".align 1", ".align 8", Open("is said to point to")),
        (".u8 x)", ".u8 x) .maxntid 32", Open("directives for the launch")),
        (".entry", ".func", Open("a kernel for a function")),
    ];
    check(ir, header, body, &changes);
}

#[test]
fn a_call_passes_its_parameters() {
    let ir = "declare i32 @g(i32) | define i32 @f(i32 %a) { | %r = call i32 @g(i32 %a) | ret i32 %r | }";
    let header = ".extern .func (.param .b32 r) g(.param .b32 a); | .visible .func (.param .b32 r) f(.param .b32 a)";
    let body = "ld.param.b32 %r1, [a]; | { | .param .b32 x; | .param .b32 y; | st.param.b32 [x], %r1; | \
                call.uni (y), g, (x); | ld.param.b32 %r2, [y]; | } | st.param.b32 [r], %r2;";
    check(
        ir,
        header,
        body,
        &[("[x], %r1", "[x], 1", Refuted("operand 0")), ("[r], %r2", "[r], %r1", Refuted("result"))],
    );
}

const ON_POINTER: &str = ".visible .func (.param .b32 r) f(.param .b64 p)";

#[test]
fn an_access_has_at_least_its_ordering_and_scope() {
    let ir = "define i32 @f(ptr %p) { | %r = load atomic i32, ptr %p syncscope(\"device\") seq_cst, align 4 | ret i32 %r | }";
    let body = "ld.param.b64 %rd1, [p]; | fence.sc.gpu; | ld.acquire.gpu.b32 %r1, [%rd1]; | st.param.b32 [r], %r1;";
    let changes = [
        ("acquire.gpu", "acquire.sys", Proven),
        ("acquire.gpu", "acquire.cta", Open("unknown")),
        ("acquire.gpu", "relaxed.gpu", Open("unknown")),
        (".acquire.gpu", "", Open("unknown")),
        ("fence.sc.gpu; |", "", Open("a fence is not found")),
        ("fence.sc", "fence.acq_rel", Open("a fence is not found")),
    ];
    check(ir, ON_POINTER, body, &changes);
}

#[test]
fn a_volatile_access_is_as_aligned_as_it_says() {
    let ir = "define i32 @f(ptr %p) { | %r = load volatile i32, ptr %p, align 4 | ret i32 %r | }";
    let body = "ld.param.b64 %rd1, [p]; | ld.volatile.b32 %r1, [%rd1]; | st.param.b32 [r], %r1;";
    check(ir, ON_POINTER, body, &[(".volatile", "", Open("unknown"))]);
}

#[test]
fn only_what_cannot_change_is_read_through_the_cache() {
    let body = "ld.param.b64 %rd1, [p]; | ld.global.b32 %r1, [%rd1]; | st.param.b32 [r], %r1;";
    for (mark, outcome) in [(", !invariant.load !{}", Proven), ("", Open("is not shown to make this access"))] {
        let ir = format!(
            "define i32 @f(ptr addrspace(1) %p) {{ | %r = load i32, ptr addrspace(1) %p{mark} | ret i32 %r | }}"
        );
        check(
            &ir,
            ON_POINTER,
            body,
            &[("ld.global", "ld.global.nc", outcome), ("ld.global", "ldu.global", Open("unknown"))],
        );
    }
}

#[test]
fn a_float_update_of_global_memory_flushes() {
    let ir = |space: u32| {
        format!(
            "define float @f(ptr addrspace({space}) %p) {{ | \
        %r = atomicrmw fadd ptr addrspace({space}) %p, float 0.0 syncscope(\"device\") monotonic | ret float %r | }}"
        )
    };
    let body = "ld.param.b64 %rd1, [p]; | atom.shared.add.f32 %r1, [%rd1], 0f00000000; | st.param.b32 [r], %r1;";
    check(&ir(3), ON_POINTER, body, &[]);
    let scratch = super::Scratch::new();
    scratch.write("f.ll", ir(1).replace(" | ", "\n"));
    let code = format!("{HEAD} | {ON_POINTER} {{ {REGISTERS} {} ret; }}", body.replace("shared", "global"));
    scratch.write("f.s", code.replace('|', "\n"));
    scratch.truelow(&["validate", "f.ll", "f.s", "--target", "sm_90"]).expect(1, "the value of a volatile or atomic");

    let call = "call float @llvm.nvvm.atomic.add.gen.f.sys.f32.p0(ptr %p, float 0.0)";
    let ir = format!("define void @f(ptr %p) {{ | %r = {call} | ret void | }}");
    validated(&ir, "atom.sys.add.f32 %r1, [%rd1], 0f00000000;").expect(3, "flushes denormals");
}

#[test]
fn a_barrier_is_not_copied_under_divergence_and_no_store_passes_it() {
    let ir = "@s = addrspace(3) global i32 undef | define void @f(i32 %c) { | %t = icmp eq i32 %c, 0 | \
              br i1 %t, label %a, label %b | a: | store i32 1, ptr addrspace(3) @s | br label %b | b: | \
              call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) | ret void | }";
    let header = ".shared .align 4 .b32 s; | .visible .func f(.param .b32 c)";
    let body =
        "ld.param.b32 %r1, [c]; | setp.ne.b32 %p1, %r1, 0; | @%p1 bra L; | st.shared.b32 [s], 1; | L: | bar.sync 0;";
    let changes = [
        ("| L: |", "| bar.sync 0; | ret; | L: |", Open("as the only copy of it")),
        (
            "@%p1 bra L; | st.shared.b32 [s], 1; | L: | bar.sync 0;",
            "bar.sync 0; | @!%p1 st.shared.b32 [s], 1;",
            Refuted("memory"),
        ),
        ("bar.sync 0", "bar.sync 1", Refuted("operand 0")),
        (".b32 s;", ".b16 s;", Open("declared otherwise")),
    ];
    check(ir, header, body, &changes);
}

/// `@f` takes one pointer, which `body` has in `%rd1`.
fn validated(ir: &str, body: &str) -> super::common::Ran {
    let scratch = super::Scratch::new();
    scratch.write("f.ll", format!("target triple = \"nvptx64-nvidia-cuda\"\n{}", ir.replace(" | ", "\n")));
    let head = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .func f(.param .b64 p)\n{\n.reg .b32 %r<2>;";
    scratch.write("f.ptx", format!("{head}\n.reg .b64 %rd<2>;\nld.param.b64 %rd1, [p];\n{body}\nret;\n}}\n"));
    scratch.truelow(&["validate", "f.ll", "f.ptx", "--target", "sm_90"])
}

#[test]
fn no_fault_rests_on_an_access_that_leaves_its_window() {
    let ir = "define void @f(ptr %p) { | %g = addrspacecast ptr %p to ptr addrspace(1) | \
              store i64 0, ptr addrspace(1) %g, align 4 | store atomic i32 1, ptr %p monotonic, align 4 | ret void | }";
    let body = "cvta.to.global.u64 %rd0, %rd1; st.global.b32 [%rd0], 0; st.global.b32 [%rd0+4], 0;
                st.relaxed.sys.b32 [%rd1], 1;";
    validated(ir, body).expect(3, "it is not ruled out that an address is not in global memory");
}

#[test]
fn inline_assembly_that_only_computes_is_a_function_of_its_operands() {
    let ir = "define i32 @f(i32 %a, i32 %b) { | \
              %r = call i32 asm \"{ .reg .b32 t; vsub $0, $1, $2; }\", \"=r,r,r\"(i32 %a, i32 %b) | ret i32 %r | }";
    let (own, header) =
        ("sub.sat.s32 t, $1, $2; brev.b32 $0, t;", ".visible .func (.param .b32 r) f(.param .b32 a, .param .b32 b)");
    let body = "ld.param.b32 %r1, [a]; | ld.param.b32 %r2, [b]; | \
                { .reg .b32 t; sub.sat.s32 t, %r1, %r2; brev.b32 %r3, t; } | st.param.b32 [r], %r3;";
    let changes = [
        ("%r1, %r2;", "%r2, %r1;", Open("what inline assembly computes")),
        ("%r1, %r2;", "%r1, 7;", Open("what inline assembly computes")),
        ("brev.b32", "not.b32", Open("un")),
    ];
    let ir = ir.replace("vsub $0, $1, $2;", own);
    check(&ir, header, body, &changes);
    let (constant, moved) =
        (ir.replace("i32 %b) | ret", "i32 7) | ret"), body.replace("%r2, [b];", "%r2, [b]; mov.b32 %r2, 7;"));
    check(&constant, header, &moved, &[("%r1, %r2;", "%r1, 7;", Open("0 proven"))]);
    let scratch = super::Scratch::new();
    for (old, new) in
        [("asm", "asm sideeffect"), ("r,r\"", "r,r,~{memory}\""), ("brev.b32", "ld.b32"), ("sub.sat", "subc")]
    {
        scratch.write("f.ll", ir.replace(old, new).replace(" | ", "\n"));
        scratch.write(
            "f.s",
            format!("{HEAD} {header} {{ {REGISTERS} {} ret; }}", body.replace(old, new)).replace('|', "\n"),
        );
        scratch.truelow(&["validate", "f.ll", "f.s"]).expect(3, "1 unsupported");
    }
}

#[test]
fn an_update_may_be_retried_until_it_succeeds() {
    let ir = "define i32 @f(ptr %p) { | %r = atomicrmw nand ptr %p, i32 5 monotonic | ret i32 %r | }";
    let body = "ld.param.b64 %rd1, [p]; | ld.relaxed.sys.b32 %r4, [%rd1]; | L: | and.b32 %r2, %r4, 5; | not.b32 %r3, %r2; | \
                atom.relaxed.sys.cas.b32 %r1, [%rd1], %r4, %r3; | setp.ne.b32 %p1, %r1, %r4; | mov.b32 %r4, %r1; | \
                @%p1 bra L; | st.param.b32 [r], %r1;";
    let changes = [
        ("mov.b32 %r4, %r1; |", "", Open("may never end")),
        ("%r4, 5", "%r4, 4", Open("unknown")),
        ("sys.cas", "cta.cas", Open("unknown")),
        ("ld.relaxed", "ld.acquire", Open("unknown")),
    ];
    check(ir, ON_POINTER, body, &changes);
}

#[test]
fn what_an_update_leaves_cannot_be_read_again() {
    let ir =
        "define i32 @f(ptr %p) { | %o = atomicrmw add ptr %p, i32 1 monotonic | %r = add i32 %o, 1 | ret i32 %r | }";
    let body = "ld.param.b64 %rd1, [p]; | atom.relaxed.sys.add.u32 %r1, [%rd1], 1; | add.s32 %r2, %r1, 1; | \
                st.param.b32 [r], %r2;";
    check(ir, ON_POINTER, body, &[("add.s32 %r2, %r1, 1;", "ld.b32 %r2, [%rd1];", Open("0 proven"))]);
}

#[test]
fn a_narrow_conversion_may_be_a_part_of_a_wide_one() {
    let ir = "define ptx_kernel void @f(ptr %p, float %x) { | %y = fptoui float %x to i8 | store i8 %y, ptr %p | ret void | }";
    let body = "ld.param.b64 %rd1, [p]; | ld.param.b32 %r1, [x]; | cvt.rzi.u32.f32 %r2, %r1; | st.b8 [%rd1], %r2;";
    let changes = [("u32.f32", "s32.f32", Proven), ("rzi", "rni", Refuted("refuted"))];
    check(ir, ".visible .entry f(.param .u64 p, .param .f32 x)", body, &changes);
}
