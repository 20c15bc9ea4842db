define i8 @src(i8 %x) {
  %r = and i8 %x, 31
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %r = and i8 %x, 31
  ret i8 %r
}
