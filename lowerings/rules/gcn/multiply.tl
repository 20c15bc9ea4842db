// Multiplication: the fast 24-bit instructions where the factors fit, and 64 bits from 32-bit products.
truelow 1

combine mul24_unsigned on mul24 for (OP, NARROW) in (mul, mul_u24), (umulh, mulhi_u24)
    OP(a: i32, b) if known(fits_unsigned(a, 24)) && known(fits_unsigned(b, 24)) => amdgcn.NARROW(a, b)

combine mul24_signed on mul24 for (OP, NARROW) in (mul, mul_i24), (smulh, mulhi_i24)
    OP(a: i32, b) if known(fits_signed(a, 24)) && known(fits_signed(b, 24)) => amdgcn.NARROW(a, b)

combine mul24_ignores_mask on gcn for OP in mul_u24, mul_i24, mulhi_u24, mulhi_i24
    amdgcn.OP(and(a, #MASK), b) if MASK & 0xff_ffff == 0xff_ffff => amdgcn.OP(a, b)

select mul24_and_add on gcn for S in u, i
    add(product @ amdgcn.mul_{S}24(a, b), addend) prefer one_use(product) => v_mad_{S}32_{S}24(a, b, addend)

select mul24 on gcn for S in u, i for (OP, INSTRUCTION) in (mul, v_mul), (mulhi, v_mul_hi)
    amdgcn.{OP}_{S}24(a, b) => {INSTRUCTION}_{S}32_{S}24(a, b)

/// The low bits of a product depend only on the low bits of its factors.
select mul24_narrow on mul24 for T in narrow
    mul(a: T, b) => v_mul_u32_u24(a, b)

select mul_narrow on gcn, !mul24 for T in narrow
    mul(a: T, b) => v_mul_lo_u32(a, b)

select mul_i32 on gcn for (OP, INSTRUCTION) in (mul, v_mul_lo_u32), (umulh, v_mul_hi_u32), (smulh, v_mul_hi_i32)
    OP(a: i32, b) => INSTRUCTION(a, b)

select mad_i64_of_extensions on gfx9 for (EXTEND, S) in (zext, u), (sext, i)
    add(product @ mul(EXTEND[i64](a: i32), EXTEND(b: i32)), c) prefer one_use(product) => v_mad_{S}64_{S}32(a, b, c)

select mad_i64 on gfx9
    add(product @ mul(a: i64, b), c) prefer one_use(product)
 => let low = v_mad_u64_u32(a.lo, b.lo, c)
    pair(low.lo, v_add3_u32(low.hi, v_mul_lo_u32(a.lo, b.hi), v_mul_lo_u32(a.hi, b.lo)))

select mul_i64_of_extensions_at_once on gfx9 for (EXTEND, S) in (zext, u), (sext, i)
    mul(EXTEND[i64](a: i32), EXTEND(b: i32)) => v_mad_{S}64_{S}32(a, b, 0)

select mul_i64_by_word_at_once on gfx9
    mul(zext[i64](a: i32), b)
 => let low = v_mad_u64_u32(a, b.lo, 0)
    pair(low.lo, v_add_u32(low.hi, v_mul_lo_u32(a, b.hi)))

select mul_i64_at_once on gfx9
    mul(a: i64, b)
 => let low = v_mad_u64_u32(a.lo, b.lo, 0)
    pair(low.lo, v_add3_u32(low.hi, v_mul_lo_u32(a.lo, b.hi), v_mul_lo_u32(a.hi, b.lo)))

select mul_i64_of_extensions on gcn, !gfx9 for (EXTEND, HIGH) in (zext, v_mul_hi_u32), (sext, v_mul_hi_i32)
    mul(EXTEND[i64](a: i32), EXTEND(b: i32)) => pair(v_mul_lo_u32(a, b), HIGH(a, b))

select mul_i64_by_word on gcn, !gfx9
    mul(zext[i64](a: i32), b) => pair(v_mul_lo_u32(a, b.lo), v_add_co(v_mul_hi_u32(a, b.lo), v_mul_lo_u32(a, b.hi)))

select mul_i64 on gcn, !gfx9
    mul(a: i64, b)
 => let cross = v_add_co(v_mul_lo_u32(a.lo, b.hi), v_mul_lo_u32(a.hi, b.lo))
    pair(v_mul_lo_u32(a.lo, b.lo), v_add_co(v_mul_hi_u32(a.lo, b.lo), cross))
