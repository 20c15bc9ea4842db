// x86's float arithmetic and comparisons.
//
// LLVM may turn a sum, product, quotient, root or conversion into its own operation, so their NaNs follow its rules.
// MXCSR rounds to nearest, and its DAZ and FTZ bits are the function's mode.
truelow 1

// An immediate for rounding is 4 for MXCSR's, or 8 plus nearest, down, up or toward zero. One for exceptions is 4 or 8.
fn is_rounding(imm) = imm == 4 || imm >=u 8 && imm <u 12
fn is_exceptions(imm) = imm == 4 || imm == 8

fn {NAME}_toward(rounding, a, b) for NAME in sum, product, quotient
    = if rounding == 9 then NAME[down](a, b) else if rounding == 10 then NAME[up](a, b)
      else if rounding == 11 then NAME[toward_zero](a, b) else NAME(a, b)

fn {NAME}_toward(rounding, a) for NAME in square_root, integral
    = if rounding == 9 then NAME[down](a) else if rounding == 10 then NAME[up](a)
      else if rounding == 11 then NAME[toward_zero](a) else NAME(a)

fn {NAME}_toward(rounding, a, R) for NAME in convert, from_signed, from_unsigned
    = if rounding == 9 then NAME[down](a, R) else if rounding == 10 then NAME[up](a, R)
      else if rounding == 11 then NAME[toward_zero](a, R) else NAME(a, R)

fn difference_toward(rounding, a, b) = sum_toward(rounding, a, -b)

fn fused_toward(rounding, a, b, c) =
    if rounding == 9 then fused[down](a, b, c) else if rounding == 10 then fused[up](a, b, c)
    else if rounding == 11 then fused[toward_zero](a, b, c) else fused(a, b, c)

op x86.NAME(a: T, b: T, rounding: i32) -> T where T: float
    for (NAME, FUNCTION) in (add, sum), (sub, difference)
    = result({FUNCTION}_toward(rounding, input(a), input(b)), a, b, b)

op x86.NAME(a: T, b: T, rounding: i32) -> T where T: float for (NAME, FUNCTION) in (mul, product), (div, quotient)
    let (x, y) = (input(a), input(b))
    = result(tiny_output({FUNCTION}_toward(rounding, x, y), FUNCTION[toward_zero](x, y)), a, b, b)

op x86.sqrt(a: T, rounding: i32) -> T where T: float = result(square_root_toward(rounding, input(a)), a, a, a)

op x86.fma(a: T, b: T, c: T, rounding: i32) -> T where T: float
    let (x, y, z) = (input(a), input(b), input(c))
    = result(tiny_output(fused_toward(rounding, x, y, z), fused[toward_zero](x, y, z)), a, b, c)

vector "llvm.x86.avx512.{NAME}.{S}.512"(a: T[N], b: T[N], rounding: i32 if is_rounding(rounding)) -> T[N]
    for NAME in add, sub, mul, div for (S, T, N) in (ps, f32, 16), (pd, f64, 8)
    = x86.NAME(a[lane], b[lane], rounding)

vector "llvm.x86.avx512.sqrt.{S}.512"(a: T[N], rounding: i32 if is_rounding(rounding)) -> T[N]
    for (S, T, N) in (ps, f32, 16), (pd, f64, 8)
    = x86.sqrt(a[lane], rounding)

// A scalar form takes its upper lanes from the first operand.
vector "llvm.x86.avx512.mask.{NAME}.{S}.round"(
    a: T[N], b: T[N], old: T[N], mask: i8, rounding: i32 if is_rounding(rounding)
) -> T[N]
    for NAME in add, sub, mul, div for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.NAME(a[0], b[0], rounding), old[0]) else a[lane]

vector "llvm.x86.avx512.mask.sqrt.{S}"(a: T[N], b: T[N], old: T[N], mask: i8, rounding: i32 if is_rounding(rounding))
    -> T[N]
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.sqrt(b[0], rounding), old[0]) else a[lane]

