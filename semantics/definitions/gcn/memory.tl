// GCN's accesses to private, global and constant memory. Sources: the CLRX documentation, and AMD's manuals.
// A misaligned access, and an offset that does not fit its field, are left undefined, so no rule can rely on them.
truelow 1

/// Accesses of more than a dword need only a dword's alignment.
fn is_unaligned(address, T) = address & (if T.bits == 8 then 0 else if T.bits == 16 then 1 else 3) != 0

// Private memory, through the scratch descriptor in s[0:3]. Its bounds check fails any negative base.
fn misses_scratch(base, offset, T) = offset >=u 4096 || offset != 0 && base <s 0 || is_unaligned(base + offset, T)

inst scratch_load_{W}(memory: private, base: b32, offset: imm) -> R on gcn
    as scratch("buffer_load_{W}") on !flat_scratch
    as flat_scratch("scratch_load_{W}") on gfx942
    as flat_scratch("scratch_load_{NEW}") on gfx11
    for (W, NEW, T, R, EXTEND) in (ubyte, u8, i8, b32, zero_extend), (sbyte, i8, i8, b32, sign_extend),
                                  (ushort, u16, i16, b32, zero_extend), (sshort, i16, i16, b32, sign_extend),
                                  (dword, b32, i32, b32, zero_extend)
    undefined if misses_scratch(base, offset, T)
    = EXTEND(read(memory, base + offset, T), R)

inst scratch_store_{W}(memory: private, value: R, base: b32, offset: imm) -> private on gcn
    as scratch("buffer_store_{W}") on !flat_scratch
    as flat_scratch("scratch_store_{W}") on gfx942
    as flat_scratch("scratch_store_{NEW}") on gfx11
    for (W, NEW, T, R) in (byte, b8, i8, b32), (short, b16, i16, b32), (dword, b32, i32, b32)
    undefined if misses_scratch(base, offset, T)
    = write(memory, base + offset, value[0..T.bits])

inst buffer_load_dword(memory: private, address: b32) -> b32 on gcn, !flat_scratch as scratch
    undefined if address & 3 != 0
    = read(memory, address, i32)

inst buffer_store_dword(memory: private, value: b32, address: b32) -> private on gcn, !flat_scratch as scratch
    undefined if address & 3 != 0
    = write(memory, address, value)

// The stack pointer counts the bytes of all 64 lanes.
fn misses_stack(stack, offset, limit) = offset >=u limit || stack & 0xff != 0 || offset & 3 != 0

inst stack_load(memory: private, stack: s32, offset: imm) -> b32 on gcn, !flat_scratch, !wave32
    as scratch("buffer_load_dword")
    undefined if misses_stack(stack, offset, 4096)
    = read(memory, (stack >>u 6) + offset, i32)

inst stack_load_{W}(memory: private, stack: s32, offset: imm) -> b32 on gcn, !flat_scratch, !wave32
    as scratch("buffer_load_{W}")
    for (W, T, EXTEND) in (ubyte, i8, zero_extend), (sbyte, i8, sign_extend), (ushort, i16, zero_extend),
                          (sshort, i16, sign_extend)
    undefined if misses_stack(stack, 0, 1) || misses_scratch((0: i32), offset, T)
    = EXTEND(read(memory, (stack >>u 6) + offset, T), i32)

inst stack_store_{W}(memory: private, value: b32, stack: s32, offset: imm) -> private on gcn, !flat_scratch, !wave32
    as scratch("buffer_store_{W}") for (W, T) in (byte, i8), (short, i16)
    undefined if misses_stack(stack, 0, 1) || misses_scratch((0: i32), offset, T)
    = write(memory, (stack >>u 6) + offset, value[0..T.bits])

inst stack_store(memory: private, value: b32, stack: s32, offset: imm) -> private on gcn, !flat_scratch, !wave32
    as scratch("buffer_store_dword")
    undefined if misses_stack(stack, offset, 4096)
    = write(memory, (stack >>u 6) + offset, value)

inst far_stack_load(memory: private, offset: b32, stack: s32) -> b32 on gcn, !flat_scratch, !wave32
    as scratch("buffer_load_dword")
    undefined if misses_stack(stack, offset, 1 << 31)
    = read(memory, (stack >>u 6) + offset, i32)

