; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define half @f(half %a) {
  %root = call half @llvm.sqrt.f16(half %a)
  ret half %root
}
