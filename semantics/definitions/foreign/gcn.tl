// GCN's instructions that llc writes and truelow's rules do not. Sources: AMD's MI200 manual and the CLRX documentation.
//
// An integer instruction with `clamp` is defined under its name and `_clamp`. A packed one is the 16-bit one twice.
truelow 1

// The scalar unit on 64 bits. The definitions on masks are the same logic on one lane's bit.

inst s_{NAME}_b64(a: mask, b: mask) -> (mask, scc) on gcn as sop
    for (NAME, OP) in (nand, &), (nor, |), (xnor, ^) = with_scc(!(a OP b))

inst s_orn2_b64(a: mask, b: mask) -> (mask, scc) on gcn as sop = with_scc(a || !b)
inst s_mov_words(a: s64) -> s64 on gcn as sop1("s_mov_b64") = a
inst s_not_words(a: s64) -> (s64, scc) on gcn as sop1("s_not_b64") = with_nonzero(~a)
inst s_cselect_words(a: s64, b: s64, choose_a: scc) -> s64 on gcn as sop2("s_cselect_b64") = if choose_a then a else b

inst s_{NAME}_words(a: s64, b: s64) -> (s64, scc) on gcn as sop2("s_{NAME}_b64")
    for (NAME, OP) in (and, &), (or, |), (xor, ^) = with_nonzero(a OP b)

inst s_{NAME}_words{N}(a: s{N}, b: s{N}) -> (s{N}, scc) on gcn as sop2("s_{NAME}_b{N}") for N in 32, 64
    for (NAME, OP) in (nand, &), (nor, |), (xnor, ^) = with_nonzero(~(a OP b))

inst s_{NAME}n2_words{N}(a: s{N}, b: s{N}) -> (s{N}, scc) on gcn as sop2("s_{NAME}n2_b{N}") for N in 32, 64
    for (NAME, OP) in (and, &), (or, |) = with_nonzero(a OP ~b)

inst s_cmp_{NAME}(a: T, b: T) -> scc on F as sopc
    for (NAME, T, F, TEST) in (eq_i32, s32, gcn, ==), (lg_i32, s32, gcn, !=), (eq_u64, s64, vi, ==), (lg_u64, s64, vi, !=)
    = a TEST b

inst s_cmpk_{NAME}32(a: s32, k: imm) -> scc on gcn as FORMAT
    for (NAME, TEST, FORMAT, FITS) in (eq_i, ==, sopk, fits_signed), (lg_i, !=, sopk, fits_signed),
        (eq_u, ==, sopk_unsigned, fits_unsigned), (lg_u, !=, sopk_unsigned, fits_unsigned)
    undefined if !FITS(k, 16)
    = a TEST k

inst s_bitcmp{BIT}_b32(a: s32, place: s32) -> scc on gcn as sopc for BIT in 0, 1 = (a >>u (place & 31)) & 1 == BIT
inst s_abs_i32(a: s32) -> (s32, scc) on gcn as sop1 = with_nonzero(absolute(a))
inst s_bfm_b32(width: s32, offset: s32) -> s32 on gcn as sop2 = v_bfm_b32(width, offset)
inst s_ff1_i32_b{N}(a: s{N}) -> s32 on gcn as sop1 for N in 32, 64 = if a == 0 then -1 else trailing_zeros(a)[0..32]
inst s_flbit_i32_b64(a: s64) -> s32 on gcn as sop1 = if a == 0 then -1 else leading_zeros(a).lo
inst s_brev_b64(a: s64) -> s64 on gcn as sop1 = reverse(a, 1)
inst s_mul_hi_{S}32(a: s32, b: s32) -> s32 on gfx9 as sop2 for S in u, i = v_mul_hi_{S}32(a, b)

inst s_pack_{NAME}_b32_b16(a: s32, b: s32) -> s32 on gfx9 as sop2 for (NAME, A, B) in (ll, 0, 0), (lh, 0, 16), (hh, 16, 16)
    = concat(b[B..B + 16], a[A..A + 16])

// Integers.

inst v_{NAME}3_{S}{N}(a: b{N}, b: b{N}, c: b{N}) -> b{N} on F as vop3
    for NAME in min, max for S in u, i for (N, F) in (32, gcn), (16, gfx9)
    = v_{NAME}_{S}{N}(v_{NAME}_{S}{N}(a, b), c)

inst v_med3_{S}16(a: b16, b: b16, c: b16) -> b16 on gfx9 as vop3 for S in u, i
    = v_max_{S}16(v_min_{S}16(a, b), v_min_{S}16(v_max_{S}16(a, b), c))

inst v_cmp_{P}_i{N}(a: b{N}, b: b{N}) -> mask on F as vopc for (N, F) in (16, vi), (32, gcn), (64, gcn)
    for (P, TEST) in (eq, ==), (ne, !=) = a TEST b

inst v_mul_lo_i32(a: b32, b: b32) -> b32 on gcn, !vi as vop3 = a * b
inst v_subrev_u32(b: b32, a: b32) -> b32 on gfx9 as vop2 = a - b
inst v_xad_u32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = (a ^ b) + c
inst v_add_lshl_u32(a: b32, b: b32, amount: b32) -> b32 on gfx9 as vop3 = (a + b) << (amount & 31)