inst far_stack_store(memory: private, value: b32, offset: b32, stack: s32) -> private on gcn, !flat_scratch, !wave32
    as scratch("buffer_store_dword")
    undefined if misses_stack(stack, offset, 1 << 31)
    = write(memory, (stack >>u 6) + offset, value)

// The same in a wave of 32 lanes.
fn misses_narrow_stack(stack, offset, limit) = offset >=u limit || stack & 0x7f != 0 || offset & 3 != 0

inst narrow_stack_load(memory: private, stack: s32, offset: imm) -> b32 on wave32, !flat_scratch
    as scratch("buffer_load_dword")
    undefined if misses_narrow_stack(stack, offset, 4096)
    = read(memory, (stack >>u 5) + offset, i32)

inst narrow_stack_store(memory: private, value: b32, stack: s32, offset: imm) -> private on wave32, !flat_scratch
    as scratch("buffer_store_dword")
    undefined if misses_narrow_stack(stack, offset, 4096)
    = write(memory, (stack >>u 5) + offset, value)

inst narrow_stack_load_{W}(memory: private, stack: s32, offset: imm) -> R on wave32, !flat_scratch
    as scratch("buffer_load_{W}")
    for (W, T, R, EXTEND) in (ubyte, i8, b32, zero_extend), (sbyte, i8, b32, sign_extend), (ushort, i16, b32, zero_extend),
        (sshort, i16, b32, sign_extend)
    undefined if misses_narrow_stack(stack, (0: i32), 1)
    = EXTEND(read(memory, (stack >>u 5) + offset, T), R)

inst narrow_stack_store_{W}(memory: private, value: b32, stack: s32, offset: imm) -> private on wave32, !flat_scratch
    as scratch("buffer_store_{W}") for (W, END) in (byte, 8), (short, 16)
    undefined if misses_narrow_stack(stack, (0: i32), 1)
    = write(memory, (stack >>u 5) + offset, value[0..END])

inst narrow_far_stack_load(memory: private, offset: b32, stack: s32) -> b32 on wave32, !flat_scratch
    as scratch("buffer_load_dword")
    undefined if misses_narrow_stack(stack, offset, 1 << 31)
    = read(memory, (stack >>u 5) + offset, i32)

inst narrow_far_stack_store(memory: private, value: b32, offset: b32, stack: s32) -> private on wave32, !flat_scratch
    as scratch("buffer_store_dword")
    undefined if misses_narrow_stack(stack, offset, 1 << 31)
    = write(memory, (stack >>u 5) + offset, value)

// On gfx942 and from GFX11 on, the stack pointer is an address. Source: AMD's manual for CDNA 3, chapter 10.
inst flat_stack_load(memory: private, stack: s32, offset: imm) -> b32 on flat_scratch
    as flat_scratch("scratch_load_dword") on !gfx11 as flat_scratch("scratch_load_b32") on gfx11
    undefined if misses_scratch(stack, offset, i32)
    = read(memory, stack + offset, i32)

inst flat_stack_load_{W}(memory: private, stack: s32, offset: imm) -> b32 on flat_scratch
    as flat_scratch("scratch_load_{W}") on !gfx11 as flat_scratch("scratch_load_{NEW}") on gfx11
    for (W, NEW, T, EXTEND) in (ubyte, u8, i8, zero_extend), (sbyte, i8, i8, sign_extend), (ushort, u16, i16, zero_extend),
                               (sshort, i16, i16, sign_extend)
    undefined if misses_scratch(stack, offset, T)
    = EXTEND(read(memory, stack + offset, T), i32)

inst flat_stack_store(memory: private, value: b32, stack: s32, offset: imm) -> private on flat_scratch
    as flat_scratch("scratch_store_dword") on !gfx11 as flat_scratch("scratch_store_b32") on gfx11
    undefined if misses_scratch(stack, offset, i32)
    = write(memory, stack + offset, value)

inst flat_far_stack_load(memory: private, offset: b32, stack: s32) -> b32 on flat_scratch
    as flat_scratch("scratch_load_dword") on !gfx11 as flat_scratch("scratch_load_b32") on gfx11
    undefined if (stack | offset) & 0x8000_0003 != 0
    = read(memory, stack + offset, i32)

inst flat_far_stack_store(memory: private, value: b32, offset: b32, stack: s32) -> private on flat_scratch
    as flat_scratch("scratch_store_dword") on !gfx11 as flat_scratch("scratch_store_b32") on gfx11
    undefined if (stack | offset) & 0x8000_0003 != 0
    = write(memory, stack + offset, value)

