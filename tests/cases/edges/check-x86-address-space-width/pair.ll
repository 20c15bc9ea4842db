target triple = "x86_64-unknown-linux-gnu"

define i64 @src(ptr addrspace(3) %p) {
  %a = ptrtoint ptr addrspace(3) %p to i64
  %r = lshr i64 %a, 32
  ret i64 %r
}

define i64 @tgt(ptr addrspace(3) %p) {
  ret i64 0
}
