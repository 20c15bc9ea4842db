// Pairs of floats in two registers.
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
