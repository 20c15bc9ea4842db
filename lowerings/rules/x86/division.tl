// Division by any constant, as the upper half of a product with its reciprocal, rounded up.
truelow 1

/// The exponent of the greatest power of two below `divisor`.
fn log_below(divisor: T) = zero_extend((T.bits - 1 - leading_zeros(divisor - 1))[0..6], T)
fn has_its_log(divisor: T) = divisor >u 1 << log_below(divisor) && divisor - 1 <=u (2 << log_below(divisor)) - 1
fn twice_as_wide(x: T) = concat((0: T), x)

/// The power of two whose quotient by `divisor` just fills a `T`.
fn scale_for(divisor: T) = 1 << twice_as_wide(log_below(divisor) + T.bits)
fn reciprocal_of(divisor: T) = (scale_for(divisor) /u twice_as_wide(divisor) + 1)[0..T.bits]

/// It has one bit more, and the leading one is left out.
fn long_reciprocal_of(divisor: T) = ((2 * scale_for(divisor) - 1) /u twice_as_wide(divisor) + 1)[0..T.bits]

fn is_reciprocal_close(divisor: T) =
    twice_as_wide(reciprocal_of(divisor)) * twice_as_wide(divisor) - scale_for(divisor) <=u twice_as_wide(1 << log_below(divisor))

expand x86_signed_division_by_power_of_two on x86, !packed for T in i32, i64
    sdiv(a: T, #C) if is_power_of_two(C) && C >s 1
 => ashr(select(icmp.slt(a, 0), add(a, {C - 1}), a), {log_below(C) + 1})
    lemma C == 2 << log_below(C)
    split log_below(C)[0..6]

// A reciprocal of 64 bits is close enough for every word.
expand x86_word_division_by_constant on x86, !packed
    udiv(a: i32, #C) if C >u 1 => trunc[i32](umulh(zext[i64](a), {(-1: i64) /u zero_extend(C, i64) + 1}))

expand x86_signed_word_division_by_constant on x86, !packed
    sdiv(a: i32, #C) if C >s 2
 => add(trunc[i32](smulh(sext[i64](a), {(-1: i64) /u zero_extend(C, i64) + 2})), lshr(a, 31))

expand x86_division_by_close_reciprocal on x86, WHERE for (T, WHERE) in (i16, packed), (i32, packed), (i64, x86)
    udiv(a: T, #C) if C >u 2 && is_reciprocal_close(C) => lshr(umulh(a, {reciprocal_of(C)}), {log_below(C)})
    lemma has_its_log(C)
    split log_below(C)[0..6]

expand x86_division_by_long_reciprocal on x86, WHERE for (T, WHERE) in (i16, packed), (i32, packed), (i64, x86)
    udiv(a: T, #C) if C >u 2
 => let high = umulh(a, {long_reciprocal_of(C)})
    lshr(add(lshr(sub(a, high), 1), high), {log_below(C)})
    lemma has_its_log(C)
    split log_below(C)[0..6]

expand x86_signed_division_by_reciprocal on x86, WHERE for (T, WHERE) in (i16, packed), (i32, packed), (i64, x86)
    sdiv(a: T, #C) if C >s 2
 => add(ashr(add(smulh(a, {reciprocal_of(C)}), a), {log_below(C)}), lshr(a, {T.bits - 1}))
    lemma has_its_log(C)
    split log_below(C)[0..6]

combine x86_division_by_negative_constant on x86 for T in i32, i64
    sdiv(a: T, #C) if C <s -1 && -C >s 1 => sub(0, sdiv(a, {-C}))

expand x86_remainder_by_constant on x86, WHERE for (T, WHERE) in (i16, packed), (i32, x86), (i64, x86)
    for (REST, WHOLE) in (urem, udiv), (srem, sdiv)
    REST(a: T, #C) if C >s 1 => sub(a, mul(WHOLE(a, C), C))
