// Integer and bitwise operations, comparisons and selects. A narrow value has arbitrary spare bits.
truelow 1

select add_without_carry on gfx9 for T in words for OP in add, sub
    OP(a: T, b) => v_{OP}_u32(a, b)

/// The short encoding takes a scalar only as its first operand.
select sub_reversed on gcn, !gfx9 for T in words
    sub(a: T, b) prefer uniform(b) => v_subrev_co(b, a)

select sub_i64_reversed on gcn
    sub(a: i64, b) prefer uniform(b)
 => let (low, borrow) = v_subrev_co(b.lo, a.lo)
    pair(low, v_subbrev_u32(b.hi, a.hi, borrow))

select add on gcn, !gfx9 for T in words for OP in add, sub
    OP(a: T, b) => v_{OP}_co(a, b)

select add_i64 on gcn, !LATER for (OP, WITH_CARRY, LATER) in (add, v_addc_u32, gfx942), (sub, v_subb_u32, r600)
    OP(a: i64, b)
 => let (low, carry) = v_{OP}_co(a.lo, b.lo)
    pair(low, WITH_CARRY(a.hi, b.hi, carry))

select not on gcn for T in words
    xor(a: T, -1) => v_not_b32(a)

select bitwise on gcn for T in words for OP in and, or, xor
    OP(a: T, b) => v_{OP}_b32(a, b)

