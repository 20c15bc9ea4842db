; Target: gfx942
target triple = "amdgcn-amd-amdhsa"

define <2 x float> @f(<2 x float> %x) {
  %r = fneg <2 x float> %x
  ret <2 x float> %r
}
