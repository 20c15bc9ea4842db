// The arithmetic that only another compiler writes. Sources: AMD's manuals for CDNA 3 and RDNA 4.
truelow 1

inst v_mov_b64(a: b64) -> b64 on gfx942 as vop1 = a
inst v_xnor_b32(a: b32, b: b32) -> b32 on gfx906 as vop2 = ~(a ^ b)

inst v_{FIRST}{SECOND}_{S}32(a: b32, b: b32, c: b32) -> b32 on gfx11 as vop3
    for (FIRST, SECOND) in (min, max), (max, min) for S in u, i
    = v_{SECOND}_{S}32(v_{FIRST}_{S}32(a, b), c)

inst v_{FIRST}{SECOND}_num_{T}(a: T, b: T, c: T) -> T on gfx12 as vop3
    for (FIRST, SECOND) in (min, max), (max, min) for T in f16, f32
    = number_{SECOND}(number_{FIRST}(a, b), c)

inst v_{NAME}3_num_{T}(a: T, b: T, c: T) -> T on gfx12 as vop3 for NAME in min, max for T in f16, f32
    = number_{NAME}(number_{NAME}(a, b), c)

inst v_fmac_{T}(a: T, b: T, c: T) -> T on F as mac for (T, F) in (f16, gfx10), (f32, gfx906), (f64, gfx90a) = v_fma_{T}(a, b, c)
inst v_fmaak_f32(a: f32, b: f32, k: imm) -> f32 on gfx9 as madk on gfx942 as madk on gfx10 = v_fma_f32(a, b, float(k, f32))
inst v_fmamk_f32(a: f32, k: imm, c: f32) -> f32 on gfx9 as madk on gfx942 as madk on gfx10 = v_fma_f32(a, float(k, f32), c)

inst s_{NAME}(a: s64, b: s64) -> s64 on gfx12 as sop2 for (NAME, OP) in (add_nc_u64, +), (sub_nc_u64, -), (mul_u64, *) = a OP b
inst s_pack_hl_b32_b16(a: s32, b: s32) -> s32 on gfx11 as sop2 = concat(b[0..16], a[16..32])

inst s_lshl{N}_add_u32(a: s32, b: s32) -> (s32, scc) on gfx9 as sop2 for N in 1, 2, 3, 4
    let sum = (zero_extend(a, i64) << N) + zero_extend(b, i64)
    = (sum.lo, sum.hi != 0)

inst s_bfe_{S}64(a: s64, field: s32) -> (s64, scc) on gcn as sop2 for (S, SHIFT) in (u, >>u), (i, >>s)
    let (width, moved) = (zero_extend((field >>u 16) & 0x7f, i64), a SHIFT zero_extend(field & 63, i64))
    = with_nonzero(if width == 0 then 0 else if width >=u 64 then moved else (moved << (64 - width)) SHIFT (64 - width))

inst s_bitset0_b32(a: s32, place: s32) -> s32 on gcn as scalar_update = a & ~(1 << (place & 31))
inst s_bitset1_b32(a: s32, place: s32) -> s32 on gcn as scalar_update = a | 1 << (place & 31)
inst s_bitcmp{BIT}_b64(a: s64, place: s32) -> scc on gcn as sopc for BIT in 0, 1 = (a >>u zero_extend(place & 63, i64)) & 1 == BIT
inst s_flbit_i32(a: s32) -> s32 on gcn as sop1 on !gfx11 as sop1("s_cls_i32") on gfx11 = v_ffbh_i32(a)
inst s_absdiff_i32(a: s32, b: s32) -> (s32, scc) on gcn as sop2 = with_nonzero(absolute(a - b))

// From gfx1150 on, the scalar unit does what the vector unit does on floats.
fn single(a) = float(a, f32)

inst s_{NAME}_f32(a: s32, b: s32) -> s32 on gfx11 as sop2 for NAME in add, sub, mul, min_num, max_num
    = bits(v_{NAME}_f32(single(a), single(b)))

inst s_{NAME}_f32(a: s32) -> s32 on gfx11 as sop1 for NAME in trunc, floor, ceil, rndne = bits(v_{NAME}_f32(single(a)))
inst s_fmac_f32(a: s32, b: s32, c: s32) -> s32 on gfx11 as scalar_mac = bits(v_fma_f32(single(a), single(b), single(c)))

inst s_{NAME}_f32(a: s32, b: s32, c: s32) -> s32 on gfx11 as sop3 for NAME in fmaak, fmamk
    = bits(v_fma_f32(single(a), single(b), single(c)))

inst s_cvt_f32_{I}(a: s32) -> s32 on gfx11 as sop1 for I in u32, i32 = bits(v_cvt_f32_{I}(a))
inst s_cvt_{I}_f32(a: s32) -> s32 on gfx11 as sop1 for I in u32, i32 = v_cvt_{I}_f32(single(a))
inst s_cvt_f16_f32(a: s32) -> s32 on gfx11 as sop1 = zero_extend(bits(v_cvt_f16_f32_vi(single(a))), i32)

