//! What llc may do on GCN without a fault, and the faults that take more than one lane or one function to show.

use super::Outcome::{self, Open, Proven, Refuted};
use super::Scratch;

fn with_source(ir: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("f.ll", format!("target triple = \"amdgcn-amd-amdhsa\" | {ir}").replace(" | ", "\n"));
    scratch
}

/// Each change is made to what llc makes of `ir`, which is proven.
fn check(target: &str, ir: &str, changes: &[(&str, &str, Outcome)]) {
    let scratch = with_source(ir);
    scratch
        .tool("llc-22", &["-O2", &format!("-mcpu={target}"), "-enable-ipra=false", "f.ll", "-o", "f.s"])
        .expect(0, "");
    check_changes(&scratch, target, changes);
}

/// The same for truelow's own code, which is also proven as an object.
fn check_own(ir: &str, changes: &[(&str, &str, Outcome)]) {
    let (scratch, compile) = (with_source(ir), ["compile", "f.ll", "--target", "gfx942"]);
    scratch.truelow(&[&compile[..], &["--emit", "obj", "-o", "f.o", "--validate"]].concat()).expect(0, "1 proven");
    scratch.truelow(&[&compile[..], &["-o", "f.s"]].concat()).expect(0, "");
    check_changes(&scratch, "gfx942", changes);
}

fn check_changes(scratch: &Scratch, target: &str, changes: &[(&str, &str, Outcome)]) {
    let code = scratch.read("f.s");
    for (old, new, outcome) in [("", "", Proven)].iter().chain(changes) {
        assert!(code.contains(old), "{old} in {code}");
        scratch.write("f.s", code.replacen(old, &new.replace(" | ", "\n"), 1));
        let (status, text) = match *outcome {
            Proven => (0, "1 proven"),
            Refuted(text) => (1, text),
            Open(text) => (3, text),
        };
        println!("`{old}` as `{new}`");
        let options = ["--target", target, "--function", "f", "--timeout", if status == 3 { "1" } else { "30" }];
        scratch.truelow(&[&["validate", "f.ll", "f.s"], &options[..]].concat()).expect(status, text);
    }
}

