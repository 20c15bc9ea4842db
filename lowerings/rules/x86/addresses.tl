// Loads, stores and sums whose address has a base, an index and a constant. The simpler shapes are in memory.tl.
truelow 1

select x86_load_at_scaled_index_and_offset on x86
    for (OP, T, MOVE) in (load, i8, movzbl_load), (load, i16, movzwl_load), (load, i32, movl_load),
        (load, i64, movq_load), (load, f32, vmovd_loadi32), (load, f64, vmovq_loadi64),
        (load_lanes, i128, vmovups_loadi128), (load_lanes, i256, vmovups_loadi256)
    OP[T](memory: flat, add(sum @ add(base: i64, shl(index, #SHIFT)), #OFFSET), align)
        if SHIFT <u 4 && fits_signed(OFFSET, 32) prefer one_use(sum)
 => part[T](MOVE(memory, base, index, {SHIFT[0..8]}, {OFFSET.lo}), 0)

select x86_load_at_index_and_offset on x86
    for (OP, T, MOVE) in (load, i8, movzbl_load), (load, i16, movzwl_load), (load, i32, movl_load),
        (load, i64, movq_load), (load, f32, vmovd_loadi32), (load, f64, vmovq_loadi64),
        (load_lanes, i128, vmovups_loadi128), (load_lanes, i256, vmovups_loadi256)
    OP[T](memory: flat, add(sum @ add(base: i64, index), #OFFSET), align) if fits_signed(OFFSET, 32) prefer one_use(sum)
 => part[T](MOVE(memory, base, index, 0, {OFFSET.lo}), 0)

select x86_store_at_scaled_index_and_offset on x86
    for (T, MOVE) in (i8, movb_store), (i16, movw_store), (i32, movl_store), (i64, movq_store), (f32, vmovd_storei32),
        (f64, vmovq_storei64), (i128, vmovups_storei128), (i256, vmovups_storei256)
    store(memory: flat, add(sum @ add(base: i64, shl(index, #SHIFT)), #OFFSET), value: T, align)
        if SHIFT <u 4 && fits_signed(OFFSET, 32) prefer one_use(sum)
 => MOVE(memory, base, index, {SHIFT[0..8]}, {OFFSET.lo}, value)

select x86_store_at_index_and_offset on x86
    for (T, MOVE) in (i8, movb_store), (i16, movw_store), (i32, movl_store), (i64, movq_store), (f32, vmovd_storei32),
        (f64, vmovq_storei64), (i128, vmovups_storei128), (i256, vmovups_storei256)
    store(memory: flat, add(sum @ add(base: i64, index), #OFFSET), value: T, align)
        if fits_signed(OFFSET, 32) prefer one_use(sum)
 => MOVE(memory, base, index, 0, {OFFSET.lo}, value)

// A sum with what was just loaded can load it itself, and may store its result there.
select x86_sum_with_memory on x86, !packed for (S, T) in (l, i32), (q, i64)
    add(loaded @ load[T](memory: flat, address: i64, align), b) prefer one_use(loaded) => add{S}(loaded, b)

select x86_scaled_sum_and_constant on x86, !packed
    add(sum @ add(base: i64, shl(index, #SHIFT)), #C) if SHIFT <u 4 && fits_signed(C, 32) prefer one_use(sum)
 => leaq(base, index, {SHIFT[0..8]}, {C.lo})

// `lea` keeps its sources and the flags.
select x86_sum_with_constant on x86, !packed
    add(a: i64, #C) if fits_signed(C, 32) => leaq(a, 0, 0, {C.lo})

select x86_word_sum_with_constant on x86, !packed
    add(a: i32, #C) => leal(widen(a), 0, 0, C)

select x86_scaled_word_sum on x86, !packed
    add(a: i32, scaled @ shl(b, #SHIFT)) if SHIFT <u 4 prefer one_use(scaled) => leal(widen(a), widen(b), {SHIFT[0..8]}, 0)

select x86_small_multiple on x86, !packed for (FACTOR, SHIFT) in (3, 1), (5, 2), (9, 3)
    mul(a: i64, FACTOR) => leaq(a, a, SHIFT, 0)
