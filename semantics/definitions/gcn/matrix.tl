// The products of matrices, which are spread over a wave's lanes. Sources: AMD's manuals for CDNA 2 to 4, RDNA 3 and RDNA 4.
//
// Each is opaque: nothing is known of its result, and no rule may use it. It is named after the intrinsic that it serves.
truelow 1

// `cbsz`, `abid` and `blgp` choose which lanes give the factors.
inst mfma_{T}_{SHAPE}{E}(a: A, b: A, c: b{N}, cbsz: imm, abid: imm, blgp: imm) -> b{N} on gfx90a
    as matrix("v_mfma_{T}_{SHAPE}{E}") on !gfx942 as matrix("v_mfma_{T}_{SHAPE}_{NEW}") on gfx942
    for (T, SHAPE, E, NEW, A, N) in
        (f32, "32x32x1", f32, "2b_f32", b32, 1024), (f32, "16x16x1", f32, "4b_f32", b32, 512),
        (f32, "4x4x1", f32, "16b_f32", b32, 128), (f32, "32x32x2", f32, f32, b32, 512), (f32, "16x16x4", f32, f32, b32, 128),
        (f32, "32x32x4", f16, "2b_f16", b64, 1024), (f32, "16x16x4", f16, "4b_f16", b64, 512),
        (f32, "4x4x4", f16, "16b_f16", b64, 128), (f32, "32x32x8", f16, f16, b64, 512), (f32, "16x16x16", f16, f16, b64, 128),
        (i32, "32x32x4", i8, "2b_i8", b32, 1024), (i32, "16x16x4", i8, "4b_i8", b32, 512), (i32, "4x4x4", i8, "16b_i8", b32, 128),
        (f32, "32x32x4", bf16_1k, "2b_bf16", b64, 1024), (f32, "16x16x4", bf16_1k, "4b_bf16", b64, 512),
        (f32, "4x4x4", bf16_1k, "16b_bf16", b64, 128), (f32, "32x32x8", bf16_1k, bf16, b64, 512),
        (f32, "16x16x16", bf16_1k, bf16, b64, 128)
    = any(i{N})

inst mfma_f64_{SHAPE}f64(a: b64, b: b64, c: b{N}) -> b{N} on gfx90a
    as matrix("v_mfma_f64_{SHAPE}f64") on !gfx942 as matrix("v_mfma_f64_{SHAPE}_{NEW}") on gfx942
    for (SHAPE, NEW, N) in ("16x16x4", f64, 256), ("4x4x4", "4b_f64", 64)
    = any(i{N})

inst mfma_{NAME}(a: A, b: A, c: b{N}, cbsz: imm, abid: imm, blgp: imm) -> b{N} on THESE, !OTHERS as matrix("v_mfma_{NAME}")
    for (NAME, A, N, THESE, OTHERS) in
        (i32_32x32x8i8, b32, 512, gfx90a, gfx942), (i32_16x16x16i8, b32, 128, gfx90a, gfx942),
        (f32_32x32x2bf16, b32, 1024, gfx90a, gfx942), (f32_16x16x2bf16, b32, 512, gfx90a, gfx942),
        (f32_4x4x2bf16, b32, 128, gfx90a, gfx942), (f32_32x32x4bf16, b32, 512, gfx90a, gfx942),
        (f32_16x16x8bf16, b32, 128, gfx90a, gfx942),
        (f32_16x16x8_xf32, b64, 128, gfx942, gfx950), (f32_32x32x4_xf32, b64, 512, gfx942, gfx950),
        (i32_16x16x32_i8, b64, 128, gfx942, si), (i32_32x32x16_i8, b64, 512, gfx942, si),
        (f32_16x16x32_f16, b128, 128, gfx950, si), (f32_32x32x16_f16, b128, 512, gfx950, si),
        (f32_16x16x32_bf16, b128, 128, gfx950, si), (f32_32x32x16_bf16, b128, 512, gfx950, si),
        (i32_16x16x64_i8, b128, 128, gfx950, si), (i32_32x32x32_i8, b128, 512, gfx950, si)
    = any(i{N})

