// Operations on f32 and f64. Where the mode flushes f32, an instruction says so itself.
truelow 1

select rcp on nvptx for (T, FORM, FLUSHES) in (f32, f32, false), (f32, ftz_f32, true), (f64, f64, false)
    fdiv(1.0, a: T) if flushes_input(T) == FLUSHES => ptx.rcp_rn_{FORM}(a)

select ptx_float_binary on nvptx for (T, FORM, FLUSHES) in (f32, f32, false), (f32, ftz_f32, true), (f64, f64, false)
    for (OP, NAME) in (fadd, add_rn), (fsub, sub_rn), (fmul, mul_rn), (fdiv, div_rn), (fminnum, min), (fmaxnum, max),
                      (fminimumnum, min), (fmaximumnum, max)
    OP(a: T, b) if flushes_input(T) == FLUSHES => ptx.{NAME}_{FORM}(a, b)

select ptx_fma on nvptx for (T, FORM, FLUSHES) in (f32, f32, false), (f32, ftz_f32, true), (f64, f64, false)
    for OP in fma, fmuladd
    OP(a: T, b, c) if flushes_input(T) == FLUSHES => ptx.fma_rn_{FORM}(a, b, c)

select ptx_sqrt on nvptx for (T, FORM, FLUSHES) in (f32, f32, false), (f32, ftz_f32, true), (f64, f64, false)
    fsqrt(a: T) if flushes_input(T) == FLUSHES => ptx.sqrt_rn_{FORM}(a)

// The correctly rounded result is within any allowed error.
select loose_fdiv_exactly on nvptx for (FORM, FLUSHES) in (f32, false), (ftz_f32, true)
    fdiv_within(a, b) if flushes_input(f32) == FLUSHES => ptx.div_rn_{FORM}(a, b)

select loose_fsqrt_exactly on nvptx for (FORM, FLUSHES) in (f32, false), (ftz_f32, true)
    fsqrt_within(a) if flushes_input(f32) == FLUSHES => ptx.sqrt_rn_{FORM}(a)

select ptx_canonicalize on nvptx for (T, FORM, FLUSHES) in (f32, f32, false), (f32, ftz_f32, true), (f64, f64, false)
    fcanonicalize(a: T) if flushes_either(T) == FLUSHES => ptx.mul_rn_{FORM}(a, 1.0)

select min_max_passing_nan on sm80 for NAME in min, max
    for (T, FORM, FLUSHES) in (f32, NaN_f32, false), (f32, ftz_NaN_f32, true), (f16, NaN_f16, false),
                              (bf16, NaN_bf16, false)
    f{NAME}imum(a: T, b) if flushes_input(T) == FLUSHES => ptx.{NAME}_{FORM}(a, b)

expand min_max_testing_for_nan on nvptx for OP in min, max
    f{OP}imum(a: f64, b) => select(fcmp.uno(a, b), nan, f{OP}num(a, b))

expand early_min_max_testing_for_nan on nvptx, !sm80 for OP in min, max for T in f16, bf16, f32
    f{OP}imum(a: T, b) => select(fcmp.uno(a, b), nan, f{OP}num(a, b))

// `neg` and `abs` may change a NaN, so these work on the sign bit.
select ptx_sign_bit on nvptx for (T, N) in (f16, 16), (bf16, 16), (f32, 32), (f64, 64)
    for (OP, NAME, LESS) in (fneg, xor, 0), (fabs, and, 1)
    OP(a: T) => ptx.{NAME}_b{N}(a, {(1 << (N - 1)) - LESS})

select ptx_copysign on nvptx for T in floats
    fcopysign(a: T, sign) => ptx.copysign_{T}(sign, a)

select float_setp on nvptx
    for (T, FORM, FLUSHES) in (f32, f32, false), (f32, ftz_f32, true), (f64, f64, false), (f16, f16, false),
                              (bf16, bf16, false)
    for (NAME, P) in (eq, oeq), (ne, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (num, ord),
                     (equ, ueq), (neu, une), (ltu, ult), (leu, ule), (gtu, ugt), (geu, uge), (nan, uno)
    fcmp.P(a: T, b) if flushes_input(T) == FLUSHES => ptx.setp_{NAME}_{FORM}(a, b)

combine class_by_testp on nvptx for T in floats
    for (TEST, CLASSES) in (finite, 0x1f8), (infinite, 0x204), (number, 0x3fc), (notanumber, 3), (subnormal, 0x90)
    is_fpclass(a: T, CLASSES) => nvptx.is_{TEST}(a)

select testp on nvptx for T in floats for TEST in finite, infinite, number, notanumber, subnormal
    nvptx.is_{TEST}(a: T) => ptx.testp_{TEST}_{T}(a)

combine normal_by_range on nvptx for (T, BITS) in (f32, i32), (f64, i64)
    is_fpclass(a: T, 0x108)
 => icmp.ult(sub(bitcast[BITS](fabs(a)), {1 << T.fraction_bits}), {bits((inf: T)) - (1 << T.fraction_bits)})

/// The classes of positive numbers lie upwards from bit 6, and those of negative ones downwards from bit 5.
expand class_by_ranges on nvptx for (T, BITS) in (f16, i16), (bf16, i16), (f32, i32), (f64, i64)
    is_fpclass(a: T, classes)
 => let size = bitcast[BITS](fabs(a))
    let infinity = {bits((inf: T))}
    let large = select(icmp.eq(size, infinity), (3: i32), 2)
    let step = select(icmp.ult(size, {1 << T.fraction_bits}), zext(icmp.ne(size, 0)), large)
    let number = select(icmp.slt(bitcast[BITS](a), 0), sub(5, step), add(step, 6))
    let class = select(icmp.ugt(size, infinity), zext(icmp.uge(size, {bits((nan: T))})), number)
    trunc(lshr(classes, class))

/// An f64 holds the scaled number exactly, so only the last step rounds.
expand ldexp_in_double on nvptx for T in f16, f32
    fldexp(a: T, exponent)
 => let field = add(smin(smax(exponent, -300), 300), 1023)
    fptrunc(fmul(fpext[f64](a), bitcast(shl(zext[i64](field), 52))))
