define i1 @src(float nofpclass(inf) %x) {
  %r = fcmp uno float %x, 0.0
  ret i1 %r
}

define i1 @tgt(float nofpclass(nan) nofpclass(inf) %x) {
  %r = fcmp uno float %x, 0.0
  ret i1 %r
}
