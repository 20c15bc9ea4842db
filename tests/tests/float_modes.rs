//! What flushing, the IEEE bit and the bounds of approximations allow, as `check`, `validate` and `compile` see it.

mod common;
use common::Scratch;

const FLUSHING: &str = r#""denormal-fp-math"="preserve-sign""#;
const OUTPUTS: &str = r#""denormal-fp-math"="preserve-sign,ieee""#;
const INPUTS: &str = r#""denormal-fp-math"="ieee,preserve-sign""#;
const LEAST_NORMAL: &str = "0x3810000000000000";

fn verdict(scratch: &Scratch, args: &[&str]) -> String {
    let ran = scratch.truelow(&[args, &["--json", "--jobs", "1"]].concat());
    let reports = ran.reports();
    assert_eq!(reports.len(), 1, "{}", ran.out);
    reports[0]["verdict"].as_str().unwrap().to_string()
}

/// Each body computes `%r`, or is a constant.
fn checked(attributes: &str, source: &str, target: &str) -> String {
    let function = |name: &str, body: &str| {
        let body = if body.contains("%r") { format!("{body}\nret float %r") } else { format!("ret float {body}") };
        format!("define float @{name}() {attributes} {{\n{body}\n}}\n")
    };
    let scratch = Scratch::new();
    scratch.write("pair.ll", function("src", source) + &function("tgt", target));
    verdict(&scratch, &["check", "pair.ll"])
}

/// `body` computes `%r` from `%a`, `%b` and `%c`, and `code` has `|` between its instructions.
fn validated(target: &str, attributes: &str, body: &str, code: &str) -> String {
    let scratch = Scratch::new();
    scratch.write(
        "f.ll",
        format!("define float @f(float %a, float %b, float %c) {attributes} {{\n{body}\nret float %r\n}}\n"),
    );
    let code = code.replace('|', "\n");
    scratch.write("f.s", format!("f:\ns_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)\n{code}\ns_setpc_b64 s[30:31]\n"));
    verdict(&scratch, &["validate", "f.ll", "f.s", "--target", target])
}

#[test]
fn a_result_that_rounds_up_to_the_least_normal_number_may_be_flushed() {
    for tiny in [
        "%r = fmul float 0x3810000000000000, 0x3FEFFFFFE0000000",
        "%r = fdiv float 0x381FFFFFE0000000, 2.0",
        "%r = call float @llvm.fma.f32(float 0x3810000000000000, float 0x3FEFFFFFE0000000, float 0.0)",
        "%r = call float @llvm.ldexp.f32.i32(float 0x3FEFFFFFE0000000, i32 -126)",
        "%r = fptrunc double 0x380FFFFFFFFFFFFF to float",
    ] {
        for attributes in [FLUSHING, OUTPUTS] {
            assert_eq!(checked(attributes, tiny, "0.0"), "proven", "{tiny}");
            assert_eq!(checked(attributes, tiny, LEAST_NORMAL), "proven", "{tiny}");
            assert_eq!(checked(attributes, LEAST_NORMAL, tiny), "refuted", "{tiny}");
        }
        for attributes in ["", INPUTS] {
            assert_eq!(checked(attributes, tiny, "0.0"), "refuted", "{tiny}");
            assert_eq!(checked(attributes, LEAST_NORMAL, tiny), "proven", "{tiny}");
        }
    }
}

#[test]
fn a_result_that_is_not_tiny_is_never_flushed() {
    for least in [
        "%r = fmul float 0x3820000000000000, 0.5",
        "%r = call float @llvm.ldexp.f32.i32(float 1.0, i32 -126)",
        "%r = fptrunc double 0x3810000000000001 to float",
    ] {
        assert_eq!(checked(FLUSHING, least, "0.0"), "refuted", "{least}");
        assert_eq!(checked(FLUSHING, LEAST_NORMAL, least), "proven", "{least}");
    }
}

#[test]
fn mad_is_a_product_and_a_sum_only_where_both_sides_flush() {
    let (apart, mad) = ("%p = fmul float %a, %b\n%r = fadd float %p, %c", "v_mad_f32 v0, v0, v1, v2");
    assert_eq!(validated("gfx900", FLUSHING, apart, mad), "proven");
    let fused = "%r = call float @llvm.fma.f32(float %a, float %b, float %c)";
    assert_eq!(validated("gfx900", FLUSHING, fused, mad), "refuted");
    for attributes in [OUTPUTS, INPUTS] {
        assert_eq!(validated("gfx900", attributes, apart, mad), "refuted");
        assert_eq!(validated("gfx900", attributes, apart, "v_mul_f32 v0, v0, v1 | v_add_f32 v0, v0, v2"), "proven");
    }
}

