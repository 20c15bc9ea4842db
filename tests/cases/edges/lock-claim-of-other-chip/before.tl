truelow 1

inst both(a: b32, b: b32) -> b32 on gcn as vop2("v_lshl_b32") = a & b

select mine on F for (F, I) in (gfx9, both), (si, v_and_b32)
    and(a: i32, b) => I(a, b)
