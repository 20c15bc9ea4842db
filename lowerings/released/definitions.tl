// Every built-in definition of the release that wrote locks of version 1, in the order in which it loaded them.
// Such a lock is read through this copy. Never edit it.
truelow 1

// semantics/definitions/prelude.tl
fn least_signed(x: T) = (1 << (T.bits - 1): T)
fn greatest_signed(x: T) = ~least_signed(x)
fn absolute(x) = if x <s 0 then -x else x
fn low_mask(count: T) = (1 << count) - 1
fn is_low_mask(x) = x & (x + 1) == 0
fn is_power_of_two(x) = x != 0 && x & (x - 1) == 0
fn fits_unsigned(x: T, count: T) = x >>u count == 0
fn fits_signed(x: T, count: T) = -(1 << (count - 1)) <=s x && x <s 1 << (count - 1)
fn is_aligned(align: i32, bytes: i32) = (align - 1) & (bytes - 1) == bytes - 1
fn sign_bit(x: T) = bits(x)[T.bits - 1]
fn copy_sign(x: T, from: T) = float(concat(sign_bit(from), bits(x)[0..T.bits - 1]), T)
fn payload(x: T) = bits(x)[0..T.fraction_bits]
fn quieted(x: T) = float(bits(x) | 1 << (T.fraction_bits - 1), T)
fn is_signalling(x: T) = is_nan(x) && !bits(x)[T.fraction_bits - 1]
fn is_quiet_nan(x: T) = is_nan(x) && bits(x)[T.fraction_bits - 1]
fn resized_nan(x: T, R) =
    let padded = concat(payload(x), (0: i64))
    let kept = padded[T.fraction_bits + 64 - R.fraction_bits..T.fraction_bits + 64]
    float(bits((inf: R)) | zero_extend(kept, int(R.bits)), R)
fn quiets(n: R, x) = is_nan(x) && payload(n) == payload(quieted(resized_nan(x, R)))
fn copies(n: R, x) = is_nan(x) && payload(n) == payload(resized_nan(x, R))
fn with_quiet_nan(r: T, a, b, c) =
    let n = any(T)
    with_nan(r, if is_nan(n) && (quiets(n, (nan: T)) || quiets(n, a) || quiets(n, b) || quiets(n, c)
                                 || any_nan_payload() && bits(n)[T.fraction_bits - 1]) then n else nan)
fn with_any_nan(r: T, a, b, c) =
    let n = any(T)
    let is_quiet = quiets(n, (nan: T)) || quiets(n, a) || quiets(n, b) || quiets(n, c)
        || any_nan_payload() && bits(n)[T.fraction_bits - 1]
    with_nan(r, if is_nan(n) && (is_quiet || copies(n, a) || copies(n, b) || copies(n, c)) then n else nan)
fn flushed(x, loses_sign) = if loses_sign && is_subnormal(x) then 0.0 else flush(x)
fn input(x: T) = if flushes_input(T) then flushed(x, input_loses_sign(T)) else x
fn output(r: T) = if flushes_output(T) then flushed(r, output_loses_sign(T)) else r
fn lesser(a, b) = if a < b || a == b && sign_bit(a) then a else b
fn greater(a, b) = if a > b || a == b && !sign_bit(a) then a else b
fn unless_nan(a, b, chosen) = if is_nan(a) then b else if is_nan(b) then a else chosen
fn float_class(x) =
    let step = (if is_inf(x) then 3 else if is_zero(x) then 0 else if is_subnormal(x) then 1 else 2): i32
    if is_nan(x) then (if is_signalling(x) then 1 else 2) else if sign_bit(x) then 0x20 >>u step else 0x40 << step
fn compare_{P}(a, b) for (P, TEST) in (oeq, ==), (olt, <), (ole, <=), (ogt, >), (oge, >=) = a TEST b
fn compare_one(a, b) = a < b || a > b
fn compare_ord(a, b) = !is_nan(a) && !is_nan(b)
fn compare_{P}(a, b)
    for (P, OPPOSITE) in (une, oeq), (uge, olt), (ugt, ole), (ule, ogt), (ult, oge), (ueq, one), (uno, ord)
    = !compare_{OPPOSITE}(a, b)

// semantics/definitions/generic/integer.tl
fn widen_u(x: T, extra) = zero_extend(x, int(T.bits + extra))
fn widen_s(x: T, extra) = sign_extend(x, int(T.bits + extra))
fn {NAME}_wraps_{S}(a, b)
    for (NAME, OP) in (add, +), (sub, -)
    for S in u, s
    = widen_{S}(a, 1) OP widen_{S}(b, 1) != widen_{S}(a OP b, 1)
fn full_product_{S}(a: T, b) for S in u, s = widen_{S}(a, T.bits) * widen_{S}(b, T.bits)
fn mul_wraps_{S}(a: T, b) for S in u, s = full_product_{S}(a, b) != widen_{S}(a * b, T.bits)
op NAME(a: T, b: T) -> T where T: int commutes
    for (NAME, OP) in (add, +), (mul, *)
    poison nuw if {NAME}_wraps_u(a, b)
    poison nsw if {NAME}_wraps_s(a, b)
    = a OP b
op sub(a: T, b: T) -> T where T: int
    poison nuw if sub_wraps_u(a, b)
    poison nsw if sub_wraps_s(a, b)
    = a - b
op {S}{NAME}_overflow(a: T, b: T) -> i1 where T: int
    for NAME in add, sub, mul
    for S in u, s
    = {NAME}_wraps_{S}(a, b)
op {S}mulh(a: T, b: T) -> T where T: int commutes
    for S in u, s
    = full_product_{S}(a, b)[T.bits..2 * T.bits]
