truelow 1

combine unchanged on gcn
    store(m: global, p: i64, load[i32](m, p, #A), #B) => m
