// x86's instructions that llc writes and truelow's rules do not, and the flags that its arithmetic leaves. Source:
// Intel's manual.
truelow 1

inst mov{S}(a: R) -> R for (S, R) in (b, r8), (w, r16) as gpr_imm = a
inst not{S}(a: R) -> R for (S, R) in (b, r8), (w, r16) as gpr_tied = ~a
inst cmov{CC}w(old: r16, new: r16, status: flags) -> r16 for CC in conditions as gpr_tied = if when_{CC}(status) then new else old
inst cwtl(a: eax) -> eax as gpr_bare = sign_extend(a[0..16], i32)
inst cltq(a: eax) -> rax as gpr_bare = sign_extend(a, i64)
inst cltd(a: eax) -> edx as gpr_bare = a >>s 31
inst cqto(a: rax) -> rdx as gpr_bare = a >>s 63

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

inst bzhi{S}(a: R, count: R) -> R on bmi2 for (S, R, T) in (l, r32, i32), (q, r64, i64)
    as gpr_reg_clobbers = a & low_mask(zero_extend(count[0..8], T))

inst {NAME}{S}_flags(a: R) -> (R, flags) on F for (S, R) in (w, r16), (l, r32), (q, r64)
    for (NAME, COUNT, F) in (lzcnt, leading_zeros, lzcnt), (tzcnt, trailing_zeros, bmi)
    as gpr("{NAME}{S}") = (COUNT(a), partly(flags_for(COUNT(a), a == 0, false), 5))

inst bt{S}(a: R, place: R) -> flags for (S, R) in (l, r32), (q, r64)
    as gpr_imm_reg = partly(zero_extend(scalar_shr(a, place)[0], i8), 1)

inst imul{S}_flags(a: R, b: R) -> (R, flags) for (S, R) in (w, r16), (l, r32), (q, r64)
    as gpr_tied("imul{S}") = (a * b, partly(sign_extend(mul_wraps_s(a, b), i8), 17))

inst imul{S}_by(a: R, by: imm) -> (R, flags) for (S, R, T) in (l, r32, i32), (q, r64, i64)
    let b = sign_extend(by, T)
    as gpr("imul{S}") = (a * b, partly(sign_extend(mul_wraps_s(a, b), i8), 17))

inst {NAME}{S}_wide_flags(a: LOW, b: R) -> (LOW, HIGH, flags) for (NAME, SIGN) in (mul, u), (imul, s)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr("{NAME}{S}")
    = (a * b, full_product_{SIGN}(a, b)[N..2 * N], partly(sign_extend(mul_wraps_{SIGN}(a, b), i8), 17))

// A narrow shift's count is taken modulo 32, and a count of 0 keeps the flags.

inst {NAME}{S}{BY}_flags(a: R, status: flags, count: COUNT) -> (R, flags)
    for (NAME, SHIFT) in (shl, <<), (shr, >>u), (sar, >>s) for (BY, COUNT) in ("", imm8), (_cl, cl)
    for (S, R, T, MOST) in (b, r8, i8, 31), (w, r16, i16, 31), (l, r32, i32, 31), (q, r64, i64, 63)
    let by = zero_extend(count & MOST, T)
    as gpr_tied("{NAME}{S}") = (a SHIFT by, if by == 0 then status else partly(flags_for(a SHIFT by, false, false), 14))

inst {NAME}{S}{BY}(a: R, count: COUNT) -> R for NAME in rol, ror for (S, R) in (b, r8), (w, r16)
    for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_clobbers("{NAME}{S}") = scalar_{NAME}(a, count)

inst rorx{S}(a: R, count: imm8) -> R on bmi2 for (S, R) in (l, r32), (q, r64) as gpr = scalar_ror(a, count)

inst shld{S}{BY}(a: R, low: R, count: COUNT) -> R for (S, R) in (l, r32), (q, r64) for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_reg_clobbers("shld{S}") = a << scalar_count(a, count) | low >>u 1 >>u scalar_count(a, ~count)

inst shrd{S}{BY}(a: R, high: R, count: COUNT) -> R for (S, R) in (l, r32), (q, r64) for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_reg_clobbers("shrd{S}") = a >>u scalar_count(a, count) | high << 1 << scalar_count(a, ~count)

// Vectors.

inst vmov{S}_from_memory(a: T) -> T for (S, T) in (ss, i32), (sd, i64) as ps_one_memory("vmov{S}") = a
inst vmovddup_from_memory(a: i64) -> i128 as ps_one_memory("vmovddup") = concat(a, a)
inst vmovddup_256_from_memory(a: i256) -> i256 on avx as ps_one_memory("vmovddup") = each(4, element(a, i64, lane /u 2 * 2))

inst vbroadcast{S}_from_memory{N}(a: T) -> i{N} on avx for (S, T, N) in (ss, i32, 128), (ss, i32, 256), (sd, i64, 256)
    as ps_one_memory("vbroadcast{S}") = x86.broadcast[i{N}](a)

inst vinsertps_from_memory(a: i128, new: i32, imm: imm8) -> i128 as ps_one_memory("vinsertps")
    = x86.insertps(a, zero_extend(new, i128), imm & 63)

inst vblendpd_{W}(a: W, b: W, imm: imm8) -> W for W in i128, i256 as ps_one("vblendpd")
    = each(W.bits /u 64, element(if imm[lane] then b else a, i64, lane))

inst vpermilpd_{W}(a: W, imm: imm8) -> W on avx for W in i128, i256 as ps_one("vpermilpd") = x86.shufpd(a, a, imm)
