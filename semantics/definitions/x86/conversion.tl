// x86's conversions. Lanes of a result that no operand fills are zero.
truelow 1

/// NaN, and all that is out of range, gives the least signed integer or the greatest unsigned one.
op x86.to_signed(a: T, rounding: i32) -> R where T: float, R: int
    requires T.bits >= 32 && R.bits >= 32
    let (whole, limit) = (integral_toward(rounding, input(a)), from_unsigned((1 << (R.bits - 1): R), T))
    = if !is_inf(a) && whole >= -limit && whole < limit then to_signed(whole, R) else 1 << (R.bits - 1)

op x86.to_unsigned(a: T, rounding: i32) -> R where T: float, R: int
    requires T.bits >= 32 && R.bits >= 32
    let whole = integral_toward(rounding, input(a))
    = if whole >= 0.0 then to_unsigned(whole, R) else -1

op x86.NAME(a: T, rounding: i32) -> R where T: int, R: float for NAME in from_signed, from_unsigned
    = {NAME}_toward(rounding, a, R)

op x86.to_float(a: T, rounding: i32) -> R where T: float, R: float
    = result(tiny_output(convert_toward(rounding, input(a), R), convert[toward_zero](input(a), R)), a, a, a)

// A rounding of 11 truncates.
vector "llvm.x86.{NAME}"(a: T[N]) -> R[COUNT]
    for (NAME, OP, ROUNDING, T, N, R, COUNT) in
        ("sse2.cvtps2dq", signed, 4, f32, 4, i32, 4), ("sse2.cvttps2dq", signed, 11, f32, 4, i32, 4),
        ("sse2.cvtpd2dq", signed, 4, f64, 2, i32, 4), ("sse2.cvttpd2dq", signed, 11, f64, 2, i32, 4),
        ("avx.cvt.ps2dq.256", signed, 4, f32, 8, i32, 8), ("avx.cvtt.ps2dq.256", signed, 11, f32, 8, i32, 8),
        ("avx.cvt.pd2dq.256", signed, 4, f64, 4, i32, 4), ("avx.cvtt.pd2dq.256", signed, 11, f64, 4, i32, 4),
        ("sse2.cvtpd2ps", float, 4, f64, 2, f32, 4), ("avx.cvt.pd2.ps.256", float, 4, f64, 4, f32, 4)
    = if lane <u N then x86.to_{OP}[R](a[lane], ROUNDING) else if R.is_float then (0.0: R) else (0: R)

vector "llvm.x86.{ISA}.{CVT}{S}2si{SIZE}"(a: T[N]) -> R
    for (ISA, S, T, N) in (sse, ss, f32, 4), (sse2, sd, f64, 2) for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11)
    for (SIZE, R) in ("", i32), (64, i64)
    = x86.to_signed[R](a[0], ROUNDING)

vector "llvm.x86.avx512.cvtt{S}2{KIND}{SIZE}"(a: T[N], sae: i32 if is_exceptions(sae)) -> R
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2) for (KIND, OP) in (si, signed), (usi, unsigned)
    for (SIZE, R) in ("", i32), (64, i64)
    = x86.to_{OP}[R](a[0], 11)

vector "llvm.x86.avx512.vcvt{S}2{KIND}{SIZE}"(a: T[N], rounding: i32 if is_rounding(rounding)) -> i{SIZE}
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2) for (KIND, OP) in (si, signed), (usi, unsigned) for SIZE in 32, 64
    = x86.to_{OP}[i{SIZE}](a[0], rounding)

vector "llvm.x86.avx512.mask.{CVT}{S}2{SIGN}{D}.{BITS}"(a: T[N], old: R[COUNT], mask: i8) -> R[COUNT]
    for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11) for (SIGN, OP) in ("", signed), (u, unsigned)
    for (S, D, BITS, T, N, R, COUNT) in (ps, dq, 128, f32, 4, i32, 4), (ps, dq, 256, f32, 8, i32, 8),
        (ps, qq, 128, f32, 4, i64, 2), (ps, qq, 256, f32, 4, i64, 4), (pd, dq, 128, f64, 2, i32, 4),
        (pd, dq, 256, f64, 4, i32, 4), (pd, qq, 128, f64, 2, i64, 2), (pd, qq, 256, f64, 4, i64, 4)
    = if lane <u N then select(mask[lane], x86.to_{OP}[R](a[lane], ROUNDING), old[lane]) else (0: R)

vector "llvm.x86.avx512.mask.{CVT}{S}2{SIGN}{D}.512"(a: T[N], old: R[N], mask: M, imm: i32 if IS_VALID(imm)) -> R[N]
    for (CVT, IS_VALID, ROUNDING) in (cvt, is_rounding, imm), (cvtt, is_exceptions, 11)
    for (SIGN, OP) in ("", signed), (u, unsigned)
    for (S, D, T, R, N, M) in (ps, dq, f32, i32, 16, i16), (ps, qq, f32, i64, 8, i8), (pd, dq, f64, i32, 8, i8),
                              (pd, qq, f64, i64, 8, i8)
    = select(mask[lane], x86.to_{OP}[R](a[lane], ROUNDING), old[lane])

