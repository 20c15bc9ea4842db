truelow 1

select product_and_sum on nvptx for N in 32, 64
    add(mul(a: i{N}, b), c) => ptx.mad_lo_s{N}(a, b, c)

combine doubled on nvptx
    fmul(a: f64, 2.0) => fadd(a, a)
