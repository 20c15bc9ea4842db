// Operations that become modifiers. The selector gives a source modifier to each user that has room for it, and the
// operation's ordinary rule serves the others.
truelow 1

select source_modifier on amdgpu for T in f16, floats for (OP, NAME) in (fneg, neg), (fabs, abs)
    OP(a: T) => {NAME}_{T}(a)

select saturated_sum on gcn for T in floats
    amdgpu.saturate(sum @ fadd(a: T, #B)) if clamp_mode() && !flushes_either(T) && !is_zero(B) prefer one_use(sum)
 => clamp_{T}(v_add_{T}(a, B))

/// Adding zero turns -0 into +0, which the modifier is not known to do.
select saturate on gcn for T in f16, floats
    amdgpu.saturate(a: T) if clamp_mode() && (flushes_input(T) || !flushes_output(T))
 => clamp_{T}(v_add_{T}(0.0, a))

/// A product is left out: where it is tiny, the instruction might flush what another user of it sees rounded up.
select scaled_result on gcn, !gfx12
    for (FACTOR, MODIFIER) in (2.0, mul2), (4.0, mul4), (0.5, div2) for OP in add, sub
    amdgpu.scaled(inner @ f{OP}(a: f32, b), FACTOR) if !ieee_mode() && flushes_both(f32) prefer one_use(inner)
 => {MODIFIER}_f32(v_{OP}_f32(a, b))

select scaled on gcn
    amdgpu.scaled(a: f32, factor) => v_mul_f32(a, factor)
