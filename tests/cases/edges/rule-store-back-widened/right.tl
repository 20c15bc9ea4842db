truelow 1

combine widen on gcn
    store(m: global, p: i64, v: i8, 2) => store(m, p, v, 1)
