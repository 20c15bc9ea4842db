truelow 1

combine refreeze on gcn
    or(f @ freeze(x: i32), 0x10) => xor(or(f, 0x10), 0)
