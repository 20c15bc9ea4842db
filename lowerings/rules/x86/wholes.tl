// Intrinsics whose lanes work together, each taken as one operation on whole vectors.
truelow 1

select x86_gathered_signs on x86
    for (INTRINSIC, NAME) in ("sse2.pmovmskb.128", vpmovmskb_128), ("avx2.pmovmskb", vpmovmskb_256),
        ("sse.movmsk.ps", vmovmskps_128), ("avx.movmsk.ps.256", vmovmskps_256), ("sse2.movmsk.pd", vmovmskpd_128),
        ("avx.movmsk.pd.256", vmovmskpd_256)
    "llvm.x86.{INTRINSIC}"(a) => NAME(a)

select x86_test_all on x86 for (FLAG, CC) in (z, e), (c, b), (nzc, a) for W in i128, i256
    x86.test{FLAG}(a: W, b, -1) => pair(set{CC}(vptest_{W}(a, b)), 0)

select x86_test_signs on x86 for (FLAG, CC) in (z, e), (c, b), (nzc, a) for W in i128, i256 for (P, T) in (ps, i32), (pd, i64)
    x86.test{FLAG}(a: W, b, {each(W.bits /u T.bits, (1 << (T.bits - 1): T))})
 => pair(set{CC}(vtest{P}_{W}(a, b)), 0)

select x86_vectors_equal on x86 for (P, CC) in (eq, e), (ne, ne) for W in i128, i256
    icmp.P(a: W, b)
 => let different = vpxor[W](a, b)
    part[i1](set{CC}(vptest_{W}(different, different)), 0)

select x86_distances on x86 for (ISA, SIZE, W) in (sse2, "", i128), (avx2, "", i256), (avx512, ".512", i512)
    "llvm.x86.{ISA}.psad.bw{SIZE}"(a, b) => vpsadbw[W](a, b)

select x86_sliding_distances on x86 for (ISA, NAME) in (sse41, vmpsadbw), (avx2, vmpsadbw_256)
    "llvm.x86.{ISA}.mpsadbw"(a, b, #IMM) => NAME(a, b, IMM)

select x86_shuffled_distances on x86 for N in 128, 256, 512
    "llvm.x86.avx512.dbpsadbw.{N}"(a, b, #IMM) => vdbpsadbw[i{N}](a, b, {IMM[0..8]})

select x86_least_and_place on x86
    "llvm.x86.sse41.phminposuw"(a) => vphminposuw(a)

select x86_bytes_at_bits on x86 for N in 128, 256, 512
    "llvm.x86.avx512.pmultishift.qb.{N}"(control, a) => vpmultishiftqb[i{N}](control, a)

select x86_conflicts on x86 for S in d, q for N in 128, 256, 512
    "llvm.x86.avx512.conflict.{S}.{N}"(a) => vpconflict{S}_{N}(a)

select x86_packed_by_mask_zeroing on x86 for NAME in compress, expand for KIND in i, f
    for (S, BITS, N) in (d, 32, 4), (d, 32, 8), (q, 64, 2), (q, 64, 4), (q, 64, 8)
    "llvm.x86.avx512.mask.{NAME}.v{N}{KIND}{BITS}"(a, 0, k) => vp{NAME}{S}_zero{N}(a, widen(k))

select x86_packed_by_mask on x86 for NAME in compress, expand for KIND in i, f
    for (S, BITS, N) in (d, 32, 4), (d, 32, 8), (q, 64, 2), (q, 64, 4), (q, 64, 8)
    "llvm.x86.avx512.mask.{NAME}.v{N}{KIND}{BITS}"(a, old, k) => vp{NAME}{S}_{N}(old, a, widen(k))

select x86_packed_by_long_mask on x86 for NAME in compress, expand for KIND in i, f
    "llvm.x86.avx512.mask.{NAME}.v16{KIND}32"(a, old, k) => vp{NAME}d_16(old, a, k)

select x86_checksum on x86 for (S, SIZES) in (b, "32.8"), (w, "32.16"), (l, "32.32"), (q, "64.64")
    "llvm.x86.sse42.crc32.{SIZES}"(crc, data) => crc32{S}(crc, data)

select x86_alternating_sum on x86 for P in ps, pd for (ISA, SIZE, W) in (sse3, "", i128), (avx, ".256", i256)
    "llvm.x86.{ISA}.addsub.{P}{SIZE}"(a, b) => vaddsub{P}[W](a, b)

select x86_alternating_fused on x86 for P in ps, pd for (SIZE, W) in ("", i128), (".256", i256)
    "llvm.x86.fma.vfmaddsub.{P}{SIZE}"(a, b, c) => vfmaddsub{P}[W](a, b, c)

select x86_wide_alternating_fused on x86 for P in ps, pd
    "llvm.x86.avx512.vfmaddsub.{P}.512"(a, b, c, 4) => vfmaddsub{P}[i512](a, b, c)

select x86_rounded_alternating_fused on x86 for P in ps, pd for R in roundings
    "llvm.x86.avx512.vfmaddsub.{P}.512"(a, b, c, R) => vfmaddsub{P}_round[i512](a, b, c, {R - 8})

select x86_permute_and_change on x86
    "llvm.x86.xop.vpperm"(a, b, control) => vpperm[i128](a, b, control)

select x86_permute_or_zero on x86 for P in ps, pd
    "llvm.x86.xop.vpermil2{P}"(a, b, control, #ZEROING) if ZEROING <u 4
 => vpermil2{P}[i128](a, b, control, ZEROING)

select x86_wide_permute_or_zero on x86 for P in ps, pd
    "llvm.x86.xop.vpermil2{P}.256"(a, b, control, #ZEROING) if ZEROING <u 4
 => pair(vpermil2{P}[i128](part[i128](a, 0), part[i128](b, 0), part[i128](control, 0), ZEROING),
         vpermil2{P}[i128](part[i128](a, 1), part[i128](b, 1), part[i128](control, 1), ZEROING))

// A string compare gives everything that either of its two instructions does. The one that is not needed is dropped.

select x86_implicit_strings on x86 for (N, BIT) in (8, true), (16, false)
    x86.strings_implicit_{N}(pattern: i128, m, text, n, #CONTROL) if CONTROL[0] == BIT
 => let (index, status) = vpcmpistri(pattern, text, {CONTROL[0..8]})
    pair(pair(vpcmpistrm(pattern, text, {CONTROL[0..8]}), pair(part[i8](index, 0), setb(status))),
         pair(pair(sete(status), sets(status)), pair(seto(status), seta(status))))
    split CONTROL[0]

select x86_explicit_strings on x86 for (N, BIT) in (8, true), (16, false)
    x86.strings_explicit_{N}(pattern: i128, m, text, n, #CONTROL) if CONTROL[0] == BIT
 => let (index, status) = vpcmpestri(pattern, m, text, n, {CONTROL[0..8]})
    pair(pair(vpcmpestrm(pattern, m, text, n, {CONTROL[0..8]}), pair(part[i8](index, 0), setb(status))),
         pair(pair(sete(status), sets(status)), pair(seto(status), seta(status))))
    split CONTROL[0]
