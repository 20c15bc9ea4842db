define i64 @src(ptr %p) {
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}

define i64 @tgt(ptr captures(none) %p) {
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}
