// PTX's `cvt`. An integer of under 32 bits is the low part of a register, which a result fills by its signedness.
truelow 1

inst ptx.cvt_{S}{N}_{S}{M}(a: A) -> b{N} as ptx
    for (S, EXTEND) in (u, zero_extend), (s, sign_extend)
    for (N, M, A) in (32, 8, b32), (32, 16, b32), (64, 8, b32), (64, 16, b32), (64, 32, b32)
    = EXTEND(a[0..M], b{N})

inst ptx.cvt_u32_u64(a: b64) -> b32 as ptx = a.lo

// The moves between registers of 16 and 32 bits.
inst ptx.widen(a: b16) -> b32 as ptx("cvt.u32.u16") = zero_extend(a, i32)
inst ptx.narrow(a: b32) -> b16 as ptx("cvt.u16.u32") = a[0..16]

/// Without `.sat`, narrowing wraps.
inst ptx.cvt_sat_{TO}_s32(a: b32) -> b32 as ptx
    for (TO, DEPTH, GREATEST) in (s8, 0x80, 0x7f), (u8, 0, 0xff), (s16, 0x8000, 0x7fff), (u16, 0, 0xffff)
    = if a <s -DEPTH then -DEPTH else if a >s GREATEST then GREATEST else a

/// Always saturating. A NaN gives 0, unless either side has 64 bits: then it gives 2^(n-1), for unsigned types too.
fn saturating_{S}(x: T, N) for (S, CONVERT) in (u, to_unsigned), (s, to_signed)
    = if is_nan(x) && (T.bits == 64 || N.bits == 64) then least_signed((0: N)) else CONVERT(x, N)

fn integral_{R}(x) for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up) = integral[ROUNDING](x)

inst ptx.cvt_{R}i_{FORM}{S}{N}_{T}(a: T) -> b{N} on FEATURE as ptx
    for R in rn, rz, rm, rp for S in u, s for N in 32, 64
    for (FORM, T, FLUSH, FEATURE) in ("", f32, kept, nvptx), ("ftz_", f32, flush, nvptx), ("", f64, kept, nvptx),
                                     ("", f16, kept, nvptx), ("", bf16, kept, sm90)
    = saturating_{S}(integral_{R}(FLUSH(a)), b{N})

inst ptx.cvt_{R}_{T}_{S}{N}(a: b{N}) -> T on FEATURE as ptx
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    for (S, CONVERT) in (u, from_unsigned), (s, from_signed) for N in 32, 64
    for (T, FEATURE) in (f16, nvptx), (f32, nvptx), (f64, nvptx), (bf16, sm90)
    = CONVERT[ROUNDING](a, T)

inst ptx.cvt_{R}i_{FORM}{T}_{T}(a: T) -> T on FEATURE as ptx
    for R in rn, rz, rm, rp
    for (FORM, T, FLUSH, FEATURE) in ("", f32, kept, nvptx), ("ftz_", f32, flush, nvptx), ("", f64, kept, nvptx),
                                     ("", f16, kept, nvptx), ("", bf16, kept, sm90)
    = unspecified_nan(integral_{R}(FLUSH(a)))

inst ptx.cvt_{FORM}sat_{T}_{T}(a: T) -> T as ptx
    for (FORM, T, FLUSH) in ("", f32, kept), ("ftz_", f32, flush), ("", f64, kept)
    = unit_clamped(FLUSH(a))

// `.ftz` touches f32 values only.
inst ptx.cvt_{FORM}{TO}_{FROM}(a: FROM) -> TO on FEATURE as ptx
    for (FORM, TO, FROM, FLUSH, FEATURE) in ("", f32, f16, kept, nvptx), ("", f64, f16, kept, nvptx),
        ("", f64, f32, kept, nvptx), ("ftz_", f64, f32, flush, nvptx), ("", f64, bf16, kept, sm90)
    = unspecified_nan(convert(FLUSH(a), TO))

fn {FLUSH}_single_rz(a) for FLUSH in kept, ftz = FLUSH(convert[toward_zero](a, f32))

