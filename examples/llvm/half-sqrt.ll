; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define i16 @f(half %a) {
  %root = call half @llvm.sqrt.f16(half %a)
  %bits = bitcast half %root to i16
  ret i16 %bits
}
