// The arithmetic that only another compiler writes, for `run --code`. Sources: AMD's manuals for CDNA 3 and RDNA 4.
truelow 1

inst v_mov_b64(a: b64) -> b64 on gfx942 as vop1 = a
inst v_xnor_b32(a: b32, b: b32) -> b32 on gfx9 as vop2 = ~(a ^ b)

inst v_{FIRST}{SECOND}_{S}32(a: b32, b: b32, c: b32) -> b32 on gfx11 as vop3
    for (FIRST, SECOND) in (min, max), (max, min) for S in u, i
    = v_{SECOND}_{S}32(v_{FIRST}_{S}32(a, b), c)

inst v_{FIRST}{SECOND}_num_{T}(a: T, b: T, c: T) -> T on gfx12 as vop3
    for (FIRST, SECOND) in (min, max), (max, min) for T in f16, f32
    = number_{SECOND}(number_{FIRST}(a, b), c)

inst v_{NAME}3_num_{T}(a: T, b: T, c: T) -> T on gfx12 as vop3 for NAME in min, max for T in f16, f32
    = number_{NAME}(number_{NAME}(a, b), c)

inst v_fmac_{T}(a: T, b: T, c: T) -> T on gfx9 as mac for T in f16, f32, f64 = v_fma_{T}(a, b, c)
inst v_fmaak_f32(a: f32, b: f32, k: imm) -> f32 on gfx9 as madk = v_fma_f32(a, b, float(k, f32))
inst v_fmamk_f32(a: f32, k: imm, c: f32) -> f32 on gfx9 as madk = v_fma_f32(a, float(k, f32), c)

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
