// PTX's arithmetic on f32 and f64. No instruction reads the float mode: each spells its own rounding and flushing.
//
// Only the forms with a rounding are defined, since the assembler may fuse the others.
truelow 1

/// The manual leaves the bits of a NaN open.
fn unspecified_nan(r: T)
    assumes "a NaN that PTX arithmetic gives is quiet"
    = with_nan(r, float(bits(any(T)) | bits((nan: T)), T))

fn kept(x) = x
fn ftz(x) = flush(x)

/// A result that is rounded, with `truncated` the same result rounded toward zero. The manual does not say whether
/// `.ftz` flushes one that rounds up to the least normal number.
fn kept_result(r, truncated) = r
fn ftz_result(r, truncated) = flush(tiny_flushed(r, truncated))

/// `.sat` clamps to between +0 and 1, and sends a NaN to +0. Whether -0 stays is not stated.
fn unit_clamped(x: T) = if x > 1.0 then 1.0 else if x > 0.0 || is_zero(x) && any(i1) then x else 0.0

fn rounded_{NAME}_{R}(a, b) = FUNCTION[ROUNDING](a, SIGN(b))
    for (NAME, FUNCTION, SIGN) in (add, sum, kept), (mul, product, kept), (div, quotient, kept)
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)

fn rounded_sub_{R}(a, b) for R in rn, rz, rm, rp = rounded_add_{R}(a, -b)

/// Arithmetic with and without `.ftz`, but for its NaN. A tiny sum is exact, and `.rz` rounds nothing up.
fn {FLUSH}_{NAME}_{R}(a, b) for FLUSH in kept, ftz for NAME in add, sub for R in rn, rz, rm, rp
    = FLUSH(rounded_{NAME}_{R}(FLUSH(a), FLUSH(b)))

fn {FLUSH}_{NAME}_rz(a, b) for FLUSH in kept, ftz for NAME in mul, div = FLUSH(rounded_{NAME}_rz(FLUSH(a), FLUSH(b)))

fn {FLUSH}_{NAME}_{R}(a, b) for FLUSH in kept, ftz for NAME in mul, div for R in rn, rm, rp
    = {FLUSH}_result(rounded_{NAME}_{R}(FLUSH(a), FLUSH(b)), rounded_{NAME}_rz(FLUSH(a), FLUSH(b)))

fn {FLUSH}_fma_rz(a, b, c) for FLUSH in kept, ftz = FLUSH(fused[toward_zero](FLUSH(a), FLUSH(b), FLUSH(c)))

fn {FLUSH}_fma_{R}(a, b, c) for FLUSH in kept, ftz for (R, ROUNDING) in (rn, nearest), (rm, down), (rp, up)
    = {FLUSH}_result(fused[ROUNDING](FLUSH(a), FLUSH(b), FLUSH(c)), fused[toward_zero](FLUSH(a), FLUSH(b), FLUSH(c)))

inst ptx.{NAME}_{R}_{FORM}(a: T, b: T) -> T as ptx
    for NAME in add, sub, mul, div for R in rn, rz, rm, rp
    for (FORM, T, FLUSH) in (f32, f32, kept), (ftz_f32, f32, ftz), (f64, f64, kept)
    = unspecified_nan({FLUSH}_{NAME}_{R}(a, b))

inst ptx.{NAME}_{R}_{FORM}(a: f32, b: f32) -> f32 as ptx
    for NAME in add, sub, mul for R in rn, rz, rm, rp for (FORM, FLUSH) in (sat_f32, kept), (ftz_sat_f32, ftz)
    = unit_clamped({FLUSH}_{NAME}_{R}(a, b))

inst ptx.fma_{R}_{FORM}(a: T, b: T, c: T) -> T as ptx
    for R in rn, rz, rm, rp
    for (FORM, T, FLUSH, FINISH) in (f32, f32, kept, unspecified_nan), (ftz_f32, f32, ftz, unspecified_nan),
        (sat_f32, f32, kept, unit_clamped), (ftz_sat_f32, f32, ftz, unit_clamped), (f64, f64, kept, unspecified_nan)
    = FINISH({FLUSH}_fma_{R}(a, b, c))

fn rounded_rcp_{R}(a: T) for R in rn, rz, rm, rp = rounded_div_{R}((1.0: T), a)

