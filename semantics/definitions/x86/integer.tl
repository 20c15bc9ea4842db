// x86's integer arithmetic. Sources for all of this folder: Intel's manual, and a Zen 4 processor.
//
// An operation here is one lane of an instruction; a `vector` item says which lanes of the operands it takes. A lane is
// poison if one that it takes is. Under a mask, a lane takes only the value that the mask chooses.
truelow 1

op x86.pavg(a: T, b: T) -> T where T: int = (widen_u(a, 1) + widen_u(b, 1) + 1)[1..T.bits + 1]
op x86.psign(a: T, sign: T) -> T where T: int = if sign <s 0 then -a else if sign == 0 then 0 else a
op x86.pmulhrs(a: i16, b: i16) -> i16 = (full_product_s(a, b) + 0x4000)[15..31]

vector "llvm.x86.{ISA}.{NAME}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (sse2, "", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, T) in ("pavg.b", i8), ("pavg.w", i16)
    = x86.pavg(a[lane], b[lane])

vector "llvm.x86.{ISA}.{NAME}.w{SIZE}"(a: i16[N], b: i16[N]) -> i16[N]
    for (ISA, SIZE, N) in (sse2, "", 8), (avx2, "", 16), (avx512, ".512", 32)
    for (NAME, OP) in (pmulh, smulh), (pmulhu, umulh)
    = OP(a[lane], b[lane])

vector "llvm.x86.{ISA}.pmul.hr.sw{SIZE}"(a: i16[N], b: i16[N]) -> i16[N]
    for (ISA, SIZE, N) in (ssse3, ".128", 8), (avx2, "", 16), (avx512, ".512", 32)
    = x86.pmulhrs(a[lane], b[lane])

vector "llvm.x86.{ISA}.psign.{S}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (ssse3, ".128", 128), (avx2, "", 256)
    for (S, T) in (b, i8), (w, i16), (d, i32)
    = x86.psign(a[lane], b[lane])

// In each 128 bits, the pairs of `a` come first and then those of `b`.
vector "llvm.x86.{ISA}.{NAME}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (ssse3, ".128", 128), (avx2, "", 256)
    for (NAME, T, OP) in ("phadd.w", i16, add), ("phadd.d", i32, add), ("phadd.sw", i16, sadd_sat),
                         ("phsub.w", i16, sub), ("phsub.d", i32, sub), ("phsub.sw", i16, ssub_sat)
    = let half = 64 /u T.bits
      let first = lane /u (2 * half) * 2 * half + 2 * (lane %u half)
      if lane /u half %u 2 == 0 then OP(a[first], a[first + 1]) else OP(b[first], b[first + 1])

op x86.pmaddwd(a0: i16, b0: i16, a1: i16, b1: i16) -> i32 = full_product_s(a0, b0) + full_product_s(a1, b1)

/// The bytes of `a` are unsigned, and those of `b` signed.
op x86.pmaddubsw(a0: i8, b0: i8, a1: i8, b1: i8) -> i16
    = saturated(widen_u(a0, 10) * widen_s(b0, 10) + widen_u(a1, 10) * widen_s(b1, 10), -0x8000, 0x7fff)[0..16]

vector "llvm.x86.{NAME}"(a: T[2 * N], b: T[2 * N]) -> R[N]
    for (NAME, OP, T, R, N) in
        ("sse2.pmadd.wd", pmaddwd, i16, i32, 4), ("avx2.pmadd.wd", pmaddwd, i16, i32, 8),
        ("avx512.pmaddw.d.512", pmaddwd, i16, i32, 16), ("ssse3.pmadd.ub.sw.128", pmaddubsw, i8, i16, 8),
        ("avx2.pmadd.ub.sw", pmaddubsw, i8, i16, 16), ("avx512.pmaddubs.w.512", pmaddubsw, i8, i16, 32)
    = x86.OP(a[2 * lane], b[2 * lane], a[2 * lane + 1], b[2 * lane + 1])

// Both packs read their operands as signed.
op x86.NAME(a: T) -> R
    for (NAME, T, R, LEAST, GREATEST) in
        (packsswb, i16, i8, 0xff80, 0x7f), (packuswb, i16, i8, 0, 0xff),
        (packssdw, i32, i16, 0xffff_8000, 0x7fff), (packusdw, i32, i16, 0, 0xffff)
    = saturated(a, LEAST, GREATEST)[0..R.bits]

vector "llvm.x86.{ISA}.{NAME}{SIZE}"(a: T[BITS /u T.bits], b: T[BITS /u T.bits]) -> R[BITS /u R.bits]
    for (ISA, SIZE, BITS) in (sse2, ".128", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, T, R) in (packsswb, i16, i8), (packuswb, i16, i8), (packssdw, i32, i16)
    = let half = 128 /u T.bits
      let from = lane /u (2 * half) * half + lane %u half
      if lane /u half %u 2 == 0 then x86.NAME(a[from]) else x86.NAME(b[from])

