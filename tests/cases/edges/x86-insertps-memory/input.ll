target triple = "x86_64-unknown-linux-gnu"

define <4 x float> @f(<4 x float> %v, ptr %p) {
  %w = load <4 x float>, ptr %p
  %r = shufflevector <4 x float> %v, <4 x float> %w, <4 x i32> <i32 5, i32 1, i32 2, i32 3>
  ret <4 x float> %r
}
