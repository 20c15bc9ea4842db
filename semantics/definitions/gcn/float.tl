// GCN's floating-point instructions, for one active lane.
// Sources: AMD's MI200 ISA manual, and the CLRX documentation for what is particular to SI, CI and VI.
truelow 1

/// Only the IEEE bit makes arithmetic quiet a signalling NaN.
fn with_gcn_nan(r: T, a, b, c)
    assumes "a NaN that GCN arithmetic gives has no payload or an operand's"
    = let n = any(T)
      let is_quiet = quiets(n, (nan: T)) || quiets(n, a) || quiets(n, b) || quiets(n, c)
          || any_nan_payload() && bits(n)[T.fraction_bits - 1]
      let passes = !ieee_mode() && (copies(n, a) || copies(n, b) || copies(n, c))
      with_nan(r, if is_nan(n) && (is_quiet || passes) then n else nan)

fn gcn_result(r, a, b, c) = with_gcn_nan(output(r), a, b, c)

inst v_{NAME}_{T}(a: T, b: T) -> T on gcn commutes as FORMAT on !gfx12 as vop2 on gfx12
    for (T, FORMAT) in (f32, vop2), (f64, vop3)
    for (NAME, FUNCTION) in (add, sum), (mul, tiny_product)
    = gcn_result(FUNCTION(input(a), input(b)), a, b, b)

inst v_sub_f32(a: f32, b: f32) -> f32 on gcn as vop2
    = gcn_result(input(a) - input(b), a, b, b)

inst v_fma_{T}(a: T, b: T, c: T) -> T on gcn as vop3 commutes
    for T in f32, f64
    = gcn_result(tiny_fused(input(a), input(b), input(c)), a, b, c)

inst v_ldexp_f32(a: f32, exponent: b32) -> f32 on gcn
    as vop2 on !vi
    as vop3 on vi
    = gcn_result(tiny_scale(input(a), exponent), a, a, a)

inst v_ldexp_f64(a: f64, exponent: b32) -> f64 on gcn as vop3
    = gcn_result(tiny_scale(input(a), exponent), a, a, a)

/// The manuals differ on whether these quiet a NaN, so either is allowed.
inst v_{NAME}_{T}(a: T) -> T on FEATURE as vop1
    for (T, FEATURE) in (f32, gcn), (f64, f64_rounding)
    for (NAME, ROUNDING) in (trunc, toward_zero), (floor, down), (ceil, up), (rndne, nearest)
    assumes "GCN's roundings to an integer keep the sign of a zero result"
    = with_any_nan(integral[ROUNDING](input(a)), a, a, a)

/// No manual says whether min and max flush on SI to VI. A chip does one or the other.
opaque min_max_keep_denormals() -> keeps: i1
    witness flushes = false
    ensures true

/// The operand that min or max has picked. If inputs are flushed, it has been already.
fn picked_output(r: T) = if flushes_input(T) || min_max_keep_denormals() then r else output(r)

fn gcn_{NAME}(a, b)
    for (NAME, PICK) in (min, lesser), (max, greater)
    assumes "min and max treat NaNs and zeros on SI to VI as they do on GFX9"
    = let x = if min_max_keep_denormals() then a else input(a)
      let y = if min_max_keep_denormals() then b else input(b)
      if ieee_mode() && is_signalling(a) then quieted(a)
      else if ieee_mode() && is_signalling(b) then quieted(b)
      else picked_output(unless_nan(x, y, PICK(x, y)))

inst v_{NAME}_{T}(a: T, b: T) -> T on gcn, !gfx12 as FORMAT
    for (T, FORMAT) in (f32, vop2), (f64, vop3)
    for NAME in min, max
    = gcn_{NAME}(a, b)

/// With a NaN among the operands this is their minimum.
inst v_med3_f32(a: f32, b: f32, c: f32) -> f32 on gcn, !gfx12 as vop3
    let top = gcn_max(gcn_max(a, b), c)
    = if is_nan(a) || is_nan(b) || is_nan(c) then gcn_min(gcn_min(a, b), c)
      else if input(top) == input(a) then gcn_max(b, c)
      else if input(top) == input(b) then gcn_max(a, c)
      else gcn_max(a, b)

