// Arithmetic on pairs, and on floats of mixed widths. Sources: AMD's manuals for CDNA 3 and RDNA 3.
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

fn short_half(pair, LOW) = float(pair[LOW..LOW + 16], f16)

inst v_pk_{NAME}_f16(a: b32, b: b32) -> b32 on gfx9 as pair for NAME in add, mul
    let low = v_{NAME}_f16(short_half(a, 0), short_half(b, 0))
    = concat(bits(v_{NAME}_f16(short_half(a, 16), short_half(b, 16))), bits(low))

inst v_pk_sub_f16(a: b32, b: b32) -> b32 on gfx9 as pair_negated("v_pk_add_f16")
    let low = v_add_f16(short_half(a, 0), -short_half(b, 0))
    = concat(bits(v_add_f16(short_half(a, 16), -short_half(b, 16))), bits(low))

inst v_pk_fma_f16(a: b32, b: b32, c: b32) -> b32 on gfx9 as pair
    let low = v_fma_f16(short_half(a, 0), short_half(b, 0), short_half(c, 0))
    = concat(bits(v_fma_f16(short_half(a, 16), short_half(b, 16), short_half(c, 16))), bits(low))

inst v_pk_{NAME}(a: b32, b: b32) -> b32 on gfx9 as pair
    for NAME in add_u16, sub_u16, mul_lo_u16, min_u16, max_u16, min_i16, max_i16, lshlrev_b16, lshrrev_b16, ashrrev_i16
    = concat(v_{NAME}(a[16..32], b[16..32]), v_{NAME}(a[0..16], b[0..16]))

op packed.{OP}_i16(a: i32, b: i32) -> i32
    for (OP, NAME) in (add, add_u16), (sub, sub_u16), (mul, mul_lo_u16), (umin, min_u16), (umax, max_u16), (smin, min_i16),
                      (smax, max_i16)
    = v_pk_{NAME}(a, b)

// An amount that would make a lane poison is masked, so that the other lane stays whole.
op packed.{OP}_i16(a: i32, amounts: i32) -> i32 for (OP, NAME) in (shl, lshlrev_b16), (lshr, lshrrev_b16), (ashr, ashrrev_i16)
    = v_pk_{NAME}(amounts, a)

/// No manual says whether the mode flushes a half on its way in.
fn mixed_factor(word, LOW) =
    let half = short_half(word, LOW)
    gcn_converted(convert(if flushes_input(f16) && any(i1) then input(half) else half, f32), half)

inst v_fma_mix_{A}f(a: b32, b: f32, c: f32) -> f32 on gfx906 as mix_{A}f("v_fma_mix_f32") for (A, LOW) in (l, 0), (h, 16)
    = v_fma_f32(mixed_factor(a, LOW), b, c)

/// An `fma` with the `fpext` of a factor that nothing else uses, so that the choice of its NaN is this operation's.
op mixed.fma(a: f16, b: f32, c: f32) -> f32
    let x = result(convert(input(a), f32), a, a, a)
    = result(tiny_fused(input(x), input(b), input(c)), x, b, c)
