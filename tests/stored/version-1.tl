truelow 1

inst v_med3_u32(a: b32, b: b32, c: b32) -> b32 on gcn as vop3
    = v_max_u32(v_min_u32(a, b), v_min_u32(v_max_u32(a, b), c))

select clamp on gcn
    umin(umax(x: i32, #LOW), #HIGH) if LOW <=u HIGH => v_med3_u32(x, LOW, HIGH)
