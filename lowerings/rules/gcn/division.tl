// Integer division through the approximate reciprocal. Each rule holds for every reciprocal within 1 ulp.
truelow 1

/// The estimate is the quotient or one less. From 23 bits on it can be one more, which this does not repair.
expand udiv24_short on gcn
    udiv(a: i32, b) if known(a <u 1 << 22) && known(b <u 1 << 22)
 => let x = uitofp[f32](a)
    let y = uitofp[f32](b)
    let estimate = ftrunc(fmul(x, amdgcn.rcp(y)))
    let rest = fma(fneg(estimate), y, x)
    add(fptoui(estimate), zext(fcmp.oge(rest, y)))

/// Right for 23 bits with the sign, and no more.
expand sdiv24_short on gcn
    sdiv(a: i32, b) if known(fits_signed(a, 23)) && known(fits_signed(b, 23))
 => let x = sitofp[f32](a)
    let y = sitofp[f32](b)
    let estimate = ftrunc(fmul(x, amdgcn.rcp(y)))
    let rest = fma(fneg(estimate), y, x)
    let step = or(ashr(xor(a, b), 31), 1)
    add(fptosi(estimate), select(fcmp.oge(fabs(rest), fabs(y)), step, 0))

/// A second estimate, of the first one's error, leaves the quotient at most one off in either direction.
expand udiv24_full on gcn
    udiv(a: i32, b) if known(a <u 1 << 24) && known(b <u 1 << 24)
 => let inverse = amdgcn.rcp(uitofp[f32](b))
    let rough = fptoui[i32](fmul(uitofp(a), inverse))
    let close = add(rough, fptosi(fmul(sitofp(sub(a, mul(rough, b))), inverse)))
    let rest = sub(a, mul(close, b))
    add(close, select(icmp.slt(rest, 0), -1, zext(icmp.sge(rest, b))))

/// The masks change nothing, but they show the facts that the magnitudes have 24 bits.
expand sdiv24_full on gcn
    sdiv(a: i32, b) if known(fits_signed(a, 24)) && known(fits_signed(b, 24))
 => let sign = ashr(xor(a, b), 31)
    sub(xor(udiv(and(abs(a, false), 0xff_ffff), and(abs(b, false), 0xff_ffff)), sign), sign)

expand udiv24_remainder on gcn
    urem(a: i32, b) if known(a <u 1 << 24) && known(b <u 1 << 24)
 => sub(a, mul(udiv(a, b), b))

expand sdiv24_remainder on gcn
    srem(a: i32, b) if known(fits_signed(a, 24)) && known(fits_signed(b, 24))
 => sub(a, mul(sdiv(a, b), b))

// One Newton step on 2^32 / b, then two corrections. The scale is 2^32 - 1024: with LLVM's 2^32 - 512, a
// reciprocal that is 1 ulp high makes the first inverse too large. The two rules share all but their last nodes.
expand udivrem_quotient on gcn
    udiv(a: i32, b)
 => let rough = fptoui[i32](fmul(amdgcn.rcp(uitofp[f32](b)), 4294966272.0))
    let inverse = add(rough, umulh(rough, mul(sub(0, b), rough)))
    let estimate = umulh(a, inverse)
    let rest = sub(a, mul(estimate, b))
    let is_short = icmp.uge(rest, b)
    let smaller_rest = select(is_short, sub(rest, b), rest)
    add(add(estimate, zext(is_short)), zext(icmp.uge(smaller_rest, b)))

expand udivrem_remainder on gcn
    urem(a: i32, b)
 => let rough = fptoui[i32](fmul(amdgcn.rcp(uitofp[f32](b)), 4294966272.0))
    let inverse = add(rough, umulh(rough, mul(sub(0, b), rough)))
    let rest = sub(a, mul(umulh(a, inverse), b))
    let smaller_rest = select(icmp.uge(rest, b), sub(rest, b), rest)
    select(icmp.uge(smaller_rest, b), sub(smaller_rest, b), smaller_rest)

expand sdiv_by_udivrem on gcn
    sdiv(a: i32, b)
 => let sign = ashr(xor(a, b), 31)
    sub(xor(udiv(abs(a, false), abs(b, false)), sign), sign)

expand srem_by_udivrem on gcn
    srem(a: i32, b)
 => let sign = ashr(a, 31)
    sub(xor(urem(abs(a, false), abs(b, false)), sign), sign)
