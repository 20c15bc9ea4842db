// The signed remainder from the unsigned one. This file comes after the targets' shorter ways for small operands.
truelow 1

expand srem_by_udivrem on !x86 for T in i32, i64
    srem(a: T, b)
 => let sign = ashr(a, {T.bits - 1})
    sub(xor(urem(abs(a, false), abs(b, false)), sign), sign)
