// The right neighbours of the rules in refuted/traps.tl. They show that those are refuted for their faults alone.
truelow 1

combine fact_of_a_value_that_is_not_poison
    freeze(x: i32) if not_poison(x) => x

/// The root's choice may be made to suit.
combine root_choice
    freeze(shl(x: i32, 32)) => 7

combine neighbour_written_back_in_private_memory
    store(memory: private, address: i32, value: i8, #ALIGN)
 => let neighbour = xor(address, 1)
    store(store(memory, neighbour, load[i8](memory, neighbour, 1), 1), address, value, ALIGN)

combine subtraction_by_fneg
    fsub(-0.0, x: f32) if !flushes_input(f32) => fneg(x)

combine dropped_flag
    sub[nsw](a: i32, b) => sub(a, b)

combine flag_that_helps
    icmp.sgt(add[nsw](a: i32, 1), a) => true

combine load_after_store
    load[i32](store(memory: global, address: i64, value: i32, #A), address, #B) => value

/// Eight bits are few enough to try with every reciprocal.
expand division_by_enumeration on gcn
    udiv(a: i4, b) => trunc(fptoui[i32](fadd(fmul(uitofp[f32](a), amdgcn.rcp(uitofp(b))), 0.001)))

inst v_med3_u32(a: b32, b: b32, c: b32) -> b32 on gcn as vop3
    = v_max_u32(v_min_u32(a, b), v_min_u32(v_max_u32(a, b), c))

select clamp_by_a_new_instruction on gcn
    umin(umax(x: i32, #LOW), #HIGH) if LOW <=u HIGH => v_med3_u32(x, LOW, HIGH)
