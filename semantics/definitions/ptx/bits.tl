// PTX's logic, shifts, bit fields and moves.
truelow 1

inst ptx.{NAME}_{SUFFIX}(a: T, b: T) -> T as ptx
    for (NAME, OP) in (and, &), (or, |), (xor, ^) for (SUFFIX, T) in (pred, mask), (b16, b16), (b32, b32), (b64, b64)
    = a OP b

inst ptx.not_{SUFFIX}(a: T) -> T as ptx for (SUFFIX, T) in (pred, mask), (b32, b32), (b64, b64) = ~a

/// The amount is clamped to the width, not masked.
inst ptx.{NAME}{N}(a: b{N}, amount: b32) -> b{N} as ptx
    for (NAME, SHIFT) in (shl_b, <<), (shr_u, >>u), (shr_s, >>s) for N in 32, 64
    = a SHIFT zero_extend(amount, b{N})

fn funnel_wrap(amount) = zero_extend(amount & 31, i64)
fn funnel_clamp(amount) = zero_extend(if amount >u 32 then 32 else amount, i64)

inst ptx.shf_{SIDE}_{MODE}_b32(low: b32, high: b32, amount: b32) -> b32 as ptx
    for (SIDE, SHIFT, HALF) in (l, <<, hi), (r, >>u, lo) for MODE in wrap, clamp
    = (concat(high, low) SHIFT funnel_{MODE}(amount)).HALF

inst ptx.{NAME}_b{N}(a: b{N}) -> b32 as ptx for (NAME, COUNT) in (popc, popcount), (clz, leading_zeros) for N in 32, 64
    = COUNT(a)[0..32]

inst ptx.brev_b{N}(a: b{N}) -> b{N} as ptx for N in 32, 64 = reverse(a, 1)

inst ptx.bfind_{FORM}{S}{N}(a: b{N}) -> b32 as ptx
    for (FORM, IS_AMOUNT) in ("", false), ("shiftamt_", true) for (S, IS_SIGNED) in (u, false), (s, true)
    for N in 32, 64
    let searched = if IS_SIGNED && a <s 0 then ~a else a
    let amount = leading_zeros(searched)[0..32]
    = if searched == 0 then -1 else if IS_AMOUNT then amount else N - 1 - amount

fn low_byte(x, T) = zero_extend(x[0..8], T)

/// The manual restricts position and length to 8 bits, and masks them. GPUs do so for 32 bits only, so for 64 the
/// result `r` is otherwise left open.
fn within_bytes(r: T, position, length) =
    if T.bits == 32 then r else if position >u 255 || length >u 255 then any(T) else r

/// A length of the whole width keeps everything, unlike on GCN.
inst ptx.bfe_u{N}(a: b{N}, position: b32, length: b32) -> b{N} as ptx for N in 32, 64
    = within_bytes((a >>u low_byte(position, b{N})) & low_mask(low_byte(length, b{N})), position, length)

inst ptx.bfe_s{N}(a: b{N}, position: b32, length: b32) -> b{N} as ptx for N in 32, 64
    let (first, count) = (low_byte(position, b{N}), low_byte(length, b{N}))
    let fill = if count != 0 && (a >>s (first + count - 1))[0] then ~low_mask(count) else 0
    = within_bytes((a >>s first) & low_mask(count) | fill, position, length)

inst ptx.bfi_b{N}(field: b{N}, into: b{N}, position: b32, length: b32) -> b{N} as ptx for N in 32, 64
    let place = low_mask(low_byte(length, b{N})) << low_byte(position, b{N})
    = within_bytes(into & ~place | (field << low_byte(position, b{N})) & place, position, length)

/// The top bit of a selector spreads the sign of the byte that the other three pick.
fn prmt_byte(bytes, selector) =
    let byte = (bytes >>u (zero_extend(selector[0..3], i64) << 3))[0..8]
    if selector[3] then byte >>s 7 else byte

fn permuted(low, high, selectors) =
    let bytes = concat(high, low)
    concat(concat(prmt_byte(bytes, selectors[12..16]), prmt_byte(bytes, selectors[8..12])),
           concat(prmt_byte(bytes, selectors[4..8]), prmt_byte(bytes, selectors[0..4])))

inst ptx.prmt_b32(low: b32, high: b32, selectors: b32) -> b32 as ptx = permuted(low, high, selectors)

/// Each mode has four rows of selectors, and the low two bits of `row` choose one.
inst ptx.prmt_b32_{MODE}(low: b32, high: b32, row: b32) -> b32 as ptx
    for (MODE, ROWS) in (f4e, 0x6543_5432_4321_3210), (b4e, 0x0123_7012_6701_5670), (rc8, 0x3333_2222_1111_0000),
                        (ecl, 0x3333_3222_3211_3210), (ecr, 0x3210_2210_1110_0000), (rc16, 0x3232_1010_3232_1010)
    = permuted(low, high, (ROWS: i64) >>u (zero_extend(row[0..2], i64) << 4))

inst ptx.mov_{SUFFIX}(a: T) -> T as ptx
    for (SUFFIX, T) in (pred, mask), (b16, b16), (b32, b32), (b64, b64), (b128, b128)
    = a

inst ptx.pack_{WHOLE}(low: HALF, high: HALF) -> WHOLE as ptx_pack("mov.{WHOLE}")
    for (HALF, WHOLE) in (b16, b32), (b32, b64), (b64, b128)
    = concat(high, low)

inst ptx.unpack_{WHOLE}(a: WHOLE) -> (HALF, HALF) as ptx("mov.{WHOLE}")
    for (HALF, WHOLE) in (b16, b32), (b32, b64), (b64, b128)
    = (a[0..HALF.bits], a[HALF.bits..WHOLE.bits])

// The same instructions under other types.

inst ptx.shr_b{N}(a: b{N}, amount: b32) -> b{N} as ptx for N in 32, 64 = ptx.shr_u{N}(a, amount)

inst ptx.selp_{S}{N}(a: b{N}, b: b{N}, choose_a: mask) -> b{N} as ptx
    for (S, N) in (u, 16), (s, 16), (u, 32), (s, 32), (f, 32), (u, 64), (s, 64), (f, 64)
    = if choose_a then a else b

inst ptx.mov_{S}{N}(a: b{N}) -> b{N} as ptx
    for (S, N) in (u, 16), (s, 16), (u, 32), (s, 32), (f, 32), (u, 64), (s, 64), (f, 64)
    = a

inst ptx.pack_four(a: b16, b: b16, c: b16, d: b16) -> b64 as ptx_pack("mov.b64") = concat(concat(d, c), concat(b, a))

inst ptx.unpack_four(a: b64) -> (b16, b16, b16, b16) as ptx("mov.b64") = (a[0..16], a[16..32], a[32..48], a[48..64])
