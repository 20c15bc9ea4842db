// What plain IR spells with several operations and x86 does in one. These are found before anything is expanded.
truelow 1

set lanes = i8, i16, i32, i64

combine x86_average on x86, packed for (T, WIDE) in (i8, i16), (i8, i32), (i16, i32)
    trunc[T](lshr(add(add(zext[WIDE](a: T), zext(b: T)), 1), 1)) => x86.pavg(a, b)

combine x86_average_of_successor on x86, packed for (T, WIDE) in (i8, i16), (i8, i32), (i16, i32)
    trunc[T](lshr(add(add(zext[WIDE](a: T), 1), zext(b: T)), 1)) => x86.pavg(a, b)

combine x86_multiply_high on x86, packed for (EXTEND, HIGH) in (zext, umulh), (sext, smulh) for SHIFT in lshr, ashr
    trunc[i16](SHIFT(mul(EXTEND[i32](a: i16), EXTEND(b: i16)), 16)) => HIGH(a, b)

combine x86_multiply_high_rounded on x86, packed, ssse3 for SHIFT in lshr, ashr
    trunc[i16](lshr(add(SHIFT(mul(sext[i32](a: i16), sext(b: i16)), 14), 1), 1)) => x86.pmulhrs(a, b)

combine x86_multiply_add on x86, packed
    add(mul(sext[i32](a0: i16), sext(b0: i16)), mul(sext(a1: i16), sext(b1: i16))) => x86.pmaddwd(a0, b0, a1, b1)

combine x86_multiply_words on x86, packed, F for (S, KIND, F) in (u, unsigned, x86), (s, signed, sse41)
    mul(a: i64, b) if known(fits_{KIND}(a, 32)) && known(fits_{KIND}(b, 32)) => x86.mul{S}(a, b)

combine x86_multiply_masked on x86
    x86.mulu(and(a, 0xffff_ffff), b) => x86.mulu(a, b)

combine x86_multiply_extended on x86
    x86.muls(ashr(shl(a, 32), 32), b) => x86.muls(a, b)

combine x86_distance_of_widened on x86, packed for (T, WIDE) in (i8, i16), (i8, i32), (i8, i64), (i16, i32)
    abs(sub(zext[WIDE](a: T), zext(b: T)), least_is_poison) => zext(x86.absdiff(a, b))

combine x86_distance_of_extremes on x86, packed for T in i8, i16
    sub(umax(a: T, b), umin(a, b)) => x86.absdiff(a, b)

combine x86_saturated_sum on x86, packed for OP in add, sub
    for (T, WIDE, DEPTH, GREATEST) in (i8, i16, 128, 127), (i8, i32, 128, 127), (i16, i32, 32768, 32767)
    trunc[T](smin(smax(OP(sext[WIDE](a: T), sext(b: T)), -DEPTH), GREATEST)) => s{OP}_sat(a, b)

combine x86_saturated_unsigned_sum on x86, packed
    for (T, WIDE, GREATEST) in (i8, i16, 255), (i8, i32, 255), (i16, i32, 65535)
    trunc[T](umin(add(zext[WIDE](a: T), zext(b: T)), GREATEST)) => uadd_sat(a, b)

// Clamping and narrowing. Each rule takes the two bounds in either order.

fn bounds_smin(first, second, least, greatest) = first == least && second == greatest
fn bounds_smax(first, second, least, greatest) = first == greatest && second == least

