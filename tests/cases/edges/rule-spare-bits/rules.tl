truelow 1

select widen on gcn
    zext[i32](x: i8) => v_and_b32(0x1ff, x)
