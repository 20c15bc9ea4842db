// R600's integer operations of up to 32 bits, and its truth values.
truelow 1

select r600_not on r600 for T in words
    xor(a: T, -1) => NOT_INT(a)

select r600_bfe_from_shift_and_mask on r600
    and(field @ lshr(x: i32, #SHIFT), #MASK) if SHIFT <u 32 && is_low_mask(MASK) && MASK != -1 prefer one_use(field)
 => BFE_UINT(x, SHIFT, {popcount(MASK)})

select r600_binary on r600
    for T in words
    for (OP, NAME) in (add, ADD), (sub, SUB), (mul, MULLO), (and, AND), (or, OR), (xor, XOR)
    OP(a: T, b) => {NAME}_INT(a, b)

select r600_binary_i32 on r600
    for (OP, INSTRUCTION) in (shl, LSHL), (lshr, LSHR), (ashr, ASHR), (umulh, MULHI), (smulh, MULHI_INT),
                             (umin, MIN_UINT), (umax, MAX_UINT), (smin, MIN_INT), (smax, MAX_INT)
    OP(a: i32, b) => INSTRUCTION(a, b)

select r600_shl_narrow_by_constant on r600 for T in narrow
    shl(a: T, #AMOUNT) => LSHL(a, {zero_extend(AMOUNT, i32)})

/// The spare bits of the amount must not reach the instruction.
select r600_shl_narrow on r600 for T in narrow
    shl(a: T, amount) => LSHL(a, AND_INT(amount, 31))

select r600_fshr on r600
    fshr(high: i32, low, amount) => BIT_ALIGN_INT(high, low, amount)

select r600_ternary_node on r600
    for (FAMILY, OP, INSTRUCTION) in (amdgcn, ubfe, BFE_UINT), (amdgcn, sbfe, BFE_INT),
                                     (amdgcn, alignbit, BIT_ALIGN_INT),
                                     (amdgpu, bfi, BFI_INT)
    FAMILY.OP(a, b, c) => INSTRUCTION(a, b, c)

select r600_binary_node on r600 for (FAMILY, OP, INSTRUCTION) in (amdgcn, mul_u24, MUL_UINT24), (amdgpu, bfm, BFM_INT)
    FAMILY.OP(a, b) => INSTRUCTION(a, b)

select r600_mul_i24 on r600
    amdgcn.mul_i24(a, b) => MULLO_INT(BFE_INT(a, 0, 24), BFE_INT(b, 0, 24))

select r600_unary on r600 for (OP, INSTRUCTION) in (ctpop, BCNT_INT), (bitreverse, BFREV_INT)
    OP(a: i32) => INSTRUCTION(a)

select r600_count_zeros on r600 for (OP, FIND) in (ctlz, FFBH_UINT), (cttz, FFBL_INT)
    OP(a: i32, zero_is_poison) => CNDE_INT(a, 32, FIND(a))

select r600_bswap on r600
    bswap(a: i32) => BFI_INT(0x00ff_00ff, BIT_ALIGN_INT(a, a, 24), BIT_ALIGN_INT(a, a, 8))

select r600_join on r600 for (T, R) in (i8, i16), (i16, i32), (f16, i32)
    join[R](low: T, high) => BFI_INT({(1 << T.bits) - 1}, low, LSHL(high, {T.bits}))

select r600_icmp on r600
    for (P, NAME, A, B) in (eq, E_INT, a, b), (ne, NE_INT, a, b), (ugt, GT_UINT, a, b), (uge, GE_UINT, a, b),
                           (ult, GT_UINT, b, a), (ule, GE_UINT, b, a), (sgt, GT_INT, a, b), (sge, GE_INT, a, b),
                           (slt, GT_INT, b, a), (sle, GE_INT, b, a)
    icmp.P(a: i32, b) => as_mask(SET{NAME}(A, B))

select r600_select_on_sign on r600
    for T in i32, f32
    for (P, NAME, A, B) in (eq, E, a, b), (ne, E, b, a), (sgt, GT, a, b), (slt, GE, b, a)
    select(icmp.P(x: i32, 0), a: T, b) => CND{NAME}_INT(x, A, B)

select r600_select on r600 for T in words, f16, f32
    select(condition, a: T, b) => CNDE_INT(as_word(condition), b, a)

select r600_select_i1 on r600
    select(condition, a: i1, b) => as_mask(CNDE_INT(as_word(condition), as_word(b), as_word(a)))

select r600_bitwise_i1 on r600 for (OP, NAME) in (and, AND), (or, OR), (xor, XOR)
    OP(a: i1, b) => as_mask({NAME}_INT(as_word(a), as_word(b)))

select r600_trunc_to_i1 on r600 for T in words
    trunc[i1](a: T) => as_mask(BFE_INT(a, 0, 1))

select r600_sext_i1 on r600 for R in words
    sext[R](a: i1) => as_word(a)

select r600_zext_i1 on r600 for R in words
    zext[R](a: i1) => AND_INT(as_word(a), 1)

select r600_extend on r600
    for (T, R) in (i24, i32), (i16, i32), (i8, i32), (i16, i24), (i8, i24), (i8, i16)
    for (EXTEND, INSTRUCTION) in (zext, BFE_UINT), (sext, BFE_INT)
    EXTEND[R](a: T) => INSTRUCTION(a, 0, {T.bits})