vector "llvm.x86.avx512.mask.{NAME}"(a: T[2], old: f32[4], mask: i8) -> f32[4]
    for (NAME, OP, T) in (cvtpd2ps, to_float, f64), ("cvtqq2ps.128", from_signed, i64),
        ("cvtuqq2ps.128", from_unsigned, i64)
    = if lane <u 2 then select(mask[lane], x86.OP[f32](a[lane], 4), old[lane]) else (0.0: f32)

vector "llvm.x86.avx512.mask.cvt{S}.512"(a: T[8], old: R[8], mask: i8, imm: i32 if IS_VALID(imm)) -> R[8]
    for (S, T, R, IS_VALID) in (pd2ps, f64, f32, is_rounding), (ps2pd, f32, f64, is_exceptions)
    = select(mask[lane], x86.to_float[R](a[lane], imm), old[lane])

vector "llvm.x86.sse2.cvtsd2ss"(a: f32[4], b: f64[2]) -> f32[4] = if lane == 0 then fptrunc[f32](b[0]) else a[lane]

vector "llvm.x86.avx512.mask.cvt{S}.round"(
    a: R[128 /u R.bits], b: T[128 /u T.bits], old: R[128 /u R.bits], mask: i8, imm: i32 if IS_VALID(imm)
) -> R[128 /u R.bits]
    for (S, T, R, IS_VALID) in (sd2ss, f64, f32, is_rounding), (ss2sd, f32, f64, is_exceptions)
    = if lane == 0 then select(mask[0], x86.to_float[R](b[0], imm), old[0]) else a[lane]

vector "llvm.x86.avx512.cvt{NAME}"(a: R[N], b: T, rounding: i32 if is_rounding(rounding)) -> R[N]
    for (NAME, OP, T, R, N) in (si2ss32, signed, i32, f32, 4), (si2ss64, signed, i64, f32, 4),
        (si2sd64, signed, i64, f64, 2),
        (usi2ss, unsigned, i32, f32, 4), (usi642ss, unsigned, i64, f32, 4), (usi642sd, unsigned, i64, f64, 2)
    = if lane == 0 then x86.from_{OP}[R](b, rounding) else a[lane]

vector "llvm.x86.avx512.{S}itofp.round.v{N}{R}.v{N}{T}"(a: T[N], rounding: i32 if is_rounding(rounding)) -> R[N]
    for (S, OP) in (s, signed), (u, unsigned) for (T, R, N) in (i32, f32, 16), (i64, f32, 8), (i64, f64, 8)
    = x86.from_{OP}[R](a[lane], rounding)

/// A denormal half is never flushed.
op x86.to_half(a: f32, control: i32) -> i16
    let nan_kept = float(concat(sign_bit(a), bits(quieted(resized_nan(a, f16)))[0..15]), f16)
    = bits(if is_nan(a) then nan_kept else convert_toward(rounding_in(control), input(a), f16))

vector "llvm.x86.vcvtps2ph.{BITS}"(a: f32[N], control: i32 if control <u 8) -> i16[8]
    for (BITS, N) in (128, 4), (256, 8)
    = if lane <u N then x86.to_half(a[lane], control) else (0: i16)

vector "llvm.x86.avx512.mask.vcvtps2ph.{BITS}"(a: f32[N], control: i32 if control <u 8, old: i16[COUNT], mask: M)
    -> i16[COUNT]
    for (BITS, N, COUNT, M) in (128, 4, 8, i8), (256, 8, 8, i8), (512, 16, 16, i16)
    = if lane <u N then select(mask[lane], x86.to_half(a[lane], control), old[lane]) else (0: i16)

/// NaN, and all that is out of range, gives the least integer. The second operand only suppresses exceptions.
op x86.cvttsh2si32(a: f16, exceptions: i32) -> i32 = if is_nan(a) || is_inf(a) then 0x8000_0000 else to_signed(a, i32)

vector "llvm.x86.avx512fp16.vcvttsh2si32"(a: f16[8], exceptions: i32) -> i32 = x86.cvttsh2si32(a[0], exceptions)

/// To nearest even, flushing denormals whatever the mode.
op x86.cvtneps2bf16(a: f32) -> bf16
    let whole = bits(flush(a))
    = float(if is_nan(a) then whole[16..32] | 0x40 else (whole + 0x7fff + zero_extend(whole[16], i32))[16..32], bf16)

vector "llvm.x86.avx512bf16.cvtneps2bf16.{BITS}"(a: f32[BITS /u 32]) -> bf16[BITS /u 32]
    for BITS in 256, 512
    = x86.cvtneps2bf16(a[lane])
