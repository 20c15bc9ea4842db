target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr addrspace(4) inreg %p) {
  %q = getelementptr i32, ptr addrspace(4) %p, i64 1
  %r = load i32, ptr addrspace(4) %q
  ret i32 %r
}
