truelow 1

fn power(k) = 1 << zero_extend(k, i32)

inst either(a: b32, b: b32) -> b32 on gcn as vop2("v_or_b32") commutes = a | b

select times_power on gcn for T in i8, i32
    shl(x: T, #K) if K <u T.bits => v_mul_lo_u32(x, {power(K)})

select disjoint_sum on gcn
    add(a: i32, b) if known(a & b == 0) => either(a, b)

select doubled on gcn
    fmul(a: f32, 2.0) => v_add_f32(a, a)

combine unchanged on gcn
    fsub(a: f32, 0.0) if !flushes_input(f32) => a
