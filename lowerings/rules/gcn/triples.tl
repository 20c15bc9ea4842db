// Loads and stores of 96 bits in global memory, which are made of narrower ones.
truelow 1

select lower_words_of_three on gfx9
    trunc[i64](a: i96) => a.lo

select lowest_word_of_three on gfx9 for T in i8, i16, i32
    trunc[T](a: i96) => a.lo.lo

select third_word on gfx9
    third_word(a) => a.hi

select triple_load_at_offset on gfx9
    load_lanes[i96](memory: global, add(base: i64, #OFFSET), #ALIGN) if is_aligned(ALIGN, 4) && fits_signed(OFFSET, 12)
 => gfx9_load_dwordx3_global(memory, base, {OFFSET.lo})

select triple_load on gfx9
    load_lanes[i96](memory: global, base: i64, #ALIGN) if is_aligned(ALIGN, 4) => gfx9_load_dwordx3_global(memory, base, 0)

// These come after all merging, so a fourth word has had its chance.
select triple_store on gfx9 for T in i32, f32
    store(first @ store(memory: global, address: i64, low: i64, #ALIGN), add(address, 8), high: T, next_align)
        if is_aligned(ALIGN, 4) prefer one_use(first)
 => gfx9_store_dwordx3_global(memory, address, pair(low, high), 0)

select triple_store_at_offset on gfx9 for T in i32, f32
    store(first @ store(memory: global, add(base: i64, #AT), low: i64, #ALIGN), add(base, #NEXT), high: T, next_align)
        if NEXT == AT + 8 && is_aligned(ALIGN, 4) && fits_signed(AT, 12) prefer one_use(first)
 => gfx9_store_dwordx3_global(memory, base, pair(low, high), {AT.lo})
    try base = 64, AT = 16, NEXT = 24, ALIGN = 4, next_align = 1
