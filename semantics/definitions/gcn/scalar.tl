// GCN's scalar instructions on lane masks, as one lane sees them. Source: the CLRX documentation.
// SCC says whether any bit of the result is set, which depends on the other lanes too.
truelow 1

fn with_scc(lane) = (lane, lane || any(i1))

inst s_mov_b64(a: mask) -> mask on gcn as sop = a
inst s_not_b64(a: mask) -> (mask, scc) on gcn as sop = with_scc(!a)
inst s_andn2_b64(a: mask, b: mask) -> (mask, scc) on gcn as sop = with_scc(a && !b)

inst s_{NAME}_b64(a: mask, b: mask) -> (mask, scc) on gcn as sop commutes
    for (NAME, OP) in (and, &), (or, |), (xor, ^)
    = with_scc(a OP b)
