target triple = "x86_64-unknown-linux-gnu"

define i1 @f(i32 %x, i32 %y) {
  %s = shl i32 %x, %y
  %r = icmp eq i32 %s, 0
  ret i1 %r
}