inst mfma_f32_{SHAPE}_{A}_{B}(a: b64, b: b64, c: b{N}, cbsz: imm, abid: imm, blgp: imm) -> b{N} on gfx942
    as matrix("v_mfma_f32_{SHAPE}_{A}_{B}")
    for (SHAPE, N) in ("16x16x32", 128), ("32x32x16", 512) for A in bf8, fp8 for B in bf8, fp8
    = any(i{N})

// A name ends with the generation and the lanes of a wave. On GFX11 each 16 lanes have a whole copy of the factors.
inst wmma_{T}_16x16x16_{E}_11_{LANES}(a: b256, b: b256, c: b{N}) -> b{N} on gfx11, !gfx12, THESE, !OTHERS
    as matrix("v_wmma_{T}_16x16x16_{E}")
    for (T, E) in (f32, f16), (f32, bf16), (f16, f16), (bf16, bf16)
    for (LANES, N, THESE, OTHERS) in (32, 256, wave32, si), (64, 128, gcn, wave32)
    = any(i{N})

inst wmma_i32_16x16x16_{E}_{SIGNS}_11_{LANES}(a: A, b: A, c: b{N}) -> b{N} on gfx11, !gfx12, THESE, !OTHERS
    as matrix_{SIGNS}("v_wmma_i32_16x16x16_{E}")
    for (E, A) in (iu8, b128), (iu4, b64) for SIGNS in uu, su, us, ss
    for (LANES, N, THESE, OTHERS) in (32, 256, wave32, si), (64, 128, gcn, wave32)
    = any(i{N})

inst wmma_f32_16x16x16_{E}_12_{LANES}(a: A, b: A, c: b{N}) -> b{N} on gfx12, THESE, !OTHERS
    as matrix("v_wmma_f32_16x16x16_{E}") for E in f16, bf16
    for (LANES, A, N, THESE, OTHERS) in (32, b128, 256, wave32, si), (64, b64, 128, gcn, wave32)
    = any(i{N})

inst wmma_{E}_16x16x16_{E}_12_{LANES}(a: b{N}, b: b{N}, c: b{N}) -> b{N} on gfx12, THESE, !OTHERS
    as matrix("v_wmma_{E}_16x16x16_{E}") for E in f16, bf16
    for (LANES, N, THESE, OTHERS) in (32, 128, wave32, si), (64, 64, gcn, wave32)
    = any(i{N})

inst wmma_f32_16x16x16_{E}_{F}_12_{LANES}(a: A, b: A, c: b{N}) -> b{N} on gfx12, THESE, !OTHERS
    as matrix("v_wmma_f32_16x16x16_{E}_{F}") for E in bf8, fp8 for F in bf8, fp8
    for (LANES, A, N, THESE, OTHERS) in (32, b64, 256, wave32, si), (64, b32, 128, gcn, wave32)
    = any(i{N})

inst wmma_i32_{SHAPE}_{SIGNS}_12_{LANES}(a: A, b: A, c: b{N}) -> b{N} on gfx12, THESE, !OTHERS
    as matrix_{SIGNS}("v_wmma_i32_{SHAPE}") for SIGNS in uu, su, us, ss
    for (SHAPE, LANES, A, N, THESE, OTHERS) in
        ("16x16x16_iu8", 32, b64, 256, wave32, si), ("16x16x16_iu8", 64, b32, 128, gcn, wave32),
        ("16x16x16_iu4", 32, b32, 256, wave32, si), ("16x16x16_iu4", 64, b32, 128, gcn, wave32),
        ("16x16x32_iu4", 32, b64, 256, wave32, si), ("16x16x32_iu4", 64, b32, 128, gcn, wave32)
    = any(i{N})
