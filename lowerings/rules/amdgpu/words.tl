// What takes no instruction: a value is used as another type, or its words are picked or paired.
truelow 1

select and_i64_low_word on amdgpu
    and(a: i64, #MASK) if MASK.hi == 0 && MASK.lo == -1 => pair(a.lo, 0)

select or_i64_of_words on amdgpu
    or(shl(high: i64, 32), zext(low: i32)) => pair(low, high.lo)

select shl_i64_by_word on amdgpu
    shl(a: i64, 32) => pair(0, a.lo)

select lshr_i64_by_word on amdgpu
    lshr(a: i64, 32) => pair(a.hi, 0)

/// A register holds one value for all its readers, poison or not.
select freeze on amdgpu for T in i1, integers, f16, floats
    freeze(a: T) => a

select bitcast on amdgpu for (T, R) in (i16, f16), (f16, i16), (i32, f32), (f32, i32), (i64, f64), (f64, i64)
    bitcast[R](a: T) => a

select trunc_word on amdgpu for (T, R) in (i32, i24), (i32, i16), (i32, i8), (i24, i16), (i24, i8), (i16, i8)
    trunc[R](a: T) => a

select trunc_i64 on amdgpu for R in words
    trunc[R](a: i64) => a.lo

select zext_i64 on amdgpu
    zext[i64](a: i32) => pair(a, 0)

select join_words on amdgpu for T in i32, f32
    join[i64](low: T, high) => pair(low, high)
