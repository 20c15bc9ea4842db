// LLVM's integer operations, from its Language Reference. Poison in an operand that is not `lazy` makes the
// result poison.
truelow 1

fn widen_u(x: T, extra) = zero_extend(x, int(T.bits + extra))
fn widen_s(x: T, extra) = sign_extend(x, int(T.bits + extra))

fn {NAME}_wraps_{S}(a, b)
    for (NAME, OP) in (add, +), (sub, -)
    for S in u, s
    = widen_{S}(a, 1) OP widen_{S}(b, 1) != widen_{S}(a OP b, 1)

fn full_product_{S}(a: T, b) for S in u, s = widen_{S}(a, T.bits) * widen_{S}(b, T.bits)
fn mul_wraps_{S}(a: T, b) for S in u, s = full_product_{S}(a, b) != widen_{S}(a * b, T.bits)

op NAME(a: T, b: T) -> T where T: int commutes
    for (NAME, OP) in (add, +), (mul, *)
    poison nuw if {NAME}_wraps_u(a, b)
    poison nsw if {NAME}_wraps_s(a, b)
    = a OP b

op sub(a: T, b: T) -> T where T: int
    poison nuw if sub_wraps_u(a, b)
    poison nsw if sub_wraps_s(a, b)
    = a - b

/// The second result of `llvm.*.with.overflow`.
op {S}{NAME}_overflow(a: T, b: T) -> i1 where T: int
    for NAME in add, sub, mul
    for S in u, s
    = {NAME}_wraps_{S}(a, b)

/// The upper half of the full product.
op {S}mulh(a: T, b: T) -> T where T: int commutes
    for S in u, s
    = full_product_{S}(a, b)[T.bits..2 * T.bits]

