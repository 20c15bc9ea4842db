// AVX-512's mask registers: as a truth value for each lane, and as one integer.
truelow 1

/// What `{k}` does to each lane of the result `new` of an instruction. `old` is what the register held, and is zero with
/// `{z}` or where the result is a mask. An instruction whose format has `select` is proven to do just this.
op x86.write_mask(old: T, new: T, k: i1) -> T where T: int = if k then new else old

inst kand(a: mask, b: mask) -> mask on avx512f
    commutes as kmask_by16_select("kandw") as kmask_by64_select("kandq") on avx512bw = a && b

inst k{NAME}(a: mask, b: mask) -> mask on avx512f for (NAME, OP) in (or, |), (xor, ^), (xnor, ==)
    commutes as kmask_by16("k{NAME}w") as kmask_by64("k{NAME}q") on avx512bw = a OP b

inst kandn(a: mask, b: mask) -> mask on avx512f as kmask_by16("kandnw") as kmask_by64("kandnq") on avx512bw = !a && b
inst knot(a: mask) -> mask on avx512f as kmask_by16("knotw") as kmask_by64("knotq") on avx512bw = !a

/// Equal, less, less or equal, and false; bit 2 inverts.
fn holds(predicate, is_less, is_equal) =
    (if predicate[1] then !predicate[0] && (is_less || is_equal) else if predicate[0] then is_less else is_equal)
    != predicate[2]

inst vpcmp{U}{S}(a: T, b: T, predicate: imm8) -> mask on F for (U, LESS) in ("", <s), (u, <u)
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    as evex = holds(predicate, a LESS b, a == b)

inst vpcmp{NAME}{S}_mask(a: T, b: T) -> mask on F for (NAME, TEST) in (eq, ==), (gt, >s)
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    as evex = a TEST b

inst vptest{NAME}{S}(a: T, b: T) -> mask on F for (NAME, TEST) in (m, !=), (nm, ==)
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    commutes as evex = a & b TEST 0

inst vcmpp{X}_mask(a: T, b: T, predicate: imm8) -> mask on avx512f for (X, T) in (s, f32), (d, f64)
    as evex_low("vcmps{X}") as evex
    undefined if predicate >=u 32
    = x86.compare(a, b, zero_extend(predicate, i32))

inst vfpclassp{X}(a: T, classes: imm8) -> mask on avx512dq for (X, T) in (s, f32), (d, f64)
    as evex_low("vfpclasss{X}") as evex = x86.fpclass(a, zero_extend(classes, i32))

inst vpblendm{S}(old: T, new: T, k: mask) -> T on F
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512f), (q, i64, avx512f)
    as evex_masked_select = if k then new else old

inst vmovdqu{N}_zero(new: i{N}, k: mask) -> i{N} on F
    for (N, F) in (8, avx512bw), (16, avx512bw), (32, avx512f), (64, avx512f)
    as evex_masked_zero_select = if k then new else 0

inst vpmov{S}2m(a: T) -> mask on F
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512dq), (q, i64, avx512dq)
    as evex_reg_unmasked = a <s 0

inst vpmovm2{S}(k: mask) -> T on F
    for (S, T, F) in (b, i8, avx512bw), (w, i16, avx512bw), (d, i32, avx512dq), (q, i64, avx512dq)
    as evex_reg_unmasked = sign_extend(k, T)

inst kmov{S}(a: K) -> K on F for (S, K, F) in (w, k16, avx512f), (q, k64, avx512bw) as kmask_mem = a

inst kmov{S}_in(a: R) -> K on F
    for (S, K, R, N, F) in (w, k16, r32, 16, avx512f), (d, k32, r32, 32, avx512bw), (q, k64, r64, 64, avx512bw)
    as kmask = a[0..N]

inst kmov{S}_out(a: K) -> R on F
    for (S, K, R, T, F) in (w, k16, r32, i32, avx512f), (d, k32, r32, i32, avx512bw), (q, k64, r64, i64, avx512bw)
    as kmask = zero_extend(a, T)

inst kmov{S}_store(memory: flat, base: r64, index: r64, shift: imm2, offset: imm, a: K) -> flat on F
    for (S, K, F) in (w, k16, avx512f), (q, k64, avx512bw)
    as kmask_address = write(memory, effective(base, index, shift, offset), a)

inst kshift{D}{S}(a: K, count: imm8) -> K on F for D in l, r for (S, K, F) in (w, k16, avx512f), (q, k64, avx512bw)
    as kmask = x86.kshift{D}(a, count)

// Compilers write these sizes too. No rule needs them.
inst k{NAME}{S}(a: K, b: K) -> K on F for (S, K, F) in (b, k8, avx512dq), (d, k32, avx512bw)
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    as kmask = a OP b

inst kandn{S}(a: K, b: K) -> K on F for (S, K, F) in (b, k8, avx512dq), (d, k32, avx512bw) as kmask = ~a & b
inst kxnor{S}(a: K, b: K) -> K on F for (S, K, F) in (b, k8, avx512dq), (d, k32, avx512bw) as kmask = ~(a ^ b)
inst knot{S}(a: K) -> K on F for (S, K, F) in (b, k8, avx512dq), (d, k32, avx512bw) as kmask = ~a
inst kmov{S}(a: K) -> K on F for (S, K, F) in (b, k8, avx512dq), (d, k32, avx512bw) as kmask_mem = a
inst kmovb_in(a: r32) -> k8 on avx512dq as kmask("kmovb") = a[0..8]
inst kmovb_out(a: k8) -> r32 on avx512dq as kmask("kmovb") = zero_extend(a, i32)

inst kshift{D}{S}(a: K, count: imm8) -> K on F for D in l, r for (S, K, F) in (b, k8, avx512dq), (d, k32, avx512bw)
    as kmask = x86.kshift{D}(a, count)

inst kunpck{S}(high: K, low: K) -> R on F
    for (S, K, R, F) in (bw, k8, k16, avx512f), (wd, k16, k32, avx512bw), (dq, k32, k64, avx512bw)
    as kmask = concat(high, low)

/// A mask on these is how a compiler chooses between two floats.
inst vmov{S}_lowest(a: T) -> T on avx512f for (S, T) in (ss, i32), (sd, i64) as evex_ss_reg("vmov{S}") = a
inst vmov{S}_lowest_from_memory(a: T) -> T on avx512f for (S, T) in (ss, i32), (sd, i64) as evex_low_memory("vmov{S}") = a

inst kadd{S}(a: K, b: K) -> K on F
    for (S, K, F) in (b, k8, avx512dq), (w, k16, avx512dq), (d, k32, avx512bw), (q, k64, avx512bw)
    as kmask = a + b

/// What `ptest` and its like leave.
fn tested(a, b, counted) = flags_of(~a & b & counted == 0, false, a & b & counted == 0, false, false)

inst ktest{S}(a: K, b: K) -> flags on F
    for (S, K, F) in (b, k8, avx512dq), (w, k16, avx512dq), (d, k32, avx512bw), (q, k64, avx512bw)
    as kmask = tested(a, b, -1)

inst kortest{S}(a: K, b: K) -> flags on F
    for (S, K, F) in (b, k8, avx512dq), (w, k16, avx512f), (d, k32, avx512bw), (q, k64, avx512bw)
    as kmask = flags_of(x86.kortestc(a, b), false, x86.kortestz(a, b), false, false)

inst vpbroadcastm{S}_{N}(k: K) -> i{N} on avx512cd for (S, K, T) in (b2q, k8, i64), (w2d, k16, i32) for N in 128, 256, 512
    as evex_one_reg_unmasked = x86.broadcast[i{N}](zero_extend(k, T))
