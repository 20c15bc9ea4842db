// GCN's accesses to local memory. Source: the CLRX documentation.
//
// Before GFX9, M0 bounds the address, and only the value that sets no bound is given a meaning. On SI an offset needs
// a base that is not negative. The forms with two addresses count dwords, and are defined for neighbouring ones.
truelow 1

fn misses_local(base, offset, any_base, bytes) =
    offset >=u 0x1_0000 || !any_base && offset != 0 && base <s 0 || (base + offset) & (bytes - 1) != 0

fn misses_pair(base, first, second, any_base) =
    first >=u 255 || second != first + 1 || !any_base && base <s 0 || base & 3 != 0

inst ds_read_{W}_{G}(memory: local, base: b32, offset: imm, limit: m0) -> R on THESE, !OTHERS, !gfx9
    as ds("ds_read_{W}")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    for (W, T, R, EXTEND) in (u8, i8, b32, zero_extend), (i8, i8, b32, sign_extend), (u16, i16, b32, zero_extend),
                             (i16, i16, b32, sign_extend), (b32, i32, b32, zero_extend), (b64, i64, b64, zero_extend)
    undefined if limit != -1 || misses_local(base, offset, ANY_BASE, T.bits /u 8)
    = EXTEND(read(memory, base + offset, T), R)

inst ds_write_{W}_{G}(memory: local, base: b32, value: R, offset: imm, limit: m0) -> local on THESE, !OTHERS, !gfx9
    as ds("ds_write_{W}")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    for (W, T, R) in (b8, i8, b32), (b16, i16, b32), (b32, i32, b32), (b64, i64, b64)
    undefined if limit != -1 || misses_local(base, offset, ANY_BASE, T.bits /u 8)
    = write(memory, base + offset, value[0..T.bits])

inst ds_read2_b32_{G}(memory: local, base: b32, first: imm, second: imm, limit: m0) -> b64 on THESE, !OTHERS, !gfx9
    as ds("ds_read2_b32")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    undefined if limit != -1 || misses_pair(base, first, second, ANY_BASE)
    = read(memory, base + (first << 2), i64)

inst ds_write2_b32_{G}(memory: local, base: b32, low: b32, high: b32, first: imm, second: imm, limit: m0) -> local
    on THESE, !OTHERS, !gfx9 as ds("ds_write2_b32")
    for (G, THESE, OTHERS, ANY_BASE) in (si, si, vi, false), (ci, gcn, si, true)
    undefined if limit != -1 || misses_pair(base, first, second, ANY_BASE)
    = write(memory, base + (first << 2), concat(high, low))

inst ds_read_{W}_gfx9(memory: local, base: b32, offset: imm) -> R on gfx9
    as ds("ds_read_{W}") on !gfx11 as ds("ds_load_{W}") on gfx11
    for (W, T, R, EXTEND) in (u8, i8, b32, zero_extend), (i8, i8, b32, sign_extend), (u16, i16, b32, zero_extend),
                             (i16, i16, b32, sign_extend), (b32, i32, b32, zero_extend), (b64, i64, b64, zero_extend),
                             (b128, i128, b128, zero_extend)
    undefined if misses_local(base, offset, true, T.bits /u 8)
    = EXTEND(read(memory, base + offset, T), R)

inst ds_write_{W}_gfx9(memory: local, base: b32, value: R, offset: imm) -> local on gfx9
    as ds("ds_write_{W}") on !gfx11 as ds("ds_store_{W}") on gfx11
    for (W, T, R) in (b8, i8, b32), (b16, i16, b32), (b32, i32, b32), (b64, i64, b64), (b128, i128, b128)
    undefined if misses_local(base, offset, true, T.bits /u 8)
    = write(memory, base + offset, value[0..T.bits])

inst ds_read2_b32_gfx9(memory: local, base: b32, first: imm, second: imm) -> b64 on gfx9
    as ds("ds_read2_b32") on !gfx11 as ds("ds_load_2addr_b32") on gfx11
    undefined if misses_pair(base, first, second, true)
    = read(memory, base + (first << 2), i64)

inst ds_write2_b32_gfx9(memory: local, base: b32, low: b32, high: b32, first: imm, second: imm) -> local
    on gfx9 as ds("ds_write2_b32") on !gfx11 as ds("ds_store_2addr_b32") on gfx11
    undefined if misses_pair(base, first, second, true)
    = write(memory, base + (first << 2), concat(high, low))
