// The operations on `half` that `float` does not share a rule for.
truelow 1

select sign_bit_f16 on gcn for (OP, NAME, MASK) in (fneg, xor, 0x8000), (fabs, and, 0x7fff)
    OP(a: f16) => v_{NAME}_b32(MASK, a)

select fcopysign_f16 on gcn
    fcopysign(a: f16, sign) => v_bfi_b32(0x7fff, a, sign)

select half_to_float on gcn, !vi
    fpext[f32](a: f16) if !flushes_input(f16) => v_cvt_f32_f16(a)

/// Before VI the instruction never flushes.
select flushed_half_to_float on gcn, !vi
    fpext[f32](a: f16) if flushes_input(f16)
 => v_cvt_f32_f16(v_cndmask_b32(a, v_and_b32(0x8000, a), v_cmp_eq_u32(0, v_and_b32(0x7c00, a))))

select float_to_half on gcn, !vi
    fptrunc[f16](a: f32) => v_cvt_f16_f32(a)

select convert_half on vi for (OP, R, T) in (fpext, f32, f16), (fptrunc, f16, f32)
    OP[R](a: T) => v_cvt_{R}_{T}_vi(a)

select half_in_carrier on gcn
    for (OP, INSTRUCTION) in (half_from_carrier, v_cvt_f16_f32), (carrier_from_half, v_cvt_f32_f16)
    OP(a) => INSTRUCTION(a)

select short_to_half_directly on vi for (OP, I) in (uitofp, u16), (sitofp, i16)
    OP[f16](a: i16) => v_cvt_f16_{I}(a)

select half_to_short_directly on vi for (OP, I) in (fptoui, u16), (fptosi, i16)
    OP[i16](a: f16) => v_cvt_{I}_f16(a)
