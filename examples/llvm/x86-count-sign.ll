; Target: x86-64-v3
target triple = "x86_64-unknown-linux-gnu"

define i1 @f(i32 %x, i1 %y) {
  %count = call i32 @llvm.cttz.i32(i32 %x, i1 true)
  %is_negative = icmp slt i32 %count, 0
  %r = add i1 %is_negative, %y
  ret i1 %r
}
