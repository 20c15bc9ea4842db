; Target: sm_90
target triple = "nvptx64-nvidia-cuda"

define float @f(float %a) "denormal-fp-math-f32"="preserve-sign" {
  ; Only a number is given, so that no NaN hides the fault.
  %is_number = fcmp ord float %a, 0.0
  %number = select i1 %is_number, float %a, float 0.0
  %size = call float @llvm.fabs.f32(float %number)
  ret float %size
}
