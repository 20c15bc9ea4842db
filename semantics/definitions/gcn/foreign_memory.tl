// The accesses that only another compiler writes. Sources: AMD's manuals for CDNA 3 and RDNA 4.
//
// The HSA runtime lets an access be misaligned, and other compilers rely on that. These hide the stricter definitions.
truelow 1

inst any_{M}_load_{W}(memory: M, base: b64, offset: imm) -> R on gfx9
    as M("{M}_load_{W}") on !gfx11 as M("{M}_load_{NEW}") on gfx11
    for M in global, flat
    for (W, NEW, T, R, EXTEND) in (ubyte, u8, i8, b32, zero_extend), (sbyte, i8, i8, b32, sign_extend),
        (ushort, u16, i16, b32, zero_extend), (sshort, i16, i16, b32, sign_extend), (dword, b32, i32, b32, zero_extend),
        (dwordx2, b64, i64, b64, zero_extend), (dwordx3, b96, i96, b96, zero_extend), (dwordx4, b128, i128, b128, zero_extend)
    = EXTEND(read(memory, displaced(base, offset), T), R)

inst any_indexed_load_{W}(memory: global, index: b32, base: s64, offset: imm) -> R on gfx9
    as global("global_load_{W}") on !gfx11 as global("global_load_{NEW}") on gfx11
    for (W, NEW, T, R, EXTEND) in (ubyte, u8, i8, b32, zero_extend), (sbyte, i8, i8, b32, sign_extend),
        (ushort, u16, i16, b32, zero_extend), (sshort, i16, i16, b32, sign_extend), (dword, b32, i32, b32, zero_extend),
        (dwordx2, b64, i64, b64, zero_extend), (dwordx3, b96, i96, b96, zero_extend), (dwordx4, b128, i128, b128, zero_extend)
    = EXTEND(read(memory, indexed(base, index, offset), T), R)

inst any_{M}_store_{W}(memory: M, base: b64, value: R, offset: imm) -> M on gfx9
    as M("{M}_store_{W}") on !gfx11 as M("{M}_store_{NEW}") on gfx11
    for M in global, flat
    for (W, NEW, LOW, END, R) in (byte, b8, 0, 8, b32), (short, b16, 0, 16, b32), (dword, b32, 0, 32, b32),
        (dwordx2, b64, 0, 64, b64), (dwordx3, b96, 0, 96, b96), (dwordx4, b128, 0, 128, b128),
        (byte_d16_hi, d16_hi_b8, 16, 24, b32), (short_d16_hi, d16_hi_b16, 16, 32, b32)
    = write(memory, displaced(base, offset), value[LOW..END])

inst any_indexed_store_{W}(memory: global, index: b32, value: R, base: s64, offset: imm) -> global on gfx9
    as global("global_store_{W}") on !gfx11 as global("global_store_{NEW}") on gfx11
    for (W, NEW, LOW, END, R) in (byte, b8, 0, 8, b32), (short, b16, 0, 16, b32), (dword, b32, 0, 32, b32),
        (dwordx2, b64, 0, 64, b64), (dwordx3, b96, 0, 96, b96), (dwordx4, b128, 0, 128, b128),
        (byte_d16_hi, d16_hi_b8, 16, 24, b32), (short_d16_hi, d16_hi_b16, 16, 32, b32)
    = write(memory, indexed(base, index, offset), value[LOW..END])

// Private memory, at a vector or a scalar address, at their sum, or at the offset alone.
inst any_scratch_load_{W}_{A}(memory: private, base: A, offset: imm) -> R on flat_scratch for A in b32, s32
    as flat_scratch("scratch_load_{W}") on !gfx11 as flat_scratch("scratch_load_{NEW}") on gfx11
    for (W, NEW, T, R, EXTEND) in (ubyte, u8, i8, b32, zero_extend), (sbyte, i8, i8, b32, sign_extend),
        (ushort, u16, i16, b32, zero_extend), (sshort, i16, i16, b32, sign_extend), (dword, b32, i32, b32, zero_extend),
        (dwordx2, b64, i64, b64, zero_extend), (dwordx3, b96, i96, b96, zero_extend), (dwordx4, b128, i128, b128, zero_extend)
    = EXTEND(read(memory, base + offset, T), R)

