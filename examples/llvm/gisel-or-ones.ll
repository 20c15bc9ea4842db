; Target: gfx942 -global-isel
target triple = "amdgcn-amd-amdhsa"

define i64 @f(i64 %x) {
  %r = or i64 %x, -35
  ret i64 %r
}
