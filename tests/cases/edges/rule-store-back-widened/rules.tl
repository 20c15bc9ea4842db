truelow 1

combine widen on gcn
    store(m: global, p: i64, v: i8, 2) => store(store(m, add(p, 1), load[i8](m, add(p, 1), 1), 1), p, v, 1)
