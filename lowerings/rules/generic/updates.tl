// The atomic updates that need a loop around a compare-and-exchange.
truelow 1

expand nand for T in i8, i16, i32, i64
    nand(a: T, b) => xor(and(a, b), -1)

expand uinc_wrap for T in i8, i16, i32, i64
    uinc_wrap(old: T, limit) => select(icmp.uge(old, limit), 0, add(old, 1))

expand udec_wrap for T in i8, i16, i32, i64
    udec_wrap(old: T, limit) => select(or(icmp.eq(old, 0), icmp.ugt(old, limit)), limit, sub(old, 1))

expand usub_cond for T in i8, i16, i32, i64
    usub_cond(old: T, b) => select(icmp.uge(old, b), sub(old, b), old)
