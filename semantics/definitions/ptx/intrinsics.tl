// NVVM intrinsics: PTX's `cvt` from an integer to a float, in each rounding mode.
truelow 1

op nvvm.{FROM}2{TO}_{MODE}(a: T) -> R intrinsic "llvm.nvvm.{FROM}2{TO}.{MODE}"
    for (FROM, T, CONVERT) in (i, i32, from_signed), (ui, i32, from_unsigned),
                              (ll, i64, from_signed), (ull, i64, from_unsigned)
    for (TO, R) in (f, f32), (d, f64)
    for (MODE, ROUNDING) in (rn, nearest), (rz, toward_zero), (rm, down), (rp, up)
    = CONVERT[ROUNDING](a, R)
