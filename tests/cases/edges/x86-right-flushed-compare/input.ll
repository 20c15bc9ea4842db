target triple = "x86_64-unknown-linux-gnu"

define i1 @f(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}
