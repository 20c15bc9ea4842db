define i32 @src(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt(ptr %p) memory(read) {
  %r = load i32, ptr %p
  ret i32 %r
}
