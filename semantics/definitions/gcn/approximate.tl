// GCN's approximate instructions. Each is fixed for a given chip, but known only through its bound, which is from
// AMD's MI200 ISA manual. No result is promised to be exact, not even the reciprocal of 1.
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

/// The f32 forms flush denormals whatever the mode.
inst v_{NAME}_f32(a: f32) -> f32 on gcn as vop1
    for NAME in rcp, rsq, sqrt
    assumes "v_{NAME}_f32 is within 1 ulp"
    = flush({NAME}_f32(flush(a)))

inst v_{NAME}_f64(a: f64) -> f64 on gcn as vop1
    for NAME in rcp, rsq, sqrt
    assumes "v_{NAME}_f64 is within 2^29 ulp"
    = output({NAME}_f64(input(a)))
