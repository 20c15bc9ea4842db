// Conversions. Those with `tt` truncate; the others round to nearest, or as their embedded rounding says.
truelow 1

inst v{CVT}{NAME}(a: T) -> i32 for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11) for (NAME, T) in (ps2dq, f32), (pd2dq, f64)
    as ps as evex = x86.to_signed[i32](a, ROUNDING)

inst v{CVT}{NAME}(a: T) -> R on F for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11)
    for (NAME, KIND, T, R, F) in (ps2udq, unsigned, f32, i32, avx512f), (pd2udq, unsigned, f64, i32, avx512f),
        (ps2qq, signed, f32, i64, avx512dq), (pd2qq, signed, f64, i64, avx512dq),
        (ps2uqq, unsigned, f32, i64, avx512dq), (pd2uqq, unsigned, f64, i64, avx512dq)
    as evex = x86.to_{KIND}[R](a, ROUNDING)

inst vcvt{P}2{U}{S}_round(a: T, rounding: imm2) -> R on F for (P, T) in (ps, f32), (pd, f64)
    for (U, KIND) in ("", signed), (u, unsigned) for (S, R, F) in (dq, i32, avx512f), (qq, i64, avx512dq)
    as evex_zmm = x86.to_{KIND}[R](a, embedded(rounding))

inst v{CVT}s{X}2{NAME}_{I}(a: T) -> R on F for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11) for (X, T) in (s, f32), (d, f64)
    for (NAME, KIND, FORMAT, F) in (si, signed, ps_one, x86), (usi, unsigned, evex_low, avx512f)
    for (I, R) in (i32, r32), (i64, r64)
    as FORMAT = x86.to_{KIND}[I](a, ROUNDING)

inst vcvts{X}2{NAME}_round{I}(a: T, rounding: imm2) -> R on avx512f for (X, T) in (s, f32), (d, f64)
    for (NAME, KIND) in (si, signed), (usi, unsigned) for (I, R) in (i32, r32), (i64, r64)
    as evex_low = x86.to_{KIND}[I](a, embedded(rounding))

inst vcvtdq2{P}(a: i32) -> R for (P, R) in (ps, f32), (pd, f64) as ps as evex = from_signed(a, R)

inst vcvt{NAME}2{P}(a: T) -> R on F for (P, R) in (ps, f32), (pd, f64)
    for (NAME, KIND, T, F) in (udq, unsigned, i32, avx512f), (qq, signed, i64, avx512dq), (uqq, unsigned, i64, avx512dq)
    as evex = from_{KIND}(a, R)

inst vcvt{U}{NAME}_round(a: T, rounding: imm2) -> R on F for (U, KIND) in ("", signed), (u, unsigned)
    for (NAME, T, R, F) in (dq2ps, i32, f32, avx512f), (qq2ps, i64, f32, avx512dq), (qq2pd, i64, f64, avx512dq)
    as evex_zmm = from_{KIND}_toward(embedded(rounding), a, R)

inst vcvt{NAME}2s{X}{S}(a: R) -> T on F for (X, T) in (s, f32), (d, f64) for (S, R) in (l, r32), (q, r64)
    for (NAME, KIND, FORMAT, F) in (si, signed, ss, x86), (usi, unsigned, evex_ss_unmasked, avx512f)
    as FORMAT = from_{KIND}(a, T)

inst vcvt{NAME}2s{X}{S}_round(rounding: imm2, a: R) -> T on avx512f for (NAME, KIND) in (si, signed), (usi, unsigned)
    for (X, S, R, T) in (s, l, r32, f32), (s, q, r64, f32), (d, q, r64, f64)
    as evex_ss_unmasked = from_{KIND}_toward(embedded(rounding), a, T)

inst vcvtp{X}2p{Y}(a: T) -> R for (X, Y, T, R) in (s, d, f32, f64), (d, s, f64, f32)
    as ss("vcvts{X}2s{Y}") as evex_ss("vcvts{X}2s{Y}") as ps as evex = with_quiet_nan(convert(a, R), a, a, a)

inst vcvtpd2ps_round(a: f64, rounding: imm2) -> f32 on avx512f as evex_ss("vcvtsd2ss") as evex_zmm
    = with_quiet_nan(convert_toward(embedded(rounding), a, f32), a, a, a)

inst vcvtph2ps(a: f16) -> f32 on f16c as ps as evex = with_quiet_nan(convert(a, f32), a, a, a)
inst vcvtps2ph(a: f32, control: imm8) -> i16 on f16c as ps_reg as evex_reg = x86.to_half(a, zero_extend(control, i32))