fn {FLUSH}_single_{R}(a) for FLUSH in kept, ftz for (R, ROUNDING) in (rn, nearest), (rm, down), (rp, up)
    = {FLUSH}_result(convert[ROUNDING](a, f32), convert[toward_zero](a, f32))

inst ptx.cvt_{R}_{FORM}f32_f64(a: f64) -> f32 as ptx
    for R in rn, rz, rm, rp for (FORM, FLUSH) in ("", kept), ("ftz_", ftz)
    = unspecified_nan({FLUSH}_single_{R}(a))

inst ptx.cvt_{R}_{TO}_{FROM}(a: FROM) -> TO on FEATURE as ptx
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    for (TO, FROM, FEATURE) in (f16, f32, nvptx), (f16, f64, nvptx), (bf16, f64, sm90)
    = unspecified_nan(convert[ROUNDING](a, TO))

/// The manual flushes the operand, and ptxas does not. That shows only where a denormal is rounded away from zero.
inst ptx.cvt_{R}_ftz_f16_f32(a: f32) -> f16 as ptx
    for (R, ROUNDING, SHOWS) in (rn, nearest, false), (rz, toward_zero, false), (rm, down, true), (rp, up, true)
    = unspecified_nan(convert[ROUNDING](if SHOWS then (if any(i1) then flush(a) else a) else flush(a), f16))

inst ptx.cvt_{R}_bf16_f32(a: f32) -> bf16 on sm80 as ptx for (R, ROUNDING) in (rn, nearest), (rz, toward_zero)
    = unspecified_nan(convert[ROUNDING](a, bf16))

/// The first operand goes into the upper half.
inst ptx.cvt_{R}_{T}x2_f32(high: f32, low: f32) -> b32 on sm80 as ptx for R in rn, rz for T in f16, bf16
    = lanes(ptx.cvt_{R}_{T}_f32(low), ptx.cvt_{R}_{T}_f32(high))

// The other conversions between integers, with each in the least register that holds it.

inst ptx.resize_{S}{N}_{FROM}{M}(a: A) -> R as ptx("cvt.{S}{N}.{FROM}{M}")
    for (S, SIGN, FROM, EXTEND) in (u, zero_extend, s, sign_extend), (s, sign_extend, u, zero_extend)
    for (N, R) in (8, b16), (16, b16), (32, b32), (64, b64) for (M, A) in (8, b16), (16, b16), (32, b32), (64, b64)
    = SIGN(EXTEND(a[0..M], i64)[0..N], R)

inst ptx.resize_{S}{N}_{S}{M}(a: A) -> R as ptx("cvt.{S}{N}.{S}{M}")
    for (S, EXTEND) in (u, zero_extend), (s, sign_extend)
    for (N, R, M, A) in (8, b16, 8, b16), (8, b16, 16, b16), (8, b16, 32, b32), (8, b16, 64, b64), (16, b16, 8, b16),
        (16, b16, 16, b16), (16, b16, 64, b64), (32, b32, 8, b16), (32, b32, 32, b32), (64, b64, 8, b16),
        (64, b64, 16, b16), (64, b64, 64, b64)
    = EXTEND(EXTEND(a[0..M], i64)[0..N], R)

inst ptx.resize_s{N}_s{M}(a: b{M}) -> b{N} as ptx("cvt.s{N}.s{M}") for (N, M) in (16, 32), (32, 16), (32, 64)
    = sign_extend(a, i64)[0..N]

inst ptx.cvt_{R}i_{FORM}{S}16_{T}(a: T) -> b16 as ptx
    for R in rn, rz, rm, rp for S in u, s for (FORM, T, FLUSH) in ("", f32, kept), ("ftz_", f32, flush), ("", f64, kept), ("", f16, kept)
    = saturating_{S}(integral_{R}(FLUSH(a)), b16)

inst ptx.cvt_rn_{T}_{S}16(a: b16) -> T as ptx for T in f16, f32, f64 for (S, CONVERT) in (u, from_unsigned), (s, from_signed)
    = CONVERT(a, T)
