// AMDGPU's own operations, and the minimum and maximum that pass a NaN on, which are built from others.
truelow 1

/// Where only results flush, each of the four steps may, which makes too many cases to prove.
expand lrp on amdgpu
    amdgpu.lrp(a, b, c) if flushes_input(f32) || !flushes_output(f32) => fadd(fmul(a, b), fmul(fsub(1.0, a), c))

expand iabs on amdgpu
    amdgpu.iabs(a) => smax(sub(0, a), a)

expand clamp_by_min_and_max on amdgpu
    amdgpu.clamp(a, low, high) => fminimumnum(fmaximumnum(a, low), high)

combine saturate_from_min_and_max on FEATURE for (T, FEATURE) in (f16, vi), (f32, gcn), (f64, gcn)
    fminimumnum(fmaximumnum(x: T, 0.0), 1.0) if clamp_mode() && !flushes_output(T) => amdgpu.saturate(x)

expand mad24 on amdgpu for S in u, i
    amdgpu.mad_{S}24(a, b, c) => add(amdgcn.mul_{S}24(a, b), c)

expand cvt_f32_ubyte on amdgpu for N in 0, 1, 2, 3
    amdgpu.cvt_f32_ubyte{N}(a) => uitofp(and(lshr(a, {8 * N}), 0xff))

expand recipsqrt on amdgpu
    r600.recipsqrt_ieee(a) => amdgcn.rsq(a)

expand recipsqrt_clamped on amdgpu
    r600.recipsqrt_clamped(a) => amdgcn.rsq_clamp(a)

// VI has dropped these forms.
expand rsq_clamp_by_select on vi for (T, GREATEST) in (f32, 0x1.fffffep127), (f64, 0x1.fffffffffffffp1023)
    amdgcn.rsq_clamp(a: T)
 => let r = amdgcn.rsq(a)
    select(is_fpclass(r, 0x204), fcopysign(GREATEST, r), r)

expand legacy_reciprocal_by_select on vi for OP in rcp, rsq
    amdgcn.{OP}_legacy(a)
 => let r = amdgcn.OP(a)
    select(is_fpclass(r, 0x204), fcopysign(0.0, r), r)

expand min_max_with_nan on amdgpu for T in f16, floats for OP in min, max
    f{OP}imum(a: T, b) => select(fcmp.uno(a, b), nan, f{OP}num(a, b))
