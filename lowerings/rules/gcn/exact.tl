// Correctly rounded division and square root. The significands go through integers, which leave an exact remainder, and
// the result is rounded once. Each rule holds for every approximation within its bound.
truelow 1

expand half_fdiv_through_float on gcn
    fdiv(a: f16, b) => fptrunc(fdiv(fpext[f32](a), fpext(b)))

expand half_fsqrt_through_float on gcn
    fsqrt(a: f16) => fptrunc(fsqrt(fpext[f32](a)))
    lemma root_rounds_twice(input(a))
    split is_nan(a)

/// An f64 holds the odd quotient at any exponent, so a denormal too is rounded once. For `kind`, see
/// `fdiv_by_significands`.
expand fdiv_exact_f32 on gcn
    fdiv(a: f32, b)
 => let x = amdgpu.bfi(0x7f_ffff, bitcast[i32](frexp_fraction(a)), 0x80_0000)
    let y = amdgpu.bfi(0x7f_ffff, bitcast[i32](frexp_fraction(b)), 0x80_0000)
    let exponent = add(sub(frexp_exponent(a), frexp_exponent(b)), -26)
    let size = fptrunc[f32](fldexp(uitofp[f64](odd_quotient_f32(x, y)), exponent))
    let kind = fmul(frexp_fraction(a), bitcast(xor(bitcast[i32](frexp_fraction(b)), 0x7f80_0000)))
    select(fcmp.ord(b, b), select(is_fpclass(kind, 0x108), fcopysign(size, kind), kind), nan)

/// `near` is less than one from the real quotient, and the sign of its remainder says on which side.
expand odd_quotient_by_reciprocal on gcn
    odd_quotient_f32(x, y)
 => let inverse = amdgcn.rcp(uitofp[f32](y))
    let rough = fptoui[i32](fmul(uitofp(x), fmul(inverse, 0x1.fffffp24)))
    let rest = sub(shl(x, 25), mul(rough, y))
    let step = fptoui[i32](fma(uitofp(rest), inverse, 0.5))
    let near = add(rough, step)
    add(shl(near, 1), smin(smax(sub(rest, mul(step, y)), -1), 1))
    lemma !is_significand(x, 24) || !is_significand(y, 24)
        || near - whole_ratio(x, y, 25).lo == 0 || near - whole_ratio(x, y, 25).lo == 1

/// No format is wider, so a denormal is rounded in integers.
expand fdiv_exact_f64 on gcn
    fdiv(a: f64, b)
 => let x = or(and(bitcast[i64](frexp_fraction(a)), 0xf_ffff_ffff_ffff), 0x10_0000_0000_0000)
    let y = or(and(bitcast[i64](frexp_fraction(b)), 0xf_ffff_ffff_ffff), 0x10_0000_0000_0000)
    let odd = odd_quotient_54(x, y)
    let exponent = add(sub(frexp_exponent(a), frexp_exponent(b)), -55)
    let half_place = zext[i64](umin(sub(-1075, exponent), 62))
    let raised = add(add(odd, add(shl(1, half_place), -1)), and(lshr(lshr(odd, half_place), 1), 1))
    let tiny = bitcast[f64](lshr(raised, add(half_place, 1)))
    let size = select(icmp.slt(exponent, -1076), tiny, fldexp(uitofp[f64](odd), exponent))
    let kind = fmul(frexp_fraction(a), bitcast(xor(bitcast[i64](frexp_fraction(b)), 0x7ff0_0000_0000_0000)))
    select(fcmp.ord(b, b), select(is_fpclass(kind, 0x108), fcopysign(size, kind), kind), nan)

/// Long division. A digit comes from the upper words alone, and is right or one too small.
expand odd_quotient_digit on gcn
    for (N, REST, SCALE) in (54, 40, 0x1.ffff8p13), (40, 26, 0x1.ffff8p13), (26, 13, 0x1.ffff8p12), (13, 0, 0x1.ffff8p12)
    odd_quotient_{N}(x, y)
 => let inverse = fmul(amdgcn.rcp(uitofp[f32](trunc[i32](lshr(y, 32)))), SCALE)
    let digit = zext[i64](fptoui[i32](fmul(uitofp(trunc[i32](lshr(x, 32))), inverse)))
    let rest = sub(shl(x, {N - REST}), mul(digit, y))
    add(shl(digit, {REST + 1}), odd_quotient_{REST}(rest, y))
    lemma !is_remainder_f64(x, y) || whole_ratio(x, y, N) == (digit << REST) + whole_ratio(rest, y, REST)

