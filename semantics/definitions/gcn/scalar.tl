// GCN's scalar instructions. Sources: the CLRX documentation, and AMD's manuals for RDNA.
truelow 1

// On lane masks, as one lane sees them. SCC says whether any bit of the result is set, which depends on the others.
fn with_scc(lane) = (lane, lane || any(i1))

inst s_mov_b64(a: mask) -> mask on gcn as sop on !wave32 as sop("s_mov_b32") on wave32 = a
inst s_not_b64(a: mask) -> (mask, scc) on gcn as sop on !wave32 as sop("s_not_b32") on wave32 = with_scc(!a)

inst s_{NAME}n2_b64(a: mask, b: mask) -> (mask, scc) on gcn for (NAME, OP) in (and, &&), (or, ||)
    as sop on !gfx11, !wave32 as sop("s_{NAME}n2_b32") on !gfx11, wave32
    as sop("s_{NAME}_not1_b64") on gfx11, !wave32 as sop("s_{NAME}_not1_b32") on gfx11, wave32
    = with_scc(a OP !b)

inst s_{NAME}_b64(a: mask, b: mask) -> (mask, scc) on gcn commutes as sop on !wave32 as sop("s_{NAME}_b32") on wave32
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    = with_scc(a OP b)

inst s_cselect_b64(a: mask, b: mask, choose_a: scc) -> mask on gcn as sop on !wave32 as sop("s_cselect_b32") on wave32
    = if choose_a then a else b

// On uniform values.
fn with_nonzero(r) = (r, r != 0)

inst s_mov_b32(a: s32) -> s32 on gcn as sop1 = a
inst s_not_b32(a: s32) -> (s32, scc) on gcn as sop1 = with_nonzero(~a)
inst s_brev_b32(a: s32) -> s32 on gcn as sop1 = reverse(a, 1)
inst s_sext_i32_i{N}(a: s32) -> s32 on gcn as sop1 for N in 8, 16 = sign_extend(a[0..N], i32)
inst s_flbit_i32_b32(a: s32) -> s32 on gcn as sop1 on !gfx11 as sop1("s_clz_i32_u32") on gfx11 = v_ffbh_u32(a)

inst s_bcnt1_i32_b{N}(a: T) -> (s32, scc) on gcn as sop1
    for (N, T) in (32, s32), (64, s64)
    = with_nonzero(popcount(a)[0..32])

inst s_{NAME}_b32(a: s32, b: s32) -> (s32, scc) on gcn as sop2
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    = with_nonzero(a OP b)

/// SCC is the carry here, and the signed overflow in the forms for `i32`.
inst s_{NAME}_u32(a: s32, b: s32) -> (s32, scc) on gcn as sop2 on !gfx12 as sop2("s_{NAME}_co_u32") on gfx12
    for (NAME, OP) in (add, +), (sub, -)
    = with_carry(wide33(a) OP wide33(b))

inst s_{NAME}_u32(a: s32, b: s32, carry: scc) -> (s32, scc) on gcn as sop2 on !gfx12 as sop2("s_{NEW}_co_ci_u32") on gfx12
    for (NAME, NEW, OP) in (addc, add, +), (subb, sub, -)
    = with_carry(wide33(a) OP wide33(b) OP wide33(carry))

inst s_{NAME}_i32(a: s32, b: s32) -> (s32, scc) on gcn as sop2 on !gfx12 as sop2("s_{NAME}_co_i32") on gfx12
    for (NAME, OP) in (add, +), (sub, -)
    = (a OP b, {NAME}_wraps_s(a, b))

inst s_mul_i32(a: s32, b: s32) -> s32 on gcn as sop2 = a * b

/// SCC says whether the first operand was taken. For equal operands the sources differ, so it is left open.
inst s_{NAME}(a: s32, b: s32) -> (s32, scc) on gcn as sop2
    for (NAME, WINS) in (min_u32, <u), (max_u32, >u), (min_i32, <s), (max_i32, >s)
    = (if a WINS b then a else b, a WINS b || a == b && any(i1))

inst s_{NAME}{N}(a: T, amount: s32) -> (T, scc) on gcn as sop2
    for (N, T) in (32, s32), (64, s64)
    for (NAME, SHIFT) in (lshl_b, <<), (lshr_b, >>u), (ashr_i, >>s)
    = with_nonzero(a SHIFT zero_extend(amount & (N - 1), int(N)))

/// The offset is in bits 0 to 4 of `field`, and the width in bits 16 to 22. A width of 32 or more keeps all.
inst s_bfe_{S}32(a: s32, field: s32) -> (s32, scc) on gcn as sop2
    for (S, SHIFT) in (u, >>u), (i, >>s)
    let width = (field >>u 16) & 0x7f
    = with_nonzero(if width >=u 32 then a SHIFT (field & 31) else v_bfe_{S}32(a, field, width))

/// The first operand is the one for a set SCC, unlike in v_cndmask_b32.
inst s_cselect_b32(a: s32, b: s32, choose_a: scc) -> s32 on gcn as sop2 = if choose_a then a else b

