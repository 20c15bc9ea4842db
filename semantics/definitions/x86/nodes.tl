// The operations that x86's rules make on their way to instructions. No IR has them, but a builder may use them.
truelow 1

/// Lane `index` of `whole`, for a number and for a value.
fn element(whole, T, index) = whole[index * T.bits..(index + 1) * T.bits]
fn chosen(whole: W, T, index) = (whole >>u zero_extend(index, W) * T.bits)[0..T.bits]
fn as_type(lane, T) = if T.is_float then float(lane, T) else lane
fn is_mask(m) = m == 0 || m == -1

/// One of the lanes that a wider lane holds.
op x86.field(whole: W, index: i32) -> T where W: int, T: value
    requires W.bits >= 2 * T.bits && W.bits >= 16 && T.bits >= 8
    poison if index >=u W.bits /u T.bits
    = as_type(chosen(whole, T, index[0..8]), T)

/// The lane of a whole vector that an index chooses.
op x86.pick(table: W, index: I) -> T where W: int, I: int, T: int
    requires W.bits >= 128 && T.bits >= 8 && T.bits <= 64 && I.bits >= 8 && I.bits <= 64
    poison if zero_extend(index, i64) >=u W.bits /u T.bits
    = chosen(table, T, index[0..8])

/// A truth value as vector registers hold one without AVX-512: all of its lane's bits.
op x86.mask(m: T) -> i1 where T: int
    poison if !is_mask(m)
    = m[T.bits - 1]

op x86.NAME(a: T, b: T) -> T where T: int for (NAME, TEST) in (cmpeq, ==), (cmpgt, >s) = sign_extend(a TEST b, T)

op x86.cmp(a: T, b: T, predicate: i32) -> R where T: float, R: int
    requires R.bits == T.bits
    = sign_extend(x86.compare(a, b, predicate), R)

/// The sign of `m` chooses `a`. For 16 bits there is no such instruction, so `m` must be a mask.
op x86.blend(m: I, lazy a: T, lazy b: T) -> T where I: int, T: value
    requires I.bits == T.bits
    poison if (if m <s 0 then is_poison(a) else is_poison(b)) || T.bits == 16 && !is_mask(m)
    = if m <s 0 then a else b

/// The full product of the lower halves.
op x86.mul{S}(a: i64, b: i64) -> i64 commutes for S in u, s = full_product_{S}(a.lo, b.lo)

op x86.absdiff(a: T, b: T) -> T where T: int commutes = if a <u b then b - a else a - b

op x86.rotl(a: T, count: T) -> T where T: int
    requires is_power_of_two((T.bits: i32))
    = a << (count & (T.bits - 1)) | a >>u (-count & (T.bits - 1))

/// The same choice as `x86.pick`, with the index taken modulo the number of lanes; and that from two tables.
fn wrapped(table: W, index: T) = chosen(table, T, index[0..8] & (W.bits /u T.bits - 1))
op x86.permute(table: W, index: T) -> T where W: int, T: int
    requires W.bits >= 128 && W.bits <= 512 && T.bits >= 8 && T.bits <= 64
    = wrapped(table, index)
op x86.permute2(lazy low: W, lazy high: W, index: T) -> T where W: int, T: int
    requires W.bits >= 128 && W.bits <= 512 && T.bits >= 8 && T.bits <= 64
    poison if (if index & (W.bits /u T.bits) == 0 then is_poison(low) else is_poison(high))
    = if index & (W.bits /u T.bits) == 0 then wrapped(low, index) else wrapped(high, index)

/// Any comparison, in all of a lane's bits.
op x86.all_{P}(a: T, b: T) -> T where T: int
    for (P, TEST) in (ne, !=), (sle, <=s), (sge, >=s), (ult, <u), (ule, <=u), (ugt, >u), (uge, >=u)
    = sign_extend(a TEST b, T)

fn fused_at(lane, rounding, a, b, c, T) =
    let (x, y, addend) = (float(element(a, T, lane), T), float(element(b, T, lane), T), float(element(c, T, lane), T))
    bits(with_any_nan(fused_toward(rounding, x, y, if lane == 0 then addend else -addend), x, y, addend))

/// Two lanes of a fused multiply-add, of which the upper one subtracts.
op x86.fmsubadd_{T}(a: W, b: W, c: W, rounding: i32) -> W for (T, W) in (f32, i64), (f64, i128)
    let low = fused_at(0, rounding, a, b, c, T)
    = concat(fused_at(1, rounding, a, b, c, T), low)

/// A word into an MMX register, and out of one.
op x86.mmx_from_word(a: i32) -> i64 = zero_extend(a, i64)
op x86.mmx_to_word(a: i64) -> i32 = a.lo

// The shuffles. Those on an i128 work on each 128 bits of a register.

