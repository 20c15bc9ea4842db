define i8 @src(i8 %x) {
  %r = and i8 %x, 31
  ret i8 %r
}

define i8 @tgt(i8 range(i8 0, 100) range(i8 0, 10) %x) {
  %r = and i8 %x, 31
  ret i8 %r
}
