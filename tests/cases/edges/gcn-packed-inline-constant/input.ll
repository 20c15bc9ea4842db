target triple = "amdgcn-amd-amdhsa"

define <2 x i16> @f(<2 x i16> %x) {
  %r = add <2 x i16> %x, <i16 1, i16 1>
  ret <2 x i16> %r
}
