// GCN's instructions that depend on a lane's place in its wave. Source: AMD's manual for Vega, chapter 12.
//
// A definition knows one lane, so it cannot give their results, and no rule may use one. The emulator has their meanings.
truelow 1

inst v_mbcnt_{HALF}_u32_b32(lanes: b32, addend: b32) -> b32 on gcn as lanes_vop3 for HALF in lo, hi = any(i32)

inst ds_bpermute_b32(address: b32, data: b32) -> b32 on vi as lanes_ds = any(i32)

/// Holds the place of a call, whose operands are those of the convention.
inst call() -> scc on gcn as call("s_swappc_b64") = any(i1)