inst summed_scratch_load_{W}(memory: private, index: b32, base: s32, offset: imm) -> R on flat_scratch
    as flat_scratch("scratch_load_{W}") on !gfx11 as flat_scratch("scratch_load_{NEW}") on gfx11
    for (W, NEW, T, R, EXTEND) in (ubyte, u8, i8, b32, zero_extend), (sbyte, i8, i8, b32, sign_extend),
        (ushort, u16, i16, b32, zero_extend), (sshort, i16, i16, b32, sign_extend), (dword, b32, i32, b32, zero_extend),
        (dwordx2, b64, i64, b64, zero_extend), (dwordx3, b96, i96, b96, zero_extend), (dwordx4, b128, i128, b128, zero_extend)
    = EXTEND(read(memory, base + index + offset, T), R)

inst fixed_scratch_load_{W}(memory: private, offset: imm) -> R on flat_scratch
    as flat_scratch("scratch_load_{W}") on !gfx11 as flat_scratch("scratch_load_{NEW}") on gfx11
    for (W, NEW, T, R, EXTEND) in (ubyte, u8, i8, b32, zero_extend), (sbyte, i8, i8, b32, sign_extend),
        (ushort, u16, i16, b32, zero_extend), (sshort, i16, i16, b32, sign_extend), (dword, b32, i32, b32, zero_extend),
        (dwordx2, b64, i64, b64, zero_extend), (dwordx3, b96, i96, b96, zero_extend), (dwordx4, b128, i128, b128, zero_extend)
    = EXTEND(read(memory, offset, T), R)

inst any_scratch_store_{W}_{A}(memory: private, value: R, base: A, offset: imm) -> private on flat_scratch for A in b32, s32
    as flat_scratch("scratch_store_{W}") on !gfx11 as flat_scratch("scratch_store_{NEW}") on gfx11
    for (W, NEW, LOW, END, R) in (byte, b8, 0, 8, b32), (short, b16, 0, 16, b32), (dword, b32, 0, 32, b32),
        (dwordx2, b64, 0, 64, b64), (dwordx3, b96, 0, 96, b96), (dwordx4, b128, 0, 128, b128),
        (byte_d16_hi, d16_hi_b8, 16, 24, b32), (short_d16_hi, d16_hi_b16, 16, 32, b32)
    = write(memory, base + offset, value[LOW..END])

inst summed_scratch_store_{W}(memory: private, value: R, index: b32, base: s32, offset: imm) -> private on flat_scratch
    as flat_scratch("scratch_store_{W}") on !gfx11 as flat_scratch("scratch_store_{NEW}") on gfx11
    for (W, NEW, LOW, END, R) in (byte, b8, 0, 8, b32), (short, b16, 0, 16, b32), (dword, b32, 0, 32, b32),
        (dwordx2, b64, 0, 64, b64), (dwordx3, b96, 0, 96, b96), (dwordx4, b128, 0, 128, b128),
        (byte_d16_hi, d16_hi_b8, 16, 24, b32), (short_d16_hi, d16_hi_b16, 16, 32, b32)
    = write(memory, base + index + offset, value[LOW..END])

inst fixed_scratch_store_{W}(memory: private, value: R, offset: imm) -> private on flat_scratch
    as flat_scratch("scratch_store_{W}") on !gfx11 as flat_scratch("scratch_store_{NEW}") on gfx11
    for (W, NEW, LOW, END, R) in (byte, b8, 0, 8, b32), (short, b16, 0, 16, b32), (dword, b32, 0, 32, b32),
        (dwordx2, b64, 0, 64, b64), (dwordx3, b96, 0, 96, b96), (dwordx4, b128, 0, 128, b128),
        (byte_d16_hi, d16_hi_b8, 16, 24, b32), (short_d16_hi, d16_hi_b16, 16, 32, b32)
    = write(memory, offset, value[LOW..END])

inst any_local_load_{W}(memory: local, base: b32, offset: imm) -> R on gfx9
    as ds("ds_read_{W}") on !gfx11 as ds("ds_load_{W}") on gfx11
    for (W, T, R) in (u16, i16, b32), (b32, i32, b32), (b64, i64, b64), (b96, i96, b96), (b128, i128, b128)
    = zero_extend(read(memory, base + offset, T), R)

