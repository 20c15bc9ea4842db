// R600's accesses to memory. Private memory is registers, and it and the global stores are indexed by dwords.
truelow 1

inst indexed_load(memory: private, index: b32) -> b32 on r600 as indexed("MOV")
    undefined if index >=u 1 << 30
    = read(memory, index << 2, i32)

inst indexed_store(memory: private, value: b32, index: b32) -> private on r600 as indexed("MOV")
    undefined if index >=u 1 << 30
    = write(memory, index << 2, value)

inst VTX_READ_{N}(memory: global32, address: b32) -> b32 on r600 as fetch for (N, T) in (8, i8), (16, i16), (32, i32)
    assumes "an R600 fetch sees the work-item's earlier stores"
    undefined if is_unaligned(address, T)
    = zero_extend(read(memory, address, T), i32)

inst STORE_RAW(memory: global32, value: b32, index: b32) -> global32 on r600 as rat
    undefined if index >=u 1 << 30
    = write(memory, index << 2, value)

/// The dword becomes `old & ~field | value`, in one step. With a field of whole bytes that holds all of the value, that
/// is a store of those bytes, and no neighbour's store is lost. Only that case is given a meaning.
inst MSKOR_{T}(memory: global32, value: b32, field: b32, index: b32) -> global32 on r600 as rat("MSKOR")
    for (T, ONES, POSITIONS) in (i8, 0xff, 0x18), (i16, 0xffff, 0x10)
    let position = trailing_zeros(field) & POSITIONS
    undefined if index >=u 1 << 30 || field != ONES << position || value & ~field != 0
    = write(memory, index << 2 | position >>u 3, (value >>u position)[0..T.bits])
