target triple = "x86_64-unknown-linux-gnu"

define i128 @src(ptr %p) {
  %r = load i128, ptr %p, align 8
  ret i128 %r
}

define i128 @tgt(ptr %p) {
  %r = load i128, ptr %p, align 8
  ret i128 %r
}
