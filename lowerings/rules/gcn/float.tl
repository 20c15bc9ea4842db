// Floating-point operations that have an instruction, or nearly.
truelow 1

select float_arithmetic on gcn for T in floats for OP in add, mul
    f{OP}(a: T, b) => v_{OP}_{T}(a, b)

select fsub_f32 on gcn
    fsub(a: f32, b) => v_sub_f32(a, b)

select fsub_f64 on gcn
    fsub(a: f64, b) => v_add_f64(a, pair(b.lo, v_xor_b32(0x8000_0000, b.hi)))

select fma on gcn for T in floats for OP in fma, fmuladd
    OP(a: T, b, c) => v_fma_{T}(a, b, c)

select fldexp on gcn for T in floats
    fldexp(a: T, exponent) => v_ldexp_{T}(a, exponent)

select ldexp on gcn for T in floats
    amdgcn.ldexp(a: T, exponent) => v_ldexp_{T}(a, exponent)

select fmed3 on gcn
    amdgcn.fmed3(a, b, c) => v_med3_f32(a, b, c)

select round_to_integer on gcn
    for T in floats
    for (OP, NAME) in (ftrunc, trunc), (ffloor, floor), (fceil, ceil), (frint, rndne)
    OP(a: T) => v_{NAME}_{T}(a)

select approximate on gcn for T in floats for OP in rcp, rsq, sqrt
    amdgcn.OP(a: T) => v_{OP}_{T}(a)

select fcanonicalize on gcn for T in floats
    fcanonicalize(a: T) => v_mul_{T}(1.0, a)

// Negation and magnitude work on the sign bit, so that a NaN keeps its payload.
select sign_bit_f32 on gcn for (OP, NAME, MASK) in (fneg, xor, 0x8000_0000), (fabs, and, 0x7fff_ffff)
    OP(a: f32) => v_{NAME}_b32(MASK, a)

select sign_bit_f64 on gcn for (OP, NAME, MASK) in (fneg, xor, 0x8000_0000), (fabs, and, 0x7fff_ffff)
    OP(a: f64) => pair(a.lo, v_{NAME}_b32(MASK, a.hi))

select fcopysign_f32 on gcn
    fcopysign(a: f32, sign) => v_bfi_b32(0x7fff_ffff, a, sign)

select fcopysign_f64 on gcn
    fcopysign(a: f64, sign) => pair(a.lo, v_bfi_b32(0x7fff_ffff, a.hi, sign.hi))

select min_max_num on gcn for T in floats for OP in min, max
    f{OP}num(a: T, b) if !flushes_input(T) => v_{OP}_{T}(a, b)

/// Multiplying by one quiets a signalling NaN, so that the instruction skips it, and flushes a denormal, which the
/// instruction might not.
select min_max_of_canonical on gcn
    for T in floats
    for (OP, NAME) in (fminnum, min), (fmaxnum, max), (fminimumnum, min), (fmaximumnum, max)
    OP(a: T, b) => v_{NAME}_{T}(v_mul_{T}(1.0, a), v_mul_{T}(1.0, b))

expand min_max_with_nan on gcn for T in floats for OP in min, max
    f{OP}imum(a: T, b) => select(fcmp.uno(a, b), nan, f{OP}num(a, b))

select fcmp_with_constant on gcn
    for (P, MIRRORED) in (oeq, eq), (one, lg), (olt, gt), (ole, ge), (ogt, lt), (oge, le), (ord, o),
                         (ueq, nlg), (une, neq), (ult, nle), (ule, nlt), (ugt, nge), (uge, ngt), (uno, u)
    fcmp.P(a: f32, #C) => v_cmp_{MIRRORED}_f32(C, a)

select fcmp on gcn
    for T in floats
    for (P, NAME) in (oeq, eq), (one, lg), (olt, lt), (ole, le), (ogt, gt), (oge, ge), (ord, o),
                     (ueq, nlg), (une, neq), (ult, nge), (ule, ngt), (ugt, nle), (uge, nlt), (uno, u)
    fcmp.P(a: T, b) => v_cmp_{NAME}_{T}(a, b)

select is_fpclass on gcn for T in floats
    is_fpclass(a: T, classes) => v_cmp_class_{T}(a, classes)

select class on gcn for T in floats
    amdgcn.class(a: T, classes) => v_cmp_class_{T}(a, classes)

select int_to_fp_i32 on gcn for R in floats for (OP, I) in (uitofp, u32), (sitofp, i32)
    OP[R](a: i32) => v_cvt_{R}_{I}(a)

select fp_to_int_i32 on gcn
    for T in floats
    for (OP, I) in (fptoui, u32), (fptosi, i32), (fptoui_sat, u32), (fptosi_sat, i32)
    OP[i32](a: T) => v_cvt_{I}_{T}(a)

select float_to_float on gcn for (OP, R, T) in (fpext, f64, f32), (fptrunc, f32, f64)
    OP[R](a: T) => v_cvt_{R}_{T}(a)