op udiv(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0
    poison exact if a %u b != 0
    = a /u b
op urem(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0
    = a %u b
op sdiv(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0 || b == -1 && (is_poison(a) || a == least_signed(a))
    poison exact if absolute(a) %u absolute(b) != 0
    let size = absolute(a) /u absolute(b)
    = if (a <s 0) != (b <s 0) then -size else size
op srem(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0 || b == -1 && (is_poison(a) || a == least_signed(a))
    let size = absolute(a) %u absolute(b)
    = if a <s 0 then -size else size
op and(a: T, b: T) -> T where T: int commutes = a & b
op xor(a: T, b: T) -> T where T: int commutes = a ^ b
op or(a: T, b: T) -> T where T: int commutes
    poison disjoint if a & b != 0
    = a | b
op shl(a: T, amount: T) -> T where T: int
    poison if amount >=u T.bits
    poison nuw if (a << amount) >>u amount != a
    poison nsw if (a << amount) >>s amount != a
    = a << amount
op NAME(a: T, amount: T) -> T where T: int
    for (NAME, SHIFT) in (lshr, >>u), (ashr, >>s)
    poison if amount >=u T.bits
    poison exact if (a SHIFT amount) << amount != a
    = a SHIFT amount
op fshl(high: T, low: T, amount: T) -> T where T: int intrinsic "llvm.fshl"
    = (concat(high, low) << widen_u(amount %u T.bits, T.bits))[T.bits..2 * T.bits]
op fshr(high: T, low: T, amount: T) -> T where T: int intrinsic "llvm.fshr"
    = (concat(high, low) >>u widen_u(amount %u T.bits, T.bits))[0..T.bits]
op icmp.P(a: T, b: T) -> i1 where T: int commutes
    for (P, TEST) in (eq, ==), (ne, !=)
    poison samesign if (a <s 0) != (b <s 0)
    = a TEST b
op icmp.P(a: T, b: T) -> i1 where T: int
    for (P, TEST) in (ult, <u), (ule, <=u), (ugt, >u), (uge, >=u), (slt, <s), (sle, <=s), (sgt, >s), (sge, >=s)
    poison samesign if (a <s 0) != (b <s 0)
    = a TEST b
op NAME(a: T, b: T) -> R where T: int, R: int intrinsic "llvm.{NAME}"
    for (NAME, LESS) in (ucmp, <u), (scmp, <s)
    requires R.bits > 1
    = if a LESS b then -1 else if a == b then 0 else 1
op NAME(a: T, b: T) -> T where T: int commutes intrinsic "llvm.{NAME}"
    for (NAME, WINS) in (umin, <u), (umax, >u), (smin, <s), (smax, >s)
    = if a WINS b then a else b
op abs(a: T, least_is_poison: i1) -> T where T: int intrinsic "llvm.abs"
    poison if least_is_poison && a == least_signed(a)
    = absolute(a)
fn signed_limit(a) = if a <s 0 then least_signed(a) else greatest_signed(a)
op uadd_sat(a: T, b: T) -> T where T: int intrinsic "llvm.uadd.sat" = if add_wraps_u(a, b) then -1 else a + b
op usub_sat(a: T, b: T) -> T where T: int intrinsic "llvm.usub.sat" = if sub_wraps_u(a, b) then 0 else a - b
op s{NAME}_sat(a: T, b: T) -> T where T: int intrinsic "llvm.s{NAME}.sat"
    for (NAME, OP) in (add, +), (sub, -)
    = if {NAME}_wraps_s(a, b) then signed_limit(a) else a OP b
op ushl_sat(a: T, amount: T) -> T where T: int intrinsic "llvm.ushl.sat"
    poison if amount >=u T.bits
    = if (a << amount) >>u amount != a then -1 else a << amount
op sshl_sat(a: T, amount: T) -> T where T: int intrinsic "llvm.sshl.sat"
    poison if amount >=u T.bits
    = if (a << amount) >>s amount != a then signed_limit(a) else a << amount
op ctpop(a: T) -> T where T: int intrinsic "llvm.ctpop" = popcount(a)
op NAME(a: T, zero_is_poison: i1) -> T where T: int intrinsic "llvm.{NAME}"
    for (NAME, COUNT) in (ctlz, leading_zeros), (cttz, trailing_zeros)
    poison if zero_is_poison && a == 0
    = COUNT(a)
op bitreverse(a: T) -> T where T: int intrinsic "llvm.bitreverse" = reverse(a, 1)
op bswap(a: T) -> T where T: int intrinsic "llvm.bswap"
    requires T.bits %u 16 == 0
    = reverse(a, 8)
op trunc(a: T) -> R where T: int, R: int
    requires R.bits < T.bits
    poison nuw if zero_extend(a[0..R.bits], T) != a
    poison nsw if sign_extend(a[0..R.bits], T) != a
    = a[0..R.bits]
op zext(a: T) -> R where T: int, R: int
    requires R.bits > T.bits
    poison nneg if a <s 0
    = zero_extend(a, R)
op sext(a: T) -> R where T: int, R: int
    requires R.bits > T.bits
    = sign_extend(a, R)
op replace(lazy old: T, new: T) -> T where T: value = new
op nand(old: T, b: T) -> T where T: int = ~(old & b)
op uinc_wrap(old: T, limit: T) -> T where T: int = if old >=u limit then 0 else old + 1
op udec_wrap(old: T, limit: T) -> T where T: int = if old == 0 || old >u limit then limit else old - 1
op usub_cond(old: T, b: T) -> T where T: int = if old >=u b then old - b else old

// semantics/definitions/generic/float.tl
fn result(r, a, b, c) = with_any_nan(if any(i1) then r else output(r), a, b, c)
op NAME(a: T, b: T) -> T where T: float commutes
    for (NAME, OP) in (fadd, +), (fmul, *)
    let r = input(a) OP input(b)
    poison nnan if is_nan(r)
    poison ninf if is_inf(a) || is_inf(b) || is_inf(r)
    = result(r, a, b, b)
fn difference(a, b) = a - b
op NAME(a: T, b: T) -> T where T: float
    for (NAME, FUNCTION) in (fsub, difference), (fdiv, quotient), (frem, fmod)
    let r = FUNCTION(input(a), input(b))
    poison nnan if is_nan(r)
    poison ninf if is_inf(a) || is_inf(b) || is_inf(r)
    = result(r, a, b, b)
op fma(a: T, b: T, c: T) -> T where T: float commutes intrinsic "llvm.fma"
    = result(fused(input(a), input(b), input(c)), a, b, c)
op fmuladd(a: T, b: T, c: T) -> T where T: float commutes intrinsic "llvm.fmuladd"
    let rounded = input(a) * input(b)
    let apart = input(if any(i1) then rounded else output(rounded)) + input(c)
    = result(if any(i1) then apart else fused(input(a), input(b), input(c)), a, b, c)
op fsqrt(a: T) -> T where T: float intrinsic "llvm.sqrt" = result(square_root(input(a)), a, a, a)
op fldexp(a: T, exponent: i32) -> T where T: float intrinsic "llvm.ldexp" = result(scale(input(a), exponent), a, a, a)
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
    = result(convert(input(a), R), a, a, a)
op uitofp(a: T) -> R where T: int, R: float
    poison nneg if a <s 0
    = from_unsigned(a, R)
op sitofp(a: T) -> R where T: int, R: float = from_signed(a, R)
op fptoui(a: T) -> R where T: float, R: int
    poison if !(a > -1.0 && a < from_unsigned(1 << R.bits, T))
    = to_unsigned(a, R)
op fptosi(a: T) -> R where T: float, R: int
    let limit = from_unsigned(1 << (R.bits - 1), T)
    poison if is_inf(a) || !(integral[toward_zero](a) >= -limit && a < limit)
    = to_signed(a, R)
op fptoui_sat(a: T) -> R where T: float, R: int intrinsic "llvm.fptoui.sat" = to_unsigned(a, R)
op fptosi_sat(a: T) -> R where T: float, R: int intrinsic "llvm.fptosi.sat" = to_signed(a, R)
op NAME(a: T) -> R where T: float, R: int intrinsic "llvm.{NAME}"
    for (NAME, ROUNDING) in (lround, away), (llround, away), (lrint, nearest), (llrint, nearest)
    let whole = integral[ROUNDING](a)
    let limit = from_unsigned(1 << (R.bits - 1), T)
    = if !is_inf(a) && whole >= -limit && whole < limit then to_signed(whole, R) else any(R)
fn binary_exponent(x: T) =
    let field = zero_extend(bits(x)[T.fraction_bits..T.bits - 1], i32)
    let unused = leading_zeros(zero_extend(payload(x), i64))[0..32] - (64 - T.fraction_bits)
    if field == 0 then 1 - T.bias - unused else field + 1 - T.bias
op frexp_fraction(a: T) -> T where T: float = with_any_nan(scale(input(a), -binary_exponent(input(a))), a, a, a)
op frexp_exponent(a: T) -> i32 where T: float
    = if is_nan(a) || is_inf(a) then any(i32) else if is_zero(input(a)) then 0 else binary_exponent(a)

// semantics/definitions/generic/values.tl
op select(condition: i1, lazy a: T, lazy b: T) -> T where T: value
    poison if (if condition then is_poison(a) else is_poison(b))
    = if condition then a else b
op freeze(lazy a: T) -> T where T: value = if is_poison(a) then any(T) else a
op bitcast(a: T) -> R where T: value, R: value
    requires T.bits == R.bits
    = if R.is_float then float(bits(a), R) else bits(a)
op expect(a: T, likely: T) -> T where T: int intrinsic "llvm.expect" = a
op assume(condition: i1) -> i1 intrinsic "llvm.assume"
    undefined if is_poison(condition) || !condition
    = condition
op noundef(a: T) -> T where T: value
    undefined if is_poison(a)
    = a
op in_range(a: T, low: T, end: T) -> T where T: int
    poison if a - low >=u end - low
    = a
op not_in_class(a: T, classes: i32) -> T where T: float
    poison if float_class(a) & classes != 0
    = a
op either_zero(a: T) -> T where T: float = if is_zero(a) && any(i1) then -a else a
op join(lazy low: T, lazy high: T) -> R where T: value, R: int
    requires R.bits == 2 * T.bits
    let other = any(R)
    = concat(if is_poison(high) then other[T.bits..R.bits] else bits(high),
             if is_poison(low) then other[0..T.bits] else bits(low))
op with_spare_bits(a: T) -> i32 where T: int
    requires T.bits < 32
    = concat(any(i32)[T.bits..32], a)

// semantics/definitions/generic/memory.tl
fn is_misaligned(address: P, align: i32) = address & zero_extend(align - 1, P) != 0
op load(memory: M, address: P, align: i32) -> T where M: memory, P: int, T: value
    requires P.bits == M.address_bits && T.bits %u 8 == 0
    undefined if is_poison(address) || is_poison(align) || is_misaligned(address, align)
    = read(memory, address, T)
op load_lanes(memory: M, address: P, align: i32) -> T where M: memory, P: int, T: int
    requires P.bits == M.address_bits && T.bits %u 16 == 0
    undefined if is_poison(address) || is_poison(align) || is_misaligned(address, align)
    = read_frozen(memory, address, T)
op store(memory: M, address: P, value: T, align: i32) -> M where M: memory, P: int, T: value
    requires P.bits == M.address_bits && T.bits %u 8 == 0
    undefined if is_poison(address) || is_poison(align) || is_misaligned(address, align)
    = write(memory, address, value)
opaque object_{EDGE}(object: i32) -> address: i64
    for (EDGE, WIDEST) in (start, 0), (end, 0xffff_ffff_ffff_ffff)
    witness widest = WIDEST
    ensures true
fn is_in_object(address: P, object, first) =
    first <=u address && object_start(object)[0..P.bits] <=u address && address <=u object_end(object)[0..P.bits]
op dereference(address: P, bytes: P, object: i32, padding: P, first: P) -> P where P: int
    requires P.bits <= 64
    let last = address + (bytes - 1)
    let end = object_end(object)[0..P.bits]
    undefined if address <u first || last <u address
        || address | padding <u object_start(object)[0..P.bits] || last & ~padding >=u end
    = address
op advance(address: P, offset: P, total: P, object: i32, first: P) -> P where P: int
    requires P.bits <= 64
    let moved = address + offset
    poison nuw if moved <u address
    poison nsw if (moved <u address) != (offset <s 0)
    poison inbounds if offset != 0 && !(is_in_object(address, object, first) && is_in_object(moved, object, first))
    = moved
op aligned(address: P, align: P) -> P where P: int
    poison if address & (align - 1) != 0
    = address
op ptrmask(address: P, mask: P) -> P where P: int intrinsic "llvm.ptrmask" = address & mask
op barrier(memory: M) -> M where M: memory = exchange(memory)

// semantics/definitions/generic/loose.tl
fn is_ordinary(x) = !is_nan(x) && !is_inf(x) && !is_zero(x)
fn normalised(x) = scale(x, -binary_exponent(x))
fn whole_significand(a: f32) = float(concat((150: i9), payload(normalised(input(a)))), f32)
fn significand_ratio(a, b) = convert(whole_significand(a), f64) / convert(whole_significand(b), f64)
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
    let exponent = sign_extend(binary_exponent(x) - binary_exponent(y), i64)
    let size = float(bits(significand_ratio(a, b)) + (exponent << 52), f64)
    let r = any(f32)
    let is_flushed = flushes_output(f32) && is_zero(r) && size < 0x1.000005p-126
    let is_close = (is_within_five_halves(r, size) || is_flushed) && sign_bit(r) == sign_bit(x) ^ sign_bit(y)
    = if any(i1) && is_ordinary(x) && is_ordinary(y) && is_close then r else result(exact, a, b, b)
op fsqrt_within(a: f32) -> f32
    let x = input(a)
    let r = any(f32)
    let is_close = if is_subnormal(x) then within_ulp(scale(r, 16), square_root(scale(x, 32)), 1)
        else within_ulp(r, square_root(x), 1)
    = if any(i1) && x > 0.0 && is_close then r else result(square_root(x), a, a, a)
op significand(a: f32) -> f32
    poison if is_nan(a)
    = whole_significand(a)
op divide_significands(a: f32, b: f32) -> f32
    poison if is_nan(a) || is_nan(b)
    let ratio = significand_ratio(a, b)
    let r = any(f32)
    let found = convert(r, f64)
    let is_close = if whole_significand(a) < whole_significand(b)
        then r < 1.0 && found - 0x1.4p-24 <= ratio && ratio <= found + 0x1.4p-24
        else r < 2.0 && found - 0x1.4p-23 <= ratio && ratio <= found + 0x1.4p-23
    = if is_close then r else convert(ratio, f32)
op udiv_below_{N}(a: i64, b: i64) -> i64 for N in 44, 24, 5
    poison if b == 0 || a /u b >=u 1 << N
    = a /u b

// semantics/definitions/generic/launch.tl
opaque launch_{NAME}() -> address: i64
    for (NAME, ADDRESS) in (private_base, 0x00ab_c000), (table_base, 0x7e00_0000), (dispatch_ptr, 0x7f00_0000_0000),
                           (kernarg_segment_ptr, 0x7f00_0001_0000), (implicitarg_ptr, 0x7f00_0002_0000)
    witness usual = ADDRESS
    ensures true
op private_base() -> i32 = launch_private_base()[0..32]
op frame_base() -> i64 = launch_private_base()
op table_base() -> P where P: int
    requires P.bits <= 64
    = launch_table_base()[0..P.bits]
op amdgcn.NAME() -> i64 intrinsic INTRINSIC
    for (NAME, INTRINSIC) in (dispatch_ptr, "llvm.amdgcn.dispatch.ptr"),
                             (implicitarg_ptr, "llvm.amdgcn.implicitarg.ptr"),
                             (kernarg_segment_ptr, "llvm.amdgcn.kernarg.segment.ptr")
    = launch_{NAME}()
opaque launch_work_item_{AXIS}() -> id: i32 for AXIS in x, y, z
    witness first = 0
    ensures id <u 1024
opaque launch_{NAME}_{AXIS}() -> number: i32
    for (NAME, USUAL) in (group, 0), (groups, 1), (global_size, 1), (local_size, 1)
    for AXIS in x, y, z
    witness usual = USUAL
    ensures true
op amdgcn.{NAME}_id_{AXIS}() -> i32 intrinsic "llvm.amdgcn.{NAME}.id.{AXIS}"
    for (NAME, VALUE) in (workitem, work_item), (workgroup, group)
    for AXIS in x, y, z
    = launch_{VALUE}_{AXIS}()
op r600.{NAME}_{AXIS}() -> i32 intrinsic "llvm.r600.read.{INTRINSIC}.{AXIS}"
    for (NAME, INTRINSIC, VALUE) in (tidig, "tidig", work_item), (tgid, "tgid", group), (ngroups, "ngroups", groups),
                                    (global_size, "global.size", global_size), (local_size, "local.size", local_size)
    for AXIS in x, y, z
    = launch_{VALUE}_{AXIS}()

// semantics/definitions/gcn/integer.tl
inst v_mov_b32(a: b32) -> b32 on gcn as vop1 = a
inst v_not_b32(a: b32) -> b32 on gcn as vop1 = ~a
inst v_bfrev_b32(a: b32) -> b32 on gcn as vop1 = reverse(a, 1)
inst v_{NAME}_b32(a: b32, b: b32) -> b32 on gcn as vop2 commutes
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    = a OP b
inst v_cndmask_b32(a: b32, b: b32, choose_b: mask) -> b32 on gcn as vop2 = if choose_b then b else a
fn with_carry(wide) = (wide[0..32], wide[32])
fn wide33(x) = zero_extend(x, i33)
inst v_add_co(a: b32, b: b32) -> (b32, mask) on gcn commutes
    as vop2("v_add_i32") on !vi
    as vop2("v_add_u32") on vi, !gfx9
    as vop2("v_add_co_u32") on gfx9
    = with_carry(wide33(a) + wide33(b))
inst v_sub_co(a: b32, b: b32) -> (b32, mask) on gcn
    as vop2("v_sub_i32") on !vi
    as vop2("v_sub_u32") on vi, !gfx9
    as vop2("v_sub_co_u32") on gfx9
    = with_carry(wide33(a) - wide33(b))
inst v_addc_u32(a: b32, b: b32, carry: mask) -> (b32, mask) on gcn commutes
    as vop2 on !gfx9
    as vop2("v_addc_co_u32") on gfx9
    = with_carry(wide33(a) + wide33(b) + wide33(carry))
inst v_subb_u32(a: b32, b: b32, borrow: mask) -> (b32, mask) on gcn
    as vop2 on !gfx9
    as vop2("v_subb_co_u32") on gfx9
    = with_carry(wide33(a) - wide33(b) - wide33(borrow))
inst v_{NAME}(a: b32, b: b32) -> b32 on gcn as vop2 commutes
    for (NAME, WINS) in (min_u32, <u), (max_u32, >u), (min_i32, <s), (max_i32, >s)
    = if a WINS b then a else b
inst v_{NAME}(amount: b32, a: b32) -> b32 on gcn as vop2
    for (NAME, SHIFT) in (lshlrev_b32, <<), (lshrrev_b32, >>u), (ashrrev_i32, >>s)
    = a SHIFT (amount & 31)
inst v_{NAME}(a: b64, amount: b32) -> b64 on gcn, !vi as vop3
    for (NAME, SHIFT) in (lshl_b64, <<), (lshr_b64, >>u), (ashr_i64, >>s)
    = a SHIFT zero_extend(amount & 63, i64)
inst v_{NAME}(amount: b32, a: b64) -> b64 on vi as vop3
    for (NAME, SHIFT) in (lshlrev_b64, <<), (lshrrev_b64, >>u), (ashrrev_i64, >>s)
    = a SHIFT zero_extend(amount & 63, i64)
inst v_alignbit_b32(high: b32, low: b32, amount: b32) -> b32 on gcn as vop3
    = (concat(high, low) >>u zero_extend(amount & 31, i64))[0..32]
inst v_bfe_u32(x: b32, offset: b32, width: b32) -> b32 on gcn as vop3
    evidence "cross-checked: LLVM's constant folder"
    = (x >>u (offset & 31)) & low_mask(width & 31)
inst v_bfe_i32(x: b32, offset: b32, width: b32) -> b32 on gcn as vop3
    evidence "cross-checked: LLVM's constant folder"
    let spare = 32 - (width & 31)
    = if width & 31 == 0 then 0 else ((x >>s (offset & 31)) << spare) >>s spare
inst v_bfi_b32(choose_a: b32, a: b32, b: b32) -> b32 on gcn as vop3 = choose_a & a | ~choose_a & b
inst v_bfm_b32(width: b32, offset: b32) -> b32 on gcn
    as vop2 on !vi
    as vop3 on vi
    = low_mask(width & 31) << (offset & 31)
inst v_bcnt_u32_b32(a: b32, addend: b32) -> b32 on gcn
    as vop2 on !vi
    as vop3 on vi
    = popcount(a) + addend
inst v_ffbh_u32(a: b32) -> b32 on gcn as vop1 = if a == 0 then -1 else leading_zeros(a)
inst v_ffbl_b32(a: b32) -> b32 on gcn as vop1 = if a == 0 then -1 else trailing_zeros(a)
inst v_ffbh_i32(a: b32) -> b32 on gcn as vop1 = if a == 0 || a == -1 then -1 else leading_zeros(a ^ (a >>s 31))
inst v_mul_lo_u32(a: b32, b: b32) -> b32 on gcn as vop3 commutes = a * b
inst v_mul_hi_{S}32(a: b32, b: b32) -> b32 on gcn as vop3 commutes
    for (S, EXTEND) in (u, zero_extend), (i, sign_extend)
    = (EXTEND(a, i64) * EXTEND(b, i64)).hi
fn low_{S}24(x) for (S, EXTEND) in (u, zero_extend), (i, sign_extend) = EXTEND(x[0..24], i32)
inst v_mul_{S}32_{S}24(a: b32, b: b32) -> b32 on gcn as vop2 commutes
    for S in u, i
    = low_{S}24(a) * low_{S}24(b)
inst v_mul_hi_{S}32_{S}24(a: b32, b: b32) -> b32 on gcn as vop2 commutes
    for S in u, i
    = v_mul_hi_{S}32(low_{S}24(a), low_{S}24(b))
inst v_mad_{S}32_{S}24(a: b32, b: b32, addend: b32) -> b32 on gcn as vop3 commutes
    for S in u, i
    = low_{S}24(a) * low_{S}24(b) + addend
inst v_cmp_{P}_u{N}(a: T, b: T) -> mask on gcn as vopc commutes
    for (N, T) in (32, b32), (64, b64)
    for (P, TEST) in (eq, ==), (ne, !=)
    = a TEST b
inst v_cmp_{P}_{S}{N}(a: T, b: T) -> mask on gcn as vopc
    for (N, T) in (32, b32), (64, b64)
    for (P, S, TEST) in (lt, u, <u), (le, u, <=u), (gt, u, >u), (ge, u, >=u),
                        (lt, i, <s), (le, i, <=s), (gt, i, >s), (ge, i, >=s)
    = a TEST b
fn permuted_byte(source: i64, selector: i8) =
    let step = zero_extend(selector & 7, i64)
    if selector <u 8 then (source >>u (step << 3))[0..8]
    else if selector <u 12 then sign_extend((source >>u (step << 4))[15], i8)
    else if selector == 12 then 0
    else 0xff
inst v_perm_b32(high: b32, low: b32, selectors: b32) -> b32 on vi as vop3
    let source = concat(high, low)
    let upper = concat(permuted_byte(source, selectors[24..32]), permuted_byte(source, selectors[16..24]))
    = concat(upper, concat(permuted_byte(source, selectors[8..16]), permuted_byte(source, selectors[0..8])))

// semantics/definitions/gcn/integer_extras.tl
inst v_subrev_co(b: b32, a: b32) -> (b32, mask) on gcn
    as vop2("v_subrev_i32") on !vi
    as vop2("v_subrev_u32") on vi, !gfx9
    as vop2("v_subrev_co_u32") on gfx9
    = v_sub_co(a, b)
inst v_subbrev_u32(b: b32, a: b32, borrow: mask) -> (b32, mask) on gcn
    as vop2 on !gfx9
    as vop2("v_subbrev_co_u32") on gfx9
    = v_subb_u32(a, b, borrow)
inst v_{NAME}(a: b32, amount: b32) -> b32 on gcn, !vi as vop2
    for (NAME, SHIFT) in (lshl_b32, <<), (lshr_b32, >>u), (ashr_i32, >>s)
    = a SHIFT (amount & 31)
inst v_med3_{S}32(a: b32, b: b32, c: b32) -> b32 on gcn as vop3 for S in u, i
    = v_max_{S}32(v_min_{S}32(a, b), v_min_{S}32(v_max_{S}32(a, b), c))
inst v_sad_u32(a: b32, b: b32, addend: b32) -> b32 on gcn as vop3 = v_max_u32(a, b) - v_min_u32(a, b) + addend
inst v_alignbyte_b32(high: b32, low: b32, amount: b32) -> b32 on gcn as vop3
    = v_alignbit_b32(high, low, (amount & 3) << 3)
opaque is_first_lane() -> is_first: i1
    witness alone = true
    ensures true
inst v_readfirstlane_b32(a: b32) -> s32 on gcn as vop1 = if is_first_lane() then a else any(i32)
inst v_{NAME}_{S}16(a: b16, b: b16) -> b16 on vi as vop2 commutes
    for (NAME, S, WINS) in (min, u, <u), (max, u, >u), (min, i, <s), (max, i, >s)
    = if a WINS b then a else b
inst v_{NAME}(amount: b16, a: b16) -> b16 on vi as vop2
    for (NAME, SHIFT) in (lshrrev_b16, >>u), (ashrrev_i16, >>s)
    = a SHIFT (amount & 15)
inst v_cmp_{P}_u16(a: b16, b: b16) -> mask on vi as vopc commutes for (P, TEST) in (eq, ==), (ne, !=) = a TEST b
inst v_cmp_{P}_{S}16(a: b16, b: b16) -> mask on vi as vopc
    for (P, S, TEST) in (lt, u, <u), (le, u, <=u), (gt, u, >u), (ge, u, >=u),
                        (lt, i, <s), (le, i, <=s), (gt, i, >s), (ge, i, >=s)
    = a TEST b
inst v_add_u32(a: b32, b: b32) -> b32 on gfx9 as vop2 commutes = a + b
inst v_sub_u32(a: b32, b: b32) -> b32 on gfx9 as vop2 = a - b
inst v_add3_u32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = a + b + c
inst v_or3_b32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = a | b | c
inst v_and_or_b32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = a & b | c
inst v_lshl_{NAME}(a: b32, amount: b32, c: b32) -> b32 on gfx9 as vop3
    for (NAME, OP) in (or_b32, |), (add_u32, +)
    = (a << (amount & 31)) OP c

// semantics/definitions/gcn/scalar.tl
fn with_scc(lane) = (lane, lane || any(i1))
inst s_mov_b64(a: mask) -> mask on gcn as sop = a
inst s_not_b64(a: mask) -> (mask, scc) on gcn as sop = with_scc(!a)
inst s_andn2_b64(a: mask, b: mask) -> (mask, scc) on gcn as sop = with_scc(a && !b)
inst s_{NAME}_b64(a: mask, b: mask) -> (mask, scc) on gcn as sop commutes
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    = with_scc(a OP b)
inst s_cselect_b64(a: mask, b: mask, choose_a: scc) -> mask on gcn as sop = if choose_a then a else b
fn with_nonzero(r) = (r, r != 0)
inst s_mov_b32(a: s32) -> s32 on gcn as sop1 = a
inst s_not_b32(a: s32) -> (s32, scc) on gcn as sop1 = with_nonzero(~a)
inst s_brev_b32(a: s32) -> s32 on gcn as sop1 = reverse(a, 1)
inst s_sext_i32_i{N}(a: s32) -> s32 on gcn as sop1 for N in 8, 16 = sign_extend(a[0..N], i32)
inst s_flbit_i32_b32(a: s32) -> s32 on gcn as sop1 = v_ffbh_u32(a)
inst s_bcnt1_i32_b{N}(a: T) -> (s32, scc) on gcn as sop1
    for (N, T) in (32, s32), (64, s64)
    = with_nonzero(popcount(a)[0..32])
inst s_{NAME}_b32(a: s32, b: s32) -> (s32, scc) on gcn as sop2
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    = with_nonzero(a OP b)
inst s_{NAME}_u32(a: s32, b: s32) -> (s32, scc) on gcn as sop2
    for (NAME, OP) in (add, +), (sub, -)
    = with_carry(wide33(a) OP wide33(b))
inst s_{NAME}_u32(a: s32, b: s32, carry: scc) -> (s32, scc) on gcn as sop2
    for (NAME, OP) in (addc, +), (subb, -)
    = with_carry(wide33(a) OP wide33(b) OP wide33(carry))
inst s_{NAME}_i32(a: s32, b: s32) -> (s32, scc) on gcn as sop2
    for (NAME, OP) in (add, +), (sub, -)
    = (a OP b, {NAME}_wraps_s(a, b))
inst s_mul_i32(a: s32, b: s32) -> s32 on gcn as sop2 = a * b
inst s_{NAME}(a: s32, b: s32) -> (s32, scc) on gcn as sop2
    for (NAME, WINS) in (min_u32, <u), (max_u32, >u), (min_i32, <s), (max_i32, >s)
    = (if a WINS b then a else b, a WINS b || a == b && any(i1))
inst s_{NAME}{N}(a: T, amount: s32) -> (T, scc) on gcn as sop2
    for (N, T) in (32, s32), (64, s64)
    for (NAME, SHIFT) in (lshl_b, <<), (lshr_b, >>u), (ashr_i, >>s)
    = with_nonzero(a SHIFT zero_extend(amount & (N - 1), int(N)))
inst s_bfe_{S}32(a: s32, field: s32) -> (s32, scc) on gcn as sop2
    for (S, SHIFT) in (u, >>u), (i, >>s)
    let width = (field >>u 16) & 0x7f
    = with_nonzero(if width >=u 32 then a SHIFT (field & 31) else v_bfe_{S}32(a, field, width))
inst s_cselect_b32(a: s32, b: s32, choose_a: scc) -> s32 on gcn as sop2 = if choose_a then a else b
inst s_cmp_{NAME}32(a: s32, b: s32) -> scc on gcn as sopc
    for (NAME, TEST) in (eq_u, ==), (lg_u, !=), (lt_u, <u), (le_u, <=u), (gt_u, >u), (ge_u, >=u),
                        (lt_i, <s), (le_i, <=s), (gt_i, >s), (ge_i, >=s)
    = a TEST b
inst s_movk_i32(k: imm) -> s32 on gcn as sopk
    undefined if !fits_signed(k, 16)
    = k
inst s_addk_i32(a: s32, k: imm) -> (s32, scc) on gcn as sopk
    undefined if !fits_signed(k, 16)
    = (a + k, add_wraps_s(a, k))
inst s_mulk_i32(a: s32, k: imm) -> s32 on gcn as sopk
    undefined if !fits_signed(k, 16)
    = a * k
inst s_cmpk_{NAME}32(a: s32, k: imm) -> scc on gcn as FORMAT
    for (NAME, TEST, FORMAT, FITS) in (lt_i, <s, sopk, fits_signed), (gt_i, >s, sopk, fits_signed),
                                      (lt_u, <u, sopk_unsigned, fits_unsigned), (gt_u, >u, sopk_unsigned, fits_unsigned)
    undefined if !FITS(k, 16)
    = a TEST k

// semantics/definitions/gcn/float.tl
fn gcn_result(r, a, b, c)
    assumes "GCN arithmetic gives a quiet NaN with no payload or with an operand's, and flushes after rounding"
    = with_quiet_nan(output(r), a, b, c)
inst v_{NAME}_{T}(a: T, b: T) -> T on gcn as FORMAT commutes
    for (T, FORMAT) in (f32, vop2), (f64, vop3)
    for (NAME, OP) in (add, +), (mul, *)
    = gcn_result(input(a) OP input(b), a, b, b)
inst v_sub_f32(a: f32, b: f32) -> f32 on gcn as vop2
    = gcn_result(input(a) - input(b), a, b, b)
inst v_fma_{T}(a: T, b: T, c: T) -> T on gcn as vop3 commutes
    for T in f32, f64
    = gcn_result(fused(input(a), input(b), input(c)), a, b, c)
inst v_ldexp_f32(a: f32, exponent: b32) -> f32 on gcn
    as vop2 on !vi
    as vop3 on vi
    = gcn_result(scale(input(a), exponent), a, a, a)
inst v_ldexp_f64(a: f64, exponent: b32) -> f64 on gcn as vop3
    = gcn_result(scale(input(a), exponent), a, a, a)
inst v_{NAME}_{T}(a: T) -> T on FEATURE as vop1
    for (T, FEATURE) in (f32, gcn), (f64, f64_rounding)
    for (NAME, ROUNDING) in (trunc, toward_zero), (floor, down), (ceil, up), (rndne, nearest)
    assumes "GCN's roundings to an integer keep the sign of a zero result"
    = with_any_nan(integral[ROUNDING](input(a)), a, a, a)
opaque min_max_keep_denormals() -> keeps: i1
    witness flushes = false
    ensures true
fn gcn_{NAME}(a, b)
    for (NAME, PICK) in (min, lesser), (max, greater)
    assumes "min and max treat NaNs and zeros on SI to VI as they do on GFX9"
    = let x = if min_max_keep_denormals() then a else input(a)
      let y = if min_max_keep_denormals() then b else input(b)
      if ieee_mode() && is_signalling(a) then quieted(a)
      else if ieee_mode() && is_signalling(b) then quieted(b)
      else unless_nan(x, y, PICK(x, y))
inst v_{NAME}_{T}(a: T, b: T) -> T on gcn as FORMAT
    for (T, FORMAT) in (f32, vop2), (f64, vop3)
    for NAME in min, max
    = gcn_{NAME}(a, b)
inst v_med3_f32(a: f32, b: f32, c: f32) -> f32 on gcn as vop3
    let top = gcn_max(gcn_max(a, b), c)
    = if is_nan(a) || is_nan(b) || is_nan(c) then gcn_min(gcn_min(a, b), c)
      else if input(top) == input(a) then gcn_max(b, c)
      else if input(top) == input(b) then gcn_max(a, c)
      else gcn_max(a, b)
inst v_cmp_{NAME}_{T}(a: T, b: T) -> mask on gcn as vopc
    for T in f32, f64
    for (NAME, P) in (eq, oeq), (lg, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (o, ord),
                     (nlg, ueq), (neq, une), (nge, ult), (ngt, ule), (nle, ugt), (nlt, uge), (u, uno)
    = compare_{P}(input(a), input(b))
inst v_cmp_class_{T}(a: T, classes: b32) -> mask on gcn as vopc for T in f32, f64 = float_class(a) & classes != 0
inst v_cvt_{T}_{I}(a: b32) -> T on gcn as vop1
    for T in f32, f64
    for (I, FROM) in (u32, from_unsigned), (i32, from_signed)
    = FROM(a, T)
inst v_cvt_{I}_{T}(a: T) -> b32 on gcn as vop1
    for T in f32, f64
    for (I, TO) in (u32, to_unsigned), (i32, to_signed)
    = TO(a, i32)
inst v_cvt_{R}_{T}(a: T) -> R on gcn as vop1
    for (R, T) in (f32, f64), (f64, f32)
    = gcn_result(convert(input(a), R), a, a, a)
inst v_subrev_f32(b: f32, a: f32) -> f32 on gcn as vop2 = v_sub_f32(a, b)
inst v_cvt_f32_ubyte{N}(a: b32) -> f32 on gcn as vop1 for N in 0, 1, 2, 3 = from_unsigned(a[8 * N..8 * N + 8], f32)
fn gcn_mad(a, b, c) =
    let product = flush(a) * flush(b)
    let sum = if any(i1) then flush(product) + flush(c) else fused(flush(a), flush(b), flush(c))
    gcn_result(flush(sum), a, b, c)
inst v_mad_f32(a: f32, b: f32, c: f32) -> f32 on gcn as vop3 = gcn_mad(a, b, c)
inst v_mac_f32(a: f32, b: f32, c: f32) -> f32 on gcn as mac commutes = gcn_mad(a, b, c)
inst v_madak_f32(a: f32, b: f32, k: imm) -> f32 on gcn as madk commutes = gcn_mad(a, b, float(k, f32))
inst v_madmk_f32(a: f32, k: imm, c: f32) -> f32 on gcn as madk = gcn_mad(a, float(k, f32), c)
inst v_frexp_mant_{T}{SUFFIX}(a: T) -> T on gcn, !OTHERS as vop1("v_frexp_mant_{T}") on THESE
    for T in f32, f64
    for (SUFFIX, THESE, OTHERS, KEEPS) in ("", gcn, si, true), ("_si", si, vi, false)
    assumes "v_frexp_mant and v_frexp_exp flush a denormal exactly where the mode flushes inputs"
    = with_any_nan(if is_inf(a) && !KEEPS then nan else normalised(input(a)), a, a, a)
inst v_frexp_exp_i32_{T}(a: T) -> b32 on gcn as vop1 for T in f32, f64
    assumes "v_frexp_mant and v_frexp_exp flush a denormal exactly where the mode flushes inputs"
    = if is_nan(a) || is_inf(a) then sign_extend(any(i1), i32)
      else if is_zero(input(a)) then 0
      else binary_exponent(a)

// semantics/definitions/gcn/half.tl
fn gcn_converted(r: R, a)
    assumes "GCN arithmetic gives a quiet NaN with no payload or with an operand's, and flushes after rounding"
    = let kept = quieted(resized_nan(a, R))
      if any(i1) then with_quiet_nan(r, a, a, a) else with_nan(r, if sign_bit(a) then -kept else kept)
inst v_cvt_f32_f16(a: f16) -> f32 on gcn, !vi as vop1 = gcn_converted(convert(a, f32), a)
inst v_cvt_f16_f32(a: f32) -> f16 on gcn, !vi as vop1 = gcn_converted(convert(a, f16), a)
inst v_cvt_f32_f16_vi(a: f16) -> f32 on vi as vop1("v_cvt_f32_f16") = gcn_converted(convert(input(a), f32), a)
inst v_cvt_f16_f32_vi(a: f32) -> f16 on vi as vop1("v_cvt_f16_f32") = gcn_converted(output(convert(a, f16)), a)
inst v_{NAME}_f16(a: f16, b: f16) -> f16 on vi as vop2 commutes
    for (NAME, OP) in (add, +), (mul, *)
    = gcn_result(input(a) OP input(b), a, b, b)
inst v_sub_f16(a: f16, b: f16) -> f16 on vi as vop2 = gcn_result(input(a) - input(b), a, b, b)
inst v_fma_f16(a: f16, b: f16, c: f16) -> f16 on vi as vop3 commutes
    = gcn_result(fused(input(a), input(b), input(c)), a, b, c)
inst v_{NAME}_f16(a: f16) -> f16 on vi as vop1
    for (NAME, ROUNDING) in (trunc, toward_zero), (floor, down), (ceil, up), (rndne, nearest)
    assumes "GCN's roundings to an integer keep the sign of a zero result"
    = with_any_nan(integral[ROUNDING](input(a)), a, a, a)
inst v_{NAME}_f16(a: f16, b: f16) -> f16 on vi as vop2 for NAME in min, max = gcn_{NAME}(a, b)
inst v_cmp_{NAME}_f16(a: f16, b: f16) -> mask on vi as vopc
    for (NAME, P) in (eq, oeq), (lg, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (o, ord),
                     (nlg, ueq), (neq, une), (nge, ult), (ngt, ule), (nle, ugt), (nlt, uge), (u, uno)
    = compare_{P}(input(a), input(b))
inst v_cmp_class_f16(a: f16, classes: b32) -> mask on vi as vopc = float_class(a) & classes != 0
inst v_cvt_f16_{I}(a: b16) -> f16 on vi as vop1 for (I, FROM) in (u16, from_unsigned), (i16, from_signed) = FROM(a, f16)
inst v_cvt_{I}_f16(a: f16) -> b16 on vi as vop1 for (I, TO) in (u16, to_unsigned), (i16, to_signed) = TO(a, i16)
op half_from_carrier(a: f32) -> f16 = v_cvt_f16_f32(a)
op carrier_from_half(a: f16) -> f32 = v_cvt_f32_f16(a)

// semantics/definitions/gcn/modifiers.tl
inst neg_{T}(a: T) -> T on amdgpu as neg for T in f16, f32, f64 = -a
inst abs_{T}(a: T) -> T on amdgpu as abs for T in f16, f32, f64 = magnitude(a)
inst clamp_{T}(r: T) -> T on gcn as clamp for T in f16, f32, f64
    = if is_nan(r) then (if clamp_mode() then 0.0 else r)
      else if is_zero(r) && any(i1) || r < 0.0 then 0.0
      else if r > 1.0 then 1.0
      else r
inst {NAME}_{T}(r: T) -> T on gcn as NAME
    for (NAME, FACTOR) in (mul2, 2.0), (mul4, 4.0), (div2, 0.5)
    for T in f16, f32, f64
    assumes "an output modifier scales the rounded and flushed result"
    let scaled = gcn_result(input(r) * FACTOR, r, r, r)
    = if ieee_mode() || !flushes_output(T) then r else if is_zero(scaled) && any(i1) then -scaled else scaled

// semantics/definitions/gcn/approximate.tl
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
inst v_{NAME}_f32(a: f32) -> f32 on gcn as vop1
    for NAME in rcp, rsq, sqrt
    assumes "v_{NAME}_f32 is within 1 ulp"
    = flush({NAME}_f32(flush(a)))
inst v_{NAME}_f64(a: f64) -> f64 on gcn as vop1
    for NAME in rcp, rsq, sqrt
    assumes "v_{NAME}_f64 is within 2^29 ulp"
    = output({NAME}_f64(input(a)))

// semantics/definitions/gcn/legacy.tl
fn maybe_flushed(x) = if min_max_keep_denormals() then x else input(x)
inst v_{NAME}_legacy_f32(a: f32, b: f32) -> f32 on gcn, !vi as vop2
    for (NAME, WINS, IS_TIE_OPEN) in (min, <, false), (max, >, true)
    assumes "the legacy min and max pass a NaN on unchanged"
    let (x, y) = (maybe_flushed(a), maybe_flushed(b))
    = if x WINS y || IS_TIE_OPEN && x == y && any(i1) then x else y
inst v_mul_legacy_f32(a: f32, b: f32) -> f32 on gcn as vop2 commutes
    = if is_zero(input(a)) || is_zero(input(b)) then 0.0 else v_mul_f32(a, b)
fn finite_or(r, instead) = if is_inf(r) then copy_sign(instead, r) else r
inst v_{NAME}_legacy_f32(a: f32) -> f32 on gcn, !vi as vop1
    for NAME in rcp, rsq = finite_or(v_{NAME}_f32(a), (0.0: f32))
inst v_rsq_clamp_{T}(a: T) -> T on gcn, !vi as vop1
    for (T, GREATEST) in (f32, 0x1.fffffep127), (f64, 0x1.fffffffffffffp1023)
    = finite_or(v_rsq_{T}(a), (GREATEST: T))

// semantics/definitions/gcn/helpers.tl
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
fn ideal_sin(x: f64) =
    let turn = x - integral(x)
    let t = (if magnitude(turn) > 0.25 then copy_sign((0.5: f64), turn) - turn else turn) * 6.283185307179586
    t * series(-t * t, 6.0, 20.0, 42.0, 72.0, series(-t * t, 110.0, 156.0, 210.0, 272.0, 1.0))
fn ideal_cos(x: f64) = ideal_sin(x - integral(x) + 0.25)
opaque chip_{NAME}(x: f32) -> r: f32 for NAME in exp2, log2, sin, cos
    witness ideal = convert(ideal_{NAME}(convert(x, f64)), f32)
    ensures true
inst v_{NAME}_f32(a: f32) -> f32 on gcn as vop1
    for (NAME, FUNCTION) in (exp, exp2), (log, log2), (sin, sin), (cos, cos)
    = flush(chip_{FUNCTION}(flush(a)))
opaque chip_fract_{T}(x: T) -> r: T for (T, BELOW_ONE) in (f32, 0x1.fffffep-1), (f64, 0x1.fffffffffffffp-1)
    witness ideal = if x - integral[down](x) == 1.0 then BELOW_ONE else x - integral[down](x)
    ensures true
inst v_fract_{T}(a: T) -> T on gcn as vop1 for T in f32, f64 = chip_fract_{T}(input(a))
fn needs_scaling(x, denominator, numerator, distance) =
    let other = if x is denominator then numerator else denominator
    is_nan(other) || is_ordinary(x) && is_ordinary(other) && binary_exponent(other) - binary_exponent(x) >=s distance
opaque chip_div_scale_{T}(x: T, denominator: T, numerator: T) -> r: T
    for (T, DISTANCE, POWER) in (f32, 96, 64), (f64, 768, 128)
    witness read = if needs_scaling(x, denominator, numerator, DISTANCE) then scale(x, POWER) else x
    ensures true
opaque chip_div_scale_flag_{T}(x: T, denominator: T, numerator: T) -> r: f32
    for (T, DISTANCE) in (f32, 96), (f64, 768)
    witness read = if needs_scaling(x, denominator, numerator, DISTANCE) || is_nan(x) || is_inf(x) then 1.0 else 0.0
    ensures true
inst v_div_scale_{T}(x: T, denominator: T, numerator: T) -> (T, mask) on gcn as vop3b for T in f32, f64
    = (chip_div_scale_{T}(x, denominator, numerator), !is_zero(chip_div_scale_flag_{T}(x, denominator, numerator)))
opaque chip_div_fmas_{T}(a: T, b: T, c: T, was_scaled: i1) -> r: T for (T, POWER) in (f32, 64), (f64, 128)
    witness read = scale(fused(a, b, c), if !was_scaled then 0 else if magnitude(c) >= 2.0 then POWER else -POWER)
    ensures true
inst v_div_fmas_{T}(a: T, b: T, c: T, was_scaled: mask) -> T on gcn as vop3 for T in f32, f64
    = chip_div_fmas_{T}(a, b, c, was_scaled)
opaque chip_div_fixup_{T}(q: T, denominator: T, numerator: T) -> r: T for T in f32, f64
    witness read = if !is_ordinary(denominator) || !is_ordinary(numerator) then numerator / denominator
        else copy_sign(if is_nan(q) then inf else q, numerator / denominator)
    ensures true
inst v_div_fixup_{T}(q: T, denominator: T, numerator: T) -> T on gcn as vop3 for T in f32, f64
    = chip_div_fixup_{T}(q, denominator, numerator)
fn two_over_pi() =
    concat(concat((0xa2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424d: i304),
                  (0xd2e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639: i304)),
           concat((0x835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f46: i304),
                  (0x3f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b0000: i304)))
opaque chip_trig_preop(x: f64, segment: i32) -> r: f64
    witness read =
        let field = zero_extend(bits(x)[52..63], i32)
        let skipped = (segment & 31) * 53 + (if field >u 1077 then field - 1077 else 0)
        let digits = (two_over_pi() << zero_extend(skipped, i1216))[1163..1216]
        scale(from_unsigned(digits, f64), (if field >=u 1968 then 75 else -53) - skipped)
    ensures true
inst v_trig_preop_f64(x: f64, segment: b32) -> f64 on gcn as vop3 = chip_trig_preop(x, segment)
opaque interpolation_parameter(which: i2, attribute: i32, channel: i32, primitive: i32) -> r: f32
    witness none = 0.0
    ensures true
inst v_interp_p1_f32(i: f32, attribute: imm, channel: imm, primitive: m0) -> f32 on gcn as vintrp
    undefined if attribute >u 32 || channel >u 3
    = gcn_mad(i, interpolation_parameter(1, attribute, channel, primitive),
              interpolation_parameter(0, attribute, channel, primitive))
inst v_interp_p2_f32(first: f32, j: f32, attribute: imm, channel: imm, primitive: m0) -> f32 on gcn as vintrp
    undefined if attribute >u 32 || channel >u 3
    = gcn_mad(j, interpolation_parameter(2, attribute, channel, primitive), first)

// semantics/definitions/gcn/memory.tl
fn is_unaligned(address, T) = address & (if T.bits == 8 then 0 else if T.bits == 16 then 1 else 3) != 0
fn misses_scratch(base, offset, T) = offset >=u 4096 || offset != 0 && base <s 0 || is_unaligned(base + offset, T)
inst scratch_load_{W}(memory: private, base: b32, offset: imm) -> R on gcn as scratch("buffer_load_{W}")
    for (W, T, R, EXTEND) in (ubyte, i8, b32, zero_extend), (sbyte, i8, b32, sign_extend),
                             (ushort, i16, b32, zero_extend),
                             (sshort, i16, b32, sign_extend), (dword, i32, b32, zero_extend)
    undefined if misses_scratch(base, offset, T)
    = EXTEND(read(memory, base + offset, T), R)
inst scratch_store_{W}(memory: private, value: R, base: b32, offset: imm) -> private on gcn
    as scratch("buffer_store_{W}")
    for (W, T, R) in (byte, i8, b32), (short, i16, b32), (dword, i32, b32)
    undefined if misses_scratch(base, offset, T)
    = write(memory, base + offset, value[0..T.bits])
inst buffer_load_dword(memory: private, address: b32) -> b32 on gcn as scratch
    undefined if address & 3 != 0
    = read(memory, address, i32)
inst buffer_store_dword(memory: private, value: b32, address: b32) -> private on gcn as scratch
    undefined if address & 3 != 0
    = write(memory, address, value)
fn misses_stack(stack, offset, limit) = offset >=u limit || stack & 0xff != 0 || offset & 3 != 0
inst stack_load(memory: private, stack: s32, offset: imm) -> b32 on gcn as scratch("buffer_load_dword")
    undefined if misses_stack(stack, offset, 4096)
    = read(memory, (stack >>u 6) + offset, i32)
inst stack_load_{W}(memory: private, stack: s32, offset: imm) -> b32 on gcn as scratch("buffer_load_{W}")
    for (W, T) in (ubyte, i8), (ushort, i16)
    undefined if misses_stack(stack, offset, 4096)
    = zero_extend(read(memory, (stack >>u 6) + offset, T), i32)
inst stack_store(memory: private, value: b32, stack: s32, offset: imm) -> private on gcn
    as scratch("buffer_store_dword")
    undefined if misses_stack(stack, offset, 4096)
    = write(memory, (stack >>u 6) + offset, value)
inst far_stack_load(memory: private, offset: b32, stack: s32) -> b32 on gcn as scratch("buffer_load_dword")
    undefined if misses_stack(stack, offset, 1 << 31)
    = read(memory, (stack >>u 6) + offset, i32)
inst far_stack_store(memory: private, value: b32, offset: b32, stack: s32) -> private on gcn
    as scratch("buffer_store_dword")
    undefined if misses_stack(stack, offset, 1 << 31)
    = write(memory, (stack >>u 6) + offset, value)
fn whole_memory() = (0xf000 << 96: i128)
fn displaced(base, offset) = base + sign_extend(offset, i64)
fn misses_buffer(base, resource, offset, T)
    = resource != whole_memory() || offset >=u 4096 || is_unaligned(displaced(base, offset), T)
inst addr64_load_{W}_{M}(memory: M, base: b64, resource: s128, offset: imm) -> R on gcn, !vi
    as addr64("buffer_load_{W}")
    for M in global, constant
    for (W, T, R, EXTEND) in (ubyte, i8, b32, zero_extend), (sbyte, i8, b32, sign_extend),
                             (ushort, i16, b32, zero_extend),
                             (sshort, i16, b32, sign_extend), (dword, i32, b32, zero_extend),
                             (dwordx2, i64, b64, zero_extend)
    undefined if misses_buffer(base, resource, offset, T)
    = EXTEND(read(memory, displaced(base, offset), T), R)
inst addr64_store_{W}(memory: global, value: R, base: b64, resource: s128, offset: imm) -> global on gcn, !vi
    as addr64("buffer_store_{W}")
    for (W, T, R) in (byte, i8, b32), (short, i16, b32), (dword, i32, b32), (dwordx2, i64, b64)
    undefined if misses_buffer(base, resource, offset, T)
    = write(memory, displaced(base, offset), value[0..T.bits])
fn typed_address(resource, index, offset) = zero_extend(resource[0..48], i64) + zero_extend(index + offset, i64)
fn misses_typed(resource, index, offset) =
    let end = zero_extend(index, i64) + zero_extend(offset, i64) + 4
    resource[48..64] != 0 || resource[96..128] != 0xf000 || offset >=u 4096 || end >u zero_extend(resource[64..96], i64)
        || is_unaligned(typed_address(resource, index, offset), i32)
inst tbuffer_load_format_x(memory: global, index: b32, resource: s128, offset: imm) -> b32 on gcn as mtbuf
    undefined if misses_typed(resource, index, offset)
    = read(memory, typed_address(resource, index, offset), i32)
inst tbuffer_store_format_x(memory: global, value: b32, index: b32, resource: s128, offset: imm) -> global on gcn
    as mtbuf
    undefined if misses_typed(resource, index, offset)
    = write(memory, typed_address(resource, index, offset), value)
inst flat_load_{W}_{M}(memory: M, address: b64) -> R on gcn, !si, !gfx9 as flat("flat_load_{W}")
    for M in global, constant, flat
    for (W, T, R, EXTEND) in (ubyte, i8, b32, zero_extend), (sbyte, i8, b32, sign_extend),
                             (ushort, i16, b32, zero_extend),
                             (sshort, i16, b32, sign_extend), (dword, i32, b32, zero_extend),
                             (dwordx2, i64, b64, zero_extend)
    undefined if is_unaligned(address, T)
    = EXTEND(read(memory, address, T), R)
inst flat_store_{W}_{M}(memory: M, address: b64, value: R) -> M on gcn, !si, !gfx9 as flat("flat_store_{W}")
    for M in global, flat
    for (W, T, R) in (byte, i8, b32), (short, i16, b32), (dword, i32, b32), (dwordx2, i64, b64)
    undefined if is_unaligned(address, T)
    = write(memory, address, value[0..T.bits])
fn misses_gfx9(base, offset, reach, T)
    = offset <s -reach || offset >=s reach && offset != 0 || is_unaligned(displaced(base, offset), T)
inst gfx9_load_{W}_{M}(memory: M, base: b64, offset: imm) -> R on gfx9 as FORMAT("{FORMAT}_load_{W}")
    for (M, FORMAT, REACH) in (global, global, 4096), (constant, global, 4096), (flat, flat, 0)
    for (W, T, R, EXTEND) in (ubyte, i8, b32, zero_extend), (sbyte, i8, b32, sign_extend),
                             (ushort, i16, b32, zero_extend),
                             (sshort, i16, b32, sign_extend), (dword, i32, b32, zero_extend),
                             (dwordx2, i64, b64, zero_extend)
    undefined if misses_gfx9(base, offset, REACH, T)
    = EXTEND(read(memory, displaced(base, offset), T), R)
inst gfx9_store_{W}_{M}(memory: M, base: b64, value: R, offset: imm) -> M on gfx9 as FORMAT("{FORMAT}_store_{W}")
    for (M, FORMAT, REACH) in (global, global, 4096), (flat, flat, 0)
    for (W, T, R) in (byte, i8, b32), (short, i16, b32), (dword, i32, b32), (dwordx2, i64, b64)
    undefined if misses_gfx9(base, offset, REACH, T)
    = write(memory, displaced(base, offset), value[0..T.bits])
inst {FORMAT}_load_{W}(memory: constant, base: s64, offset: imm) -> R on THESE, !OTHERS as FORMAT("s_load_{W}")
    for (FORMAT, THESE, OTHERS, SHIFT, FIRST, END) in (smrd, gcn, vi, 2, 0, 0x100), (smem, vi, si, 0, 0, 0x10_0000),
                                                      (smrd_literal, ci, vi, 2, 0x100, 0x4000_0000)
    for (W, T, R) in (dword, i32, s32), (dwordx2, i64, s64)
    undefined if offset <u FIRST || offset >=u END || base & 3 != 0 || (offset << SHIFT) & 3 != 0
    = read(memory, base + zero_extend(offset << SHIFT, i64), T)
inst s_load_{W}(memory: constant, base: s64, offset: s32) -> R on gcn as smrd
    for (W, T, R) in (dword, i32, s32), (dwordx2, i64, s64)
    undefined if base & 3 != 0 || offset & 3 != 0
    = read(memory, base + zero_extend(offset, i64), T)
inst s_barrier_{M}(memory: M) -> M on gcn as barrier("s_barrier") for M in local, global, flat = exchange(memory)

// semantics/definitions/gcn/local.tl
fn misses_local(base, offset, any_base, bytes) =
    offset >=u 0x1_0000 || !any_base && offset != 0 && base <s 0 || (base + offset) & (bytes - 1) != 0
fn misses_pair(base, first, second, any_base) =
    first >=u 255 || second != first + 1 || !any_base && base <s 0 || base & 3 != 0
inst ds_read_{W}_{G}(memory: local, base: b32, offset: imm, limit: m0) -> R on THESE, !OTHERS, !gfx9
    as ds("ds_read_{W}")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    for (W, T, R, EXTEND) in (u8, i8, b32, zero_extend), (i8, i8, b32, sign_extend), (u16, i16, b32, zero_extend),
                             (i16, i16, b32, sign_extend), (b32, i32, b32, zero_extend), (b64, i64, b64, zero_extend)
    undefined if limit != -1 || misses_local(base, offset, ANY_BASE, T.bits /u 8)
    = EXTEND(read(memory, base + offset, T), R)
inst ds_write_{W}_{G}(memory: local, base: b32, value: R, offset: imm, limit: m0) -> local on THESE, !OTHERS, !gfx9
    as ds("ds_write_{W}")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    for (W, T, R) in (b8, i8, b32), (b16, i16, b32), (b32, i32, b32), (b64, i64, b64)
    undefined if limit != -1 || misses_local(base, offset, ANY_BASE, T.bits /u 8)
    = write(memory, base + offset, value[0..T.bits])
inst ds_read2_b32_{G}(memory: local, base: b32, first: imm, second: imm, limit: m0) -> b64 on THESE, !OTHERS, !gfx9
    as ds("ds_read2_b32")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    undefined if limit != -1 || misses_pair(base, first, second, ANY_BASE)
    = read(memory, base + (first << 2), i64)
inst ds_write2_b32_{G}(memory: local, base: b32, low: b32, high: b32, first: imm, second: imm, limit: m0) -> local
    on THESE, !OTHERS, !gfx9 as ds("ds_write2_b32")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    undefined if limit != -1 || misses_pair(base, first, second, ANY_BASE)
    = write(memory, base + (first << 2), concat(high, low))
inst ds_read_{W}_gfx9(memory: local, base: b32, offset: imm) -> R on gfx9 as ds("ds_read_{W}")
    for (W, T, R, EXTEND) in (u8, i8, b32, zero_extend), (i8, i8, b32, sign_extend), (u16, i16, b32, zero_extend),
                             (i16, i16, b32, sign_extend), (b32, i32, b32, zero_extend), (b64, i64, b64, zero_extend)
    undefined if misses_local(base, offset, true, T.bits /u 8)
    = EXTEND(read(memory, base + offset, T), R)
inst ds_write_{W}_gfx9(memory: local, base: b32, value: R, offset: imm) -> local on gfx9
    as ds("ds_write_{W}")
    for (W, T, R) in (b8, i8, b32), (b16, i16, b32), (b32, i32, b32), (b64, i64, b64)
    undefined if misses_local(base, offset, true, T.bits /u 8)
    = write(memory, base + offset, value[0..T.bits])
inst ds_read2_b32_gfx9(memory: local, base: b32, first: imm, second: imm) -> b64 on gfx9
    as ds("ds_read2_b32")
    undefined if misses_pair(base, first, second, true)
    = read(memory, base + (first << 2), i64)
inst ds_write2_b32_gfx9(memory: local, base: b32, low: b32, high: b32, first: imm, second: imm) -> local
    on gfx9 as ds("ds_write2_b32")
    undefined if misses_pair(base, first, second, true)
    = write(memory, base + (first << 2), concat(high, low))

// semantics/definitions/gcn/intrinsics.tl
op amdgcn.NAME(x: i32, offset: i32, width: i32) -> i32 intrinsic "llvm.amdgcn.{NAME}"
    for (NAME, INSTRUCTION) in (ubfe, v_bfe_u32), (sbfe, v_bfe_i32)
    = INSTRUCTION(x, offset, width)
op amdgcn.{NAME}_{S}24(a: i32, b: i32) -> i32 commutes intrinsic "llvm.amdgcn.{NAME}.{S}24"
    for (NAME, INSTRUCTION) in (mul, v_mul), (mulhi, v_mul_hi)
    for S in u, i
    = {INSTRUCTION}_{S}32_{S}24(a, b)
op amdgcn.sffbh(a: i32) -> i32 intrinsic "llvm.amdgcn.sffbh" = v_ffbh_i32(a)
op amdgcn.NAME(a: T) -> T where T: float intrinsic "llvm.amdgcn.{NAME}"
    for NAME in rcp, rsq, sqrt
    requires T.bits >= 32
    = if T.bits == 32 then v_{NAME}_f32(a) else v_{NAME}_f64(a)
op amdgcn.class(a: T, classes: i32) -> i1 where T: float intrinsic "llvm.amdgcn.class"
    requires T.bits >= 32
    = if T.bits == 32 then v_cmp_class_f32(a, classes) else v_cmp_class_f64(a, classes)
op amdgcn.ldexp(a: T, exponent: i32) -> T where T: float intrinsic "llvm.amdgcn.ldexp"
    requires T.bits >= 32
    = if T.bits == 32 then v_ldexp_f32(a, exponent) else v_ldexp_f64(a, exponent)
op amdgcn.NAME(a: T, b: T, c: T) -> T intrinsic "llvm.amdgcn.{NAME}"
    for (NAME, T, INSTRUCTION) in (alignbit, i32, v_alignbit_b32), (perm, i32, v_perm_b32), (fmed3, f32, v_med3_f32)
    = INSTRUCTION(a, b, c)
fn byte_product(a, b, low) = zero_extend(a[low..low + 8], i33) * zero_extend(b[low..low + 8], i33)
op amdgcn.udot4(a: i32, b: i32, addend: i32, clamp: i1) -> i32 intrinsic "llvm.amdgcn.udot4"
    let exact = byte_product(a, b, 0) + byte_product(a, b, 8) + byte_product(a, b, 16) + byte_product(a, b, 24)
        + wide33(addend)
    = if clamp && exact[32] then -1 else exact[0..32]

// semantics/definitions/gcn/nodes.tl
op amdgcn.NAME(a: f32) -> f32 intrinsic INTRINSIC
    for (NAME, INTRINSIC, INSTRUCTION) in (exp2, "llvm.amdgcn.exp2", v_exp_f32), (log, "llvm.amdgcn.log", v_log_f32),
        (sin, "llvm.amdgcn.sin", v_sin_f32), (cos, "llvm.amdgcn.cos", v_cos_f32),
        (rcp_legacy, "llvm.amdgcn.rcp.legacy", v_rcp_legacy_f32),
        (rsq_legacy, "llvm.amdgcn.rsq.legacy", v_rsq_legacy_f32)
    = INSTRUCTION(a)
op amdgcn.NAME(a: T) -> T where T: float intrinsic INTRINSIC
    for (NAME, INTRINSIC) in (fract, "llvm.amdgcn.fract"), (rsq_clamp, "llvm.amdgcn.rsq.clamp")
    requires T.bits >= 32
    = if T.bits == 32 then v_{NAME}_f32(a) else v_{NAME}_f64(a)
op amdgcn.frexp_mant(a: T) -> T where T: float intrinsic "llvm.amdgcn.frexp.mant"
    requires T.bits >= 32
    = with_any_nan(if is_inf(a) && any(i1) then nan else normalised(input(a)), a, a, a)
op amdgcn.frexp_exp(a: T) -> i32 where T: float intrinsic "llvm.amdgcn.frexp.exp"
    requires T.bits >= 32
    = if T.bits == 32 then v_frexp_exp_i32_f32(a) else v_frexp_exp_i32_f64(a)
op amdgcn.fmul_legacy(a: f32, b: f32) -> f32 intrinsic "llvm.amdgcn.fmul.legacy" = v_mul_legacy_f32(a, b)
op amdgcn.fmad_ftz(a: f32, b: f32, c: f32) -> f32 intrinsic "llvm.amdgcn.fmad.ftz" = v_mad_f32(a, b, c)
op amdgcn.trig_preop(x: f64, segment: i32) -> f64 intrinsic "llvm.amdgcn.trig.preop" = v_trig_preop_f64(x, segment)
op amdgcn.alignbyte(a: i32, b: i32, amount: i32) -> i32 intrinsic "llvm.amdgcn.alignbyte"
    = v_alignbyte_b32(a, b, amount)
fn div_scaled(numerator: T, denominator, scales_numerator) =
    let x = if scales_numerator then numerator else denominator
    if T.bits == 32 then v_div_scale_f32(x, denominator, numerator) else v_div_scale_f64(x, denominator, numerator)
op amdgcn.NAME(numerator: T, denominator: T, scales_numerator: i1) -> R where T: float
    for (NAME, R, RESULT) in (div_scale, T, value), (div_scale_flag, i1, flag)
    requires T.bits >= 32
    let (value, flag) = div_scaled(numerator, denominator, scales_numerator)
    = RESULT
op amdgcn.div_fmas(a: T, b: T, c: T, was_scaled: i1) -> T where T: float intrinsic "llvm.amdgcn.div.fmas"
    requires T.bits >= 32
    = if T.bits == 32 then v_div_fmas_f32(a, b, c, was_scaled) else v_div_fmas_f64(a, b, c, was_scaled)
op amdgcn.div_fixup(q: T, denominator: T, numerator: T) -> T where T: float intrinsic "llvm.amdgcn.div.fixup"
    requires T.bits >= 32
    = if T.bits == 32 then v_div_fixup_f32(q, denominator, numerator) else v_div_fixup_f64(q, denominator, numerator)
op r600.recipsqrt_ieee(a: f32) -> f32 intrinsic "llvm.r600.recipsqrt.ieee" = v_rsq_f32(a)
op r600.recipsqrt_clamped(a: f32) -> f32 intrinsic "llvm.r600.recipsqrt.clamped" = v_rsq_clamp_f32(a)
op amdgpu.lrp(a: f32, b: f32, c: f32) -> f32 intrinsic "llvm.AMDGPU.lrp"
    let first = input(input(a) * input(b))
    let second = input(input(1.0 - input(a)) * input(c))
    = result(first + second, a, b, c)
op amdgpu.saturate(a: T) -> T where T: float
    = if input(a) > 1.0 then 1.0 else if input(a) > 0.0 then input(a) else 0.0
op amdgpu.clamp(a: f32, low: f32, high: f32) -> f32 intrinsic "llvm.AMDGPU.clamp"
    let raised = unless_nan(input(a), input(low), greater(input(a), input(low)))
    = result(unless_nan(raised, input(high), lesser(raised, input(high))), a, low, high)
op amdgpu.scaled(a: T, factor: T) -> T where T: float
    let product = result(input(a) * input(factor), a, factor, factor)
    poison if is_nan(input(a) * input(factor))
    = if is_zero(product) && any(i1) then -product else product
op amdgpu.iabs(a: i32) -> i32 intrinsic "llvm.AMDGPU.abs" = absolute(a)
op amdgpu.bfi(choose_a: i32, a: i32, b: i32) -> i32 intrinsic "llvm.AMDGPU.bfi" = v_bfi_b32(choose_a, a, b)
op amdgpu.bfm(width: i32, offset: i32) -> i32 intrinsic "llvm.AMDGPU.bfm" = v_bfm_b32(width, offset)
op amdgpu.mad_{S}24(a: i32, b: i32, c: i32) -> i32 intrinsic "llvm.AMDGPU.{S}mad24" for S in u, i
    = v_mad_{S}32_{S}24(a, b, c)
op amdgpu.cvt_f32_ubyte{N}(a: i32) -> f32 intrinsic "llvm.AMDGPU.cvt.f32.ubyte{N}" for N in 0, 1, 2, 3
    = v_cvt_f32_ubyte{N}(a)

// semantics/definitions/r600/alu.tl
inst as_word(truth: mask) -> b32 on r600 as view = if truth then -1 else 0
inst as_mask(word: b32) -> mask on r600 as view
    undefined if word != 0 && word != -1
    = word[0]
inst MOV(a: b32) -> b32 on r600 as alu = a
inst NOT_INT(a: b32) -> b32 on r600 as alu = ~a
inst BFREV_INT(a: b32) -> b32 on r600 as alu = reverse(a, 1)
inst BCNT_INT(a: b32) -> b32 on r600 as alu = popcount(a)
inst NAME(a: b32) -> b32 on r600 as alu
    for (NAME, COUNT) in (FFBH_UINT, leading_zeros), (FFBL_INT, trailing_zeros)
    = if a == 0 then any(i32) else COUNT(a)
inst {NAME}_INT(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, OP) in (AND, &), (OR, |), (XOR, ^), (ADD, +), (SUB, -), (MULLO, *)
    = a OP b
inst NAME(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, TWIN) in (MULHI, v_mul_hi_u32), (MULHI_INT, v_mul_hi_i32), (MUL_UINT24, v_mul_u32_u24),
                        (BFM_INT, v_bfm_b32),
                        (MIN_INT, v_min_i32), (MAX_INT, v_max_i32), (MIN_UINT, v_min_u32), (MAX_UINT, v_max_u32)
    = TWIN(a, b)
inst NAME(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, WRAPS) in (ADDC_UINT, add_wraps_u), (SUBB_UINT, sub_wraps_u)
    = zero_extend(WRAPS(a, b), i32)
inst NAME(a: b32, amount: b32) -> b32 on r600 as alu
    for (NAME, SHIFT) in (LSHL, <<), (LSHR, >>u), (ASHR, >>s)
    = if amount <u 32 then a SHIFT amount else any(i32)
inst NAME(a: b32, b: b32, c: b32) -> b32 on r600 as alu
    for (NAME, TWIN) in (BFE_UINT, v_bfe_u32), (BFE_INT, v_bfe_i32), (BFI_INT, v_bfi_b32),
                        (BIT_ALIGN_INT, v_alignbit_b32)
    = TWIN(a, b, c)
inst SET{NAME}(a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, TEST) in (E_INT, ==), (NE_INT, !=), (GT_INT, >s), (GE_INT, >=s), (GT_UINT, >u), (GE_UINT, >=u)
    = if a TEST b then -1 else 0
inst CND{NAME}_INT(test: b32, a: b32, b: b32) -> b32 on r600 as alu
    for (NAME, TEST) in (E, ==), (GT, >s), (GE, >=s)
    = if test TEST 0 then a else b
fn r600_result(r, a, b, c)
    assumes "R600 rounds to nearest, flushes denormal operands and rounded results with their sign, and gives quiet NaNs"
    = with_quiet_nan(flush(r), a, b, c)
inst NAME(a: f32, b: f32) -> f32 on r600 as alu
    for (NAME, OP) in (ADD, +), (MUL_IEEE, *)
    = r600_result(flush(a) OP flush(b), a, b, b)
inst FMA(a: f32, b: f32, c: f32) -> f32 on r600 as alu = r600_result(fused(flush(a), flush(b), flush(c)), a, b, c)
inst NAME(a: f32) -> f32 on r600 as alu
    for (NAME, ROUNDING) in (TRUNC, toward_zero), (FLOOR, down), (CEIL, up), (RNDNE, nearest)
    assumes "R600's roundings to an integer keep the sign of a zero result"
    = with_any_nan(integral[ROUNDING](flush(a)), a, a, a)
inst SET{NAME}_DX10(a: f32, b: f32) -> b32 on r600 as alu
    for (NAME, TEST) in (E, ==), (NE, !=), (GT, >), (GE, >=)
    assumes "R600's comparisons flush denormals"
    = if flush(a) TEST flush(b) then -1 else 0
inst NAME(a: b32) -> f32 on r600 as alu
    for (NAME, FROM) in (INT_TO_FLT, from_signed), (UINT_TO_FLT, from_unsigned)
    assumes "R600 converts integers to the nearest float"
    = FROM(a, f32)
inst NAME(a: f32) -> b32 on r600 as alu
    for (NAME, TO, LEAST, END) in (FLT_TO_INT, to_signed, 0x1p31, 0x1p31), (FLT_TO_UINT, to_unsigned, 0.0, 0x1p32)
    = if integral(a) == a && -LEAST <= a && a < END then TO(a, i32) else any(i32)
inst NAME(a: f32) -> f32 on r600 as alu
    for (NAME, FUNCTION) in (RECIP_IEEE, rcp), (RECIPSQRT_IEEE, rsq), (SQRT_IEEE, sqrt)
    assumes "{NAME} is within 1 ulp"
    = flush({FUNCTION}_f32(flush(a)))
inst RECIPSQRT_CLAMPED(a: f32) -> f32 on r600 as alu = finite_or(RECIPSQRT_IEEE(a), (0x1.fffffep127: f32))

// semantics/definitions/r600/memory.tl
inst indexed_load(memory: private, index: b32) -> b32 on r600 as indexed("MOV")
    undefined if index >=u 1 << 30
    = read(memory, index << 2, i32)
inst indexed_store(memory: private, value: b32, index: b32) -> private on r600 as indexed("MOV")
    undefined if index >=u 1 << 30
    = write(memory, index << 2, value)
inst VTX_READ_{N}(memory: global32, address: b32) -> b32 on r600 as fetch for (N, T) in (8, i8), (16, i16), (32, i32)
    assumes "an R600 fetch sees the work-item's earlier stores"
    undefined if is_unaligned(address, T)
    = zero_extend(read(memory, address, T), i32)
inst STORE_RAW(memory: global32, value: b32, index: b32) -> global32 on r600 as rat
    undefined if index >=u 1 << 30
    = write(memory, index << 2, value)
inst MSKOR_{T}(memory: global32, value: b32, field: b32, index: b32) -> global32 on r600 as rat("MSKOR")
    for (T, ONES, POSITIONS) in (i8, 0xff, 0x18), (i16, 0xffff, 0x10)
    let position = trailing_zeros(field) & POSITIONS
    undefined if index >=u 1 << 30 || field != ONES << position || value & ~field != 0
    = write(memory, index << 2 | position >>u 3, (value >>u position)[0..T.bits])

// semantics/definitions/ptx/integer.tl
inst ptx.{NAME}_s{N}(a: b{N}, b: b{N}) -> b{N} as ptx
    for N in 32, 64 for (NAME, OP) in (add, +), (sub, -), (mul_lo, *)
    = a OP b
inst ptx.{NAME}_sat_s32(a: b32, b: b32) -> b32 as ptx for (NAME, OP) in (add, +), (sub, -)
    let exact = sign_extend(a, i33) OP sign_extend(b, i33)
    = if exact >s 0x7fff_ffff then 0x7fff_ffff else if exact <s -0x8000_0000 then 0x8000_0000 else exact[0..32]
inst ptx.neg_s{N}(a: b{N}) -> b{N} as ptx for N in 32, 64 = -a
inst ptx.abs_s{N}(a: b{N}) -> b{N} as ptx for N in 32, 64 = absolute(a)
inst ptx.mad_lo_s{N}(a: b{N}, b: b{N}, c: b{N}) -> b{N} as ptx for N in 32, 64 = a * b + c
inst ptx.mul_hi_{S}{N}(a: b{N}, b: b{N}) -> b{N} as ptx for S in u, s for N in 32, 64
    = full_product_{S}(a, b)[N..2 * N]
inst ptx.mul_wide_{S}{N}(a: b{N}, b: b{N}) -> R as ptx for S in u, s for (N, R) in (16, b32), (32, b64)
    = full_product_{S}(a, b)
inst ptx.mad_wide_{S}32(a: b32, b: b32, c: b64) -> b64 as ptx for S in u, s = full_product_{S}(a, b) + c
inst ptx.mul24_{PART}_{S}32(a: b32, b: b32) -> b32 as ptx for (PART, LOW) in (lo, 0), (hi, 16) for S in u, s
    = full_product_{S}(a[0..24], b[0..24])[LOW..LOW + 32]
inst ptx.sad_{S}{N}(a: b{N}, b: b{N}, c: b{N}) -> b{N} as ptx for (S, LESS) in (u, <u), (s, <s) for N in 32, 64
    = c + (if a LESS b then b - a else a - b)
inst ptx.{NAME}_u{N}(a: b{N}, b: b{N}) -> b{N} as ptx for (NAME, OP) in (div, /u), (rem, %u) for N in 32, 64
    = if b == 0 then any(b{N}) else a OP b
inst ptx.div_s{N}(a: b{N}, b: b{N}) -> b{N} as ptx for N in 32, 64
    let size = absolute(a) /u absolute(b)
    = if b == 0 || b == -1 && a == least_signed(a) then any(b{N}) else if (a <s 0) != (b <s 0) then -size else size
inst ptx.rem_s{N}(a: b{N}, b: b{N}) -> b{N} as ptx for N in 32, 64 = if a <s 0 || b <=s 0 then any(b{N}) else a %u b
inst ptx.{NAME}{N}(a: b{N}, b: b{N}) -> b{N} as ptx
    for (NAME, WINS) in (min_u, <u), (max_u, >u), (min_s, <s), (max_s, >s) for N in 32, 64
    = if a WINS b then a else b
inst ptx.setp_{P}{N}(a: b{N}, b: b{N}) -> mask as ptx
    for (P, TEST) in (eq_b, ==), (ne_b, !=), (lt_u, <u), (le_u, <=u), (gt_u, >u), (ge_u, >=u),
                     (lt_s, <s), (le_s, <=s), (gt_s, >s), (ge_s, >=s)
    for N in 32, 64
    = a TEST b
inst ptx.selp_b{N}(a: b{N}, b: b{N}, choose_a: mask) -> b{N} as ptx for N in 16, 32, 64 = if choose_a then a else b

// semantics/definitions/ptx/bits.tl
inst ptx.{NAME}_{SUFFIX}(a: T, b: T) -> T as ptx
    for (NAME, OP) in (and, &), (or, |), (xor, ^) for (SUFFIX, T) in (pred, mask), (b16, b16), (b32, b32), (b64, b64)
    = a OP b
inst ptx.not_{SUFFIX}(a: T) -> T as ptx for (SUFFIX, T) in (pred, mask), (b32, b32), (b64, b64) = ~a
inst ptx.{NAME}{N}(a: b{N}, amount: b32) -> b{N} as ptx
    for (NAME, SHIFT) in (shl_b, <<), (shr_u, >>u), (shr_s, >>s) for N in 32, 64
    = a SHIFT zero_extend(amount, b{N})
fn funnel_wrap(amount) = zero_extend(amount & 31, i64)
fn funnel_clamp(amount) = zero_extend(if amount >u 32 then 32 else amount, i64)
inst ptx.shf_{SIDE}_{MODE}_b32(low: b32, high: b32, amount: b32) -> b32 as ptx
    for (SIDE, SHIFT, HALF) in (l, <<, hi), (r, >>u, lo) for MODE in wrap, clamp
    = (concat(high, low) SHIFT funnel_{MODE}(amount)).HALF
inst ptx.{NAME}_b{N}(a: b{N}) -> b32 as ptx for (NAME, COUNT) in (popc, popcount), (clz, leading_zeros) for N in 32, 64
    = COUNT(a)[0..32]
inst ptx.brev_b{N}(a: b{N}) -> b{N} as ptx for N in 32, 64 = reverse(a, 1)
inst ptx.bfind_{FORM}{S}{N}(a: b{N}) -> b32 as ptx
    for (FORM, IS_AMOUNT) in ("", false), ("shiftamt_", true) for (S, IS_SIGNED) in (u, false), (s, true)
    for N in 32, 64
    let searched = if IS_SIGNED && a <s 0 then ~a else a
    let amount = leading_zeros(searched)[0..32]
    = if searched == 0 then -1 else if IS_AMOUNT then amount else N - 1 - amount
fn low_byte(x, T) = zero_extend(x[0..8], T)
inst ptx.bfe_u{N}(a: b{N}, position: b32, length: b32) -> b{N} as ptx for N in 32, 64
    = (a >>u low_byte(position, b{N})) & low_mask(low_byte(length, b{N}))
inst ptx.bfe_s{N}(a: b{N}, position: b32, length: b32) -> b{N} as ptx for N in 32, 64
    let (first, count) = (low_byte(position, b{N}), low_byte(length, b{N}))
    let fill = if count != 0 && (a >>s (first + count - 1))[0] then ~low_mask(count) else 0
    = (a >>s first) & low_mask(count) | fill
inst ptx.bfi_b{N}(field: b{N}, into: b{N}, position: b32, length: b32) -> b{N} as ptx for N in 32, 64
    let place = low_mask(low_byte(length, b{N})) << low_byte(position, b{N})
    = into & ~place | (field << low_byte(position, b{N})) & place
fn prmt_byte(bytes, selector) =
    let byte = (bytes >>u (zero_extend(selector[0..3], i64) << 3))[0..8]
    if selector[3] then byte >>s 7 else byte
fn permuted(low, high, selectors) =
    let bytes = concat(high, low)
    concat(concat(prmt_byte(bytes, selectors[12..16]), prmt_byte(bytes, selectors[8..12])),
           concat(prmt_byte(bytes, selectors[4..8]), prmt_byte(bytes, selectors[0..4])))
inst ptx.prmt_b32(low: b32, high: b32, selectors: b32) -> b32 as ptx = permuted(low, high, selectors)
inst ptx.prmt_b32_{MODE}(low: b32, high: b32, row: b32) -> b32 as ptx
    for (MODE, ROWS) in (f4e, 0x6543_5432_4321_3210), (b4e, 0x0123_7012_6701_5670), (rc8, 0x3333_2222_1111_0000),
                        (ecl, 0x3333_3222_3211_3210), (ecr, 0x3210_2210_1110_0000), (rc16, 0x3232_1010_3232_1010)
    = permuted(low, high, (ROWS: i64) >>u (zero_extend(row[0..2], i64) << 4))
inst ptx.mov_{SUFFIX}(a: T) -> T as ptx
    for (SUFFIX, T) in (pred, mask), (b16, b16), (b32, b32), (b64, b64), (b128, b128)
    = a
inst ptx.pack_{WHOLE}(low: HALF, high: HALF) -> WHOLE as ptx_pack("mov.{WHOLE}")
    for (HALF, WHOLE) in (b16, b32), (b32, b64), (b64, b128)
    = concat(high, low)
inst ptx.unpack_{WHOLE}(a: WHOLE) -> (HALF, HALF) as ptx("mov.{WHOLE}")
    for (HALF, WHOLE) in (b16, b32), (b32, b64), (b64, b128)
    = (a[0..HALF.bits], a[HALF.bits..WHOLE.bits])

// semantics/definitions/ptx/float.tl
fn unspecified_nan(r: T)
    assumes "a NaN that PTX arithmetic gives is quiet"
    = with_nan(r, float(bits(any(T)) | bits((nan: T)), T))
fn kept(x) = x
fn ftz(x) assumes "PTX's .ftz flushes a result after rounding it" = flush(x)
fn unit_clamped(x: T) = if x > 1.0 then 1.0 else if x > 0.0 || is_zero(x) && any(i1) then x else 0.0
fn rounded_{NAME}_{R}(a, b) = FUNCTION[ROUNDING](a, SIGN(b))
    for (NAME, FUNCTION, SIGN) in (add, sum, kept), (mul, product, kept), (div, quotient, kept)
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
fn rounded_sub_{R}(a, b) for R in rn, rz, rm, rp = rounded_add_{R}(a, -b)
inst ptx.{NAME}_{R}_{FORM}(a: T, b: T) -> T as ptx
    for NAME in add, sub, mul, div for R in rn, rz, rm, rp
    for (FORM, T, FLUSH) in (f32, f32, kept), (ftz_f32, f32, ftz), (f64, f64, kept)
    = unspecified_nan(FLUSH(rounded_{NAME}_{R}(FLUSH(a), FLUSH(b))))
inst ptx.{NAME}_{R}_{FORM}(a: f32, b: f32) -> f32 as ptx
    for NAME in add, sub, mul for R in rn, rz, rm, rp for (FORM, FLUSH) in (sat_f32, kept), (ftz_sat_f32, ftz)
    = unit_clamped(FLUSH(rounded_{NAME}_{R}(FLUSH(a), FLUSH(b))))
inst ptx.fma_{R}_{FORM}(a: T, b: T, c: T) -> T as ptx
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    for (FORM, T, FLUSH, FINISH) in (f32, f32, kept, unspecified_nan), (ftz_f32, f32, ftz, unspecified_nan),
        (sat_f32, f32, kept, unit_clamped), (ftz_sat_f32, f32, ftz, unit_clamped), (f64, f64, kept, unspecified_nan)
    = FINISH(FLUSH(fused[ROUNDING](FLUSH(a), FLUSH(b), FLUSH(c))))
fn rounded_rcp_{R}(a: T) for R in rn, rz, rm, rp = rounded_div_{R}((1.0: T), a)
fn rounded_sqrt_{R}(a) for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    = square_root[ROUNDING](a)
inst ptx.{NAME}_{R}_{FORM}(a: T) -> T as ptx
    for NAME in rcp, sqrt for R in rn, rz, rm, rp
    for (FORM, T, FLUSH) in (f32, f32, kept), (ftz_f32, f32, ftz), (f64, f64, kept)
    = unspecified_nan(FLUSH(rounded_{NAME}_{R}(FLUSH(a))))
fn {NAME}_skipping_nan(a, b) for (NAME, PICK) in (min, lesser), (max, greater) = unless_nan(a, b, PICK(a, b))
fn {NAME}_passing_nan(a, b) for (NAME, PICK) in (min, lesser), (max, greater)
    = if compare_uno(a, b) then nan else PICK(a, b)
inst ptx.{NAME}_{FORM}(a: T, b: T) -> T on FEATURE as ptx
    for NAME in min, max
    for (FORM, T, FLUSH, NANS, FEATURE) in (f32, f32, kept, skipping, nvptx), (ftz_f32, f32, ftz, skipping, nvptx),
        (NaN_f32, f32, kept, passing, sm80), (ftz_NaN_f32, f32, ftz, passing, sm80), (f64, f64, kept, skipping, nvptx)
    = unspecified_nan({NAME}_{NANS}_nan(FLUSH(a), FLUSH(b)))
inst ptx.neg_{T}(a: T) -> T as ptx for T in f32, f64 = with_nan(-a, any(T))
inst ptx.abs_f32(a: f32) -> f32 as ptx = with_nan(magnitude(a), any(f32))
inst ptx.abs_f64(a: f64) -> f64 as ptx = if is_nan(a) && any(i1) then a else magnitude(a)
inst ptx.copysign_{T}(sign: T, a: T) -> T as ptx for T in f32, f64 = copy_sign(a, sign)
inst ptx.testp_{TEST}_{T}(a: T) -> mask as ptx
    for (TEST, CLASSES) in (finite, 0x1f8), (infinite, 0x204), (number, 0x3fc), (notanumber, 3), (normal, 0x168),
                           (subnormal, 0x90)
    for T in f32, f64
    = float_class(a) & CLASSES != 0
inst ptx.setp_{NAME}_{FORM}(a: T, b: T) -> mask on FEATURE as ptx
    for (NAME, P) in (eq, oeq), (ne, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (num, ord),
                     (equ, ueq), (neu, une), (ltu, ult), (leu, ule), (gtu, ugt), (geu, uge), (nan, uno)
    for (FORM, T, FLUSH, FEATURE) in (f32, f32, kept, nvptx), (ftz_f32, f32, flush, nvptx), (f64, f64, kept, nvptx),
                                     (f16, f16, kept, nvptx), (bf16, bf16, kept, sm90)
    = compare_{P}(FLUSH(a), FLUSH(b))

// semantics/definitions/ptx/half.tl
fn low_lane(packed, T) = float(packed[0..16], T)
fn high_lane(packed, T) = float(packed[16..32], T)
fn lanes(low, high) = concat(bits(high), bits(low))
inst ptx.{NAME}_rn_{FORM}(a: T, b: T) -> T on FEATURE as ptx
    for NAME in add, sub, mul
    for (FORM, T, FLUSH, FINISH, FEATURE) in (f16, f16, kept, unspecified_nan, nvptx),
        (ftz_f16, f16, ftz, unspecified_nan, nvptx), (sat_f16, f16, kept, unit_clamped, nvptx),
        (bf16, bf16, kept, unspecified_nan, sm90)
    = FINISH(FLUSH(rounded_{NAME}_rn(FLUSH(a), FLUSH(b))))
inst ptx.fma_rn_{FORM}(a: T, b: T, c: T) -> T on FEATURE as ptx
    for (FORM, T, FLUSH, FINISH, FEATURE) in (f16, f16, kept, unspecified_nan, nvptx),
        (ftz_f16, f16, ftz, unspecified_nan, nvptx), (sat_f16, f16, kept, unit_clamped, nvptx),
        (ftz_sat_f16, f16, ftz, unit_clamped, nvptx), (bf16, bf16, kept, unspecified_nan, sm80)
    = FINISH(FLUSH(fused(FLUSH(a), FLUSH(b), FLUSH(c))))
inst ptx.{NAME}_{FORM}{T}(a: T, b: T) -> T on sm80 as ptx
    for NAME in min, max for (FORM, NANS) in ("", skipping), ("NaN_", passing) for T in f16, bf16
    = unspecified_nan({NAME}_{NANS}_nan(a, b))
inst ptx.{NAME}_{T}x2(a: b32, b: b32) -> b32 on FEATURE as ptx
    for (NAME, T, FEATURE) in (add_rn, f16, nvptx), (sub_rn, f16, nvptx), (mul_rn, f16, nvptx),
        (add_rn, bf16, sm90), (sub_rn, bf16, sm90), (mul_rn, bf16, sm90),
        (min, f16, sm80), (max, f16, sm80), (min, bf16, sm80), (max, bf16, sm80)
    = lanes(ptx.{NAME}_{T}(low_lane(a, T), low_lane(b, T)), ptx.{NAME}_{T}(high_lane(a, T), high_lane(b, T)))
inst ptx.fma_rn_{T}x2(a: b32, b: b32, c: b32) -> b32 on FEATURE as ptx for (T, FEATURE) in (f16, nvptx), (bf16, sm80)
    = lanes(ptx.fma_rn_{T}(low_lane(a, T), low_lane(b, T), low_lane(c, T)),
            ptx.fma_rn_{T}(high_lane(a, T), high_lane(b, T), high_lane(c, T)))
inst ptx.setp_{NAME}_{FORM}(a: b32, b: b32) -> (mask, mask) on FEATURE as ptx
    for (NAME, P) in (eq, oeq), (ne, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (num, ord),
                     (equ, ueq), (neu, une), (ltu, ult), (leu, ule), (gtu, ugt), (geu, uge), (nan, uno)
    for (FORM, T, FLUSH, FEATURE) in (f16x2, f16, kept, nvptx), (ftz_f16x2, f16, flush, nvptx),
                                     (bf16x2, bf16, kept, sm90)
    = (compare_{P}(FLUSH(low_lane(a, T)), FLUSH(low_lane(b, T))),
       compare_{P}(FLUSH(high_lane(a, T)), FLUSH(high_lane(b, T))))

// semantics/definitions/ptx/conversion.tl
inst ptx.cvt_{S}{N}_{S}{M}(a: A) -> b{N} as ptx
    for (S, EXTEND) in (u, zero_extend), (s, sign_extend)
    for (N, M, A) in (32, 8, b32), (32, 16, b32), (64, 8, b32), (64, 16, b32), (64, 32, b32)
    = EXTEND(a[0..M], b{N})
inst ptx.cvt_u32_u64(a: b64) -> b32 as ptx = a.lo
inst ptx.widen(a: b16) -> b32 as ptx("cvt.u32.u16") = zero_extend(a, i32)
inst ptx.narrow(a: b32) -> b16 as ptx("cvt.u16.u32") = a[0..16]
inst ptx.cvt_sat_{TO}_s32(a: b32) -> b32 as ptx
    for (TO, DEPTH, GREATEST) in (s8, 0x80, 0x7f), (u8, 0, 0xff), (s16, 0x8000, 0x7fff), (u16, 0, 0xffff)
    = if a <s -DEPTH then -DEPTH else if a >s GREATEST then GREATEST else a
fn saturating_{S}(x: T, N) for (S, CONVERT) in (u, to_unsigned), (s, to_signed)
    = if is_nan(x) && (T.bits == 64 || N.bits == 64) then least_signed((0: N)) else CONVERT(x, N)
fn integral_{R}(x) for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up) = integral[ROUNDING](x)
inst ptx.cvt_{R}i_{FORM}{S}{N}_{T}(a: T) -> b{N} on FEATURE as ptx
    for R in rn, rz, rm, rp for S in u, s for N in 32, 64
    for (FORM, T, FLUSH, FEATURE) in ("", f32, kept, nvptx), ("ftz_", f32, flush, nvptx), ("", f64, kept, nvptx),
                                     ("", f16, kept, nvptx), ("", bf16, kept, sm90)
    = saturating_{S}(integral_{R}(FLUSH(a)), b{N})
inst ptx.cvt_{R}_{T}_{S}{N}(a: b{N}) -> T on FEATURE as ptx
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    for (S, CONVERT) in (u, from_unsigned), (s, from_signed) for N in 32, 64
    for (T, FEATURE) in (f16, nvptx), (f32, nvptx), (f64, nvptx), (bf16, sm90)
    = CONVERT[ROUNDING](a, T)
inst ptx.cvt_{R}i_{FORM}{T}_{T}(a: T) -> T on FEATURE as ptx
    for R in rn, rz, rm, rp
    for (FORM, T, FLUSH, FEATURE) in ("", f32, kept, nvptx), ("ftz_", f32, flush, nvptx), ("", f64, kept, nvptx),
                                     ("", f16, kept, nvptx), ("", bf16, kept, sm90)
    = unspecified_nan(integral_{R}(FLUSH(a)))
inst ptx.cvt_{FORM}sat_{T}_{T}(a: T) -> T as ptx
    for (FORM, T, FLUSH) in ("", f32, kept), ("ftz_", f32, flush), ("", f64, kept)
    = unit_clamped(FLUSH(a))
inst ptx.cvt_{FORM}{TO}_{FROM}(a: FROM) -> TO on FEATURE as ptx
    for (FORM, TO, FROM, FLUSH, FEATURE) in ("", f32, f16, kept, nvptx), ("", f64, f16, kept, nvptx),
        ("", f64, f32, kept, nvptx), ("ftz_", f64, f32, flush, nvptx), ("", f64, bf16, kept, sm90)
    = unspecified_nan(convert(FLUSH(a), TO))
inst ptx.cvt_{R}_{FORM}{TO}_{FROM}(a: FROM) -> TO on FEATURE as ptx
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    for (FORM, TO, FROM, BEFORE, AFTER, FEATURE) in ("", f32, f64, kept, kept, nvptx),
        ("ftz_", f32, f64, kept, ftz, nvptx), ("", f16, f32, kept, kept, nvptx), ("ftz_", f16, f32, flush, kept, nvptx),
        ("", f16, f64, kept, kept, nvptx), ("", bf16, f64, kept, kept, sm90)
    = unspecified_nan(AFTER(convert[ROUNDING](BEFORE(a), TO)))
inst ptx.cvt_{R}_bf16_f32(a: f32) -> bf16 on sm80 as ptx for (R, ROUNDING) in (rn, nearest), (rz, toward_zero)
    = unspecified_nan(convert[ROUNDING](a, bf16))
inst ptx.cvt_{R}_{T}x2_f32(high: f32, low: f32) -> b32 on sm80 as ptx for R in rn, rz for T in f16, bf16
    = lanes(ptx.cvt_{R}_{T}_f32(low), ptx.cvt_{R}_{T}_f32(high))

// semantics/definitions/ptx/approximate.tl
fn is_same_or_nan(r, exact) = r is exact || is_nan(exact) && is_quiet_nan(r)
fn distance(r: f32, real: f64) = magnitude(convert(r, f64) - real)
fn single_ulp(real: f64) =
    let field = bits(real)[52..63]
    float(concat(concat((0: i1), (if field <u 897 then 897 else field) - 23), (0: i52)), f64)
fn is_within_ulps(r: f32, real: f64, ulps) =
    let error = single_ulp(real) * ulps * 1.0001
    sign_bit(r) == sign_bit(real) && (distance(r, real) <= error || is_inf(r) && magnitude(real) + error >= 0x1p128)
opaque approximate_rcp_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = 1.0 / x
    ensures is_same_or_nan(r, exact) || within_ulp(r, 1 / x, 1)
opaque approximate_sqrt_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = square_root(x)
    ensures let real = square_root(convert(x, f64))
        is_same_or_nan(r, exact) || is_ordinary(x) && distance(r, real) <= real * 0x1.0001p-23
opaque approximate_rsqrt_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = reciprocal_root(x)
    ensures let real = 1.0 / square_root(convert(x, f64))
        is_same_or_nan(r, exact) || is_ordinary(x) && distance(r, real) <= real * 1.0718 * 0x1p-23
opaque approximate_ex2_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness ideal = convert(ideal_exp2(convert(x, f64)), f32)
    ensures let steps = absolute(bits(r) - bits(ideal))
        is_same_or_nan(r, ideal)
        || is_ordinary(x) && !is_nan(r) && (steps <=u 2 || steps <=u 4 && is_within_ulps(r, convert(ideal, f64), 2.0))
opaque approximate_lg2_{FORM}(x: f32) -> r: f32 for FORM in f32, ftz_f32
    witness ideal = convert(ideal_log2(convert(x, f64)), f32)
    ensures let real = ideal_log2(convert(x, f64))
        let unit = if x > 0.5 && x < 2.0 then 1.0 else magnitude(real)
        is_same_or_nan(r, ideal) || is_ordinary(x) && distance(r, real) <= unit * 0x1.001p-22
opaque approximate_{NAME}_{FORM}(x: f32) -> r: f32
    for FORM in f32, ftz_f32 for (NAME, IS_ODD) in (sin, true), (cos, false)
    witness ideal = if is_zero(x) then (if IS_ODD then x else 1.0)
        else convert(ideal_{NAME}(convert(x, f64) * 0.15915494309189535), f32)
    ensures let real = ideal_{NAME}(convert(x, f64) * 0.15915494309189535)
        let error = if magnitude(x) <= 6.283185 then (0.7072: f64) * 0x1p-20 else (0.6156: f64) * 0x1p-14
        is_same_or_nan(r, ideal) || is_ordinary(x) && (magnitude(x) > 314.15925 || distance(r, real) <= error)
inst ptx.{NAME}_approx_{FORM}(a: f32) -> f32 as ptx
    for NAME in rcp, sqrt, rsqrt, ex2, lg2, sin, cos for (FORM, FLUSH) in (f32, kept), (ftz_f32, flush)
    assumes "{NAME}.approx meets the bound in the PTX manual"
    = FLUSH(approximate_{NAME}_{FORM}(FLUSH(a)))
fn is_near_quotient(r, a, b) =
    is_ordinary(a) && is_ordinary(b) && is_within_ulps(r, convert(a, f64) / convert(b, f64), 2.0)
opaque approximate_div_full_{FORM}(a: f32, b: f32) -> r: f32 for FORM in f32, ftz_f32
    witness exact = a / b
    ensures is_same_or_nan(r, exact) || is_near_quotient(r, a, b)
opaque approximate_div_approx_{FORM}(a: f32, b: f32) -> r: f32 for FORM in f32, ftz_f32
    witness ideal = if magnitude(b) > 0x1p126 then a * copy_sign((0.0: f32), b) else a / b
    ensures is_same_or_nan(r, ideal) || is_subnormal(b) || magnitude(b) <= 0x1p126 && is_near_quotient(r, a, b)
inst ptx.div_{KIND}_{FORM}(a: f32, b: f32) -> f32 as ptx
    for KIND in approx, full for (FORM, FLUSH) in (f32, kept), (ftz_f32, flush)
    assumes "div.{KIND} meets the bound in the PTX manual"
    = FLUSH(approximate_div_{KIND}_{FORM}(FLUSH(a), FLUSH(b)))
opaque gross_{NAME}(x: f64) -> r: f64 for (NAME, ARGUMENT) in (rcp, kept), (rsqrt, square_root)
    witness ideal = 1.0 / ARGUMENT(x)
    ensures true
fn upper_word_only(x: f64) = flush(float(bits(x) & ~0xffff_ffff, f64))
inst ptx.{NAME}_approx_ftz_f64(a: f64) -> f64 as ptx for NAME in rcp, rsqrt
    = upper_word_only(gross_{NAME}(upper_word_only(a)))

// semantics/definitions/ptx/memory.tl
opaque window_of_{S}() -> base: i64
    for (S, BASE) in (global, 0), (shared, 0x7f10_0000_0000), (const, 0x7f20_0000_0000), (local, 0x7f30_0000_0000)
    witness usual = BASE
    ensures true
opaque size_of_{S}_window() -> size: i64 for S in shared, const, local
    witness usual = 0x1_0000_0000
    ensures true
fn in_{S}(address) for S in global, shared, const, local = window_of_{S}() + address
fn in_generic(address) = address
fn is_in_{S}(address) for S in shared, const, local = address - window_of_{S}() <u size_of_{S}_window()
fn is_in_global(address) = !is_in_shared(address) && !is_in_const(address) && !is_in_local(address)
inst ptx.cvta_{S}_u64(address: b64) -> b64 as ptx for S in global, shared, const, local = in_{S}(address)
inst ptx.cvta_to_{S}_u64(address: b64) -> b64 as ptx for S in global, shared, const, local
    = if is_in_{S}(address) then address - window_of_{S}() else any(i64)
inst ptx.isspacep_{S}(address: b64) -> mask as ptx for S in global, shared, const, local = is_in_{S}(address)
fn in_nc(address) assumes "what ld.global.nc reads does not change while the kernel runs" = in_global(address)
fn in_ldu(address)
    assumes "what ldu reads does not change while the kernel runs, and is at one address for the whole warp"
    = in_global(address)
fn misaligned(address, bytes) = address & (bytes - 1) != 0
inst ptx.ld_{S}_{W}(memory: flat, base: b64, offset: imm) -> R as ptx_load("{LOAD}.{W}")
    for (S, LOAD) in (generic, "ld"), (global, "ld.global"), (shared, "ld.shared"), (const, "ld.const"),
                     (local, "ld.local"), (nc, "ld.global.nc"), (ldu, "ldu.global")
    for (W, T, R, EXTEND) in (u8, i8, b32, zero_extend), (s8, i8, b32, sign_extend), (u16, i16, b32, zero_extend),
        (s16, i16, b32, sign_extend), (b16, i16, b16, zero_extend), (b32, i32, b32, zero_extend),
        (b64, i64, b64, zero_extend)
    let address = in_{S}(displaced(base, offset))
    undefined if misaligned(address, T.bits /u 8)
    = EXTEND(read(memory, address, T), R)
inst ptx.ld_{S}_v2_{T}(memory: flat, base: b64, offset: imm) -> (T, T) as ptx_load("{LOAD}.v2.{T}")
    for (S, LOAD) in (generic, "ld"), (global, "ld.global"), (shared, "ld.shared"), (const, "ld.const"),
                     (local, "ld.local"), (nc, "ld.global.nc"), (ldu, "ldu.global")
    for (T, BOTH) in (b32, i64), (b64, i128)
    let address = in_{S}(displaced(base, offset))
    undefined if misaligned(address, BOTH.bits /u 8)
    let both = read(memory, address, BOTH)
    = (both[0..T.bits], both[T.bits..BOTH.bits])
inst ptx.ld_{S}_v4_b32(memory: flat, base: b64, offset: imm) -> (b32, b32, b32, b32) as ptx_load("{LOAD}.v4.b32")
    for (S, LOAD) in (generic, "ld"), (global, "ld.global"), (shared, "ld.shared"), (const, "ld.const"),
                     (local, "ld.local"), (nc, "ld.global.nc"), (ldu, "ldu.global")
    let address = in_{S}(displaced(base, offset))
    undefined if misaligned(address, 16)
    let all = read(memory, address, i128)
    = (all[0..32], all[32..64], all[64..96], all[96..128])
inst ptx.st_{S}_{W}(memory: flat, base: b64, offset: imm, value: R) -> flat as ptx_store("{STORE}.{W}")
    for (S, STORE) in (generic, "st"), (global, "st.global"), (shared, "st.shared"), (local, "st.local")
    for (W, T, R) in (u8, i8, b32), (u16, i16, b32), (b16, i16, b16), (b32, i32, b32), (b64, i64, b64)
    let address = in_{S}(displaced(base, offset))
    undefined if misaligned(address, T.bits /u 8)
    = write(memory, address, value[0..T.bits])
inst ptx.st_{S}_v2_{T}(memory: flat, base: b64, offset: imm, a: T, b: T) -> flat as ptx_store("{STORE}.v2.{T}")
    for (S, STORE) in (generic, "st"), (global, "st.global"), (shared, "st.shared"), (local, "st.local")
    for T in b32, b64
    let address = in_{S}(displaced(base, offset))
    undefined if misaligned(address, T.bits /u 4)
    = write(memory, address, concat(b, a))
inst ptx.st_{S}_v4_b32(memory: flat, base: b64, offset: imm, a: b32, b: b32, c: b32, d: b32) -> flat
    as ptx_store("{STORE}.v4.b32")
    for (S, STORE) in (generic, "st"), (global, "st.global"), (shared, "st.shared"), (local, "st.local")
    let address = in_{S}(displaced(base, offset))
    undefined if misaligned(address, 16)
    = write(memory, address, concat(concat(d, c), concat(b, a)))

// semantics/definitions/ptx/launch.tl
opaque special_{NAME}_{AXIS}() -> value: i32
    for (NAME, LEAST, MOST) in (tid, 0, 1023), (ntid, 1, 1024), (ctaid, 0, 0x7fff_fffe), (nctaid, 1, 0x7fff_ffff)
    for AXIS in x, y, z
    witness alone = LEAST
    ensures LEAST <=u value && value <=u MOST
inst ptx.{NAME}_{AXIS}() -> b32 as ptx_special for NAME in tid, ntid, ctaid, nctaid for AXIS in x, y, z
    = special_{NAME}_{AXIS}()
op nvvm.{NAME}_{AXIS}() -> i32 intrinsic "llvm.nvvm.read.ptx.sreg.{NAME}.{AXIS}"
    for NAME in tid, ntid, ctaid, nctaid for AXIS in x, y, z
    = special_{NAME}_{AXIS}()
opaque special_laneid() -> lane: i32
    witness first = 0
    ensures lane <u 32
inst ptx.laneid() -> b32 as ptx_special = special_laneid()
op nvvm.laneid() -> i32 intrinsic "llvm.nvvm.read.ptx.sreg.laneid" = special_laneid()
op nvvm.warpsize() -> i32 intrinsic "llvm.nvvm.read.ptx.sreg.warpsize" = 32
fn lanes_eq(own) = own
fn lanes_lt(own) = own - 1
fn lanes_le(own) = own | own - 1
fn lanes_ge(own) = -own
fn lanes_gt(own) = -own ^ own
inst ptx.lanemask_{P}() -> b32 as ptx_special("lanemask_{P}") for P in eq, lt, le, ge, gt
    = lanes_{P}(1 << special_laneid())
op nvvm.lanemask_{P}() -> i32 intrinsic "llvm.nvvm.read.ptx.sreg.lanemask.{P}" for P in eq, lt, le, ge, gt
    = ptx.lanemask_{P}()

// semantics/definitions/ptx/intrinsics.tl
op nvvm.{FROM}2{TO}_{MODE}(a: T) -> R intrinsic "llvm.nvvm.{FROM}2{TO}.{MODE}"
    for (FROM, T, CONVERT) in (i, i32, from_signed), (ui, i32, from_unsigned),
                              (ll, i64, from_signed), (ull, i64, from_unsigned)
    for (TO, R) in (f, f32), (d, f64)
    for (MODE, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    = CONVERT[ROUNDING](a, R)
fn llvm_nan(r, a, b, c) = with_any_nan(r, a, b, c)
fn llvm_unit_clamped(r, a, b, c) = unit_clamped(r)
op nvvm.{NAME}_{R}_{FORM}(a: T, b: T) -> T intrinsic "llvm.nvvm.{NAME}.{R}.{SUFFIX}"
    for NAME in add, mul, div for R in rn, rz, rm, rp
    for (FORM, SUFFIX, T, FLUSH) in (f32, "f", f32, kept), (ftz_f32, "ftz.f", f32, ftz), (f64, "d", f64, kept)
    = llvm_nan(FLUSH(rounded_{NAME}_{R}(FLUSH(a), FLUSH(b))), a, b, b)
op nvvm.add_{R}_{FORM}(a: f32, b: f32) -> f32 intrinsic "llvm.nvvm.add.{R}.{SUFFIX}"
    for R in rn, rz, rm, rp for (FORM, SUFFIX) in (sat_f32, "sat.f"), (ftz_sat_f32, "ftz.sat.f")
    = ptx.add_{R}_{FORM}(a, b)
op nvvm.fma_{R}_{FORM}(a: T, b: T, c: T) -> T intrinsic "llvm.nvvm.fma.{R}.{SUFFIX}"
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    for (FORM, SUFFIX, T, FLUSH, FINISH) in (f32, "f", f32, kept, nan), (ftz_f32, "ftz.f", f32, ftz, nan),
        (sat_f32, "sat.f", f32, kept, unit_clamped), (ftz_sat_f32, "ftz.sat.f", f32, ftz, unit_clamped),
        (f64, "d", f64, kept, nan)
    = llvm_{FINISH}(FLUSH(fused[ROUNDING](FLUSH(a), FLUSH(b), FLUSH(c))), a, b, c)
op nvvm.fma_rn_{FORM}(a: T, b: T, c: T) -> T intrinsic "llvm.nvvm.fma.rn.{SUFFIX}"
    for (FORM, SUFFIX, T, FLUSH, FINISH) in (f16, "f16", f16, kept, nan), (ftz_f16, "ftz.f16", f16, ftz, nan),
        (sat_f16, "sat.f16", f16, kept, unit_clamped), (ftz_sat_f16, "ftz.sat.f16", f16, ftz, unit_clamped),
        (bf16, "bf16", bf16, kept, nan)
    = llvm_{FINISH}(FLUSH(fused(FLUSH(a), FLUSH(b), FLUSH(c))), a, b, c)
op nvvm.{NAME}_{R}_{FORM}(a: T) -> T intrinsic "llvm.nvvm.{NAME}.{R}.{SUFFIX}"
    for NAME in rcp, sqrt for R in rn, rz, rm, rp
    for (FORM, SUFFIX, T, FLUSH) in (f32, "f", f32, kept), (ftz_f32, "ftz.f", f32, ftz), (f64, "d", f64, kept)
    = llvm_nan(FLUSH(rounded_{NAME}_{R}(FLUSH(a))), a, a, a)
op nvvm.{NAME}_{FORM}(a: T, b: T) -> T intrinsic "llvm.nvvm.f{NAME}.{SUFFIX}"
    for NAME in min, max
    for (FORM, SUFFIX, T, FLUSH, NANS) in (f32, "f", f32, kept, skipping), (ftz_f32, "ftz.f", f32, ftz, skipping),
        (NaN_f32, "nan.f", f32, kept, passing), (ftz_NaN_f32, "ftz.nan.f", f32, ftz, passing),
        (f64, "d", f64, kept, skipping), (f16, "f16", f16, kept, skipping), (NaN_f16, "nan.f16", f16, kept, passing),
        (bf16, "bf16", bf16, kept, skipping), (NaN_bf16, "nan.bf16", bf16, kept, passing)
    = llvm_nan({NAME}_{NANS}_nan(FLUSH(a), FLUSH(b)), a, b, b)
op nvvm.cvt_{R}i_{FORM}{T}_{T}(a: T) -> T intrinsic "llvm.nvvm.{NAME}.{SUFFIX}"
    for (NAME, R) in (floor, rm), (ceil, rp), (trunc, rz), (round, rn)
    for (FORM, SUFFIX, T, FLUSH) in ("", "f", f32, kept), ("ftz_", "ftz.f", f32, flush), ("", "d", f64, kept)
    = llvm_nan(integral_{R}(FLUSH(a)), a, a, a)
op nvvm.cvt_{R}i_{FORM}{TO}_{T}(a: T) -> N intrinsic "llvm.nvvm.{FROM}2{NAME}.{R}{SUFFIX}"
    for R in rn, rz, rm, rp for (NAME, TO, N) in (i, s32, i32), (ui, u32, i32), (ll, s64, i64), (ull, u64, i64)
    for (FORM, SUFFIX, FROM, T) in ("", "", f, f32), ("ftz_", ".ftz", f, f32), ("", "", d, f64)
    = ptx.cvt_{R}i_{FORM}{TO}_{T}(a)
op nvvm.cvt_{R}_{FORM}f32_f64(a: f64) -> f32 intrinsic "llvm.nvvm.d2f.{R}{SUFFIX}"
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    for (FORM, SUFFIX, FLUSH) in ("", "", kept), ("ftz_", ".ftz", ftz)
    = llvm_nan(FLUSH(convert[ROUNDING](a, f32)), a, a, a)
op nvvm.cvt_{R}_{T}_f32(a: f32) -> T intrinsic "llvm.nvvm.f2{T}.{R}"
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero) for T in f16, bf16
    = llvm_nan(convert[ROUNDING](a, T), a, a, a)
op nvvm.cvt_{R}_{T}x2_f32(high: f32, low: f32) -> i32 intrinsic "llvm.nvvm.ff2{T}x2.{R}"
    for (R, ROUNDING) in (rn, nearest), (rz, toward_zero) for T in f16, bf16
    = lanes(llvm_nan(convert[ROUNDING](low, T), low, low, low), llvm_nan(convert[ROUNDING](high, T), high, high, high))
op nvvm.f2h(a: f32) -> i16 intrinsic "llvm.nvvm.f2h.rn" = bits(llvm_nan(convert(a, f16), a, a, a))
op nvvm.d2i_{HALF}(a: f64) -> i32 intrinsic "llvm.nvvm.d2i.{HALF}" for HALF in lo, hi = bits(a).HALF
op nvvm.lohi_i2d(low: i32, high: i32) -> f64 intrinsic "llvm.nvvm.lohi.i2d" = float(concat(high, low), f64)
op nvvm.NAME(a: T) -> T intrinsic "llvm.nvvm.{INTRINSIC}"
    for (NAME, INTRINSIC, T) in (cvt_sat_f32_f32, "saturate.f", f32), (cvt_ftz_sat_f32_f32, "saturate.ftz.f", f32),
        (cvt_sat_f64_f64, "saturate.d", f64), (rcp_approx_ftz_f32, "rcp.approx.ftz.f", f32),
        (rcp_approx_ftz_f64, "rcp.approx.ftz.d", f64), (rsqrt_approx_ftz_f64, "rsqrt.approx.ftz.d", f64)
    = ptx.NAME(a)
op nvvm.{NAME}_approx_{FORM}(a: f32) -> f32 intrinsic "llvm.nvvm.{NAME}.approx.{SUFFIX}"
    for NAME in sqrt, rsqrt, ex2, lg2, sin, cos for (FORM, SUFFIX) in (f32, "f"), (ftz_f32, "ftz.f")
    = ptx.{NAME}_approx_{FORM}(a)
op nvvm.NAME(a: T, b: T) -> T intrinsic "llvm.nvvm.{INTRINSIC}"
    for (NAME, INTRINSIC, T) in (div_approx_f32, "div.approx.f", f32), (div_approx_ftz_f32, "div.approx.ftz.f", f32),
        (div_full_f32, "div.full", f32), (div_full_ftz_f32, "div.full.ftz", f32),
        (mul24_lo_s32, "mul24.i", i32), (mul24_lo_u32, "mul24.ui", i32), (mul_hi_s32, "mulhi.i", i32),
        (mul_hi_u32, "mulhi.ui", i32), (mul_hi_s64, "mulhi.ll", i64), (mul_hi_u64, "mulhi.ull", i64)
    = ptx.NAME(a, b)
op nvvm.NAME(a: T, b: T, c: T) -> T intrinsic "llvm.nvvm.{INTRINSIC}"
    for (NAME, INTRINSIC, T) in (sad_s32, "sad.i", i32), (sad_u32, "sad.ui", i32), (sad_s64, "sad.ll", i64),
        (sad_u64, "sad.ull", i64), (prmt_b32, "prmt", i32), (prmt_b32_f4e, "prmt.f4e", i32),
        (prmt_b32_b4e, "prmt.b4e", i32)
    = ptx.NAME(a, b, c)
op nvvm.prmt_{MODE}(a: i32, row: i32) -> i32 intrinsic "llvm.nvvm.prmt.{MODE}" for MODE in rc8, ecl, ecr, rc16
    = ptx.prmt_b32_{MODE}(a, 0, row)
op nvvm.fsh{SIDE}_clamp(high: i32, low: i32, amount: i32) -> i32 intrinsic "llvm.nvvm.fsh{SIDE}.clamp" for SIDE in l, r
    = ptx.shf_{SIDE}_clamp_b32(low, high, amount)
op nvvm.flo_{S}(a: T, as_amount: i1) -> i32 where T: int intrinsic "llvm.nvvm.flo.{S}" for S in u, s
    requires T.bits == 32 || T.bits == 64
    = if T.bits == 32 then (if as_amount then ptx.bfind_shiftamt_{S}32(a) else ptx.bfind_{S}32(a))
      else if as_amount then ptx.bfind_shiftamt_{S}64(a) else ptx.bfind_{S}64(a)
op nvvm.isspacep_{S}(address: i64) -> i1 intrinsic "llvm.nvvm.isspacep.{S}" for S in global, shared, const, local
    = is_in_{S}(address)

// semantics/definitions/ptx/nodes.tl
op nvptx.from_{S}(address: i64) -> i64 for S in global, shared, const, local, nc, ldu = in_{S}(address)
op nvptx.to_{S}(address: i64) -> i64 for S in global, shared, const, local
    poison if !is_in_{S}(address)
    = address - window_of_{S}()
op nvptx.address(address: i64) -> i64 = address
op nvptx.at_{S}(base: i64, offset: i64) -> i64 for S in generic, global, shared, const, local, nc, ldu
    = in_{S}(base + offset)
op nvptx.invariant(address: i64) -> i64 = address
op load_wide_lanes(memory: flat, address: i64, align: i32) -> i128
    undefined if is_poison(address) || is_poison(align) || is_misaligned(address, align)
    = read_frozen(memory, address, i128)
op upper_half(a: i128) -> i64 = a[64..128]
op packed.f{NAME}_{T}(a: i32, b: i32) -> i32
    for (NAME, FUNCTION) in (add, sum), (sub, difference), (mul, product), (minnum, min_skipping_nan),
                            (maxnum, max_skipping_nan)
    for T in f16, bf16
    let (a0, b0, a1, b1) = (low_lane(a, T), low_lane(b, T), high_lane(a, T), high_lane(b, T))
    = lanes(result(FUNCTION(input(a0), input(b0)), a0, b0, b0), result(FUNCTION(input(a1), input(b1)), a1, b1, b1))
op packed.{NAME}_{T}(a: i32, b: i32, c: i32) -> i32 for NAME in fma, fmuladd for T in f16, bf16
    let (a0, b0, c0) = (low_lane(a, T), low_lane(b, T), low_lane(c, T))
    let (a1, b1, c1) = (high_lane(a, T), high_lane(b, T), high_lane(c, T))
    = lanes(result(fused(input(a0), input(b0), input(c0)), a0, b0, c0),
            result(fused(input(a1), input(b1), input(c1)), a1, b1, c1))
op bfloat_widened(a: bf16) -> f32 = float(concat(bits(a), (0: i16)), f32)
op bfloat_rounded(a: f32) -> bf16 = llvm_nan(convert(a, bf16), a, a, a)
op nvptx.is_{TEST}(a: T) -> i1 where T: float
    for (TEST, CLASSES) in (finite, 0x1f8), (infinite, 0x204), (number, 0x3fc), (notanumber, 3), (subnormal, 0x90)
    = float_class(a) & CLASSES != 0

// semantics/definitions/x86/integer.tl
op x86.pavg(a: T, b: T) -> T where T: int = (widen_u(a, 1) + widen_u(b, 1) + 1)[1..T.bits + 1]
op x86.psign(a: T, sign: T) -> T where T: int = if sign <s 0 then -a else if sign == 0 then 0 else a
op x86.pmulhrs(a: i16, b: i16) -> i16 = (full_product_s(a, b) + 0x4000)[15..31]
vector "llvm.x86.{ISA}.{NAME}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (sse2, "", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, T) in ("pavg.b", i8), ("pavg.w", i16)
    = x86.pavg(a[lane], b[lane])
vector "llvm.x86.{ISA}.{NAME}.w{SIZE}"(a: i16[N], b: i16[N]) -> i16[N]
    for (ISA, SIZE, N) in (sse2, "", 8), (avx2, "", 16), (avx512, ".512", 32)
    for (NAME, OP) in (pmulh, smulh), (pmulhu, umulh)
    = OP(a[lane], b[lane])
vector "llvm.x86.{ISA}.pmul.hr.sw{SIZE}"(a: i16[N], b: i16[N]) -> i16[N]
    for (ISA, SIZE, N) in (ssse3, ".128", 8), (avx2, "", 16), (avx512, ".512", 32)
    = x86.pmulhrs(a[lane], b[lane])
vector "llvm.x86.{ISA}.psign.{S}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (ssse3, ".128", 128), (avx2, "", 256)
    for (S, T) in (b, i8), (w, i16), (d, i32)
    = x86.psign(a[lane], b[lane])
vector "llvm.x86.{ISA}.{NAME}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (ssse3, ".128", 128), (avx2, "", 256)
    for (NAME, T, OP) in ("phadd.w", i16, add), ("phadd.d", i32, add), ("phadd.sw", i16, sadd_sat),
                         ("phsub.w", i16, sub), ("phsub.d", i32, sub), ("phsub.sw", i16, ssub_sat)
    = let half = 64 /u T.bits
      let first = lane /u (2 * half) * 2 * half + 2 * (lane %u half)
      if lane /u half %u 2 == 0 then OP(a[first], a[first + 1]) else OP(b[first], b[first + 1])
fn saturated(x: T, least, greatest) = if x <s least then least else if x >s greatest then greatest else x
op x86.pmaddwd(a0: i16, b0: i16, a1: i16, b1: i16) -> i32 = full_product_s(a0, b0) + full_product_s(a1, b1)
op x86.pmaddubsw(a0: i8, b0: i8, a1: i8, b1: i8) -> i16
    = saturated(widen_u(a0, 10) * widen_s(b0, 10) + widen_u(a1, 10) * widen_s(b1, 10), -0x8000, 0x7fff)[0..16]
vector "llvm.x86.{NAME}"(a: T[2 * N], b: T[2 * N]) -> R[N]
    for (NAME, OP, T, R, N) in
        ("sse2.pmadd.wd", pmaddwd, i16, i32, 4), ("avx2.pmadd.wd", pmaddwd, i16, i32, 8),
        ("avx512.pmaddw.d.512", pmaddwd, i16, i32, 16), ("ssse3.pmadd.ub.sw.128", pmaddubsw, i8, i16, 8),
        ("avx2.pmadd.ub.sw", pmaddubsw, i8, i16, 16), ("avx512.pmaddubs.w.512", pmaddubsw, i8, i16, 32)
    = x86.OP(a[2 * lane], b[2 * lane], a[2 * lane + 1], b[2 * lane + 1])
op x86.NAME(a: T) -> R
    for (NAME, T, R, LEAST, GREATEST) in
        (packsswb, i16, i8, 0xff80, 0x7f), (packuswb, i16, i8, 0, 0xff),
        (packssdw, i32, i16, 0xffff_8000, 0x7fff), (packusdw, i32, i16, 0, 0xffff)
    = saturated(a, LEAST, GREATEST)[0..R.bits]
vector "llvm.x86.{ISA}.{NAME}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> R[BITS /u R.bits]
    for (ISA, SIZE, BITS) in (sse2, ".128", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, T, R) in (packsswb, i16, i8), (packuswb, i16, i8), (packssdw, i32, i16)
    = let half = 128 /u T.bits
      let from = lane /u (2 * half) * half + lane %u half
      if lane /u half %u 2 == 0 then x86.NAME(a[from]) else x86.NAME(b[from])
vector "llvm.x86.{NAME}"(a: i32[N], b: i32[N]) -> i16[2 * N]
    for (NAME, N) in ("sse41.packusdw", 4), ("avx2.packusdw", 8), ("avx512.packusdw.512", 16)
    = let from = lane /u 8 * 4 + lane %u 4
      if lane /u 4 %u 2 == 0 then x86.packusdw(a[from]) else x86.packusdw(b[from])
op x86.distance(a: i8, b: i8) -> i16 = zero_extend(if a <u b then b - a else a - b, i16)
vector "llvm.x86.{ISA}.psad.bw{SIZE}"(a: i8[8 * N], b: i8[8 * N]) -> i64[N]
    for (ISA, SIZE, N) in (sse2, "", 2), (avx2, "", 4), (avx512, ".512", 8)
    = zext[i64](fold(add, (0: i16), 8, x86.distance(a[8 * lane + step], b[8 * lane + step])))
vector "llvm.x86.{ISA}.mpsadbw"(a: i8[2 * N], b: i8[2 * N], imm: i8 if true) -> i16[N]
    for (ISA, N) in (sse41, 8), (avx2, 16)
    = let (first, own) = (lane /u 8 * 16, imm >>u (lane /u 8 * 3))
      fold(add, (0: i16), 4, x86.distance(a[first + (own & 4) + lane %u 8 + step], b[first + 4 * (own & 3) + step]))
vector "llvm.x86.avx512.dbpsadbw.{BITS}"(a: i8[BITS /u 8], b: i8[BITS /u 8], imm: i32 if imm <u 256) -> i16[BITS /u 16]
    for BITS in 128, 256, 512
    = fold(add, (0: i16), 4,
        let byte = lane %u 8 /u 4 * 8 + lane %u 4 + step
        x86.distance(a[lane /u 2 * 4 + step], b[lane /u 8 * 16 + (imm >>u (byte /u 4 * 2) & 3) * 4 + byte %u 4]))
vector "llvm.x86.sse41.phminposuw"(a: i16[8]) -> i16[8]
    = if lane == 0 then fold(umin, (-1: i16), 8, a[step])
      else if lane == 1 then trunc[i16](fold(umin, (-1: i32), 8, or(shl(zext[i32](a[step]), 16), step)))
      else (0: i16)
op x86.madd52{PART}(sum: i64, a: i64, b: i64) -> i64 for (PART, LOW) in (l, 0), (h, 52)
    = sum + zero_extend(full_product_u(a[0..52], b[0..52])[LOW..LOW + 52], i64)
vector "llvm.x86.avx512.vpmadd52{PART}.uq.{BITS}"(sum: i64[N], a: i64[N], b: i64[N]) -> i64[N]
    for PART in l, h for (BITS, N) in (128, 2), (256, 4), (512, 8)
    = x86.madd52{PART}(sum[lane], a[lane], b[lane])
fn ternary_row(a, b, c, table, row) =
    if table[row] then (if row & 4 != 0 then a else ~a) & (if row & 2 != 0 then b else ~b)
        & (if row & 1 != 0 then c else ~c)
    else 0
op x86.pternlog(lazy a: T, lazy b: T, lazy c: T, table: i32) -> T where T: int
    poison if is_poison(a) && (table ^ table >>u 4) & 0x0f != 0 || is_poison(b) && (table ^ table >>u 2) & 0x33 != 0
        || is_poison(c) && (table ^ table >>u 1) & 0x55 != 0
    = ternary_row(a, b, c, table, 0) | ternary_row(a, b, c, table, 1) | ternary_row(a, b, c, table, 2)
    | ternary_row(a, b, c, table, 3) | ternary_row(a, b, c, table, 4) | ternary_row(a, b, c, table, 5)
    | ternary_row(a, b, c, table, 6) | ternary_row(a, b, c, table, 7)
vector "llvm.x86.avx512.pternlog.{S}.{BITS}"(
    a: T[BITS /u T.bits], b: T[BITS /u T.bits], c: T[BITS /u T.bits], table: i32 if table <u 256
) -> T[BITS /u T.bits]
    for (S, T) in (d, i32), (q, i64) for BITS in 128, 256, 512
    = x86.pternlog(a[lane], b[lane], c[lane], table)
vector "llvm.x86.avx512.conflict.{S}.{BITS}"(a: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (S, T) in (d, i32), (q, i64) for BITS in 128, 256, 512
    = fold(or, (0: T), lane, shl(zext[T](icmp.eq(a[step], a[lane])), (step: T)))
vector "llvm.x86.avx512.kadd.{S}"(a: i1[N], b: i1[N]) -> i1[N] for (S, N) in (b, 8), (w, 16), (d, 32), (q, 64)
    = trunc[i1](lshr(add(a, b), (lane: i{N})))
op x86.crc_step(crc: i32, bit: i1) -> i32 = (crc >>u 1) ^ (if crc[0] != bit then 0x82f6_3b78 else 0)
vector "llvm.x86.sse42.crc32.32.{N}"(crc: i32, data: i{N}) -> i32
    for N in 8, 16, 32
    = fold(x86.crc_step, crc, N, data[step])
vector "llvm.x86.sse42.crc32.64.64"(crc: i64, data: i64) -> i64
    = zext[i64](fold(x86.crc_step, crc[0..32], 64, data[step]))
op x86.pmov(a: T) -> R where T: int, R: int requires R.bits < T.bits = a[0..R.bits]
op x86.pmovs(a: T) -> R where T: int, R: int
    requires R.bits < T.bits
    = saturated(a, -(1 << (R.bits - 1)), (1 << (R.bits - 1)) - 1)[0..R.bits]
op x86.pmovus(a: T) -> R where T: int, R: int
    requires R.bits < T.bits
    = if a >>u R.bits == 0 then a[0..R.bits] else -1
fn at_least(count, least) = if count <u least then least else count
vector "llvm.x86.avx512.mask.{NAME}.{S}.{BITS}"(
    a: T[BITS /u T.bits], old: R[at_least(BITS /u T.bits, 128 /u R.bits)], mask: M
) -> R[at_least(BITS /u T.bits, 128 /u R.bits)]
    for NAME in pmov, pmovs, pmovus
    for (S, T, R, BITS, M) in
        (qb, i64, i8, 128, i8), (qb, i64, i8, 256, i8), (qb, i64, i8, 512, i8),
        (qw, i64, i16, 128, i8), (qw, i64, i16, 256, i8), (qw, i64, i16, 512, i8),
        (qd, i64, i32, 128, i8), (qd, i64, i32, 256, i8), (qd, i64, i32, 512, i8),
        (db, i32, i8, 128, i8), (db, i32, i8, 256, i8), (db, i32, i8, 512, i16),
        (dw, i32, i16, 128, i8), (dw, i32, i16, 256, i8), (dw, i32, i16, 512, i16),
        (wb, i16, i8, 128, i8), (wb, i16, i8, 256, i16), (wb, i16, i8, 512, i32)
    = if lane <u BITS /u T.bits then select(mask[lane], x86.NAME[R](a[lane]), old[lane]) else (0: R)

// semantics/definitions/x86/shifts.tl
op x86.NAME(a: T, count: C) -> T where T: int, C: int
    for (NAME, SHIFT) in (psll, <<), (psrl, >>u), (psra, >>s)
    requires T.bits <= 64 && C.bits <= 64
    let amount = zero_extend(count, i64)
    = a SHIFT (if amount <u T.bits then amount[0..T.bits] else T.bits)
vector "llvm.x86.{ISA}.{NAME}.{S}{SIZE}"(a: T[BITS /u T.bits], count: T[128 /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (sse2, "", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, S, T) in (psll, w, i16), (psll, d, i32), (psll, q, i64), (psrl, w, i16), (psrl, d, i32), (psrl, q, i64),
                        (psra, w, i16), (psra, d, i32)
    = x86.NAME(a[lane], count[0..64 /u T.bits])
vector "llvm.x86.{ISA}.{NAME}i.{S}{SIZE}"(a: T[BITS /u T.bits], count: i32) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (sse2, "", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, S, T) in (psll, w, i16), (psll, d, i32), (psll, q, i64), (psrl, w, i16), (psrl, d, i32), (psrl, q, i64),
                        (psra, w, i16), (psra, d, i32)
    = x86.NAME(a[lane], count)
vector "llvm.x86.{ISA}.{NAME}v.{S}{SIZE}"(a: T[BITS /u T.bits], count: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (avx2, "", 128), (avx2, ".256", 256), (avx512, ".512", 512)
    for (NAME, S, T) in (psll, d, i32), (psll, q, i64), (psrl, d, i32), (psrl, q, i64), (psra, d, i32)
    = x86.NAME(a[lane], count[lane])
vector "llvm.x86.avx512.psra.q.{BITS}"(a: i64[N], count: i64[2]) -> i64[N] for (BITS, N) in (128, 2), (256, 4), (512, 8)
    = x86.psra(a[lane], count[0])
vector "llvm.x86.avx512.psrai.q.{BITS}"(a: i64[N], count: i32) -> i64[N] for (BITS, N) in (128, 2), (256, 4), (512, 8)
    = x86.psra(a[lane], count)
vector "llvm.x86.avx512.{NAME}v.{S}.{BITS}"(a: T[BITS /u T.bits], count: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (NAME, S, T) in (psll, w, i16), (psrl, w, i16), (psra, w, i16), (psra, q, i64) for BITS in 128, 256, 512
    = x86.NAME(a[lane], count[lane])
vector "llvm.x86.avx512.pmultishift.qb.{BITS}"(control: i8[BITS /u 8], a: i8[BITS /u 8]) -> i8[BITS /u 8]
    for BITS in 128, 256, 512
    = let first = lane /u 8 * 8
      trunc[i8](fshr(a[first..first + 8], a[first..first + 8], zext[i64](control[lane])))
fn field_mask(length: i64) = if length & 63 == 0 then -1 else low_mask(length & 63)
fn field_fits(length: i64, index: i64) = ((length - 1) & 63) + (index & 63) <u 64
op x86.unspecified(unused: i32) -> i64 = any(i64)
op x86.extrq(a: i64, length: i64, index: i64) -> i64
    = if field_fits(length, index) then (a >>u (index & 63)) & field_mask(length) else any(i64)
op x86.insertq(a: i64, field: i64, length: i64, index: i64) -> i64
    let place = field_mask(length) << (index & 63)
    = if field_fits(length, index) then a & ~place | (field << (index & 63)) & place else any(i64)
vector "llvm.x86.sse4a.extrq"(a: i64[2], control: i8[16]) -> i64[2]
    = if lane == 0 then x86.extrq(a[0], zext[i64](control[0]), zext[i64](control[1])) else x86.unspecified(0)
vector "llvm.x86.sse4a.extrqi"(a: i64[2], length: i8 if true, index: i8 if true) -> i64[2]
    = if lane == 0 then x86.extrq(a[0], (length: i64), (index: i64)) else x86.unspecified(0)
vector "llvm.x86.sse4a.insertq"(a: i64[2], b: i64[2]) -> i64[2]
    = if lane == 0 then x86.insertq(a[0], b[0], b[1], lshr(b[1], (8: i64))) else x86.unspecified(0)
vector "llvm.x86.sse4a.insertqi"(a: i64[2], b: i64[2], length: i8 if true, index: i8 if true) -> i64[2]
    = if lane == 0 then x86.insertq(a[0], b[0], (length: i64), (index: i64)) else x86.unspecified(0)

// semantics/definitions/x86/shuffles.tl
op x86.pshufb_index(control: i8) -> i8 = control & 15
op x86.pshufb(lazy chosen: i8, control: i8) -> i8
    poison if is_poison(chosen) && control >=s 0
    = if control <s 0 then 0 else chosen
vector "llvm.x86.{ISA}.pshuf.b{SIZE}"(a: i8[N], control: i8[N]) -> i8[N]
    for (ISA, SIZE, N) in (ssse3, ".128", 16), (avx2, "", 32), (avx512, ".512", 64)
    = let first = lane /u 16 * 16
      x86.pshufb(pick(a[first..first + 16], x86.pshufb_index(control[lane])), control[lane])
vector "llvm.x86.{NAME}"(a: T[N], index: I[N]) -> T[N]
    for (NAME, T, I, N) in ("avx2.permd", i32, i32, 8), ("avx2.permps", f32, i32, 8),
        ("avx512.permvar.si.512", i32, i32, 16), ("avx512.permvar.sf.512", f32, i32, 16),
        ("avx512.permvar.di.256", i64, i64, 4), ("avx512.permvar.di.512", i64, i64, 8),
        ("avx512.permvar.df.256", f64, i64, 4), ("avx512.permvar.df.512", f64, i64, 8),
        ("avx512.permvar.hi.128", i16, i16, 8), ("avx512.permvar.hi.256", i16, i16, 16),
        ("avx512.permvar.hi.512", i16, i16, 32), ("avx512.permvar.qi.128", i8, i8, 16),
        ("avx512.permvar.qi.256", i8, i8, 32), ("avx512.permvar.qi.512", i8, i8, 64)
    = pick(a, and(index[lane], (N - 1: I)))
vector "llvm.x86.avx512.vpermi2var.{S}.{BITS}"(
    a: T[BITS /u T.bits], index: I[BITS /u T.bits], b: T[BITS /u T.bits]
) -> T[BITS /u T.bits]
    for (S, T, I) in (qi, i8, i8), (hi, i16, i16), (d, i32, i32), (q, i64, i64), (ps, f32, i32), (pd, f64, i64)
    for BITS in 128, 256, 512
    = let count = BITS /u T.bits
      select(icmp.eq(and(index[lane], (count: I)), (0: I)),
             pick(a, and(index[lane], (count - 1: I))), pick(b, and(index[lane], (count - 1: I))))
vector "llvm.x86.{ISA}.vpermilvar.{S}{SIZE}"(a: T[BITS /u T.bits], index: I[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (avx, "", 128), (avx, ".256", 256), (avx512, ".512", 512)
    for (S, T, I, LOW, N) in (ps, f32, i32, 0, 4), (pd, f64, i64, 1, 2)
    = pick(a[lane /u N * N..lane /u N * N + N], and(lshr(index[lane], (LOW: I)), (N - 1: I)))
op x86.sign(a: T) -> i1 where T: value = bits(a)[T.bits - 1]
vector "llvm.x86.{NAME}"(a: T[N], b: T[N], mask: T[N]) -> T[N]
    for (NAME, T, N) in ("sse41.pblendvb", i8, 16), ("avx2.pblendvb", i8, 32), ("sse41.blendvps", f32, 4),
        ("sse41.blendvpd", f64, 2), ("avx.blendv.ps.256", f32, 8), ("avx.blendv.pd.256", f64, 4)
    = select(x86.sign(mask[lane]), b[lane], a[lane])
vector "llvm.x86.sse41.insertps"(a: f32[4], b: f32[4], imm: i8 if true) -> f32[4]
    = if imm >>u lane & 1 == 1 then (0.0: f32) else if lane == imm >>u 4 & 3 then b[imm >>u 6] else a[lane]
vector "llvm.x86.avx512.broadcastm{S}.{BITS}"(mask: M) -> T[BITS /u T.bits]
    for (S, M, T) in (b, i8, i64), (w, i16, i32) for BITS in 128, 256, 512
    = zext[T](mask)
vector "llvm.x86.avx512.mask.compress.v{N}{T}"(a: T[N], old: T[N], mask: i1[N]) -> T[N]
    for (T, N) in (i32, 4), (i32, 8), (i32, 16), (f32, 4), (f32, 8), (f32, 16), (i64, 2), (i64, 4), (i64, 8),
                  (f64, 2), (f64, 4), (f64, 8)
    = select(icmp.ugt(ctpop(zext[i32](mask)), lane),
             pick(a, fold(add, 0, N, zext[i32](icmp.ule(ctpop(zext[i32](mask[0..step + 1])), lane)))), old[lane])
vector "llvm.x86.avx512.mask.expand.v{N}{T}"(a: T[N], old: T[N], mask: i1[N]) -> T[N]
    for (T, N) in (i32, 4), (i32, 8), (i32, 16), (f32, 4), (f32, 8), (f32, 16), (i64, 2), (i64, 4), (i64, 8),
                  (f64, 2), (f64, 4), (f64, 8)
    = select(mask[lane], pick(a, fold(add, 0, lane, zext[i32](mask[step]))), old[lane])

// semantics/definitions/x86/tests.tl
vector "llvm.x86.{NAME}"(a: T[N]) -> i32
    for (NAME, T, N) in ("sse2.pmovmskb.128", i8, 16), ("avx2.pmovmskb", i8, 32), ("sse.movmsk.ps", f32, 4),
        ("sse2.movmsk.pd", f64, 2), ("avx.movmsk.ps.256", f32, 8), ("avx.movmsk.pd.256", f64, 4)
    = fold(or, 0, N, shl(zext[i32](x86.sign(a[step])), step))
op x86.testz(a: T, b: T, tested: T) -> i32 where T: int = zero_extend(a & b & tested == 0, i32)
op x86.testc(a: T, b: T, tested: T) -> i32 where T: int = zero_extend(~a & b & tested == 0, i32)
op x86.testnzc(a: T, b: T, tested: T) -> i32 where T: int
    = zero_extend(a & b & tested != 0 && ~a & b & tested != 0, i32)
vector "llvm.x86.{ISA}.ptest{FLAG}{SIZE}"(a: i64[BITS /u 64], b: i64[BITS /u 64]) -> i32
    for FLAG in z, c, nzc for (ISA, SIZE, BITS) in (sse41, "", 128), (avx, ".256", 256)
    = x86.test{FLAG}(a, b, (-1: i{BITS}))
vector "llvm.x86.avx.vtest{FLAG}.{S}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> i32
    for FLAG in z, c, nzc for (S, T) in (ps, f32), (pd, f64) for (SIZE, BITS) in ("", 128), (".256", 256)
    = let signs = ((1 << BITS) - 1) /u ((1 << T.bits) - 1) << (T.bits - 1)
      x86.test{FLAG}(a, b, (signs: i{BITS}))
vector "llvm.x86.avx512.ktest{FLAG}.{S}"(a: i1[N], b: i1[N]) -> i32
    for FLAG in z, c for (S, N) in (b, 8), (w, 16), (d, 32), (q, 64)
    = x86.test{FLAG}(a, b, (-1: i{N}))

// semantics/definitions/x86/strings.tl
fn lower_part(v: V) = v[0..V.bits /u 2]
fn upper_part(v: V) = v[V.bits /u 2..V.bits]
fn where_{TEST}_1(text, x) for (TEST, OP) in (equal, ==), (above, >u), (below, <u) = text OP x
fn where_{TEST}_{N}(text, x) for TEST in equal, above, below for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = concat(where_{TEST}_{HALF}(upper_part(text), x), where_{TEST}_{HALF}(lower_part(text), x))
fn same_1(a, b) = a == b
fn same_{N}(a, b) for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = concat(same_{HALF}(upper_part(a), upper_part(b)), same_{HALF}(lower_part(a), lower_part(b)))
fn spread_1(bit, E) = sign_extend(bit, E)
fn spread_{N}(marks, E) for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = concat(spread_{HALF}(upper_part(marks), E), spread_{HALF}(lower_part(marks), E))
fn any_of_{N}_1(pattern, valid, text) for N in 8, 16 = if valid then where_equal_{N}(text, pattern) else 0
fn in_ranges_{N}_2(pattern, valid, text) for N in 8, 16
    = if valid[1] then ~(where_below_{N}(text, lower_part(pattern)) | where_above_{N}(text, upper_part(pattern))) else 0
fn {KIND}_{N}_{COUNT}(pattern, valid, text) for N in 8, 16
    for (KIND, COUNT, HALF) in (any_of, 2, 1), (any_of, 4, 2), (any_of, 8, 4), (any_of, 16, 8),
                               (in_ranges, 4, 2), (in_ranges, 8, 4), (in_ranges, 16, 8)
    = {KIND}_{N}_{HALF}(lower_part(pattern), lower_part(valid), text)
    | {KIND}_{N}_{HALF}(upper_part(pattern), upper_part(valid), text)
fn mismatches_{N}_1(pattern, valid, text, has_text) for N in 8, 16
    = if valid then ~(where_equal_{N}(text, pattern) & has_text) else 0
fn mismatches_{N}_{COUNT}(pattern, valid, text, has_text)
    for N in 8, 16 for (COUNT, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = mismatches_{N}_{HALF}(lower_part(pattern), lower_part(valid), text, has_text)
    | mismatches_{N}_{HALF}(upper_part(pattern), upper_part(valid), text, has_text) >>u HALF
fn implicit_{N}(text, length) for (N, E) in (8, i16), (16, i8) = low_mask(trailing_zeros(where_equal_{N}(text, (0: E))))
fn explicit_{N}(text, length) for N in 8, 16 = low_mask(absolute(length))[0..N]
fn compared_{N}(pattern, has_pattern, text, has_text, control)
    for (N, SIGNS) in (8, 0x8000_8000_8000_8000_8000_8000_8000_8000), (16, 0x8080_8080_8080_8080_8080_8080_8080_8080)
    = let bias = if control[1] then SIGNS else (0: i128)
      let found =
          if control[2..4] == 0 then any_of_{N}_{N}(pattern, has_pattern, text) & has_text
          else if control[2..4] == 1 then in_ranges_{N}_{N}(pattern ^ bias, has_pattern, text ^ bias) & has_text
          else if control[2..4] == 2 then same_{N}(pattern, text) & has_pattern & has_text | ~(has_pattern | has_text)
          else ~mismatches_{N}_{N}(pattern, has_pattern, text, has_text)
      if !control[4] then found else if control[5] then found ^ has_text else ~found
op x86.strings_{KIND}_{N}(pattern: T, pattern_length: i32, text: T, text_length: i32, control: i32) -> i176
    where T: int
    for KIND in implicit, explicit for (N, E) in (8, i16), (16, i8)
    requires T.bits == 128
    let (has_pattern, has_text) = ({KIND}_{N}(pattern, pattern_length), {KIND}_{N}(text, text_length))
    let found = compared_{N}(pattern, has_pattern, text, has_text, control)
    let index = if control[6] && found != 0 then N - 1 - leading_zeros(found) else trailing_zeros(found)
    let flags = concat(concat(found == 0 && has_text == -1, found[0]),
                       concat(has_pattern != -1, concat(has_text != -1, found != 0)))
    = concat(concat(each(5, zero_extend(flags[lane], i8)), index[0..8]),
             if control[6] then spread_{N}(found, E) else zero_extend(found, i128))
vector "llvm.x86.sse42.pcmpistr{NAME}128"(pattern: i8[16], text: i8[16], control: i8 if true) -> i32
    for (NAME, LOW) in (i, 128), (ic, 136), (iz, 144), (is, 152), (io, 160), (ia, 168)
    = zext[i32](trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_implicit_8(pattern, 0, text, 0, control)
        else x86.strings_implicit_16(pattern, 0, text, 0, control), (LOW: i176))))
vector "llvm.x86.sse42.pcmpestr{NAME}128"(pattern: i8[16], m: i32, text: i8[16], n: i32, control: i8 if true) -> i32
    for (NAME, LOW) in (i, 128), (ic, 136), (iz, 144), (is, 152), (io, 160), (ia, 168)
    = zext[i32](trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_explicit_8(pattern, m, text, n, control)
        else x86.strings_explicit_16(pattern, m, text, n, control), (LOW: i176))))
vector "llvm.x86.sse42.pcmpistrm128"(pattern: i8[16], text: i8[16], control: i8 if true) -> i8[16]
    = trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_implicit_8(pattern, 0, text, 0, control)
        else x86.strings_implicit_16(pattern, 0, text, 0, control), (8 * lane: i176)))
vector "llvm.x86.sse42.pcmpestrm128"(pattern: i8[16], m: i32, text: i8[16], n: i32, control: i8 if true) -> i8[16]
    = trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_explicit_8(pattern, m, text, n, control)
        else x86.strings_explicit_16(pattern, m, text, n, control), (8 * lane: i176)))

// semantics/definitions/x86/float.tl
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
    for (NAME, FUNCTION) in (add, sum), (sub, difference), (mul, product), (div, quotient)
    = result({FUNCTION}_toward(rounding, input(a), input(b)), a, b, b)
op x86.sqrt(a: T, rounding: i32) -> T where T: float = result(square_root_toward(rounding, input(a)), a, a, a)
op x86.fma(a: T, b: T, c: T, rounding: i32) -> T where T: float
    = result(fused_toward(rounding, input(a), input(b), input(c)), a, b, c)
vector "llvm.x86.avx512.{NAME}.{S}.512"(a: T[N], b: T[N], rounding: i32 if is_rounding(rounding)) -> T[N]
    for NAME in add, sub, mul, div for (S, T, N) in (ps, f32, 16), (pd, f64, 8)
    = x86.NAME(a[lane], b[lane], rounding)
vector "llvm.x86.avx512.sqrt.{S}.512"(a: T[N], rounding: i32 if is_rounding(rounding)) -> T[N]
    for (S, T, N) in (ps, f32, 16), (pd, f64, 8)
    = x86.sqrt(a[lane], rounding)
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
vector "llvm.x86.{ISA}.{KIND}{NAME}.{S}"(a: T[N], b: T[N]) -> i32
    for KIND in comi, ucomi for (NAME, P) in (eq, oeq), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (neq, une)
    for (ISA, S, T, N) in (sse, ss, f32, 4), (sse2, sd, f64, 2)
    = zext[i32](fcmp.P(a[0], b[0]))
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

// semantics/definitions/x86/special.tl
fn indefinite(T) = copy_sign((nan: T), (-1.0: T))
fn may_flush(r) = if any(i1) then r else output(r)
fn rounding_in(control: i32) = if control[2] then 4 else 8 + (control & 3)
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
fn true_exponent(x: T) =
    let field = zero_extend(bits(x)[T.fraction_bits..T.bits - 1], i32)
    if field == 0 then -T.bias - zero_extend(leading_zeros(payload(x))[0..8], i32) else field - T.bias
op x86.getexp(a: T) -> T where T: float
    requires T.bits >= 32
    let x = input(a)
    = if is_nan(x) then quieted(x) else if is_inf(x) then inf else if is_zero(x) then -inf
      else from_signed(true_exponent(x), T)
op x86.getmant(a: T, control: i32) -> T where T: float
    requires T.bits >= 32
    let x = input(a)
    let whole = scale(magnitude(x), -true_exponent(x))
    let is_halved = if control[1] then !control[0] || whole >= 1.5 else control[0] && true_exponent(x)[0]
    let size = if is_zero(x) || is_inf(x) then 1.0 else if is_halved then whole * 0.5 else whole
    = if is_nan(x) then quieted(x) else if control[3] && x < 0.0 then indefinite(T)
      else if control[2] then size else copy_sign(size, x)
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
fn scaled_toward(rounding, x: T, n: i32) =
    let (target, least) = (true_exponent(x) + n, 1 - T.bias)
    let near = if target >s T.bias then T.bias else if target <s least then least else target
    let rest = saturated(target - near, -T.fraction_bits - 3, 1)
    product_toward(rounding, scale(x, near - true_exponent(x)), scale((1.0: T), rest))
op x86.scalef(a: T, b: T, rounding: i32) -> T where T: float
    requires T.bits >= 32
    let (x, y) = (input(a), input(b))
    let n = saturated(to_signed(integral[down](y), i32), -5000, 5000)
    let limit = if sign_bit(y) then 0.0 else (inf: T)
    = if is_quiet_nan(x) && is_inf(y) then limit else if is_nan(x) then quieted(x) else if is_nan(y) then quieted(y)
      else if is_inf(y) && (if sign_bit(y) then is_inf(x) else is_zero(x)) then indefinite(T)
      else if is_inf(x) || is_zero(x) then x else if is_inf(y) then copy_sign(limit, x)
      else may_flush(scaled_toward(rounding, x, n))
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

// semantics/definitions/x86/approximate.tl
fn is_near(r, real: f64, error) = magnitude(convert(r, f64) - real) <= magnitude(real) * error * 1.0001
opaque x86_rcp(x: f32) -> r: f32
    witness ideal = flush(1.0 / x)
    ensures r is ideal || is_ordinary(x) && !is_subnormal(r) && sign_bit(r) == sign_bit(x)
        && (is_near(r, 1.0 / convert(x, f64), 0x1.8p-12) || is_zero(r) && magnitude(x) >= 0x1.ffdp125)
opaque x86_rsqrt(x: f32) -> r: f32
    witness ideal = reciprocal_root(x)
    ensures r is ideal || is_ordinary(x) && is_near(r, 1.0 / square_root(convert(x, f64)), 0x1.8p-12)
fn inverse(x: T) = (1.0: T) / x
opaque x86_{NAME}14_{T}(x: T) -> r: T for (NAME, IDEAL) in (rcp, inverse), (rsqrt, reciprocal_root) for T in f32, f64
    witness ideal = IDEAL(x)
    ensures r is ideal || is_ordinary(x) && is_ordinary(ideal)
        && (is_near(r, convert(ideal, f64), 0x1.02p-14) || is_inf(r) && r == ideal * 1.0001)
fn unless_invalid(r: T, a: T) = if is_nan(a) then quieted(a) else if is_nan(r) then indefinite(T) else r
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
opaque x86_{NAME}28_{T}(x: T) -> r: T
    for (NAME, IDEAL) in (rcp, inverse), (rsqrt, reciprocal_root) for (T, ERROR) in (f32, 0x1p-23), (f64, 0x1p-28)
    witness ideal = flush(IDEAL(x))
    ensures r is ideal || is_ordinary(x) && is_ordinary(ideal) && is_near(r, IDEAL(convert(x, f64)), ERROR)
op x86.{NAME}28_{T}(a: T) -> T for NAME in rcp, rsqrt for T in f32, f64
    assumes "v{NAME}28 meets the bound in Intel's manual"
    = unless_invalid(flush(x86_{NAME}28_{T}(flush(a))), a)
fn series_12(t) = (1.0: f64)
fn series_{N}(t)
    for (N, NEXT) in (11, 12), (10, 11), (9, 10), (8, 9), (7, 8), (6, 7), (5, 6), (4, 5), (3, 4), (2, 3), (1, 2)
    = 1.0 + t / from_unsigned(N, f64) * series_{NEXT}(t)
fn power_of_two(x: f64) =
    let near = if x > 2000.0 then 2000.0 else if x < -2000.0 then -2000.0 else x
    scale(series_1((near - integral(near)) * 0x1.62e42fefa39efp-1), to_signed(integral(near), i32))
opaque x86_exp2_{T}(x: T) -> r: T for T in f32, f64
    witness ideal = flush(convert(power_of_two(convert(x, f64)), T))
    ensures r is ideal || !is_nan(x) && integral(x) != x
        && (is_near(r, power_of_two(convert(x, f64)), 0x1p-23) && !is_inf(ideal) || r == flush(ideal * 0.99999)
            && is_zero(r) || is_inf(r) && r == ideal * 1.00001)
op x86.exp2_{T}(a: T) -> T for T in f32, f64
    assumes "vexp2 meets the bound in Intel's manual"
    = if is_nan(a) then quieted(a) else flush(x86_exp2_{T}(flush(a)))

// semantics/definitions/x86/conversion.tl
op x86.to_signed(a: T, rounding: i32) -> R where T: float, R: int
    requires T.bits >= 32 && R.bits >= 32
    let (whole, limit) = (integral_toward(rounding, input(a)), from_unsigned((1 << (R.bits - 1): R), T))
    = if !is_inf(a) && whole >= -limit && whole < limit then to_signed(whole, R) else 1 << (R.bits - 1)
op x86.to_unsigned(a: T, rounding: i32) -> R where T: float, R: int
    requires T.bits >= 32 && R.bits >= 32
    let whole = integral_toward(rounding, input(a))
    = if whole >= 0.0 then to_unsigned(whole, R) else -1
op x86.NAME(a: T, rounding: i32) -> R where T: int, R: float for NAME in from_signed, from_unsigned
    = {NAME}_toward(rounding, a, R)
op x86.to_float(a: T, rounding: i32) -> R where T: float, R: float
    = result(convert_toward(rounding, input(a), R), a, a, a)
vector "llvm.x86.{NAME}"(a: T[N]) -> R[COUNT]
    for (NAME, OP, ROUNDING, T, N, R, COUNT) in
        ("sse2.cvtps2dq", signed, 4, f32, 4, i32, 4), ("sse2.cvttps2dq", signed, 11, f32, 4, i32, 4),
        ("sse2.cvtpd2dq", signed, 4, f64, 2, i32, 4), ("sse2.cvttpd2dq", signed, 11, f64, 2, i32, 4),
        ("avx.cvt.ps2dq.256", signed, 4, f32, 8, i32, 8), ("avx.cvtt.ps2dq.256", signed, 11, f32, 8, i32, 8),
        ("avx.cvt.pd2dq.256", signed, 4, f64, 4, i32, 4), ("avx.cvtt.pd2dq.256", signed, 11, f64, 4, i32, 4),
        ("sse2.cvtpd2ps", float, 4, f64, 2, f32, 4), ("avx.cvt.pd2.ps.256", float, 4, f64, 4, f32, 4)
    = if lane <u N then x86.to_{OP}[R](a[lane], ROUNDING) else if R.is_float then (0.0: R) else (0: R)
vector "llvm.x86.{ISA}.{CVT}{S}2si{SIZE}"(a: T[N]) -> R
    for (ISA, S, T, N) in (sse, ss, f32, 4), (sse2, sd, f64, 2) for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11)
    for (SIZE, R) in ("", i32), (64, i64)
    = x86.to_signed[R](a[0], ROUNDING)
vector "llvm.x86.avx512.cvtt{S}2{KIND}{SIZE}"(a: T[N], sae: i32 if is_exceptions(sae)) -> R
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2) for (KIND, OP) in (si, signed), (usi, unsigned)
    for (SIZE, R) in ("", i32), (64, i64)
    = x86.to_{OP}[R](a[0], 11)
vector "llvm.x86.avx512.vcvt{S}2{KIND}{SIZE}"(a: T[N], rounding: i32 if is_rounding(rounding)) -> i{SIZE}
    for (S, T, N) in (ss, f32, 4), (sd, f64, 2) for (KIND, OP) in (si, signed), (usi, unsigned) for SIZE in 32, 64
    = x86.to_{OP}[i{SIZE}](a[0], rounding)
vector "llvm.x86.avx512.mask.{CVT}{S}2{SIGN}{D}.{BITS}"(a: T[N], old: R[COUNT], mask: i8) -> R[COUNT]
    for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11) for (SIGN, OP) in ("", signed), (u, unsigned)
    for (S, D, BITS, T, N, R, COUNT) in (ps, dq, 128, f32, 4, i32, 4), (ps, dq, 256, f32, 8, i32, 8),
        (ps, qq, 128, f32, 4, i64, 2), (ps, qq, 256, f32, 4, i64, 4), (pd, dq, 128, f64, 2, i32, 4),
        (pd, dq, 256, f64, 4, i32, 4), (pd, qq, 128, f64, 2, i64, 2), (pd, qq, 256, f64, 4, i64, 4)
    = if lane <u N then select(mask[lane], x86.to_{OP}[R](a[lane], ROUNDING), old[lane]) else (0: R)
vector "llvm.x86.avx512.mask.{CVT}{S}2{SIGN}{D}.512"(a: T[N], old: R[N], mask: M, imm: i32 if IS_VALID(imm)) -> R[N]
    for (CVT, IS_VALID, ROUNDING) in (cvt, is_rounding, imm), (cvtt, is_exceptions, 11)
    for (SIGN, OP) in ("", signed), (u, unsigned)
    for (S, D, T, R, N, M) in (ps, dq, f32, i32, 16, i16), (ps, qq, f32, i64, 8, i8), (pd, dq, f64, i32, 8, i8),
                              (pd, qq, f64, i64, 8, i8)
    = select(mask[lane], x86.to_{OP}[R](a[lane], ROUNDING), old[lane])
vector "llvm.x86.avx512.mask.{NAME}"(a: T[2], old: f32[4], mask: i8) -> f32[4]
    for (NAME, OP, T) in (cvtpd2ps, to_float, f64), ("cvtqq2ps.128", from_signed, i64),
        ("cvtuqq2ps.128", from_unsigned, i64)
    = if lane <u 2 then select(mask[lane], x86.OP[f32](a[lane], 4), old[lane]) else (0.0: f32)
vector "llvm.x86.avx512.mask.cvt{S}.512"(a: T[8], old: R[8], mask: i8, imm: i32 if IS_VALID(imm)) -> R[8]
    for (S, T, R, IS_VALID) in (pd2ps, f64, f32, is_rounding), (ps2pd, f32, f64, is_exceptions)
    = select(mask[lane], x86.to_float[R](a[lane], imm), old[lane])
vector "llvm.x86.sse2.cvtsd2ss"(a: f32[4], b: f64[2]) -> f32[4] = if lane == 0 then fptrunc[f32](b[0]) else a[lane]
vector "llvm.x86.avx512.mask.cvt{S}.round"(
    a: R[128 /u R.bits], b: T[128 /u T.bits], old: R[128 /u R.bits], mask: i8, imm: i32 if IS_VALID(imm)
) -> R[128 /u R.bits]
    for (S, T, R, IS_VALID) in (sd2ss, f64, f32, is_rounding), (ss2sd, f32, f64, is_exceptions)
    = if lane == 0 then select(mask[0], x86.to_float[R](b[0], imm), old[0]) else a[lane]
vector "llvm.x86.avx512.cvt{NAME}"(a: R[N], b: T, rounding: i32 if is_rounding(rounding)) -> R[N]
    for (NAME, OP, T, R, N) in (si2ss32, signed, i32, f32, 4), (si2ss64, signed, i64, f32, 4),
        (si2sd64, signed, i64, f64, 2),
        (usi2ss, unsigned, i32, f32, 4), (usi642ss, unsigned, i64, f32, 4), (usi642sd, unsigned, i64, f64, 2)
    = if lane == 0 then x86.from_{OP}[R](b, rounding) else a[lane]
vector "llvm.x86.avx512.{S}itofp.round.v{N}{R}.v{N}{T}"(a: T[N], rounding: i32 if is_rounding(rounding)) -> R[N]
    for (S, OP) in (s, signed), (u, unsigned) for (T, R, N) in (i32, f32, 16), (i64, f32, 8), (i64, f64, 8)
    = x86.from_{OP}[R](a[lane], rounding)
op x86.to_half(a: f32, control: i32) -> i16
    let nan_kept = float(concat(sign_bit(a), bits(quieted(resized_nan(a, f16)))[0..15]), f16)
    = bits(if is_nan(a) then nan_kept else convert_toward(rounding_in(control), input(a), f16))
vector "llvm.x86.vcvtps2ph.{BITS}"(a: f32[N], control: i32 if control <u 8) -> i16[8]
    for (BITS, N) in (128, 4), (256, 8)
    = if lane <u N then x86.to_half(a[lane], control) else (0: i16)
vector "llvm.x86.avx512.mask.vcvtps2ph.{BITS}"(a: f32[N], control: i32 if control <u 8, old: i16[COUNT], mask: M)
    -> i16[COUNT]
    for (BITS, N, COUNT, M) in (128, 4, 8, i8), (256, 8, 8, i8), (512, 16, 16, i16)
    = if lane <u N then select(mask[lane], x86.to_half(a[lane], control), old[lane]) else (0: i16)
op x86.cvttsh2si32(a: f16, exceptions: i32) -> i32 = if is_nan(a) || is_inf(a) then 0x8000_0000 else to_signed(a, i32)
vector "llvm.x86.avx512fp16.vcvttsh2si32"(a: f16[8], exceptions: i32) -> i32 = x86.cvttsh2si32(a[0], exceptions)
op x86.cvtneps2bf16(a: f32) -> bf16
    let whole = bits(flush(a))
    = float(if is_nan(a) then whole[16..32] | 0x40 else (whole + 0x7fff + zero_extend(whole[16], i32))[16..32], bf16)
vector "llvm.x86.avx512bf16.cvtneps2bf16.{BITS}"(a: f32[BITS /u 32]) -> bf16[BITS /u 32]
    for BITS in 256, 512
    = x86.cvtneps2bf16(a[lane])

// semantics/definitions/x86/xop.tl
op x86.NAME(a: T, count: T) -> T where T: int
    for (NAME, RIGHT) in (vpshl, >>u), (vpsha, >>s)
    requires T.bits >= 8
    let by = sign_extend(count[0..8], T)
    = if absolute(by) >=u T.bits then any(T) else if by <s 0 then a RIGHT -by else a << by
vector "llvm.x86.xop.{NAME}{S}"(a: T[128 /u T.bits], count: T[128 /u T.bits]) -> T[128 /u T.bits]
    for NAME in vpshl, vpsha for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    = x86.NAME(a[lane], count[lane])
op x86.vpperm_byte(lazy chosen: i8, control: i8) -> i8
    poison if is_poison(chosen) && control[6..8] != 2
    let changed = if control[7] then (if control[6] then chosen >>s 7 else 0)
        else if control[6] then reverse(chosen, 1) else chosen
    = if control[5] then ~changed else changed
vector "llvm.x86.xop.vpperm"(a: i8[16], b: i8[16], control: i8[16]) -> i8[16]
    = x86.vpperm_byte(select(icmp.eq(and(control[lane], (16: i8)), (0: i8)),
                             pick(a, and(control[lane], (15: i8))), pick(b, and(control[lane], (15: i8)))),
                      control[lane])
op x86.vpermil2_lane(lazy chosen: T, control: I, zeroing: i32) -> T where T: float, I: int
    requires I.bits == T.bits
    let is_zeroed = zeroing[1] && control[3] != zeroing[0]
    poison if is_poison(chosen) && !is_zeroed
    = if is_zeroed then 0.0 else chosen
vector "llvm.x86.xop.vpermil2{S}{SIZE}"(
    a: T[BITS /u T.bits], b: T[BITS /u T.bits], control: I[BITS /u T.bits], zeroing: i8 if zeroing <u 4
) -> T[BITS /u T.bits]
    for (SIZE, BITS) in ("", 128), (".256", 256) for (S, T, I, LOW, N) in (ps, f32, i32, 0, 4), (pd, f64, i64, 1, 2)
    = let first = lane /u N * N
      x86.vpermil2_lane(select(icmp.eq(and(control[lane], (4: I)), (0: I)),
                               pick(a[first..first + N], and(lshr(control[lane], (LOW: I)), (N - 1: I))),
                               pick(b[first..first + N], and(lshr(control[lane], (LOW: I)), (N - 1: I)))),
                        control[lane], zeroing)

// semantics/definitions/x86/nodes.tl
fn element(whole, T, index) = whole[index * T.bits..(index + 1) * T.bits]
fn chosen(whole: W, T, index) = (whole >>u zero_extend(index, W) * T.bits)[0..T.bits]
fn as_type(lane, T) = if T.is_float then float(lane, T) else lane
fn is_mask(m) = m == 0 || m == -1
op x86.field(whole: W, index: i32) -> T where W: int, T: value
    requires W.bits >= 2 * T.bits && W.bits >= 16 && T.bits >= 8
    poison if index >=u W.bits /u T.bits
    = as_type(chosen(whole, T, index[0..8]), T)
op x86.pick(table: W, index: I) -> T where W: int, I: int, T: int
    requires W.bits >= 128 && T.bits >= 8 && T.bits <= 64 && I.bits >= 8 && I.bits <= 64
    poison if zero_extend(index, i64) >=u W.bits /u T.bits
    = chosen(table, T, index[0..8])
op x86.mask(m: T) -> i1 where T: int
    poison if !is_mask(m)
    = m[T.bits - 1]
op x86.NAME(a: T, b: T) -> T where T: int for (NAME, TEST) in (cmpeq, ==), (cmpgt, >s) = sign_extend(a TEST b, T)
op x86.cmp(a: T, b: T, predicate: i32) -> R where T: float, R: int
    requires R.bits == T.bits
    = sign_extend(x86.compare(a, b, predicate), R)
op x86.blend(m: I, lazy a: T, lazy b: T) -> T where I: int, T: value
    requires I.bits == T.bits
    poison if (if m <s 0 then is_poison(a) else is_poison(b)) || T.bits == 16 && !is_mask(m)
    = if m <s 0 then a else b
op x86.mul{S}(a: i64, b: i64) -> i64 commutes for S in u, s = full_product_{S}(a.lo, b.lo)
op x86.absdiff(a: T, b: T) -> T where T: int commutes = if a <u b then b - a else a - b
op x86.rotl(a: T, count: T) -> T where T: int
    requires is_power_of_two((T.bits: i32))
    = a << (count & (T.bits - 1)) | a >>u (-count & (T.bits - 1))
fn wrapped(table: W, index: T) = chosen(table, T, index[0..8] & (W.bits /u T.bits - 1))
op x86.permute(table: W, index: T) -> T where W: int, T: int
    requires W.bits >= 128 && W.bits <= 512 && T.bits >= 8 && T.bits <= 64
    = wrapped(table, index)
op x86.permute2(lazy low: W, lazy high: W, index: T) -> T where W: int, T: int
    requires W.bits >= 128 && W.bits <= 512 && T.bits >= 8 && T.bits <= 64
    poison if (if index & (W.bits /u T.bits) == 0 then is_poison(low) else is_poison(high))
    = if index & (W.bits /u T.bits) == 0 then wrapped(low, index) else wrapped(high, index)
op x86.all_{P}(a: T, b: T) -> T where T: int
    for (P, TEST) in (ne, !=), (sle, <=s), (sge, >=s), (ult, <u), (ule, <=u), (ugt, >u), (uge, >=u)
    = sign_extend(a TEST b, T)
fn fused_at(lane, rounding, a, b, c, T) =
    let (x, y, addend) = (float(element(a, T, lane), T), float(element(b, T, lane), T), float(element(c, T, lane), T))
    bits(with_any_nan(fused_toward(rounding, x, y, if lane == 0 then addend else -addend), x, y, addend))
op x86.fmsubadd_{T}(a: W, b: W, c: W, rounding: i32) -> W for (T, W) in (f32, i64), (f64, i128)
    let low = fused_at(0, rounding, a, b, c, T)
    = concat(fused_at(1, rounding, a, b, c, T), low)
op x86.mmx_from_word(a: i32) -> i64 = zero_extend(a, i64)
op x86.mmx_to_word(a: i64) -> i32 = a.lo
op x86.pshufd(a: i128, imm: i8) -> i128 = each(4, chosen(a, i32, element(imm, i2, lane)))
op x86.pshuflw(a: i128, imm: i8) -> i128 = concat(a[64..128], each(4, chosen(a[0..64], i16, element(imm, i2, lane))))
op x86.pshufhw(a: i128, imm: i8) -> i128 = concat(each(4, chosen(a[64..128], i16, element(imm, i2, lane))), a[0..64])
op x86.pslldq(a: i128, imm: i8) -> i128 = a << zero_extend(imm, i128) * 8
op x86.psrldq(a: i128, imm: i8) -> i128 = a >>u zero_extend(imm, i128) * 8
op x86.permq(a: i256, imm: i8) -> i256 = each(4, chosen(a, i64, element(imm, i2, lane)))
op x86.shufps(a: i128, b: i128, imm: i8) -> i128
    = each(4, chosen(if lane <u 2 then a else b, i32, element(imm, i2, lane)))
op x86.palignr(high: i128, low: i128, imm: i8) -> i128
    = (concat(high, low) >>u zero_extend(imm, i256) * 8)[0..128]
op x86.insertps(a: i128, b: i128, imm: i8) -> i128
    = each(4, if imm[lane] then 0 else if imm[4..6] == lane then chosen(b, i32, imm[6..8]) else element(a, i32, lane))
op x86.perm2x128(a: i256, b: i256, imm: i8) -> i256
    = each(2, if imm[4 * lane + 3] then 0 else chosen(concat(b, a), i128, imm[4 * lane..4 * lane + 2]))
op x86.shuf128(a: i512, b: i512, imm: i8) -> i512
    = each(4, chosen(if lane <u 2 then a else b, i128, element(imm, i2, lane)))
op x86.shufpd(a: W, b: W, imm: i8) -> W where W: int
    requires W.bits %u 128 == 0
    = each(W.bits /u 64, chosen(element(if lane %u 2 == 0 then a else b, i128, lane /u 2), i64, imm[lane]))
op x86.blend{S}(a: W, b: W, imm: i8) -> W where W: int for (S, T) in (w, i16), (d, i32)
    requires W.bits %u 128 == 0
    = each(W.bits /u T.bits, element(if imm[lane %u 8] then b else a, T, lane))
op x86.align{S}(high: W, low: W, imm: i8) -> W where W: int for (S, T) in (d, i32), (q, i64)
    requires W.bits %u 128 == 0
    = (concat(high, low) >>u zero_extend(imm & (W.bits /u T.bits - 1), int(2 * W.bits)) * T.bits)[0..W.bits]
op x86.unpck{HALF}{S}(a: i128, b: i128) -> i128
    for (HALF, FIRST) in (l, 0), (h, 64) for (S, T) in (bw, i8), (wd, i16), (dq, i32), (qdq, i64)
    = each(128 /u T.bits, element(if lane %u 2 == 0 then a else b, T, FIRST /u T.bits + lane /u 2))
op x86.NAME(a: i128) -> i128 for (NAME, T, ODD) in (movsldup, i32, 0), (movshdup, i32, 1), (movddup, i64, 0)
    = each(128 /u T.bits, element(a, T, lane /u 2 * 2 + ODD))
op x86.movq(a: i128) -> i128 = zero_extend(a[0..64], i128)
op x86.NAME(a: i128, b: i128) -> i128 for (NAME, LOW) in (movss, 32), (movsd, 64) = concat(a[LOW..128], b[0..LOW])
op x86.movhlps(a: i128, b: i128) -> i128 = concat(a[64..128], b[64..128])
op x86.broadcast(a: T) -> W where T: int, W: int
    requires W.bits > T.bits && W.bits %u T.bits == 0 && T.bits >= 8
    = each(W.bits /u T.bits, a)
op x86.extract(a: W, index: i8) -> T where W: int, T: int
    requires W.bits >= 8 && W.bits > T.bits && W.bits %u T.bits == 0 && W.bits /u T.bits <= 64
    = chosen(a, T, index & (W.bits /u T.bits - 1))
op x86.insert(a: W, new: T, index: i8) -> W where W: int, T: int
    requires W.bits > T.bits && W.bits %u T.bits == 0 && W.bits /u T.bits <= 64
    = each(W.bits /u T.bits, if index & (W.bits /u T.bits - 1) == lane then new else element(a, T, lane))
op x86.kshift{D}(a: T, count: i8) -> T where T: int for (D, SHIFT) in (l, <<), (r, >>u)
    requires T.bits >= 8
    = a SHIFT zero_extend(count, T)
op x86.kortest{FLAG}(a: T, b: T) -> i1 where T: int for (FLAG, WANTED) in (z, 0), (c, 1) = a | b == -WANTED

// semantics/definitions/x86/instructions/general.tl
inst mov{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_imm = a
inst mov{S}(a: R) -> WIDE
    for (S, R, WIDE, EXTEND, T) in (zbl, r8, r32, zero_extend, i32), (zwl, r16, r32, zero_extend, i32),
        (sbl, r8, r32, sign_extend, i32), (swl, r16, r32, sign_extend, i32), (sbq, r8, r64, sign_extend, i64),
        (swq, r16, r64, sign_extend, i64), (slq, r32, r64, sign_extend, i64)
    as gpr = EXTEND(a, T)
inst {NAME}{S}(a: R, b: R) -> R for (NAME, OP) in (add, +), (and, &), (or, |), (xor, ^), (imul, *)
    for (S, R) in (l, r32), (q, r64)
    commutes as gpr_tied_imm_clobbers = a OP b
inst sub{S}(a: R, b: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied_imm_clobbers = a - b
inst neg{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied_clobbers = -a
inst not{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied = ~a
inst bswap{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied = reverse(a, 8)
inst andn{S}(a: R, b: R) -> R on bmi for (S, R) in (l, r32), (q, r64) as gpr_clobbers = ~a & b
fn scalar_count(a: T, count) = zero_extend(count[0..8], T) & (T.bits - 1)
fn scalar_{NAME}(a, count) for (NAME, SHIFT) in (shl, <<), (shr, >>u), (sar, >>s) = a SHIFT scalar_count(a, count)
fn scalar_rol(a, count) = a << scalar_count(a, count) | a >>u scalar_count(a, -count)
fn scalar_ror(a, count) = scalar_rol(a, -count)
inst {NAME}{S}{BY}(a: R, count: COUNT) -> R for NAME in shl, shr, sar, rol, ror for (S, R) in (l, r32), (q, r64)
    for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_clobbers = scalar_{NAME}(a, count)
inst {NAME}x{S}(a: R, count: R) -> R on bmi2 for NAME in shl, shr, sar for (S, R) in (l, r32), (q, r64)
    as gpr_reg = scalar_{NAME}(a, count)
inst {NAME}{S}(a: R) -> R on FEATURE
    for (NAME, COUNT, FEATURE) in (popcnt, popcount, x86), (lzcnt, leading_zeros, lzcnt), (tzcnt, trailing_zeros, bmi)
    for (S, R) in (l, r32), (q, r64)
    as gpr_clobbers = COUNT(a)
inst bsfq(a: r64) -> r64 as gpr_clobbers = if a == 0 then any(i64) else trailing_zeros(a)
inst bsrq(a: r64) -> r64 as gpr_clobbers = if a == 0 then any(i64) else 63 - leading_zeros(a)
inst {NAME}{S}_wide(a: LOW, b: R) -> (LOW, HIGH) for (NAME, SIGN) in (mul, u), (imul, s)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr_clobbers = (a * b, full_product_{SIGN}(a, b)[N..2 * N])
fn unsigned_division(a, b) = (a /u b, a %u b)
fn signed_division(a, b) =
    let (size, rest) = unsigned_division(absolute(a), absolute(b))
    (if (a <s 0) != (b <s 0) then -size else size, if a <s 0 then -rest else rest)
inst div{S}(low: LOW, high: HIGH, by: R) -> (LOW, HIGH)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr_clobbers
    undefined if high >=u by
    let (quotient, rest) = unsigned_division(concat(high, low), widen_u(by, N))
    = (if high == 0 then low /u by else quotient[0..N], if high == 0 then low %u by else rest[0..N])
inst idiv{S}(low: LOW, high: HIGH, by: R) -> (LOW, HIGH)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr_clobbers
    let is_narrow = high == low >>s (N - 1)
    let (quotient, rest) = signed_division(concat(high, low), widen_s(by, N))
    let (narrow_quotient, narrow_rest) = signed_division(low, by)
    undefined if by == 0
        || (if is_narrow then low == least_signed(low) && by == -1 else widen_s(quotient[0..N], N) != quotient)
    = (if is_narrow then narrow_quotient else quotient[0..N], if is_narrow then narrow_rest else rest[0..N])
fn flags_of(carry, parity, zero, sign, overflow) =
    zero_extend(concat(concat(concat(overflow, sign), concat(zero, parity)), carry), i8)
fn flags_for(r, carry, overflow) = flags_of(carry, !popcount(r[0..8])[0], r == 0, r <s 0, overflow)
inst cmp{S}(a: R, b: R) -> flags for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    as gpr_imm = flags_for(a - b, a <u b, sub_wraps_s(a, b))
inst test{S}(a: R, b: R) -> flags for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    as gpr_imm_reg = flags_for(a & b, false, false)
fn when_{CC}(status) for (CC, BIT) in (b, 0), (p, 1), (e, 2), (s, 3), (o, 4) = status[BIT]
fn when_be(status) = status[0] || status[2]
fn when_l(status) = status[3] != status[4]
fn when_le(status) = when_l(status) || status[2]
fn when_{CC}(status) for (CC, OPPOSITE) in (ae, b), (np, p), (ne, e), (ns, s), (no, o), (a, be), (ge, l), (g, le)
    = !when_{OPPOSITE}(status)
set conditions = b, p, e, s, o, be, l, le, ae, np, ne, ns, no, a, ge, g
inst set{CC}(status: flags) -> r8 for CC in conditions as gpr = zero_extend(when_{CC}(status), i8)
inst cmov{CC}{S}(old: R, new: R, status: flags) -> R for CC in conditions for (S, R) in (l, r32), (q, r64)
    as gpr_tied = if when_{CC}(status) then new else old
fn effective(base, index, shift, offset) = base + (index << zero_extend(shift, i64)) + sign_extend(offset, i64)
inst lea{S}(base: r64, index: r64, shift: imm2, offset: imm) -> R for (S, R, N) in (l, r32, 32), (q, r64, 64)
    as gpr_address = effective(base, index, shift, offset)[0..N]
inst mov{S}_load(memory: flat, base: r64, index: r64, shift: imm2, offset: imm) -> R
    for (S, R, T, WIDE) in (zbl, r32, i8, i32), (zwl, r32, i16, i32), (l, r32, i32, i32), (q, r64, i64, i64)
    as gpr_address = zero_extend(read(memory, effective(base, index, shift, offset), T), WIDE)
inst mov{S}_store(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: R) -> flat
    for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    as gpr_address_imm = write(memory, effective(base, index, shift, offset), a)

// semantics/definitions/x86/instructions/moves.tl
inst vmovaps(a: i8) -> i8
    as ps as evex_by32 as evex_by64("vmovapd")
    as evex_by8("vmovdqu8") on avx512bw as evex_by16("vmovdqu16") on avx512bw
    = a
inst vmovups(a: i8) -> i8 as ps as evex_by32 = a
inst vmov{S}_load{T}(memory: flat, base: r64, index: r64, shift: imm2, offset: imm) -> T
    for (S, T, E) in (d, i32, ps), (q, i64, ps), (ups, i128, ps), (ups, i256, ps), (ups, i512, evex)
    as {E}_one_address = read(memory, effective(base, index, shift, offset), T)
inst vmov{S}_store{T}(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: T) -> flat
    for (S, T, E) in (d, i32, ps), (q, i64, ps), (ups, i128, ps), (ups, i256, ps), (ups, i512, evex)
    as {E}_one_address = write(memory, effective(base, index, shift, offset), a)
inst vmov{S}_in(a: R) -> T for (S, R, T) in (d, r32, i32), (q, r64, i64) as ps_one = a
inst vmov{S}_out(a: T) -> R for (S, R, T) in (d, r32, i32), (q, r64, i64) as ps_one_reg = a
inst vmovq(a: i64) -> i64 as ps_one = a
inst vpextr{S}(a: i128, index: imm8) -> R
    for (S, T, R, WIDE) in (b, i8, r32, i32), (w, i16, r32, i32), (d, i32, r32, i32), (q, i64, r64, i64)
    as ps_one_reg = zero_extend(x86.extract[T](a, index), WIDE)
inst vpinsr{S}(a: i128, new: R, index: imm8) -> i128
    for (S, R, FORMAT) in (b, r8, ps_one_r32), (w, r16, ps_one_r32), (d, r32, ps_one), (q, r64, ps_one)
    as FORMAT = x86.insert(a, new, index)
inst vextracti128(a: i256, index: imm8) -> i128
    as sse_one_reg as ps_one_reg("vextractf128") as evex_one_reg_by32("vextracti32x4")
    = x86.extract[i128](a, index)
inst vinserti128(a: i256, new: i128, index: imm8) -> i256
    as sse_one as ps_one("vinsertf128") as evex_one_by32("vinserti32x4")
    = x86.insert(a, new, index)
inst vextracti{S}_512(a: i512, index: imm8) -> T for (S, T, UNIT) in ("32x4", i128, 32), ("64x4", i256, 64)
    as evex_one_reg_by{UNIT} = x86.extract[T](a, index)
inst vinserti{S}_512(a: i512, new: T, index: imm8) -> i512 for (S, T, UNIT) in ("32x4", i128, 32), ("64x4", i256, 64)
    as evex_one_by{UNIT} = x86.insert(a, new, index)
inst vpbroadcast{S}_{N}(a: T) -> i{N} for N in 128, 256, 512
    for (S, T, UNIT, F) in (b, i8, 8, avx512bw), (w, i16, 16, avx512bw), (d, i32, 32, avx512f), (q, i64, 64, avx512f)
    as sse_one on avx2 as evex_one_by{UNIT} on F
    = x86.broadcast[i{N}](a)
inst vpbroadcast{S}_general{N}(a: R) -> i{N} on F for N in 128, 256, 512
    for (S, R, TRAITS, F) in (b, r8, by8_r32, avx512bw), (w, r16, by16_r32, avx512bw), (d, r32, by32, avx512f),
                             (q, r64, by64, avx512f)
    as evex_one_{TRAITS} = x86.broadcast[i{N}](a)
inst vbroadcastss_{N}(a: i32) -> i{N} on avx2 for N in 128, 256 as ps_one = x86.broadcast[i{N}](a)
inst vbroadcastf128(a: i128) -> i256 on avx as ps_one_memory = x86.broadcast[i256](a)
inst vpmov{KIND}x{S}(a: T) -> R for (KIND, EXTEND) in (z, zero_extend), (s, sign_extend)
    for (S, T, R, F) in (bw, i8, i16, avx512bw), (bd, i8, i32, avx512f), (bq, i8, i64, avx512f),
                        (wd, i16, i32, avx512f), (wq, i16, i64, avx512f), (dq, i32, i64, avx512f)
    as sse as evex on F = EXTEND(a, R)
inst v{NAME}{S}(a: T) -> R on F for NAME in pmov, pmovs, pmovus
    for (S, T, R, F) in (wb, i16, i8, avx512bw), (db, i32, i8, avx512f), (qb, i64, i8, avx512f),
                        (dw, i32, i16, avx512f), (qw, i64, i16, avx512f), (qd, i64, i32, avx512f)
    as evex_reg = x86.NAME[R](a)
inst v{NAME}_{N}(a: i{N}) -> r32 for N in 128, 256
    for (NAME, T, E) in (pmovmskb, i8, sse), (movmskps, i32, ps), (movmskpd, i64, ps)
    as {E}_one_reg = zero_extend(each(N /u T.bits, element(a, T, lane)[T.bits - 1]), i32)
inst movd_to_mmx(a: r32) -> mm as gpr_reg = x86.mmx_from_word(a)
inst movd_from_mmx(a: mm) -> r32 as gpr_reg = x86.mmx_to_word(a)
inst movq_to_mmx(a: r64) -> mm as gpr_reg = a
inst movq_from_mmx(a: mm) -> r64 as gpr_reg = a
inst movq_mmx(a: mm) -> mm as gpr = a
inst movq_store_mmx(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: mm) -> flat
    as gpr_address = write(memory, effective(base, index, shift, offset), a)

// semantics/definitions/x86/instructions/shuffles.tl
inst v{NAME}(a: i128, imm: imm8) -> i128
    for (NAME, UNIT, F) in (pshufd, 32, avx512f), (pshuflw, 16, avx512bw), (pshufhw, 16, avx512bw)
    as sse as evex_by{UNIT} on F = x86.NAME(a, imm)
inst vpermilps(a: i128, imm: imm8) -> i128 on avx as ps as evex_by32 = x86.pshufd(a, imm)
inst v{NAME}(a: i128, imm: imm8) -> i128 for NAME in pslldq, psrldq as sse_shift as evex_reg on avx512bw = x86.NAME(a, imm)
inst vpermq(a: i256, imm: imm8) -> i256 on avx2 as sse as evex_by64 = x86.permq(a, imm)
inst vshufps(a: i128, b: i128, imm: imm8) -> i128 as ps as evex_by32 = x86.shufps(a, b, imm)
inst vpalignr(a: i128, b: i128, imm: imm8) -> i128 as sse as evex_by8 on avx512bw = x86.palignr(a, b, imm)
inst vpblendw(a: i128, b: i128, imm: imm8) -> i128 as sse = x86.blendw(a, b, imm)
inst vinsertps(a: i128, b: i128, imm: imm8) -> i128 as ps_one_reg = x86.insertps(a, b, imm)
inst vperm2f128(a: i256, b: i256, imm: imm8) -> i256 on avx as ps_one = x86.perm2x128(a, b, imm)
inst vshuff32x4(a: i512, b: i512, imm: imm8) -> i512 on avx512f as evex_one_by32 as evex_one_by64("vshuff64x2")
    = x86.shuf128(a, b, imm)
inst vshufpd_{W}(a: W, b: W, imm: imm8) -> W for W in i128, i256, i512 as ps_one as evex_one_by64 = x86.shufpd(a, b, imm)
inst vblendps_{W}(a: W, b: W, imm: imm8) -> W for W in i128, i256 as ps_one = x86.blendd(a, b, imm)
inst valign{S}_{W}(a: W, b: W, imm: imm8) -> W on avx512f for (S, UNIT) in (d, 32), (q, 64) for W in i128, i256, i512
    as evex_one_by{UNIT} = x86.align{S}(a, b, imm)
inst vpunpck{HALF}{S}(a: i128, b: i128) -> i128 for HALF in l, h
    for (S, UNIT, F) in (bw, 8, avx512bw), (wd, 16, avx512bw), (dq, 32, avx512f), (qdq, 64, avx512f)
    as sse as evex_by{UNIT} on F = x86.unpck{HALF}{S}(a, b)
inst vunpck{HALF}{P}(a: i128, b: i128) -> i128 for HALF in l, h for (P, S, UNIT) in (ps, dq, 32), (pd, qdq, 64)
    as ps as evex_by{UNIT} = x86.unpck{HALF}{S}(a, b)
inst v{NAME}(a: i128) -> i128 for NAME in movsldup, movshdup as ps as evex_by32 = x86.NAME(a)
inst vmovddup(a: i128) -> i128 as ps_reg as evex_reg_by64 = x86.movddup(a)
inst v{NAME}(a: i128, b: i128) -> i128
    for (NAME, OP) in (movss, movss), (movsd, movsd), (movhlps, movhlps), (movlhps, unpcklqdq)
    as ps_one_reg = x86.OP(a, b)
inst v{NAME}(a: i128, half: i64) -> i128 for (NAME, OP) in (movlps, movsd), (movlpd, movsd), (movhpd, unpcklqdq)
    as ps_one_memory = x86.OP(a, zero_extend(half, i128))
inst vpshufb(table: table128, control: i8) -> i8 as sse as evex on avx512bw
    = if control[7] then 0 else chosen(table, i8, control[0..4])
inst vpermil{P}_by(table: table128, index: T) -> T on avx for (P, T, LOW) in (ps, i32, 0), (pd, i64, 1)
    as ps as evex = chosen(table, T, index[LOW..2])
inst vpermd_256(index: i32, table: table256) -> i32 on avx2 as sse as evex_ymm = wrapped(table, index)
inst vperm{S}_{N}(index: T, table: table{N}) -> T on F
    for (S, T, N, R, F) in (d, i32, 512, zmm, avx512f), (q, i64, 256, ymm, avx512vl), (q, i64, 512, zmm, avx512f),
        (w, i16, 128, xmm, avx512bw), (w, i16, 256, ymm, avx512bw), (w, i16, 512, zmm, avx512bw),
        (b, i8, 128, xmm, avx512vbmi), (b, i8, 256, ymm, avx512vbmi), (b, i8, 512, zmm, avx512vbmi)
    as evex_{R} = wrapped(table, index)
inst vpermi2{S}_{N}(index: T, low: table{N}, high: table{N}) -> T on F
    for (S, T, F) in (b, i8, avx512vbmi), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    for (N, R) in (128, xmm), (256, ymm), (512, zmm)
    as evex_tied_{R} as evex_213_{R}("vpermt2{S}")
    = if index & (N /u T.bits) == 0 then wrapped(low, index) else wrapped(high, index)
inst v{NAME}(a: T, b: T, m: T) -> T
    for (NAME, T, E) in (pblendvb, i8, sse), (blendvps, i32, ps), (blendvpd, i64, ps)
    as {E}_four = if m <s 0 then b else a

// semantics/definitions/x86/instructions/integer.tl
inst vp{NAME}(a: i8, b: i8) -> i8 for (NAME, OP) in (and, &), (or, |), (xor, ^)
    commutes as sse as ps("v{NAME}ps") as evex_by32("vp{NAME}d") as evex_by64("vp{NAME}q") = a OP b
inst vpandn(a: i8, b: i8) -> i8 as sse as ps("vandnps") as evex_by32("vpandnd") as evex_by64("vpandnq") = ~a & b
inst vpternlog(a: i8, b: i8, c: i8, table: imm8) -> i8 on avx512f
    as evex_tied_by32("vpternlogd") as evex_tied_by64("vpternlogq") = x86.pternlog(a, b, c, zero_extend(table, i32))
inst vpadd{S}(a: T, b: T) -> T for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, x86), (q, i64, x86)
    commutes as sse as evex on F = a + b
inst vpsub{S}(a: T, b: T) -> T for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, x86), (q, i64, x86)
    as sse as evex on F = a - b
fn clamped_s(wide, T) = saturated(wide, -(1 << (T.bits - 1)), (1 << (T.bits - 1)) - 1)[0..T.bits]
fn clamped_u(wide, T) = saturated(wide, 0, (1 << T.bits) - 1)[0..T.bits]
inst vpadd{KIND}{S}(a: T, b: T) -> T for (KIND, SIGN) in (s, s), (us, u) for (S, T) in (b, i8), (w, i16)
    commutes as sse as evex on avx512bw = clamped_{SIGN}(widen_{SIGN}(a, 2) + widen_{SIGN}(b, 2), T)
inst vpsub{KIND}{S}(a: T, b: T) -> T for (KIND, SIGN) in (s, s), (us, u) for (S, T) in (b, i8), (w, i16)
    as sse as evex on avx512bw = clamped_{SIGN}(widen_{SIGN}(a, 2) - widen_{SIGN}(b, 2), T)
inst vp{NAME}{S}(a: T, b: T) -> T for (NAME, WINS) in (minu, <u), (maxu, >u), (mins, <s), (maxs, >s)
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, x86)
    commutes as sse as evex on F = if a WINS b then a else b
inst vp{NAME}q(a: i64, b: i64) -> i64 on avx512f for (NAME, WINS) in (minu, <u), (maxu, >u), (mins, <s), (maxs, >s)
    commutes as evex = if a WINS b then a else b
inst vpabs{S}(a: T) -> T for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, x86)
    as sse as evex on F = absolute(a)
inst vpabsq(a: i64) -> i64 on avx512f as evex = absolute(a)
inst vpavg{S}(a: T, b: T) -> T for (S, T) in (b, i8), (w, i16) commutes as sse as evex on avx512bw = x86.pavg(a, b)
inst vpsign{S}(a: T, sign: T) -> T for (S, T) in (b, i8), (w, i16), (d, i32) as sse = x86.psign(a, sign)
inst vplzcnt{S}(a: T) -> T on avx512cd for (S, T) in (d, i32), (q, i64) as evex = leading_zeros(a)
inst vpcmpeq{S}(a: T, b: T) -> T for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64) commutes as sse = x86.cmpeq(a, b)
inst vpcmpgt{S}(a: T, b: T) -> T for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64) as sse = x86.cmpgt(a, b)
inst vpmull{S}(a: T, b: T) -> T for (S, T, F) in (w, i16, avx512bw), (d, i32, x86) commutes as sse as evex on F = a * b
inst vpmullq(a: i64, b: i64) -> i64 on avx512dq commutes as evex = a * b
inst vpmul{NAME}(a: i64, b: i64) -> i64 for (NAME, S) in (udq, u), (dq, s) commutes as sse as evex = x86.mul{S}(a, b)
inst vpmulhrsw(a: i16, b: i16) -> i16 commutes as sse as evex on avx512bw = x86.pmulhrs(a, b)
inst vpmulh{NAME}(a: i16, b: i16) -> i16 for (NAME, S) in (uw, u), (w, s)
    commutes as sse as evex on avx512bw = full_product_{S}(a, b)[16..32]
inst v{NAME}(a: W, b: W) -> W for (NAME, T, W) in (pmaddwd, i16, i32), (pmaddubsw, i8, i16)
    as sse as evex on avx512bw = x86.NAME(element(a, T, 0), element(b, T, 0), element(a, T, 1), element(b, T, 1))
inst vpmadd52{PART}uq(sum: i64, a: i64, b: i64) -> i64 on avx512ifma for PART in l, h
    as evex_tied = x86.madd52{PART}(sum, a, b)
inst vph{NAME}{S}(pair: W) -> T for (NAME, OP) in (add, +), (sub, -) for (S, T, W) in (w, i16, i32), (d, i32, i64)
    as sse_pack = element(pair, T, 0) OP element(pair, T, 1)
inst vph{NAME}sw(pair: i32) -> i16 for NAME in add, sub as sse_pack = vp{NAME}sw(pair[0..16], pair[16..32])
inst v{NAME}(a: T) -> R
    for (NAME, T, R) in (packsswb, i16, i8), (packuswb, i16, i8), (packssdw, i32, i16), (packusdw, i32, i16)
    as sse_pack as evex_pack on avx512bw = x86.NAME(a)
inst v{NAME}{S}{BY}(a: T, count: COUNT) -> T
    for (NAME, S, T, F) in (psll, w, i16, avx512bw), (psrl, w, i16, avx512bw), (psra, w, i16, avx512bw),
        (psll, d, i32, x86), (psrl, d, i32, x86), (psra, d, i32, x86), (psll, q, i64, x86), (psrl, q, i64, x86)
    for (BY, COUNT, FORMAT) in ("", imm8, sse_shift), (_by, count, sse)
    as FORMAT as evex_reg on F = x86.NAME(a, count)
inst vpsraq{BY}(a: i64, count: COUNT) -> i64 on avx512f for (BY, COUNT) in ("", imm8), (_by, count)
    as evex_reg = x86.psra(a, count)
inst v{NAME}v{S}(a: T, count: T) -> T on avx2
    for (NAME, S, T) in (psll, d, i32), (psrl, d, i32), (psra, d, i32), (psll, q, i64), (psrl, q, i64)
    as sse as evex = x86.NAME(a, count)
inst v{NAME}v{S}(a: T, count: T) -> T on F
    for (NAME, S, T, F) in (psll, w, i16, avx512bw), (psrl, w, i16, avx512bw), (psra, w, i16, avx512bw),
                           (psra, q, i64, avx512f)
    as evex = x86.NAME(a, count)
inst v{NAME}w_bytes(a: i8, count: imm8) -> i8 for (NAME, SHIFT) in (psll, <<), (psrl, >>u)
    as sse_shift as evex_reg_unmasked on avx512bw = a SHIFT count | any(i8) & ~((-1: i8) SHIFT count)
inst vp{NAME}{V}{S}(a: T, count: COUNT) -> T on avx512f for NAME in rol, ror
    for (V, S, T, COUNT) in ("", d, i32, imm8), ("", q, i64, imm8), (v, d, i32, i32), (v, q, i64, i64)
    as evex = scalar_{NAME}(a, count)
inst extrq(a: i128, length: imm8, index: imm8) -> i128 on sse4a as sse_one_tied
    = concat(any(i64), x86.extrq(a[0..64], zero_extend(length, i64), zero_extend(index, i64)))
inst insertq(a: i128, field: i128, length: imm8, index: imm8) -> i128 on sse4a as sse_one_reg
    = concat(any(i64), x86.insertq(a[0..64], field[0..64], zero_extend(length, i64), zero_extend(index, i64)))
inst extrq_by(a: i128, control: i128) -> i128 on sse4a as sse_one_reg
    = concat(any(i64), x86.extrq(a[0..64], control[0..64], control[8..72]))
inst insertq_by(a: i128, field: i128) -> i128 on sse4a as sse_one_reg
    = concat(any(i64), x86.insertq(a[0..64], field[0..64], field[64..128], field[64..128] >>u 8))

// semantics/definitions/x86/instructions/float.tl
inst v{NAME}ps(a: i8, b: i8) -> i8 for (NAME, OP) in (and, &), (or, |), (xor, ^)
    commutes as ps as evex_by32("vp{NAME}d") as evex_by64("vp{NAME}q") = a OP b
inst vandnps(a: i8, b: i8) -> i8 as ps as evex_by32("vpandnd") as evex_by64("vpandnq") = ~a & b
inst v{NAME}p{X}(a: T, b: T) -> T for (NAME, OP) in (add, +), (mul, *) for (X, T) in (s, f32), (d, f64)
    commutes as ss("v{NAME}s{X}") as evex_ss("v{NAME}s{X}") as ps as evex = with_quiet_nan(a OP b, a, b, b)
inst v{NAME}p{X}(a: T, b: T) -> T for (NAME, OP) in (sub, -), (div, /) for (X, T) in (s, f32), (d, f64)
    as ss("v{NAME}s{X}") as evex_ss("v{NAME}s{X}") as ps as evex = with_quiet_nan(a OP b, a, b, b)
inst vsqrtp{X}(a: T) -> T for (X, T) in (s, f32), (d, f64)
    as ss("vsqrts{X}") as evex_ss("vsqrts{X}") as ps as evex = with_quiet_nan(square_root(a), a, a, a)
inst v{NAME}p{X}(a: T, b: T) -> T for NAME in min, max for (X, T) in (s, f32), (d, f64)
    as ss("v{NAME}s{X}") as evex_ss("v{NAME}s{X}") as ps as evex = x86.NAME(a, b)
fn embedded(rounding: i2) = concat((2: i30), rounding)
inst v{NAME}p{X}_round(a: T, b: T, rounding: imm2) -> T on avx512f for (X, T) in (s, f32), (d, f64)
    for (NAME, FUNCTION) in (add, sum), (sub, difference), (mul, product), (div, quotient)
    as evex_ss("v{NAME}s{X}") as evex_zmm = with_quiet_nan({FUNCTION}_toward(embedded(rounding), a, b), a, b, b)
inst vsqrtp{X}_round(a: T, rounding: imm2) -> T on avx512f for (X, T) in (s, f32), (d, f64)
    as evex_ss("vsqrts{X}") as evex_zmm = with_quiet_nan(square_root_toward(embedded(rounding), a), a, a, a)
fn fused_lane(rounding, a, b, c, negates_product, subtracts) =
    with_quiet_nan(fused_toward(rounding, if negates_product then -a else a, b, if subtracts then -c else c), a, b, c)
inst v{NAME}p{X}(a: T, b: T, c: T) -> T on fma for (X, T) in (s, f32), (d, f64)
    for (NAME, NEGATES, SUBTRACTS) in (fmadd, false, false), (fmsub, false, true), (fnmadd, true, false),
                                      (fnmsub, true, true)
    as ss_132("v{NAME}132s{X}") as ss_213("v{NAME}213s{X}") as ss_231("v{NAME}231s{X}")
    as evex_ss_132("v{NAME}132s{X}") as evex_ss_213("v{NAME}213s{X}") as evex_ss_231("v{NAME}231s{X}")
    as ps_213("v{NAME}213p{X}") as ps_132("v{NAME}132p{X}") as ps_231("v{NAME}231p{X}")
    as evex_213("v{NAME}213p{X}") as evex_132("v{NAME}132p{X}") as evex_231("v{NAME}231p{X}")
    = fused_lane(4, a, b, c, NEGATES, SUBTRACTS)
inst v{NAME}p{X}_round(a: T, b: T, c: T, rounding: imm2) -> T on avx512f for (X, T) in (s, f32), (d, f64)
    for (NAME, NEGATES, SUBTRACTS) in (fmadd, false, false), (fmsub, false, true), (fnmadd, true, false),
                                      (fnmsub, true, true)
    as evex_ss_213("v{NAME}213s{X}") as evex_zmm_213("v{NAME}213p{X}") as evex_zmm_231("v{NAME}231p{X}")
    = fused_lane(embedded(rounding), a, b, c, NEGATES, SUBTRACTS)
fn half_of(pair, T, lane) = float(element(pair, T, lane), T)
fn fused_pair(rounding, a, b, c, T, subtracting) = each(2,
    fused_lane(rounding, half_of(a, T, lane), half_of(b, T, lane), half_of(c, T, lane), false, lane == subtracting))
inst v{NAME}p{X}(a: W, b: W, c: W) -> W on fma for (NAME, SUBTRACTING) in (fmaddsub, 0), (fmsubadd, 1)
    for (X, T, W, N) in (s, f32, i64, 32), (d, f64, i128, 64)
    as ps_213("v{NAME}213p{X}") as ps_132("v{NAME}132p{X}") as ps_231("v{NAME}231p{X}")
    as evex_213_by{N}("v{NAME}213p{X}") as evex_132_by{N}("v{NAME}132p{X}") as evex_231_by{N}("v{NAME}231p{X}")
    = fused_pair(4, a, b, c, T, SUBTRACTING)
inst v{NAME}p{X}_round(a: W, b: W, c: W, rounding: imm2) -> W on avx512f
    for (NAME, SUBTRACTING) in (fmaddsub, 0), (fmsubadd, 1) for (X, T, W, N) in (s, f32, i64, 32), (d, f64, i128, 64)
    as evex_zmm_213_by{N}("v{NAME}213p{X}") = fused_pair(embedded(rounding), a, b, c, T, SUBTRACTING)
inst vaddsubp{X}(a: W, b: W) -> W for (X, T, W) in (s, f32, i64), (d, f64, i128) as ps
    = concat(bits(vaddp{X}(half_of(a, T, 1), half_of(b, T, 1))), bits(vsubp{X}(half_of(a, T, 0), half_of(b, T, 0))))
inst vh{NAME}p{X}(pair: W) -> T for NAME in add, sub for (X, T, W) in (s, f32, i64), (d, f64, i128)
    as ps_pack = v{NAME}p{X}(half_of(pair, T, 0), half_of(pair, T, 1))
inst vcmpp{X}{KIND}(a: T, b: T, predicate: imm8) -> I on F for (X, T, I) in (s, f32, i32), (d, f64, i64)
    for (KIND, F, COUNT) in (_vex, avx, 32), ("", x86, 8)
    as ss("vcmps{X}") as ps
    undefined if predicate >=u COUNT
    = x86.cmp[I](a, b, zero_extend(predicate, i32))
inst v{NAME}s{X}(a: T, b: T) -> flags for NAME in comi, ucomi for (X, T) in (s, f32), (d, f64)
    as ps_one = flags_of(compare_ult(a, b), compare_uno(a, b), compare_ueq(a, b), false, false)
inst vroundp{X}(a: T, control: imm8) -> T for (X, T) in (s, f32), (d, f64)
    as ss("vrounds{X}") as ps = x86.rndscale(a, zero_extend(control[0..4], i32))
inst v{NAME}p{X}(a: T, control: imm8) -> T on F for (X, T) in (s, f32), (d, f64)
    for (NAME, F) in (rndscale, avx512f), (reduce, avx512dq), (getmant, avx512f)
    as evex_ss("v{NAME}s{X}") as evex = x86.NAME(a, zero_extend(control, i32))
inst vgetexpp{X}(a: T) -> T on avx512f for (X, T) in (s, f32), (d, f64) as evex_ss("vgetexps{X}") as evex = x86.getexp(a)
inst vrangep{X}(a: T, b: T, control: imm8) -> T on avx512dq for (X, T) in (s, f32), (d, f64)
    as evex_ss("vranges{X}") as evex = x86.range(a, b, zero_extend(control, i32))
inst vscalefp{X}(a: T, b: T) -> T on avx512f for (X, T) in (s, f32), (d, f64)
    as evex_ss("vscalefs{X}") as evex = x86.scalef(a, b, 4)
inst vscalefp{X}_round(a: T, b: T, rounding: imm2) -> T on avx512f for (X, T) in (s, f32), (d, f64)
    as evex_ss("vscalefs{X}") as evex_zmm = x86.scalef(a, b, embedded(rounding))
inst vfixupimmp{X}(old: T, a: T, table: I, exceptions: imm8) -> T on avx512f
    for (X, T, I) in (s, f32, i32), (d, f64, i64)
    as evex_tied = x86.fixup(old, a, table)
inst vfixupimms{X}(old: T, a: i128, table: I, exceptions: imm8) -> i128 on avx512f
    for (X, T, I) in (s, f32, i32), (d, f64, i64)
    as evex_low_tied_unmasked = concat(a[T.bits..128], bits(x86.fixup(old, half_of(a, T, 0), table)))
inst v{NAME}ps(a: f32) -> f32 for NAME in rcp, rsqrt as ss("v{NAME}ss") as ps = x86.NAME(a)
inst v{NAME}14p{X}(a: T) -> T on avx512f for NAME in rcp, rsqrt for (X, T) in (s, f32), (d, f64)
    as evex_ss("v{NAME}14s{X}") as evex = x86.{NAME}14_{T}(a)
inst v{NAME}28p{X}(a: T) -> T on avx512er for NAME in rcp, rsqrt for (X, T) in (s, f32), (d, f64)
    as evex_ss("v{NAME}28s{X}") as evex_zmm = x86.{NAME}28_{T}(a)
inst vexp2p{X}(a: T) -> T on avx512er for (X, T) in (s, f32), (d, f64) as evex_zmm = x86.exp2_{T}(a)

// semantics/definitions/x86/instructions/conversion.tl
inst v{CVT}{NAME}(a: T) -> i32 for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11) for (NAME, T) in (ps2dq, f32), (pd2dq, f64)
    as ps as evex = x86.to_signed[i32](a, ROUNDING)
inst v{CVT}{NAME}(a: T) -> R on F for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11)
    for (NAME, KIND, T, R, F) in (ps2udq, unsigned, f32, i32, avx512f), (pd2udq, unsigned, f64, i32, avx512f),
        (ps2qq, signed, f32, i64, avx512dq), (pd2qq, signed, f64, i64, avx512dq),
        (ps2uqq, unsigned, f32, i64, avx512dq), (pd2uqq, unsigned, f64, i64, avx512dq)
    as evex = x86.to_{KIND}[R](a, ROUNDING)
inst vcvt{P}2{U}{S}_round(a: T, rounding: imm2) -> R on F for (P, T) in (ps, f32), (pd, f64)
    for (U, KIND) in ("", signed), (u, unsigned) for (S, R, F) in (dq, i32, avx512f), (qq, i64, avx512dq)
    as evex_zmm = x86.to_{KIND}[R](a, embedded(rounding))
inst v{CVT}s{X}2{NAME}_{I}(a: T) -> R on F for (CVT, ROUNDING) in (cvt, 4), (cvtt, 11) for (X, T) in (s, f32), (d, f64)
    for (NAME, KIND, FORMAT, F) in (si, signed, ps_one, x86), (usi, unsigned, evex_low, avx512f)
    for (I, R) in (i32, r32), (i64, r64)
    as FORMAT = x86.to_{KIND}[I](a, ROUNDING)
inst vcvts{X}2{NAME}_round{I}(a: T, rounding: imm2) -> R on avx512f for (X, T) in (s, f32), (d, f64)
    for (NAME, KIND) in (si, signed), (usi, unsigned) for (I, R) in (i32, r32), (i64, r64)
    as evex_low = x86.to_{KIND}[I](a, embedded(rounding))
inst vcvtdq2{P}(a: i32) -> R for (P, R) in (ps, f32), (pd, f64) as ps as evex = from_signed(a, R)
inst vcvt{NAME}2{P}(a: T) -> R on F for (P, R) in (ps, f32), (pd, f64)
    for (NAME, KIND, T, F) in (udq, unsigned, i32, avx512f), (qq, signed, i64, avx512dq), (uqq, unsigned, i64, avx512dq)
    as evex = from_{KIND}(a, R)
inst vcvt{U}{NAME}_round(a: T, rounding: imm2) -> R on F for (U, KIND) in ("", signed), (u, unsigned)
    for (NAME, T, R, F) in (dq2ps, i32, f32, avx512f), (qq2ps, i64, f32, avx512dq), (qq2pd, i64, f64, avx512dq)
    as evex_zmm = from_{KIND}_toward(embedded(rounding), a, R)
inst vcvt{NAME}2s{X}{S}(a: R) -> T on F for (X, T) in (s, f32), (d, f64) for (S, R) in (l, r32), (q, r64)
    for (NAME, KIND, FORMAT, F) in (si, signed, ss, x86), (usi, unsigned, evex_ss_unmasked, avx512f)
    as FORMAT = from_{KIND}(a, T)
inst vcvt{NAME}2s{X}{S}_round(rounding: imm2, a: R) -> T on avx512f for (NAME, KIND) in (si, signed), (usi, unsigned)
    for (X, S, R, T) in (s, l, r32, f32), (s, q, r64, f32), (d, q, r64, f64)
    as evex_ss_unmasked = from_{KIND}_toward(embedded(rounding), a, T)
inst vcvtp{X}2p{Y}(a: T) -> R for (X, Y, T, R) in (s, d, f32, f64), (d, s, f64, f32)
    as ss("vcvts{X}2s{Y}") as evex_ss("vcvts{X}2s{Y}") as ps as evex = with_quiet_nan(convert(a, R), a, a, a)
inst vcvtpd2ps_round(a: f64, rounding: imm2) -> f32 on avx512f as evex_ss("vcvtsd2ss") as evex_zmm
    = with_quiet_nan(convert_toward(embedded(rounding), a, f32), a, a, a)
inst vcvtph2ps(a: f16) -> f32 on f16c as ps as evex = with_quiet_nan(convert(a, f32), a, a, a)
inst vcvtps2ph(a: f32, control: imm8) -> i16 on f16c as ps_reg as evex_reg = x86.to_half(a, zero_extend(control, i32))

// semantics/definitions/x86/instructions/masks.tl
inst kand(a: mask, b: mask) -> mask on avx512f
    commutes as kmask_by16_select("kandw") as kmask_by64_select("kandq") on avx512bw = a && b
inst k{NAME}(a: mask, b: mask) -> mask on avx512f for (NAME, OP) in (or, |), (xor, ^), (xnor, ==)
    commutes as kmask_by16("k{NAME}w") as kmask_by64("k{NAME}q") on avx512bw = a OP b
inst kandn(a: mask, b: mask) -> mask on avx512f as kmask_by16("kandnw") as kmask_by64("kandnq") on avx512bw = !a && b
inst knot(a: mask) -> mask on avx512f as kmask_by16("knotw") as kmask_by64("knotq") on avx512bw = !a
fn holds(predicate, is_less, is_equal) =
    (if predicate[1] then !predicate[0] && (is_less || is_equal) else if predicate[0] then is_less else is_equal)
    != predicate[2]
inst vpcmp{U}{S}(a: T, b: T, predicate: imm8) -> mask on F for (U, LESS) in ("", <s), (u, <u)
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    as evex = holds(predicate, a LESS b, a == b)
inst vpcmp{NAME}{S}_mask(a: T, b: T) -> mask on F for (NAME, TEST) in (eq, ==), (gt, >s)
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    as evex = a TEST b
inst vptest{NAME}{S}(a: T, b: T) -> mask on F for (NAME, TEST) in (m, !=), (nm, ==)
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    commutes as evex = a & b TEST 0
inst vcmpp{X}_mask(a: T, b: T, predicate: imm8) -> mask on avx512f for (X, T) in (s, f32), (d, f64)
    as evex_low("vcmps{X}") as evex
    undefined if predicate >=u 32
    = x86.compare(a, b, zero_extend(predicate, i32))
inst vfpclassp{X}(a: T, classes: imm8) -> mask on avx512dq for (X, T) in (s, f32), (d, f64)
    as evex_low("vfpclasss{X}") as evex = x86.fpclass(a, zero_extend(classes, i32))
inst vpblendm{S}(old: T, new: T, k: mask) -> T on F
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    as evex_masked_select = if k then new else old
inst vmovdqu{N}_zero(new: i{N}, k: mask) -> i{N} on F
    for (N, F) in (8, avx512bw), (16, avx512bw), (32, avx512f), (64, avx512f)
    as evex_masked_zero_select = if k then new else 0
inst vpmov{S}2m(a: T) -> mask on F
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512dq), (q, i64, avx512dq)
    as evex_reg_unmasked = a <s 0
