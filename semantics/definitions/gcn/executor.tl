// What running GCN's code needs beside the instructions that the compiler can write. No rule can use these.
truelow 1

// An integer instruction with `clamp` is defined under its name and `_clamp`. The compiler cannot write that modifier.

inst v_{NAME}_i{N}_clamp(a: b{N}, b: b{N}) -> b{N} on gfx9
    as vop3 on !gfx10 as vop3("v_{NAME}_nc_i{N}_clamp") on gfx10 for N in 16, 32 for (NAME, OP) in (add, +), (sub, -)
    = if {NAME}_wraps_s(a, b) then signed_limit(a) else a OP b

fn add_clamped(a, b) = if add_wraps_u(a, b) then -1 else a + b
fn sub_clamped(a, b) = if sub_wraps_u(a, b) then 0 else a - b

inst v_{NAME}_u{N}_clamp(a: b{N}, b: b{N}) -> b{N} on F as vop2 on !gfx10 as NEW("v_{NAME}_nc_u{N}_clamp") on gfx10
    for (N, F, NEW) in (16, vi, vop3), (32, gfx9, vop2) for NAME in add, sub
    = {NAME}_clamped(a, b)

inst v_{NAME}_co_clamp(a: b32, b: b32) -> (b32, mask) on vi, !gfx10 for NAME in add, sub
    as vop2("v_{NAME}_u32_clamp") on !gfx9 as vop2("v_{NAME}_co_u32_clamp") on gfx9
    = ({NAME}_clamped(a, b), {NAME}_wraps_u(a, b))

/// A constant exponent has 16 bits, and the compiler would write one of 32.
inst v_ldexp_f16(a: f16, exponent: b32) -> f16 on vi as vop2
    = gcn_result(tiny_scale(input(a), sign_extend(exponent[0..16], i32)), a, a, a)

// The `clamp` of the rules may give either zero each time. A chip always gives the same, which some code relies on.

/// RDNA 3's manual clamps -0 to +0, LLVM's folder keeps it, and the manuals of these chips are silent.
opaque clamp_keeps_minus_zero() -> keeps: i1
    witness clears = false
    ensures true

inst chip_clamp_{T}(r: T) -> T on gcn as clamp for T in f16, f32, f64
    = if !is_zero(r) then clamp_{T}(r) else if clamp_keeps_minus_zero() then r else 0.0

// What a caller on SI and CI makes of a `half`, which it passes as a `float`.
op received_half(a: f16) -> f16 = if is_nan(a) then quieted(a) else a

op passed_half(a: f16) -> f32
    = with_nan(convert(a, f32), copy_sign(resized_nan(a, f32), float(concat(bits(a), (0: i16)), f32)))

/// A `half` on its way into `v_fma_mix`.
inst mixed_operand(word: f32) -> f32 on gcn as abs = mixed_factor(bits(word), 0)

/// What the whole sequence from `v_div_scale` to `v_div_fixup` gives.
inst divided_{T}(denominator: T, numerator: T) -> T on gcn as vop3 for T in f32, f64
    = gcn_result(tiny_quotient(input(numerator), input(denominator)), numerator, denominator, denominator)
