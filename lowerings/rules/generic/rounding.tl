// Rounding a float to an integer, where there is no instruction for it.
truelow 1

/// The exponent field is unsigned. The shift is out of range only where its result is not chosen.
expand ftrunc_f64 on gcn, !f64_rounding
    ftrunc(x: f64)
 => let whole = bitcast[i64](x)
    let exponent = sub(and(lshr(trunc[i32](lshr(whole, 32)), 20), 0x7ff), 1023)
    let fraction = lshr(0x000f_ffff_ffff_ffff, zext[i64](exponent))
    let small = select(icmp.slt(exponent, 0), and(whole, {1 << 63}), and(whole, xor(fraction, -1)))
    bitcast(select(icmp.sgt(exponent, 51), whole, small))

/// Adding a selected 0.0 instead would turn -0.0 into +0.0.
expand fceil_f64 on gcn, !f64_rounding
    fceil(x: f64)
 => let t = ftrunc(x)
    select(fcmp.ogt(x, t), fadd(t, 1.0), t)

expand ffloor_f64 on gcn, !f64_rounding
    ffloor(x: f64)
 => let t = ftrunc(x)
    select(fcmp.olt(x, t), fadd(t, -1.0), t)

/// Adding and taking away 2^52 rounds the fraction off. The sign goes back on afterwards, because the difference
/// of equal numbers is +0.0.
expand frint_f64 on gcn, !f64_rounding
    frint(x: f64)
 => let size = fabs(x)
    let rounded = fadd(fadd(size, 0x1p52), -0x1p52)
    select(fcmp.olt(size, 0x1p52), fcopysign(rounded, x), x)

expand fnearbyint_by_frint for T in f16, floats for OP in fnearbyint, froundeven
    OP(x: T) => frint(x)

/// Just under a half carries every number from a half up to the next integer, and none below it.
expand fround for (T, ALMOST_HALF) in (f32, 0x1.fffffep-2), (f64, 0x1.fffffffffffffp-2)
    fround(x: T) => ftrunc(fadd(x, fcopysign(ALMOST_HALF, x)))
