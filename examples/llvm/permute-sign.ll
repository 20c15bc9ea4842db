; Target: gfx1201
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %x) {
  %up = shl i32 %x, 24
  %down = ashr i32 %x, 8
  %r = or i32 %up, %down
  ret i32 %r
}
