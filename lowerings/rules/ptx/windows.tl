// Addresses. The step into generic addresses is kept outermost, and the address of each access becomes `nvptx.at_*`: a
// state space, a base and a 32-bit offset. These rules come before the one that makes `advance` a plain sum.
truelow 1

set windows = global, shared, const, local, nc, ldu

combine advance_in_window on nvptx for S in global, shared, const, local
    advance(nvptx.from_{S}(address), offset, total, object, first) => nvptx.from_{S}(add(address, offset))

combine offset_in_window on nvptx for S in windows
    add(nvptx.from_{S}(address), #OFFSET) => nvptx.from_{S}(add(address, OFFSET))

combine window_round_trip on nvptx for S in global, shared, const, local
    nvptx.to_{S}(nvptx.from_{S}(address)) => address

combine invariant_in_global on nvptx
    nvptx.invariant(nvptx.from_global(address)) => nvptx.from_nc(address)

combine invariant_elsewhere on nvptx
    nvptx.invariant(address) => address

combine offset_from_disjoint_or on nvptx
    or[disjoint](address: i64, #OFFSET) if fits_signed(OFFSET, 32) => add(address, OFFSET)

combine scaled_offset_last on nvptx
    shl(sum @ add(index: i64, #OFFSET), #SHIFT) prefer one_use(sum) => add(shl(index, SHIFT), {OFFSET << SHIFT})

combine address_in_window_with_offset on nvptx for S in windows
    nvptx.address(nvptx.from_{S}(add(base, #OFFSET))) if fits_signed(OFFSET, 32) => nvptx.at_{S}(base, OFFSET)

combine address_in_window on nvptx for S in windows
    nvptx.address(nvptx.from_{S}(base)) => nvptx.at_{S}(base, 0)

combine generic_address_with_offset on nvptx
    nvptx.address(add(base, #OFFSET)) if fits_signed(OFFSET, 32) => nvptx.at_generic(base, OFFSET)

combine generic_address on nvptx
    nvptx.address(base) => nvptx.at_generic(base, 0)

// These serve the parts of an access that is split.
combine address_further_on on nvptx for S in generic, windows
    add(nvptx.at_{S}(base, #OFFSET), #MORE) if fits_signed(OFFSET + MORE, 32) => nvptx.at_{S}(base, {OFFSET + MORE})

combine address_beyond_offsets on nvptx for S in generic, windows
    add(nvptx.at_{S}(base, #OFFSET), #MORE) => nvptx.at_{S}(add(base, {OFFSET + MORE}), 0)

select to_generic on nvptx for S in global, shared, const, local
    nvptx.from_{S}(address) => ptx.cvta_{S}_u64(address)

select from_generic on nvptx
    for (S, INSIDE) in (global, 0), (shared, 0x7f10_0000_0040), (const, 0x7f20_0000_0040), (local, 0x7f30_0000_0040)
    nvptx.to_{S}(address) => ptx.cvta_to_{S}_u64(address)
    try address = INSIDE
