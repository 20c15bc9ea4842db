target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr addrspace(1) %p, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  ret i32 0
}
