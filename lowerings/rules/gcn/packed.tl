// Pairs of floats in two registers, pairs of 16-bit values in one, and halves as the factors of floats.
truelow 1

select pair_with_high_word on gfx90a for NAME in add, mul
    packed.f{NAME}_f32(a, packed.both(bitcast[f32](trunc[i32](lshr(b: i64, 32))))) => v_pk_{NAME}_f32_high(a, b)

select pair_with_low_word on gfx90a for NAME in add, mul
    packed.f{NAME}_f32(a, packed.both(bitcast[f32](trunc[i32](b: i64)))) => v_pk_{NAME}_f32_low(a, b)

select pair_arithmetic on gfx90a for NAME in add, mul
    packed.f{NAME}_f32(a, b) => v_pk_{NAME}_f32(a, b)

select pair_fma_with_high_word on gfx90a for OP in fma, fmuladd
    packed.{OP}_f32(a, packed.both(bitcast[f32](trunc[i32](lshr(b: i64, 32)))), c) => v_pk_fma_f32_high(a, b, c)

select pair_fma_with_low_word on gfx90a for OP in fma, fmuladd
    packed.{OP}_f32(a, packed.both(bitcast[f32](trunc[i32](b: i64))), c) => v_pk_fma_f32_low(a, b, c)

select pair_fma on gfx90a for OP in fma, fmuladd
    packed.{OP}_f32(a, b, c) => v_pk_fma_f32(a, b, c)

select pair_of_one on gfx90a
    packed.both(a) => pair(a, a)

select half_pair_arithmetic on gfx9 for NAME in add, sub, mul
    packed.f{NAME}_f16(a, b) if !flushes_either(f16) => v_pk_{NAME}_f16(a, b)

select half_pair_fma on gfx9 for OP in fma, fmuladd
    packed.{OP}_f16(a, b, c) if !flushes_either(f16) => v_pk_fma_f16(a, b, c)

select short_pair_arithmetic on gfx9
    for (OP, NAME) in (add, add_u16), (sub, sub_u16), (mul, mul_lo_u16), (umin, min_u16), (umax, max_u16), (smin, min_i16),
                      (smax, max_i16)
    packed.{OP}_i16(a, b) => v_pk_{NAME}(a, b)

select short_pair_shift on gfx9 for (OP, NAME) in (shl, lshlrev_b16), (lshr, lshrrev_b16), (ashr, ashrrev_i16)
    packed.{OP}_i16(a, amounts) => v_pk_{NAME}(amounts, a)

select fma_of_high_half on gfx906
    mixed.fma(bitcast[f16](trunc[i16](lshr(a: i32, 16))), b, c) if !flushes_either(f16) => v_fma_mix_hf(a, b, c)

select fma_of_half on gfx906
    mixed.fma(a, b, c) if !flushes_either(f16) => v_fma_mix_lf(a, b, c)

/// Only the products of matrices take a `bfloat`.
combine bits_of_bfloat on gfx950
    bitcast[i16](bitcast[bf16](x: i16)) => x
