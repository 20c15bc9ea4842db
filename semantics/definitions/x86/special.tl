// x86's instructions on the parts of a float: its integer part, exponent and significand, and special values.
truelow 1

/// What an invalid operation gives.
fn indefinite(T) = copy_sign((nan: T), (-1.0: T))

/// Bits 0 and 1 of `control` are a rounding, unless bit 2 asks for MXCSR's.
fn rounding_in(control: i32) = if control[2] then 4 else 8 + (control & 3)

/// `x` to a multiple of 2^-m, with m in bits 4 to 7. A number too large to scale is one already.
fn to_multiple(x: T, control) =
    let m = control >>u 4
    if magnitude(x) >= 0x1p64 then x else scale(integral_toward(rounding_in(control), scale(x, m)), -m)

op x86.rndscale(a: T, control: i32) -> T where T: float
    requires T.bits >= 32
    = if is_nan(a) then quieted(a) else to_multiple(input(a), control)

op x86.reduce(a: T, control: i32) -> T where T: float
    requires T.bits >= 32
    let rest = difference_toward(rounding_in(control), input(a), to_multiple(input(a), control))
    = if is_nan(a) then quieted(a) else if is_inf(a) then 0.0 else may_flush(rest)

/// The exponent of a finite number other than zero, as if denormals were normalised.
fn true_exponent(x: T) =
    let field = zero_extend(bits(x)[T.fraction_bits..T.bits - 1], i32)
    if field == 0 then -T.bias - zero_extend(leading_zeros(payload(x))[0..8], i32) else field - T.bias

op x86.getexp(a: T) -> T where T: float
    requires T.bits >= 32
    let x = input(a)
    = if is_nan(x) then quieted(x) else if is_inf(x) then inf else if is_zero(x) then -inf
      else from_signed(true_exponent(x), T)

/// Bits 0 and 1 choose the interval: [1, 2), [1/2, 2), [1/2, 1) or [3/4, 3/2). Bit 2 clears the sign, and bit 3 makes a
/// number below zero invalid, -inf included.
op x86.getmant(a: T, control: i32) -> T where T: float
    requires T.bits >= 32
    let x = input(a)
    let whole = scale(magnitude(x), -true_exponent(x))
    let is_halved = if control[1] then !control[0] || whole >= 1.5 else control[0] && true_exponent(x)[0]
    let size = if is_zero(x) || is_inf(x) then 1.0 else if is_halved then whole * 0.5 else whole
    = if is_nan(x) then quieted(x) else if control[3] && x < 0.0 then indefinite(T)
      else if control[2] then size else copy_sign(size, x)

/// Bit 0 chooses the greater, and bit 1 compares magnitudes. Bits 2 and 3 take the sign of `a`, keep, clear or set it.
op x86.range(a: T, b: T, control: i32) -> T where T: float
    requires T.bits >= 32
    let (x, y) = (input(a), input(b))
    let by_value = if control[0] then greater(x, y) else lesser(x, y)
    let by_size = if (magnitude(x) < magnitude(y)) == control[0] then y else x
    let chosen = if is_nan(y) then x else if is_nan(x) then y
        else if control[1] && magnitude(x) != magnitude(y) then by_size else by_value
    let sign = if control[3] then control[2] else if control[2] then sign_bit(chosen) else sign_bit(x)
    = if is_signalling(a) then quieted(a) else if is_signalling(b) then quieted(b)
      else float(concat(sign, bits(chosen)[0..T.bits - 1]), T)

/// `x` times 2^n, rounded once. Only the last factor can round: before it the value is normal, or has saturated.
fn scaled_toward(rounding, x: T, n: i32) =
    let (target, least) = (true_exponent(x) + n, 1 - T.bias)
    let near = if target >s T.bias then T.bias else if target <s least then least else target
    let rest = saturated(target - near, -T.fraction_bits - 3, 1)
    product_toward(rounding, scale(x, near - true_exponent(x)), scale((1.0: T), rest))

