define i32 @f(i32 %x, i32 %y) {
  %r = and i32 %x, %y
  ret i32 %r
}
