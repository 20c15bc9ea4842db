// Loads and stores of 128 bits, which are made of narrower ones.
truelow 1

select lower_words on gcn
    trunc[i64](a: i128) => a.lo

select upper_words on gcn
    upper_half(a) => a.hi

select wide_load_at_offset on THESE, !OTHERS
    for (THESE, OTHERS, BITS) in (gfx9, gfx10, 13), (gfx10, gfx11, 12), (gfx11, si, 13) for M in global, constant
    load_lanes[i128](memory: M, add(base: i64, #OFFSET), #ALIGN) if is_aligned(ALIGN, 4) && fits_signed(OFFSET, BITS)
 => gfx9_load_dwordx4_{M}(memory, base, {OFFSET.lo})

select wide_load on gfx9 for M in global, constant
    load_lanes[i128](memory: M, base: i64, #ALIGN) if is_aligned(ALIGN, 4) => gfx9_load_dwordx4_{M}(memory, base, 0)

select wide_local_load_at_offset on gfx9
    load_lanes[i128](memory: local, add(base: i32, #OFFSET), #ALIGN) if is_aligned(ALIGN, 16) && OFFSET <u 0x1_0000
 => ds_read_b128_gfx9(memory, base, OFFSET)

select wide_local_load on gfx9
    load_lanes[i128](memory: local, base: i32, #ALIGN) if is_aligned(ALIGN, 16) => ds_read_b128_gfx9(memory, base, 0)

// A load between the two stores would need the memory that is merged away.
combine merge_long_stores on gfx9 for (M, P, BYTES) in (local, i32, 16), (global, i64, 4) for T in i64, f64
    store(first @ store(memory: M, address: P, low: T, #ALIGN), add(address, 8), high: T, next_align)
        if is_aligned(ALIGN, BYTES) prefer one_use(first)
 => store(memory, address, join[i128](low, high), ALIGN)

combine merge_long_stores_at_offset on gfx9 for (M, P, BYTES) in (local, i32, 16), (global, i64, 4) for T in i64, f64
    store(first @ store(memory: M, address @ add(base: P, #AT), low: T, #ALIGN), add(base, #NEXT), high: T, next_align)
        if NEXT == AT + 8 && is_aligned(ALIGN, BYTES) prefer one_use(first)
 => store(memory, address, join[i128](low, high), ALIGN)
    try base = 64, AT = 16, NEXT = 24, ALIGN = 16, next_align = 1

select join_pairs on gfx9 for T in i64, f64
    join[i128](low: T, high) => pair(low, high)

select wide_store_at_offset on THESE, !OTHERS
    for (THESE, OTHERS, BITS) in (gfx9, gfx10, 13), (gfx10, gfx11, 12), (gfx11, si, 13)
    store(memory: global, add(base: i64, #OFFSET), value: i128, #ALIGN) if is_aligned(ALIGN, 4) && fits_signed(OFFSET, BITS)
 => gfx9_store_dwordx4_global(memory, base, value, {OFFSET.lo})

select wide_store on gfx9
    store(memory: global, base: i64, value: i128, #ALIGN) if is_aligned(ALIGN, 4)
 => gfx9_store_dwordx4_global(memory, base, value, 0)

select wide_local_store_at_offset on gfx9
    store(memory: local, add(base: i32, #OFFSET), value: i128, #ALIGN) if is_aligned(ALIGN, 16) && OFFSET <u 0x1_0000
 => ds_write_b128_gfx9(memory, base, value, OFFSET)

select wide_local_store on gfx9
    store(memory: local, base: i32, value: i128, #ALIGN) if is_aligned(ALIGN, 16) => ds_write_b128_gfx9(memory, base, value, 0)
