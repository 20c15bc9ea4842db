// Truth values in AVX-512's mask registers. A rule that gives `kand`, `vpblendm` or `vmovdqu_zero` is also proven to give
// `x86.write_mask`, so the instruction before it takes the mask where it can.
truelow 1

select x86_test_lanes on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64) for (P, NAME) in (ne, m), (eq, nm)
    icmp.P(and(a: T, b), 0) => vptest{NAME}{S}(a, b)

select x86_test_zero on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64) for (P, NAME) in (ne, m), (eq, nm)
    icmp.P(a: T, 0) => vptest{NAME}{S}(a, a)

select x86_signs_to_mask on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    icmp.slt(a: T, 0) => vpmov{S}2m(a)

select x86_compare_to_mask on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64) for (P, NAME) in (eq, eq), (sgt, gt)
    icmp.P(a: T, b) => vpcmp{NAME}{S}_mask(a, b)

select x86_relation_to_mask on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    for (P, U, NUMBER) in (ne, "", 4), (slt, "", 1), (sle, "", 2), (sge, "", 5), (ult, u, 1), (ule, u, 2), (uge, u, 5),
                          (ugt, u, 6)
    icmp.P(a: T, b) => vpcmp{U}{S}(a, b, NUMBER)

select x86_float_relation_to_mask on x86 for (X, T) in (s, f32), (d, f64)
    x86.compare(a: T, b, #P) => vcmpp{X}_mask(a, b, {P[0..8] & 31})

select x86_class_to_mask on x86 for (X, T) in (s, f32), (d, f64)
    x86.fpclass(a: T, #CLASSES) => vfpclassp{X}(a, {CLASSES[0..8]})

select x86_lowest_bits_to_mask on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    trunc[i1](a: T) => vptestm{S}(a, 1)

select x86_mask_not on x86, packed
    xor(a: i1, true) => knot(a)

select x86_mask_and_not on x86, packed
    and(xor(a: i1, true), b) => kandn(a, b)

select x86_mask_register_logic on x86, packed for OP in and, or, xor
    OP(a: i1, b) => k{OP}(a, b)

select x86_mask_both on x86, avx512f
    select(condition, a: i1, false) => kand(a, condition)

select x86_mask_either on x86, packed
    select(condition, true, b) => kor(condition, b)

select x86_mask_register_choice on x86, packed
    select(condition, a: i1, b) => kor(kand(a, condition), kandn(condition, b))

select x86_mask_to_lanes on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    sext[T](a: i1) => vpmovm2{S}(a)

select x86_mask_to_lanes_by_zeroing on x86, packed for (T, N) in (i8, 32), (i16, 32), (i32, 32), (i64, 64)
    sext[T](a: i1) => part[T](vmovdqu{N}_zero(-1, a), 0)

select x86_zeroing on x86, packed for N in 8, 16, 32, 64
    select(condition, a: i{N}, 0) => vmovdqu{N}_zero(a, condition)

select x86_float_zeroing on x86 for N in 32, 64
    select(condition, a: f{N}, 0.0) => vmovdqu{N}_zero(a, condition)

select x86_merging on x86, packed for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    select(condition, a: T, b) => vpblendm{S}(b, a, condition)

select x86_float_merging on x86 for (S, T) in (d, f32), (q, f64)
    select(condition, a: T, b) => vpblendm{S}(b, a, condition)

// A whole mask register as one integer.

select x86_mask_shift on x86 for D in l, r for (S, T) in (w, i16), (q, i64)
    x86.kshift{D}(a: T, #COUNT) => kshift{D}{S}(a, COUNT)

select x86_mask_test on x86 for (FLAG, CC) in (z, e), (c, b) for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.test{FLAG}(a: T, b, -1) => pair(set{CC}(ktest{S}(a, b)), 0)

select x86_mask_or_test on x86 for (FLAG, CC) in (z, e), (c, b) for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    x86.kortest{FLAG}(a: T, b) => part[i1](set{CC}(kortest{S}(a, b)), 0)

select x86_mask_sum on x86 for S in b, w, d, q
    "llvm.x86.avx512.kadd.{S}"(a, b) => kadd{S}(a, b)

select x86_mask_broadcast on x86 for (S, K, T) in (b2q, i8, i64), (w2d, i16, i32) for N in 128, 256, 512
    x86.broadcast[i{N}](zext[T](k: K)) => vpbroadcastm{S}_{N}(k)
