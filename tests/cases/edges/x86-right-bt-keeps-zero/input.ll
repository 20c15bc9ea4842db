target triple = "x86_64-unknown-linux-gnu"

define i1 @f(i32 %x) {
  %r = icmp eq i32 %x, 5
  ret i1 %r
}
