target triple = "amdgcn-amd-amdhsa"

define float @f(float %x) "denormal-fp-math-f32"="positive-zero,positive-zero" {
  %r = fmul float %x, 2.0
  ret float %r
}
