truelow 1

select with on x86, packed, avx2
    sub(a: i32, b) => vpsubd(a, b)

select without on x86, packed, !avx2
    sub(a: i32, b) => vpsubd(a, b)
