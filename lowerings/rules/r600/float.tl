// R600's operations on `float`. It computes in no other format, and always flushes denormals.
truelow 1

select r600_arithmetic on r600 for (OP, INSTRUCTION) in (fadd, ADD), (fmul, MUL_IEEE)
    OP(a: f32, b) => INSTRUCTION(a, b)

select r600_fsub on r600
    fsub(a: f32, b) => ADD(a, neg_f32(b))

select r600_fma on r600 for OP in fma, fmuladd
    OP(a: f32, b, c) => FMA(a, b, c)

select r600_round_to_integer on r600
    for (OP, INSTRUCTION) in (ftrunc, TRUNC), (ffloor, FLOOR), (fceil, CEIL), (frint, RNDNE)
    OP(a: f32) => INSTRUCTION(a)

select r600_approximate on r600
    for (OP, INSTRUCTION) in (rcp, RECIP_IEEE), (rsq, RECIPSQRT_IEEE), (sqrt, SQRT_IEEE), (rsq_clamp, RECIPSQRT_CLAMPED)
    amdgcn.OP(a: f32) => INSTRUCTION(a)

select r600_fcanonicalize on r600
    fcanonicalize(a: f32) => MUL_IEEE(a, 1.0)

select r600_sign_bit on r600
    for (OP, T, NAME, MASK) in (fneg, f32, XOR, 0x8000_0000), (fabs, f32, AND, 0x7fff_ffff),
                               (fneg, f16, XOR, 0x8000), (fabs, f16, AND, 0x7fff)
    OP(a: T) => {NAME}_INT(a, MASK)

select r600_sign_bit_f64 on r600 for (OP, NAME, MASK) in (fneg, XOR, 0x8000_0000), (fabs, AND, 0x7fff_ffff)
    OP(a: f64) => pair(a.lo, {NAME}_INT(a.hi, MASK))

select r600_fcopysign on r600 for (T, MASK) in (f16, 0x7fff), (f32, 0x7fff_ffff)
    fcopysign(a: T, sign) => BFI_INT(MASK, a, sign)

select r600_fcmp on r600
    for (P, NAME, A, B) in (oeq, E, a, b), (une, NE, a, b), (ogt, GT, a, b), (oge, GE, a, b), (olt, GT, b, a),
                           (ole, GE, b, a)
    fcmp.P(a: f32, b) => as_mask(SET{NAME}_DX10(A, B))

expand r600_unordered_by_negation on r600
    for (P, OPPOSITE) in (ule, ogt), (ult, oge), (uge, olt), (ugt, ole), (ueq, one), (uno, ord)
    fcmp.P(a: f32, b) => xor(fcmp.OPPOSITE(a, b), true)

expand r600_ordered on r600
    fcmp.ord(a: f32, b) => and(fcmp.oeq(a, a), fcmp.oeq(b, b))

expand r600_less_or_greater on r600
    fcmp.one(a: f32, b) => or(fcmp.olt(a, b), fcmp.ogt(a, b))

/// How the instructions order zeros is not known. Of two equal numbers, their bits together give the lesser sign, and
/// the bits that they share the greater.
expand r600_min_max on r600
    for (OP, WINS, TIE) in (fminnum, olt, or), (fmaxnum, ogt, and), (fminimumnum, olt, or), (fmaximumnum, ogt, and)
    OP(a: f32, b)
 => let x = fcanonicalize(a)
    let y = fcanonicalize(b)
    let apart = select(or(fcmp.WINS(x, y), fcmp.une(y, y)), x, y)
    select(fcmp.oeq(x, y), bitcast(TIE(bitcast[i32](x), bitcast(y))), apart)

/// The classes are ten ranges of the bits. Counting the ends that the magnitude has passed numbers them.
expand r600_is_fpclass on r600
    is_fpclass(a: f32, classes)
 => let whole = bitcast[i32](a)
    let size = and(whole, 0x7fff_ffff)
    let step = add(add(umin(size, 1), zext(icmp.uge(size, 0x80_0000))), zext(icmp.uge(size, 0x7f80_0000)))
    let number = select(icmp.slt(whole, 0), sub(5, step), add(step, 6))
    trunc(lshr(classes, select(icmp.ugt(size, 0x7f80_0000), zext(icmp.uge(size, 0x7fc0_0000)), number)))

expand r600_frexp_fraction on r600
    frexp_fraction(a: f32)
 => let x = fcanonicalize(a)
    let is_ordinary = and(fcmp.une(x, 0.0), fcmp.olt(fabs(x), inf))
    select(is_ordinary, bitcast(amdgpu.bfi(0x7f80_0000, 0x3f00_0000, bitcast[i32](a))), x)

expand r600_frexp_exponent on r600
    frexp_exponent(a: f32)
 => let field = amdgcn.ubfe(bitcast[i32](a), 23, 8)
    select(icmp.eq(field, 0), 0, add(field, -126))

/// Half of the new exponent goes into the number, and a product adds the rest, so that one rounding deals with overflow
/// and underflow.
expand r600_fldexp on r600
    fldexp(a: f32, exponent)
 => let field = amdgcn.ubfe(bitcast[i32](a), 23, 8)
    let wanted = smin(smax(add(field, smax(smin(exponent, 512), -512)), -32), 256)
    let first = add(ashr(wanted, 1), 64)
    let moved = bitcast[f32](amdgpu.bfi(0x7f80_0000, shl(first, 23), bitcast[i32](a)))
    let factor = bitcast[f32](shl(add(sub(wanted, first), 127), 23))
    fmul(select(icmp.ult(add(field, -1), 254), moved, a), factor)

select r600_int_to_fp on r600 for (OP, INSTRUCTION) in (uitofp, UINT_TO_FLT), (sitofp, INT_TO_FLT)
    OP[f32](a: i32) => INSTRUCTION(a)

select r600_fp_to_int on r600 for (OP, INSTRUCTION) in (fptoui, FLT_TO_UINT), (fptosi, FLT_TO_INT)
    OP[i32](a: f32) => INSTRUCTION(TRUNC(a))

expand r600_fp_to_uint_saturating on r600
    fptoui_sat[i32](a: f32) => select(fcmp.oge(a, 0x1p32), -1, select(fcmp.ogt(a, 0.0), fptoui(a), 0))

expand r600_fp_to_sint_saturating on r600
    fptosi_sat[i32](a: f32)
 => let limit = select(fcmp.olt(a, 0.0), 0x8000_0000: i32, select(fcmp.ogt(a, 0.0), 0x7fff_ffff, 0))
    select(fcmp.olt(fabs(a), 0x1p31), fptosi(a), limit)
