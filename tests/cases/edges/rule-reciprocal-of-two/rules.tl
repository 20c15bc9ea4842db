truelow 1

select half on gcn
    fmul(a: f32, 0.5) => v_mul_f32(v_rcp_f32(2.0), a)
