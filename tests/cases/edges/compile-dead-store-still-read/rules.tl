truelow 1

combine dead on gcn
    store(store(m: global, p: i64, a: i32, #A), p, b: i32, #B) => store(m, p, b, B)
