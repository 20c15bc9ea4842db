// PTX's arithmetic on integers of 16 bits.
truelow 1

fn short(r) assumes "PTX's 16-bit integer instructions keep no more than 16 bits, which the manual leaves open" = r

inst ptx.{NAME}_{S}16(a: b16, b: b16) -> b16 as ptx for S in u, s for (NAME, OP) in (add, +), (sub, -), (mul_lo, *)
    = short(a OP b)

inst ptx.mul_hi_{S}16(a: b16, b: b16) -> b16 as ptx for S in u, s = short(full_product_{S}(a, b)[16..32])
inst ptx.mad_lo_s16(a: b16, b: b16, c: b16) -> b16 as ptx = short(a * b + c)
inst ptx.mad_wide_{S}16(a: b16, b: b16, c: b32) -> b32 as ptx for S in u, s = short(full_product_{S}(a, b) + c)
inst ptx.neg_s16(a: b16) -> b16 as ptx = short(-a)
inst ptx.abs_s16(a: b16) -> b16 as ptx = short(absolute(a))
inst ptx.not_b16(a: b16) -> b16 as ptx = ~a

inst ptx.{NAME}16(a: b16, b: b16) -> b16 as ptx for (NAME, WINS) in (min_u, <u), (max_u, >u), (min_s, <s), (max_s, >s)
    = short(if a WINS b then a else b)

inst ptx.{NAME}_u16(a: b16, b: b16) -> b16 as ptx for (NAME, OP) in (div, /u), (rem, %u)
    = short(if b == 0 then any(b16) else a OP b)

inst ptx.{NAME}16(a: b16, amount: b32) -> b16 as ptx for (NAME, SHIFT) in (shl_b, <<), (shr_b, >>u), (shr_u, >>u), (shr_s, >>s)
    = short(a SHIFT (if amount <u 16 then amount[0..16] else 16))

inst ptx.setp_{P}16(a: b16, b: b16) -> mask as ptx
    for (P, TEST) in (eq_b, ==), (ne_b, !=), (eq_s, ==), (ne_s, !=), (eq_u, ==), (ne_u, !=), (lt_u, <u), (le_u, <=u),
        (gt_u, >u), (ge_u, >=u), (lt_s, <s), (le_s, <=s), (gt_s, >s), (ge_s, >=s)
    = short(a TEST b)

inst ptx.{NAME}16x2(a: b32, b: b32) -> b32 on sm90 as ptx for NAME in add_s, add_u, min_s, min_u, max_s, max_u
    = concat(ptx.{NAME}16(a[16..32], b[16..32]), ptx.{NAME}16(a[0..16], b[0..16]))
