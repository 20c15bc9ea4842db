; Target: gfx1100
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y) {
  %product = call float @llvm.amdgcn.fmul.legacy(float %x, float %y)
  %r = fneg float %product
  ret float %r
}
