truelow 1

select flipped on r600
    sub(-1, x: i32) => NOT_INT(x)
