// Global, constant and flat memory, in the vector unit.
truelow 1

// SI has only buffer instructions, with a descriptor of all memory.
select addr64_load_at_offset on si
    for M in global, constant
    for (LOAD, T, W, BYTES) in (load, i8, ubyte, 1), (load, i16, ushort, 2), (load, f16, ushort, 2),
                               (load, i32, dword, 4), (load, f32, dword, 4), (load, i64, dwordx2, 4),
                               (load, f64, dwordx2, 4), (load_lanes, i16, ushort, 2), (load_lanes, i32, dword, 4),
                               (load_lanes, i64, dwordx2, 4)
    LOAD[T](memory: M, add(base: i64, #OFFSET), #ALIGN) if is_aligned(ALIGN, BYTES) && OFFSET <u 4096
 => addr64_load_{W}_{M}(memory, base, {whole_memory()}, {OFFSET.lo})

select addr64_load on si
    for M in global, constant
    for (LOAD, T, W, BYTES) in (load, i8, ubyte, 1), (load, i16, ushort, 2), (load, f16, ushort, 2),
                               (load, i32, dword, 4), (load, f32, dword, 4), (load, i64, dwordx2, 4),
                               (load, f64, dwordx2, 4), (load_lanes, i16, ushort, 2), (load_lanes, i32, dword, 4),
                               (load_lanes, i64, dwordx2, 4)
    LOAD[T](memory: M, base: i64, #ALIGN) if is_aligned(ALIGN, BYTES)
 => addr64_load_{W}_{M}(memory, base, {whole_memory()}, 0)

select addr64_extending_load_at_offset on si
    for M in global, constant
    for (EXTEND, T, W, BYTES) in (zext, i8, ubyte, 1), (sext, i8, sbyte, 1), (zext, i16, ushort, 2),
                                 (sext, i16, sshort, 2)
    EXTEND[i32](loaded @ load[T](memory: M, add(base: i64, #OFFSET), #ALIGN))
        if is_aligned(ALIGN, BYTES) && OFFSET <u 4096 prefer one_use(loaded)
 => addr64_load_{W}_{M}(memory, base, {whole_memory()}, {OFFSET.lo})

select addr64_extending_load on si
    for M in global, constant
    for (EXTEND, T, W, BYTES) in (zext, i8, ubyte, 1), (sext, i8, sbyte, 1), (zext, i16, ushort, 2),
                                 (sext, i16, sshort, 2)
    EXTEND[i32](loaded @ load[T](memory: M, base: i64, #ALIGN)) if is_aligned(ALIGN, BYTES) prefer one_use(loaded)
 => addr64_load_{W}_{M}(memory, base, {whole_memory()}, 0)

select addr64_store_at_offset on si
    for M in global
    for (T, W, BYTES) in (i8, byte, 1), (i16, short, 2), (f16, short, 2), (i32, dword, 4), (f32, dword, 4),
                         (i64, dwordx2, 4), (f64, dwordx2, 4)
    store(memory: M, add(base: i64, #OFFSET), value: T, #ALIGN) if is_aligned(ALIGN, BYTES) && OFFSET <u 4096
 => addr64_store_{W}(memory, value, base, {whole_memory()}, {OFFSET.lo})

select addr64_store on si
    for M in global
    for (T, W, BYTES) in (i8, byte, 1), (i16, short, 2), (f16, short, 2), (i32, dword, 4), (f32, dword, 4),
                         (i64, dwordx2, 4), (f64, dwordx2, 4)
    store(memory: M, base: i64, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => addr64_store_{W}(memory, value, base, {whole_memory()}, 0)

// CI and VI use FLAT, which has no offset.
select flat_load on gcn
    for M in global, constant, flat
    for (LOAD, T, W, BYTES) in (load, i8, ubyte, 1), (load, i16, ushort, 2), (load, f16, ushort, 2),
                               (load, i32, dword, 4), (load, f32, dword, 4), (load, i64, dwordx2, 4),
                               (load, f64, dwordx2, 4), (load_lanes, i16, ushort, 2), (load_lanes, i32, dword, 4),
                               (load_lanes, i64, dwordx2, 4)
    LOAD[T](memory: M, base: i64, #ALIGN) if is_aligned(ALIGN, BYTES)
 => flat_load_{W}_{M}(memory, base)

select flat_extending_load on gcn
    for M in global, constant, flat
    for (EXTEND, T, W, BYTES) in (zext, i8, ubyte, 1), (sext, i8, sbyte, 1), (zext, i16, ushort, 2),
                                 (sext, i16, sshort, 2)
    EXTEND[i32](loaded @ load[T](memory: M, base: i64, #ALIGN)) if is_aligned(ALIGN, BYTES) prefer one_use(loaded)
 => flat_load_{W}_{M}(memory, base)

select flat_store on gcn
    for M in global, flat
    for (T, W, BYTES) in (i8, byte, 1), (i16, short, 2), (f16, short, 2), (i32, dword, 4), (f32, dword, 4),
                         (i64, dwordx2, 4), (f64, dwordx2, 4)
    store(memory: M, base: i64, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => flat_store_{W}_{M}(memory, base, value)

// GFX9's forms for global memory have a signed offset, which is a bit shorter on GFX10.
select gfx9_load_at_offset on THESE, !OTHERS
    for (THESE, OTHERS, BITS) in (gfx9, gfx10, 13), (gfx10, gfx11, 12), (gfx11, si, 13)
    for M in global, constant
    for (LOAD, T, W, BYTES) in (load, i8, ubyte, 1), (load, i16, ushort, 2), (load, f16, ushort, 2),
                               (load, i32, dword, 4), (load, f32, dword, 4), (load, i64, dwordx2, 4),
                               (load, f64, dwordx2, 4), (load_lanes, i16, ushort, 2), (load_lanes, i32, dword, 4),
                               (load_lanes, i64, dwordx2, 4)
    LOAD[T](memory: M, add(base: i64, #OFFSET), #ALIGN) if is_aligned(ALIGN, BYTES) && fits_signed(OFFSET, BITS)
 => gfx9_load_{W}_{M}(memory, base, {OFFSET.lo})

select gfx9_load on gfx9
    for M in global, constant, flat
    for (LOAD, T, W, BYTES) in (load, i8, ubyte, 1), (load, i16, ushort, 2), (load, f16, ushort, 2),
                               (load, i32, dword, 4), (load, f32, dword, 4), (load, i64, dwordx2, 4),
                               (load, f64, dwordx2, 4), (load_lanes, i16, ushort, 2), (load_lanes, i32, dword, 4),
                               (load_lanes, i64, dwordx2, 4)
    LOAD[T](memory: M, base: i64, #ALIGN) if is_aligned(ALIGN, BYTES)
 => gfx9_load_{W}_{M}(memory, base, 0)

select gfx9_extending_load_at_offset on THESE, !OTHERS
    for (THESE, OTHERS, BITS) in (gfx9, gfx10, 13), (gfx10, gfx11, 12), (gfx11, si, 13)
    for M in global, constant
    for (EXTEND, T, W, BYTES) in (zext, i8, ubyte, 1), (sext, i8, sbyte, 1), (zext, i16, ushort, 2),
                                 (sext, i16, sshort, 2)
    EXTEND[i32](loaded @ load[T](memory: M, add(base: i64, #OFFSET), #ALIGN))
        if is_aligned(ALIGN, BYTES) && fits_signed(OFFSET, BITS) prefer one_use(loaded)
 => gfx9_load_{W}_{M}(memory, base, {OFFSET.lo})

select gfx9_extending_load on gfx9
    for M in global, constant, flat
    for (EXTEND, T, W, BYTES) in (zext, i8, ubyte, 1), (sext, i8, sbyte, 1), (zext, i16, ushort, 2),
                                 (sext, i16, sshort, 2)
    EXTEND[i32](loaded @ load[T](memory: M, base: i64, #ALIGN)) if is_aligned(ALIGN, BYTES) prefer one_use(loaded)
 => gfx9_load_{W}_{M}(memory, base, 0)

select gfx9_store_at_offset on THESE, !OTHERS
    for (THESE, OTHERS, BITS) in (gfx9, gfx10, 13), (gfx10, gfx11, 12), (gfx11, si, 13)
    for M in global
    for (T, W, BYTES) in (i8, byte, 1), (i16, short, 2), (f16, short, 2), (i32, dword, 4), (f32, dword, 4),
                         (i64, dwordx2, 4), (f64, dwordx2, 4)
    store(memory: M, add(base: i64, #OFFSET), value: T, #ALIGN) if is_aligned(ALIGN, BYTES) && fits_signed(OFFSET, BITS)
 => gfx9_store_{W}_{M}(memory, base, value, {OFFSET.lo})

select gfx9_store on gfx9
    for M in global, flat
    for (T, W, BYTES) in (i8, byte, 1), (i16, short, 2), (f16, short, 2), (i32, dword, 4), (f32, dword, 4),
                         (i64, dwordx2, 4), (f64, dwordx2, 4)
    store(memory: M, base: i64, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => gfx9_store_{W}_{M}(memory, base, value, 0)
