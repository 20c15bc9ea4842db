; Target: sm_90
target triple = "nvptx64-nvidia-cuda"

define float @f(float %x, float %y) {
  %is_greater = fcmp ogt float %x, %y
  %r = select nnan i1 %is_greater, float %x, float %y
  ret float %r
}
