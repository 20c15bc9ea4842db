; Target: gfx1100 -global-isel
target triple = "amdgcn-amd-amdhsa"

define i1 @f(i32 inreg %x, i32 inreg %y, i1 %z) {
  %differs = icmp ne i32 %x, %y
  %r = select i1 %z, i1 true, i1 %differs
  ret i1 %r
}
