// Instructions whose lanes work together. Most are an intrinsic's definition, on whole registers.
truelow 1

inst vptest_{W}(a: W, b: W) -> flags on sse41 for W in i128, i256 as ps_one = tested(a, b, -1)

inst vtest{P}_{W}(a: W, b: W) -> flags on avx for (P, T) in (ps, i32), (pd, i64) for W in i128, i256
    as ps_one = tested(a, b, each(W.bits /u T.bits, (1 << (T.bits - 1): T)))

inst vphminposuw(a: i128) -> i128 on sse41 as sse_one = "llvm.x86.sse41.phminposuw"(a)
inst vmpsadbw(a: i128, b: i128, imm: imm8) -> i128 on sse41 as sse_one = "llvm.x86.sse41.mpsadbw"(a, b, imm)
inst vmpsadbw_256(a: i256, b: i256, imm: imm8) -> i256 on avx2 as sse_one = "llvm.x86.avx2.mpsadbw"(a, b, imm)

inst vpsadbw(a: i64, b: i64) -> i64 as sse as evex_unmasked on avx512bw
    = "llvm.x86.sse2.psad.bw"(zero_extend(a, i128), zero_extend(b, i128))[0..64]

inst vdbpsadbw(a: i128, b: i128, imm: imm8) -> i128 on avx512bw as evex_by16
    = "llvm.x86.avx512.dbpsadbw.128"(a, b, zero_extend(imm, i32))

inst vpmultishiftqb(control: i64, a: i64) -> i64 on avx512vbmi as evex_by8
    = "llvm.x86.avx512.pmultishift.qb.128"(zero_extend(control, i128), zero_extend(a, i128))[0..64]

inst vpconflict{S}_{N}(a: i{N}) -> i{N} on avx512cd for (S, UNIT) in (d, 32), (q, 64) for N in 128, 256, 512
    as evex_one_by{UNIT} = "llvm.x86.avx512.conflict.{S}.{N}"(a)

inst vp{NAME}{S}_{N}(old: W, a: W, k: k16) -> W on avx512f for NAME in compress, expand
    for (S, T, N, W) in (d, i32, 4, i128), (d, i32, 8, i256), (d, i32, 16, i512),
                        (q, i64, 2, i128), (q, i64, 4, i256), (q, i64, 8, i512)
    as evex_one_tied_masked_reg = "llvm.x86.avx512.mask.{NAME}.v{N}{T}"(a, old, k[0..N])

inst vp{NAME}{S}_zero{N}(a: W, k: k16) -> W on avx512f for NAME in compress, expand
    for (S, N, W) in (d, 4, i128), (d, 8, i256), (d, 16, i512), (q, 2, i128), (q, 4, i256), (q, 8, i512)
    as evex_one_masked_zero_reg = vp{NAME}{S}_{N}(0, a, k)

inst crc32{S}(crc: r32, data: R) -> r32 on crc32 for (S, R, N) in (b, r8, 8), (w, r16, 16), (l, r32, 32)
    as gpr_tied = "llvm.x86.sse42.crc32.32.{N}"(crc, data)

inst crc32q(crc: r64, data: r64) -> r64 on crc32 as gpr_tied = "llvm.x86.sse42.crc32.64.64"(crc, data)

// The string compares.

fn string_flags(all) = flags_of(all[136], false, all[144], all[152], all[160])
fn string_i(all) = (zero_extend(all[128..136], i32), string_flags(all))
fn string_m(all) = (all[0..128], string_flags(all))

inst vpcmpistr{KIND}(pattern: i128, text: i128, control: imm8) -> (R, flags) on sse42 for (KIND, R) in (i, ecx), (m, xmm0)
    let wide = zero_extend(control, i32)
    as ps_one = string_{KIND}(if control[0] then x86.strings_implicit_8(pattern, 0, text, 0, wide)
                              else x86.strings_implicit_16(pattern, 0, text, 0, wide))

inst vpcmpestr{KIND}(pattern: i128, m: eax, text: i128, n: edx, control: imm8) -> (R, flags) on sse42
    for (KIND, R) in (i, ecx), (m, xmm0)
    let wide = zero_extend(control, i32)
    as ps_one = string_{KIND}(if control[0] then x86.strings_explicit_8(pattern, m, text, n, wide)
                              else x86.strings_explicit_16(pattern, m, text, n, wide))
