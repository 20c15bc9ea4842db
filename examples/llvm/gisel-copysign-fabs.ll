; Target: gfx1100 -global-isel
target triple = "amdgcn-amd-amdhsa"

define half @f(half %x, half %y) {
  %positive = call half @llvm.fabs.f16(half %y)
  %r = call half @llvm.copysign.f16(half %x, half %positive)
  ret half %r
}
