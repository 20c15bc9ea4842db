// Shifts and rotations of several lanes.
truelow 1

expand x86_sign_of_lanes on x86, packed, !K for (T, K) in (i8, avx512bw), (i64, avx512f)
    ashr(a: T, {T.bits - 1}) => x86.cmpgt(0, a)

/// Taking away the shifted sign bit extends it.
expand x86_long_arithmetic_shift on x86, packed, !avx512f, !xop
    ashr(a: i64, count)
 => let sign = lshr({1 << 63}, count)
    sub(xor(lshr(a, count), sign), sign)

expand x86_byte_arithmetic_shift on x86, packed, !xop
    ashr(a: i8, #COUNT) => sub(xor(lshr(a, COUNT), {0x80 >>u COUNT}), {0x80 >>u COUNT})

expand x86_byte_arithmetic_shift_by_lanes on x86, packed, !xop
    ashr(a: i8, count)
 => let sign = x86.cmpgt(0, a)
    xor(lshr(xor(a, sign), count), sign)

select x86_shift_by_constant on x86, packed for (OP, NAME) in (shl, psll), (lshr, psrl), (ashr, psra)
    for (S, T) in (w, i16), (d, i32), (q, i64)
    OP(a: T, #COUNT) => v{NAME}{S}(a, {COUNT[0..8]})

select x86_shift_by_scalar on x86, packed for (OP, NAME) in (shl, psll), (lshr, psrl), (ashr, psra)
    for (S, T) in (w, i16), (d, i32)
    OP(a: T, count) prefer uniform(count) => v{NAME}{S}_by(a, pair(count, 0))

select x86_shift_by_lanes on x86, packed for (OP, NAME) in (shl, psll), (lshr, psrl), (ashr, psra)
    for (S, T) in (w, i16), (d, i32), (q, i64)
    OP(a: T, count) => v{NAME}v{S}(a, count)

select x86_byte_shift_by_constant on x86, packed for (OP, NAME, SHIFT) in (shl, psll, <<), (lshr, psrl, >>u)
    OP(a: i8, #COUNT) => vpand(v{NAME}w_bytes(a, COUNT), {0xff SHIFT COUNT})

select x86_xop_shift_left on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    shl(a: T, count) => vpshl{S}(a, count)

select x86_xop_shift_right on x86, packed for (OP, NAME) in (lshr, vpshl), (ashr, vpsha)
    for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    OP(a: T, count) => {NAME}{S}(a, vpsub{S}(0, count))

select x86_short_shift_in_words on x86, packed for (OP, NAME) in (shl, psll), (lshr, psrl)
    OP(a: i16, count) => part[i16](v{NAME}vd(pair(a, 0), pair(count, 0)), 0)

select x86_short_arithmetic_shift_in_words on x86, packed
    ashr(a: i16, count) => vpackssdw(vpsravd(vpmovsxwd(a), pair(count, 0)))

/// Each bit of the count in turn is moved to the sign, where it chooses between a lane and that lane shifted.
select x86_byte_shift_in_steps on x86, packed for (OP, NAME, SHIFT) in (shl, psll, <<), (lshr, psrl, >>u)
    OP(a: i8, count)
 => let fours = vpsllw_bytes(count, 5)
    let twos = vpaddb(fours, fours)
    let b = vpblendvb(a, vpand(v{NAME}w_bytes(a, 4), {(0xff: i8) SHIFT 4}), fours)
    let c = vpblendvb(b, vpand(v{NAME}w_bytes(b, 2), {(0xff: i8) SHIFT 2}), twos)
    vpblendvb(c, vpand(v{NAME}w_bytes(c, 1), {(0xff: i8) SHIFT 1}), vpaddb(twos, twos))

select x86_short_shift_in_steps on x86, packed for (OP, NAME) in (shl, psll), (lshr, psrl), (ashr, psra)
    OP(a: i16, count)
 => let eights = vpmullw(count, 0x1010)
    let fours = vpaddw(eights, eights)
    let twos = vpaddw(fours, fours)
    let b = vpblendvb[i16](a, v{NAME}w(a, 8), eights)
    let c = vpblendvb[i16](b, v{NAME}w(b, 4), fours)
    let d = vpblendvb[i16](c, v{NAME}w(c, 2), twos)
    vpblendvb[i16](d, v{NAME}w(d, 1), vpaddw(twos, twos))

// The intrinsics, whose counts may be of any size.

select x86_any_shift_by_constant on x86 for NAME in psll, psrl, psra for (S, T) in (w, i16), (d, i32), (q, i64)
    x86.NAME(a: T, #COUNT: i32) => v{NAME}{S}(a, {if COUNT <u 256 then COUNT[0..8] else 255})

select x86_any_shift_by_register on x86 for NAME in psll, psrl, psra for (S, T) in (w, i16), (d, i32), (q, i64)
    x86.NAME(a: T, count: i64) prefer uniform(count) => v{NAME}{S}_by(a, count)

select x86_any_shift_by_word on x86 for NAME in psll, psrl, psra for (S, T) in (w, i16), (d, i32), (q, i64)
    x86.NAME(a: T, count: i32) prefer uniform(count) => v{NAME}{S}_by(a, pair(count, 0))

select x86_any_shift_by_lanes on x86 for NAME in psll, psrl, psra for (S, T) in (w, i16), (d, i32), (q, i64)
    x86.NAME(a: T, count: T) => v{NAME}v{S}(a, count)

select x86_shift_either_way on x86 for NAME in vpshl, vpsha for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.NAME(a: T, count) => {NAME}{S}(a, count)

// Rotations and funnel shifts.

expand x86_rotation_by_shifts on x86, packed, !xop, !avx512f for T in i32, i64
    x86.rotl(a: T, count) => or(shl(a, and(count, {T.bits - 1})), lshr(a, and(sub(0, count), {T.bits - 1})))

expand x86_narrow_rotation_by_shifts on x86, !xop for T in i8, i16
    x86.rotl(a: T, count) => or(shl(a, and(count, {T.bits - 1})), lshr(a, and(sub(0, count), {T.bits - 1})))

expand x86_funnel_by_constant on x86 for T in lanes for (OP, SIGN) in (fshl, +), (fshr, -)
    OP(high: T, low, #COUNT) if COUNT & (T.bits - 1) != 0
 => or(shl(high, {(0 SIGN COUNT) & (T.bits - 1)}), lshr(low, {-(0 SIGN COUNT) & (T.bits - 1)}))

expand x86_funnel_left on x86
    fshl(high: i32, low, count) => or(shl(high, and(count, 31)), lshr(lshr(low, 1), and(xor(count, -1), 31)))

expand x86_funnel_right on x86
    fshr(high: i32, low, count) => or(shl(shl(high, 1), and(xor(count, -1), 31)), lshr(low, and(count, 31)))

select x86_rotation_by_constant on x86, packed for (S, T) in (d, i32), (q, i64)
    x86.rotl(a: T, #COUNT) if COUNT & (T.bits /u 2) == 0 => vprol{S}(a, {COUNT[0..8] & (T.bits - 1)})

select x86_rotation_right_by_constant on x86, packed for (S, T) in (d, i32), (q, i64)
    x86.rotl(a: T, #COUNT) => vpror{S}(a, {-COUNT[0..8] & (T.bits - 1)})

select x86_rotation_right on x86, packed for (S, T) in (d, i32), (q, i64)
    x86.rotl(a: T, sub(0, count)) => vprorv{S}(a, count)

select x86_rotation on x86, packed for (S, T) in (d, i32), (q, i64)
    x86.rotl(a: T, count) => vprolv{S}(a, count)

select x86_xop_rotation_by_constant on x86 for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.rotl(a: T, #COUNT) => vprot{S}(a, {COUNT[0..8] & (T.bits - 1)})

select x86_xop_rotation on x86 for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.rotl(a: T, count) => vprot{S}_by(a, count)

// SSE4A's fields.

combine x86_unspecified on x86
    x86.unspecified(unused) => 0

select x86_field_out_by_constants on x86
    x86.extrq(a, #LENGTH, #INDEX) => part[i64](extrq(widen(a), {LENGTH[0..8]}, {INDEX[0..8]}), 0)

select x86_field_out on x86
    x86.extrq(a, length, index) => part[i64](extrq_by(widen(a), widen(pair(part[i8](length, 0), part[i8](index, 0)))), 0)

select x86_field_in_by_constants on x86
    x86.insertq(a, field, #LENGTH, #INDEX) => part[i64](insertq(widen(a), widen(field), {LENGTH[0..8]}, {INDEX[0..8]}), 0)

select x86_field_in_by_register on x86
    x86.insertq(a, field, control, lshr(control, 8)) => part[i64](insertq_by(widen(a), pair(field, control)), 0)