inst vpmovm2{S}(k: mask) -> T on F
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512dq), (q, i64, avx512dq)
    as evex_reg_unmasked = sign_extend(k, T)
inst kmov{S}(a: K) -> K on F for (S, K, F) in (w, k16, avx512f), (q, k64, avx512bw) as kmask_mem = a
inst kmov{S}_in(a: R) -> K on F
    for (S, K, R, N, F) in (w, k16, r32, 16, avx512f), (d, k32, r32, 32, avx512bw), (q, k64, r64, 64, avx512bw)
    as kmask = a[0..N]
inst kmov{S}_out(a: K) -> R on F
    for (S, K, R, T, F) in (w, k16, r32, i32, avx512f), (d, k32, r32, i32, avx512bw), (q, k64, r64, i64, avx512bw)
    as kmask = zero_extend(a, T)
inst kmov{S}_store(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: K) -> flat on F
    for (S, K, F) in (w, k16, avx512f), (q, k64, avx512bw)
    as kmask_address = write(memory, effective(base, index, shift, offset), a)
inst kshift{D}{S}(a: K, count: imm8) -> K on F for D in l, r for (S, K, F) in (w, k16, avx512f), (q, k64, avx512bw)
    as kmask = x86.kshift{D}(a, count)
inst kadd{S}(a: K, b: K) -> K on F
    for (S, K, F) in (b, k8, avx512dq), (w, k16, avx512dq), (d, k32, avx512bw), (q, k64, avx512bw)
    as kmask = a + b
