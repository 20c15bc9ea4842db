; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define double @f(double %a) {
  %up = call double @llvm.ceil.f64(double %a)
  ret double %up
}
