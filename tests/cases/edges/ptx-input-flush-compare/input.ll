target triple = "nvptx64-nvidia-cuda"

define i1 @f(float %x) "denormal-fp-math-f32"="ieee,preserve-sign" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}
