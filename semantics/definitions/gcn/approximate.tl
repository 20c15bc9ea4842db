// GCN's approximate instructions. Each is fixed for a given chip, but known only through its bound, which is from
// AMD's ISA manuals. No result is promised to be exact, not even the reciprocal of 1.
truelow 1

/// Zeros, infinities and NaNs follow IEEE 754. Where the ideal result overflows, so may this.
fn is_near(r, exact, is_within) =
    if is_nan(exact) then is_quiet_nan(r)
    else if is_inf(exact) then r is exact || is_within
    else if is_zero(exact) then r is exact
    else is_within

opaque rcp_{T}(x: T) -> r: T
    for (T, ULPS) in (f32, 1), (f64, 0x2000_0000)
    witness exact = 1.0 / x
    ensures if is_nan(x) then is_quiet_nan(r)
            else if is_zero(x) || is_inf(x) then r is exact
            else if is_subnormal(x) then is_near(r, exact, within_ulp(r, 1 / x, ULPS))
            else within_ulp(r, 1 / x, ULPS)

opaque sqrt_{T}(x: T) -> r: T
    for (T, ULPS) in (f32, 1), (f64, 0x2000_0000)
    witness exact = square_root(x)
    ensures is_near(r, exact, within_ulp(r, square_root(x), ULPS))

opaque rsq_{T}(x: T) -> r: T
    for (T, ULPS) in (f32, 1), (f64, 0x2000_0000)
    witness exact = reciprocal_root(x)
    ensures is_near(r, exact, within_ulp(r, 1 / square_root(x), ULPS))

/// Without the IEEE bit, a signalling NaN may pass as it is.
fn or_passed(r, a) = if !ieee_mode() && is_signalling(a) && any(i1) then a else r

/// The f32 forms flush denormals whatever the mode.
inst v_{NAME}_f32(a: f32) -> f32 on gcn as vop1
    for NAME in rcp, rsq, sqrt
    assumes "v_{NAME}_f32 is within 1 ulp"
    = or_passed(flush({NAME}_f32(flush(a))), a)

inst v_{NAME}_f64(a: f64) -> f64 on gcn as vop1
    for NAME in rcp, rsq, sqrt
    assumes "v_{NAME}_f64 is within 2^29 ulp"
    = or_passed(output({NAME}_f64(input(a))), a)

// Powers and logarithms. Their bounds are tested in f64, with a margin far above the error of the series.

fn series(x, a, b, c, d, rest) = 1.0 + x / a * (1.0 + x / b * (1.0 + x / c * (1.0 + x / d * rest)))

fn ideal_exp2(x: f64) =
    let f = (x - integral(x)) * 0.6931471805599453
    let power = series(f, 1.0, 2.0, 3.0, 4.0, series(f, 5.0, 6.0, 7.0, 8.0, series(f, 9.0, 10.0, 11.0, 12.0, 1.0)))
    if is_inf(x) then (if x < 0.0 then 0.0 else x) else scale(power, to_signed(integral(x), i32))

fn ideal_log2(x: f64) =
    let exponent = binary_exponent(x * 0.7071067811865476)
    let m = scale(x, -exponent)
    let z = (m - 1.0) / (m + 1.0)
    let w = z * z
    let tail = 1.0 / (9.0: f64) + w * (1.0 / (11.0: f64) + w / 13.0)
    let sum = 1.0 + w * (1.0 / (3.0: f64) + w * (0.2 + w * (1.0 / (7.0: f64) + w * tail)))
    if is_zero(x) then -inf else if x < 0.0 then nan else if is_inf(x) then x
    else from_signed(exponent, f64) + z * sum * 2.8853900817779268

fn is_same_or_nan(r, exact) = r is exact || is_nan(exact) && is_quiet_nan(r)
fn distance(r: f32, real: f64) = magnitude(convert(r, f64) - real)

/// The ulp of the f32 numbers around `real`.
fn single_ulp(real: f64) =
    let field = bits(real)[52..63]
    float(concat(concat((0: i1), (if field <u 897 then 897 else field) - 23), (0: i52)), f64)

/// Past the greatest number, a result within the bound may round to infinity.
fn is_within_ulps(r: f32, real: f64, ulps) =
    let error = single_ulp(real) * ulps * 1.0001
    sign_bit(r) == sign_bit(real) && (distance(r, real) <= error || is_inf(r) && magnitude(real) + error >= 0x1p128)

/// The operands whose results the manual lists, and those results.
fn is_special_exp2(x) = !is_ordinary(x)
fn is_special_log2(x) = !is_ordinary(x) || x < 0.0 || x == 1.0
fn special_exp2(x: T) = (if is_nan(x) then nan else if is_zero(x) then 1.0 else if x < 0.0 then 0.0 else inf): T

fn special_log2(x: T) =
    (if is_nan(x) || x < 0.0 then nan else if is_zero(x) then -inf else if is_inf(x) then inf else 0.0): T

/// The ulp of the f16 numbers around `real`.
fn half_ulp(real: f64) =
    let field = bits(real)[52..63]
    float(concat(concat((0: i1), (if field <u 1009 then 1009 else field) - 10), (0: i52)), f64)

fn is_within_half_ulps(r: f16, real: f64, ulps) =
    let error = half_ulp(real) * ulps * 1.0001
    let is_close = magnitude(convert(r, f64) - real) <= error
    sign_bit(r) == sign_bit(real) && (is_close || is_inf(r) && magnitude(real) + error >= 0x1p16)

opaque chip_{NAME}{SUFFIX}(x: T) -> r: T
    for NAME in exp2, log2
    for (SUFFIX, T, IS_WITHIN, ULPS) in ("", f32, is_within_ulps, 1.0), ("_f16", f16, is_within_half_ulps, 0.51)
    witness ideal = if is_special_{NAME}(x) then special_{NAME}(x) else convert(ideal_{NAME}(convert(x, f64)), T)
    ensures r is ideal || (if is_special_{NAME}(x) then is_same_or_nan(r, special_{NAME}(x))
                           else IS_WITHIN(r, ideal_{NAME}(convert(x, f64)), ULPS))

inst v_{NAME}_f32(a: f32) -> f32 on gcn as vop1 for NAME in exp, log
    assumes "v_{NAME}_f32 is within 1 ulp"
    = or_passed(flush(chip_{NAME}2(flush(a))), a)

inst v_{NAME}_f16(a: f16) -> f16 on vi as vop1 for NAME in exp, log
    assumes "v_{NAME}_f16 is within 0.51 ulp"
    = or_passed(output(chip_{NAME}2_f16(input(a))), a)

inst v_rcp_iflag_f32(a: f32) -> f32 on gcn as vop1
    assumes "v_rcp_iflag_f32 gives what v_rcp_f32 does"
    = v_rcp_f32(a)
