target triple = "arm64-apple-macosx"

define i8 @src(ptr %p) {
  %q = getelementptr {i8, <8 x i32>}, ptr %p, i64 0, i32 1
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 32
  %r = load i8, ptr %q
  ret i8 %r
}
