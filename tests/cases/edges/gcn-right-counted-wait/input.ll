target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %r = sub i32 %b, %a
  ret i32 %r
}
