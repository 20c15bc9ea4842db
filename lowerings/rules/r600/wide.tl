// R600's 64-bit operations, on pairs of words.
truelow 1

select r600_add_i64 on r600 for (OP, NAME, CARRY) in (add, ADD_INT, ADDC_UINT), (sub, SUB_INT, SUBB_UINT)
    OP(a: i64, b) => pair(NAME(a.lo, b.lo), NAME(NAME(a.hi, b.hi), CARRY(a.lo, b.lo)))

select r600_bitwise_i64 on r600 for (OP, NAME) in (and, AND_INT), (or, OR_INT), (xor, XOR_INT)
    OP(a: i64, b) => pair(NAME(a.lo, b.lo), NAME(a.hi, b.hi))

select r600_mul_i64_of_extensions on r600 for (EXTEND, HIGH) in (zext, MULHI), (sext, MULHI_INT)
    mul(EXTEND[i64](a: i32), EXTEND(b: i32)) => pair(MULLO_INT(a, b), HIGH(a, b))

select r600_mul_i64 on r600
    mul(a: i64, b)
 => pair(MULLO_INT(a.lo, b.lo), ADD_INT(MULHI(a.lo, b.lo), ADD_INT(MULLO_INT(a.lo, b.hi), MULLO_INT(a.hi, b.lo))))

select r600_ashr_i64_by_word_or_more on r600
    ashr(a: i64, #AMOUNT) if AMOUNT >=u 32 => pair(ASHR(a.hi, {AMOUNT.lo - 32}), ASHR(a.hi, 31))

/// Shifting by one first keeps the other amount below 32 when this one is zero.
select r600_shl_i64 on r600
    shl(a: i64, amount)
 => let is_far = AND_INT(amount.lo, 32)
    let low = LSHL(a.lo, AND_INT(amount.lo, 31))
    let high = BIT_ALIGN_INT(LSHR(a.hi, 1), BIT_ALIGN_INT(a.hi, a.lo, 1), NOT_INT(amount.lo))
    pair(CNDE_INT(is_far, low, 0), CNDE_INT(is_far, high, low))

select r600_lshr_i64 on r600
    lshr(a: i64, amount)
 => let is_far = AND_INT(amount.lo, 32)
    let high = LSHR(a.hi, AND_INT(amount.lo, 31))
    pair(CNDE_INT(is_far, BIT_ALIGN_INT(a.hi, a.lo, amount.lo), high), CNDE_INT(is_far, high, 0))

select r600_ashr_i64 on r600
    ashr(a: i64, amount)
 => let is_far = AND_INT(amount.lo, 32)
    let high = ASHR(a.hi, AND_INT(amount.lo, 31))
    pair(CNDE_INT(is_far, BIT_ALIGN_INT(a.hi, a.lo, amount.lo), high), CNDE_INT(is_far, high, ASHR(a.hi, 31)))

select r600_equality_i64 on r600 for (P, NAME, BOTH) in (eq, SETE_INT, AND_INT), (ne, SETNE_INT, OR_INT)
    icmp.P(a: i64, b) => as_mask(BOTH(NAME(a.lo, b.lo), NAME(a.hi, b.hi)))

select r600_order_i64 on r600
    for (P, LOW, HIGH, A, B) in (ugt, GT, UINT, a, b), (uge, GE, UINT, a, b), (ult, GT, UINT, b, a),
                                (ule, GE, UINT, b, a),
                                (sgt, GT, INT, a, b), (sge, GE, INT, a, b), (slt, GT, INT, b, a), (sle, GE, INT, b, a)
    icmp.P(a: i64, b) => as_mask(CNDE_INT(XOR_INT(a.hi, b.hi), SET{LOW}_UINT(A.lo, B.lo), SETGT_{HIGH}(A.hi, B.hi)))

select r600_select_pair on r600 for T in i64, f64
    select(condition, a: T, b)
 => pair(CNDE_INT(as_word(condition), b.lo, a.lo), CNDE_INT(as_word(condition), b.hi, a.hi))

select r600_ctpop_i64 on r600
    ctpop(a: i64) => pair(ADD_INT(BCNT_INT(a.hi), BCNT_INT(a.lo)), 0)
    lemma popcount(a) == zero_extend(popcount(a.hi) + popcount(a.lo), i64)

select r600_count_zeros_i64 on r600 for (OP, FIND, NEAR, FAR) in (ctlz, FFBH_UINT, hi, lo), (cttz, FFBL_INT, lo, hi)
    OP(a: i64, zero_is_poison) => pair(CNDE_INT(a.NEAR, CNDE_INT(a.FAR, 64, ADD_INT(FIND(a.FAR), 32)), FIND(a.NEAR)), 0)

select r600_trunc_i64_to_i1 on r600
    trunc[i1](a: i64) => as_mask(BFE_INT(a.lo, 0, 1))

select r600_sext_i64 on r600
    sext[i64](a: i32) => pair(a, ASHR(a, 31))
