// PTX's integer arithmetic and comparisons. Source for all of this folder: NVIDIA's PTX ISA, version 9.1.
//
// The manual calls 16-bit integer arithmetic machine-specific, so none is defined but the widening product.
truelow 1

inst ptx.{NAME}_s{N}(a: b{N}, b: b{N}) -> b{N} as ptx
    for N in 32, 64 for (NAME, OP) in (add, +), (sub, -), (mul_lo, *)
    = a OP b

inst ptx.{NAME}_sat_s32(a: b32, b: b32) -> b32 as ptx for (NAME, OP) in (add, +), (sub, -)
    let exact = sign_extend(a, i33) OP sign_extend(b, i33)
    = if exact >s 0x7fff_ffff then 0x7fff_ffff else if exact <s -0x8000_0000 then 0x8000_0000 else exact[0..32]

inst ptx.neg_s{N}(a: b{N}) -> b{N} as ptx for N in 32, 64 = -a
inst ptx.abs_s{N}(a: b{N}) -> b{N} as ptx for N in 32, 64 = absolute(a)
inst ptx.mad_lo_s{N}(a: b{N}, b: b{N}, c: b{N}) -> b{N} as ptx for N in 32, 64 = a * b + c

inst ptx.mul_hi_{S}{N}(a: b{N}, b: b{N}) -> b{N} as ptx for S in u, s for N in 32, 64
    = full_product_{S}(a, b)[N..2 * N]

inst ptx.mul_wide_{S}{N}(a: b{N}, b: b{N}) -> R as ptx for S in u, s for (N, R) in (16, b32), (32, b64)
    = full_product_{S}(a, b)

inst ptx.mad_wide_{S}32(a: b32, b: b32, c: b64) -> b64 as ptx for S in u, s = full_product_{S}(a, b) + c

/// The upper part is bits 47 to 16, unlike GCN's.
inst ptx.mul24_{PART}_{S}32(a: b32, b: b32) -> b32 as ptx for (PART, LOW) in (lo, 0), (hi, 16) for S in u, s
    = full_product_{S}(a[0..24], b[0..24])[LOW..LOW + 32]

inst ptx.sad_{S}{N}(a: b{N}, b: b{N}, c: b{N}) -> b{N} as ptx for (S, LESS) in (u, <u), (s, <s) for N in 32, 64
    = c + (if a LESS b then b - a else a - b)

// A zero divisor gives some value, and so does a quotient that does not fit. The manual ties the sign of a
// remainder to how a quotient is rounded, and ptxas's code rounds that toward zero.
inst ptx.{NAME}_u{N}(a: b{N}, b: b{N}) -> b{N} as ptx for (NAME, OP) in (div, /u), (rem, %u) for N in 32, 64
    = if b == 0 then any(b{N}) else a OP b

inst ptx.div_s{N}(a: b{N}, b: b{N}) -> b{N} as ptx for N in 32, 64
    let size = absolute(a) /u absolute(b)
    = if b == 0 || b == -1 && a == least_signed(a) then any(b{N}) else if (a <s 0) != (b <s 0) then -size else size

inst ptx.rem_s{N}(a: b{N}, b: b{N}) -> b{N} as ptx for N in 32, 64
    let size = absolute(a) %u absolute(b)
    = if b == 0 || b == -1 && a == least_signed(a) then any(b{N}) else if a <s 0 then -size else size

inst ptx.{NAME}{N}(a: b{N}, b: b{N}) -> b{N} as ptx
    for (NAME, WINS) in (min_u, <u), (max_u, >u), (min_s, <s), (max_s, >s) for N in 32, 64
    = if a WINS b then a else b

inst ptx.setp_{P}{N}(a: b{N}, b: b{N}) -> mask as ptx
    for (P, TEST) in (eq_b, ==), (ne_b, !=), (lt_u, <u), (le_u, <=u), (gt_u, >u), (ge_u, >=u),
                     (lt_s, <s), (le_s, <=s), (gt_s, >s), (ge_s, >=s)
    for N in 32, 64
    = a TEST b

inst ptx.selp_b{N}(a: b{N}, b: b{N}, choose_a: mask) -> b{N} as ptx for N in 16, 32, 64 = if choose_a then a else b

// The same instructions under other types.

inst ptx.{NAME}_u{N}(a: b{N}, b: b{N}) -> b{N} as ptx for NAME in add, sub, mul_lo for N in 32, 64 = ptx.{NAME}_s{N}(a, b)
inst ptx.setp_{P}_{S}{N}(a: b{N}, b: b{N}) -> mask as ptx for (P, TEST) in (eq, ==), (ne, !=) for S in u, s for N in 32, 64
    = a TEST b