#[test]
fn a_chain_of_products_follows_the_chips_choices() {
    let body = "%p = fmul float %a, %b\n%q = fmul float %p, %c\n%s = fmul float %q, %a\n%t = fmul float %s, %p
        %u = fmul float %t, %q\n%r = fmul float %u, %b";
    let code = "v_mul_f32 v3, v0, v1 | v_mul_f32 v2, v3, v2 | v_mul_f32 v0, v2, v0 | v_mul_f32 v0, v0, v3 | \
                v_mul_f32 v0, v0, v2 | v_mul_f32 v0, v0, v1";
    assert_eq!(validated("gfx900", FLUSHING, body, code), "proven");
}

#[test]
fn powers_and_logarithms_are_known_at_their_special_values_alone() {
    let known = |value: &str, code: &str| validated("gfx900", "", &format!("%r = freeze float {value}"), code);
    assert_eq!(known("1.0", "v_exp_f32 v0, 0"), "proven");
    assert_eq!(known("0.0", "v_log_f32 v0, 1.0"), "proven");
    assert_eq!(known("0xFFF0000000000000", "v_log_f32 v0, 0"), "proven");
    assert_eq!(known("0.0", "v_exp_f32 v0, 0xff800000"), "proven");
    assert_eq!(known("4.0", "v_exp_f32 v0, 2.0"), "refuted");
    assert_eq!(known("1.0", "v_log_f32 v0, 2.0"), "refuted");

    let power = "%r = call float @llvm.amdgcn.exp2.f32(float %a)";
    assert_eq!(validated("gfx900", "", power, "v_exp_f32 v0, v0"), "proven");
    // No reference says what a compiler may make of an approximate intrinsic.
    assert_eq!(validated("gfx900", "", power, "v_log_f32 v0, v0"), "unsupported");
    let near = |test: &str| {
        let body = format!("%p = call float @llvm.amdgcn.exp2.f32(float 2.0)\n%t = {test}\n%r = uitofp i1 %t to float");
        checked("", "1.0", &body)
    };
    assert_eq!(near("fcmp ole float %p, 0x4010000020000000"), "proven");
    assert_eq!(near("fcmp olt float %p, 0x4010000020000000"), "refuted");
}

#[test]
fn a_kernel_descriptor_says_which_side_flushes() {
    let scratch = Scratch::new();
    let attributes = format!(r#"{INPUTS} "denormal-fp-math-f32"="preserve-sign,ieee""#);
    scratch.write("k.ll", format!("define amdgpu_kernel void @k() {attributes} {{\nret void\n}}\n"));
    let ran = scratch.truelow(&["compile", "k.ll", "--target", "gfx900"]);
    ran.expect(0, "float_denorm_mode_32 1\n").expect(0, "float_denorm_mode_16_64 2\n");
}

#[test]
fn ptx_refuses_to_flush_operands_alone() {
    let scratch = Scratch::new();
    let compiled = |mode: &str| {
        let body = "%r = fmul float %a, %a\nret float %r";
        scratch
            .write("f.ll", format!("define float @f(float %a) \"denormal-fp-math-f32\"=\"{mode}\" {{\n{body}\n}}\n"));
        scratch.truelow(&["compile", "f.ll", "--target", "sm_80"])
    };
    compiled("preserve-sign,ieee").expect(0, "mul.rn.f32");
    compiled("ieee,preserve-sign").expect(3, "the float mode");
}

#[test]
fn no_fault_rests_on_what_no_manual_says_of_a_chip() {
    let (canonical, max) = ("%r = call float @llvm.canonicalize.f32(float %a)", "v_max_f32 v0, v0, v0");
    assert_eq!(validated("gfx900", FLUSHING, canonical, max), "proven");
    assert_eq!(validated("gfx803", FLUSHING, canonical, max), "unknown");
    assert_eq!(validated("gfx803", FLUSHING, canonical, "v_max_f32 v0, v0, v1"), "refuted");

    let clamped = "%s = fadd float %a, %b\n%m = call float @llvm.maxnum.f32(float %s, float 0.0)
        %r = call float @llvm.minnum.f32(float %m, float 1.0)";
    assert_eq!(validated("gfx900", "", clamped, "v_add_f32_e64 v0, v0, v1 clamp"), "unknown");
    assert_eq!(validated("gfx900", "", clamped, "v_sub_f32_e64 v0, v0, v1 clamp"), "refuted");
}
