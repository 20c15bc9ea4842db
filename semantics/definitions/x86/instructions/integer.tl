// Integer instructions on vectors, each as one lane.
truelow 1

inst vp{NAME}(a: i8, b: i8) -> i8 for (NAME, OP) in (and, &), (or, |), (xor, ^)
    commutes as sse as ps("v{NAME}ps") as evex_by32("vp{NAME}d") as evex_by64("vp{NAME}q") = a OP b

inst vpandn(a: i8, b: i8) -> i8 as sse as ps("vandnps") as evex_by32("vpandnd") as evex_by64("vpandnq") = ~a & b

inst vpternlog(a: i8, b: i8, c: i8, table: imm8) -> i8 on avx512f
    as evex_tied_by32("vpternlogd") as evex_tied_by64("vpternlogq") = x86.pternlog(a, b, c, zero_extend(table, i32))

inst vpadd{S}(a: T, b: T) -> T for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, x86), (q, i64, x86)
    commutes as sse as evex on F = a + b

inst vpsub{S}(a: T, b: T) -> T for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, x86), (q, i64, x86)
    as sse as evex on F = a - b

inst vpadd{KIND}{S}(a: T, b: T) -> T for (KIND, SIGN) in (s, s), (us, u) for (S, T) in (b, i8), (w, i16)
    commutes as sse as evex on avx512bw = clamped_{SIGN}(widen_{SIGN}(a, 2) + widen_{SIGN}(b, 2), T)

inst vpsub{KIND}{S}(a: T, b: T) -> T for (KIND, SIGN) in (s, s), (us, u) for (S, T) in (b, i8), (w, i16)
    as sse as evex on avx512bw = clamped_{SIGN}(widen_{SIGN}(a, 2) - widen_{SIGN}(b, 2), T)

inst vp{NAME}u{S}(a: T, b: T) -> T on SINCE for (NAME, WINS) in (min, <u), (max, >u)
    for (S, T, SINCE, F) in (b, i8, x86, avx512bw), (w, i16, sse41, avx512bw), (d, i32, sse41, x86)
    commutes as sse as evex on F = if a WINS b then a else b

inst vp{NAME}s{S}(a: T, b: T) -> T on SINCE for (NAME, WINS) in (min, <s), (max, >s)
    for (S, T, SINCE, F) in (b, i8, sse41, avx512bw), (w, i16, x86, avx512bw), (d, i32, sse41, x86)
    commutes as sse as evex on F = if a WINS b then a else b

inst vp{NAME}q(a: i64, b: i64) -> i64 on avx512f for (NAME, WINS) in (minu, <u), (maxu, >u), (mins, <s), (maxs, >s)
    commutes as evex = if a WINS b then a else b

inst vpabs{S}(a: T) -> T on ssse3 for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, x86)
    as sse as evex on F = absolute(a)

inst vpabsq(a: i64) -> i64 on avx512f as evex = absolute(a)
inst vpavg{S}(a: T, b: T) -> T for (S, T) in (b, i8), (w, i16) commutes as sse as evex on avx512bw = x86.pavg(a, b)
inst vpsign{S}(a: T, sign: T) -> T on ssse3 for (S, T) in (b, i8), (w, i16), (d, i32) as sse = x86.psign(a, sign)
inst vplzcnt{S}(a: T) -> T on avx512cd for (S, T) in (d, i32), (q, i64) as evex = leading_zeros(a)

inst vpcmpeq{S}(a: T, b: T) -> T on F for (S, T, F) in (b, i8, x86), (w, i16, x86), (d, i32, x86), (q, i64, sse41)
    commutes as sse = x86.cmpeq(a, b)

inst vpcmpgt{S}(a: T, b: T) -> T on F for (S, T, F) in (b, i8, x86), (w, i16, x86), (d, i32, x86), (q, i64, sse42)
    as sse = x86.cmpgt(a, b)

inst vpmullw(a: i16, b: i16) -> i16 commutes as sse as evex on avx512bw = a * b
inst vpmulld(a: i32, b: i32) -> i32 on sse41 commutes as sse as evex = a * b
inst vpmullq(a: i64, b: i64) -> i64 on avx512dq commutes as evex = a * b
inst vpmuludq(a: i64, b: i64) -> i64 commutes as sse as evex = x86.mulu(a, b)
inst vpmuldq(a: i64, b: i64) -> i64 on sse41 commutes as sse as evex = x86.muls(a, b)
inst vpmulhrsw(a: i16, b: i16) -> i16 on ssse3 commutes as sse as evex on avx512bw = x86.pmulhrs(a, b)

inst vpmulh{NAME}(a: i16, b: i16) -> i16 for (NAME, S) in (uw, u), (w, s)
    commutes as sse as evex on avx512bw = full_product_{S}(a, b)[16..32]

inst v{NAME}(a: W, b: W) -> W on F for (NAME, T, W, F) in (pmaddwd, i16, i32, x86), (pmaddubsw, i8, i16, ssse3)
    as sse as evex on avx512bw = x86.NAME(element(a, T, 0), element(b, T, 0), element(a, T, 1), element(b, T, 1))

