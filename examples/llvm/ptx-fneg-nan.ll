; Target: sm_90
target triple = "nvptx64-nvidia-cuda"

define double @f(double %a) {
  %negated = fneg double %a
  ret double %negated
}