inst s_cvt_{NAME}(a: s32) -> s32 on gfx11 as sop1 for (NAME, LOW) in (f32_f16, 0), (hi_f32_f16, 16)
    = bits(v_cvt_f32_f16_vi(float(a[LOW..LOW + 16], f16)))

inst s_cmp_{NAME}_f32(a: s32, b: s32) -> scc on gfx11 as sopc
    for NAME in eq, lg, lt, le, gt, ge, o, nlg, neq, nge, ngt, nle, nlt, u
    = v_cmp_{NAME}_f32(single(a), single(b))

inst v_s_{NAME}_f32(a: s32) -> s32 on gfx12 as sop1 for NAME in rcp, rsq, sqrt, exp, log = bits(v_{NAME}_f32(single(a)))

inst s_bfm_b64(width: s32, offset: s32) -> s64 on gcn as sop2
    = low_mask(zero_extend(width & 63, i64)) << zero_extend(offset & 63, i64)

inst s_bcnt0_i32_b{N}(a: s{N}) -> (s32, scc) on gcn as sop1 for N in 32, 64 = with_nonzero(popcount(~a)[0..32])

inst s_cmpk_{NAME}32(a: s32, k: imm) -> scc on gcn, !gfx12 as FORMAT
    for (NAME, TEST, FORMAT, FITS) in (le_i, <=s, sopk, fits_signed), (ge_i, >=s, sopk, fits_signed),
                                      (le_u, <=u, sopk_unsigned, fits_unsigned), (ge_u, >=u, sopk_unsigned, fits_unsigned)
    undefined if !FITS(k, 16)
    = a TEST k

inst v_mov_b16(a: b16) -> b16 on gfx11, !gfx12 as vop1 = a
inst v_not_b16(a: b16) -> b16 on gfx11 as vop1 = ~a
inst v_{NAME}_b16(a: b16, b: b16) -> b16 on gfx11 as vop3 for (NAME, OP) in (and, &), (or, |), (xor, ^) = a OP b
inst v_cndmask_b16(a: b16, b: b16, choose_b: mask) -> b16 on gfx11 as long_choice = if choose_b then b else a
inst v_cvt_{S}32_{S}16(a: b16) -> b32 on gfx11 as vop1 for (S, EXTEND) in (u, zero_extend), (i, sign_extend) = EXTEND(a, i32)
inst v_mad_i16(a: b16, b: b16, c: b16) -> b16 on gfx9 as vop3 = a * b + c

inst v_mad_{S}32_{S}16(a: b16, b: b16, c: b32) -> b32 on gfx9 as vop3 for (S, EXTEND) in (u, zero_extend), (i, sign_extend)
    = EXTEND(a, i32) * EXTEND(b, i32) + c

fn gap(a, b) = zero_extend(if a >u b then a - b else b - a, i32)
fn byte_gap(a, b, LOW) = gap(a[LOW..LOW + 8], b[LOW..LOW + 8])
fn masked_gap(a, b, LOW) = if b[LOW..LOW + 8] == 0 then 0 else byte_gap(a, b, LOW)
fn byte_gaps(a, b) = byte_gap(a, b, 0) + byte_gap(a, b, 8) + byte_gap(a, b, 16) + byte_gap(a, b, 24)

inst v_sad_u8(a: b32, b: b32, c: b32) -> b32 on gcn as vop3 = byte_gaps(a, b) + c
inst v_sad_hi_u8(a: b32, b: b32, c: b32) -> b32 on gcn as vop3 = (byte_gaps(a, b) << 16) + c
inst v_sad_u16(a: b32, b: b32, c: b32) -> b32 on gcn as vop3 = gap(a[0..16], b[0..16]) + gap(a[16..32], b[16..32]) + c

inst v_msad_u8(a: b32, b: b32, c: b32) -> b32 on gcn as vop3
    = masked_gap(a, b, 0) + masked_gap(a, b, 8) + masked_gap(a, b, 16) + masked_gap(a, b, 24) + c

fn byte_mean(a, b, c, LOW) = (zero_extend(a[LOW..LOW + 8], i9) + zero_extend(b[LOW..LOW + 8], i9) + zero_extend(c[LOW], i9))[1..9]

inst v_lerp_u8(a: b32, b: b32, c: b32) -> b32 on gcn as vop3
    = concat(concat(byte_mean(a, b, c, 24), byte_mean(a, b, c, 16)), concat(byte_mean(a, b, c, 8), byte_mean(a, b, c, 0)))

inst v_dot{N}c_i32_i{W}(a: b32, b: b32, c: b32) -> b32 on gfx90a as mac for (N, W) in (4, 8), (8, 4) = dot{N}_ss(a, b) + c
inst v_dot2c_i32_i16(a: b32, b: b32, c: b32) -> b32 on gfx90a as mac = dot2_ss(a, b, 0, 16) + c

