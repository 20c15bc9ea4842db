// `half`, which F16C only converts. Its arithmetic is in `generic/half.tl`.
truelow 1

select x86_from_half on x86
    fpext[f32](a: f16) => vcvtph2ps(a)

select x86_to_half on x86
    fptrunc[f16](a: f32) => vcvtps2ph(a, 4)

select x86_rounded_to_half on x86
    x86.to_half(a, #CONTROL) => vcvtps2ph(a, {CONTROL[0..8]})

expand x86_choice_of_halves on x86 for T in f16, bf16
    select(condition, a: T, b) => bitcast(select(condition, bitcast[i16](a), bitcast(b)))

expand x86_half_through_float on x86 for OP in fdiv, fminimum, fmaximum
    OP(a: f16, b) => fptrunc(OP(fpext[f32](a), fpext(b)))

expand x86_half_root on x86
    fsqrt(a: f16) => fptrunc(fsqrt(fpext[f32](a)))

expand x86_from_bfloat on x86
    fpext[f32](a: bf16) => bitcast(shl(zext[i32](bitcast[i16](a)), 16))

expand x86_bfloat_to_double on x86
    fpext[f64](a: bf16) => fpext(fpext[f32](a))
