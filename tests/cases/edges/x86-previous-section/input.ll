target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x) {
  %r = add i32 %x, 1000
  ret i32 %r
}
