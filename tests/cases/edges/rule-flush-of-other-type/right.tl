truelow 1

combine times_one on gcn
    fmul(a: f64, 1.0) if !flushes_either(f64) => a
