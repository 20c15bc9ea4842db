// Global memory at a uniform base, with an index that fits a word.
truelow 1

select indexed_load_at_offset on gfx9 for M in global, constant
    for (LOAD, T, W, BYTES) in (load, i16, ushort, 2), (load, f16, ushort, 2), (load, i32, dword, 4), (load, f32, dword, 4),
                               (load_lanes, i32, dword, 4), (load_lanes, i64, dwordx2, 4), (load_lanes, i128, dwordx4, 4)
    LOAD[T](memory: M, add(add(base: i64, index), #OFFSET), #ALIGN)
        if is_aligned(ALIGN, BYTES) && fits_signed(OFFSET, 12) && known(index <u 1 << 32)
 => indexed_load_{W}_{M}(memory, index.lo, base, {OFFSET.lo})

select indexed_load on gfx9 for M in global, constant
    for (LOAD, T, W, BYTES) in (load, i16, ushort, 2), (load, f16, ushort, 2), (load, i32, dword, 4), (load, f32, dword, 4),
                               (load_lanes, i32, dword, 4), (load_lanes, i64, dwordx2, 4), (load_lanes, i128, dwordx4, 4)
    LOAD[T](memory: M, add(base: i64, index), #ALIGN) if is_aligned(ALIGN, BYTES) && known(index <u 1 << 32)
 => indexed_load_{W}_{M}(memory, index.lo, base, 0)

select indexed_store on gfx9
    for (T, W, BYTES) in (i16, short, 2), (f16, short, 2), (i32, dword, 4), (f32, dword, 4), (i64, dwordx2, 4), (i128, dwordx4, 4)
    store(memory: global, add(base: i64, index), value: T, #ALIGN) if is_aligned(ALIGN, BYTES) && known(index <u 1 << 32)
 => indexed_store_{W}(memory, index.lo, value, base, 0)
