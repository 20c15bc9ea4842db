// Division and square root where `!fpmath` or `afn` allows an error. The error belongs to these operations, and to no
// rule. Zeros, infinities and NaNs are as IEEE 754 has them, and the interpreter gives the correctly rounded result.
truelow 1

fn is_ordinary(x) = !is_nan(x) && !is_inf(x) && !is_zero(x)
fn normalised(x) = scale(x, -binary_exponent(x))

/// The 24 bits of an operand from its leading one, as a whole number.
fn whole_significand(a: f32) = float(concat((150: i9), payload(normalised(input(a)))), f32)

/// Rounding to 53 bits cannot carry a quotient of 24-bit numbers across any number of 28 bits, so comparing this with
/// such a number is comparing the real quotient.
fn significand_ratio(a, b) = convert(whole_significand(a), f64) / convert(whole_significand(b), f64)

/// Whether `r` is within 2.5 ulp of `size`, a positive real number, or is what that rounds to.
fn is_within_five_halves(r: f32, size: f64) =
    let field = bits(size)[52..63]
    let ulp_field = (if field <u 897 then 897 else field) - 23
    let error = float(concat(concat((0: i1), ulp_field + 1), (1 << 50: i52)), f64)
    let found = convert(magnitude(r), f64)
    if is_inf(r) then size >= 0x1.ffffffp127 else found - error <= size && size <= found + error

op fdiv_within(a: f32, b: f32) -> f32
    let (x, y) = (input(a), input(b))
    let exact = x / y
    poison nnan if is_nan(exact)
    poison ninf if is_inf(a) || is_inf(b) || is_inf(exact)
    // An f64 has room for every such exponent.
    let exponent = sign_extend(binary_exponent(x) - binary_exponent(y), i64)
    let size = float(bits(significand_ratio(a, b)) + (exponent << 52), f64)
    let r = any(f32)
    let is_flushed = flushes_output(f32) && is_zero(r) && size < 0x1.000005p-126
    let is_close = (is_within_five_halves(r, size) || is_flushed) && sign_bit(r) == sign_bit(x) ^ sign_bit(y)
    = if any(i1) && is_ordinary(x) && is_ordinary(y) && is_close then r
      else result(tiny_quotient(x, y), a, b, b)

/// Within 1 ulp. A denormal is scaled first, which changes no error.
op fsqrt_within(a: f32) -> f32
    let x = input(a)
    let r = any(f32)
    let is_close = if is_subnormal(x) then within_ulp(scale(r, 16), square_root(scale(x, 32)), 1)
        else within_ulp(r, square_root(x), 1)
    = if any(i1) && x > 0.0 && is_close then r else result(square_root(x), a, a, a)

// The steps by which rules divide. No IR has them.
op significand(a: f32) -> f32
    poison if is_nan(a)
    = whole_significand(a)

/// The quotient of two significands within 1.25 ulp, and never rounded up into the next binade.
op divide_significands(a: f32, b: f32) -> f32
    poison if is_nan(a) || is_nan(b)
    let ratio = significand_ratio(a, b)
    let r = any(f32)
    let found = convert(r, f64)
    let is_close = if whole_significand(a) < whole_significand(b)
        then r < 1.0 && found - 0x1.4p-24 <= ratio && ratio <= found + 0x1.4p-24
        else r < 2.0 && found - 0x1.4p-23 <= ratio && ratio <= found + 0x1.4p-23
    = if is_close then r else convert(ratio, f32)

/// A division whose quotient has at most N bits.
op udiv_below_{N}(a: i64, b: i64) -> i64 for N in 44, 24, 5
    poison if b == 0 || a /u b >=u 1 << N
    = a /u b
