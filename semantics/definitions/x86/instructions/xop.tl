// The instructions of XOP. See ../xop.tl for their sources.
truelow 1

inst v{NAME}{S}(a: T, count: T) -> T on xop for NAME in pshl, psha for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    as sse_xmm evidence "cross-checked against SIMDe" = x86.v{NAME}(a, count)

// A count below zero rotates right, which is the same modulo the width.
inst vprot{S}{BY}(a: T, count: COUNT) -> T on xop
    for (S, T, BY, COUNT) in (b, i8, "", imm8), (w, i16, "", imm8), (d, i32, "", imm8), (q, i64, "", imm8),
                             (b, i8, _by, i8), (w, i16, _by, i16), (d, i32, _by, i32), (q, i64, _by, i64)
    as sse_xmm evidence "cross-checked against SIMDe" = scalar_rol(a, count)

/// Less, less or equal, greater, greater or equal, equal, unequal, false and true.
inst vpcom{U}{S}(a: T, b: T, predicate: imm8) -> T on xop for (U, LESS) in ("", <s), (u, <u)
    for (S, T) in (b, i8), (w, i16), (d, i32), (q, i64)
    as sse_xmm evidence "cross-checked against SIMDe"
    let holding = (if a LESS b then 0xa3 else if a == b then 0x9a else 0xac): i8
    = sign_extend((holding >>u (predicate & 7))[0], T)

inst vpcmov(a: i8, b: i8, m: i8) -> i8 on xop as ps_four evidence "cross-checked against SIMDe" = a & m | b & ~m

inst vpperm(a: table128, b: table128, control: i8) -> i8 on xop as sse_xmm_four evidence "cross-checked against SIMDe"
    = x86.vpperm_byte(chosen(if control[4] then b else a, i8, control[0..4]), control)

inst vpermil2{P}(a: table128, b: table128, control: I, zeroing: imm8) -> T on xop
    for (P, T, I, LOW) in (ps, f32, i32, 0), (pd, f64, i64, 1)
    as ps_four evidence "cross-checked against SIMDe"
    let taken = float(chosen(if control[2] then b else a, I, control[LOW..2]), T)
    = if zeroing >=u 4 then any(T) else x86.vpermil2_lane(taken, control, zero_extend(zeroing, i32))
