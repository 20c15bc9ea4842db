truelow 1

fn opposite(a, b) =
    let t = a - b
    - t

combine constants_apart on gcn
    sub(add(x: i32, #B), add(x, #A)) => {opposite(A, B)}
