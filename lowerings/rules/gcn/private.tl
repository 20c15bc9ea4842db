// Private memory, by whole dwords. The shift instructions use only the low five bits of 8 * address, which are
// the position of the byte in its dword.
truelow 1

/// A short must not straddle two dwords, which its alignment rules out.
select load_byte_or_short on gcn for (T, BYTES) in (i8, 1), (i16, 2)
    load[T](memory: private, address: i32, #ALIGN) if is_aligned(ALIGN, BYTES)
 => v_lshrrev_b32(v_lshlrev_b32(3, address), buffer_load_dword(memory, v_and_b32(-4, address)))

/// This writes the neighbouring bytes back, which is harmless only because no other thread can see them.
select store_byte_or_short on gcn for (T, BYTES) in (i8, 1), (i16, 2)
    store(memory: private, address: i32, value: T, #ALIGN) if is_aligned(ALIGN, BYTES)
 => let dword = v_and_b32(-4, address)
    let position = v_lshlrev_b32(3, address)
    let field = v_bfm_b32({T.bits}, position)
    let merged = v_bfi_b32(field, v_lshlrev_b32(position, value), buffer_load_dword(memory, dword))
    buffer_store_dword(memory, merged, dword)

select load_dword on gcn for T in i32, f32
    load[T](memory: private, address: i32, #ALIGN) if is_aligned(ALIGN, 4) => buffer_load_dword(memory, address)

select store_dword on gcn for T in i32, f32
    store(memory: private, address: i32, value: T, #ALIGN) if is_aligned(ALIGN, 4)
 => buffer_store_dword(memory, value, address)

// An access that is wider than a dword, or than its alignment, is split in two. No alignment meets a NEEDED of 0.
expand load_in_halves on gcn for (T, HALF, BYTES, NEEDED) in (i16, i8, 1, 2), (i32, i16, 2, 4), (i64, i32, 4, 0)
    load[T](memory: private, address: i32, #ALIGN) if is_power_of_two(ALIGN) && !is_aligned(ALIGN, NEEDED)
 => let align = {if ALIGN <u BYTES then ALIGN else BYTES}
    or(shl(zext(load[HALF](memory, add(address, BYTES), align)), {HALF.bits}), zext(load[HALF](memory, address, align)))

expand store_in_halves on gcn for (T, HALF, BYTES, NEEDED) in (i16, i8, 1, 2), (i32, i16, 2, 4), (i64, i32, 4, 0)
    store(memory: private, address: i32, value: T, #ALIGN) if is_power_of_two(ALIGN) && !is_aligned(ALIGN, NEEDED)
 => let align = {if ALIGN <u BYTES then ALIGN else BYTES}
    let lower = store(memory, address, trunc[HALF](value), align)
    store(lower, add(address, BYTES), trunc[HALF](lshr(value, {HALF.bits})), align)

expand load_float_as_integer on gcn for (T, BITS, NEEDED) in (f32, i32, 4), (f64, i64, 0)
    load[T](memory: private, address: i32, #ALIGN) if !is_aligned(ALIGN, NEEDED)
 => bitcast(load[BITS](memory, address, ALIGN))

expand store_float_as_integer on gcn for (T, BITS, NEEDED) in (f32, i32, 4), (f64, i64, 0)
    store(memory: private, address: i32, value: T, #ALIGN) if !is_aligned(ALIGN, NEEDED)
 => store(memory, address, bitcast[BITS](value), ALIGN)
