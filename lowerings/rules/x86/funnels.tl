// Funnel shifts of several lanes, which AVX-512 VBMI2 does in one instruction. These come before the expansions to shifts.
truelow 1

/// `fshl` and `fshr`, under names that no rule expands.
op x86.fshl(high: T, low: T, count: T) -> T where T: int
    requires T.bits == 16 || T.bits == 32 || T.bits == 64
    = double_shl(high, low, count)

op x86.fshr(high: T, low: T, count: T) -> T where T: int
    requires T.bits == 16 || T.bits == 32 || T.bits == 64
    = double_shr(low, high, count)

expand x86_funnel on x86, packed, avx512vbmi2 for OP in fshl, fshr for T in i16, i32, i64
    OP(high: T, low, count) => x86.OP(high, low, count)

expand x86_short_rotation_by_funnel on x86, packed, avx512vbmi2
    x86.rotl(a: i16, count) => x86.fshl(a, a, count)

select x86_double_shift_by_constant on x86 for (S, T) in (w, i16), (d, i32), (q, i64)
    for (OP, NAME, KEPT, OTHER) in (fshl, vpshld, high, low), (fshr, vpshrd, low, high)
    x86.OP(high: T, low, #COUNT) => {NAME}{S}(KEPT, OTHER, {COUNT[0..8]})

select x86_double_shift on x86 for (S, T) in (w, i16), (d, i32), (q, i64)
    for (OP, NAME, KEPT, OTHER) in (fshl, vpshld, high, low), (fshr, vpshrd, low, high)
    x86.OP(high: T, low, count) => {NAME}v{S}(KEPT, OTHER, count)
