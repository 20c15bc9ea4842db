// Arithmetic on two floats at once. Source: AMD's manual for CDNA 3, chapter 12.
truelow 1

fn pair_lane(pair, LOW) = float(pair[LOW..LOW + 32], f32)

// FIRST and SECOND say which halves of `b` the two lanes take.
inst v_pk_{NAME}_f32{HALF}(a: b64, b: b64) -> b64 on gfx90a as pair{HALF}("v_pk_{NAME}_f32")
    for NAME in add, mul for (HALF, FIRST, SECOND) in ("", 0, 32), ("_low", 0, 0), ("_high", 32, 32)
    let low = v_{NAME}_f32(pair_lane(a, 0), pair_lane(b, FIRST))
    = concat(bits(v_{NAME}_f32(pair_lane(a, 32), pair_lane(b, SECOND))), bits(low))

inst v_pk_fma_f32{HALF}(a: b64, b: b64, c: b64) -> b64 on gfx90a as pair{HALF}("v_pk_fma_f32")
    for (HALF, FIRST, SECOND) in ("", 0, 32), ("_low", 0, 0), ("_high", 32, 32)
    let low = v_fma_f32(pair_lane(a, 0), pair_lane(b, FIRST), pair_lane(c, 0))
    = concat(bits(v_fma_f32(pair_lane(a, 32), pair_lane(b, SECOND), pair_lane(c, 32))), bits(low))

// An operation on two neighbouring lanes of a vector, each operand being their `join`. It always flushes where it may.
op packed.f{NAME}_f32(a: i64, b: i64) -> i64 commutes for (NAME, FUNCTION) in (add, sum), (mul, tiny_product)
    let (a0, b0, a1, b1) = (pair_lane(a, 0), pair_lane(b, 0), pair_lane(a, 32), pair_lane(b, 32))
    let low = with_any_nan(output(FUNCTION(input(a0), input(b0))), a0, b0, b0)
    let high = with_any_nan(output(FUNCTION(input(a1), input(b1))), a1, b1, b1)
    = concat(bits(high), bits(low))

op packed.{NAME}_f32(a: i64, b: i64, c: i64) -> i64 commutes for NAME in fma, fmuladd
    let (a0, b0, c0) = (pair_lane(a, 0), pair_lane(b, 0), pair_lane(c, 0))
    let (a1, b1, c1) = (pair_lane(a, 32), pair_lane(b, 32), pair_lane(c, 32))
    let low = with_any_nan(output(tiny_fused(input(a0), input(b0), input(c0))), a0, b0, c0)
    let high = with_any_nan(output(tiny_fused(input(a1), input(b1), input(c1))), a1, b1, c1)
    = concat(bits(high), bits(low))

/// One operand for both lanes.
op packed.both(a: f32) -> i64 = concat(bits(a), bits(a))
