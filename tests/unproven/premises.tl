// Rules with no counterexample that must still not be proven. Each reason must hold the first word of the name.
truelow 1

combine vacuous_guard
    add(x: i32, #C) if C <u 4 && C >u 9 => 0

combine vacuous_facts
    add(x: i32, y) if known(x == 1) && known(x == 2) => 0

combine vacuous_source
    udiv(x: i32, 0) => 7

/// Some inputs meet this guard, but facts say nothing of a value this wide.
combine vacuous_for_the_selector
    xor(x: i32, y) if known(zero_extend(y, i256) <u 5) => xor(y, x)

select shadowed_by_expansion on gcn
    abs(a: i32, least_is_poison) => v_max_i32(a, v_sub_co(0, a))

opaque impossible(x: f32) -> r: f32
    witness exact = x
    ensures r < r

inst v_fract_f32(a: f32) -> f32 on gcn as vop1 = impossible(a)

select vacuous_bound on gcn
    fneg(a: f32) => v_fract_f32(a)

op lopsided(a: i32, b: i32) -> i32 commutes = a - b

select commute_is_false on gcn
    lopsided(a, b) => v_sub_co(a, b)

combine lemma_is_false
    or(x: i32, x) => x
    lemma x == 1

// Wrong, since `load` spreads poison to the other lanes. A root that reads memory has choices that are not searched.
expand none_of_the_lanes_may_spread_poison
    load_lanes[i16](memory: global, p: i64, 2) => load(memory, p, 2)