vector "llvm.x86.{NAME}"(a: i32[N], b: i32[N]) -> i16[2 * N]
    for (NAME, N) in ("sse41.packusdw", 4), ("avx2.packusdw", 8), ("avx512.packusdw.512", 16)
    = let from = lane /u 8 * 4 + lane %u 4
      if lane /u 4 %u 2 == 0 then x86.packusdw(a[from]) else x86.packusdw(b[from])

op x86.distance(a: i8, b: i8) -> i16 = zero_extend(if a <u b then b - a else a - b, i16)

vector "llvm.x86.{ISA}.psad.bw{SIZE}"(a: i8[8 * N], b: i8[8 * N]) -> i64[N]
    for (ISA, SIZE, N) in (sse2, "", 2), (avx2, "", 4), (avx512, ".512", 8)
    = zext[i64](fold(add, (0: i16), 8, x86.distance(a[8 * lane + step], b[8 * lane + step])))

// Four bytes of `b` stand still, and those of `a` slide. Each 128 bits have three bits of the immediate.
vector "llvm.x86.{ISA}.mpsadbw"(a: i8[2 * N], b: i8[2 * N], imm: i8 if true) -> i16[N]
    for (ISA, N) in (sse41, 8), (avx2, 16)
    = let (first, own) = (lane /u 8 * 16, imm >>u (lane /u 8 * 3))
      fold(add, (0: i16), 4, x86.distance(a[first + (own & 4) + lane %u 8 + step], b[first + 4 * (own & 3) + step]))

// Here those of `a` stand still, and the immediate shuffles the dwords of `b` before they slide.
vector "llvm.x86.avx512.dbpsadbw.{BITS}"(a: i8[BITS /u 8], b: i8[BITS /u 8], imm: i32 if imm <u 256) -> i16[BITS /u 16]
    for BITS in 128, 256, 512
    = fold(add, (0: i16), 4,
        let byte = lane %u 8 /u 4 * 8 + lane %u 4 + step
        x86.distance(a[lane /u 2 * 4 + step], b[lane /u 8 * 16 + (imm >>u (byte /u 4 * 2) & 3) * 4 + byte %u 4]))

// The least lane, and then the first place where it is.
vector "llvm.x86.sse41.phminposuw"(a: i16[8]) -> i16[8]
    = if lane == 0 then fold(umin, (-1: i16), 8, a[step])
      else if lane == 1 then trunc[i16](fold(umin, (-1: i32), 8, or(shl(zext[i32](a[step]), 16), step)))
      else (0: i16)

op x86.madd52{PART}(sum: i64, a: i64, b: i64) -> i64 for (PART, LOW) in (l, 0), (h, 52)
    = sum + zero_extend(full_product_u(a[0..52], b[0..52])[LOW..LOW + 52], i64)

vector "llvm.x86.avx512.vpmadd52{PART}.uq.{BITS}"(sum: i64[N], a: i64[N], b: i64[N]) -> i64[N]
    for PART in l, h for (BITS, N) in (128, 2), (256, 4), (512, 8)
    = x86.madd52{PART}(sum[lane], a[lane], b[lane])

fn ternary_row(a, b, c, table, row) =
    if table[row] then (if row & 4 != 0 then a else ~a) & (if row & 2 != 0 then b else ~b)
        & (if row & 1 != 0 then c else ~c)
    else 0

/// An operand that the table ignores may be poison.
op x86.pternlog(lazy a: T, lazy b: T, lazy c: T, table: i32) -> T where T: int
    poison if is_poison(a) && (table ^ table >>u 4) & 0x0f != 0 || is_poison(b) && (table ^ table >>u 2) & 0x33 != 0
        || is_poison(c) && (table ^ table >>u 1) & 0x55 != 0
    = ternary_row(a, b, c, table, 0) | ternary_row(a, b, c, table, 1) | ternary_row(a, b, c, table, 2)
    | ternary_row(a, b, c, table, 3) | ternary_row(a, b, c, table, 4) | ternary_row(a, b, c, table, 5)
    | ternary_row(a, b, c, table, 6) | ternary_row(a, b, c, table, 7)

vector "llvm.x86.avx512.pternlog.{S}.{BITS}"(
    a: T[BITS /u T.bits], b: T[BITS /u T.bits], c: T[BITS /u T.bits], table: i32 if table <u 256
) -> T[BITS /u T.bits]
    for (S, T) in (d, i32), (q, i64) for BITS in 128, 256, 512
    = x86.pternlog(a[lane], b[lane], c[lane], table)

