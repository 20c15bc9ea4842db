// Loads and stores, of any alignment. An address is a base, with a constant or an index.
truelow 1

select x86_load_at_offset on x86
    for (OP, T, MOVE) in (load, i8, movzbl_load), (load, i16, movzwl_load), (load, f16, movzwl_load),
        (load, i32, movl_load), (load, i64, movq_load), (load, f32, vmovd_loadi32), (load, f64, vmovq_loadi64),
        (load_lanes, i32, vmovd_loadi32), (load_lanes, i64, vmovq_loadi64), (load_lanes, i128, vmovups_loadi128),
        (load_lanes, i256, vmovups_loadi256), (load_lanes, i512, vmovups_loadi512)
    OP[T](memory: flat, add(base: i64, #OFFSET), align) if fits_signed(OFFSET, 32)
 => part[T](MOVE(memory, base, 0, 0, {OFFSET.lo}), 0)

select x86_load_at_index on x86
    for (OP, T, MOVE) in (load, i8, movzbl_load), (load, i16, movzwl_load), (load, i32, movl_load),
        (load, i64, movq_load), (load, f32, vmovd_loadi32), (load, f64, vmovq_loadi64),
        (load_lanes, i128, vmovups_loadi128), (load_lanes, i256, vmovups_loadi256)
    OP[T](memory: flat, add(base: i64, shl(index, #SHIFT)), align) if SHIFT <u 4
 => part[T](MOVE(memory, base, index, {SHIFT[0..8]}, 0), 0)

select x86_load_at_sum on x86
    for (OP, T, MOVE) in (load, i8, movzbl_load), (load, i16, movzwl_load), (load, i32, movl_load),
        (load, i64, movq_load), (load, f32, vmovd_loadi32), (load, f64, vmovq_loadi64),
        (load_lanes, i64, vmovq_loadi64), (load_lanes, i128, vmovups_loadi128), (load_lanes, i256, vmovups_loadi256)
    OP[T](memory: flat, sum @ add(base: i64, index), align) prefer one_use(sum)
 => part[T](MOVE(memory, base, index, 0, 0), 0)

select x86_load on x86
    for (OP, T, MOVE) in (load, i8, movzbl_load), (load, i16, movzwl_load), (load, f16, movzwl_load),
        (load, bf16, movzwl_load), (load, i32, movl_load), (load, i64, movq_load), (load, f32, vmovd_loadi32),
        (load, f64, vmovq_loadi64), (load, i128, vmovups_loadi128), (load_lanes, i16, movzwl_load),
        (load_lanes, i32, vmovd_loadi32), (load_lanes, i64, vmovq_loadi64), (load_lanes, i128, vmovups_loadi128),
        (load_lanes, i256, vmovups_loadi256), (load_lanes, i512, vmovups_loadi512)
    OP[T](memory: flat, address: i64, align) => part[T](MOVE(memory, address, 0, 0, 0), 0)

select x86_store_at_offset on x86
    for (T, MOVE) in (i8, movb_store), (i16, movw_store), (f16, movw_store), (i32, movl_store), (i64, movq_store),
        (f32, vmovd_storei32), (f64, vmovq_storei64), (i128, vmovups_storei128), (i256, vmovups_storei256),
        (i512, vmovups_storei512)
    store(memory: flat, add(base: i64, #OFFSET), value: T, align) if fits_signed(OFFSET, 32)
 => MOVE(memory, base, 0, 0, {OFFSET.lo}, value)

select x86_store_at_index on x86
    for (T, MOVE) in (i8, movb_store), (i16, movw_store), (i32, movl_store), (i64, movq_store), (f32, vmovd_storei32),
        (f64, vmovq_storei64), (i128, vmovups_storei128), (i256, vmovups_storei256)
    store(memory: flat, add(base: i64, shl(index, #SHIFT)), value: T, align) if SHIFT <u 4
 => MOVE(memory, base, index, {SHIFT[0..8]}, 0, value)

select x86_store_at_sum on x86
    for (T, MOVE) in (i8, movb_store), (i16, movw_store), (i32, movl_store), (i64, movq_store), (f32, vmovd_storei32),
        (f64, vmovq_storei64), (i128, vmovups_storei128), (i256, vmovups_storei256)
    store(memory: flat, sum @ add(base: i64, index), value: T, align) prefer one_use(sum)
 => MOVE(memory, base, index, 0, 0, value)

select x86_store on x86
    for (T, MOVE) in (i8, movb_store), (i16, movw_store), (f16, movw_store), (bf16, movw_store), (i32, movl_store),
        (i64, movq_store), (f32, vmovd_storei32), (f64, vmovq_storei64), (i128, vmovups_storei128),
        (i256, vmovups_storei256), (i512, vmovups_storei512)
    store(memory: flat, address: i64, value: T, align) => MOVE(memory, address, 0, 0, 0, value)