fn tested(a, b, counted) = flags_of(~a & b & counted == 0, false, a & b & counted == 0, false, false)
inst ktest{S}(a: K, b: K) -> flags on F
    for (S, K, F) in (b, k8, avx512dq), (w, k16, avx512dq), (d, k32, avx512bw), (q, k64, avx512bw)
    as kmask = tested(a, b, -1)
inst kortest{S}(a: K, b: K) -> flags on F
    for (S, K, F) in (b, k8, avx512dq), (w, k16, avx512f), (d, k32, avx512bw), (q, k64, avx512bw)
    as kmask = flags_of(x86.kortestc(a, b), false, x86.kortestz(a, b), false, false)
inst vpbroadcastm{S}_{N}(k: K) -> i{N} on avx512cd for (S, K, T) in (b2q, k8, i64), (w2d, k16, i32) for N in 128, 256, 512
    as evex_one_reg_unmasked = x86.broadcast[i{N}](zero_extend(k, T))

// semantics/definitions/x86/instructions/wholes.tl
inst vptest_{W}(a: W, b: W) -> flags for W in i128, i256 as ps_one = tested(a, b, -1)
inst vtest{P}_{W}(a: W, b: W) -> flags on avx for (P, T) in (ps, i32), (pd, i64) for W in i128, i256
    as ps_one = tested(a, b, each(W.bits /u T.bits, (1 << (T.bits - 1): T)))
