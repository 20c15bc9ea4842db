// Float arithmetic. One lane takes an instruction's scalar form, and several its packed form.
truelow 1

// The intrinsics' rounding 4 is MXCSR's, which is to nearest.

combine x86_plain_rounding on x86 for T in floats for NAME in add, sub, mul, div
    x86.NAME(a: T, b, 4) => f{NAME}(a, b)

combine x86_plain_root on x86 for T in floats
    x86.sqrt(a: T, 4) => fsqrt(a)

combine x86_plain_fused on x86 for T in floats
    x86.fma(a: T, b, c, 4) => fma(a, b, c)

expand x86_fused_if_present on x86, fma for T in floats
    fmuladd(a: T, b, c) => fma(a, b, c)

expand x86_unfused on x86, !fma for T in floats
    fmuladd(a: T, b, c) => fadd(fmul(a, b), c)

expand x86_exact_division on x86
    fdiv_within(a, b) => fdiv(a, b)

expand x86_exact_root on x86
    fsqrt_within(a) => fsqrt(a)

select x86_float_arithmetic on x86 for NAME in add, sub, mul, div for (X, T) in (s, f32), (d, f64)
    f{NAME}(a: T, b) => v{NAME}p{X}(a, b)

select x86_root on x86 for (X, T) in (s, f32), (d, f64)
    fsqrt(a: T) => vsqrtp{X}(a)

select x86_canonical on x86 for (X, T) in (s, f32), (d, f64)
    fcanonicalize(a: T) => vmulp{X}(a, 1.0)

select x86_fused_both_negated on x86 for (X, T) in (s, f32), (d, f64)
    fma(fneg(a: T), b, fneg(c)) => vfnmsubp{X}(a, b, c)

select x86_fused_negated on x86 for (X, T) in (s, f32), (d, f64)
    fma(fneg(a: T), b, c) => vfnmaddp{X}(a, b, c)

select x86_fused_subtracting on x86 for (X, T) in (s, f32), (d, f64)
    fma(a: T, b, fneg(c)) => vfmsubp{X}(a, b, c)

select x86_fused on x86 for (X, T) in (s, f32), (d, f64)
    fma(a: T, b, c) => vfmaddp{X}(a, b, c)

set roundings = 8, 9, 10, 11

select x86_rounded_arithmetic on x86 for NAME in add, sub, mul, div, scalef for (X, T) in (s, f32), (d, f64) for R in roundings
    x86.NAME(a: T, b, R) => v{NAME}p{X}_round(a, b, {R - 8})

select x86_rounded_root on x86 for (X, T) in (s, f32), (d, f64) for R in roundings
    x86.sqrt(a: T, R) => vsqrtp{X}_round(a, {R - 8})

select x86_rounded_fused_both_negated on x86 for (X, T) in (s, f32), (d, f64) for R in roundings
    x86.fma(fneg(a: T), b, fneg(c), R) => vfnmsubp{X}_round(a, b, c, {R - 8})

select x86_rounded_fused_negated on x86 for (X, T) in (s, f32), (d, f64) for R in roundings
    x86.fma(fneg(a: T), b, c, R) => vfnmaddp{X}_round(a, b, c, {R - 8})

select x86_rounded_fused_subtracting on x86 for (X, T) in (s, f32), (d, f64) for R in roundings
    x86.fma(a: T, b, fneg(c), R) => vfmsubp{X}_round(a, b, c, {R - 8})

select x86_rounded_fused on x86 for (X, T) in (s, f32), (d, f64) for R in roundings
    x86.fma(a: T, b, c, R) => vfmaddp{X}_round(a, b, c, {R - 8})

select x86_fused_alternating on x86 for (X, T) in (s, f32), (d, f64)
    x86.fmsubadd_{T}(a, b, c, 4) => vfmsubaddp{X}(a, b, c)

select x86_rounded_fused_alternating on x86 for (X, T) in (s, f32), (d, f64) for R in roundings
    x86.fmsubadd_{T}(a, b, c, R) => vfmsubaddp{X}_round(a, b, c, {R - 8})

// The sign.

select x86_negative_magnitude on x86 for N in 16, 32, 64
    fneg(fabs(a: f{N})) => vorps[i{N}](a, {1 << (N - 1)})

select x86_negation on x86 for N in 16, 32, 64
    fneg(a: f{N}) => vxorps[i{N}](a, {1 << (N - 1)})

select x86_magnitude on x86 for N in 16, 32, 64
    fabs(a: f{N}) => vandps[i{N}](a, {(1 << (N - 1)) - 1})

