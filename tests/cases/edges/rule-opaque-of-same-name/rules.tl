truelow 1

opaque rcp(x: f32) -> r: f32
    witness exact = 1.0 / x
    ensures r is exact

select third on gcn
    fmul(a: f32, 0.25) => v_mul_f32(v_rcp_f32(4.0), a)
