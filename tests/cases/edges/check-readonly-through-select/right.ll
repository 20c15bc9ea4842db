define void @src(i1 %c, ptr %p, ptr %o) {
  %q = select i1 %c, ptr %p, ptr %o
  store i8 0, ptr %q
  ret void
}

define void @tgt(i1 %c, ptr %p, ptr %o) {
  %q = select i1 %c, ptr %p, ptr %o
  store i8 0, ptr %q
  ret void
}
