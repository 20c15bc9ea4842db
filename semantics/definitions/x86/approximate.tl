// x86's approximate reciprocals and reciprocal roots, each an opaque function with the manual's bound.
//
// A relative error is tested in f64, with a margin far above the error of the test itself.
truelow 1

fn is_near(r, real: f64, error) = magnitude(convert(r, f64) - real) <= magnitude(real) * error * 1.0001

/// A tiny result is flushed, and just around 2^126 it is open whether the result is tiny.
opaque x86_rcp(x: f32) -> r: f32
    witness ideal = flush(1.0 / x)
    ensures r is ideal || is_ordinary(x) && !is_subnormal(r) && sign_bit(r) == sign_bit(x)
        && (is_near(r, 1.0 / convert(x, f64), 0x1.8p-12) || is_zero(r) && magnitude(x) >= 0x1.ffdp125)

opaque x86_rsqrt(x: f32) -> r: f32
    witness ideal = reciprocal_root(x)
    ensures r is ideal || is_ordinary(x) && is_near(r, 1.0 / square_root(convert(x, f64)), 0x1.8p-12)

fn inverse(x: T) = (1.0: T) / x

// The bound is 2^-14. The ideal result is rounded, to a denormal at worst, which the wider margin allows for.
opaque x86_{NAME}14_{T}(x: T) -> r: T for (NAME, IDEAL) in (rcp, inverse), (rsqrt, reciprocal_root) for T in f32, f64
    witness ideal = IDEAL(x)
    ensures r is ideal || is_ordinary(x) && is_ordinary(ideal)
        && (is_near(r, convert(ideal, f64), 0x1.02p-14) || is_inf(r) && r == ideal * 1.0001)

fn unless_invalid(r: T, a: T) = if is_nan(a) then quieted(a) else if is_nan(r) then indefinite(T) else r

/// These two take a denormal for zero, whatever the mode.
op x86.NAME(a: f32) -> f32 for NAME in rcp, rsqrt
    assumes "{NAME}ps meets the bound in Intel's manual"
    = unless_invalid(x86_{NAME}(flush(a)), a)

op x86.{NAME}14_{T}(a: T) -> T for NAME in rcp, rsqrt for T in f32, f64
    assumes "v{NAME}14 meets the bound in Intel's manual"
    = unless_invalid(may_flush(x86_{NAME}14_{T}(input(a))), a)

vector "llvm.x86.{ISA}.{NAME}.{S}"(a: f32[N]) -> f32[N]
    for NAME in rcp, rsqrt for (ISA, S, N, CHANGED) in (sse, ss, 4, 1), (sse, ps, 4, 4), (avx, "ps.256", 8, 8)
    = if lane <u CHANGED then x86.NAME(a[lane]) else a[lane]

vector "llvm.x86.avx512.{NAME}14.{S}"(a: T[N], old: T[N], mask: M) -> T[N]
    for NAME in rcp, rsqrt
    for (S, T, N, M) in ("ps.128", f32, 4, i8), ("ps.256", f32, 8, i8), ("ps.512", f32, 16, i16),
                        ("pd.128", f64, 2, i8), ("pd.256", f64, 4, i8), ("pd.512", f64, 8, i8)
    = select(mask[lane], x86.{NAME}14_{T}(a[lane]), old[lane])

vector "llvm.x86.avx512.{NAME}14.{S}"(a: T[N], b: T[N], old: T[N], mask: i8) -> T[N]
    for NAME in rcp, rsqrt for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.{NAME}14_{T}(b[0]), old[0]) else a[lane]

// AVX-512 ER takes denormals for zeros and gives none, whatever the mode. Its error is 2^-28 before the rounding to the
// format, and for f32 2^-23 after it.
opaque x86_{NAME}28_{T}(x: T) -> r: T
    for (NAME, IDEAL) in (rcp, inverse), (rsqrt, reciprocal_root) for (T, ERROR) in (f32, 0x1p-23), (f64, 0x1p-28)
    witness ideal = flush(IDEAL(x))
    ensures r is ideal || is_ordinary(x) && is_ordinary(ideal) && is_near(r, IDEAL(convert(x, f64)), ERROR)

op x86.{NAME}28_{T}(a: T) -> T for NAME in rcp, rsqrt for T in f32, f64
    assumes "v{NAME}28 meets the bound in Intel's manual"
    = unless_invalid(flush(x86_{NAME}28_{T}(flush(a))), a)

// Taylor's series for e^t from its Nth term on, over that term. For |t| < 0.35, twelve terms leave less than 2^-47.
fn series_12(t) = (1.0: f64)
fn series_{N}(t)
    for (N, NEXT) in (11, 12), (10, 11), (9, 10), (8, 9), (7, 8), (6, 7), (5, 6), (4, 5), (3, 4), (2, 3), (1, 2)
    = 1.0 + t / from_unsigned(N, f64) * series_{NEXT}(t)

fn power_of_two(x: f64) =
    let near = if x > 2000.0 then 2000.0 else if x < -2000.0 then -2000.0 else x
    scale(series_1((near - integral(near)) * 0x1.62e42fefa39efp-1), to_signed(integral(near), i32))

/// Exact for a whole number. Just beside the least and the greatest number, the result may pass them.
opaque x86_exp2_{T}(x: T) -> r: T for T in f32, f64
    witness ideal = flush(convert(power_of_two(convert(x, f64)), T))
    ensures r is ideal || !is_nan(x) && integral(x) != x
        && (is_near(r, power_of_two(convert(x, f64)), 0x1p-23) && !is_inf(ideal) || r == flush(ideal * 0.99999)
            && is_zero(r) || is_inf(r) && r == ideal * 1.00001)

op x86.exp2_{T}(a: T) -> T for T in f32, f64
    assumes "vexp2 meets the bound in Intel's manual"
    = if is_nan(a) then quieted(a) else flush(x86_exp2_{T}(flush(a)))
