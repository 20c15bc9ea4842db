// PTX's instructions that llc writes and truelow's rules do not. Source: NVIDIA's PTX ISA.
truelow 1

// The same instructions under other types.

inst ptx.{NAME}_u{N}(a: b{N}, b: b{N}) -> b{N} as ptx for NAME in add, sub, mul_lo for N in 32, 64 = ptx.{NAME}_s{N}(a, b)
inst ptx.shr_b{N}(a: b{N}, amount: b32) -> b{N} as ptx for N in 32, 64 = ptx.shr_u{N}(a, amount)

inst ptx.selp_{S}{N}(a: b{N}, b: b{N}, choose_a: mask) -> b{N} as ptx
    for (S, N) in (u, 16), (s, 16), (u, 32), (s, 32), (f, 32), (u, 64), (s, 64), (f, 64)
    = if choose_a then a else b

inst ptx.mov_{S}{N}(a: b{N}) -> b{N} as ptx
    for (S, N) in (u, 16), (s, 16), (u, 32), (s, 32), (f, 32), (u, 64), (s, 64), (f, 64)
    = a

inst ptx.setp_{P}_{S}{N}(a: b{N}, b: b{N}) -> mask as ptx for (P, TEST) in (eq, ==), (ne, !=) for S in u, s for N in 32, 64
    = a TEST b

inst ptx.pack_four(a: b16, b: b16, c: b16, d: b16) -> b64 as ptx_pack("mov.b64") = concat(concat(d, c), concat(b, a))

inst ptx.unpack_four(a: b64) -> (b16, b16, b16, b16) as ptx("mov.b64") = (a[0..16], a[16..32], a[32..48], a[48..64])

// Integers of 16 bits.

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

// Conversions, with each integer in the least register that holds it.

inst ptx.resize_{S}{N}_{FROM}{M}(a: A) -> R as ptx("cvt.{S}{N}.{FROM}{M}")
    for (S, SIGN) in (u, zero_extend), (s, sign_extend) for (FROM, EXTEND) in (u, zero_extend), (s, sign_extend)
    for (N, R) in (8, b16), (16, b16), (32, b32), (64, b64) for (M, A) in (8, b16), (16, b16), (32, b32), (64, b64)
    = SIGN(EXTEND(a[0..M], i64)[0..N], R)

inst ptx.cvt_{R}i_{FORM}{S}16_{T}(a: T) -> b16 as ptx
    for R in rn, rz, rm, rp for S in u, s for (FORM, T, FLUSH) in ("", f32, kept), ("ftz_", f32, flush), ("", f64, kept), ("", f16, kept)
    = saturating_{S}(integral_{R}(FLUSH(a)), b16)

inst ptx.cvt_rn_{T}_{S}16(a: b16) -> T as ptx for T in f16, f32, f64 for (S, CONVERT) in (u, from_unsigned), (s, from_signed)
    = CONVERT(a, T)

// Floats.

fn unfused(r) assumes "ptxas does not fuse arithmetic that names no rounding, as with --fmad=false" = r

inst ptx.{NAME}_{FORM}(a: T, b: T) -> T as ptx for NAME in add, sub, mul
    for (FORM, T) in (f16, f16), (f16x2, b32), (f32, f32), (ftz_f32, f32), (f64, f64)
    = unfused(ptx.{NAME}_rn_{FORM}(a, b))

inst ptx.neg_ftz_f32(a: f32) -> f32 as ptx = ptx.neg_f32(flush(a))
inst ptx.abs_ftz_f32(a: f32) -> f32 as ptx = ptx.abs_f32(flush(a))
inst ptx.neg_f16(a: f16) -> f16 as ptx = with_nan(-a, any(f16))
inst ptx.abs_f16(a: f16) -> f16 as ptx = with_nan(magnitude(a), any(f16))
