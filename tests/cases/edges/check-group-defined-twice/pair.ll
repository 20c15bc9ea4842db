define i32 @src(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt(ptr %p) #0 {
  %r = load i32, ptr %p
  ret i32 %r
}

attributes #0 = { nounwind }
attributes #0 = { memory(none) }
