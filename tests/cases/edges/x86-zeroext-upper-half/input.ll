target triple = "x86_64-unknown-linux-gnu"

define i64 @f(i8 zeroext %x) {
  %r = zext i8 %x to i64
  ret i64 %r
}
