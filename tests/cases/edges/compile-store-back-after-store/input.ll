define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %v = load i32, ptr addrspace(1) %p
  store i32 1, ptr addrspace(1) %q
  store i32 %v, ptr addrspace(1) %p
  ret void
}
