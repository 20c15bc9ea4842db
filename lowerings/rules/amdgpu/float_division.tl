// Division and square root of `float`, where the source allows an error.
truelow 1

/// The exponents are dealt with apart, so nothing overflows or underflows before the last step. Inverting a fraction's
/// exponent field swaps zero and infinity, so `kind` has the quotient's sign, and is all of it unless it is normal.
expand fdiv_by_significands on amdgpu
    fdiv_within(a, b)
 => let size = fldexp(divide_significands(a, b), sub(frexp_exponent(a), frexp_exponent(b)))
    let kind = fmul(frexp_fraction(a), bitcast(xor(bitcast[i32](frexp_fraction(b)), 0x7f80_0000)))
    select(fcmp.ord(b, b), select(is_fpclass(kind, 0x108), fcopysign(size, kind), kind), nan)

/// One Newton step on the quotient leaves little more than the error of its last rounding.
expand divide_significands_by_newton on amdgpu
    divide_significands(a, b)
 => let x = significand(a)
    let y = significand(b)
    let inverse = amdgcn.rcp(y)
    let rough = fmul(x, inverse)
    fma(fma(fneg(y), rough, x), inverse, rough)

expand significand_by_masks on amdgpu
    significand(a) => bitcast(amdgpu.bfi(0x7f_ffff, bitcast[i32](frexp_fraction(a)), 0x4b00_0000))

// The payload of an approximate instruction's NaN is not known, so a plain NaN takes its place.
expand fsqrt_flushed on amdgpu
    fsqrt_within(a) if flushes_input(f32) => select(fcmp.oge(a, 0.0), amdgcn.sqrt(a), nan)

/// The instruction flushes a denormal, so that is scaled up first.
expand fsqrt_scaled on gcn
    fsqrt_within(a) if !flushes_input(f32)
 => let is_denormal = is_fpclass(a, 0x90)
    let root = amdgcn.sqrt(select(is_denormal, fldexp(a, 32), a))
    select(fcmp.oge(a, 0.0), select(is_denormal, fldexp(root, -16), root), nan)
