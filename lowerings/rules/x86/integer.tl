// Integer arithmetic and logic on several lanes. What has no rule here is done a lane at a time, by `scalar.tl`.
truelow 1

select x86_and_not on x86, packed for T in lanes
    and(xor(a: T, -1), b) => vpandn[T](a, b)

select x86_choose_bits on x86, packed for T in lanes
    or(and(a: T, m), and(b, xor(m, -1))) => vpternlog[T](m, a, b, 0xca)

select x86_choose_bits_xop on x86, packed for T in lanes
    or(and(a: T, m), and(b, xor(m, -1))) => vpcmov[T](a, b, m)

select x86_ternary_logic on x86, packed for T in lanes
    for (OUTER, THEN) in (and, &), (or, |), (xor, ^) for (INNER, FIRST) in (and, &), (or, |), (xor, ^)
    OUTER(inner @ INNER(a: T, b), c) prefer one_use(inner) => vpternlog[T](a, b, c, {(0xf0 FIRST 0xcc) THEN 0xaa})

select x86_ternary_table on x86 for T in i32, i64
    x86.pternlog(a: T, b, c, #TABLE) if TABLE <u 256 => vpternlog[T](a, b, c, {TABLE[0..8]})

select x86_logic on x86, packed for T in lanes for OP in and, or, xor
    OP(a: T, b) => vp{OP}[T](a, b)

select x86_sum on x86, packed for OP in add, sub for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    OP(a: T, b) => vp{OP}{S}(a, b)

select x86_saturating on x86, packed for OP in add, sub for (SIGN, KIND) in (s, s), (u, us) for (S, T) in (b, i8), (w, i16)
    {SIGN}{OP}_sat(a: T, b) => vp{OP}{KIND}{S}(a, b)

expand x86_unsigned_saturating_sum on x86, packed for T in i32, i64
    uadd_sat(a: T, b) => add(umin(a, xor(b, -1)), b)

expand x86_unsigned_saturating_difference on x86, packed for T in i32, i64
    usub_sat(a: T, b) => sub(umax(a, b), b)

/// A sum overflows if its sign is that of neither operand.
expand x86_signed_saturating on x86 for T in i32, i64 for (OP, OTHER) in (add, wrapped), (sub, a)
    s{OP}_sat(a: T, b)
 => let wrapped = OP(a, b)
    let limit = xor(ashr(a, {T.bits - 1}), {(1 << (T.bits - 1)) - 1})
    select(icmp.slt(and(xor(a, wrapped), xor(b, OTHER)), 0), limit, wrapped)

expand x86_extreme_by_choice on x86, packed, !avx512f for (OP, WINS) in (umin, ult), (umax, ugt), (smin, slt), (smax, sgt)
    OP(a: i64, b) => select(icmp.WINS(a, b), a, b)

select x86_extreme on x86, packed for SIGN in u, s for NAME in min, max
    for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    {SIGN}{NAME}(a: T, b) => vp{NAME}{SIGN}{S}(a, b)

select x86_absolute on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    abs(a: T, least_is_poison) => vpabs{S}(a)

select x86_absolute_by_blend on x86, packed
    abs(a: i64, least_is_poison) => vblendvpd(a, vpsubq(0, a), a)

select x86_distance on x86 for (S, T) in (b, i8), (w, i16)
    x86.absdiff(a: T, b) => vpsub{S}(vpmaxu{S}(a, b), vpminu{S}(a, b))

select x86_lane_pair on x86
    for (OP, NAME, T) in (pavg, pavgb, i8), (pavg, pavgw, i16), (psign, psignb, i8), (psign, psignw, i16),
        (psign, psignd, i32), (pmulhrs, pmulhrsw, i16), (mulu, pmuludq, i64), (muls, pmuldq, i64)
    x86.OP(a: T, b) => v{NAME}(a, b)

select x86_multiply on x86, packed for (S, T) in (w, i16), (d, i32), (q, i64)
    mul(a: T, b) => vpmull{S}(a, b)

select x86_multiply_bytes on x86, packed, ssse3
    mul(a: i8, b) => part[i8](vpmullw(widen[i16](a), widen[i16](b)), 0)

select x86_multiply_long on x86, packed
    mul(a: i64, b)
 => let crossed = vpaddq(vpmuludq(vpsrlq(a, 32), b), vpmuludq(a, vpsrlq(b, 32)))
    vpaddq(vpmuludq(a, b), vpsllq(crossed, 32))

select x86_high_product on x86, packed for (OP, NAME) in (umulh, uw), (smulh, w)
    OP(a: i16, b) => vpmulh{NAME}(a, b)

expand x86_high_product_widened on x86, packed for (OP, EXTEND) in (umulh, zext), (smulh, sext)
    OP(a: i8, b) => trunc(lshr(mul(EXTEND[i16](a), EXTEND(b)), 8))

select x86_high_product_of_words on x86, packed for (OP, NAME) in (umulh, udq), (smulh, dq)
    OP(a: i32, b) => part[i32](vpmul{NAME}(widen[i64](a), widen[i64](b)), 1)

select x86_sum_of_products on x86 for NAME in pmaddwd, pmaddubsw
    x86.NAME(a0, b0, a1, b1) => v{NAME}(pair(a0, a1), pair(b0, b1))

select x86_multiply_52 on x86 for PART in l, h
    x86.madd52{PART}(sum, a, b) => vpmadd52{PART}uq(sum, a, b)

// Changes of width.

select x86_sign_extension on x86, packed
    for (S, T, R) in (bw, i8, i16), (bd, i8, i32), (bq, i8, i64), (wd, i16, i32), (wq, i16, i64), (dq, i32, i64)
    sext[R](a: T) => vpmovsx{S}(a)

select x86_zero_extension on x86, packed, avx512f
    for (S, T, R) in (bw, i8, i16), (bd, i8, i32), (bq, i8, i64), (wd, i16, i32), (wq, i16, i64), (dq, i32, i64)
    zext[R](a: T) => vpmovzx{S}(a)

select x86_packing on x86 for NAME in packsswb, packuswb, packssdw, packusdw
    x86.NAME(a) => v{NAME}(a)

select x86_narrowing on x86 for NAME in pmov, pmovs, pmovus
    for (S, T, R) in (wb, i16, i8), (db, i32, i8), (qb, i64, i8), (dw, i32, i16), (qw, i64, i16), (qd, i64, i32)
    x86.NAME[R](a: T) => v{NAME}{S}(a)

select x86_truncation on x86, packed
    for (S, T, R) in (wb, i16, i8), (db, i32, i8), (qb, i64, i8), (dw, i32, i16), (qw, i64, i16), (qd, i64, i32)
    trunc[R](a: T) => vpmov{S}(a)

select x86_truncation_by_pack on x86, packed for (KIND, SIGN) in (signed, ss), (unsigned, us)
    for (S, T, R) in (wb, i16, i8), (dw, i32, i16)
    trunc[R](a: T) if known(fits_{KIND}(a, R.bits)) => vpack{SIGN}{S}(a)

select x86_truncation_by_two_packs on x86, packed for (KIND, SIGN) in (signed, ss), (unsigned, us)
    trunc[i8](a: i32) if known(fits_{KIND}(a, 8)) => vpack{SIGN}wb(vpackssdw(a))
