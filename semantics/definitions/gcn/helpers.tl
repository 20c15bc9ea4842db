// Instructions for which the sources give no bound, or disagree. Each is an opaque function of which nothing is
// assumed, so a rule can only rename it, and `check` gives no verdict on it. The witness is what the emulator gives:
// the ideal value, or one reading of the CLRX documentation.
truelow 1

/// The argument is in turns.
fn ideal_sin(x: f64) =
    let turn = x - integral(x)
    let t = (if magnitude(turn) > 0.25 then copy_sign((0.5: f64), turn) - turn else turn) * 6.283185307179586
    t * series(-t * t, 6.0, 20.0, 42.0, 72.0, series(-t * t, 110.0, 156.0, 210.0, 272.0, 1.0))

fn ideal_cos(x: f64) = ideal_sin(x - integral(x) + 0.25)

opaque chip_{NAME}(x: f32) -> r: f32 for (NAME, IS_ODD) in (sin, true), (cos, false)
    witness ideal = if IS_ODD && is_zero(x) then x else convert(ideal_{NAME}(convert(x, f64)), f32)
    ensures true

inst v_{NAME}_f32(a: f32) -> f32 on gcn as vop1 for NAME in sin, cos = flush(chip_{NAME}(flush(a)))

/// SI's can give 1.0, and mishandles infinities.
opaque chip_fract_{T}(x: T) -> r: T for (T, BELOW_ONE) in (f32, 0x1.fffffep-1), (f64, 0x1.fffffffffffffp-1)
    witness ideal = if x - integral[down](x) == 1.0 then BELOW_ONE else x - integral[down](x)
    ensures true

inst v_fract_{T}(a: T) -> T on gcn as vop1 for T in f32, f64 = chip_fract_{T}(input(a))

// The three steps around a correctly rounded division. `x` is the denominator or the numerator.
fn needs_scaling(x, denominator, numerator, distance) =
    let other = if x is denominator then numerator else denominator
    is_nan(other) || is_ordinary(x) && is_ordinary(other) && binary_exponent(other) - binary_exponent(x) >=s distance

opaque chip_div_scale_{T}(x: T, denominator: T, numerator: T) -> r: T
    for (T, DISTANCE, POWER) in (f32, 96, 64), (f64, 768, 128)
    witness read = if needs_scaling(x, denominator, numerator, DISTANCE) then scale(x, POWER) else x
    ensures true

/// It is given as a float, not zero for true, because it is as unsourced as the value.
opaque chip_div_scale_flag_{T}(x: T, denominator: T, numerator: T) -> r: f32
    for (T, DISTANCE) in (f32, 96), (f64, 768)
    witness read = if needs_scaling(x, denominator, numerator, DISTANCE) || is_nan(x) || is_inf(x) then 1.0 else 0.0
    ensures true

inst v_div_scale_{T}(x: T, denominator: T, numerator: T) -> (T, mask) on gcn as vop3b for T in f32, f64
    = (chip_div_scale_{T}(x, denominator, numerator), !is_zero(chip_div_scale_flag_{T}(x, denominator, numerator)))

opaque chip_div_fmas_{T}(a: T, b: T, c: T, was_scaled: i1) -> r: T for (T, POWER) in (f32, 64), (f64, 128)
    witness read = scale(fused(a, b, c), if !was_scaled then 0 else if magnitude(c) >= 2.0 then POWER else -POWER)
    ensures true

inst v_div_fmas_{T}(a: T, b: T, c: T, was_scaled: mask) -> T on gcn as vop3 for T in f32, f64
    = chip_div_fmas_{T}(a, b, c, was_scaled)

opaque chip_div_fixup_{T}(q: T, denominator: T, numerator: T) -> r: T for T in f32, f64
    witness read = if !is_ordinary(denominator) || !is_ordinary(numerator) then numerator / denominator
        else copy_sign(if is_nan(q) then inf else q, numerator / denominator)
    ensures true

inst v_div_fixup_{T}(q: T, denominator: T, numerator: T) -> T on gcn as vop3 for T in f32, f64
    = chip_div_fixup_{T}(q, denominator, numerator)

/// The first 1,200 bits of 2 / pi after the point.
fn two_over_pi() =
    concat(concat((0xa2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424d: i304),
                  (0xd2e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639: i304)),
           concat((0x835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f46: i304),
                  (0x3f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b0000: i304)))

opaque chip_trig_preop(x: f64, segment: i32) -> r: f64
    witness read =
        let field = zero_extend(bits(x)[52..63], i32)
        let skipped = (segment & 31) * 53 + (if field >u 1077 then field - 1077 else 0)
        let digits = (two_over_pi() << zero_extend(skipped, i1216))[1163..1216]
        scale(from_unsigned(digits, f64), (if field >=u 1968 then 75 else -53) - skipped)
    ensures true

inst v_trig_preop_f64(x: f64, segment: b32) -> f64 on gcn as vop3 = chip_trig_preop(x, segment)

/// What a pixel shader's launch has put into local memory: an attribute's value at a vertex, and its two slopes.
opaque interpolation_parameter(which: i2, attribute: i32, channel: i32, primitive: i32) -> r: f32
    witness none = 0.0
    ensures true

/// No manual says whether these round their product, so either is allowed.
fn interpolated(a, b, c) =
    with_gcn_nan(if any(i1) then flush(flushed_product(a, b) + flush(c)) else flushed_fused(a, b, c), a, b, c)

inst v_interp_p1_f32(i: f32, attribute: imm, channel: imm, primitive: m0) -> f32 on gcn, !gfx90a, !gfx10
    as vintrp
    undefined if attribute >u 32 || channel >u 3
    = interpolated(i, interpolation_parameter(1, attribute, channel, primitive),
                   interpolation_parameter(0, attribute, channel, primitive))

inst v_interp_p2_f32(first: f32, j: f32, attribute: imm, channel: imm, primitive: m0) -> f32 on gcn, !gfx90a, !gfx10
    as vintrp
    undefined if attribute >u 32 || channel >u 3
    = interpolated(j, interpolation_parameter(2, attribute, channel, primitive), first)
