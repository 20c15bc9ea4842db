// Rules that a prover with a natural mistake would accept. A name ends in what must be found to differ.
truelow 1

/// A fact means "poison, or the property holds", and freezing poison gives any value.
combine fact_through_freeze_value
    and(frozen @ freeze(x: i32), 255) if known(x <u 256) => frozen

combine fact_through_freeze_poison
    and(freeze(x: i32), 255) if known(x <u 256) => x

// A shift by 32 is always poison. Each of these holds if the freeze may pick its value to suit, but not both.
combine inner_choice_as_zero_value
    add(freeze(shl(x: i32, 32)), y) => y

combine inner_choice_as_ones_value
    and(freeze(shl(x: i32, 32)), y) => y

/// Nothing promises that the reciprocal of 1 is 1.
combine folded_approximation_value on gcn
    amdgcn.rcp(1.0: f32) => 1.0

/// Right for 22 bits.
expand short_division_of_23_bits_value on gcn
    udiv(a: i32, b) if known(a <u 1 << 23) && known(b <u 1 << 23)
 => let estimate = ftrunc(fmul(uitofp[f32](a), amdgcn.rcp(uitofp(b))))
    add(fptoui(estimate), zext(fcmp.oge(fma(fneg(estimate), uitofp(b), uitofp(a)), uitofp(b))))
    try a = 6302712, b = 2047

