// The instructions that follow Direct3D 9 rather than IEEE 754. Source: the CLRX documentation.
truelow 1

fn maybe_flushed(x) = if min_max_keep_denormals() then x else input(x)

/// A chip that keeps denormals in the result may still compare them as zeros.
opaque legacy_compare_flushes() -> flushes: i1
    witness keeps = false
    ensures true

fn compared(x) = if legacy_compare_flushes() then input(x) else x

/// A compare and a choice, so a NaN in either place gives the second operand. Whether max tests > or >= is unsourced,
/// which shows on zeros of opposite sign, so either is allowed.
inst v_{NAME}_legacy_f32(a: f32, b: f32) -> f32 on gcn, !vi as vop2
    for (NAME, WINS, IS_TIE_OPEN) in (min, <, false), (max, >, true)
    assumes "the legacy min and max pass a NaN on unchanged"
    let (x, y) = (maybe_flushed(a), maybe_flushed(b))
    let wins = compared(x) WINS compared(y) || IS_TIE_OPEN && compared(x) == compared(y) && any(i1)
    = picked_output(if wins then x else y)

/// A zero factor makes the product 0, even against an infinity or a NaN.
inst v_mul_legacy_f32(a: f32, b: f32) -> f32 on gcn commutes
    as vop2 on !gfx90a, !gfx11
    as vop3 on gfx90a
    as vop2("v_mul_dx9_zero_f32") on gfx11
    = if is_zero(input(a)) || is_zero(input(b)) then 0.0 else v_mul_f32(a, b)

fn finite_or(r, instead) = if is_inf(r) then copy_sign(instead, r) else r

inst v_{NAME}_legacy_f32(a: f32) -> f32 on gcn, !vi as vop1
    for NAME in rcp, rsq = finite_or(v_{NAME}_f32(a), (0.0: f32))

inst v_rsq_clamp_{T}(a: T) -> T on gcn, !vi as vop1
    for (T, GREATEST) in (f32, 0x1.fffffep127), (f64, 0x1.fffffffffffffp1023)
    = finite_or(v_rsq_{T}(a), (GREATEST: T))

/// A zero factor makes the product 0, even against an infinity or a NaN.
inst v_mad_legacy_f32(a: f32, b: f32, c: f32) -> f32 on gcn, !gfx942, !gfx10 as vop3
    assumes "v_mad and v_mac round and flush their product before they add"
    let product = if is_zero(flush(a)) || is_zero(flush(b)) then 0.0 else with_gcn_nan(flushed_product(a, b), a, b, b)
    = with_gcn_nan(flush(product + flush(c)), product, c, c)
