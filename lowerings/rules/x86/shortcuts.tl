// Short ways for single comparisons, masks and shifts, and for products by constants.
truelow 1

// `cmp` can load what it compares, where `test` would need it twice.
select x86_memory_is_zero on x86, !packed for (S, T) in (b, i8), (w, i16), (l, i32), (q, i64)
    for (P, CC) in (eq, e), (ne, ne), (slt, l), (sgt, g)
    icmp.P(loaded @ load[T](memory: flat, address: i64, align), 0) prefer one_use(loaded)
 => part[i1](set{CC}(cmp{S}(loaded, 0)), 0)

select x86_have_no_common_bit on x86, !packed for (S, T) in (b, i8), (w, i16), (l, i32), (q, i64)
    for (P, CC) in (eq, e), (ne, ne)
    icmp.P(both @ and(a: T, b), 0) prefer one_use(both) => part[i1](set{CC}(test{S}(a, b)), 0)

select x86_compared_with_zero on x86, !packed for (S, T) in (b, i8), (w, i16), (l, i32), (q, i64)
    for (P, BOUND, CC) in (eq, 0, e), (ne, 0, ne), (slt, 0, s), (sgt, 0, g), (slt, 1, le)
    icmp.P(a: T, BOUND) => part[i1](set{CC}(test{S}(a, a)), 0)

select x86_is_not_negative on x86, !packed for (S, T) in (b, i8), (w, i16), (l, i32), (q, i64)
    icmp.sgt(a: T, -1) => part[i1](setns(test{S}(a, a)), 0)

select x86_narrow_comparison on x86, !packed for (S, T) in (b, i8), (w, i16)
    for (P, CC) in (eq, e), (ne, ne), (ult, b), (ule, be), (ugt, a), (uge, ae), (slt, l), (sle, le), (sgt, g), (sge, ge)
    icmp.P(a: T, b) => part[i1](set{CC}(cmp{S}(a, b)), 0)

select x86_choice_by_common_bits on x86, !packed for (S, T) in (b, i8), (w, i16), (l, i32), (q, i64)
    for (MOVE, R) in (l, i32), (q, i64)
    select(icmp.eq(both @ and(a: T, b), 0), x: R, y) prefer one_use(both) => cmove{MOVE}(y, x, test{S}(a, b))

select x86_choice_by_narrow_comparison on x86, !packed for (S, T) in (b, i8), (w, i16) for (MOVE, R) in (l, i32), (q, i64)
    for (P, CC) in (eq, e), (ne, ne), (ult, b), (ugt, a), (slt, l), (sgt, g)
    select(icmp.P(a: T, b), x: R, y) => cmov{CC}{MOVE}(y, x, cmp{S}(a, b))

select x86_narrow_choice_by_comparison on x86, !packed for (S, T) in (b, i8), (w, i16), (l, i32), (q, i64) for R in i8, i16
    for (P, CC) in (eq, e), (ult, b), (ugt, a), (slt, l), (sgt, g)
    select(icmp.P(a: T, b), x: R, y) => part[R](cmov{CC}l(widen(y), widen(x), cmp{S}(a, b)), 0)

select x86_narrow_comparison_as_number on x86, !packed for (S, T) in (b, i8), (w, i16) for R in i32, i64
    for (P, CC) in (eq, e), (ne, ne), (ult, b), (ugt, a), (slt, l), (sgt, g)
    zext[R](icmp.P(a: T, b)) => pair(set{CC}(cmp{S}(a, b)), 0)

select x86_comparison_as_byte on x86, !packed for (S, T) in (b, i8), (w, i16), (l, i32), (q, i64)
    for (P, CC) in (eq, e), (ne, ne), (ult, b), (ugt, a), (slt, l), (sgt, g)
    zext[i8](icmp.P(a: T, b)) => set{CC}(cmp{S}(a, b))

select x86_product_with_constant on x86, !packed
    mul(a: i64, #C) if fits_signed(C, 32) => imulq_by(a, {C.lo})

select x86_word_product_with_constant on x86, !packed
    mul(a: i32, #C) => imull_by(a, C)

// These masks fit no immediate, or need none.
select x86_low_bits on x86, !packed
    for (T, MASK, R) in (i32, 255, i8), (i32, 65535, i16), (i64, 255, i8), (i64, 65535, i16), (i64, 4294967295, i32)
    and(a: T, MASK) => pair(part[R](a, 0), 0)

select x86_rotation_that_keeps_its_source on x86, !packed for (S, T) in (l, i32), (q, i64)
    x86.rotl(a: T, #COUNT) => rorx{S}(a, {-COUNT[0..8] & (T.bits - 1)})

// A shift takes its count modulo the width anyway.
select x86_shift_by_low_bits on x86, !packed for (S, T) in (l, i32), (q, i64)
    for (OP, NAME) in (shl, shl), (lshr, shr), (ashr, sar)
    OP(a: T, and(count, {T.bits - 1})) => {NAME}x{S}(a, count)

select x86_shift_by_low_bits_of_short_count on x86, !packed for (OP, NAME) in (shl, shl), (lshr, shr), (ashr, sar)
    OP(a: i64, zext(and(count: i32, 63))) => {NAME}xq(a, widen(count))

select x86_shift_by_short_count on x86, !packed for (OP, NAME) in (shl, shl), (lshr, shr), (ashr, sar)
    OP(a: i64, zext(count: i32)) => {NAME}xq(a, widen(count))

select x86_bits_below on x86, !packed for (S, T) in (l, i32), (q, i64)
    and(xor(shl(-1, count), -1), a: T) => bzhi{S}(a, count)

select x86_bit_field on x86 for (S, T) in (l, i32), (q, i64) for NAME in bzhi, bextr
    x86.NAME(a: T, b) => {NAME}{S}(a, b)

select x86_bits_under_mask on x86 for (S, N) in (l, 32), (q, 64) for NAME in pdep, pext
    x86.{NAME}{N}(a, mask) => {NAME}{S}(a, mask)

expand x86_sum_with_carry on x86 for T in i32, i64 for (NAME, OP) in (adc, add), (sbb, sub)
    x86.NAME(carry, a: T, b) => OP(OP(a, b), zext(icmp.ne(carry, 0)))

expand x86_carry_of_sum on x86 for T in i32, i64
    x86.adc_carry(carry, a: T, b)
 => let sum = add(a, b)
    zext(or(icmp.ult(sum, a), icmp.ult(add(sum, zext(icmp.ne(carry, 0))), sum)))

expand x86_borrow_of_difference on x86 for T in i32, i64
    x86.sbb_carry(carry, a: T, b) => zext(or(icmp.ult(a, b), icmp.ult(sub(a, b), zext(icmp.ne(carry, 0)))))