/// A quiet NaN times 2^inf is +inf, and times 2^-inf it is +0.
op x86.scalef(a: T, b: T, rounding: i32) -> T where T: float
    requires T.bits >= 32
    let (x, y) = (input(a), input(b))
    let n = saturated(to_signed(integral[down](y), i32), -5000, 5000)
    let limit = if sign_bit(y) then 0.0 else (inf: T)
    = if is_quiet_nan(x) && is_inf(y) then limit else if is_nan(x) then quieted(x) else if is_nan(y) then quieted(y)
      else if is_inf(y) && (if sign_bit(y) then is_inf(x) else is_zero(x)) then indefinite(T)
      else if is_inf(x) || is_zero(x) then x else if is_inf(y) then copy_sign(limit, x)
      else may_flush(tiny_output(scaled_toward(rounding, x, n), scaled_toward((11: i32), x, n)))

/// The class of `a` picks four bits of `table`, and those pick the result.
op x86.fixup(lazy old: T, a: T, table: I) -> T where T: float, I: int
    requires T.bits >= 32 && I.bits == T.bits
    let x = input(a)
    let class = (if is_quiet_nan(x) then 0 else if is_nan(x) then 1 else if is_zero(x) then 2 else if x == 1.0 then 3
        else if is_inf(x) then (if sign_bit(x) then 4 else 5) else if sign_bit(x) then 6 else 7): I
    let (action, greatest) = ((table >>u (4 * class))[0..4], float(bits((inf: T)) - 1, T))
    poison if action == 0 && is_poison(old)
    = if action == 0 then old else if action == 1 then x else if action == 2 then float(bits(x) | bits((nan: T)), T)
      else if action == 3 then indefinite(T) else if action == 4 then -inf else if action == 5 then inf
      else if action == 6 then copy_sign((inf: T), x) else if action == 7 then -0.0 else if action == 8 then 0.0
      else if action == 9 then -1.0 else if action == 10 then 1.0 else if action == 11 then 0.5
      else if action == 12 then 90.0 else if action == 13 then 1.5707963267948966
      else if action == 14 then greatest else -greatest

vector "llvm.x86.{NAME}"(a: T[N], control: i32 if control <u 16) -> T[N]
    for (NAME, T, N) in ("sse41.round.ps", f32, 4), ("sse41.round.pd", f64, 2), ("avx.round.ps.256", f32, 8),
                        ("avx.round.pd.256", f64, 4)
    = x86.rndscale(a[lane], control)

vector "llvm.x86.sse41.round.{S}"(a: T[N], b: T[N], control: i32 if control <u 16) -> T[N]
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then x86.rndscale(b[0], control) else a[lane]

vector "llvm.x86.avx512.mask.{NAME}.{S}"(a: T[N], control: i32 if control <u LIMIT, old: T[N], mask: i8) -> T[N]
    for (NAME, LIMIT) in (rndscale, 256), (reduce, 256), (getmant, 16)
    for (S, T, N) in ("ps.128", f32, 4), ("ps.256", f32, 8), ("pd.128", f64, 2), ("pd.256", f64, 4)
    = select(mask[lane], x86.NAME(a[lane], control), old[lane])

vector "llvm.x86.avx512.mask.{NAME}.{S}.512"(
    a: T[N], control: i32 if control <u LIMIT, old: T[N], mask: M, sae: i32 if is_exceptions(sae)
) -> T[N]
    for (NAME, LIMIT) in (rndscale, 256), (reduce, 256), (getmant, 16)
    for (S, T, N, M) in (ps, f32, 16, i16), (pd, f64, 8, i8)
    = select(mask[lane], x86.NAME(a[lane], control), old[lane])

vector "llvm.x86.avx512.mask.{NAME}.{S}"(
    a: T[N], b: T[N], old: T[N], mask: i8, control: i32 if control <u 256, sae: i32 if is_exceptions(sae)
) -> T[N]
    for NAME in rndscale, reduce for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.NAME(b[0], control), old[0]) else a[lane]

vector "llvm.x86.avx512.mask.getmant.{S}"(
    a: T[N], b: T[N], control: i32 if control <u 16, old: T[N], mask: i8, sae: i32 if is_exceptions(sae)
) -> T[N]
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.getmant(b[0], control), old[0]) else a[lane]

vector "llvm.x86.avx512.mask.getexp.{S}"(a: T[N], old: T[N], mask: i8) -> T[N]
    for (S, T, N) in ("ps.128", f32, 4), ("ps.256", f32, 8), ("pd.128", f64, 2), ("pd.256", f64, 4)
    = select(mask[lane], x86.getexp(a[lane]), old[lane])

