target triple = "amdgcn-amd-amdhsa"

define float @f(float %x) {
  %r = fadd float %x, -1.0
  ret float %r
}
