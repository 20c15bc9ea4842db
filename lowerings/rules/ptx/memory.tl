// Loads and stores. There is no store to the constant space.
truelow 1

set readable = generic, windows
set writable = generic, global, shared, local

/// The constant goes outermost, where an address mode can take it. Before `add_of_constants` this would swap two
/// constants for ever.
combine offset_last on nvptx
    add(base: i64, sum @ add(index, #OFFSET)) prefer one_use(sum) => add(add(base, index), OFFSET)

// PTX needs the alignment of the whole access.
expand load_long_in_halves on nvptx for (T, HALF) in (i64, i32), (i128, i64)
    load[T](memory: flat, address: i64, #ALIGN) if is_power_of_two(ALIGN) && ALIGN <u T.bits /u 8
 => join(load[HALF](memory, address, ALIGN), load[HALF](memory, add(address, {HALF.bits /u 8}), ALIGN))

expand store_long_in_halves on nvptx
    store(memory: flat, address: i64, value: i64, 4)
 => store(store(memory, address, trunc[i32](value), 4), add(address, 4), trunc[i32](lshr(value, 32)), 4)

expand store_wide_in_halves on nvptx
    store(memory: flat, address: i64, value: i128, #ALIGN) if is_power_of_two(ALIGN) && ALIGN <u 16
 => store(store(memory, address, trunc[i64](value), ALIGN), add(address, 8), upper_half(value), ALIGN)

expand load_unaligned_float on nvptx for (T, BITS) in (bf16, i16), (f64, i64)
    load[T](memory: flat, address: i64, #ALIGN) if !is_aligned(ALIGN, T.bits /u 8)
 => bitcast(load[BITS](memory, address, ALIGN))

expand store_unaligned_float on nvptx for (T, BITS) in (bf16, i16), (f64, i64)
    store(memory: flat, address: i64, value: T, #ALIGN) if !is_aligned(ALIGN, T.bits /u 8)
 => store(memory, address, bitcast[BITS](value), ALIGN)

/// Neighbouring stores become one, up to 128 bits.
combine merge_vector_stores on nvptx for S in writable
    for (T, BOTH) in (i8, i16), (i16, i32), (f16, i32), (bf16, i32), (i32, i64), (f32, i64), (i64, i128), (f64, i128)
    store(first @ store(memory: flat, address @ nvptx.at_{S}(base, #AT), low: T, #ALIGN),
          nvptx.at_{S}(base, #NEXT), high: T, next_align)
        if NEXT == AT + T.bits /u 8 && is_aligned(ALIGN, BOTH.bits /u 8) prefer one_use(first)
 => store(memory, address, join[BOTH](low, high), ALIGN)
    try base = 64, AT = 16, NEXT = 16 + T.bits /u 8, ALIGN = 16, next_align = 1

fn is_reachable(offset, align, T) = fits_signed(offset, 32) && is_aligned(align, T.bits /u 8)

select ld on nvptx for S in readable
    for (LOAD, T, W) in (load, i8, u8), (load, i16, u16), (load, f16, b16), (load, bf16, b16), (load, i32, b32),
        (load, f32, b32), (load, i64, b64), (load, f64, b64), (load_lanes, i16, u16), (load_lanes, i32, b32)
    LOAD[T](memory: flat, nvptx.at_{S}(base, #OFFSET), #ALIGN) if is_reachable(OFFSET, ALIGN, T)
 => ptx.ld_{S}_{W}(memory, base, {OFFSET.lo})
    try base = 64, OFFSET = 16, ALIGN = 8

select ld_extending on nvptx for S in readable
    for (EXTEND, T, W) in (zext, i8, u8), (sext, i8, s8), (zext, i16, u16), (sext, i16, s16)
    EXTEND[i32](loaded @ load[T](memory: flat, nvptx.at_{S}(base, #OFFSET), #ALIGN))
        if is_reachable(OFFSET, ALIGN, T) prefer one_use(loaded)
 => ptx.ld_{S}_{W}(memory, base, {OFFSET.lo})
    try base = 64, OFFSET = 16, ALIGN = 2

// Lanes of 8 and 16 bits travel as whole words.
select ld_v2 on nvptx for S in readable
    for (LOAD, T, W) in (load_lanes, i64, b32), (load, i128, b64), (load_wide_lanes, i128, b64)
    LOAD[T](memory: flat, nvptx.at_{S}(base, #OFFSET), #ALIGN) if is_reachable(OFFSET, ALIGN, T)
 => let (low, high) = ptx.ld_{S}_v2_{W}(memory, base, {OFFSET.lo})
    pair(low, high)
    try base = 64, OFFSET = 16, ALIGN = 16

select ld_v4 on nvptx for S in readable
    load_lanes[i128](memory: flat, nvptx.at_{S}(base, #OFFSET), #ALIGN) if is_reachable(OFFSET, ALIGN, i128)
 => let (a, b, c, d) = ptx.ld_{S}_v4_b32(memory, base, {OFFSET.lo})
    pair(pair(a, b), pair(c, d))
    try base = 64, OFFSET = 16, ALIGN = 16

select st_v4 on nvptx for S in writable for T in i32, f32
    store(memory: flat, nvptx.at_{S}(base, #OFFSET), value @ join[i128](join[i64](a: T, b), high), #ALIGN)
        if is_reachable(OFFSET, ALIGN, i128)
 => ptx.st_{S}_v4_b32(memory, base, {OFFSET.lo}, value.lo.lo, value.lo.hi, value.hi.lo, value.hi.hi)
    try base = 64, OFFSET = 16, ALIGN = 16

select st_v2_words on nvptx for S in writable for T in i32, f32
    store(memory: flat, nvptx.at_{S}(base, #OFFSET), value @ join[i64](a: T, b), #ALIGN)
        if is_reachable(OFFSET, ALIGN, i64)
 => ptx.st_{S}_v2_b32(memory, base, {OFFSET.lo}, value.lo, value.hi)
    try base = 64, OFFSET = 16, ALIGN = 8

select st_v2_longs on nvptx for S in writable
    store(memory: flat, nvptx.at_{S}(base, #OFFSET), value: i128, #ALIGN) if is_reachable(OFFSET, ALIGN, i128)
 => ptx.st_{S}_v2_b64(memory, base, {OFFSET.lo}, value.lo, value.hi)
    try base = 64, OFFSET = 16, ALIGN = 16

select st on nvptx for S in writable
    for (T, W) in (i8, u8), (i16, u16), (f16, b16), (bf16, b16), (i32, b32), (f32, b32), (i64, b64), (f64, b64)
    store(memory: flat, nvptx.at_{S}(base, #OFFSET), value: T, #ALIGN) if is_reachable(OFFSET, ALIGN, T)
 => ptx.st_{S}_{W}(memory, base, {OFFSET.lo}, value)
    try base = 64, OFFSET = 16, ALIGN = 8