fn rounded_sqrt_{R}(a) for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    = square_root[ROUNDING](a)

fn {FLUSH}_rcp_{R}(a: T) for FLUSH in kept, ftz for R in rn, rz, rm, rp = {FLUSH}_div_{R}((1.0: T), a)
fn {FLUSH}_sqrt_{R}(a) for FLUSH in kept, ftz for R in rn, rz, rm, rp = FLUSH(rounded_sqrt_{R}(FLUSH(a)))

inst ptx.{NAME}_{R}_{FORM}(a: T) -> T as ptx
    for NAME in rcp, sqrt for R in rn, rz, rm, rp
    for (FORM, T, FLUSH) in (f32, f32, kept), (ftz_f32, f32, ftz), (f64, f64, kept)
    = unspecified_nan({FLUSH}_{NAME}_{R}(a))

/// A signalling NaN is skipped like a quiet one.
fn {NAME}_skipping_nan(a, b) for (NAME, PICK) in (min, lesser), (max, greater) = unless_nan(a, b, PICK(a, b))

fn {NAME}_passing_nan(a, b) for (NAME, PICK) in (min, lesser), (max, greater)
    = if compare_uno(a, b) then nan else PICK(a, b)

inst ptx.{NAME}_{FORM}(a: T, b: T) -> T on FEATURE as ptx
    for NAME in min, max
    for (FORM, T, FLUSH, NANS, FEATURE) in (f32, f32, kept, skipping, nvptx), (ftz_f32, f32, ftz, skipping, nvptx),
        (NaN_f32, f32, kept, passing, sm80), (ftz_NaN_f32, f32, ftz, passing, sm80), (f64, f64, kept, skipping, nvptx)
    = unspecified_nan({NAME}_{NANS}_nan(FLUSH(a), FLUSH(b)))

/// These are arithmetic: they do not keep a NaN's bits, so they cannot stand for LLVM's `fneg` and `fabs`.
inst ptx.neg_{T}(a: T) -> T as ptx for T in f32, f64 = with_nan(-a, any(T))
inst ptx.abs_f32(a: f32) -> f32 as ptx = with_nan(magnitude(a), any(f32))

/// The manual passes a NaN unchanged, or will clear its sign. ptxas writes a sum, which may also quiet it.
inst ptx.abs_f64(a: f64) -> f64 as ptx
    let r = if is_nan(a) && any(i1) then a else magnitude(a)
    = if is_nan(a) && any(i1) then quieted(r) else r

/// The sign comes from the first operand.
inst ptx.copysign_{T}(sign: T, a: T) -> T as ptx for T in f32, f64 = copy_sign(a, sign)

/// Zero counts as normal.
inst ptx.testp_{TEST}_{T}(a: T) -> mask as ptx
    for (TEST, CLASSES) in (finite, 0x1f8), (infinite, 0x204), (number, 0x3fc), (notanumber, 3), (normal, 0x168),
                           (subnormal, 0x90)
    for T in f32, f64
    = float_class(a) & CLASSES != 0

inst ptx.setp_{NAME}_{FORM}(a: T, b: T) -> mask on FEATURE as ptx
    for (NAME, P) in (eq, oeq), (ne, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (num, ord),
                     (equ, ueq), (neu, une), (ltu, ult), (leu, ule), (gtu, ugt), (geu, uge), (nan, uno)
    for (FORM, T, FLUSH, FEATURE) in (f32, f32, kept, nvptx), (ftz_f32, f32, flush, nvptx), (f64, f64, kept, nvptx),
                                     (f16, f16, kept, nvptx), (bf16, bf16, kept, sm90)
    = compare_{P}(FLUSH(a), FLUSH(b))

fn unfused(r) assumes "ptxas does not fuse arithmetic that names no rounding, as with --fmad=false" = r

inst ptx.{NAME}_{FORM}(a: T, b: T) -> T as ptx for NAME in add, sub, mul for (FORM, T) in (f32, f32), (ftz_f32, f32), (f64, f64)
    = unfused(ptx.{NAME}_rn_{FORM}(a, b))

inst ptx.neg_ftz_f32(a: f32) -> f32 as ptx = ptx.neg_f32(flush(a))
inst ptx.abs_ftz_f32(a: f32) -> f32 as ptx = ptx.abs_f32(flush(a))
