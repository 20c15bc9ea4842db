//! What llc may do to a kernel on GCN without a fault.

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn an_object_that_llc_moves_to_local_memory_is_no_fault() {
    let scratch = super::Scratch::new();
    let ir = "target triple = \"amdgcn-amd-amdhsa\" | define amdgpu_kernel void @f(ptr addrspace(1) %p, i64 %x) { | \
              %a = alloca i64, addrspace(5) | store i64 %x, ptr addrspace(5) %a | %y = load i64, ptr addrspace(5) %a | \
              store i64 %y, ptr addrspace(1) %p | ret void | }";
    scratch.write("f.ll", ir.replace(" | ", "\n"));
    scratch.tool("llc-22", &["-O2", "-mcpu=gfx942", "f.ll", "-o", "f.s"]).expect(0, "");
    scratch.truelow(&["validate", "f.ll", "f.s", "--target", "gfx942"]).expect(3, "moved to local memory");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn no_fault_rests_on_how_a_power_is_approximated() {
    let scratch = super::Scratch::new();
    let ir = "target triple = \"amdgcn-amd-amdhsa\" | define amdgpu_kernel void @f(ptr addrspace(1) %p, float %x) { | \
              %y = call float @llvm.exp2.f32(float %x) | store float %y, ptr addrspace(1) %p | ret void | }";
    scratch.write("f.ll", ir.replace(" | ", "\n") + "\ndeclare float @llvm.exp2.f32(float)");
    scratch.tool("llc-22", &["-O2", "-mcpu=gfx942", "f.ll", "-o", "f.s"]).expect(0, "");
    scratch.truelow(&["validate", "f.ll", "f.s", "--target", "gfx942"]).expect(3, "0 refuted");
}
