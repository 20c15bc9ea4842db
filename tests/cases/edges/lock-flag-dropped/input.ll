define i32 @f(i32 %x) {
  %h = lshr i32 %x, 1
  %r = shl i32 %h, 1
  ret i32 %r
}
