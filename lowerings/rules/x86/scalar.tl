// General registers. A rule here that is given several lanes does them one at a time.
truelow 1

// What takes no instruction of its own.

select x86_freeze on x86 for T in i1, i2, i3, i4, integers, i128, f16, bf16, floats
    freeze(a: T) => a

select x86_bitcast on x86
    for (T, R) in (i16, f16), (f16, i16), (i16, bf16), (bf16, i16), (i32, f32), (f32, i32), (i64, f64), (f64, i64)
    bitcast[R](a: T) => a

select x86_join on x86 for (T, R) in (i8, i16), (i16, i32), (f16, i32), (i32, i64), (f32, i64), (i64, i128), (f64, i128)
    join[R](low: T, high) => pair(low, high)

select x86_upper_half on x86 for SHIFT in lshr, ashr for (T, R) in (i32, i16), (i64, i32), (i128, i64)
    trunc[R](SHIFT(a: T, {R.bits})) => part[R](a, 1)

select x86_lower_part on x86
    for (T, R) in (i16, i8), (i24, i8), (i32, i8), (i64, i8), (i128, i8), (i24, i16), (i32, i16), (i64, i16),
        (i128, i16), (i32, i24), (i64, i24), (i64, i32), (i128, i32), (i128, i64), (i32, i2), (i32, i3), (i32, i4),
        (i8, i1), (i16, i1), (i24, i1), (i32, i1), (i64, i1)
    trunc[R](a: T) => part[R](a, 0)

select x86_with_zeros on x86
    for (T, R) in (i8, i16), (i8, i24), (i8, i32), (i8, i64), (i16, i24), (i16, i32), (i16, i64), (i24, i32),
        (i24, i64), (i32, i64), (i8, i128), (i16, i128), (i32, i128), (i64, i128)
    zext[R](a: T) => pair(a, 0)

select x86_with_spare_bits on x86 for T in i2, i3, i4
    with_spare_bits(a: T) => widen(a)

// Comparisons, and what uses them.

select x86_choice_by_comparison on x86 for (S, T) in (l, i32), (q, i64) for (MOVE, R) in (l, i32), (q, i64)
    for (P, CC) in (eq, e), (ne, ne), (ult, b), (ule, be), (ugt, a), (uge, ae), (slt, l), (sle, le), (sgt, g), (sge, ge)
    select(icmp.P(a: T, b), x: R, y) => cmov{CC}{MOVE}(y, x, cmp{S}(a, b))

select x86_choice_by_floats on x86 for (X, T) in (s, f32), (d, f64) for (MOVE, R) in (l, i32), (q, i64)
    for (NUMBER, CC, A, B) in (3, p, a, b), (7, np, a, b), (8, e, a, b), (12, ne, a, b), (17, a, b, a), (18, ae, b, a),
        (21, be, b, a), (22, b, b, a), (25, b, a, b), (26, be, a, b), (29, ae, a, b), (30, a, a, b)
    select(x86.compare(a: T, b, NUMBER), x: R, y) => cmov{CC}{MOVE}(y, x, vucomis{X}(A, B))

select x86_choice on x86 for (MOVE, R) in (l, i32), (q, i64)
    select(condition, x: R, y) => cmovne{MOVE}(y, x, testb(widen(condition), 1))

select x86_both on x86
    select(condition, a: i1, false) => part[i1](andl(widen(condition), widen(a)), 0)

select x86_either on x86
    select(condition, true, b) => part[i1](orl(widen(condition), widen(b)), 0)

select x86_narrow_choice on x86 for T in i1, narrow
    select(condition, x: T, y) => part[T](cmovnel(widen(y), widen(x), testb(widen(condition), 1)), 0)

select x86_comparison_as_number on x86, !packed for (S, T) in (l, i32), (q, i64) for R in i32, i64
    for (P, CC) in (eq, e), (ne, ne), (ult, b), (ugt, a), (slt, l), (sgt, g)
    zext[R](icmp.P(a: T, b)) => pair(set{CC}(cmp{S}(a, b)), 0)

select x86_comparison on x86 for (S, T) in (l, i32), (q, i64)
    for (P, CC) in (eq, e), (ne, ne), (ult, b), (ule, be), (ugt, a), (uge, ae), (slt, l), (sle, le), (sgt, g), (sge, ge)
    icmp.P(a: T, b) => part[i1](set{CC}(cmp{S}(a, b)), 0)

