// The arithmetic on general registers, with the flags that it leaves.
//
// One whose name ends in `_flags` is an instruction of general.tl again. There it has one result and leaves the flags
// open, which is all that most rules need. Assembly is read by the definitions here.
truelow 1

inst {NAME}{S}_flags(a: R, b: R) -> (R, flags) for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    for (NAME, OP) in (add, +), (sub, -)
    as gpr_tied_imm("{NAME}{S}") = (a OP b, flags_for(a OP b, {NAME}_wraps_u(a, b), {NAME}_wraps_s(a, b)))

inst {NAME}{S}(a: R, status: flags, b: R) -> (R, flags) for (S, R, T) in (b, r8, i8), (w, r16, i16), (l, r32, i32), (q, r64, i64)
    for (NAME, OP) in (adc, +), (sbb, -)
    as gpr_tied_imm
    let (carry, wide) = (zero_extend(status[0], T), zero_extend(status[0], int(T.bits + 1)))
    let r = a OP b OP carry
    = (r, flags_for(r, (widen_u(a, 1) OP widen_u(b, 1) OP wide)[T.bits], widen_s(a, 1) OP widen_s(b, 1) OP wide != widen_s(r, 1)))

inst {NAME}{S}_flags(a: R, b: R) -> (R, flags) for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    as gpr_tied_imm("{NAME}{S}") = (a OP b, flags_for(a OP b, false, false))

inst neg{S}_flags(a: R) -> (R, flags) for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    as gpr_tied("neg{S}") = (-a, flags_for(-a, a != 0, a == least_signed(a)))

/// These keep the carry.
inst {NAME}{S}(a: R, status: flags) -> (R, flags) for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    for (NAME, LIKE, OP) in (inc, add, +), (dec, sub, -)
    as gpr_tied = (a OP 1, flags_for(a OP 1, status[0], {LIKE}_wraps_s(a, a - a + 1)))

/// The flags of `known` that `which` names, and any others.
fn partly(known: i8, which) = known & which | any(i8) & ~which & 31

inst andn{S}_flags(a: R, b: R) -> (R, flags) on bmi for (S, R) in (l, r32), (q, r64)
    as gpr("andn{S}") = (~a & b, partly(flags_for(~a & b, false, false), 29))

inst blsr{S}(a: R) -> (R, flags) on bmi for (S, R) in (l, r32), (q, r64)
    as gpr = (a & (a - 1), partly(flags_for(a & (a - 1), a == 0, false), 29))

inst {NAME}{S}_flags(a: R) -> (R, flags) on F for (S, R) in (w, r16), (l, r32), (q, r64)
    for (NAME, COUNT, F) in (lzcnt, leading_zeros, lzcnt), (tzcnt, trailing_zeros, bmi)
    as gpr("{NAME}{S}") = (COUNT(a), partly(flags_for(COUNT(a), a == 0, false), 5))

inst bt{S}(a: R, place: R) -> flags for (S, R) in (l, r32), (q, r64)
    as gpr_imm_reg = partly(zero_extend(scalar_shr(a, place)[0], i8), 1)

inst bt{NAME}{S}(a: R, place: R) -> (R, flags) for (S, R) in (l, r32), (q, r64)
    for (NAME, OP) in (s, |), (c, ^)
    as gpr_tied_imm_reg = (a OP scalar_shl(a - a + 1, place), partly(zero_extend(scalar_shr(a, place)[0], i8), 1))

inst btr{S}(a: R, place: R) -> (R, flags) for (S, R) in (l, r32), (q, r64)
    as gpr_tied_imm_reg = (a & ~scalar_shl(a - a + 1, place), partly(zero_extend(scalar_shr(a, place)[0], i8), 1))

inst imul{S}_flags(a: R, b: R) -> (R, flags) for (S, R) in (w, r16), (l, r32), (q, r64)
    as gpr_tied("imul{S}") = (a * b, partly(sign_extend(mul_wraps_s(a, b), i8), 17))

inst imul{S}_by(a: R, by: imm) -> (R, flags) for (S, R, T) in (l, r32, i32), (q, r64, i64)
    let b = sign_extend(by, T)
    as gpr("imul{S}") = (a * b, partly(sign_extend(mul_wraps_s(a, b), i8), 17))

inst {NAME}{S}_wide_flags(a: LOW, b: R) -> (LOW, HIGH, flags) for (NAME, SIGN) in (mul, u), (imul, s)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr("{NAME}{S}")
    = (a * b, full_product_{SIGN}(a, b)[N..2 * N], partly(sign_extend(mul_wraps_{SIGN}(a, b), i8), 17))

fn highest_one(a) = 63 - leading_zeros(a)

/// A source of 0 leaves the register as it was.
inst {NAME}q_flags(old: r64, a: r64) -> (r64, flags) for (NAME, PLACE) in (bsf, trailing_zeros), (bsr, highest_one)
    as gpr_tied("{NAME}q") = (if a == 0 then old else PLACE(a), partly(flags_of(false, false, a == 0, false, false), 4))

// A narrow shift's count is taken modulo 32, and a count of 0 keeps the flags. The carry is the last bit shifted out,
// if the count is below the width, and the overflow is defined for a count of 1.

fn shl_flags(a: T, by) = flags_for(a << by, (a << (by - 1))[T.bits - 1], (a ^ a << 1)[T.bits - 1])
fn shr_flags(a: T, by) = flags_for(a >>u by, (a >>u (by - 1))[0], a[T.bits - 1])
fn sar_flags(a, by) = flags_for(a >>s by, (a >>s (by - 1))[0], false)

inst {NAME}{S}{BY}_flags(a: R, status: flags, count: COUNT) -> (R, flags)
    for (NAME, SHIFT) in (shl, <<), (shr, >>u), (sar, >>s) for (BY, COUNT) in ("", imm8), (_cl, cl)
    for (S, R, T, MOST) in (b, r8, i8, 31), (w, r16, i16, 31), (l, r32, i32, 31), (q, r64, i64, 63)
    let by = zero_extend(count & MOST, T)
    let defined = (if by == 1 then 31 else if by <u T.bits then 15 else 14): i8
    as gpr_tied("{NAME}{S}") = (a SHIFT by, if by == 0 then status else partly({NAME}_flags(a, by), defined))
