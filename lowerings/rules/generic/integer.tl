// Integer operations that are built from simpler ones.
truelow 1

// Narrow operations whose result depends on the spare bits of a register are done in 32 bits.
expand promote_binary on !packed
    for T in i1, i8, i24
    for (OP, EXTEND) in (udiv, zext), (urem, zext), (sdiv, sext), (srem, sext),
                        (umin, zext), (umax, zext), (smin, sext), (smax, sext)
    OP(a: T, b) => trunc(OP(EXTEND[i32](a), EXTEND(b)))

expand promote_division_i16 for (OP, EXTEND) in (udiv, zext), (urem, zext), (sdiv, sext), (srem, sext)
    OP(a: i16, b) => trunc(OP(EXTEND[i32](a), EXTEND(b)))

// VI has these in 16 bits.
expand promote_binary_i16 on !vi, !packed
    for (OP, EXTEND) in (umin, zext), (umax, zext), (smin, sext), (smax, sext), (lshr, zext), (ashr, sext)
    OP(a: i16, b) => trunc(OP(EXTEND[i32](a), EXTEND(b)))

expand promote_compare_i16 on !vi, !x86
    for (P, EXTEND) in (eq, zext), (ne, zext), (ult, zext), (ule, zext), (ugt, zext), (uge, zext),
                       (slt, sext), (sle, sext), (sgt, sext), (sge, sext)
    icmp.P(a: i16, b) => icmp.P(EXTEND[i32](a), EXTEND(b))

expand promote_shift on !packed for T in i8, i24 for (OP, EXTEND) in (lshr, zext), (ashr, sext)
    OP(a: T, amount) => trunc(OP(EXTEND[i32](a), zext(amount)))

expand promote_compare on !F
    for (T, F) in (i1, packed), (i8, x86), (i24, packed)
    for (P, EXTEND) in (eq, zext), (ne, zext), (ult, zext), (ule, zext), (ugt, zext), (uge, zext),
                       (slt, sext), (sle, sext), (sgt, sext), (sge, sext)
    icmp.P(a: T, b) => icmp.P(EXTEND[i32](a), EXTEND(b))

expand promote_abs on !packed for T in narrow
    abs(a: T, least_is_poison) => trunc(abs(sext[i32](a), false))

expand promote_ctpop on !packed for T in narrow
    ctpop(a: T) => trunc(ctpop(zext[i32](a)))

expand promote_ctlz on !packed for T in narrow
    ctlz(a: T, zero_is_poison) => trunc(add(ctlz(zext[i32](a), zero_is_poison), {T.bits - 32}))

expand promote_cttz on !packed for T in narrow
    cttz(a: T, zero_is_poison) => trunc(cttz(or(zext[i32](a), {1 << T.bits}), true))

expand promote_reverse on !x86 for (OP, T) in (bitreverse, i8), (bitreverse, i16), (bitreverse, i24), (bswap, i16)
    OP(a: T) => trunc(lshr(OP(zext[i32](a)), {32 - T.bits}))

expand promote_mulh on !packed for T in i8, i16 for (OP, EXTEND) in (umulh, zext), (smulh, sext)
    OP(a: T, b) => trunc(lshr(mul(EXTEND[i32](a), EXTEND(b)), {T.bits}))

expand extend_in_two_steps on amdgpu for T in i1, narrow for EXTEND in zext, sext
    EXTEND[i64](a: T) => EXTEND(EXTEND[i32](a))

expand arithmetic_on_truth_values for (OP, BITWISE) in (add, xor), (sub, xor), (mul, and)
    OP(a: i1, b) => BITWISE(a, b)

expand abs_by_smax on amdgpu
    abs(a: i32, least_is_poison) => smax(a, sub(0, a))

expand abs_by_sign on amdgpu
    abs(a: i64, least_is_poison)
 => let sign = ashr(a, 63)
    sub(xor(a, sign), sign)

expand min_max_by_select on amdgpu for (OP, WINS) in (umin, ult), (umax, ugt), (smin, slt), (smax, sgt)
    OP(a: i64, b) => select(icmp.WINS(a, b), a, b)

