// AMD's XOP. No manual was at hand: these follow what the Bochs emulator and SIMDe record, and where those two differ
// the result is left open.
truelow 1

/// The count is the lane's low byte, with a sign. One below zero shifts right.
op x86.NAME(a: T, count: T) -> T where T: int
    for (NAME, RIGHT) in (vpshl, >>u), (vpsha, >>s)
    requires T.bits >= 8
    let by = sign_extend(count[0..8], T)
    = if absolute(by) >=u T.bits then any(T) else if by <s 0 then a RIGHT -by else a << by

vector "llvm.x86.xop.{NAME}{S}"(a: T[128 /u T.bits], count: T[128 /u T.bits]) -> T[128 /u T.bits]
    for NAME in vpshl, vpsha for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    = x86.NAME(a[lane], count[lane])

/// What bits 5 to 7 of the control do to the chosen byte: bit 5 inverts the result of the other two.
op x86.vpperm_byte(lazy chosen: i8, control: i8) -> i8
    poison if is_poison(chosen) && control[6..8] != 2
    let changed = if control[7] then (if control[6] then chosen >>s 7 else 0)
        else if control[6] then reverse(chosen, 1) else chosen
    = if control[5] then ~changed else changed

vector "llvm.x86.xop.vpperm"(a: i8[16], b: i8[16], control: i8[16]) -> i8[16]
    = x86.vpperm_byte(select(icmp.eq(and(control[lane], (16: i8)), (0: i8)),
                             pick(a, and(control[lane], (15: i8))), pick(b, and(control[lane], (15: i8)))),
                      control[lane])

/// With bit 1 of `zeroing` set, a lane is zero where bit 3 of its control differs from bit 0 of `zeroing`.
op x86.vpermil2_lane(lazy chosen: T, control: I, zeroing: i32) -> T where T: float, I: int
    requires I.bits == T.bits
    let is_zeroed = zeroing[1] && control[3] != zeroing[0]
    poison if is_poison(chosen) && !is_zeroed
    = if is_zeroed then 0.0 else chosen

// Bit 2 of the control chooses the table. For f64 the index is bit 1.
vector "llvm.x86.xop.vpermil2{S}{SIZE}"(
    a: T[BITS /u T.bits], b: T[BITS /u T.bits], control: I[BITS /u T.bits], zeroing: i8 if zeroing <u 4
) -> T[BITS /u T.bits]
    for (SIZE, BITS) in ("", 128), (".256", 256) for (S, T, I, LOW, N) in (ps, f32, i32, 0, 4), (pd, f64, i64, 1, 2)
    = let first = lane /u N * N
      x86.vpermil2_lane(select(icmp.eq(and(control[lane], (4: I)), (0: I)),
                               pick(a[first..first + N], and(lshr(control[lane], (LOW: I)), (N - 1: I))),
                               pick(b[first..first + N], and(lshr(control[lane], (LOW: I)), (N - 1: I)))),
                        control[lane], zeroing)
