// Simplifications that hold on every target.
truelow 1

set narrow = i8, i16, i24
set words = narrow, i32
set integers = words, i64
set floats = f32, f64

/// This must see the freedom that `nsz` gives, before that is dropped. Halving is left out: it can give a denormal,
/// which another user of the product might see unflushed.
combine scaled_without_signed_zeros on gcn, !gfx12 for FACTOR in 2.0, 4.0
    either_zero(fmul[nnan](x: f32, FACTOR)) if !ieee_mode() && flushes_both(f32) => amdgpu.scaled(x, FACTOR)

// An attribute only adds poison or freedom, so the plain value refines it.
combine drop_range for T in i1, integers
    in_range(x: T, low, end) => x

combine drop_float_class for T in f16, floats
    not_in_class(x: T, classes) => x

combine drop_either_zero for T in f16, floats
    either_zero(x: T) => x

combine drop_expect for T in i1, integers
    expect(x: T, likely) => x

combine drop_alignment for P in i32, i64
    aligned(address: P, align) => address

combine plain_address_arithmetic for P in i32, i64
    advance(address: P, offset, total, object, first) => add(address, offset)

combine ptrmask_as_and for P in i32, i64
    ptrmask(address: P, bits) => and(address, bits)

combine right_identity
    for T in integers
    for (OP, IDENTITY) in (add, 0), (sub, 0), (or, 0), (xor, 0), (shl, 0), (lshr, 0), (ashr, 0), (mul, 1)
    OP(x: T, IDENTITY) => x

combine and_of_known_bits for T in integers
    and(x: T, #MASK) if known(x & ~MASK == 0) => x

combine select_of_constant for T in i1, integers, f16, floats for (CONDITION, CHOSEN) in (true, a), (false, b)
    select(CONDITION, a: T, b) => CHOSEN

combine bitcast_and_back for (T, VIA) in (i16, f16), (f16, i16), (i32, f32), (f32, i32), (i64, f64), (f64, i64)
    bitcast[T](bitcast[VIA](x: T)) => x

combine trunc_of_extension for EXTEND in zext, sext for T in i1, narrow for WIDE in i32, i64
    trunc[T](EXTEND[WIDE](x: T)) => x

combine zext_of_trunc for T in i1, narrow
    zext[i32](trunc[T](x: i32)) if known(fits_unsigned(x, T.bits)) => x

combine sext_of_trunc for T in i1, narrow
    sext[i32](trunc[T](x: i32)) if known(fits_signed(x, T.bits)) => x

combine sub_of_constant for T in integers
    sub(x: T, #C) => add(x, {-C})

combine lane_of_upper_word on !x86 for T in i8, i16
    trunc[T](lshr(x: i64, #SHIFT)) if SHIFT >u 32 && SHIFT <u 64
 => trunc(lshr(trunc[i32](lshr(x, 32)), {SHIFT.lo - 32}))

combine lane_of_lower_word on !x86 for T in i8, i16
    trunc[T](lshr(x: i64, #SHIFT)) if SHIFT <=u 32 - T.bits => trunc(lshr(trunc[i32](x), {SHIFT.lo}))

combine add_of_constants for T in i32, i64
    add(add(x: T, #A), #B) => add(x, {A + B})

combine fneg_twice for T in f16, floats
    fneg(fneg(x: T)) => x

combine fabs_ignores_sign for T in f16, floats for INNER in fneg, fabs
    fabs(INNER(x: T)) => fabs(x)

combine join_of_halves for (T, WIDE) in (i8, i16), (i16, i32), (i32, i64)
    join[WIDE](trunc[T](x: WIDE), trunc(lshr(x, {T.bits}))) => freeze(x)

combine mul_by_power_of_two for T in i32, i64
    mul(x: T, #C) if is_power_of_two(C) => shl(x, {trailing_zeros(C)})

// LLVM IR has no high multiply, and spells the 64-bit one with 128-bit values.
combine mulh_from_wide_product for (EXTEND, HIGH) in (zext, umulh), (sext, smulh) for SHIFT in lshr, ashr
    trunc[i64](SHIFT(mul(EXTEND[i128](a: i64), EXTEND(b: i64)), 64)) => HIGH(a, b)

combine mulh_by_constant_from_wide_product
    for (EXTEND, WIDEN, HIGH) in (zext, zero_extend, umulh), (sext, sign_extend, smulh)
    for SHIFT in lshr, ashr
    trunc[i64](SHIFT(mul(EXTEND[i128](a: i64), #C), 64)) if WIDEN(C[0..64], i128) == C => HIGH(a, {C[0..64]})

combine mul_from_wide_product for EXTEND in zext, sext
    trunc[i64](mul(EXTEND[i128](a: i64), EXTEND(b: i64))) => mul(a, b)

combine udiv_by_power_of_two for T in i32, i64
    udiv(x: T, #C) if is_power_of_two(C) => lshr(x, {trailing_zeros(C)})
    lemma C == 1 << zero_extend(trailing_zeros(C)[0..6], T)
    split trailing_zeros(C)[0..6]

combine urem_by_power_of_two for T in i32, i64
    urem(x: T, #C) if is_power_of_two(C) => and(x, {C - 1})
    lemma C == 1 << zero_extend(trailing_zeros(C)[0..6], T)
    split trailing_zeros(C)[0..6]

combine fcmp_constant for T in f16, floats for P in true, false
    fcmp.P(a: T, b) => P
