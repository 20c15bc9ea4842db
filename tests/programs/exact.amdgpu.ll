; Correctly rounded division and square root, and vectors that an optimiser moves as wide integers.

define half @exact_quotient_f16(half %a, half %b) {
  %r = fdiv half %a, %b
  ret half %r
}

define float @exact_quotient_f32(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}

define double @exact_quotient_f64(double %a, double %b) {
  %r = fdiv double %a, %b
  ret double %r
}

define float @exact_root_f32(float %a) {
  %r = call float @llvm.sqrt.f32(float %a)
  ret float %r
}

define i64 @upper_words(<3 x i32> %v) {
  %wide = bitcast <3 x i32> %v to i96
  %moved = lshr i96 %wide, 32
  %r = trunc i96 %moved to i64
  ret i64 %r
}

define <4 x i32> @upper_half(<8 x i32> %v) {
  %halves = bitcast <8 x i32> %v to <2 x i128>
  %upper = extractelement <2 x i128> %halves, i32 1
  %r = bitcast i128 %upper to <4 x i32>
  ret <4 x i32> %r
}