inst vphminposuw(a: i128) -> i128 as sse_one = "llvm.x86.sse41.phminposuw"(a)
inst vmpsadbw(a: i128, b: i128, imm: imm8) -> i128 as sse_one = "llvm.x86.sse41.mpsadbw"(a, b, imm)
inst vmpsadbw_256(a: i256, b: i256, imm: imm8) -> i256 on avx2 as sse_one = "llvm.x86.avx2.mpsadbw"(a, b, imm)
inst vpsadbw(a: i64, b: i64) -> i64 as sse as evex_unmasked on avx512bw
    = "llvm.x86.sse2.psad.bw"(zero_extend(a, i128), zero_extend(b, i128))[0..64]
inst vdbpsadbw(a: i128, b: i128, imm: imm8) -> i128 on avx512bw as evex_by16
    = "llvm.x86.avx512.dbpsadbw.128"(a, b, zero_extend(imm, i32))
inst vpmultishiftqb(control: i64, a: i64) -> i64 on avx512vbmi as evex_by8
    = "llvm.x86.avx512.pmultishift.qb.128"(zero_extend(control, i128), zero_extend(a, i128))[0..64]
inst vpconflict{S}_{N}(a: i{N}) -> i{N} on avx512cd for (S, UNIT) in (d, 32), (q, 64) for N in 128, 256, 512
    as evex_one_by{UNIT} = "llvm.x86.avx512.conflict.{S}.{N}"(a)
