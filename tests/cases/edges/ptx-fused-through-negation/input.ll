target triple = "nvptx64-nvidia-cuda"

define float @f(float %x) {
  %m = fmul float %x, %x
  %n = fneg float %m
  %r = fadd float %n, 1.0
  ret float %r
}
