truelow 1

combine mine on gcn
    fmul(a: f32, 1.0) if !flushes_output(f32) => a
