// Local memory. On SI an offset is folded only where the base is known not to be negative.
truelow 1

// Before GFX9, M0 is set to no bound.
select local_load_at_offset on gcn
    for (G, ANY_BASE) in (si, false), (ci, true)
    for (LOAD, T, W, BYTES) in (load, i8, u8, 1), (load, i16, u16, 2), (load, f16, u16, 2), (load, i32, b32, 4),
                               (load, f32, b32, 4), (load, i64, b64, 8), (load, f64, b64, 8),
                               (load_lanes, i16, u16, 2), (load_lanes, i32, b32, 4), (load_lanes, i64, b64, 8)
    LOAD[T](memory: local, add(base: i32, #OFFSET), #ALIGN)
        if is_aligned(ALIGN, BYTES) && OFFSET <u 0x1_0000 && known(ANY_BASE || base >=s 0)
 => ds_read_{W}_{G}(memory, base, OFFSET, -1)

select local_load on gcn
    for (G, ANY_BASE) in (si, false), (ci, true)
    for (LOAD, T, W, BYTES) in (load, i8, u8, 1), (load, i16, u16, 2), (load, f16, u16, 2), (load, i32, b32, 4),
                               (load, f32, b32, 4), (load, i64, b64, 8), (load, f64, b64, 8),
                               (load_lanes, i16, u16, 2), (load_lanes, i32, b32, 4), (load_lanes, i64, b64, 8)
    LOAD[T](memory: local, base: i32, #ALIGN) if is_aligned(ALIGN, BYTES)
 => ds_read_{W}_{G}(memory, base, 0, -1)

select local_extending_load_at_offset on gcn
    for (G, ANY_BASE) in (si, false), (ci, true)
    for (EXTEND, T, W, BYTES) in (zext, i8, u8, 1), (sext, i8, i8, 1), (zext, i16, u16, 2), (sext, i16, i16, 2)
    EXTEND[i32](loaded @ load[T](memory: local, add(base: i32, #OFFSET), #ALIGN))
        if is_aligned(ALIGN, BYTES) && OFFSET <u 0x1_0000 && known(ANY_BASE || base >=s 0) prefer one_use(loaded)
 => ds_read_{W}_{G}(memory, base, OFFSET, -1)

select local_extending_load on gcn
    for (G, ANY_BASE) in (si, false), (ci, true)
    for (EXTEND, T, W, BYTES) in (zext, i8, u8, 1), (sext, i8, i8, 1), (zext, i16, u16, 2), (sext, i16, i16, 2)
    EXTEND[i32](loaded @ load[T](memory: local, base: i32, #ALIGN)) if is_aligned(ALIGN, BYTES) prefer one_use(loaded)
 => ds_read_{W}_{G}(memory, base, 0, -1)

select local_store_at_offset on gcn
    for (G, ANY_BASE) in (si, false), (ci, true)
    for (T, W, BYTES) in (i8, b8, 1), (i16, b16, 2), (f16, b16, 2), (i32, b32, 4), (f32, b32, 4), (i64, b64, 8),
                         (f64, b64, 8)
    store(memory: local, add(base: i32, #OFFSET), value: T, #ALIGN)
        if is_aligned(ALIGN, BYTES) && OFFSET <u 0x1_0000 && known(ANY_BASE || base >=s 0)
 => ds_write_{W}_{G}(memory, base, value, OFFSET, -1)

select local_store on gcn
    for (G, ANY_BASE) in (si, false), (ci, true)
    for (T, W, BYTES) in (i8, b8, 1), (i16, b16, 2), (f16, b16, 2), (i32, b32, 4), (f32, b32, 4), (i64, b64, 8),
                         (f64, b64, 8)
    store(memory: local, base: i32, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => ds_write_{W}_{G}(memory, base, value, 0, -1)

// 64 bits with the alignment of a dword take two addresses.
select local_load_pair_at_offset on gcn for (G, ANY_BASE) in (si, false), (ci, true)
    for (LOAD, T) in (load, i64), (load, f64), (load_lanes, i64)
    LOAD[T](memory: local, add(base: i32, #OFFSET), #ALIGN)
        if is_aligned(ALIGN, 4) && OFFSET & 3 == 0 && OFFSET <u 1020 && known(ANY_BASE || base >=s 0)
 => ds_read2_b32_{G}(memory, base, {OFFSET >>u 2}, {(OFFSET >>u 2) + 1}, -1)

select local_load_pair on gcn for (G, ANY_BASE) in (si, false), (ci, true)
    for (LOAD, T) in (load, i64), (load, f64), (load_lanes, i64)
    LOAD[T](memory: local, base: i32, #ALIGN) if is_aligned(ALIGN, 4) && known(ANY_BASE || base >=s 0)
 => ds_read2_b32_{G}(memory, base, 0, 1, -1)

select local_store_pair_at_offset on gcn for (G, ANY_BASE) in (si, false), (ci, true) for T in i64, f64
    store(memory: local, add(base: i32, #OFFSET), value: T, #ALIGN)
        if is_aligned(ALIGN, 4) && OFFSET & 3 == 0 && OFFSET <u 1020 && known(ANY_BASE || base >=s 0)
 => ds_write2_b32_{G}(memory, base, value.lo, value.hi, {OFFSET >>u 2}, {(OFFSET >>u 2) + 1}, -1)
    try base = 64, OFFSET = 4, ALIGN = 4

select local_store_pair on gcn for (G, ANY_BASE) in (si, false), (ci, true) for T in i64, f64
    store(memory: local, base: i32, value: T, #ALIGN) if is_aligned(ALIGN, 4) && known(ANY_BASE || base >=s 0)
 => ds_write2_b32_{G}(memory, base, value.lo, value.hi, 0, 1, -1)

/// On SI the two-address forms need a base that is known not to be negative. Without one, each dword goes alone.
select local_load_dwords on si
    for (LOAD, T) in (load, i64), (load, f64), (load_lanes, i64)
    LOAD[T](memory: local, base: i32, #ALIGN) if is_aligned(ALIGN, 4)
 => pair(ds_read_b32_si(memory, base, 0, -1), ds_read_b32_si(memory, v_add_co(4, base), 0, -1))

select local_store_dwords on si for T in i64, f64
    store(memory: local, base: i32, value: T, #ALIGN) if is_aligned(ALIGN, 4)
 => ds_write_b32_si(ds_write_b32_si(memory, base, value.lo, 0, -1), v_add_co(4, base), value.hi, 0, -1)

select gfx9_local_load_at_offset on gfx9
    for (LOAD, T, W, BYTES) in (load, i8, u8, 1), (load, i16, u16, 2), (load, f16, u16, 2), (load, i32, b32, 4),
                               (load, f32, b32, 4), (load, i64, b64, 8), (load, f64, b64, 8),
                               (load_lanes, i16, u16, 2), (load_lanes, i32, b32, 4), (load_lanes, i64, b64, 8)
    LOAD[T](memory: local, add(base: i32, #OFFSET), #ALIGN) if is_aligned(ALIGN, BYTES) && OFFSET <u 0x1_0000
 => ds_read_{W}_gfx9(memory, base, OFFSET)

select gfx9_local_load on gfx9
    for (LOAD, T, W, BYTES) in (load, i8, u8, 1), (load, i16, u16, 2), (load, f16, u16, 2), (load, i32, b32, 4),
                               (load, f32, b32, 4), (load, i64, b64, 8), (load, f64, b64, 8),
                               (load_lanes, i16, u16, 2), (load_lanes, i32, b32, 4), (load_lanes, i64, b64, 8)
    LOAD[T](memory: local, base: i32, #ALIGN) if is_aligned(ALIGN, BYTES)
 => ds_read_{W}_gfx9(memory, base, 0)

select gfx9_local_extending_load_at_offset on gfx9
    for (EXTEND, T, W, BYTES) in (zext, i8, u8, 1), (sext, i8, i8, 1), (zext, i16, u16, 2), (sext, i16, i16, 2)
    EXTEND[i32](loaded @ load[T](memory: local, add(base: i32, #OFFSET), #ALIGN))
        if is_aligned(ALIGN, BYTES) && OFFSET <u 0x1_0000 prefer one_use(loaded)
 => ds_read_{W}_gfx9(memory, base, OFFSET)

select gfx9_local_extending_load on gfx9
    for (EXTEND, T, W, BYTES) in (zext, i8, u8, 1), (sext, i8, i8, 1), (zext, i16, u16, 2), (sext, i16, i16, 2)
    EXTEND[i32](loaded @ load[T](memory: local, base: i32, #ALIGN)) if is_aligned(ALIGN, BYTES) prefer one_use(loaded)
 => ds_read_{W}_gfx9(memory, base, 0)

select gfx9_local_store_at_offset on gfx9
    for (T, W, BYTES) in (i8, b8, 1), (i16, b16, 2), (f16, b16, 2), (i32, b32, 4), (f32, b32, 4), (i64, b64, 8),
                         (f64, b64, 8)
    store(memory: local, add(base: i32, #OFFSET), value: T, #ALIGN) if is_aligned(ALIGN, BYTES) && OFFSET <u 0x1_0000
 => ds_write_{W}_gfx9(memory, base, value, OFFSET)

select gfx9_local_store on gfx9
    for (T, W, BYTES) in (i8, b8, 1), (i16, b16, 2), (f16, b16, 2), (i32, b32, 4), (f32, b32, 4), (i64, b64, 8),
                         (f64, b64, 8)
    store(memory: local, base: i32, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => ds_write_{W}_gfx9(memory, base, value, 0)

select gfx9_local_load_pair_at_offset on gfx9
    for (LOAD, T) in (load, i64), (load, f64), (load_lanes, i64)
    LOAD[T](memory: local, add(base: i32, #OFFSET), #ALIGN)
        if is_aligned(ALIGN, 4) && OFFSET & 3 == 0 && OFFSET <u 1020
 => ds_read2_b32_gfx9(memory, base, {OFFSET >>u 2}, {(OFFSET >>u 2) + 1})

select gfx9_local_load_pair on gfx9
    for (LOAD, T) in (load, i64), (load, f64), (load_lanes, i64)
    LOAD[T](memory: local, base: i32, #ALIGN) if is_aligned(ALIGN, 4)
 => ds_read2_b32_gfx9(memory, base, 0, 1)

select gfx9_local_store_pair_at_offset on gfx9 for T in i64, f64
    store(memory: local, add(base: i32, #OFFSET), value: T, #ALIGN)
        if is_aligned(ALIGN, 4) && OFFSET & 3 == 0 && OFFSET <u 1020
 => ds_write2_b32_gfx9(memory, base, value.lo, value.hi, {OFFSET >>u 2}, {(OFFSET >>u 2) + 1})
    try base = 64, OFFSET = 4, ALIGN = 4

select gfx9_local_store_pair on gfx9 for T in i64, f64
    store(memory: local, base: i32, value: T, #ALIGN) if is_aligned(ALIGN, 4)
 => ds_write2_b32_gfx9(memory, base, value.lo, value.hi, 0, 1)
