// The integer vector instructions that only shorten code: reversed and three-operand forms, and those of VI and GFX9.
// Sources: the CLRX documentation, and AMD's manuals for RDNA.
truelow 1

inst v_subrev_co(b: b32, a: b32) -> (b32, mask) on gcn
    as vop2("v_subrev_i32") on !vi
    as vop2("v_subrev_u32") on vi, !gfx9
    as vop2("v_subrev_co_u32") on gfx9, !gfx10
    as vop3b("v_subrev_co_u32") on gfx10
    = v_sub_co(a, b)

inst v_subbrev_u32(b: b32, a: b32, borrow: mask) -> (b32, mask) on gcn
    as vop2 on !gfx9
    as vop2("v_subbrev_co_u32") on gfx9, !gfx10
    as vop2("v_subrev_co_ci_u32") on gfx10
    = v_subb_u32(a, b, borrow)

inst v_{NAME}(a: b32, amount: b32) -> b32 on gcn, !vi as vop2
    for (NAME, SHIFT) in (lshl_b32, <<), (lshr_b32, >>u), (ashr_i32, >>s)
    = a SHIFT (amount & 31)

inst v_med3_{S}32(a: b32, b: b32, c: b32) -> b32 on gcn as vop3 for S in u, i
    = v_max_{S}32(v_min_{S}32(a, b), v_min_{S}32(v_max_{S}32(a, b), c))

/// The distance is unsigned.
inst v_sad_u32(a: b32, b: b32, addend: b32) -> b32 on gcn as vop3 = v_max_u32(a, b) - v_min_u32(a, b) + addend

inst v_alignbyte_b32(high: b32, low: b32, amount: b32) -> b32 on gcn as vop3
    = v_alignbit_b32(high, low, (amount & 3) << 3)

opaque is_first_lane() -> is_first: i1
    witness alone = true
    ensures true

/// The first active lane's value. The allocator uses it only on a copy of a scalar register.
inst v_readfirstlane_b32(a: b32) -> s32 on gcn as vop1 = if is_first_lane() then a else any(i32)

inst v_{NAME}_{S}16(a: b16, b: b16) -> b16 on vi commutes as vop2 on !gfx10 as vop3 on gfx10
    for (NAME, S, WINS) in (min, u, <u), (max, u, >u), (min, i, <s), (max, i, >s)
    = if a WINS b then a else b

inst v_{NAME}(amount: b16, a: b16) -> b16 on vi as vop2 on !gfx10 as vop3 on gfx10
    for (NAME, SHIFT) in (lshrrev_b16, >>u), (ashrrev_i16, >>s)
    = a SHIFT (amount & 15)

inst v_cmp_{P}_u16(a: b16, b: b16) -> mask on vi as vopc commutes for (P, TEST) in (eq, ==), (ne, !=) = a TEST b

inst v_cmp_{P}_{S}16(a: b16, b: b16) -> mask on vi as vopc
    for (P, S, TEST) in (lt, u, <u), (le, u, <=u), (gt, u, >u), (ge, u, >=u),
                        (lt, i, <s), (le, i, <=s), (gt, i, >s), (ge, i, >=s)
    = a TEST b

// GFX9 gives VI's names to forms without a carry.
inst v_add_u32(a: b32, b: b32) -> b32 on gfx9 commutes as vop2 on !gfx10 as vop2("v_add_nc_u32") on gfx10 = a + b
inst v_sub_u32(a: b32, b: b32) -> b32 on gfx9 as vop2 on !gfx10 as vop2("v_sub_nc_u32") on gfx10 = a - b
inst v_add3_u32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = a + b + c
inst v_or3_b32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = a | b | c
inst v_xor3_b32(a: b32, b: b32, c: b32) -> b32 on gfx10 as vop3 = a ^ b ^ c
inst v_and_or_b32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = a & b | c

inst v_lshl_{NAME}(a: b32, amount: b32, c: b32) -> b32 on gfx9 as vop3
    for (NAME, OP) in (or_b32, |), (add_u32, +)
    = (a << (amount & 31)) OP c

inst v_{NAME}3_{S}{N}(a: b{N}, b: b{N}, c: b{N}) -> b{N} on F as vop3
    for NAME in min, max for S in u, i for (N, F) in (32, gcn), (16, gfx9)
    = v_{NAME}_{S}{N}(v_{NAME}_{S}{N}(a, b), c)

