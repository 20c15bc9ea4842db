// Functions that definitions and guards share. None of them knows of poison.
truelow 1

fn least_signed(x: T) = (1 << (T.bits - 1): T)
fn greatest_signed(x: T) = ~least_signed(x)
fn absolute(x) = if x <s 0 then -x else x

/// The lowest `count` bits set.
fn low_mask(count: T) = (1 << count) - 1
fn is_low_mask(x) = x & (x + 1) == 0
fn is_power_of_two(x) = x != 0 && x & (x - 1) == 0

/// Whether `x` is a number of `count` bits, for a count from 1 to below its width.
fn fits_unsigned(x: T, count: T) = x >>u count == 0
fn fits_signed(x: T, count: T) = -(1 << (count - 1)) <=s x && x <s 1 << (count - 1)

/// Whether every address that an access with this `align` may have is a multiple of `bytes`.
fn is_aligned(align: i32, bytes: i32) = (align - 1) & (bytes - 1) == bytes - 1

fn sign_bit(x: T) = bits(x)[T.bits - 1]
fn copy_sign(x: T, from: T) = float(concat(sign_bit(from), bits(x)[0..T.bits - 1]), T)

/// The fraction of a NaN: the quiet bit and the payload.
fn payload(x: T) = bits(x)[0..T.fraction_bits]
fn quieted(x: T) = float(bits(x) | 1 << (T.fraction_bits - 1), T)
fn is_signalling(x: T) = is_nan(x) && !bits(x)[T.fraction_bits - 1]
fn is_quiet_nan(x: T) = is_nan(x) && bits(x)[T.fraction_bits - 1]

/// The NaN `x` in the format R. The payload keeps its upper bits.
fn resized_nan(x: T, R) =
    let padded = concat(payload(x), (0: i64))
    let kept = padded[T.fraction_bits + 64 - R.fraction_bits..T.fraction_bits + 64]
    float(bits((inf: R)) | zero_extend(kept, int(R.bits)), R)

/// Whether the NaN `n` has the quieted payload of the operand `x`, or else its payload unchanged.
fn quiets(n: R, x) = is_nan(x) && payload(n) == payload(quieted(resized_nan(x, R)))
fn copies(n: R, x) = is_nan(x) && payload(n) == payload(resized_nan(x, R))

/// `r`, or if that is a NaN, a quiet one of either sign: without a payload, with that of an operand, or with one
/// that the target adds.
fn with_quiet_nan(r: T, a, b, c) =
    let n = any(T)
    with_nan(r, if is_nan(n) && (quiets(n, (nan: T)) || quiets(n, a) || quiets(n, b) || quiets(n, c)
                                 || any_nan_payload() && bits(n)[T.fraction_bits - 1]) then n else nan)

/// The same, but an operand's NaN may also pass without being quieted.
fn with_any_nan(r: T, a, b, c) =
    let n = any(T)
    let is_quiet = quiets(n, (nan: T)) || quiets(n, a) || quiets(n, b) || quiets(n, c)
        || any_nan_payload() && bits(n)[T.fraction_bits - 1]
    with_nan(r, if is_nan(n) && (is_quiet || copies(n, a) || copies(n, b) || copies(n, c)) then n else nan)

fn flushes_both(T) = flushes_input(T) && flushes_output(T)
fn flushes_either(T) = flushes_input(T) || flushes_output(T)

fn flushed(x, loses_sign) = if loses_sign && is_subnormal(x) then 0.0 else flush(x)

/// An operand as arithmetic sees it, and a result where the mode flushes it.
fn input(x: T) = if flushes_input(T) then flushed(x, input_loses_sign(T)) else x
fn output(r: T) = if flushes_output(T) then flushed(r, output_loses_sign(T)) else r

/// A result below the least normal number can round up to it. Chips differ on whether they still flush it, so this is
/// `r` or, for such a result, zero. `truncated` is the same result rounded toward zero.
fn tiny_output(r: T, truncated) =
    if flushes_output(T) && is_subnormal(truncated) && any(i1) then output(truncated) else r

/// The same where flushing does not depend on the mode.
fn tiny_flushed(r, truncated) = if is_subnormal(truncated) && any(i1) then flush(truncated) else r

/// The operations that can round such a result up. A sum, a root and a remainder cannot.
fn tiny_{NAME}(a, b) for NAME in product, quotient = tiny_output(NAME(a, b), NAME[toward_zero](a, b))
fn tiny_fused(a, b, c) = tiny_output(fused(a, b, c), fused[toward_zero](a, b, c))

fn tiny_convert(a: T, R) =
    if R.bits < T.bits then tiny_output(convert(a, R), convert[toward_zero](a, R)) else convert(a, R)

/// Scaling rounds up to the least normal number only from a significand of all ones.
fn tiny_scale(a: T, exponent) =
    let r = scale(a, exponent)
    let is_rounded_up = payload(a) == -1 && bits(magnitude(r)) == 1 << T.fraction_bits
    tiny_output(r, if is_rounded_up then float(bits(r) - 1, T) else r)

/// The lesser and the greater of two numbers, with -0 below +0.
fn lesser(a, b) = if a < b || a == b && sign_bit(a) then a else b
fn greater(a, b) = if a > b || a == b && !sign_bit(a) then a else b
fn unless_nan(a, b, chosen) = if is_nan(a) then b else if is_nan(b) then a else chosen

/// The one bit of ten that names the class of `x`, from signalling NaN at bit 0 to +inf at bit 9.
fn float_class(x) =
    let step = (if is_inf(x) then 3 else if is_zero(x) then 0 else if is_subnormal(x) then 1 else 2): i32
    if is_nan(x) then (if is_signalling(x) then 1 else 2) else if sign_bit(x) then 0x20 >>u step else 0x40 << step

/// The fourteen float comparisons that depend on their operands.
fn compare_{P}(a, b) for (P, TEST) in (oeq, ==), (olt, <), (ole, <=), (ogt, >), (oge, >=) = a TEST b
fn compare_one(a, b) = a < b || a > b
fn compare_ord(a, b) = !is_nan(a) && !is_nan(b)
fn compare_{P}(a, b)
    for (P, OPPOSITE) in (une, oeq), (uge, olt), (ugt, ole), (ule, ogt), (ult, oge), (ueq, one), (uno, ord)
    = !compare_{OPPOSITE}(a, b)
