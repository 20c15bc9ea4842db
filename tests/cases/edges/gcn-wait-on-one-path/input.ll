target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr addrspace(1) %p) {
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}
