truelow 1

combine mine on gcn
    shl(lshr[exact](a: i32, 1), 1) => a
