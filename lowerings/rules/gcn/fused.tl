// Two or three operations in one instruction.
truelow 1

select median_of_bounds on gcn for (S, NAME, LESS) in (u, u32, <=u), (s, i32, <=s)
    {S}min(raised @ {S}max(x: i32, #LOW), #HIGH) if LOW LESS HIGH prefer one_use(raised) => v_med3_{NAME}(x, LOW, HIGH)

select median_of_bounds_reversed on gcn for (S, NAME, LESS) in (u, u32, <=u), (s, i32, <=s)
    {S}max(lowered @ {S}min(x: i32, #HIGH), #LOW) if LOW LESS HIGH prefer one_use(lowered)
 => v_med3_{NAME}(x, LOW, HIGH)

select median_from_zero on gcn
    umin(raised @ smax(x: i32, 0), #HIGH) if HIGH >=s 0 prefer one_use(raised) => v_med3_i32(x, 0, HIGH)

select distance on gcn
    sub(umax(a: i32, b), umin(a, b)) => v_sad_u32(a, b, 0)

select add_of_truth_value on gcn for (OP, INSTRUCTION) in (add, v_addc_u32), (sub, v_subb_u32)
    OP(a: i32, one @ zext(carry: i1)) prefer one_use(one) => INSTRUCTION(a, 0, carry)

select three_operands on gfx9
    for (OUTER, INNER, INSTRUCTION) in (or, shl, v_lshl_or_b32), (add, shl, v_lshl_add_u32), (or, and, v_and_or_b32),
                                       (add, add, v_add3_u32), (or, or, v_or3_b32), (add, xor, v_xad_u32),
                                       (xor, xor, v_xor3_b32), (shl, add, v_add_lshl_u32)
    OUTER(inner @ INNER(a: i32, b), c) prefer one_use(inner) => INSTRUCTION(a, b, c)

/// The table is what the two operations make of the three columns of their operands' bits.
select by_truth_table on gfx950
    for (OUTER, INNER, OUT, IN) in (and, and, &, &), (and, or, &, |), (and, xor, &, ^), (or, xor, |, ^), (xor, and, ^, &),
                                   (xor, or, ^, |), (xor, xor, ^, ^)
    OUTER(inner @ INNER(a: i32, b), c) prefer one_use(inner) => v_bitop3_b32(a, b, c, {(0xf0 IN 0xcc) OUT 0xaa})

select shift_and_add_i64 on gfx942
    add(shl(a: i64, #AMOUNT), b) if AMOUNT <=u 4 => v_lshl_add_u64(a, {AMOUNT.lo}, b)

select add_i64_at_once on gfx942
    add(a: i64, b) => v_lshl_add_u64(a, 0, b)

// Each predicate has one order of operands that is right for NaNs and for zeros. A select flushes nothing.
select legacy_min on gcn, !vi
    for (P, A, B, FIRST, SECOND) in (olt, a, b, a, b), (uge, b, a, a, b), (ogt, b, a, b, a), (ule, a, b, b, a)
    select(test @ fcmp.P(a: f32, b), A, B) if !flushes_either(f32) prefer one_use(test)
 => v_min_legacy_f32(FIRST, SECOND)

/// Which zero a tie gives is not known, so one operand must be a constant that is none.
select legacy_max on gcn, !vi
    for (P, A, B, FIRST, SECOND) in (ogt, a, C, a, C), (oge, a, C, a, C), (ule, C, a, a, C), (ult, C, a, a, C),
                                    (olt, C, a, C, a), (ole, C, a, C, a), (ugt, a, C, C, a), (uge, a, C, C, a)
    select(test @ fcmp.P(a: f32, #C), A, B) if !flushes_either(f32) && !is_zero(C) prefer one_use(test)
 => v_max_legacy_f32(FIRST, SECOND)
