truelow 1

inst both(a: b32, b: b32) -> b32 on gcn as vop2("v_and_b32") = a & b

select mine on gcn
    and(a: i32, b) => both(a, b)
