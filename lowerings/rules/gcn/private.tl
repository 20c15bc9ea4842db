// Private memory. An offset is folded only where the base is known not to be negative.
truelow 1

select private_load_at_offset on gcn
    for (LOAD, T, W, BYTES) in (load, i8, ubyte, 1), (load, i16, ushort, 2), (load, f16, ushort, 2),
                               (load, i32, dword, 4), (load, f32, dword, 4), (load_lanes, i16, ushort, 2),
                               (load_lanes, i32, dword, 4)
    LOAD[T](memory: private, add(base: i32, #OFFSET), #ALIGN)
        if is_aligned(ALIGN, BYTES) && OFFSET <u 4096 && known(base >=s 0)
 => scratch_load_{W}(memory, base, OFFSET)

select load_byte_or_short on gcn
    for (LOAD, T, W, BYTES) in (load, i8, ubyte, 1), (load, i16, ushort, 2), (load, f16, ushort, 2),
                               (load_lanes, i16, ushort, 2)
    LOAD[T](memory: private, base: i32, #ALIGN) if is_aligned(ALIGN, BYTES)
 => scratch_load_{W}(memory, base, 0)

select load_dword on gcn
    for (LOAD, T) in (load, i32), (load, f32), (load_lanes, i32)
    LOAD[T](memory: private, base: i32, #ALIGN) if is_aligned(ALIGN, 4)
 => scratch_load_dword(memory, base, 0)

select private_extending_load_at_offset on gcn
    for (EXTEND, T, W, BYTES) in (zext, i8, ubyte, 1), (sext, i8, sbyte, 1), (zext, i16, ushort, 2),
                                 (sext, i16, sshort, 2)
    EXTEND[i32](loaded @ load[T](memory: private, add(base: i32, #OFFSET), #ALIGN))
        if is_aligned(ALIGN, BYTES) && OFFSET <u 4096 && known(base >=s 0) prefer one_use(loaded)
 => scratch_load_{W}(memory, base, OFFSET)

select private_extending_load on gcn
    for (EXTEND, T, W, BYTES) in (zext, i8, ubyte, 1), (sext, i8, sbyte, 1), (zext, i16, ushort, 2),
                                 (sext, i16, sshort, 2)
    EXTEND[i32](loaded @ load[T](memory: private, base: i32, #ALIGN))
        if is_aligned(ALIGN, BYTES) prefer one_use(loaded)
 => scratch_load_{W}(memory, base, 0)

select private_store_at_offset on gcn
    for (T, W, BYTES) in (i8, byte, 1), (i16, short, 2), (f16, short, 2), (i32, dword, 4), (f32, dword, 4)
    store(memory: private, add(base: i32, #OFFSET), value: T, #ALIGN)
        if is_aligned(ALIGN, BYTES) && OFFSET <u 4096 && known(base >=s 0)
 => scratch_store_{W}(memory, value, base, OFFSET)

select store_byte_or_short on gcn for (T, W, BYTES) in (i8, byte, 1), (i16, short, 2), (f16, short, 2)
    store(memory: private, base: i32, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => scratch_store_{W}(memory, value, base, 0)

select store_dword on gcn for T in i32, f32
    store(memory: private, base: i32, value: T, #ALIGN) if is_aligned(ALIGN, 4)
 => scratch_store_dword(memory, value, base, 0)
