truelow 1

inst less(a: b32, b: b32) -> b32 on gfx9 as vop2("v_sub_u32") commutes = a - b

select mine on gfx9
    sub(a: i32, b) => less(a, b)