inst vpmadd52{PART}uq(sum: i64, a: i64, b: i64) -> i64 on avx512ifma for PART in l, h
    as evex_tied = x86.madd52{PART}(sum, a, b)

inst vph{NAME}{S}(pair: W) -> T on ssse3 for (NAME, OP) in (add, +), (sub, -) for (S, T, W) in (w, i16, i32), (d, i32, i64)
    as sse_pack = element(pair, T, 0) OP element(pair, T, 1)

inst vph{NAME}sw(pair: i32) -> i16 on ssse3 for NAME in add, sub as sse_pack = vp{NAME}sw(pair[0..16], pair[16..32])

inst v{NAME}(a: T) -> R on F
    for (NAME, T, R, F) in (packsswb, i16, i8, x86), (packuswb, i16, i8, x86), (packssdw, i32, i16, x86),
                           (packusdw, i32, i16, sse41)
    as sse_pack as evex_pack on avx512bw = x86.NAME(a)

// Shifts by an immediate, by the low 64 bits of a register, and by a count for each lane.

inst v{NAME}{S}{BY}(a: T, count: COUNT) -> T
    for (NAME, S, T, F) in (psll, w, i16, avx512bw), (psrl, w, i16, avx512bw), (psra, w, i16, avx512bw),
        (psll, d, i32, x86), (psrl, d, i32, x86), (psra, d, i32, x86), (psll, q, i64, x86), (psrl, q, i64, x86)
    for (BY, COUNT, FORMAT) in ("", imm8, sse_shift), (_by, count, sse)
    as FORMAT as evex_reg on F = x86.NAME(a, count)

inst vpsraq{BY}(a: i64, count: COUNT) -> i64 on avx512f for (BY, COUNT) in ("", imm8), (_by, count)
    as evex_reg = x86.psra(a, count)

inst v{NAME}v{S}(a: T, count: T) -> T on avx2
    for (NAME, S, T) in (psll, d, i32), (psrl, d, i32), (psra, d, i32), (psll, q, i64), (psrl, q, i64)
    as sse as evex = x86.NAME(a, count)

inst v{NAME}v{S}(a: T, count: T) -> T on F
    for (NAME, S, T, F) in (psll, w, i16, avx512bw), (psrl, w, i16, avx512bw), (psra, w, i16, avx512bw),
                           (psra, q, i64, avx512f)
    as evex = x86.NAME(a, count)

// The shifts of words as a byte sees them: its neighbour's bits may come in.
inst v{NAME}w_bytes(a: i8, count: imm8) -> i8 for (NAME, SHIFT) in (psll, <<), (psrl, >>u)
    as sse_shift as evex_reg_unmasked on avx512bw = a SHIFT count | any(i8) & ~((-1: i8) SHIFT count)

inst vp{NAME}{V}{S}(a: T, count: COUNT) -> T on avx512f for NAME in rol, ror
    for (V, S, T, COUNT) in ("", d, i32, imm8), ("", q, i64, imm8), (v, d, i32, i32), (v, q, i64, i64)
    as evex = scalar_{NAME}(a, count)

// Shifts of two lanes side by side. They keep the half in which `a` starts.
fn double_shl(a: T, low, count) = (concat(a, low) << zero_extend(count[0..8] & (T.bits - 1), int(2 * T.bits)))[T.bits..2 * T.bits]
fn double_shr(a: T, high, count) = (concat(high, a) >>u zero_extend(count[0..8] & (T.bits - 1), int(2 * T.bits)))[0..T.bits]

inst vp{NAME}d{V}{S}(a: T, other: T, count: COUNT) -> T on avx512vbmi2 for NAME in shl, shr
    for (V, S, T, COUNT, FORMAT) in ("", w, i16, imm8, evex), ("", d, i32, imm8, evex), ("", q, i64, imm8, evex),
        (v, w, i16, i16, evex_tied), (v, d, i32, i32, evex_tied), (v, q, i64, i64, evex_tied)
    as FORMAT = double_{NAME}(a, other, count)

// SSE4A leaves the upper 64 bits open.
inst extrq(a: i128, length: imm8, index: imm8) -> i128 on sse4a as sse_one_tied
    = concat(any(i64), x86.extrq(a[0..64], zero_extend(length, i64), zero_extend(index, i64)))

inst insertq(a: i128, field: i128, length: imm8, index: imm8) -> i128 on sse4a as sse_one_reg
    = concat(any(i64), x86.insertq(a[0..64], field[0..64], zero_extend(length, i64), zero_extend(index, i64)))

inst extrq_by(a: i128, control: i128) -> i128 on sse4a as sse_one_reg
    = concat(any(i64), x86.extrq(a[0..64], control[0..64], control[8..72]))

inst insertq_by(a: i128, field: i128) -> i128 on sse4a as sse_one_reg
    = concat(any(i64), x86.insertq(a[0..64], field[0..64], field[64..128], field[64..128] >>u 8))