select x86_constant_with_sign on x86 for N in 16, 32, 64
    fcopysign(#SIZE: f{N}, sign) => vorps[i{N}](vandps[i{N}](sign, {1 << (N - 1)}), {bits(magnitude(SIZE))})

select x86_copied_sign on x86 for N in 16, 32, 64
    fcopysign(a: f{N}, sign) => vorps[i{N}](vandps[i{N}](a, {(1 << (N - 1)) - 1}), vandps[i{N}](sign, {1 << (N - 1)}))

// The least and the greatest. The instructions give their second operand for a NaN and for two zeros.

expand x86_extreme_with_constant on x86 for T in floats
    for (OP, NAME, WINNER) in (fminnum, min, true), (fminimumnum, min, true), (fmaxnum, max, false),
                              (fmaximumnum, max, false)
    OP(a: T, #C) if !is_nan(C) && (!is_zero(C) || sign_bit(C) == WINNER) => x86.NAME(a, C)

/// The sign of `a` puts the zero that must win second. Then the one that is a NaN is kept, or the other.
expand x86_extreme_of_floats on x86 for (T, I) in (f32, i32), (f64, i64)
    for (OP, NAME, IF_NEGATIVE, OTHERWISE, TESTED) in (fminnum, min, a, b, second), (fminimumnum, min, a, b, second),
        (fminimum, min, a, b, first), (fmaxnum, max, b, a, second), (fmaximumnum, max, b, a, second),
        (fmaximum, max, b, a, first)
    OP(a: T, b)
 => let first = x86.blend(bitcast[I](a), OTHERWISE, IF_NEGATIVE)
    let second = x86.blend(bitcast[I](a), IF_NEGATIVE, OTHERWISE)
    select(fcmp.uno(TESTED, TESTED), first, x86.NAME(first, second))

select x86_float_extreme on x86 for NAME in min, max for (X, T) in (s, f32), (d, f64)
    x86.NAME(a: T, b) => v{NAME}p{X}(a, b)

// Whole numbers, and the parts of a float.

expand x86_whole_number on x86, sse41 for T in floats
    for (OP, CONTROL) in (frint, 4), (ffloor, 9), (fceil, 10), (ftrunc, 11)
    OP(a: T) => x86.rndscale(a, CONTROL)

select x86_with_control on x86 for NAME in rndscale, reduce, getmant for (X, T) in (s, f32), (d, f64)
    x86.NAME(a: T, #CONTROL) if CONTROL <u 256 => v{NAME}p{X}(a, {CONTROL[0..8]})
    lemma zero_extend(CONTROL[0..8], i32) == CONTROL

select x86_round on x86 for (X, T) in (s, f32), (d, f64)
    x86.rndscale(a: T, #CONTROL) if CONTROL <u 16 => vroundp{X}(a, {CONTROL[0..8]})
    split CONTROL[0..4]

select x86_exponent on x86 for (X, T) in (s, f32), (d, f64)
    x86.getexp(a: T) => vgetexpp{X}(a)

select x86_range on x86 for (X, T) in (s, f32), (d, f64)
    x86.range(a: T, b, #CONTROL) => vrangep{X}(a, b, {CONTROL[0..8] & 15})

select x86_scale on x86 for (X, T) in (s, f32), (d, f64)
    x86.scalef(a: T, b, 4) => vscalefp{X}(a, b)

select x86_fix_up_one on x86, !packed for (X, T, I) in (s, f32, i32), (d, f64, i64)
    x86.fixup(old: T, a, table: I) => part[I](vfixupimms{X}(old, widen(a), table, 0), 0)

select x86_fix_up on x86 for (X, T, I) in (s, f32, i32), (d, f64, i64)
    x86.fixup(old: T, a, table: I) => vfixupimmp{X}(old, a, table, 0)

select x86_estimate on x86 for NAME in rcp, rsqrt
    x86.NAME(a) => v{NAME}ps(a)

select x86_close_estimate on x86 for NAME in rcp14, rsqrt14, rcp28, rsqrt28, exp2 for (X, T) in (s, f32), (d, f64)
    x86.{NAME}_{T}(a) => v{NAME}p{X}(a)

// Classes. The bits of each class's numbers are one range.

fn infinite(T) = bits((inf: T))
fn least_normal(T) = infinite(T) & -infinite(T)

/// Where the magnitudes start of the zeros, denormals, normal numbers, infinities, signalling and quiet NaNs.
fn class_start(T, step) =
    if step == 0 then 0 else if step == 1 then 1 else if step == 2 then least_normal(T)
    else if step == 3 then infinite(T) else if step == 4 then infinite(T) + 1
    else if step == 5 then bits((nan: T)) else least_signed(infinite(T))

combine x86_class_by_comparison on x86 for T in floats
    for (CLASSES, P, BOUND) in (3, uno, 0.0), (1020, ord, 0.0), (96, oeq, 0.0), (516, oeq, inf), (504, one, inf),
                               (519, ueq, inf), (507, une, inf)
    is_fpclass(a: T, CLASSES) => fcmp.P(fabs(a), BOUND)

combine x86_class_by_magnitude on x86 for (T, I) in (f32, i32), (f64, i64)
    for (CLASSES, FIRST, END) in (1, 4, 5), (2, 5, 6), (144, 1, 2), (240, 0, 2), (264, 2, 3), (408, 1, 3)
    is_fpclass(a: T, CLASSES)
 => icmp.ult(sub(bitcast[I](fabs(a)), {class_start(T, FIRST)}), {class_start(T, END) - class_start(T, FIRST)})

combine x86_class_by_bits on x86 for (T, I) in (f32, i32), (f64, i64)
    for (CLASS, SIGN, STEP) in (4, 1, 3), (8, 1, 2), (16, 1, 1), (32, 1, 0), (64, 0, 0), (128, 0, 1), (256, 0, 2),
                               (512, 0, 3)
    is_fpclass(a: T, CLASS)
 => icmp.ult(sub(bitcast[I](a), {class_start(T, STEP) | SIGN << (T.bits - 1)}),
             {class_start(T, STEP + 1) - class_start(T, STEP)})

combine x86_no_class on x86 for T in floats
    is_fpclass(a: T, #CLASSES) if CLASSES & 1023 == 0 => false

combine x86_classes_in_turn on x86 for T in floats
    is_fpclass(a: T, #CLASSES) if !is_power_of_two(CLASSES)
 => or(is_fpclass(a, {CLASSES & -CLASSES}), is_fpclass(a, {CLASSES & (CLASSES - 1)}))
