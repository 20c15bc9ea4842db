target datalayout = "e-i64:64-i64:32"

define i8 @src(ptr %p) {
  %q = getelementptr {i32, i64}, ptr %p, i64 0, i32 1
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  %r = load i8, ptr %q
  ret i8 %r
}
