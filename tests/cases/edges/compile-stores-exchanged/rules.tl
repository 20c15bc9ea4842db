truelow 1

combine exchange on gcn
    store(store(m: global, p: i64, a: i8, 1), n @ add(p, 1), b: i8, 1) => store(store(m, n, b, 1), p, a, 1)