inst vp{NAME}{S}_{N}(old: W, a: W, k: k16) -> W on avx512f for NAME in compress, expand
    for (S, T, N, W) in (d, i32, 4, i128), (d, i32, 8, i256), (d, i32, 16, i512),
                        (q, i64, 2, i128), (q, i64, 4, i256), (q, i64, 8, i512)
    as evex_one_tied_masked_reg = "llvm.x86.avx512.mask.{NAME}.v{N}{T}"(a, old, k[0..N])
inst vp{NAME}{S}_zero{N}(a: W, k: k16) -> W on avx512f for NAME in compress, expand
    for (S, N, W) in (d, 4, i128), (d, 8, i256), (d, 16, i512), (q, 2, i128), (q, 4, i256), (q, 8, i512)
    as evex_one_masked_zero_reg = vp{NAME}{S}_{N}(0, a, k)
inst crc32{S}(crc: r32, data: R) -> r32 for (S, R, N) in (b, r8, 8), (w, r16, 16), (l, r32, 32)
    as gpr_tied = "llvm.x86.sse42.crc32.32.{N}"(crc, data)
inst crc32q(crc: r64, data: r64) -> r64 as gpr_tied = "llvm.x86.sse42.crc32.64.64"(crc, data)
fn string_flags(all) = flags_of(all[136], false, all[144], all[152], all[160])
fn string_i(all) = (zero_extend(all[128..136], i32), string_flags(all))
fn string_m(all) = (all[0..128], string_flags(all))
inst vpcmpistr{KIND}(pattern: i128, text: i128, control: imm8) -> (R, flags) for (KIND, R) in (i, ecx), (m, xmm0)
    let wide = zero_extend(control, i32)
    as ps_one = string_{KIND}(if control[0] then x86.strings_implicit_8(pattern, 0, text, 0, wide)
                              else x86.strings_implicit_16(pattern, 0, text, 0, wide))
