; Target: sm_90
target triple = "nvptx64-nvidia-cuda"

define double @f(double %a) {
  %size = call double @llvm.fabs.f64(double %a)
  ret double %size
}
