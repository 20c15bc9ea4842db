// Conversions between floats and the integers that are not 32 bits wide.
truelow 1

expand promote_int_to_fp for T in i1, narrow for R in floats for (OP, EXTEND) in (uitofp, zext), (sitofp, sext)
    OP[R](a: T) => OP(EXTEND[i32](a))

expand promote_fp_to_int on !x86 for T in floats for R in i1, narrow for OP in fptoui, fptosi
    OP[R](x: T) => trunc(OP[i32](x))

/// Converting the halves apart would round twice. With the leading one at the top, the lower half matters only as
/// a sticky bit, and one conversion does all the rounding.
expand uint_to_fp_i64_f32 on amdgpu
    uitofp[f32](a: i64)
 => let shift = ctlz(trunc[i32](lshr(a, 32)), false)
    let top = shl(a, zext(shift))
    let sticky = umin(trunc[i32](top), 1)
    fldexp(uitofp(or(trunc(lshr(top, 32)), sticky)), sub(32, shift))

expand sint_to_fp_i64_f32 on amdgpu
    sitofp[f32](a: i64)
 => let size = uitofp[f32](abs(a, false))
    fcopysign(size, bitcast(trunc[i32](lshr(a, 32))))

/// Both halves convert exactly, so only the sum rounds.
expand uint_to_fp_i64_f64 on amdgpu
    uitofp[f64](a: i64) => fma(uitofp(trunc[i32](lshr(a, 32))), 0x1p32, uitofp(trunc[i32](a)))

expand sint_to_fp_i64_f64 on amdgpu
    sitofp[f64](a: i64) => fma(sitofp(trunc[i32](lshr(a, 32))), 0x1p32, uitofp(trunc[i32](a)))

/// The significand, with its hidden bit at the top of 64 bits, is shifted down by the exponent.
expand fp_to_uint_f64_i64 on amdgpu
    fptoui[i64](x: f64)
 => let whole = bitcast[i64](x)
    let shift = sub(1086, and(lshr(trunc[i32](lshr(whole, 32)), 20), 0x7ff))
    select(icmp.ugt(shift, 63), 0, lshr(or(shl(whole, 11), {1 << 63}), zext(shift)))

expand fp_to_uint_f32_i64 on amdgpu
    fptoui[i64](x: f32)
 => let whole = bitcast[i32](x)
    let shift = sub(190, and(lshr(whole, 23), 0xff))
    select(icmp.ugt(shift, 63), 0, lshr(shl(zext[i64](or(shl(whole, 8), {1 << 31})), 32), zext(shift)))

expand fp_to_sint_i64 on amdgpu for (T, BITS) in (f32, i32), (f64, i64)
    fptosi[i64](x: T)
 => let sign = sext[i64](icmp.slt(bitcast[BITS](x), 0))
    sub(xor(fptoui(fabs(x)), sign), sign)
