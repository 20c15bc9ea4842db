// The instructions on general registers that whole functions need. Source for all of this folder: Intel's manual.
//
// MXCSR is as a process starts: it rounds to nearest and keeps denormals. Only an instruction whose result has `flags`
// says what they become.
truelow 1

inst mov{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_imm = a

inst mov{S}(a: R) -> WIDE
    for (S, R, WIDE, EXTEND, T) in (zbl, r8, r32, zero_extend, i32), (zwl, r16, r32, zero_extend, i32),
        (sbl, r8, r32, sign_extend, i32), (swl, r16, r32, sign_extend, i32), (sbq, r8, r64, sign_extend, i64),
        (swq, r16, r64, sign_extend, i64), (slq, r32, r64, sign_extend, i64)
    as gpr = EXTEND(a, T)

inst {NAME}{S}(a: R, b: R) -> R for (NAME, OP) in (add, +), (and, &), (or, |), (xor, ^), (imul, *)
    for (S, R) in (l, r32), (q, r64)
    commutes as gpr_tied_imm_clobbers = a OP b

inst sub{S}(a: R, b: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied_imm_clobbers = a - b
inst neg{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied_clobbers = -a
inst not{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied = ~a
inst bswap{S}(a: R) -> R for (S, R) in (l, r32), (q, r64) as gpr_tied = reverse(a, 8)
inst andn{S}(a: R, b: R) -> R on bmi for (S, R) in (l, r32), (q, r64) as gpr_clobbers = ~a & b

// A count is taken modulo the width.
fn scalar_count(a: T, count) = zero_extend(count[0..8], T) & (T.bits - 1)
fn scalar_{NAME}(a, count) for (NAME, SHIFT) in (shl, <<), (shr, >>u), (sar, >>s) = a SHIFT scalar_count(a, count)
fn scalar_rol(a, count) = a << scalar_count(a, count) | a >>u scalar_count(a, -count)
fn scalar_ror(a, count) = scalar_rol(a, -count)

inst {NAME}{S}{BY}(a: R, count: COUNT) -> R for NAME in shl, shr, sar, rol, ror for (S, R) in (l, r32), (q, r64)
    for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_clobbers = scalar_{NAME}(a, count)

inst {NAME}x{S}(a: R, count: R) -> R on bmi2 for NAME in shl, shr, sar for (S, R) in (l, r32), (q, r64)
    as gpr_reg = scalar_{NAME}(a, count)

inst {NAME}{S}(a: R) -> R on FEATURE
    for (NAME, COUNT, FEATURE) in (popcnt, popcount, popcnt), (lzcnt, leading_zeros, lzcnt), (tzcnt, trailing_zeros, bmi)
    for (S, R) in (l, r32), (q, r64)
    as gpr_clobbers = COUNT(a)

// The 32-bit forms are left out: for 0 they do not even clear the upper half of their register.
inst bsfq(a: r64) -> r64 as gpr_clobbers = if a == 0 then any(i64) else trailing_zeros(a)
inst bsrq(a: r64) -> r64 as gpr_clobbers = if a == 0 then any(i64) else 63 - leading_zeros(a)

inst {NAME}{S}_wide(a: LOW, b: R) -> (LOW, HIGH) for (NAME, SIGN) in (mul, u), (imul, s)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr_clobbers = (a * b, full_product_{SIGN}(a, b)[N..2 * N])

fn unsigned_division(a, b) = (a /u b, a %u b)

fn signed_division(a, b) =
    let (size, rest) = unsigned_division(absolute(a), absolute(b))
    (if (a <s 0) != (b <s 0) then -size else size, if a <s 0 then -rest else rest)

// Where the upper half only extends the lower, the division is written in the narrow type, which proofs need.
inst div{S}(low: LOW, high: HIGH, by: R) -> (LOW, HIGH)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr_clobbers
    undefined if high >=u by
    let (quotient, rest) = unsigned_division(concat(high, low), widen_u(by, N))
    = (if high == 0 then low /u by else quotient[0..N], if high == 0 then low %u by else rest[0..N])

inst idiv{S}(low: LOW, high: HIGH, by: R) -> (LOW, HIGH)
    for (S, R, LOW, HIGH, N) in (l, r32, eax, edx, 32), (q, r64, rax, rdx, 64)
    as gpr_clobbers
    let is_narrow = high == low >>s (N - 1)
    let (quotient, rest) = signed_division(concat(high, low), widen_s(by, N))
    let (narrow_quotient, narrow_rest) = signed_division(low, by)
    undefined if by == 0
        || (if is_narrow then low == least_signed(low) && by == -1 else widen_s(quotient[0..N], N) != quotient)
    = (if is_narrow then narrow_quotient else quotient[0..N], if is_narrow then narrow_rest else rest[0..N])

fn flags_of(carry, parity, zero, sign, overflow) =
    zero_extend(concat(concat(concat(overflow, sign), concat(zero, parity)), carry), i8)

fn flags_for(r, carry, overflow) = flags_of(carry, !popcount(r[0..8])[0], r == 0, r <s 0, overflow)

inst cmp{S}(a: R, b: R) -> flags for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    as gpr_imm = flags_for(a - b, a <u b, sub_wraps_s(a, b))

inst test{S}(a: R, b: R) -> flags for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    as gpr_imm_reg = flags_for(a & b, false, false)

fn when_{CC}(status) for (CC, BIT) in (b, 0), (p, 1), (e, 2), (s, 3), (o, 4) = status[BIT]
fn when_be(status) = status[0] || status[2]
fn when_l(status) = status[3] != status[4]
fn when_le(status) = when_l(status) || status[2]
fn when_{CC}(status) for (CC, OPPOSITE) in (ae, b), (np, p), (ne, e), (ns, s), (no, o), (a, be), (ge, l), (g, le)
    = !when_{OPPOSITE}(status)

set conditions = b, p, e, s, o, be, l, le, ae, np, ne, ns, no, a, ge, g

inst set{CC}(status: flags) -> r8 for CC in conditions as gpr = zero_extend(when_{CC}(status), i8)

inst cmov{CC}{S}(old: R, new: R, status: flags) -> R for CC in conditions for (S, R) in (l, r32), (q, r64)
    as gpr_tied = if when_{CC}(status) then new else old

fn effective(base, index, shift, offset) = base + (index << zero_extend(shift, i64)) + sign_extend(offset, i64)

inst lea{S}(base: r64, index: r64, shift: imm2, offset: imm) -> R for (S, R, N) in (l, r32, 32), (q, r64, 64)
    as gpr_address = effective(base, index, shift, offset)[0..N]

inst mov{S}_load(memory: flat, base: r64, index: r64, shift: imm2, offset: imm) -> R
    for (S, R, T, WIDE) in (zbl, r32, i8, i32), (zwl, r32, i16, i32), (l, r32, i32, i32), (q, r64, i64, i64)
    as gpr_address = zero_extend(read(memory, effective(base, index, shift, offset), T), WIDE)

inst mov{S}_store(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: R) -> flat
    for (S, R) in (b, r8), (w, r16), (l, r32), (q, r64)
    as gpr_address_imm = write(memory, effective(base, index, shift, offset), a)

inst mov{S}(a: R) -> R for (S, R) in (b, r8), (w, r16) as gpr_imm = a
inst not{S}(a: R) -> R for (S, R) in (b, r8), (w, r16) as gpr_tied = ~a
inst cmov{CC}w(old: r16, new: r16, status: flags) -> r16 for CC in conditions as gpr_tied = if when_{CC}(status) then new else old
inst cwtl(a: eax) -> eax as gpr_bare = sign_extend(a[0..16], i32)
inst cltq(a: eax) -> rax as gpr_bare = sign_extend(a, i64)
inst cltd(a: eax) -> edx as gpr_bare = a >>s 31
inst cqto(a: rax) -> rdx as gpr_bare = a >>s 63

inst {NAME}{S}{BY}(a: R, count: COUNT) -> R for NAME in rol, ror for (S, R) in (b, r8), (w, r16)
    for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_clobbers("{NAME}{S}") = scalar_{NAME}(a, count)

inst rorx{S}(a: R, count: imm8) -> R on bmi2 for (S, R) in (l, r32), (q, r64) as gpr = scalar_ror(a, count)

inst shld{S}{BY}(a: R, low: R, count: COUNT) -> R for (S, R) in (l, r32), (q, r64) for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_reg_clobbers("shld{S}") = a << scalar_count(a, count) | low >>u 1 >>u scalar_count(a, ~count)

inst shrd{S}{BY}(a: R, high: R, count: COUNT) -> R for (S, R) in (l, r32), (q, r64) for (BY, COUNT) in ("", imm8), (_cl, cl)
    as gpr_tied_reg_clobbers("shrd{S}") = a >>u scalar_count(a, count) | high << 1 << scalar_count(a, ~count)


inst bzhi{S}(a: R, count: R) -> R on bmi2 for (S, R, T) in (l, r32, i32), (q, r64, i64)
    as gpr_reg_clobbers = a & low_mask(zero_extend(count[0..8], T))

inst bextr{S}(a: R, control: R) -> R on bmi for (S, R, T) in (l, r32, i32), (q, r64, i64)
    as gpr_reg_clobbers = a >>u zero_extend(control[0..8], T) & low_mask(zero_extend(control[8..16], T))

inst {NAME}{S}(a: R, mask: R) -> R on bmi2 for NAME in pdep, pext for (S, R, N) in (l, r32, 32), (q, r64, 64)
    as gpr = {NAME}_{N}(a, mask)
