target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x) "target-features"="-popcnt" {
  %r = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %r
}