inst v_mad_{S}64_{S}32(a: b32, b: b32, c: b64) -> (b64, mask) on gcn, !si as vop3b for (S, SIGN) in (u, u), (i, s)
    let product = full_product_{SIGN}(a, b)
    = (product + c, (widen_{SIGN}(product, 1) + widen_{SIGN}(c, 1))[64])

inst v_{NAME}_u16(a: b16, b: b16) -> b16 on vi as vop2 for (NAME, OP) in (add, +), (sub, -), (mul_lo, *) = a OP b
inst v_subrev_u16(b: b16, a: b16) -> b16 on vi as vop2 = a - b
inst v_lshlrev_b16(amount: b16, a: b16) -> b16 on vi as vop2 = a << (amount & 15)
inst v_mad_u16(a: b16, b: b16, c: b16) -> b16 on vi as vop3 = a * b + c

// The legacy form clears the upper half, as on VI.
inst v_mad_legacy_u16(a: b16, b: b16, c: b16) -> b32 on gfx9 as vop3 = zero_extend(a * b + c, i32)

inst v_{NAME}_i{N}(a: b{N}, b: b{N}) -> b{N} on gfx9 as vop3 for N in 16, 32 for (NAME, OP) in (add, +), (sub, -) = a OP b

inst v_{NAME}_i{N}_clamp(a: b{N}, b: b{N}) -> b{N} on gfx9 as vop3 for N in 16, 32 for (NAME, OP) in (add, +), (sub, -)
    = if {NAME}_wraps_s(a, b) then signed_limit(a) else a OP b

fn add_clamped(a, b) = if add_wraps_u(a, b) then -1 else a + b
fn sub_clamped(a, b) = if sub_wraps_u(a, b) then 0 else a - b

inst v_{NAME}_u{N}_clamp(a: b{N}, b: b{N}) -> b{N} on F as vop2 for (N, F) in (16, vi), (32, gfx9) for NAME in add, sub
    = {NAME}_clamped(a, b)

inst v_{NAME}_co_clamp(a: b32, b: b32) -> (b32, mask) on vi for NAME in add, sub
    as vop2("v_{NAME}_u32_clamp") on !gfx9 as vop2("v_{NAME}_co_u32_clamp") on gfx9
    = ({NAME}_clamped(a, b), {NAME}_wraps_u(a, b))

inst v_cvt_pk_{S}16_{S}32(low: b32, high: b32) -> b32 on gcn as vop2 on !vi as vop3 on vi
    for (S, SIGN) in (u, u), (i, s)
    = concat(clamped_{SIGN}(widen_{SIGN}(high, 1), i16), clamped_{SIGN}(widen_{SIGN}(low, 1), i16))

// Floats.

inst v_rcp_iflag_f32(a: f32) -> f32 on gcn as vop1 = v_rcp_f32(a)
inst v_{NAME}3_f32(a: f32, b: f32, c: f32) -> f32 on gcn as vop3 for NAME in min, max = gcn_{NAME}(gcn_{NAME}(a, b), c)
inst v_subrev_f16(b: f16, a: f16) -> f16 on vi as vop2 = v_sub_f16(a, b)

inst v_ldexp_f16(a: f16, exponent: b32) -> f16 on vi as vop2
    = gcn_result(scale(input(a), sign_extend(exponent[0..16], i32)), a, a, a)

/// Whether this flushes and quiets its operands is not stated, so either is allowed.
inst v_pack_b32_f16(low: f16, high: f16) -> b32 on gfx9 as vop3
    let changes = any(i1)
    = concat(bits(if changes then gcn_result(input(high), high, high, high) else high),
             bits(if changes then gcn_result(input(low), low, low, low) else low))

// What a caller on SI and CI makes of a `half`, which it passes as a `float`.
op received_half(a: f16) -> f16 = if is_nan(a) then quieted(a) else a

op passed_half(a: f16) -> f32
    = with_nan(convert(a, f32), copy_sign(resized_nan(a, f32), float(concat(bits(a), (0: i16)), f32)))

// Memory.

inst frame_load_{W}(memory: private, stack: s32, offset: imm) -> b32 on gcn as scratch("buffer_load_{W}")
    for (W, T, EXTEND) in (ubyte, i8, zero_extend), (sbyte, i8, sign_extend), (ushort, i16, zero_extend),
                          (sshort, i16, sign_extend)
    undefined if misses_stack(stack, 0, 1) || misses_scratch((0: i32), offset, T)
    = EXTEND(read(memory, (stack >>u 6) + offset, T), i32)

inst frame_store_{W}(memory: private, value: b32, stack: s32, offset: imm) -> private on gcn
    as scratch("buffer_store_{W}") for (W, T) in (byte, i8), (short, i16)
    undefined if misses_stack(stack, 0, 1) || misses_scratch((0: i32), offset, T)
    = write(memory, (stack >>u 6) + offset, value[0..T.bits])