inst any_local_store_{W}(memory: local, base: b32, value: R, offset: imm) -> local on gfx9
    as ds("ds_write_{W}") on !gfx11 as ds("ds_store_{W}") on gfx11
    for (W, LOW, END, R) in (b16, 0, 16, b32), (b32, 0, 32, b32), (b64, 0, 64, b64), (b96, 0, 96, b96), (b128, 0, 128, b128),
                            (b8_d16_hi, 16, 24, b32), (b16_d16_hi, 16, 32, b32)
    = write(memory, base + offset, value[LOW..END])

fn with_half(old, half, is_high) = if is_high then concat(half, old[0..16]) else concat(old[16..32], half)

/// With ECC, as on CDNA, the other half is cleared, so compilers do not use these there.
inst half_local_load_{W}{HALF}(memory: local, base: b32, offset: imm, old: b32) -> b32 on gfx9, !gfx90a
    as ds("ds_read_{W}_d16{HALF}") on !gfx11 as ds("ds_load_{W}_d16{HALF}") on gfx11
    for (W, T, EXTEND) in (u8, i8, zero_extend), (i8, i8, sign_extend), (u16, i16, zero_extend)
    for (HALF, IS_HIGH) in ("", false), ("_hi", true)
    = with_half(old, EXTEND(read(memory, base + offset, T), i16), IS_HIGH)

inst half_{M}_load_{NEW}{HALF}(memory: M, base: b64, offset: imm, old: b32) -> b32 on gfx9, !gfx90a
    as M("{M}_load_{W}_d16{HALF}") on !gfx11 as M("{M}_load_d16{HALF}_{NEW}") on gfx11
    for M in global, flat for (HALF, IS_HIGH) in ("", false), ("_hi", true)
    for (W, NEW, T, EXTEND) in (ubyte, u8, i8, zero_extend), (sbyte, i8, i8, sign_extend), (short, b16, i16, zero_extend)
    = with_half(old, EXTEND(read(memory, displaced(base, offset), T), i16), IS_HIGH)

inst half_indexed_load_{NEW}{HALF}(memory: global, index: b32, base: s64, offset: imm, old: b32) -> b32 on gfx9, !gfx90a
    as global("global_load_{W}_d16{HALF}") on !gfx11 as global("global_load_d16{HALF}_{NEW}") on gfx11
    for (HALF, IS_HIGH) in ("", false), ("_hi", true)
    for (W, NEW, T, EXTEND) in (ubyte, u8, i8, zero_extend), (sbyte, i8, i8, sign_extend), (short, b16, i16, zero_extend)
    = with_half(old, EXTEND(read(memory, indexed(base, index, offset), T), i16), IS_HIGH)

inst half_scratch_load_{NEW}{HALF}_{A}(memory: private, base: A, offset: imm, old: b32) -> b32 on gfx11
    as flat_scratch("scratch_load_d16{HALF}_{NEW}") for A in b32, s32 for (HALF, IS_HIGH) in ("", false), ("_hi", true)
    for (NEW, T, EXTEND) in (u8, i8, zero_extend), (i8, i8, sign_extend), (b16, i16, zero_extend)
    = with_half(old, EXTEND(read(memory, base + offset, T), i16), IS_HIGH)

inst half_fixed_load_{NEW}{HALF}(memory: private, offset: imm, old: b32) -> b32 on gfx11
    as flat_scratch("scratch_load_d16{HALF}_{NEW}") for (HALF, IS_HIGH) in ("", false), ("_hi", true)
    for (NEW, T, EXTEND) in (u8, i8, zero_extend), (i8, i8, sign_extend), (b16, i16, zero_extend)
    = with_half(old, EXTEND(read(memory, offset, T), i16), IS_HIGH)

// Scalar loads ignore the low two bits of an address, unless they are narrower. No compiler relies on that.
inst any_scalar_load_{NEW}(memory: constant, base: s64, offset: imm) -> R on F
    as smem("s_load_{W}") on !gfx11 as smem("s_load_{NEW}") on gfx11
    for (W, NEW, T, R, F) in (dword, b32, i32, s32, gfx9), (dwordx2, b64, i64, s64, gfx9), (dwordx3, b96, i96, s96, gfx12),
        (dwordx4, b128, i128, s128, gfx9), (dwordx8, b256, i256, s256, gfx9), (dwordx16, b512, i512, s512, gfx9)
    undefined if displaced(base, offset) & 3 != 0
    = read(memory, displaced(base, offset), T)

