// Lowerings as LLVM wrote them for AMDGPU. Every one is wrong:
//
//     truelow verify examples/llvm-faults.tl --target gfx600
//
// The repaired rules are built in; each comment names its own.
truelow 1

/// The exponent is extracted as a signed field, so trunc(2.5) is 0. See ftrunc_f64.
expand llvm_ftrunc on si
    ftrunc(x: f64)
 => let whole = bitcast[i64](x)
    let exponent = sub(amdgcn.sbfe(trunc(lshr(whole, 32)), 20, 11), 1023)
    let fraction = ashr(0x000f_ffff_ffff_ffff, zext[i64](exponent))
    let small = select(icmp.slt(exponent, 0), and(whole, {1 << 63}), and(whole, xor(fraction, -1)))
    bitcast(select(icmp.sgt(exponent, 51), whole, small))
    try x = 2.5

/// -0.0 + 0.0 is +0.0, so ceil(-0.5) loses its sign. See fceil_f64.
expand llvm_fceil on si
    fceil(x: f64)
 => let t = ftrunc(x)
    fadd(t, select(and(fcmp.ogt(x, 0.0), fcmp.one(x, t)), 1.0, 0.0))
    try x = -0.5

/// The same fault shows only for floor(-0.0). See ffloor_f64.
expand llvm_ffloor on si
    ffloor(x: f64)
 => let t = ftrunc(x)
    fadd(t, select(and(fcmp.olt(x, 0.0), fcmp.one(x, t)), -1.0, 0.0))

/// The difference of equal numbers is +0.0, so rint(-0.25) loses its sign. See frint_f64.
expand llvm_frint on si
    frint(x: f64)
 => let big = fcopysign(0x1p52, x)
    select(fcmp.ogt(fabs(x), 0x1.fffffffffffffp51), x, fsub(fadd(x, big), big))

/// Each half is rounded, and then their sum. See uint_to_fp_i64_f32.
expand llvm_uint_to_fp on gcn
    uitofp[f32](a: i64) => fadd(uitofp(trunc[i32](a)), fmul(uitofp(trunc[i32](lshr(a, 32))), 0x1p32))

/// The estimate can be too large, and only a small one is repaired. See udiv24_short and udiv24_full.
expand llvm_udiv24 on gcn
    udiv(a: i32, b) if known(fits_unsigned(a, 24)) && known(fits_unsigned(b, 24))
 => let x = uitofp[f32](a)
    let y = uitofp[f32](b)
    let estimate = ftrunc(fmul(x, amdgcn.rcp(y)))
    add(fptoui(estimate), zext(fcmp.oge(fabs(fadd(fmul(fneg(estimate), y), x)), y)))
    try a = 16777214, b = 3

/// Right if the reciprocal is correctly rounded, but the manual promises only 1 ulp. See sdiv24_short.
expand llvm_sdiv24 on gcn
    sdiv(a: i32, b) if known(fits_signed(a, 24)) && known(fits_signed(b, 24))
 => let x = sitofp[f32](a)
    let y = sitofp[f32](b)
    let estimate = ftrunc(fmul(x, amdgcn.rcp(y)))
    let rest = fadd(fmul(fneg(estimate), y), x)
    add(fptosi(estimate), select(fcmp.oge(fabs(rest), fabs(y)), or(ashr(xor(a, b), 30), 1), 0))
    try a = 8388597, b = 29

/// A remainder stands where the quotient belongs. See srem_by_udivrem.
expand llvm_srem32 on gcn
    srem(a: i32, b)
 => let a_sign = ashr(a, 31)
    let b_sign = ashr(b, 31)
    let x = xor(add(a, a_sign), a_sign)
    let y = xor(add(b, b_sign), b_sign)
    xor(add(sub(x, mul(urem(x, y), y)), a_sign), a_sign)

/// The inverse can be one too small, which leaves the quotient two short. See udivrem_quotient.
expand llvm_udivrem_2014 on gcn
    udiv(a: i32, b)
 => let rough = fptoui_sat[i32](fmul(amdgcn.rcp(uitofp[f32](b)), 0x1p32))
    let low = mul(rough, b)
    let is_under = icmp.eq(umulh(rough, b), 0)
    let error = umulh(select(is_under, sub(0, low), low), rough)
    let estimate = umulh(select(is_under, add(rough, error), sub(rough, error)), a)
    let product = mul(estimate, b)
    select(icmp.ult(a, product), sub(estimate, 1), add(estimate, zext(icmp.uge(sub(a, product), b))))
    try a = 0xffff_ffff, b = 0x0103_091b