op udiv(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0
    poison exact if a %u b != 0
    = a /u b

op urem(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0
    = a %u b

op sdiv(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0 || b == -1 && (is_poison(a) || a == least_signed(a))
    poison exact if absolute(a) %u absolute(b) != 0
    let size = absolute(a) /u absolute(b)
    = if (a <s 0) != (b <s 0) then -size else size

op srem(a: T, b: T) -> T where T: int
    undefined if is_poison(b) || b == 0 || b == -1 && (is_poison(a) || a == least_signed(a))
    let size = absolute(a) %u absolute(b)
    = if a <s 0 then -size else size

op and(a: T, b: T) -> T where T: int commutes = a & b
op xor(a: T, b: T) -> T where T: int commutes = a ^ b

op or(a: T, b: T) -> T where T: int commutes
    poison disjoint if a & b != 0
    = a | b

op shl(a: T, amount: T) -> T where T: int
    poison if amount >=u T.bits
    poison nuw if (a << amount) >>u amount != a
    poison nsw if (a << amount) >>s amount != a
    = a << amount

op NAME(a: T, amount: T) -> T where T: int
    for (NAME, SHIFT) in (lshr, >>u), (ashr, >>s)
    poison if amount >=u T.bits
    poison exact if (a SHIFT amount) << amount != a
    = a SHIFT amount

op fshl(high: T, low: T, amount: T) -> T where T: int intrinsic "llvm.fshl"
    = (concat(high, low) << widen_u(amount %u T.bits, T.bits))[T.bits..2 * T.bits]

op fshr(high: T, low: T, amount: T) -> T where T: int intrinsic "llvm.fshr"
    = (concat(high, low) >>u widen_u(amount %u T.bits, T.bits))[0..T.bits]

op icmp.P(a: T, b: T) -> i1 where T: int commutes
    for (P, TEST) in (eq, ==), (ne, !=)
    poison samesign if (a <s 0) != (b <s 0)
    = a TEST b

op icmp.P(a: T, b: T) -> i1 where T: int
    for (P, TEST) in (ult, <u), (ule, <=u), (ugt, >u), (uge, >=u), (slt, <s), (sle, <=s), (sgt, >s), (sge, >=s)
    poison samesign if (a <s 0) != (b <s 0)
    = a TEST b

op NAME(a: T, b: T) -> R where T: int, R: int intrinsic "llvm.{NAME}"
    for (NAME, LESS) in (ucmp, <u), (scmp, <s)
    requires R.bits > 1
    = if a LESS b then -1 else if a == b then 0 else 1

op NAME(a: T, b: T) -> T where T: int commutes intrinsic "llvm.{NAME}"
    for (NAME, WINS) in (umin, <u), (umax, >u), (smin, <s), (smax, >s)
    = if a WINS b then a else b

op abs(a: T, least_is_poison: i1) -> T where T: int intrinsic "llvm.abs"
    poison if least_is_poison && a == least_signed(a)
    = absolute(a)

fn signed_limit(a) = if a <s 0 then least_signed(a) else greatest_signed(a)

fn saturated(x: T, least, greatest) = if x <s least then least else if x >s greatest then greatest else x
fn clamped_s(wide, T) = saturated(wide, -(1 << (T.bits - 1)), (1 << (T.bits - 1)) - 1)[0..T.bits]
fn clamped_u(wide, T) = saturated(wide, 0, (1 << T.bits) - 1)[0..T.bits]

op uadd_sat(a: T, b: T) -> T where T: int intrinsic "llvm.uadd.sat" = if add_wraps_u(a, b) then -1 else a + b
op usub_sat(a: T, b: T) -> T where T: int intrinsic "llvm.usub.sat" = if sub_wraps_u(a, b) then 0 else a - b

op s{NAME}_sat(a: T, b: T) -> T where T: int intrinsic "llvm.s{NAME}.sat"
    for (NAME, OP) in (add, +), (sub, -)
    = if {NAME}_wraps_s(a, b) then signed_limit(a) else a OP b

op ushl_sat(a: T, amount: T) -> T where T: int intrinsic "llvm.ushl.sat"
    poison if amount >=u T.bits
    = if (a << amount) >>u amount != a then -1 else a << amount

op sshl_sat(a: T, amount: T) -> T where T: int intrinsic "llvm.sshl.sat"
    poison if amount >=u T.bits
    = if (a << amount) >>s amount != a then signed_limit(a) else a << amount

op ctpop(a: T) -> T where T: int intrinsic "llvm.ctpop" = popcount(a)

op NAME(a: T, zero_is_poison: i1) -> T where T: int intrinsic "llvm.{NAME}"
    for (NAME, COUNT) in (ctlz, leading_zeros), (cttz, trailing_zeros)
    poison if zero_is_poison && a == 0
    = COUNT(a)

op bitreverse(a: T) -> T where T: int intrinsic "llvm.bitreverse" = reverse(a, 1)

op bswap(a: T) -> T where T: int intrinsic "llvm.bswap"
    requires T.bits %u 16 == 0
    = reverse(a, 8)

op trunc(a: T) -> R where T: int, R: int
    requires R.bits < T.bits
    poison nuw if zero_extend(a[0..R.bits], T) != a
    poison nsw if sign_extend(a[0..R.bits], T) != a
    = a[0..R.bits]

op zext(a: T) -> R where T: int, R: int
    requires R.bits > T.bits
    poison nneg if a <s 0
    = zero_extend(a, R)

op sext(a: T) -> R where T: int, R: int
    requires R.bits > T.bits
    = sign_extend(a, R)

// What the kinds of `atomicrmw` store that have no instruction of their own in LLVM IR.
op replace(lazy old: T, new: T) -> T where T: value = new
op nand(old: T, b: T) -> T where T: int = ~(old & b)
op uinc_wrap(old: T, limit: T) -> T where T: int = if old >=u limit then 0 else old + 1
op udec_wrap(old: T, limit: T) -> T where T: int = if old == 0 || old >u limit then limit else old - 1
op usub_cond(old: T, b: T) -> T where T: int = if old >=u b then old - b else old
