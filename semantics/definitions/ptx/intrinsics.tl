// NVVM's intrinsics. Each means what its instruction means, but chooses a NaN as LLVM's own arithmetic does.
truelow 1

op nvvm.{FROM}2{TO}_{MODE}(a: T) -> R intrinsic "llvm.nvvm.{FROM}2{TO}.{MODE}"
    for (FROM, T, CONVERT) in (i, i32, from_signed), (ui, i32, from_unsigned),
                              (ll, i64, from_signed), (ull, i64, from_unsigned)
    for (TO, R) in (f, f32), (d, f64)
    for (MODE, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    = CONVERT[ROUNDING](a, R)

fn llvm_nan(r, a, b, c) = with_any_nan(r, a, b, c)
fn llvm_unit_clamped(r, a, b, c) = unit_clamped(r)

op nvvm.{NAME}_{R}_{FORM}(a: T, b: T) -> T intrinsic "llvm.nvvm.{NAME}.{R}.{SUFFIX}"
    for NAME in add, mul, div for R in rn, rz, rm, rp
    for (FORM, SUFFIX, T, FLUSH) in (f32, "f", f32, kept), (ftz_f32, "ftz.f", f32, ftz), (f64, "d", f64, kept)
    = llvm_nan({FLUSH}_{NAME}_{R}(a, b), a, b, b)

op nvvm.add_{R}_{FORM}(a: f32, b: f32) -> f32 intrinsic "llvm.nvvm.add.{R}.{SUFFIX}"
    for R in rn, rz, rm, rp for (FORM, SUFFIX) in (sat_f32, "sat.f"), (ftz_sat_f32, "ftz.sat.f")
    = ptx.add_{R}_{FORM}(a, b)

op nvvm.fma_{R}_{FORM}(a: T, b: T, c: T) -> T intrinsic "llvm.nvvm.fma.{R}.{SUFFIX}"
    for R in rn, rz, rm, rp
    for (FORM, SUFFIX, T, FLUSH, FINISH) in (f32, "f", f32, kept, nan), (ftz_f32, "ftz.f", f32, ftz, nan),
        (sat_f32, "sat.f", f32, kept, unit_clamped), (ftz_sat_f32, "ftz.sat.f", f32, ftz, unit_clamped),
        (f64, "d", f64, kept, nan)
    = llvm_{FINISH}({FLUSH}_fma_{R}(a, b, c), a, b, c)

op nvvm.fma_rn_{FORM}(a: T, b: T, c: T) -> T intrinsic "llvm.nvvm.fma.rn.{SUFFIX}"
    for (FORM, SUFFIX, T, FLUSH, FINISH) in (f16, "f16", f16, kept, nan), (ftz_f16, "ftz.f16", f16, ftz, nan),
        (sat_f16, "sat.f16", f16, kept, unit_clamped), (ftz_sat_f16, "ftz.sat.f16", f16, ftz, unit_clamped),
        (bf16, "bf16", bf16, kept, nan)
    = llvm_{FINISH}({FLUSH}_fma_rn(a, b, c), a, b, c)

op nvvm.{NAME}_{R}_{FORM}(a: T) -> T intrinsic "llvm.nvvm.{NAME}.{R}.{SUFFIX}"
    for NAME in rcp, sqrt for R in rn, rz, rm, rp
    for (FORM, SUFFIX, T, FLUSH) in (f32, "f", f32, kept), (ftz_f32, "ftz.f", f32, ftz), (f64, "d", f64, kept)
    = llvm_nan({FLUSH}_{NAME}_{R}(a), a, a, a)

op nvvm.{NAME}_{FORM}(a: T, b: T) -> T intrinsic "llvm.nvvm.f{NAME}.{SUFFIX}"
    for NAME in min, max
    for (FORM, SUFFIX, T, FLUSH, NANS) in (f32, "f", f32, kept, skipping), (ftz_f32, "ftz.f", f32, ftz, skipping),
        (NaN_f32, "nan.f", f32, kept, passing), (ftz_NaN_f32, "ftz.nan.f", f32, ftz, passing),
        (f64, "d", f64, kept, skipping), (f16, "f16", f16, kept, skipping), (NaN_f16, "nan.f16", f16, kept, passing),
        (bf16, "bf16", bf16, kept, skipping), (NaN_bf16, "nan.bf16", bf16, kept, passing)
    = llvm_nan({NAME}_{NANS}_nan(FLUSH(a), FLUSH(b)), a, b, b)

op nvvm.cvt_{R}i_{FORM}{T}_{T}(a: T) -> T intrinsic "llvm.nvvm.{NAME}.{SUFFIX}"
    for (NAME, R) in (floor, rm), (ceil, rp), (trunc, rz), (round, rn)
    for (FORM, SUFFIX, T, FLUSH) in ("", "f", f32, kept), ("ftz_", "ftz.f", f32, flush), ("", "d", f64, kept)
    = llvm_nan(integral_{R}(FLUSH(a)), a, a, a)

op nvvm.cvt_{R}i_{FORM}{TO}_{T}(a: T) -> N intrinsic "llvm.nvvm.{FROM}2{NAME}.{R}{SUFFIX}"
    for R in rn, rz, rm, rp for (NAME, TO, N) in (i, s32, i32), (ui, u32, i32), (ll, s64, i64), (ull, u64, i64)
    for (FORM, SUFFIX, FROM, T) in ("", "", f, f32), ("ftz_", ".ftz", f, f32), ("", "", d, f64)
    = ptx.cvt_{R}i_{FORM}{TO}_{T}(a)

op nvvm.cvt_{R}_{FORM}f32_f64(a: f64) -> f32 intrinsic "llvm.nvvm.d2f.{R}{SUFFIX}"
    for R in rn, rz, rm, rp for (FORM, SUFFIX, FLUSH) in ("", "", kept), ("ftz_", ".ftz", ftz)
    = llvm_nan({FLUSH}_single_{R}(a), a, a, a)

op nvvm.cvt_{R}_{T}_f32(a: f32) -> T intrinsic "llvm.nvvm.f2{T}.{R}"
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero) for T in f16, bf16
    = llvm_nan(convert[ROUNDING](a, T), a, a, a)

