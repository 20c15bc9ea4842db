; Target: gfx942
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y) {
  %is_larger = fcmp ogt float %x, %y
  %r = select nnan i1 %is_larger, float %x, float %y
  ret float %r
}
