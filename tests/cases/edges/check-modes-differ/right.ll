define i1 @src(float %x) {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}

define i1 @tgt(float %x) "denormal-fp-math"="ieee,ieee" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}
