truelow 1

select doubled on x86, !packed for (S, T) in (l, i32), (q, i64)
    shl(x: T, 1) => add{S}(x, x)

select lanes on x86, packed, F for (S, T, F) in (d, i32, x86), (b, i8, avx2)
    sub(a: T, b) => vpsub{S}(a, b)