/// With the scale 2^32 - 512, a few divisors fail when the reciprocal is 1 ulp high. See udivrem_quotient.
expand llvm_udivrem_22 on gcn
    udiv(a: i32, b)
 => let rough = fptoui_sat[i32](fmul(amdgcn.rcp(uitofp[f32](b)), 4294966784.0))
    let inverse = add(rough, umulh(rough, mul(sub(0, b), rough)))
    let estimate = umulh(a, inverse)
    let rest = sub(a, mul(estimate, b))
    let is_short = icmp.uge(rest, b)
    let smaller_rest = select(is_short, sub(rest, b), rest)
    add(add(estimate, zext(is_short)), zext(icmp.uge(smaller_rest, b)))
    try a = 0xffff_ffff, b = 25873297

/// Nothing checks that the short lies in one dword. See load_byte_or_short.
select llvm_load_byte_pair on gcn
    load[i16](memory: private, address: i32, #ALIGN)
 => v_lshrrev_b32(v_lshlrev_b32(3, address), buffer_load_dword(memory, v_and_b32(-4, address)))

/// The same, for a store. See store_byte_or_short.
select llvm_store_byte_pair on gcn
    store(memory: private, address: i32, value: i16, #ALIGN)
 => let dword = v_and_b32(-4, address)
    let position = v_lshlrev_b32(3, address)
    let kept = v_and_b32(buffer_load_dword(memory, dword), v_not_b32(v_lshlrev_b32(position, 0xffff)))
    buffer_store_dword(memory, v_or_b32(kept, v_lshlrev_b32(position, v_and_b32(value, 0xffff))), dword)

/// For a width other than 8 or 16 nothing is cleared, so a false stored over a true stays true.
select llvm_store_byte_of_i1 on gcn
    store(memory: private, address: i32, zext[i8](value: i1), #ALIGN)
 => let dword = v_and_b32(-4, address)
    let field = v_lshlrev_b32(v_lshlrev_b32(3, address), v_cndmask_b32(0, 1, value))
    buffer_store_dword(memory, v_or_b32(buffer_load_dword(memory, dword), field), dword)

/// Copies of the sign bit need not be zeros. See bfe_of_zero_extended.
combine llvm_bfe_of_sign_bits on gcn
    amdgcn.ubfe(x, 0, #WIDTH) if 0 <u WIDTH && WIDTH <u 31 && known(fits_signed(x, WIDTH + 1)) => x

/// Narrowing the constant in place rewrites the `and` itself, for all its users. See bfe_narrows_constant.
combine llvm_bfe_narrows_shared_operand on gcn
    and(y: i32, 63) => and(y, 12)

/// The analysis claims that the bits above a signed field are ones, which would justify this.
combine llvm_bfe_known_bits on gcn
    or(field @ amdgcn.sbfe(x, offset, #WIDTH), #TOP) if 0 <u WIDTH && WIDTH <u 32 && TOP == ~low_mask(WIDTH) => field

/// A load from a constant that was copied to private memory, which ignores the byte's position in its dword.
select llvm_constant_byte_load
    load[i8](memory: private, address: i32, #ALIGN) => buffer_load_dword(memory, v_and_b32(-4, address))

/// Each piece of a split access claims the alignment of the whole.
expand llvm_split_keeps_alignment
    load[i64](memory: local, address: i32, 16) => join(load[i32](memory, address, 16), load[i32](memory, add(address, 4), 16))

/// An i32 placed right after an i8, at address 1.
select llvm_local_layout
    load[i32](memory: local, 1: i32, 1) => ds_read_b32_si(memory, 1, 0, -1)

// The legacy instructions, with the operands always in the order of the compare.
select llvm_min_of_unordered
    select(fcmp.ult(a: f32, b), a, b) if !flushes_input(f32) => v_min_legacy_f32(a, b)

select llvm_min_of_equal_zeros
    select(fcmp.ole(a: f32, b), a, b) if !flushes_input(f32) => v_min_legacy_f32(a, b)

select llvm_max_swapped
    select(fcmp.olt(a: f32, b), b, a) if !flushes_input(f32) => v_max_legacy_f32(a, b)

/// Halves of negative numbers go up.
expand llvm_round_by_fract
    fround(x: f32) => select(fcmp.oge(fsub(fsub(x, ffloor(x)), 0.5), 0.0), fceil(x), ffloor(x))
    try x = -2.5

/// The sign bits of a field are taken from its width before that is masked, so a width of 32 is said to leave one.
combine llvm_bfe_sign_bits
    amdgcn.sbfe(x, 0, 32) => x

/// A dword's offset is divided by 4 without asking whether it is a multiple.
select llvm_two_address_offset
    load[i64](memory: local, add(base: i32, #OFFSET), 4) if OFFSET <u 1020 && known(base >=s 0)
 => ds_read2_b32_si(memory, base, {OFFSET >>u 2}, {(OFFSET >>u 2) + 1}, -1)
