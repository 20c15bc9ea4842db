target triple = "x86_64-unknown-linux-gnu"

define <4 x float> @f(<4 x float> %v, ptr %p) {
  %w = load float, ptr %p
  %r = insertelement <4 x float> %v, float %w, i32 0
  ret <4 x float> %r
}