op x86.pshufd(a: i128, imm: i8) -> i128 = each(4, chosen(a, i32, element(imm, i2, lane)))
op x86.pshuflw(a: i128, imm: i8) -> i128 = concat(a[64..128], each(4, chosen(a[0..64], i16, element(imm, i2, lane))))
op x86.pshufhw(a: i128, imm: i8) -> i128 = concat(each(4, chosen(a[64..128], i16, element(imm, i2, lane))), a[0..64])
op x86.pslldq(a: i128, imm: i8) -> i128 = a << zero_extend(imm, i128) * 8
op x86.psrldq(a: i128, imm: i8) -> i128 = a >>u zero_extend(imm, i128) * 8
op x86.permq(a: i256, imm: i8) -> i256 = each(4, chosen(a, i64, element(imm, i2, lane)))

op x86.shufps(a: i128, b: i128, imm: i8) -> i128
    = each(4, chosen(if lane <u 2 then a else b, i32, element(imm, i2, lane)))

op x86.palignr(high: i128, low: i128, imm: i8) -> i128
    = (concat(high, low) >>u zero_extend(imm, i256) * 8)[0..128]

op x86.insertps(a: i128, b: i128, imm: i8) -> i128
    = each(4, if imm[lane] then 0 else if imm[4..6] == lane then chosen(b, i32, imm[6..8]) else element(a, i32, lane))

op x86.perm2x128(a: i256, b: i256, imm: i8) -> i256
    = each(2, if imm[4 * lane + 3] then 0 else chosen(concat(b, a), i128, imm[4 * lane..4 * lane + 2]))

op x86.shuf128(a: i512, b: i512, imm: i8) -> i512
    = each(4, chosen(if lane <u 2 then a else b, i128, element(imm, i2, lane)))

op x86.shufpd(a: W, b: W, imm: i8) -> W where W: int
    requires W.bits %u 128 == 0
    = each(W.bits /u 64, chosen(element(if lane %u 2 == 0 then a else b, i128, lane /u 2), i64, imm[lane]))

/// The immediate's bits repeat for each eight lanes.
op x86.blend{S}(a: W, b: W, imm: i8) -> W where W: int for (S, T) in (w, i16), (d, i32)
    requires W.bits %u 128 == 0
    = each(W.bits /u T.bits, element(if imm[lane %u 8] then b else a, T, lane))

op x86.align{S}(high: W, low: W, imm: i8) -> W where W: int for (S, T) in (d, i32), (q, i64)
    requires W.bits %u 128 == 0
    = (concat(high, low) >>u zero_extend(imm & (W.bits /u T.bits - 1), int(2 * W.bits)) * T.bits)[0..W.bits]

op x86.unpck{HALF}{S}(a: i128, b: i128) -> i128
    for (HALF, FIRST) in (l, 0), (h, 64) for (S, T) in (bw, i8), (wd, i16), (dq, i32), (qdq, i64)
    = each(128 /u T.bits, element(if lane %u 2 == 0 then a else b, T, FIRST /u T.bits + lane /u 2))

op x86.NAME(a: i128) -> i128 for (NAME, T, ODD) in (movsldup, i32, 0), (movshdup, i32, 1), (movddup, i64, 0)
    = each(128 /u T.bits, element(a, T, lane /u 2 * 2 + ODD))

op x86.movq(a: i128) -> i128 = zero_extend(a[0..64], i128)
op x86.NAME(a: i128, b: i128) -> i128 for (NAME, LOW) in (movss, 32), (movsd, 64) = concat(a[LOW..128], b[0..LOW])
op x86.movhlps(a: i128, b: i128) -> i128 = concat(a[64..128], b[64..128])

op x86.broadcast(a: T) -> W where T: int, W: int
    requires W.bits > T.bits && W.bits %u T.bits == 0 && T.bits >= 8
    = each(W.bits /u T.bits, a)

/// The index is taken modulo the number of lanes.
op x86.extract(a: W, index: i8) -> T where W: int, T: int
    requires W.bits >= 8 && W.bits > T.bits && W.bits %u T.bits == 0 && W.bits /u T.bits <= 64
    = chosen(a, T, index & (W.bits /u T.bits - 1))

op x86.insert(a: W, new: T, index: i8) -> W where W: int, T: int
    requires W.bits > T.bits && W.bits %u T.bits == 0 && W.bits /u T.bits <= 64
    = each(W.bits /u T.bits, if index & (W.bits /u T.bits - 1) == lane then new else element(a, T, lane))

op x86.kshift{D}(a: T, count: i8) -> T where T: int for (D, SHIFT) in (l, <<), (r, >>u)
    requires T.bits >= 8
    = a SHIFT zero_extend(count, T)

/// Whether the two masks together have no bit, or every bit.
op x86.kortest{FLAG}(a: T, b: T) -> i1 where T: int for (FLAG, WANTED) in (z, 0), (c, 1) = a | b == -WANTED
