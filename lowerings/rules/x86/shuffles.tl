// Lanes that are chosen at run time, and the operations for shuffles by a constant. A `shufflevector` needs no rule:
// the backend searches for its instructions.
truelow 1

select x86_field on x86 for K in 0, 1
    for (W, T) in (i16, i8), (i32, i16), (i32, f16), (i32, bf16), (i64, i32), (i64, f32), (i128, i64), (i128, f64),
                  (i256, i128), (i512, i256), (i1024, i512)
    x86.field[T](whole: W, K) => part[T](whole, K)

select x86_byte_field on x86 for K in 0, 1, 2, 3, 4, 5, 6, 7
    x86.field[i8](whole: i64, K) => part[i8](whole, K)

combine x86_index_as_lane on x86 for W in i128, i256, i512, i1024
    for (RESIZE, I, T) in (zext, i8, i16), (zext, i8, i32), (zext, i8, i64), (zext, i16, i32), (zext, i16, i64),
        (zext, i32, i64), (trunc, i16, i8), (trunc, i32, i8), (trunc, i64, i8), (trunc, i32, i16), (trunc, i64, i16),
        (trunc, i64, i32)
    x86.pick[T](table: W, index: I) => x86.pick(table, RESIZE[T](index))

expand x86_pick on x86 for W in i128, i256, i512 for T in lanes
    x86.pick[T](table: W, index: T) => x86.permute(table, index)

expand x86_pick_of_halves on x86 for T in lanes
    x86.pick[T](table: i1024, index: T) => x86.permute2(x86.field[i512](table, 0), x86.field(table, 1), index)

