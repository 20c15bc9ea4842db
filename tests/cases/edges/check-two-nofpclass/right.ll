define i1 @src(float nofpclass(nan inf) %x) {
  %r = fcmp uno float %x, 0.0
  ret i1 %r
}

define i1 @tgt(float %x) {
  ret i1 false
}
