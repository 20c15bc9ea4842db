// Accesses that are split because they are too wide or misaligned, and stores of neighbouring lanes that are merged.
// WIDE is the alignment at which an address space can move 64 bits at once. No alignment meets a 0.
truelow 1

fn needs_split(align, T, wide) = !is_aligned(align, if T.bits == 64 then wide else T.bits /u 8)

/// The upper half has only the alignment that its offset leaves.
expand load_in_halves on !x86
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4),
                        (constant, i64, 4)
    for (T, HALF) in (i16, i8), (i32, i16), (i64, i32)
    load[T](memory: M, address: P, #ALIGN) if is_power_of_two(ALIGN) && needs_split(ALIGN, T, WIDE)
 => let align = {if ALIGN <u HALF.bits /u 8 then ALIGN else HALF.bits /u 8}
    join(load[HALF](memory, address, align), load[HALF](memory, add(address, {HALF.bits /u 8}), align))

expand store_in_halves on !x86
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4)
    for (T, HALF) in (i16, i8), (i32, i16), (i64, i32)
    store(memory: M, address: P, value: T, #ALIGN) if is_power_of_two(ALIGN) && needs_split(ALIGN, T, WIDE)
 => let align = {if ALIGN <u HALF.bits /u 8 then ALIGN else HALF.bits /u 8}
    let lower = store(memory, address, trunc[HALF](value), align)
    store(lower, add(address, {HALF.bits /u 8}), trunc[HALF](lshr(value, {HALF.bits})), align)

expand load_float_as_integer on !x86
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4),
                        (constant, i64, 4)
    for (T, BITS) in (f16, i16), (f32, i32), (f64, i64)
    load[T](memory: M, address: P, #ALIGN) if needs_split(ALIGN, T, WIDE) => bitcast(load[BITS](memory, address, ALIGN))

expand store_float_as_integer on !x86
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4)
    for (T, BITS) in (f16, i16), (f32, i32), (f64, i64)
    store(memory: M, address: P, value: T, #ALIGN) if needs_split(ALIGN, T, WIDE)
 => store(memory, address, bitcast[BITS](value), ALIGN)

expand load_three_bytes
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4),
                        (constant, i64, 4)
    load[i24](memory: M, address: P, #ALIGN)
 => or(zext(load[i16](memory, address, ALIGN)), shl(zext(load[i8](memory, add(address, 2), 1)), 16))

expand store_three_bytes
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4)
    store(memory: M, address: P, value: i24, #ALIGN)
 => store(store(memory, address, trunc[i16](value), ALIGN), add(address, 2), trunc[i8](lshr(value, 16)), 1)

// A load between the two stores would need the memory that is merged away.
combine merge_stores on !x86
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4)
    for (T, BOTH) in (i8, i16), (i16, i32), (f16, i32)
    store(first @ store(memory: M, address: P, low: T, #ALIGN), add(address, {T.bits /u 8}), high: T, next_align)
        if !needs_split(ALIGN, BOTH, WIDE) prefer one_use(first)
 => store(memory, address, join[BOTH](low, high), ALIGN)

combine merge_stores_at_offset on !x86
    for (M, P, WIDE) in (private, i32, 0), (global32, i32, 0), (local, i32, 4), (global, i64, 4), (flat, i64, 4)
    for (T, BOTH) in (i8, i16), (i16, i32), (f16, i32)
    store(first @ store(memory: M, address @ add(base: P, #AT), low: T, #ALIGN), add(base, #NEXT), high: T, next_align)
        if NEXT == AT + T.bits /u 8 && !needs_split(ALIGN, BOTH, WIDE) prefer one_use(first)
 => store(memory, address, join[BOTH](low, high), ALIGN)
    try base = 64, AT = 8, NEXT = 8 + T.bits /u 8, ALIGN = 4, next_align = 1

combine merge_dword_stores on gcn for (M, P) in (local, i32), (global, i64), (flat, i64) for T in i32, f32
    store(first @ store(memory: M, address: P, low: T, #ALIGN), add(address, 4), high: T, next_align)
        if is_aligned(ALIGN, 4) prefer one_use(first)
 => store(memory, address, join[i64](low, high), ALIGN)

combine merge_dword_stores_at_offset on gcn for (M, P) in (local, i32), (global, i64), (flat, i64) for T in i32, f32
    store(first @ store(memory: M, address @ add(base: P, #AT), low: T, #ALIGN), add(base, #NEXT), high: T, next_align)
        if NEXT == AT + 4 && is_aligned(ALIGN, 4) prefer one_use(first)
 => store(memory, address, join[i64](low, high), ALIGN)
    try base = 64, AT = 8, NEXT = 12, ALIGN = 4, next_align = 1
