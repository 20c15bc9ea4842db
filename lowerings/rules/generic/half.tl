// `half` through `float`, whose 24 bits make a second rounding harmless for one sum or product.
truelow 1

expand promote_half_binary on CHIP, !vi for CHIP in amdgpu, x86
    for OP in fadd, fmul, fminnum, fmaxnum, fminimumnum, fmaximumnum
    OP(a: f16, b) => fptrunc(OP(fpext[f32](a), fpext(b)))

expand half_fsub_by_fadd on CHIP, !vi for CHIP in amdgpu, x86
    fsub(a: f16, b) => fadd(a, fneg(b))

expand promote_half_unary on CHIP, !vi for CHIP in amdgpu, x86 for OP in ftrunc, ffloor, fceil, frint
    OP(a: f16) => fptrunc(OP(fpext[f32](a)))

expand promote_half_canonicalize on CHIP, !vi for CHIP in amdgpu, x86
    fcanonicalize(a: f16) if flushes_input(f16) || !flushes_output(f16) => fptrunc(fcanonicalize(fpext[f32](a)))

/// Here neither conversion has to flush.
expand flush_and_promote_half_canonicalize on gcn, !vi
    fcanonicalize(a: f16) if !flushes_input(f16) && flushes_output(f16)
 => fptrunc(fcanonicalize(fpext[f32](select(is_fpclass(a, 0x90), fcopysign(0.0, a), a))))

expand promote_half_compare on CHIP, !vi for CHIP in amdgpu, x86
    for P in oeq, one, olt, ole, ogt, oge, ord, ueq, une, ult, ule, ugt, uge, uno
    fcmp.P(a: f16, b) => fcmp.P(fpext[f32](a), fpext(b))

/// Fusing in `float` would round twice, which is neither of the results that are allowed.
expand half_fmuladd_apart on CHIP, !vi for CHIP in amdgpu, x86
    fmuladd(a: f16, b, c) => fadd(fmul(a, b), c)

/// `float` would round twice. A first rounding to 53 bits changes no result.
expand half_fma_in_double on CHIP, !vi for CHIP in gcn, x86
    fma(a: f16, b, c) => fptrunc(fma(fpext[f64](a), fpext(b), fpext(c)))

expand promote_half_round on CHIP for CHIP in amdgpu, x86
    fround(a: f16) => fptrunc(fround(fpext[f32](a)))

expand promote_half_ldexp on amdgpu
    fldexp(a: f16, exponent) => fptrunc(fldexp(fpext[f32](a), exponent))

/// Converting would make a denormal normal and a NaN quiet, so the fields are moved instead.
expand half_class_by_fields on CHIP, !vi for CHIP in amdgpu, x86
    is_fpclass(a: f16, classes)
 => let moved = and(shl(sext[i32](bitcast[i16](a)), 13), 0x8fff_ffff)
    let is_top = icmp.eq(and(moved, 0x0f80_0000), 0x0f80_0000)
    is_fpclass(bitcast[f32](select(is_top, or(moved, 0x7000_0000), moved)), classes)

/// An integer that `float` must round is infinite as a `half` either way.
expand int_to_half on CHIP for CHIP in amdgpu, x86 for T in i1, i24, i32, i64 for OP in uitofp, sitofp
    OP[f16](a: T) => fptrunc(OP[f32](a))

expand short_to_half on CHIP, !vi for CHIP in amdgpu, x86 for OP in uitofp, sitofp
    OP[f16](a: i16) => fptrunc(OP[f32](a))

expand byte_to_half on CHIP for CHIP in amdgpu, x86 for (OP, EXTEND) in (uitofp, zext), (sitofp, sext)
    OP[f16](a: i8) => OP(EXTEND[i16](a))

expand half_to_int on CHIP for CHIP in amdgpu, x86 for R in i1, i24, i32 for OP in fptoui, fptosi
    OP[R](a: f16) => OP(fpext[f32](a))

expand half_to_short on CHIP, !vi for CHIP in amdgpu, x86 for OP in fptoui, fptosi
    OP[i16](a: f16) => OP(fpext[f32](a))

expand half_to_byte on CHIP for CHIP in amdgpu, x86 for OP in fptoui, fptosi
    OP[i8](a: f16) => trunc(OP[i16](a))

expand half_to_long on CHIP for CHIP in amdgpu, x86 for (OP, EXTEND) in (fptoui, zext), (fptosi, sext)
    OP[i64](a: f16) => EXTEND(OP[i32](a))

expand half_to_double on CHIP for CHIP in gcn, x86
    fpext[f64](a: f16) => fpext(fpext[f32](a))

/// Two roundings to nearest could land on a tie that was none. Rounding to odd first keeps the last bit sticky.
expand double_to_half on CHIP for CHIP in gcn, x86
    fptrunc[f16](a: f64)
 => let nearest = fptrunc[f32](a)
    let back = fpext[f64](nearest)
    let toward_zero = sub(bitcast[i32](nearest), zext(fcmp.ogt(fabs(back), fabs(a))))
    fptrunc(bitcast[f32](or(toward_zero, zext(fcmp.one(back, a)))))
