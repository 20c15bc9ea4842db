// Operations on uniform values, in the scalar unit. Each rule fires only where its operands are uniform, because its
// instructions take no others.
truelow 1

/// A constant that is not inline, but fits the immediate of SOPK.
fn is_short_literal(k) = fits_signed(k, 16) && (k <s -16 || k >s 64)

select scalar_with_immediate on gcn for OP in add, mul
    OP(a: i32, #K) if is_short_literal(K) prefer one_use(a) => s_{OP}k_i32(a, K)

select scalar_arithmetic on gcn for T in words for OP in add, sub, mul
    OP(a: T, b) => s_{OP}_i32(a, b)

select scalar_add_i64 on gcn for (OP, WITH_CARRY) in (add, s_addc_u32), (sub, s_subb_u32)
    OP(a: i64, b)
 => let (low, carry) = s_{OP}_u32(a.lo, b.lo)
    pair(low, WITH_CARRY(a.hi, b.hi, carry))

select scalar_mul_high on gfx9 for (OP, S) in (umulh, u), (smulh, i)
    OP(a: i32, b) => s_mul_hi_{S}32(a, b)

select scalar_mul_i64_of_extensions on gfx9 for (EXTEND, S) in (zext, u), (sext, i)
    mul(EXTEND[i64](a: i32), EXTEND(b: i32)) => pair(s_mul_i32(a, b), s_mul_hi_{S}32(a, b))

select scalar_mul_i64_by_word on gfx9
    mul(zext[i64](a: i32), b) => pair(s_mul_i32(a, b.lo), s_add_i32(s_mul_hi_u32(a, b.lo), s_mul_i32(a, b.hi)))

select scalar_mul_i64 on gfx9
    mul(a: i64, b)
 => let cross = s_add_i32(s_mul_i32(a.lo, b.hi), s_mul_i32(a.hi, b.lo))
    pair(s_mul_i32(a.lo, b.lo), s_add_i32(s_mul_hi_u32(a.lo, b.lo), cross))

select scalar_mul24_that_fits on gcn for (S, FITS) in (u, fits_unsigned), (i, fits_signed)
    amdgcn.mul_{S}24(a, b) if known(FITS(a, 24)) && known(FITS(b, 24)) => s_mul_i32(a, b)

select scalar_mul24 on gcn for S in u, i
    amdgcn.mul_{S}24(a, b) => s_mul_i32(s_bfe_{S}32(a, 0x18_0000), s_bfe_{S}32(b, 0x18_0000))

select scalar_not on gcn for T in words
    xor(a: T, -1) => s_not_b32(a)

select scalar_bitwise on gcn for T in words for OP in and, or, xor
    OP(a: T, b) => s_{OP}_b32(a, b)

select scalar_bitwise_i64 on gcn for OP in and, or, xor
    OP(a: i64, b) => pair(s_{OP}_b32(a.lo, b.lo), s_{OP}_b32(a.hi, b.hi))

select scalar_shl on gcn for T in words
    shl(a: T, amount) => s_lshl_b32(a, amount)

select scalar_shift_right on gcn for (OP, INSTRUCTION) in (lshr, s_lshr_b32), (ashr, s_ashr_i32)
    OP(a: i32, amount) => INSTRUCTION(a, amount)

select scalar_shift_i64 on gcn for (OP, INSTRUCTION) in (shl, s_lshl_b64), (lshr, s_lshr_b64), (ashr, s_ashr_i64)
    OP(a: i64, amount) => INSTRUCTION(a, amount.lo)

select scalar_min_max on gcn for (OP, NAME) in (umin, min_u32), (umax, max_u32), (smin, min_i32), (smax, max_i32)
    OP(a: i32, b) => s_{NAME}(a, b)

select scalar_bfe on gcn for (OP, S) in (ubfe, u), (sbfe, i)
    amdgcn.OP(x, #OFFSET, #WIDTH) => s_bfe_{S}32(x, {(WIDTH & 31) << 16 | OFFSET & 31})

select scalar_unary on gcn for (OP, INSTRUCTION) in (ctpop, s_bcnt1_i32_b32), (bitreverse, s_brev_b32)
    OP(a: i32) => INSTRUCTION(a)

select scalar_ctpop_i64 on gcn
    ctpop(a: i64) => pair(s_bcnt1_i32_b64(a), 0)

select scalar_ctlz on gcn
    ctlz(a: i32, zero_is_poison) => s_min_u32(s_flbit_i32_b32(a), 32)

select scalar_zext on gcn for (T, R) in (i16, i32), (i8, i32), (i8, i16)
    zext[R](a: T) => s_and_b32(a, {(1 << T.bits) - 1})

select scalar_sext on gcn for (T, R) in (i16, i32), (i8, i32), (i8, i16)
    sext[R](a: T) => s_sext_i32_{T}(a)

select scalar_sext_i64 on gcn
    sext[i64](a: i32) => pair(a, s_ashr_i32(a, 31))

select scalar_select_by_immediate on gcn
    for (P, NAME, FITS) in (slt, lt_i, fits_signed), (sgt, gt_i, fits_signed), (ult, lt_u, fits_unsigned),
                           (ugt, gt_u, fits_unsigned)
    select(icmp.P(x: i32, #K), a: i32, b) if FITS(K, 16) prefer K >s 64 || K <s -16
 => s_cselect_b32(a, b, s_cmpk_{NAME}32(x, K))

select scalar_select on gcn
    for T in i32, f32
    for (P, NAME) in (eq, eq_u), (ne, lg_u), (ult, lt_u), (ule, le_u), (ugt, gt_u), (uge, ge_u),
                     (slt, lt_i), (sle, le_i), (sgt, gt_i), (sge, ge_i)
    select(icmp.P(x: i32, y), a: T, b) => s_cselect_b32(a, b, s_cmp_{NAME}32(x, y))

select scalar_icmp on gcn
    for (P, NAME) in (eq, eq_u), (ne, lg_u), (ult, lt_u), (ule, le_u), (ugt, gt_u), (uge, ge_u),
                     (slt, lt_i), (sle, le_i), (sgt, gt_i), (sge, ge_i)
    icmp.P(x: i32, y) => s_cselect_b64(true, false, s_cmp_{NAME}32(x, y))

// Loads from constant memory at a uniform address. The offset goes into the shortest field that holds it.
select scalar_load_at_offset on gcn
    for (FORMAT, SHIFT, FIRST, END) in (smrd, 2, 0, 0x400), (smem, 0, 0, 0x10_0000),
                                       (smrd_literal, 2, 0x400, 0x1_0000_0000)
    for (LOAD, T, W) in (load, i32, dword), (load, f32, dword), (load, i64, dwordx2), (load, f64, dwordx2),
                        (load_lanes, i32, dword), (load_lanes, i64, dwordx2)
    LOAD[T](memory: constant, add(base: i64, #OFFSET), #ALIGN)
        if is_aligned(ALIGN, 4) && OFFSET & 3 == 0 && OFFSET >=u FIRST && OFFSET <u END
 => {FORMAT}_load_{W}(memory, base, {OFFSET.lo >>u SHIFT})

select scalar_load_at_register on gcn
    for (LOAD, T, W) in (load, i32, dword), (load, f32, dword), (load, i64, dwordx2), (load, f64, dwordx2),
                        (load_lanes, i32, dword), (load_lanes, i64, dwordx2)
    LOAD[T](memory: constant, add(base: i64, offset), #ALIGN)
    if is_aligned(ALIGN, 4) && known(offset & ~0xffff_fffc == 0)
 => s_load_{W}(memory, base, offset.lo)

select scalar_load on gcn
    for FORMAT in smrd, smem
    for (LOAD, T, W) in (load, i8, dword), (load, i16, dword), (load, f16, dword), (load, i32, dword),
                        (load, f32, dword), (load, i64, dwordx2), (load, f64, dwordx2), (load_lanes, i16, dword),
                        (load_lanes, i32, dword), (load_lanes, i64, dwordx2)
    LOAD[T](memory: constant, address: i64, #ALIGN) if is_aligned(ALIGN, 4) => {FORMAT}_load_{W}(memory, address, 0)

select wide_scalar_load_at_offset on gcn
    for (FORMAT, SHIFT, FIRST, END) in (smrd, 2, 0, 0x400), (smem, 0, 0, 0x10_0000),
                                       (smrd_literal, 2, 0x400, 0x1_0000_0000)
    load_lanes[i128](memory: constant, add(base: i64, #OFFSET), #ALIGN)
        if is_aligned(ALIGN, 4) && OFFSET & 3 == 0 && OFFSET >=u FIRST && OFFSET <u END
 => {FORMAT}_load_dwordx4(memory, base, {OFFSET.lo >>u SHIFT})

select wide_scalar_load on gcn for FORMAT in smrd, smem
    load_lanes[i128](memory: constant, address: i64, #ALIGN) if is_aligned(ALIGN, 4)
 => {FORMAT}_load_dwordx4(memory, address, 0)