inst any_indexed_scalar_load_{NEW}(memory: constant, base: s64, index: s32, offset: imm) -> R on F
    as smem("s_load_{W}") on !gfx11 as smem("s_load_{NEW}") on gfx11
    for (W, NEW, T, R, F) in (dword, b32, i32, s32, gfx9), (dwordx2, b64, i64, s64, gfx9), (dwordx3, b96, i96, s96, gfx12),
        (dwordx4, b128, i128, s128, gfx9), (dwordx8, b256, i256, s256, gfx9), (dwordx16, b512, i512, s512, gfx9)
    undefined if indexed(base, index, offset) & 3 != 0
    = read(memory, indexed(base, index, offset), T)

inst s_load_{W}(memory: constant, base: s64, offset: imm) -> s32 on gfx12 as smem
    for (W, T, EXTEND) in (u8, i8, zero_extend), (i8, i8, sign_extend), (u16, i16, zero_extend), (i16, i16, sign_extend)
    undefined if is_unaligned(displaced(base, offset), T)
    = EXTEND(read(memory, displaced(base, offset), T), i32)

inst indexed_scalar_load_{W}(memory: constant, base: s64, index: s32, offset: imm) -> s32 on gfx12 as smem("s_load_{W}")
    for (W, T, EXTEND) in (u8, i8, zero_extend), (i8, i8, sign_extend), (u16, i16, zero_extend), (i16, i16, sign_extend)
    undefined if is_unaligned(indexed(base, index, offset), T)
    = EXTEND(read(memory, indexed(base, index, offset), T), i32)

// Updates, as in `atomics.tl`.
inst atomic_{OP}_{T}_{KIND}_{M}(memory: M, address: b64, data: R, offset: imm) -> R on gfx9
    as atomic_{KIND}_{M}("{M}_atomic_{NAME}{W}") on !gfx11 as atomic_{KIND}_{M}("{M}_atomic_{NEW}{N}") on gfx11
    for M in global, flat for KIND in any, silent for (T, R, W, N) in (i32, b32, "", 32), (i64, b64, "_x2", 64)
    for (OP, NAME, NEW) in (replace, swap, swap_b), (add, add, add_u), (sub, sub, sub_u), (and, and, and_b), (or, or, or_b),
        (xor, xor, xor_b), (smin, smin, min_i), (smax, smax, max_i), (umin, umin, min_u), (umax, umax, max_u),
        (uinc_wrap, inc, inc_u), (udec_wrap, dec, dec_u)
    undefined if is_torn(displaced(address, offset), T)
    = read(memory, displaced(address, offset), T)

inst atomic_{OP}_{T}_{KIND}_indexed(memory: global, index: b32, data: R, address: s64, offset: imm) -> R on gfx9
    as atomic_{KIND}_global("global_atomic_{NAME}{W}") on !gfx11 as atomic_{KIND}_global("global_atomic_{NEW}{N}") on gfx11
    for KIND in any, silent for (T, R, W, N) in (i32, b32, "", 32), (i64, b64, "_x2", 64)
    for (OP, NAME, NEW) in (replace, swap, swap_b), (add, add, add_u), (sub, sub, sub_u), (and, and, and_b), (or, or, or_b),
        (xor, xor, xor_b), (smin, smin, min_i), (smax, smax, max_i), (umin, umin, min_u), (umax, umax, max_u),
        (uinc_wrap, inc, inc_u), (udec_wrap, dec, dec_u)
    undefined if is_torn(indexed(address, index, offset), T)
    = read(memory, indexed(address, index, offset), T)

inst atomic_exchange_{T}_{KIND}_{M}(memory: M, address: b64, data: PAIR, offset: imm) -> R on gfx9
    as atomic_{KIND}_{M}("{M}_atomic_cmpswap{W}") on !gfx11 as atomic_{KIND}_{M}("{M}_atomic_cmpswap_{R}") on gfx11
    for M in global, flat for KIND in any, silent for (T, R, PAIR, W) in (i32, b32, b64, ""), (i64, b64, b128, "_x2")
    undefined if is_torn(displaced(address, offset), T)
    = read(memory, displaced(address, offset), T)

