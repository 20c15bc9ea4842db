define i8 @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i8 %b) {
  store i8 1, ptr addrspace(1) %p
  %r = load i8, ptr addrspace(1) %q
  %n = getelementptr i8, ptr addrspace(1) %p, i64 1
  store i8 %b, ptr addrspace(1) %n
  ret i8 %r
}
