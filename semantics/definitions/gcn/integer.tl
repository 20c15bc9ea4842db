// GCN's integer vector instructions, for one active lane.
// Sources: AMD's MI200 and RDNA ISA manuals, and the CLRX documentation for what is particular to SI, CI and VI.
truelow 1

inst v_mov_b32(a: b32) -> b32 on gcn as vop1 = a
inst v_not_b32(a: b32) -> b32 on gcn as vop1 = ~a
inst v_bfrev_b32(a: b32) -> b32 on gcn as vop1 = reverse(a, 1)

inst v_{NAME}_b32(a: b32, b: b32) -> b32 on gcn as vop2 commutes
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    = a OP b

/// The second operand is the one for a set bit.
inst v_cndmask_b32(a: b32, b: b32, choose_b: mask) -> b32 on gcn as vop2 = if choose_b then b else a

// The carry is unsigned on every generation, whatever the mnemonic says.
fn with_carry(wide) = (wide[0..32], wide[32])
fn wide33(x) = zero_extend(x, i33)

inst v_add_co(a: b32, b: b32) -> (b32, mask) on gcn commutes
    as vop2("v_add_i32") on !vi
    as vop2("v_add_u32") on vi, !gfx9
    as vop2("v_add_co_u32") on gfx9, !gfx10
    as vop3b("v_add_co_u32") on gfx10
    = with_carry(wide33(a) + wide33(b))

inst v_sub_co(a: b32, b: b32) -> (b32, mask) on gcn
    as vop2("v_sub_i32") on !vi
    as vop2("v_sub_u32") on vi, !gfx9
    as vop2("v_sub_co_u32") on gfx9, !gfx10
    as vop3b("v_sub_co_u32") on gfx10
    = with_carry(wide33(a) - wide33(b))

inst v_addc_u32(a: b32, b: b32, carry: mask) -> (b32, mask) on gcn commutes
    as vop2 on !gfx9
    as vop2("v_addc_co_u32") on gfx9, !gfx10
    as vop2("v_add_co_ci_u32") on gfx10
    = with_carry(wide33(a) + wide33(b) + wide33(carry))

inst v_subb_u32(a: b32, b: b32, borrow: mask) -> (b32, mask) on gcn
    as vop2 on !gfx9
    as vop2("v_subb_co_u32") on gfx9, !gfx10
    as vop2("v_sub_co_ci_u32") on gfx10
    = with_carry(wide33(a) - wide33(b) - wide33(borrow))

inst v_{NAME}(a: b32, b: b32) -> b32 on gcn as vop2 commutes
    for (NAME, WINS) in (min_u32, <u), (max_u32, >u), (min_i32, <s), (max_i32, >s)
    = if a WINS b then a else b

/// The reversed shifts take the amount first.
inst v_{NAME}(amount: b32, a: b32) -> b32 on gcn as vop2
    for (NAME, SHIFT) in (lshlrev_b32, <<), (lshrrev_b32, >>u), (ashrrev_i32, >>s)
    = a SHIFT (amount & 31)

inst v_{NAME}(a: b64, amount: b32) -> b64 on gcn, !vi as vop3
    for (NAME, SHIFT) in (lshl_b64, <<), (lshr_b64, >>u), (ashr_i64, >>s)
    = a SHIFT zero_extend(amount & 63, i64)

inst v_{NAME}(amount: b32, a: b64) -> b64 on vi as vop3 on !gfx12 as NEWEST on gfx12
    for (NAME, SHIFT, NEWEST) in (lshlrev_b64, <<, vop2), (lshrrev_b64, >>u, vop3), (ashrrev_i64, >>s, vop3)
    = a SHIFT zero_extend(amount & 63, i64)

inst v_alignbit_b32(high: b32, low: b32, amount: b32) -> b32 on gcn as vop3
    = (concat(high, low) >>u zero_extend(amount & 31, i64))[0..32]

/// A width of 32 is taken as 0, and gives 0.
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

inst v_ffbh_u32(a: b32) -> b32 on gcn as vop1 on !gfx11 as vop1("v_clz_i32_u32") on gfx11
    = if a == 0 then -1 else leading_zeros(a)

inst v_ffbl_b32(a: b32) -> b32 on gcn as vop1 on !gfx11 as vop1("v_ctz_i32_b32") on gfx11
    = if a == 0 then -1 else trailing_zeros(a)

inst v_ffbh_i32(a: b32) -> b32 on gcn as vop1 on !gfx11 as vop1("v_cls_i32") on gfx11
    = if a == 0 || a == -1 then -1 else leading_zeros(a ^ (a >>s 31))

inst v_mul_lo_u32(a: b32, b: b32) -> b32 on gcn as vop3 commutes = a * b

inst v_mul_hi_{S}32(a: b32, b: b32) -> b32 on gcn as vop3 commutes
    for (S, EXTEND) in (u, zero_extend), (i, sign_extend)
    = (EXTEND(a, i64) * EXTEND(b, i64)).hi

// The 24-bit multiplies ignore bits 24 to 31 of their factors.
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

/// A selector of 0 to 7 takes a byte, 8 to 11 spreads the sign of a 16-bit half, 12 gives 0 and the rest 0xff.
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