combine x86_index_wraps on x86, F for W in i128, i256, i512
    for (T, F) in (i8, avx512vbmi), (i16, avx512bw), (i32, x86), (i64, x86)
    x86.permute(table: W, and(index: T, #MASK)) if ~MASK & (W.bits /u T.bits - 1) == 0 => x86.permute(table, index)

// A table that is too wide for one instruction is halved, and a bit of the index chooses.

expand x86_table_in_halves on x86, !F
    for (W, HALF, T, F) in (i256, i128, i8, avx512vbmi), (i256, i128, i16, avx512bw), (i256, i128, i32, avx2),
        (i256, i128, i64, avx2), (i512, i256, i8, avx512vbmi), (i512, i256, i16, avx512bw), (i512, i256, i32, avx512f),
        (i512, i256, i64, avx512f)
    x86.permute(table: W, index: T) => x86.permute2(x86.field[HALF](table, 0), x86.field(table, 1), index)

expand x86_tables_in_turn on x86, !F
    for (W, T, F) in (i128, i8, avx512vbmi), (i256, i8, avx512vbmi), (i512, i8, avx512vbmi), (i128, i16, avx512bw),
        (i256, i16, avx512bw), (i512, i16, avx512bw), (i128, i32, avx512vl), (i256, i32, avx512vl),
        (i512, i32, avx512f), (i128, i64, avx512vl), (i256, i64, avx512vl), (i512, i64, avx512f)
    x86.permute2(low: W, high, index: T)
 => let is_high = icmp.slt(shl(index, {leading_zeros((W.bits /u T.bits: T))}), 0)
    select(is_high, x86.permute(high, index), x86.permute(low, index))

select x86_shuffle_bytes on x86
    x86.pshufb(x86.permute(table: i128, x86.pshufb_index(control)), control) => vpshufb(table, control)

select x86_shuffle_index on x86
    x86.pshufb_index(control) => vpand(control, 15)

select x86_shuffle_zeroing on x86
    x86.pshufb(chosen, control) => vpblendvb(chosen, 0, control)

select x86_permute_pairs on x86
    x86.permute(table: i128, lshr(index: i64, 1)) => vpermilpd_by(table, index)

select x86_permute_quads on x86
    x86.permute(table: i128, index: i32) => vpermilps_by(table, index)

select x86_permute_longs on x86
    x86.permute(table: i128, index: i64) => vpermilpd_by(table, vpaddq(index, index))

select x86_permute on x86
    for (S, T, N) in (d, i32, 256), (d, i32, 512), (q, i64, 256), (q, i64, 512), (w, i16, 128), (w, i16, 256),
                     (w, i16, 512), (b, i8, 128), (b, i8, 256), (b, i8, 512)
    x86.permute(table: i{N}, index: T) => vperm{S}_{N}(index, table)

select x86_permute_longs_as_words on x86
    x86.permute(table: i256, index: i64)
 => let first = part[i32](vpaddq(index, index), 0)
    vpermd_256[i64](vpaddq(pair(first, first), {1 << 32}), table)

select x86_permute_small_bytes on x86
    x86.permute(table: i128, index: i8) if known(index >=s 0) => vpshufb(table, index)

select x86_permute_bytes on x86
    x86.permute(table: i128, index: i8) => vpshufb(table, vpand(index, 15))

select x86_permute_as_bytes on x86 for (S, T, EACH, STEPS) in (w, i16, 0x0202, 0x0100), (d, i32, 0x0404_0404, 0x0302_0100)
    x86.permute(table: i128, index: T)
 => vpshufb[T](table, vpadd{S}(vpmull{S}(vpand[T](index, {128 /u T.bits - 1}), EACH), STEPS))

select x86_permute_longs_by_blend on x86
    x86.permute(table: i128, index: i64) => vblendvpd(part[i64](table, 0), part[i64](table, 1), vpsllq(index, 63))

select x86_permute_two on x86 for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64) for N in 128, 256, 512
    x86.permute2(low: i{N}, high, index: T) => vpermi2{S}_{N}(index, low, high)

// Shuffles by a constant.

select x86_shuffle_floats on x86
    x86.pshufd(a, #IMM) => vpermilps(a, IMM)

select x86_shuffle_one on x86 for NAME in pshufd, pshuflw, pshufhw, pslldq, psrldq, permq
    x86.NAME(a, #IMM) => v{NAME}(a, IMM)

select x86_shuffle_two on x86
    for (OP, NAME) in (shufps, shufps), (palignr, palignr), (insertps, insertps), (perm2x128, perm2f128),
                      (shuf128, shuff32x4)
    x86.OP(a, b, #IMM) => v{NAME}(a, b, IMM)

select x86_shuffle_registers on x86 for (OP, NAME) in (shufpd, shufpd), (alignd, alignd), (alignq, alignq)
    for W in i128, i256, i512
    x86.OP(a: W, b, #IMM) => v{NAME}_{W}(a, b, IMM)

select x86_blend_by_constant on x86
    for (OP, NAME, W) in (blendw, vpblendw, i128), (blendd, vblendps_i128, i128), (blendd, vblendps_i256, i256)
    x86.OP(a: W, b, #IMM) => NAME(a, b, IMM)

select x86_half_of_double on x86 for (OP, NAME) in (movsd, movlpd), (unpcklqdq, movhpd)
    x86.OP(a, zext(bitcast[i64](half: f64))) => v{NAME}(a, half)

select x86_lower_half on x86
    x86.movsd(a, zext(half: i64)) => vmovlps(a, half)

select x86_fixed_shuffle_of_two on x86
    for (OP, NAME) in (movss, movss), (movsd, movsd), (movhlps, movhlps), (unpcklqdq, movlhps), (unpckhqdq, unpckhpd),
        (unpckldq, unpcklps), (unpckhdq, unpckhps), (unpcklwd, punpcklwd), (unpckhwd, punpckhwd),
        (unpcklbw, punpcklbw), (unpckhbw, punpckhbw)
    x86.OP(a, b) => v{NAME}(a, b)

select x86_fixed_shuffle on x86 for NAME in movsldup, movshdup, movddup
    x86.NAME(a) => v{NAME}(a)

select x86_lower_half_alone on x86
    x86.movq(a) => pair(vmovq(part[i64](a, 0)), 0)

select x86_float_broadcast on x86 for N in 128, 256
    x86.broadcast[i{N}](bitcast[i32](a: f32)) => vbroadcastss_{N}(a)

select x86_broadcast on x86 for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64) for N in 128, 256, 512
    x86.broadcast[i{N}](a: T) => vpbroadcast{S}_{N}(a)

select x86_half_broadcast on x86
    x86.broadcast[i256](a: i128) => vbroadcastf128(a)

select x86_extract on x86 for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.extract[T](a: i128, #INDEX) => part[T](vpextr{S}(a, INDEX), 0)

select x86_insert on x86 for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.insert(a: i128, new: T, #INDEX) => vpinsr{S}(a, new, INDEX)

select x86_word_to_mmx on x86
    x86.mmx_from_word(a) => movd_to_mmx(a)

select x86_word_from_mmx on x86
    x86.mmx_to_word(a) => movd_from_mmx(a)