vector "llvm.x86.avx512.mask.getexp.{S}.512"(a: T[N], old: T[N], mask: M, sae: i32 if is_exceptions(sae)) -> T[N]
    for (S, T, N, M) in (ps, f32, 16, i16), (pd, f64, 8, i8)
    = select(mask[lane], x86.getexp(a[lane]), old[lane])

vector "llvm.x86.avx512.mask.getexp.{S}"(a: T[N], b: T[N], old: T[N], mask: i8, sae: i32 if is_exceptions(sae)) -> T[N]
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.getexp(b[0]), old[0]) else a[lane]

vector "llvm.x86.avx512.mask.range.{S}"(a: T[N], b: T[N], control: i32 if control <u 16, old: T[N], mask: i8) -> T[N]
    for (S, T, N) in ("ps.128", f32, 4), ("ps.256", f32, 8), ("pd.128", f64, 2), ("pd.256", f64, 4)
    = select(mask[lane], x86.range(a[lane], b[lane], control), old[lane])

vector "llvm.x86.avx512.mask.range.{S}.512"(
    a: T[N], b: T[N], control: i32 if control <u 16, old: T[N], mask: M, sae: i32 if is_exceptions(sae)
) -> T[N]
    for (S, T, N, M) in (ps, f32, 16, i16), (pd, f64, 8, i8)
    = select(mask[lane], x86.range(a[lane], b[lane], control), old[lane])

vector "llvm.x86.avx512.mask.range.{S}"(
    a: T[N], b: T[N], old: T[N], mask: i8, control: i32 if control <u 16, sae: i32 if is_exceptions(sae)
) -> T[N]
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.range(a[0], b[0], control), old[0]) else a[lane]

vector "llvm.x86.avx512.mask.scalef.{S}"(a: T[N], b: T[N], old: T[N], mask: i8) -> T[N]
    for (S, T, N) in ("ps.128", f32, 4), ("ps.256", f32, 8), ("pd.128", f64, 2), ("pd.256", f64, 4)
    = select(mask[lane], x86.scalef(a[lane], b[lane], 4), old[lane])

vector "llvm.x86.avx512.mask.scalef.{S}"(
    a: T[N], b: T[N], old: T[N], mask: M, rounding: i32 if is_rounding(rounding)
) -> T[N]
    for (S, T, N, M, SCALED) in ("ps.512", f32, 16, i16, 16), ("pd.512", f64, 8, i8, 8), (ss, f32, 4, i8, 1),
        (sd, f64, 2, i8, 1)
    = if lane <u SCALED then select(mask[lane], x86.scalef(a[lane], b[lane], rounding), old[lane]) else a[lane]

// The immediate only says which classes raise exceptions. A scalar form takes its upper lanes from `a`, not from `old`.
vector "llvm.x86.avx512.{MASK}.fixupimm.{S}"(old: T[N], a: T[N], table: I[N], imm: i32 if imm <u 256, mask: i8) -> T[N]
    for (MASK, ZEROES) in (mask, false), (maskz, true)
    for (S, T, I, N) in ("ps.128", f32, i32, 4), ("ps.256", f32, i32, 8), ("pd.128", f64, i64, 2),
        ("pd.256", f64, i64, 4)
    = select(mask[lane], x86.fixup(old[lane], a[lane], table[lane]), if ZEROES then (0.0: T) else old[lane])

vector "llvm.x86.avx512.{MASK}.fixupimm.{S}"(
    old: T[N], a: T[N], table: I[N], imm: i32 if imm <u 256, mask: M, sae: i32 if is_exceptions(sae)
) -> T[N]
    for (MASK, ZEROES) in (mask, false), (maskz, true)
    for (S, T, I, N, M, FIXED) in ("ps.512", f32, i32, 16, i16, 16), ("pd.512", f64, i64, 8, i8, 8),
                                  (ss, f32, i32, 4, i8, 1), (sd, f64, i64, 2, i8, 1)
    = if lane >=u FIXED then a[lane]
      else select(mask[lane], x86.fixup(old[lane], a[lane], table[lane]), if ZEROES then (0.0: T) else old[lane])
