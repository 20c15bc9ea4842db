truelow 1

select mine on gcn
    xor(a: i32, #C) if C == 4 => v_xor_b32(4, a)
