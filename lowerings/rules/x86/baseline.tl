// What a chip from before x86-64-v2 does in place of the instructions that it lacks. All of it is SSE2.
truelow 1

fn in_each_byte(byte, T) = each(T.bits /u 8, (byte: i8))

// Choices. A blend needs all the bits of a lane, not only its sign.

select x86_blend_by_mask on x86, !sse41 for T in lanes
    x86.blend(m: T, a: T, b) if known(fits_signed(m, 1)) => vpor[T](vpand[T](m, a), vpandn[T](m, b))

select x86_float_blend_by_mask on x86, !sse41 for (I, T) in (i32, f32), (i64, f64)
    x86.blend(m: I, a: T, b) if known(fits_signed(m, 1)) => vorps[I](vandps[I](m, a), vandnps[I](m, b))

select x86_short_blend_by_mask on x86, !sse41
    x86.blend(m: i16, a: i16, b) => vpor[i16](vpand[i16](m, a), vpandn[i16](m, b))

select x86_blend_by_spread_sign on x86, !sse41 for (S, I, T) in (b, i8, i8), (d, i32, i32), (d, i32, f32)
    x86.blend(m: I, a: T, b)
 => let all = vpcmpgt{S}(0, m)
    vpor[I](vpand[I](all, a), vpandn[I](all, b))

select x86_long_blend_by_spread_sign on x86, !sse41 for T in i64, f64
    x86.blend(m: i64, a: T, b)
 => let sign = part[i32](vpsrad[i64](m, 31), 1)
    let all = pair(sign, sign)
    vpor[i64](vpand[i64](all, a), vpandn[i64](all, b))

// Comparisons.

combine x86_short_at_most on x86, packed, !sse41 for (EXTREME, X, Y) in (umin, a, b), (umax, b, a)
    x86.cmpeq(EXTREME(a: i16, b), a) => x86.cmpeq(usub_sat(X, Y), 0)

combine x86_word_at_most on x86, packed, !sse41 for (EXTREME, X, Y) in (umin, a, b), (umax, b, a)
    x86.cmpeq(EXTREME(a: i32, b), a) => xor(x86.cmpgt(xor(X, 0x8000_0000), xor(Y, 0x8000_0000)), -1)

select x86_long_equal_by_halves on x86, !sse41
    x86.cmpeq(a: i64, b)
 => let same = vpcmpeqd[i64](a, b)
    vpand[i64](same, pair(part[i32](same, 1), part[i32](same, 0)))

select x86_long_sign_by_half on x86, !sse42
    x86.cmpgt(0, a: i64)
 => let sign = part[i32](vpsrad[i64](a, 31), 1)
    pair(sign, sign)

/// If the upper halves are equal, the upper half of the difference is the borrow from the lower ones.
select x86_long_greater_by_halves on x86, !sse42
    x86.cmpgt(a: i64, b)
 => let upper = part[i32](vpor[i64](vpcmpgtd[i64](a, b), vpand[i64](vpcmpeqd[i64](a, b), vpsubq(b, a))), 1)
    pair(upper, upper)

select x86_vectors_equal_by_bytes on x86, !sse41 for (P, CC) in (eq, e), (ne, ne)
    icmp.P(a: i128, b) => part[i1](set{CC}(cmpl(vpmovmskb_128(vpcmpeqb[i128](a, b)), 0xffff)), 0)

// The least, the greatest, and magnitudes.

select x86_short_least on x86, packed, !sse41
    umin(a: i16, b) => vpsubw(a, vpsubusw(a, b))

select x86_short_greatest on x86, packed, !sse41
    umax(a: i16, b) => vpaddw(b, vpsubusw(a, b))

select x86_signed_extreme_by_mask on x86, packed, !sse41 for (S, T) in (b, i8), (d, i32)
    for (OP, X, Y) in (smax, a, b), (smin, b, a)
    OP(a: T, b)
 => let wins = vpcmpgt{S}(X, Y)
    vpor[T](vpand[T](wins, a), vpandn[T](wins, b))

select x86_unsigned_extreme_by_mask on x86, packed, !sse41 for (OP, X, Y) in (umax, a, b), (umin, b, a)
    OP(a: i32, b)
 => let wins = vpcmpgtd(vpxor[i32](X, 0x8000_0000), vpxor[i32](Y, 0x8000_0000))
    vpor[i32](vpand[i32](wins, a), vpandn[i32](wins, b))

select x86_absolute_by_extreme on x86, packed, !ssse3 for (S, T, EXTREME) in (b, i8, vpminub), (w, i16, vpmaxsw)
    abs(a: T, least_is_poison) => EXTREME(a, vpsub{S}(0, a))

