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
fn scaled_radicand(x: i32) = zero_extend(x, i64) << 25
fn whole_root(x: i32) = to_unsigned(square_root[toward_zero](from_unsigned(scaled_radicand(x), f64)), i64)

fn root_made_odd(x: i32) =
    (2 * whole_root(x) + zero_extend(whole_root(x) * whole_root(x) != scaled_radicand(x), i64))[0..32]

fn is_rough_root(x: i32, rough: i32) =
    is_radicand(x) && whole_root(x) >=u zero_extend(rough, i64) && whole_root(x) <=u zero_extend(rough, i64) + 31

op odd_root(x: i32) -> i32
    poison if !is_radicand(x)
    = root_made_odd(x)

op odd_root_from(x: i32, rough: i32) -> i32
    poison if !is_rough_root(x, rough)
    = root_made_odd(x)
