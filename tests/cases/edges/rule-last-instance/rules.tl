truelow 1

select lanes on x86, packed, F for (I, T, F) in (vpsubd, i32, x86), (vpaddq, i64, avx512f)
    sub(a: T, b) => I(a, b)
