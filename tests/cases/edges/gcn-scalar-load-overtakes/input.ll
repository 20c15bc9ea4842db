target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr addrspace(3) %p, ptr addrspace(4) inreg %q) {
  %a = load i32, ptr addrspace(3) %p
  %b = load i32, ptr addrspace(4) %q
  %r = add i32 %a, %b
  ret i32 %r
}