inst atomic_exchange_{T}_{KIND}_indexed(memory: global, index: b32, data: PAIR, address: s64, offset: imm) -> R on gfx9
    as atomic_{KIND}_global("global_atomic_cmpswap{W}") on !gfx11 as atomic_{KIND}_global("global_atomic_cmpswap_{R}") on gfx11
    for KIND in any, silent for (T, R, PAIR, W) in (i32, b32, b64, ""), (i64, b64, b128, "_x2")
    undefined if is_torn(indexed(address, index, offset), T)
    = read(memory, indexed(address, index, offset), T)

inst atomic_{OP}_{T}_{KIND}_local(memory: local, address: b32, data: b{N}, offset: imm) -> b{N} on gfx9
    as atomic_{KIND}_ds("ds_{NAME}{RETURNS}_{S}{N}") on !gfx11 as atomic_{KIND}_ds("ds_{NEW}{RETURNS}_{S}{N}") on gfx11
    for (KIND, RETURNS) in (any, "_rtn"), (silent, "") for (N, T) in (32, i32), (64, i64)
    for (OP, NAME, NEW, S) in (replace, wrxchg, storexchg, b), (add, add, add, u), (sub, sub, sub, u), (and, and, and, b),
        (or, or, or, b), (xor, xor, xor, b), (smin, min, min, i), (smax, max, max, i), (umin, min, min, u),
        (umax, max, max, u), (uinc_wrap, inc, inc, u), (udec_wrap, dec, dec, u)
    undefined if is_torn(address + offset, T)
    = read(memory, address + offset, T)

inst atomic_exchange_{T}_{KIND}_{G}(memory: local, address: b32, FIRST: R, SECOND: R, offset: imm) -> R on THESE, !OTHERS
    as atomic_{KIND}_ds("ds_{NAME}{RETURNS}_{R}") for (T, R) in (i32, b32), (i64, b64)
    for (KIND, RETURNS) in (any, "_rtn"), (silent, "")
    for (G, THESE, OTHERS, NAME, FIRST, SECOND) in (old, gfx9, gfx11, cmpst, expected, new), (late, gfx11, si, cmpstore, new, expected)
    undefined if is_torn(address + offset, T)
    = read(memory, address + offset, T)

// Private memory through the scratch descriptor, at a vector address or from a stack pointer.
inst any_buffer_load_{W}(memory: private, base: b32, offset: imm) -> b32 on gfx9, !flat_scratch as scratch("buffer_load_{W}")
    for (W, T, EXTEND) in (ushort, i16, zero_extend), (sshort, i16, sign_extend), (dword, i32, zero_extend)
    = EXTEND(read(memory, base + offset, T), i32)

inst any_buffer_store_{W}(memory: private, value: b32, base: b32, offset: imm) -> private on gfx9, !flat_scratch
    as scratch("buffer_store_{W}") for (W, END) in (short, 16), (dword, 32)
    = write(memory, base + offset, value[0..END])

inst any_stack_load_{W}_{SHIFT}(memory: private, stack: s32, offset: imm) -> b32 on THESE, !OTHERS, !flat_scratch
    as scratch("buffer_load_{W}") for (SHIFT, THESE, OTHERS) in (6, gfx9, wave32), (5, wave32, si)
    for (W, T, EXTEND) in (ushort, i16, zero_extend), (sshort, i16, sign_extend), (dword, i32, zero_extend)
    = EXTEND(read(memory, (stack >>u SHIFT) + offset, T), i32)

inst any_stack_store_{W}_{SHIFT}(memory: private, value: b32, stack: s32, offset: imm) -> private
    on THESE, !OTHERS, !flat_scratch as scratch("buffer_store_{W}")
    for (SHIFT, THESE, OTHERS) in (6, gfx9, wave32), (5, wave32, si) for (W, END) in (short, 16), (dword, 32)
    = write(memory, (stack >>u SHIFT) + offset, value[0..END])
