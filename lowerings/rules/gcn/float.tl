// Floating-point operations that have an instruction, or nearly.
truelow 1

select float_arithmetic on gcn for T in f16, floats for OP in add, mul
    f{OP}(a: T, b) => v_{OP}_{T}(a, b)

select fsub_reversed on gcn
    fsub(a: f32, b) prefer uniform(b) => v_subrev_f32(b, a)

select fsub_f32 on gcn for T in f16, f32
    fsub(a: T, b) => v_sub_{T}(a, b)

select fsub_f64 on gcn
    fsub(a: f64, b) => v_add_f64(a, neg_f64(b))

// These run at full rate on every chip, but always flush.
select mad_with_constant_addend on gcn
    fmuladd(a: f32, b, #K) if flushes_both(f32) => v_madak_f32(a, b, K)

select mad_with_constant_factor on gcn
    fmuladd(a: f32, #K, c) if flushes_both(f32) => v_madmk_f32(a, K, c)

select mad_into_addend on gcn
    fmuladd(a: f32, b, c) if flushes_both(f32) prefer one_use(c) => v_mac_f32(a, b, c)

select mad on gcn
    fmuladd(a: f32, b, c) if flushes_both(f32) => v_mad_f32(a, b, c)

select fma on gcn for T in f16, floats for OP in fma, fmuladd
    OP(a: T, b, c) => v_fma_{T}(a, b, c)

select fldexp on gcn for T in floats
    fldexp(a: T, exponent) => v_ldexp_{T}(a, exponent)

select ldexp on gcn for T in floats
    amdgcn.ldexp(a: T, exponent) => v_ldexp_{T}(a, exponent)

select fmed3 on gcn
    amdgcn.fmed3(a, b, c) => v_med3_f32(a, b, c)

/// Of three NaNs, the instruction gives the first and the operation the last.
select fmed3_of_numbers on gfx12
    amdgcn.fmed3(a, b, c)
 => let median = v_med3_num_f32(a, b, c)
    v_cndmask_b32(median, v_or_b32(0x40_0000, c), v_cmp_u_f32(median, median))

select round_to_integer on gcn
    for T in f16, floats
    for (OP, NAME) in (ftrunc, trunc), (ffloor, floor), (fceil, ceil), (frint, rndne)
    OP(a: T) => v_{NAME}_{T}(a)

select approximate on gcn for T in floats for OP in rcp, rsq, sqrt
    amdgcn.OP(a: T) => v_{OP}_{T}(a)

select fcanonicalize on gcn for T in f16, floats
    fcanonicalize(a: T) if ieee_mode() => v_mul_{T}(1.0, a)

// Without the IEEE bit a product may leave a NaN signalling, so its quiet bit is set first.
select fcanonicalize_by_quiet_bit on gcn, !gfx12 for (T, QUIET) in (f16, 0x200), (f32, 0x40_0000)
    fcanonicalize(a: T) if !ieee_mode() => v_mul_{T}(1.0, v_cndmask_b32(a, v_or_b32(QUIET, a), v_cmp_u_{T}(a, a)))

select fcanonicalize_f64_by_quiet_bit on gcn, !gfx12
    fcanonicalize(a: f64) if !ieee_mode()
 => v_mul_f64(1.0, pair(a.lo, v_cndmask_b32(a.hi, v_or_b32(0x8_0000, a.hi), v_cmp_u_f64(a, a))))

// Negation and magnitude work on the sign bit, so that a NaN keeps its payload.
select sign_bit_f32 on gcn for (OP, NAME, MASK) in (fneg, xor, 0x8000_0000), (fabs, and, 0x7fff_ffff)
    OP(a: f32) => v_{NAME}_b32(MASK, a)

select sign_bit_f64 on gcn for (OP, NAME, MASK) in (fneg, xor, 0x8000_0000), (fabs, and, 0x7fff_ffff)
    OP(a: f64) => pair(a.lo, v_{NAME}_b32(MASK, a.hi))

select fcopysign_f32 on gcn
    fcopysign(a: f32, sign) => v_bfi_b32(0x7fff_ffff, a, sign)

select fcopysign_f64 on gcn
    fcopysign(a: f64, sign) => pair(a.lo, v_bfi_b32(0x7fff_ffff, a.hi, sign.hi))

select min_max_num on gcn for T in f16, floats for OP in min, max
    f{OP}num(a: T, b) if !flushes_input(T) => v_{OP}_{T}(a, b)

select min_max_of_numbers on gfx12 for T in f16, floats
    for (OP, NAME) in (fminnum, min), (fmaxnum, max), (fminimumnum, min), (fmaximumnum, max)
    OP(a: T, b) if !flushes_input(T) => v_{NAME}_num_{T}(a, b)

select min_max_of_flushed_numbers on gfx12 for T in f16, floats
    for (OP, NAME) in (fminnum, min), (fmaxnum, max), (fminimumnum, min), (fmaximumnum, max)
    OP(a: T, b) => v_{NAME}_num_{T}(v_mul_{T}(1.0, a), v_mul_{T}(1.0, b))

/// Multiplying by one quiets a signalling NaN where the instruction would not skip it, and flushes a denormal, which
/// the instruction might not.
select min_max_of_canonical on gcn
    for T in f16, floats
    for (OP, NAME) in (fminnum, min), (fmaxnum, max), (fminimumnum, min), (fmaximumnum, max)
    OP(a: T, b) => v_{NAME}_{T}(v_mul_{T}(1.0, a), v_mul_{T}(1.0, b))

select fcmp_with_constant on gcn
    for T in f16, floats
    for (P, MIRRORED) in (oeq, eq), (one, lg), (olt, gt), (ole, ge), (ogt, lt), (oge, le), (ord, o),
                         (ueq, nlg), (une, neq), (ult, nle), (ule, nlt), (ugt, nge), (uge, ngt), (uno, u)
    fcmp.P(a: T, #C) => v_cmp_{MIRRORED}_{T}(C, a)

select fcmp on gcn
    for T in f16, floats
    for (P, NAME) in (oeq, eq), (one, lg), (olt, lt), (ole, le), (ogt, gt), (oge, ge), (ord, o),
                     (ueq, nlg), (une, neq), (ult, nge), (ule, ngt), (ugt, nle), (uge, nlt), (uno, u)
    fcmp.P(a: T, b) => v_cmp_{NAME}_{T}(a, b)

select is_fpclass on gcn for T in f16, floats
    is_fpclass(a: T, classes) => v_cmp_class_{T}(a, classes)

select class on gcn for T in floats
    amdgcn.class(a: T, classes) => v_cmp_class_{T}(a, classes)

select upper_byte_to_float on gcn for N in 1, 2
    uitofp[f32](and(lshr(a: i32, {8 * N}), 0xff)) => v_cvt_f32_ubyte{N}(a)

select top_byte_to_float on gcn
    uitofp[f32](lshr(a: i32, 24)) => v_cvt_f32_ubyte3(a)

select byte_to_float on gcn
    uitofp[f32](zext[i32](a: i8)) => v_cvt_f32_ubyte0(a)

select frexp_fraction on gcn for T in floats
    frexp_fraction(a: T) => v_frexp_mant_{T}(a)

select frexp_fraction_on_si on si
    frexp_fraction(a: f32) => v_cndmask_b32(v_frexp_mant_f32_si(a), a, v_cmp_class_f32(a, 0x204))

select frexp_fraction_f64_on_si on si
    frexp_fraction(a: f64)
 => let fraction = v_frexp_mant_f64_si(a)
    let is_infinite = v_cmp_class_f64(a, 0x204)
    pair(v_cndmask_b32(fraction.lo, a.lo, is_infinite), v_cndmask_b32(fraction.hi, a.hi, is_infinite))

select frexp_exponent on gcn for T in floats
    frexp_exponent(a: T) => v_frexp_exp_i32_{T}(a)

select int_to_fp_i32 on gcn for R in floats for (OP, I) in (uitofp, u32), (sitofp, i32)
    OP[R](a: i32) => v_cvt_{R}_{I}(a)

select fp_to_int_i32 on gcn
    for T in floats
    for (OP, I) in (fptoui, u32), (fptosi, i32), (fptoui_sat, u32), (fptosi_sat, i32)
    OP[i32](a: T) => v_cvt_{I}_{T}(a)

select float_to_float on gcn for (OP, R, T) in (fpext, f64, f32), (fptrunc, f32, f64)
    OP[R](a: T) => v_cvt_{R}_{T}(a)
