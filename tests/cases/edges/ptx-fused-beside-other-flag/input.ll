target triple = "nvptx64-nvidia-cuda"

define float @f(float %x) {
  %m = fmul float %x, %x
  %r = fadd arcp float %m, -1.0
  ret float %r
}
