// Wide operations that take no instruction, since each word is a register of its own.
truelow 1

select and_i64_low_word on amdgpu
    and(a: i64, #MASK) if MASK.hi == 0 && MASK.lo == -1 => pair(a.lo, 0)

select or_i64_of_words on amdgpu
    or(shl(high: i64, 32), zext(low: i32)) => pair(low, high.lo)

select shl_i64_by_word on amdgpu
    shl(a: i64, 32) => pair(0, a.lo)

select lshr_i64_by_word on amdgpu
    lshr(a: i64, 32) => pair(a.hi, 0)

select zext_i64 on amdgpu
    zext[i64](a: i32) => pair(a, 0)

// An optimiser moves a vector's words as one wide integer. These rules take that apart again.
combine trunc_of_wide_or on gcn for T in i96, i128 for R in i32, i64
    trunc[R](or(a: T, b)) => or(trunc[R](a), trunc(b))

combine lshr_of_wide_or on gcn for T in i96, i128
    lshr(or(a: T, b), #N) => or(lshr(a, N), lshr(b, N))

combine wide_word_moved_down on gcn for T in i96, i128
    lshr(shl(word @ zext[T](a: i32), #UP), #DOWN) if UP <=u T.bits - 32 && DOWN <=u UP => shl(word, {UP - DOWN})

combine wide_word_moved_out on gcn for T in i96, i128
    lshr(shl(zext[T](a: i32), #UP), #DOWN) if UP <u T.bits && DOWN >=u UP + 32 => 0

combine low_word_moved_out on gcn for T in i96, i128
    lshr(zext[T](a: i32), #DOWN) if DOWN >=u 32 => 0

combine trunc_of_wide_shl on gcn for T in i96, i128 for R in i32, i64
    trunc[R](shl(a: T, #N)) if N <u R.bits => shl(trunc[R](a), {N[0..R.bits]})

combine trunc_below_wide_shl on gcn for T in i96, i128 for R in i32, i64
    trunc[R](shl(a: T, #N)) if N >=u R.bits => 0

combine word_of_wide_word on gcn for T in i96, i128
    trunc[i32](zext[T](a: i32)) => a

combine long_of_wide_word on gcn for T in i96, i128
    trunc[i64](zext[T](a: i32)) => zext(a)
