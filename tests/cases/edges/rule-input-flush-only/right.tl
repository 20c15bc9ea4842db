truelow 1

combine times_one on gcn
    fmul(a: f32, 1.0) if !flushes_either(f32) => a
