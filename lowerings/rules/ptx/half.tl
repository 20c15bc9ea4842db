// f16 and bf16. `float` has more than twice their bits, so rounding its sum, product, quotient or root again is
// harmless.
truelow 1

// What the other targets' rules do for the types that they have.
combine drop_bfloat_class on nvptx
    not_in_class(x: bf16, classes) => x

combine drop_bfloat_either_zero on nvptx
    either_zero(x: bf16) => x

combine bfloat_constant_compare on nvptx for P in true, false
    fcmp.P(a: bf16, b) => P

select bfloat_bitcast on nvptx for (T, R) in (i16, bf16), (bf16, i16), (f16, bf16), (bf16, f16)
    bitcast[R](a: T) => a

select bfloat_freeze on nvptx
    freeze(a: bf16) => a

select half_arithmetic on nvptx for T in halves
    for (OP, NAME) in (fadd, add_rn), (fsub, sub_rn), (fmul, mul_rn), (fminnum, min), (fmaxnum, max),
                      (fminimumnum, min), (fmaximumnum, max)
    OP(a: T, b) => ptx.{NAME}_{T}(a, b)

select half_fma on nvptx for T in halves for OP in fma, fmuladd
    OP(a: T, b, c) => ptx.fma_rn_{T}(a, b, c)

// sm_80 has only the fused form. The product needs -0: adding +0 would turn a product of -0 into +0.
select bfloat_add_by_fma on sm80, !sm90
    fadd(a: bf16, b) => ptx.fma_rn_bf16(a, 1.0, b)

select bfloat_sub_by_fma on sm80, !sm90
    fsub(a: bf16, b) => ptx.fma_rn_bf16(b, -1.0, a)

select bfloat_mul_by_fma on sm80, !sm90
    fmul(a: bf16, b) => ptx.fma_rn_bf16(a, b, -0.0)

expand half_canonicalize on nvptx for T in halves
    fcanonicalize(a: T) => select(fcmp.uno(a, a), nan, a)

expand half_copysign on nvptx for T in halves
    fcopysign(a: T, sign) => bitcast(or(and(bitcast[i16](a), 0x7fff), and(bitcast[i16](sign), 0x8000)))

select half_fdiv_in_float on nvptx
    fdiv(a: f16, b) => ptx.cvt_rn_f16_f32(ptx.div_rn_f32(ptx.cvt_f32_f16(a), ptx.cvt_f32_f16(b)))

expand half_unary_in_float on nvptx
    fround(a: f16) => fptrunc(fround(fpext[f32](a)))

expand half_root_in_float on nvptx
    fsqrt(a: f16) => fptrunc(fsqrt(fpext[f32](a)))
    lemma root_rounds_twice(input(a))
    split is_nan(a)

expand half_min_max_in_float on nvptx, !sm80 for OP in fminnum, fmaxnum, fminimumnum, fmaximumnum
    OP(a: f16, b) => fptrunc(OP(fpext[f32](a), fpext(b)))

// A bf16 denormal is a `float` denormal, so these use the operations that never flush.
expand bfloat_in_float on nvptx, !sm80
    for (OP, NAME) in (fadd, add_rn), (fmul, mul_rn), (fminnum, min), (fmaxnum, max), (fminimumnum, min),
                      (fmaximumnum, max)
    OP(a: bf16, b) => bfloat_rounded(nvvm.{NAME}_f32(bfloat_widened(a), bfloat_widened(b)))

expand bfloat_sub_by_add on nvptx, !sm80
    fsub(a: bf16, b) => fadd(a, fneg(b))

expand bfloat_fmuladd_apart on nvptx, !sm80
    fmuladd(a: bf16, b, c) => fadd(fmul(a, b), c)

expand bfloat_fdiv_in_float on nvptx
    fdiv(a: bf16, b) => bfloat_rounded(nvvm.div_rn_f32(bfloat_widened(a), bfloat_widened(b)))

expand bfloat_sqrt_in_float on nvptx
    fsqrt(a: bf16) => bfloat_rounded(nvvm.sqrt_rn_f32(bfloat_widened(a)))

expand bfloat_rounding_in_float on nvptx, !sm90 for (OP, R) in (ftrunc, rz), (ffloor, rm), (fceil, rp), (frint, rn)
    OP(a: bf16) => bfloat_rounded(nvvm.cvt_{R}i_f32_f32(bfloat_widened(a)))

expand bfloat_round_in_float on nvptx
    fround(a: bf16) => bfloat_rounded(fround(bfloat_widened(a)))

expand bfloat_nearbyint on nvptx for OP in fnearbyint, froundeven
    OP(a: bf16) => frint(a)

select bfloat_compare_in_float on nvptx, !sm90
    for (NAME, P) in (eq, oeq), (ne, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (num, ord),
                     (equ, ueq), (neu, une), (ltu, ult), (leu, ule), (gtu, ugt), (geu, uge), (nan, uno)
    fcmp.P(a: bf16, b) => ptx.setp_{NAME}_f32(ptx.shl_b32(a, 16), ptx.shl_b32(b, 16))

select widen_bfloat on nvptx
    bfloat_widened(a) => ptx.shl_b32(a, 16)

select round_to_bfloat on sm80
    bfloat_rounded(a) => ptx.cvt_rn_bf16_f32(a)

/// Just under a half is added, and a last one where that makes a tie even.
select round_to_bfloat_by_adding on nvptx, !sm80
    bfloat_rounded(a)
 => let rounded = ptx.add_s32(ptx.add_s32(a, ptx.bfe_u32(a, 16, 1)), 0x7fff)
    ptx.selp_b32(0x7fff, ptx.shr_u32(rounded, 16), ptx.setp_nan_f32(a, a))