select x86_quiet_float_comparison on x86 for (X, T) in (s, f32), (d, f64)
    for (NUMBER, CC, A, B) in (3, p, a, b), (7, np, a, b), (8, e, a, b), (12, ne, a, b), (17, a, b, a), (18, ae, b, a),
        (21, be, b, a), (22, b, b, a), (25, b, a, b), (26, be, a, b), (29, ae, a, b), (30, a, a, b)
    x86.compare(a: T, b, NUMBER) => part[i1](set{CC}(vucomis{X}(A, B)), 0)

select x86_signalling_float_comparison on x86 for (X, T) in (s, f32), (d, f64)
    for (NUMBER, CC, A, B) in (1, a, b, a), (2, ae, b, a), (9, b, a, b), (10, be, a, b), (13, ae, a, b), (14, a, a, b)
    x86.compare(a: T, b, NUMBER) => part[i1](set{CC}(vcomis{X}(A, B)), 0)

select x86_float_comparison_in_lane on x86 for (X, T) in (s, f32), (d, f64)
    x86.compare(a: T, b, #P) if !P[3] => part[i1](vcmpp{X}(a, b, {P[0..8] & 7}), 0)

select x86_float_comparison_in_vex_lane on x86 for (X, T) in (s, f32), (d, f64)
    x86.compare(a: T, b, #P) => part[i1](vcmpp{X}_vex(a, b, {P[0..8] & 31}), 0)

select x86_truth_as_word on x86 for R in words
    zext[R](a: i1) => part[R](andl(widen(a), 1), 0)

select x86_truth_as_long on x86
    zext[i64](a: i1) => pair(andl(widen(a), 1), 0)

select x86_truth_in_lanes on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    sext[T](a: i1) => vpsub{S}(0, vpand[T](widen(a), 1))

select x86_truth_in_all_bits on x86 for R in words
    sext[R](a: i1) => part[R](negl(andl(widen(a), 1)), 0)

select x86_truth_in_all_of_long on x86
    sext[i64](a: i1) => negq(andq(widen(a), 1))

select x86_scalar_extreme on x86 for (S, T) in (l, i32), (q, i64) for (OP, CC) in (umin, b), (umax, a), (smin, l), (smax, g)
    OP(a: T, b) => cmov{CC}{S}(b, a, cmp{S}(a, b))

select x86_scalar_absolute on x86 for (S, T) in (l, i32), (q, i64)
    abs(a: T, least_is_poison) => cmovns{S}(neg{S}(a), a, test{S}(a, a))

// Arithmetic.

select x86_scalar_sign_extension on x86
    for (S, T, R) in (bl, i8, i16), (bl, i8, i24), (bl, i8, i32), (wl, i16, i24), (wl, i16, i32), (bq, i8, i64),
                     (wq, i16, i64), (lq, i32, i64)
    sext[R](a: T) => part[R](movs{S}(a), 0)

select x86_three_bytes_extended on x86 for (S, R) in (l, i32), (q, i64)
    sext[R](a: i24) => sar{S}(shl{S}(widen(a), {R.bits - 24}), {R.bits - 24})

select x86_long_extended on x86
    sext[i128](a: i64) => pair(a, sarq(a, 63))

select x86_scalar_and_not on x86 for (S, T) in (l, i32), (q, i64)
    and(xor(a: T, -1), b) => andn{S}(a, b)

select x86_scalar_not on x86 for (S, T) in (l, i32), (q, i64)
    xor(a: T, -1) => not{S}(a)

select x86_scalar_negation on x86 for (S, T) in (l, i32), (q, i64)
    sub(0, a: T) => neg{S}(a)

select x86_scaled_sum on x86
    add(base: i64, shl(index, #SHIFT)) if SHIFT <u 4 => leaq(base, index, {SHIFT[0..8]}, 0)

select x86_scalar_arithmetic on x86 for (S, T) in (l, i32), (q, i64)
    for (OP, NAME) in (add, add), (sub, sub), (mul, imul), (and, and), (or, or), (xor, xor)
    OP(a: T, b) => {NAME}{S}(a, b)

select x86_narrow_arithmetic_by_constant on x86 for T in narrow
    for (OP, NAME) in (add, add), (mul, imul), (and, and), (or, or), (xor, xor)
    OP(a: T, #C) => part[T]({NAME}l(widen(a), {sign_extend(C, i32)}), 0)

select x86_narrow_arithmetic on x86 for T in narrow
    for (OP, NAME) in (add, add), (sub, sub), (mul, imul), (and, and), (or, or), (xor, xor)
    OP(a: T, b) => part[T]({NAME}l(widen(a), widen(b)), 0)

select x86_truth_negation on x86
    xor(a: i1, true) => part[i1](notl(widen(a)), 0)

select x86_truth_logic on x86 for OP in and, or, xor
    OP(a: i1, b) => part[i1]({OP}l(widen(a), widen(b)), 0)

select x86_wide_logic on x86 for OP in and, or, xor for W in i128, i256
    OP(a: W, b) => vp{OP}[W](a, b)

select x86_scalar_high_product on x86 for (S, T) in (l, i32), (q, i64) for (OP, NAME) in (umulh, mul), (smulh, imul)
    OP(a: T, b)
 => let (low, high) = {NAME}{S}_wide(a, b)
    high

select x86_unsigned_division on x86 for (S, T) in (l, i32), (q, i64) for (OP, WANTED) in (udiv, whole), (urem, rest)
    OP(a: T, b)
 => let (whole, rest) = div{S}(a, 0, b)
    WANTED

select x86_signed_division on x86 for (S, T) in (l, i32), (q, i64) for (OP, WANTED) in (sdiv, whole), (srem, rest)
    OP(a: T, b)
 => let (whole, rest) = idiv{S}(a, sar{S}(a, {T.bits - 1}), b)
    WANTED

// Shifts and bits.

select x86_scalar_shift_by_constant on x86 for (S, T) in (l, i32), (q, i64)
    for (OP, NAME) in (shl, shl), (lshr, shr), (ashr, sar)
    OP(a: T, #COUNT) => {NAME}{S}(a, {COUNT[0..8]})

select x86_scalar_shift on x86 for (S, T) in (l, i32), (q, i64) for (OP, NAME) in (shl, shl), (lshr, shr), (ashr, sar)
    OP(a: T, count) => {NAME}x{S}(a, count)

select x86_scalar_shift_by_cl on x86 for (S, T) in (l, i32), (q, i64)
    for (OP, NAME) in (shl, shl), (lshr, shr), (ashr, sar)
    OP(a: T, count) => {NAME}{S}_cl(a, part[i8](count, 0))

select x86_narrow_shift_by_constant on x86 for T in narrow
    shl(a: T, #COUNT) => part[T](shll(widen(a), {COUNT[0..8]}), 0)

select x86_narrow_shift on x86 for T in narrow
    shl(a: T, count) => part[T](shll_cl(widen(a), part[i8](count, 0)), 0)

select x86_scalar_rotation_by_constant on x86 for (S, T) in (l, i32), (q, i64)
    x86.rotl(a: T, #COUNT) => rol{S}(a, {COUNT[0..8] & (T.bits - 1)})

select x86_scalar_rotation_right on x86 for (S, T) in (l, i32), (q, i64)
    x86.rotl(a: T, sub(0, count)) => ror{S}_cl(a, part[i8](count, 0))

select x86_scalar_rotation on x86 for (S, T) in (l, i32), (q, i64)
    x86.rotl(a: T, count) => rol{S}_cl(a, part[i8](count, 0))

select x86_scalar_popcount on x86 for (S, T) in (l, i32), (q, i64)
    ctpop(a: T) => popcnt{S}(a)

select x86_scalar_zeros on x86 for (S, T) in (l, i32), (q, i64) for (OP, NAME) in (ctlz, lzcnt), (cttz, tzcnt)
    OP(a: T, zero_is_poison) => {NAME}{S}(a)

select x86_leading_zeros_by_scan on x86
    ctlz(a: i64, zero_is_poison) => cmoveq(xorq(bsrq(a), 63), 64, testq(a, a))

select x86_leading_zeros_of_word_by_scan on x86
    ctlz(a: i32, zero_is_poison) => cmovel(xorl(part[i32](bsrq(pair(a, 0)), 0), 31), 32, testl(a, a))

select x86_trailing_zeros_by_scan on x86
    cttz(a: i64, zero_is_poison) => cmoveq(bsfq(a), 64, testq(a, a))

select x86_trailing_zeros_of_word_by_scan on x86
    cttz(a: i32, zero_is_poison) => part[i32](bsfq(pair(a, 1)), 0)

select x86_scalar_byte_swap on x86 for (S, T) in (l, i32), (q, i64)
    bswap(a: T) => bswap{S}(a)

select x86_scalar_short_byte_swap on x86
    bswap(a: i16) => part[i16](bswapl(widen(a)), 1)
