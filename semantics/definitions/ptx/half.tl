// PTX's arithmetic on f16 and bf16, alone and in packed pairs. Lane 0 is the low half.
truelow 1

fn low_lane(packed, T) = float(packed[0..16], T)
fn high_lane(packed, T) = float(packed[16..32], T)
fn lanes(low, high) = concat(bits(high), bits(low))

inst ptx.{NAME}_rn_{FORM}(a: T, b: T) -> T on FEATURE as ptx
    for NAME in add, sub, mul
    for (FORM, T, FLUSH, FINISH, FEATURE) in (f16, f16, kept, unspecified_nan, nvptx),
        (ftz_f16, f16, ftz, unspecified_nan, nvptx), (sat_f16, f16, kept, unit_clamped, nvptx),
        (bf16, bf16, kept, unspecified_nan, sm90)
    = FINISH({FLUSH}_{NAME}_rn(a, b))

inst ptx.fma_rn_{FORM}(a: T, b: T, c: T) -> T on FEATURE as ptx
    for (FORM, T, FLUSH, FINISH, FEATURE) in (f16, f16, kept, unspecified_nan, nvptx),
        (ftz_f16, f16, ftz, unspecified_nan, nvptx), (sat_f16, f16, kept, unit_clamped, nvptx),
        (ftz_sat_f16, f16, ftz, unit_clamped, nvptx), (bf16, bf16, kept, unspecified_nan, sm80)
    = FINISH({FLUSH}_fma_rn(a, b, c))

inst ptx.{NAME}_{FORM}{T}(a: T, b: T) -> T on sm80 as ptx
    for NAME in min, max for (FORM, NANS) in ("", skipping), ("NaN_", passing) for T in f16, bf16
    = unspecified_nan({NAME}_{NANS}_nan(a, b))

inst ptx.{NAME}_{T}x2(a: b32, b: b32) -> b32 on FEATURE as ptx
    for (NAME, T, FEATURE) in (add_rn, f16, nvptx), (sub_rn, f16, nvptx), (mul_rn, f16, nvptx),
        (add_rn, bf16, sm90), (sub_rn, bf16, sm90), (mul_rn, bf16, sm90),
        (min, f16, sm80), (max, f16, sm80), (min, bf16, sm80), (max, bf16, sm80)
    = lanes(ptx.{NAME}_{T}(low_lane(a, T), low_lane(b, T)), ptx.{NAME}_{T}(high_lane(a, T), high_lane(b, T)))

inst ptx.fma_rn_{T}x2(a: b32, b: b32, c: b32) -> b32 on FEATURE as ptx for (T, FEATURE) in (f16, nvptx), (bf16, sm80)
    = lanes(ptx.fma_rn_{T}(low_lane(a, T), low_lane(b, T), low_lane(c, T)),
            ptx.fma_rn_{T}(high_lane(a, T), high_lane(b, T), high_lane(c, T)))

inst ptx.setp_{NAME}_{FORM}(a: b32, b: b32) -> (mask, mask) on FEATURE as ptx
    for (NAME, P) in (eq, oeq), (ne, one), (lt, olt), (le, ole), (gt, ogt), (ge, oge), (num, ord),
                     (equ, ueq), (neu, une), (ltu, ult), (leu, ule), (gtu, ugt), (geu, uge), (nan, uno)
    for (FORM, T, FLUSH, FEATURE) in (f16x2, f16, kept, nvptx), (ftz_f16x2, f16, flush, nvptx),
                                     (bf16x2, bf16, kept, sm90)
    = (compare_{P}(FLUSH(low_lane(a, T)), FLUSH(low_lane(b, T))),
       compare_{P}(FLUSH(high_lane(a, T)), FLUSH(high_lane(b, T))))

inst ptx.{NAME}_{FORM}(a: T, b: T) -> T as ptx for NAME in add, sub, mul for (FORM, T) in (f16, f16), (f16x2, b32)
    = unfused(ptx.{NAME}_rn_{FORM}(a, b))

inst ptx.neg_f16(a: f16) -> f16 as ptx = with_nan(-a, any(f16))
inst ptx.abs_f16(a: f16) -> f16 as ptx = with_nan(magnitude(a), any(f16))
