// Truth values without AVX-512, where each is all the bits of a lane. `x86.mask` marks such a lane, and its users
// look through it. K is the extension that gives lanes of a size mask registers.
truelow 1

// LLVM's comparisons are quiet.
expand x86_predicate on x86 for T in floats
    for (P, NUMBER) in (oeq, 0), (uno, 3), (une, 4), (ord, 7), (ueq, 8), (one, 12), (olt, 17), (ole, 18), (uge, 21),
                       (ugt, 22), (ult, 25), (ule, 26), (oge, 29), (ogt, 30)
    fcmp.P(a: T, b) => x86.compare(a, b, NUMBER)

expand x86_sign on x86 for T in lanes
    x86.sign(a: T) => icmp.slt(a, 0)

expand x86_sign_of_float on x86 for (T, I) in (f32, i32), (f64, i64)
    x86.sign(a: T) => icmp.slt(bitcast[I](a), 0)

expand x86_float_mask on x86, packed, !avx512f for (T, I) in (f32, i32), (f64, i64)
    x86.compare(a: T, b, predicate) => x86.mask(x86.cmp[I](a, b, predicate))

combine x86_one_float_mask on x86, !packed for (T, I) in (f32, i32), (f64, i64)
    sext[I](x86.compare(a: T, b, predicate)) => x86.cmp(a, b, predicate)

expand x86_equal on x86, packed, !K for (T, K) in (i8, avx512bw), (i16, avx512bw), (i32, avx512f), (i64, avx512f)
    icmp.eq(a: T, b) => x86.mask(x86.cmpeq(a, b))

expand x86_greater on x86, packed, !K for (T, K) in (i8, avx512bw), (i16, avx512bw), (i32, avx512f), (i64, avx512f)
    for (P, X, Y) in (sgt, a, b), (slt, b, a)
    icmp.P(a: T, b) => x86.mask(x86.cmpgt(X, Y))

expand x86_any_relation on x86, packed, xop, !avx512f for T in lanes for P in ne, sle, sge, ult, ule, ugt, uge
    icmp.P(a: T, b) => x86.mask(x86.all_{P}(a, b))

expand x86_unsigned_by_extreme on x86, packed, !K for (T, K) in (i8, avx512bw), (i16, avx512bw), (i32, avx512f)
    for (P, EXTREME) in (ule, umin), (uge, umax)
    icmp.P(a: T, b) => x86.mask(x86.cmpeq(EXTREME(a, b), a))

