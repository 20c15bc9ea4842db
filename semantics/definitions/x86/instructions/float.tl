// Float instructions, each as one lane of its packed form and as its scalar form.
//
// Which operand's NaN an arithmetic result takes is left open, so that operands can change places.
truelow 1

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

/// An embedded rounding, as the operations number it.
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

// Those whose even and odd lanes differ take two at a time.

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

inst vaddsubp{X}(a: W, b: W) -> W on sse3 for (X, T, W) in (s, f32, i64), (d, f64, i128) as ps
    = concat(bits(vaddp{X}(half_of(a, T, 1), half_of(b, T, 1))), bits(vsubp{X}(half_of(a, T, 0), half_of(b, T, 0))))

inst vh{NAME}p{X}(pair: W) -> T on sse3 for NAME in add, sub for (X, T, W) in (s, f32, i64), (d, f64, i128)
    as ps_pack = v{NAME}p{X}(half_of(pair, T, 0), half_of(pair, T, 1))

// Without VEX there are only the first eight predicates.
inst vcmpp{X}{KIND}(a: T, b: T, predicate: imm8) -> I on F for (X, T, I) in (s, f32, i32), (d, f64, i64)
    for (KIND, F, COUNT) in (_vex, avx, 32), ("", x86, 8)
    as ss("vcmps{X}") as ps
    undefined if predicate >=u COUNT
    = x86.cmp[I](a, b, zero_extend(predicate, i32))

inst v{NAME}s{X}(a: T, b: T) -> flags for NAME in comi, ucomi for (X, T) in (s, f32), (d, f64)
    as ps_one = flags_of(compare_ult(a, b), compare_uno(a, b), compare_ueq(a, b), false, false)

inst vroundp{X}(a: T, control: imm8) -> T on sse41 for (X, T) in (s, f32), (d, f64)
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

// Unlike the other scalar forms, this one takes its upper lanes from its second source.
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
