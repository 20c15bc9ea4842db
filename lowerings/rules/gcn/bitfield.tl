// Selecting bit-field extraction and insertion.
truelow 1

select bfe_from_shift_and_mask on gcn
    and(field @ lshr(x: i32, #SHIFT), #MASK) if SHIFT <u 32 && is_low_mask(MASK) && MASK != -1
    prefer one_use(field)
 => v_bfe_u32(x, SHIFT, {popcount(MASK)})

select bfe_from_mask_and_shift on gcn
    lshr(field @ and(x: i32, #MASK), #SHIFT) if SHIFT <u 32 && is_low_mask(MASK >>u SHIFT) && MASK >>u SHIFT != -1
    prefer one_use(field)
 => v_bfe_u32(x, SHIFT, {popcount(MASK >>u SHIFT)})

select bfe_from_shift_pair on gcn for (SHIFT, INSTRUCTION) in (lshr, v_bfe_u32), (ashr, v_bfe_i32)
    SHIFT(raised @ shl(x: i32, #LEFT), #RIGHT) if 0 <u LEFT && LEFT <=u RIGHT && RIGHT <u 32
    prefer one_use(raised)
 => INSTRUCTION(x, {RIGHT - LEFT}, {32 - RIGHT})

/// A width of 32 or more makes the shift poison, so the instruction's wrap does no harm.
select bfe_from_variable_mask on gcn
    and(x: i32, add(shl(1, width), -1)) => v_bfe_u32(x, 0, width)

select bfe on gcn for (OP, INSTRUCTION) in (ubfe, v_bfe_u32), (sbfe, v_bfe_i32)
    amdgcn.OP(x, offset, width) => INSTRUCTION(x, offset, width)

select bfi_from_masks on gcn
    or(and(choose_a: i32, a), and(xor(choose_a, -1), b)) => v_bfi_b32(choose_a, a, b)

select bfi_from_xors on gcn
    xor(and(xor(a: i32, b), choose_a), b) => v_bfi_b32(choose_a, a, b)

select bfm_from_shifts on gcn
    shl(add(shl(1: i32, width), -1), offset) => v_bfm_b32(width, offset)

select extend_upper_part on gcn for T in i8, i16 for (EXTEND, INSTRUCTION) in (zext, v_bfe_u32), (sext, v_bfe_i32)
    EXTEND[i32](trunc[T](lshr(x: i32, #SHIFT))) if SHIFT <=u 32 - T.bits => INSTRUCTION(x, SHIFT, {T.bits})

select join_by_permuting on vi for (T, R, BYTES) in (i8, i16, 0x0400), (i16, i32, 0x0504_0100), (f16, i32, 0x0504_0100)
    join[R](low: T, high) => v_perm_b32(high, low, BYTES)

select join_by_inserting on gcn, !vi for (T, R) in (i8, i16), (i16, i32), (f16, i32)
    join[R](low: T, high) => v_bfi_b32({(1 << T.bits) - 1}, low, v_lshlrev_b32({T.bits}, high))