combine x86_pack on x86, packed for (OUTER, INNER) in (smin, smax), (smax, smin)
    for (NAME, T, R, DEPTH, GREATEST) in (packsswb, i16, i8, 128, 127), (packuswb, i16, i8, 0, 255),
        (packssdw, i32, i16, 32768, 32767), (packusdw, i32, i16, 0, 65535)
    trunc[R](OUTER(INNER(a: T, #FIRST), #SECOND)) if bounds_{OUTER}(FIRST, SECOND, -DEPTH, GREATEST) => x86.NAME(a)

combine x86_pack_twice on x86, packed for (OUTER, INNER) in (smin, smax), (smax, smin)
    for (NAME, DEPTH, GREATEST) in (packsswb, 128, 127), (packuswb, 0, 255)
    trunc[i8](OUTER(INNER(a: i32, #FIRST), #SECOND)) if bounds_{OUTER}(FIRST, SECOND, -DEPTH, GREATEST)
 => x86.NAME(x86.packssdw(a))

combine x86_pack_of_positive on x86, packed for (NAME, T, R, GREATEST) in (packuswb, i16, i8, 255), (packusdw, i32, i16, 65535)
    trunc[R](umin(smax(a: T, 0), GREATEST)) => x86.NAME(a)

combine x86_narrow_signed on x86, packed, avx512f for (OUTER, INNER) in (smin, smax), (smax, smin) for R in i8, i16, i32
    trunc[R](OUTER(INNER(a: i64, #FIRST), #SECOND))
        if bounds_{OUTER}(FIRST, SECOND, -(1 << (R.bits - 1)), (1 << (R.bits - 1)) - 1)
 => x86.pmovs(a)

combine x86_narrow_unsigned on x86, packed, avx512f
    for (T, R) in (i32, i8), (i32, i16), (i64, i8), (i64, i16), (i64, i32)
    trunc[R](umin(a: T, {(1 << R.bits) - 1})) => x86.pmovus(a)

// The instructions give their second operand for a NaN and for two zeros, and so do these choices.

combine x86_extreme_of_ordered on x86 for T in floats for (P, NAME) in (olt, min), (ogt, max)
    select(fcmp.P(a: T, b), a, b) => x86.NAME(a, b)

combine x86_extreme_of_swapped on x86 for T in floats for (P, NAME) in (ogt, min), (olt, max)
    select(fcmp.P(b: T, a), a, b) => x86.NAME(a, b)

combine x86_extreme_of_unordered on x86 for T in floats for (P, NAME) in (uge, min), (ule, max)
    select(fcmp.P(a: T, b), b, a) => x86.NAME(a, b)

combine x86_extreme_of_unordered_swapped on x86 for T in floats for (P, NAME) in (ule, min), (uge, max)
    select(fcmp.P(b: T, a), b, a) => x86.NAME(a, b)

combine x86_rotate_left on x86 for T in lanes
    fshl(a: T, a, count) => x86.rotl(a, count)

combine x86_rotate_right on x86 for T in lanes
    fshr(a: T, a, count) => x86.rotl(a, sub(0, count))

// Only where a rotation is one instruction, since elsewhere it is expanded to these shifts.
combine x86_rotate_of_shifts on x86, packed, F
    for (T, F) in (i32, avx512f), (i64, avx512f), (i8, xop), (i16, xop), (i32, xop), (i64, xop)
    or(shl(a: T, #LEFT), lshr(a, #RIGHT)) if LEFT + RIGHT == T.bits => x86.rotl(a, LEFT)
    try LEFT = 3, RIGHT = T.bits - 3

combine x86_scalar_rotate_of_shifts on x86, !packed for T in i32, i64
    or(shl(a: T, #LEFT), lshr(a, #RIGHT)) if LEFT + RIGHT == T.bits => x86.rotl(a, LEFT)
    try LEFT = 3, RIGHT = T.bits - 3

combine x86_two_tables on x86 for T in lanes for W in i128, i256, i512
    select(icmp.eq(and(index: T, {W.bits /u T.bits}), 0),
           x86.pick[T](low: W, place @ and(index, {W.bits /u T.bits - 1})), x86.pick[T](high: W, place))
 => x86.permute2(low, high, index)

combine x86_two_float_tables on x86 for (T, R) in (i32, f32), (i64, f64) for W in i128, i256, i512
    select(icmp.eq(and(index: T, {W.bits /u T.bits}), 0),
           bitcast[R](x86.pick[T](low: W, place @ and(index, {W.bits /u T.bits - 1}))),
           bitcast(x86.pick[T](high: W, place)))
 => bitcast(x86.permute2(low, high, index))

// Neighbouring lanes.

select x86_horizontal on x86 for OP in add, sub for (S, T, W) in (w, i16, i32), (d, i32, i64)
    OP(x86.field[T](both: W, 0), x86.field(both, 1)) => vph{OP}{S}(both)

select x86_horizontal_saturated on x86 for OP in add, sub
    s{OP}_sat(x86.field[i16](both: i32, 0), x86.field(both, 1)) => vph{OP}sw(both)

select x86_horizontal_float on x86 for OP in add, sub for (X, T, W) in (s, f32, i64), (d, f64, i128)
    f{OP}(x86.field[T](both: W, 0), x86.field(both, 1)) => vh{OP}p{X}(both)

select x86_sum_of_distances on x86 for T in i16, i32, i64
    add(add(add(add(add(add(add(
        zext[T](x86.absdiff(x86.field[i8](a: i64, 0), x86.field(b: i64, 0))),
        zext(x86.absdiff(x86.field[i8](a, 1), x86.field(b, 1)))),
        zext(x86.absdiff(x86.field[i8](a, 2), x86.field(b, 2)))),
        zext(x86.absdiff(x86.field[i8](a, 3), x86.field(b, 3)))),
        zext(x86.absdiff(x86.field[i8](a, 4), x86.field(b, 4)))),
        zext(x86.absdiff(x86.field[i8](a, 5), x86.field(b, 5)))),
        zext(x86.absdiff(x86.field[i8](a, 6), x86.field(b, 6)))),
        zext(x86.absdiff(x86.field[i8](a, 7), x86.field(b, 7))))
 => part[T](vpsadbw(a, b), 0)

select x86_sum_of_bytes on x86 for T in i16, i32, i64
    add(add(add(add(add(add(add(zext[T](x86.field[i8](a: i64, 0)), zext(x86.field[i8](a, 1))),
        zext(x86.field[i8](a, 2))), zext(x86.field[i8](a, 3))), zext(x86.field[i8](a, 4))),
        zext(x86.field[i8](a, 5))), zext(x86.field[i8](a, 6))), zext(x86.field[i8](a, 7)))
 => part[T](vpsadbw(a, 0), 0)
