; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define double @f(double %a) {
  %down = call double @llvm.floor.f64(double %a)
  ret double %down
}
