define i32 @f(i32 %x) {
  %r = xor i32 %x, 5
  ret i32 %r
}