select bitwise_i64_one_word on gcn for (OP, IDENTITY) in (and, 0xffff_ffff), (or, 0), (xor, 0)
    OP(a: i64, #C) if C.lo == IDENTITY => pair(a.lo, v_{OP}_b32(a.hi, {C.hi}))

select bitwise_i64 on gcn for OP in and, or, xor
    OP(a: i64, b) => pair(v_{OP}_b32(a.lo, b.lo), v_{OP}_b32(a.hi, b.hi))

select bitwise_i1 on gcn for OP in and, or, xor
    OP(a: i1, b) => s_{OP}_b64(a, b)

select shift_of_constant on gcn, !vi for (OP, INSTRUCTION) in (shl, v_lshl_b32), (lshr, v_lshr_b32), (ashr, v_ashr_i32)
    OP(#A: i32, amount) => INSTRUCTION(A, amount)

select shift_right_i16 on vi for (OP, INSTRUCTION) in (lshr, v_lshrrev_b16), (ashr, v_ashrrev_i16)
    OP(a: i16, amount) => INSTRUCTION(amount, a)

/// An amount that is not poison is below 32, so the instruction's five bits hold all of it.
select shl on gcn for T in words
    shl(a: T, amount) => v_lshlrev_b32(amount, a)

select shift_right on gcn for (OP, INSTRUCTION) in (lshr, v_lshrrev_b32), (ashr, v_ashrrev_i32)
    OP(a: i32, amount) => INSTRUCTION(amount, a)

select lshr_i64_by_more on gcn
    lshr(a: i64, #AMOUNT) if AMOUNT >u 32 => pair(v_lshrrev_b32({AMOUNT.lo - 32}, a.hi), 0)

select ashr_i64_by_word_or_more on gcn
    ashr(a: i64, #AMOUNT) if AMOUNT >=u 32 => pair(v_ashrrev_i32({AMOUNT.lo - 32}, a.hi), v_ashrrev_i32(31, a.hi))

select shift_i64 on gcn for (OP, INSTRUCTION) in (shl, v_lshl_b64), (lshr, v_lshr_b64), (ashr, v_ashr_i64)
    OP(a: i64, amount) => INSTRUCTION(a, amount.lo)

select shift_i64_reversed on gcn
    for (OP, INSTRUCTION) in (shl, v_lshlrev_b64), (lshr, v_lshrrev_b64), (ashr, v_ashrrev_i64)
    OP(a: i64, amount) => INSTRUCTION(amount.lo, a)

select fshr on gcn
    fshr(high: i32, low, amount) => v_alignbit_b32(high, low, amount)

select byte_selection on gcn
    for (OP, INSTRUCTION) in (alignbit, v_alignbit_b32), (alignbyte, v_alignbyte_b32), (perm, v_perm_b32)
    amdgcn.OP(high, low, selector) => INSTRUCTION(high, low, selector)

select min_max on gcn for (OP, NAME) in (umin, min_u32), (umax, max_u32), (smin, min_i32), (smax, max_i32)
    OP(a: i32, b) => v_{NAME}(a, b)

select min_max_i16 on vi for (OP, NAME) in (umin, min_u16), (umax, max_u16), (smin, min_i16), (smax, max_i16)
    OP(a: i16, b) => v_{NAME}(a, b)

select ctpop on gcn
    ctpop(a: i32) => v_bcnt_u32_b32(a, 0)

select ctpop_i64 on gcn
    ctpop(a: i64) => pair(v_bcnt_u32_b32(a.hi, v_bcnt_u32_b32(a.lo, 0)), 0)
    lemma popcount(a) == zero_extend(popcount(a.hi) + popcount(a.lo), i64)

// For zero the instructions give -1, which an unsigned minimum turns into the width.
select count_zeros_of_nonzero on gcn for (OP, FIND) in (ctlz, v_ffbh_u32), (cttz, v_ffbl_b32)
    OP(a: i32, true) => FIND(a)

select count_zeros on gcn for (OP, FIND) in (ctlz, v_ffbh_u32), (cttz, v_ffbl_b32)
    OP(a: i32, zero_is_poison) => v_min_u32(FIND(a), 32)

/// Or-ing in 32 adds it to a count, and leaves -1 as it is.
select count_zeros_i64 on gcn for (OP, FIND, NEAR, FAR) in (ctlz, v_ffbh_u32, hi, lo), (cttz, v_ffbl_b32, lo, hi)
    OP(a: i64, zero_is_poison) => pair(v_min_u32(v_min_u32(FIND(a.NEAR), v_or_b32(FIND(a.FAR), 32)), 64), 0)

select count_sign_bits on gcn
    amdgcn.sffbh(a) => v_ffbh_i32(a)

select bitreverse on gcn
    bitreverse(a: i32) => v_bfrev_b32(a)

select bswap_by_permuting on vi
    bswap(a: i32) => v_perm_b32(0, a, 0x0001_0203)

select bswap on gcn, !vi
    bswap(a: i32) => v_bfi_b32(0x00ff_00ff, v_alignbit_b32(a, a, 24), v_alignbit_b32(a, a, 8))

/// The short encoding takes a constant only as its first operand, so the comparison is mirrored.
select icmp_with_constant on gcn
    for (T, N) in (i16, 16), (i32, 32), (i64, 64)
    for (P, MIRRORED) in (ult, gt_u), (ule, ge_u), (ugt, lt_u), (uge, le_u),
                         (slt, gt_i), (sle, ge_i), (sgt, lt_i), (sge, le_i)
    icmp.P(a: T, #C) => v_cmp_{MIRRORED}{N}(C, a)

select icmp on gcn
    for (T, N) in (i16, 16), (i32, 32), (i64, 64)
    for (P, NAME) in (eq, eq_u), (ne, ne_u), (ult, lt_u), (ule, le_u), (ugt, gt_u), (uge, ge_u),
                     (slt, lt_i), (sle, le_i), (sgt, gt_i), (sge, ge_i)
    icmp.P(a: T, b) => v_cmp_{NAME}{N}(a, b)

select select_i1_as_and on gcn
    select(condition, a: i1, false) => s_and_b64(condition, a)

select select_i1_as_or on gcn
    select(condition, true, b: i1) => s_or_b64(condition, b)

select select_i1 on gcn
    select(condition, a: i1, b) => s_or_b64(s_and_b64(condition, a), s_andn2_b64(b, condition))

select select_word on gcn for T in words, f16, f32
    select(condition, a: T, b) => v_cndmask_b32(b, a, condition)

select select_pair on gcn for T in i64, f64
    select(condition, a: T, b) => pair(v_cndmask_b32(b.lo, a.lo, condition), v_cndmask_b32(b.hi, a.hi, condition))

select trunc_to_i1 on gcn for T in words
    trunc[i1](a: T) => v_cmp_eq_u32(1, v_and_b32(1, a))

select trunc_i64_to_i1 on gcn
    trunc[i1](a: i64) => v_cmp_eq_u32(1, v_and_b32(1, a.lo))

select extend_i1 on gcn for R in words for (EXTEND, TRUE) in (zext, 1), (sext, 0xffff_ffff)
    EXTEND[R](a: i1) => v_cndmask_b32(0, TRUE, a)

select zext_word on gcn for (T, R) in (i24, i32), (i16, i32), (i8, i32), (i16, i24), (i8, i24), (i8, i16)
    zext[R](a: T) => v_and_b32({(1 << T.bits) - 1}, a)

select sext_word on gcn for (T, R) in (i24, i32), (i16, i32), (i8, i32), (i16, i24), (i8, i24), (i8, i16)
    sext[R](a: T) => v_bfe_i32(a, 0, {T.bits})

select sext_i64 on gcn
    sext[i64](a: i32) => pair(a, v_ashrrev_i32(31, a))
