// GCN's instructions on `half`. SI and CI only convert it; VI computes in it. Source: the CLRX documentation.
// An operand is the low half of its register, and the upper half of a result is left open.
truelow 1

/// `r`, the conversion of `a`, with its NaN. The emulator gives the quiet one that keeps the sign and payload.
fn gcn_converted(r: R, a) =
    let kept = quieted(resized_nan(a, R))
    if any(i1) then with_gcn_nan(r, a, a, a) else with_nan(r, if sign_bit(a) then -kept else kept)

// Before VI, denormal halves are kept whatever the mode.
inst v_cvt_f32_f16(a: f16) -> f32 on gcn, !vi as vop1 = gcn_converted(convert(a, f32), a)
inst v_cvt_f16_f32(a: f32) -> f16 on gcn, !vi as vop1 = gcn_converted(convert(a, f16), a)
inst v_cvt_f32_f16_vi(a: f16) -> f32 on vi as vop1("v_cvt_f32_f16") = gcn_converted(convert(input(a), f32), a)

inst v_cvt_f16_f32_vi(a: f32) -> f16 on vi as vop1("v_cvt_f16_f32")
    = gcn_converted(output(tiny_convert(a, f16)), a)

inst v_{NAME}_f16(a: f16, b: f16) -> f16 on vi as vop2 commutes
    for (NAME, FUNCTION) in (add, sum), (mul, tiny_product)
    = gcn_result(FUNCTION(input(a), input(b)), a, b, b)

inst v_sub_f16(a: f16, b: f16) -> f16 on vi as vop2 = gcn_result(input(a) - input(b), a, b, b)

inst v_fma_f16(a: f16, b: f16, c: f16) -> f16 on vi as vop3 commutes
    = gcn_result(tiny_fused(input(a), input(b), input(c)), a, b, c)

inst v_{NAME}_f16(a: f16) -> f16 on vi as vop1
    for (NAME, ROUNDING) in (trunc, toward_zero), (floor, down), (ceil, up), (rndne, nearest)
    assumes "GCN's roundings to an integer keep the sign of a zero result"
    = with_any_nan(integral[ROUNDING](input(a)), a, a, a)

inst v_{NAME}_f16(a: f16, b: f16) -> f16 on vi, !gfx12 as vop2 for NAME in min, max = gcn_{NAME}(a, b)

inst v_cmp_{NAME}_f16(a: f16, b: f16) -> mask on vi as vopc
    for (NAME, P) in (eq, oeq), (lg, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (o, ord),
                     (nlg, ueq), (neq, une), (nge, ult), (ngt, ule), (nle, ugt), (nlt, uge), (u, uno)
    = compare_{P}(input(a), input(b))

inst v_cmp_class_f16(a: f16, classes: b32) -> mask on vi as vopc = float_class(a) & classes != 0

inst v_cvt_f16_{I}(a: b16) -> f16 on vi as vop1 for (I, FROM) in (u16, from_unsigned), (i16, from_signed) = FROM(a, f16)
inst v_cvt_{I}_f16(a: f16) -> b16 on vi as vop1 for (I, TO) in (u16, to_unsigned), (i16, to_signed) = TO(a, i16)

/// How SI and CI pass a `half` to a function and back.
op half_from_carrier(a: f32) -> f16 = v_cvt_f16_f32(a)
op carrier_from_half(a: f16) -> f32 = v_cvt_f32_f16(a)

inst v_subrev_f16(b: f16, a: f16) -> f16 on vi as vop2 = v_sub_f16(a, b)

inst v_mad_f16(a: f16, b: f16, c: f16) -> f16 on vi, !gfx10 as vop3 = gcn_mad(a, b, c)

/// The manual says only of v_mad_f16 that it flushes whatever the mode.
fn mad_where_flushing(a, b, c) = if flushes_both(f16) then gcn_mad(a, b, c) else any(f16)

inst v_mac_f16(a: f16, b: f16, c: f16) -> f16 on vi, !gfx9 as mac = mad_where_flushing(a, b, c)
inst v_mad_legacy_f16(a: f16, b: f16, c: f16) -> b32 on gfx9, !gfx10 as vop3
    = zero_extend(bits(mad_where_flushing(a, b, c)), i32)

fn maybe_canonical(x, changes) = if !changes then x else if is_nan(x) then quieted(x) else output(input(x))

/// Whether this flushes and quiets its operands is not stated, so either is allowed.
inst v_pack_b32_f16(low: f16, high: f16) -> b32 on gfx9 as vop3
    let (changes_low, changes_high) = (any(i1), any(i1))
    = concat(bits(maybe_canonical(high, changes_high)), bits(maybe_canonical(low, changes_low)))