select x86_absolute_by_sign on x86, packed, !ssse3
    abs(a: i32, least_is_poison)
 => let sign = vpsrad(a, 31)
    vpsubd(vpxor[i32](a, sign), sign)

select x86_long_absolute_by_sign on x86, packed, !sse41
    abs(a: i64, least_is_poison)
 => let upper = part[i32](vpsrad[i64](a, 31), 1)
    let sign = pair(upper, upper)
    vpsubq(vpxor[i64](a, sign), sign)

select x86_short_distance on x86, !sse41
    x86.absdiff(a: i16, b) => vpor[i16](vpsubusw(a, b), vpsubusw(b, a))

// Products.

select x86_multiply_in_longs on x86, packed, !sse41
    mul(a: i32, b) => part[i32](vpmuludq(widen[i64](a), widen[i64](b)), 0)

select x86_multiply_bytes_and_pack on x86, packed, !ssse3
    mul(a: i8, b) => vpackuswb(vpand[i16](vpmullw(widen[i16](a), widen[i16](b)), 255))

// Changes of width. A lane that is unpacked with itself has its sign on top.

select x86_sign_extension_by_shift on x86, packed, !sse41 for (S, T, R) in (w, i8, i16), (d, i16, i32)
    sext[R](a: T) => vpsra{S}(pair(a, a), {T.bits})

select x86_byte_extension_by_shift on x86, packed, !sse41
    sext[i32](a: i8) => vpsrad(pair(pair(a, a), pair(a, a)), 24)

select x86_long_extension_by_sign on x86, packed, !sse41
    sext[i64](a: i32) => pair(a, vpsrad(a, 31))

expand x86_long_extension_in_two_steps on x86, packed, !sse41 for T in i8, i16
    sext[i64](a: T) => sext(sext[i32](a))

select x86_truncation_by_mask on x86, packed, !ssse3
    trunc[i8](a: i16) => vpackuswb(vpand[i16](a, 255))

select x86_word_truncation_by_mask on x86, packed, !ssse3
    trunc[i8](a: i32) => vpackuswb(vpackssdw(vpand[i32](a, 255)))

select x86_truncation_by_shifts on x86, packed, !ssse3
    trunc[i16](a: i32) => vpackssdw(vpsrad(vpslld(a, 16), 16))

/// What is not negative is moved to the signed range, and back.
select x86_unsigned_pack_by_bias on x86, !sse41
    x86.packusdw(a) => vpxor[i16](vpackssdw(vpsubd(vpandn[i32](vpsrad(a, 31), a), 0x8000)), 0x8000)

// Shifts by a count for each lane. Each bit of the count in turn is spread over a lane, where it chooses.

select x86_byte_shift_by_masks on x86, packed, !sse41 for (OP, NAME, SHIFT) in (shl, psll, <<), (lshr, psrl, >>u)
    OP(a: i8, count)
 => let fours = vpcmpeqb(vpand(count, 4), 4)
    let twos = vpcmpeqb(vpand(count, 2), 2)
    let ones = vpcmpeqb(vpand(count, 1), 1)
    let b = vpor(vpandn(fours, a), vpand(fours, vpand(v{NAME}w_bytes(a, 4), {(0xff: i8) SHIFT 4})))
    let c = vpor(vpandn(twos, b), vpand(twos, vpand(v{NAME}w_bytes(b, 2), {(0xff: i8) SHIFT 2})))
    vpor(vpandn(ones, c), vpand(ones, vpand(v{NAME}w_bytes(c, 1), {(0xff: i8) SHIFT 1})))

select x86_short_shift_by_masks on x86, packed, !sse41 for (OP, NAME) in (shl, psll), (lshr, psrl), (ashr, psra)
    OP(a: i16, count)
 => let eights = vpsraw(vpsllw(count, 12), 15)
    let fours = vpsraw(vpsllw(count, 13), 15)
    let twos = vpsraw(vpsllw(count, 14), 15)
    let ones = vpsraw(vpsllw(count, 15), 15)
    let b = vpor[i16](vpandn[i16](eights, a), vpand[i16](eights, v{NAME}w(a, 8)))
    let c = vpor[i16](vpandn[i16](fours, b), vpand[i16](fours, v{NAME}w(b, 4)))
    let d = vpor[i16](vpandn[i16](twos, c), vpand[i16](twos, v{NAME}w(c, 2)))
    vpor[i16](vpandn[i16](ones, d), vpand[i16](ones, v{NAME}w(d, 1)))

// Counting and reversing bits, in fields that double.

