// x86 intrinsics, from Intel's manual. An operation here is one lane of an instruction; a `vector` item says which
// lanes of the operands it takes. A lane is poison if one that it takes is.
truelow 1

// The count is not masked: the width or more shifts everything out.
op x86.NAME(a: T, count: C) -> T where T: int, C: int
    for (NAME, SHIFT) in (psll, <<), (psrl, >>u), (psra, >>s)
    requires T.bits <= 64 && C.bits <= 64
    let amount = zero_extend(count, i64)
    = a SHIFT (if amount <u T.bits then amount[0..T.bits] else T.bits)

// A count in a register is its whole low 64 bits.
vector "llvm.x86.{ISA}.{NAME}.{S}{SIZE}"(a: T[BITS /u T.bits], count: T[128 /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (sse2, "", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, S, T) in (psll, w, i16), (psll, d, i32), (psll, q, i64), (psrl, w, i16), (psrl, d, i32), (psrl, q, i64),
                        (psra, w, i16), (psra, d, i32)
    = x86.NAME(a[lane], count[0..64 /u T.bits])

vector "llvm.x86.{ISA}.{NAME}i.{S}{SIZE}"(a: T[BITS /u T.bits], count: i32) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (sse2, "", 128), (avx2, "", 256), (avx512, ".512", 512)
    for (NAME, S, T) in (psll, w, i16), (psll, d, i32), (psll, q, i64), (psrl, w, i16), (psrl, d, i32), (psrl, q, i64),
                        (psra, w, i16), (psra, d, i32)
    = x86.NAME(a[lane], count)

vector "llvm.x86.{ISA}.{NAME}v.{S}{SIZE}"(a: T[BITS /u T.bits], count: T[BITS /u T.bits]) -> T[BITS /u T.bits]
    for (ISA, SIZE, BITS) in (avx2, "", 128), (avx2, ".256", 256), (avx512, ".512", 512)
    for (NAME, S, T) in (psll, d, i32), (psll, q, i64), (psrl, d, i32), (psrl, q, i64), (psra, d, i32)
    = x86.NAME(a[lane], count[lane])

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

fn saturated(x: T, least, greatest) = if x <s least then least else if x >s greatest then greatest else x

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

op x86.pshufb_index(control: i8) -> i8 = control & 15

op x86.pshufb(lazy chosen: i8, control: i8) -> i8
    poison if is_poison(chosen) && control >=s 0
    = if control <s 0 then 0 else chosen

vector "llvm.x86.{ISA}.pshuf.b{SIZE}"(a: i8[N], control: i8[N]) -> i8[N]
    for (ISA, SIZE, N) in (ssse3, ".128", 16), (avx2, "", 32), (avx512, ".512", 64)
    = let first = lane /u 16 * 16
      x86.pshufb(pick(a[first..first + 16], x86.pshufb_index(control[lane])), control[lane])

/// A NaN in either place, or two zeros, gives the second operand unchanged.
op x86.NAME(a: T, b: T) -> T where T: float
    for (NAME, WINS) in (min, <), (max, >)
    = if input(a) WINS input(b) then input(a) else input(b)

vector "llvm.x86.{ISA}.{NAME}.{S}"(a: T[N], b: T[N]) -> T[N]
    for NAME in min, max
    for (ISA, S, T, N) in (sse, ps, f32, 4), (sse2, pd, f64, 2), (avx, "ps.256", f32, 8), (avx, "pd.256", f64, 4)
    = x86.NAME(a[lane], b[lane])

/// NaN, and all that is out of range, gives the least integer. The second operand only suppresses exceptions.
op x86.cvttsh2si32(a: f16, exceptions: i32) -> i32 = if is_nan(a) || is_inf(a) then 0x8000_0000 else to_signed(a, i32)

vector "llvm.x86.avx512fp16.vcvttsh2si32"(a: f16[8], exceptions: i32) -> i32 = x86.cvttsh2si32(a[0], exceptions)

/// To nearest even, flushing denormals whatever the mode.
op x86.cvtneps2bf16(a: f32) -> bf16
    let whole = bits(flush(a))
    = float(if is_nan(a) then whole[16..32] | 0x40 else (whole + 0x7fff + zero_extend(whole[16], i32))[16..32], bf16)

vector "llvm.x86.avx512bf16.cvtneps2bf16.{BITS}"(a: f32[BITS /u 32]) -> bf16[BITS /u 32]
    for BITS in 256, 512
    = x86.cvtneps2bf16(a[lane])
