define i32 @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %a, i32 %b) {
  store i32 %a, ptr addrspace(1) %p
  %r = load i32, ptr addrspace(1) %q
  store i32 %b, ptr addrspace(1) %p
  ret i32 %r
}
