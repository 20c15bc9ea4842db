// Converting `half` on R600, by its bits: how the chip's own instructions round and flush is not known.
truelow 1

/// A denormal is its fraction times 2^-24. The other fields only move, and an exponent of all ones stays so.
expand r600_half_to_float on r600
    fpext[f32](a: f16)
 => let whole = sext[i32](bitcast[i16](a))
    let size = and(whole, 0x7fff)
    let moved = add(shl(size, 13), select(icmp.uge(size, 0x7c00), 0x7000_0000: i32, 0x3800_0000))
    let small = bitcast[i32](fmul(uitofp[f32](size), 0x1p-24))
    bitcast(amdgpu.bfi(0x7fff_ffff, select(icmp.ult(size, 0x400), small, moved), whole))

/// Adding 0.5 rounds a small number to the steps of a denormal `half`. For a normal one, adding just under half a step
/// and the last bit that stays rounds to even, and a carry moves on into the exponent.
expand r600_float_to_half on r600
    fptrunc[f16](a: f32)
 => let whole = bitcast[i32](a)
    let size = and(whole, 0x7fff_ffff)
    let small = and(bitcast[i32](fadd(fabs(a), 0.5)), 0x7ff)
    let normal = umin(lshr(add(add(size, {0xfff - 0x3800_0000}), amdgcn.ubfe(size, 13, 1)), 13), 0x7c00)
    let number = select(icmp.ugt(size, 0x7f80_0000), 0x7e00, select(icmp.ult(size, 0x3880_0000), small, normal))
    bitcast(trunc[i16](amdgpu.bfi(0x7fff, number, lshr(whole, 16))))