expand odd_quotient_last on gcn
    odd_quotient_0(x, y) => zext(add(add(zext[i32](icmp.ne(x, 0)), zext(icmp.uge(x, y))), zext(icmp.ugt(x, y))))

/// The significand is doubled where that makes the exponent even. No root is a denormal.
expand fsqrt_exact_f32 on gcn
    fsqrt(a: f32)
 => let fraction = frexp_fraction(a)
    let exponent = add(frexp_exponent(a), -51)
    let x = shl(amdgpu.bfi(0x7f_ffff, bitcast[i32](fraction), 0x80_0000), and(exponent, 1))
    let size = fldexp(uitofp[f32](odd_root(x)), ashr(exponent, 1))
    select(fcmp.oge(a, 0.0), select(is_fpclass(fraction, 0x100), size, fraction), nan)

/// The scale is a little less than the root of 2^25.
expand odd_root_estimate on gcn
    odd_root(x)
 => let radicand = uitofp[f32](x)
    odd_root_from(x, fptoui(fmul(fmul(radicand, amdgcn.rsq(radicand)), 0x1.6a09dcp12)))

expand odd_root_by_newton on gcn
    odd_root_from(x, rough)
 => let rest = sub(shl(x, 25), mul(rough, rough))
    let near = add(rough, fptoui(fma(uitofp(rest), amdgcn.rcp(uitofp[f32](shl(rough, 1))), 0.5)))
    add(shl(near, 1), smin(smax(sub(shl(x, 25), mul(near, near)), -1), 1))
    lemma !is_rough_root(x, rough) || near - whole_root(x).lo == 0 || near - whole_root(x).lo == 1

expand fsqrt_exact_f64 on gcn
    fsqrt(a: f64)
 => let fraction = frexp_fraction(a)
    let exponent = add(frexp_exponent(a), -109)
    let significand = or(and(bitcast[i64](fraction), 0xf_ffff_ffff_ffff), 0x10_0000_0000_0000)
    let size = fldexp(uitofp[f64](odd_long_root(shl(significand, zext(and(exponent, 1))))), ashr(exponent, 1))
    select(fcmp.oge(a, 0.0), select(is_fpclass(fraction, 0x100), size, fraction), nan)

/// The scale is a little less than the root of 2^32.
expand long_root_estimate on gcn
    odd_long_root(x)
 => let upper = uitofp[f32](trunc[i32](lshr(x, 32)))
    odd_long_root_27(x, zext(fptoui[i32](fmul(fmul(upper, amdgcn.rsq(upper)), 0x1.fffff0p15))))

expand long_root_step on gcn for (BITS, NEXT) in (27, 35), (35, 45), (45, 54)
    odd_long_root_{BITS}(x, rough)
 => let digit = root_digit_{BITS}(sub(shl(x, {2 * BITS - 54}), mul(rough, rough)), rough)
    odd_long_root_{NEXT}(x, add(shl(rough, {NEXT - BITS}), zext(digit)))

expand long_root_digit on gcn
    for (BITS, SLACK, PLACES, DROPPED, SCALE) in (27, 256, 8, 5, 0x1.ffff8p10), (35, 2, 10, 7, 0x1.ffff8p6),
                                                 (45, 2, 9, 17, 0x1.ffff8p5)
    root_digit_{BITS}(rest, rough)
 => let inverse = fmul(amdgcn.rcp(uitofp[f32](trunc[i32](lshr(rough, {BITS - 26})))), SCALE)
    let digit = fptoui[i32](fmul(uitofp(trunc[i32](lshr(rest, DROPPED))), inverse))
    digit
    lemma !is_root_rest(rest, rough, BITS, SLACK) || is_root_digit(digit, rest, rough, PLACES)

expand long_root_last on gcn
    odd_long_root_54(x, rough)
 => let rest = sub(shl(x, 54), mul(rough, rough))
    let twice = shl(rough, 1)
    add(twice, zext(add(add(zext[i32](icmp.ne(rest, 0)), zext(icmp.ugt(rest, twice))), zext(icmp.ugt(rest, add(twice, 1))))))
    lemma !is_long_root_within(x, rough, 54, 2) || long_root(x) == zero_extend(rough, i128) || long_root(x) == zero_extend(rough, i128) + 1
