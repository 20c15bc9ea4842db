; Target: x86-64-v3 -global-isel
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %g, i16 signext %x) {
  %r = sext i16 %x to i32
  ret i32 %r
}