inst s_cmp_{NAME}32(a: s32, b: s32) -> scc on gcn as sopc
    for (NAME, TEST) in (eq_u, ==), (lg_u, !=), (lt_u, <u), (le_u, <=u), (gt_u, >u), (ge_u, >=u),
                        (lt_i, <s), (le_i, <=s), (gt_i, >s), (ge_i, >=s)
    = a TEST b

// The immediate of SOPK has 16 bits, and is sign-extended except in the unsigned comparisons.
inst s_movk_i32(k: imm) -> s32 on gcn as sopk
    undefined if !fits_signed(k, 16)
    = k

inst s_addk_i32(a: s32, k: imm) -> (s32, scc) on gcn as sopk on !gfx12 as sopk("s_addk_co_i32") on gfx12
    undefined if !fits_signed(k, 16)
    = (a + k, add_wraps_s(a, k))

inst s_mulk_i32(a: s32, k: imm) -> s32 on gcn as sopk
    undefined if !fits_signed(k, 16)
    = a * k

inst s_cmpk_{NAME}32(a: s32, k: imm) -> scc on gcn, !gfx12 as FORMAT
    for (NAME, TEST, FORMAT, FITS) in (lt_i, <s, sopk, fits_signed), (gt_i, >s, sopk, fits_signed),
                                      (lt_u, <u, sopk_unsigned, fits_unsigned), (gt_u, >u, sopk_unsigned, fits_unsigned)
    undefined if !FITS(k, 16)
    = a TEST k

// The scalar unit on 64 bits. The definitions on masks are the same logic on one lane's bit.

inst s_{NAME}_b64(a: mask, b: mask) -> (mask, scc) on gcn as sop on !wave32 as sop("s_{NAME}_b32") on wave32
    for (NAME, OP) in (nand, &), (nor, |), (xnor, ^) = with_scc(!(a OP b))

inst s_mov_words(a: s64) -> s64 on gcn as sop1("s_mov_b64") = a
inst s_not_words(a: s64) -> (s64, scc) on gcn as sop1("s_not_b64") = with_nonzero(~a)
inst s_cselect_words(a: s64, b: s64, choose_a: scc) -> s64 on gcn as sop2("s_cselect_b64") = if choose_a then a else b

inst s_{NAME}_words(a: s64, b: s64) -> (s64, scc) on gcn as sop2("s_{NAME}_b64")
    for (NAME, OP) in (and, &), (or, |), (xor, ^) = with_nonzero(a OP b)

inst s_{NAME}_words{N}(a: s{N}, b: s{N}) -> (s{N}, scc) on gcn as sop2("s_{NAME}_b{N}") for N in 32, 64
    for (NAME, OP) in (nand, &), (nor, |), (xnor, ^) = with_nonzero(~(a OP b))

inst s_{NAME}n2_words{N}(a: s{N}, b: s{N}) -> (s{N}, scc) on gcn for N in 32, 64
    as sop2("s_{NAME}n2_b{N}") on !gfx11 as sop2("s_{NAME}_not1_b{N}") on gfx11
    for (NAME, OP) in (and, &), (or, |) = with_nonzero(a OP ~b)

inst s_cmp_{NAME}(a: T, b: T) -> scc on F as sopc
    for (NAME, T, F, TEST) in (eq_i32, s32, gcn, ==), (lg_i32, s32, gcn, !=), (eq_u64, s64, vi, ==), (lg_u64, s64, vi, !=)
    = a TEST b

inst s_cmpk_{NAME}32(a: s32, k: imm) -> scc on gcn, !gfx12 as FORMAT
    for (NAME, TEST, FORMAT, FITS) in (eq_i, ==, sopk, fits_signed), (lg_i, !=, sopk, fits_signed),
        (eq_u, ==, sopk_unsigned, fits_unsigned), (lg_u, !=, sopk_unsigned, fits_unsigned)
    undefined if !FITS(k, 16)
    = a TEST k

inst s_bitcmp{BIT}_b32(a: s32, place: s32) -> scc on gcn as sopc for BIT in 0, 1 = (a >>u (place & 31)) & 1 == BIT
inst s_abs_i32(a: s32) -> (s32, scc) on gcn as sop1 = with_nonzero(absolute(a))
inst s_bfm_b32(width: s32, offset: s32) -> s32 on gcn as sop2 = v_bfm_b32(width, offset)
inst s_ff1_i32_b{N}(a: s{N}) -> s32 on gcn as sop1 on !gfx11 as sop1("s_ctz_i32_b{N}") on gfx11 for N in 32, 64
    = if a == 0 then -1 else trailing_zeros(a)[0..32]

inst s_flbit_i32_b64(a: s64) -> s32 on gcn as sop1 on !gfx11 as sop1("s_clz_i32_u64") on gfx11
    = if a == 0 then -1 else leading_zeros(a).lo

inst s_brev_b64(a: s64) -> s64 on gcn as sop1 = reverse(a, 1)
inst s_mul_hi_{S}32(a: s32, b: s32) -> s32 on gfx9 as sop2 for S in u, i = v_mul_hi_{S}32(a, b)

inst s_pack_{NAME}_b32_b16(a: s32, b: s32) -> s32 on gfx9 as sop2 for (NAME, A, B) in (ll, 0, 0), (lh, 0, 16), (hh, 16, 16)
    = concat(b[B..B + 16], a[A..A + 16])
