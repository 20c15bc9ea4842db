target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x) {
  %r = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %r
}
