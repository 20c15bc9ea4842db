// R600's (Evergreen's) ALU instructions, under the names of llc's listings.
// AMD's manual was not at hand. These follow what is recorded of Multi2Sim's emulator and LLVM's instruction tables,
// and leave open what those do not settle.
truelow 1

/// A truth value is a register of all zeros or all ones.
inst as_word(truth: mask) -> b32 on r600 as view = if truth then -1 else 0

inst as_mask(word: b32) -> mask on r600 as view
    undefined if word != 0 && word != -1
    = word[0]

inst MOV(a: b32) -> b32 on r600 as alu = a
inst NOT_INT(a: b32) -> b32 on r600 as alu = ~a
inst BFREV_INT(a: b32) -> b32 on r600 as alu = reverse(a, 1)
inst BCNT_INT(a: b32) -> b32 on r600 as alu = popcount(a)

inst NAME(a: b32) -> b32 on r600 as alu
    for (NAME, COUNT) in (FFBH_UINT, leading_zeros), (FFBL_INT, trailing_zeros)
    = if a == 0 then any(i32) else COUNT(a)

inst {NAME}_INT(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, OP) in (AND, &), (OR, |), (XOR, ^), (ADD, +), (SUB, -), (MULLO, *)
    = a OP b

inst NAME(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, TWIN) in (MULHI, v_mul_hi_u32), (MULHI_INT, v_mul_hi_i32), (MUL_UINT24, v_mul_u32_u24),
                        (BFM_INT, v_bfm_b32),
                        (MIN_INT, v_min_i32), (MAX_INT, v_max_i32), (MIN_UINT, v_min_u32), (MAX_UINT, v_max_u32)
    = TWIN(a, b)

/// The carry or the borrow alone, as 0 or 1.
inst NAME(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, WRAPS) in (ADDC_UINT, add_wraps_u), (SUBB_UINT, sub_wraps_u)
    = zero_extend(WRAPS(a, b), i32)

inst NAME(a: b32, amount: b32) -> b32 on r600 as alu
    for (NAME, SHIFT) in (LSHL, <<), (LSHR, >>u), (ASHR, >>s)
    = if amount <u 32 then a SHIFT amount else any(i32)

inst NAME(a: b32, b: b32, c: b32) -> b32 on r600 as alu
    for (NAME, TWIN) in (BFE_UINT, v_bfe_u32), (BFE_INT, v_bfe_i32), (BFI_INT, v_bfi_b32),
                        (BIT_ALIGN_INT, v_alignbit_b32)
    = TWIN(a, b, c)

/// True is -1. There is no less-than.
inst SET{NAME}(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, TEST) in (E_INT, ==), (NE_INT, !=), (GT_INT, >s), (GE_INT, >=s), (GT_UINT, >u), (GE_UINT, >=u)
    = if a TEST b then -1 else 0

/// CNDE takes its second operand on zero, the opposite of a select.
inst CND{NAME}_INT(test: b32, a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, TEST) in (E, ==), (GT, >s), (GE, >=s)
    = if test TEST 0 then a else b

fn r600_result(r, a, b, c)
    assumes "R600 rounds to nearest, flushes denormal operands and results with their sign, and gives quiet NaNs"
    = with_quiet_nan(flush(r), a, b, c)

inst ADD(a: f32, b: f32) -> f32 on r600 as alu = r600_result(flush(a) + flush(b), a, b, b)

/// Plain MUL lets a zero win over an infinity.
inst MUL_IEEE(a: f32, b: f32) -> f32 on r600 as alu = r600_result(flushed_product(a, b), a, b, b)

inst FMA(a: f32, b: f32, c: f32) -> f32 on r600 as alu = r600_result(flushed_fused(a, b, c), a, b, c)

inst NAME(a: f32) -> f32 on r600 as alu
    for (NAME, ROUNDING) in (TRUNC, toward_zero), (FLOOR, down), (CEIL, up), (RNDNE, nearest)
    assumes "R600's roundings to an integer keep the sign of a zero result"
    = with_any_nan(integral[ROUNDING](flush(a)), a, a, a)

/// NE is true on a NaN, and the others are false.
inst SET{NAME}_DX10(a: f32, b: f32) -> b32 on r600 as alu
    for (NAME, TEST) in (E, ==), (NE, !=), (GT, >), (GE, >=)
    assumes "R600's comparisons flush denormals"
    = if flush(a) TEST flush(b) then -1 else 0

inst NAME(a: b32) -> f32 on r600 as alu
    for (NAME, FROM) in (INT_TO_FLT, from_signed), (UINT_TO_FLT, from_unsigned)
    assumes "R600 converts integers to the nearest float"
    = FROM(a, f32)

/// How these round, and what they give out of range, is left open.
inst NAME(a: f32) -> b32 on r600 as alu
    for (NAME, TO, LEAST, END) in (FLT_TO_INT, to_signed, 0x1p31, 0x1p31), (FLT_TO_UINT, to_unsigned, 0.0, 0x1p32)
    = if integral(a) == a && -LEAST <= a && a < END then TO(a, i32) else any(i32)

inst NAME(a: f32) -> f32 on r600 as alu
    for (NAME, FUNCTION) in (RECIP_IEEE, rcp), (RECIPSQRT_IEEE, rsq), (SQRT_IEEE, sqrt)
    assumes "{NAME} is within 1 ulp"
    = flush({FUNCTION}_f32(flush(a)))

inst RECIPSQRT_CLAMPED(a: f32) -> f32 on r600 as alu = finite_or(RECIPSQRT_IEEE(a), (0x1.fffffep127: f32))
