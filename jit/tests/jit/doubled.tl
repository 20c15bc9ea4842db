truelow 1

select doubled on x86, !packed for (S, T) in (l, i32), (q, i64)
    shl(x: T, 1) => add{S}(x, x)
