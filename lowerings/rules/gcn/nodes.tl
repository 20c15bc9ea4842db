// AMDGPU's operations that are one instruction under another name.
truelow 1

select unary_node on gcn
    for (OP, NAME) in (exp2, exp), (log, log), (sin, sin), (cos, cos), (rcp_legacy, rcp_legacy),
                      (rsq_legacy, rsq_legacy)
    amdgcn.OP(a) => v_{NAME}_f32(a)

select unary_half_node on gcn for (OP, NAME) in (exp2, exp), (log, log)
    amdgcn.{OP}_f16(a) => v_{NAME}_f16(a)

select unary_float_node on gcn
    for T in floats
    for (OP, NAME) in (fract, fract), (rsq_clamp, rsq_clamp), (frexp_mant, frexp_mant), (frexp_exp, frexp_exp_i32)
    amdgcn.OP(a: T) => v_{NAME}_{T}(a)

select frexp_mant_on_si on si for T in floats
    amdgcn.frexp_mant(a: T) => v_frexp_mant_{T}_si(a)

select fmul_legacy on gcn
    amdgcn.fmul_legacy(a, b) => v_mul_legacy_f32(a, b)

select fmad_ftz on gcn
    amdgcn.fmad_ftz(a, b, c) => v_mad_f32(a, b, c)

select trig_preop on gcn
    amdgcn.trig_preop(x, segment) => v_trig_preop_f64(x, segment)

select div_scale on gcn
    for T in floats
    for (OP, RESULT) in (div_scale, value), (div_scale_flag, flag)
    for (WHICH, SCALED) in (true, numerator), (false, denominator)
    amdgcn.OP(numerator: T, denominator, WHICH)
 => let (value, flag) = v_div_scale_{T}(SCALED, denominator, numerator)
    RESULT

select div_fmas on gcn for T in floats
    amdgcn.div_fmas(a: T, b, c, was_scaled) => v_div_fmas_{T}(a, b, c, was_scaled)

select div_fixup on gcn for T in floats
    amdgcn.div_fixup(q: T, denominator, numerator) => v_div_fixup_{T}(q, denominator, numerator)

select bfi on gcn
    amdgpu.bfi(choose_a, a, b) => v_bfi_b32(choose_a, a, b)

select bfm on gcn
    amdgpu.bfm(width, offset) => v_bfm_b32(width, offset)

select barrier on gcn for M in local, global, flat
    barrier(memory: M) => s_barrier_{M}(memory)