// Bit j of a lane says whether the earlier lane j equals it.
vector "llvm.x86.avx512.conflict.{S}.{BITS}"(a: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (S, T) in (d, i32), (q, i64) for BITS in 128, 256, 512
    = fold(or, (0: T), lane, shl(zext[T](icmp.eq(a[step], a[lane])), (step: T)))

vector "llvm.x86.avx512.kadd.{S}"(a: i1[N], b: i1[N]) -> i1[N] for (S, N) in (b, 8), (w, 16), (d, 32), (q, 64)
    = trunc[i1](lshr(add(a, b), (lane: i{N})))

/// One bit of CRC-32C, whose polynomial is taken with its bits reversed.
op x86.crc_step(crc: i32, bit: i1) -> i32 = (crc >>u 1) ^ (if crc[0] != bit then 0x82f6_3b78 else 0)

vector "llvm.x86.sse42.crc32.32.{N}"(crc: i32, data: i{N}) -> i32
    for N in 8, 16, 32
    = fold(x86.crc_step, crc, N, data[step])
vector "llvm.x86.sse42.crc32.64.64"(crc: i64, data: i64) -> i64
    = zext[i64](fold(x86.crc_step, crc[0..32], 64, data[step]))

// BMI. Only the lowest byte of a position or a length counts.
op x86.bzhi(a: T, count: T) -> T where T: int requires T.bits >= 32 = a & low_mask(zero_extend(count[0..8], T))

op x86.bextr(a: T, control: T) -> T where T: int requires T.bits >= 32
    = a >>u zero_extend(control[0..8], T) & low_mask(zero_extend(control[8..16], T))

fn carried_{NAME}(carry, a: T, b) for (NAME, OP) in (adc, +), (sbb, -)
    = concat(false, a) OP concat(false, b) OP concat((0: T), carry != 0)

op x86.NAME(carry: i8, a: T, b: T) -> T where T: int for NAME in adc, sbb requires T.bits >= 32
    = carried_{NAME}(carry, a, b)[0..T.bits]

op x86.{NAME}_carry(carry: i8, a: T, b: T) -> i8 where T: int for NAME in adc, sbb requires T.bits >= 32
    = zero_extend(carried_{NAME}(carry, a, b)[T.bits], i8)

// The lowest bits spread out to the places that a mask has, and the bits at those places brought together.
fn {NAME}_1(a, mask) for NAME in pdep, pext = a & mask

fn ones_below_{N}(mask: T) for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8), (32, 16), (64, 32)
    = zero_extend(popcount(mask[0..HALF]), T)

fn pdep_{N}(a, mask) for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8), (32, 16), (64, 32)
    = concat(pdep_{HALF}((a >>u ones_below_{N}(mask))[0..HALF], mask[HALF..N]), pdep_{HALF}(a[0..HALF], mask[0..HALF]))

fn pext_{N}(a: T, mask) for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8), (32, 16), (64, 32)
    = zero_extend(pext_{HALF}(a[HALF..N], mask[HALF..N]), T) << ones_below_{N}(mask)
    | zero_extend(pext_{HALF}(a[0..HALF], mask[0..HALF]), T)

op x86.{NAME}{N}(a: i{N}, mask: i{N}) -> i{N} for NAME in pdep, pext for N in 32, 64 = {NAME}_{N}(a, mask)

vector "llvm.x86.bmi.{NAME}.{N}"(a: i{N}, b: i{N}) -> i{N} for NAME in bzhi, bextr for N in 32, 64 = x86.NAME(a, b)
vector "llvm.x86.bmi.{NAME}.{N}"(a: i{N}, b: i{N}) -> i{N} for NAME in pdep, pext for N in 32, 64 = x86.{NAME}{N}(a, b)

// Narrowing. Unlike a pack, the unsigned form reads its operand as unsigned. The lanes left over are zero.
op x86.pmov(a: T) -> R where T: int, R: int requires R.bits < T.bits = a[0..R.bits]

op x86.pmovs(a: T) -> R where T: int, R: int
    requires R.bits < T.bits
    = saturated(a, -(1 << (R.bits - 1)), (1 << (R.bits - 1)) - 1)[0..R.bits]

op x86.pmovus(a: T) -> R where T: int, R: int
    requires R.bits < T.bits
    = if a >>u R.bits == 0 then a[0..R.bits] else -1

fn at_least(count, least) = if count <u least then least else count

vector "llvm.x86.avx512.mask.{NAME}.{S}.{BITS}"(
    a: T[BITS /u T.bits], old: R[at_least(BITS /u T.bits, 128 /u R.bits)], mask: M
) -> R[at_least(BITS /u T.bits, 128 /u R.bits)]
    for NAME in pmov, pmovs, pmovus
    for (S, T, R, BITS, M) in
        (qb, i64, i8, 128, i8), (qb, i64, i8, 256, i8), (qb, i64, i8, 512, i8),
        (qw, i64, i16, 128, i8), (qw, i64, i16, 256, i8), (qw, i64, i16, 512, i8),
        (qd, i64, i32, 128, i8), (qd, i64, i32, 256, i8), (qd, i64, i32, 512, i8),
        (db, i32, i8, 128, i8), (db, i32, i8, 256, i8), (db, i32, i8, 512, i16),
        (dw, i32, i16, 128, i8), (dw, i32, i16, 256, i8), (dw, i32, i16, 512, i16),
        (wb, i16, i8, 128, i8), (wb, i16, i8, 256, i16), (wb, i16, i8, 512, i32)
    = if lane <u BITS /u T.bits then select(mask[lane], x86.NAME[R](a[lane]), old[lane]) else (0: R)
