truelow 1

combine by_product on gcn
    fadd(a: f32, -0.0) if flushes_both(f32) => fmul(a, 1.0)
