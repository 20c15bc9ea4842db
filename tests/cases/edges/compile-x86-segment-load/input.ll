target triple = "x86_64-unknown-linux-gnu"

define i64 @f(ptr addrspace(257) %p) null_pointer_is_valid {
  %r = load i64, ptr addrspace(257) %p
  ret i64 %r
}
