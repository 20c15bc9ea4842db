// Dot products of the parts of two words, and their intrinsics. Sources: AMD's manuals for CDNA 4 and RDNA 3.
truelow 1

fn part_{S}(a, low, size) for (S, EXTEND) in (u, zero_extend), (s, sign_extend) = EXTEND(a[low..low + size], i32)

fn dot2_{A}{B}(a, b, low, size) for A in u, s for B in u, s
    = part_{A}(a, low, size) * part_{B}(b, low, size) + part_{A}(a, low + size, size) * part_{B}(b, low + size, size)

fn dot4_{S}(a, b) for S in uu, su, us, ss = dot2_{S}(a, b, 0, 8) + dot2_{S}(a, b, 16, 8)

fn dot8_{S}(a, b) for S in uu, su, us, ss
    = dot2_{S}(a, b, 0, 4) + dot2_{S}(a, b, 8, 4) + dot2_{S}(a, b, 16, 4) + dot2_{S}(a, b, 24, 4)

fn byte_product(a, b, low) = zero_extend(a[low..low + 8], i33) * zero_extend(b[low..low + 8], i33)

fn exact_dot4(a, b, addend)
    = byte_product(a, b, 0) + byte_product(a, b, 8) + byte_product(a, b, 16) + byte_product(a, b, 24) + wide33(addend)

inst v_dot4_u32_u8(a: b32, b: b32, c: b32) -> b32 on gfx906 as dot = exact_dot4(a, b, c)[0..32]
inst v_dot8_u32_u4(a: b32, b: b32, c: b32) -> b32 on gfx906 as dot = dot8_uu(a, b) + c

inst v_dot{N}_i32_i{W}(a: b32, b: b32, c: b32) -> b32 on gfx906, !gfx11 as dot for (N, W) in (4, 8), (8, 4)
    = dot{N}_ss(a, b) + c

inst v_dot{N}_{S}(a: b32, b: b32, c: b32) -> b32 on gfx11 as dot_{S}("v_dot{N}_i32_iu{W}")
    for (N, W) in (4, 8), (8, 4) for S in uu, su, us, ss
    = dot{N}_{S}(a, b) + c

inst v_dot2_{T}32_{T}16(a: b32, b: b32, c: b32) -> b32 on gfx906, !gfx11 as dot for (T, S) in (u, uu), (i, ss)
    = dot2_{S}(a, b, 0, 16) + c

/// No manual says how this rounds.
opaque chip_dot2(a: i32, b: i32, c: f32) -> r: f32
    witness in_order =
        let lower = fused(convert(float(a[0..16], f16), f32), convert(float(b[0..16], f16), f32), c)
        fused(convert(float(a[16..32], f16), f32), convert(float(b[16..32], f16), f32), lower)
    ensures true

inst v_dot2_f32_f16(a: b32, b: b32, c: f32) -> f32 on gfx906 as dot = chip_dot2(a, b, c)

op amdgcn.udot4(a: i32, b: i32, addend: i32, clamp: i1) -> i32 intrinsic "llvm.amdgcn.udot4"
    let exact = exact_dot4(a, b, addend)
    = if clamp && exact[32] then -1 else exact[0..32]

// These products cannot overflow by themselves.
op amdgcn.udot8(a: i32, b: i32, addend: i32, clamp: i1) -> i32 intrinsic "llvm.amdgcn.udot8"
    = if clamp && add_wraps_u(dot8_uu(a, b), addend) then -1 else dot8_uu(a, b) + addend

fn signed_total(product, addend, clamp) = if clamp && add_wraps_s(product, addend) then signed_limit(product) else product + addend

op amdgcn.sdot{N}(a: i32, b: i32, addend: i32, clamp: i1) -> i32 intrinsic "llvm.amdgcn.sdot{N}" for N in 4, 8
    = signed_total(dot{N}_ss(a, b), addend, clamp)

op amdgcn.sudot{N}(a_is_signed: i1, a: i32, b_is_signed: i1, b: i32, addend: i32, clamp: i1) -> i32
    intrinsic "llvm.amdgcn.sudot{N}" for N in 4, 8
    let product = if a_is_signed then (if b_is_signed then dot{N}_ss(a, b) else dot{N}_su(a, b))
                  else if b_is_signed then dot{N}_us(a, b) else dot{N}_uu(a, b)
    = signed_total(product, addend, clamp)

op amdgcn.{S}dot2(a: i32, b: i32, addend: i32) -> i32 for S in u, s = dot2_{S}{S}(a, b, 0, 16) + addend
op amdgcn.fdot2(a: i32, b: i32, addend: f32) -> f32 = chip_dot2(a, b, addend)

vector "llvm.amdgcn.{S}dot2"(a: E[2], b: E[2], addend: T, imm: i1 if imm == 0) -> T
    for (S, E, T) in (u, i16, i32), (s, i16, i32), (f, f16, f32)
    = amdgcn.{S}dot2(a[0..2], b[0..2], addend)
