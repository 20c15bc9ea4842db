// R600's memory. Private memory and global stores go by whole dwords. A byte's position in its dword is 8 times the
// low two bits of its address, and a short must not straddle two dwords, which its alignment rules out.
truelow 1

select r600_load_byte_or_short on r600
    for (LOAD, T, BYTES) in (load, i8, 1), (load, i16, 2), (load, f16, 2), (load_lanes, i16, 2)
    LOAD[T](memory: private, address: i32, #ALIGN) if is_aligned(ALIGN, BYTES)
 => LSHR(indexed_load(memory, LSHR(address, 2)), LSHL(AND_INT(address, 3), 3))

/// This writes the neighbouring bytes back, which is harmless only because no other thread can see them.
select r600_store_byte_or_short on r600 for (T, BYTES) in (i8, 1), (i16, 2), (f16, 2)
    store(memory: private, address: i32, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => let index = LSHR(address, 2)
    let position = LSHL(AND_INT(address, 3), 3)
    let merged = BFI_INT(BFM_INT({T.bits}, position), LSHL(value, position), indexed_load(memory, index))
    indexed_store(memory, merged, index)

select r600_load_dword on r600
    for (LOAD, T) in (load, i32), (load, f32), (load_lanes, i32)
    LOAD[T](memory: private, address: i32, #ALIGN) if is_aligned(ALIGN, 4) => indexed_load(memory, LSHR(address, 2))

select r600_store_dword on r600
    for (M, INSTRUCTION) in (private, indexed_store), (global32, STORE_RAW) for T in i32, f32
    store(memory: M, address: i32, value: T, #ALIGN) if is_aligned(ALIGN, 4)
 => INSTRUCTION(memory, value, LSHR(address, 2))

select r600_fetch on r600
    for (LOAD, T, N) in (load, i8, 8), (load, i16, 16), (load, f16, 16), (load, i32, 32), (load, f32, 32),
                        (load_lanes, i16, 16), (load_lanes, i32, 32)
    LOAD[T](memory: global32, address: i32, #ALIGN) if is_aligned(ALIGN, N /u 8) => VTX_READ_{N}(memory, address)

/// Other threads can see the neighbouring bytes here, so memory itself must do the masking.
select r600_masked_store on r600 for (T, BITS, BYTES) in (i8, i8, 1), (i16, i16, 2), (f16, i16, 2)
    store(memory: global32, address: i32, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => let position = LSHL(AND_INT(address, 3), 3)
    let field = BFM_INT({T.bits}, position)
    MSKOR_{BITS}(memory, AND_INT(LSHL(value, position), field), field, LSHR(address, 2))
