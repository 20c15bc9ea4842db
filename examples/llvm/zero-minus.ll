; Target: gfx942
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y) {
  %minus = fsub float 0.0, %x
  %r = fadd float %minus, %y
  ret float %r
}
