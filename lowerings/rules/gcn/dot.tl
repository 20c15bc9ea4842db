// The intrinsics for dot products. One that saturates does so in an addition of its own.
truelow 1

combine saturating_dot on gfx906 for (OP, S) in (udot4, u), (udot8, u), (sdot4, s), (sdot8, s)
    amdgcn.OP(a, b, addend, true) => {S}add_sat(amdgcn.OP(a, b, 0, false), addend)

combine saturating_mixed_dot on gfx11 for N in 4, 8
    amdgcn.sudot{N}(#A, a, #B, b, addend, true) => sadd_sat(amdgcn.sudot{N}(A, a, B, b, 0, false), addend)

select dot on gfx906
    for (OP, INSTRUCTION) in (udot4, v_dot4_u32_u8), (udot8, v_dot8_u32_u4), (sdot4, v_dot4_i32_i8), (sdot8, v_dot8_i32_i4),
                             (sdot4, v_dot4_ss), (sdot8, v_dot8_ss)
    amdgcn.OP(a, b, addend, false) => INSTRUCTION(a, b, addend)

select mixed_dot on gfx11 for N in 4, 8
    for (A, B, SIGNS) in (false, false, uu), (true, false, su), (false, true, us), (true, true, ss)
    amdgcn.sudot{N}(A, a, B, b, addend, false) => v_dot{N}_{SIGNS}(a, b, addend)

select dot_of_halves on gfx906 for (S, TYPES) in (u, u32_u16), (s, i32_i16), (f, f32_f16)
    amdgcn.{S}dot2(a, b, addend) => v_dot2_{TYPES}(a, b, addend)
