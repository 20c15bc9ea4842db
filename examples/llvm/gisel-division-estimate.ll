; Target: gfx942 -global-isel
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %x, i32 %y) {
  %r = udiv i32 %x, %y
  ret i32 %r
}