/// Every byte ends up right, but another thread may be writing the neighbour.
combine neighbour_written_back_footprint
    store(memory: global, address: i64, value: i8, #ALIGN)
 => let neighbour = xor(address, 1)
    store(store(memory, neighbour, load[i8](memory, neighbour, 1), 1), address, value, ALIGN)

/// The same race as load, mask, store; the load also spreads a neighbour's poison.
expand byte_store_by_masking_in_global_memory_footprint
    store(memory: global, address: i64, value: i8, #ALIGN)
 => let dword = and(address, -4)
    let position = shl(and(trunc[i32](address), 3), 3)
    let kept = and(load[i32](memory, dword, 4), xor(shl(255, position), -1))
    store(memory, dword, or(kept, shl(zext(value), position)), 4)

combine wider_load_footprint
    load[i8](memory: global, address: i64, #ALIGN)
 => let unused = load[i8](memory, add(address, 1), 1)
    load[i8](memory, address, ALIGN)

/// Subtraction may give any NaN; negation flips one bit.
expand fneg_by_subtraction_value
    fneg(x: f32) => fsub(-0.0, x)

combine adding_zero_value
    fadd(x: f32, 0.0) => x

/// Right only where denormals are kept.
combine adding_minus_zero_value
    fadd(x: f32, -0.0) => x

/// An arithmetic NaN may not invent a payload.
combine invented_payload_value
    fmul(x: f32, nan) => bitcast(0x7fc0_0001: i32)

combine select_as_and_poison
    select(a, b: i1, false) => and(a, b)

combine added_flag_poison
    add(a: i32, b) => add[nsw](a, b)

/// The inner addition may have a flag that the pattern does not show.
combine hidden_flag_poison
    freeze(sum @ add(a: i32, b)) if not_poison(a) && not_poison(b) => sum

combine speculated_division_undefined_behaviour
    select(icmp.eq(b: i32, 0), a: i32, a) => select(icmp.eq(b, 0), a, add(mul(udiv(a, b), b), urem(a, b)))

/// The spare bits of a narrow register are arbitrary.
select narrow_shift_value on gcn
    lshr(a: i8, amount) => v_lshrrev_b32(amount, a)

/// The register of a poison value holds anything, so it need not be the sum.
select poison_register_value on gcn
    and(freeze(sum @ add[nuw](a: i32, b)), 0) if not_poison(a) && not_poison(b) => v_sub_co(sum, v_add_co(a, b))

/// A width of 32 encodes as 0.
select full_width_field_value on gcn
    and(lshr(x: i32, #SHIFT), #MASK) if SHIFT <u 32 && is_low_mask(MASK) => v_bfe_u32(x, SHIFT, {popcount(MASK)})

combine mul24_of_25_bits_value on gcn
    mul(a: i32, b) if known(fits_signed(a, 25)) && known(fits_signed(b, 24)) => amdgcn.mul_i24(a, b)

select mul_i64_without_a_cross_term_value on gcn
    mul(a: i64, b) => pair(v_mul_lo_u32(a.lo, b.lo), v_add_co(v_mul_hi_u32(a.lo, b.lo), v_mul_lo_u32(a.lo, b.hi)))

/// `prefer` is for profit, and the proof must not see it.
combine preference_as_guard_value
    and(x: i32, #MASK) prefer MASK == -1 => x

/// One input in 2^64 fails, which only a solver finds.
combine needle_value
    icmp.ne(xor(mul(x: i64, 3), 0x1234_5678_9abc_def1), 0x0f1e_2d3c_4b5a_6978) => true

select misaligned_dword_undefined_behaviour on gcn
    load[i32](memory: private, address: i32, #ALIGN) => buffer_load_dword(memory, address)

// Offsets that a generation cannot take.
select local_offset_on_any_base_undefined_behaviour
    load[i32](memory: local, add(base: i32, 8), 4) => ds_read_b32_si(memory, base, 8, -1)

select scalar_offset_in_bytes_value
    load[i32](memory: constant, add(base: i64, 8), 4) => smrd_load_dword(memory, base, 8)

select buffer_offset_of_13_bits_undefined_behaviour
    load[i8](memory: global, add(base: i64, 4096), 1) => addr64_load_ubyte_global(memory, base, {whole_memory()}, 4096)

select scalar_select_as_vector_select_value
    select(icmp.eq(x: i32, y), a: i32, b) => s_cselect_b32(b, a, s_cmp_eq_u32(x, y))

select signed_overflow_as_carry_value
    add(a: i64, b)
 => let (low, overflow) = s_add_i32(a.lo, b.lo)
    pair(low, s_addc_u32(a.hi, b.hi, overflow))

select output_modifier_in_ieee_mode_value
    fmul[nnan](fadd(a: f32, b), 2.0) => mul2_f32(v_add_f32(a, b))

select clamp_of_negative_zero_value
    amdgpu.saturate(a: f32) if clamp_mode() => clamp_f32(v_mul_f32(1.0, a))

select mad_with_denormals_value
    fmul(a: f32, b) => v_mad_f32(a, b, -0.0)

select upper_half_of_a_half_value
    zext[i32](bitcast[i16](fptrunc[f16](a: f32))) => v_cvt_f16_f32(a)

expand half_from_double_in_two_roundings_value
    fptrunc[f16](a: f64) => fptrunc(fptrunc[f32](a))

expand merged_store_spreads_poison_memory
    store(store(memory: global, p: i64, a: i8, 2), add(p, 1), b: i8, 1)
 => store(memory, p, or(zext[i16](a), shl(zext(b), 8)), 2)

combine dropped_barrier_memory
    barrier(memory: local) => memory

combine store_past_a_barrier_memory
    barrier(store(memory: local, p: i32, a: i8, 1)) => store(barrier(memory), p, a, 1)

select canonicalize_without_the_ieee_bit_value
    fcanonicalize(a: f32) if !ieee_mode() => v_mul_f32(1.0, a)

/// The product rounds up to the least normal number, but may be flushed first.
expand tiny_product_is_kept_value
    fabs[f32](#C) if C == 0x1p-126 => fmul(C, 0x1.fffffep-1)
    try C = 0x1p-126

select tiny_product_is_kept_by_the_chip_value
    fabs[f32](#C) if C == 0x1p-126 => v_mul_f32(C, 0x1.fffffep-1)
    try C = 0x1p-126

select tiny_fma_is_kept_value
    fabs[f32](#C) if C == 0x1p-126 => v_fma_f32(C, 0x1.fffffep-1, 0.0)
    try C = 0x1p-126

select tiny_ldexp_is_kept_value
    fabs[f32](#C) if C == 0x1p-126 => v_ldexp_f32(0x1.fffffep-1, -126)
    try C = 0x1p-126

/// This product is exact, so it is not tiny.
expand least_normal_product_is_flushed_value
    fmul[f32](#C, 0.5) if C == 0x1p-125 && flushes_both(f32) => 0.0
    try C = 0x1p-125

select mad_is_fused_value
    fma(a: f32, b, c) if flushes_both(f32) => v_mad_f32(a, b, c)
    try a = 0x1.000002p0, b = 0x1.000002p0, c = -0x1.000004p0

select mad_keeps_denormal_operands_value
    fmuladd(a: f32, b, c) if flushes_output(f32) && !flushes_input(f32) => v_mad_f32(a, b, c)
    try a = 0x1p-127, b = 4.0, c = 0.0

select mad_keeps_denormal_results_value
    fmuladd(a: f32, b, c) if flushes_input(f32) && !flushes_output(f32) => v_mad_f32(a, b, c)
    try a = 0x1p-126, b = 0.5, c = 0.0

select power_of_two_is_exact_value
    fabs[f32](#C) if C == 8.0 => v_exp_f32(3.0)
    try C = 8.0
