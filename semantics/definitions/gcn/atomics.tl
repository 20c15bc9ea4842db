// GCN's atomic updates. Source: AMD's manual for Vega, chapter 12.
//
// A definition gives what the instruction returns, so no rule may use one. What it stores is the generic operation in
// its name, of the old value and `data`. An `exchange` stores its new value where it finds the expected one.
truelow 1

fn is_torn(address, T) = address & (T.bits /u 8 - 1) != 0

inst atomic_{OP}_{T}_addr64(memory: global, address: b64, data: R, resource: s128) -> R on gcn, !vi
    as atomic_addr64("buffer_atomic_{NAME}{W}")
    for (OP, NAME) in (replace, swap), (add, add)
    for (T, R, W) in (i32, b32, ""), (i64, b64, "_x2")
    undefined if resource != whole_memory() || is_torn(address, T)
    = read(memory, address, T)

/// `data` has the new value, and above it the expected one, which stays in its registers.
inst atomic_exchange_{T}_addr64(memory: global, address: b64, data: PAIR, resource: s128) -> PAIR on gcn, !vi
    as atomic_addr64("buffer_atomic_cmpswap{W}")
    for (T, PAIR, W) in (i32, b64, ""), (i64, b128, "_x2")
    undefined if resource != whole_memory() || is_torn(address, T)
    = concat(data[T.bits..2 * T.bits], read(memory, address, T))

inst atomic_{OP}_{T}_{FORMAT}(memory: global, address: b64, data: DATA) -> R on THESE, !OTHERS
    as atomic_{FORMAT}("{FAMILY}_atomic_{NAME}") on !gfx11
    as atomic_{FORMAT}("{FAMILY}_atomic_{NEW}") on gfx11, !gfx12
    as atomic_hinted("{FAMILY}_atomic_{NEW}") on gfx12
    for (FORMAT, FAMILY, THESE, OTHERS) in (flat, flat, vi, gfx9), (global, global, gfx9, gfx942), (scoped, global, gfx942, si)
    for (OP, T, DATA, R, NAME, NEW) in (replace, i32, b32, b32, swap, swap_b32), (replace, i64, b64, b64, swap_x2, swap_b64),
        (add, i32, b32, b32, add, add_u32), (add, i64, b64, b64, add_x2, add_u64),
        (exchange, i32, b64, b32, cmpswap, cmpswap_b32), (exchange, i64, b128, b64, cmpswap_x2, cmpswap_b64)
    undefined if is_torn(address, T)
    = read(memory, address, T)

/// A private address is no place for 64 bits: such an update is dropped. Source: the notes in LLVM's AMDGPU backend.
inst atomic_{OP}_{T}_generic(memory: flat, address: b64, data: DATA) -> R on gcn, !si
    as atomic_flat("flat_atomic_{NAME}") on !gfx942, !gfx11
    as atomic_flat_scoped("flat_atomic_{NAME}") on gfx942
    as atomic_flat("flat_atomic_{NEW}") on gfx11, !gfx12
    as atomic_flat_hinted("flat_atomic_{NEW}") on gfx12
    for (OP, T, DATA, R, NAME, NEW) in (replace, i32, b32, b32, swap, swap_b32), (replace, i64, b64, b64, swap_x2, swap_b64),
        (add, i32, b32, b32, add, add_u32), (add, i64, b64, b64, add_x2, add_u64),
        (exchange, i32, b64, b32, cmpswap, cmpswap_b32), (exchange, i64, b128, b64, cmpswap_x2, cmpswap_b64)
    undefined if is_torn(address, T)
    = read(memory, address, T)

// Before GFX9, M0 bounds a local address.
inst atomic_{OP}_i{N}_bounded(memory: local, address: b32, data: b{N}, limit: m0) -> b{N} on gcn, !gfx9
    as atomic_ds("ds_{NAME}_rtn_{S}{N}")
    for (OP, NAME, S) in (replace, wrxchg, b), (add, add, u), (and, and, b), (or, or, b), (xor, xor, b),
                         (smin, min, i), (smax, max, i), (umin, min, u), (umax, max, u)
    for (N, T) in (32, i32), (64, i64)
    undefined if limit != -1 || is_torn(address, T)
    = read(memory, address, T)

inst atomic_{OP}_i{N}_local(memory: local, address: b32, data: b{N}) -> b{N} on gfx9
    as atomic_ds("ds_{NAME}_rtn_{S}{N}") on !gfx11 as atomic_ds("ds_{NEW}_rtn_{S}{N}") on gfx11
    for (OP, NAME, NEW, S) in (replace, wrxchg, storexchg, b), (add, add, add, u), (and, and, and, b), (or, or, or, b),
        (xor, xor, xor, b), (smin, min, min, i), (smax, max, max, i), (umin, min, min, u), (umax, max, max, u)
    for (N, T) in (32, i32), (64, i64)
    undefined if is_torn(address, T)
    = read(memory, address, T)

inst atomic_exchange_{T}_bounded(memory: local, address: b32, expected: R, new: R, limit: m0) -> R on gcn, !gfx9
    as atomic_ds("ds_cmpst_rtn_{R}") for (T, R) in (i32, b32), (i64, b64)
    undefined if limit != -1 || is_torn(address, T)
    = read(memory, address, T)

inst atomic_exchange_{T}_local(memory: local, address: b32, expected: R, new: R) -> R on gfx9
    as atomic_ds("ds_cmpst_rtn_{R}") on !gfx11 as atomic_ds_swapped("ds_cmpstore_rtn_{R}") on gfx11
    for (T, R) in (i32, b32), (i64, b64)
    undefined if is_torn(address, T)
    = read(memory, address, T)

/// Holds the place of a fence, for which the emitter writes only the waits and the cache operations that it needs.
inst fence() -> scc on gcn as fence("s_waitcnt") = any(i1)