expand three_way_compare for T in i8, i16, i32, i64 for R in i8, i32 for (OP, LESS) in (ucmp, ult), (scmp, slt)
    OP[R](a: T, b) => select(icmp.LESS(a, b), -1, zext(icmp.ne(a, b)))

expand uadd_overflow for T in integers
    uadd_overflow(a: T, b) => icmp.ult(add(a, b), a)

expand usub_overflow for T in integers
    usub_overflow(a: T, b) => icmp.ult(a, b)

expand sadd_overflow for T in integers
    sadd_overflow(a: T, b) => xor(icmp.slt(add(a, b), a), icmp.slt(b, 0))

expand ssub_overflow for T in integers
    ssub_overflow(a: T, b) => xor(icmp.slt(sub(a, b), a), icmp.sgt(b, 0))

expand umul_overflow for T in i8, i16, i32, i64
    umul_overflow(a: T, b) => icmp.ne(umulh(a, b), 0)

expand smul_overflow for T in i8, i16, i32, i64
    smul_overflow(a: T, b) => icmp.ne(smulh(a, b), ashr(mul(a, b), {T.bits - 1}))

expand uadd_sat on !packed for T in integers
    uadd_sat(a: T, b) => add(umin(a, xor(b, -1)), b)

expand usub_sat on !packed for T in integers
    usub_sat(a: T, b) => sub(umax(a, b), b)

expand signed_sat_narrow on !packed for T in narrow for OP in add, sub
    s{OP}_sat(a: T, b)
 => let exact = OP(sext[i32](a), sext(b))
    trunc(smax(smin(exact, {(1 << (T.bits - 1)) - 1}), {-(1 << (T.bits - 1))}))

expand signed_sat on amdgpu for T in i32, i64 for OP in add, sub
    s{OP}_sat(a: T, b)
 => let limit = xor(ashr(a, {T.bits - 1}), {(1 << (T.bits - 1)) - 1})
    select(s{OP}_overflow(a, b), limit, OP(a, b))

// Shifting by one first keeps the other amount below the width when this one is zero.
expand fshl_by_shifts for T in i8, i16, i64
    fshl(high: T, low, amount)
 => let left = and(amount, {T.bits - 1})
    or(shl(high, left), lshr(lshr(low, 1), xor(left, {T.bits - 1})))

expand fshr_by_shifts for T in i8, i16, i64
    fshr(high: T, low, amount)
 => let right = and(amount, {T.bits - 1})
    or(shl(shl(high, 1), xor(right, {T.bits - 1})), lshr(low, right))

expand fshl_by_constant on amdgpu
    fshl(high: i32, low, #AMOUNT) if AMOUNT & 31 != 0 => fshr(high, low, {-AMOUNT & 31})

expand fshl_by_fshr on amdgpu
    fshl(high: i32, low, amount) => fshr(lshr(high, 1), fshr(high, low, 1), xor(amount, -1))

expand reverse_by_halves on !x86 for OP in bswap, bitreverse
    OP(a: i64) => or(shl(zext(OP(trunc[i32](a))), 32), zext(OP(trunc[i32](lshr(a, 32)))))

/// A negative factor is its unsigned reading less 2^64, which takes the other factor off the upper half.
expand smulh_i64 on amdgpu
    smulh(a: i64, b) => sub(sub(umulh(a, b), and(ashr(a, 63), b)), and(ashr(b, 63), a))

expand shift_of_truth_value for OP in shl, lshr, ashr
    OP(a: i1, amount) => a

/// Long multiplication on 32-bit digits. No partial sum passes 64 bits.
expand umulh_i64 on amdgpu
    umulh(a: i64, b)
 => let a0 = zext[i64](trunc[i32](a))
    let a1 = zext[i64](trunc[i32](lshr(a, 32)))
    let b0 = zext[i64](trunc[i32](b))
    let b1 = zext[i64](trunc[i32](lshr(b, 32)))
    let first = add(mul(a1, b0), lshr(mul(a0, b0), 32))
    let second = add(mul(a0, b1), and(first, 0xffff_ffff))
    add(add(mul(a1, b1), lshr(first, 32)), lshr(second, 32))
