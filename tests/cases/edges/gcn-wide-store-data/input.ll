target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr addrspace(1) %p, <4 x i32> %v) {
  store <4 x i32> %v, ptr addrspace(1) %p
  ret i32 0
}
