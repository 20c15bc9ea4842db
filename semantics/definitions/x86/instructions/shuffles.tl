// Instructions that rearrange the lanes of vectors.
truelow 1

inst v{NAME}(a: i128, imm: imm8) -> i128
    for (NAME, UNIT, F) in (pshufd, 32, avx512f), (pshuflw, 16, avx512bw), (pshufhw, 16, avx512bw)
    as sse as evex_by{UNIT} on F = x86.NAME(a, imm)

inst vpermilps(a: i128, imm: imm8) -> i128 on avx as ps as evex_by32 = x86.pshufd(a, imm)
inst v{NAME}(a: i128, imm: imm8) -> i128 for NAME in pslldq, psrldq as sse_shift as evex_reg on avx512bw = x86.NAME(a, imm)
inst vpermq(a: i256, imm: imm8) -> i256 on avx2 as sse as evex_by64 = x86.permq(a, imm)
inst vshufps(a: i128, b: i128, imm: imm8) -> i128 as ps as evex_by32 = x86.shufps(a, b, imm)
inst vpalignr(a: i128, b: i128, imm: imm8) -> i128 on ssse3 as sse as evex_by8 on avx512bw = x86.palignr(a, b, imm)
inst vpblendw(a: i128, b: i128, imm: imm8) -> i128 on sse41 as sse = x86.blendw(a, b, imm)
inst vinsertps(a: i128, b: i128, imm: imm8) -> i128 on sse41 as ps_one_reg = x86.insertps(a, b, imm)
inst vperm2f128(a: i256, b: i256, imm: imm8) -> i256 on avx as ps_one = x86.perm2x128(a, b, imm)

inst vshuff32x4(a: i512, b: i512, imm: imm8) -> i512 on avx512f as evex_one_by32 as evex_one_by64("vshuff64x2")
    = x86.shuf128(a, b, imm)

inst vshufpd_{W}(a: W, b: W, imm: imm8) -> W for W in i128, i256, i512 as ps_one as evex_one_by64 = x86.shufpd(a, b, imm)
inst vblendps_{W}(a: W, b: W, imm: imm8) -> W on sse41 for W in i128, i256 as ps_one = x86.blendd(a, b, imm)

inst valign{S}_{W}(a: W, b: W, imm: imm8) -> W on avx512f for (S, UNIT) in (d, 32), (q, 64) for W in i128, i256, i512
    as evex_one_by{UNIT} = x86.align{S}(a, b, imm)

inst vpunpck{HALF}{S}(a: i128, b: i128) -> i128 for HALF in l, h
    for (S, UNIT, F) in (bw, 8, avx512bw), (wd, 16, avx512bw), (dq, 32, avx512f), (qdq, 64, avx512f)
    as sse as evex_by{UNIT} on F = x86.unpck{HALF}{S}(a, b)

inst vunpck{HALF}{P}(a: i128, b: i128) -> i128 for HALF in l, h for (P, S, UNIT) in (ps, dq, 32), (pd, qdq, 64)
    as ps as evex_by{UNIT} = x86.unpck{HALF}{S}(a, b)

inst v{NAME}(a: i128) -> i128 on sse3 for NAME in movsldup, movshdup as ps as evex_by32 = x86.NAME(a)
inst vmovddup(a: i128) -> i128 on sse3 as ps_reg as evex_reg_by64 = x86.movddup(a)

inst v{NAME}(a: i128, b: i128) -> i128
    for (NAME, OP) in (movss, movss), (movsd, movsd), (movhlps, movhlps), (movlhps, unpcklqdq)
    as ps_one_reg = x86.OP(a, b)

inst v{NAME}(a: i128, half: i64) -> i128 for (NAME, OP) in (movlps, movsd), (movlpd, movsd), (movhpd, unpcklqdq)
    as ps_one_memory = x86.OP(a, zero_extend(half, i128))

// Shuffles by a vector of indices. A table is the part of its register in which the lane lies.

inst vpshufb(table: table128, control: i8) -> i8 on ssse3 as sse as evex on avx512bw
    = if control[7] then 0 else chosen(table, i8, control[0..4])

inst vpermil{P}_by(table: table128, index: T) -> T on avx for (P, T, LOW) in (ps, i32, 0), (pd, i64, 1)
    as ps as evex = chosen(table, T, index[LOW..2])


inst vpermd_256(index: i32, table: table256) -> i32 on avx2 as sse as evex_ymm = wrapped(table, index)

inst vperm{S}_{N}(index: T, table: table{N}) -> T on F
    for (S, T, N, R, F) in (d, i32, 512, zmm, avx512f), (q, i64, 256, ymm, avx512vl), (q, i64, 512, zmm, avx512f),
        (w, i16, 128, xmm, avx512bw), (w, i16, 256, ymm, avx512bw), (w, i16, 512, zmm, avx512bw),
        (b, i8, 128, xmm, avx512vbmi), (b, i8, 256, ymm, avx512vbmi), (b, i8, 512, zmm, avx512vbmi)
    as evex_{R} = wrapped(table, index)

// The two mnemonics differ in the operand that the result replaces.
inst vpermi2{S}_{N}(index: T, low: table{N}, high: table{N}) -> T on F
    for (S, T, F) in (b, i8, avx512vbmi), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    for (N, R) in (128, xmm), (256, ymm), (512, zmm)
    as evex_tied_{R} as evex_213_{R}("vpermt2{S}")
    = if index & (N /u T.bits) == 0 then wrapped(low, index) else wrapped(high, index)

inst v{NAME}(a: T, b: T, m: T) -> T on sse41
    for (NAME, T, E) in (pblendvb, i8, sse), (blendvps, i32, ps), (blendvpd, i64, ps)
    as {E}_four = if m <s 0 then b else a

inst vinsertps_from_memory(a: i128, new: i32, imm: imm8) -> i128 on sse41 as ps_one_memory("vinsertps")
    = x86.insertps(a, zero_extend(new, i128), imm & 63)

inst vblendpd_{W}(a: W, b: W, imm: imm8) -> W on sse41 for W in i128, i256 as ps_one("vblendpd")
    = each(W.bits /u 64, element(if imm[lane] then b else a, i64, lane))

inst vpermilpd_{W}(a: W, imm: imm8) -> W on avx for W in i128, i256 as ps_one("vpermilpd") = x86.shufpd(a, a, imm)
