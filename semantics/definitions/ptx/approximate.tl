// PTX's approximate instructions, each an opaque function with the manual's bound. The manual does not say that a form
// with `.ftz` agrees with the one without, so each has its own.
//
// A bound on a relative or absolute error is tested in f64, with a margin far above the error of the test itself. The
// ideal result is within every bound, and is listed apart so that showing this needs no arithmetic.
truelow 1

opaque approximate_rcp_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = 1.0 / x
    ensures is_same_or_nan(r, exact) || within_ulp(r, 1 / x, 1)

opaque approximate_sqrt_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = square_root(x)
    ensures let real = square_root(convert(x, f64))
        is_same_or_nan(r, exact) || is_ordinary(x) && distance(r, real) <= real * 0x1.0001p-23

/// 2^-22.9 is 1.0718 * 2^-23.
opaque approximate_rsqrt_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = reciprocal_root(x)
    ensures let real = 1.0 / square_root(convert(x, f64))
        is_same_or_nan(r, exact) || is_ordinary(x) && distance(r, real) <= real * 1.0718 * 0x1p-23

/// Its 2 ulp count from the correctly rounded result, and are four steps where that is a power of two.
opaque approximate_ex2_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness ideal = convert(ideal_exp2(convert(x, f64)), f32)
    ensures let steps = absolute(bits(r) - bits(ideal))
        is_same_or_nan(r, ideal)
        || is_ordinary(x) && !is_nan(r) && (steps <=u 2 || steps <=u 4 && is_within_ulps(r, convert(ideal, f64), 2.0))

opaque approximate_lg2_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness ideal = convert(ideal_log2(convert(x, f64)), f32)
    ensures let real = ideal_log2(convert(x, f64))
        let unit = if x > 0.5 && x < 2.0 then 1.0 else magnitude(real)
        is_same_or_nan(r, ideal) || is_ordinary(x) && distance(r, real) <= unit * 0x1.001p-22

/// 2^-20.5 up to 2 pi, 2^-14.7 up to 100 pi, and no promise beyond.
opaque approximate_{NAME}_{FORM}(x: f32) -> r: f32
    for FORM in f32, ftz_f32 for (NAME, IS_ODD) in (sin, true), (cos, false)
    witness ideal = if is_zero(x) then (if IS_ODD then x else 1.0)
        else convert(ideal_{NAME}(convert(x, f64) * 0.15915494309189535), f32)
    ensures let real = ideal_{NAME}(convert(x, f64) * 0.15915494309189535)
        let error = if magnitude(x) <= 6.283185 then (0.7072: f64) * 0x1p-20 else (0.6156: f64) * 0x1p-14
        is_same_or_nan(r, ideal) || is_ordinary(x) && (magnitude(x) > 314.15925 || distance(r, real) <= error)

inst ptx.{NAME}_approx_{FORM}(a: f32) -> f32 as ptx
    for NAME in rcp, sqrt, rsqrt, ex2, lg2, sin, cos for (FORM, FLUSH) in (f32, kept), (ftz_f32, flush)
    assumes "{NAME}.approx meets the bound in the PTX manual"
    = FLUSH(approximate_{NAME}_{FORM}(FLUSH(a)))

fn is_near_quotient(r, a, b) =
    is_ordinary(a) && is_ordinary(b) && is_within_ulps(r, convert(a, f64) / convert(b, f64), 2.0)

opaque approximate_div_full_{FORM}(a: f32, b: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = a / b
    ensures is_same_or_nan(r, exact) || is_near_quotient(r, a, b)

/// It multiplies by a reciprocal, which is zero above 2^126. Nothing is promised for a denormal divisor.
opaque approximate_div_approx_{FORM}(a: f32, b: f32) -> r: f32 for FORM in f32, ftz_f32
    witness ideal = if magnitude(b) > 0x1p126 then a * copy_sign((0.0: f32), b) else a / b
    ensures is_same_or_nan(r, ideal) || is_subnormal(b) || magnitude(b) <= 0x1p126 && is_near_quotient(r, a, b)

inst ptx.div_{KIND}_{FORM}(a: f32, b: f32) -> f32 as ptx
    for KIND in approx, full for (FORM, FLUSH) in (f32, kept), (ftz_f32, flush)
    assumes "div.{KIND} meets the bound in the PTX manual"
    = FLUSH(approximate_div_{KIND}_{FORM}(FLUSH(a), FLUSH(b)))

// These read and write only the upper word, and the manual gives no bound.
opaque gross_{NAME}(x: f64) -> r: f64 for (NAME, ARGUMENT) in (rcp, kept), (rsqrt, square_root)
    witness ideal = 1.0 / ARGUMENT(x)
    ensures true

fn upper_word_only(x: f64) = flush(float(bits(x) & ~0xffff_ffff, f64))

inst ptx.{NAME}_approx_ftz_f64(a: f64) -> f64 as ptx for NAME in rcp, rsqrt
    = upper_word_only(gross_{NAME}(upper_word_only(a)))
