// Conversions between integers and floats. Before AVX-512 there are none for unsigned integers, and only scalar ones
// for 64 bits.
truelow 1

combine x86_plain_from_integer on x86 for T in i32, i64 for R in floats for (KIND, OP) in (signed, sitofp), (unsigned, uitofp)
    x86.from_{KIND}[R](a: T, 4) => OP(a)

combine x86_plain_narrowing on x86
    x86.to_float[f32](a: f64, 4) => fptrunc(a)

expand x86_exact_widening on x86
    x86.to_float[f64](a: f32, rounding) => fpext(a)

select x86_float_width on x86 for (OP, NAME, T, R) in (fpext, ps2pd, f32, f64), (fptrunc, pd2ps, f64, f32)
    OP[R](a: T) => vcvt{NAME}(a)

select x86_rounded_narrowing on x86 for R in roundings
    x86.to_float[f32](a: f64, R) => vcvtpd2ps_round(a, {R - 8})

// From integers.

combine x86_positive_to_float on x86, !avx512f for T in i32, i64 for R in floats
    uitofp[R](a: T) if known(a >=s 0) => sitofp(a)

combine x86_word_to_float on x86 for R in floats
    sitofp[R](a: i64) if known(fits_signed(a, 32)) => sitofp(trunc[i32](a))

/// Each half goes into the significand of a constant. Taking the constants away is exact, so only the sum rounds.
expand x86_unsigned_by_halves on x86, packed, !avx512f
    uitofp[f32](a: i32)
 => let low = bitcast[f32](or(and(a, 0xffff), 0x4b00_0000))
    fadd(fadd(bitcast(or(lshr(a, 16), 0x5300_0000)), -0x1.0001p39), low)

expand x86_unsigned_long_by_halves on x86, !avx512f
    uitofp[f64](a: i64)
 => let low = bitcast[f64](or(and(a, 0xffff_ffff), {0x433 << 52}))
    fadd(fadd(bitcast(or(lshr(a, 32), {0x453 << 52})), -0x1.00000001p84), low)

expand x86_unsigned_in_significand on x86, packed, !avx512f
    uitofp[f64](a: i32) => fadd(bitcast(or(zext[i64](a), {0x433 << 52})), -0x1p52)

/// A number too large to be signed is halved first. Its last bit is kept, so that it rounds the same way.
expand x86_unsigned_long_halved on x86, !avx512f
    uitofp[f32](a: i64)
 => let is_large = icmp.slt(a, 0)
    let converted = sitofp[f32](select(is_large, or(lshr(a, 1), and(a, 1)), a))
    select(is_large, fadd(converted, converted), converted)

select x86_from_integers on x86, packed for (OP, U) in (sitofp, ""), (uitofp, u) for (S, T) in (dq, i32), (qq, i64)
    for (P, R) in (ps, f32), (pd, f64)
    OP[R](a: T) => vcvt{U}{S}2{P}(a)

select x86_from_integer on x86 for (OP, U) in (sitofp, ""), (uitofp, u) for (S, T) in (l, i32), (q, i64)
    for (X, R) in (s, f32), (d, f64)
    OP[R](a: T) => vcvt{U}si2s{X}{S}(a)

select x86_from_unsigned_word on x86 for (X, R) in (s, f32), (d, f64)
    uitofp[R](a: i32) => vcvtsi2s{X}q(pair(a, 0))

select x86_rounded_from_integers on x86, packed for (KIND, U) in (signed, ""), (unsigned, u) for R in roundings
    for (NAME, T, TO) in (dq2ps, i32, f32), (qq2ps, i64, f32), (qq2pd, i64, f64)
    x86.from_{KIND}[TO](a: T, R) => vcvt{U}{NAME}_round(a, {R - 8})

select x86_rounded_from_integer on x86 for (KIND, U) in (signed, ""), (unsigned, u) for R in roundings
    for (NAME, T, TO) in (ssl, i32, f32), (ssq, i64, f32), (sdq, i64, f64)
    x86.from_{KIND}[TO](a: T, R) => vcvt{U}si2{NAME}_round({R - 8}, a)

// To integers. A rounding of 11 truncates.

expand x86_to_signed on x86 for T in floats for R in i32, i64
    fptosi[R](a: T) => x86.to_signed(a, 11)