inst v_cmp_{NAME}_{T}(a: T, b: T) -> mask on gcn as vopc
    for T in f32, f64
    for (NAME, P) in (eq, oeq), (lg, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (o, ord),
                     (nlg, ueq), (neq, une), (nge, ult), (ngt, ule), (nle, ugt), (nlt, uge), (u, uno)
    = compare_{P}(input(a), input(b))

/// Denormals are never flushed here.
inst v_cmp_class_{T}(a: T, classes: b32) -> mask on gcn as vopc for T in f32, f64 = float_class(a) & classes != 0

inst v_cvt_{T}_{I}(a: b32) -> T on gcn as vop1
    for T in f32, f64
    for (I, FROM) in (u32, from_unsigned), (i32, from_signed)
    = FROM(a, T)

/// These truncate and saturate, and give 0 for a NaN.
inst v_cvt_{I}_{T}(a: T) -> b32 on gcn as vop1
    for T in f32, f64
    for (I, TO) in (u32, to_unsigned), (i32, to_signed)
    = TO(a, i32)

inst v_cvt_{R}_{T}(a: T) -> R on gcn as vop1
    for (R, T) in (f32, f64), (f64, f32)
    = gcn_result(tiny_convert(input(a), R), a, a, a)

inst v_subrev_f32(b: f32, a: f32) -> f32 on gcn as vop2 = v_sub_f32(a, b)

inst v_cvt_f32_ubyte{N}(a: b32) -> f32 on gcn as vop1 for N in 0, 1, 2, 3 = from_unsigned(a[8 * N..8 * N + 8], f32)

fn flushed_product(a, b) = flush(tiny_flushed(flush(a) * flush(b), product[toward_zero](flush(a), flush(b))))

fn flushed_fused(a, b, c) =
    flush(tiny_flushed(fused(flush(a), flush(b), flush(c)), fused[toward_zero](flush(a), flush(b), flush(c))))

/// These flush whatever the mode, and are not fused. The manual gives them 1 ulp, and LLVM takes them for a product and
/// a sum.
fn gcn_mad(a, b, c)
    assumes "v_mad and v_mac round and flush their product before they add"
    = let product = with_gcn_nan(flushed_product(a, b), a, b, b)
      with_gcn_nan(flush(product + flush(c)), product, c, c)

inst v_mad_f32(a: f32, b: f32, c: f32) -> f32 on gcn, !gfx942, !gfx10 as vop3 = gcn_mad(a, b, c)
inst v_mac_f32(a: f32, b: f32, c: f32) -> f32 on gcn, !gfx942, !gfx10 as mac commutes = gcn_mad(a, b, c)
inst v_madak_f32(a: f32, b: f32, k: imm) -> f32 on gcn, !gfx942, !gfx10 as madk commutes = gcn_mad(a, b, float(k, f32))
inst v_madmk_f32(a: f32, k: imm, c: f32) -> f32 on gcn, !gfx942, !gfx10 as madk = gcn_mad(a, float(k, f32), c)

/// For an infinity SI gives a NaN, and later chips the infinity.
inst v_frexp_mant_{T}{SUFFIX}(a: T) -> T on gcn, !OTHERS as vop1("v_frexp_mant_{T}") on THESE
    for T in f32, f64
    for (SUFFIX, THESE, OTHERS, KEEPS) in ("", gcn, si, true), ("_si", si, vi, false)
    assumes "v_frexp_mant and v_frexp_exp flush a denormal exactly where the mode flushes inputs"
    = with_any_nan(if is_inf(a) && !KEEPS then nan else normalised(input(a)), a, a, a)

/// For an infinity or a NaN SI gives -1, and later chips 0.
inst v_frexp_exp_i32_{T}(a: T) -> b32 on gcn as vop1 for T in f32, f64
    assumes "v_frexp_mant and v_frexp_exp flush a denormal exactly where the mode flushes inputs"
    = if is_nan(a) || is_inf(a) then sign_extend(any(i1), i32)
      else if is_zero(input(a)) then 0
      else binary_exponent(a)

inst v_{NAME}3_f32(a: f32, b: f32, c: f32) -> f32 on gcn, !gfx12 as vop3 for NAME in min, max
    = gcn_{NAME}(gcn_{NAME}(a, b), c)

// GFX12 takes a signalling NaN for a quiet one, and of two NaNs gives the first. Source: AMD's manual for RDNA 4.
fn quiet_if_nan(x) = if is_nan(x) then quieted(x) else x
fn number_{NAME}(a, b) for NAME in min, max = gcn_{NAME}(quiet_if_nan(b), quiet_if_nan(a))

inst v_{NAME}_num_{T}(a: T, b: T) -> T on gfx12 as vop2 for T in f16, f32, f64 for NAME in min, max = number_{NAME}(a, b)

inst v_med3_num_f32(a: f32, b: f32, c: f32) -> f32 on gfx12 as vop3
    = if is_nan(a) || is_nan(b) || is_nan(c) then number_min(number_min(a, b), c) else v_med3_f32(a, b, c)
