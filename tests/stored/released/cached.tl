truelow 1

combine sum_of_parts
    add(or(a: i32, b), and(a, b)) => add(a, b)
