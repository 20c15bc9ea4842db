target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr addrspace(4) inreg %p) {
  %r = load i32, ptr addrspace(4) %p, align 1
  ret i32 %r
}
