// Integer arithmetic, logic, comparisons and selects. A narrow value is in a 32-bit register, with arbitrary spare
// bits.
truelow 1

select mad_wide on nvptx for (EXTEND, S) in (zext, u), (sext, s)
    add(product @ mul(EXTEND[i64](a: i32), EXTEND(b: i32)), c) prefer one_use(product) => ptx.mad_wide_{S}32(a, b, c)

/// An array's element.
select mad_wide_by_shift on nvptx for (EXTEND, S) in (zext, u), (sext, s)
    add(scaled @ shl(EXTEND[i64](index: i32), #SHIFT), base) if SHIFT <u 31 prefer one_use(scaled)
 => ptx.mad_wide_{S}32(index, {1 << SHIFT.lo}, base)
    split SHIFT[0..5]

select mul_wide on nvptx for (EXTEND, S) in (zext, u), (sext, s)
    mul(EXTEND[i64](a: i32), EXTEND(b: i32)) => ptx.mul_wide_{S}32(a, b)

select mul_wide_by_constant on nvptx for (EXTEND, WIDEN, S) in (zext, zero_extend, u), (sext, sign_extend, s)
    mul(EXTEND[i64](a: i32), #C) if C == WIDEN(C.lo, i64) => ptx.mul_wide_{S}32(a, {C.lo})

select mul_wide_by_shift on nvptx for (EXTEND, S) in (zext, u), (sext, s)
    shl(EXTEND[i64](a: i32), #SHIFT) if SHIFT <u 31 => ptx.mul_wide_{S}32(a, {1 << SHIFT.lo})
    split SHIFT[0..5]

combine mulh_from_long_product on nvptx for (EXTEND, HIGH) in (zext, umulh), (sext, smulh) for SHIFT in lshr, ashr
    trunc[i32](SHIFT(product @ mul(EXTEND[i64](a: i32), EXTEND(b: i32)), 32)) prefer one_use(product) => HIGH(a, b)

select mad_lo on nvptx for (T, N) in (i8, 32), (i16, 32), (i32, 32), (i64, 64)
    add(product @ mul(a: T, b), c) prefer one_use(product) => ptx.mad_lo_s{N}(a, b, c)

select ptx_arithmetic on nvptx for (T, N) in (i8, 32), (i16, 32), (i24, 32), (i32, 32), (i64, 64)
    for (OP, NAME) in (add, add_s), (sub, sub_s), (mul, mul_lo_s), (and, and_b), (or, or_b), (xor, xor_b)
    OP(a: T, b) => ptx.{NAME}{N}(a, b)

select ptx_whole_register on nvptx for (T, N) in (i32, 32), (i64, 64)
    for (OP, NAME) in (umulh, mul_hi_u), (smulh, mul_hi_s), (udiv, div_u), (sdiv, div_s), (urem, rem_u),
                      (umin, min_u), (umax, max_u), (smin, min_s), (smax, max_s)
    OP(a: T, b) => ptx.{NAME}{N}(a, b)

select ptx_abs on nvptx for (T, N) in (i32, 32), (i64, 64)
    abs(a: T, least_is_poison) => ptx.abs_s{N}(a)

select ptx_signed_sat on nvptx for OP in add, sub
    s{OP}_sat(a: i32, b) => ptx.{OP}_sat_s32(a, b)

expand signed_sat_i64 on nvptx for OP in add, sub
    s{OP}_sat(a: i64, b) => select(s{OP}_overflow(a, b), xor(ashr(a, 63), {(1 << 63) - 1}), OP(a, b))

select ptx_shift on nvptx for (OP, NAME) in (shl, shl_b32), (lshr, shr_u32), (ashr, shr_s32)
    OP(a: i32, amount) => ptx.NAME(a, amount)

select ptx_shift_i64 on nvptx for (OP, NAME) in (shl, shl_b64), (lshr, shr_u64), (ashr, shr_s64)
    OP(a: i64, amount) => ptx.NAME(a, amount.lo)

/// The instruction reads all 32 bits of the amount, spare ones included.
expand promote_shl on nvptx for T in narrow
    shl(a: T, amount) => trunc(shl(with_spare_bits(a), zext(amount)))

select narrow_in_word on nvptx for T in narrow
    with_spare_bits(a: T) => a

select logic_on_predicates on nvptx for OP in and, or, xor
    OP(a: i1, b) => ptx.{OP}_pred(a, b)

select setp on nvptx for (T, N) in (i32, 32), (i64, 64)
    for (P, NAME) in (eq, eq_b), (ne, ne_b), (ult, lt_u), (ule, le_u), (ugt, gt_u), (uge, ge_u),
                     (slt, lt_s), (sle, le_s), (sgt, gt_s), (sge, ge_s)
    icmp.P(a: T, b) => ptx.setp_{NAME}{N}(a, b)

select selp on nvptx
    for (T, N) in (i8, 32), (i16, 32), (i24, 32), (i32, 32), (i64, 64), (f16, 16), (bf16, 16), (f32, 32), (f64, 64)
    select(condition, a: T, b) => ptx.selp_b{N}(a, b, condition)

select predicate_select_as_and on nvptx
    select(condition, a: i1, false) => ptx.and_pred(condition, a)

select predicate_select_as_or on nvptx
    select(condition, true, b: i1) => ptx.or_pred(condition, b)

select predicate_select on nvptx
    select(condition, a: i1, b) => ptx.or_pred(ptx.and_pred(condition, a), ptx.and_pred(ptx.not_pred(condition), b))

select lowest_bit on nvptx for T in words
    trunc[i1](a: T) => ptx.setp_ne_b32(ptx.and_b32(a, 1), 0)

select lowest_bit_of_i64 on nvptx
    trunc[i1](a: i64) => ptx.setp_ne_b64(ptx.and_b64(a, 1), 0)

select extend_predicate on nvptx for (R, N) in (i8, 32), (i16, 32), (i24, 32), (i32, 32), (i64, 64)
    for (EXTEND, ONES) in (zext, false), (sext, true)
    EXTEND[R](a: i1) => ptx.selp_b{N}({if ONES then -1 else 1}, 0, a)

select extend_by_cvt on nvptx for (EXTEND, S) in (zext, u), (sext, s)
    for (T, R, M, N) in (i8, i16, 8, 32), (i8, i24, 8, 32), (i8, i32, 8, 32), (i16, i24, 16, 32), (i16, i32, 16, 32),
                        (i8, i64, 8, 64), (i16, i64, 16, 64), (i32, i64, 32, 64)
    EXTEND[R](a: T) => ptx.cvt_{S}{N}_{S}{M}(a)

select extend_i24 on nvptx for (EXTEND, S) in (zext, u), (sext, s)
    EXTEND[i32](a: i24) => ptx.bfe_{S}32(a, 0, 24)

expand extend_i24_to_i64 on nvptx for EXTEND in zext, sext
    EXTEND[i64](a: i24) => EXTEND(EXTEND[i32](a))

combine replace on nvptx for T in i16, f16, bf16
    replace(old: T, new) => new