/// The result is the two lanes of a vector.
op nvvm.cvt_{R}_{T}x2_f32(high: f32, low: f32) -> i32 intrinsic "llvm.nvvm.ff2{T}x2.{R}"
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero) for T in f16, bf16
    = lanes(llvm_nan(convert[ROUNDING](low, T), low, low, low), llvm_nan(convert[ROUNDING](high, T), high, high, high))

op nvvm.f2h(a: f32) -> i16 intrinsic "llvm.nvvm.f2h.rn" = bits(llvm_nan(convert(a, f16), a, a, a))
op nvvm.d2i_{HALF}(a: f64) -> i32 intrinsic "llvm.nvvm.d2i.{HALF}" for HALF in lo, hi = bits(a).HALF
op nvvm.lohi_i2d(low: i32, high: i32) -> f64 intrinsic "llvm.nvvm.lohi.i2d" = float(concat(high, low), f64)

op nvvm.NAME(a: T) -> T intrinsic "llvm.nvvm.{INTRINSIC}"
    for (NAME, INTRINSIC, T) in (cvt_sat_f32_f32, "saturate.f", f32), (cvt_ftz_sat_f32_f32, "saturate.ftz.f", f32),
        (cvt_sat_f64_f64, "saturate.d", f64), (rcp_approx_ftz_f32, "rcp.approx.ftz.f", f32),
        (rcp_approx_ftz_f64, "rcp.approx.ftz.d", f64), (rsqrt_approx_ftz_f64, "rsqrt.approx.ftz.d", f64)
    = ptx.NAME(a)

op nvvm.{NAME}_approx_{FORM}(a: f32) -> f32 intrinsic "llvm.nvvm.{NAME}.approx.{SUFFIX}"
    for NAME in sqrt, rsqrt, ex2, lg2, sin, cos for (FORM, SUFFIX) in (f32, "f"), (ftz_f32, "ftz.f")
    = ptx.{NAME}_approx_{FORM}(a)

op nvvm.NAME(a: T, b: T) -> T intrinsic "llvm.nvvm.{INTRINSIC}"
    for (NAME, INTRINSIC, T) in (div_approx_f32, "div.approx.f", f32), (div_approx_ftz_f32, "div.approx.ftz.f", f32),
        (div_full_f32, "div.full", f32), (div_full_ftz_f32, "div.full.ftz", f32),
        (mul24_lo_s32, "mul24.i", i32), (mul24_lo_u32, "mul24.ui", i32), (mul_hi_s32, "mulhi.i", i32),
        (mul_hi_u32, "mulhi.ui", i32), (mul_hi_s64, "mulhi.ll", i64), (mul_hi_u64, "mulhi.ull", i64)
    = ptx.NAME(a, b)

op nvvm.NAME(a: T, b: T, c: T) -> T intrinsic "llvm.nvvm.{INTRINSIC}"
    for (NAME, INTRINSIC, T) in (sad_s32, "sad.i", i32), (sad_u32, "sad.ui", i32), (sad_s64, "sad.ll", i64),
        (sad_u64, "sad.ull", i64), (prmt_b32, "prmt", i32), (prmt_b32_f4e, "prmt.f4e", i32),
        (prmt_b32_b4e, "prmt.b4e", i32)
    = ptx.NAME(a, b, c)

op nvvm.prmt_{MODE}(a: i32, row: i32) -> i32 intrinsic "llvm.nvvm.prmt.{MODE}" for MODE in rc8, ecl, ecr, rc16
    = ptx.prmt_b32_{MODE}(a, 0, row)

op nvvm.fsh{SIDE}_clamp(high: i32, low: i32, amount: i32) -> i32 intrinsic "llvm.nvvm.fsh{SIDE}.clamp" for SIDE in l, r
    = ptx.shf_{SIDE}_clamp_b32(low, high, amount)

op nvvm.flo_{S}(a: T, as_amount: i1) -> i32 where T: int intrinsic "llvm.nvvm.flo.{S}" for S in u, s
    requires T.bits == 32 || T.bits == 64
    = if T.bits == 32 then (if as_amount then ptx.bfind_shiftamt_{S}32(a) else ptx.bfind_{S}32(a))
      else if as_amount then ptx.bfind_shiftamt_{S}64(a) else ptx.bfind_{S}64(a)

op nvvm.isspacep_{S}(address: i64) -> i1 intrinsic "llvm.nvvm.isspacep.{S}" for S in global, shared, const, local
    = is_in_{S}(address)
