truelow 1

op both(a: i8, b: i8) -> i8 = a + b
vector "total"(a: i8[2]) -> i8 = fold(both, (0: i8), 2, a[step])

combine halves on gcn
    add(trunc[i8](a: i16), trunc[i8](lshr(a, 8))) => "total"(a)