select x86_ones_of_bytes_by_fields on x86, !ssse3 for T in lanes
    x86.byte_ones(a: T)
 => let twos = vpsubb[T](a, vpand[T](vpsrlw_bytes[T](a, 1), {in_each_byte(0x55, T)}))
    let fours = vpaddb[T](vpand[T](twos, {in_each_byte(0x33, T)}), vpand[T](vpsrlw_bytes[T](twos, 2), {in_each_byte(0x33, T)}))
    vpand[T](vpaddb[T](fours, vpsrlw_bytes[T](fours, 4)), {nibbles(T)})

select x86_short_byte_sum_by_shift on x86, !ssse3
    x86.byte_sum(a: i16) => vpaddw(vpand[i16](a, 255), vpsrlw(a, 8))

select x86_byte_sum_by_shift on x86, !ssse3
    x86.byte_sum(a: i32) => vpmaddwd(vpaddw[i32](vpand[i32](a, 0x00ff_00ff), vpsrlw[i32](a, 8)), 0x0001_0001)

/// The leading one is copied to every bit below it, and what is left clear is counted.
expand x86_zeros_of_bytes_by_smear on x86, !ssse3 for T in i8, i16
    x86.byte_zeros(a: T)
 => let two = or(a, and(lshr(a, 1), {in_each_byte(0x7f, T)}))
    let four = or(two, and(lshr(two, 2), {in_each_byte(0x3f, T)}))
    x86.byte_ones(xor(or(four, and(lshr(four, 4), {nibbles(T)})), -1))

expand x86_reversal_of_bytes_by_fields on x86, !ssse3 for T in lanes
    x86.byte_reversed(a: T)
 => let fours = or(and(lshr(a, 4), {nibbles(T)}), shl(and(a, {nibbles(T)}), 4))
    let twos = or(and(lshr(fours, 2), {in_each_byte(0x33, T)}), shl(and(fours, {in_each_byte(0x33, T)}), 2))
    or(and(lshr(twos, 1), {in_each_byte(0x55, T)}), shl(and(twos, {in_each_byte(0x55, T)}), 1))

select x86_leading_zeros_by_short_exponent on x86, packed, !sse41
    ctlz(a: i32, zero_is_poison)
 => vpminsw[i32](vpsubusw[i32](158, vpsrld(vcvtdq2ps(vpandn[i32](vpsrld(a, 8), a)), 23)), 32)

select x86_short_byte_swap_by_shifts on x86, packed, !ssse3
    bswap(a: i16) => vpor[i16](vpsllw(a, 8), vpsrlw(a, 8))

select x86_byte_swap_by_shifts on x86, packed, !ssse3
    bswap(a: i32)
 => let b = vpor[i32](vpsllw[i32](a, 8), vpsrlw[i32](a, 8))
    pair(part[i16](b, 1), part[i16](b, 0))

select x86_long_byte_swap_by_shifts on x86, packed, !ssse3
    bswap(a: i64)
 => let b = vpor[i64](vpsllw[i64](a, 8), vpsrlw[i64](a, 8))
    pair(pair(part[i16](b, 3), part[i16](b, 2)), pair(part[i16](b, 1), part[i16](b, 0)))

expand x86_scalar_popcount_by_bytes on x86, !packed, !popcnt for T in i32, i64
    ctpop(a: T) => x86.byte_sum(x86.byte_ones(a))

// Whole numbers. Adding and taking away a power of two rounds the fraction off, and the sign goes back on afterwards.

expand x86_nearest_by_sum on x86, !sse41 for (T, WHOLE) in (f32, 0x1p23), (f64, 0x1p52)
    frint(x: T)
 => let size = fabs(x)
    select(fcmp.olt(size, WHOLE), fcopysign(fadd(fadd(size, WHOLE), -WHOLE), x), x)

expand x86_floor_by_nearest on x86, !sse41 for T in floats
    ffloor(x: T)
 => let near = frint(x)
    select(fcmp.ogt(near, x), fadd(near, -1.0), near)

expand x86_ceiling_by_floor on x86, !sse41 for T in floats
    fceil(x: T) => fneg(ffloor(fneg(x)))

expand x86_truncation_by_floor on x86, !sse41 for T in floats
    ftrunc(x: T) => fcopysign(ffloor(fabs(x)), x)

/// A lane that is chosen at run time: one bit of the index chooses a half, and the shift counts the rest modulo 64.
select x86_permute_by_shift on x86, !sse41 for (T, STEP) in (i8, 3), (i16, 4), (i32, 5), (i64, 6)
    x86.permute(table: i128, index: T)
 => let place = part[i8](index, 0)
    let half = cmovneq(part[i64](table, 0), part[i64](table, 1), testb(place, {64 /u T.bits}))
    part[T](shrq_cl(half, part[i8](shll(widen(place), STEP), 0)), 0)
