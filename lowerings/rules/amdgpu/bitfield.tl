// Simplifying a bit-field extraction. The instructions take offset and width modulo 32, so a width of 32 is one of 0.
truelow 1

combine bfe_of_no_bits on amdgpu for OP in ubfe, sbfe
    amdgcn.OP(x, offset, #WIDTH) if WIDTH & 31 == 0 => 0

combine bfe_of_constant on amdgpu for (OP, RIGHT) in (ubfe, >>u), (sbfe, >>s)
    amdgcn.OP(#X, #OFFSET, #WIDTH) if WIDTH & 31 != 0
 => {let o = OFFSET & 31
     let w = WIDTH & 31
     if o + w <u 32 then (X << (32 - o - w)) RIGHT (32 - w) else X RIGHT o}

/// Copies of the sign bit above the field are not enough: they must be zeros.
combine bfe_of_zero_extended on amdgpu
    amdgcn.ubfe(x, #OFFSET, #WIDTH) if OFFSET & 31 == 0 && known(fits_unsigned(x, WIDTH & 31)) => x

combine bfe_of_sign_extended on amdgpu
    amdgcn.sbfe(x, #OFFSET, #WIDTH) if OFFSET & 31 == 0 && WIDTH & 31 != 0 && known(fits_signed(x, WIDTH & 31)) => x

combine bfe_of_low_bits_unsigned on amdgpu
    amdgcn.ubfe(x, #OFFSET, #WIDTH) if OFFSET & 31 == 0 => and(x, {low_mask(WIDTH & 31)})

/// `bfe_from_shift_pair` selects this again, after the shifts have had their chance to simplify.
combine bfe_of_low_bits_signed on amdgpu
    amdgcn.sbfe(x, #OFFSET, #WIDTH) if OFFSET & 31 == 0 && WIDTH & 31 != 0
 => ashr(shl(x, {32 - (WIDTH & 31)}), {32 - (WIDTH & 31)})

combine bfe_of_top_bits on amdgpu for (OP, SHIFT) in (ubfe, lshr), (sbfe, ashr)
    amdgcn.OP(x, #OFFSET, #WIDTH) if (OFFSET & 31) + (WIDTH & 31) >=u 32 => SHIFT(x, {OFFSET & 31})

fn field_mask(offset, width) = low_mask(width & 31) << (offset & 31)

// Only the field's bits of the operand matter. These build new nodes, so other users of the operand keep theirs.
combine bfe_ignores_mask on amdgpu for OP in ubfe, sbfe
    amdgcn.OP(and(x, #MASK), #OFFSET, #WIDTH) if field_mask(OFFSET, WIDTH) & ~MASK == 0
 => amdgcn.OP(x, OFFSET, WIDTH)

combine bfe_ignores_other_bits on amdgpu for OP in ubfe, sbfe for INNER in or, xor
    amdgcn.OP(INNER(x, #BITS), #OFFSET, #WIDTH) if field_mask(OFFSET, WIDTH) & BITS == 0
 => amdgcn.OP(x, OFFSET, WIDTH)

combine bfe_narrows_constant on amdgpu for OP in ubfe, sbfe for INNER in and, or, xor
    amdgcn.OP(inner @ INNER(x, #BITS), #OFFSET, #WIDTH) if BITS & ~field_mask(OFFSET, WIDTH) != 0
    prefer one_use(inner)
 => amdgcn.OP(INNER(x, {BITS & field_mask(OFFSET, WIDTH)}), OFFSET, WIDTH)