inst vpcmpestr{KIND}(pattern: i128, m: eax, text: i128, n: edx, control: imm8) -> (R, flags)
    for (KIND, R) in (i, ecx), (m, xmm0)
    let wide = zero_extend(control, i32)
    as ps_one = string_{KIND}(if control[0] then x86.strings_explicit_8(pattern, m, text, n, wide)
                              else x86.strings_explicit_16(pattern, m, text, n, wide))

// semantics/definitions/x86/instructions/xop.tl
inst v{NAME}{S}(a: T, count: T) -> T on xop for NAME in pshl, psha for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    as sse_xmm evidence "cross-checked against SIMDe" = x86.v{NAME}(a, count)
inst vprot{S}{BY}(a: T, count: COUNT) -> T on xop
    for (S, T, BY, COUNT) in (b, i8, "", imm8), (w, i16, "", imm8), (d, i32, "", imm8), (q, i64, "", imm8),
                             (b, i8, _by, i8), (w, i16, _by, i16), (d, i32, _by, i32), (q, i64, _by, i64)
    as sse_xmm evidence "cross-checked against SIMDe" = scalar_rol(a, count)
inst vpcom{U}{S}(a: T, b: T, predicate: imm8) -> T on xop for (U, LESS) in ("", <s), (u, <u)
    for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    as sse_xmm evidence "cross-checked against SIMDe"
    let holding = (if a LESS b then 0xa3 else if a == b then 0x9a else 0xac): i8
    = sign_extend((holding >>u (predicate & 7))[0], T)
