define float @f(float %x) "denormal-fp-math-f32"="ieee,preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}
