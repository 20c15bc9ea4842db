truelow 1

combine past on gcn
    load[i8](store(m: global, q: i64, v: i8, #A), p: i64, #B) => load[i8](m, p, B)
