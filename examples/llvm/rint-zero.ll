; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define double @f(double %a) {
  %near = call double @llvm.rint.f64(double %a)
  ret double %near
}
