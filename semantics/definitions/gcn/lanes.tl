// GCN's instructions that depend on a lane's place in its wave. Source: AMD's manual for Vega, chapter 12.
//
// A definition knows one lane, so it cannot give their results, and no rule may use one. The emulator has their meanings.
truelow 1

inst v_mbcnt_{HALF}_u32_b32(lanes: b32, addend: b32) -> b32 on gcn as lanes_vop3 for HALF in lo, hi = any(i32)

inst ds_bpermute_b32(address: b32, data: b32) -> b32 on vi as lanes_ds = any(i32)

/// Holds the place of a call, whose operands are those of the convention.
inst call() -> scc on gcn as call("s_swappc_b64") = any(i1)

/// As a comparison this has a definition for one lane, by which it is emulated. Here its result is a number.
inst ballot_{LANES}(a: b32) -> s{LANES} on gcn as lanes_ballot("v_cmp_ne_u32_e64") for LANES in 32, 64 = any(i{LANES})

inst v_readlane_b32(a: b32, lane: s32) -> s32 on gcn as lanes_read = any(i32)
inst ds_permute_b32(address: b32, data: b32) -> b32 on vi as lanes_ds = any(i32)
inst ds_swizzle_b32(data: b32, pattern: imm) -> b32 on gcn as lanes_swizzle = any(i32)

inst v_mov_b32_dpp(old: b32, a: b32, control: imm, rows: imm, banks: imm, gives_zero: imm) -> b32 on vi as lanes_dpp
    = any(i32)

/// The digits say whether inactive lanes are read, and else whether they give zero.
inst v_{NAME}_b32_{DIGITS}(old: b32, a: b32, lower: s32, upper: s32) -> b32 on gfx10
    as lanes_permute_{DIGITS}("v_{NAME}_b32")
    for NAME in permlane16, permlanex16 for DIGITS in "00", "01", "10", "11"
    = any(i32)

inst v_permlane64_b32(a: b32) -> b32 on gfx11 as lanes_vop1 = any(i32)