/// The buffer descriptor with base 0, no stride and a valid data format. No other is given a meaning.
fn whole_memory() = (0xf000 << 96: i128)

fn displaced(base, offset) = base + sign_extend(offset, i64)
fn misses_buffer(base, resource, offset, T)
    = resource != whole_memory() || offset >=u 4096 || is_unaligned(displaced(base, offset), T)

inst addr64_load_{W}_{M}(memory: M, base: b64, resource: s128, offset: imm) -> R on gcn, !vi
    as addr64("buffer_load_{W}")
    for M in global, constant
    for (W, T, R, EXTEND) in (ubyte, i8, b32, zero_extend), (sbyte, i8, b32, sign_extend),
                             (ushort, i16, b32, zero_extend),
                             (sshort, i16, b32, sign_extend), (dword, i32, b32, zero_extend),
                             (dwordx2, i64, b64, zero_extend)
    undefined if misses_buffer(base, resource, offset, T)
    = EXTEND(read(memory, displaced(base, offset), T), R)

inst addr64_store_{W}(memory: global, value: R, base: b64, resource: s128, offset: imm) -> global on gcn, !vi
    as addr64("buffer_store_{W}")
    for (W, T, R) in (byte, i8, b32), (short, i16, b32), (dword, i32, b32), (dwordx2, i64, b64)
    undefined if misses_buffer(base, resource, offset, T)
    = write(memory, displaced(base, offset), value[0..T.bits])

// MTBUF, on unsigned dwords. The descriptor has its base in bits 0 to 47, then no stride, then its size in bytes.
fn typed_address(resource, index, offset) = zero_extend(resource[0..48], i64) + zero_extend(index + offset, i64)

fn misses_typed(resource, index, offset) =
    let end = zero_extend(index, i64) + zero_extend(offset, i64) + 4
    resource[48..64] != 0 || resource[96..128] != 0xf000 || offset >=u 4096 || end >u zero_extend(resource[64..96], i64)
        || is_unaligned(typed_address(resource, index, offset), i32)

inst tbuffer_load_format_x(memory: global, index: b32, resource: s128, offset: imm) -> b32 on gcn, !gfx10 as mtbuf
    undefined if misses_typed(resource, index, offset)
    = read(memory, typed_address(resource, index, offset), i32)

inst tbuffer_store_format_x(memory: global, value: b32, index: b32, resource: s128, offset: imm) -> global on gcn, !gfx10
    as mtbuf
    undefined if misses_typed(resource, index, offset)
    = write(memory, typed_address(resource, index, offset), value)

// FLAT has no offset on CI and VI.
inst flat_load_{W}_{M}(memory: M, address: b64) -> R on gcn, !si, !gfx9 as flat("flat_load_{W}")
    for M in global, constant, flat
    for (W, T, R, EXTEND) in (ubyte, i8, b32, zero_extend), (sbyte, i8, b32, sign_extend),
                             (ushort, i16, b32, zero_extend),
                             (sshort, i16, b32, sign_extend), (dword, i32, b32, zero_extend),
                             (dwordx2, i64, b64, zero_extend)
    undefined if is_unaligned(address, T)
    = EXTEND(read(memory, address, T), R)

inst flat_store_{W}_{M}(memory: M, address: b64, value: R) -> M on gcn, !si, !gfx9 as flat("flat_store_{W}")
    for M in global, flat
    for (W, T, R) in (byte, i8, b32), (short, i16, b32), (dword, i32, b32), (dwordx2, i64, b64)
    undefined if is_unaligned(address, T)
    = write(memory, address, value[0..T.bits])

/// GFX9's offset is signed for global memory. A flat address is sorted into its space before the offset is added, so
/// there only 0 is given a meaning.
fn misses_gfx9(base, offset, reach, T)
    = offset <s -reach || offset >=s reach && offset != 0 || is_unaligned(displaced(base, offset), T)

