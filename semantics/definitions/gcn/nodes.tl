// More of AMDGPU's own generic operations: today's intrinsics for the helper and legacy instructions, and the nodes
// and intrinsics of 2014 that LLVM has since dropped.
truelow 1

op amdgcn.NAME(a: f32) -> f32 intrinsic INTRINSIC
    for (NAME, INTRINSIC, INSTRUCTION) in (exp2, "llvm.amdgcn.exp2", v_exp_f32), (log, "llvm.amdgcn.log", v_log_f32),
        (sin, "llvm.amdgcn.sin", v_sin_f32), (cos, "llvm.amdgcn.cos", v_cos_f32),
        (rcp_legacy, "llvm.amdgcn.rcp.legacy", v_rcp_legacy_f32),
        (rsq_legacy, "llvm.amdgcn.rsq.legacy", v_rsq_legacy_f32)
    = INSTRUCTION(a)

op amdgcn.{NAME}_f16(a: f16) -> f16 intrinsic "llvm.amdgcn.{NAME}.f16"
    for (NAME, INSTRUCTION) in (exp2, v_exp_f16), (log, v_log_f16)
    = INSTRUCTION(a)

op amdgcn.NAME(a: T) -> T where T: float intrinsic INTRINSIC
    for (NAME, INTRINSIC) in (fract, "llvm.amdgcn.fract"), (rsq_clamp, "llvm.amdgcn.rsq.clamp")
    requires T.bits >= 32
    = if T.bits == 32 then v_{NAME}_f32(a) else v_{NAME}_f64(a)

/// For an infinity the chips differ, so either result is allowed.
op amdgcn.frexp_mant(a: T) -> T where T: float intrinsic "llvm.amdgcn.frexp.mant"
    requires T.bits >= 32
    = with_any_nan(if is_inf(a) && any(i1) then nan else normalised(input(a)), a, a, a)

op amdgcn.frexp_exp(a: T) -> i32 where T: float intrinsic "llvm.amdgcn.frexp.exp"
    requires T.bits >= 32
    = if T.bits == 32 then v_frexp_exp_i32_f32(a) else v_frexp_exp_i32_f64(a)

op amdgcn.fmul_legacy(a: f32, b: f32) -> f32 intrinsic "llvm.amdgcn.fmul.legacy" = v_mul_legacy_f32(a, b)
op amdgcn.fmad_ftz(a: f32, b: f32, c: f32) -> f32 intrinsic "llvm.amdgcn.fmad.ftz" = v_mad_f32(a, b, c)
op amdgcn.trig_preop(x: f64, segment: i32) -> f64 intrinsic "llvm.amdgcn.trig.preop" = v_trig_preop_f64(x, segment)
op amdgcn.alignbyte(a: i32, b: i32, amount: i32) -> i32 intrinsic "llvm.amdgcn.alignbyte"
    = v_alignbyte_b32(a, b, amount)

fn div_scaled(numerator: T, denominator, scales_numerator) =
    let x = if scales_numerator then numerator else denominator
    if T.bits == 32 then v_div_scale_f32(x, denominator, numerator) else v_div_scale_f64(x, denominator, numerator)

/// The two results of `llvm.amdgcn.div.scale`.
op amdgcn.NAME(numerator: T, denominator: T, scales_numerator: i1) -> R where T: float
    for (NAME, R, RESULT) in (div_scale, T, value), (div_scale_flag, i1, flag)
    requires T.bits >= 32
    let (value, flag) = div_scaled(numerator, denominator, scales_numerator)
    = RESULT

op amdgcn.div_fmas(a: T, b: T, c: T, was_scaled: i1) -> T where T: float intrinsic "llvm.amdgcn.div.fmas"
    requires T.bits >= 32
    = if T.bits == 32 then v_div_fmas_f32(a, b, c, was_scaled) else v_div_fmas_f64(a, b, c, was_scaled)

op amdgcn.div_fixup(q: T, denominator: T, numerator: T) -> T where T: float intrinsic "llvm.amdgcn.div.fixup"
    requires T.bits >= 32
    = if T.bits == 32 then v_div_fixup_f32(q, denominator, numerator) else v_div_fixup_f64(q, denominator, numerator)

op r600.recipsqrt_ieee(a: f32) -> f32 intrinsic "llvm.r600.recipsqrt.ieee" = v_rsq_f32(a)
op r600.recipsqrt_clamped(a: f32) -> f32 intrinsic "llvm.r600.recipsqrt.clamped" = v_rsq_clamp_f32(a)

/// Four roundings, which is not the real interpolation. Each may flush where the mode allows it.
op amdgpu.lrp(a: f32, b: f32, c: f32) -> f32 intrinsic "llvm.AMDGPU.lrp"
    let first = input(may_flush(tiny_product(input(a), input(b))))
    let second = input(may_flush(tiny_product(input(1.0 - input(a)), input(c))))
    = result(first + second, a, b, c)

/// To between +0 and 1. A NaN gives 0.
op amdgpu.saturate(a: T) -> T where T: float
    = if input(a) > 1.0 then 1.0 else if input(a) > 0.0 then input(a) else 0.0

op amdgpu.clamp(a: f32, low: f32, high: f32) -> f32 intrinsic "llvm.AMDGPU.clamp"
    let larger = unless_nan(input(a), input(low), greater(input(a), input(low)))
    let raised = if flushes_input(f32) then larger else may_flush(larger)
    = result(unless_nan(raised, input(high), lesser(raised, input(high))), a, low, high)

/// A product that is no NaN, and whose zero may have either sign.
op amdgpu.scaled(a: T, factor: T) -> T where T: float
    let product = result(tiny_product(input(a), input(factor)), a, factor, factor)
    poison if is_nan(input(a) * input(factor))
    = if is_zero(product) && any(i1) then -product else product

op amdgpu.iabs(a: i32) -> i32 intrinsic "llvm.AMDGPU.abs" = absolute(a)
op amdgpu.bfi(choose_a: i32, a: i32, b: i32) -> i32 intrinsic "llvm.AMDGPU.bfi" = v_bfi_b32(choose_a, a, b)
op amdgpu.bfm(width: i32, offset: i32) -> i32 intrinsic "llvm.AMDGPU.bfm" = v_bfm_b32(width, offset)

op amdgpu.mad_{S}24(a: i32, b: i32, c: i32) -> i32 intrinsic "llvm.AMDGPU.{S}mad24" for S in u, i
    = v_mad_{S}32_{S}24(a, b, c)

op amdgpu.cvt_f32_ubyte{N}(a: i32) -> f32 intrinsic "llvm.AMDGPU.cvt.f32.ubyte{N}" for N in 0, 1, 2, 3
    = v_cvt_f32_ubyte{N}(a)

op third_word(a: i96) -> i32 = a[64..96]
