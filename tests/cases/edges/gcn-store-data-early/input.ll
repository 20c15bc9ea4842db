target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(1) %p, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  ret void
}