inst gfx9_load_{W}_{M}(memory: M, base: b64, offset: imm) -> R on gfx9
    as FORMAT("{FORMAT}_load_{W}") on !gfx11 as FORMAT("{FORMAT}_load_{NEW}") on gfx11
    for (M, FORMAT, REACH) in (global, global, 4096), (constant, global, 4096), (flat, flat, 0)
    for (W, NEW, T, R, EXTEND) in (ubyte, u8, i8, b32, zero_extend), (sbyte, i8, i8, b32, sign_extend),
                                  (ushort, u16, i16, b32, zero_extend), (sshort, i16, i16, b32, sign_extend),
                                  (dword, b32, i32, b32, zero_extend), (dwordx2, b64, i64, b64, zero_extend),
                                  (dwordx3, b96, i96, b96, zero_extend), (dwordx4, b128, i128, b128, zero_extend)
    undefined if misses_gfx9(base, offset, REACH, T)
    = EXTEND(read(memory, displaced(base, offset), T), R)

inst gfx9_store_{W}_{M}(memory: M, base: b64, value: R, offset: imm) -> M on gfx9
    as FORMAT("{FORMAT}_store_{W}") on !gfx11 as FORMAT("{FORMAT}_store_{NEW}") on gfx11
    for (M, FORMAT, REACH) in (global, global, 4096), (flat, flat, 0)
    for (W, NEW, T, R) in (byte, b8, i8, b32), (short, b16, i16, b32), (dword, b32, i32, b32), (dwordx2, b64, i64, b64),
                          (dwordx3, b96, i96, b96), (dwordx4, b128, i128, b128)
    undefined if misses_gfx9(base, offset, REACH, T)
    = write(memory, displaced(base, offset), value[0..T.bits])

// A scalar base, and an unsigned index in each lane.
fn indexed(base, index, offset) = displaced(base + zero_extend(index, i64), offset)

inst indexed_load_{W}_{M}(memory: M, index: b32, base: s64, offset: imm) -> R on gfx9
    as global("global_load_{W}") on !gfx11 as global("global_load_{NEW}") on gfx11
    for M in global, constant
    for (W, NEW, T, R) in (ushort, u16, i16, b32), (dword, b32, i32, b32), (dwordx2, b64, i64, b64), (dwordx4, b128, i128, b128)
    undefined if misses_gfx9(base + zero_extend(index, i64), offset, 4096, T)
    = zero_extend(read(memory, indexed(base, index, offset), T), R)

inst indexed_store_{W}(memory: global, index: b32, value: R, base: s64, offset: imm) -> global on gfx9
    as global("global_store_{W}") on !gfx11 as global("global_store_{NEW}") on gfx11
    for (W, NEW, T, R) in (short, b16, i16, b32), (dword, b32, i32, b32), (dwordx2, b64, i64, b64), (dwordx4, b128, i128, b128)
    undefined if misses_gfx9(base + zero_extend(index, i64), offset, 4096, T)
    = write(memory, indexed(base, index, offset), value[0..T.bits])

// Scalar loads go through a cache that stores do not update, so they are for constant memory alone. They ignore the
// low two bits of base and offset. An immediate counts dwords before VI, and bytes from then on.
inst {FORMAT}_load_{W}(memory: constant, base: s64, offset: imm) -> R on THESE, !OTHERS
    as FORMAT("s_load_{W}") on !gfx11 as FORMAT("s_load_{NEW}") on gfx11
    for (FORMAT, THESE, OTHERS, SHIFT, FIRST, END) in (smrd, gcn, vi, 2, 0, 0x100), (smem, vi, si, 0, 0, 0x10_0000),
                                                      (smrd_literal, ci, vi, 2, 0x100, 0x4000_0000)
    for (W, NEW, T, R) in (dword, b32, i32, s32), (dwordx2, b64, i64, s64), (dwordx4, b128, i128, s128)
    undefined if offset <u FIRST || offset >=u END || base & 3 != 0 || (offset << SHIFT) & 3 != 0
    = read(memory, base + zero_extend(offset << SHIFT, i64), T)

inst s_load_{W}(memory: constant, base: s64, offset: s32) -> R on gcn as smrd on !gfx11 as smrd("s_load_{NEW}") on gfx11
    for (W, NEW, T, R) in (dword, b32, i32, s32), (dwordx2, b64, i64, s64)
    undefined if base & 3 != 0 || offset & 3 != 0
    = read(memory, base + zero_extend(offset, i64), T)

/// There is one s_barrier for all address spaces. It is written for local memory, and the others' stand just before.
inst s_barrier_{M}(memory: M) -> M on gcn as barrier("s_barrier") on !gfx12 as barrier_signal("s_barrier_signal") on gfx12
    for M in local, global, flat = exchange(memory)
