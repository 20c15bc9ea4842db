truelow 1

combine mine on gcn
    shl(lshr(a: i32, 1), 1) => a