inst vpcmov(a: i8, b: i8, m: i8) -> i8 on xop as ps_four evidence "cross-checked against SIMDe" = a & m | b & ~m
inst vpperm(a: table128, b: table128, control: i8) -> i8 on xop as sse_xmm_four evidence "cross-checked against SIMDe"
    = x86.vpperm_byte(chosen(if control[4] then b else a, i8, control[0..4]), control)
inst vpermil2{P}(a: table128, b: table128, control: I, zeroing: imm8) -> T on xop
    for (P, T, I, LOW) in (ps, f32, i32, 0), (pd, f64, i64, 1)
    as ps_four evidence "cross-checked against SIMDe"
    let taken = float(chosen(if control[2] then b else a, I, control[LOW..2]), T)
    = if zeroing >=u 4 then any(T) else x86.vpermil2_lane(taken, control, zero_extend(zeroing, i32))

// lowerings/rules/ptx/windows.tl
set windows = global, shared, const, local, nc, ldu

// lowerings/rules/generic/simplify.tl
set narrow = i8, i16, i24
set words = narrow, i32
set integers = words, i64
set floats = f32, f64

// lowerings/rules/x86/idioms.tl
set lanes = i8, i16, i32, i64
fn bounds_smin(first, second, least, greatest) = first == least && second == greatest
fn bounds_smax(first, second, least, greatest) = first == greatest && second == least

// lowerings/rules/x86/bits.tl
fn ones_in_nibble() = (0x04030302_03020201_03020201_02010100: i128)
fn zeros_above_upper_nibble() = (0x00000000_00000000_01010101_02020308: i128)
fn zeros_above_lower_nibble() = (0x04040404_04040404_05050505_06060708: i128)
fn nibble_reversed() = (0x0f070b03_0d050901_0e060a02_0c040800: i128)
fn nibbles(T) = each(T.bits /u 8, (15: i8))
op x86.byte_{NAME}(a: T) -> T where T: int for (NAME, COUNT) in (ones, popcount), (zeros, leading_zeros)
    requires T.bits %u 8 == 0
    = each(T.bits /u 8, COUNT(element(a, i8, lane)))
op x86.byte_reversed(a: T) -> T where T: int
    requires T.bits %u 8 == 0
    = each(T.bits /u 8, reverse(element(a, i8, lane), 1))
op x86.byte_sum(a: T) -> T where T: int
    requires T.bits == 16 || T.bits == 32 || T.bits == 64
    = zero_extend("llvm.x86.sse2.psad.bw"(zero_extend(a, i128), (0: i128))[0..16], T)

// lowerings/rules/x86/float.tl
set roundings = 8, 9, 10, 11
fn infinite(T) = bits((inf: T))
fn least_normal(T) = infinite(T) & -infinite(T)
fn class_start(T, step) =
    if step == 0 then 0 else if step == 1 then 1 else if step == 2 then least_normal(T)
    else if step == 3 then infinite(T) else if step == 4 then infinite(T) + 1
    else if step == 5 then bits((nan: T)) else least_signed(infinite(T))

// lowerings/rules/generic/memory.tl
fn needs_split(align, T, wide) = !is_aligned(align, if T.bits == 64 then wide else T.bits /u 8)

// lowerings/rules/generic/small.tl
set small = i2, i3, i4

// lowerings/rules/ptx/memory.tl
set readable = generic, windows
set writable = generic, global, shared, local
fn is_reachable(offset, align, T) = fits_signed(offset, 32) && is_aligned(align, T.bits /u 8)

// lowerings/rules/ptx/bitfield.tl
fn is_run_through(mask: T, first) = first <u T.bits && is_low_mask(mask >>u first) && (mask >>u first)[0]
    && is_low_mask(mask >>u trailing_zeros(mask))

// lowerings/rules/ptx/conversion.tl
set halves = f16, bf16

// lowerings/rules/ptx/packed.tl
fn fma_adds(a, b) = fused(a, 1.0, b) is a + b
fn fma_subtracts(a, b) = fused(b, -1.0, a) is a - b

// lowerings/rules/ptx/intrinsics.tl
set roundings = rn, rz, rm, rp

// lowerings/rules/amdgpu/bitfield.tl
fn field_mask(offset, width) = low_mask(width & 31) << (offset & 31)

// lowerings/rules/gcn/scalar.tl
fn is_short_literal(k) = fits_signed(k, 16) && (k <s -16 || k >s 64)