inst v_med3_{S}16(a: b16, b: b16, c: b16) -> b16 on gfx9 as vop3 for S in u, i
    = v_max_{S}16(v_min_{S}16(a, b), v_min_{S}16(v_max_{S}16(a, b), c))

inst v_cmp_{P}_i{N}(a: b{N}, b: b{N}) -> mask on F as vopc for (N, F) in (16, vi), (32, gcn), (64, gcn)
    for (P, TEST) in (eq, ==), (ne, !=) = a TEST b

inst v_mul_lo_i32(a: b32, b: b32) -> b32 on gcn, !vi as vop3 = a * b
inst v_subrev_u32(b: b32, a: b32) -> b32 on gfx9 as vop2 on !gfx10 as vop2("v_subrev_nc_u32") on gfx10 = a - b
inst v_xad_u32(a: b32, b: b32, c: b32) -> b32 on gfx9 as vop3 = (a ^ b) + c
inst v_add_lshl_u32(a: b32, b: b32, amount: b32) -> b32 on gfx9 as vop3 = (a + b) << (amount & 31)

/// Source: AMD's manual for CDNA 3.
inst v_lshl_add_u64(a: b64, amount: b32, c: b64) -> b64 on gfx942 as vop3
    undefined if amount >u 4
    = (a << zero_extend(amount, i64)) + c

inst v_mad_{S}64_{S}32(a: b32, b: b32, c: b64) -> (b64, mask) on gcn, !si
    as vop3b on !gfx12 as vop3b("v_mad_co_{S}64_{S}32") on gfx12
    for (S, SIGN) in (u, u), (i, s)
    let product = full_product_{SIGN}(a, b)
    = (product + c, (widen_{SIGN}(product, 1) + widen_{SIGN}(c, 1))[64])

inst v_{NAME}_u16(a: b16, b: b16) -> b16 on vi as vop2 on !gfx10 as vop3("v_{NEW}_u16") on gfx10
    for (NAME, NEW, OP) in (add, add_nc, +), (sub, sub_nc, -), (mul_lo, mul_lo, *) = a OP b

inst v_subrev_u16(b: b16, a: b16) -> b16 on vi, !gfx10 as vop2 = a - b
inst v_lshlrev_b16(amount: b16, a: b16) -> b16 on vi as vop2 on !gfx10 as vop3 on gfx10 = a << (amount & 15)
inst v_mad_u16(a: b16, b: b16, c: b16) -> b16 on vi as vop3 = a * b + c

// The legacy form clears the upper half, as on VI.
inst v_mad_legacy_u16(a: b16, b: b16, c: b16) -> b32 on gfx9, !gfx10 as vop3 = zero_extend(a * b + c, i32)

inst v_{NAME}_i{N}(a: b{N}, b: b{N}) -> b{N} on gfx9 as vop3 on !gfx10 as vop3("v_{NAME}_nc_i{N}") on gfx10
    for N in 16, 32 for (NAME, OP) in (add, +), (sub, -) = a OP b

inst v_cvt_pk_{S}16_{S}32(low: b32, high: b32) -> b32 on gcn as vop2 on !vi as vop3 on vi
    for (S, SIGN) in (u, u), (i, s)
    = concat(clamped_{SIGN}(widen_{SIGN}(high, 1), i16), clamped_{SIGN}(widen_{SIGN}(low, 1), i16))

fn by_table(table, FIRST, b, c) =
    let (neither, only_c) = (sign_extend(table[FIRST], i32), sign_extend(table[FIRST + 1], i32))
    let (only_b, both) = (sign_extend(table[FIRST + 2], i32), sign_extend(table[FIRST + 3], i32))
    neither & ~b & ~c | only_c & ~b & c | only_b & b & ~c | both & b & c

/// Each bit of the result is the table's bit 4a + 2b + c. Source: AMD's manual for CDNA 4.
inst v_bitop3_b32(a: b32, b: b32, c: b32, table: imm) -> b32 on gfx950 as truth_table
    undefined if table >u 0xff
    = ~a & by_table(table, 0, b, c) | a & by_table(table, 4, b, c)