vector "llvm.x86.avx512.vfmadd.{T}"(a: T, b: T, c: T, rounding: i32 if is_rounding(rounding)) -> T for T in f32, f64
    = x86.fma(a, b, c, rounding)

vector "llvm.x86.avx512.{NAME}.{S}.512"(a: T[N], b: T[N], c: T[N], rounding: i32 if is_rounding(rounding)) -> T[N]
    for (NAME, ALTERNATES) in (vfmadd, false), (vfmaddsub, true) for (S, T, N) in (ps, f32, 16), (pd, f64, 8)
    = x86.fma(a[lane], b[lane], if ALTERNATES && lane %u 2 == 0 then fneg(c[lane]) else c[lane], rounding)

vector "llvm.x86.fma.vfmaddsub.{S}"(a: T[N], b: T[N], c: T[N]) -> T[N]
    for (S, T, N) in (ps, f32, 4), (pd, f64, 2), ("ps.256", f32, 8), ("pd.256", f64, 4)
    = fma(a[lane], b[lane], if lane %u 2 == 0 then fneg(c[lane]) else c[lane])

vector "llvm.x86.{ISA}.addsub.{S}"(a: T[N], b: T[N]) -> T[N]
    for (ISA, S, T, N) in (sse3, ps, f32, 4), (sse3, pd, f64, 2), (avx, "ps.256", f32, 8), (avx, "pd.256", f64, 4)
    = if lane %u 2 == 0 then fsub(a[lane], b[lane]) else fadd(a[lane], b[lane])

vector "llvm.x86.{ISA}.h{NAME}.{S}"(a: T[N], b: T[N]) -> T[N]
    for NAME in add, sub
    for (ISA, S, T, N) in (sse3, ps, f32, 4), (sse3, pd, f64, 2), (avx, "ps.256", f32, 8), (avx, "pd.256", f64, 4)
    = let half = 64 /u T.bits
      let first = lane /u (2 * half) * 2 * half + 2 * (lane %u half)
      if lane /u half %u 2 == 0 then f{NAME}(a[first], a[first + 1]) else f{NAME}(b[first], b[first + 1])

/// A NaN in either place, or two zeros, gives the second operand unchanged.
op x86.NAME(a: T, b: T) -> T where T: float
    for (NAME, WINS) in (min, <), (max, >)
    = if input(a) WINS input(b) then input(a) else input(b)

vector "llvm.x86.{ISA}.{NAME}.{S}"(a: T[N], b: T[N]) -> T[N]
    for NAME in min, max
    for (ISA, S, T, N) in (sse, ps, f32, 4), (sse2, pd, f64, 2), (avx, "ps.256", f32, 8), (avx, "pd.256", f64, 4)
    = x86.NAME(a[lane], b[lane])

vector "llvm.x86.{ISA}.{NAME}.{S}"(a: T[N], b: T[N]) -> T[N]
    for NAME in min, max for (ISA, S, T, N) in (sse, ss, f32, 4), (sse2, sd, f64, 2)
    = if lane == 0 then x86.NAME(a[0], b[0]) else a[lane]

vector "llvm.x86.avx512.{NAME}.{S}.512"(a: T[N], b: T[N], sae: i32 if is_exceptions(sae)) -> T[N]
    for NAME in min, max for (S, T, N) in (ps, f32, 16), (pd, f64, 8)
    = x86.NAME(a[lane], b[lane])

vector "llvm.x86.avx512.mask.{NAME}.{S}.round"(a: T[N], b: T[N], old: T[N], mask: i8, sae: i32 if is_exceptions(sae))
    -> T[N]
    for NAME in min, max for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = if lane == 0 then select(mask[0], x86.NAME(a[0], b[0]), old[0]) else a[lane]

