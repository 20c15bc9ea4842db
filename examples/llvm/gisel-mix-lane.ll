; Target: gfx1100 -global-isel
target triple = "amdgcn-amd-amdhsa"

define <2 x float> @f(<2 x half> %x, <2 x float> %y, <2 x float> %z) {
  %wide = fpext <2 x half> %x to <2 x float>
  %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %wide, <2 x float> %y, <2 x float> %z)
  ret <2 x float> %r
}
