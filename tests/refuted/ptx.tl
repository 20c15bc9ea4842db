// Wrong rules for PTX. Each name ends in what differs.
truelow 1

/// LLVM 14: the field reaches the top bit, so the arithmetic shift needs the signed form.
select llvm_bfe_loses_the_sign_value on nvptx
    ashr(and(x: i32, 0xffff_0000), 20) => ptx.bfe_u32(x, 20, 12)

/// The same fault for every run of ones, as LLVM's guard has it.
select llvm_bfe_never_signed_value on nvptx
    ashr(and(x: i32, #MASK), #FIRST) if is_run_through(MASK, FIRST)
 => ptx.bfe_u32(x, FIRST, {popcount(MASK >>u FIRST)})
    try MASK = -0x100, FIRST = 9

/// The shift passes the end of the run, so the length is negative and its low byte is kept.
select llvm_bfe_past_the_run_value on nvptx
    lshr(and(x: i32, 0xff), #FIRST) if FIRST <u 32 => ptx.bfe_u32(x, FIRST, {8 - FIRST})

select llvm_bfe_of_copied_sign_value on nvptx
    and(ashr(x: i64, 60), 255) => ptx.bfe_u64(x, 60, 8)

select bfloat_product_plus_zero_value on nvptx
    fmul(a: bf16, b) => ptx.fma_rn_bf16(a, b, 0.0)

/// LLVM takes the flushing of a packed compare from the mode for f32.
select llvm_packed_compare_flushes_value on nvptx
    fcmp.oeq(bitcast[f16](trunc[i16](a: i32)), bitcast(trunc[i16](b: i32))) => ptx.setp_eq_ftz_f16x2(a, b)

select lanes_swapped_value on nvptx
    bitcast[f16](trunc[i16](lshr(x: i32, 16))) => ptx.unpack_b32(x)

select halves_of_i128_swapped_value on nvptx
    upper_half(a) => ptx.unpack_b128(a)

select cast_as_a_move_value on nvptx
    nvptx.from_shared(address) => ptx.mov_b64(address)

select offset_of_33_bits_value on nvptx
    load[i8](memory: flat, nvptx.at_global(base, #OFFSET), 1) if fits_signed(OFFSET, 33)
 => ptx.ld_global_u8(memory, base, {OFFSET.lo})

select vector_aligned_as_a_lane_undefined_behaviour on nvptx
    load[i64](memory: flat, nvptx.at_global(base, 0), 4)
 => let (low, high) = ptx.ld_global_v2_b32(memory, base, 0)
    pair(low, high)

select shift_amount_masked_value on nvptx
    shl(a: i32, and(amount, 31)) => ptx.shl_b32(a, amount)

select funnel_clamped_value on nvptx
    fshl(high: i32, low, amount) => ptx.shf_l_clamp_b32(low, high, amount)

select mul24_high_as_on_gcn_value on nvptx
    umulh(and(a: i32, 0xff_ffff), and(b, 0xff_ffff)) => ptx.mul24_hi_u32(a, b)

select prmt_zeroes_value on nvptx
    and(a: i32, 0xff) => ptx.prmt_b32(a, a, 0x8880)

select bfi_operands_swapped_value on nvptx
    or(and(into: i32, 0xffff_ff00), and(field, 0xff)) => ptx.bfi_b32(into, field, 0, 8)

select nan_converts_to_zero_value on nvptx
    fptosi_sat[i32](a: f64) => ptx.cvt_rzi_s32_f64(a)

select minimum_skips_nan_value on nvptx
    fminimum(a: f64, b) => ptx.min_f64(a, b)

select negation_keeps_nan_value on nvptx
    fneg(a: f32) => ptx.neg_f32(a)

select approximate_quotient_value on nvptx
    fdiv(a: f32, b) => ptx.div_approx_f32(a, b)

select tiny_product_is_kept_value on nvptx
    fabs[f32](#C) if C == 0x1p-126 => ptx.mul_rn_ftz_f32(C, 0x1.fffffep-1)
    try C = 0x1p-126

select tiny_quotient_is_kept_value on nvptx
    fabs[f32](#C) if C == 0x1p-126 => ptx.div_rn_ftz_f32(0x1.fffffep-126, 2.0)
    try C = 0x1p-126

select tiny_reciprocal_is_kept_value on nvptx
    fabs[f32](#C) if C == 0x1p-126 => ptx.rcp_rp_ftz_f32(0x1.000002p126)
    try C = 0x1p-126

select tiny_half_product_is_kept_value on nvptx
    fabs[f16](#C) if C == 0x1p-14 => ptx.fma_rn_ftz_f16(C, 0x1.ffcp-1, 0.0)
    try C = 0x1p-14

select tiny_double_is_kept_value on nvptx
    fabs[f32](#C) if C == 0x1p-126 => ptx.cvt_rn_ftz_f32_f64(0x1.ffffffp-127)
    try C = 0x1p-126

select cvt_to_half_flushes_value on nvptx
    fabs[f16](#C) if C == 0.0 => ptx.cvt_rp_ftz_f16_f32(0x1p-140)
    try C = 0.0

select bfe_masks_its_length_value on nvptx
    and(x: i64, 255) => ptx.bfe_u64(x, 0, 264)

select bfi_masks_its_position_value on nvptx
    or(and(x: i64, -256), and(y, 255)) => ptx.bfi_b64(y, x, 256, 8)

select remainder_has_the_sign_of_the_divisor_value on nvptx
    and(x: i32, 3) => ptx.rem_s32(x, 4)
