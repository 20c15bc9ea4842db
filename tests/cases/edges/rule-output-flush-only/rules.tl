truelow 1

combine negate on gcn
    fneg(a: f32) if !flushes_input(f32) && known(bits(a) & 0x4000_0000 == 0) => fmul(a, -1.0)
