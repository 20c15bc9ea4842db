// The steps by which rules divide and take roots exactly. No IR has them.
//
// An odd quotient or root is twice the whole one, plus one if anything is left over. With a bit more than a format has
// in the whole one, it rounds as the real number does.
truelow 1

fn is_significand(x, BITS) = x >=u 1 << (BITS - 1) && x <u 1 << BITS

fn whole_ratio(x, y, PLACES) = ((zero_extend(x, i128) << PLACES) /u zero_extend(y, i128))[0..64]

fn odd_ratio(x, y, PLACES) =
    2 * whole_ratio(x, y, PLACES) + zero_extend((zero_extend(x, i128) << PLACES) %u zero_extend(y, i128) != 0, i64)

op odd_quotient_f32(x: i32, y: i32) -> i32
    poison if !is_significand(x, 24) || !is_significand(y, 24)
    = odd_ratio(x, y, 25)[0..32]

fn is_remainder_f64(x, y) = is_significand(y, 53) && x <u 2 * y

/// With N bits after the point still to find.
op odd_quotient_{N}(x: i64, y: i64) -> i64 for N in 54, 40, 26, 13, 0
    poison if !is_remainder_f64(x, y)
    = odd_ratio(x, y, N)

/// A significand, or twice one.
fn is_radicand(x: i32) = x >=u 1 << 23 && x <u 1 << 25
fn scaled_radicand(x: i32) = zero_extend(x, i128) << 25
fn wide_root(x: i32) = floor_of_root(scaled_radicand(x))
fn whole_root(x: i32) = wide_root(x)[0..64]

fn root_made_odd(x: i32) =
    (2 * whole_root(x) + zero_extend(wide_root(x) * wide_root(x) != scaled_radicand(x), i64))[0..32]

fn is_rough_root(x: i32, rough: i32) =
    is_radicand(x) && whole_root(x) >=u zero_extend(rough, i64) && whole_root(x) <=u zero_extend(rough, i64) + 31

op odd_root(x: i32) -> i32
    poison if !is_radicand(x)
    = root_made_odd(x)

op odd_root_from(x: i32, rough: i32) -> i32
    poison if !is_rough_root(x, rough)
    = root_made_odd(x)

/// Rounding a half's root to a float first changes nothing, and gives no denormal.
fn root_rounds_twice(x: f16) =
    let wide = square_root(convert(x, f32))
    convert(wide, f16) is square_root(x) && is_nan(wide) == is_nan(square_root(x)) && is_nan(convert(x, f32)) == is_nan(x)
        && !is_subnormal(convert(x, f32)) && !is_subnormal(wide) && !is_subnormal(convert[toward_zero](wide, f16))

/// The steps for an f64. With BITS bits, the root is that of `x` scaled to twice as many.
fn is_long_radicand(x: i64) = x >=u 1 << 52 && x <u 1 << 54
fn long_radicand(x: i64, BITS) = zero_extend(x, i128) << (2 * BITS - 54)
fn long_root(x: i64) = floor_of_root(long_radicand(x, 54))

fn long_root_made_odd(x: i64) =
    2 * long_root(x)[0..64] + zero_extend(long_root(x) * long_root(x) != long_radicand(x, 54), i64)

/// `rough` is not above the root, and less than SLACK below it.
fn is_long_root_within(x: i64, rough: i64, BITS, SLACK) =
    let (low, high) = (zero_extend(rough, i128), zero_extend(rough, i128) + SLACK)
    is_long_radicand(x) && rough >=u (1 << (BITS - 1)) - SLACK && rough <u 1 << BITS
        && low * low <=u long_radicand(x, BITS) && long_radicand(x, BITS) <u high * high

op odd_long_root(x: i64) -> i64
    poison if !is_long_radicand(x)
    = long_root_made_odd(x)

op odd_long_root_{BITS}(x: i64, rough: i64) -> i64 for (BITS, SLACK) in (27, 256), (35, 2), (45, 2), (54, 2)
    poison if !is_long_root_within(x, rough, BITS, SLACK)
    = long_root_made_odd(x)

/// `rest` is what the square of such a `rough` leaves.
fn is_root_rest(rest: i64, rough: i64, BITS, SLACK) =
    rough >=u (1 << (BITS - 1)) - SLACK && rough <u 1 << BITS && rest <u (2 * rough + SLACK) * SLACK

/// A little less than Newton's step to PLACES more bits, which would go too far, and less than 1.75 below that.
fn is_root_digit(digit: i32, rest: i64, rough: i64, PLACES) =
    let (taken, whole) = (zero_extend(digit, i128) * zero_extend(rough, i128) << 1, zero_extend(rest, i128) << PLACES)
    taken << 20 <=u whole * 0xf_fffd && whole << 1 <u (taken << 1) + 7 * zero_extend(rough, i128)

op root_digit_{BITS}(rest: i64, rough: i64) -> i32 for (BITS, SLACK, PLACES) in (27, 256, 8), (35, 2, 10), (45, 2, 9)
    let digit = any(i32)
    poison if !is_root_rest(rest, rough, BITS, SLACK)
    = if is_root_digit(digit, rest, rough, PLACES) then digit
      else ((zero_extend(rest, i128) * 0xf_fffd << PLACES) /u (zero_extend(rough, i128) << 21))[0..32]