expand x86_to_unsigned on x86, avx512f for T in floats for R in i32, i64
    fptoui[R](a: T) => x86.to_unsigned(a, 11)

expand x86_to_unsigned_word on x86, !packed for T in floats
    fptoui[i32](a: T) => trunc(x86.to_signed[i64](a, 11))

/// What is too large to be signed converts to the sign bit alone, which lets in the rest.
expand x86_to_unsigned_in_two on x86 for T in floats for (R, LIMIT) in (i32, 0x1p31), (i64, 0x1p63)
    fptoui[R](a: T)
 => let small = x86.to_signed[R](a, 11)
    or(small, and(x86.to_signed(fadd(a, -LIMIT), 11), ashr(small, {R.bits - 1})))

expand x86_to_shorts on x86, packed for T in floats for (OP, PACK) in (fptosi, packssdw), (fptoui, packusdw)
    OP[i16](a: T) => x86.PACK(x86.to_signed(a, 11))

expand x86_to_bytes on x86, packed for T in floats for (OP, PACK) in (fptosi, packsswb), (fptoui, packuswb)
    OP[i8](a: T) => x86.PACK(x86.packssdw(x86.to_signed(a, 11)))

expand x86_to_narrow on x86 for T in floats for R in i1, narrow for OP in fptosi, fptoui
    OP[R](a: T) => trunc(x86.to_signed[i32](a, 11))

expand x86_to_nearest on x86 for T in floats for R in i32, i64 for OP in lrint, llrint
    OP[R](a: T) => x86.to_signed(a, 4)

expand x86_saturating_to_signed on x86 for T in floats for (R, LIMIT) in (i32, 0x1p31), (i64, 0x1p63)
    fptosi_sat[R](a: T)
 => select(fcmp.uno(a, a), 0, select(fcmp.oge(a, LIMIT), {(1 << (R.bits - 1)) - 1}, x86.to_signed(a, 11)))

expand x86_saturating_to_unsigned on x86 for T in floats for (R, LIMIT) in (i32, 0x1p32), (i64, 0x1p64)
    fptoui_sat[R](a: T) => select(fcmp.oge(a, LIMIT), -1, select(fcmp.ogt(a, 0.0), fptoui(a), 0))

expand x86_saturating_to_narrow_signed on x86 for T in floats for R in i8, i16
    fptosi_sat[R](a: T) => trunc(smin(smax(fptosi_sat[i32](a), {-(1 << (R.bits - 1))}), {(1 << (R.bits - 1)) - 1}))

expand x86_saturating_to_narrow_unsigned on x86 for T in floats for (R, GREATEST) in (i8, 255.0), (i16, 65535.0)
    fptoui_sat[R](a: T) => fptoui(x86.min(x86.max(a, 0.0), GREATEST))

select x86_to_integers on x86, packed for (KIND, U) in (signed, ""), (unsigned, u) for (CVT, R) in (cvt, 4), (cvtt, 11)
    for (P, T) in (ps, f32), (pd, f64) for (S, TO) in (dq, i32), (qq, i64)
    x86.to_{KIND}[TO](a: T, R) => v{CVT}{P}2{U}{S}(a)

select x86_to_integer on x86 for (KIND, U) in (signed, ""), (unsigned, u) for (CVT, R) in (cvt, 4), (cvtt, 11)
    for (X, T) in (s, f32), (d, f64) for TO in i32, i64
    x86.to_{KIND}[TO](a: T, R) => v{CVT}s{X}2{U}si_{TO}(a)

select x86_rounded_to_integers on x86, packed for (KIND, U) in (signed, ""), (unsigned, u) for R in 8, 9, 10
    for (P, T) in (ps, f32), (pd, f64) for (S, TO) in (dq, i32), (qq, i64)
    x86.to_{KIND}[TO](a: T, R) => vcvt{P}2{U}{S}_round(a, {R - 8})

select x86_rounded_to_integer on x86 for (KIND, U) in (signed, ""), (unsigned, u) for R in 8, 9, 10
    for (X, T) in (s, f32), (d, f64) for TO in i32, i64
    x86.to_{KIND}[TO](a: T, R) => vcvts{X}2{U}si_round{TO}(a, {R - 8})