expand x86_unsigned_by_constant on x86, packed, !K for (T, K) in (i8, avx512bw), (i16, avx512bw), (i32, avx512f)
    for (P, EXTREME, EDGE, STEP) in (ult, umin, 0, -), (ugt, umax, 1, +)
    icmp.P(a: T, #C) if C != -EDGE => x86.mask(x86.cmpeq(EXTREME(a, {C STEP 1}), a))

expand x86_unsigned_by_bias on x86, packed, !avx512f for (P, X, Y) in (ugt, a, b), (ult, b, a)
    icmp.P(a: i64, b) => x86.mask(x86.cmpgt(xor(X, {1 << 63}), xor(Y, {1 << 63})))

expand x86_opposite_relation on x86, packed, !K
    for (T, K, P, OPPOSITE) in (i8, avx512bw, ult, uge), (i8, avx512bw, ugt, ule), (i16, avx512bw, ult, uge),
        (i16, avx512bw, ugt, ule), (i32, avx512f, ult, uge), (i32, avx512f, ugt, ule), (i64, avx512f, ule, ugt),
        (i64, avx512f, uge, ult)
    icmp.P(a: T, b) => xor(icmp.OPPOSITE(a, b), true)

expand x86_opposite_signed_relation on x86, packed, !K
    for (T, K) in (i8, avx512bw), (i16, avx512bw), (i32, avx512f), (i64, avx512f)
    for (P, OPPOSITE) in (ne, eq), (sle, sgt), (sge, slt)
    icmp.P(a: T, b) => xor(icmp.OPPOSITE(a, b), true)

expand x86_lowest_bit on x86, packed, !K for (T, K) in (i8, avx512bw), (i16, avx512bw), (i32, avx512f), (i64, avx512f)
    trunc[i1](a: T) => icmp.slt(shl(a, {T.bits - 1}), 0)

combine x86_mask_as_lane on x86 for T in lanes
    sext[T](x86.mask(m: T)) => m

combine x86_mask_resized on x86
    for (RESIZE, T, R) in (sext, i8, i16), (sext, i8, i32), (sext, i8, i64), (sext, i16, i32), (sext, i16, i64),
        (sext, i32, i64), (trunc, i16, i8), (trunc, i32, i8), (trunc, i64, i8), (trunc, i32, i16), (trunc, i64, i16),
        (trunc, i64, i32)
    sext[R](x86.mask(m: T)) => RESIZE(m)

combine x86_mask_logic on x86 for T in lanes for OP in and, or, xor
    OP(x86.mask(m: T), other) => x86.mask(OP(m, sext(other)))

combine x86_mask_choice on x86 for T in lanes
    select(x86.mask(m: T), a: i1, b) => x86.mask(x86.blend(m, sext[T](a), sext(b)))

// Truth values that were shuffled, or taken from an integer, are single bits.

expand x86_bit_logic on x86, packed, !avx512f for OP in and, or, xor
    OP(a: i1, b) => x86.mask(OP(sext[i8](a), sext(b)))

expand x86_bit_choice on x86, packed, !avx512f
    select(condition, a: i1, b) => x86.mask(x86.blend(sext[i8](condition), sext[i8](a), sext(b)))

expand x86_truth_as_number on x86, packed for T in lanes
    zext[T](a: i1) => and(sext(a), 1)

expand x86_choice_by_blend on x86, packed, !K
    for (T, K) in (i8, avx512bw), (i16, avx512bw), (i32, avx512f), (i64, avx512f)
    select(condition, a: T, b) => x86.blend(sext[T](condition), a, b)

expand x86_float_choice_by_blend on x86, !avx512f for (T, I) in (f32, i32), (f64, i64)
    select(condition, a: T, b) => x86.blend(sext[I](condition), a, b)

combine x86_blend_by_sign on x86
    for (I, T) in (i8, i8), (i32, i32), (i32, f32), (i64, i64), (i64, f64)
    x86.blend(x86.cmpgt(0, m: I), a: T, b) => x86.blend(m, a, b)

combine x86_blend_by_clear_sign on x86
    for (I, T) in (i8, i8), (i32, i32), (i32, f32), (i64, i64), (i64, f64)
    x86.blend(x86.cmpgt(m: I, -1), a: T, b) => x86.blend(m, b, a)

combine x86_blend_inverted on x86
    for (I, T) in (i8, i8), (i16, i16), (i32, i32), (i32, f32), (i64, i64), (i64, f64)
    x86.blend(xor(m: I, -1), a: T, b) => x86.blend(m, b, a)

select x86_mask_of_sign on x86 for T in lanes
    x86.mask(x86.cmpgt(0, a: T)) => part[i1](a, T.bits - 1)

select x86_mask on x86 for T in lanes
    x86.mask(m: T) => part[i1](m, T.bits - 1)

select x86_blend_with_zero on x86, packed for T in lanes for (X, Y, KEEP) in (a, 0, vpand), (0, a, vpandn)
    x86.blend[T](m: T, X, Y) if known(fits_signed(m, 1)) => KEEP[T](m, a)

select x86_blend_with_float_zero on x86 for (I, T) in (i32, f32), (i64, f64)
    for (X, Y, KEEP) in (a, 0.0, vandps), (0.0, a, vandnps)
    x86.blend[T](m: I, X, Y) if known(fits_signed(m, 1)) => KEEP[I](m, a)

select x86_blend_with_ones on x86, packed for T in lanes
    x86.blend(m: T, -1, b: T) if known(fits_signed(m, 1)) => vpor[T](m, b)

select x86_blend on x86
    for (I, T, BLEND) in (i8, i8, vpblendvb), (i16, i16, vpblendvb), (i32, i32, vblendvps), (i32, f32, vblendvps),
                         (i64, i64, vblendvpd), (i64, f64, vblendvpd)
    x86.blend(m: I, a: T, b) => BLEND[I](b, a, m)

select x86_compare_lanes on x86 for NAME in cmpeq, cmpgt for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.NAME(a: T, b) => vp{NAME}{S}(a, b)

select x86_compare_any on x86 for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    for (P, U, NUMBER) in (ne, "", 5), (sle, "", 1), (sge, "", 3), (ult, u, 0), (ule, u, 1), (ugt, u, 2), (uge, u, 3)
    x86.all_{P}(a: T, b) => vpcom{U}{S}(a, b, NUMBER)

select x86_compare_floats on x86 for (X, T, I) in (s, f32, i32), (d, f64, i64)
    x86.cmp[I](a: T, b, #P) => vcmpp{X}_vex(a, b, {P[0..8] & 31})

select x86_compare_floats_legacy on x86 for (X, T, I) in (s, f32, i32), (d, f64, i64)
    x86.cmp[I](a: T, b, #P) if !P[3] => vcmpp{X}(a, b, {P[0..8] & 7})

select x86_compare_floats_swapped on x86 for (X, T, I) in (s, f32, i32), (d, f64, i64)
    x86.cmp[I](a: T, b, #P) if P[3] && P[0] != P[1] => vcmpp{X}(b, a, {~P[0..8] & 7})

// What is left holds always or never, or is two of the first eight together.
select x86_compare_floats_twice on x86 for (X, T, I) in (s, f32, i32), (d, f64, i64)
    for (NUMBER, JOIN, FIRST, SECOND) in (8, vorps, 0, 3), (11, vandps, 3, 7), (12, vandps, 4, 7), (15, vorps, 3, 7)
    x86.cmp[I](a: T, b, #P) if P & 15 == NUMBER => JOIN[I](vcmpp{X}(a, b, FIRST), vcmpp{X}(a, b, SECOND))
