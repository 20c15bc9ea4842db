define half @half_arithmetic(half %a, half %b, half %c) {
  %sum = fadd half %a, %b
  %negated = fneg half %c
  %product = fmul half %sum, %negated
  %fused = call half @llvm.fma.f16(half %product, half %a, half 0xH3E00)
  %least = call half @llvm.minnum.f16(half %fused, half %b)
  %r = call half @llvm.round.f16(half %least)
  ret half %r
}

define half @half_flushed(half %a, half %b) "denormal-fp-math"="preserve-sign" {
  %less = fcmp olt half %a, %b
  %difference = fsub half %a, %b
  %r = select i1 %less, half %difference, half %a
  ret half %r
}

define half @from_double(double %a) {
  %r = fptrunc double %a to half
  ret half %r
}

define <3 x half> @packed_lanes(<3 x half> %a, <3 x i16> %b) {
  %converted = sitofp <3 x i16> %b to <3 x half>
  %size = call <3 x half> @llvm.fabs.v3f16(<3 x half> %a)
  %r = fmul <3 x half> %size, %converted
  ret <3 x half> %r
}

define <4 x i16> @packed_shorts(<4 x i16> %a, <4 x i16> %b) {
  %least = call <4 x i16> @llvm.smin.v4i16(<4 x i16> %a, <4 x i16> %b)
  %shifted = ashr <4 x i16> %least, <i16 1, i16 poison, i16 15, i16 0>
  ret <4 x i16> %shifted
}

define <16 x i64> @on_the_stack(<16 x i64> %a, <16 x i64> %b, i8 signext %c, i1 %d) {
  %wide = sext i8 %c to i64
  %changed = insertelement <16 x i64> %b, i64 %wide, i32 3
  %reversed = shufflevector <16 x i64> %a, <16 x i64> %changed,
      <16 x i32> <i32 31, i32 0, i32 19, i32 14, i32 1, i32 2, i32 3, i32 15, i32 16, i32 9, i32 8, i32 5, i32 4, i32 7, i32 6, i32 0>
  %r = select i1 %d, <16 x i64> %reversed, <16 x i64> %b
  ret <16 x i64> %r
}

define <8 x float> @concat_and_extract(<4 x float> %a, <8 x float> %b) {
  %upper = shufflevector <8 x float> %b, <8 x float> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %r = shufflevector <4 x float> %upper, <4 x float> %a, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  ret <8 x float> %r
}