inst v_{FIRST}{SECOND}_{T}(a: T, b: T, c: T) -> T on gfx11, !gfx12 as vop3
    for (FIRST, SECOND) in (min, max), (max, min) for T in f16, f32
    = gcn_{SECOND}(gcn_{FIRST}(a, b), c)

inst v_{NAME}3_f16(a: f16, b: f16, c: f16) -> f16 on gfx9, !gfx12 as vop3 for NAME in min, max = gcn_{NAME}(gcn_{NAME}(a, b), c)

inst v_med3_f16(a: f16, b: f16, c: f16) -> f16 on gfx9, !gfx12 as vop3
    let top = gcn_max(gcn_max(a, b), c)
    = if is_nan(a) || is_nan(b) || is_nan(c) then gcn_min(gcn_min(a, b), c)
      else if input(top) == input(a) then gcn_max(b, c)
      else if input(top) == input(b) then gcn_max(a, c)
      else gcn_max(a, b)

// The reader converts those of the sources that are halves.
inst v_fma_mix_f32(a: f32, b: f32, c: f32) -> f32 on gfx906 as mix = v_fma_f32(a, b, c)

inst v_fma_mix{HALF}_f16(a: f32, b: f32, c: f32) -> f16 on gfx906 as mix for HALF in lo, hi
    = v_cvt_f16_f32_vi(v_fma_f32(a, b, c))

inst v_frexp_mant_f16(a: f16) -> f16 on vi as vop1
    assumes "v_frexp_mant and v_frexp_exp flush a denormal exactly where the mode flushes inputs"
    = with_any_nan(normalised(input(a)), a, a, a)

inst v_frexp_exp_i16_f16(a: f16) -> b16 on vi as vop1
    assumes "v_frexp_mant and v_frexp_exp flush a denormal exactly where the mode flushes inputs"
    = if is_ordinary(input(a)) then binary_exponent(a)[0..16] else 0

fn inverse(x) = 1.0 / x
fn fraction(x) = x - integral[down](x)

// As in `helpers.tl`, nothing is assumed of these: the manuals leave a rounding or a bound open.
opaque chip_{NAME}_f16(x: f16) -> r: f16
    for (NAME, IDEAL) in (rcp, inverse), (rsq, reciprocal_root), (sqrt, square_root), (sin, ideal_sin), (cos, ideal_cos), (fract, fraction)
    witness ideal = convert(IDEAL(convert(x, f64)), f16)
    ensures true

inst v_{NAME}_f16(a: f16) -> f16 on vi as vop1 for NAME in rcp, rsq, sqrt, sin, cos, fract = chip_{NAME}_f16(input(a))

opaque chip_div_fixup_f16(q: f16, denominator: f16, numerator: f16) -> r: f16
    witness read = if !is_ordinary(denominator) || !is_ordinary(numerator) then numerator / denominator
        else copy_sign(q, numerator / denominator)
    ensures true

inst v_div_fixup_f16(q: f16, denominator: f16, numerator: f16) -> f16 on vi as vop3
    = chip_div_fixup_f16(q, denominator, numerator)

/// Whether a denormal result is kept is the mode's affair.
fn truncated_half(a) = bits(gcn_converted(output(convert[toward_zero](input(a), f16)), a))

inst v_cvt_pkrtz_f16_f32(low: f32, high: f32) -> b32 on vi
    as vop3 on !gfx10 as vop2 on gfx10, !gfx11 as vop2("v_cvt_pk_rtz_f16_f32") on gfx11
    = concat(truncated_half(high), truncated_half(low))

/// The manuals do not say how this rounds.
opaque chip_to_byte(x: f32) -> r: f32
    witness nearest = from_unsigned(to_unsigned(integral(x), i8), f32)
    ensures true

inst v_cvt_pk_u8_f32(a: f32, place: b32, old: b32) -> b32 on gcn as vop3
    let shift = (place & 3) << 3
    = old & ~(0xff << shift) | zero_extend(to_unsigned(chip_to_byte(a), i8), i32) << shift

inst v_dot{N}_u32_u{W}_clamp(a: b32, b: b32, c: b32) -> b32 on gfx906 as dot for (N, W) in (4, 8), (8, 4)
    = add_clamped(dot{N}_uu(a, b), c)

inst v_dot{N}_i32_i{W}_clamp(a: b32, b: b32, c: b32) -> b32 on gfx906, !gfx11 as dot for (N, W) in (4, 8), (8, 4)
    = signed_total(dot{N}_ss(a, b), c, true)

inst v_dot{N}_{S}_clamp(a: b32, b: b32, c: b32) -> b32 on gfx11 as dot_{S}("v_dot{N}_i32_iu{W}_clamp")
    for (N, W) in (4, 8), (8, 4) for S in su, us, ss
    = signed_total(dot{N}_{S}(a, b), c, true)
