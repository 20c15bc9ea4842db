// Instructions that move whole lanes between registers of different kinds and widths, and to and from memory.
truelow 1

inst vmovaps(a: i8) -> i8
    as ps as evex_by32 as evex_by64("vmovapd")
    as evex_by8("vmovdqu8") on avx512bw as evex_by16("vmovdqu16") on avx512bw
    = a

inst vmovups(a: i8) -> i8 as ps as evex_by32 = a

inst vmov{S}_load{T}(memory: flat, base: r64, index: r64, shift: imm2, offset: imm) -> T
    for (S, T, E) in (d, i32, ps), (q, i64, ps), (ups, i128, ps), (ups, i256, ps), (ups, i512, evex)
    as {E}_one_address = read(memory, effective(base, index, shift, offset), T)

inst vmov{S}_store{T}(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: T) -> flat
    for (S, T, E) in (d, i32, ps), (q, i64, ps), (ups, i128, ps), (ups, i256, ps), (ups, i512, evex)
    as {E}_one_address = write(memory, effective(base, index, shift, offset), a)

inst vmov{S}_in(a: R) -> T for (S, R, T) in (d, r32, i32), (q, r64, i64) as ps_one = a
inst vmov{S}_out(a: T) -> R for (S, R, T) in (d, r32, i32), (q, r64, i64) as ps_one_reg = a
inst vmovq(a: i64) -> i64 as ps_one = a

inst vpextr{S}(a: i128, index: imm8) -> R on F
    for (S, T, R, WIDE, F) in (b, i8, r32, i32, sse41), (w, i16, r32, i32, x86), (d, i32, r32, i32, sse41),
                              (q, i64, r64, i64, sse41)
    as ps_one_reg = zero_extend(x86.extract[T](a, index), WIDE)

inst vpinsr{S}(a: i128, new: R, index: imm8) -> i128 on F
    for (S, R, FORMAT, F) in (b, r8, ps_one_r32, sse41), (w, r16, ps_one_r32, x86), (d, r32, ps_one, sse41),
                             (q, r64, ps_one, sse41)
    as FORMAT = x86.insert(a, new, index)

inst vextracti128(a: i256, index: imm8) -> i128
    as sse_one_reg as ps_one_reg("vextractf128") as evex_one_reg_by32("vextracti32x4")
    = x86.extract[i128](a, index)

inst vinserti128(a: i256, new: i128, index: imm8) -> i256
    as sse_one as ps_one("vinsertf128") as evex_one_by32("vinserti32x4")
    = x86.insert(a, new, index)

inst vextracti{S}_512(a: i512, index: imm8) -> T for (S, T, UNIT) in ("32x4", i128, 32), ("64x4", i256, 64)
    as evex_one_reg_by{UNIT} = x86.extract[T](a, index)

inst vinserti{S}_512(a: i512, new: T, index: imm8) -> i512 for (S, T, UNIT) in ("32x4", i128, 32), ("64x4", i256, 64)
    as evex_one_by{UNIT} = x86.insert(a, new, index)

inst vpbroadcast{S}_{N}(a: T) -> i{N} for N in 128, 256, 512
    for (S, T, UNIT, F) in (b, i8, 8, avx512bw), (w, i16, 16, avx512bw), (d, i32, 32, avx512f), (q, i64, 64, avx512f)
    as sse_one on avx2 as evex_one_by{UNIT} on F
    = x86.broadcast[i{N}](a)

inst vpbroadcast{S}_general{N}(a: R) -> i{N} on F for N in 128, 256, 512
    for (S, R, TRAITS, F) in (b, r8, by8_r32, avx512bw), (w, r16, by16_r32, avx512bw), (d, r32, by32, avx512f),
                             (q, r64, by64, avx512f)
    as evex_one_{TRAITS} = x86.broadcast[i{N}](a)

inst vbroadcastss_{N}(a: i32) -> i{N} on avx2 for N in 128, 256 as ps_one = x86.broadcast[i{N}](a)
inst vbroadcastf128(a: i128) -> i256 on avx as ps_one_memory = x86.broadcast[i256](a)

inst vpmov{KIND}x{S}(a: T) -> R on sse41 for (KIND, EXTEND) in (z, zero_extend), (s, sign_extend)
    for (S, T, R, F) in (bw, i8, i16, avx512bw), (bd, i8, i32, avx512f), (bq, i8, i64, avx512f),
                        (wd, i16, i32, avx512f), (wq, i16, i64, avx512f), (dq, i32, i64, avx512f)
    as sse as evex on F = EXTEND(a, R)

inst v{NAME}{S}(a: T) -> R on F for NAME in pmov, pmovs, pmovus
    for (S, T, R, F) in (wb, i16, i8, avx512bw), (db, i32, i8, avx512f), (qb, i64, i8, avx512f),
                        (dw, i32, i16, avx512f), (qw, i64, i16, avx512f), (qd, i64, i32, avx512f)
    as evex_reg = x86.NAME[R](a)

inst v{NAME}_{N}(a: i{N}) -> r32 for N in 128, 256
    for (NAME, T, E) in (pmovmskb, i8, sse), (movmskps, i32, ps), (movmskpd, i64, ps)
    as {E}_one_reg = zero_extend(each(N /u T.bits, element(a, T, lane)[T.bits - 1]), i32)

inst movd_to_mmx(a: r32) -> mm as gpr_reg = x86.mmx_from_word(a)
inst movd_from_mmx(a: mm) -> r32 as gpr_reg = x86.mmx_to_word(a)
inst movq_to_mmx(a: r64) -> mm as gpr_reg = a
inst movq_from_mmx(a: mm) -> r64 as gpr_reg = a
inst movq_mmx(a: mm) -> mm as gpr = a

inst movq_store_mmx(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: mm) -> flat
    as gpr_address = write(memory, effective(base, index, shift, offset), a)

inst vmov{S}_from_memory(a: T) -> T for (S, T) in (ss, i32), (sd, i64) as ps_one_memory("vmov{S}") = a
inst vmovddup_from_memory(a: i64) -> i128 on sse3 as ps_one_memory("vmovddup") = concat(a, a)
inst vmovddup_256_from_memory(a: i256) -> i256 on avx as ps_one_memory("vmovddup") = each(4, element(a, i64, lane /u 2 * 2))

inst vbroadcast{S}_from_memory{N}(a: T) -> i{N} on avx for (S, T, N) in (ss, i32, 128), (ss, i32, 256), (sd, i64, 256)
    as ps_one_memory("vbroadcast{S}") = x86.broadcast[i{N}](a)
