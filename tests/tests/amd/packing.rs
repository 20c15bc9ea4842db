//! Packed arithmetic, dot products, scalar bases and early loads: that they are selected, and give the interpreter's results.

use crate::common::{Scratch, gcn_waves, target_options};
use crate::objects::emit;
use crate::{launch, stored};
use rayon::prelude::*;

/// Each case has a feature, the start of an instruction, a type, and how `%r` comes from `%a`, `%b` and `%c`.
fn cases() -> Vec<(&'static str, &'static str, &'static str, String)> {
    let mut cases = Vec::new();
    let mut add = |feature, instruction, ty, body: &str| cases.push((feature, instruction, ty, body.replace('T', ty)));
    for (op, instruction) in [("fadd", "v_pk_add_f16"), ("fsub", "v_pk_add_f16"), ("fmul", "v_pk_mul_f16")] {
        add("gfx9", instruction, "<4 x half>", &format!("%r = {op} T %a, %b"));
    }
    add("gfx9", "v_pk_fma_f16", "<4 x half>", "%r = call T @llvm.fma.v4f16(T %a, T %b, T %c)");
    for op in ["add", "sub", "mul"] {
        add("gfx9", "v_pk_", "<4 x i16>", &format!("%r = {op} T %a, %b"));
    }
    for op in ["umin", "umax", "smin", "smax"] {
        add("gfx9", "v_pk_m", "<2 x i16>", &format!("%r = call T @llvm.{op}.v2i16(T %a, T %b)"));
    }
    for op in ["shl", "lshr", "ashr"] {
        add("gfx9", "v_pk_", "<2 x i16>", &format!("%r = {op} T %a, <i16 3, i16 9>"));
    }
    let widened = "%h = bitcast T %a to <4 x half>\n%low = shufflevector <4 x half> %h, <4 x half> poison, <2 x i32> <i32 0, i32 3>
        %x = fpext <2 x half> %low to T\n";
    add("gfx906", "v_fma_mix_f32", "<2 x float>", &format!("{widened}%r = call T @llvm.fma.v2f32(T %x, T %b, T %c)"));
    add("gfx906", "v_fma_mix_f32", "<2 x float>", &format!("{widened}%r = call T @llvm.fma.v2f32(T %b, T %x, T %c)"));
    for (name, clamp) in ["udot4", "sdot4", "udot8", "sdot8"].into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let first = format!("%s = call T @llvm.amdgcn.{name}(T %a, T %b, T %c, i1 {clamp})");
        add("gfx906", "v_dot", "i32", &format!("{first}\n%r = call T @llvm.amdgcn.{name}(T %s, T %b, T %s, i1 false)"));
    }
    add(
        "gfx11",
        "v_dot4_i32_iu8",
        "i32",
        "%r = call T @llvm.amdgcn.sudot4(i1 true, T %a, i1 false, T %b, T %c, i1 true)",
    );
    let halves = "%x = bitcast T %a to <2 x i16>\n%y = bitcast T %b to <2 x i16>\n";
    add(
        "gfx90a",
        "v_dot2_i32_i16",
        "i32",
        &format!("{halves}%r = call T @llvm.amdgcn.sdot2(<2 x i16> %x, <2 x i16> %y, T %c, i1 false)"),
    );
    add("gfx9", "x3 v[", "<3 x float>", "%r = fadd T %a, %b");
    add("gfx9", "x3 v[", "<6 x i16>", "%r = add T %a, %c");
    add("gfx950", "v_bitop3_b32", "i32", "%x = or T %a, %b\n%r = xor T %x, %c");
    cases
}

fn kernel(ty: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %all, i32 %unused) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %index = zext i32 %id to i64
          %own = getelementptr [16 x i32], ptr addrspace(1) %all, i64 %index
          %second = getelementptr i8, ptr addrspace(1) %own, i64 20
          %third = getelementptr i8, ptr addrspace(1) %own, i64 40
          %a = load {ty}, ptr addrspace(1) %own, align 4
          %b = load {ty}, ptr addrspace(1) %second, align 4
          %c = load {ty}, ptr addrspace(1) %third, align 4
          {body}
          store {ty} %r, ptr addrspace(1) %own, align 4
          ret void
        }}"
    )
}

#[test]
fn short_forms_are_selected_and_agree_with_the_interpreter() {
    let mut random = fastrand::Rng::with_seed(1);
    // No half and no float is a NaN.
    let bytes: String = (0..70 * 64).map(|at| format!("{:02x}", random.u8(..) & !(4 * (at & 1) as u8))).collect();
    let memory = format!("0x1000={bytes}");
    cases().into_par_iter().for_each(|(feature, instruction, ty, body)| {
        let scratch = Scratch::new();
        scratch.write("k.ll", kernel(ty, &body));
        let expected = stored(launch(&scratch, "k", &["--memory", &memory]));
        for target in gcn_waves().iter().filter(|target| target.has(feature)) {
            emit(&scratch, target, "asm");
            let code = scratch.read("asm").replace("_b96", "_dwordx3");
            assert!(code.contains(instruction), "{body} on {target}: {code}");
            let loads: Vec<&str> =
                code.lines().filter(|line| line.contains("global_load") && !line.contains("x3")).collect();
            assert!(loads.iter().all(|load| load.contains(", s[")), "{code}");
            let found = stored(launch(&scratch, "k", &[&target_options(target)[..], &["--memory", &memory]].concat()));
            assert!(found == expected, "{body} on {target}");
        }
    });
}

#[test]
fn a_later_load_starts_before_an_earlier_one_is_awaited() {
    let scratch = Scratch::new();
    scratch.write("k.ll", kernel("i32", "%x = mul i32 %a, %a\n%y = mul i32 %x, %b\n%r = mul i32 %y, %c"));
    emit(&scratch, &"gfx900".parse().unwrap(), "asm");
    let code = scratch.read("asm");
    assert_eq!(code[..code.find("vmcnt").unwrap()].matches("global_load").count(), 3, "{code}");
}

#[test]
fn a_dot_product_that_is_read_too_soon_stops_the_emulator() {
    let scratch = Scratch::new();
    scratch.write("k.ll", kernel("i32", "%r = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %b, i32 %c, i1 false)"));
    emit(&scratch, &"gfx90a".parse().unwrap(), "asm");
    scratch.write("hasty.s", scratch.read("asm").replace("s_nop 2", "s_nop 0"));
    launch(&scratch, "k", &["--target", "gfx90a", "--code", "hasty.s"]).expect(3, "too soon after a dot product");
}
