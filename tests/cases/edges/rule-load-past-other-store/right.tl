truelow 1

combine past on gcn
    load[i8](store(m: global, add(p: i64, 1), v: i8, #A), p, #B) => load[i8](m, p, B)
