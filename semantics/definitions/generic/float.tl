// LLVM's floating-point operations, from its Language Reference.
//
// A NaN result has either sign, and no payload or that of an operand, quieted or not. Where the mode flushes
// inputs, arithmetic must; where it flushes outputs, arithmetic may, also a result that rounds up to the least normal
// number. Negation, magnitude and copysign are exact.
truelow 1

fn may_flush(r) = if any(i1) then r else output(r)
fn result(r, a, b, c) = with_any_nan(may_flush(r), a, b, c)

op NAME(a: T, b: T) -> T where T: float commutes
    for (NAME, FUNCTION, ROUNDED) in (fadd, sum, sum), (fmul, product, tiny_product)
    let r = FUNCTION(input(a), input(b))
    poison nnan if is_nan(r)
    poison ninf if is_inf(a) || is_inf(b) || is_inf(r)
    = result(ROUNDED(input(a), input(b)), a, b, b)

fn difference(a, b) = a - b

op NAME(a: T, b: T) -> T where T: float
    for (NAME, FUNCTION, ROUNDED) in (fsub, difference, difference), (fdiv, quotient, tiny_quotient), (frem, fmod, fmod)
    let r = FUNCTION(input(a), input(b))
    poison nnan if is_nan(r)
    poison ninf if is_inf(a) || is_inf(b) || is_inf(r)
    = result(ROUNDED(input(a), input(b)), a, b, b)

op fma(a: T, b: T, c: T) -> T where T: float commutes intrinsic "llvm.fma"
    = result(tiny_fused(input(a), input(b), input(c)), a, b, c)

/// Fused or not, as the compiler likes.
op fmuladd(a: T, b: T, c: T) -> T where T: float commutes intrinsic "llvm.fmuladd"
    let apart = input(may_flush(tiny_product(input(a), input(b)))) + input(c)
    = result(if any(i1) then apart else tiny_fused(input(a), input(b), input(c)), a, b, c)

op fsqrt(a: T) -> T where T: float intrinsic "llvm.sqrt" = result(square_root(input(a)), a, a, a)

op fldexp(a: T, exponent: i32) -> T where T: float intrinsic "llvm.ldexp"
    = result(tiny_scale(input(a), exponent), a, a, a)

/// Exception flags are not modelled, so rint, nearbyint and roundeven agree.
op f{NAME}(a: T) -> T where T: float intrinsic "llvm.{NAME}"
    for (NAME, ROUNDING) in (trunc, toward_zero), (floor, down), (ceil, up), (round, away),
                            (rint, nearest), (nearbyint, nearest), (roundeven, nearest)
    = with_any_nan(integral[ROUNDING](input(a)), a, a, a)

op fcanonicalize(a: T) -> T where T: float intrinsic "llvm.canonicalize" = with_quiet_nan(output(input(a)), a, a, a)

op fneg(a: T) -> T where T: float
    poison nnan if is_nan(a)
    poison ninf if is_inf(a)
    = -a

op fabs(a: T) -> T where T: float intrinsic "llvm.fabs" = magnitude(a)
op fcopysign(a: T, sign: T) -> T where T: float intrinsic "llvm.copysign" = copy_sign(a, sign)

/// A signalling NaN gives a NaN, unless it is taken for a quiet one, which LLVM allows.
op f{NAME}num(a: T, b: T) -> T where T: float intrinsic "llvm.{NAME}num"
    for (NAME, PICK) in (min, lesser), (max, greater)
    let signals = (is_signalling(a) || is_signalling(b)) && !any(i1)
    = result(if signals then nan else unless_nan(input(a), input(b), PICK(input(a), input(b))), a, b, b)

op f{NAME}num(a: T, b: T) -> T where T: float intrinsic "llvm.{NAME}num"
    for (NAME, PICK) in (minimum, lesser), (maximum, greater)
    = result(unless_nan(input(a), input(b), PICK(input(a), input(b))), a, b, b)

op f{NAME}(a: T, b: T) -> T where T: float intrinsic "llvm.{NAME}"
    for (NAME, PICK) in (minimum, lesser), (maximum, greater)
    = result(if compare_uno(a, b) then nan else PICK(input(a), input(b)), a, b, b)

op fcmp.P(a: T, b: T) -> i1 where T: float
    for P in oeq, one, olt, ole, ogt, oge, ord, ueq, une, ult, ule, ugt, uge, uno
    poison nnan if is_nan(a) || is_nan(b)
    poison ninf if is_inf(a) || is_inf(b)
    = compare_{P}(input(a), input(b))

op fcmp.P(a: T, b: T) -> i1 where T: float for P in true, false = P

op is_fpclass(a: T, classes: i32) -> i1 where T: float intrinsic "llvm.is.fpclass" = float_class(a) & classes != 0

op fpext(a: T) -> R where T: float, R: float
    requires R.bits > T.bits
    = result(convert(input(a), R), a, a, a)

op fptrunc(a: T) -> R where T: float, R: float
    requires R.bits < T.bits
    = result(tiny_convert(input(a), R), a, a, a)

op uitofp(a: T) -> R where T: int, R: float
    poison nneg if a <s 0
    = from_unsigned(a, R)

op sitofp(a: T) -> R where T: int, R: float = from_signed(a, R)

// A limit that the format cannot hold rounds to infinity, which is right for these tests: no finite number
// reaches it.
op fptoui(a: T) -> R where T: float, R: int
    poison if !(a > -1.0 && a < from_unsigned(1 << R.bits, T))
    = to_unsigned(a, R)

op fptosi(a: T) -> R where T: float, R: int
    let limit = from_unsigned(1 << (R.bits - 1), T)
    poison if is_inf(a) || !(integral[toward_zero](a) >= -limit && a < limit)
    = to_signed(a, R)

op fptoui_sat(a: T) -> R where T: float, R: int intrinsic "llvm.fptoui.sat" = to_unsigned(a, R)
op fptosi_sat(a: T) -> R where T: float, R: int intrinsic "llvm.fptosi.sat" = to_signed(a, R)

/// Out of range, the result is any value, but not poison.
op NAME(a: T) -> R where T: float, R: int intrinsic "llvm.{NAME}"
    for (NAME, ROUNDING) in (lround, away), (llround, away), (lrint, nearest), (llrint, nearest)
    let whole = integral[ROUNDING](a)
    let limit = from_unsigned(1 << (R.bits - 1), T)
    = if !is_inf(a) && whole >= -limit && whole < limit then to_signed(whole, R) else any(R)

/// The exponent e with 2^(e - 1) <= |x| < 2^e, for a finite x that is not zero.
fn binary_exponent(x: T) =
    let field = zero_extend(bits(x)[T.fraction_bits..T.bits - 1], i32)
    let unused = leading_zeros(zero_extend(payload(x), i64))[0..32] - (64 - T.fraction_bits)
    if field == 0 then 1 - T.bias - unused else field + 1 - T.bias

/// The two results of `llvm.frexp`. The exponent of an infinity or a NaN is unspecified.
op frexp_fraction(a: T) -> T where T: float = with_any_nan(scale(input(a), -binary_exponent(input(a))), a, a, a)

op frexp_exponent(a: T) -> i32 where T: float
    = if is_nan(a) || is_inf(a) then any(i32) else if is_zero(input(a)) then 0 else binary_exponent(a)
