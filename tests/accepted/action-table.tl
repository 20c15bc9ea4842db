// The standard identities behind LLVM's "Expand" that no target here needs, because each has an instruction or a
// shorter rule; and facts about target nodes, which a rule's guard must be able to see.
truelow 1

expand rotl_by_rotr for T in i32, i64
    fshl(x: T, x, k) => fshr(x, x, sub(0, k))

expand rotr_by_shifts for T in i32, i64
    fshr(x: T, x, k) => or(lshr(x, and(k, {T.bits - 1})), shl(x, and(sub(0, k), {T.bits - 1})))

expand mulhs_by_mulhu
    smulh(a: i32, b) => sub(sub(umulh(a, b), and(ashr(a, 31), b)), and(ashr(b, 31), a))

expand ctlz_by_smearing
    ctlz(x: i32, zero_is_poison)
 => let a = or(x, lshr(x, 1))
    let b = or(a, lshr(a, 2))
    let c = or(b, lshr(b, 4))
    let d = or(c, lshr(c, 8))
    ctpop(xor(or(d, lshr(d, 16)), -1))

expand cttz_by_ctpop for T in i32, i64
    cttz(x: T, zero_is_poison) => ctpop(and(xor(x, -1), add(x, -1)))

expand ctpop_by_sums
    ctpop(x: i32)
 => let pairs = sub(x, and(lshr(x, 1), 0x5555_5555))
    let nibbles = add(and(pairs, 0x3333_3333), and(lshr(pairs, 2), 0x3333_3333))
    let bytes = and(add(nibbles, lshr(nibbles, 4)), 0x0f0f_0f0f)
    let shorts = add(bytes, lshr(bytes, 8))
    and(add(shorts, lshr(shorts, 16)), 63)

expand bswap_by_shifts
    bswap(x: i32) => or(or(shl(x, 24), shl(and(x, 0xff00), 8)), or(and(lshr(x, 8), 0xff00), lshr(x, 24)))

expand copysign_by_masks for (T, BITS) in (f32, i32), (f64, i64)
    fcopysign(x: T, sign)
 => bitcast(or(and(bitcast[BITS](x), {(1 << (T.bits - 1)) - 1}), and(bitcast[BITS](sign), {1 << (T.bits - 1)})))

combine unsigned_field_has_leading_zeros
    lshr(field @ amdgcn.ubfe(x, offset, 9), 9) if known(field <u 512) => 0

combine signed_field_has_sign_bits
    ashr(field @ amdgcn.sbfe(x, offset, 41), 8) if known(fits_signed(field, 9)) => ashr(field, 31)

combine min_and_max_keep_common_bits for OP in umin, umax, smin, smax
    and(both @ OP(or(x: i32, 16), or(y, 16)), 16) if known(both & 16 == 16) => 16