/// Each constant has a bit for each predicate that holds in its case. Bit 4 of a predicate only changes the exceptions.
op x86.compare(a: T, b: T, predicate: i32) -> i1 where T: float
    let (x, y) = (input(a), input(b))
    let holding = (if x < y then 0x9696 else if x == y then 0xa5a5 else if x > y then 0xf0f0 else 0x8778): i32
    = (holding >>u (predicate & 15))[0]

vector "llvm.x86.{NAME}"(a: T[N], b: T[N], predicate: i8 if predicate <u 32) -> T[N]
    for (NAME, T, I, N, COMPARED) in ("sse.cmp.ps", f32, i32, 4, 4), ("sse2.cmp.pd", f64, i64, 2, 2),
        ("avx.cmp.ps.256", f32, i32, 8, 8), ("avx.cmp.pd.256", f64, i64, 4, 4), ("sse.cmp.ss", f32, i32, 4, 1),
        ("sse2.cmp.sd", f64, i64, 2, 1)
    = if lane <u COMPARED then bitcast[T](sext[I](x86.compare(a[lane], b[lane], predicate))) else a[lane]

vector "llvm.x86.avx512.mask.cmp.{S}"(a: T[N], b: T[N], predicate: i32 if predicate <u 32, mask: i1[N]) -> i1[N]
    for (S, T, N) in ("ps.128", f32, 4), ("ps.256", f32, 8), ("pd.128", f64, 2), ("pd.256", f64, 4)
    = select(mask[lane], x86.compare(a[lane], b[lane], predicate), false)

vector "llvm.x86.avx512.mask.cmp.{S}.512"(
    a: T[N], b: T[N], predicate: i32 if predicate <u 32, mask: i1[N], sae: i32 if is_exceptions(sae)
) -> i1[N]
    for (S, T, N) in (ps, f32, 16), (pd, f64, 8)
    = select(mask[lane], x86.compare(a[lane], b[lane], predicate), false)

vector "llvm.x86.avx512.mask.cmp.{S}"(
    a: T[N], b: T[N], predicate: i32 if predicate <u 32, mask: i8, sae: i32 if is_exceptions(sae)
) -> i8
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = zext[i8](select(mask[0], x86.compare(a[0], b[0], predicate), false))

vector "llvm.x86.avx512.vcomi.{S}"(a: T[N], b: T[N], predicate: i32 if predicate <u 32, sae: i32 if is_exceptions(sae))
    -> i32
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = zext[i32](x86.compare(a[0], b[0], predicate))

// The intrinsics test the parity flag too, so only `neq` holds of a NaN.
vector "llvm.x86.{ISA}.{KIND}{NAME}.{S}"(a: T[N], b: T[N]) -> i32
    for KIND in comi, ucomi for (NAME, P) in (eq, oeq), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (neq, une)
    for (ISA, S, T, N) in (sse, ss, f32, 4), (sse2, sd, f64, 2)
    = zext[i32](fcmp.P(a[0], b[0]))

/// The classes are quiet NaN, +0, -0, +inf, -inf, denormal, finite and below zero, and signalling NaN.
op x86.fpclass(a: T, classes: i32) -> i1 where T: float
    let x = input(a)
    = classes[0] && is_quiet_nan(x) || classes[7] && is_signalling(x) || classes[5] && is_subnormal(x)
    || is_zero(x) && (if sign_bit(x) then classes[2] else classes[1])
    || is_inf(x) && (if sign_bit(x) then classes[4] else classes[3]) || classes[6] && x < 0.0 && !is_inf(x)

vector "llvm.x86.avx512.fpclass.{S}.{BITS}"(a: T[BITS /u T.bits], classes: i32 if classes <u 256) -> i1[BITS /u T.bits]
    for (S, T) in (ps, f32), (pd, f64) for BITS in 128, 256, 512
    = x86.fpclass(a[lane], classes)

vector "llvm.x86.avx512.mask.fpclass.{S}"(a: T[N], classes: i32 if classes <u 256, mask: i8) -> i8
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2)
    = zext[i8](select(mask[0], x86.fpclass(a[0], classes), false))