/// A kernel in which each work-item changes its own `%x` to `%y`.
fn kernel(ty: &str, parameters: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @f(ptr addrspace(1) %p{parameters}) {{ | %id = call i32 @llvm.amdgcn.workitem.id.x() | \
         %at = getelementptr {ty}, ptr addrspace(1) %p, i32 %id | %x = load {ty}, ptr addrspace(1) %at | {body} | \
         store {ty} %y, ptr addrspace(1) %at | ret void | }} | !0 = !{{float 2.5}}"
    )
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn an_instruction_takes_a_source_from_another_lane() {
    let moved = |old: u32, gives_zero: bool| {
        format!(
            "%z = mul i32 %x, %x | \
             %other = call i32 @llvm.amdgcn.update.dpp.i32(i32 {old}, i32 %z, i32 273, i32 15, i32 15, i1 {gives_zero})"
        )
    };
    let changes = [
        ("row_shr:1", "row_shl:1", Refuted("64 work-items")),
        ("v_sub_u32_dpp", "v_subrev_u32_dpp", Refuted("the second source of a reversed")),
        ("v_sub_u32_dpp", "v_lshlrev_b32_dpp", Open("the instruction `v_lshlrev_b32_dpp`")),
        ("row_mask:0xf", "row_mask:0x7", Refuted("memory differs")),
        ("s_nop 1", "", Open("wait states")),
        ("s_nop 1", "v_cmp_eq_u32_e64 exec, v0, v0 | s_nop 1", Open("wait states")),
    ];
    check("gfx900", &kernel("i32", "", &format!("{} | %y = sub i32 %other, %x", moved(0, true))), &changes);
    // A lane without a source keeps its register, which holds what the IR's old value leads to.
    let ir = kernel("i32", "", &format!("{} | %y = and i32 %other, %x", moved(u32::MAX, false)));
    check("gfx1100", &ir, &[("bank_mask:0xf", "bank_mask:0xf bound_ctrl:1", Refuted("32 work-items"))]);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn a_scalar_counter_is_not_that_of_a_lane_that_has_left() {
    let ir = "define i32 @f(i32 %n, i32 %k) { | entry: | br label %loop | loop: | \
              %i = phi i32 [0, %entry], [%next, %loop] | %next = add i32 %i, 1 | %stop = icmp ugt i32 %next, %n | \
              br i1 %stop, label %done, label %loop | done: | %r = xor i32 %next, %k | ret i32 %r | }";
    check("gfx1030", ir, &[("v0, v2, v1", "v0, s5, v1", Refuted("%n, by lane"))]);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn a_wrong_argument_shows_in_a_proven_callee() {
    let ir = |result: &str| {
        format!(
            "define hidden i32 @g(i32 %a, i32 %b) noinline {{ | %r = {result} | ret i32 %r | }} | \
             define i32 @f(i32 %a) {{ | %r = call i32 @g(i32 %a, i32 8) | ret i32 %r | }}"
        )
    };
    // A fault of the callee's is not the caller's.
    let changes = [("v1, 8", "v1, 9", Refuted("result in lane 0")), ("v_sub_u32", "v_add_u32", Proven)];
    check("gfx90a", &ir("sub i32 %a, %b"), &changes);
    check("gfx90a", &ir("add i32 %a, 1"), &[("v1, 8", "v1, 9", Open("operand 1 of the call"))]);
    // These calls are undefined.
    for (old, new) in [("call", "call fastcc"), ("i32 8)", "i32 returned 8)")] {
        check("gfx90a", &ir("sub i32 %a, %b").replace(old, new), &[("v1, 8", "v1, 9", Open("0 refuted"))]);
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn a_run_that_the_ir_leaves_open_refutes_nothing() {
    // All lanes store to one place, in any order.
    let ir = "define amdgpu_kernel void @f(ptr addrspace(1) %p) { | %id = call i32 @llvm.amdgcn.workitem.id.x() | \
              %y = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %id, i32 177, i32 15, i32 15, i1 true) | \
              store i32 %y, ptr addrspace(1) %p | ret void | }";
    check("gfx900", ir, &[("[1,0,3,2]", "[0,1,2,3]", Open("0 refuted"))]);
    // Any value may be frozen.
    let body = "%a = add nuw i32 %id, -1 | %b = add nuw i32 %a, -1 | %z = freeze i32 %b | \
                %y = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %z, i32 177, i32 15, i32 15, i1 true)";
    let scratch = with_source(&kernel("i32", "", body));
    scratch.tool("llc-22", &["-O2", "-mcpu=gfx900", "f.ll", "-o", "f.s"]).expect(0, "");
    scratch.write("f.s", scratch.read("f.s").replace("[1,0,3,2]", "[0,1,2,3]"));
    scratch.truelow(&["validate", "f.ll", "f.s", "--timeout", "2"]).expect(3, "0 refuted");
}

#[test]
fn the_compilers_own_kernels_are_proven_through_its_rules() {
    let looped = "define amdgpu_kernel void @g(ptr addrspace(1) %p, i32 %n) { | entry: | \
                  %id = call i32 @llvm.amdgcn.workitem.id.x() | br label %loop | loop: | \
                  %i = phi i32 [%id, %entry], [%next, %loop] | %at = getelementptr i32, ptr addrspace(1) %p, i32 %i | \
                  store i32 %i, ptr addrspace(1) %at | %next = add i32 %i, 256 | %more = icmp slt i32 %next, %n | \
                  br i1 %more, label %loop, label %done | done: | ret void | }";
    let scratch = with_source(&format!("{} | {looped}", kernel("i32", ", i32 %n", "%y = urem i32 %x, %n")));
    scratch.truelow(&["compile", "f.ll", "--target", "gfx942", "-o", "f.s"]).expect(0, "");
    let validate = ["validate", "f.ll", "f.s", "--target", "gfx942"];
    scratch.truelow(&validate).expect(0, "2 proven").expect(0, "proven rules");
    scratch.write("f.s", scratch.read("f.s").replace("{ .offset: 8, .size: 4", "{ .offset: 12, .size: 4"));
    scratch.truelow(&validate).expect(3, "lays out its arguments in another way");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn a_quotient_with_an_allowed_error_is_llvms_sequence() {
    let changes = [
        ("v_sub_u32", "v_add_u32", Open("0 proven")),
        ("v_rcp_f32", "v_rsq_f32", Open("0 proven")),
        ("v_frexp_mant_f32", "v_mov_b32", Open("0 proven")),
    ];
    check("gfx942", &kernel("float", ", float %a", "%y = fdiv float %a, %x, !fpmath !0"), &changes);
    let body = "%z = fpext half %x to float | %s = fadd float %z, 1.0 | %q = fdiv float 1.0, %s, !fpmath !0 | \
                %t = call float @llvm.fmuladd.f32(float %q, float %z, float %s) | %y = fptrunc float %t to half";
    check("gfx942", &kernel("half", "", body), &[]);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn an_object_that_llc_moves_to_local_memory_is_no_fault() {
    let ir = "define amdgpu_kernel void @f(ptr addrspace(1) %p, i64 %x) { | \
              %a = alloca i64, addrspace(5) | store i64 %x, ptr addrspace(5) %a | %y = load i64, ptr addrspace(5) %a | \
              store i64 %y, ptr addrspace(1) %p | ret void | }";
    let scratch = with_source(ir);
    scratch.tool("llc-22", &["-O2", "-mcpu=gfx942", "f.ll", "-o", "f.s"]).expect(0, "");
    scratch.truelow(&["validate", "f.ll", "f.s", "--target", "gfx942"]).expect(3, "moved to local memory");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn no_fault_rests_on_how_a_power_is_approximated() {
    let ir = "define amdgpu_kernel void @f(ptr addrspace(1) %p, float %x) { | \
              %y = call float @llvm.exp2.f32(float %x) | store float %y, ptr addrspace(1) %p | ret void | }";
    let scratch = with_source(ir);
    scratch.tool("llc-22", &["-O2", "-mcpu=gfx942", "f.ll", "-o", "f.s"]).expect(0, "");
    scratch.truelow(&["validate", "f.ll", "f.s", "--target", "gfx942"]).expect(3, "0 refuted");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn no_fault_rests_on_the_median_of_nans() {
    let ir = "define float @f(float %a, float %b, float %c) { | \
              %r = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c) | ret float %r | }";
    let scratch = with_source(ir);
    scratch.tool("llc-22", &["-mcpu=gfx1201", "f.ll"]).expect(0, "");
    scratch.truelow(&["validate", "f.ll", "f.s"]).expect(3, "gives for a NaN");
}

#[test]
fn a_table_may_be_any_copy_of_its_bytes() {
    let table = "@t = private unnamed_addr addrspace(4) constant [4 x i32] [i32 11, i32 22, i32 33, i32 44]";
    let body = "%i = and i32 %x, 3 | %e = getelementptr i32, ptr addrspace(4) @t, i32 %i | \
                %y = load i32, ptr addrspace(4) %e";
    let changes = [
        ("33, 0", "34, 0", Open("0 proven")),
        (".byte 11", ".byte 0, 0, 0, 0, 11", Open("0 proven")),
        ("44, 0, 0, 0", "44, 0, 0", Open("0 proven")),
        (".balign 4", ".byte 0", Open("0 proven")),
        (".section .rodata", ".data", Open("0 proven")),
    ];
    check_own(&format!("{table} | {}", kernel("i32", "", body)), &changes);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn local_variables_lie_apart_in_either_order() {
    let variables = "@a = internal addrspace(3) global [5 x i32] poison, align 4 | \
                     @b = internal addrspace(3) global [8 x i32] poison, align 4";
    let body = "%i = and i32 %x, 3 | %a = getelementptr i32, ptr addrspace(3) @a, i32 %i | \
                %b = getelementptr i32, ptr addrspace(3) @b, i32 %id | store i32 %x, ptr addrspace(3) %a | \
                store i32 %i, ptr addrspace(3) %b | %y = load i32, ptr addrspace(3) %a";
    let ir = format!("{variables} | {}", kernel("i32", "", body));
    check_own(&ir, &[("offset:20", "offset:12", Open("0 proven")), ("offset:20", "", Open("0 proven"))]);
    check("gfx942", &ir, &[]);
}

#[test]
fn a_vector_register_may_count_the_rounds_of_the_whole_wave() {
    let body = "br label %loop | loop: | %c = phi float [0.0, %0], [%d, %loop] | %s = phi i32 [%x, %0], [%y, %loop] | \
                %y = mul i32 %s, 3 | %d = fadd float %c, 1.0 | %more = fcmp olt float %d, %n | \
                br i1 %more, label %loop, label %done | done:";
    let ir = kernel("i32", ", float %n", body);
    check_own(&ir, &[("1.0, v3", "2.0, v3", Refuted("memory differs"))]);
    // The same code keeps a lane in the loop while another has rounds to go, if the lanes count apart.
    let (scratch, own) = (with_source(&ir), "%own = bitcast i32 %id to float\nbr label %loop");
    scratch.truelow(&["compile", "f.ll", "--target", "gfx942", "-o", "f.s"]).expect(0, "");
    let (source, code) = (scratch.read("f.ll").replacen("br label %loop", own, 1), scratch.read("f.s"));
    let code = code.replace("\tv_ashrrev", "\tv_mov_b32_e32 v4, v0\n\tv_ashrrev");
    let code = code.replace(".amdhsa_next_free_vgpr 4", ".amdhsa_next_free_vgpr 5").replace("_offset 4", "_offset 8");
    for (number, old, new) in [("[0.0,", "v3, 0", "v3, v4"), (" 1.0", "1.0, v3", "v4, v3")] {
        assert!(source.contains(number) && code.contains(old));
        scratch.write("f.ll", source.replace(number, &number.replace("0.0", "%own").replace("1.0", "%own")));
        scratch.write("f.s", code.replace(old, new));
        let found = scratch.truelow(&["validate", "f.ll", "f.s", "--target", "gfx942", "--timeout", "2"]);
        assert!(found.out.contains("0 proven") && found.out.contains("0 unsupported"), "{}", found.out);
    }
}

#[test]
fn a_load_that_is_in_flight_after_a_fence_is_not_one_that_it_orders() {
    let barrier = "fence syncscope(\"workgroup\") release | call void @llvm.amdgcn.s.barrier() | \
                   fence syncscope(\"workgroup\") acquire";
    let body = format!(
        "%a = getelementptr i32, ptr addrspace(3) @a, i32 %id | store i32 %x, ptr addrspace(3) %a | {barrier} | \
         %u = load i32, ptr addrspace(3) @a | %some = icmp ne i32 %n, 0 | br i1 %some, label %more, label %join | \
         more: | %v = load i32, ptr addrspace(3) %a | br label %join | \
         join: | %w = phi i32 [0, %0], [%v, %more] | %y = xor i32 %u, %w"
    );
    let ir = format!("@a = internal addrspace(3) global [1024 x i32] poison | {}", kernel("i32", ", i32 %n", &body));
    check_own(&ir, &[("s_waitcnt lgkmcnt(0)\n\ts_barrier", "s_barrier", Open("0 proven"))]);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn a_scalar_load_after_a_barrier_may_miss_what_another_wave_has_done() {
    let barrier = "fence syncscope(\"workgroup\") release | call void @llvm.amdgcn.s.barrier() | \
                   fence syncscope(\"workgroup\") acquire";
    let scalar_load_after = |before: &str, status: i32| {
        let scratch = with_source(&format!(
            "define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c) {{ | {before} | \
             %y = load i32, ptr addrspace(1) %p | store i32 %y, ptr addrspace(1) %q | ret void | }}"
        ));
        scratch.tool("llc-22", &["-O2", "-mcpu=gfx942", "f.ll"]).expect(0, "");
        assert!(!scratch.read("f.s").contains("global_load"));
        scratch.truelow(&["validate", "f.ll", "f.s", "--timeout", "2"]).expect(status, "0 refuted");
    };
    scalar_load_after(barrier, 0);
    let stores = format!("store i32 1, ptr addrspace(1) %p | {barrier} | ret void");
    scalar_load_after(&format!("br i1 %c, label %a, label %b | a: | {stores} | b: | {barrier}"), 3);

    // A fence after the barrier makes the relaxed load acquire.
    let ir = "define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) { | \
              %x = load atomic i32, ptr addrspace(1) %q syncscope(\"agent\") monotonic, align 4 | \
              call void @llvm.amdgcn.s.barrier() | fence syncscope(\"agent\") acquire | \
              %y = load i32, ptr addrspace(1) %p | store i32 %y, ptr addrspace(1) %q | ret void | }";
    let scalar = "s_load_dword s0, s[0:1], 0x0 | s_waitcnt lgkmcnt(0) | v_mov_b32_e32 v1, s0";
    check("gfx942", ir, &[("global_load_dword v1, v0, s[0:1]", scalar, Open("0 proven"))]);
}

#[test]
fn a_mixed_product_may_give_the_nan_of_its_widened_factor() {
    let step = |lane: usize| {
        format!(
            "%h{lane} = extractelement <4 x half> %halves, i64 {lane} | %w{lane} = fpext half %h{lane} to float | \
             %f{lane} = extractelement <4 x float> %floats, i64 {lane} | \
             %s{} = call float @llvm.fmuladd.f32(float %w{lane}, float %f{lane}, float %s{lane})",
            lane + 1
        )
    };
    let body = format!(
        "br label %loop | loop: | %i = phi i32 [%id, %0], [%next, %loop] | %s0 = phi float [%x, %0], [%s4, %loop] | \
         %a = getelementptr <4 x half>, ptr addrspace(1) %q, i32 %i | %halves = load <4 x half>, ptr addrspace(1) %a | \
         %b = getelementptr <4 x float>, ptr addrspace(1) %r, i32 %i | %floats = load <4 x float>, ptr addrspace(1) %b | \
         {} | %next = add i32 %i, 64 | %more = icmp slt i32 %next, %n | br i1 %more, label %loop, label %done | \
         done: | %y = fadd float %s4, %x",
        (0..4).map(step).collect::<Vec<_>>().join(" | ")
    );
    let ir = kernel("float", ", ptr addrspace(1) %q, ptr addrspace(1) %r, i32 %n", &body);
    check_own(&ir, &[]);
}
