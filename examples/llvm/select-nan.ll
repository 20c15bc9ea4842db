; Target: gfx1100
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y) {
  %differs = fcmp one float %x, 88.0
  %r = select i1 %differs, float %y, float 88.0
  ret float %r
}
