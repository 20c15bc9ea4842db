target datalayout = "e-p:64:64:64:32"

define i1 @src(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4294967296
  %r = icmp eq ptr %q, %p
  ret i1 %r
}

define i1 @tgt(ptr %p) {
  ret i1 false
}
