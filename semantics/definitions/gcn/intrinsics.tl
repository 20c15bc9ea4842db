// AMDGPU's own generic operations. Each means what its instruction means, and is poison if an operand is.
truelow 1

op amdgcn.NAME(x: i32, offset: i32, width: i32) -> i32 intrinsic "llvm.amdgcn.{NAME}"
    for (NAME, INSTRUCTION) in (ubfe, v_bfe_u32), (sbfe, v_bfe_i32)
    = INSTRUCTION(x, offset, width)

op amdgcn.{NAME}_{S}24(a: i32, b: i32) -> i32 commutes intrinsic "llvm.amdgcn.{NAME}.{S}24"
    for (NAME, INSTRUCTION) in (mul, v_mul), (mulhi, v_mul_hi)
    for S in u, i
    = {INSTRUCTION}_{S}32_{S}24(a, b)

op amdgcn.sffbh(a: i32) -> i32 intrinsic "llvm.amdgcn.sffbh" = v_ffbh_i32(a)

op amdgcn.NAME(a: T) -> T where T: float intrinsic "llvm.amdgcn.{NAME}"
    for NAME in rcp, rsq, sqrt
    requires T.bits >= 32
    = if T.bits == 32 then v_{NAME}_f32(a) else v_{NAME}_f64(a)

op amdgcn.class(a: T, classes: i32) -> i1 where T: float intrinsic "llvm.amdgcn.class"
    requires T.bits >= 32
    = if T.bits == 32 then v_cmp_class_f32(a, classes) else v_cmp_class_f64(a, classes)

op amdgcn.ldexp(a: T, exponent: i32) -> T where T: float intrinsic "llvm.amdgcn.ldexp"
    requires T.bits >= 32
    = if T.bits == 32 then v_ldexp_f32(a, exponent) else v_ldexp_f64(a, exponent)

op amdgcn.NAME(a: T, b: T, c: T) -> T intrinsic "llvm.amdgcn.{NAME}"
    for (NAME, T, INSTRUCTION) in (alignbit, i32, v_alignbit_b32), (perm, i32, v_perm_b32)
    = INSTRUCTION(a, b, c)

/// LLVM may take a signalling NaN for a quiet one, and does when it makes a clamp of this.
op amdgcn.fmed3(a: f32, b: f32, c: f32) -> f32 intrinsic "llvm.amdgcn.fmed3"
    = if any(i1) then v_med3_f32(quiet_if_nan(a), quiet_if_nan(b), quiet_if_nan(c)) else v_med3_f32(a, b, c)
